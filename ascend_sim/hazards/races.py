"""Two accesses to the same bytes, one of them a write, that no flag or barrier orders."""

import re
from functools import cached_property
from typing import Literal, NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, SMALL_MMAD_FRACTALS, Pipe, Space, ceil_div
from ascend_sim.hazards.clocks import Clock, PipeLane
from ascend_sim.hazards.footprints import overlap
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Site, Tally, byte_range, site
from ascend_sim.hazards.twins import Twins
from ascend_sim.isa.findings import Party
from ascend_sim.isa.instructions import Atomic, FlagKind, Mmad, Move, ScalarWork, SetFlag, Vector
from ascend_sim.isa.location import Where, as_chain, is_python, place, without_callers
from ascend_sim.isa.program import CoreStream, Program, straight_runs

_MOST_NEIGHBOURS = 64
"""With more neighbours than this, pruning them costs less than going through them."""
_SCALAR, _VECTOR = Pipe.SCALAR, Pipe.VECTOR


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


def _atomic(access: Access) -> Atomic | None:
    return access.instruction.atomic if type(access.instruction) is Move else None


def is_poll(program: Program, earlier: RaceSide, later: RaceSide) -> bool:
    """Cores that signal through memory, or that all clear it, meet there by design."""
    polls = [side for side in (earlier, later) if side.access.instruction.where in program.polls]
    meet = len(polls) == 2 or any(not side.writes or type(side.access.instruction) is Move for side in polls)
    line = earlier.access.instruction.where
    meet |= line in program.clears and line == later.access.instruction.where and earlier.writes and later.writes
    return meet and earlier.access.lane.stream is not later.access.lane.stream


