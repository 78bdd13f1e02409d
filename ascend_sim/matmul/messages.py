"""MIX mode: a vector core posts a Matmul request, and its cube core serves it and replies."""

from collections.abc import Iterator
from contextlib import contextmanager

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.recorder import CoreRecorder, active, scalar_work

MESSAGE_ID = 100
SHARED_MESSAGE_ID = 101
REPLY_ID = 102
"""Beyond the ids that kernels name, so they cannot collide."""
_REQUEST, _REPLY = "a Matmul request", "a Matmul reply"


@contextmanager
def request(server: CoreRecorder) -> Iterator[None]:
    """Post a message from the current vector core; the block records the cube's work, which ends in a reply."""
    sub = active().core.sub
    post()
    with server:
        receive(sub)
        yield
        reply(sub)


def post(after: Pipe = Pipe.SCALAR, flag_id: int = MESSAGE_ID) -> None:
    """From a vector core, once the pipe `after` has drained."""
    scalar_work("message")
    signal(CrossFlag(flag_id, Scope.ONE, label=_REQUEST), after)


def receive(sub: int, flag_id: int = MESSAGE_ID) -> None:
    await_signal(CrossFlag(flag_id, Scope.ONE, sub, label=_REQUEST), opens_request=True)
    scalar_work("message")


def reply(sub: int, number: int = 0) -> None:
    """Each Matmul object of a kernel has a `number`, and so a flag, of its own."""
    signal(CrossFlag(REPLY_ID + number, Scope.ONE, sub, label=_REPLY), Pipe.FIXPIPE)


def await_reply(number: int = 0) -> None:
    await_signal(CrossFlag(REPLY_ID + number, Scope.ONE, label=_REPLY))
