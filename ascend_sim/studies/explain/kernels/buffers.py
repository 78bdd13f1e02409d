"""Changes to `init_buffer`: a second buffer for a queue, and padding against bank conflicts in UB."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from msgspec import structs

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.instructions import Flag, Instruction, SetFlag, Vector, WaitFlag
from ascend_sim.isa.location import SourceLine, Where, place
from ascend_sim.isa.program import CoreStream, Node, Placed, Program, Reserved
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.rewriting import StreamPass
from ascend_sim.lang.tpipe import share_banks
from ascend_sim.studies.explain.kernels import source
from ascend_sim.studies.explain.kernels.edits import (
    KernelEdit,
    RecordedKernel,
    Substitution,
    census_by_kind,
    room_left,
    substituted,
    with_views,
)
from ascend_sim.studies.explain.kernels.safety import SafeEdits
from ascend_sim.timing.vector_costs import bank_conflict_cycles

SECOND_BUFFER, BANK_CONFLICTS = "a second buffer", "bank conflicts"
PADS_BYTES = 256, 128, 32
MAX_PADS, MAX_CONFLICTING = 3, 48
MIN_CONFLICT_SHARE = 0.01
"""Of the run's time."""


def _inside(view: View, placed: Placed) -> bool:
    return view.space is placed.space and view.owner == OWN_CORE and placed.address <= view.address < placed.end


def _regrown(old: Placed, new: Placed) -> Callable[[Instruction], list[Instruction]]:
    """Where instructions find their data, once `old` takes more room and what lies above it has moved up."""

    def moved(view: View) -> View:
        if view.space is not old.space or view.owner != OWN_CORE or view.address < old.address:
            return view
        index = (view.address - old.address) // old.size_bytes
        shift = index * (new.size_bytes - old.size_bytes) if index < old.buffers else new.end - old.end
        return structs.replace(view, address=view.address + shift)

    return lambda each: [with_views(each, moved)]


class _Alternation(StreamPass[tuple[bool, bool]]):
    """Gives a queue's second buffer to every other round. The state is: the next round has it, and this one has."""

    def __init__(self, queue: Placed, freed: tuple[Flag, ...], chip: Chip) -> None:
        super().__init__()
        self._queue, self._freed = queue, freed
        starts = queue.address, queue.address + queue.size_bytes
        shares = queue.space is Space.L1 and share_banks([(at, queue.size_bytes) for at in starts], chip)[0]

        def moved(second: bool, view: View) -> View:
            if not _inside(view, queue) or view.address >= starts[1]:
                return view
            return structs.replace(view, address=view.address + second * queue.size_bytes, shares_bank=shares)

        self._moved = cache(lambda each, second: with_views(each, partial(moved, second)))

    def straight(
        self, instructions: list[Instruction], state: tuple[bool, bool]
    ) -> tuple[Sequence[Node], tuple[bool, bool]]:
        (following, second), new = state, list[Node]()
        for each in instructions:
            new.append(self._moved(each, second))
            if type(each) is WaitFlag and each.flag in self._freed:
                following, second = not following, following
            elif type(each) is SetFlag and each.flag in self._freed:
                second = False
                if each.where == self._queue.where:  # every buffer starts free
                    new.append(each)
        return new, (following, second)


