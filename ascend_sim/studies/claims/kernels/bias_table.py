"""C = A x B + bias, with the bias fed to Mmad through the bias table or added on the vector unit."""

# mypy: disable-error-code="untyped-decorator"

from typing import Any

import numpy as np

from ascend_sim import asc
from ascend_sim.studies.claims.kernels.tile import CubeTile, MatmulShape, VectorRows, hand_over, operands


def _fetch(pipe: asc.TPipe, position: asc.TPosition, source: asc.GlobalAddress, count: int) -> Any:
    queue = asc.TQue(position, 1)
    pipe.init_buffer(queue, 1, count * asc.float32.sizeof())
    row = queue.alloc_tensor(asc.float32)
    asc.data_copy(row, source, count)
    queue.enque(row)
    return queue.deque(asc.float32)


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def start_from_bias(
    a: asc.GlobalAddress, b: asc.GlobalAddress, bias: asc.GlobalAddress, c: asc.GlobalAddress, shape: MatmulShape
) -> None:
    """The first Mmad starts from the bias row instead of from zero."""
    pipe = asc.TPipe()
    cube = CubeTile(pipe, shape)
    in_l1 = _fetch(pipe, asc.TPosition.C1, bias + cube.column, shape.tile.n)
    in_table = _fetch(pipe, asc.TPosition.C2, in_l1, shape.tile.n)
    total = cube.co1.alloc_tensor(asc.float32)
    cube.multiply(total, a, b, add=False, bias=in_table)
    cube.write_out(c, total)


@asc.jit(kernel_type=asc.KernelType.MIX_AIC_1_2)
def add_bias_afterwards(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    shape: MatmulShape,
) -> None:
    """The product goes out to a workspace and comes back into UB, where the bias is added to each row."""
    pipe = asc.TPipe()
    if asc.ascend_is_aic():
        cube = CubeTile(pipe, shape)
        product = cube.co1.alloc_tensor(asc.float32)
        cube.multiply(product, a, b, add=False)
        cube.write_out(workspace, product)
    if asc.ascend_is_aiv():
        vector = VectorRows(pipe, shape)
        row = _fetch(pipe, asc.TPosition.VECIN, bias + vector.column, vector.cols)
    hand_over()
    if asc.ascend_is_aiv():
        product, total = vector.read(workspace), vector.outputs.alloc_tensor(asc.float32)
        for start in range(0, vector.count, vector.cols):
            asc.add(total[start:], product[start:], row, vector.cols)
        vector.inputs.free_tensor(product)
        vector.write_out(c, total)


def _arrays(m: int, n: int, k: int) -> tuple[MatmulShape, list[Any]]:
    shape, a, b = operands(m, n, k)
    return shape, [a, b, np.linspace(-4, 4, n, dtype=np.float32), np.zeros((m, n), np.float32)]


def bias_in_table(m: int, n: int, k: int) -> Any:
    shape, arrays = _arrays(m, n, k)
    start_from_bias[shape.blocks](*arrays, shape)
    return arrays[-1]


def bias_on_vector(m: int, n: int, k: int) -> Any:
    shape, arrays = _arrays(m, n, k)
    add_bias_afterwards[shape.blocks](*arrays, np.zeros((m, n), np.float32), shape)
    return arrays[-1]
