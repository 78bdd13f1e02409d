"""A timed run: when each core ends, how busy its pipes were, and every interval on demand."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import Instruction
from ascend_sim.isa.program import Core, Program
from ascend_sim.timing.costs import launch_cycles
from ascend_sim.timing.memory import Traffic
from ascend_sim.timing.records import FOREVER, LAUNCH, LIMITS, SYNC, Record


class Tape:
    """Records in the order written. A memoised step's tape is played many times, at different offsets."""

    def __init__(self, records: list[Record]) -> None:
        self.records = records

    @cached_property
    def span(self) -> tuple[float, float]:
        starts, ends = (record[1] for record in self.records), (record[2] for record in self.records)
        return min(starts, default=0.0), max(ends, default=0.0)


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


@dataclass
class CoreRun:
    end: float
    busy: list[float]
    """By pipe: the union of its start-to-result intervals."""
    trailing: float
    """Fixpipe's wait on the unit flag, which msprof counts as Fixpipe time."""
    tapes: Callable[[], Iterable[tuple[Tape, float]]]

    def profiled(self, pipe: Pipe) -> float:
        """Busy cycles as msprof counts them."""
        return self.busy[pipe] + self.trailing * (pipe is Pipe.FIXPIPE)


class Timeline:
    def __init__(
        self,
        program: Program,
        chip: Chip,
        runs: dict[Core, CoreRun],
        shares: list[float],
        traffic: Traffic,
        exact: bool,
    ) -> None:
        self.runs = dict(sorted(runs.items(), key=lambda item: (item[0].group, item[0])))
        self.traffic = traffic
        self.exact = exact
        """Whether every instruction was stepped."""
        self.skipped = 0.0
        """The share of the transfers whose time was extrapolated."""
        self.launch_cycles = shares[LAUNCH] = launch_cycles(program, chip)
        self.end = max(run.end for run in runs.values())
        self.critical_path = dict(zip(LIMITS, shares))
        """Cycles of the longest chain of dependent work, by what held it."""

    @property
    def cycles(self) -> float:
        return self.launch_cycles + self.end

    def intervals(self, core: Core, start: float = 0.0, end: float = FOREVER) -> Iterator[Interval]:
        """Those that overlap a window, each pipe's in order."""
        pipes = list(Pipe)
        for tape, offset in self.runs[core].tapes():
            first, last = tape.span
            if offset + last > start and offset + first < end:
                for limit, begins, ends, _, op in tape.records:
                    if op and offset + ends > start and offset + begins < end:
                        yield Interval(pipes[op.pipe], offset + begins, offset + ends, op.instruction, limit == SYNC)

    def stalls(self, core: Core) -> Counter[Instruction]:
        """Cycles that a drained pipe stood at each wait."""
        stalls: Counter[Instruction] = Counter()
        for tape, times in Counter(tape for tape, _ in self.runs[core].tapes()).items():
            for limit, start, end, _, op in tape.records:
                if op and limit == SYNC:
                    stalls[op.instruction] += times * (end - start)  # type: ignore[assignment]
        return stalls
