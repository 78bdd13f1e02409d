"""Following bytes that nobody wrote. They may be copied and computed with, but not stored or read by Scalar."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Space
from ascend_sim.hazards import gemv, marks
from ascend_sim.hazards.marks import COMPUTED, DOUBTFUL, ORIGINS, PADDING, UNWRITTEN, WRITTEN, Marks
from ascend_sim.hazards.regions import Access, ByteRegion, TrackedMemory
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.instructions import Mmad, Move, ScalarWork, Vector
from ascend_sim.isa.location import Where, place, without_callers
from ascend_sim.isa.program import Program
from ascend_sim.isa.stores import copies_to_global

PackedMarks = tuple[bytes, bytes]
"""A buffer's marks as runs: their values, and their lengths."""


@dataclass(eq=False)
class _Story:
    """How unwritten bytes came to be where they are."""

    text: str
    access: Access

    def __str__(self) -> str:
        return f"; they {self.text} at {place(site(self.access.lane, self.access.tick).where)}"


class _Missing(NamedTuple):
    """The unwritten bytes of one operand."""

    space: Space
    size_bytes: int
    start: int
    end: int
    story: _Story | None

    def __str__(self) -> str:
        span = byte_range(self.start, self.end)
        return f"{self.size_bytes:,} bytes that nothing has written, among {span} of {self.space.upper()}"


class _FirstUse(NamedTuple):
    """The first computation on some unwritten bytes, which is where the fault lies if its result is stored."""

    access: Access
    missing: _Missing


