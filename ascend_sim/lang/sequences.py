"""Vector work that takes several instructions: strided matrices, and the epilogues of the built-in products."""

from collections.abc import Iterator
from itertools import product

from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector_rules import vector_barrier

GELU_CUBIC, GELU_SLOPE = 0.044715, 1.5957691216057308  # the second is 2 sqrt(2 / pi)
_MAX_STRIDE_BLOCKS = 255


def barrier() -> None:
    """What a kernel puts between two steps of which the second needs the first."""
    if "vector_in_order" not in active().chip.features:
        vector_barrier()


def _step(op: str, dst: View, *sources: View, scalar: float | None = None) -> None:
    compute(op, dst, *sources, scalar=scalar, in_registers=True)
    barrier()


def _times_sigmoid(x: View, argument: View, slope: float, scratch: View) -> None:
    """x = x * sigmoid(slope * argument)."""
    _step("muls", scratch, argument, scalar=-slope)
    _step("exp", scratch, scratch)
    _step("adds", scratch, scratch, scalar=1)
    _step("div", x, x, scratch)


def silu(x: View, scratch: View) -> None:
    """In place, in the four steps of the vendor's Silu. `scratch` has the shape of `x`."""
    _times_sigmoid(x, x, 1, scratch)


def gelu(x: View, scratch: View) -> None:
    """The tanh form, in place, in the eight steps of the vendor's sample matmul_gelu_high_performance."""
    _step("mul", scratch, x, x)
    _step("mul", scratch, scratch, x)
    _step("muls", scratch, scratch, scalar=GELU_CUBIC)
    _step("add", scratch, x, scratch)
    _times_sigmoid(x, scratch, GELU_SLOPE, scratch)


def stride_fits(view: View) -> bool:
    """Whether a repeat's stride can reach from one of its rows to the next."""
    return view.row_stride <= _MAX_STRIDE_BLOCKS * view.dtype.c0


def by_strides(*views: View) -> Iterator[tuple[list[View], int]]:
    """The operands and the repeats of each instruction that it takes to cover matrices of one shape.

    A repeat's operand has one stride, so there is one for each row or for each repeat's width of columns.
    """
    rows, cols, lanes = views[0].rows, views[0].cols, lanes_of(*(view.dtype for view in views))
    by_rows = rows <= ceil_div(cols, lanes) or not all(map(stride_fits, views))
    height, width = (1, cols) if by_rows else (MAX_REPEATS, lanes)
    for row, col in product(range(0, rows, height), range(0, cols, width)):
        parts = [view.part(row, col, height, width) for view in views]
        yield parts, 0 if by_rows else parts[0].rows


def _with_strides(op: str, x: View, operand: View) -> None:
    for (part, values), repeats in by_strides(x, operand):
        compute(op, part, part, values, repeats=repeats, in_registers=True)
    barrier()


def apply_by_column(op: str, x: View, values: Tensor) -> None:
    """x[r, c] = op(x[r, c], values[c])."""
    _with_strides(op, x, values.nd(x.rows, x.cols, pitch=0))


def along_each_row(x: View, values: Tensor, first: int, scratch: Tensor) -> View:
    """An operand like `x` with values[first + r] all along row r. Brcb fills a block of `scratch` with each value."""
    c0 = x.dtype.c0
    skipped = first % c0  # a source starts on a block
    blocks, count = scratch.reinterpret_cast(x.dtype), skipped + x.rows
    compute("brcb", blocks.nd(count, c0), values[first - skipped :].nd(count, 1), in_registers=True)
    barrier()
    return blocks[skipped * c0 :].view(x.rows, x.cols, c0, group=c0)


def apply_by_row(op: str, x: View, values: Tensor, first: int, scratch: Tensor) -> None:
    """x[r, c] = op(x[r, c], values[first + r])."""
    _with_strides(op, x, along_each_row(x, values, first, scratch))
