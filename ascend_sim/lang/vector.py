"""Vector calls that work element by element. Each ends in `count`, or in `mask, repeat_times, repeat_params`."""

from collections.abc import Callable, Sequence
from enum import Enum, auto

from ascend_sim.hardware.dtypes import FLOAT32, UINT8
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.isa.vector_ops import VECTOR_OPS, lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_range, check_same_dtype, check_tensor
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import unsupported
from ascend_sim.lang.repeats import (
    MOST_REPEATS,
    BrcbRepeatParams,
    LastArguments,
    Mask,
    RepeatParams,
    RepeatSpan,
    UnaryRepeatParams,
    spans_of,
)
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "CMPMODE", "RoundMode", "SelMode", "abs", "add", "add_relu", "add_relu_cast", "adds", "axpy", "bitwise_and",
    "bitwise_not", "bitwise_or", "brcb", "cast", "compare", "compare_scalar", "copy", "div", "duplicate", "exp",
    "fused_mul_add", "fused_mul_add_relu", "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul", "mul_add_dst",
    "mul_cast", "muls", "reciprocal", "relu", "rsqrt", "select", "shift_left", "shift_right", "sqrt", "sub",
    "sub_relu", "sub_relu_cast", "transpose",
]  # fmt: skip
NOT_SIMULATED = {
    "Sorting": "get_mrg_sort_result get_sort_len get_sort_offset mrg_sort mrg_sort4 proposal_concat proposal_extract"
    " rp_sort16 sort sort32 MrgSort4Info MrgSortSrcList",
    "Gather and scatter": "gather gatherb gather_mask get_gather_mask_remain_count scatter GatherMaskMode"
    " GatherMaskParams GatherRepeatParams",
    "Other vector calls": "add_deq_relu cast_deq set_deq_scale VdeqInfo bilinear_interpolation get_cmp_mask"
    " set_cmp_mask trans_data_to_5hd TransDataTo5HDParams TransposeParamsExt TransposeType",
}
"""pyasc's other vector calls and their types, which stop a kernel at the line that uses them."""

_LAST_DOC = """End the call in `count` elements, or in `mask, repeat_times, repeat_params`. A repeat is 256 bytes
of the widest type. A mask is the number of its leading elements, or `[low, high]` words with a bit for each.
With `is_set_mask=False` the mask is that of `set_vector_mask`."""


class RoundMode(Enum):
    """How `cast` rounds. CAST_NONE is CAST_RINT wherever precision is lost."""

    CAST_NONE = ""
    CAST_RINT = "even"
    CAST_ROUND = "away"
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"


class CMPMODE(Enum):
    """The test that `compare` makes of `src0` against `src1`."""

    LT, GT, EQ, LE, GE, NE = range(1, 7)


class SelMode(Enum):
    """`select` takes the same bits for every repeat, or new bits and a scalar `src1`, or new bits and a tensor."""

    VSEL_CMPMASK_SPR = auto()
    VSEL_TENSOR_SCALAR_MODE = auto()
    VSEL_TENSOR_TENSOR_MODE = auto()


def _record(
    name: str, tensors: Sequence[Tensor], last: LastArguments, scalar: float | None = None, mode: str = ""
) -> None:
    """`tensors` are `dst` and the sources."""
    op, spans = VECTOR_OPS[name], spans_of(tensors, last)
    check_same_dtype(name, *(tensors[1:] if op.converts else tensors))
    for span, views in spans:
        if "dst" in op.operands:
            views.append(views[0])
        compute(name, *views, scalar=scalar, mode=mode, mask=span.mask, repeats=span.repeats)


def _elementwise(name: str) -> Callable[..., None]:
    """The call for a row of the table. Its first parameters are `dst` and the row's other operands."""

    def unary(
        dst: Tensor, src: Tensor, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None,
    ) -> None:  # fmt: skip
        _record(name, (dst, src), LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time))

    def binary(
        dst: Tensor, src0: Tensor, src1: Tensor, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None,
    ) -> None:  # fmt: skip
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        _record(name, (dst, src0, src1), last)

    def with_scalar(
        dst: Tensor, src: Tensor, scalar: float, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None,
    ) -> None:  # fmt: skip
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        _record(name, (dst, src), last, scalar)

    forms: dict[tuple[str, ...], Callable[..., None]] = {
        ("src",): unary, ("src0", "src1"): binary, ("src", "scalar"): with_scalar,
    }  # fmt: skip
    op = VECTOR_OPS[name]
    call = forms[tuple(operand for operand in op.operands if operand != "dst")]
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"dst = {op.meaning}, element by element, in UB.\n\n{_LAST_DOC}"
    return cached(call)


@cached
def duplicate(
    dst: Tensor, scalar: float, count: Mask | None = None, repeat_times: int | None = None, dst_block_stride: int = 1,
    dst_repeat_stride: int = 8, is_set_mask: bool = True, mask: Mask | None = None,
) -> None:  # fmt: skip
    """Fill `count` elements, or those of `mask, repeat_times`, with `scalar`. Strides count 32-byte blocks."""
    strides = None if repeat_times is None else UnaryRepeatParams(dst_block_stride, 1, dst_repeat_stride)
    _record("duplicate", (dst,), LastArguments(count, repeat_times, strides, is_set_mask, mask), scalar)


