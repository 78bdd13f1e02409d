"""C = A1 x B1 + A2 x B2 + ..., summed in L0C or on the vector unit. Each core computes one tile of C."""

# mypy: disable-error-code="untyped-decorator"

from typing import Any

import numpy as np

from ascend_sim import asc
from ascend_sim.errors import SimError
from ascend_sim.studies.claims.kernels.tile import CubeTile, MatmulShape, VectorRows, hand_over, operands

MAX_TERMS = 15
"""A cross-core flag counts no further, and the cube never waits for the vector cores."""


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def accumulate_in_l0c(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, shape: MatmulShape, terms: int
) -> None:
    """Every product lands on the same L0C tile, which leaves the core once."""
    m, n, k = shape
    cube = CubeTile(asc.TPipe(), shape)
    total = cube.co1.alloc_tensor(asc.float32)
    for term in range(terms):
        cube.multiply(total, a + term * m * k, b + term * k * n, add=term > 0)
    cube.write_out(c, total)


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def accumulate_on_vector(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    shape: MatmulShape,
    terms: int,
) -> None:
    """Every product goes out to a workspace, comes back into UB, and is added there."""
    m, n, k = shape
    pipe = asc.TPipe()
    cube = CubeTile(pipe, shape) if asc.ascend_is_aic() else None
    vector = VectorRows(pipe, shape) if asc.ascend_is_aiv() else None
    total = vector.outputs.alloc_tensor(asc.float32) if vector else None
    for term in range(terms):
        slot = workspace + term * m * n  # one each, so that no product overwrites one that is still being read
        if cube:
            product = cube.co1.alloc_tensor(asc.float32)
            cube.multiply(product, a + term * m * k, b + term * k * n, add=False)
            cube.write_out(slot, product)
        hand_over()
        if vector and term == 0:
            first = vector.read(slot)
        elif vector and total:
            latest = vector.read(slot)
            asc.add(total, first if term == 1 else total, latest, vector.count)
            if term == 1:
                vector.inputs.free_tensor(first)
            vector.inputs.free_tensor(latest)
    if vector:
        vector.write_out(c, total)


def _arrays(m: int, n: int, k: int, terms: int) -> tuple[MatmulShape, Any, Any, Any]:
    """Each term has its own copy of one A and one B, so the sum is terms x A x B."""
    if terms not in range(2, MAX_TERMS + 1):
        raise SimError(f"terms: {terms!r} is out of range; use 2 to {MAX_TERMS}")
    shape, a, b = operands(m, n, k)
    return shape, np.stack([a] * terms), np.stack([b] * terms), np.zeros((m, n), np.float32)


def sum_in_l0c(m: int = 32, n: int = 32, k: int = 32, terms: int = 2) -> Any:
    shape, a, b, c = _arrays(m, n, k, terms)
    accumulate_in_l0c[shape.blocks](a, b, c, shape, terms)
    return c


def sum_on_vector(m: int = 32, n: int = 32, k: int = 32, terms: int = 2) -> Any:
    shape, a, b, c = _arrays(m, n, k, terms)
    accumulate_on_vector[shape.blocks](a, b, c, np.zeros((terms, m, n), np.float32), shape, terms)
    return c
