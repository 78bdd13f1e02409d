"""Barriers and flags that order nothing, barriers that could be narrower, and what no ordering at all would give."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count

from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, Flag, FlagKind, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.location import SourceLine, Where, place
from ascend_sim.isa.program import Body, Call, Program, Repeat
from ascend_sim.lang.sync import has_event
from ascend_sim.studies.explain.kernels import source
from ascend_sim.studies.explain.kernels.edits import KernelEdit, RecordedKernel, substituted
from ascend_sim.studies.explain.kernels.safety import PipePair, SafeEdits

NEEDLESS_BARRIER, WIDE_BARRIER = "a barrier that orders nothing", "a barrier that is too wide"
NEEDLESS_FLAG = "a flag that orders nothing"
MAX_TRIED = 12
MAX_NARROWINGS = 4
RESERVED_EVENT_IDS = 2
"""The last ones are the framework's."""


def _by_hand(each: Instruction) -> bool:
    if type(each) is Barrier:
        return not each.label and source.is_written(each.where, source.BARRIER_CALL)
    flagged = isinstance(each, SetFlag | WaitFlag) and each.flag.kind is FlagKind.EVENT
    return flagged and source.is_written(each.where, source.FLAG_CALL)


def _flag_lines(kernel: RecordedKernel) -> set[frozenset[SetFlag | WaitFlag]]:
    """Sets and waits that have to go together: those of one line, and those that meet."""

    @cache
    def flags(body: Body) -> list[SetFlag | WaitFlag]:
        found: list[SetFlag | WaitFlag] = []
        for node in body.nodes:
            if isinstance(node, Call | Repeat):
                found += flags(node.body) * min(node.count, 2)
            elif isinstance(node, SetFlag | WaitFlag) and node.flag.kind is FlagKind.EVENT:
                found.append(node)
        return found

    meetings, members = set(), defaultdict(set)
    for one in (one for counts in kernel.census.values() for one in counts):  # other cores may use other ids
        if isinstance(one, SetFlag | WaitFlag) and one.flag.kind is FlagKind.EVENT:
            members[one.where].add(one)
    for stream in kernel.first_streams:
        raised: defaultdict[Flag, deque[Where]] = defaultdict(deque)
        for each in flags(Body(stream.nodes)):
            if type(each) is SetFlag:
                raised[each.flag].append(each.where)
            elif raised[each.flag]:
                meetings.add((raised[each.flag].popleft(), each.where))
    joined: dict[Where, frozenset[Where]] = {}
    for pair in meetings:
        both = frozenset().union(*(joined.get(each, {each}) for each in pair))
        joined |= dict.fromkeys(both, both)
    return {frozenset(each for where in lines for each in members[where]) for lines in joined.values()}


def _candidates(kernel: RecordedKernel) -> list[frozenset[Instruction]]:
    """The costliest first. A helper's barrier is tried for all its callers at once, and then for each."""
    counts = {each: times for counts in kernel.census.values() for each, times in counts.items()}
    barriers = [each for each in counts if type(each) is Barrier and _by_hand(each)]
    by_line: defaultdict[SourceLine | Where, set[Instruction]] = defaultdict(set)
    for each in barriers:
        by_line[SourceLine(*each.where)].add(each)
        by_line[each.where].add(each)
    found: set[frozenset[Instruction]] = set(map(frozenset, by_line.values()))
    found |= {each for each in _flag_lines(kernel) if all(map(_by_hand, each))}

    def rank(some: frozenset[Instruction]) -> tuple[float, list[tuple[str, int]]]:
        # A barrier within one pipe shows no stall. It costs about the latency of an instruction.
        within = sum(counts[each] for each in some if type(each) is Barrier) * kernel.chip.vector_latency_cycles
        places = sorted((each.where[0], each.where[1]) for each in some)
        return -within - sum(kernel.cycles[each] for each in some), places

    return sorted(found, key=rank)


def _free_id(program: Program, kind: CoreKind, pair: PipePair) -> int:
    """Above those that queues may take, and used by no other flag."""
    streams = [stream for stream in program.streams if stream.core.kind is kind]
    queues = [(each.buffers, flags[0]) for each, flags in streams[0].placed.items() if flags]
    taken = sum(buffers for buffers, flag in queues if {flag.source, flag.target} == set(pair))
    used = {each.flag for each, _ in Program(streams).census() if type(each) is SetFlag}
    return next(number for number in count(taken) if Flag(*pair, number) not in used)


