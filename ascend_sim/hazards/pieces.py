"""A stream as a list of pieces: straight code that involves no other core, and the instructions between that do."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.units import Space
from ascend_sim.hazards.operands import GlobalView, global_views
from ascend_sim.isa.fold import with_global_address
from ascend_sim.isa.instructions import (
    CrossSet,
    CrossWait,
    Flag,
    FlagKind,
    Instruction,
    Move,
    ScalarWork,
    SetFlag,
    WaitFlag,
    accesses,
)
from ascend_sim.isa.program import TOP_LEVEL, Bases, Body, Call, Node, Repeat
from ascend_sim.isa.view import OWN_CORE, View

_GM = Space.GM
_ROLLED, _CROSS = (Call, Repeat), (CrossSet, CrossWait)


def local_form(instruction: Instruction) -> Instruction:
    """Less its addresses in global memory and Scalar's values, which no check of a local buffer looks at."""
    if type(instruction) is Move and instruction.global_view:
        return with_global_address(instruction, 0)
    if type(instruction) is not ScalarWork:
        return instruction
    views = {"reads": instruction.reads, "writes": instruction.writes, "cleans": instruction.cleans}
    moved = {
        name: replace(view, address=0, base=0)
        for name, view in views.items()
        if type(view) is View and view.space is _GM
    }
    return replace(instruction, data=b"", **moved)


class FlagUse(NamedTuple):
    sets: Counter[Flag]
    waits: Counter[Flag]
    gains: dict[Flag, int]
    """Sets less waits, where those differ."""
    peaks: dict[Flag, int]
    """For each one-bit flag that is set, the highest gain before a set."""
    last_sets: dict[Flag, SetFlag]
    distinct: set[SetFlag]


class GlobalStep(NamedTuple):
    """An instruction that has `global_views`."""

    place: int
    instruction: Instruction
    views: list[GlobalView]


@dataclass(eq=False)
class Piece:
    instructions: list[Instruction]
    form: int
    """Equal for pieces whose instructions have equal local forms."""
    owners: frozenset[int] | None
    """None if it involves no other core. Else it is one instruction, which touches the buffers of these, if any."""
    in_global: list[GlobalStep]

    @cached_property
    def cleanings(self) -> list[int]:
        """The places in `in_global` of what cleans all of Scalar's cache."""
        return [index for index, step in enumerate(self.in_global) if not step.views]

    @cached_property
    def flags(self) -> FlagUse:
        sets, waits, _, peaks, last_sets, distinct = use = FlagUse(Counter(), Counter(), {}, {}, {}, set())
        for each in self.instructions:
            if type(each) is WaitFlag:
                waits[each.flag] += 1
            elif type(each) is SetFlag:
                flag = each.flag
                if flag.kind is FlagKind.EVENT:
                    gain = sets[flag] - waits[flag]
                    peaks[flag] = max(gain, peaks.get(flag, gain))
                sets[flag] += 1
                last_sets[flag] = each
                distinct.add(each)
        use.gains.update({flag: gain for flag in sets | waits if (gain := sets[flag] - waits[flag])})
        return use


Listing = list[tuple[Piece, Bases]]
"""A stream's pieces in turn, each with the bases of that run."""


class _Symbol(NamedTuple):
    number: int
    """Equal for instructions with equal local forms."""
    owners: frozenset[int]
    views: list[GlobalView] | None


class PieceCutter:
    """Cuts each body once."""

    def __init__(self) -> None:
        self._parts: dict[Body, list[Piece | Call | Repeat]] = {}
        self._symbols: dict[int, _Symbol] = {}
        """By the instruction's id."""
        self._alone: dict[Instruction, Piece] = {}
        self._numbers: dict[Hashable, int] = {}

    def pieces(self, nodes: list[Node]) -> Iterator[tuple[Piece, Bases]]:
        return self._unrolled(self._cut(nodes), TOP_LEVEL)

    def _unrolled(self, parts: list[Piece | Call | Repeat], bases: Bases) -> Iterator[tuple[Piece, Bases]]:
        for part in parts:
            if isinstance(part, Piece):
                yield part, bases
                continue
            if (inner := self._parts.get(part.body)) is None:
                inner = self._parts[part.body] = self._cut(part.body.nodes)
            if len(inner) == 1 and isinstance(piece := inner[0], Piece):
                for each in part.rounds(bases):
                    yield piece, each
            else:
                for each in part.rounds(bases):
                    yield from self._unrolled(inner, each)

    def _cut(self, nodes: list[Node]) -> list[Piece | Call | Repeat]:
        parts: list[Piece | Call | Repeat] = []
        run: list[Instruction] = []
        for node in nodes:
            if isinstance(node, _ROLLED):
                part: Piece | Call | Repeat = node
            elif isinstance(node, _CROSS) or (self._symbols.get(id(node)) or self._add(node)).owners:
                part = self._alone.get(node) or self._alone.setdefault(node, self._piece([node], alone=True))
            else:
                run.append(node)
                continue
            if run:
                parts.append(self._piece(run))
                run = []
            parts.append(part)
        return [*parts, self._piece(run)] if run else parts

    def _piece(self, run: list[Instruction], alone: bool = False) -> Piece:
        symbols = [self._symbols.get(id(each)) or self._add(each) for each in run]
        form = self._number(tuple([symbol.number for symbol in symbols]))
        steps = [GlobalStep(at, run[at], each.views) for at, each in enumerate(symbols) if each.views is not None]
        return Piece(run, form, symbols[0].owners if alone else None, steps)

    def _add(self, instruction: Instruction) -> _Symbol:
        owners = frozenset(view.owner for views in accesses(instruction) for view in views) - {OWN_CORE}
        symbol = _Symbol(self._number(local_form(instruction)), owners, global_views(instruction))
        return self._symbols.setdefault(id(instruction), symbol)

    def _number(self, key: Hashable) -> int:
        return self._numbers.setdefault(key, len(self._numbers))
