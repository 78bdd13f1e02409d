"""Vector calls that work element by element. Each ends in `count`, or in `mask, repeat_times, repeat_params`."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT32, UINT8
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.lang.checks import check_range, check_same_dtype, check_tensor
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active, fault, report, unsupported
from ascend_sim.lang.repeats import BrcbRepeatParams, Mask, Span, UnaryRepeatParams, lanes_of, layout
from ascend_sim.lang.tensors import Tensor

_ADDS_TO_DST = {"mul_add_dst", "fused_mul_add", "fused_mul_add_relu", "axpy"}
_CONVERTS = {"cast", "mul_cast", "add_relu_cast", "sub_relu_cast", "mul_add_dst", "axpy"}
_ON_INTEGERS = {"bitwise_not", "bitwise_and", "bitwise_or", "shift_left", "shift_right"}
_ON_FLOATS = {"div", "exp", "ln", "sqrt", "rsqrt", "reciprocal", "leaky_relu"}


class RoundMode(Enum):
    CAST_NONE = ""
    CAST_RINT = "even"
    CAST_ROUND = "away"
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"


CMPMODE = Enum("CMPMODE", "LT GT EQ LE GE NE")
SelMode = Enum("SelMode", "VSEL_CMPMASK_SPR VSEL_TENSOR_SCALAR_MODE VSEL_TENSOR_TENSOR_MODE")


def _check_types(op: str, tensors: Sequence[Tensor]) -> None:
    check_same_dtype(op, *tensors[op in _CONVERTS :])
    dtype, chip = tensors[-1].dtype, active().chip
    if op in (_ON_FLOATS if dtype.integer else _ON_INTEGERS):
        fault("dtype_mismatch", f"{op} does not take {dtype}; use cast or reinterpret_cast first")
    if dtype is BFLOAT16 and op not in ("cast", "copy", "duplicate") and "bfloat16_vector" not in chip.features:
        report("unsupported", f"{chip.soc} has no {op} on bfloat16; cast to float32 first")


def _run(op: str, tensors: Sequence[Tensor], rest: Any, named: Any, scalar: Any = None, mode: str = "") -> None:
    instructions = layout(tensors, *rest, **named)
    _check_types(op, tensors)
    for span, views in instructions:
        views += views[:1] * (op in _ADDS_TO_DST)
        compute(op, *views, scalar=scalar, mode=mode, mask=span.mask, repeats=span.repeats)


def _unary(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src: Tensor, *rest: Any, **named: Any) -> None:
        _run(op, (dst, src), rest, named)

    return call


def _binary(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src0: Tensor, src1: Tensor, *rest: Any, **named: Any) -> None:
        _run(op, (dst, src0, src1), rest, named)

    return call


def _with_scalar(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src: Tensor, scalar: float, *rest: Any, **named: Any) -> None:
        _run(op, (dst, src), rest, named, scalar)

    return call


def duplicate(
    dst: Tensor,
    scalar: float,
    count: Mask | None = None,
    repeat_times: int | None = None,
    dst_block_stride: int = 1,
    dst_repeat_stride: int = 8,
    is_set_mask: bool = True,
    mask: Mask | None = None,
) -> None:
    strides = None if repeat_times is None else UnaryRepeatParams(dst_block_stride, 1, dst_repeat_stride)
    _run("duplicate", (dst,), (count, repeat_times, strides, is_set_mask), {"mask": mask}, scalar)


def cast(dst: Tensor, src: Tensor, round_mode: RoundMode, *rest: Any, **named: Any) -> None:
    """From float32 to float32 it rounds to whole numbers."""
    whole = dst.dtype is src.dtype is FLOAT32 and round_mode is not RoundMode.CAST_NONE
    _run("round" if whole else "cast", (dst, src), rest, named, mode=round_mode.value)


def brcb(dst: Tensor, src0: Tensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    """Each repeat spreads eight elements over eight blocks."""
    check_tensor("dst", dst)
    check_tensor("src0", src0)
    check_same_dtype("brcb", dst, src0)
    check_range("repeat_times", repeat_times, 255)
    if repeat_times > 0:
        blocks = Span(8 * dst.dtype.c0, repeat_times).of(
            dst, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride
        )
        compute("brcb", blocks, src0.nd(repeat_times, 8), repeats=repeat_times)


def transpose(dst: Tensor, src: Tensor, shared_tmp_buffer: object = None, params: object = None) -> None:
    """One 16 x 16 block of a 16-bit type."""
    if params is not None or src.dtype.bits != 16:
        unsupported("transpose of anything but one 16 x 16 block of a 16-bit type")
    check_tensor("dst", dst, FRACTAL_ROWS**2)
    check_tensor("src", src, FRACTAL_ROWS**2)
    check_same_dtype("transpose", dst, src)
    compute("transpose", dst.nd(FRACTAL_ROWS, FRACTAL_ROWS), src.nd(FRACTAL_ROWS, FRACTAL_ROWS))


def _bits(tensor: Tensor, span: Span, lanes: int) -> Any:
    """One bit for each element of `span`, with no gap between repeats."""
    start = tensor.reinterpret_cast(UINT8)[span.first * lanes // 8 :]
    return start.nd(span.repeats or 1, ceil_div(span.cols, 8), lanes // 8)


def compare(dst: Tensor, src0: Tensor, src1: Tensor | float, cmp_mode: CMPMODE, *rest: Any, **named: Any) -> None:
    """`dst` gets one bit for each element, the first in the lowest."""
    if not isinstance(cmp_mode, CMPMODE):
        unsupported("compare into the mask register")
    sources, scalar = ((src0, src1), None) if isinstance(src1, Tensor) else ((src0,), src1)
    check_tensor("dst", dst)
    check_same_dtype("compare", *sources)
    for span, views in layout((src0, *sources), *rest, **named):  # the first strides are those of dst, and unused
        bits = _bits(dst, span, lanes_of(src0))
        compute("compare", bits, *views[1:], scalar=scalar, mode=cmp_mode.name.lower(), repeats=span.repeats)


def compare_scalar(dst: Tensor, src0: Tensor, src1_scalar: float, cmp_mode: CMPMODE, *rest: Any, **named: Any) -> None:
    compare(dst, src0, src1_scalar, cmp_mode, *rest, **named)


def select(
    dst: Tensor, sel_mask: Tensor, src0: Tensor, src1: Tensor | float, sel_mode: SelMode, *rest: Any, **named: Any
) -> None:
    """A set bit takes `src0`. Under VSEL_CMPMASK_SPR every repeat uses the first repeat's bits."""
    if not isinstance(sel_mode, SelMode):
        unsupported("select from the mask register")
    tensors, scalar = ((dst, src0, src1), None) if isinstance(src1, Tensor) else ((dst, src0), src1)
    check_tensor("sel_mask", sel_mask)
    check_same_dtype("select", *tensors)
    lanes = lanes_of(dst)
    for span, (target, first, *second) in layout(tensors, *rest, **named):
        if sel_mode is SelMode.VSEL_CMPMASK_SPR:
            bits = _bits(sel_mask, span._replace(cols=span.cols if span.cols < lanes else lanes), 0)
        else:
            bits = _bits(sel_mask, span, lanes)
        compute("select", target, first, bits, *second, scalar=scalar, mask=span.mask, repeats=span.repeats)


abs, exp, ln, relu, sqrt = map(_unary, ("abs", "exp", "ln", "relu", "sqrt"))
rsqrt, reciprocal, bitwise_not, copy = map(_unary, ("rsqrt", "reciprocal", "bitwise_not", "copy"))
add, sub, mul, div, max, min = map(_binary, ("add", "sub", "mul", "div", "max", "min"))
bitwise_and, bitwise_or, add_relu, sub_relu = map(_binary, ("bitwise_and", "bitwise_or", "add_relu", "sub_relu"))
mul_add_dst, fused_mul_add, fused_mul_add_relu = map(_binary, ("mul_add_dst", "fused_mul_add", "fused_mul_add_relu"))
mul_cast, add_relu_cast, sub_relu_cast = map(_binary, ("mul_cast", "add_relu_cast", "sub_relu_cast"))
adds, muls, maxs, mins, leaky_relu = map(_with_scalar, ("adds", "muls", "maxs", "mins", "leaky_relu"))
axpy, shift_left, shift_right = map(_with_scalar, ("axpy", "shift_left", "shift_right"))
