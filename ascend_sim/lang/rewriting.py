"""Passes over a recorded stream that carry a state from one instruction to the next, and keep its loops rolled."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from ascend_sim.isa.instructions import Instruction
from ascend_sim.isa.program import Body, Call, Node, Repeat

Carried = TypeVar("Carried", bound=Hashable)
_ROLLED = frozenset({Call, Repeat})


class _Rounds(NamedTuple):
    """Rounds of a loop that run `bodies` in turn, `times` over."""

    bodies: list[Body]
    times: int


class StreamPass(ABC, Generic[Carried]):
    """What it gives unrolls to what it would give for the unrolled stream.

    A body is rewritten once for each state that it is entered in, and equal rewrites are one body.
    """

    backwards = False
    """The state travels from the last instruction to the first."""

    def __init__(self) -> None:
        self._known: dict[tuple[Body, Carried], tuple[Body, Carried]] = {}
        self._shared: dict[tuple[Body, tuple[Node, ...]], Body] = {}

    @abstractmethod
    def straight(self, instructions: list[Instruction], state: Carried) -> tuple[Sequence[Node], Carried]:
        """What takes the place of code with no loop, and the state after it. Both lists are in the pass's order."""

    def rewrite(self, nodes: list[Node], state: Carried) -> tuple[list[Node], Carried]:
        """The new nodes, and the state after them."""
        ordered, start = nodes[::-1] if self.backwards else nodes, 0
        new: list[Node] = []
        for index in [*(index for index, node in enumerate(ordered) if type(node) in _ROLLED), len(ordered)]:
            if index > start:
                part, state = self.straight(ordered[start:index], state)  # type: ignore[arg-type]
                new += part
            start, node = index + 1, ordered[index] if index < len(ordered) else None
            if type(node) is Call:
                body, state = self._body(node.body, state)
                new.append(node if body is node.body else replace(node, body=body))
            elif type(node) is Repeat:
                part, state = self._loop(node, state)
                new += part
        return new[::-1] if self.backwards else new, state

    def _body(self, body: Body, state: Carried) -> tuple[Body, Carried]:
        if (known := self._known.get((body, state))) is None:
            nodes, after = self.rewrite(body.nodes, state)
            new = body if nodes == body.nodes else self._shared.setdefault((body, tuple(nodes)), Body(nodes))
            known = self._known[body, state] = new, after
        return known

    def _loop(self, loop: Repeat, state: Carried) -> tuple[list[Repeat], Carried]:
        """The first rounds are peeled off, until the states come round again."""
        bodies: list[Body] = []
        entered: dict[Carried, int] = {}
        while len(bodies) < loop.count and state not in entered:
            entered[state] = len(bodies)
            body, state = self._body(loop.body, state)
            bodies.append(body)
        first = entered.get(state, len(bodies))
        parts = [_Rounds([body], 1) for body in bodies[:first]]
        if cycle := bodies[first:]:
            times, rest = divmod(loop.count - first, len(cycle))
            parts.append(_Rounds(cycle[:1], times * len(cycle)) if len(set(cycle)) == 1 else _Rounds(cycle, times))
            parts += [_Rounds([body], 1) for body in cycle[:rest]]
            state = list(entered)[first + rest]
        if not self.backwards:
            return list(_loops(loop, parts)), state
        return list(_loops(loop, [_Rounds(each.bodies[::-1], each.times) for each in parts[::-1]]))[::-1], state


def _loops(loop: Repeat, parts: list[_Rounds]) -> Iterator[Repeat]:
    done = 0

    def moved(rounds: int) -> tuple[int, ...]:
        return tuple([rounds * stride for stride in loop.strides])

    for bodies, alike in groupby(parts, key=lambda each: each.bodies):
        times, own = sum(each.times for each in alike), tuple(range(len(loop.strides)))
        calls: list[Node] = [Call(body, own, moved(turn), loop.where, folded=True) for turn, body in enumerate(bodies)]
        offsets = tuple(map(sum, zip(loop.offsets, moved(done))))
        body = Body(calls) if bodies[1:] else bodies[0]
        yield replace(loop, body=body, offsets=offsets, strides=moved(len(bodies)), count=times)
        done += times * len(bodies)


def distinct_nodes(streams: Sequence[list[Node]]) -> Iterator[list[Node]]:
    """`streams`, and the nodes of each body under them once."""
    seen: set[Body] = set()
    waiting = list(streams)
    while waiting:
        yield (nodes := waiting.pop())
        found = {node.body for node in nodes if type(node) in _ROLLED} - seen  # type: ignore[union-attr]
        seen |= found
        waiting += [body.nodes for body in found]
