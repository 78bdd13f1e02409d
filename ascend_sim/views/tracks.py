"""A core's run, unrolled as far as a view needs: busy shares for all of it, and slices for a window."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.timing.costs import cross_flag_cycles
from ascend_sim.views.selection import Selection, timeline_of

Floats = NDArray[np.float64]
Window = tuple[float, float]
"""Microseconds from the start of the task, as all times here are."""
Lane = tuple[Core, Pipe]
COLOURS = dict(zip(Pipe, ("#8c8c8c", "#0072b2", "#56b4e9", "#d55e00", "#009e73", "#cc79a7", "#e69f00")))


@dataclass(slots=True, eq=False)
class Slice:
    core: Core
    pipe: Pipe
    start: float
    end: float
    """Cut at the start of the lane's next slice, so that slices never overlap."""
    ready: float
    """When its result is there, or the wait is over."""
    instruction: isa.Instruction
    waiting: bool
    released_by: "Slice | None" = None
    """For a wait: the work whose flag ended it, if that is in view."""


class Track:
    """One core."""

    def __init__(self, result: Result, core: Core) -> None:
        timeline = timeline_of(result)
        self.core, self._clock = core, result.hardware.clock_mhz
        self._launch = timeline.launch_cycles
        self.pipes = [pipe for pipe in Pipe if timeline.runs[core].busy[pipe]]
        self._timeline, self._plays = timeline, timeline.runs[core].plays

    def _cycles(self, window: Window) -> tuple[float, float]:
        return window[0] * self._clock - self._launch, window[1] * self._clock - self._launch

    def count(self, window: Window) -> int:
        """How many slices a window holds."""
        start, end = self._cycles(window)
        return sum(play.count_within(start, end) for play in self._plays)

    def _records(self, window: Window) -> Iterator[Slice]:
        for each in self._timeline.intervals(self.core, *self._cycles(window)):
            start, end = (self._launch + each.start) / self._clock, (self._launch + each.end) / self._clock
            if end > start:
                yield Slice(self.core, each.pipe, start, end, end, each.instruction, each.waiting)

    def slices(self, window: Window) -> dict[Lane, list[Slice]]:
        lanes: dict[Lane, list[Slice]] = {(self.core, pipe): [] for pipe in self.pipes}
        for each in self._records(window):
            lanes.setdefault((self.core, each.pipe), []).append(each)
        for lane in lanes.values():
            lane.sort(key=lambda each: each.start)
            for earlier, later in pairwise(lane):
                earlier.end = min(earlier.end, later.start)
            lane[:] = [each for each in lane if each.end > each.start]
        return dict(sorted(lanes.items(), key=lambda item: item[0][1]))

    def work(self, pipe: Pipe) -> Iterator[tuple[Floats, Floats]]:
        """Starts and ends of a pipe's instructions in order, a batch at a time."""
        for tape, offset in self._plays:
            starts, ends = tape.work(pipe)
            if len(starts):
                yield (starts + offset + self._launch) / self._clock, (ends + offset + self._launch) / self._clock

    def busy_share(self, pipe: Pipe, edges: Floats) -> Floats:
        """The share of each bin in which the pipe had an instruction under way."""
        before, reached = np.zeros(len(edges)), 0.0
        for starts, ends in self.work(pipe):
            ends = np.maximum.accumulate(np.maximum(ends, reached))
            starts = np.maximum(starts, np.concatenate(([reached], ends[:-1])))
            sums, reached = np.cumsum(ends - starts), float(ends[-1])
            current = np.minimum(np.searchsorted(ends, edges), len(ends) - 1)
            before += sums[current] - np.clip(ends[current] - edges, 0, (ends - starts)[current])
        return np.clip(np.diff(before) / np.diff(edges), 0, 1)


