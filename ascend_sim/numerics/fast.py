"""The machine's results in less time: each segment is studied once, however often it runs."""

from collections import Counter
from functools import cache

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Space, round_up
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Instruction, Move, Vector
from ascend_sim.isa.program import Bases, CoreStream, Program
from ascend_sim.numerics.batches import Batch, BatchStep, batch_steps, evenly_spaced, most_cores, places_in_row
from ascend_sim.numerics.formats import Array, decode
from ascend_sim.numerics.lazy import ArrayWindow
from ascend_sim.numerics.local_buffers import LocalBuffer, local_poison
from ascend_sim.numerics.machine import Machine, padded
from ascend_sim.numerics.memories import GlobalMemory, OutOfBounds
from ascend_sim.numerics.origins import Copy
from ascend_sim.numerics.rounds import RoundFinder
from ascend_sim.numerics.segments import OutOfOrder, Rounds, Scheduler, Segment, SegmentTurn
from ascend_sim.numerics.traces import TRACED_SPACES, Fetch, LateLoad, Multiply, Tracer, is_split
from ascend_sim.numerics.vector import selected

RUNS_TO_TRACE = 32
"""Tracing a copy from L1 costs about as much as running it this often."""
RUNS_TO_BATCH = 4
"""The same for finding out whether cores can run an instruction together."""
SPARE_BYTES = 1 << 22
"""For the buffers of rounds that run together."""
_ROW_GAP = 320
"""Bytes between two cores' buffers. At a round distance, they would compete for the same lines of the host's cache."""
_NO_WINDOW = ArrayWindow(np.empty((0, 0)), 0, 0)


def _pays_to_trace(runs: Counter[Segment]) -> bool:
    if any(segment.foreign & TRACED_SPACES for segment in runs):
        return False  # another core could not see the copies that are put off
    splits = {segment: [*filter(is_split, segment.instructions)] for segment in runs if not segment.vector_only}
    distinct = {(move.dst, move.src) for moves in splits.values() for move in moves}  # type: ignore[union-attr]
    return sum(len(moves) * runs[segment] for segment, moves in splits.items()) >= RUNS_TO_TRACE * len(distinct)


