"""The launch being recorded, and the core that kernel calls currently go to."""

import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import CodeType
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Protocol

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip, ScalarTask
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space, round_up
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Atomic, Barrier, Instruction, ScalarWork, Where
from ascend_sim.isa.program import Allocation, Core, Node, Program, Stream

if TYPE_CHECKING:
    from ascend_sim.numerics.preview import Preview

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
        self.checked: dict[Hashable, Instruction] = {}
        """Calls already found in order, with the instruction that they gave. Inner loops repeat a few of them."""
        self.lines: dict[tuple[int, int], tuple[Where, CodeType]] = {}
        """By a function's id and a place in it. Holding the function keeps the id its own."""
        self.preview: Preview | None = None
        """Supplies the values that a kernel reads while it is recorded."""
        self.in_waves = False
        """There are more blocks than cores."""
        self.wants_sync = False
        """A LocalTensorAuto leaves the flags to the compiler."""
        self.printed: list[str] = []
        self.reports = 0
        self._reported: dict[tuple[str, Where], tuple[str, int, Finding]] = {}
        self._latest: dict[tuple[Core, int], CoreRecorder] = {}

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

    def next_block(self, core: Core, client: int = 0) -> "CoreRecorder":
        """As `start`, but a core that has run a block finishes it and goes on in the same stream."""
        if (previous := self._latest.get((core, client))) is None:
            recorder = self.start(core, client)
        else:
            recorder = CoreRecorder(self, previous.stream)
            recorder.queues, recorder.unit_flags = previous.queues, previous.unit_flags
            recorder.unit_areas = previous.unit_areas
            recorder.nodes.append(Barrier(Pipe.SCALAR, where()))
            if client == 0:
                recorder.nodes.append(ScalarWork(Pipe.SCALAR, "kernel_start", where()))
        self._latest[core, client] = recorder
        return recorder

    def report(self, code: str, message: str, severity: Literal["error", "warning"]) -> None:
        """One finding for each line, however often it is reached."""
        key, findings = (code, where()), self.program.findings
        self.reports += 1
        count = 1
        if key in self._reported:
            message, earlier, finding = self._reported[key]
            findings.remove(finding)
            count += earlier
        findings.append(Finding(code, severity, message + f" ({count:,} times)" * (count > 1), *key[1]))
        self._reported[key] = message, count, findings[-1]

    def withdraw(self, code: str) -> None:
        for key in [key for key in self._reported if key[0] == code]:
            self.program.findings.remove(self._reported.pop(key)[2])


class CoreRecorder:
    def __init__(self, launch: Recorder, stream: Stream) -> None:
        self.launch = launch
        self.chip = launch.chip
        self.stream = stream
        self.core = stream.core
        self.client = stream.client
        self.nodes: list[Node] = stream.nodes
        """Where instructions go now: the stream, or the body being recorded."""
        self.scope: object = None
        """Identifies that body."""
        self.location: Where | None = None
        """Set by a front end that knows the source line better than Python's stack does."""
        self.atomic: Atomic | None = None
        self.settings: dict[str, Any] = {}
        """The other control registers, such as the vector mask, by name."""
        self.unit_flags: dict[int, bool] = {}
        """By L0C address: whether the next Mmad has a Fixpipe to trail."""
        self.unit_areas: dict[int, tuple[int, int]] = {}
        """By L0C address: the fractals that a hand-written Mmad covered there, and those still marked full."""
        self.stateful: list[Stateful] = []
        self.holders: list[tuple[Space, str, int, int]] = []
        """Reserved local memory: buffer, holder, count and bytes of each."""
        self.event_ids: dict[tuple[Pipe, Pipe], int] = {}
        """How many ids the queues hold."""
        self.queues = 0
        self.kept: dict[Hashable, Any] = {}
        """What a call has to find again in this block, such as its TPipe."""
        self._lines = launch.lines
        self._tokens: list[Any] = []

    def __enter__(self) -> "CoreRecorder":
        self._tokens.append(_active.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._tokens.pop())
        use = self.launch.program.buffer_use
        if len(self.holders) > len(use.get(self.core.kind, ())):
            use[self.core.kind] = [(space.value, name, count * size) for space, name, count, size in self.holders]

    def line(self) -> Where:
        """`where()`, but quicker for a call that a kernel makes directly and often."""
        frame = sys._getframe(2)
        code = frame.f_code
        if self.location or _language_files.get(code.co_filename, True):
            return where()
        # Python works out a line number by reading the function's table from its start.
        if (known := self._lines.get(site := (id(code), frame.f_lasti))) is None:
            known = self._lines[site] = (code.co_filename, frame.f_lineno), code
        return known[0]

    def save(self) -> Hashable:
        registers = self.atomic, frozenset(self.settings.items()), frozenset(self.unit_flags.items())
        return *registers, frozenset(self.unit_areas.items()), tuple(each.save() for each in self.stateful)

    def restore(self, state: Any) -> None:
        self.atomic, settings, unit_flags, unit_areas, states = state
        self.settings, self.unit_flags, self.unit_areas = dict(settings), dict(unit_flags), dict(unit_areas)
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


def report(code: str, message: str, severity: Literal["error", "warning"] = "error") -> None:
    """Note a finding at the calling line, and go on recording so that one run shows them all."""
    active().launch.report(code, message, severity)


class WrongCore(KernelFault):
    """The call belongs on the other kind of core."""


def wrong_core(lacked: str) -> NoReturn:
    message = f"a {active().core.kind} core has no {lacked}; guard the call with ascend_is_aic() or ascend_is_aiv()"
    raise WrongCore(Finding("no_path", "error", message, *where()))


def unsupported(what: str) -> NoReturn:
    fault("unsupported", f"{what} is not simulated; docs/kernels.md lists what is")


def lacking(name: str) -> Callable[..., NoReturn]:
    """Stands in for a call of the vendor's that has no model here."""

    def call(*_: object, **__: object) -> NoReturn:
        unsupported(name)

    return call


def scalar_work(task: ScalarTask, times: int = 1) -> None:
    active().nodes.append(ScalarWork(Pipe.SCALAR, task, where(), times))
