"""MIX mode: a vector core posts a Matmul request, and its cube core serves it and replies."""

from collections.abc import Iterator
from contextlib import contextmanager

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.recorder import CoreRecorder, active, scalar_work
from ascend_sim.lang.sync import await_signal, signal

MESSAGE_ID = 100
REPLY_ID = 101
"""Beyond the ids that kernels name, so they cannot collide."""


@contextmanager
def request(server: CoreRecorder, reply: bool = True, after: Pipe = Pipe.SCALAR) -> Iterator[None]:
    """Post a message from the current vector core once `after` has drained; the block records the cube's work."""
    sub = active().core.sub
    scalar_work("message")
    signal(CrossFlag(MESSAGE_ID, Scope.ONE), after)
    with server:
        await_signal(CrossFlag(MESSAGE_ID, Scope.ONE, sub), opens_request=True)
        scalar_work("message")
        yield
        if reply:
            signal(CrossFlag(REPLY_ID, Scope.ONE, sub), Pipe.FIXPIPE)


def await_reply() -> None:
    await_signal(CrossFlag(REPLY_ID, Scope.ONE))
