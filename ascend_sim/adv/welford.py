"""A mean and a variance in one pass over a long row, by Welford's method."""

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, chip_floats, demand, sequence
from ascend_sim.adv.rows import BLOCK, as_float32, reduce_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32, INT32
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["WelfordFinalizePara", "WelfordUpdateParam", "welford_finalize", "welford_update"]


class WelfordUpdateParam(Struct):
    """Of `ab_length` lanes, `ab_compute_length` get a new value. `n_rec` is 1 / the values that each then has."""

    rn_length: int = 1
    ab_length: int = 0
    ab_compute_length: int = 0
    n_rec: float = 0.0


class WelfordFinalizePara(Struct):
    """Each of `ab_length` lanes had `rn_length` values, or the first `head_count_length` had `head_count` and the
    rest `tail_count`. `ab_rec` is 1 / `ab_length`, and `r_rec` is 1 / all of the values."""

    rn_length: int = 0
    ab_length: int = 0
    head_count: int = 0
    head_count_length: int = 0
    tail_count: int = 0
    tail_count_length: int = 0
    ab_rec: float = 0.0
    r_rec: float = 0.0
    r_rec_with_correction: float = 0.0


@sequence
def welford_update(
    mean: Tensor, variance: Tensor, in_mean: Tensor, in_variance: Tensor, src: Tensor, para: WelfordUpdateParam,
    temp_buffer: Tensor | None = None, is_inplace: bool = False,
) -> None:  # fmt: skip
    """Take one more value into each lane's mean and sum of squared differences. `is_inplace` copies idle lanes."""
    given, count, lanes = CallTensors("welford_update"), para.ab_compute_length, para.ab_length
    demand(para.rn_length == 1, f"rn_length of welford_update is {para.rn_length}; it has to be 1")
    demand(0 < count <= lanes, f"ab_compute_length is {count:,}; it has to be 1 to ab_length, which is {lanes:,}")
    named = ("mean", mean), ("variance", variance), ("in_mean", in_mean), ("in_variance", in_variance)
    matrices = [given.matrix(*each, (FLOAT32,), 1, lanes if is_inplace else count) for each in named]
    inputs = given.matrix("src", src, chip_floats(), 1, count)
    for new, old in zip(matrices[:2], matrices[2:], strict=True):
        v.copy(v.columns_of(new, count, lanes), v.columns_of(old, count, lanes))
    for tile, (step, t, *wide) in Scratch(given.call, temp_buffer).tiles(
        1, count, *[FLOAT32] * (4 - src.dtype.bits // 16)
    ):
        new_mean, squares, old_mean, old_squares = (each.part(*tile) for each in matrices)
        x = as_float32(inputs.part(*tile), wide[0] if wide else t)
        v.sub(step, x, old_mean)
        v.mul(t, step, para.n_rec)
        v.add(new_mean, t, old_mean)
        v.sub(t, x, new_mean)
        v.mul(t, step, t)
        v.add(squares, t, old_squares)


@sequence
def welford_finalize(
    mean: Tensor, variance: Tensor, in_mean: Tensor, in_variance: Tensor, para: WelfordFinalizePara,
    counts: Tensor | None = None, temp_buffer: Tensor | None = None, is_correction: bool = False,
) -> None:  # fmt: skip
    """Merge the lanes into one mean and one variance. `counts` has the values that each lane had, as int32."""
    given, scratch, lanes = CallTensors("welford_finalize"), Scratch("welford_finalize", temp_buffer), para.ab_length
    demand(lanes > 0, "ab_length of welford_finalize is 0; fill its para")
    results = [given.matrix(*each, (FLOAT32,), 1, 1) for each in (("mean", mean), ("variance", variance))]
    means, squares = (
        given.matrix(*each, (FLOAT32,), 1, lanes) for each in (("in_mean", in_mean), ("in_variance", in_variance))
    )
    weights = given.matrix("counts", counts, (INT32,), 1, lanes) if counts else None
    even = counts is None and not (para.tail_count and para.tail_count_length)
    centre, total, part = scratch.take(1, BLOCK), scratch.take(1, 1), scratch.take(1, 1)

    def count_in(t: View, x: View, first: int, spare: View) -> None:
        if weights is not None:
            v.mul(t, x, as_float32(v.columns_of(weights, first, x.cols), spare))
        elif even:
            v.mul(t, x, para.rn_length)
        else:
            head = min(max(para.head_count_length - first, 0), x.cols)
            for span, count in (((0, head), para.head_count), ((head, x.cols), para.tail_count)):
                v.mul(v.columns_of(t, *span), v.columns_of(x, *span), count)

    for result in results:
        v.fill(total, 0)
        for tile, (t, u) in scratch.fork().tiles(1, lanes, FLOAT32, FLOAT32):
            if result is results[1]:
                v.sub(t, means.part(*tile), v.by_row(centre, t.cols))
                v.mul(t, t, t)
                count_in(t, t, tile[1], u)
                v.add(t, t, squares.part(*tile))
                v.mul(t, t, para.r_rec_with_correction if is_correction else para.r_rec)
            elif even:
                v.mul(t, means.part(*tile), para.ab_rec)
            else:
                count_in(t, means.part(*tile), tile[1], u)
                v.mul(t, t, para.r_rec)
            reduce_rows("sum", part, t)
            v.add(total, total, part)
        v.brcb(centre, total)
        v.copy(result, total)
