"""Replaying a workload, and reading the outcome as a timeline."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.lowering import TRAIL_START, Op
from ascend_sim.timing.replay.critical_path import critical_path
from ascend_sim.timing.replay.ports import check_booked, run_ports
from ascend_sim.timing.replay.skip import run_skipping
from ascend_sim.timing.replay.slots import Booked, Slots, Stretch
from ascend_sim.timing.replay.thinning import run_thinning
from ascend_sim.timing.timeline import CoreRun, Play, Timeline
from ascend_sim.timing.workload import Workload

if TYPE_CHECKING:
    from ascend_sim.timing.replay.tapes import Evaluator

SLOTS_PER_TAPE = 20_000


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
        return [min(cycles, self.end) for cycles in busy]  # under a skip, a stand-in may be a little longer

    @property
    def spent(self) -> dict[Op, float]:
        _, spent = self._details.totals[self._number]
        if waited := sum(stretch.waits_after for stretch in self._details.stretches[self._number]):
            barrier = max((op for op in spent if op.waits), key=spent.__getitem__)
            return spent | {barrier: spent[barrier] + waited}
        return spent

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


def _run_whole(workload: Workload, max_derived_ops: float) -> Booked:
    check_booked(workload)
    memory = workload.place({})
    cores = run_ports(workload, max_derived_ops, memory, {})
    return Booked(cores, [[Stretch(range(len(core.visits)), 0.0)] for core in cores], [], memory, 0.0)


def replay(workload: Workload, max_derived_ops: float, may_skip: bool = False) -> Timeline:
    """Raises NotReplayable if only stepping can time it, and Stuck if it hangs."""
    shortcut = run_thinning if workload.program.groups_apart else run_skipping
    booked = (shortcut(workload, max_derived_ops) if may_skip else None) or _run_whole(workload, max_derived_ops)
    details = _Details(booked.cores, booked.stretches)
    runs: dict[Core, CoreRun] = {core: _ReplayedRun(details, number) for number, core in enumerate(workload.streams)}
    return Timeline(workload, runs, partial(critical_path, booked), booked.memory, False, booked.skipped)
