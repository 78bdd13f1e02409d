"""Filling in a schedule as the vendor's library would, and refusing one that cannot run."""

from bisect import bisect_left
from collections.abc import Iterator
from math import lcm
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Space, ceil_div, round_down, round_up
from ascend_sim.operators.rows.problem import MAX_TILE_ROWS, RowPlan, RowProblem, RowSchedule, RowValues

MAX_TILES, MAX_STEPPED_TILES = 1_000_000, 100_000
MIN_SHARE = 1024
"""Elements of the result. Less does not get a core of its own."""
SHARE_COLUMNS, TILE_COLUMNS = 512, 256
"""Where a row is cut, it is cut at multiples of these."""
MERGED_BYTES_EACH, MERGED_BYTES_A_ROW = 16, 260
"""What RmsNorm sets aside in UB for each element and each row, when it merges rows."""
LINE_BYTES = 512
MAX_ROWS_IN_TURN = 32
"""In a tile whose rows are worked one after another. More would save little, and take long to record."""


def _row_values(problem: RowProblem) -> RowValues:
    if problem.one_row_a_tile or problem.through_ub("dynamic_quant", "layer_norm", "quant"):
        return "scalar"
    return "broadcast" if problem.merges_rows or problem.through_ub("softmax") else "brcb"


def _most_cores(problem: RowProblem, cores: int | None) -> int:
    rows, columns, most = problem.rows, problem.columns, problem.chip.vector_cores
    if cores and cores > most:
        raise SimError(f"schedule.used_core_num: {problem.chip.soc} has {most} vector cores, not {cores:,}; use fewer")
    always_all = problem.statistics or problem.op == "quant"
    return cores or (most if always_all else min(most, ceil_div(rows * columns, MIN_SHARE)))


def _tiles(problem: RowProblem, rows: int, columns: int) -> int:
    return ceil_div(problem.rows, rows) * ceil_div(problem.columns, columns)


