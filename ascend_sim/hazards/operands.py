"""The regions that an instruction names: in local buffers, where they never move, and in global memory."""

from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.footprints import ViewLayout, contiguous, layout_of
from ascend_sim.hazards.regions import ByteRegion, TrackedMemory
from ascend_sim.isa.instructions import Instruction, ScalarWork, Vector, accesses
from ascend_sim.isa.program import Allocation, CoreStream, Program
from ascend_sim.isa.vector_ops import source_masks
from ascend_sim.isa.view import OWN_CORE, View

_GM = Space.GM
_MAX_REMEMBERED = 4096


class GlobalView(NamedTuple):
    base: int
    offset: int
    layout: ViewLayout
    writes: bool


def global_views(instruction: Instruction) -> list[GlobalView] | None:
    """Reads come first. None if the instruction has nothing to do with global memory, nor with Scalar's cache of it."""
    if type(instruction) is ScalarWork:
        if instruction.cleans == "all" or instruction.starts_block:
            return []
        if type(line := instruction.cleans) is View and line.space is _GM:
            return [GlobalView(line.base, line.address, contiguous(1), False)]
    return [
        GlobalView(view.base, view.address, layout_of(view), writes)
        for writes, views in zip((False, True), accesses(instruction))
        for view in views
        if view.space is _GM
    ] or None


def is_cached(instruction: Instruction) -> bool:
    """Whether it reaches global memory through Scalar's data cache."""
    return type(instruction) is ScalarWork and instruction.via != "uncached"


class NamedRegions(NamedTuple):
    reads: list[ByteRegion]
    writes: list[ByteRegion]
    """In the order of `accesses`. One in global memory has its layout, but no address."""
    local_reads: list[ByteRegion]
    local_writes: list[ByteRegion]
    in_bounds: bool
    in_global: list[GlobalView] | None


class RegionFinder:
    def __init__(self, program: Program, chip: Chip) -> None:
        self._program = program
        self._chip = chip
        self.buffers: dict[CoreStream, dict[Space, TrackedMemory]] = {stream: {} for stream in program.streams}
        self._operands: dict[CoreStream, dict[int, NamedRegions]] = {stream: {} for stream in program.streams}
        """By the instruction's id, which is quicker than its value and lasts as long as the program."""
        self._tensors: dict[Allocation | None, TrackedMemory] = {}
        self._global: dict[tuple[int, ViewLayout], ByteRegion] = {}
        self._anywhere = TrackedMemory("GM", _GM, 0)

    def operands(self, stream: CoreStream, instruction: Instruction) -> NamedRegions:
        known = self._operands[stream]
        if (operands := known.get(id(instruction))) is None:
            sources, targets = accesses(instruction)
            masks, mask = [None] * len(sources), None
            if type(instruction) is Vector:
                masks, mask = source_masks(instruction), instruction.mask  # type: ignore[assignment]
            reads = [self._region(stream, view, each) for view, each in zip(sources, masks)]
            writes = [self._region(stream, view, mask) for view in targets]
            local_reads, local_writes = ([each for each in side if each.memory.holder] for side in (reads, writes))
            local = local_reads + local_writes
            in_bounds = all(each.inside for each in local)
            operands = NamedRegions(reads, writes, local_reads, local_writes, in_bounds, global_views(instruction))
            if len(known) == _MAX_REMEMBERED:
                known.clear()
            if all(each.memory.holder is stream for each in local):
                known[id(instruction)] = operands
        return operands

    def _region(self, stream: CoreStream, view: View, mask: int | None) -> ByteRegion:
        if view.space is _GM:
            return self._anywhere.region((0, layout_of(view), None))
        memory = self.buffer(self._program.holder(stream, view.owner), view.space)
        memory.shared |= view.owner != OWN_CORE
        return memory.region((view.address, layout_of(view), mask))

    def buffer(self, stream: CoreStream, space: Space) -> TrackedMemory:
        buffers = self.buffers[stream]
        if space not in buffers:
            buffers[space] = TrackedMemory(space.upper(), space, self._chip.reach(space), stream)
            buffers[space].remembered = self._operands[stream]
        return buffers[space]

    def in_global(self, address: int, layout: ViewLayout) -> ByteRegion:
        if (region := self._global.get((address, layout))) is None:
            tensor = self._nearest_tensor(address)
            name, start, size = (tensor.name, tensor.address, tensor.size_bytes) if tensor else ("GM", 0, 0)
            if tensor not in self._tensors:
                self._tensors[tensor] = TrackedMemory(name, _GM, size)
                self._tensors[tensor].blank = start in self._program.blank
            region = self._global[address, layout] = self._tensors[tensor].region((address - start, layout, None))
        return region

    def _nearest_tensor(self, address: int) -> Allocation | None:
        """An address in the gap between two tensors has overrun one or underrun the other."""
        if not self._program.allocations:
            return None
        tensor = self._program.allocation_at(address)
        past = address - tensor.address - tensor.size_bytes
        return tensor if past < 0 else self._program.allocation_at(address + past)
