"""Replaying a workload, and reading the outcome as a timeline."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.lowering import TRAIL_START, Op
from ascend_sim.timing.replay.critical_path import critical_path
from ascend_sim.timing.replay.ports import run_ports
from ascend_sim.timing.replay.scripts import Scripts
from ascend_sim.timing.replay.slots import Slots
from ascend_sim.timing.replay.transitions import Transitions
from ascend_sim.timing.timeline import CoreRun, Play, Timeline
from ascend_sim.timing.workload import Workload

if TYPE_CHECKING:
    from ascend_sim.timing.replay.tapes import Evaluator

SLOTS_PER_TAPE = 20_000


class Stretch(NamedTuple):
    """Consecutive visits of one core, and how much later than in the booked run they stand in the whole one."""

    visits: range
    offset: float


class _Details:
    """What only some callers ask for. It needs NumPy, which takes longer to import than most runs take."""

    def __init__(self, cores: list[Slots], stretches: list[list[Stretch]]) -> None:
        self.cores, self.stretches = cores, stretches

    @cached_property
    def evaluator(self) -> "Evaluator":
        from ascend_sim.timing.replay.tapes import Evaluator

        return Evaluator(self.cores)

    @cached_property
    def plays(self) -> list[list[int]]:
        """How often each visit of each core counts."""
        plays = [[0] * len(core.visits) for core in self.cores]
        for counts, stretches in zip(plays, self.stretches):
            for stretch in stretches:
                for visit in stretch.visits:
                    counts[visit] += 1
        return plays

    @cached_property
    def totals(self) -> list[tuple[list[float], dict[Op, float]]]:
        return self.evaluator.totals(self.plays)


class _ReplayedRun(CoreRun):
    def __init__(self, details: _Details, number: int) -> None:
        self._details, self._number = details, number
        self.end = details.cores[number].values[-1] + details.stretches[number][-1].offset

    @property
    def busy(self) -> list[float]:
        busy, _ = self._details.totals[self._number]
        return busy

    @property
    def stalls(self) -> dict[Op, float]:
        _, stalls = self._details.totals[self._number]
        return stalls

    @property
    def trailing(self) -> float:
        return sum(cycles for op, cycles in self.stalls.items() if op.kind == TRAIL_START and op.pipe == Pipe.FIXPIPE)

    @cached_property
    def plays(self) -> list[Play]:
        from ascend_sim.timing.replay.tapes import ReplayedTape

        details, number = self._details, self._number
        core, plays = details.cores[number], []
        at_once = max(1, SLOTS_PER_TAPE * len(core.visits) // len(core.values))
        tapes: dict[range, ReplayedTape] = {}
        for stretch in details.stretches[number]:
            for first in stretch.visits[::at_once]:
                if (part := range(first, min(first + at_once, stretch.visits.stop))) not in tapes:
                    repeated = details.plays[number][first] > 1
                    tapes[part] = ReplayedTape(details.evaluator, number, core.visits[first : part.stop], repeated)
                plays.append(Play(tapes[part], stretch.offset))
        return plays


def replay(workload: Workload, most_derived_ops: float, may_skip: bool = True) -> Timeline:
    """Raises NotReplayable or Stuck if it cannot vouch for the times; stepping then settles it."""
    scripts, memory = Scripts(workload, Transitions(workload, most_derived_ops)), workload.new_memory()
    try:
        cores = run_ports(workload, scripts, memory, {})
    finally:
        memory.clear()
    details = _Details(cores, [[Stretch(range(len(core.visits)), 0.0)] for core in cores])
    runs: dict[Core, CoreRun] = {core: _ReplayedRun(details, number) for number, core in enumerate(workload.streams)}
    last = max(cores, key=lambda core: core.values[-1])
    return Timeline(workload, runs, lambda: critical_path(cores, last, float), memory.traffic, exact=False)
