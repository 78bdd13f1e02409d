"""Normalising the rows of a matrix, its groups of channels or its columns."""

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import demand, sequence
from ascend_sim.adv.norm_rows import (
    BatchNormTiling,
    GroupNormTiling,
    LayerNormPara,
    LayerNormTiling,
    NormRows,
    RmsNormTiling,
    weigh,
)
from ascend_sim.adv.rows import (
    BLOCK,
    along_rows,
    as_float32,
    float32_target,
    inverse_root,
    reduce_columns,
    reduce_rows,
    staging,
)
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["batchnorm", "deepnorm", "groupnorm", "layernorm", "layernorm_rstd", "normalize", "rmsnorm"]


@sequence
def rmsnorm(
    dst: Tensor, src: Tensor, gamma: Tensor, epsilon: float, tiling: RmsNormTiling, temp_buffer: Tensor | None = None,
    basic_block: bool = False,
) -> None:  # fmt: skip
    """dst = src / sqrt(mean(src^2) + epsilon) * gamma along each row."""
    used = tiling.original_h_length
    call = NormRows("rmsnorm", src, tiling.b_length * tiling.s_length, tiling.h_length, used, temp_buffer)
    demand(tiling.reciprocal_of_h_length > 0, "reciprocal_of_h_length is not set; it has to be 1 / original_h_length")
    inputs, outputs, scales = call.data("src", src), call.data("dst", dst), call.weights("gamma", gamma)
    widths = staging(inputs), call.cols, 1
    for first, count, (wide, t, factor) in call.scratch.rounds(call.rows, *widths, most=tiling.main_bs_length):
        result = v.rows_of(outputs, first, count)
        x, y = as_float32(v.rows_of(inputs, first, count), wide), float32_target(result, wide)
        v.mul(t, x, x)
        reduce_rows("sum", factor, v.columns_of(t, 0, used))
        v.linear(factor, factor, tiling.reciprocal_of_h_length, epsilon)
        v.ln(factor, factor)  # as on the chip, whose Rsqrt is too rough
        v.mul(factor, factor, -0.5)
        v.exp(factor, factor)
        v.mul(y, x, along_rows(factor, x.cols, t))
        weigh(y, scales, None, t)
        v.copy(result, y)


def _divide_by_deviation(y: View, variance: View, epsilon: float, t: View, u: View) -> None:
    """As on the chip, the root is taken for each element, and not once for each row."""
    v.copy(t, along_rows(variance, y.cols, u))
    inverse_root(t, t, epsilon, u)
    v.mul(y, y, t)


def _layernorm(
    name: str, dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gamma: Tensor, beta: Tensor, epsilon: float,
    tiling: LayerNormTiling, temp_buffer: Tensor | None, gx: Tensor | None = None, alpha: float = 1,
) -> None:  # fmt: skip
    rows = tiling.b_length * tiling.s_length
    call = NormRows(name, src, rows, tiling.h_length, tiling.original_h_length, temp_buffer)
    inputs, outputs, addends = call.data("src", src), call.data("dst", dst), call.data("gx", gx) if gx else None
    weights = call.weights("gamma", gamma), call.weights("beta", beta)
    results = call.statistic("mean", mean), call.statistic("variance", variance)
    means, variances = map(call.widened, results)
    widths = staging(inputs), call.cols, call.cols
    for first, count, (wide, t, u) in call.scratch.rounds(rows, *widths, most=tiling.bs_cur_length):
        result, spread = v.rows_of(outputs, first, count), v.rows_of(variances, first, count)
        x, y = as_float32(v.rows_of(inputs, first, count), wide), float32_target(result, wide)
        if addends is not None:
            v.mul(t, x, alpha)
            v.add(x := y, t, as_float32(v.rows_of(addends, first, count), u))
        call.centre(y, x, v.rows_of(means, first, count), spread, t)
        _divide_by_deviation(y, spread, epsilon, t, u)
        weigh(y, *weights, t)
        v.copy(result, y)
    v.copy(results[0], means)
    v.copy(results[1], variances)


