"""GetTiling: cutting a product over cores, and letting the schedule resolver fill in the rest."""

from collections.abc import Iterator
from itertools import product
from math import lcm, prod
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul import budget
from ascend_sim.matmul.api.config import API_WORDING, MatmulApiStaticTiling, MatmulConfig, MatmulType, OperandTypes
from ascend_sim.matmul.api.enums import CubeFormat, ScheduleType
from ascend_sim.matmul.batch import BatchAxes, bias_row_bytes
from ascend_sim.matmul.cube_tiling import NEUTRAL_MX_TYPE_PARA, TCubeTiling
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import WIDEST_BASE_N, resolve
from ascend_sim.matmul.rules import (
    IllegalSchedule,
    Violation,
    check_types,
    granules,
    needs_quant_word,
    shape_violations,
)
from ascend_sim.matmul.schedule import Schedule, Tiling

OPEN = -1
Sizes = tuple[int, int, int]
"""Along M, N and K."""
_ALL_OPEN = (OPEN, OPEN, OPEN)
_MULTI_CORE_BASE_K_BYTES = 128
_LOAD_WEIGHT = 128
"""Elements of C that the cube computes in the time it takes to load one more row of A or B."""
_DEFAULT_TYPES = OperandTypes._make(
    MatmulType(TPosition.GM, CubeFormat.ND, each) for each in (FLOAT16, FLOAT16, FLOAT32, FLOAT32)
)


