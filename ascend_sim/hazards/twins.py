"""Cores that do the same work on the same global addresses. They store equal bytes, whatever the data."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from itertools import starmap, zip_longest
from operator import eq

from ascend_sim.hardware.units import CoreKind
from ascend_sim.hazards.operands import global_views
from ascend_sim.hazards.pieces import local_form
from ascend_sim.isa.instructions import Instruction, ScalarWork, accesses
from ascend_sim.isa.program import CoreStream, Program, straight_runs
from ascend_sim.isa.view import OWN_CORE


def _work(stream: CoreStream) -> Iterator[Hashable]:
    """What decides the values that it stores."""
    for run, bases in straight_runs(stream.nodes):
        for each in run:
            if any(accesses(each)):
                addresses = [bases[view.base] + view.offset for view in global_views(each) or ()]
                yield local_form(each), *addresses, each.data if type(each) is ScalarWork and each.writes else b""


def _writes_elsewhere(instruction: Instruction) -> bool:
    return any(view.owner != OWN_CORE for view in accesses(instruction)[1])


class Twins:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.firsts: dict[CoreStream, CoreStream] = {}
        """For each stream that has been asked about, the first such that does the same."""

    def are(self, one: CoreStream, other: CoreStream) -> bool:
        return one.core.kind is other.core.kind and self._first(one) is self._first(other)

    def _first(self, stream: CoreStream) -> CoreStream:
        if stream not in self.firsts:
            rivals = (
                [] if self._is_fed(stream) else [each for each in set(self.firsts.values()) if not self._is_fed(each)]
            )
            same = (each for each in rivals if all(starmap(eq, zip_longest(_work(each), _work(stream)))))
            self.firsts[stream] = next(same, stream)
        return self.firsts[stream]

    def _is_fed(self, stream: CoreStream) -> bool:
        """Whether another kind of core may write into its buffers."""
        return bool(self._feeders - {stream.core.kind})

    @cached_property
    def _feeders(self) -> set[CoreKind]:
        streams = self._program.streams
        return {one.core.kind for one in streams if any(_writes_elsewhere(each) for each, _ in Program([one]).census())}