@sequence
def layernorm(
    dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gamma: Tensor, beta: Tensor, epsilon: float,
    tiling: LayerNormTiling, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = (src - mean) / sqrt(variance + epsilon) * gamma + beta. Each row's mean and variance is one element."""
    _layernorm("layernorm", dst, mean, variance, src, gamma, beta, epsilon, tiling, temp_buffer)


@sequence
def deepnorm(
    dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gx: Tensor, beta: Tensor, gamma: Tensor, alpha: float,
    epsilon: float, tiling: LayerNormTiling, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """`layernorm` of alpha * src + gx."""
    _layernorm("deepnorm", dst, mean, variance, src, gamma, beta, epsilon, tiling, temp_buffer, gx, alpha)


def _normalize(
    call: NormRows, dst: Tensor, src: Tensor, gamma: Tensor | None, beta: Tensor | None, means: View, factors: View
) -> None:
    inputs, outputs = call.data("src", src), call.data("dst", dst)
    weights = call.weights("gamma", gamma), call.weights("beta", beta)
    for first, count, (wide, t) in call.scratch.rounds(call.rows, staging(inputs), call.cols):
        result = v.rows_of(outputs, first, count)
        x, y = as_float32(v.rows_of(inputs, first, count), wide), float32_target(result, wide)
        v.sub(y, x, along_rows(v.rows_of(means, first, count), x.cols, t))
        v.mul(y, y, along_rows(v.rows_of(factors, first, count), x.cols, t))
        weigh(y, *weights, t)
        v.copy(result, y)


@sequence
def normalize(
    dst: Tensor, rstd: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gamma: Tensor | None, beta: Tensor | None,
    epsilon: float, para: LayerNormPara, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """rstd = 1 / sqrt(variance + epsilon), and dst = (src - mean) * rstd * gamma + beta. Statistics are float32."""
    call = NormRows("normalize", src, para.a_length, para.r_length_with_padding, para.r_length, temp_buffer)
    named = ("rstd", rstd), ("mean", mean), ("variance", variance)
    factors, means, variances = (call.matrix(*each, (FLOAT32,), call.rows, 1) for each in named)
    inverse_root(factors, variances, epsilon, call.scratch.fork().take(1, BLOCK))
    _normalize(call, dst, src, gamma, beta, means, factors)


@sequence
def layernorm_rstd(
    dst: Tensor, mean: Tensor, rstd: Tensor, src: Tensor, gamma: Tensor | None, beta: Tensor | None, epsilon: float,
    para: LayerNormPara, temp_buffer: Tensor | None = None, is_output_rstd: bool = True,
) -> None:  # fmt: skip
    """As `layernorm`, but `mean` is float32, and so is rstd = 1 / sqrt(variance + epsilon).

    Without `is_output_rstd`, `rstd` gets the variance.
    """
    call = NormRows("layernorm", src, para.a_length, para.r_length_with_padding, para.r_length, temp_buffer)
    inputs = call.data("src", src)
    means, variances = (call.matrix(*each, (FLOAT32,), call.rows, 1) for each in (("mean", mean), ("rstd", rstd)))
    factors = variances if is_output_rstd else call.scratch.take(call.rows, 1)
    for first, count, (y, t) in call.scratch.fork().rounds(call.rows, call.cols, call.cols):
        x = as_float32(v.rows_of(inputs, first, count), y)
        call.centre(y, x, v.rows_of(means, first, count), v.rows_of(variances, first, count), t)
    inverse_root(factors, variances, epsilon, call.scratch.fork().take(1, BLOCK))
    _normalize(call, dst, src, gamma, beta, means, factors)


def _weigh_rows(y: View, gamma: View, beta: View, t: View, u: View) -> None:
    v.mul(y, y, along_rows(as_float32(gamma, u), y.cols, t))
    v.add(y, y, along_rows(as_float32(beta, u), y.cols, t))


@sequence
def groupnorm(
    dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gamma: Tensor, beta: Tensor, epsilon: float,
    tiling: GroupNormTiling, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """`layernorm` of each group of channels, with an element of `gamma` and of `beta` for each channel."""
    groups, pitch = tiling.g, tiling.hw_align_size
    demand(groups > 0 and tiling.c % groups == 0, f"{tiling.c:,} channels do not make {groups:,} equal groups")
    depth = tiling.c // groups
    call = NormRows("groupnorm", src, tiling.n * groups, pitch, tiling.hw, temp_buffer, depth)
    inputs, outputs = call.data("src", src), call.data("dst", dst)
    scales, shifts = (call.matrix(*each, call.types, tiling.c, 1) for each in (("gamma", gamma), ("beta", beta)))
    results = call.statistic("mean", mean), call.statistic("variance", variance)
    means, variances = map(call.widened, results)
    widths = staging(inputs), call.cols, call.cols
    for first, count, (wide, t, u) in call.scratch.rounds(call.rows, *widths, most=tiling.bs_cur_length):
        result, spread = v.rows_of(outputs, first, count), v.rows_of(variances, first, count)
        x, y = as_float32(v.rows_of(inputs, first, count), wide), float32_target(result, wide)
        call.centre(y, x, v.rows_of(means, first, count), spread, t)
        _divide_by_deviation(y, spread, epsilon, t, u)
        for row in range(-(first % groups), count, groups):  # the round's part of each image
            part, start = v.rows_of(y, max(row, 0), groups + min(row, 0)), -min(row, 0) * depth
            channels = v.reshaped(part, part.rows * depth, pitch)
            _weigh_rows(
                channels, v.rows_of(scales, start, channels.rows), v.rows_of(shifts, start, channels.rows), t, u
            )
        v.copy(result, y)
    v.copy(results[0], means)
    v.copy(results[1], variances)


@sequence
def batchnorm(
    dst: Tensor, mean: Tensor, variance: Tensor, src: Tensor, gamma: Tensor, beta: Tensor, epsilon: float,
    tiling: BatchNormTiling, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """`layernorm` down each column. As on the chip, `gamma` and `beta` have an element for each row."""
    rows, cols, block = tiling.original_b_length, tiling.mean_var_size, src.dtype.c0
    call = NormRows("batchnorm", src, rows, cols, cols, temp_buffer)
    demand(cols % block == 0, f"the rows of batchnorm have {cols:,} elements; pad them to a multiple of {block}")
    inputs, outputs = call.data("src", src), call.data("dst", dst)
    weights = call.statistic("gamma", gamma), call.statistic("beta", beta)
    results = [call.matrix(*each, call.types, 1, cols) for each in (("mean", mean), ("variance", variance))]
    means, variances = map(call.widened, results)
    for first, count, spare in call.scratch.rounds(
        cols // block, *[rows * block] * 3, most=tiling.sh_cur_length // block
    ):
        span = first * block, count * block
        y, t, u = (v.reshaped(each, rows, count * block) for each in spare)
        centre, spread, factor = v.columns_of(means, *span), v.columns_of(variances, *span), v.rows_of(t, 0, 1)
        v.copy(y, v.columns_of(inputs, *span))
        v.mul(t, y, 1 / rows)
        reduce_columns("sum", centre, t)
        v.sub(y, y, v.by_column(centre, rows))
        v.mul(t, y, y)
        v.mul(t, t, 1 / rows)
        reduce_columns("sum", spread, t)
        inverse_root(factor, spread, epsilon, u)
        v.mul(y, y, v.by_column(factor, rows))
        _weigh_rows(y, *weights, t, u)
        v.copy(v.columns_of(outputs, *span), y)
    v.copy(results[0], means)
    v.copy(results[1], variances)
