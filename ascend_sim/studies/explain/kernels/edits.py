"""A change to a recorded kernel, and the ways to make one without unrolling it."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TypeVar

from msgspec import structs

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.instructions import Barrier, Instruction, Mmad, Move, Quant, ScalarWork, Vector
from ascend_sim.isa.location import SourceLine, Where
from ascend_sim.isa.program import Body, Call, CoreStream, Node, Program, Repeat, first_copies
from ascend_sim.isa.view import View
from ascend_sim.lang.auto_sync import INSERTED_BARRIER, insert_flags
from ascend_sim.runner.result import Result
from ascend_sim.studies.explain.kernels.source import SourceReach
from ascend_sim.studies.explain.records import LineEdit

SAMPLED_INSTRUCTIONS = 50_000
Viewing = TypeVar("Viewing", bound=Instruction | Quant)


@dataclass(frozen=True, eq=False)
class KernelEdit:
    title: str
    line: SourceLine
    how: str
    """In words."""
    apply: Callable[[Program], Program]
    lines: tuple[LineEdit, ...] = ()
    """As text, where that can be given."""
    group: Hashable = None
    """Edits of one group make one piece of advice."""
    callers: tuple[SourceLine, ...] = ()


class RecordedKernel:
    """The kernel that is being advised on, as it was recorded."""

    def __init__(self, result: Result) -> None:
        self.result, self.program, self.chip = result, result.program, result.hardware
        self.remarks: list[str] = []
        """What could not be tried as an edit."""

    @cached_property
    def census(self) -> dict[CoreKind, Counter[Instruction]]:
        return census_by_kind(self.program)

    @cached_property
    def reach(self) -> SourceReach:
        return SourceReach({each.where for counts in self.census.values() for each in counts})

    @cached_property
    def first_streams(self) -> list[CoreStream]:
        """One of each kind of core."""
        return list({stream.core.kind: stream for stream in reversed(self.program.streams)}.values())

    @cached_property
    def cycles(self) -> Counter[Instruction]:
        """Busy or stalled, over all cores."""
        cycles: Counter[Instruction] = Counter()
        for run in self.result.timeline.runs.values() if self.result.timeline else ():
            for op, spent in run.spent.items():
                cycles[op.instruction] += round(spent)
        return cycles

    @cached_property
    def copies(self) -> dict[Where, list[tuple[Move, int]]]:
        """By line: the first loads and stores of one core of each kind, each with its address in global memory."""
        found: dict[Where, list[tuple[Move, int]]] = {}
        for stream in self.first_streams:
            for move, address in first_copies(stream.nodes, SAMPLED_INSTRUCTIONS):
                found.setdefault(move.where, []).append((move, address))
        return found


def census_by_kind(program: Program) -> dict[CoreKind, Counter[Instruction]]:
    kinds: dict[CoreKind, Counter[Instruction]] = {core.kind: Counter() for core in program.cores}
    for kind, counts in kinds.items():
        for each, times in program.on(kind).census():
            counts[each] += times
    return kinds


def with_views(holder: Viewing, change: Callable[[View], View]) -> Viewing:
    def changed() -> Iterator[tuple[str, object]]:
        for name in holder.__struct_fields__:
            if isinstance(value := getattr(holder, name), View):
                yield name, change(value)
            elif isinstance(value, Quant):
                yield name, with_views(value, change)
            elif name == "sources":
                yield name, tuple(map(change, value))

    has_views = isinstance(holder, Move | Mmad | Vector | ScalarWork | Quant)
    return structs.replace(holder, **dict(changed())) if has_views else holder


class Substitution:
    """Puts other instructions in the place of each one. A body with nothing to change stays the same object."""

    def __init__(self, change: Callable[[Instruction], Sequence[Instruction]]) -> None:
        self._change, self._body = cache(change), cache(self._new_body)

    def _new_body(self, body: Body) -> Body:
        return body if (nodes := self.of(body.nodes)) == body.nodes else Body(nodes)

    def of(self, nodes: list[Node]) -> list[Node]:
        new: list[Node] = []
        for node in nodes:
            if type(node) is Call or type(node) is Repeat:
                new.append(node if (body := self._body(node.body)) is node.body else structs.replace(node, body=body))
            else:
                new += self._change(node)
        return new


def substituted(
    program: Program, change: Callable[[Instruction], Sequence[Instruction]], kind: CoreKind | None = None
) -> Program:
    """On the cores of one kind, or on all."""
    new = Substitution(change)
    streams = [
        replace(stream, nodes=new.of(stream.nodes)) if kind in (None, stream.core.kind) else stream
        for stream in program.streams
    ]
    return replace(program, streams=streams)


def as_compiled(program: Program, chip: Chip) -> Program:
    """With the barriers between dependent vector calls placed afresh: an edit may have made or removed the need."""
    program = substituted(
        program, lambda each: [] if type(each) is Barrier and each.label == INSERTED_BARRIER else [each]
    )
    insert_flags(program, chip, program.auto_sync, insert_sync=False, scalar=False)
    return program


def room_left(program: Program, chip: Chip, kind: CoreKind, space: Space) -> int:
    """On the core of this kind that has reserved most."""
    placed = (each for stream in program.streams if stream.core.kind is kind for each in stream.placed)
    reserved = sum(each.size_bytes for each in program.buffer_use.get(kind, ()) if each.space == space)
    return chip.capacity(space) - max([reserved, *(each.end for each in placed if each.space is space)])
