"""A race in words: its two sides, and what would order them."""

from typing import Literal, NamedTuple

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.hazards.clocks import PipeLane
from ascend_sim.hazards.footprints import overlap
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Site, byte_range, site
from ascend_sim.isa.findings import Party
from ascend_sim.isa.instructions import Atomic, FlagKind, Move, ScalarWork, SetFlag
from ascend_sim.isa.location import Where, as_chain, place
from ascend_sim.isa.program import CoreStream, Program


class RaceSide(NamedTuple):
    access: Access
    region: ByteRegion
    writes: bool

    @property
    def verb(self) -> Literal["read", "write"]:
        return "write" if self.writes else "read"

    def party(self, at: Site) -> Party:
        lane = self.access.lane
        return Party(self.verb, *at.where, str(lane.stream.core), lane.pipe.key, at.round, as_chain(at.where).callers)

    def nearness(self, lane: PipeLane) -> tuple[int, ...]:
        """Of several causes only the nearest is named: the flag that orders it orders what came before it too."""
        region = self.region
        return self.access.lane is not lane, self.access.order, self.writes, -region.start, region.end

    def shared_with(self, other: "RaceSide") -> tuple[int, str]:
        """The first byte that both touch, and all of them in words."""
        region = self.region
        shared = overlap(region.footprint, other.region.footprint, other.region.address - region.address)
        assert shared
        start, end = region.address + shared.start, region.address + shared.end
        some = "" if shared.size_bytes == end - start else f"{shared.size_bytes:,} of "
        return start, f"{some}{byte_range(start, end)} of {region.memory.name}"


def atomic_of(access: Access) -> Atomic | None:
    return access.instruction.atomic if type(access.instruction) is Move else None


def explain_race(
    earlier: RaceSide, later: RaceSide, program: Program, event_ids: int, block_starts: dict[CoreStream, int]
) -> tuple[Where, str, tuple[Party, ...]]:
    """`block_starts` is as in `Races`."""
    first, second = earlier.access, later.access
    start, span = later.shared_with(earlier)
    here, there = site(second.lane, second.tick), site(first.lane, first.tick)
    other, remedy = first.lane.pipe.label, _remedy(earlier, later, _flag_between(first, there, second, here, event_ids))
    if first.lane.stream is not second.lane.stream:
        other += f" of {first.lane.stream.core}"
    elif first.order < block_starts.get(first.lane.stream, first.order):
        other += " of an earlier block"
        remedy = "the chip runs blocks on any core and in any order, so give each its own part"
    message = (
        f"{later.verb} after {earlier.verb} on {span}{_holder_of(program, later.region, start)}:"
        f" {second.lane.pipe.label} of {second.lane.stream.core} {later.verb}s them at {here}, and nothing makes it"
        f" wait for the {earlier.verb} by {other} at {there}; {remedy}"
    )
    return here.where, message, (earlier.party(there), later.party(here))


def _flag_between(first: Access, there: Site, second: Access, here: Site, event_ids: int) -> str:
    """A set straight after the first and a wait straight before the second keep the most overlap."""
    source, target = first.lane.pipe, second.lane.pipe
    sets = (each for each, _ in second.lane.stream.census() if type(each) is SetFlag)
    flags = {each.flag for each in sets if (each.flag.source, each.flag.target) == (source, target)}
    free = sorted(set(range(event_ids)) - {flag.id for flag in flags})
    buffers = max(1, here.round - there.round)
    if len(free) < buffers or any(flag.kind is FlagKind.QUEUE for flag in flags):
        ids = f"{'an id' if buffers == 1 else 'an id for each buffer'} from the TPipe's alloc_event_id"
    else:
        ids = f"id {free[0]}" if buffers == 1 else f"ids {', '.join(map(str, free[:buffers]))} in turn"
    rounds = f" from round {here.round} on" if here.round > there.round else ""
    return (
        f"put set_flag of {source.letter}_{target.letter} after {place(there.where)} and its wait_flag before"
        f" {place(here.where)}{rounds}, with {ids}"
    )


def _holder_of(program: Program, region: ByteRegion, address: int) -> str:
    """The queue or TBuf that was given this part of a local buffer."""
    memory = region.memory
    for space, holder, size in program.buffer_use.get(memory.holder.core.kind, ()) if memory.holder else ():
        if space == memory.space and (address := address - size) < 0:
            return f" (in {holder})"
    return ""


def _remedy(earlier: RaceSide, later: RaceSide, flag: str) -> str:
    source, target, in_global = earlier.access.lane, later.access.lane, later.region.memory.space is Space.GM
    if source.stream is not target.stream and in_global and earlier.writes and later.writes:
        first, second = atomic_of(earlier.access), atomic_of(later.access)
        if first and second:
            return f"an atomic {first} and an atomic {second} depend on their order, so put sync_all between them"
        if not first and not second:
            return "give each core its own part, combine them with set_atomic_add, or put sync_all between them"
    if source.stream.core.group != target.stream.core.group:
        return "put sync_all between them, or a cross-core flag of mode 0"
    if source.stream is not target.stream:
        return (
            f"if {source.stream.core} is to go first, call cross_core_set_flag from PIPE_{source.pipe.letter} there"
            f" afterwards and cross_core_wait_flag on {target.stream.core} beforehand"
        )
    if source is target:
        off = "auto_sync is off, so " if source.pipe is Pipe.VECTOR else ""
        return f"{off}put pipe_barrier(PIPE_{source.pipe.letter}) between them"
    if any(
        type(each) is ScalarWork and each.via == "pointer"
        for each in (earlier.access.instruction, later.access.instruction)
    ):
        return f"the compiler does not order what goes through a pointer, so {flag}"
    if in_global or Pipe.SCALAR in (source.pipe, target.pipe) or earlier.writes == later.writes:
        return flag
    return f"{flag}, or use a TQue's {'enque and deque' if earlier.writes else 'free_tensor and alloc_tensor'}"
