"""A product that the next Mmad overwrites before anything has read it: the mark of a K loop that never accumulates."""

from ascend_sim.hazards.footprints import overlap
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.instructions import Mmad
from ascend_sim.isa.location import Where, without_callers


def check_overwrite(access: Access, target: ByteRegion, tally: Tally) -> None:
    """For an Mmad that starts `target` afresh, before its write is remembered."""
    writes = [(write, other) for other in target.neighbours for write in other.writes.values()]
    if not writes:
        return
    last, region = max(writes, key=lambda each: each[0].order)
    if type(last.instruction) is not Mmad:
        return
    if any(read.order > last.order for other in region.neighbours for read in other.reads.values()):
        return
    shape = region.footprint
    shared = overlap(shape, target.footprint, target.address - region.address)
    if not shared or shared.size_bytes < sum(shape.ends) - sum(shape.starts):
        return

    def explain() -> tuple[Where, str]:
        here = site(access.lane, access.tick)
        return here.where, (
            f"the Mmad of {access.lane.stream.core} at {here} overwrites {byte_range(region.start, region.end)} of"
            f" L0C, and nothing has read the product that {site(last.lane, last.tick)} left there; to add up the steps"
            " of K, give cmatrix_init_val=True and a bias to the first alone"
        )

    tally.add("dead_store", without_callers(access.instruction.where), access.lane.stream.core, explain, "warning")
