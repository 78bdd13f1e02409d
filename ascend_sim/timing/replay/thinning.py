"""Leaving rows out of a long run whose groups of cores are not in step. `windows.py` chooses them.

Each takes the mean time of the booked rows like it, in all groups. Unless those means are sure and DRAM is as busy in
the windows as in the gaps, this is given up and every transfer is booked.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable
from functools import partial
from itertools import accumulate, cycle, pairwise
from math import dist, hypot
from operator import attrgetter
from statistics import fmean
from typing import Literal

from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.program import Core
from ascend_sim.timing.lines import LineGroup, Regions
from ascend_sim.timing.memory import Memory, Traffic
from ascend_sim.timing.replay.outlines import JobRound, Outline, Outlines, held_lines, pass_through, regions_of
from ascend_sim.timing.replay.ports import Hooks, check_booked, run_ports
from ascend_sim.timing.replay.slots import Booked, Slots, Stretch
from ascend_sim.timing.replay.windows import CoreGroup, thinned_groups
from ascend_sim.timing.workload import Workload

LARGEST_SHARE, SHARE_FALLS_FROM_EVENTS = 1 / 4, 160_000
"""The share of the run that the windows hold. In a longer run it falls with the square root of the length."""
MAX_BOOKED = 0.6
MAX_DOUBT = 0.01
"""The standard error of the gaps' time, as a share of the run's."""
MAX_TREND, LONGER_WINDOWS = 0.008, 4
"""If the earlier windows and the later differ by more, as a share of the run, the groups are still drifting apart."""
MAX_UNEVEN_DRAM = 0.1
"""Between DRAM's traffic in the gaps and at the windows' rate, as a share of all that it could carry."""
ROWS_AT_ONCE = 8
"""L2 is taken across a gap by so many rows of every group at a time."""
_When = Literal["edge", "early", "late"]


class _Crossing:
    """All groups' gaps after one window. The first group to get there takes L2 across them.

    Until the last has, what that evicted of the window stays on loan.
    """

    def __init__(self, groups: list[CoreGroup], window: int, outlines: Outlines) -> None:
        def outlined(group: CoreGroup, rows: list[int]) -> list[Outline]:
            """Writes first, since cores read what they hand each other."""
            found = [each for jobs in group.jobs.values() for row in rows for each in outlines.of(jobs[row])]
            return sorted(found, key=attrgetter("writes"), reverse=True)

        gaps = {group: [each.rows for each in group.gaps if each.window == window] for group in groups}
        self.starts = {group: own[0].start for group, own in gaps.items() if own}
        skipped = {group: [row for rows in own for row in rows] for group, own in gaps.items()}
        turns = ceil_div(max(map(len, skipped.values())), ROWS_AT_ONCE)
        self.rounds: list[JobRound] = [Counter() for _ in range(turns)]
        self.before: JobRound = Counter()
        for group, start in self.starts.items():
            rows = skipped[group]
            for turn, counts in enumerate(self.rounds):
                counts.update(outlined(group, rows[turn * len(rows) // turns : (turn + 1) * len(rows) // turns]))
            self.before.update(outlined(group, list(range(max(0, start - ROWS_AT_ONCE), start))))
        self.traffic = Traffic()
        self.booked_dram = 0
        """DRAM's booked traffic when the first group got here."""
        self._arrived = 0
        self._lent: list[LineGroup] = []

    def arrive(self, memory: Memory, regions: Regions) -> None:
        self._arrived += 1
        if self._arrived == 1:
            recent = held_lines([self.before], regions)
            self.booked_dram = memory.traffic.dram_bytes
            self.traffic = pass_through(self.rounds, memory, regions).traffic
            self._lent = memory.lend(recent)
        if self._arrived == len(self.starts):
            memory.take_back(self._lent)


def _hooks(shorter: Workload, crossings: list[_Crossing], memory: Memory, regions: Regions) -> dict[Core, Hooks]:
    hooks: defaultdict[Core, Hooks] = defaultdict(dict)
    for crossing in crossings:
        for group, start in crossing.starts.items():
            core, jobs = next(iter(group.jobs.items()))
            before = group.booked[: group.booked.index(start - 1) + 1]
            place = next(place for place in reversed(range(len(before))) if jobs[before[place]].routine.addresses)
            port = max(shorter.ports[jobs[before[place]].routine])  # reads have the higher numbers
            hooks[core].setdefault((place, port), []).append(partial(crossing.arrive, memory, regions))
    return hooks


def _ends(slots: Slots, rows: int) -> list[float]:
    """A row is over when its group's first core has landed its last transfer and set its last flag."""
    times = (
        [*slots.landed(visit), *(slots.values[visit.first_slot + each[-1].slot] for each in visit.script.sets.values())]
        for visit in slots.visits[:rows]
    )
    return list(accumulate((max(each, default=0.0) for each in times), max, initial=0.0))


