"""Which set ended each wait.

A wait that stalled ends in the very cycle in which its flag arrives, so its set is the one that arrives then. Tapes
are matched at their own times, which in a run with a skip are those of the part that was booked.
"""

from collections.abc import Container, Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascend_sim.isa.instructions import CrossSet, CrossWait
from ascend_sim.isa.program import Core, Program
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.timeline import Intervals, Tape, Timeline


class Release(NamedTuple):
    """A set. It fired `op.latency` cycles before the end of the wait that it released."""

    op: Op
    sender: Core | None
    """None if the flag is one within the waiting core."""


class Released(NamedTuple):
    """A tape's intervals, and what ended each."""

    intervals: Intervals
    releases: list[Release | None]
    release: NDArray[np.intp]
    """Positions in `releases`. Work has 0, which is None."""


def _end_to_end(parts: Iterable[Intervals]) -> Intervals:
    """The tapes of one launch's core all number their ops alike."""
    ops, *columns = zip(*parts)
    return Intervals(ops[0], *map(np.concatenate, columns))


class _LaunchReleases:
    def __init__(self, program: Program, timeline: Timeline) -> None:
        self._program = program
        self._runs = timeline.runs
        self._sets = cache(self._find_sets)
        self._arrivals = cache(self._find_arrivals)

    def of(self, core: Core, wanted: Container[Tape]) -> dict[Tape, Released]:
        tapes = [tape for tape in self._runs[core].tapes if tape in wanted] if core in self._runs else []
        if not tapes:
            return {}
        parts = tapes[0].read(tapes)
        ops, op, _, end = _end_to_end(parts)
        releases: list[Release | None] = [None]
        release = np.zeros(len(op), dtype=np.intp)
        for number in np.flatnonzero(np.bincount(op)):
            if not (wait := ops[number]).waits:
                continue
            rows = np.flatnonzero(op == number)
            # The n-th wait takes each sender's n-th set, so a later one that arrives in the same cycle is not its own.
            earliest = np.full(len(rows), np.inf)
            for sender, sets in (each for each in self._sources(core, wait) if each[1]):
                times, setter = self._arrivals(sender or core, sets)
                # Of sets that arrive together, a wait that stalled takes the first.
                at = np.minimum(np.searchsorted(times, end[rows]), len(times) - 1)
                found = (times[at] == end[rows]) & (at < earliest)
                earliest[found] = at[found]
                release[rows[found]] = len(releases) + setter[at[found]]
                releases += [Release(each, sender) for each in sets]
        edges = np.cumsum([len(part.op) for part in parts])
        return {tape: Released(part, releases, own) for tape, part, own in zip(tapes, parts, np.split(release, edges))}

    def _sources(self, core: Core, wait: Op) -> Iterable[tuple[Core | None, tuple[Op, ...]]]:
        """The cores that a wait takes a set from, each with the ops by which it gives one."""
        if not isinstance(wait.instruction, CrossWait):
            _, used = self._sets(core)
            yield None, tuple(op for op in used if op.flag == wait.flag and not isinstance(op.instruction, CrossSet))
            return
        flag, partners = wait.instruction.flag, self._program.partners
        for sender in partners(core, flag):
            _, used = self._sets(sender)
            sent = [(op, op.instruction.flag) for op in used if isinstance(op.instruction, CrossSet)]
            yield sender, tuple(op for op, own in sent if own.id == flag.id and core in partners(sender, own))

    def _find_sets(self, core: Core) -> tuple[Intervals, dict[Op, int]]:
        """All of a core's sets, and the numbers of the ops among them."""
        tapes = self._runs[core].tapes
        sets = _end_to_end(tapes[0].read(tapes, sets=True))
        return sets, {sets.ops[number]: number for number in np.flatnonzero(np.bincount(sets.op)).tolist()}

    def _find_arrivals(self, core: Core, ops: tuple[Op, ...]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """In order: when each of a core's sets by these ops arrives, and which of the ops it is."""
        sets, numbers = self._sets(core)
        position = np.full(len(sets.ops), -1)
        position[[numbers[op] for op in ops]] = range(len(ops))
        chosen = sets.where(position[sets.op] >= 0)
        order = np.argsort(chosen.end, kind="stable")
        return chosen.end[order], position[chosen.op[order]]


class Releases:
    """Of one launch, or of several that follow each other."""

    def __init__(self, launches: Iterable[tuple[Program, Timeline]]) -> None:
        self._launches = [_LaunchReleases(*each) for each in launches]

    def of(self, core: Core, wanted: Container[Tape]) -> dict[Tape, Released]:
        """Several of a core's tapes at once are much quicker than each by itself."""
        return {tape: found for launch in self._launches for tape, found in launch.of(core, wanted).items()}
