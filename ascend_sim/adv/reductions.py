"""Sums, means, maxima and running sums along the rows or the columns of a matrix."""

from collections.abc import Callable, Sequence
from enum import Enum

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, demand, need_registers, sequence
from ascend_sim.adv.maths import xor_steps
from ascend_sim.adv.rows import as_float32, fold_strips, half_of, reduce_columns, reduce_rows, sum_in_stages
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT16, DType
from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "CumSumConfig", "CumSumInfo", "ReducePattern", "SumParams", "cumsum", "mean", "reduce_all", "reduce_any",
    "reduce_max", "reduce_mean", "reduce_min", "reduce_prod", "reduce_sum", "reduce_xor_sum", "sum",
]  # fmt: skip


class ReducePattern(Enum):
    """R marks the axis that is reduced: AR gives a value for each row, and RA one for each column."""

    AR, RA = range(2)


class SumParams(Struct):
    """`outter` rows of `inner` elements, of which `n` hold data."""

    outter: int = 1
    inner: int = 0
    n: int = 0


class CumSumInfo(Struct):
    """`outter` rows of `inner` elements."""

    outter: int = 0
    inner: int = 0


class CumSumConfig(Struct):
    """Sums run along each row, or else down each column. Sklansky's order adds by halves, and not line by line."""

    is_last_axis: bool = True
    output_last_row: bool = True
    sklansky: bool = False


def _sum(name: str, dst: Tensor, src: Tensor, params: SumParams, temp_buffer: Tensor | None, work: DType) -> None:
    given, scratch, cols = CallTensors(name), Scratch(name, temp_buffer, borrows=name == "mean"), params.n
    demand(0 < cols <= params.inner, f"n of {name} is {cols:,}; it has to be 1 to inner, which is {params.inner:,}")
    x = v.columns_of(given.padded("src", src, FLOATS, params.outter, params.inner), 0, cols)
    result, widens = given.matrix("dst", dst, (src.dtype,), x.rows, 1), work is not src.dtype
    totals = scratch.take(x.rows, 1) if widens else result
    if cols <= lanes_of(work) and not widens:
        v.reduce_repeats("sum", totals, x)
    else:
        stage, wide = scratch.take(1, ceil_div(cols, lanes_of(work)), work), scratch.take(1, cols if widens else 0)
        for index in range(x.rows):
            row = v.rows_of(x, index, 1)
            sum_in_stages(v.rows_of(totals, index, 1), as_float32(row, wide) if widens else row, stage)
    if name == "mean":
        v.mul(totals, totals, 1 / cols)
    v.copy(result, totals)


@sequence
def sum(dst: Tensor, src: Tensor, params: SumParams, temp_buffer: Tensor | None = None) -> None:
    """The sum of each row, as one element."""
    _sum("sum", dst, src, params, temp_buffer, src.dtype)


@sequence
def mean(
    dst: Tensor, src: Tensor, params: SumParams, temp_buffer: Tensor | None = None, acc_type: DType | None = None
) -> None:
    """The mean of each row, as one element. With float32 as `acc_type`, float16 is added up in that."""
    _sum("mean", dst, src, params, temp_buffer, FLOAT32 if acc_type is FLOAT32 else src.dtype)


def _multiply_rows(dense: View, x: View, work: View) -> None:
    """No instruction multiplies the elements of a repeat, so that goes by halves too."""
    folded = fold_strips("prod", x, work)
    part = v.columns_of(work, 0, folded.cols)
    v.copy(part, folded)
    while part.cols > 1:
        half = half_of(part.cols)
        paired = v.columns_of(part, 0, part.cols - half)
        v.mul(paired, paired, v.columns_of(part, half, half))
        part = v.columns_of(part, 0, half)
    v.pack(dense, part)


def _reduce(op: str, result: View, x: View, along_rows: bool, scratch: Scratch, reuses: bool) -> None:
    lanes, dtype = lanes_of(x.dtype), x.dtype
    if not along_rows:
        in_place = reuses or x.rows <= 2
        work = None if in_place else scratch.take(half_of(x.rows), round_up(x.cols, dtype.c0), dtype)
        reduce_columns(op, result, x, work and v.columns_of(work, 0, x.cols))
    elif op != "prod" and (reuses or x.cols <= lanes):
        reduce_rows(op, result, x)
    else:
        for first, count, (work,) in scratch.rounds(x.rows, (min(lanes, round_up(x.cols, dtype.c0)), dtype)):
            views = v.rows_of(result, first, count), v.rows_of(x, first, count), work
            if op == "prod":
                _multiply_rows(*views)
            else:
                reduce_rows(op, *views)


