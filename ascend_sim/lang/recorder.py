"""The launch being recorded, and the core that kernel calls currently go to."""

import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NoReturn, Protocol

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip, ScalarTask
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space, round_up
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Atomic, ScalarWork, Where
from ascend_sim.isa.program import Allocation, Core, Node, Program, Stream

ALLOCATION_ALIGN_BYTES = 512
_GUARD_BYTES = 1 << 20  # between tensors, so that an overrun is out of bounds rather than in a neighbour
_active: ContextVar["CoreRecorder"] = ContextVar("core")


class Stateful(Protocol):
    """Recording state that a template must start from and leave behind."""

    def save(self) -> Hashable: ...
    def restore(self, state: Any) -> None: ...


class Recorder:
    """One launch."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.program = Program()
        self.templates: dict[Hashable, Any] = {}
        """Shared by all cores, so that each template is recorded once."""

    def allocate(self, name: str, dtype: DType, elements: int, warm: bool = False) -> int:
        """Reserve global memory and return its address. No array is made."""
        allocations = self.program.allocations
        end = allocations[-1].address + allocations[-1].size_bytes if allocations else 0
        address = round_up(end + _GUARD_BYTES, ALLOCATION_ALIGN_BYTES)
        allocations.append(Allocation(name, address, dtype.bytes_of(elements), dtype, warm))
        return address

    def start(self, core: Core, client: int = 0) -> "CoreRecorder":
        """Open a new stream. Record into it under `with`, at one go or in turns with others."""
        stream = Stream(core, client=client)
        self.program.streams.append(stream)
        recorder = CoreRecorder(self, stream)
        if client == 0:
            recorder.nodes.append(ScalarWork(Pipe.SCALAR, "kernel_start", where()))
        return recorder


class CoreRecorder:
    def __init__(self, launch: Recorder, stream: Stream) -> None:
        self.launch = launch
        self.chip = launch.chip
        self.core = stream.core
        self.client = stream.client
        self.nodes: list[Node] = stream.nodes
        """Where instructions go now: the stream, or the body being recorded."""
        self.scope: object = None
        """Identifies that body."""
        self.location: Where | None = None
        """Set by a front end that knows the source line better than Python's stack does."""
        self.atomic: Atomic | None = None
        self.unit_flags: dict[int, bool] = {}
        """By L0C address: whether the next Mmad has a Fixpipe to trail."""
        self.stateful: list[Stateful] = []
        self.holders: list[tuple[Space, str, int, int]] = []
        """Reserved local memory: buffer, holder, count and bytes of each."""
        self.event_ids: dict[tuple[Pipe, Pipe], int] = {}
        """How many ids the queues hold."""
        self.queues = 0
        self._tokens: list[Any] = []

    def __enter__(self) -> "CoreRecorder":
        self._tokens.append(_active.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._tokens.pop())
        use = self.launch.program.buffer_use
        if len(self.holders) > len(use.get(self.core.kind, ())):
            use[self.core.kind] = [(space.value, name, count * size) for space, name, count, size in self.holders]

    def save(self) -> Hashable:
        return self.atomic, tuple(sorted(self.unit_flags.items())), tuple(each.save() for each in self.stateful)

    def restore(self, state: Any) -> None:
        self.atomic, unit_flags, states = state
        self.unit_flags = dict(unit_flags)
        for each, saved in zip(self.stateful, states):
            each.restore(saved)

    @contextmanager
    def body(self) -> Iterator[list[Node]]:
        """Send instructions to a new body for a while."""
        outer = self.nodes, self.scope
        self.nodes, self.scope = [], object()
        try:
            yield self.nodes
        finally:
            self.nodes, self.scope = outer


def active() -> CoreRecorder:
    try:
        return _active.get()
    except LookupError:
        raise SimError("a kernel call was made outside a kernel; launch it as kernel[blocks](...)") from None


_language_files: dict[str, bool] = {}


def where() -> Where:
    """The line that called into the language."""
    if (recorder := _active.get(None)) and recorder.location:
        return recorder.location
    frame = sys._getframe(1)
    while True:
        file = frame.f_code.co_filename
        if (inside := _language_files.get(file)) is None:
            module = frame.f_globals.get("__name__", "")
            inside = _language_files[file] = module.startswith(("ascend_sim.lang", "ascend_sim.asc", "contextlib"))
        if not inside or frame.f_back is None:
            return file, frame.f_lineno
        frame = frame.f_back


def fault(code: str, message: str) -> NoReturn:
    """Stop the kernel at the calling line."""
    raise KernelFault(Finding(code, "error", message, *where()))


def scalar_work(task: ScalarTask, times: int = 1) -> None:
    active().nodes.append(ScalarWork(Pipe.SCALAR, task, where(), times))
