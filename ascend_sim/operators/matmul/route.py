"""How accumulators become C."""

from typing import Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.isa.instructions import Atomic
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.scenario import Scenario, Stage


class Route(NamedTuple):
    kind: Literal["direct", "handoff", "workspace"]
    """Straight out of L0C; tile by tile through the vector cores; or through them once all cubes are done."""
    stages: tuple[Stage, ...] = ()
    """What the vector cores apply."""
    relu: bool = False
    """Applied on the way out of L0C."""
    atomic: Atomic | None = None
    """How every write meets what is already there."""
    clears: bool = False
    """What the cubes write to is zeroed first."""


def _kind(scenario: Scenario, problem: Problem, tiling: Tiling) -> Literal["direct", "handoff", "workspace"]:
    chip, epilogue = scenario.chip, scenario.epilogue
    narrows = problem.c.dtype is not problem.accumulator
    # Atomics add in C's own type, which is only asked for by sharing K between cores with `reduce: atomic`.
    sums_apart = tiling.reduce == "workspace" if tiling.split_k > 1 else narrows
    needs_whole_sum = epilogue or problem.quant or scenario.relu or scenario.atomic in ("max", "min")
    if problem.k > tiling.single_core_k and (sums_apart or needs_whole_sum or tiling.handoff):
        return "workspace"
    if not epilogue and (not tiling.handoff or chip.coupled):
        return "direct"
    return "workspace" if chip.coupled or tiling.mix_mode or "swiglu" in epilogue else "handoff"


def choose_route(scenario: Scenario, problem: Problem, tiling: Tiling) -> Route:
    kind = _kind(scenario, problem, tiling)
    adds_up = scenario.reduces or (tiling.split_k > 1 and tiling.reduce == "atomic")
    atomic = scenario.atomic or ("add" if adds_up else None)
    if kind == "direct":
        return Route(kind, (), scenario.relu, atomic, adds_up and not scenario.atomic)
    if scenario.atomic or scenario.reduces:
        raise SimError(
            f"{'atomic' if scenario.atomic else 'c.batch'}: it needs tiles written straight from L0C, and this"
            " schedule sends them through the vector cores; use one with no handoff and all of K on one core"
        )
    relu: tuple[Stage, ...] = ("relu",) if scenario.relu else ()
    return Route(kind, (*relu, "dequant") if problem.quant else relu + scenario.epilogue, False, atomic, adds_up)
