"""The gradients of `layernorm`."""

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import sequence
from ascend_sim.adv.norm_rows import LayerNormTiling, NormRows, weigh
from ascend_sim.adv.rows import along_rows, as_float32, inverse_root, reduce_columns, staging
from ascend_sim.adv.scratch import Scratch
from ascend_sim.lang.tensors import Tensor

__all__ = ["layernorm_grad", "layernorm_grad_beta"]


@sequence
def layernorm_grad(
    pd_x: Tensor, res_for_gamma: Tensor, dy: Tensor, src: Tensor, variance: Tensor, mean: Tensor, gamma: Tensor,
    epsilon: float, tiling: LayerNormTiling, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """`pd_x` gets the gradient for `src`, and `res_for_gamma` the normalised `src` that `layernorm_grad_beta` takes."""
    rows, cols = tiling.b_length * tiling.s_length, tiling.h_length
    call = NormRows("layernorm_grad", src, rows, cols, tiling.original_h_length, temp_buffer)
    named = ("pd_x", pd_x), ("res_for_gamma", res_for_gamma), ("dy", dy), ("src", src)
    matrices = [
        *(call.data(*each) for each in named),
        call.statistic("variance", variance),
        call.statistic("mean", mean),
    ]
    scales, scratch = call.weights("gamma", gamma), Scratch(call.call, temp_buffer, borrows=True)
    for first, count, (x, g, t, factor, along, level) in scratch.rounds(rows, cols, cols, cols, 1, 1, 1):
        result, normal, slopes, inputs, variances, means = (v.rows_of(each, first, count) for each in matrices)
        inverse_root(factor, as_float32(variances, factor), epsilon, t)
        v.sub(x, as_float32(inputs, x), along_rows(as_float32(means, level), cols, t))
        v.mul(x, x, along_rows(factor, cols, t))
        v.copy(g, slopes)
        weigh(g, scales, None, t)
        v.copy(normal, x)
        v.mul(t, g, x)
        call.average(along, t, t)
        v.mul(x, x, along_rows(along, cols, t))
        v.sub(g, g, x)
        call.average(level, g, t)
        v.sub(g, g, along_rows(level, cols, t))
        v.mul(g, g, along_rows(factor, cols, t))
        v.copy(result, g)


@sequence
def layernorm_grad_beta(
    pd_gamma: Tensor, pd_beta: Tensor, res_for_gamma: Tensor, dy: Tensor, tiling: LayerNormTiling,
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """pd_gamma = sum(dy * res_for_gamma) and pd_beta = sum(dy), down each column."""
    rows, cols = tiling.b_length * tiling.s_length, tiling.h_length
    call = NormRows("layernorm_grad_beta", dy, rows, cols, cols, temp_buffer)
    slopes, normals = call.data("dy", dy), call.data("res_for_gamma", res_for_gamma)
    results = [call.matrix(*each, call.types, 1, cols) for each in (("pd_gamma", pd_gamma), ("pd_beta", pd_beta))]
    totals = [call.widened(each) for each in results]
    for total in totals:
        v.fill(total, 0)
    for first, count, (wide, t) in call.scratch.rounds(rows, staging(slopes), cols):
        slope, part = as_float32(v.rows_of(slopes, first, count), wide), v.rows_of(t, 0, 1)
        v.mul(t, as_float32(v.rows_of(normals, first, count), t), slope)
        for total, terms in zip(totals, (t, slope), strict=True):
            reduce_columns("sum", part, terms, t)
            v.add(total, total, part)
    for result, total in zip(results, totals, strict=True):
        v.copy(result, total)
