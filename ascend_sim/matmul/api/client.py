"""How a Matmul object's calls reach the cube: in place, by message, or under IBShare in step with the sibling's."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Core
from ascend_sim.lang.blocks import current_block
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.relay import CubeRelay
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.matmul import messages
from ascend_sim.matmul.api.server import CubeServer, MatmulService

MAX_OBJECTS = 4
SHARED_CLIENT = 2
"""The stream of a cube core that serves both its vector cores from one L1."""
CubeWork = Callable[[], None]


class _CubeRequest(NamedTuple):
    sub: int
    number: int
    works: list[CubeWork]
    reply: bool
    line: Where
    inputs: object


class _LaunchState:
    def __init__(self) -> None:
        self.shared_servers: dict[int, CubeServer] = {}
        self.waiting: defaultdict[int, deque[_CubeRequest]] = defaultdict(deque)
        """As `shared_servers`, by pair of vector cores: the requests that the sibling has yet to match."""
        self.workspaces: dict[tuple[Core, int, str], int] = {}


class _BlockState:
    def __init__(self) -> None:
        self.clients: list[CubeClient] = []
        self.server = CubeServer(current_block.get().server())


@contextmanager
def at_line(recorder: CoreRecorder, line: Where) -> Iterator[None]:
    """What this core records meanwhile belongs to this line of the kernel."""
    before, recorder.location = recorder.location, line
    try:
        yield
    finally:
        recorder.location = before


class CubeClient:
    """One Matmul object's connection to the core that multiplies for it."""

    def __init__(self, shared_operands: int) -> None:
        self.recorder = recorder = active()
        block, own = current_block.get(), recorder.state(_BlockState)
        self._launch = launch = recorder.launch.state(_LaunchState)
        self.server, self.number = own.server, len(own.clients)
        self.mix = self.server.recorder is not recorder
        self.paired = self.mix and shared_operands > 0 and block.ratio > 1
        """The cube serves it in step with the same object on the other vector core."""
        self.same_product = self.paired and shared_operands == 2
        """Both ask for the same product, which is computed once."""
        own.clients.append(self)
        if self.mix and self.number == MAX_OBJECTS:
            fault("too_many_events", f"a MIX kernel has flags for {MAX_OBJECTS} Matmul objects; reuse one")
        if self.same_product != own.clients[0].same_product:
            fault("unsupported", "with IBShare on both A and B of one Matmul object, every other needs it too")
        pair = block.index // block.ratio
        if self.paired:
            if pair not in launch.shared_servers:
                stream = recorder.launch.next_block(self.server.recorder.core, SHARED_CLIENT)
                launch.shared_servers[pair] = CubeServer(stream)
            self.server = launch.shared_servers[pair]
        self.replies_due = 0
        """To asynchronous calls that the kernel will wait for."""
        self._message_id = messages.SHARED_MESSAGE_ID if self.paired else messages.MESSAGE_ID
        self._waiting = launch.waiting[pair]
        self._held: list[CubeWork] = []
        self._unanswered = False
        if self.mix:
            recorder.state(CubeRelay).client = self

    @property
    def service(self) -> MatmulService:
        return self.server.services[self.number]

    def workspace(self, operand: str) -> int:
        """The address of an image of UB in global memory, for data that has no direct path to or from the cube."""
        launch, known = self.recorder.launch, self._launch.workspaces
        if (key := (self.recorder.core, self.number, operand)) not in known:
            known[key] = launch.allocate(f"Matmul workspace for {operand}", UINT8, launch.chip.ub_bytes)
        return known[key]

    def require_mix(self, call: str) -> None:
        if not self.mix:
            place = "on a chip with separate vector cores" if self.recorder.chip.coupled else "outside cube-only mode"
            fault("unsupported", f"{call} is asynchronous only in MIX mode, {place}; use sync=True")

    def send_ahead(self, work: CubeWork) -> None:
        """Work that leaves a tile in L0C. A pair shares one L0C, so theirs goes with the request that empties it."""
        if self.paired:
            self._held.append(work)
        else:
            self.send(work, reply=False)

    def send(self, work: CubeWork, reply: bool = True, inputs: object = None) -> None:
        if self.recorder.scope is not None:
            fault("invalid_loop", "Matmul rolls its own loops, and cannot be called inside repeat or template")
        sub = self.recorder.core.sub
        request = _CubeRequest(sub, self.number, [*self._held, work], reply, where(), inputs)
        self._held, self._unanswered = [], True
        if self.mix:
            # A message leaves through MTE3, so it follows what the vector core has stored.
            with at_line(self.recorder, request.line):
                messages.post(Pipe.MTE3, self._message_id)
        if not self.paired:
            self._serve([request])
        elif not self._waiting or self._waiting[0].sub == sub:
            self._waiting.append(request)
        elif not self.same_product:
            self._serve([self._waiting.popleft()])
            self._serve([request])
        elif self._waiting[0].inputs == inputs:
            self._serve([self._waiting.popleft(), request])
        else:
            fault("unsupported", "with IBShare on both A and B, the two vector cores must give the same operands")

    def await_reply(self) -> None:
        if self.mix:
            with at_line(self.recorder, where()):
                messages.await_reply(self.number)
        self._unanswered = False

    def await_due_reply(self, call: str) -> None:
        """For a call that is named after the keyword that announces it."""
        if not self.replies_due:
            fault("deadlock", f"{call} waits forever: no reply was asked for; pass sync=False and {call}=True")
        self.replies_due -= 1
        self.await_reply()

    def settle(self) -> None:
        """Wait until the cube has read all that it was given."""
        if self.mix and self._unanswered:
            self.send(lambda: pipe_barrier(PipeID.PIPE_ALL))
            self.await_reply()

    def _serve(self, requests: list[_CubeRequest]) -> None:
        with at_line(self.server.recorder, requests[0].line), self.server.recorder:
            for request in requests if self.mix else ():
                messages.receive(request.sub, self._message_id)
            self.server.switch_to(requests[0].number)
            for work in requests[0].works:
                work()
            for request in requests:
                if self.mix and request.reply:
                    messages.reply(request.sub, request.number)
