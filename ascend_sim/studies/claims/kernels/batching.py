"""Small products on one core in MIX mode: one IterateBatch, or a loop of IterateAll."""

# mypy: disable-error-code="untyped-decorator"

from typing import Any

import numpy as np

from ascend_sim import asc
from ascend_sim.asc import adv
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.studies.claims.kernels.tile import operands

LOCAL_WORKSPACE_BYTES = 128 * 1024
"""The UB that Matmul is lent on a chip without Fixpipe."""


def _matmul(tiling: adv.TCubeTiling, layout: adv.LayoutMode) -> adv.Matmul:
    pipe = asc.TPipe()
    a, b, c = (
        adv.MatmulType(asc.TPosition.GM, adv.CubeFormat.ND, dtype, layout=layout)
        for dtype in (asc.float16, asc.float16, asc.float32)
    )
    matmul = adv.Matmul(a, b, c)
    adv.register_matmul(pipe, None, matmul, tiling)
    if tiling.trans_length:
        scratch = asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(scratch, tiling.trans_length)
        matmul.set_local_workspace(scratch.get(asc.uint8))
    return matmul


@asc.jit
def one_call(a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, tiling: adv.TCubeTiling) -> None:
    """One message to the cube core, which loads many matrices with each copy."""
    matmul = _matmul(tiling, adv.LayoutMode.NORMAL)
    if asc.get_block_idx() == 0:
        matmul.set_tensor_a(a)
        matmul.set_tensor_b(b)
        matmul.iterate_batch(c, tiling.batch_num, tiling.batch_num, False)
    matmul.end()


@asc.jit
def many_calls(a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, tiling: adv.TCubeTiling) -> None:
    """A message, two copies and a reply for each product."""
    matmul = _matmul(tiling, adv.LayoutMode.NONE)
    if asc.get_block_idx() == 0:
        for index in range(tiling.batch_num):
            matmul.set_tensor_a(a + index * tiling.m * tiling.k_a)
            matmul.set_tensor_b(b + index * tiling.k_b * tiling.n)
            matmul.iterate_all(c + index * tiling.m * tiling.n)
    matmul.end()


def multiply(m: int, n: int, k: int, batch: int, batched: bool) -> Any:
    """Each product is one base block."""
    _, a, b = operands(m, n, k)
    tiling = adv.TCubeTiling(
        used_core_num=1, m=m, n=n, k_a=k, k_b=k, single_core_m=m, single_core_n=n, single_core_k=k,
        base_m=m, base_n=n, base_k=k, db_l0a=2, db_l0b=2, batch_num=batch,
        trans_length=0 if current_simulation().chip.has_fixpipe else LOCAL_WORKSPACE_BYTES,
    )  # fmt: skip
    left, right = (np.stack([np.roll(matrix, index, axis=1) for index in range(batch)]) for matrix in (a, b))
    c = np.zeros((batch, m, n), np.float32)
    (one_call if batched else many_calls)[1](left, right, c, tiling)
    return c