@cached
def cast(
    dst: Tensor, src: Tensor, round_mode: RoundMode, count: Mask | None = None, repeat_times: int | None = None,
    repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """Convert `count` elements, or repeats as in `add`. From float32 to float32 it rounds to whole numbers."""
    whole = dst.dtype is src.dtype is FLOAT32 and round_mode is not RoundMode.CAST_NONE
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    _record("round" if whole else "cast", (dst, src), last, mode=round_mode.value)


@cached
def brcb(dst: Tensor, src0: Tensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    """Each repeat takes eight elements of `src0`, and fills a 32-byte block of `dst` with each."""
    check_tensor("dst", dst)
    check_tensor("src0", src0)
    check_same_dtype("brcb", dst, src0)
    check_range("repeat_times", repeat_times, MOST_REPEATS)
    if repeat_times > 0:
        span = RepeatSpan(8 * dst.dtype.c0, repeat_times)
        blocks = span.of(dst, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride)
        compute("brcb", blocks, src0.nd(repeat_times, 8), repeats=repeat_times)


@cached
def transpose(dst: Tensor, src: Tensor, shared_tmp_buffer: object = None, params: object = None) -> None:
    """Transpose one matrix of 16 x 16 elements of a 16-bit type."""
    if params is not None or src.dtype.bits != 16:
        unsupported("transpose of anything but one 16 x 16 block of a 16-bit type")
    check_tensor("dst", dst, FRACTAL_ROWS**2)
    check_tensor("src", src, FRACTAL_ROWS**2)
    check_same_dtype("transpose", dst, src)
    compute("transpose", dst.nd(FRACTAL_ROWS, FRACTAL_ROWS), src.nd(FRACTAL_ROWS, FRACTAL_ROWS))


def _bits(tensor: Tensor, span: RepeatSpan, lanes: int) -> View:
    """One bit for each element of `span`, with no gap between repeats."""
    start = tensor.reinterpret_cast(UINT8)[span.first * lanes // 8 :]
    return start.nd(span.repeats or 1, ceil_div(span.cols, 8), lanes // 8)


@cached
def compare(
    dst: Tensor, src0: Tensor, src1: Tensor | float, cmp_mode: CMPMODE, count: Mask | None = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """`dst` gets one bit for each of `count` elements, or of repeats as in `add`. The first is the lowest."""
    if not isinstance(cmp_mode, CMPMODE):
        unsupported("compare into the mask register")
    sources, scalar = ((src0, src1), None) if isinstance(src1, Tensor) else ((src0,), src1)
    check_tensor("dst", dst)
    check_same_dtype("compare", *sources)
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    for span, views in spans_of((src0, *sources), last):  # the first strides are those of dst, and unused
        bits = _bits(dst, span, lanes_of(src0.dtype))
        compute("compare", bits, *views[1:], scalar=scalar, mode=cmp_mode.name.lower(), repeats=span.repeats)


@cached
def compare_scalar(
    dst: Tensor, src0: Tensor, src1_scalar: float, cmp_mode: CMPMODE, count: Mask | None = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """As `compare`, against one value."""
    last = count, repeat_times, repeat_params, is_set_mask
    compare(dst, src0, src1_scalar, cmp_mode, *last, mask=mask, repeat_time=repeat_time)


@cached
def select(
    dst: Tensor, sel_mask: Tensor, src0: Tensor, src1: Tensor | float, sel_mode: SelMode, count: Mask | None = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """Take `src0` where the bit of `sel_mask` is set, or else `src1`: `count` elements, or repeats as in `add`."""
    if not isinstance(sel_mode, SelMode):
        unsupported("select from the mask register")
    tensors, scalar = ((dst, src0, src1), None) if isinstance(src1, Tensor) else ((dst, src0), src1)
    check_tensor("sel_mask", sel_mask)
    check_same_dtype("select", *tensors)
    lanes = lanes_of(dst.dtype)
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    for span, (target, first, *second) in spans_of(tensors, last):
        if sel_mode is SelMode.VSEL_CMPMASK_SPR:
            bits = _bits(sel_mask, span._replace(cols=span.cols if span.cols < lanes else lanes), 0)
        else:
            bits = _bits(sel_mask, span, lanes)
        compute("select", target, first, bits, *second, scalar=scalar, mask=span.mask, repeats=span.repeats)


abs, exp, ln, relu, sqrt = map(_elementwise, ("abs", "exp", "ln", "relu", "sqrt"))
rsqrt, reciprocal, bitwise_not, copy = map(_elementwise, ("rsqrt", "reciprocal", "bitwise_not", "copy"))
add, sub, mul, div, max, min = map(_elementwise, ("add", "sub", "mul", "div", "max", "min"))
bitwise_and, bitwise_or, add_relu, sub_relu = map(_elementwise, ("bitwise_and", "bitwise_or", "add_relu", "sub_relu"))
mul_add_dst = _elementwise("mul_add_dst")
fused_mul_add, fused_mul_add_relu = map(_elementwise, ("fused_mul_add", "fused_mul_add_relu"))
mul_cast, add_relu_cast, sub_relu_cast = map(_elementwise, ("mul_cast", "add_relu_cast", "sub_relu_cast"))
adds, muls, maxs, mins, leaky_relu = map(_elementwise, ("adds", "muls", "maxs", "mins", "leaky_relu"))
axpy, shift_left, shift_right = map(_elementwise, ("axpy", "shift_left", "shift_right"))
