"""Sequences on the rows and columns of a matrix, which the softmax calls, the norms and the reductions share."""

from ascend_sim.adv import steps as v
from ascend_sim.adv.steps import by_row, columns_of, reshaped, rows_of
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View

BLOCK, LANES = FLOAT32.c0, lanes_of(FLOAT32)
"""The float32 elements of a block and of a repeat."""
_COMBINES = {"sum": "add", "max": "max", "min": "min", "prod": "mul"}


def fold_strips(op: str, x: View, work: View | None = None, by_strips: bool = False) -> View:
    """Fold the rows of `x` to one repeat's width: in `work`, which is that wide, or with none in `x` itself.

    It takes a call for each row or for each strip, whichever are fewer, unless `by_strips` says.
    """
    lanes, combine = lanes_of(x.dtype), _COMBINES[op]
    if x.cols <= lanes:
        return x
    strips, tail = divmod(x.cols, lanes)
    first, done = columns_of(x, 0, lanes), min(strips, 2)
    total = first if work is None else work
    if strips > 1:
        v.step(combine, total, first, columns_of(x, lanes, lanes))
    else:
        v.copy(total, first)
    if by_strips or x.rows > strips:
        for strip in range(done, strips):
            v.step(combine, total, total, columns_of(x, strip * lanes, lanes))
    elif strips > done:
        v.accumulate(combine, total, columns_of(x, done * lanes, (strips - done) * lanes))
    part = columns_of(total, 0, tail)
    v.step(combine, part, part, columns_of(x, strips * lanes, tail))
    return total


def reduce_rows(op: str, dst: View, x: View, work: View | None = None) -> None:
    """The "sum", "max" or "min" of each row, dense or in blocks as `dst` is. With no `work` it overwrites `x`."""
    dense = reshaped(dst, dst.rows, 1)
    v.reduce_repeats(op, dense, fold_strips(op, x, work))
    if dst.cols > 1:
        blocks = reshaped(x if work is None else work, dst.rows, dst.cols)
        v.brcb(blocks, dense)
        v.copy(dst, blocks)


def reduce_columns(op: str, dst: View, x: View, work: View | None = None) -> None:
    """Fold the rows of `x` into one by halves. `work` has `half_of(x.rows)` rows; with none it overwrites `x`."""
    while x.rows > 1:
        half = half_of(x.rows)
        paired, into = x.rows - half, dst if half == 1 else rows_of(x if work is None else work, 0, half)
        v.step(_COMBINES[op], rows_of(into, 0, paired), rows_of(x, 0, paired), rows_of(x, half, paired))
        v.copy(rows_of(into, paired, half), rows_of(x, paired, half - paired))
        x = into
    v.copy(dst, x)


def half_of(count: int) -> int:
    """The largest power of two below `count`, or 1."""
    return 1 << max(0, (count - 1).bit_length() - 1)


def along_rows(values: View, cols: int, spare: View) -> View:
    """An operand with each row's value all along it. Dense values first go into blocks at the start of `spare`."""
    if values.cols == 1:
        blocks = reshaped(spare, values.rows, values.dtype.c0, values.dtype)
        v.brcb(blocks, values)
        values = blocks
    return by_row(values, cols)


def as_float32(x: View, spare: View) -> View:
    """`x` if it is plain float32, or else a copy of it at the start of `spare`."""
    if x.dtype is FLOAT32 and not x.group:
        return x
    wide = reshaped(spare, x.rows, x.cols)
    v.copy(wide, x)
    return wide


def float32_target(dst: View, spare: View) -> View:
    """Where to work out a result for `dst`: there if it is plain float32, or else at the start of `spare`."""
    return dst if dst.dtype is FLOAT32 and not dst.group else reshaped(spare, dst.rows, dst.cols)


def staging(x: View) -> int:
    """The width of the scratch that `as_float32` and `float32_target` need for `x`."""
    return 0 if x.dtype is FLOAT32 and not x.group else x.cols


def inverse_root(dst: View, x: View, epsilon: float, spare: View) -> None:
    """dst = 1 / sqrt(x + epsilon). It takes a block of `spare`."""
    ones = reshaped(spare, 1, BLOCK)
    v.add(dst, x, epsilon)
    v.sqrt(dst, dst)
    v.fill(ones, 1)
    flat = reshaped(dst, 1, dst.rows * dst.cols)
    v.div(flat, by_row(ones, flat.cols), flat)


def sum_in_stages(dst: View, row: View, scratch: View) -> None:
    """Add one row up into the one element of `dst`, a repeat to an element at a time. `scratch` holds a stage."""
    lanes = lanes_of(row.dtype)
    while row.cols > lanes:
        strips, tail = divmod(row.cols, lanes)
        partial = reshaped(scratch, strips + bool(tail), 1)
        v.reduce_repeats("sum", rows_of(partial, 0, strips), reshaped(row, strips, lanes))
        if tail:
            v.reduce_repeats("sum", rows_of(partial, strips, 1), columns_of(row, strips * lanes, tail))
        row = reshaped(partial, 1, partial.rows)
    v.reduce_repeats("sum", dst, row)