class FastMachine(Machine):
    """It may add up a product in another order than `Machine` does, and resolve a race another way."""

    def __init__(self, program: Program, chip: Chip, memory: GlobalMemory, saturating: bool = True) -> None:
        super().__init__(program, chip, memory, False, saturating)
        self._tracer = Tracer(chip)
        self._deferred: dict[CoreStream, tuple[tuple[Copy, ...], list[ArrayWindow]]] = {}
        self._places = places_in_row(chip)
        self._row_bytes = self._places[Space.UB] + chip.reach(Space.UB) + _ROW_GAP
        self._rows: Array = np.empty((0, self._row_bytes), np.uint8)
        """The buffers of the streams that may run in batches."""
        self._numbers: dict[CoreStream, int] = {}
        """Their rows."""
        self._spare = np.empty(max(SPARE_BYTES, 2 * chip.ub_bytes), np.uint8)
        self._batches: dict[tuple[bool, int, int, int], Batch] = {}
        self._unpacked: set[LocalBuffer] = set()
        self._width = cache(lambda segment: most_cores(segment.instructions))
        self._steps: dict[tuple[Segment, int], list[tuple[Instruction, list[BatchStep] | None]]] = {}

    def run(self) -> list[Finding]:
        cores = sum(stream.core.kind is not CoreKind.CUBE for stream in self._program.streams)
        finder = RoundFinder(self._chip, self._memory, cores)
        try:
            turns = Scheduler(self._program, finder.gather).turns()
        except OutOfOrder:
            return super().run()
        runs: Counter[Segment] = Counter()
        for turn in turns:
            if isinstance(turn, SegmentTurn):
                runs[turn.segment] += len(turn.streams)
        batched = {segment for segment, count in runs.items() if segment.vector_only and count >= RUNS_TO_BATCH}
        sharing: set[CoreStream] = set()
        for turn in turns:
            sharing.update(
                turn[:1] if not isinstance(turn, SegmentTurn) else turn.streams if turn.segment in batched else ()
            )
        self._share_buffers(sharing)
        tracing = _pays_to_trace(runs)
        with np.errstate(all="ignore"):
            for turn in turns:
                if not isinstance(turn, SegmentTurn):
                    self._run_rounds(*turn, finder)
                elif turn.segment in batched:
                    self._run_together(turn)
                elif tracing and not turn.segment.vector_only:
                    self._run_trace(turn.streams[0], turn.segment, turn.bases[0])
                else:
                    for stream, bases in zip(turn.streams, turn.bases):
                        for instruction in turn.segment.instructions:
                            self.execute(stream, instruction, bases)
        return self._overflows.notes()

    def _run_trace(self, stream: CoreStream, segment: Segment, bases: Bases) -> None:
        deferred, slots = self._deferred.get(stream) or ((), [])
        trace = self._tracer.trace(deferred, segment)
        try:
            for step in trace.steps:
                if type(step) is Fetch:
                    source = step.move.src
                    slots.append(self._memory.read(source, bases[source.base] + source.address))
                elif type(step) is Multiply:
                    mmad, a, b = step
                    self._mmad(stream, mmad, a and a.part.of(slots[a.slot]), b and b.part.of(slots[b.slot]))
                elif type(step) is LateLoad:
                    move = step.move
                    self._place(stream, move.dst, slots[step.slot], move.src.rows, move.src.cols, move.transpose)
                else:
                    self.execute(stream, step, bases)  # type: ignore[arg-type]
        except OutOfBounds as error:
            raise error.as_fault(stream, step[0]) from None  # type: ignore[index]
        self._deferred[stream] = trace.deferred, [_NO_WINDOW if slot < 0 else slots[slot] for slot in trace.slots]

    def _share_buffers(self, streams: set[CoreStream]) -> None:
        self._numbers = {each: index for index, each in enumerate(filter(streams.__contains__, self._program.streams))}
        self._rows = np.full((len(streams), self._row_bytes), local_poison.get(), np.uint8)
        for stream, row in zip(self._numbers, self._rows):
            for space, start in self._places.items():
                own = row[start : start + self._chip.reach(space)]
                self._buffers[stream, space] = LocalBuffer(space.upper(), len(own), own, self._unpacked)

    def _batch(self, spare: bool, start: int, count: int, step: int) -> Batch:
        if (batch := self._batches.get(key := (spare, start, count, step))) is None:
            memory = self._spare if spare else self._rows.reshape(-1)
            batch = self._batches[key] = Batch(memory, self._places, start, count, step)
        return batch

    def _pack(self) -> None:
        while self._unpacked:
            self._unpacked.pop().packed()

    def _run_together(self, turn: SegmentTurn) -> None:
        numbers, size = [self._numbers[stream] for stream in turn.streams], self._row_bytes
        for at, count, step in evenly_spaced(numbers, self._width(turn.segment)):
            batch = self._batch(False, numbers[at] * size, count, step * size)
            self._run_batch(batch, turn.segment, turn.streams[at : at + count], turn.bases[at : at + count])

    def _run_rounds(self, stream: CoreStream, rounds: Rounds, finder: RoundFinder) -> None:
        """Each round gets a copy of the core's buffers, and the core keeps what each segment's last round wrote."""
        self._pack()
        for segment, bases in rounds.bases.items():
            use = finder.use(segment)
            assert use
            used = (use.inputs | use.written).bit_length()
            own, size = self._rows[self._numbers[stream], :used], round_up(used, 64) + _ROW_GAP
            width = max(1, min(self._width(segment), len(bases), SPARE_BYTES // size))
            spare = self._spare[: width * size].reshape(width, size)[:, :used]
            if use.inputs:
                spare[:] = own
            for at in range(0, len(bases), width):
                some = bases[at : at + width]
                self._run_batch(self._batch(True, 0, len(some), size), segment, [], some)
            bits = np.frombuffer(use.written.to_bytes(used // 8 + 1, "little"), np.uint8)
            np.copyto(own, spare[len(some) - 1], where=np.unpackbits(bits, count=used, bitorder="little").view(bool))

    def _run_batch(self, batch: Batch, segment: Segment, streams: list[CoreStream], bases: list[Bases]) -> None:
        """What cannot run together runs on each of the `streams`. Rounds have nothing of that kind."""
        if (steps := self._steps.get((segment, batch.count))) is None:
            steps = [(each, batch_steps(each, batch.count, self._chip)) for each in segment.instructions]
            self._steps[segment, batch.count] = steps
        for instruction, together in steps:
            if together is None:
                for stream, own in zip(streams, bases, strict=True):
                    self.execute(stream, instruction, own)
                continue
            self._pack()
            for each, stacked in together:
                if isinstance(each, Vector):
                    self._compute_together(batch, each, stacked)
                else:
                    self._copy_together(batch, each, streams, bases)

    def _compute_together(self, batch: Batch, vector: Vector, stacked: Vector | None) -> None:
        dst, operands = vector.dst, [decode(batch.peek(view), view.dtype, False) for view in vector.sources]
        if stacked:
            codes = self.compute(stacked, operands)
        else:
            by_core = zip(*(each.reshape(batch.count, -1, each.shape[1]) for each in operands))
            codes = np.concatenate([self.compute(vector, list(own)) for own in by_core])
        if vector.mask is not None:
            codes = np.where(selected(vector.mask, dst.cols), codes, batch.peek(dst))
        batch.write(dst, codes)

    def _copy_together(self, batch: Batch, move: Move, streams: list[CoreStream], bases: list[Bases]) -> None:
        dst, src, outside = move.dst, move.src, move.global_view
        addresses = [each[outside.base] + outside.address for each in bases] if outside else [0] * batch.count
        for at, count, step in evenly_spaced(addresses, batch.count):
            if outside and not self._memory.holds(outside, addresses[at], addresses[at + count - 1]):
                for stream, own in zip(streams[at : at + count], bases[at : at + count], strict=True):
                    self.execute(stream, move, own)
                continue
            some = batch.part(at, count)
            codes = self._memory.peek(src, addresses[at], count, step) if src is outside else some.peek(src)
            codes = padded(codes, dst, move.padding) if move.padding else codes
            if dst is outside:
                self._overflows.stored(codes, dst.dtype)
                self._memory.write(dst, addresses[at], codes, count, step)
            else:
                some.write(dst, codes)
