"""Which `antiquant_mode` a workload and its tiling allow."""

from collections.abc import Iterator

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space, ceil_div, round_up
from ascend_sim.matmul.rules import IllegalSchedule, Violation
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Schedule, Tiling
from ascend_sim.operators.matmul.feeding import WIDEST_STRIP
from ascend_sim.operators.matmul.msd import LONGEST_SLICE
from ascend_sim.operators.matmul.workload import MatmulWorkload

SLICE_UNIT = 512


def feeds_l1(chip: Chip) -> bool:
    return (Space.UB, Space.L1) in chip.routes and "pipe_level_cross_wait" in chip.features


def _l1_obstacles(workload: MatmulWorkload, tiling: Tiling) -> dict[str, object]:
    weights = workload.tensors["b"].layout
    unit = weights.group or ceil_div(8, weights.dtype.bits)
    along_n = tiling.single_core_n, tiling.tile_n
    along_k = tiling.single_core_k, tiling.panel_k[1], *([tiling.base_k] if tiling.split_k > 1 else [])
    whole = workload.problem.n if weights.k_rows else workload.problem.k
    return {
        f"{workload.chip.soc}, whose vector cores cannot fill L1": not feeds_l1(workload.chip),
        f"template: {tiling.template}": tiling.template in CACHING_TEMPLATES,
        "resident: b": tiling.resident == "b",
        "shuffle_k": tiling.shuffle_k,
        "mix_mode": tiling.mix_mode,
        "an epilogue or a handoff": workload.epilogue or tiling.handoff,
        f"more than {WIDEST_STRIP} columns in L1": tiling.tile_n * tiling.step_n > WIDEST_STRIP,
        "tail_split on int4 or NZ weights": unit > 1 and tiling.tail_split != "none",
        f"cuts of b's rows that are not multiples of {unit}": any(
            cut % unit for cut in (along_n if weights.k_rows else along_k) if cut < whole
        ),
    }


def msd_obstacles(workload: MatmulWorkload) -> dict[str, object]:
    """What no schedule can mend."""
    chip, problem, size = workload.chip, workload.problem, workload.antiquant_group_size
    weights = workload.tensors["b"].layout.dtype
    return {
        f"{weights} on {chip.soc}": chip.coupled or weights.name not in chip.macs_per_cycle,
        "a batch": workload.batch_axes,
        "an epilogue, quant, relu or atomic": workload.epilogue or problem.quant or workload.relu or workload.atomic,
        "an a or c that is not plain ND": any(each.k_rows or each.group for each in (problem.a, problem.c)),
        f"groups above {LONGEST_SLICE}": size and size > LONGEST_SLICE,
        "groups that do not divide K": size and any(k % size for _, _, k in workload.shapes),
    }


def _msd_obstacles(workload: MatmulWorkload, tiling: Tiling) -> dict[str, object]:
    size, k = workload.antiquant_group_size, workload.problem.k
    return {
        "mix_mode, repack or handoff": tiling.mix_mode or tiling.repack or tiling.handoff,
        f"a single_core_k other than the groups' {size}": size and tiling.single_core_k != size,
        f"a single_core_k above {LONGEST_SLICE}": min(k, tiling.single_core_k) > LONGEST_SLICE,
        "more split_k than slices of K": tiling.split_k > ceil_div(k, tiling.single_core_k),
    }


def _violations(mode: str, obstacles: dict[str, object]) -> Iterator[Violation]:
    for what in (what for what, found in obstacles.items() if found):
        yield Violation("ANTIQUANT", f"antiquant_mode: {mode} does not go with {what}; change that, or use gm")


def _refuse(workload: MatmulWorkload, violations: Iterator[Violation]) -> None:
    if found := list(violations):
        raise IllegalSchedule(found, workload.chip.soc)


def with_slices(workload: MatmulWorkload, schedule: Schedule) -> Schedule:
    """Before a schedule is resolved: under MSD, K is cut by its groups, or else evenly into what UB holds."""
    if schedule.antiquant_mode and not workload.converts_weights:
        _refuse(workload, iter([Violation("ANTIQUANT", "antiquant_mode is for antiquant: true; leave it out")]))
    if schedule.antiquant_mode != "msd":
        return schedule
    _refuse(workload, _violations("msd", msd_obstacles(workload)))
    k = workload.problem.k
    if schedule.single_core_k:
        return schedule
    even = min(k, round_up(ceil_div(k, max(schedule.split_k or 1, ceil_div(k, LONGEST_SLICE))), SLICE_UNIT))
    return replace(schedule, single_core_k=workload.antiquant_group_size or even, split_k=schedule.split_k or 1)


def with_mode(workload: MatmulWorkload, tiling: Tiling) -> Tiling:
    """After it: a mode left open is `l1` where that is legal."""
    if not workload.converts_weights or tiling.antiquant_mode == "gm":
        return tiling
    obstacles = (_msd_obstacles if tiling.antiquant_mode == "msd" else _l1_obstacles)(workload, tiling)
    if tiling.antiquant_mode is None:
        return replace(tiling, antiquant_mode="gm" if any(obstacles.values()) else "l1")
    _refuse(workload, _violations(tiling.antiquant_mode, obstacles))
    return tiling
