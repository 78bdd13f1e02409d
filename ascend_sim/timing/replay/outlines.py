"""A job's transfers in outline: enough to follow L2 through jobs that are not booked."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES
from ascend_sim.timing.lines import ABSENT, LineGroup, Region, Regions
from ascend_sim.timing.lowering import WRITE, Job, Routine
from ascend_sim.timing.memory import Memory, Traffic
from ascend_sim.timing.workload import RoutineOperand, Workload


class Outline(Struct, eq=False, gc=False):
    """The reads, or the writes, of one operand in one job."""

    regions: list[Region]
    writes: bool
    size_bytes: int
    bypassed_bytes: int
    port_cycles: float


JobRound = Counter[Outline]
"""The operands of jobs that run side by side, and how many of them use each."""


def _outline(operand: RoutineOperand, address: int) -> Outline:
    """Regions that adjoin are joined, so that a tile's panels become one."""
    whole = Outline([], False, 0, 0, 0.0)
    for op, offset in operand.transfers:
        assert op.shape
        shape, cost, start = op.shape.shape, op.shape.cost(address + offset), address + offset
        whole.writes = op.kind == WRITE
        whole.size_bytes += cost.size_bytes
        whole.bypassed_bytes += cost.bypassed_bytes
        whole.port_cycles += cost.port
        if shape.bypass:
            continue
        first, runs, length, pitch = whole.regions[-1] if whole.regions else (0, 0, 0, 0)
        if runs == shape.runs and start == first + length and (runs == 1 or pitch == shape.pitch):
            whole.regions[-1] = first, runs, length + shape.length, pitch
        elif (length, pitch) == (shape.length, shape.pitch) and start == first + runs * pitch:
            whole.regions[-1] = first, runs + shape.runs, length, pitch
        else:
            whole.regions.append((start, shape.runs, shape.length, shape.pitch))
    return whole


class Outlines:
    def __init__(self, workload: Workload) -> None:
        self._operands: dict[Routine, list[tuple[RoutineOperand, dict[int, Outline]]]] = {
            routine: [(operand, {}) for operand in operands] for routine, operands in workload.operands.items()
        }

    def of(self, job: Job) -> list[Outline]:
        outlines = []
        for operand, by_address in self._operands[job.routine]:
            if (outline := by_address.get(address := job.bases[operand.base])) is None:
                # Costs repeat with the address, so one outline serves for all that are aligned alike.
                phase = address % LARGEST_REQUEST_BYTES
                alike = by_address.get(phase) or by_address.setdefault(phase, _outline(operand, phase))
                moved = [(start + address - phase, *shape) for start, *shape in alike.regions]
                outline = by_address[address] = replace(alike, regions=moved)
            outlines.append(outline)
        return outlines


def regions_of(rounds: Iterable[JobRound]) -> Regions:
    outlines = {outline: None for each in rounds for outline in each}
    return {region: [] for outline in outlines for region in outline.regions}


def held_lines(rounds: Iterable[JobRound], regions: Regions) -> list[LineGroup]:
    """Those of the rounds' lines that are in L2 now."""
    return [group for each in regions_of(rounds) for group in regions[each] if group.arrival != ABSENT]


class Passage(NamedTuple):
    traffic: Traffic
    fetched: Counter[Outline]
    """Bytes that each operand missed."""


def pass_through(rounds: Iterable[JobRound], memory: Memory, regions: Regions) -> Passage:
    """Leave L2 as cores in step would, taking no time. Their traffic is returned, and not added to the memory's."""
    traffic, own, missed = Traffic(), memory.traffic, Counter[Outline]()
    memory.traffic = traffic
    for each in rounds:
        for outline, cores in each.items():
            fetched = 0
            for region in outline.regions:
                fetched += memory.hold(regions[region], dirty=outline.writes)
            traffic.count(cores * outline.size_bytes, outline.writes)
            if outline.writes:
                traffic.dram_written += cores * outline.bypassed_bytes
            else:
                traffic.dram_read += cores * outline.bypassed_bytes + fetched
                if fetched:
                    missed[outline] += fetched
    memory.traffic = own
    return Passage(traffic, missed)
