"""Showing each instruction of a walk to every check."""

from collections.abc import Callable, Iterator
from itertools import count

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.blank import check_blank
from ascend_sim.hazards.clocks import Clock, Clocks, PipeLane
from ascend_sim.hazards.dead_stores import check_overwrite
from ascend_sim.hazards.flags import Counters
from ascend_sim.hazards.gemv import GemvOperands, is_gemv
from ascend_sim.hazards.operands import GlobalView, RegionFinder
from ascend_sim.hazards.races import Races
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.hazards.scalar_cache import ScalarCaches
from ascend_sim.hazards.twins import Twins
from ascend_sim.hazards.unwritten import Unwritten
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.hang import Cursor
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, Instruction, Mmad, ScalarWork, SetFlag, WaitFlag
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Bases, CoreStream, Program, StraightRun
from ascend_sim.isa.walk import Walk

NO_BASES: Bases = ()
"""With these an instruction is checked in local buffers alone."""


class Checker:
    """What it finds in global memory has no bearing on clocks or local buffers, so the two can be checked apart."""

    def __init__(self, program: Program, chip: Chip) -> None:
        self._program = program
        self._queue_depth = chip.queue_depth
        self.clocks = Clocks(program)
        self.regions = RegionFinder(program, chip)
        self.tally = tally = Tally()
        self.twins = Twins(program)
        self.races = Races(program, chip, tally, self.twins)
        self.unwritten = Unwritten(program, tally)
        self.gemv = GemvOperands(tally) if any(is_gemv(each) for each, _ in program.census()) else None
        self.trail: list[tuple[int, Clock]] | None = None
        """If there is one, it is given the tick and the clock of each instruction that has `global_views`."""
        self._global_tally = global_tally = Tally(tally.faults)
        self._global_races = Races(program, chip, global_tally, self.twins)
        self._caches = ScalarCaches(program, global_tally)
        self._counters = Counters(global_tally)
        self._order = count()

    def walk(self, runs: Callable[[Cursor], Iterator[StraightRun]] | None = None) -> tuple[Finding, ...]:
        """Fill the tally, and return why the program hangs, if it does. `runs` is as for Walk."""
        clocks = self.clocks
        # Cores take turns, so that a consumer meets each round's data and a race is named in the first round it hurts.
        walk = Walk(self._program, self._queue_depth, clocks.hold, take_turns=True, runs=runs)
        try:
            for stream, instruction, bases in walk:
                lane = clocks.advance(stream, instruction.pipe)
                if type(instruction) is SetFlag:
                    clocks.set_flag(lane, instruction)
                elif type(instruction) is WaitFlag:
                    clocks.wait_flag(lane, instruction)
                elif type(instruction) is Barrier:
                    clocks.barrier(lane)
                elif type(instruction) is CrossSet:
                    self._counters.sent(lane, instruction, clocks.send(lane, instruction))
                elif type(instruction) is CrossWait:
                    self._counters.waited(lane, clocks.receive(lane, instruction))
                else:
                    self._touch(lane, instruction, bases)
        except KernelFault as fault:
            return fault.findings
        self._counters.check_end()
        return ()

    def _touch(self, lane: PipeLane, instruction: Instruction, bases: Bases) -> None:
        reads, writes, local_reads, local_writes, in_bounds, in_global = self.regions.operands(lane.stream, instruction)
        if local_reads or local_writes:
            access = Access(lane, lane.tick, instruction, next(self._order), lane.clock)
            if not in_bounds:
                _check_bounds(access, local_reads, local_writes, self.tally)
            if type(instruction) is Mmad and not instruction.accumulate:
                check_overwrite(access, writes[0], self.tally)
            self.races.check(access, local_reads, local_writes)
            self.unwritten.check(access, reads, writes)
            if self.gemv:
                self.gemv.check(access, reads, writes)
        if in_global is not None:
            if type(instruction) is ScalarWork and instruction.starts_block:
                self._start_block(lane.stream)
            if self.trail is not None:
                self.trail.append((lane.tick, lane.clock))
            if bases:
                self.touch_global(lane, instruction, in_global, bases)

    def _start_block(self, stream: CoreStream) -> None:
        """On the chip a block may run on any core, so it can rely on nothing in a local buffer."""
        for memory in self.regions.buffers[stream].values():
            if not memory.shared:
                self.unwritten.forget(memory)

    def touch_global(self, lane: PipeLane, instruction: Instruction, views: list[GlobalView], bases: Bases) -> None:
        """Check the lane's current instruction in global memory."""
        access = Access(lane, lane.tick, instruction, next(self._order), lane.clock)
        reads: list[ByteRegion] = []
        writes: list[ByteRegion] = []
        for base, offset, layout, is_write in views:
            (writes if is_write else reads).append(self.regions.in_global(bases[base] + offset, layout))
        if type(instruction) is ScalarWork and not instruction.reads and not instruction.writes:
            self._caches.clean(lane, reads[0] if reads else None)
            if instruction.starts_block and lane.tick > 1:
                self._global_races.block_starts[lane.stream] = access.order
            return
        _check_bounds(access, reads, writes, self._global_tally)
        raced = self._global_races.check(access, reads, writes)
        for region in reads:
            self._caches.check(access, region, False, raced)
        for region in (*reads, *writes):
            if region.memory.blank and not raced:
                check_blank(access, region, region in writes, self._global_tally)
        for region in writes:
            self._caches.check(access, region, True, raced)


def _check_bounds(access: Access, reads: list[ByteRegion], writes: list[ByteRegion], tally: Tally) -> None:
    for region in reads:
        if not region.inside and region not in writes:
            _out_of_bounds(access, region, "reads", tally)
    for region in writes:
        if not region.inside:
            _out_of_bounds(access, region, "writes", tally)


def _out_of_bounds(access: Access, region: ByteRegion, verb: str, tally: Tally) -> None:
    lane, memory = access.lane, region.memory

    def explain() -> tuple[Where, str]:
        here = site(lane, access.tick)
        advice = "the offset and the last tile's size" if memory.space is Space.GM else "the address and the count"
        return here.where, (
            f"{lane.pipe.label} of {lane.stream.core} {verb} {byte_range(region.start, region.end)} of"
            f" {memory.name}, which has {memory.size_bytes:,}, at {here}; check {advice}"
        )

    tally.add("out_of_bounds", (without_callers(access.instruction.where), memory.name), lane.stream.core, explain)
