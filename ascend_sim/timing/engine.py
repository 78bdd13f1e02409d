"""Timing a program: replayed where it repeats itself, and otherwise stepped."""

from contextlib import suppress

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.program import Program
from ascend_sim.timing.cluster import Stuck
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.replay.transitions import NotReplayable
from ascend_sim.timing.stepping import step
from ascend_sim.timing.timeline import Timeline
from ascend_sim.timing.workload import Workload

MAX_STEPPED_INSTRUCTIONS = 50_000_000
STEP_BELOW_OPS = 20_000
STEPS_PER_DERIVED_OP = 12


def simulate(program: Program, chip: Chip, exact: bool = False) -> Timeline:
    """Raises Stuck if the program hangs."""
    workload = Workload(program, chip)
    if not exact and workload.ops >= STEP_BELOW_OPS:
        with suppress(NotReplayable, Stuck):
            return replay(workload, workload.ops / STEPS_PER_DERIVED_OP)
    if program.length > MAX_STEPPED_INSTRUCTIONS:
        raise SimError(
            f"stepping {program.length:,} instructions is past the limit of {MAX_STEPPED_INSTRUCTIONS:,};"
            " leave out --exact, or use a smaller shape or larger tiles"
        )
    return step(workload)
