"""A program as segments of straight code, and an order in which they can run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import NamedTuple

from ascend_sim.hardware.units import Space
from ascend_sim.isa.hang import channels_of
from ascend_sim.isa.instructions import (
    Barrier,
    CrossFlag,
    CrossSet,
    CrossWait,
    Flag,
    Instruction,
    ScalarWork,
    SetFlag,
    WaitFlag,
    accesses,
)
from ascend_sim.isa.program import TOP_LEVEL, Bases, Body, Call, Channel, CoreStream, Node, Program, Repeat
from ascend_sim.isa.view import OWN_CORE

VECTOR_SPACES = frozenset({Space.UB, Space.REGISTERS})
_CUTS = frozenset({Call, Repeat, CrossSet, CrossWait})
_Raised = frozenset[tuple[Flag, int]]
"""The flags of a core that have had more sets than waits, and how many more."""


class OutOfOrder(Exception):
    """A pipe would stand at a wait while the others go on, so program order is no order that the flags allow."""


class Segment:
    """The instructions between two calls or cross-core flags, less those that touch no data."""

    def __init__(self, nodes: list[Instruction]) -> None:
        self._flags = [node for node in nodes if type(node) is SetFlag or type(node) is WaitFlag]
        self._after: dict[_Raised, _Raised] = {}
        self.instructions = [
            node
            for node in nodes
            if (node.data if type(node) is ScalarWork else type(node) not in (SetFlag, WaitFlag, Barrier))
        ]
        places = frozenset().union(*map(_places, set(self.instructions)))
        self.foreign = {space for space, owner in places if owner != OWN_CORE}
        """The buffers of other cores that it touches."""
        self.vector_only = not self.foreign and {space for space, _ in places} <= VECTOR_SPACES | {Space.GM}

    def after(self, raised: _Raised) -> _Raised:
        if (known := self._after.get(raised)) is None:
            counts = dict(raised)
            for each in self._flags:
                count = counts[each.flag] = counts.get(each.flag, 0) + (1 if type(each) is SetFlag else -1)
                if count < 0:
                    raise OutOfOrder
            left = frozenset(item for item in counts.items() if item[1])
            known = self._after[raised] = raised if left == raised else left
        return known


def _places(instruction: Instruction) -> set[tuple[Space, int]]:
    return {(view.space, view.owner) for views in accesses(instruction) for view in views}


class SegmentTurn(NamedTuple):
    """A segment on one core, or on several cores that have all come to it."""

    segment: Segment
    streams: list[CoreStream]
    bases: list[Bases]


class Rounds(NamedTuple):
    """Runs of segments on one core that need no order among them."""

    bases: dict[Segment, list[Bases]]
    """Of each segment's runs. The segments are in the order of their last runs."""


SegmentRun = tuple[Segment, Bases]
Gather = Callable[[list[SegmentRun]], Iterable[SegmentRun | Rounds]]
_Part = Segment | Call | Repeat | CrossSet | CrossWait


def _cut(nodes: list[Node]) -> list[_Part]:
    parts: list[_Part] = []
    start = 0
    for index, node in enumerate([*nodes, None]):
        if node is None or type(node) in _CUTS:
            if index > start:
                parts.append(Segment(nodes[start:index]))  # type: ignore[arg-type]
            if node is not None:
                parts.append(node)  # type: ignore[arg-type]
            start = index + 1
    return parts


class Scheduler:
    """Each core runs in program order. Cores that work only in UB keep step, so that they meet at the same segments."""

    def __init__(self, program: Program, gather: Gather) -> None:
        """`gather` is shown a core's consecutive runs that work only in UB."""
        self._program = program
        self._gather = gather
        self._parts: dict[Body, list[_Part]] = {}
        self._unread: defaultdict[Channel, list[None]] = defaultdict(list)
        """An entry for each set that has not been waited for."""
        self._moved = True

    def turns(self) -> list[SegmentTurn | tuple[CoreStream, Rounds]]:
        """Raises OutOfOrder, also for a program that hangs."""
        turns: list[SegmentTurn | tuple[CoreStream, Rounds]] = []
        running = {stream: self._run(stream) for stream in self._program.streams}
        while running:
            if not self._moved:
                raise OutOfOrder
            self._moved = False
            together: dict[Segment, SegmentTurn] = {}
            for stream, steps in list(running.items()):
                for step in steps:
                    if step is None:
                        break
                    if isinstance(step, Rounds):
                        turns.append((stream, step))
                        continue
                    segment, bases = step
                    if not segment.vector_only:
                        turns.append(SegmentTurn(segment, [stream], [bases]))
                        continue
                    turn = together.get(segment) or together.setdefault(segment, SegmentTurn(segment, [], []))
                    turn.streams.append(stream)
                    turn.bases.append(bases)
                    self._moved = True
                    break
                else:
                    del running[stream]
            turns += together.values()
        return turns

    def _run(self, stream: CoreStream) -> Iterator[SegmentRun | Rounds | None]:
        """The stream's segments, with None wherever it waits for another core."""
        raised: _Raised = frozenset()
        in_ub: list[SegmentRun] = []
        channels: dict[tuple[type, CrossFlag], list[list[None]]] = {}
        for part, bases in self._unrolled(_cut(stream.nodes), TOP_LEVEL):
            if isinstance(part, Segment):
                raised = part.after(raised)
                if part.vector_only:
                    if part.instructions:
                        in_ub.append((part, bases))
                    continue
            if in_ub:
                yield from self._gather(in_ub)
                in_ub = []
            if isinstance(part, Segment):
                yield part, bases
                continue
            if (unread := channels.get(key := (type(part), part.flag))) is None:
                unread = channels[key] = [self._unread[each] for each in channels_of(self._program, stream.core, part)]
            while type(part) is CrossWait and not all(unread):
                yield None
            for sets in unread:
                if type(part) is CrossSet:
                    sets.append(None)
                else:
                    sets.pop()
            self._moved = True
        yield from self._gather(in_ub)

    def _unrolled(self, parts: list[_Part], bases: Bases) -> Iterator[tuple[Segment | CrossSet | CrossWait, Bases]]:
        for part in parts:
            if type(part) is Call or type(part) is Repeat:
                if (inner := self._parts.get(part.body)) is None:
                    inner = self._parts[part.body] = _cut(part.body.nodes)
                rounds = (part.offsets,) if bases is TOP_LEVEL and type(part) is Call else part.rounds(bases)
                if len(inner) == 1 and type(inner[0]) is Segment:
                    yield from zip(repeat(inner[0]), rounds)
                    continue
                for each in rounds:
                    yield from self._unrolled(inner, each)
            else:
                yield part, bases  # type: ignore[misc]
