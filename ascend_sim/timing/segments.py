"""Cutting a routine into segments: stretches whose reads go to shared memory as one request."""

from collections.abc import Hashable, Iterator
from operator import is_
from typing import Any, NamedTuple

from ascend_sim.isa.program import Bases
from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES, Transfer
from ascend_sim.timing.lowering import CROSS_SET, CROSS_WAIT, READ, WRITE, Access, Job, Op, Piece, Routine
from ascend_sim.timing.memo import LEVELS, Memo, Outcome, Path, State, Step
from ascend_sim.timing.memory import Atom, Memory, Region
from ascend_sim.timing.records import LIMITS

LONGEST_PERIOD = 32
MOST_SEPARATE_WRITES = 8
FEW_READS, MOST_UNFORCED_READS = 2, 4
READS_PER_MERGE = 4000
"""Without need, a segment merges 2 to 4 reads, more in a longer run, whose start and end weigh less."""


class Passage:
    """A segment's effect from one state at one level: its steps' outcomes, end to end."""

    __slots__ = ("_paths", "advance", "parts", "posts", "read_end", "read_start", "state", "writes")

    def __init__(self, memo: Memo, segment: "Segment", state: State, level: int) -> None:
        self.parts: list[tuple[Outcome, float]] = []
        self.posts: list[tuple[Op, float, float, Any]] = []
        """Op, start, end, and a set's part and slot, or a write's number in the segment."""
        self._paths: dict[Hashable, Path] = {}
        self.writes = 0
        clock, read_start, self.read_end = 0.0, None, 0.0
        for part, step in enumerate(segment.steps):
            outcome = memo.outcome(step, state, level)
            self.parts.append((outcome, clock))
            if outcome.read_start is not None:
                read_start = clock + outcome.read_start if read_start is None else read_start
                self.read_end = clock + outcome.read_end
            # Pipes post in the order they get to run; a job lists its writes in program order.
            order = sorted(stamp[0] for op, _, _, stamp in outcome.posts if op.kind == WRITE) if outcome.posts else []
            for index, (op, start, end, stamp) in enumerate(outcome.posts):
                source = self.writes + order.index(stamp[0]) if op.kind == WRITE else (part, ~index)
                self.posts.append((op, clock + start, clock + end, source))
            self.writes += len(order)
            clock += outcome.advance
            state = outcome.state
        self.state, self.advance, self.read_start = state, clock, read_start or 0.0
        if segment.write:
            op, start, _, _ = self.posts[len(self.posts) // 2]
            self.posts, self.writes = [(op, start, self.posts[-1][2], 0)], 1

    def path(self, part: int, slot: int) -> Path:
        """The critical path from the start to a slot of one part."""
        if (path := self._paths.get((part, slot))) is None:
            shares, origin = [0.0] * len(LIMITS), slot
            for outcome, _ in reversed(self.parts[: part + 1 or None]):
                piece, origin = outcome.path(origin)
                shares = [total + share for total, share in zip(shares, piece)]
            path = self._paths[part, slot] = shares, origin
        return path


class Segment:
    """Shared by every place where the same steps recur."""

    __slots__ = ("passages", "read", "steps", "wait", "write")

    def __init__(self, steps: tuple[Step, ...], merges_writes: bool) -> None:
        self.steps = steps
        self.passages: dict[State, list[Passage | None]] = {}
        first = steps[0].ops[0]
        self.wait = first if first.kind == CROSS_WAIT else None
        transfers: dict[int, list[Transfer]] = {READ: [], WRITE: []}
        for step in steps:
            for op, cost in zip((op for op in step.ops if op.kind in transfers), step.costs):
                transfers[op.kind].append(cost)
        self.read = _combined(transfers[READ]) if transfers[READ] else None
        self.write = _combined(transfers[WRITE]) if merges_writes else None

    def passage(self, memo: Memo, state: State, level: int) -> Passage:
        if (row := self.passages.get(state)) is None:
            row = self.passages[state] = [None] * len(LEVELS)
        if (passage := row[level]) is None:
            passage = row[level] = Passage(memo, self, state, level)
        return passage


def _combined(reads: list[Transfer]) -> Transfer:
    size = sum(read.size_bytes for read in reads)
    return Transfer(
        port=sum(read.port for read in reads),
        latency=reads[-1].latency,
        size_bytes=size,
        line_bytes=sum(read.line_bytes for read in reads),
        miss_cycles_per_byte=sum(read.miss_cycles_per_byte * read.size_bytes for read in reads) / size,
        l2_cycles=sum(read.l2_cycles for read in reads),
        dram_cycles_per_byte=sum(read.dram_cycles_per_byte * read.size_bytes for read in reads) / size,
        bypassed_bytes=sum(read.bypassed_bytes for read in reads),
    )


def _period(pieces: list[Piece]) -> int:
    """After how many pieces most of a routine repeats itself."""
    sequences = [piece.ops for piece in pieces]
    for period in range(1, min(LONGEST_PERIOD, len(pieces) // 2) + 1):
        if 2 * sum(map(is_, sequences, sequences[period:])) >= len(pieces) - period:
            return period
    return 1


def _cut(routine: Routine, forced: int, unforced: int, line: int) -> Iterator[list[list[Piece]]]:
    """Segments of at least `forced` reads, each as its steps. Steps are whole periods, so that they recur."""
    period = _period(routine.pieces)
    shapes = [box.shape for piece in routine.pieces[: period + 1] for _, _, box in piece.accesses]
    # Rows shorter than a line miss in bursts, which merging would smooth out.
    bursty = any(shape.length < line and shape.runs > 1 for shape in shapes)
    reads = forced if bursty else max(forced, unforced)
    per_step = max(size for size in range(1, period + 1) if period % size == 0 and size <= 1.5 * reads)
    per_segment = max(1, round(reads / per_step))
    segment: list[list[Piece]] = [[]]
    count = 0
    for piece in routine.pieces:
        kind = piece.ops[0].kind
        if segment[0] and (kind == CROSS_WAIT or (kind == READ and count == per_step * per_segment)):
            yield segment
            segment, count = [[]], 0
        elif kind == READ and count and count % per_step == 0:
            segment.append([])
        segment[-1].append(piece)
        count += kind == READ
    yield segment


def _merged(accesses: list[Access], writes: bool) -> dict[int, list[Region]]:
    """Regions read or written, by base number, with each joined to the one before where they adjoin."""
    by_base: dict[int, list[Region]] = {}
    for base, offset, box in accesses:
        shape = box.shape
        if shape.writes != writes or shape.bypass:
            continue
        regions = by_base.setdefault(base, [])
        region = offset, shape.runs, shape.length, shape.pitch
        if regions:
            start, runs, length, pitch = regions[-1]
            if runs == shape.runs and offset == start + length and (runs == 1 or pitch == shape.pitch):
                regions.pop()
                region = start, runs, length + shape.length, pitch
            elif (length, pitch) == (shape.length, shape.pitch) and offset == start + runs * pitch:
                regions.pop()
                region = start, runs + shape.runs, length, pitch
        regions.append(region)
    return by_base


class _Outline(NamedTuple):
    """A routine cut up. `steps` and each list in `reads` have one entry per segment."""

    steps: list[list[list[Piece]]]
    reads: dict[int, list[list[Region]]]
    writes: dict[int, list[Access] | tuple[int, list[Region]]]
    """By segment: each write, or the base and regions of all as one."""
    phased: list[int]
    """The bases that it uses."""


Itinerary = tuple[list[Segment], list[list[list[Atom]]], list[tuple[Transfer, list[Atom]]]]
"""A job's segments; for each operand the atoms that each segment reads; and its writes, in program order."""


class Planner:
    def __init__(self, memory: Memory, reads: int, segments: int) -> None:
        self._memory = memory
        self._forced = max(1, reads // segments)
        self._unforced = min(MOST_UNFORCED_READS, max(FEW_READS, reads // READS_PER_MERGE))
        self._outlines: dict[Routine, _Outline] = {}
        self._steps: dict[Hashable, Step] = {}
        self._segments: dict[Hashable, Segment] = {}
        self._by_phase: dict[Hashable, list[Segment]] = {}
        self._columns: dict[Hashable, list[list[Atom]]] = {}

    def itinerary(self, job: Job) -> Itinerary:
        routine, bases = job
        if (outline := self._outlines.get(routine)) is None:
            outline = self._outlines[routine] = self._outline(routine)
        phases = routine, *[bases[base] % LARGEST_REQUEST_BYTES for base in outline.phased]
        if (segments := self._by_phase.get(phases)) is None:
            segments = self._by_phase[phases] = [
                self._segment(steps, bases, isinstance(outline.writes.get(index), tuple))
                for index, steps in enumerate(outline.steps)
            ]
        memory, columns = self._memory, []
        for base, regions in outline.reads.items():
            address = bases[base]
            if (column := self._columns.get((routine, base, address))) is None:
                column = self._columns[routine, base, address] = [memory.atoms_of(address, each) for each in regions]
            columns.append(column)
        writes = []
        for index, stores in outline.writes.items():
            if isinstance(stores, list):
                writes += [memory.target(box, bases[base] + offset) for base, offset, box in stores]
            elif cost := segments[index].write:
                writes.append((cost, memory.atoms_of(bases[stores[0]], stores[1])))
        return segments, columns, writes

    def _outline(self, routine: Routine) -> _Outline:
        steps = list(_cut(routine, self._forced, self._unforced, self._memory.line))
        reads: dict[int, list[list[Region]]] = {}
        writes: dict[int, list[Access] | tuple[int, list[Region]]] = {}
        for index, segment in enumerate(steps):
            accesses = [access for step in segment for piece in step for access in piece.accesses]
            for base, regions in _merged(accesses, writes=False).items():
                if base not in reads:
                    reads[base] = [[] for _ in steps]
                reads[base][index] = regions
            if stores := [access for access in accesses if access[2].shape.writes]:
                written = _merged(stores, writes=True) if len(stores) > MOST_SEPARATE_WRITES else {}
                signals = any(op.kind == CROSS_SET for step in segment for piece in step for op in piece.ops)
                writes[index] = written.popitem() if len(written) == 1 and not signals else stores
        phased = sorted({access[0] for piece in routine.pieces for access in piece.accesses})
        return _Outline(steps, reads, writes, phased)

    def _segment(self, steps: list[list[Piece]], bases: Bases, merges_writes: bool) -> Segment:
        found = []
        for pieces in steps:
            costs = tuple([box.cost(bases[base] + offset) for piece in pieces for base, offset, box in piece.accesses])
            key = *[id(piece.ops) for piece in pieces], costs
            if (step := self._steps.get(key)) is None:
                step = self._steps[key] = Step(tuple(op for piece in pieces for op in piece.ops), costs)
            found.append(step)
        if (segment := self._segments.get(identity := (merges_writes, *found))) is None:
            segment = self._segments[identity] = Segment(tuple(found), merges_writes)
        return segment
