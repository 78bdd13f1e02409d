"""How accumulators become C."""

from typing import Literal, NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.isa.instructions import Atomic
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.workload import MatmulWorkload, Stage


class OutputRoute(NamedTuple):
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


def _kind(workload: MatmulWorkload, tiling: Tiling) -> Literal["direct", "handoff", "workspace"]:
    chip, problem, epilogue = workload.chip, workload.problem, workload.epilogue
    narrows = problem.c.dtype is not problem.accumulator
    # Atomics add in C's own type, which is only asked for by sharing K between cores with `reduce: atomic`.
    sums_apart = tiling.reduce == "workspace" if tiling.split_k > 1 else narrows
    needs_whole_sum = epilogue or problem.quant or workload.relu or workload.atomic in ("max", "min")
    if problem.k > tiling.single_core_k and (sums_apart or needs_whole_sum or tiling.handoff):
        return "workspace"
    if not epilogue and (not tiling.handoff or chip.coupled):
        return "direct"
    return "workspace" if chip.coupled or tiling.mix_mode or "swiglu" in epilogue else "handoff"


def with_whole_sums(workload: MatmulWorkload, tiling: Tiling) -> Tiling:
    """For a `reduce` left open: atomics in a 16-bit C would round every partial sum, so they meet in a workspace."""
    narrows = workload.problem.c.dtype is not workload.problem.accumulator
    if tiling.split_k > 1 and narrows and not (workload.atomic or workload.reduces):
        return replace(tiling, reduce="workspace") if _kind(workload, tiling) == "direct" else tiling
    return tiling


def choose_route(workload: MatmulWorkload, tiling: Tiling) -> OutputRoute:
    if tiling.antiquant_mode == "msd":
        return OutputRoute("workspace")
    kind = _kind(workload, tiling)
    adds_up = workload.reduces or (tiling.split_k > 1 and tiling.reduce == "atomic")
    atomic = workload.atomic or ("add" if adds_up else None)
    if kind == "direct":
        return OutputRoute(kind, (), workload.relu, atomic, adds_up and not workload.atomic)
    if workload.atomic or workload.reduces:
        raise SimError(
            f"{'atomic' if workload.atomic else 'c.batch'}: it needs tiles written straight from L0C, and this"
            " schedule sends them through the vector cores; use one with no handoff and all of K on one core"
        )
    relu: tuple[Stage, ...] = ("relu",) if workload.relu else ()
    return OutputRoute(
        kind, (*relu, "dequant") if workload.problem.quant else relu + workload.epilogue, False, atomic, adds_up
    )