class _RowTimes:
    """How long the booked rows took: by their kind and that of the row before, or failing that by their own.

    Groups start in step, which crowds L2, and slowly drift apart. So the later windows count, where they have the kind.
    """

    def __init__(self, ends: dict[CoreGroup, list[float]]) -> None:
        self._took: defaultdict[tuple[_When, Hashable], list[float]] = defaultdict(list)
        for group, times in ends.items():
            middle = group.gaps[len(group.gaps) // 2].rows.start if group.gaps else 0
            for row, (start, end) in zip(group.booked, pairwise(times)):
                when: _When = "edge" if row not in group.inner else "early" if row < middle else "late"
                for key in self._keys(group, row):
                    self._took[when, key].append(end - start)
        self._means = {key: fmean(times) for key, times in self._took.items()}
        self._sources: dict[Hashable, tuple[_When, Hashable]] = {}
        self._uses: Counter[tuple[_When, Hashable]] = Counter()

    @staticmethod
    def _keys(group: CoreGroup, row: int) -> tuple[Hashable, Hashable]:
        return (group.kinds[row - 1], group.kinds[row]), group.kinds[row]

    def estimate(self, group: CoreGroup, row: int) -> float:
        if (source := self._sources.get(keys := self._keys(group, row))) is None:
            inner: list[tuple[_When, Hashable]] = [(when, key) for key in keys for when in ("late", "early")]
            source = self._sources[keys] = next((each for each in inner if each in self._means), ("edge", keys[1]))
        self._uses[source] += 1
        return self._means[source]

    def doubt(self) -> float:
        """The standard error of the sum of all estimates. A single sample counts as a quarter off."""
        errors = []
        for key, uses in self._uses.items():
            count, mean = len(self._took[key]), self._means[key]
            spread = dist(self._took[key], [mean] * count) / (count - 1) ** 0.5 if count > 1 else mean / 4
            errors.append(uses * spread / count**0.5)
        return hypot(*errors)

    def trend(self) -> float:
        """By how much that sum would differ if it came from the earlier windows."""
        means, uses = self._means, self._uses
        return abs(sum(uses[key] * (means.get(("early", key[1]), means[key]) - means[key]) for key in uses))


def _stretches(group: CoreGroup, ends: list[float], times: _RowTimes) -> list[Stretch]:
    """The last one is left open. The group's booked rows take turns to show for those of their kind in the gaps."""
    inner: defaultdict[int, list[int]] = defaultdict(list)
    for place, row in enumerate(group.booked):
        if row in group.inner:
            inner[group.kinds[row]].append(place)
    stand_ins = {group.kinds[row]: cycle(inner[group.kinds[row]] or [place]) for place, row in enumerate(group.booked)}
    stretches, done, skipped, added = [], 0, 0, 0.0
    for rows, _ in group.gaps:
        stretches.append(Stretch(range(done, done := rows.start - skipped), added))
        for row in rows:
            place = next(stand_ins[group.kinds[row]])
            stretches.append(Stretch(range(place, place + 1), ends[done] + added - ends[place]))
            added += times.estimate(group, row)
        skipped += len(rows)
    return [*stretches, Stretch(range(done, done), round(added, 0))]


def run_thinning(workload: Workload, max_derived_ops: float, longer: bool = False) -> Booked | None:
    """None if too few of its rows are alike, or if the checks fail. `longer` windows are for a second try."""
    events = workload.events()
    share = LARGEST_SHARE * min(1.0, SHARE_FALLS_FROM_EVENTS / events) ** 0.5
    if longer and (share := LONGER_WINDOWS * share) > MAX_BOOKED:
        return None
    groups = thinned_groups(workload, share)
    kept = {
        core: [*(jobs[row] for row in group.booked), *jobs[len(group.kinds) :]]
        for group in groups
        for core, jobs in group.jobs.items()
    }
    if not groups or (booked_events := (shorter := workload.with_jobs(kept)).events()) > MAX_BOOKED * events:
        return None
    check_booked(shorter)
    outlines, windows = Outlines(workload), sorted({gap.window for group in groups for gap in group.gaps})
    crossings = [_Crossing(groups, window, outlines) for window in windows]
    regions = regions_of(each for crossing in crossings for each in (crossing.before, *crossing.rounds))
    memory = shorter.place(regions)
    booked = run_ports(shorter, max_derived_ops, memory, _hooks(shorter, crossings, memory, regions))
    cores = dict(zip(shorter.streams, booked))
    ends = {group: _ends(cores[next(iter(group.jobs))], len(group.booked)) for group in groups}
    times, stretches = _RowTimes(ends), {}
    for group in groups:
        *shared, last = _stretches(group, ends[group], times)
        for core in group.jobs:
            stretches[core] = [*shared, Stretch(range(last.visits.start, len(cores[core].visits)), last.offset)]
    booked_end = max(each.values[-1] for each in booked)
    cycles = max(slots.values[-1] + stretches[core][-1].offset for core, slots in cores.items())
    skipped = sum((each.traffic for each in crossings), Traffic())
    inner_events = booked_events * (len(crossings) - 1) / (len(crossings) + 1)
    rate = (crossings[-1].booked_dram - crossings[0].booked_dram) / (inner_events or 1)
    uneven = abs(skipped.dram_bytes - rate * (events - booked_events))
    memory.add_skipped(cycles - booked_end, [skipped])
    dram_can_carry = cycles * workload.chip.dram_bytes_per_cycle
    if not longer and times.trend() > MAX_TREND * cycles * len(groups):
        return run_thinning(workload, max_derived_ops, longer=True)
    if times.doubt() > MAX_DOUBT * cycles * len(groups):
        return None
    if uneven > MAX_UNEVEN_DRAM * dram_can_carry or memory.traffic.dram_bytes > dram_can_carry:
        return None
    # On the critical path, the windows between the first and the last stand for the gaps.
    start, end = (booked_end * share / (len(crossings) + 1) for share in (0.5, len(crossings) + 0.5))
    repeated = [(start, end, 1 + (cycles - booked_end) / (end - start))]
    return Booked(
        booked, [stretches[core] for core in cores], repeated, memory, 1 - shorter.transfers / workload.transfers
    )
