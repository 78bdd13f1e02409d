"""Softmax along the rows of a matrix, its logarithm and its gradient."""

from math import log

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, sequence
from ascend_sim.adv.rows import BLOCK, LANES, as_float32, float32_target, staging
from ascend_sim.adv.softmax_rows import SoftmaxRows, SoftMaxShapeInfo, SoftMaxTiling, shape_of
from ascend_sim.hardware.dtypes import FLOAT32, UINT16, UINT32
from ascend_sim.hardware.units import Pipe
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import read_values
from ascend_sim.lang.vector_rules import need_vector_unit

__all__ = ["adjust_softmax_res", "log_softmax", "simple_softmax", "softmax", "softmax_grad", "softmax_grad_front"]


@sequence
def _softmax(
    name: str, dst: Tensor, sum: Tensor | None, max: Tensor | None, src: Tensor, tiling: SoftMaxTiling,
    shape: SoftMaxShapeInfo, temp_buffer: Tensor | None, nz: bool,
) -> None:  # fmt: skip
    call = SoftmaxRows(name, shape, tiling, temp_buffer, nz)
    inputs, outputs = call.data("src", src, src), call.data("dst", dst, src)
    sums, maxima = call.statistic("sum", sum) if sum else None, call.statistic("max", max) if max else None
    for rows, (wide, spare, work) in call.rounds(staging(inputs), BLOCK, LANES):
        x, y = as_float32(rows.of(inputs), wide), float32_target(rows.of(outputs), wide)
        largest, total = rows.target(maxima, spare), rows.target(sums, spare)
        rows.reduce("max", largest, x, work)
        rows.store(maxima, largest)
        v.sub(y, x, v.by_row(largest, x.cols))
        v.exp(y, y)
        rows.reduce("sum", total, y, work)
        rows.store(sums, total)
        v.div(y, y, v.by_row(total, x.cols))
        if name == "log_softmax":
            v.ln(y, y)
            v.mul(y, y, 1 / log(10))
        v.copy(rows.of(outputs), y)


