"""Vector calls that work element by element. Each ends in `count`, or in `mask, repeat_times, repeat_params`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import UINT16
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_range, check_same_dtype, check_tensor
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.repeats import LastArguments, Mask, RepeatParams, UnaryRepeatParams, count_of, spans_of
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector_rules import as_codes, check_masked_form, check_types, has_quirk

__all__ = [
    "abs", "abs_sub", "add", "add_relu", "add_relu_cast", "adds", "ands", "axpy", "bitwise_and", "bitwise_not",
    "bitwise_or", "copy", "create_vec_index", "div", "divs", "duplicate", "exp", "exp_sub", "fused_mul_add",
    "fused_mul_add_relu", "leaky_relu", "ln", "max", "maxs", "min", "mins", "mul", "mul_add_dst", "mul_cast", "mull",
    "muls", "muls_cast", "neg", "ors", "prelu", "reciprocal", "relu", "rsqrt", "shift_left", "shift_right", "sqrt",
    "sub", "sub_relu", "sub_relu_cast", "subs",
]  # fmt: skip

_LAST_DOC = """End the call in `count` elements, or in `mask, repeat_times, repeat_params`. A repeat is 256 bytes
of the widest type. A mask is the number of its leading elements, or `[low, high]` words with a bit for each.
With `is_set_mask=False` the mask is the one that was set last."""
_ON_A_SCALAR = {"subs": "sub", "divs": "div", "ands": "bitwise_and", "ors": "bitwise_or", "muls_cast": "mul_cast"}
"""The calls that are another's instruction, with a scalar for its second source."""
_TURNED_ROUND = {"sub": "sub_from", "div": "div_into"}
Scalar = float | Tensor
"""On the 950 a tensor's first element may stand for a scalar."""


class ScalarSide(NamedTuple):
    """The sources of a call that takes a tensor and a scalar."""

    tensor: Tensor
    scalar: Scalar
    scalar_first: bool


def scalar_side(call: str, first: Scalar, second: Scalar, scalar_tensor_index: int) -> ScalarSide:
    """Of two tensors, `scalar_tensor_index` says which stands for the scalar."""
    if isinstance(first, Tensor) and (not isinstance(second, Tensor) or scalar_tensor_index):
        side = ScalarSide(first, second, False)
    elif isinstance(second, Tensor):
        side = ScalarSide(second, first, True)
    else:
        fault("out_of_range", f"{call} is given two scalars; one of its sources has to be a LocalTensor")
    if side.scalar_first or isinstance(side.scalar, Tensor):
        check_types("scalar_first" if side.scalar_first else "scalar_in_tensor", side.tensor.dtype)
    if isinstance(side.scalar, Tensor):
        check_tensor("the scalar's tensor", side.scalar, 1, align=side.scalar.dtype.sizeof())
        check_same_dtype(call, side.tensor, side.scalar)
    return side


def last_operand(scalar: Scalar | None, rows: int) -> tuple[list[View], float | None]:
    """A scalar as an instruction takes it: as one more source, or as a number."""
    return ([scalar.nd(rows, 1, 0)], None) if isinstance(scalar, Tensor) else ([], scalar)


def record(
    name: str, tensors: Sequence[Tensor], last: LastArguments, scalar: Scalar | None = None, mode: str = ""
) -> None:
    """The instructions `name` of one call, whose types have been checked. `tensors` are `dst` and the sources."""
    for span, views in spans_of(tensors, last):
        more, number = last_operand(scalar, views[0].rows)
        if "dst" in VECTOR_OPS[name].operands:
            views.append(views[0])
        compute(name, *views, *more, scalar=number, mode=mode, mask=span.mask, repeats=span.repeats)


def check_call(call: str, tensors: Sequence[Tensor], converts: bool = False, mode: str = "") -> None:
    """`tensors` are `dst` and the sources."""
    for index, tensor in enumerate(tensors):
        if not isinstance(tensor, Tensor):
            check_tensor("a source" if index else "dst", tensor)
    check_same_dtype(call, *tensors[converts:])
    check_types(call, tensors[-1].dtype, tensors[0].dtype, mode)