def _swiglu_tile(problem: RowProblem) -> tuple[int, int]:
    """SwiGlu's tiles fill UB. It narrows them by cache lines until they hold all rows, and keeps what makes most."""
    dtype = problem.operands[0].tensor.dtype
    line, each = LINE_BYTES // dtype.bytes_of(1), 6 * dtype.bytes_of(1) + (4 if dtype is problem.work else 8)
    room = max(line, problem.chip.capacity(Space.UB) // each)
    widest = problem.columns if problem.columns <= room else round_down(room, line)
    shapes = []
    for columns in (widest, *range(round_down(widest - 1, line), 0, -line)):
        shapes.append((max(1, min(problem.rows, room // round_up(columns, dtype.c0))), columns))
        if shapes[-1][0] == problem.rows:
            break
    return max(shapes, key=lambda shape: _tiles(problem, *shape))


def _tile_for_each_core(problem: RowProblem, given: RowSchedule) -> tuple[int, int] | None:
    """A small SwiGlu starts one core for each tile."""
    if problem.op != "swiglu":
        return None
    if given.tile_rows and given.tile_columns:
        tile = min(given.tile_rows, problem.rows), min(given.tile_columns, problem.columns)
        return tile if _tiles(problem, *tile) == given.used_core_num else None
    if given.used_core_num or given.tile_rows or given.tile_columns:
        return None
    tile = _swiglu_tile(problem)
    return tile if _tiles(problem, *tile) <= problem.chip.vector_cores else None


def _most_tile_rows(plan: RowPlan) -> int:
    problem = plan.problem
    if problem.one_row_a_tile:
        return 1
    if problem.merges_rows and problem.op == "rms_norm":
        return max(1, problem.chip.capacity(Space.UB) // (MERGED_BYTES_EACH * problem.columns + MERGED_BYTES_A_ROW))
    return MAX_ROWS_IN_TURN if plan.row_values == "scalar" else MAX_TILE_ROWS


def _share(problem: RowProblem, cores: int) -> tuple[int, int]:
    """Whole rows, unless there are too few of them and no statistic needs them whole."""
    rows, columns = problem.rows, problem.columns
    if problem.statistics or rows >= cores:
        return ceil_div(rows, cores), columns
    return 1, min(columns, round_up(ceil_div(columns, cores // rows), _cut(problem, SHARE_COLUMNS)))


def _cut(problem: RowProblem, usual: int) -> int:
    return min(lcm(problem.granule, usual), round_up(usual, problem.granule))


def _fits(plan: RowPlan) -> bool:
    return plan.ub_bytes <= plan.problem.chip.capacity(Space.UB)


def _largest(plan: RowPlan, key: str, sizes: range) -> RowPlan:
    """With `key` at the last of the sizes that fits UB, or else at the first."""

    def plan_of(size: Any) -> RowPlan:
        return plan._replace(**{key: size})

    return plan_of(sizes[max(0, bisect_left(sizes, True, key=lambda size: not _fits(plan_of(size))) - 1)])


def _candidates(plan: RowPlan, given: RowSchedule) -> Iterator[RowPlan]:
    """The library's choices, best first. `plan` has the whole share as its tile, but for what is given."""
    problem = plan.problem
    single = problem.through_ub("rms_norm", "layer_norm", "quant", "softmax") or problem.one_row_a_tile
    two = 2 if 2 * len(problem.streamed) <= problem.chip.event_ids and not single else 1
    if not given.tile_rows:
        plan = plan._replace(tile_rows=min(plan.tile_rows, _most_tile_rows(plan)))
    if (plan.tile_rows, plan.tile_columns) == (plan.share_rows, plan.share_columns):
        yield plan._replace(buffers=given.buffers or 1)  # one tile has nothing to overlap with
    heights = range(plan.tile_rows if given.tile_rows else 1, plan.tile_rows + 1)
    # A row that has to be cut is read again for each statistic, which costs more than a second buffer gains.
    for buffers in (given.buffers,) if given.buffers else (two, 1) if problem.statistics else (two,):
        yield _largest(plan._replace(buffers=buffers), "tile_rows", heights)
    narrow = plan._replace(tile_rows=heights[0], buffers=given.buffers or two)
    widest = min(plan.tile_columns, problem.chip.ub_bytes)
    for step in () if given.tile_columns else (_cut(problem, TILE_COLUMNS), problem.granule):
        widths = range(min(step, widest), widest + 1, step)
        yield _largest(narrow, "tile_columns", widths)


def _check(problem: RowProblem, given: RowSchedule) -> None:
    if given.row_values and not problem.statistics:
        raise SimError(f"schedule.row_values: {problem.op} has no value for each row; leave it out")
    if (given.tile_columns or 0) % problem.granule:
        raise SimError(
            f"schedule.tile_columns: {given.tile_columns:,} is not whole heads of {problem.granule}; use a multiple"
        )
    if (needed := (given.buffers or 1) * len(problem.streamed)) > problem.chip.event_ids:
        raise SimError(
            f"schedule.buffers: {needed} input buffers each need an event id, and {problem.chip.soc} has"
            f" {problem.chip.event_ids}; use fewer"
        )


def make_plan(problem: RowProblem, given: RowSchedule | None, stepped: bool = False) -> RowPlan:
    """A tile that is larger than a core's share is cut down to it."""
    by_library, given = given is None, given or RowSchedule()
    _check(problem, given)
    cores = _most_cores(problem, given.used_core_num)
    rows, columns = _tile_for_each_core(problem, given) or _share(problem, cores)
    tile = min(rows, given.tile_rows or MAX_TILE_ROWS), min(columns, given.tile_columns or columns)
    whole = RowPlan(problem, cores, rows, columns, *tile, 1, given.row_values or _row_values(problem), by_library)
    for plan in _candidates(whole, given):
        if _fits(plan):
            break
    else:
        raise SimError(
            f"schedule: tiles of {plan.tile_rows:,} x {plan.tile_columns:,} with buffers: {plan.buffers} need"
            f" {plan.ub_bytes:,} B of UB, and {problem.chip.soc} has {problem.chip.capacity(Space.UB):,};"
            " lower tile_rows, tile_columns or buffers, or leave one out"
        )
    tiles = plan.cores * plan.sweeps * ceil_div(rows, plan.tile_rows) * ceil_div(columns, plan.tile_columns)
    if tiles > (limit := MAX_STEPPED_TILES if stepped else MAX_TILES):
        way = "time it without --check, --exact or inputs" if tiles <= MAX_TILES else "time a slice of the rows"
        way += "" if by_library else ", or use larger tiles"
        raise SimError(f"rows, columns: they make {tiles:,} tiles, past the limit of {limit:,}; {way}")
    return plan


def changed_schedules(plan: RowPlan) -> Iterator[tuple[str, RowSchedule]]:
    """What a kernel engineer would try next. Some may not fit."""
    own, problem = plan.schedule, plan.problem
    untiled = replace(own, tile_rows=None, tile_columns=None)
    buffers = 1 if plan.buffers > 1 else 2
    for start in (own, untiled):
        yield "double buffering" if buffers > 1 else "single buffering", replace(start, buffers=buffers)
    for parts in (2, 4, 8):
        narrower = round_up(ceil_div(plan.tile_columns, parts), _cut(problem, TILE_COLUMNS))
        smaller = {"tile_rows": ceil_div(plan.tile_rows, parts)} if plan.tile_rows > 1 else {"tile_columns": narrower}
        yield "smaller tiles", replace(own, buffers=max(2, plan.buffers), **smaller)
    yield "larger tiles", replace(own, tile_rows=min(2 * plan.tile_rows, MAX_TILE_ROWS))
    yield "larger tiles", untiled
    for cores in (2 * plan.cores, problem.chip.vector_cores):
        yield "more cores", replace(untiled, used_core_num=cores)
    for parts in (2, 4):
        yield "fewer cores", replace(untiled, used_core_num=ceil_div(plan.cores, parts))
    if own.row_values in ("scalar", "broadcast"):
        yield "row values by Brcb", replace(own, row_values="brcb")
    elif own.row_values:
        yield "row values by Scalar", replace(own, row_values="scalar")
