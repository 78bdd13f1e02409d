"""Finding the loops of a program that was recorded unrolled.

Each stream is cut into stretches at its transfers to and from global memory. Stretches that differ only in their
global addresses, on one core or on several, become Calls of one Body, which has a base for each of its transfers.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace as replace_field
from functools import cache
from itertools import count, repeat
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import CrossSet, CrossWait, Move, Vector
from ascend_sim.isa.program import Body, Call, CoreStream, Node, Program, Repeat

CUT_AT_STORE = 64
"""A store ends a stretch this many instructions after the last store that did, so each tile starts a new one."""
CUT_AT_LOAD = 256
"""A load ends a stretch of this length, so that the rounds of a long inner loop share bodies too."""
_STAY_ON_TOP = frozenset({Call, Repeat, CrossSet, CrossWait})
"""So a folded body is straight code that involves no other core."""
_GM = Space.GM


class _StreamStretch(NamedTuple):
    kind: int
    """Equal for stretches that differ only in `addresses`."""
    addresses: tuple[int, ...]


def fold(program: Program) -> Program:
    """A program that unrolls to the same instructions, with a Call for each stretch that occurs more than once."""
    cutter = _Cutter()
    cut = [list(cutter.stretches(stream.nodes)) for stream in program.streams]
    uses = Counter(each.kind for stretches in cut for each in stretches if type(each) is _StreamStretch)
    body = cache(lambda kind: _body(cutter.first[kind]))
    parents = cache(lambda addresses: (0,) * (addresses + 1))

    @cache
    def folded(stretch: _StreamStretch) -> list[Node]:
        kind, addresses = stretch
        if uses[kind] == 1:
            return cutter.first[kind]
        return [Call(body(kind), parents(len(addresses)), (0, *addresses), cutter.first[kind][0].where, folded=True)]

    streams = []
    for stream, stretches in zip(program.streams, cut):
        nodes: list[Node] = []
        for each in stretches:
            nodes += folded(each) if isinstance(each, _StreamStretch) else (each,)
        streams.append(CoreStream(stream.core, nodes, stream.client))
    return replace_field(program, streams=streams)


def with_global_address(move: Move, address: int, base: int = 0) -> Move:
    """A load or a store, with its end in global memory somewhere else."""
    if move.dst.space is _GM:
        return replace(move, dst=replace(move.dst, address=address, base=base))
    return replace(move, src=replace(move.src, address=address, base=base))


def _body(nodes: list[Node]) -> Body:
    bases = count(1)
    return Body(
        [
            with_global_address(node, 0, next(bases)) if type(node) is Move and node.global_view else node
            for node in nodes
        ]
    )


class _Cutter:
    """Gives each distinct instruction, less its global address, a symbol: a number from 1 up."""

    def __init__(self) -> None:
        self._symbols: dict[Hashable, int] = {}
        self._kinds: dict[tuple[int, ...], int] = {}
        self.first: list[list[Node]] = []
        """The first stretch of each kind."""

    def stretches(self, nodes: list[Node]) -> Iterator[_StreamStretch | Node]:
        """With the nodes that stay as they are between them."""
        # Most of a stream is a few instructions over and over, and looking those up takes no Python loop.
        symbols = [*map(self._symbols.get, nodes, repeat(0)), 0]
        start = last_store = 0
        index = -1
        addresses: list[int] = []

        def stretch(end: int) -> _StreamStretch:
            kind = self._kinds.setdefault(tuple(symbols[start:end]), len(self._kinds))
            if kind == len(self.first):
                self.first.append(nodes[start:end])
            return _StreamStretch(kind, tuple(addresses))

        while (index := symbols.index(0, index + 1)) < len(nodes):
            node = nodes[index]
            if type(node) is Move and ((stores := node.dst.space is _GM) or node.src.space is _GM):
                symbols[index] = self._symbol(with_global_address(node, 0), anywhere=True)
                addresses.append(node.dst.address if stores else node.src.address)
                if stores and index - last_store >= CUT_AT_STORE:
                    last_store = index
                elif index - start < CUT_AT_LOAD:
                    continue
                yield stretch(index + 1)
            elif type(node) in _STAY_ON_TOP:
                if index > start:
                    yield stretch(index)
                yield node
                last_store = index
            else:
                symbols[index] = self._symbol(node)
                continue
            start, addresses = index + 1, []
        if start < len(nodes):
            yield stretch(len(nodes))

    def _symbol(self, node: Node, anywhere: bool = False) -> int:
        """A key that is more than the node keeps the node out of the quick look-up."""
        key: Hashable = (node,) if anywhere else node
        # Equal values can give different numbers, as 0.0 and -0.0 do.
        if type(node) is Vector and node.scalar is not None:
            key = node, repr(node.scalar)
        elif type(node) is Move and node.padding:
            key = node, repr(node.padding.fill)
        return self._symbols.setdefault(key, len(self._symbols) + 1)
