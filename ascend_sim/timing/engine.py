"""Timing a program: replayed where it repeats itself, and otherwise stepped."""

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.program import Program
from ascend_sim.timing.replay.run import replay
from ascend_sim.timing.replay.transitions import NotReplayable, distinct_ops, ops_after_others
from ascend_sim.timing.stepping import step
from ascend_sim.timing.timeline import Timeline
from ascend_sim.timing.workload import Workload

MAX_STEPPED_INSTRUCTIONS = 50_000_000
STEP_BELOW_OPS = 30_000
MIN_REUSE = 24
"""Deriving an op's formulas costs as much as stepping it eight times, and most ops are derived from three states."""
MIN_REUSE_AFTER_OTHERS = 16
"""What an op that is derived again costs, with its script and totals. Experts of many sizes are quicker to step."""
DERIVED_SHARE, MAX_DERIVED_OPS = 0.25, 1_000_000
"""States that do not recur end the replay once it has derived this much."""
SKIP_FROM_TRANSFERS = 100_000


def _check_stepped(program: Program, way_out: str) -> None:
    if program.length > MAX_STEPPED_INSTRUCTIONS:
        raise SimError(
            f"stepping {program.length:,} instructions is past the limit of {MAX_STEPPED_INSTRUCTIONS:,}; {way_out}"
        )


def simulate(program: Program, chip: Chip, exact: bool = False) -> Timeline:
    """Raises Stuck if the program hangs."""
    if exact:
        _check_stepped(program, "leave out --exact, or use a smaller shape or larger tiles")
    workload = Workload(program, chip)
    if exact or workload.ops < STEP_BELOW_OPS:
        return step(workload)
    reason = "it repeats too little"
    again = 0 if program.groups_apart else ops_after_others(workload)  # attention's skip leaves most of them out
    if workload.ops >= MIN_REUSE * distinct_ops(workload) + MIN_REUSE_AFTER_OTHERS * again:
        max_derived_ops = min(DERIVED_SHARE * workload.ops, MAX_DERIVED_OPS)
        length = workload.events() if program.groups_apart else workload.transfers
        try:
            return replay(workload, max_derived_ops, may_skip=length >= SKIP_FROM_TRANSFERS)
        except NotReplayable as refusal:
            reason = str(refusal)
    _check_stepped(program, f"it cannot be replayed, as {reason}; run a smaller shape")
    return step(workload)