def check_form(call: str, source: Tensor, last: LastArguments) -> None:
    if has_quirk("outer_widths_by_count") and count_of(last) is None:
        check_masked_form(call, source.dtype)


def _in_halves(call: str, tensors: Sequence[Tensor], last: LastArguments) -> Sequence[Tensor]:
    """Where the unit has no bitwise calls on 32 bits, such tensors pass for 16-bit ones, and so does their count."""
    if tensors[0].dtype.bits != 32 or not has_quirk("bitwise_in_halves"):
        return tensors
    if (count := count_of(last)) is None:
        fault("dtype_mismatch", f"with a mask, {call} takes 16-bit types only here; use reinterpret_cast")
    if 2 * tensors[0].get_size() != count:
        message = f"here the count of {call} is of 16-bit halves, so {count:,} covers {count / 2:,g} elements"
        report("partial_compute", f"{message}; use reinterpret_cast to uint16, and twice the count", "warning")
    return [tensor.reinterpret_cast(UINT16) for tensor in tensors]


def _on_tensors(name: str, tensors: Sequence[Tensor], last: LastArguments) -> None:
    check_call(name, tensors, VECTOR_OPS[name].converts)
    check_form(name, tensors[-1], last)
    if name in ("bitwise_and", "bitwise_or"):
        tensors = _in_halves(name, tensors, last)
    elif name == "bitwise_not":
        tensors = [as_codes(tensor) for tensor in tensors]
    record(name, tensors, last)


def _on_a_scalar(call: str, dst: Tensor, side: ScalarSide, last: LastArguments) -> None:
    name = _ON_A_SCALAR.get(call, call)
    check_call(call, (dst, side.tensor), VECTOR_OPS[name].converts)
    check_form(call, side.tensor, last)
    if name in ("axpy", "leaky_relu") and (side.scalar_first or isinstance(side.scalar, Tensor)):
        fault("out_of_range", f"{call} takes a tensor and then a number")
    name = _TURNED_ROUND.get(name, name) if side.scalar_first else name
    record(name, (dst, side.tensor), last, side.scalar, "away" if call == "muls_cast" else "")


def _elementwise(name: str) -> Callable[..., None]:
    """The call for a row of the table. Its first parameters are `dst` and the row's other operands."""

    def unary(
        dst: Tensor, src: Tensor, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None,
    ) -> None:  # fmt: skip
        _on_tensors(name, (dst, src), LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time))

    def binary(
        dst: Tensor, src0: Tensor, src1: Tensor, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None,
    ) -> None:  # fmt: skip
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        _on_tensors(name, (dst, src0, src1), last)

    def with_scalar(
        dst: Tensor, src: Scalar, scalar: Scalar, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None, scalar_tensor_index: int = 1,
    ) -> None:  # fmt: skip
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        _on_a_scalar(name, dst, scalar_side(name, src, scalar, scalar_tensor_index), last)

    def shift(
        dst: Tensor, src: Tensor, scalar: int | Tensor, count: Mask | None = None, repeat_times: int | None = None,
        repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
        *, mask: Mask | None = None, repeat_time: int | None = None, round_en: bool = False,
    ) -> None:  # fmt: skip
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        check_call(name, (dst, src))
        check_form(name, src, last)
        if isinstance(scalar, Tensor):
            check_types("shift_by_tensor", src.dtype)
            record(name, (dst, src, scalar), last)
        else:
            check_range("the shift", scalar, 127, "shift by less")
            record(name, (dst, src), last, scalar, "round" if round_en and src.dtype.is_signed() else "")

    forms: dict[tuple[str, ...], Callable[..., None]] = {
        ("src",): unary, ("src0", "src1"): with_scalar if name in _ON_A_SCALAR else binary,
        ("src", "scalar"): shift if name.startswith("shift") else with_scalar,
    }  # fmt: skip
    op = VECTOR_OPS[_ON_A_SCALAR.get(name, name)]
    call = forms[tuple(operand for operand in op.operands if operand != "dst")]
    meaning = op.meaning.replace("src0", "src").replace("src1", "scalar") if name in _ON_A_SCALAR else op.meaning
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"dst = {meaning}, element by element, in UB.\n\n{_LAST_DOC}"
    return cached(call)


