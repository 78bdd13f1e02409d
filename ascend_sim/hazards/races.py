"""Two accesses to the same bytes, one of them a write, that no flag or barrier orders."""

from functools import cached_property, partial

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, SMALL_MMAD_FRACTALS, Pipe, Space, ceil_div
from ascend_sim.hazards.clocks import Clock, PipeLane
from ascend_sim.hazards.race_reports import RaceSide, atomic_of, explain_race
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, site
from ascend_sim.hazards.twins import Twins
from ascend_sim.isa.instructions import Atomic, Mmad, Move, Vector
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import CoreStream, Program
from ascend_sim.isa.stores import copies_to_global

_MAX_NEIGHBOURS = 64
"""With more neighbours than this, pruning them costs less than going through them."""
_SCALAR, _VECTOR = Pipe.SCALAR, Pipe.VECTOR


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
        atomic = atomic_of(access)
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
            if len(region.neighbours) > _MAX_NEIGHBOURS and region.footprint.dense and region.memory.holder:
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
        for move, address in copies_to_global(program):
            if move.where in program.polls:
                tensor = program.allocation_at(address)
                places.add((tensor.name, address - tensor.address))
        return places

    def _report(self, unordered: list[RaceSide], later: RaceSide) -> bool:
        lane, memory = later.access.lane, later.region.memory
        if (self._program.polls or self._program.clears) and not memory.holder:
            unordered = [each for each in unordered if not is_poll(self._program, each, later)]
            if later.writes and (memory.name, later.region.start) in self._barriers:
                unordered = [each for each in unordered if not each.writes or each.access.lane.stream is lane.stream]
        if memory.holder and later.access.instruction.where in self._program.clears:  # zeros over zeros, in UB
            unordered = [each for each in unordered if each.access.instruction.where not in self._program.clears]
        if later.writes and memory.holder is not lane.stream and not atomic_of(later.access):
            unordered = self._without_twins(unordered, later)
        if not unordered:
            return False
        earlier = max(unordered, key=lambda each: each.nearness(lane))
        first, one_core = earlier.access, earlier.access.lane.stream is lane.stream
        ends = frozenset((without_callers(each.instruction.where), each.lane.pipe) for each in (first, later.access))
        # The vendor's library puts a barrier after loading quant words, but states no rule, and a sample has none.
        doubtful = memory.space is Space.FB and first.lane is lane and not later.writes
        key = ends, memory.space, one_core
        explain = partial(explain_race, earlier, later, self._program, self._event_ids, self.block_starts)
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
            plain = each.writes and other is not lane.stream and not atomic_of(each.access)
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
