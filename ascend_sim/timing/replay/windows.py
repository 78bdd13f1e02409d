"""Which jobs to book in a long run whose groups of cores each go at their own pace.

A *row* is the n-th job of each core of a group. Each group books *windows* of rows at even distances, and leaves out
the *gaps* between them. A gap starts and ends at like rows with the same flags set, so the run can do without it.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable
from itertools import accumulate
from typing import NamedTuple

from ascend_sim.isa.program import Core
from ascend_sim.timing.lowering import Job, Routine
from ascend_sim.timing.replay.phases import FlagBalance
from ascend_sim.timing.workload import Workload

MIN_WINDOW_ROWS, MIN_WINDOWS, MAX_WINDOWS = 6, 4, 16
STARTS_TRIED = 4
"""For each gap, to find one whose length is right."""


class Gap(NamedTuple):
    rows: range
    window: int
    """The number of the one before it."""


class _RowKinds:
    """Numbers for rows that run the same ops, and for the flags that stand after a row."""

    def __init__(self, workload: Workload) -> None:
        self._balance = FlagBalance(workload)
        self._by_routines: dict[tuple[Routine, ...], int] = {}
        self._by_ops: dict[Hashable, int] = {}
        self.events: list[int] = []
        """By kind."""

    def kind(self, routines: tuple[Routine, ...]) -> int:
        if (kind := self._by_routines.get(routines)) is None:
            ops = tuple([each.ops for each in routines])
            kind = self._by_routines[routines] = self._by_ops.setdefault(ops, len(self._by_ops))
            if kind == len(self.events):
                self.events.append(sum(map(Routine.events, routines)))
        return kind

    def joints(self, cores: list[Core], rows: list[tuple[Routine, ...]], kinds: list[int]) -> list[Hashable]:
        """For the end of each row: its kind, and the sets that no wait has taken."""
        following: dict[tuple[Hashable, int], frozenset[tuple[Hashable, int]]] = {}
        standing: frozenset[tuple[Hashable, int]] = frozenset()
        found: list[Hashable] = []
        for routines, kind in zip(rows, kinds):
            if (key := (standing, kind)) not in following:
                surplus = self._balance.surplus(cores, list(routines))
                surplus.update(dict(standing))
                following[key] = frozenset(each for each in surplus.items() if each[1])
            found.append((standing := following[key], kind))
        return found


class CoreGroup:
    """A cube core and its vector cores. Jobs that only some of them have come after the last row."""

    def __init__(self, jobs: dict[Core, list[Job]], row_kinds: _RowKinds) -> None:
        self.jobs = jobs
        rows = list(zip(*([job.routine for job in each] for each in jobs.values())))
        self.kinds = [row_kinds.kind(each) for each in rows]
        self.work = [0, *accumulate(row_kinds.events[kind] for kind in self.kinds)]
        """The events before each row."""
        self._joints = [None, *row_kinds.joints(list(jobs), rows, self.kinds)]
        self._alike: defaultdict[Hashable, list[int]] = defaultdict(list)
        for row, joint in enumerate(self._joints):
            self._alike[joint].append(row)
        self.gaps: list[Gap] = []
        self.booked: list[int] = []

    @property
    def inner(self) -> range:
        """The rows between its first gap and its last. Before them L2 is cold, and after them some groups are done."""
        return range(self.gaps[0].rows.stop, self.gaps[-1].rows.start) if self.gaps else range(0)

    def choose_gaps(self, window: float, gap: float, windows: int) -> None:
        """The lengths are in events. The group books a row of each of its kinds, to stand in for the others."""
        self._cut(window, gap, windows, [])
        examples = {kind: row for row, kind in enumerate(self.kinds)}
        if len(booked := {self.kinds[row]: row for row in self.booked}) < len(examples):
            self._cut(window, gap, windows, sorted((examples | booked).values()))

    def _cut(self, window: float, gap: float, windows: int, needed: list[int]) -> None:
        """What one gap is too short or too long, the next makes up, so that the groups keep their distances."""
        work, row, skipped = self.work, 0, 0
        stops = [*needed, bisect_left(work, work[-1] - window / 2)]
        self.gaps, self.booked = [], []
        while row < len(self.kinds):
            passed = min(int((work[row] - skipped) / window), windows - 1)
            stop = min(each for each in (*stops, len(work)) if each >= row)
            due = passed * gap - skipped
            if row < stop <= stops[-1] and due > gap / 4 and (rows := self._gap_from(row, due, stop)):
                self.booked += range(row, rows.start)
                self.gaps.append(Gap(rows, passed - 1))
                row, skipped = rows.stop, skipped + work[rows.stop] - work[rows.start]
            self.booked.append(row)
            row += 1

    def _gap_from(self, row: int, due: float, stop: int) -> range | None:
        work, found = self.work, []
        for start in range(row, min(row + STARTS_TRIED, stop)):
            ends = self._alike[self._joints[start]]
            near = bisect_left(ends, min(stop, bisect_left(work, work[start] + due)))
            found += [range(start, end) for end in ends[max(0, near - 1) : near + 1] if start < end <= stop]
        return min(found, key=lambda rows: abs(work[rows.stop] - work[rows.start] - due), default=None)


def thinned_groups(workload: Workload, share: float) -> list[CoreGroup]:
    """With gaps that leave about `share` of the work to be booked. Empty if the run has too few rows for that."""
    jobs: defaultdict[int, dict[Core, list[Job]]] = defaultdict(dict)
    for core in workload.streams:
        jobs[core.group][core] = workload.jobs(core)
    row_kinds = _RowKinds(workload)
    groups = [CoreGroup(each, row_kinds) for each in jobs.values()]
    work, rows = min((group.work[-1], len(group.kinds)) for group in groups)
    windows = min(MAX_WINDOWS, max(MIN_WINDOWS, int(share * rows / MIN_WINDOW_ROWS)))
    window = work * max(share / windows, MIN_WINDOW_ROWS / rows)
    if windows * window >= work:
        return []
    for group in groups:
        group.choose_gaps(window, (work - windows * window) / (windows - 1), windows)
    return groups
