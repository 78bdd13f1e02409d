"""Softmax a block of columns at a time, with running maxima and sums, as flash attention takes it."""

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import demand, sequence
from ascend_sim.adv.rows import BLOCK, LANES, along_rows, as_float32, float32_target, staging
from ascend_sim.adv.softmax import softmax
from ascend_sim.adv.softmax_rows import SoftmaxRows, SoftMaxShapeInfo, SoftMaxTiling, shape_of
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["SoftMaxParams", "softmax_flash", "softmax_flash_v2", "softmax_flash_v3"]

_MEAN_PARTS = 8


class SoftMaxParams(Struct):
    """The shape in elements, as in `SoftMaxShapeInfo`. `loop_cnt` counts the blocks of columns so far, from 1."""

    src_m: int = 0
    src_k: int = 0
    ori_src_m: int = 0
    ori_src_k: int = 0
    loop_cnt: int = 1
    split_mean_cnt: int = _MEAN_PARTS
    alpha: float = 0.9375


@sequence
def _flash(
    name: str, dst: Tensor, sum: Tensor, max: Tensor, src: Tensor, exp_max: Tensor, in_sum: Tensor, in_max: Tensor,
    reduce_max: Tensor | None, tiling: SoftMaxTiling, shape: SoftMaxShapeInfo, temp_buffer: Tensor | None,
    update: bool, nz: bool, dense: bool,
) -> None:  # fmt: skip
    """Version 1 differs from version 2 in that it divides the results and `exp_max` by the new sum."""
    call, divides = SoftmaxRows(name, shape, tiling, temp_buffer, nz, dense), name == "softmax_flash"
    inputs, outputs = call.data("src", src, src), call.data("dst", dst, src)
    sums, maxima = call.statistic("sum", sum), call.statistic("max", max)
    own_maxima = call.statistic("reduce_max", reduce_max) if reduce_max else None
    if update:
        scales = call.statistic("exp_max", exp_max)
        old_sums, old_maxima = call.statistic("in_sum", in_sum), call.statistic("in_max", in_max)
    apart = divides or (update and staging(sums))
    lanes = LANES if shape.ori_src_k > LANES or not divides else BLOCK  # its least scratch grows with the columns
    for rows, (wide, new, kept, work) in call.rounds(staging(inputs), call.width, call.width if apart else 0, lanes):
        x, y = as_float32(rows.of(inputs), wide), float32_target(rows.of(outputs), wide)
        largest = new if update else rows.target(maxima, new)
        rows.reduce("max", largest, x, work)
        rows.store(own_maxima, largest)
        if update:
            old, scale = rows.load(old_maxima, work), rows.target(None, work)
            v.maximum(largest, old, largest)
            v.sub(scale, old, largest)
            v.exp(scale, scale)
            carried = kept if apart else rows.of(sums)
            v.mul(carried, scale, rows.load(old_sums, kept))
            if not divides:
                rows.store(scales, scale)
        rows.store(maxima, largest)
        v.sub(y, x, along_rows(largest, x.cols, work))
        v.exp(y, y)
        total = rows.target(sums, new)
        rows.reduce("sum", new if update else total, y, work)
        if update:
            v.add(total, carried, new)
        rows.store(sums, total)
        if divides:
            v.div(y, y, v.by_row(total, x.cols))
            v.div(carried, carried, total)
            rows.store(scales, carried)
        v.copy(rows.of(outputs), y)