class Unwritten:
    def __init__(self, program: Program, tally: Tally) -> None:
        self._program, self._tally = program, tally
        self._certain: set[Hashable] = set()
        """The faults that hold whatever the data."""
        self._marks: dict[TrackedMemory, Marks] = {}
        self._packed: dict[TrackedMemory, PackedMarks] = {}
        """For the buffers that have not changed since they were packed."""
        self._numbers: dict[Hashable, int] = {}
        self._origins: list[_Story | _FirstUse | None] = [None]
        """By number."""

    def check(self, access: Access, reads: list[ByteRegion], writes: list[ByteRegion]) -> None:
        instruction, spoilt = access.instruction, False
        for region in reads:
            if not region.written and not self._is_written(region):
                spoilt = True
        if type(instruction) is Move:
            if spoilt or instruction.padding:
                self._copy(access, instruction, reads, writes)
                return
        elif spoilt and type(instruction) is ScalarWork:
            if instruction.reads and instruction.reads.rows * instruction.reads.cols == 1:  # a dump may show anything
                self._report(access, reads[0], "reads")
        elif type(instruction) is Vector and marks.keeps_rest(instruction) and writes[0].inside:
            self._update(access, instruction, reads, writes[0])
            return
        elif spoilt and writes[0].inside:
            assert isinstance(instruction, Mmad | Vector)
            self._compute(access, instruction, reads, writes[0])
            writes = writes[1:]
        elif type(instruction) is Vector and instruction.op == "scratch" and writes[0].inside:
            story = self._story("were overwritten as scratch by the call", access)
            self._put(writes[0], np.full(writes[0].footprint.elements.shape, story, np.uint16))
            return
        for region in writes:
            if not region.inside or not (region.written or self._is_written(region)):
                self._fill(region)
                self._mark_padding(access, region)

    def forget(self, memory: TrackedMemory) -> None:
        """Nothing in it counts as written any more."""
        self._marks.pop(memory, None)
        self._changed(memory)

    def packed(self, memory: TrackedMemory) -> PackedMarks:
        if memory not in self._packed:
            known = self._bytes(memory)
            starts = np.flatnonzero(np.r_[True, known[1:] != known[:-1]][: len(known)])
            self._packed[memory] = known[starts].tobytes(), np.diff(starts, append=len(known)).tobytes()
        return self._packed[memory]

    def unpack(self, memory: TrackedMemory, packed: PackedMarks) -> None:
        if self._packed.get(memory) != packed:
            self._marks[memory] = np.frombuffer(packed[0], np.uint16).repeat(np.frombuffer(packed[1], np.intp))
            self._changed(memory)
            self._packed[memory] = packed

    def _changed(self, memory: TrackedMemory) -> None:
        self._packed.pop(memory, None)
        for region in memory.regions.values():
            region.written = not region.neighbours

    def _bytes(self, memory: TrackedMemory) -> Marks:
        if memory not in self._marks:
            self._marks[memory] = np.zeros(memory.size_bytes, np.uint16)
        return self._marks[memory]

    def _is_written(self, region: ByteRegion) -> bool:
        region.written = int(self._bytes(region.memory)[region.start :][region.footprint.index].min()) == WRITTEN
        return region.written

    def _fill(self, region: ByteRegion) -> None:
        if region.memory.space is Space.GM:
            return
        known = self._bytes(region.memory)
        self._packed.pop(region.memory, None)
        if not region.inside:
            known[max(0, region.start) : max(0, region.end)] = WRITTEN
        elif region.footprint.starts:
            known[region.start :][region.footprint.index] = WRITTEN
        region.written = True

    def _elements(self, region: ByteRegion) -> Marks:
        """The mark of each element. One that a mask leaves out counts as written."""
        shape = region.footprint
        result = np.full(shape.elements.shape, WRITTEN, np.uint16)
        if not region.written:
            known, places = self._bytes(region.memory), region.address + shape.elements[:, shape.columns]
            result[:, shape.columns] = np.min([known[byte:][places] for byte in range(shape.element_bytes)], axis=0)
        return result

    def _put(self, target: ByteRegion, elements: Marks) -> None:
        """Where several elements share a place, as in a sum over repeats, the gravest mark stays."""
        self._fill(target)
        shape, known = target.footprint, self._bytes(target.memory)
        elements = elements[:, shape.columns]
        spoilt = elements != WRITTEN
        places = target.address + shape.elements[:, shape.columns][spoilt]
        for byte in range(shape.element_bytes):
            np.minimum.at(known[byte:], places, elements[spoilt])
        for region in target.neighbours:
            region.written = False

    def _number(self, key: Hashable, origin: _Story | _FirstUse) -> int:
        if key not in self._numbers and len(self._origins) < ORIGINS - 1:
            self._numbers[key] = len(self._origins)
            self._origins.append(origin)
        return self._numbers.get(key, 0)

    def _story(self, text: str, access: Access) -> int:
        return self._number((text, access.instruction.where), _Story(text, access))

    def _copy(self, access: Access, move: Move, reads: list[ByteRegion], writes: list[ByteRegion]) -> None:
        for region in reads[len(writes) :]:  # quant words
            if not region.written:
                self._report(access, region, "reads")
        garbage = move.padding is not None and move.padding.fill == "garbage"
        for source, target in zip(reads, writes):
            if move.dst.space is Space.GM:
                if not source.written:
                    self._report(access, source, "stores to global memory", self._fills_only_scratch(move.where))
            elif target.inside and (garbage or not source.written):
                self._put(target, self._copied(access, move, source, garbage))
            elif not target.written or not target.inside:
                self._fill(target)

    def _copied(self, access: Access, move: Move, source: ByteRegion, garbage: bool) -> Marks:
        moved = self._elements(source)
        if not source.written:
            moved[moved == UNWRITTEN] = self._story(f"came unwritten from {source.memory.name} with the copy", access)
        if move.im2col:
            moved = move.im2col.pick(moved, WRITTEN)
        moved = moved.T if move.transpose else moved
        around = self._story("are padding, with no is_pad, of the copy", access) if garbage else WRITTEN
        result = np.full((move.dst.rows, move.dst.cols), around, np.uint16)
        left = move.padding.left if move.padding else 0
        result[: moved.shape[0], left : left + moved.shape[1]] = moved
        return result

    def _compute(self, access: Access, instruction: Mmad | Vector, reads: list[ByteRegion], target: ByteRegion) -> None:
        lanewise = isinstance(instruction, Vector) and marks.is_lanewise(instruction)
        operands = [self._operand(access, region, lanewise and not region.footprint.repeats) for region in reads]
        if isinstance(instruction, Mmad):
            self._put(target, marks.through_mmad(instruction, operands))
        else:
            self._put(target, marks.through_vector(instruction, operands))
            self._mark_padding(access, target)

    def _update(self, access: Access, vector: Vector, reads: list[ByteRegion], target: ByteRegion) -> None:
        """The data decide which elements change, so those that were not written before are in doubt."""
        if not reads or ((target.written or self._is_written(target)) and all(each.written for each in reads)):
            return
        old = self._elements(target)
        old[old < COMPUTED] = self._story("may have been left as they were by the call", access)
        new = marks.through_vector(vector, [self._operand(access, region, False) for region in reads])
        self._put(target, marks.in_doubt(np.minimum(np.where(old == WRITTEN, old, old % ORIGINS), new)))

    def _operand(self, access: Access, region: ByteRegion, keeps_lanes: bool) -> Marks:
        """Padding stays padding only while it stays in its lane."""
        elements = self._elements(region)
        fresh = elements < COMPUTED
        if not keeps_lanes:
            fresh |= (elements >= PADDING) & (elements != WRITTEN)
        if fresh.any():
            missing = self._missing(region, elements, fresh)
            key = access.instruction.where, missing
            elements[fresh] = COMPUTED + self._number(key, _FirstUse(access, missing))
        return elements

    def _missing(self, region: ByteRegion, elements: Marks, chosen: NDArray[np.bool_]) -> _Missing:
        places, size = np.unique(region.address + region.footprint.elements[chosen]), region.footprint.element_bytes
        story = self._origins[elements[chosen][0] % ORIGINS]
        assert not isinstance(story, _FirstUse)
        return _Missing(region.memory.space, len(places) * size, int(places[0]), int(places[-1]) + size, story)

    def _mark_padding(self, access: Access, target: ByteRegion) -> None:
        instruction = access.instruction
        narrow = type(instruction) is ScalarWork or (type(instruction) is Vector and marks.is_narrow(instruction))
        if narrow and target.inside and target.footprint.starts:
            blocks = self._bytes(target.memory).reshape(-1, BLOCK_BYTES)
            touched = np.arange(target.start, target.end)[target.footprint.index] // BLOCK_BYTES
            if (untouched := blocks[touched] < COMPUTED).any():
                padding = PADDING + self._story("fill the 32-byte block of what was written", access)
                blocks[touched] = np.where(untouched, padding, blocks[touched])

    def _report(self, access: Access, region: ByteRegion, verb: str, to_scratch: bool = False) -> None:
        """One count for each faulty line whose bytes arrive here. Lesser marks wait until the errors are mended."""
        elements = self._elements(region)
        if type(access.instruction) is ScalarWork and elements.min() >= PADDING:
            elements %= ORIGINS  # nothing forces Scalar to read padding
        errors = elements.min() < DOUBTFUL
        faults: dict[Hashable, int] = {}
        for mark in np.unique(elements[elements < (DOUBTFUL if errors else WRITTEN)]).tolist():
            origin = self._origins[mark % ORIGINS]
            used, space = access, region.memory.space
            if isinstance(origin, _FirstUse):
                used, space = origin.access, origin.missing.space
            faults.setdefault((without_callers(used.instruction.where), space, errors or mark // ORIGINS), mark)
        for key, mark in faults.items():
            explain = partial(self._explain, access, region, verb, elements, mark)
            core = access.lane.stream.core
            fault = self._tally.add("uninitialized", key, core, explain, "error" if errors else "warning")
            if not (to_scratch or DOUBTFUL <= mark < PADDING):
                self._certain.add(key)
            fault.doubt = key not in self._certain

    def _fills_only_scratch(self, line: Where) -> bool:
        return bool(self._program.scratch) and line not in self._output_lines

    @cached_property
    def _output_lines(self) -> set[Where]:
        """Those that store to a tensor which outlives the launch."""
        program = self._program
        return {
            move.where
            for move, address in copies_to_global(program)
            if program.allocation_at(address).address not in program.scratch
        }

    def _explain(self, access: Access, region: ByteRegion, verb: str, elements: Marks, mark: int) -> tuple[Where, str]:
        origin, outcome = self._origins[mark % ORIGINS], ""
        if isinstance(origin, _FirstUse):
            reaches = "may reach" if mark >= DOUBTFUL else "reaches"
            goal = "global memory" if verb != "reads" else access.lane.pipe.label
            outcome = f"; what it computes from them {reaches} {goal} at {site(access.lane, access.tick)}"
            access, missing, verb = origin.access, origin.missing, "reads"
        else:
            missing = self._missing(region, elements, elements < COMPUTED if mark < COMPUTED else elements == mark)
        lane, here = access.lane, site(access.lane, access.tick)
        return here.where, (
            f"{lane.pipe.label} of {lane.stream.core} {verb} {missing}, at {here}{missing.story or ''}{outcome};"
            f" {_remedy(access, missing.space, mark)}"
        )


def _remedy(access: Access, space: Space, mark: int) -> str:
    if mark >= PADDING:
        return "that is harmless if nothing reads them; data_copy_pad stores the result alone"
    if mark >= DOUBTFUL:
        return "write them first, unless the mask, the indices or the count leave them out"
    if type(mmad := access.instruction) is not Mmad:
        return "write them first, or check the counts and strides on the way here"
    if space is Space.L0A and gemv.is_gemv(mmad):
        return gemv.ADVICE
    if space is Space.L0C:
        return "the first Mmad of a tile needs cmatrix_init_val=True"
    return "check m, n and k, and work out fractal offsets and strides from the padded sizes"
