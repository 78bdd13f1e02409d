"""What a run yields. Every view is made from this."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan, nan
from pkgutil import resolve_name
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, cast

import msgspec

from ascend_sim.hardware.chip import Chip, RunKind
from ascend_sim.hardware.units import CoreKind, Pipe, Space
from ascend_sim.isa.findings import Finding, errors_among
from ascend_sim.isa.program import Core, Program
from ascend_sim.runner.accuracy import stated_error
from ascend_sim.runner.breakdown import Breakdown, CoreLoad, Waves, break_down, core_loads, mmads_in
from ascend_sim.runner.hotspots import Hotspot, find_hotspots
from ascend_sim.runner.limit import RunLimit, find_limit
from ascend_sim.runner.traffic import PathTraffic, TensorTraffic, traffic_by_path, traffic_by_tensor
from ascend_sim.timing.timeline import Timeline
from ascend_sim.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ascend_sim.numerics.formats import Array

Output: TypeAlias = "Array | list[Array]"
PIPE_KEYS = tuple(f"{name}_us" for name in ("cube", "mte1", "mte2", "mte3", "fixpipe", "vector", "scalar"))
TIMING_KEYS = ("time_us", "cycles", "core_time_us", *PIPE_KEYS, "bound", "tflops", "utilization", "l2_hit_rate")


class Check(msgspec.Struct, frozen=True):
    passed: bool
    max_abs_error: float

    @staticmethod
    def of_all(checks: "Sequence[Check]") -> "Check":
        errors = [each.max_abs_error for each in checks]
        return Check(all(each.passed for each in checks), nan if any(map(isnan, errors)) else max(errors))


class OperatorSummary(msgspec.Struct, frozen=True):
    """What a built-in operator's result has beyond a kernel's."""

    schedule: dict[str, Any] | None = None
    """Fully resolved, as a scenario would state it."""
    variant: str | None = None
    workspace_size: int = 0
    waves: Waves | None = None
    grouped: bool = False
    """Its cores work on groups of different sizes, so each core's load is worth showing."""
    outputs: tuple[str, ...] = ()
    """The names of the tensors that it writes, the main one first. Later steps of a chain can read them."""
    kind: RunKind | None = None
    """Which of the chip file's errors it quotes."""
    operands: str = ""
    """How they are stored, where its name does not show that and a default may surprise."""


class TensorDump(NamedTuple):
    """What one `dump_tensor` saw."""

    desc: int
    core: str
    position: str
    values: "Array"


def _pipe_time(pipe: Pipe) -> float:
    return cast(float, property(lambda result: result.pipe_us(pipe)))