def _filling(
    count: Mask | None, repeat_times: int | None, block_stride: int, repeat_stride: int, mask: Mask | None
) -> LastArguments:
    strides = None if repeat_times is None else UnaryRepeatParams(block_stride, 1, repeat_stride)
    return LastArguments(count, repeat_times, strides, mask=mask)


@cached
def duplicate(
    dst: Tensor, scalar: Scalar, count: Mask | None = None, repeat_times: int | None = None, dst_block_stride: int = 1,
    dst_repeat_stride: int = 8, is_set_mask: bool = True, mask: Mask | None = None,
) -> None:  # fmt: skip
    """Fill `count` elements, or those of `mask, repeat_times`, with `scalar`. Strides count 32-byte blocks."""
    check_call("duplicate", (dst,))
    last = replace(_filling(count, repeat_times, dst_block_stride, dst_repeat_stride, mask), is_set_mask=is_set_mask)
    check_form("duplicate", dst, last)
    if isinstance(scalar_side("duplicate", dst, scalar, 1).scalar, Tensor):
        record("copy", (dst,), last, scalar)
    else:
        record("duplicate", (dst,), last, scalar)


@cached
def create_vec_index(
    dst: Tensor, first_value: float, count: Mask | None = None, repeat_times: int | None = None,
    dst_blk_stride: int = 1, dst_rep_stride: int = 8, mask: Mask | None = None,
) -> None:  # fmt: skip
    """Number `count` elements, or the lanes of `repeat_times` repeats, from `first_value` up."""
    check_call("create_vec_index", (dst,))
    check_form("create_vec_index", dst, last := _filling(count, repeat_times, dst_blk_stride, dst_rep_stride, mask))
    for span, (view,) in spans_of((dst,), last):
        compute("count_up", view, scalar=first_value, mode=str(span.first), mask=span.mask, repeats=span.repeats)


@cached
def mull(dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """The low and the high 32 bits of `count` products."""
    check_call("mull", (dst0, dst1, src0, src1))
    record("mul_high", (dst1, src0, src1), LastArguments(count))
    record("mul", (dst0, src0, src1), LastArguments(count))


abs, neg, exp, ln, relu, sqrt = map(_elementwise, ("abs", "neg", "exp", "ln", "relu", "sqrt"))
rsqrt, reciprocal, bitwise_not, copy = map(_elementwise, ("rsqrt", "reciprocal", "bitwise_not", "copy"))
add, sub, mul, div, max, min = map(_elementwise, ("add", "sub", "mul", "div", "max", "min"))
bitwise_and, bitwise_or, add_relu, sub_relu = map(_elementwise, ("bitwise_and", "bitwise_or", "add_relu", "sub_relu"))
mul_add_dst, abs_sub, exp_sub, prelu = map(_elementwise, ("mul_add_dst", "abs_sub", "exp_sub", "prelu"))
fused_mul_add, fused_mul_add_relu = map(_elementwise, ("fused_mul_add", "fused_mul_add_relu"))
mul_cast, add_relu_cast, sub_relu_cast = map(_elementwise, ("mul_cast", "add_relu_cast", "sub_relu_cast"))
adds, muls, maxs, mins, leaky_relu = map(_elementwise, ("adds", "muls", "maxs", "mins", "leaky_relu"))
subs, divs, ands, ors, muls_cast = map(_elementwise, _ON_A_SCALAR)
axpy, shift_left, shift_right = map(_elementwise, ("axpy", "shift_left", "shift_right"))