class Races:
    def __init__(self, program: Program, chip: Chip, tally: Tally, twins: Twins) -> None:
        self._program = program
        self._tally = tally
        self._event_ids = chip.event_ids
        self._vector_in_order = program.auto_sync or "vector_in_order" in chip.features
        self._twins = twins
        self.last_mmad: dict[PipeLane, Access] = {}
        self.block_starts: dict[CoreStream, int] = {}
        """For a core that has gone on to a further block, its place in the walk then."""

    def check(self, access: Access, reads: list[ByteRegion], writes: list[ByteRegion]) -> bool:
        """Report what one instruction races with, remember it, and say whether there was any race."""
        lane, instruction, raced = access.lane, access.instruction, False
        atomic = _atomic(access)
        for region in reads:
            raced |= self._check(access, region, False, None)
        for region in writes:
            if region.memory.unlinked is not None:
                region.memory.link_all()
            raced |= self._check(access, region, True, atomic)
        for region in reads:
            region.reads[lane] = access
        for region in writes:
            if atomic and not region.memory.holder:
                region.atomics[lane, atomic] = access
                continue
            region.writes[lane] = access
            if len(region.neighbours) > _MOST_NEIGHBOURS and region.footprint.dense and region.memory.holder:
                region.memory.prune_under(region, {*reads, *writes})
        if type(instruction) is Mmad:
            self.last_mmad[lane] = access
        return raced

    def _check(self, access: Access, region: ByteRegion, writes: bool, atomic: Atomic | None) -> bool:
        lane = access.lane
        stream, own, unordered = lane.stream, lane.clock.own, []
        for other in region.neighbours:
            for writer, earlier in other.writes.items():
                if writer.stream is stream:
                    if earlier.tick <= own[writer.pipe] or (writer is lane and self._keeps_order(earlier, access)):
                        continue
                elif lane.follows(writer, earlier.tick):
                    continue
                unordered.append(RaceSide(earlier, other, True))
            if other.atomics:
                for (writer, kind), earlier in other.atomics.items():
                    if kind != atomic and not lane.follows(writer, earlier.tick):
                        unordered.append(RaceSide(earlier, other, True))
            if writes:
                for reader, earlier in other.reads.items():
                    # Scalar has its value before it issues anything more.
                    done = reader is lane or (reader.pipe is _SCALAR and reader.stream is stream)
                    if not done and not lane.follows(reader, earlier.tick):
                        unordered.append(RaceSide(earlier, other, False))
        if self.block_starts:
            unordered += self._of_earlier_blocks(stream, region, writes, atomic)
        return bool(unordered) and self._report(unordered, RaceSide(access, region, writes))

    def _keeps_order(self, write: Access, later: Access) -> bool:
        """Whether a pipe's later access is safe from its own write, which may not have finished."""
        lane, first, second = later.lane, write.instruction, later.instruction
        if type(first) is Mmad:
            fractals = ceil_div(first.dst.rows, FRACTAL_ROWS) * ceil_div(first.dst.cols, FRACTAL_ROWS)
            return fractals >= SMALL_MMAD_FRACTALS or self.last_mmad[lane] is not write
        if lane.pipe is Pipe.MTE1:
            return True  # the vendor asks for no barrier between overlapping loads, and its samples rely on their order
        if lane.pipe is not _VECTOR or self._vector_in_order:
            return lane.pipe is _VECTOR or lane.pipe is _SCALAR
        # A call's use of its scratch buffer is one with the call, and a claim on it changes no byte.
        ops = {each.op for each in (first, second) if type(each) is Vector}
        return "claim" in ops or ("scratch" in ops and first.where == second.where)

    def _of_earlier_blocks(
        self, stream: CoreStream, region: ByteRegion, writes: bool, atomic: Atomic | None
    ) -> list[RaceSide]:
        """Blocks that share a core here need not do so on the chip."""
        sides = []
        for other in region.neighbours:
            stores = [*other.writes.values(), *(each for (_, kind), each in other.atomics.items() if kind != atomic)]
            sides += [RaceSide(each, other, True) for each in stores]
            sides += [RaceSide(each, other, False) for each in other.reads.values() if writes]
        start = self.block_starts.get(stream, 0)
        return [side for side in sides if side.access.lane.stream is stream and side.access.order < start]

    @cached_property
    def _barriers(self) -> set[tuple[str, int]]:
        """The places that a barrier through memory stores to. The vendor lets every core clear those beforehand."""
        program, places = self._program, set()
        for stream in program.streams:
            for run, bases in straight_runs(stream.nodes):
                for each in run:
                    if type(each) is Move and each.dst.space is Space.GM and each.where in program.polls:
                        tensor = program.allocation_at(address := bases[each.dst.base] + each.dst.address)
                        places.add((tensor.name, address - tensor.address))
        return places

    def _report(self, unordered: list[RaceSide], later: RaceSide) -> bool:
        lane, memory = later.access.lane, later.region.memory
        if (self._program.polls or self._program.clears) and not memory.holder:
            unordered = [each for each in unordered if not is_poll(self._program, each, later)]
            if later.writes and (memory.name, later.region.start) in self._barriers:
                unordered = [each for each in unordered if not each.writes or each.access.lane.stream is lane.stream]
        if later.writes and memory.holder is not lane.stream and not _atomic(later.access):
            unordered = self._without_twins(unordered, later)
        if not unordered:
            return False
        earlier = max(unordered, key=lambda each: each.nearness(lane))
        first, one_core = earlier.access, earlier.access.lane.stream is lane.stream
        ends = frozenset((without_callers(each.instruction.where), each.lane.pipe) for each in (first, later.access))
        # The vendor's library puts a barrier after loading quant words, but states no rule, and a sample has none.
        doubtful = memory.space is Space.FB and first.lane is lane and not later.writes
        key, explain = (ends, memory.space, one_core), lambda: self._explain(earlier, later)
        fault = self._tally.add("race", key, lane.stream.core, explain, "warning" if doubtful else "error")
        if one_core and not (doubtful or fault.pipes):
            fault.pipes = first.lane.pipe, lane.pipe
        if one_core and memory.holder:
            # Go on as if the flag were there, so that one missing flag is one finding.
            lane.clock = lane.clock.joined(Clock(first.clock.own).through(first.lane.pipe, first.tick))
        return True

    def _without_twins(self, unordered: list[RaceSide], later: RaceSide) -> list[RaceSide]:
        """Plain stores of cores that do just the same cannot spoil each other."""
        lane = later.access.lane
        rest: list[RaceSide] = []
        equal: list[RaceSide] = []
        for each in unordered:
            other = each.access.lane.stream
            plain = each.writes and other is not lane.stream and not _atomic(each.access)
            (equal if plain and self._twins.agree(each.access, later.access) else rest).append(each)

        def explain() -> tuple[Where, str]:
            earlier, here = max(equal, key=lambda each: each.nearness(lane)), site(lane, later.access.tick)
            other = earlier.access.lane.stream.core
            who = (
                f"{other} and {lane.stream.core} do" if other != lane.stream.core else f"both vector cores give {other}"
            )
            return here.where, (
                f"{who} the same work on the same addresses, so {later.shared_with(earlier)[1]} are stored again at"
                f" {here}; launch fewer blocks, return early from the spare cores, or give each its own part"
            )

        if equal:
            key = without_callers(later.access.instruction.where)
            self._tally.add("wasted_work", key, lane.stream.core, explain, "warning")
        return rest

    def _explain(self, earlier: RaceSide, later: RaceSide) -> tuple[Where, str, tuple[Party, ...]]:
        first, second = earlier.access, later.access
        start, span = later.shared_with(earlier)
        here, there = site(second.lane, second.tick), site(first.lane, first.tick)
        other, remedy = first.lane.pipe.label, _remedy(earlier, later, self._flag_between(first, there, second, here))
        if first.lane.stream is not second.lane.stream:
            other += f" of {first.lane.stream.core}"
        elif first.order < self.block_starts.get(first.lane.stream, first.order):
            other += " of an earlier block"
            remedy = "the chip runs blocks on any core and in any order, so give each its own part"
        if not (is_python(here.where) or as_chain(here.where).in_library):
            remedy = _in_cpp(remedy)
        message = (
            f"{later.verb} after {earlier.verb} on {span}{self._holder_of(later.region, start)}:"
            f" {second.lane.pipe.label} of {second.lane.stream.core} {later.verb}s them at {here}, and nothing makes it"
            f" wait for the {earlier.verb} by {other} at {there}; {remedy}"
        )
        return here.where, message, (earlier.party(there), later.party(here))

    def _flag_between(self, first: Access, there: Site, second: Access, here: Site) -> str:
        """A set straight after the first and a wait straight before the second keep the most overlap."""
        source, target = first.lane.pipe, second.lane.pipe
        sets = (each for each, _ in second.lane.stream.census() if type(each) is SetFlag)
        flags = {each.flag for each in sets if (each.flag.source, each.flag.target) == (source, target)}
        free = sorted(set(range(self._event_ids)) - {flag.id for flag in flags})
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

    def _holder_of(self, region: ByteRegion, address: int) -> str:
        """The queue or TBuf that was given this part of a local buffer."""
        memory = region.memory
        for space, holder, size in self._program.buffer_use.get(memory.holder.core.kind, ()) if memory.holder else ():
            if space == memory.space and (address := address - size) < 0:
                return f" (in {holder})"
        return ""


