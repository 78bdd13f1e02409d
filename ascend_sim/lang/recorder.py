"""The launch being recorded, and the core that kernel calls currently go to."""

from bisect import insort
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, Token
from sys import _getframe, maxsize
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, NoReturn, Protocol, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import ScalarTask
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.findings import Finding, KernelFault, Severity
from ascend_sim.isa.instructions import Atomic, Barrier, Hf32Ties, ScalarWork
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Allocation, Body, Core, CoreStream, Node, Program, Reserved
from ascend_sim.lang.stack import PythonStack, kernel_variables
from ascend_sim.runner.device import Device

if TYPE_CHECKING:
    from ascend_sim.numerics.preview import Preview

OUTSIDE_A_KERNEL = "a kernel call was made outside a kernel; launch it as kernel[blocks](...)"
MAX_BLOCK_STEPS = 2_000_000
"""The instructions that one block of a user's kernel may record, and also the rounds of its `while` loops."""
_active: ContextVar["CoreRecorder"] = ContextVar("core")
State = TypeVar("State")
Value = TypeVar("Value")
Register = TypeVar("Register", bound=Struct)


class Stateful(Protocol):
    """Recording state that a template must start from and leave behind."""

    def save(self) -> Hashable: ...
    def restore(self, state: Any) -> None: ...


class Registers(Struct, frozen=True, cache_hash=True):
    """A core's control registers, but for the atomic mode. The defaults are their values at launch."""

    atomic_type: DType | None = None
    hf32: bool = False
    hf32_ties: Hf32Ties = "even"
    quant_word: int = 0
    pad_value: float | Literal["garbage"] = "garbage"
    mask_counts: bool = False
    """A mask counts the elements of a whole call."""
    mask: int | tuple[int, int] | None = None
    """A number of elements, or the low and high words of bits. None selects all."""
    saturates: bool | None = None
    """As `Vector.saturates`."""
    others: frozenset[Struct] = frozenset()
    """Those that `CoreRecorder.set_register` has set, one of each type."""


class Holder(Struct, frozen=True, cache_hash=True):
    """Local memory that a queue or a TBuf has reserved: `count` buffers of `size_bytes`."""

    space: Space
    name: str
    count: int
    size_bytes: int
    line: int


class Template(Struct, Generic[Value], frozen=True):
    """A recorded body, and what recording it returned."""

    body: Body
    value: Value


class CoreState(Struct, frozen=True, cache_hash=True):
    """All that a core's calls change for its later ones, but for reserving memory."""

    atomic: Atomic | None
    registers: Registers
    unit_flags: frozenset[tuple[int, bool]]
    unit_areas: frozenset[tuple[int, tuple[int, int]]]
    event_ids: frozenset[tuple[tuple[Pipe, Pipe], int]]
    allocated_events: frozenset[tuple[tuple[Pipe, Pipe], int]]
    user_tags: frozenset[tuple[tuple[Space, int], int]]
    queues: tuple[Hashable, ...]


class _Reported(NamedTuple):
    message: str
    chain: Where
    times: int
    finding: Finding
    stops: bool


class _Extensible:
    def __init__(self) -> None:
        self._states: dict[type, object] = {}

    def state(self, kind: type[State]) -> State:
        """The one `kind()` of this launch, or of this block, made on first use.

        A module above this one keeps its state in such a class of its own. `save` leaves it out.
        """
        if kind not in self._states:
            self._states[kind] = kind()
        return cast(State, self._states[kind])