def _replacement(kernel: RecordedKernel, some: frozenset[Instruction], ids: dict[PipePair, int]) -> KernelEdit | None:
    """`some` go, and for each pair of pipes in `ids` a flag takes their place."""
    chains, first = frozenset(each.where for each in some), min(some, key=lambda each: each.where)
    if not (lines := kernel.reach.own_lines(chains)):
        return None
    everything = (each for counts in kernel.census.values() for each in counts)
    if set(lines) != {SourceLine(*each) for each in chains} and any(
        each.where in chains and each not in some for each in everything
    ):
        return None  # the helper whose call would go does more than order

    def change(each: Instruction) -> list[Instruction]:
        if each not in some:
            return [each]
        new: list[Instruction] = []
        for (earlier, later), number in ids.items():
            flag = Flag(earlier, later, number)
            pair = SetFlag(earlier, flag, each.where), WaitFlag(later, flag, each.where)
            new += [Barrier(later, each.where)] if earlier is later else pair
        return new

    statements = [text for pair in ids for text in source.ordering_statements(first.where, *pair, ids[pair])]
    call, title = (
        (source.BARRIER_CALL, NEEDLESS_BARRIER) if type(first) is Barrier else (source.FLAG_CALL, NEEDLESS_FLAG)
    )
    texts = [source.with_statements(line, call, statements) for line in lines]
    how = "delete it" + "".join(f", and {place(line)}" for line in lines[1:])
    if ids:
        title = WIDE_BARRIER
        how = "it need only make " + ", and ".join(f"{later.label} wait for {earlier.label}" for earlier, later in ids)
        how += "" if all(texts) else f": {' '.join(statements)}"
    edits = tuple(each for each in texts if each) if all(texts) else ()
    above = source.frames(first.where)
    callers = above[above.index(lines[0]) + 1 :] if len(chains) == 1 else ()
    return KernelEdit(title, lines[0], how, partial(substituted, change=change), edits, callers=callers)


def _weaken(kernel: RecordedKernel, safe: SafeEdits, some: frozenset[Instruction]) -> bool:
    """Take them out, and put back only the flags that the hazard checker then asks for."""
    kinds = [kind for kind, counts in kernel.census.items() if any(each in counts for each in some)]
    drains_all = all(type(each) is Barrier and each.pipe is Pipe.SCALAR for each in some)
    ids: dict[PipePair, int] = {}
    while (edit := _replacement(kernel, some, ids)) and (pairs := safe.unordered(edit)):
        if not drains_all or pairs <= ids.keys() or len(pairs | ids.keys()) > MAX_NARROWINGS:
            return False
        for pair in sorted(pairs - ids.keys()):
            ids[pair] = max(_free_id(safe.program, kind, pair) for kind in kinds)
            legal = all(has_event(kernel.chip, kind, *pair) for kind in kinds)
            if pair[0] is not pair[1] and not (legal and ids[pair] < kernel.chip.event_ids - RESERVED_EVENT_IDS):
                return False
    return edit is not None and safe.accept(edit)


def weaker_orderings(kernel: RecordedKernel, safe: SafeEdits) -> None:
    """Each is checked with those before it made, so of two barriers that do the same job one stays."""
    candidates, changed = _candidates(kernel), set[Instruction]()
    for some in candidates[:MAX_TRIED]:
        if not some & changed and _weaken(kernel, safe, some):
            changed |= some
    if rest := sum(not some & changed for some in candidates[MAX_TRIED:]):
        kernel.remarks.append(f"The {MAX_TRIED} costliest barriers and flags were tried, and {rest} more were not.")


def without_waits(kernel: RecordedKernel) -> Iterator[tuple[str, Program]]:
    """Programs that compute nonsense, and whose times bound what overlap can give."""

    def stripped(title: str, goes: Callable[[Instruction], bool]) -> Iterator[tuple[str, Program]]:
        if any(map(goes, kernel.cycles)):
            yield title, substituted(kernel.program, lambda each: [] if goes(each) else [each])

    def crosses(each: Instruction) -> bool:
        return isinstance(each, CrossSet | CrossWait)

    def orders(each: Instruction) -> bool:
        drains_all = type(each) is Barrier and each.pipe is Pipe.SCALAR
        return drains_all or crosses(each) or isinstance(each, SetFlag | WaitFlag)

    yield from stripped("no core waited for another", crosses)
    yield from stripped("no pipe ever waited", orders)
