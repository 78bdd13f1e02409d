"""Stepping every op of every core."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from simpy import Environment

from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Stuck
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.pipes import CorePipes
from ascend_sim.timing.records import LIMITS, SYNC, Record, Stamp, time_of
from ascend_sim.timing.timeline import CoreRun, Intervals, Play, Tape, Timeline
from ascend_sim.timing.workload import Workload


def _as_arrays(intervals: Iterable[tuple[Op, float, float]]) -> Intervals:
    import numpy as np

    numbers: dict[Op, int] = {}
    rows = [(numbers.setdefault(op, len(numbers)), start, end) for op, start, end in intervals]
    op, start, end = np.array(rows, dtype=float).reshape(-1, 3).T
    return Intervals(list(numbers), op.astype(int), start, end)


class _LoggedTape(Tape):
    def __init__(self, log: list[Record], sets: list[tuple[Op, Stamp]]) -> None:
        self._log, self._sets = log, sets

    def sets(self) -> Intervals:
        return _as_arrays((op, arrival - op.latency, arrival) for op, (arrival, _) in self._sets)

    def intervals(self) -> Intervals:
        return self._arrays

    @cached_property
    def _arrays(self) -> Intervals:
        return _as_arrays((op, start, end) for _, start, end, _, op in self._log if op)


class _SteppedRun(CoreRun):
    def __init__(self, core: CorePipes) -> None:
        self.end = time_of(core.end)
        self._busy, self._trailing, self.log = [pipe.busy for pipe in core.pipes], core.trailing, core.log
        self._sets = core.sets

    @property
    def busy(self) -> list[float]:
        return self._busy

    @property
    def trailing(self) -> float:
        return self._trailing

    @cached_property
    def spent(self) -> dict[Op, float]:
        spent: dict[Op, float] = defaultdict(float)
        reached = [0.0] * len(self._busy)
        for _, start, end, _, op in self.log:
            if op and end > (before := reached[op.pipe]) and end > start:
                spent[op] += end - (start if start > before else before)
                reached[op.pipe] = end
        return spent

    @cached_property
    def plays(self) -> list[Play]:
        return [Play(_LoggedTape(self.log, self._sets), 0.0)]


def _critical_path(end: Stamp) -> list[float]:
    """Walk back from each record to the one that let it start."""
    shares = [0.0] * len(LIMITS)
    time, record = end
    while record is not None:
        limit, start, finish, record, _ = record
        if time > finish:
            shares[SYNC] += time - finish
            time = finish
        if time > start:
            shares[limit] += time - start
            time = start
    return shares


def step(workload: Workload) -> Timeline:
    env, cluster, memory = Environment(), Cluster(workload), workload.place({})
    cores = {core: CorePipes(env, workload, cluster, memory, core) for core in workload.streams}
    env.run()
    if not all(core.finished for core in cores.values()):
        raise Stuck
    shares = _critical_path(max((core.end for core in cores.values()), key=time_of))
    runs: dict[Core, CoreRun] = {core: _SteppedRun(pipes) for core, pipes in cores.items()}
    return Timeline(workload, runs, shares.copy, memory, exact=True)
