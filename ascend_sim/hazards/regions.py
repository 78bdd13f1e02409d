"""Memory as the distinct regions that instructions name, each linked once to those it shares bytes with."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ascend_sim.hardware.units import Space
from ascend_sim.hazards.clocks import Clock, PipeLane
from ascend_sim.hazards.footprints import ViewLayout, contiguous, footprint
from ascend_sim.isa.instructions import Atomic, Instruction
from ascend_sim.isa.program import CoreStream

_GM = Space.GM
_SMALLEST_BUCKET_BITS = 6

RegionKey = tuple[int, ViewLayout, int | None]
"""An address in its buffer or tensor, a layout and a mask."""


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

    def __init__(self, memory: "TrackedMemory", key: RegionKey) -> None:
        address, layout, mask = self.key = key
        self.memory = memory
        self.address = address
        """Counted from the start of the buffer or tensor, as are `start` and `end`."""
        self.footprint = shape = footprint(layout, mask)
        self.start, self.end = address + shape.start, address + shape.end
        self.inside = self.start >= 0 and self.end <= memory.size_bytes
        self.neighbours: list[ByteRegion] = []
        """The regions that share a byte with it, itself included."""
        self.reads: dict[PipeLane, Access] = {}
        self.writes: dict[PipeLane, Access] = {}
        self.atomics: dict[tuple[PipeLane, Atomic], Access] = {}
        self.written = memory.space is _GM or not self.inside or not shape.starts
        """Every byte is known to hold a value, or it is reported as out of bounds alone. False says nothing."""


class TrackedMemory:
    """One core's local buffer, or one tensor in global memory."""

    def __init__(self, name: str, space: Space, size_bytes: int, holder: CoreStream | None = None) -> None:
        self.name = name
        self.space = space
        self.size_bytes = size_bytes
        self.holder = holder
        self.blank = False
        """It is a tensor that nothing had written before this launch."""
        self.shared = False
        """It is a local buffer that another core has touched."""
        self.regions: dict[RegionKey, ByteRegion] = {}
        self.remembered: dict[int, Any] = {}
        """A cache that holds some of its regions, and so is emptied when any is forgotten."""
        self.unlinked: list[ByteRegion] | None = None if holder else []
        """A tensor's regions until its first write. An input that is only ever read needs no links."""
        self._buckets: dict[int, dict[int, list[ByteRegion]]] = {}
        """By the power of two that a region's span fits in, then by its start in those units."""

    def region(self, key: RegionKey) -> ByteRegion:
        if (region := self.regions.get(key)) is None:
            region = self.regions[key] = ByteRegion(self, key)
            if region.inside and region.footprint.starts:
                if self.unlinked is None:
                    self._link(region)
                else:
                    self.unlinked.append(region)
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
        self.forget(set(gone))
        for other in gone:
            for start, end in ((other.start, write.start), (write.end, other.end)):
                if start < end:
                    rest = self.region((start, contiguous(end - start), None))
                    for latest, accesses in ((rest.reads, other.reads), (rest.writes, other.writes)):
                        for lane, access in accesses.items():
                            if latest.setdefault(lane, access).tick < access.tick:
                                latest[lane] = access

    def forget(self, regions: set[ByteRegion]) -> None:
        self.remembered.clear()
        for other in {other for region in regions for other in region.neighbours} - regions:
            other.neighbours = [each for each in other.neighbours if each not in regions]
        for region in regions:
            del self.regions[region.key]
            if region.neighbours:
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
                if shape.meets(other.footprint, other.address - region.address):
                    region.neighbours.append(other)
                    other.neighbours.append(region)
        region.neighbours.append(region)
        self._bucket(region).append(region)
