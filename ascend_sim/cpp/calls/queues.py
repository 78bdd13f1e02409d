"""What tensors.h and queues.h call."""

from ascend_sim.lang.automatic import Hardware, LocalMemAllocator
from ascend_sim.lang.queues import TBuf, TBufPool, TPipe, TQue, TQueBind, pop_stack_buffer
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import HardEvent, PipeID
from ascend_sim.lang.tensors import TPosition

__all__ = [
    "HardEvent", "Hardware", "LocalMemAllocator", "TBuf", "TBufPool", "TPosition", "TQue", "TQueBind",
    "pop_stack_buffer",
]  # fmt: skip

pipe_t = PipeID


def start_pipe(pipe: TPipe) -> None:
    """A later TPipe hands out all the memory again."""
    if active().holders:
        pipe.reset()
