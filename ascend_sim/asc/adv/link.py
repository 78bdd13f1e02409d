"""How a Matmul object's calls reach the cube: in place, by message, or under IBShare in step with the sibling's."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeVar

from ascend_sim.asc.blocks import current_block
from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import Where
from ascend_sim.lang.recorder import CoreRecorder, active, fault, where
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.matmul import messages
from ascend_sim.matmul.engine import Cube, Engine

MOST_OBJECTS = 4
SHARED_CLIENT = 2
"""The stream of a cube core that serves both its vector cores from one L1."""
Work = Callable[[], None]
Kept = TypeVar("Kept")


class _Request(NamedTuple):
    sub: int
    number: int
    works: list[Work]
    reply: bool
    line: Where
    inputs: Hashable


def kept(key: Hashable, make: Callable[[], Kept]) -> Kept:
    """A value that lasts for the launch."""
    store = active().launch.templates
    if key not in store:
        store[key] = make()
    value: Kept = store[key]
    return value


@contextmanager
def at_line(recorder: CoreRecorder, line: Where) -> Iterator[None]:
    """What this core records meanwhile belongs to this line of the kernel."""
    before, recorder.location = recorder.location, line
    try:
        yield
    finally:
        recorder.location = before


class Link:
    def __init__(self, shared_operands: int) -> None:
        self.client = client = active()
        block = current_block.get()
        server = block.server()
        self.mix = server is not client
        self.paired = self.mix and shared_operands > 0 and block.ratio > 1
        self.once = self.paired and shared_operands == 2
        """Both vector cores ask for the same product, which is computed once."""
        objects: list[Link] = client.kept.setdefault(Link, [])
        self.number = len(objects)
        objects.append(self)
        if self.mix and self.number == MOST_OBJECTS:
            fault("too_many_events", f"a MIX kernel has flags for {MOST_OBJECTS} Matmul objects; reuse one")
        if len({each.once for each in objects}) > 1:
            fault("unsupported", "with IBShare on both A and B of one Matmul object, every other needs it too")
        pair = block.index // block.ratio
        if self.paired:
            self.cube: Cube = kept(
                (Cube, "pair", pair), lambda: Cube(client.launch.next_block(server.core, SHARED_CLIENT))
            )
        else:
            self.cube = server.kept.setdefault(Cube, Cube(server))
        self._waiting: deque[_Request] = kept((_Request, pair), deque)
        self._held: list[Work] = []
        self._unanswered = False

    @property
    def engine(self) -> Engine:
        return self.cube.engines[self.number]

    def mirror(self, purpose: str) -> int:
        """An image of UB in global memory, for data that has no direct path to or from the cube."""
        launch, name = self.client.launch, f"Matmul workspace for {purpose}"
        return kept((name, self.client.core, self.number), lambda: launch.allocate(name, UINT8, launch.chip.ub_bytes))

    def send_ahead(self, work: Work) -> None:
        """Work that leaves a tile in L0C. A pair shares one L0C, so theirs goes with the request that empties it."""
        if self.paired:
            self._held.append(work)
        else:
            self.send(work, reply=False)

    def send(self, work: Work, reply: bool = True, inputs: Hashable = None) -> None:
        if self.client.scope is not None:
            fault("invalid_loop", "Matmul rolls its own loops, and cannot be called inside repeat or template")
        sub = self.client.core.sub
        request = _Request(sub, self.number, [*self._held, work], reply, where(), inputs)
        self._held, self._unanswered = [], True
        if self.mix:
            # A message leaves through MTE3, so it follows what the vector core has stored.
            with at_line(self.client, request.line):
                messages.post(Pipe.MTE3, self._message_id)
        if not self.paired:
            self._serve([request])
        elif not self._waiting or self._waiting[0].sub == sub:
            self._waiting.append(request)
        elif not self.once:
            self._serve([self._waiting.popleft()])
            self._serve([request])
        elif self._waiting[0].inputs == inputs:
            self._serve([self._waiting.popleft(), request])
        else:
            fault("unsupported", "with IBShare on both A and B, the two vector cores must give the same operands")

    def await_reply(self) -> None:
        if self.mix:
            with at_line(self.client, where()):
                messages.await_reply(self.number)
        self._unanswered = False

    def settle(self) -> None:
        """Wait until the cube has read all that it was given."""
        if self.mix and self._unanswered:
            self.send(lambda: pipe_barrier(PipeID.PIPE_ALL))
            self.await_reply()

    @property
    def _message_id(self) -> int:
        return messages.SHARED_MESSAGE_ID if self.paired else messages.MESSAGE_ID

    def _serve(self, requests: list[_Request]) -> None:
        with at_line(self.cube.recorder, requests[0].line), self.cube.recorder:
            for request in requests if self.mix else ():
                messages.receive(request.sub, self._message_id)
            self.cube.turn_to(requests[0].number)
            for work in requests[0].works:
                work()
            for request in requests:
                if self.mix and request.reply:
                    messages.reply(request.sub, request.number)
