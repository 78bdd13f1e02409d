"""A core's run, unrolled as far as a view needs: busy shares for all of it, and slices for a window."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa import instructions as isa
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.timing.releases import Releases
from ascend_sim.views.selection import Selection, timeline_of

Floats = NDArray[np.float64]
Window = tuple[float, float]
"""Microseconds from the start of the task, as all times here are."""
Lane = tuple[Core, Pipe]
COLOURS = dict(zip(Pipe, ("#8c8c8c", "#0072b2", "#56b4e9", "#d55e00", "#009e73", "#cc79a7", "#e69f00")))
WAIT_COLOUR, LAUNCH_COLOUR = "#f3e3b5", "#eeeeee"


class FiredSet(NamedTuple):
    core: Core
    pipe: Pipe
    time: float
    instruction: isa.Instruction
    """A barrier over all pipes stands for a set on each of them."""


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
    released_by: FiredSet | None
    """For a wait: the set that ended it."""


def releases_of(result: Result) -> Releases:
    return Releases((launch.program, timeline_of(launch)) for launch in result.steps or [result])


class Track:
    """One core."""

    def __init__(self, result: Result, core: Core, releases: Releases) -> None:
        timeline = timeline_of(result)
        self.core, self._clock = core, result.hardware.clock_mhz
        self._launch = timeline.launch_cycles
        self.pipes = [pipe for pipe in Pipe if timeline.runs[core].busy[pipe]]
        self._releases, self._plays = releases, timeline.runs[core].plays

    def _cycles(self, window: Window) -> tuple[float, float]:
        return window[0] * self._clock - self._launch, window[1] * self._clock - self._launch

    def count(self, window: Window) -> int:
        """How many slices a window holds."""
        start, end = self._cycles(window)
        return sum(play.count_within(start, end) for play in self._plays)

    def _records(self, window: Window) -> Iterator[Slice]:
        first, last = self._cycles(window)
        plays, pipes = [play for play in self._plays if play.overlaps(first, last)], list(Pipe)
        released = self._releases.of(self.core, {play.tape for play in plays})
        for tape, offset in plays:
            (ops, op, starts, ends), releases, release = released[tape]
            shown = (ends + offset > first) & (starts + offset < last) & (ends > starts)
            times = ((each[shown] + offset + self._launch) / self._clock for each in (starts, ends))
            for number, cause, start, end in zip(*(each.tolist() for each in (op[shown], release[shown], *times))):
                own, fired = ops[number], None
                if by := releases[cause]:
                    time = end - by.op.latency / self._clock
                    fired = FiredSet(by.sender or self.core, pipes[by.op.pipe], time, by.op.instruction)
                yield Slice(self.core, pipes[own.pipe], start, end, end, own.instruction, own.waits, fired)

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
        releases = releases_of(result)
        self.tracks = [Track(result, core, releases) for core in selection.cores_in(result)]
        self.lanes = [(track, pipe) for track in self.tracks for pipe in track.pipes]

    @property
    def lane_names(self) -> list[str]:
        return [f"{track.core} {pipe.label}" if len(self.tracks) > 1 else pipe.label for track, pipe in self.lanes]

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
        """Each lane's slices in order, with every wait tied to the set that ended it."""
        if (count := self.count(window)) > limit:
            raise SimError(
                f"--window: {window[0]:g}:{window[1]:g} holds {count:,} instructions, past the limit of {limit:,};"
                f" choose fewer --cores, or about {(window[1] - window[0]) * limit / count * 0.9:.3g} us"
            )
        return {lane: slices for track in self.tracks for lane, slices in track.slices(window).items()}