class Tracks:
    """The chosen cores of one result."""

    def __init__(self, result: Result, selection: Selection) -> None:
        selection.check(result)
        self.result, self._chosen = result, selection.window
        self.whole: Window = 0.0, result.time_us
        self.launch_us = result.hardware.microseconds(timeline_of(result).launch_cycles)
        self.tracks = [Track(result, core) for core in selection.cores_in(result)]
        self.lanes = [(track, pipe) for track in self.tracks for pipe in track.pipes]

    def lane_name(self, core: Core, pipe: Pipe) -> str:
        return f"{core} {pipe.label}" if len(self.tracks) > 1 else pipe.label

    def count(self, window: Window) -> int:
        return sum(track.count(window) for track in self.tracks)

    def readable_us(self, slices: int) -> float:
        """The length of a window that holds about this many slices."""
        total = self.count(self.whole)
        return self.result.time_us if total <= slices else (self.result.time_us - self.launch_us) * slices / total

    @cached_property
    def started_us(self) -> float:
        """When a pipe other than Scalar first works."""
        firsts = (next(track.work(pipe), None) for track, pipe in self.lanes if pipe is not Pipe.SCALAR)
        return min((float(batch[0][0]) for batch in firsts if batch), default=0.0)

    def window(self, length_us: float) -> Window:
        """The user's, or one of this length in mid-run, around the end of a tile so that every pipe shows."""
        total = self.result.time_us
        if self._chosen:
            return self._chosen[0], min(self._chosen[1], total)
        if length_us >= total:
            return self.whole
        track = self.tracks[0]
        core_us = self.result.hardware.microseconds(timeline_of(self.result).runs[track.core].end)
        typical = self.launch_us + 0.45 * core_us  # halfway is often a cold change of pass
        drains = np.concatenate([[], *(starts for starts, _ in track.work(max(track.pipes, default=Pipe.SCALAR)))])
        centre = float(drains[np.abs(drains - typical).argmin()]) if len(drains) else typical
        start = min(max(centre - 0.6 * length_us, 0.0), total - length_us)
        return start, start + length_us

    def slices(self, window: Window, limit: int) -> dict[Lane, list[Slice]]:
        """Each lane's slices in order, with every wait tied to the work that ended it."""
        if (count := self.count(window)) > limit:
            raise SimError(
                f"--window: {window[0]:g}:{window[1]:g} holds {count:,} instructions, past the limit of {limit:,};"
                f" choose fewer --cores, or about {(window[1] - window[0]) * limit / count * 0.9:.3g} us"
            )
        lanes = {lane: slices for track in self.tracks for lane, slices in track.slices(window).items()}
        # A hit can overtake a miss. Of two reads that end together, the first is the one that fetched.
        work = {
            lane: sorted((each for each in slices if not each.waiting), key=lambda each: (each.ready, -each.start))
            for lane, slices in lanes.items()
        }
        for slices in lanes.values():
            for each in slices:
                if each.waiting:
                    each.released_by = self._releaser(each, work)
        return lanes

    @cached_property
    def _sets(self) -> dict[isa.Flag | int, set[tuple[Pipe, isa.Where]]]:
        sets: dict[isa.Flag | int, set[tuple[Pipe, isa.Where]]] = {}
        for each, _ in self.result.program.census():
            if isinstance(each, isa.SetFlag | isa.CrossSet):
                key = each.flag if isinstance(each, isa.SetFlag) else each.flag.id
                sets.setdefault(key, set()).add((each.pipe, each.where))
        return sets

    def sets_of(self, wait: isa.Instruction) -> list[tuple[Pipe, isa.Where]]:
        """The pipes and source lines that set the flag of a wait."""
        if isinstance(wait, isa.WaitFlag | isa.CrossWait):
            return sorted(self._sets.get(wait.flag if isinstance(wait, isa.WaitFlag) else wait.flag.id, ()))
        return []

    def _releaser(self, stall: Slice, work: dict[Lane, list[Slice]]) -> Slice | None:
        """A set fires when its pipe has drained, so it follows the last work to finish before the wait is over.

        Intervals do not name their causes, which is why this goes by time.
        """
        wait, chip = stall.instruction, self.result.hardware
        trails = isinstance(wait, isa.WaitFlag) and wait.flag.kind is isa.FlagKind.UNIT
        if isinstance(wait, isa.WaitFlag):
            sources, delay = [(stall.core, wait.flag.source)], 0 if trails else chip.flag_cycles
        elif isinstance(wait, isa.CrossWait):
            partners = self.result.program.partners(stall.core, wait.flag)
            sources = [(core, pipe) for core in partners for pipe, _ in self.sets_of(wait)]
            delay = cross_flag_cycles(wait.flag, chip)
        else:
            return None

        def fired(each: Slice) -> float:
            return each.start if trails else each.ready

        latest = stall.ready - chip.microseconds(delay - 0.75)  # delays are rounded to whole cycles
        lanes = [work.get(source, []) for source in sources]
        found = [lane[index - 1] for lane in lanes if (index := bisect_right(lane, latest, key=fired))]
        return max(found, key=fired, default=None)