class SizeRange(NamedTuple):
    most: Sizes = _ALL_OPEN
    least: Sizes = _ALL_OPEN

    def clamp(self, axis: int, size: int, unit: int = 1) -> int:
        size = size if self.most[axis] == OPEN else min(size, self.most[axis] // unit * unit)
        return max(size, round_up(self.least[axis], unit))


class TilingRequest(Struct, frozen=True):
    """What a tiler has been told. Sizes are in elements, and OPEN where the tiler is to choose."""

    chip: Chip
    types: OperandTypes = _DEFAULT_TYPES
    shape: Sizes = _ALL_OPEN
    org_shape: tuple[int, int, int, int] | None = None
    bias: bool = False
    per_column: bool = False
    scaled: bool = False
    cores: int = 1
    split_k: bool = False
    single: Sizes = _ALL_OPEN
    single_limits: SizeRange = SizeRange()
    alignment: Sizes = _ALL_OPEN
    base: Sizes = _ALL_OPEN
    base_limits: SizeRange = SizeRange()
    iterate_order: int | None = None
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    mdl: bool = True
    axes: dict[str, BatchAxes] = {}
    batch_num: int = 0
    batch_in_l1: bool = False

    @property
    def whole(self) -> Sizes:
        m, n, k = (size if size != OPEN else org for size, org in zip(self.shape, self.org_shape or _ALL_OPEN))
        if "a" in self.axes and "c" in self.axes:  # one matrix of a batch, even if the shape given is that of them all
            a, c = self.axes["a"], self.axes["c"]
            one = c.s, c.d, a.s if self.types.a.is_trans and self.batch_in_l1 else a.d
            m, n, k = (most if size == OPEN else min(size, most) for size, most in zip((m, n, k), one))
        return m, n, k

    def refusal(self, rule: str, message: str) -> IllegalSchedule:
        return IllegalSchedule([Violation(rule, message)], self.chip.soc)

    def problem(self, m: int, n: int, k: int) -> Problem:
        types = self.types
        a = types.a.input_layout(0, m, k, types.a.is_trans, self.scaled)
        b = types.b.input_layout(1, n, k, types.b.is_trans, self.scaled)
        words = self.per_column and needs_quant_word(a.dtype.accumulator, types.c.dtype)
        bias = types.bias.dtype if self.bias else None
        return Problem(m, n, k, a, b, types.c.output_layout(m, n), bias, "per_column" if words else None)


def _single_shapes(request: TilingRequest, problem: Problem) -> list[Sizes]:
    """Ways to cut the product, the best first. Kernels count on all the cores that they asked for being used."""
    whole, cores = request.whole, 1 if request.axes else request.cores
    choices = []
    for axis, granule in enumerate(granules(problem, request.chip)):
        unit = lcm(granule, FRACTAL_ROWS, *(max(1, each[axis]) for each in (request.base, request.alignment)))
        parts = range(1, (cores if axis < 2 or request.split_k else 1) + 1)
        sizes = {min(whole[axis], round_up(ceil_div(whole[axis], count), unit)) for count in parts}
        sizes = {min(whole[axis], request.single_limits.clamp(axis, size, unit)) for size in sizes} - {0}
        choices.append([request.single[axis]] if request.single[axis] != OPEN else sorted(sizes))

    def used(shape: Sizes) -> int:
        return prod(map(ceil_div, whole, shape))

    def rank(shape: Sizes) -> tuple[bool, bool, int]:
        (m, n, k), even = shape, not any(size % part for size, part in zip(whole, shape))
        # Where a cut runs across stored rows and off a cache line, every core's rows straddle lines.
        off_line = any(
            layout.k_rows
            and not layout.group
            and part < size
            and layout.dtype.bytes_of(part) % request.chip.l2_fill_bytes
            for layout, part, size in zip(problem.inputs[:2], shape, whole)
        )
        cost = (m * n + _LOAD_WEIGHT * (m + n)) * k
        return used(shape) != cores, used(shape) == cores and not even, cost * (2 if off_line else 1)

    shapes = [(m, n, k) for m, n, k in product(*choices)]
    fewest = max(cores, min(map(used, shapes), default=0))
    return sorted((shape for shape in shapes if used(shape) <= fewest), key=rank)


def _dividing(size: int, most: int) -> int:
    return next((base for base in range(min(size, most), 0, -1) if base % FRACTAL_ROWS == 0 == size % base), OPEN)


def _bases(request: TilingRequest, problem: Problem) -> Iterator[Sizes]:
    """The caller's fixed sizes, with suggestions for some of the open ones."""
    suggested = _ALL_OPEN
    if request.schedule_type == ScheduleType.N_BUFFER_33:
        thirds = [round_up(ceil_div(size, 3), lcm(FRACTAL_ROWS, problem.k_unit)) for size in (problem.m, problem.k)]
        base_k = thirds[1] if request.cores == 1 else _MULTI_CORE_BASE_K_BYTES * 8 // problem.a.dtype.bits
        suggested = thirds[0], OPEN, base_k
    elif request.types.c.space is Space.UB:
        # Fused kernels place a tile from its count alone, so they need tiles that divide the core's share.
        rows = request.chip.l0c_bytes // budget.ACCUMULATOR_BYTES // WIDEST_BASE_N
        suggested = _dividing(problem.m, rows), _dividing(problem.n, WIDEST_BASE_N), OPEN
    m, n, k = (fixed if fixed != OPEN else other for fixed, other in zip(request.base, suggested))
    yield m, n, k
    if request.schedule_type != ScheduleType.N_BUFFER_33:
        yield request.base


def _resolve(request: TilingRequest, problem: Problem, base: Sizes) -> Tiling:
    """Legal for MDL, whose rules include Norm's, unless the caller asked for Norm."""
    base_m, base_n, base_k = (None if size == OPEN else size for size in base)
    three_by_three = request.schedule_type == ScheduleType.N_BUFFER_33
    schedule = Schedule(
        template="nbuffer33" if three_by_three else "mdl" if request.mdl else "norm",
        used_core_num=1,
        single_core_m=problem.m,
        single_core_n=problem.n,
        single_core_k=problem.k,
        base_m=base_m,
        base_n=base_n,
        base_k=base_k,
        unit_flag=False,
    )
    tiling = resolve(problem, schedule, request.chip)[0]
    found = tiling.base_m, tiling.base_n, tiling.base_k
    m, n, k = (request.base_limits.clamp(axis, size, FRACTAL_ROWS) for axis, size in enumerate(found))
    if (m, n, k) != found:
        tiling = resolve(problem, replace(schedule, base_m=m, base_n=n, base_k=k), request.chip)[0]
    if request.schedule_type == ScheduleType.OUTER_PRODUCT and request.mdl and tiling.base_k < problem.k:
        raise request.refusal(
            "OUTER_PRODUCT", f"under MDL it needs K = {problem.k} in one base block of {tiling.base_k}"
        )
    return tiling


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


def _choose(request: TilingRequest) -> tuple[Problem, Tiling]:
    fixed = [size for size in (*request.single, *request.base, request.cores) if size != OPEN]
    if min(*request.whole, *fixed) < 1:
        sizes = f"shape {request.whole}, single shape {request.single}, fixed split {request.base}, dim {request.cores}"
        raise request.refusal("POS", f"sizes must be positive, or -1 where open: {sizes}")
    whole, chip = request.problem(*request.whole), request.chip
    if wrong := list(shape_violations(whole, chip)):
        raise IllegalSchedule(wrong, chip.soc)
    check_types(chip, whole.a.dtype, whole.b.dtype, whole.bias, whole.c.dtype, API_WORDING)
    refusals = []
    for shape in _single_shapes(request, whole):
        problem = request.problem(*shape)
        if request.batch_in_l1:
            _check_batch(request, problem)
        for base in _bases(request, problem):
            try:
                return problem, _resolve(request, problem, base)
            except IllegalSchedule as error:
                refusals.append(error)
    raise refusals[0] if refusals else request.refusal("POS", "set_single_range leaves no shape; widen it")


def fill_tiling(request: TilingRequest, target: TCubeTiling) -> None:
    """Fill `target`, or raise SimError and leave it as it was."""
    if request.types.c.space is Space.UB:  # a tile must fit in UB, beside what Matmul itself keeps there
        room = (request.chip.ub_bytes - 4 * budget.STAGING_BYTES) // request.types.c.dtype.sizeof()
        tile_bytes = budget.ACCUMULATOR_BYTES << max(room, 1).bit_length() - 1
        if OPEN in request.base[:2] and tile_bytes < request.chip.l0c_bytes:
            request = replace(request, chip=replace(request.chip, l0c_bytes=tile_bytes))
    problem, tiling = _choose(request)
    chip, (m, n, k) = request.chip, request.whole
    stages = 2 if 2 * budget.l0c_tile_bytes(tiling) <= chip.l0c_bytes and not request.axes else 1
    target.single_core_m, target.single_core_n, target.single_core_k = problem.m, problem.n, problem.k
    target.base_m, target.base_n, target.base_k = tiling.base_m, tiling.base_n, tiling.base_k
    target.step_m, target.step_n, target.step_k_a, target.step_k_b = tiling.step_m, tiling.step_n, *tiling.step_k
    target.depth_a1, target.depth_b1 = tiling.depth
    target.db_l0a, target.db_l0b, target.db_l0c = *tiling.l0_stages, stages
    target.iterate_order = _order(tiling) if request.iterate_order is None else request.iterate_order
    target.m, target.n, target.k_a, target.k_b = request.org_shape or (m, n, k, k)
    target.used_core_num = prod(map(ceil_div, (m, n, k), (problem.m, problem.n, problem.k)))
    target.is_bias, target.batch_num = int(request.bias), request.batch_num
    target.batch_m = target.batch_n = target.single_batch_m = target.single_batch_n = 1
    target.trans_length = target.share_ub_size = budget.ub_bytes(problem, tiling, chip)
    target.share_l1_size = sum(budget.l1_holders(problem, tiling, chip).values())
    target.share_l0c_size = stages * budget.l0c_tile_bytes(tiling)
    target.mx_type_para = NEUTRAL_MX_TYPE_PARA if problem.block_scaled else 0
    for name, axes in request.axes.items():
        target.set_axes(name, axes)


def static_tiling(chip: Chip, config: MatmulConfig, types: list[MatmulType], l1_bytes: int) -> MatmulApiStaticTiling:
    """For a config's shapes. `types` are those of A, B, C and bias, as far as they are given."""
    request = TilingRequest(
        replace(chip, l1_bytes=min(l1_bytes, chip.l1_bytes)),
        OperandTypes._make((*types, *_DEFAULT_TYPES[len(types) :])),
        (config.single_core_m, config.single_core_n, config.single_core_k),
        bias=len(types) == 4 and config.enable_set_bias,
        base=(config.basic_m or OPEN, config.basic_n or OPEN, config.basic_k or OPEN),
    )
    fill_tiling(request, tiling := MatmulApiStaticTiling(cfg=config))
    return tiling
