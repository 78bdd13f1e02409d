"""Steps: operations on whole matrices in UB, each cut into the instructions that the vector unit can take."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import INT16, INT32, UINT8, DType
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.sequences import barrier as barrier
from ascend_sim.lang.sequences import by_strides, stride_fits
from ascend_sim.lang.tensors import LocalTensor, Tensor

Operand = View | float
Test = Literal["lt", "gt", "eq", "le", "ge", "ne"]


def has_registers() -> bool:
    """Whether the vendor's calls on this chip are loops over registers, which need little scratch or none."""
    return bool(active().chip.register_cycles_per_repeat)


def reshaped(view: View, rows: int, cols: int, dtype: DType | None = None) -> View:
    """Another matrix at the same address."""
    return replace(view, rows=rows, cols=cols, row_stride=cols, group=0, group_stride=0, dtype=dtype or view.dtype)


def tensor_of(view: View) -> Tensor:
    """A flat matrix, as the basic calls take it."""
    return LocalTensor(view.dtype, view.space, view.address, view.rows * view.cols)


def rows_of(view: View, first: int, count: int) -> View:
    return view.part(first, 0, count, view.cols)


def columns_of(view: View, first: int, count: int) -> View:
    return view.part(0, first, view.rows, count)


def is_flat(view: View) -> bool:
    """Whether its rows follow each other with nothing between them."""
    return not view.group and (view.rows == 1 or view.row_stride == view.cols)


def by_row(values: View, cols: int) -> View:
    """An operand that has row r of `values`, a block or one element, all along its row r."""
    return replace(values, cols=cols, group=values.cols, group_stride=0)


def by_column(values: View, rows: int) -> View:
    """An operand that has the one row of `values` in each of its rows."""
    return replace(values, rows=rows, row_stride=0)


def _instructions(views: Sequence[View]) -> Iterable[tuple[Sequence[View], int]]:
    """The views and repeats of each."""
    rows, cols = views[0].rows, views[0].cols
    if all(map(is_flat, views)):
        return [([reshaped(view, 1, rows * cols) for view in views], 0)]
    fractal = max(view.group if view.group_stride else 0 for view in views)
    if fractal or (rows > 1 and 2 * cols <= lanes_of(*(view.dtype for view in views))):
        width = fractal or max(view.dtype.c0 for view in views)  # a repeat takes a block from each of eight rows
        return [([columns_of(view, col, width) for view in views], 0) for col in range(0, cols, width)]
    return by_strides(*views)


def step(op: str, dst: View, *operands: Operand, mode: str = "") -> None:
    """dst = op(operands), element by element. The last operand may be a number."""
    if dst.rows <= 0 or dst.cols <= 0:
        return
    sources = [each for each in operands if isinstance(each, View)]
    scalar = next((each for each in operands if not isinstance(each, View)), None)
    for views, repeats in _instructions([dst, *sources]):
        compute(op, *views, scalar=scalar, mode=mode, repeats=repeats, in_registers=True)
    barrier()


def single(op: str, dst: View, *sources: View, scalar: float | None = None, mode: str = "", repeats: int = 0) -> None:
    """A step that is one instruction, whatever its shape."""
    in_registers = op in ("brcb", "compare", "select")
    compute(op, dst, *sources, scalar=scalar, mode=mode, repeats=repeats, in_registers=in_registers)
    barrier()


def add(dst: View, x: View, y: Operand) -> None:
    step("add" if isinstance(y, View) else "adds", dst, x, y)


def sub(dst: View, x: View, y: View) -> None:
    step("sub", dst, x, y)


def mul(dst: View, x: View, y: Operand) -> None:
    step("mul" if isinstance(y, View) else "muls", dst, x, y)


def div(dst: View, x: View, y: View) -> None:
    step("div", dst, x, y)


def maximum(dst: View, x: View, y: Operand) -> None:
    step("max" if isinstance(y, View) else "maxs", dst, x, y)


def minimum(dst: View, x: View, y: Operand) -> None:
    step("min" if isinstance(y, View) else "mins", dst, x, y)


def exp(dst: View, x: View) -> None:
    step("exp", dst, x)


def ln(dst: View, x: View) -> None:
    step("ln", dst, x)