def _regrow(
    program: Program, chip: Chip, kind: CoreKind, chains: frozenset[Where], grow: Callable[[Placed], Placed]
) -> Program:
    """The program as it would be recorded with other arguments to some calls of `init_buffer`."""
    shifting = cache(lambda old: Substitution(_regrown(old, grow(old))))
    alternating = cache(lambda queue, freed: _Alternation(queue, freed, chip))
    more: Counter[tuple[CoreStream, Space]] = Counter()

    def changed(stream: CoreStream) -> CoreStream:
        nodes, placed = stream.nodes, stream.placed
        for old in sorted((each for each in placed if each.where in chains), key=lambda each: -each.address):
            new, nodes = grow(old), shifting(old).of(nodes)
            if new.buffers > old.buffers:
                nodes, _ = alternating(new, placed[old]).rewrite(nodes, (False, False))
            more[stream, old.space] += new.end - old.end
            above = {each for each in placed if each.space is old.space and each.address >= old.end}
            moves = {each: each._replace(address=each.address + new.end - old.end) for each in above} | {old: new}
            placed = {moves.get(each, each): flags for each, flags in placed.items()}
        return replace(stream, nodes=nodes, placed=placed)

    streams = [changed(stream) if stream.core.kind is kind else stream for stream in program.streams]
    most = {space: size for (_, space), size in reversed(more.most_common())}
    uses = [*program.buffer_use.get(kind, ()), *(Reserved(space, "advice", size) for space, size in most.items())]
    return replace(program, streams=streams, buffer_use=program.buffer_use | {kind: uses})


def _by_line(program: Program, wanted: Callable[[Placed], bool]) -> dict[tuple[CoreKind, SourceLine], list[Placed]]:
    """By the innermost line that reserves them and nothing else."""
    everything = dict.fromkeys((stream.core.kind, each) for stream in program.streams for each in stream.placed)
    reach = source.SourceReach({each.where for _, each in everything})
    found: dict[tuple[CoreKind, SourceLine], list[Placed]] = {}
    for kind, each in everything:
        if wanted(each):
            line, *_ = reach.own_lines(frozenset([each.where])) or source.frames(each.where)
            found.setdefault((kind, line), []).append(each)
    return found


def _callers(placed: Placed, line: SourceLine) -> tuple[SourceLine, ...]:
    lines = source.frames(placed.where)
    return lines[lines.index(line) + 1 :]


def second_buffers(kernel: RecordedKernel, safe: SafeEdits) -> None:
    """The queues that are waited for longest have the first claim on the room."""
    chip, program = kernel.chip, kernel.program
    flags = {each: stream.placed[each] for stream in reversed(program.streams) for each in stream.placed}
    waited: Counter[Flag] = Counter()
    for each, cycles in kernel.cycles.items():
        if type(each) is WaitFlag:
            waited[each.flag] += cycles

    rounds: Counter[tuple[CoreKind, Flag]] = Counter()
    for stream in kernel.first_streams:
        for each, times in stream.census():
            if type(each) is WaitFlag:
                rounds[stream.core.kind, each.flag] += times

    def wait(queues: list[Placed]) -> int:
        return sum(waited[flag] for queue in queues for flag in flags[queue])

    single = _by_line(program, lambda each: each.buffers == 1 and bool(flags[each]))
    for (kind, line), queues in sorted(single.items(), key=lambda item: -wait(item[1])):
        queue, chains = queues[0], frozenset(each.where for each in queues)
        if sum(rounds[kind, flag] for flag in flags[queue]) <= len(flags[queue]):
            continue  # it is used once
        direct = line == SourceLine(*queue.where)
        text = source.with_argument(line, 1, lambda _: "2") if direct else source.with_one_as_two(line)
        apply = partial(_regrow, chip=chip, kind=kind, chains=chains, grow=lambda each: each._replace(buffers=2))
        group = SECOND_BUFFER, kind, Space.L0A if queue.space is Space.L0B else queue.space
        how = f"give this {queue.name} two buffers"
        if (lacking := -room_left(apply(safe.program), chip, kind, queue.space)) <= 0:
            safe.accept(
                KernelEdit(SECOND_BUFFER, line, how, apply, (text,) if text else (), group, _callers(queue, line))
            )
        elif wait(queues):
            kernel.remarks.append(
                f"The {queue.name} at {place(line)} is waited for, and {queue.space.upper()} lacks {lacking:,} B for"
                " a second buffer; smaller tiles would make room."
            )


