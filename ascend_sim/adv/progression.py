"""Filling a tensor with an arithmetic progression."""

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, sequence
from ascend_sim.adv.steps import has_registers
from ascend_sim.hardware.dtypes import INT16, INT32, INT64
from ascend_sim.hardware.units import Pipe, round_up
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import write_value

__all__ = ["arange"]


@sequence
def arange(dst: Tensor, first_value: float, diff_value: float, count: int) -> None:
    """dst[i] = first_value + i * diff_value. Scalar writes the first block, and the last block is written whole."""
    block = dst.dtype.c0
    length = round_up(count, block) if count > block else count
    align = dst.dtype.bytes_of(1) if count <= block and not has_registers() else 0  # Scalar can store anywhere
    result = CallTensors("arange").matrix("dst", dst, (*FLOATS, INT16, INT32, INT64), 1, length, align=align)
    for index in range(min(count, block)):
        write_value(v.columns_of(result, index, 1), first_value + index * diff_value)
    if count > block:
        order(Pipe.SCALAR, Pipe.VECTOR)
    lanes = lanes_of(dst.dtype)
    for size, end in ((block, min(lanes, length)), (lanes, length)):
        for start in range(size, end, size):
            part = v.columns_of(result, start, size)
            v.add(part, v.columns_of(result, start - size, part.cols), size * diff_value)
