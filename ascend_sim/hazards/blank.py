"""Device memory that the host has allocated and never written. It is zero here, and on the chip whatever was left."""

from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.instructions import Move
from ascend_sim.isa.location import Where, without_callers


def check_blank(access: Access, region: ByteRegion, writes: bool, tally: Tally) -> None:
    """It is a warning: on the chip too a process's first allocations tend to be zero, and programs get by on that."""
    instruction, lane = access.instruction, access.lane
    if (writes and not (type(instruction) is Move and instruction.atomic)) or not region.inside:
        return
    if any(other.writes or (other.atomics and not writes) for other in region.neighbours):
        return

    def explain() -> tuple[Where, str]:
        here = site(lane, access.tick)
        return here.where, (
            f"{lane.pipe.label} of {lane.stream.core} {'stores atomically onto' if writes else 'reads'}"
            f" {byte_range(region.start, region.end)} of {region.memory.name}, at {here}, and neither the host nor a"
            " kernel has written them; aclrtMalloc does not clear memory, so call aclrtMemset, or store to them first"
        )

    key = without_callers(instruction.where), region.memory.space
    tally.add("uninitialized", key, lane.stream.core, explain, "warning")
