"""A timed run: when each core ends, how busy its pipes were, and every interval on demand."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import Instruction
from ascend_sim.isa.program import Core
from ascend_sim.timing.costs import launch_cycles
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.memory import Memory
from ascend_sim.timing.records import DRAM, FOREVER, LAUNCH, LIMITS
from ascend_sim.timing.workload import Workload

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Interval(NamedTuple):
    """Cycles count from the cores' start, which is after the launch."""

    pipe: Pipe
    start: float
    end: float
    """For work, when its result is there; it may overlap the pipe's next interval by its latency."""
    instruction: Instruction
    """Equal instructions of one source line are all shown as the first, so its addresses mean nothing."""
    waiting: bool
    """The pipe had drained and stood at this wait."""


class Intervals(NamedTuple):
    """Many intervals as arrays, each pipe's in order."""

    ops: list[Op]
    op: "NDArray[np.intp]"
    """Positions in `ops`."""
    start: "NDArray[np.float64]"
    end: "NDArray[np.float64]"

    def where(self, chosen: "NDArray[np.bool_]") -> "Intervals":
        return Intervals(self.ops, self.op[chosen], self.start[chosen], self.end[chosen])


class Extent(NamedTuple):
    start: float
    end: float
    intervals: int


class Tape(ABC):
    """The intervals of a stretch of one core's run."""

    @abstractmethod
    def intervals(self) -> Intervals: ...

    @abstractmethod
    def sets(self) -> Intervals:
        """Each set of a flag, from when it fires until it arrives."""

    @classmethod
    def read(cls, tapes: Sequence[Self], sets: bool = False) -> list[Intervals]:
        """The intervals, or the sets, of several tapes of one core."""
        return [tape.sets() if sets else tape.intervals() for tape in tapes]

    @cached_property
    def extent(self) -> Extent:
        _, _, start, end = self.intervals()
        return Extent(float(start.min(initial=FOREVER)), float(end.max(initial=0.0)), len(start))

    def work(self, pipe: Pipe) -> "tuple[NDArray[np.float64], NDArray[np.float64]]":
        """Starts and ends of a pipe's instructions, without its waits."""
        import numpy as np

        ops, op, start, end = self.intervals()
        chosen = np.array([each.pipe == pipe and not each.waits for each in ops], dtype=bool)[op]
        return start[chosen], end[chosen]


class Play(NamedTuple):
    """A tape's place in the run. A stretch that was skipped plays the tape of one like it."""

    tape: Tape
    offset: float

    def overlaps(self, start: float, end: float) -> bool:
        return self.offset + self.tape.extent.end > start and self.offset + self.tape.extent.start < end

    def count_within(self, start: float, end: float) -> int:
        first, last, intervals = self.tape.extent
        if start <= self.offset + first and self.offset + last <= end:
            return intervals
        return len(self.within(start, end).op) if self.overlaps(start, end) else 0

    def within(self, start: float, end: float) -> Intervals:
        """Those that overlap a window, at their times in the run."""
        ops, op, starts, ends = self.tape.intervals()
        starts, ends = starts + self.offset, ends + self.offset
        return Intervals(ops, op, starts, ends).where((ends > start) & (starts < end))


class CoreRun(ABC):
    end: float

    @property
    @abstractmethod
    def busy(self) -> list[float]:
        """By pipe: the union of its start-to-result intervals."""

    @property
    @abstractmethod
    def trailing(self) -> float:
        """Fixpipe's wait on the unit flag."""

    @property
    @abstractmethod
    def spent(self) -> dict[Op, float]:
        """Cycles that a drained pipe stood at each wait, and that each other op added to its pipe's busy time."""

    @property
    def stalls(self) -> dict[Op, float]:
        return {op: cycles for op, cycles in self.spent.items() if op.waits}

    @property
    @abstractmethod
    def plays(self) -> list[Play]:
        """In order of time."""

    @property
    def tapes(self) -> list[Tape]:
        """Each once."""
        return list(dict.fromkeys(play.tape for play in self.plays))

    def profiled(self, pipe: Pipe) -> float:
        """Busy cycles as msprof counts them, which for Fixpipe includes `trailing`."""
        return self.busy[pipe] + (self.trailing if pipe is Pipe.FIXPIPE else 0.0)


class Timeline:
    def __init__(
        self,
        workload: Workload,
        runs: dict[Core, CoreRun],
        find_critical_path: Callable[[], list[float]],
        memory: Memory,
        exact: bool,
        skipped: float = 0.0,
    ) -> None:
        self.runs = dict(sorted(runs.items(), key=lambda item: (item[0].group, item[0])))
        self.traffic = memory.traffic
        self.left_in_l2 = memory.contents
        self.exact = exact
        """Whether every instruction was stepped."""
        self.skipped = skipped
        """The share of the transfers whose time was extrapolated."""
        self.launch_cycles = launch_cycles(workload.program, workload.chip)
        self._cores_done = max(run.end for run in runs.values())
        self.end = max(self._cores_done, memory.done)
        self._find_critical_path = find_critical_path

    @property
    def cycles(self) -> float:
        return self.launch_cycles + self.end

    @cached_property
    def critical_path(self) -> dict[str, float]:
        """Cycles of the longest chain of dependent work, by what held it."""
        shares = self._find_critical_path()
        shares[DRAM] += self.end - self._cores_done
        shares[LAUNCH] = self.launch_cycles
        return dict(zip(LIMITS, shares))

    def intervals(self, core: Core, start: float = 0.0, end: float = FOREVER) -> Iterator[Interval]:
        """Those that overlap a window, each pipe's in order."""
        pipes = list(Pipe)
        for play in self.runs[core].plays:
            if play.overlaps(start, end):
                ops, numbers, starts, ends = play.within(start, end)
                for op, begins, finishes in zip(map(ops.__getitem__, numbers), starts.tolist(), ends.tolist()):
                    yield Interval(pipes[op.pipe], begins, finishes, op.instruction, op.waits)
