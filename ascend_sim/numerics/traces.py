"""What a segment does on the cube, worked out once for all its runs.

Copies into L1, L0A and L0B are put off. An Mmad takes its operands straight from the matrices that were read from
global memory, so most copies are overwritten before they have run. The others run when something touches their bytes.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.fold import with_global_address
from ascend_sim.isa.instructions import Instruction, Mmad, Move, accesses
from ascend_sim.isa.view import View
from ascend_sim.numerics.origins import (
    ByteSpan,
    Copy,
    Rectangle,
    Scattered,
    is_copy,
    is_traceable,
    is_traceable_in,
    locate,
    span_in_l1,
)
from ascend_sim.numerics.segments import Segment

TRACED_SPACES = frozenset({Space.L1, Space.L0A, Space.L0B})
_MAX_DEFERRED = 24
"""Past this many, the oldest copy runs. It keeps the search short for a kernel that loads row by row."""


class Fetch(NamedTuple):
    """Take a window of global memory as it is now, into the next slot."""

    move: Move


class LateLoad(NamedTuple):
    """Finish a copy from global memory that was put off."""

    move: Move
    slot: int


class TracedOperand(NamedTuple):
    slot: int
    part: Rectangle | Scattered


class Multiply(NamedTuple):
    """An Mmad, or several that continue along K. An operand with no origin is in its L0 buffer."""

    mmad: Mmad
    a: TracedOperand | None
    b: TracedOperand | None


TraceStep = Fetch | LateLoad | Multiply | Instruction


class Trace(NamedTuple):
    """It starts with a slot for each copy that was put off before it."""

    steps: list[TraceStep]
    deferred: tuple[Copy, ...]
    """The copies that are still put off at its end, the oldest first."""
    slots: list[int]
    """Theirs. That of a copy from L1 means nothing."""


def is_split(instruction: Instruction) -> bool:
    """Whether it is a Move from L1 to L0A or L0B."""
    if type(instruction) is not Move:
        return False
    return instruction.src.space is Space.L1 and instruction.dst.space in (Space.L0A, Space.L0B)


_copy = lru_cache(maxsize=1024)(Copy)


def _as_fractals(move: Move) -> Move:
    """Bursts of whole blocks, as the columns of fractals that they are in an NZ matrix."""
    dst, src, c0 = move.dst, move.src, move.dst.dtype.c0
    plain = not (move.transpose or dst.group or src.group or dst.band_stride or src.band_stride)
    if not plain or dst.cols != src.cols or src.rows == 1 or src.cols % c0 or src.cols == c0:
        return move
    shape = {"rows": src.cols // c0, "cols": src.rows * c0, "row_stride": c0, "group": c0}
    dst, src = (replace(view, **shape, group_stride=view.row_stride) for view in (dst, src))
    return replace(move, dst=dst, src=src)


def _joined(first: Multiply, second: Multiply) -> Multiply | None:
    one, other = first.mmad, second.mmad
    for earlier, later in ((first.a, second.a), (first.b, second.b)):
        if not earlier or not later or not isinstance(part := earlier.part, Rectangle):
            return None
        if type(later.part) is not Rectangle or later != (earlier.slot, part._replace(col=part.col + one.a.cols)):
            return None
    for mmad in (one, other):
        if mmad != Mmad(mmad.pipe, one.dst, mmad.a, mmad.b, mmad.where, mmad.accumulate, mmad.bias, hf32=one.hf32):
            return None
    k = one.a.cols + other.a.cols
    longer = replace(one, a=replace(one.a, cols=k), b=replace(one.b, cols=k))
    return first._replace(mmad=longer) if other.accumulate else None


class Tracer:
    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self._traces: dict[tuple[tuple[Copy, ...], Segment], Trace] = {}
        self._deferrable: dict[Instruction, bool] = {}
        self._copies: dict[tuple[Move, ...], Copy] = {}

    def trace(self, deferred: tuple[Copy, ...], segment: Segment) -> Trace:
        if (trace := self._traces.get((deferred, segment))) is None:
            writer = _TraceWriter(deferred)
            for each in self._gathered(segment):
                writer.add(each)
            trace = self._traces[deferred, segment] = writer.trace()
        return trace

    def _gathered(self, segment: Segment) -> Iterator[Instruction | tuple[Copy, Move | None]]:
        """Its instructions, with a Copy for those that can be put off, and the Move that says where to fetch from."""
        for splits, run in groupby(segment.instructions, lambda each: is_split(each) and self._can_defer(each)):
            if splits:
                moves: list[Move] = list(run)  # type: ignore[arg-type]
                for _, alike in groupby(sorted(moves, key=_space), lambda move: (move.dst.space, move.dst.dtype)):
                    yield self._copy(tuple(alike)), None
                continue
            for each in run:
                if type(each) is not Move or each.src.space is not Space.GM or not self._can_defer(each):
                    yield each
                    continue
                for dst, src in each.matrices():
                    load = _as_fractals(replace(each, dst=dst, src=src, count=1))
                    yield self._copy((with_global_address(load, 0),)), load

    def _copy(self, moves: tuple[Move, ...]) -> Copy:
        """One object for copies that do the same, as traces are looked up by them."""
        if (copy := self._copies.get(moves)) is None:
            copy = self._copies[moves] = _copy(tuple(replace(move, where=("", 0)) for move in moves))
        return copy

    def _can_defer(self, move: Instruction) -> bool:
        if (known := self._deferrable.get(move)) is None:
            assert type(move) is Move
            height, width = (move.src.cols, move.src.rows) if move.transpose else (move.src.rows, move.src.cols)
            local = (view for pair in move.matrices() for view in pair if view.space is not Space.GM)
            known = self._deferrable[move] = (
                move.dst.space in TRACED_SPACES
                and is_copy(move)
                and height == move.dst.rows
                and width <= move.dst.cols
                and all(is_traceable_in(view, self._chip) for view in local)
            )
        return known


def _space(move: Move) -> Space:
    return move.dst.space


@lru_cache(maxsize=8192)
def _span(view: View) -> ByteSpan:
    # A negative stride reaches below the address, so such a view is taken to touch everything.
    return ByteSpan.of(view) if is_traceable(view) else ByteSpan(view.space, 0, 1 << 62)


def _spans(views: list[View]) -> list[ByteSpan]:
    return [_span(view) for view in views if view.space in TRACED_SPACES]


class _TraceWriter:
    def __init__(self, deferred: tuple[Copy, ...]) -> None:
        self._deferred = [(copy, slot) for slot, copy in enumerate(deferred)]
        self._slots = len(deferred)
        self._steps: list[TraceStep] = []
        self._open = -1
        """The step of the last Multiply, if only fetches have followed it."""

    def trace(self) -> Trace:
        return Trace(self._steps, tuple(copy for copy, _ in self._deferred), [slot for _, slot in self._deferred])

    def add(self, work: Instruction | tuple[Copy, Move | None]) -> None:
        if isinstance(work, tuple):
            self._defer(*work)
        elif type(work) is Mmad:
            self._multiply(work)
        else:
            self._run_before(*map(_spans, accesses(work)))
            self._append(work)

    def _append(self, step: TraceStep) -> None:
        self._open = len(self._steps) if type(step) is Multiply else -1
        self._steps.append(step)

    def _defer(self, copy: Copy, load: Move | None) -> None:
        self._deferred.append((copy, self._slots if load else -1))
        if load:
            self._steps.append(Fetch(load))
            self._slots += 1
        self._drop_hidden()
        if len(self._deferred) > _MAX_DEFERRED:
            self._run(*self._deferred.pop(0))

    def _drop_hidden(self) -> None:
        """Forget the copies that are overwritten before anything reads them."""
        kept: list[tuple[Copy, int]] = []
        for entry in reversed(self._deferred):
            for later, _ in reversed(kept):
                if relation := _relation(entry[0], later):
                    break
            else:
                relation = None
            if relation != "hidden":
                kept.append(entry)
        self._deferred = kept[::-1]

    def _multiply(self, mmad: Mmad) -> None:
        a, b = self._origin(mmad.a), self._origin(mmad.b)
        traced = [view for view, origin in ((mmad.a, a), (mmad.b, b)) if origin]
        self._run_before(_spans([view for view in accesses(mmad)[0] if view not in traced]), [])
        step = Multiply(mmad, a, b)
        if self._open >= 0 and (longer := _joined(self._steps[self._open], step)):  # type: ignore[arg-type]
            self._steps[self._open] = longer
        else:
            self._append(step)

    def _origin(self, operand: View) -> TracedOperand | None:
        span, split = _span(operand), None
        for copy, slot in reversed(self._deferred):
            if not copy.writes.meets(span):
                continue
            if not copy.reads:
                part = locate(operand, split, copy)
                return TracedOperand(slot, part) if part else None
            if (source := span_in_l1(operand, copy)) is None:
                return None
            span, split = source, copy
        return None

    def _run_before(self, reads: list[ByteSpan], writes: list[ByteSpan]) -> None:
        """Run the copies that have to come before an access, and those that have to come before these."""
        due = []
        for index in reversed(range(len(self._deferred))) if reads or writes else ():
            copy, _ = self._deferred[index]
            if any(map(copy.writes.meets, reads + writes)) or (copy.reads and any(map(copy.reads.meets, writes))):
                due.append(self._deferred.pop(index))
                writes.append(copy.writes)
                reads += [copy.reads] if copy.reads else []
        for entry in reversed(due):
            self._run(*entry)

    def _run(self, copy: Copy, slot: int) -> None:
        for move in copy.moves:
            self._append(move if copy.reads else LateLoad(move, slot))


@lru_cache(maxsize=8192)
def _relation(earlier: Copy, later: Copy) -> str | None:
    if later.reads and later.reads.meets(earlier.writes):
        return "read"
    return "hidden" if later.hides(earlier) else None