def rounded(value: Any) -> Any:
    """Plain data with every float cut to six decimals, as JSON output has them."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    return round(value, 6) if isinstance(value, float) else value


def _view(name: str) -> Any:
    """The views are a layer above. A result finds them by name when it is shown, as pandas finds its plotting."""
    return resolve_name(f"ascend_sim.views.{name}")


@dataclass(eq=False, repr=False)
class Result:
    """The result keys are attributes. A kernel that was stopped has no timeline, and its times read 0."""

    name: str
    hardware: Chip
    program: Program
    timeline: Timeline | None
    findings: list[Finding] = field(default_factory=list)
    summary: OperatorSummary | None = None
    measured: dict[str, Any] | None = None
    scenario: msgspec.Struct | None = None
    """What it was run from. Only an operator reads its fields."""
    check: Check | None = None
    output: Any = None
    """An array if the numbers were computed, or a list of them for groups that have tensors of their own."""
    version: str = __version__
    exact: bool = False
    """Stepping was asked for."""
    dumps: list[TensorDump] = field(default_factory=list)
    steps: "list[Result]" = field(default_factory=list)
    """Of a chain: each step's own result."""
    reads: dict[str, str] = field(default_factory=dict)
    """Of a chain's step: by input, the earlier step and output that it is."""
    settings: dict[str, Any] | None = None
    """Of a program that a command or a study ran: its defines and arguments, by dotted key."""

    @property
    def chip(self) -> str:
        return self.hardware.soc

    @property
    def op(self) -> str | None:
        """None for a hand-written kernel."""
        return getattr(self.scenario, "op", None)

    @property
    def schedule(self) -> dict[str, Any] | None:
        return self.summary.schedule if self.summary else None

    @property
    def variant(self) -> str | None:
        """Which of the library's ways it took, under `schedule: library`."""
        return self.summary.variant if self.summary else None

    @property
    def workspace_size(self) -> int:
        """Bytes of global memory that an operator needs besides its inputs and output. A kernel brings its own."""
        return self.summary.workspace_size if self.summary else 0

    @cached_property
    def core_load(self) -> list[CoreLoad]:
        """One for each cube core of the chip, idle ones included."""
        return core_loads(self.program, self.hardware, self.timeline)

    @property
    def failed(self) -> bool:
        return bool(errors_among(self.findings) or (self.check and not self.check.passed))

    @property
    def cycles(self) -> int:
        return round(self.timeline.cycles) if self.timeline else 0

    @property
    def replayed(self) -> bool:
        """Whether the time came from replay rather than from stepping."""
        return self.timeline is not None and not self.timeline.exact

    @property
    def skipped(self) -> float:
        """The share of the run's transfers that was extrapolated rather than booked, from 0 to 1."""
        return self.timeline.skipped if self.timeline else 0.0

    @property
    def time_us(self) -> float:
        return self.hardware.microseconds(self.cycles)

    def cores_of(self, pipe: Pipe) -> list[Core]:
        """The cores whose pipe msprof reports: the vector cores' Vector and MTE3, else the cube cores'."""
        cores = list(self.timeline.runs) if self.timeline else []
        on_vector = pipe in (Pipe.VECTOR, Pipe.MTE3)
        return [core for core in cores if (core.kind is CoreKind.VECTOR) == on_vector] or cores

    @property
    def core_time_us(self) -> float:
        if not self.timeline:
            return 0.0
        if self.steps:
            return sum(step.core_time_us for step in self.steps)
        return self.hardware.microseconds(fmean(self.timeline.runs[core].end for core in self.cores_of(Pipe.CUBE)))

    def pipe_us(self, pipe: Pipe) -> float:
        if not self.timeline:
            return 0.0
        if self.steps:  # each launch has its own kinds of core, and its own row in a profile
            return sum(step.pipe_us(pipe) for step in self.steps)
        runs = [self.timeline.runs[core] for core in self.cores_of(pipe)]
        return self.hardware.microseconds(fmean(run.profiled(pipe) for run in runs))

    cube_us = _pipe_time(Pipe.CUBE)
    mte1_us = _pipe_time(Pipe.MTE1)
    mte2_us = _pipe_time(Pipe.MTE2)
    mte3_us = _pipe_time(Pipe.MTE3)
    fixpipe_us = _pipe_time(Pipe.FIXPIPE)
    vector_us = _pipe_time(Pipe.VECTOR)
    scalar_us = _pipe_time(Pipe.SCALAR)

    @property
    def bound(self) -> str:
        path = self.timeline.critical_path if self.timeline else {"sync": 0.0}
        return max(path, key=path.__getitem__)

    @cached_property
    def limit(self) -> RunLimit | None:
        """What the headline names: `bound`, and what shares the blame with it."""
        return find_limit(self.program, self.timeline, self.hardware) if self.timeline else None

    @property
    def l2_hit_rate(self) -> float:
        return self.timeline.traffic.l2_hit_rate if self.timeline else 0.0

    @cached_property
    def macs(self) -> Counter[str]:
        """Useful multiply-adds by input type: an Mmad states its true size, and only its cost is padded."""
        macs: Counter[str] = Counter()
        for each, _, count in mmads_in(self.program):
            macs[each.dtype.name] += count
        return macs

    @cached_property
    def moved(self) -> dict[tuple[Space, Space], PathTraffic]:
        """By source and destination."""
        return traffic_by_path(self.program)

    @property
    def tflops(self) -> float:
        return 2 * self.macs.total() / self.time_us / 1e6 if self.cycles else 0.0

    @property
    def utilization(self) -> float:
        chip = self.hardware
        cycles = sum(macs / chip.macs_per_cycle[name] for name, macs in self.macs.items())
        return cycles / chip.cube_cores / self.cycles if self.cycles else 0.0

    @cached_property
    def breakdown(self) -> Breakdown | None:
        """Where the time went."""
        if not self.timeline:
            return None
        return break_down(self.program, self.hardware, self.timeline, self.summary.waves if self.summary else None)

    @property
    def kind(self) -> RunKind | None:
        """Which silicon runs it is like. A chain is like the steps that take most of its time."""
        if not self.steps:
            return self.summary.kind if self.summary else "kernels"
        cycles: Counter[RunKind | None] = Counter()
        for step in self.steps:
            cycles[step.kind] += step.cycles
        return cycles.most_common(1)[0][0]

    @cached_property
    def hotspots(self) -> list[Hotspot]:
        """A kernel's time by source line and pipe, the busiest first. A built-in operator has none."""
        if not self.timeline or self.summary:
            return []
        return find_hotspots(self.program, self.hardware, self.timeline)

    @cached_property
    def traffic(self) -> list[TensorTraffic]:
        """The bytes copied from and to each tensor."""
        return traffic_by_tensor(self.program) if self.timeline else []

    @property
    def accuracy(self) -> str:
        """How far to trust the times."""
        if not self.steps:
            return stated_error(self.hardware, self.kind, self.time_us)
        kind = self.kind
        longest = max((step for step in self.steps if step.kind == kind), key=lambda step: step.cycles)
        return f"for the steps that take longest, {longest.accuracy}"

    def as_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        keys = ["name", "chip", "version", *TIMING_KEYS, "replayed", "skipped", "accuracy"]
        keys += ["schedule", "variant", "findings", "check", "measured", "limit", "breakdown", "traffic"]
        if self.summary:
            keys += ["workspace_size", "core_load"] if self.summary.grouped else ["workspace_size"]
        else:
            keys.append("hotspots")
        values = {key: getattr(self, key) for key in keys}
        stated = msgspec.to_builtins({key: value for key, value in values.items() if value is not None})
        # A checked error is kept whole: it is often far below a millionth.
        shown = {key: value if key == "check" else rounded(value) for key, value in stated.items()}
        steps = [{"op": step.op, "reads": step.reads} | step.as_dict() for step in self.steps]
        return shown | {"steps": steps} if steps else shown

    def plot(
        self, cores: int | Sequence[int] | str | None = None, window: tuple[float, float] | None = None
    ) -> "Figure":
        """The timeline of the cube cores numbered in `cores`, within `window`, a pair of microseconds."""
        return cast("Figure", _view("gantt:plot_results")([self], cores, window))

    def _repr_html_(self) -> str:
        return str(_view("markup:result_html")(self))

    def __repr__(self) -> str:
        if self.limit is None:
            return f"<Result {self.name}: stopped on {self.chip}>"
        return f"<Result {self.name}: {self.time_us:.2f} us on {self.chip}, limited by {self.limit.text}>"
