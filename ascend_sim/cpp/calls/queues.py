"""What tensors.h and queues.h call."""

from ascend_sim.lang.automatic import Hardware, LocalMemAllocator
from ascend_sim.lang.queues import TBuf, TQue, TQueBind
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import HardEvent, PipeID
from ascend_sim.lang.tensors import TPosition
from ascend_sim.lang.tpipe import TBufPool, TPipe, pop_stack_buffer

__all__ = [
    "HardEvent", "Hardware", "LocalMemAllocator", "TBuf", "TBufPool", "TPosition", "TQue", "TQueBind",
    "pop_stack_buffer",
]  # fmt: skip

pipe_t = PipeID


def start_pipe(pipe: TPipe) -> None:
    """A later TPipe hands out all the memory again."""
    if active().holders:
        pipe.reset()
