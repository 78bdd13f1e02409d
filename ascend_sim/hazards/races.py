"""Two accesses to the same bytes, one of them a write, that no flag or barrier orders."""

from typing import NamedTuple

from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, ceil_div
from ascend_sim.hazards.clocks import Clock, PipeLane
from ascend_sim.hazards.footprints import overlap
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Mmad, Move
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Program

SMALL_MMAD_FRACTALS = 10
"""An Mmad with fewer fractals of output is still in the cube when the next one starts."""
_MOST_NEIGHBOURS = 64
"""With more neighbours than this, pruning them costs less than going through them."""


class RaceSide(NamedTuple):
    access: Access
    region: ByteRegion
    writes: bool


class RivalStores(NamedTuple):
    """A race between plain stores of two cores, which is harmless if they store the same bytes."""

    race: Finding
    lines: frozenset[Where]


def _is_atomic(access: Access) -> bool:
    return type(access.instruction) is Move and access.instruction.atomic is not None


def _are_rival_stores(earlier: RaceSide, later: RaceSide) -> bool:
    return earlier.access.lane.stream is not later.access.lane.stream and all(
        side.writes and side.region.memory.space is Space.GM and not _is_atomic(side.access)
        for side in (earlier, later)
    )


class Races:
    def __init__(self, program: Program, tally: Tally) -> None:
        self._program = program
        self._tally = tally
        self._last_mmad: dict[PipeLane, Access] = {}
        self._rivals: dict[tuple[object, ...], frozenset[Where]] = {}

    def check(self, access: Access, reads: list[ByteRegion], writes: list[ByteRegion]) -> None:
        """Report what one instruction races with, and remember it."""
        lane, atomic = access.lane, _is_atomic(access)
        for region in reads:
            self._check(access, region, False, False)
        for region in writes:
            if region.memory.unlinked is not None:
                region.memory.link_all()
            self._check(access, region, True, atomic)
        for region in reads:
            region.reads[lane] = access
        for region in writes:
            (region.atomics if atomic else region.writes)[lane] = access
            if len(region.neighbours) > _MOST_NEIGHBOURS and region.footprint.dense and region.memory.holder:
                region.memory.prune_under(region, {*reads, *writes})
        if type(access.instruction) is Mmad:
            self._last_mmad[lane] = access

    def rival_stores(self) -> list[RivalStores]:
        return [RivalStores(self._tally.finding("race", key), lines) for key, lines in self._rivals.items()]

    def _check(self, access: Access, region: ByteRegion, writes: bool, atomic: bool) -> None:
        lane = access.lane
        unordered = []
        for other in region.neighbours:
            stores = other.writes.values()
            for earlier in (*stores, *other.atomics.values()) if other.atomics and not atomic else stores:
                if not lane.follows(earlier.lane, earlier.tick) and self._conflicts(earlier, access):
                    unordered.append(RaceSide(earlier, other, True))
            if writes:
                for reader, earlier in other.reads.items():
                    # Scalar has its value before it issues anything more.
                    done = reader is lane or (reader.pipe is Pipe.SCALAR and reader.stream is lane.stream)
                    if not done and not lane.follows(reader, earlier.tick):
                        unordered.append(RaceSide(earlier, other, False))
        if unordered:
            self._report(unordered, RaceSide(access, region, writes))

    def _conflicts(self, earlier: Access, later: Access) -> bool:
        """Whether a write that is not known to have finished can spoil a later access."""
        lane = later.lane
        if earlier.lane is not lane:
            return True
        if type(mmad := earlier.instruction) is Mmad:
            fractals = ceil_div(mmad.dst.rows, FRACTAL_ROWS) * ceil_div(mmad.dst.cols, FRACTAL_ROWS)
            return fractals < SMALL_MMAD_FRACTALS and self._last_mmad[lane] is earlier
        # The compiler puts a barrier between dependent vector instructions.
        return lane.pipe is not Pipe.VECTOR and lane.pipe is not Pipe.SCALAR

    def _report(self, unordered: list[RaceSide], later: RaceSide) -> None:
        """Name only the nearest cause: the flag that orders it orders what came before it too."""
        lane = later.access.lane
        rivals = {each.access.instruction.where: each for each in unordered if _are_rival_stores(each, later)}
        for earlier in rivals.values():
            lines = frozenset(each.access.instruction.where for each in (earlier, later))
            self._rivals[self._count(earlier, later, rivals=True)] = lines
        if others := [each for each in unordered if not _are_rival_stores(each, later)]:
            earlier = max(others, key=lambda each: (each.access.lane is not lane, each.access.order))
            self._count(earlier, later)
            if (first := earlier.access).lane.stream is lane.stream:
                # Go on as if the flag were there, so that one missing flag is one finding.
                lane.clock = lane.clock.joined(Clock(first.clock.own).through(first.lane.pipe, first.tick))

    def _count(self, earlier: RaceSide, later: RaceSide, rivals: bool = False) -> tuple[object, ...]:
        ends = frozenset((side.access.instruction.where, side.access.lane.pipe) for side in (earlier, later))
        if not rivals:  # the numbers excuse each pair of those by itself
            ends = frozenset((without_callers(where), pipe) for where, pipe in ends)
        key = ends, later.region.memory.space, rivals, earlier.access.lane.stream is later.access.lane.stream
        self._tally.add("race", key, later.access.lane.stream.core, lambda: self._explain(earlier, later))
        return key

    def _explain(self, earlier: RaceSide, later: RaceSide) -> tuple[Where, str]:
        first, second, region = earlier.access, later.access, later.region
        shared = overlap(region.footprint, earlier.region.footprint, earlier.region.address - region.address)
        assert shared
        start, end = region.address + shared.start, region.address + shared.end
        span = byte_range(start, end)
        span = span if shared.size_bytes == end - start else f"{shared.size_bytes:,} of {span}"
        here, there = site(second.lane, second.tick), site(first.lane, first.tick)
        verbs = ["write" if side.writes else "read" for side in (later, earlier)]
        other = first.lane.pipe.label
        if first.lane.stream is not second.lane.stream:
            other += f" of {first.lane.stream.core}"
        return here.where, (
            f"{verbs[0]} after {verbs[1]} on {span} of {region.memory.name}{self._holder_of(region, start)}:"
            f" {second.lane.pipe.label} of {second.lane.stream.core} {verbs[0]}s them at {here}, and nothing makes it"
            f" wait for the {verbs[1]} by {other} at {there}; {_remedy(earlier, later)}"
        )

    def _holder_of(self, region: ByteRegion, address: int) -> str:
        """The queue or TBuf that was given this part of a local buffer."""
        memory = region.memory
        for space, holder, size in self._program.buffer_use.get(memory.holder.core.kind, ()) if memory.holder else ():
            if space == memory.space and (address := address - size) < 0:
                return f" (in {holder})"
        return ""


def _remedy(earlier: RaceSide, later: RaceSide) -> str:
    source, target = earlier.access.lane, later.access.lane
    if _are_rival_stores(earlier, later):
        return "give each core its own part, combine them with set_atomic_add, or put sync_all between them"
    if source.stream.core.group != target.stream.core.group:
        return "put sync_all between them, or a cross-core flag of mode 0"
    if source.stream is not target.stream:
        return (
            f"if {source.stream.core} is to go first, call cross_core_set_flag from PIPE_{source.pipe.letter} there"
            f" afterwards and cross_core_wait_flag on {target.stream.core} beforehand"
        )
    if source is target:
        return f"put pipe_barrier(PIPE_{source.pipe.letter}) between them"
    flag = f"put set_flag and wait_flag of {source.pipe.letter}_{target.pipe.letter} between them"
    no_queue_does_it = later.region.memory.space is Space.GM or Pipe.SCALAR in (source.pipe, target.pipe)
    if no_queue_does_it or earlier.writes == later.writes:
        return flag
    return f"{flag}, or a TQue's {'enque and deque' if earlier.writes else 'free_tensor and alloc_tensor'}"