def sqrt(dst: View, x: View) -> None:
    step("sqrt", dst, x)


def absolute(dst: View, x: View) -> None:
    step("abs", dst, x)


def fill(dst: View, value: float) -> None:
    step("duplicate", dst, value)


def round_whole(dst: View, x: View, mode: str) -> None:
    """Round float32 to whole numbers. `mode` is the value of a `RoundMode`."""
    step("round", dst, x, mode=mode)


def linear(dst: View, x: View, slope: float, offset: float) -> None:
    mul(dst, x, slope)
    add(dst, dst, offset)


def minus_one_to_the(dst: View, n: View, spare: View) -> None:
    """dst = 1 for an even `n`, and -1 for an odd one. `spare` may be `n`."""
    mul(dst, n, 0.5)
    round_whole(dst, dst, "floor")
    mul(dst, dst, 4)
    mul(spare, n, -2)
    add(dst, dst, spare)
    add(dst, dst, 1)


def clamp(dst: View, x: View, limit: float) -> None:
    minimum(dst, x, limit)
    maximum(dst, dst, -limit)


def polynomial(dst: View, x: View, terms: Sequence[float]) -> None:
    """Horner's rule. `terms` start with the highest power's, and `dst` is not `x`."""
    if terms[0] == 1:
        add(dst, x, terms[1])
    else:
        linear(dst, x, terms[0], terms[1])
    for term in terms[2:]:
        mul(dst, dst, x)
        add(dst, dst, term)


def _as_bits(view: View) -> View:
    """Moves do not mind the type, and take fewer types than tensors have."""
    return replace(view, dtype={16: INT16, 32: INT32}.get(view.dtype.bits, view.dtype))


def copy(dst: View, src: View, mode: str = "even") -> None:
    """Copy, and convert if the types differ. A matrix that is already there takes no step."""
    if dst.dtype is not src.dtype:
        step("cast", dst, src, mode="" if dst.dtype.bits > src.dtype.bits else mode)
    elif dst != src:
        step("copy", _as_bits(dst), _as_bits(src))


def pack(dst: View, src: View) -> None:
    """Copy rows that do not start on blocks, in one pass, as GatherMask does."""
    single("copy", _as_bits(dst), _as_bits(src))


def transpose(dst: View, src: View) -> None:
    single("transpose", _as_bits(dst), _as_bits(src))


def brcb(blocks: View, dense: View) -> None:
    """Fill a block with each value."""
    single("brcb", _as_bits(blocks), _as_bits(dense))


def compare(spare: View, x: View, test: Test, y: Operand) -> View:
    """A bit for each element, kept at the start of `spare`."""
    bits = reshaped(spare, x.rows, ceil_div(x.cols, 8), UINT8)
    if isinstance(y, View):
        single("compare", bits, x, y, mode=test)
    else:
        single("compare", bits, x, scalar=y, mode=test)
    return bits


def select(dst: View, bits: View, x: View, y: Operand) -> None:
    """dst = x where the bit is set, or else y."""
    if isinstance(y, View):
        single("select", dst, x, bits, y)
    else:
        single("select", dst, x, bits, scalar=y)


def reduce_repeats(op: str, dense: View, x: View) -> None:
    """The "sum", "max" or "min" of each row, which is at most one repeat wide."""
    height = MAX_REPEATS if stride_fits(x) else 1
    for row in range(0, x.rows, height):
        part = rows_of(x, row, height)
        into = rows_of(dense, row, height)
        compute(f"whole_reduce_{op}", into, part, mode="value", repeats=part.rows, in_registers=True)
    barrier()


def accumulate(op: str, total: View, x: View) -> None:
    """Fold each repeat's width of every row of `x` into that row of `total`, with an instruction for each row."""
    for row in range(x.rows):
        strips = reshaped(rows_of(x, row, 1), x.cols // total.cols, total.cols)
        for first in range(0, strips.rows, MAX_REPEATS):
            part = rows_of(strips, first, MAX_REPEATS)
            into = by_column(rows_of(total, row, 1), part.rows)
            if first:
                barrier()
            compute(op, into, part, into, repeats=part.rows, in_registers=True)
    barrier()