def _conflicting(program: Program, chip: Chip, least_cycles: float) -> Iterator[tuple[CoreKind, Counter[Vector]]]:
    """Where conflicts matter: the vector instructions that run most, with their counts on the mean core."""
    for kind, counts in census_by_kind(program).items():
        cores = sum(core.kind is kind for core in program.cores)
        vectors = {each: times / cores for each, times in counts.items() if type(each) is Vector}
        longest = sorted(vectors, key=lambda each: -vectors[each] * each.sources[0].size_bytes if each.sources else 0)
        chosen: Counter[Vector] = Counter({each: round(vectors[each]) or 1 for each in longest[:MAX_CONFLICTING]})
        if _lost(chosen, chip) >= least_cycles:
            yield kind, chosen


def _lost(vectors: Counter[Vector], chip: Chip, change: Callable[..., Sequence[Instruction]] | None = None) -> float:
    moved = ((change(each)[0] if change else each, times) for each, times in vectors.items())
    return sum(times * bank_conflict_cycles(each, chip) for each, times in moved if isinstance(each, Vector))


def _padded(placed: Placed, pad: int) -> Placed:
    return placed._replace(size_bytes=placed.size_bytes + pad)


def _best_pad(kernel: RecordedKernel, program: Program, tried: set[SourceLine]) -> KernelEdit | None:
    chip, least = kernel.chip, MIN_CONFLICT_SHARE * kernel.result.cycles
    for kind, vectors in _conflicting(program, chip, least):
        lines = _by_line(program, lambda each: each.space is Space.UB)
        room, lost = room_left(program, chip, kind, Space.UB), _lost(vectors, chip)
        gains = {
            (line, pad): lost - _lost(vectors, chip, _regrown(placed, _padded(placed, pad)))
            for (own, line), (placed, *_) in lines.items()
            for pad in PADS_BYTES
            if own is kind and line not in tried and pad * placed.buffers <= room
        }
        if gains and gains[best := max(gains, key=gains.__getitem__)] >= least:
            (line, pad), placed = best, lines[kind, best[0]][0]
            direct = line == SourceLine(*placed.where)
            text = source.with_argument(line, -1, partial(source.plus, pad)) if direct else None
            worst = max(vectors, key=lambda each: vectors[each] * bank_conflict_cycles(each, chip))
            how = f"the operands at {place(worst.where)} share banks; make this {placed.name} {pad} B longer"
            chains = frozenset(each.where for each in lines[kind, line])
            apply = partial(_regrow, chip=chip, kind=kind, chains=chains, grow=partial(_padded, pad=pad))
            lines_of = (text,) if text else ()
            return KernelEdit(BANK_CONFLICTS, line, how, apply, lines_of, BANK_CONFLICTS, _callers(placed, line))
    return None


def _spread(where: Where, each: Instruction) -> list[Instruction]:
    """An odd number of blocks between the blocks of a repeat."""

    def odd(view: View) -> View:
        c0 = view.dtype.c0
        even = view.group == c0 and view.group_stride and view.group_stride // c0 % 2 == 0
        return structs.replace(view, group_stride=view.group_stride + c0) if even else view

    return [with_views(each, odd) if type(each) is Vector and each.where == where else each]


def bank_pads(kernel: RecordedKernel, safe: SafeEdits) -> None:
    """A longer buffer moves the operands above it into other banks."""
    tried: set[SourceLine] = set()
    while len(tried) < MAX_PADS and (edit := _best_pad(kernel, safe.program, tried)):
        tried.add(edit.line)
        safe.accept(edit)


def bank_strides(kernel: RecordedKernel) -> Iterator[KernelEdit]:
    """The blocks of one repeat share a bank if their stride is a multiple of the number of banks."""
    chip, least = kernel.chip, MIN_CONFLICT_SHARE * kernel.result.cycles
    for kind, vectors in _conflicting(kernel.program, chip, least):
        for where in dict.fromkeys(each.where for each in vectors):
            if _lost(vectors, chip) - _lost(vectors, chip, change := partial(_spread, where)) >= least:
                how = f"pad each row of its operands by {BLOCK_BYTES} B, which makes its block strides odd"
                line, *callers = source.frames(where)
                apply = partial(substituted, change=change, kind=kind)
                yield KernelEdit(BANK_CONFLICTS, line, how, apply, callers=tuple(callers))