def _by_pattern(name: str, op: str, meaning: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, shape: Sequence[int], pattern: ReducePattern = ReducePattern.AR,
        temp_buffer: Tensor | None = None, is_reuse_source: bool = False, src_inner_pad: bool = True,
    ) -> None:  # fmt: skip
        demand(len(shape) == 2 and min(shape) > 0, f"{name} is given the shape {list(shape)}; it needs two lengths")
        (rows, cols), given, along_rows = shape, CallTensors(name), pattern is ReducePattern.AR
        pitch = round_up(cols, src.dtype.c0) if src_inner_pad or not v.has_registers() else cols
        x = given.matrix("src", src, None, rows, cols, pitch)
        result = given.matrix("dst", dst, (src.dtype,), *((rows, 1) if along_rows else (1, cols)))
        work = FLOAT16 if src.dtype.bits == 8 else FLOAT32 if src.dtype is BFLOAT16 else src.dtype
        scratch, totals = Scratch(name, temp_buffer, borrows=op == "prod" or work is not src.dtype), result
        if work is not src.dtype:
            totals, wide = (
                scratch.take(result.rows, result.cols, work),
                scratch.take(rows, round_up(cols, work.c0), work),
            )
            v.copy(v.columns_of(wide, 0, cols), x)
            x, is_reuse_source = v.columns_of(wide, 0, cols), True
        _reduce(op, totals, x, along_rows, scratch, is_reuse_source)
        if name == "reduce_mean":
            v.mul(totals, totals, 1 / (cols if along_rows else rows))
        v.copy(result, totals)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"""The {meaning} of each row (AR) or column (RA) of a matrix of `shape`, as one element.

    Its rows are padded to whole blocks. With `is_reuse_source` it overwrites `src`, and needs no scratch.
    """
    return sequence(call)


reduce_sum = _by_pattern("reduce_sum", "sum", "sum")
reduce_mean = _by_pattern("reduce_mean", "sum", "mean")
reduce_max = _by_pattern("reduce_max", "max", "largest")
reduce_min = _by_pattern("reduce_min", "min", "smallest")
reduce_prod = _by_pattern("reduce_prod", "prod", "product")
reduce_any = _by_pattern("reduce_any", "max", "logical or of the zeros and ones")
reduce_all = _by_pattern("reduce_all", "min", "logical and of the zeros and ones")


@sequence
def reduce_xor_sum(dst: Tensor, src0: Tensor, src1: Tensor, count: int, temp_buffer: Tensor | None = None) -> None:
    """dst[0] = the sum of src0 ^ src1 over `count` elements of int16."""
    given, scratch = CallTensors("reduce_xor_sum"), Scratch("reduce_xor_sum", temp_buffer, borrows=True)
    demand(count > 0, f"count of reduce_xor_sum is {count:,}; it starts at 1")
    a, b = (given.matrix(*each, (INT16,), 1, count) for each in (("src0", src0), ("src1", src1)))
    bits, wide = scratch.take(1, count, INT16), scratch.take(1, count)
    xor_steps(bits, a, b, v.reshaped(wide, 1, count, INT16))
    reduce_rows("sum", total := v.reshaped(bits, 1, 1, FLOAT32), as_float32(bits, wide))
    v.copy(given.matrix("dst", dst, (INT16,), 1, 1), total)


def _run_down(y: View, sklansky: bool) -> None:
    """In place, add to each row those above it."""
    spans = [(row, 1) for row in range(1, y.rows)]
    if sklansky:
        sizes = [1 << level for level in range((y.rows - 1).bit_length())]
        spans = [(row, size) for size in sizes for row in range(size, y.rows, 2 * size)]
    for row, size in spans:
        part = v.rows_of(y, row, size)
        v.add(part, part, v.by_column(v.rows_of(y, row - 1, 1), part.rows))


@sequence
def cumsum(
    dst: Tensor, last_row: Tensor | None, src: Tensor, info: CumSumInfo, config: CumSumConfig | None = None,
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """Running sums, worked out in float32. `last_row` gets a copy of the last row of `dst`."""
    given, scratch, config = CallTensors("cumsum"), Scratch("cumsum", temp_buffer), config or CumSumConfig()
    rows, cols, widens = info.outter, info.inner, src.dtype is not FLOAT32
    demand(rows > 0 and cols > 0, f"cumsum is given {rows:,} x {cols:,} elements; fill its info")
    if config.sklansky:
        need_registers("cumsum in Sklansky's order")
    x, result = given.padded("src", src, FLOATS, rows, cols), given.padded("dst", dst, (src.dtype,), rows, cols)

    def run(target: View, source: View, wide: View) -> None:
        y = v.reshaped(wide, source.rows, source.cols) if widens else target
        v.copy(y, source)
        _run_down(y, config.sklansky)
        v.copy(target, y)

    if config.is_last_axis:
        for first, count, (narrow, wide) in scratch.rounds(rows, (cols, src.dtype), cols if widens else 0):
            v.transpose(turned := v.reshaped(narrow, cols, count), v.rows_of(x, first, count))
            run(turned, turned, wide)
            v.transpose(v.rows_of(result, first, count), turned)
    else:
        run(result, x, scratch.take(rows, cols if widens else 0))
    if config.output_last_row and last_row is not None:
        v.copy(given.matrix("last_row", last_row, (src.dtype,), 1, cols), v.rows_of(result, rows - 1, 1))
