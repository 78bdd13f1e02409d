"""Cores that have done the same work on the same global addresses. They store equal bytes, whatever the data."""

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import zip_longest
from sys import maxsize

from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.operands import global_views
from ascend_sim.hazards.pieces import local_form
from ascend_sim.hazards.regions import Access
from ascend_sim.isa.instructions import ScalarWork, accesses
from ascend_sim.isa.program import CoreStream, Program, straight_runs
from ascend_sim.isa.view import OWN_CORE


def _work(stream: CoreStream) -> Iterator[tuple[Pipe, int, Hashable]]:
    """Each instruction that touches data: its pipe, its tick, and all that decides the values that it writes."""
    ticks: Counter[Pipe] = Counter()
    for run, bases in straight_runs(stream.nodes):
        for each in run:
            ticks[each.pipe] += 1
            if any(accesses(each)):
                addresses = [bases[view.base] + view.offset for view in global_views(each) or ()]
                data = each.data if type(each) is ScalarWork and each.writes else b""
                yield each.pipe, ticks[each.pipe], (local_form(each), data, *addresses)


class _History:
    """A stream's work, read only as far as it is needed."""

    def __init__(self, stream: CoreStream, numbers: dict[Hashable, int]) -> None:
        self._rest, self._numbers = _work(stream), numbers
        self.stages: list[int] = []
        """For each instruction, a number that is equal on cores that have done the same up to it."""
        self.places: dict[tuple[Pipe, int], int] = {}

    def stage(self, place: int) -> int | None:
        """`place` is at most the first that has not been read."""
        if place == len(self.stages) and (step := next(self._rest, None)):
            pipe, tick, work = step
            self.places[pipe, tick] = place
            self.stages.append(self._numbers.setdefault((*self.stages[-1:], work), len(self._numbers)))
        return self.stages[place] if place < len(self.stages) else None

    def last_stage(self) -> int:
        while self.stage(len(self.stages)) is not None:
            pass
        return self.stages[-1]

    def place_of(self, access: Access) -> int:
        return self.places.get((access.lane.pipe, access.tick), maxsize)


class Twins:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._numbers: dict[Hashable, int] = {}
        self.histories: dict[CoreStream, _History] = {}

    def agree(self, first: Access, second: Access) -> bool:
        """Whether two cores do the same as far as the later of these stores, and others give them the same."""
        streams = first.lane.stream, second.lane.stream
        for feeders in zip_longest(*(self._feeders.get(each, ()) for each in streams)):
            if any(each is None or each in self._feeders for each in feeders):
                return False
            if len({self._history(each).last_stage() for each in feeders}) > 1:
                return False
        one, other = map(self._history, streams)
        while True:
            last = max(one.place_of(first), other.place_of(second))
            place = min(last, len(one.stages), len(other.stages))
            if (stage := one.stage(place)) is None or stage != other.stage(place):
                return False
            if place == max(one.place_of(first), other.place_of(second)):
                return True

    def _history(self, stream: CoreStream) -> _History:
        return self.histories.get(stream) or self.histories.setdefault(stream, _History(stream, self._numbers))

    @cached_property
    def _feeders(self) -> dict[CoreStream, list[CoreStream]]:
        """For each stream whose buffers others write, which its own work does not show, those others."""
        found: dict[CoreStream, list[CoreStream]] = {}
        for stream in self._program.streams:
            owners = {view.owner for each, _ in stream.census() for view in accesses(each)[1]}
            for owner in owners - {OWN_CORE}:
                found.setdefault(self._program.holder(stream, owner), []).append(stream)
        return found
