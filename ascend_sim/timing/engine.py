"""Timing a program: stepped if it is small or does not repeat, replayed otherwise."""

from contextlib import suppress

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.program import Program
from ascend_sim.timing.cluster import Lowered, Stuck
from ascend_sim.timing.exact import step_everything
from ascend_sim.timing.fast import replay_segments
from ascend_sim.timing.timeline import Timeline

MAX_STEPPED_INSTRUCTIONS = 50_000_000
STEP_BELOW_INSTRUCTIONS = 80_000
"""Short runs are all start-up and drain, which replay rounds; and stepping them takes a moment."""
LEAST_REUSE = 4
SEGMENT_BUDGET = 30_000


def simulate(program: Program, chip: Chip, exact: bool = False, segments: int = SEGMENT_BUDGET) -> Timeline:
    """Raises Stuck if the program hangs. A long run is replayed in about `segments` segments."""
    lowered = Lowered(program, chip)
    if not exact and program.length >= STEP_BELOW_INSTRUCTIONS * segments / SEGMENT_BUDGET:
        recorded = sum(1 for _ in program.census())
        if program.length >= LEAST_REUSE * recorded:
            # A wait for a set that comes later in the program cannot be replayed; stepping settles it.
            with suppress(Stuck):
                return replay_segments(lowered, segments)
    if program.length > MAX_STEPPED_INSTRUCTIONS:
        raise SimError(
            f"stepping {program.length:,} instructions is past the limit of {MAX_STEPPED_INSTRUCTIONS:,};"
            " leave out --exact, or use a smaller shape or larger tiles"
        )
    return step_everything(lowered)