def softmax_flash(
    dst: Tensor, sum: Tensor, max: Tensor, src: Tensor, exp_max: Tensor, in_sum: Tensor, in_max: Tensor,
    tiling: SoftMaxTiling, temp_buffer: Tensor | None = None, is_update: bool = False,
    shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """`softmax`, or with `is_update` its part for these columns. `exp_max` is then what earlier parts shrink by."""
    if is_update:
        shape, tensors = shape_of(src, tiling, shape_info), (dst, sum, max, src, exp_max, in_sum, in_max)
        _flash("softmax_flash", *tensors, None, tiling, shape, temp_buffer, True, False, False)
    else:
        softmax(dst, sum, max, src, tiling, temp_buffer, shape_info=shape_info)


def softmax_flash_v2(
    dst: Tensor, exp_sum: Tensor, max: Tensor, src: Tensor, exp_max: Tensor, in_exp_sum: Tensor, in_max: Tensor,
    tiling: SoftMaxTiling, temp_buffer: Tensor | None = None, is_update: bool = False, data_format_nz: bool = False,
    shape_info: SoftMaxShapeInfo | None = None, without_brc: bool = False, reduce_max: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = exp(src - max), not divided. With `is_update`, `max` and `exp_sum` take in `in_max` and `in_exp_sum`,
    and exp_max = exp(in_max - max).

    Maxima and sums are a 32-byte block for each row, or with `without_brc` one element. `reduce_max` gets the maxima
    of these columns alone.
    """
    shape, tensors = shape_of(src, tiling, shape_info), (dst, exp_sum, max, src, exp_max, in_exp_sum, in_max)
    _flash("softmax_flash_v2", *tensors, reduce_max, tiling, shape, temp_buffer, is_update, data_format_nz, without_brc)


def _shift_by_part_means(x: View, cols: int, factor: float, mean: View, shifts: View, work: View) -> None:
    """Give each eighth of a row the row's `mean` in place of its own, scaled by `factor`."""
    part = cols // _MEAN_PARTS
    for row in range(x.rows):
        head = v.reshaped(v.rows_of(x, row, 1), _MEAN_PARTS, LANES)
        sums = v.reshaped(v.rows_of(work, row, 1), _MEAN_PARTS, BLOCK)
        v.single("block_reduce_sum", sums, head, mode="value", repeats=_MEAN_PARTS)
    # As on the chip, columns past the first 512 count towards the part that their lane falls in.
    if cols > (done := _MEAN_PARTS * LANES):
        rest = v.columns_of(x, done, cols - done)
        whole = rest.cols - rest.cols % LANES
        if whole:
            v.accumulate("add", work, v.columns_of(rest, 0, whole))
        tail = v.columns_of(work, 0, rest.cols - whole)
        v.add(tail, tail, v.columns_of(rest, whole, LANES))
    v.single("block_reduce_sum", shifts, work, mode="value", repeats=x.rows)
    v.mul(shifts, shifts, 1 / part)
    dense = v.reshaped(work, x.rows, 1)
    v.reduce_repeats("sum", dense, shifts)
    v.brcb(mean, dense)
    v.mul(mean, mean, 1 / _MEAN_PARTS)
    v.sub(shifts, mean, shifts)
    v.mul(shifts, shifts, factor)
    for row in range(x.rows):
        parts = v.reshaped(v.rows_of(x, row, 1), _MEAN_PARTS, part)
        v.sub(parts, parts, along_rows(v.reshaped(v.rows_of(shifts, row, 1), _MEAN_PARTS, 1), part, work))


@sequence
def softmax_flash_v3(
    dst: Tensor, mean: Tensor, exp_sum: Tensor, max: Tensor, src: Tensor, exp_max: Tensor, in_mean: Tensor,
    in_exp_sum: Tensor, in_max: Tensor, tiling: SoftMaxTiling, params: SoftMaxParams,
    temp_buffer: Tensor | None = None, is_update: bool = False,
) -> None:  # fmt: skip
    """As `softmax_flash_v2`, for scores that have had `alpha` times their mean taken off to keep them in float16.

    It also keeps a running `mean`. That, `exp_sum` and `max` are float32, a block for each row.
    """
    cols, least = params.ori_src_k, _MEAN_PARTS * LANES
    demand(cols >= least, f"softmax_flash_v3 is given {cols:,} columns, and needs {least}; use softmax_flash_v2")
    demand(params.split_mean_cnt == _MEAN_PARTS, f"split_mean_cnt is {params.split_mean_cnt}; it has to be 8")
    demand(params.alpha != 1 and params.loop_cnt > 0, "softmax_flash_v3 needs an alpha below 1 and a loop_cnt from 1")
    shape = SoftMaxShapeInfo(params.src_m, params.src_k, params.ori_src_m, cols)
    call, factor = SoftmaxRows("softmax_flash_v3", shape, tiling, temp_buffer), params.alpha / (1 - params.alpha)
    inputs, outputs = call.data("src", src, src), call.data("dst", dst, src)
    means, sums, maxima = (call.wide(*each) for each in (("mean", mean), ("exp_sum", exp_sum), ("max", max)))
    if is_update:
        scales = call.statistic("exp_max", exp_max)
        olds = [call.wide(*each) for each in (("in_mean", in_mean), ("in_exp_sum", in_exp_sum), ("in_max", in_max))]
    for rows, (x, own_mean, new, shift, old, t, work) in call.rounds(inputs.cols, *[BLOCK] * 5, LANES):
        v.copy(x, rows.of(inputs))
        _shift_by_part_means(x, cols, factor, own_mean, shift, work)
        rows.reduce("max", new, x, work)
        if is_update:
            old_mean, old_sum, old_max = map(rows.of, olds)
            v.mul(t, old_mean, params.loop_cnt - 1)
            v.add(t, t, own_mean)
            v.mul(t, t, 1 / params.loop_cnt)
            for moved, its_mean in ((shift, own_mean), (old, old_mean)):
                v.sub(moved, its_mean, t)
                v.mul(moved, moved, factor)
            v.copy(rows.of(means), t)
            v.add(new, new, shift)
            v.add(old, old, old_max)
            v.maximum(rows.of(maxima), new, old)
            v.sub(old, old, rows.of(maxima))
            v.exp(old, old)
            rows.store(scales, old)
            v.mul(old, old, old_sum)
            v.sub(new, rows.of(maxima), shift)
        else:
            v.copy(rows.of(means), own_mean)
            v.copy(rows.of(maxima), new)
        v.sub(x, x, v.by_row(new, x.cols))
        v.exp(x, x)
        v.copy(rows.of(outputs), x)
        rows.reduce("sum", new if is_update else rows.of(sums), x, work)
        if is_update:
            v.add(rows.of(sums), old, new)
