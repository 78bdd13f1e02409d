"""Memory as the distinct regions that instructions name, each linked once to those it shares bytes with."""

from collections.abc import Hashable, Iterator

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.clocks import Clock, PipeLane
from ascend_sim.hazards.footprints import Footprint, contiguous, footprint, layout_of, overlap
from ascend_sim.isa.instructions import Instruction
from ascend_sim.isa.program import Allocation, Bases, CoreStream, Program
from ascend_sim.isa.view import OWN_CORE, View

_GM = Space.GM
_SMALLEST_BUCKET_BITS = 6


class Access(Struct, gc=False):
    lane: PipeLane
    tick: int
    instruction: Instruction
    order: int = 0
    """Its place in the walk."""
    clock: Clock = Clock()


class ByteRegion:
    """Only each pipe's latest access is kept: whatever races with an earlier one races with that one too."""

    __slots__ = (
        "address", "atomics", "end", "footprint", "inside", "key", "memory", "neighbours", "reads", "start",
        "writes", "written",
    )  # fmt: skip

    def __init__(self, memory: "TrackedMemory", key: Hashable, address: int, shape: Footprint) -> None:
        self.memory = memory
        self.key = key
        self.address = address
        """Counted from the start of the buffer or tensor, as are `start` and `end`."""
        self.footprint = shape
        self.start, self.end = address + shape.start, address + shape.end
        self.inside = self.start >= 0 and self.end <= memory.size_bytes
        self.neighbours: list[ByteRegion] = []
        """The regions that share a byte with it, itself included."""
        self.reads: dict[PipeLane, Access] = {}
        self.writes: dict[PipeLane, Access] = {}
        self.atomics: dict[PipeLane, Access] = {}
        self.written = memory.space is _GM
        """Every byte is known to hold a value. False says nothing."""


class TrackedMemory:
    """One core's local buffer, or one tensor in global memory."""

    def __init__(
        self, name: str, space: Space, size_bytes: int, holder: CoreStream | None, regions: dict[Hashable, ByteRegion]
    ) -> None:
        self.name = name
        self.space = space
        self.size_bytes = size_bytes
        self.holder = holder
        self.regions = regions
        self.unlinked: list[ByteRegion] | None = []
        """Its regions until its first write. An input that is only ever read needs no links."""
        self._buckets: dict[int, dict[int, list[ByteRegion]]] = {}
        """By the power of two that a region's span fits in, then by its start in those units."""

    def add(self, key: Hashable, address: int, shape: Footprint) -> ByteRegion:
        region = self.regions[key] = ByteRegion(self, key, address, shape)
        if region.inside and shape.starts:
            self._link(region) if self.unlinked is None else self.unlinked.append(region)
        return region

    def link_all(self) -> None:
        waiting, self.unlinked = self.unlinked, None
        for region in waiting or ():
            self._link(region)

    def prune_under(self, write: ByteRegion, kept: set[ByteRegion]) -> None:
        """Drop the earlier accesses to the bytes of a contiguous write, which stands for them from now on."""
        gone = [
            other
            for other in write.neighbours
            if other not in kept and (other.footprint.dense or (write.start <= other.start and other.end <= write.end))
        ]
        self._forget(set(gone))
        for other in gone:
            for start, end in ((other.start, write.start), (write.end, other.end)):
                if start < end:
                    rest = self.add(object(), start, contiguous(end - start))
                    rest.reads, rest.writes = dict(other.reads), dict(other.writes)

    def _forget(self, regions: set[ByteRegion]) -> None:
        for other in {other for region in regions for other in region.neighbours} - regions:
            other.neighbours = [each for each in other.neighbours if each not in regions]
        for region in regions:
            del self.regions[region.key]
            self._bucket(region).remove(region)

    def _bucket(self, region: ByteRegion) -> list[ByteRegion]:
        bits = max(_SMALLEST_BUCKET_BITS, (region.end - region.start - 1).bit_length())
        return self._buckets.setdefault(bits, {}).setdefault(region.start >> bits, [])

    def _near(self, region: ByteRegion) -> Iterator[list[ByteRegion]]:
        for bits, buckets in self._buckets.items():
            wanted = range((region.start >> bits) - 1, (region.end - 1 >> bits) + 1)
            for number in wanted if len(wanted) < len(buckets) else buckets:
                if number in wanted and number in buckets:
                    yield buckets[number]

    def _link(self, region: ByteRegion) -> None:
        start, end, shape = region.start, region.end, region.footprint
        for bucket in self._near(region):
            for other in bucket:
                if other.start >= end or other.end <= start:
                    continue
                both_dense = shape.dense and other.footprint.dense
                if both_dense or overlap(shape, other.footprint, other.address - region.address):
                    region.neighbours.append(other)
                    other.neighbours.append(region)
        region.neighbours.append(region)
        self._bucket(region).append(region)


class RegionFinder:
    """Finds the region that a view names."""

    def __init__(self, program: Program, chip: Chip) -> None:
        self._program = program
        self._chip = chip
        self._local: dict[tuple[CoreStream, Space], TrackedMemory] = {}
        self._tensors: dict[Allocation | None, TrackedMemory] = {}
        self._global: dict[Hashable, ByteRegion] = {}

    def region(self, stream: CoreStream, view: View, bases: Bases, mask: int | None = None) -> ByteRegion:
        layout, space = layout_of(view), view.space
        if space is _GM:
            address = bases[view.base] + view.address
            key = address, layout, mask
            return self._global.get(key) or self._add_global(key, address, footprint(layout, mask))
        if view.owner != OWN_CORE:
            stream = self._program.holder(stream, view.owner)
        if (memory := self._local.get((stream, space))) is None:
            memory = self._local[stream, space] = TrackedMemory(
                space.upper(), space, self._chip.capacity(space), stream, {}
            )
        key = view.address, layout, mask
        return memory.regions.get(key) or memory.add(key, view.address, footprint(layout, mask))

    def _add_global(self, key: Hashable, address: int, shape: Footprint) -> ByteRegion:
        tensor = self._nearest_tensor(address)
        if tensor not in self._tensors:
            name, size = (tensor.name, tensor.size_bytes) if tensor else ("GM", 0)
            self._tensors[tensor] = TrackedMemory(name, _GM, size, None, self._global)
        return self._tensors[tensor].add(key, address - (tensor.address if tensor else 0), shape)

    def _nearest_tensor(self, address: int) -> Allocation | None:
        """An address in the gap between two tensors has overrun one or underrun the other."""
        if not self._program.allocations:
            return None
        tensor = self._program.allocation_at(address)
        past = address - tensor.address - tensor.size_bytes
        return tensor if past < 0 else self._program.allocation_at(address + past)
