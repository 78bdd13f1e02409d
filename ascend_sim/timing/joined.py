"""The timelines of launches that follow each other, as one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

from ascend_sim.isa.program import Core
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.memory import Traffic
from ascend_sim.timing.records import LIMITS
from ascend_sim.timing.timeline import CoreRun, Play, Timeline


class _JoinedRun(CoreRun):
    def __init__(self, parts: list[tuple[CoreRun, float]]) -> None:
        """Each of the core's runs, with its start."""
        self._parts = parts
        self.end = max(start + run.end for run, start in parts)

    @cached_property
    def busy(self) -> list[float]:
        return [sum(cycles) for cycles in zip(*(run.busy for run, _ in self._parts))]

    @property
    def trailing(self) -> float:
        return sum(run.trailing for run, _ in self._parts)

    @property
    def spent(self) -> dict[Op, float]:
        total: Counter[Op] = Counter()
        for run, _ in self._parts:
            total.update(run.spent)
        return dict(total)

    @cached_property
    def plays(self) -> list[Play]:
        return [Play(tape, start + offset) for run, start in self._parts for tape, offset in run.plays]


class JoinedTimeline(Timeline):
    """Cycles count from the cores' start in the first launch. Each later launch is a gap on every core."""

    def __init__(self, parts: Sequence[Timeline]) -> None:
        self._parts = parts
        self.launch_cycles = parts[0].launch_cycles
        *starts, self.end = accumulate((round(part.cycles) for part in parts), initial=-self.launch_cycles)
        by_core: defaultdict[Core, list[tuple[CoreRun, float]]] = defaultdict(list)
        for part, start in zip(parts, starts):
            for core, run in part.runs.items():
                by_core[core].append((run, start + part.launch_cycles))
        self.runs = {core: _JoinedRun(by_core[core]) for core in sorted(by_core, key=lambda core: (core.group, core))}
        self.traffic = sum((part.traffic for part in parts), Traffic())
        self.left_in_l2 = parts[-1].left_in_l2
        self.exact = all(part.exact for part in parts)
        sizes = [part.traffic.read + part.traffic.written for part in parts]
        self.skipped = sum(part.skipped * size for part, size in zip(parts, sizes)) / (sum(sizes) or 1)

    @cached_property
    def critical_path(self) -> dict[str, float]:
        return {limit: sum(part.critical_path[limit] for part in self._parts) for limit in LIMITS}
