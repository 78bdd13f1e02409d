"""Rounds of a vector loop that do not depend on each other. They can run as one batch, as if each had a core."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Move, Vector, accesses
from ascend_sim.isa.program import Bases
from ascend_sim.isa.view import View
from ascend_sim.numerics.batches import batch_steps, most_cores, places_in_row
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.numerics.segments import Rounds, Segment, SegmentRun

MIN_ROUNDS = 8
"""Of each segment. Fewer do not repay the search."""
GAIN = 2
"""A batch of rounds has to be this many times as wide as one of all the cores."""


class LocalUse(NamedTuple):
    """What a segment does to a core's row of buffers, with a bit for each byte."""

    inputs: int
    """It reads these before it writes them."""
    written: int


class RoundFinder:
    def __init__(self, chip: Chip, memory: GlobalMemory, cores: int) -> None:
        self._chip, self._memory = chip, memory
        self._least_width = GAIN * cores
        self._bytes = cache(self._bytes_of)
        self.use = cache(self._use)

    def gather(self, runs: list[SegmentRun]) -> Iterator[SegmentRun | Rounds]:
        """Consecutive runs of one core, with each long stretch of independent ones as Rounds."""
        least = max(MIN_ROUNDS, self._least_width)
        if len(runs) < least:
            yield from runs
            return
        counts = Counter(segment for segment, _ in runs)
        uses = {segment: self.use(segment) for segment, count in counts.items() if count >= least}
        start = 0
        while start < len(runs):
            stop, segments = _independent(runs, start, uses)
            stretch = runs[start : max(stop, start + 1)]
            start += len(stretch)
            if segments and len(stretch) >= least * segments and (rounds := self._apart_in_memory(stretch)):
                yield rounds
            else:
                yield from stretch

    def _bytes_of(self, view: View) -> int:
        if view.space is Space.GM:
            return 0
        touched = 0
        for start, end in view.runs():
            touched |= (1 << end - start) - 1 << start
        return touched << places_in_row(self._chip)[view.space] + view.address

    def _use(self, segment: Segment) -> LocalUse | None:
        """None if its rounds cannot run together, or would gain nothing."""
        if most_cores(segment.instructions) < self._least_width:
            return None
        inputs = written = 0
        for instruction in segment.instructions:
            if (steps := batch_steps(instruction, 1, self._chip)) is None:
                return None
            for step, _ in steps:
                reads, (dst,) = accesses(step)
                for view in [*reads, dst] if type(step) is Vector and step.mask is not None else reads:
                    inputs |= self._bytes(view) & ~written
                written |= self._bytes(dst)
        return LocalUse(inputs, written)

    def _apart_in_memory(self, runs: list[SegmentRun]) -> Rounds | None:
        """Unless one leaves its tensor, or touches bytes of global memory that another stores to."""
        numbers: dict[Segment, list[int]] = {}
        for number, (segment, _) in enumerate(runs):
            numbers.setdefault(segment, []).append(number)
        bases: dict[Segment, list[Bases]] = {}
        bursts = [np.empty((4, 0), np.int64)]
        for segment, own in sorted(numbers.items(), key=lambda item: item[1][-1]):
            bases[segment] = [runs[number][1] for number in own]
            table, rounds = np.array(bases[segment]), np.array(own)[:, None]
            for view, stores in _transfers(segment):
                addresses = table[:, view.base] + view.address
                if not self._memory.holds(view, int(addresses.min()), int(addresses.max())):
                    return None
                count, length, pitch = view.bursts()
                starts = addresses[:, None] + np.arange(count) * pitch
                bursts.append(np.reshape(np.broadcast_arrays(starts, starts + length, rounds, stores), (4, -1)))
        return None if _collide(np.concatenate(bursts, axis=1)) else Rounds(bases)


def _independent(runs: list[SegmentRun], start: int, uses: dict[Segment, LocalUse | None]) -> tuple[int, int]:
    """Where the runs end of which none reads local bytes that another wrote, and how many segments they have."""
    seen: set[Segment] = set()
    inputs = written = 0
    for index in range(start, len(runs)):
        if (segment := runs[index][0]) not in seen:
            use = uses.get(segment)
            if use is None or (inputs := inputs | use.inputs) & (written := written | use.written):
                return index, len(seen)
            seen.add(segment)
    return len(runs), len(seen)


def _transfers(segment: Segment) -> Iterator[tuple[View, bool]]:
    """Its views of global memory, each with whether it is stored to."""
    for move in segment.instructions:
        if type(move) is Move and move.global_view:
            stores = move.dst.space is Space.GM
            yield from ((dst if stores else src, stores) for dst, src in move.matrices())


def _collide(bursts: Array) -> bool:
    """Whether a chain of overlapping bursts has a store in it, and more than one round."""
    if not bursts.size:
        return False
    starts, ends, rounds, stores = bursts[:, np.argsort(bursts[0])]
    chains = np.flatnonzero(np.r_[True, starts[1:] >= np.maximum.accumulate(ends)[:-1]])
    shared = np.minimum.reduceat(rounds, chains) != np.maximum.reduceat(rounds, chains)
    return bool(np.maximum.reduceat(stores, chains)[shared].any())
