"""The machine's results in less time: each segment is studied once, however often it runs."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Instruction, Move, Vector
from ascend_sim.isa.program import Bases, CoreStream, Program
from ascend_sim.isa.view import View
from ascend_sim.numerics.batches import BatchStep, batch_steps, evenly_spaced, most_cores
from ascend_sim.numerics.formats import Array, decode
from ascend_sim.numerics.lazy import ArrayWindow
from ascend_sim.numerics.machine import Machine, padded
from ascend_sim.numerics.memories import POISON, GlobalMemory, LocalBuffer, OutOfBounds
from ascend_sim.numerics.origins import Copy
from ascend_sim.numerics.segments import VECTOR_SPACES, OutOfOrder, Scheduler, Segment, Turn
from ascend_sim.numerics.strided import peek_codes, write_codes
from ascend_sim.numerics.traces import TRACED_SPACES, Fetch, Multiply, Place, Tracer, is_split
from ascend_sim.numerics.vector import selected

RUNS_TO_TRACE = 32
"""Tracing a copy from L1 costs about as much as running it this often."""
RUNS_TO_BATCH = 4
"""The same for finding out whether cores can run an instruction together."""
_GM = Space.GM
_NO_WINDOW = ArrayWindow(np.empty((0, 0)), 0, 0)


class _Cores(NamedTuple):
    """Those of a batch: `len(streams)` of the program's streams, `step` apart from the `first`."""

    streams: list[CoreStream]
    bases: list[Bases]
    first: int
    step: int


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
        self._numbers: dict[CoreStream, int] = {}
        """The streams that may run in batches."""
        self._bytes: dict[Space, Array] = {}
        """Their buffers, end to end."""
        self._unpacked: set[LocalBuffer] = set()
        self._widths: dict[Segment, int] = {}
        self._steps: dict[tuple[Segment, int], list[tuple[Instruction, list[BatchStep] | None]]] = {}

    def run(self) -> list[Finding]:
        try:
            turns = Scheduler(self._program).turns()
        except OutOfOrder:
            return super().run()
        runs: Counter[Segment] = Counter()
        for turn in turns:
            runs[turn.segment] += len(turn.streams)
        batched = {segment for segment, count in runs.items() if segment.vector_only and count >= RUNS_TO_BATCH}
        self._share_buffers({stream for turn in turns if turn.segment in batched for stream in turn.streams})
        tracing = _pays_to_trace(runs)
        with np.errstate(all="ignore"):
            for turn in turns:
                if turn.segment in batched:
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
                elif type(step) is Place:
                    move = step.move
                    self._place(stream, move.dst, slots[step.slot], move.src.rows, move.src.cols, move.transpose)
                else:
                    self.execute(stream, step, bases)  # type: ignore[arg-type]
        except OutOfBounds as error:
            raise error.as_fault(stream, step[0]) from None  # type: ignore[index]
        self._deferred[stream] = trace.deferred, [_NO_WINDOW if slot < 0 else slots[slot] for slot in trace.slots]

    def _share_buffers(self, streams: set[CoreStream]) -> None:
        self._numbers = {each: index for index, each in enumerate(filter(streams.__contains__, self._program.streams))}
        for space in VECTOR_SPACES:
            rows = np.full((len(streams), self._chip.capacity(space)), POISON, np.uint8)
            self._bytes[space] = rows.reshape(-1)
            for stream, row in zip(self._numbers, rows):
                self._buffers[stream, space] = LocalBuffer(space.upper(), len(row), row, self._unpacked)

    def _run_together(self, turn: Turn) -> None:
        segment = turn.segment
        widest = self._widths.get(segment) or self._widths.setdefault(segment, most_cores(segment.instructions))
        numbers = [self._numbers[stream] for stream in turn.streams]
        for at, count, step in evenly_spaced(numbers, widest):
            cores = _Cores(turn.streams[at : at + count], turn.bases[at : at + count], numbers[at], step)
            if (steps := self._steps.get((segment, count))) is None:
                steps = [(each, batch_steps(each, count, self._chip)) for each in segment.instructions]
                self._steps[segment, count] = steps
            for instruction, together in steps:
                if together is None:
                    for stream, bases in zip(cores.streams, cores.bases):
                        self.execute(stream, instruction, bases)
                    continue
                while self._unpacked:
                    self._unpacked.pop().packed()
                for each, stacked in together:
                    if stacked:
                        self._compute_together(cores, each, stacked)  # type: ignore[arg-type]
                    else:
                        self._copy_together(cores, each)  # type: ignore[arg-type]

    def _peek(self, cores: _Cores, view: View) -> Array:
        memory, size = self._bytes[view.space], self._chip.capacity(view.space)
        return peek_codes(memory, cores.first * size + view.address, view, len(cores.streams), cores.step * size)

    def _write(self, cores: _Cores, view: View, codes: Array) -> None:
        memory, size = self._bytes[view.space], self._chip.capacity(view.space)
        write_codes(memory, cores.first * size + view.address, view, codes, len(cores.streams), cores.step * size)

    def _compute_together(self, cores: _Cores, vector: Vector, stacked: Vector) -> None:
        dst = vector.dst
        codes = self.compute(stacked, [decode(self._peek(cores, view), view.dtype, False) for view in vector.sources])
        if vector.mask is not None:
            codes = np.where(selected(vector.mask, dst.cols), codes, self._peek(cores, dst))
        self._write(cores, dst, codes)

    def _copy_together(self, cores: _Cores, move: Move) -> None:
        dst, src = move.dst, move.src
        outside = dst if dst.space is _GM else src if src.space is _GM else None
        addresses = [bases[outside.base] + outside.address if outside else 0 for bases in cores.bases]
        for at, count, step in evenly_spaced(addresses, len(addresses)):
            some = _Cores(cores.streams[at : at + count], [], cores.first + at * cores.step, cores.step)
            if outside and not self._memory.holds(outside, addresses[at], addresses[at + count - 1]):
                for stream, bases in zip(some.streams, cores.bases[at:]):
                    self.execute(stream, move, bases)
                continue
            codes = self._memory.peek(src, addresses[at], count, step) if src is outside else self._peek(some, src)
            codes = padded(codes, dst, move.padding) if move.padding else codes
            if dst is outside:
                self._overflows.stored(codes, dst.dtype)
                self._memory.write(dst, addresses[at], codes, count, step)
            else:
                self._write(some, dst, codes)