class Recorder(_Extensible):
    """One launch."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self.device, self.chip = device, device.chip
        self.program = Program(l2=device.l2)
        self.stack = PythonStack()
        self.entry: Where | None = None
        """The line at which the kernel starts, if a front end knows it."""
        self.bodies: dict[Hashable, Template[Any]] = {}
        """By the key of `call_template`. All cores share them, so that each is recorded once."""
        self.cached_calls: dict[Hashable, Any] = {}
        """What repeated calls gave; see `call_cache`."""
        self.preview: Preview | None = None
        """Supplies the values that a kernel reads while it is recorded."""
        self.saturating = self.chip.saturates(None)
        self.in_waves = False
        """There are more blocks than cores."""
        self.wants_sync = False
        """A tensor that the compiler places leaves the flags to it too."""
        self.printed: list[str] = []
        self.notes_on_failure: dict[str, Finding] = {}
        """By their text: what helps to explain an error, and is left out if there is none."""
        self.reports = 0
        self._reported: dict[tuple[str, Where], _Reported] = {}
        self._latest: dict[tuple[Core, int], CoreRecorder] = {}

    def allocate(self, name: str, dtype: DType, elements: int, warm: bool = False) -> int:
        """Reserve global memory on the device for this launch, and return its address. No array is made."""
        tensor = self.device.allocate(name, dtype, elements, warm)
        insort(self.program.allocations, tensor, key=lambda each: each.address)  # in a chain, it may be an old one
        return tensor.address

    def use(self, tensor: Allocation) -> int:
        """Let this launch touch a tensor of an earlier one, and return its address."""
        insort(self.program.allocations, replace(tensor, warm=False), key=lambda each: each.address)
        return tensor.address

    def start(self, core: Core, client: int = 0) -> "CoreRecorder":
        """Open a new stream. Record into it under `with`, at one go or in turns with others."""
        stream = CoreStream(core, client=client)
        self.program.streams.append(stream)
        recorder = CoreRecorder(self, stream)
        if client == 0:
            recorder.nodes.append(ScalarWork(Pipe.SCALAR, "kernel_start", self.entry or where()))
        return recorder

    def next_block(self, core: Core, client: int = 0) -> "CoreRecorder":
        """As `start`, but a core that has run a block finishes it and goes on in the same stream."""
        if (previous := self._latest.get((core, client))) is None:
            recorder = self.start(core, client)
        else:
            recorder = CoreRecorder(self, previous.stream)
            recorder.queues, recorder.unit_flags = previous.queues, previous.unit_flags
            recorder.unit_areas = previous.unit_areas
            recorder.nodes.append(Barrier(Pipe.SCALAR, self.entry or where(), label="the end of a block"))
            if client == 0:
                recorder.nodes.append(ScalarWork(Pipe.SCALAR, "next_block", self.entry or where()))
        recorder.most_nodes = len(recorder.nodes) + MAX_BLOCK_STEPS
        self._latest[core, client] = recorder
        return recorder

    def report(self, code: str, message: str, severity: Severity, runs_on: bool = False) -> None:
        """One finding for each line, however often it is reached: the first of the gravest.

        An error keeps the program from being run, unless `runs_on` is given each time.
        """
        chain, findings = where(), self.program.findings
        key = code, without_callers(chain)
        self.reports += 1
        count, stops = 1, severity == "error" and not runs_on
        if key in self._reported:
            first = self._reported[key]
            findings.remove(first.finding)
            self.program.runs_despite.discard(first.finding)
            count += first.times
            if (first.stops, first.finding.severity == "error") >= (stops, severity == "error"):
                message, chain, severity, stops = first.message, first.chain, first.finding.severity, first.stops
        findings.append(Finding.at(chain, code, severity, f"{message} ({count:,} times)" if count > 1 else message))
        self._reported[key] = _Reported(message, chain, count, findings[-1], stops)
        if not stops:
            self.program.runs_despite.add(findings[-1])

    def withdraw(self, code: str) -> None:
        """Take back what was reported under `code`."""
        for key in [key for key in self._reported if key[0] == code]:
            self.program.findings.remove(self._reported.pop(key).finding)


class CoreRecorder(_Extensible):
    """One block on one core. Kernel calls go to it under `with`."""

    def __init__(self, launch: Recorder, stream: CoreStream) -> None:
        super().__init__()
        self.launch = launch
        self.chip = launch.chip
        self.stream = stream
        self.core = stream.core
        self.client = stream.client
        self.nodes: list[Node] = stream.nodes
        """Where instructions go now: the stream, or the body being recorded."""
        self.most_nodes = maxsize
        """How long that list may grow. An operator has limits of its own."""
        self.while_rounds = 0
        self.scope: object = None
        """Identifies that body."""
        self.location: Where | None = None
        """Set by a front end that knows the source line better than Python's stack does."""
        self.variables: Callable[[], Hashable] = kernel_variables
        """Stands for the values of the kernel's own variables now. A front end other than Python has its own."""
        self.atomic: Atomic | None = None
        self.registers = Registers()
        self.unit_flags: dict[int, bool] = {}
        """By L0C address: whether the next Mmad has a Fixpipe to trail."""
        self.unit_areas: dict[int, tuple[int, int]] = {}
        """By L0C address: the fractals that a hand-written Mmad covered there, and those still marked full."""
        self.stateful: list[Stateful] = []
        self.holders: list[Holder] = []
        self.event_ids: dict[tuple[Pipe, Pipe], int] = {}
        """By source and target: how many ids the queues hold."""
        self.allocated_events: frozenset[tuple[tuple[Pipe, Pipe], int]] = frozenset()
        """The ids that `alloc_event_id` has handed out, each after its source and target."""
        self.user_tags: dict[tuple[Space, int], int] = {}
        """By a local tensor's buffer and address."""
        self.queues = 0
        self._stack = launch.stack
        self._tokens: list[Token[CoreRecorder]] = []

    def __enter__(self) -> "CoreRecorder":
        self._tokens.append(_active.set(self))
        return self

    def __exit__(self, *_: object) -> None:
        _active.reset(self._tokens.pop())
        use, kind = self.launch.program.buffer_use, self.core.kind
        if len(self.holders) > len(use.get(kind, ())):
            use[kind] = [Reserved(each.space.value, each.name, each.count * each.size_bytes) for each in self.holders]

    def line(self) -> Where:
        """`where()`, but quicker for a call that a kernel makes directly and often."""
        if len(self.nodes) > self.most_nodes:
            self.stop_endless("instructions")
        frame, stack = _getframe(2), self._stack
        return self.location or (frame is stack.frame and stack.lines.get(frame.f_lasti)) or stack.where(frame)

    def stop_endless(self, what: str) -> NoReturn:
        self.most_nodes = maxsize
        self.stream.nodes.clear()  # nothing will run, so they need not be folded
        way_out = "look for an endless loop, or use larger tiles, more blocks or asc.repeat"
        message = f"this block was still here after {MAX_BLOCK_STEPS:,} {what}, the limit; {way_out}"
        raise KernelFault(error_here("timeout", message))

    def register(self, kind: type[Register]) -> Register:
        """A family of calls keeps its own registers in a frozen struct, whose defaults are their values at launch."""
        return next((each for each in self.registers.others if type(each) is kind), None) or kind()

    def set_register(self, value: Struct) -> None:
        """It holds for the core's later calls."""
        kept = [each for each in self.registers.others if type(each) is not type(value)]
        self.registers = replace(self.registers, others=frozenset([*kept, value]))

    def update_register(self, kind: type[Struct], **fields: object) -> None:
        """Change some fields of a family's registers, and keep the others."""
        self.set_register(replace(self.register(kind), **fields))

    def save(self) -> CoreState:
        """Equal calls from equal states, with equal `holders`, record equal instructions."""
        return CoreState(
            self.atomic,
            self.registers,
            frozenset(self.unit_flags.items()),
            frozenset(self.unit_areas.items()),
            frozenset(self.event_ids.items()),
            self.allocated_events,
            frozenset(self.user_tags.items()),
            tuple([each.save() for each in self.stateful]),
        )

    def restore(self, state: CoreState) -> None:
        """Take up a state that `save` gave, on this core or on one with the same queues."""
        self.atomic, self.registers, self.allocated_events = state.atomic, state.registers, state.allocated_events
        self.unit_flags, self.unit_areas = dict(state.unit_flags), dict(state.unit_areas)
        self.event_ids, self.user_tags = dict(state.event_ids), dict(state.user_tags)
        for each, saved in zip(self.stateful, state.queues):
            each.restore(saved)

    @contextmanager
    def body(self) -> Iterator[list[Node]]:
        """Send instructions to a new body for a while."""
        outer = self.nodes, self.scope
        self.most_nodes -= (before := len(self.nodes))
        self.nodes, self.scope = [], object()
        try:
            yield self.nodes
        finally:
            self.most_nodes += before - len(self.nodes)
            self.nodes, self.scope = outer


def active() -> CoreRecorder:
    """The core that kernel calls go to."""
    try:
        return _active.get()
    except LookupError:
        raise SimError(OUTSIDE_A_KERNEL) from None


def in_kernel() -> bool:
    """Whether a block is being recorded."""
    return _active.get(None) is not None


def where() -> Where:
    """The calls that led into the language, from the top of the kernel."""
    if (core := _active.get(None)) is None:
        return PythonStack().where(_getframe(1))
    if len(core.nodes) > core.most_nodes:
        core.stop_endless("instructions")
    return core.location or core._stack.where(_getframe(1))


def while_round(condition: Value) -> Value:
    """Wraps the test of a `while`, since an endless loop need record nothing."""
    if core := _active.get(None):
        core.while_rounds += 1
        if core.while_rounds > MAX_BLOCK_STEPS:
            core.stop_endless("rounds of while loops")
    return condition


def scalar_work(task: ScalarTask, times: int = 1) -> None:
    """Keep Scalar busy for as long as the chip file says that `task` takes."""
    active().nodes.append(ScalarWork(Pipe.SCALAR, task, where(), times))


def error_here(code: str, message: str) -> Finding:
    """An error at the calling line."""
    return Finding.at(where(), code, "error", message)
