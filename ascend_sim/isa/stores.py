"""Where in global memory some instructions store to."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Move, ScalarWork
from ascend_sim.isa.program import Allocation, Body, Call, Node, Program, Repeat, straight_runs


def copies_to_global(program: Program) -> Iterator[tuple[Move, int]]:
    """Each round's copies into global memory, with the address at which they start."""
    for stream in program.streams:
        for run, bases in straight_runs(stream.nodes):
            for each in run:
                if type(each) is Move and each.dst.space is Space.GM:
                    yield each, bases[each.dst.base] + each.dst.address


class _Place(NamedTuple):
    base: int
    offset: int


class StoredTensors:
    """Without unrolling: a loop's stores are taken to stay in the tensors that its first round stores to."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._bodies: dict[Body, set[_Place]] = {}

    def of(self, nodes: Iterable[Node]) -> set[Allocation]:
        """`nodes` are at the top of a stream."""
        if not self._program.allocations:
            return set()
        return {self._program.allocation_at(offset) for _, offset in self._places(nodes)}

    def anywhere(self) -> set[Allocation]:
        """Those that any stream stores to, as far as it is recorded."""
        return self.of(chain.from_iterable(stream.nodes for stream in self._program.streams))

    def _places(self, nodes: Iterable[Node]) -> Iterator[_Place]:
        for node in nodes:
            if type(node) is Call or type(node) is Repeat:
                if (inner := self._bodies.get(node.body)) is None:
                    inner = self._bodies[node.body] = set(self._places(node.body.nodes))
                yield from (_Place(node.parents[base], node.offsets[base] + offset) for base, offset in inner)
            else:
                view = node.dst if type(node) is Move else node.writes if type(node) is ScalarWork else None
                if view and view.space is Space.GM:
                    yield _Place(view.base, view.address)
