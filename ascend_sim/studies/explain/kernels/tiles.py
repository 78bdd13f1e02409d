"""Short copies that follow each other through memory: one round of their loop does the work of several."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from math import gcd

from msgspec import structs

from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.instructions import (
    CrossSet,
    CrossWait,
    Instruction,
    Mmad,
    Move,
    SetFlag,
    Vector,
    WaitFlag,
    describe,
)
from ascend_sim.isa.location import Where, place
from ascend_sim.isa.program import CoreStream, Node, Placed, Program
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.isa.view import View
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.rewriting import StreamPass
from ascend_sim.studies.explain.kernels import source
from ascend_sim.studies.explain.kernels.copies import SHORT_COPIES, costly_copies
from ascend_sim.studies.explain.kernels.edits import KernelEdit, RecordedKernel, room_left, with_views
from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES

LONG_COPY_BYTES = 16 << 10
"""From here on, the fixed cost of a copy is small beside that of its bytes."""
MIN_ROUNDS = 4
_RunsSeen = tuple[int, ...]
Role = Callable[[Instruction], tuple[Hashable, bool] | None]
"""For an instruction of the loop: what it is counted as, and whether the last of several is kept or the first."""


class _FewerRounds(StreamPass[_RunsSeen]):
    """Of every `times` runs of an instruction one is kept, and does the work of all."""

    def __init__(self, role: Role, enlarged: Callable[[Instruction], Instruction], times: int) -> None:
        super().__init__()
        self._role, self._enlarged, self._times = cache(role), cache(enlarged), times
        self._numbers: dict[Hashable, int] = {}

    def straight(self, instructions: list[Instruction], state: _RunsSeen) -> tuple[Sequence[Node], _RunsSeen]:
        counters, new = Counter(dict(enumerate(state))), list[Node]()
        for each in instructions:
            if (role := self._role(each)) is None:
                new.append(each)
                continue
            number = self._numbers.setdefault(role[0], len(self._numbers))
            if counters[number] == (self._times - 1 if role[1] else 0):
                new.append(self._enlarged(each))
            counters[number] = (counters[number] + 1) % self._times
        return new, tuple([counters[number] for number in range(len(self._numbers))])


def _fewer_rounds(
    program: Program, kind: CoreKind, role: Role, enlarged: Callable[[Instruction], Instruction], times: int
) -> Program:
    fewer = _FewerRounds(role, enlarged, times)
    streams = [
        replace(each, nodes=fewer.rewrite(each.nodes, ())[0]) if each.core.kind is kind else each
        for each in program.streams
    ]
    return replace(program, streams=streams)


def _in_a_row(copies: list[tuple[Move, int]]) -> tuple[int, bool]:
    """A number that divides each run of copies that continue one another, and whether they do so downwards."""
    view = copies[0][0].global_view
    assert view
    if (
        len({(each.src.rows, each.src.cols, each.count) for each, _ in copies}) > 1
        or view.group
        or copies[0][0].count > 1
    ):
        return 1, False
    steps = [later - earlier for (_, earlier), (_, later) in pairwise(copies)]
    down = view.rows > 1 and steps[:1] == [view.dtype.bytes_of(view.rows * view.row_stride)]
    step = view.dtype.bytes_of(view.rows * view.row_stride if down else view.cols)
    breaks = [index + 1 for index, each in enumerate(steps) if each != step]
    return gcd(*breaks) if breaks else 0, down


def _longer(times: int, down: bool, view: View) -> View:
    return structs.replace(view, rows=view.rows * times) if down else structs.replace(view, cols=view.cols * times)


def _largest(run: int, most: float) -> int:
    return max((times for times in range(1, int(most) + 1) if run % times == 0), default=1)


def _queue_of(stream: CoreStream, view: View) -> Placed | None:
    holding = (each for each in stream.placed if each.space is view.space and each.address <= view.address < each.end)
    return next((each for each in holding if stream.placed[each]), None)


def _longer_panels(kernel: RecordedKernel, now: Program, stream: CoreStream, lines: list[Where]) -> KernelEdit | None:
    """Loads with short rows into queues, and the other loads of their loop: each copy covers more of K."""
    loads = {where: kernel.copies[where] for where in lines if kernel.copies[where][0][0].src.space is Space.GM}
    queues = {where: queue for where, copies in loads.items() if (queue := _queue_of(stream, copies[0][0].dst))}
    runs = {where: _in_a_row(loads[where]) for where in queues}
    for where, (run, down) in runs.items():
        view = loads[where][0][0].src
        if run == 1 or down or view.rows == 1 or (length := view.dtype.bytes_of(view.cols)) >= LARGEST_REQUEST_BYTES:
            continue
        loop = [each for each in runs if runs[each][0] == run and abs(len(loads[each]) - len(loads[where])) <= 1]
        grown = {queues[each] for each in loop}
        if any(queues[each] in grown for each in queues if each not in loop):
            continue
        space, kind, held = queues[where].space, stream.core.kind, {each.where for each in grown}
        taken = sum(each.end - each.address for each in _same(now, stream).placed if each.where in held)
        most = min(LARGEST_REQUEST_BYTES // length, 1 + room_left(now, kernel.chip, kind, space) // taken)
        if (times := _largest(run or len(loads[where]), most)) == 1:
            continue
        numbers = {flag.id for each in kernel.program.streams for one in grown for flag in each.placed.get(one, ())}
        freed = {(flag.source, flag.target) for each in grown for flag in stream.placed[each]}

        def role(each: Instruction, loop: list[Where] = loop, held: set[Where] = held) -> tuple[Hashable, bool] | None:
            if isinstance(each, SetFlag | WaitFlag):
                own = each.flag.label and each.flag.id in numbers and each.where not in held  # noqa: B023
                frees = type(each) is SetFlag and (each.flag.source, each.flag.target) in freed  # noqa: B023
                return ((type(each), each.flag), frees) if own else None
            return ((type(each), each.where), False) if each.where in loop else None

        def enlarged(each: Instruction, times: int = times) -> Instruction:
            return with_views(each, partial(_longer, times, runs[each.where][1])) if type(each) is Move else each

        others = "".join(f", and the copy at {place(source.own_frame(each, where))}" for each in loop if each != where)
        how = (
            f"its rows are {length} B; copy {times} times as much at once ({view.cols * times} elements a row){others},"
        )
        how += f" into buffers {times} times as large"
        line, *callers = source.frames(where)
        apply = partial(_fewer_rounds, kind=kind, role=role, enlarged=enlarged, times=times)
        return KernelEdit(SHORT_COPIES, line, how, apply, callers=tuple(callers))
    return None


def _same(program: Program, stream: CoreStream) -> CoreStream:
    return next(each for each in program.streams if (each.core, each.client) == (stream.core, stream.client))


def _scales(kernel: RecordedKernel, each: Instruction) -> bool:
    """Whether it treats every element of a tile alike, so that a longer tile only changes its count."""
    if type(each) is Move:
        return each.src.rows == 1 and each.where in kernel.copies and _in_a_row(kernel.copies[each.where])[0] != 1
    if type(each) is Vector:
        op = VECTOR_OPS[each.op]
        return not (op.reduction or op.moves_lanes) and (each.repeats > 0 or each.dst.rows == 1)
    return not isinstance(each, Mmad | CrossSet | CrossWait) and not (
        getattr(each, "reads", 0) or getattr(each, "writes", 0)
    )


def _step(each: Instruction) -> Hashable:
    """Which step of a loop it is. One line may make several."""
    return each.where, each.pipe, describe(each)[0], each.flag if isinstance(each, SetFlag | WaitFlag) else None


def _larger_tiles(kernel: RecordedKernel, now: Program, stream: CoreStream, where: Where) -> KernelEdit | None:
    """A loop that works element by element."""
    view, kind = kernel.copies[where][0][0].src, stream.core.kind
    counts: Counter[Hashable] = Counter()
    own = Counter[Instruction]()
    for each, times in stream.census():
        counts[_step(each)] += times
        own[each] += times
    rounds = sum(times for each, times in own.items() if type(each) is Move and each.where == where)
    loop = [each for each in own if 2 * counts[_step(each)] > rounds]
    flags = {(each.where, each.flag) for each in loop if isinstance(each, SetFlag | WaitFlag)}
    keys = set(map(_step, loop))
    if rounds < MIN_ROUNDS or not all(_scales(kernel, each) for each in loop):
        return None
    if len({(line, flag.source, flag.target) for line, flag in flags}) < len(flags):
        return None  # buffers that take turns by hand, each with an id of its own
    run = gcd(rounds, *(_in_a_row(kernel.copies[each.where])[0] for each in loop if type(each) is Move))
    local = (one for each in loop if type(each) is Move for one in (each.src, each.dst) if one.space is Space.UB)
    capacity, reached = kernel.chip.capacity(Space.UB), max([1, *(one.address + one.span_bytes for one in local)])
    used = max(reached, capacity - room_left(now, kernel.chip, kind, Space.UB))
    repeats = max([1, *(each.repeats for each in loop if type(each) is Vector)])
    most = min(LONG_COPY_BYTES // view.size_bytes, capacity // used, MAX_REPEATS // repeats, rounds // MIN_ROUNDS)
    if (times := _largest(run, most)) == 1:
        return None

    def role(each: Instruction) -> tuple[Hashable, bool] | None:
        return (key, False) if (key := _step(each)) in keys else None

    def enlarged(each: Instruction) -> Instruction:
        by_repeats = type(each) is Vector and each.repeats > 0

        def larger(one: View) -> View:
            return _longer(
                times, by_repeats, structs.replace(one, address=one.address * times) if one.space is Space.UB else one
            )

        each = with_views(each, larger)
        return structs.replace(each, repeats=each.repeats * times) if type(each) is Vector else each

    how = f"it copies {view.size_bytes:,} B at a time; make the tiles of its loop, and their buffers,"
    how += f" {times} times as long ({view.cols * times:,} elements)"
    line, *callers = source.frames(where)
    apply = partial(_fewer_rounds, kind=kind, role=role, enlarged=enlarged, times=times)
    return KernelEdit(SHORT_COPIES, line, how, apply, callers=tuple(callers))


def longer_copies(kernel: RecordedKernel, now: Program, apart: set[Where]) -> Iterator[KernelEdit]:
    """At most one for each kind of core, within the room that `now` has left. Lines in `apart` are left alone."""
    for stream in kernel.first_streams:
        own = {each.where for each, _ in stream.census()}
        lines = [each for each in kernel.copies if each in own and source.is_written(each, "copy")]
        costly = [each for each in costly_copies(kernel) if each in lines]
        if not costly or apart & own:
            continue
        if edit := _larger_tiles(kernel, now, stream, costly[0]) or _longer_panels(kernel, now, stream, lines):
            yield edit
