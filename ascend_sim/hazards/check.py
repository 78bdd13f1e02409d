"""One walk of a program, shown to every check."""

from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.clocks import Clocks
from ascend_sim.hazards.flags import Counters, check_pairing
from ascend_sim.hazards.gemv import GemvOperands, is_gemv
from ascend_sim.hazards.races import Races, RivalStores
from ascend_sim.hazards.regions import Access, ByteRegion, RegionFinder
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.hazards.unwritten import Unwritten
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, ScalarWork, SetFlag, Vector, WaitFlag, accesses
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Bases, Program
from ascend_sim.isa.vector_ops import source_masks
from ascend_sim.isa.walk import Walk


class Hazards(NamedTuple):
    findings: list[Finding]
    rival_stores: list[RivalStores]
    """Those of the findings that equal bytes would make harmless."""
    hangs: bool


def find_hazards(program: Program, chip: Chip) -> Hazards:
    return _Checker(program, chip).run()


class _Checker:
    def __init__(self, program: Program, chip: Chip) -> None:
        self._program = program
        self._queue_depth = chip.queue_depth
        self._tally = tally = Tally()
        self._regions = RegionFinder(program, chip)
        self._races = Races(program, tally)
        self._unwritten = Unwritten(tally)
        self._counters = Counters(tally)
        self._gemv = GemvOperands(tally) if any(is_gemv(each) for each, _ in program.census()) else None

    def run(self) -> Hazards:
        hang: tuple[Finding, ...] = ()
        try:
            self._walk()
        except KernelFault as fault:
            hang = fault.findings
        for stream in self._program.streams:
            check_pairing(stream, self._tally, bool(hang))
        return Hazards([*hang, *self._tally.findings()], self._races.rival_stores(), bool(hang))

    def _walk(self) -> None:
        clocks = Clocks(self._program)
        # Cores take turns, so that a consumer meets each round's data and a race is named in the first round it hurts.
        walk = Walk(self._program, self._queue_depth, on_hold=clocks.hold, take_turns=True)
        for order, (stream, instruction, bases) in enumerate(walk):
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
            elif type(instruction) is not ScalarWork or instruction.reads or instruction.writes:
                self._touch(Access(lane, lane.tick, instruction, order, lane.clock), bases)

    def _touch(self, access: Access, bases: Bases) -> None:
        instruction, stream, find = access.instruction, access.lane.stream, self._regions.region
        sources, targets = accesses(instruction)
        mask = None
        if type(instruction) is Vector:
            mask = instruction.mask
            reads = [find(stream, view, bases, each) for view, each in zip(sources, source_masks(instruction))]
        else:
            reads = [find(stream, view, bases) for view in sources]
        writes = [find(stream, view, bases, mask) for view in targets]
        for region in reads:
            if not region.inside and region not in writes:
                self._out_of_bounds(access, region, "reads")
        for region in writes:
            if not region.inside:
                self._out_of_bounds(access, region, "writes")
        polls = instruction.where in self._program.polls
        self._races.check(access, [r for r in reads if r.memory.space is not Space.GM] if polls else reads, writes)
        self._unwritten.check(access, reads, writes)
        if self._gemv:
            self._gemv.check(access, reads, writes)

    def _out_of_bounds(self, access: Access, region: ByteRegion, verb: str) -> None:
        lane, memory = access.lane, region.memory

        def explain() -> tuple[Where, str]:
            here = site(lane, access.tick)
            advice = "the offset and the last tile's size" if memory.space is Space.GM else "the address and the count"
            return here.where, (
                f"{lane.pipe.label} of {lane.stream.core} {verb} {byte_range(region.start, region.end)} of"
                f" {memory.name}, which has {memory.size_bytes:,}, at {here}; check {advice}"
            )

        key = without_callers(access.instruction.where), memory.name
        self._tally.add("out_of_bounds", key, lane.stream.core, explain)
