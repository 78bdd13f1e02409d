"""GetTiling: the vendor's split, base block and panels, held to the rules that a kernel's tiling must keep."""

from collections.abc import Iterator
from math import lcm

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul import budget
from ascend_sim.matmul.api.base_block import base_block
from ascend_sim.matmul.api.config import API_WORDING, MatmulApiStaticTiling, MatmulConfig, MatmulType, OperandTypes
from ascend_sim.matmul.api.core_split import CoreSplit, split_over_cores
from ascend_sim.matmul.api.enums import ScheduleType
from ascend_sim.matmul.api.l1_panels import Panels, panels_for_base, panels_for_share
from ascend_sim.matmul.api.tiling_request import DEFAULT_TYPES, OPEN, Sizes, TilingRequest
from ascend_sim.matmul.batch import bias_row_bytes
from ascend_sim.matmul.cube_tiling import NEUTRAL_MX_TYPE_PARA, TCubeTiling
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, check_types, granules, shape_violations
from ascend_sim.matmul.schedule import Schedule, Tiling


def _base(request: TilingRequest, problem: Problem, split: CoreSplit) -> Sizes:
    """The vendor's. Where fixed sides are too large for L0 it has none, and the rules say why."""
    if (base := split.base or base_block(request, split.share)) is None:
        m, n, _ = request.in_elements(split.share)
        if request.base[0] > m or request.base[1] > round_up(n, 2 * FRACTAL_ROWS if problem.b.dtype.bits <= 8 else 1):
            message = f"the fixed split {request.base[:2]} is larger than a core's share of {m} x {n}"
            raise request.refusal("SHARE", f"{message}; lower it, or use fewer cores")
        return *request.base[:2], OPEN
    m, n, k = base
    if problem.block_scaled or request.sparse:
        k = max(1, k // problem.k_unit) * problem.k_unit
    if request.nbuffer33 and not split.base:
        third_m, third_k = (
            round_up(ceil_div(size, 3), lcm(FRACTAL_ROWS, problem.k_unit)) for size in split.single[::2]
        )
        rows = [max(m, third_m), third_m] if request.base[0] == OPEN else [m]
        sides = [(each, depth) for depth in (max(k, third_k), third_k) for each in rows]
        fitting = (each for each in sides if budget.l0_block_bytes(problem, *each) <= request.chip.l0a_bytes)
        (m, k), n = next(fitting, sides[-1]), request.base[1]
    return m, n, k


def _schedules(request: TilingRequest, problem: Problem, base: Sizes, panels: Panels | None) -> Iterator[Schedule]:
    """The vendor's first. Some of its tilings break the rules, so each of the others leaves more to the resolver."""
    base_m, base_n, base_k = (None if size == OPEN else size for size in base)
    schedule = Schedule(
        template="nbuffer33" if request.nbuffer33 else "mdl" if request.mdl else "norm",
        used_core_num=1,
        single_core_m=problem.m,
        single_core_n=problem.n,
        single_core_k=problem.k,
        base_m=base_m,
        base_n=base_n,
        base_k=base_k,
        unit_flag=False,
    )
    if panels and not request.nbuffer33:
        a, b = panels
        steps = replace(schedule, step_m=a.step, step_n=b.step)
        yield replace(steps, step_ka=a.step_k, step_kb=b.step_k, depth_a1=a.depth, depth_b1=b.depth)
        yield steps
    yield schedule
    if not request.nbuffer33:
        yield replace(schedule, base_k=None)
        base_m, base_n, _ = (None if size == OPEN else size for size in request.base)
        yield replace(schedule, base_m=base_m, base_n=base_n, base_k=None)


def _first_legal(request: TilingRequest, problem: Problem, base: Sizes, panels: Panels | None) -> Tiling:
    for schedule in _schedules(request, problem, base, panels):
        try:
            return resolve(problem, schedule, request.chip)[0]
        except IllegalSchedule as error:
            refusal = error
    raise refusal


def _order(tiling: Tiling) -> int:
    """Keep the operand that L1 holds for all of K; if both, the way that loads less."""
    holds_a, holds_b = (panel >= tiling.single_core_k for panel in tiling.panel_k)
    m, n = tiling.single_core_m, tiling.single_core_n
    if holds_a and holds_b:
        down, across = ceil_div(m, tiling.base_m * tiling.step_m), ceil_div(n, tiling.base_n * tiling.step_n)
        return int(m + n * down < n + m * across)
    return int(holds_a)


def _check_batch(request: TilingRequest, problem: Problem) -> None:
    groups = [request.axes[name].g if name in request.axes else 1 for name in "ab"]
    sizes = problem.a.l1_bytes(problem.m, problem.k), problem.b.l1_bytes(problem.n, problem.k)
    needed = sum(ceil_div(request.batch_num * g, max(groups)) * size for g, size in zip(groups, sizes))
    needed += request.batch_num * bias_row_bytes(problem, request.chip)
    if needed > request.chip.l1_bytes:
        message = f"a batch of {request.batch_num} needs {needed:,} B of {request.chip.l1_bytes:,} in L1"
        raise request.refusal("BATCH_L1", f"{message}; lower set_batch_num, or use layout NORMAL")


def _check_request(request: TilingRequest) -> None:
    fixed = [size for size in (*request.single, *request.base) if size != OPEN]
    if min(*request.whole, *fixed, request.cores) < 1:
        sizes = f"shape {request.whole}, single shape {request.single}, fixed split {request.base}, dim {request.cores}"
        raise request.refusal("POS", f"sizes must be positive, or -1 where open: {sizes}")
    whole, chip = request.problem(*request.whole), request.chip
    if wrong := list(shape_violations(whole, chip)):
        raise IllegalSchedule(wrong, chip.soc)
    if request.types[:2] != DEFAULT_TYPES[:2]:
        check_types(chip, whole.a.dtype, whole.b.dtype, whole.bias, whole.c.dtype, API_WORDING)


def _share_problem(request: TilingRequest, single: Sizes) -> Problem:
    """What one core multiplies. Whether its corner can be addressed is for the kernel to find out."""
    units = granules(request.problem(*request.whole), request.chip)
    return request.problem(*(round_up(min(sizes), unit) for *sizes, unit in zip(single, request.whole, units)))


def _fill(target: TCubeTiling, request: TilingRequest, problem: Problem, split: CoreSplit, tiling: Tiling) -> None:
    chip, (m, n, k) = request.chip, request.whole
    target.used_core_num, (target.single_core_m, target.single_core_n, target.single_core_k) = split.cores, split.single
    target.base_m, target.base_n, target.base_k = tiling.base_m, tiling.base_n, tiling.base_k
    target.step_m, target.step_n, target.step_k_a, target.step_k_b = tiling.step_m, tiling.step_n, *tiling.step_k
    target.depth_a1, target.depth_b1 = tiling.depth
    target.db_l0a, target.db_l0b, target.db_l0c = *tiling.l0_stages, 1
    target.iterate_order = _order(tiling) if request.iterate_order is None else request.iterate_order
    target.m, target.n, target.k_a, target.k_b = request.org_shape or (m, n, k, k)
    target.is_bias, target.batch_num = int(request.bias), request.batch_num
    target.batch_m = target.batch_n = target.single_batch_m = target.single_batch_n = 1
    target.trans_length = target.share_ub_size = budget.ub_bytes(problem, tiling, chip)
    target.share_l1_size = sum(budget.l1_holders(problem, tiling, chip).values())
    target.share_l0c_size = budget.l0c_tile_bytes(tiling)
    target.mx_type_para = NEUTRAL_MX_TYPE_PARA if problem.block_scaled else 0
    for name, axes in request.axes.items():
        target.set_axes(name, axes)


def fill_tiling(request: TilingRequest, target: TCubeTiling) -> None:
    """Fill `target`, or raise SimError and leave it as it was."""
    _check_request(request)
    split = split_over_cores(request)
    problem = _share_problem(request, split.single)
    if request.batch_in_l1:
        _check_batch(request, problem)
    base, panels = _base(request, problem, split), None
    if OPEN not in base:
        panels = panels_for_base(request, base) if split.base else panels_for_share(request, split.share, base)
    tiling = _first_legal(request, problem, base, panels)
    if request.schedule_type == ScheduleType.OUTER_PRODUCT and request.mdl and tiling.base_k < problem.k:
        message = f"under MDL it needs K = {problem.k} in one base block of {tiling.base_k}"
        raise request.refusal("OUTER_PRODUCT", message)
    _fill(target, request, problem, split, tiling)


def static_tiling(
    chip: Chip, config: MatmulConfig, types: list[MatmulType], l1_bytes: int, scaled: bool = False
) -> MatmulApiStaticTiling:
    """For a config's shapes. `types` are those of A, B, C and bias, as far as they are given.

    With no single-core shape it fixes only the base block, and the tiling of `init` gives the rest.
    """
    single = config.single_core_m, config.single_core_n, config.single_core_k
    tiling = MatmulApiStaticTiling(cfg=config)
    vars(tiling).update(dict.fromkeys(vars(TCubeTiling()), OPEN))
    if not all(single):
        if config.basic_m and config.basic_n and config.basic_k:
            tiling.base_m, tiling.base_n, tiling.base_k = config.basic_m, config.basic_n, config.basic_k
        return tiling
    request = TilingRequest(
        replace(chip, l1_bytes=min(l1_bytes, chip.l1_bytes)),
        OperandTypes._make((*types, *DEFAULT_TYPES[len(types) :])),
        shape=single,
        bias=len(types) == 4 and config.enable_set_bias,
        base=(config.basic_m or OPEN, config.basic_n or OPEN, config.basic_k or OPEN),
        mdl=config.do_multi_data_load,
        scaled=scaled,
        batch_num=OPEN,
    )
    _check_request(request)
    problem, split = request.problem(*single), CoreSplit(1, single, request.in_fractals(single))
    chosen = _base(request, problem, split) if OPEN in request.base else request.base
    m, n, k = (size if size != OPEN else other for size, other in zip(request.base, chosen))
    panels = None if OPEN in (m, n, k) else panels_for_share(request, split.share, (m, n, k))
    _fill(tiling, request, problem, split, _first_legal(request, problem, (m, n, k), panels))
    return tiling