def _in_cpp(remedy: str) -> str:
    """With the calls' names as Ascend C spells them. A file's name is left alone."""
    calls = r"(?<![\w.-])(?:(?:cross_core_)?(?:set|wait)_flag|sync_all|set_atomic_add|(?:free|alloc)_tensor)(?![\w.-])"
    remedy = re.sub(calls, lambda call: call[0].title().replace("_", ""), remedy)
    remedy = re.sub(r"pipe_barrier\((\w+)\)", r"PipeBarrier<\1>()", remedy)
    return remedy.replace("enque and deque", "EnQue and DeQue").replace("alloc_event_id", "AllocEventID")


def _remedy(earlier: RaceSide, later: RaceSide, flag: str) -> str:
    source, target, in_global = earlier.access.lane, later.access.lane, later.region.memory.space is Space.GM
    if source.stream is not target.stream and in_global and earlier.writes and later.writes:
        first, second = _atomic(earlier.access), _atomic(later.access)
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
        off = "auto_sync is off, so " if source.pipe is _VECTOR else ""
        return f"{off}put pipe_barrier(PIPE_{source.pipe.letter}) between them"
    if any(
        type(each) is ScalarWork and each.via == "pointer"
        for each in (earlier.access.instruction, later.access.instruction)
    ):
        return f"the compiler does not order what goes through a pointer, so {flag}"
    if in_global or _SCALAR in (source.pipe, target.pipe) or earlier.writes == later.writes:
        return flag
    return f"{flag}, or use a TQue's {'enque and deque' if earlier.writes else 'free_tensor and alloc_tensor'}"