def softmax(
    dst: Tensor, sum: Tensor | None, max: Tensor | None, src: Tensor, tiling: SoftMaxTiling,
    temp_buffer: Tensor | None = None, reuse_source: bool = False, basic_block: bool = False,
    data_format_nz: bool = False, shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """dst = exp(src - max) / sum along each row. `sum` and `max` get a 32-byte block for each row, or may be None."""
    _softmax("softmax", dst, sum, max, src, tiling, shape_of(src, tiling, shape_info), temp_buffer, data_format_nz)


def log_softmax(
    dst: Tensor, sum: Tensor, max: Tensor, src: Tensor, tiling: SoftMaxTiling, temp_buffer: Tensor | None = None,
    data_format_nz: bool = False, shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """As `softmax`, and then the logarithm to base 10, which is the base that the vendor's call takes."""
    shape = shape_of(src, tiling, shape_info)
    _softmax("log_softmax", dst, sum, max, src, SoftMaxTiling(), shape, temp_buffer, data_format_nz)


@sequence
def _simple(
    dst: Tensor, in_sum: Tensor, in_max: Tensor, src: Tensor, tiling: SoftMaxTiling, shape: SoftMaxShapeInfo,
    temp_buffer: Tensor | None, nz: bool,
) -> None:  # fmt: skip
    call = SoftmaxRows("simple_softmax", shape, tiling, temp_buffer, nz)
    inputs, outputs = call.data("src", src, src), call.data("dst", dst, src)
    sums, maxima = call.statistic("in_sum", in_sum), call.statistic("in_max", in_max)
    for rows, (wide, spare) in call.rounds(staging(inputs), 0 if sums.dtype is maxima.dtype is FLOAT32 else BLOCK):
        x, y = as_float32(rows.of(inputs), wide), float32_target(rows.of(outputs), wide)
        v.sub(y, x, v.by_row(rows.load(maxima, spare), x.cols))
        v.exp(y, y)
        v.div(y, y, v.by_row(rows.load(sums, spare), x.cols))
        v.copy(rows.of(outputs), y)


def simple_softmax(
    dst: Tensor, in_sum: Tensor, in_max: Tensor, src: Tensor, tiling: SoftMaxTiling, temp_buffer: Tensor | None = None,
    data_format_nz: bool = False, shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """dst = exp(src - in_max) / in_sum, from the blocks that an earlier `softmax` left for each row."""
    _simple(dst, in_sum, in_max, src, tiling, shape_of(src, tiling, shape_info), temp_buffer, data_format_nz)


@sequence
def _grad(
    dst: Tensor, grad: Tensor, src: Tensor, tiling: SoftMaxTiling, shape: SoftMaxShapeInfo, temp_buffer: Tensor | None,
    nz: bool, front: bool,
) -> None:  # fmt: skip
    call = SoftmaxRows("softmax_grad", shape, tiling, temp_buffer, nz)
    inputs, slopes = call.data("src", src, src), call.data("grad", grad, src)
    outputs = call.statistic("dst", dst) if front else call.data("dst", dst, src)
    widths = staging(inputs), staging(inputs), inputs.cols, BLOCK, LANES
    for rows, (wide, other, product, total, work) in call.rounds(*widths):
        x = as_float32(rows.of(inputs), wide)
        v.mul(product, as_float32(rows.of(slopes), other), x)
        rows.reduce("sum", total, product, work)
        if front:
            rows.store(outputs, total)
        else:
            y = float32_target(rows.of(outputs), wide)
            v.mul(y, x, v.by_row(total, x.cols))
            v.sub(y, product, y)
            v.copy(rows.of(outputs), y)


def softmax_grad(
    dst: Tensor, grad: Tensor, src: Tensor, tiling: SoftMaxTiling, temp_buffer: Tensor | None = None,
    is_front: bool = False, data_format_nz: bool = False, shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """dst = (grad - sum(grad * src)) * src along each row. With `is_front` it gets only the sum, a block a row."""
    _grad(dst, grad, src, tiling, shape_of(src, tiling, shape_info), temp_buffer, data_format_nz, is_front)


def softmax_grad_front(
    dst: Tensor, grad: Tensor, src: Tensor, tiling: SoftMaxTiling, temp_buffer: Tensor | None = None,
    data_format_nz: bool = False, shape_info: SoftMaxShapeInfo | None = None,
) -> None:  # fmt: skip
    """dst = sum(grad * src) along each row, as a 32-byte block for each."""
    softmax_grad(dst, grad, src, tiling, temp_buffer, True, data_format_nz, shape_info)


def adjust_softmax_res(
    softmax_res: Tensor, max: Tensor, from_bits: int, to: float, shape_info: SoftMaxShapeInfo,
    data_format_nz: bool = False, step_size_mode: int = 0,
) -> bool:  # fmt: skip
    """Fill with `to` each row whose maximum has the bits `from_bits`, and tell whether there was one.

    Scalar reads the maxima: a block for each row, or with a `step_size_mode` other than 0 one element.
    """
    need_vector_unit()
    shape = SoftMaxShapeInfo(shape_info.src_m, shape_info.src_k, shape_info.src_m, shape_info.src_k)
    call = SoftmaxRows("adjust_softmax_res", shape, SoftMaxTiling(), None, data_format_nz)
    results = call.data("softmax_res", softmax_res, softmax_res)
    maxima = call.matrix("max", max, FLOATS, shape.src_m, 1, 1 if step_size_mode else max.dtype.c0)
    order(Pipe.VECTOR, Pipe.SCALAR)
    found = False
    for row in range(shape.src_m):
        one = v.reshaped(v.rows_of(maxima, row, 1), 1, 1, UINT32 if max.dtype is FLOAT32 else UINT16)
        if read_values(one, call.call) == [from_bits % (1 << max.dtype.bits)]:
            v.fill(v.rows_of(results, row, 1), to)
            found = True
    return found
