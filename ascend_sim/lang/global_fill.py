"""Filling global memory with one value, through the part of UB that the TPipe has not handed out."""

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.location import Where
from ascend_sim.lang.faults import fault
from ascend_sim.lang.matrices import move
from ascend_sim.lang.memory_sync import on_vector_cores
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.sync import PipeID, order, pipe_barrier
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.tpipe import pop_stack_buffer
from ascend_sim.lang.vector import duplicate

__all__ = ["init_global_memory", "init_output"]


class _OtherValues(set[Where]):
    """The lines of a launch that fill with anything but 0."""


def _fill(dst: Tensor, size: int, value: float, most_bytes: int) -> None:
    free = pop_stack_buffer(dst.dtype)
    if not (piece := min(free.size_bytes, most_bytes) * 8 // dst.dtype.bits):
        fault("overflow", "no UB is left to fill global memory from; make this call before init_buffer takes it all")
    launch, line = active().launch, where()
    if value:
        launch.state(_OtherValues).add(line)
    launch.program.clears = (launch.program.clears | {line}) - launch.state(_OtherValues)
    duplicate(free, value, piece)
    order(Pipe.VECTOR, Pipe.MTE3)
    for start in range(0, size, piece):
        move(dst[start].nd(1, count := min(piece, size - start)), free.nd(1, count))


@on_vector_cores
def init_output(dst: Tensor, size: int, value: float = 0) -> None:
    """Fill `size` elements. MTE3 is still reading UB when it returns."""
    _fill(dst, size, value, MAX_REPEATS * BLOCK_BYTES)


@on_vector_cores
def init_global_memory(dst: Tensor, size: int, value: float) -> None:
    """As `init_output`, in pieces eight times as large, and later stores follow it. C++ also calls it Fill."""
    _fill(dst, size, value, MAX_REPEATS * 8 * BLOCK_BYTES)
    pipe_barrier(PipeID.PIPE_MTE3)
