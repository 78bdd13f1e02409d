"""Compare and Select, whose bits lie in a tensor or in the compare mask register."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, UINT32
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_same_dtype, check_span, check_tensor
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import LastArguments, Mask, RepeatParams, RepeatSpan, count_of, leave_mask, spans_of
from ascend_sim.lang.results import COMPARE_MASK_BYTES, compare_mask
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import peek
from ascend_sim.lang.vector import Scalar, check_call, check_form, last_operand, scalar_side
from ascend_sim.lang.vector_rules import check_types, has_quirk, need_vector_unit, use_chips_scratch

__all__ = ["CMPMODE", "SelMode", "compare", "compare_scalar", "get_cmp_mask", "select", "set_cmp_mask"]

_TURNED_ROUND = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}


class CMPMODE(Enum):
    """The test that `compare` makes of `src0` against `src1`."""

    LT, GT, EQ, LE, GE, NE = range(1, 7)


class SelMode(Enum):
    """`select` takes the same bits for every repeat, or new bits and a scalar `src1`, or new bits and a tensor."""

    VSEL_CMPMASK_SPR = auto()
    VSEL_TENSOR_SCALAR_MODE = auto()
    VSEL_TENSOR_TENSOR_MODE = auto()


def _bits(tensor: Tensor, span: RepeatSpan, lanes: int) -> View:
    """One bit for each element of `span`, with no gap between repeats."""
    start = tensor.reinterpret_cast(UINT8)[span.first * lanes // 8 :]
    return start.nd(span.repeats or 1, ceil_div(span.cols, 8), lanes // 8)


def _of_kind(kind: Any, given: Sequence[Any]) -> list[Any]:
    return [each for each in given if isinstance(each, kind)]


def _whole_repeats(call: str, last: LastArguments, lanes: int) -> LastArguments:
    if (count := count_of(last)) is None:
        return last if last.repeat_params is None else replace(last, count=lanes, mask=None, is_set_mask=True)
    if count % lanes:
        message = f"{call} takes whole repeats of {lanes} here, so it leaves out the last {count % lanes} of {count:,}"
        report("partial_compute", f"{message} elements; round the count up", "warning")
    return replace(last, count=count - count % lanes)


def _compare(
    call: str, dst: Tensor, sources: Sequence[Tensor], scalar: Scalar | None, mode: str, last: LastArguments
) -> None:
    for tensor in sources:
        check_tensor("a source", tensor)
    check_same_dtype(call, *sources)
    check_types(call, sources[0].dtype, mode=mode)
    check_form(call, sources[0], last)
    lanes, registers = lanes_of(sources[0].dtype), active().registers
    if ignores_mask := has_quirk("compares_whole_repeats") and dst.space is not Space.REGISTERS:
        last = _whole_repeats(call, last, lanes)
        leave_mask(None, counts=False)
    check_tensor("dst", dst)
    for span, (_, *views) in spans_of((sources[0], *sources), last, writes=False):
        check_span("dst", dst, bits := _bits(dst, span, lanes), writes=True)
        more, number = last_operand(scalar, bits.rows)
        compute("compare", bits, *views, *more, scalar=number, mode=mode, repeats=span.repeats, source_mask=span.mask)
        if dst.space is Space.REGISTERS:
            compute("duplicate", dst[bits.cols :].nd(1, COMPARE_MASK_BYTES - bits.cols), scalar=0)
    if ignores_mask:
        leave_mask(registers.mask, registers.mask_counts)


@cached
def compare(
    dst: Any = None, src0: Any = None, src1: Any = None, cmp_mode: Any = None, count: Any = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """`dst` gets one bit for each of `count` elements, or of repeats as in `add`. The first is the lowest.

    `(src0, src1, cmp_mode, mask, repeat_params)` compares one repeat into the compare mask register.
    """
    given = dst, src0, src1, cmp_mode, count, repeat_params
    if not (modes := _of_kind(CMPMODE, given)):
        fault("out_of_range", "compare is given no CMPMODE; it comes after the two sources")
    mode = modes[0].name.lower()
    if dst is not None and src1 is not None and src1 is not modes[0]:
        last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
        sources, scalar = ((src0, src1), None) if isinstance(src1, Tensor) else ((src0,), src1)
        _compare("compare", dst, sources, scalar, mode, last)
    elif len(sources := tuple(_of_kind(Tensor, given))) == 2 and (params := _of_kind(Struct, given)):
        mask = cmp_mode if mask is None and cmp_mode is not modes[0] else mask
        last = LastArguments(mask, 1, params[0], is_set_mask and repeat_times is not False)
        _compare("compare", compare_mask(UINT8), sources, None, mode, last)
    else:
        fault("out_of_range", "with no dst, compare takes src0, src1, cmp_mode, mask and repeat_params")


@cached
def compare_scalar(
    dst: Tensor, src0: Scalar, src1_scalar: Scalar, cmp_mode: CMPMODE, count: Mask | None = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None, scalar_tensor_index: int = 1,
) -> None:  # fmt: skip
    """As `compare`, against one value."""
    side, mode = scalar_side("compare_scalar", src0, src1_scalar, scalar_tensor_index), cmp_mode.name.lower()
    mode = _TURNED_ROUND.get(mode, mode) if side.scalar_first else mode
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    _compare("compare_scalar", dst, (side.tensor,), side.scalar, mode, last)


@cached
def get_cmp_mask(dst: Tensor) -> None:
    """Copy the 16 bytes of the compare mask register into `dst`."""
    need_vector_unit()
    check_tensor("dst", target := dst.reinterpret_cast(UINT8), COMPARE_MASK_BYTES, align=COMPARE_MASK_BYTES)
    compute("copy", target.nd(1, COMPARE_MASK_BYTES), compare_mask(UINT8).nd(1, COMPARE_MASK_BYTES))


@cached
def set_cmp_mask(src: Tensor) -> None:
    """Load the compare mask register with 16 bytes: bits, a scalar, or the address of bits, as `select` will need."""
    need_vector_unit()
    check_tensor("src", src, align=COMPARE_MASK_BYTES)
    compute(
        "copy", compare_mask(UINT8).nd(1, COMPARE_MASK_BYTES), src.reinterpret_cast(UINT8).nd(1, COMPARE_MASK_BYTES)
    )


def _select(
    tensors: Sequence[Tensor], sel_mask: Tensor, scalar: Scalar | None, sel_mode: SelMode, last: LastArguments,
    swapped: bool = False,
) -> None:  # fmt: skip
    check_tensor("sel_mask", sel_mask)
    check_form("select", tensors[0], last)
    lanes = lanes_of(tensors[0].dtype)
    for span, (target, first, *second) in spans_of(tensors, last):
        if sel_mode is SelMode.VSEL_CMPMASK_SPR:
            bits = _bits(sel_mask, span._replace(cols=min(span.cols, lanes)), 0)
        else:
            bits = _bits(sel_mask, span, lanes)
        check_span("sel_mask", sel_mask, bits, writes=False)
        more, number = last_operand(scalar, target.rows)
        mode = "swapped" if swapped else ""
        compute("select", target, first, bits, *second, *more, scalar=number, mode=mode, mask=span.mask,
                repeats=span.repeats)  # fmt: skip


def _select_by_register(given: Sequence[Any]) -> None:
    tensors, modes, params, repeats = (_of_kind(kind, given) for kind in (Tensor, SelMode, Struct, int))
    if len(tensors) != 3 or not params or not repeats:
        fault("out_of_range", "with no mask, select takes three tensors, repeat_times and repeat_params")
    last, (dst, first, second) = LastArguments(0, repeats[0], params[0], is_set_mask=False), tensors
    if not modes:
        check_call("select", (dst, second))
        _select((dst, second), first, compare_mask(dst.dtype), SelMode.VSEL_TENSOR_SCALAR_MODE, last)
        return
    check_call("select", tensors)
    if modes[0] is SelMode.VSEL_TENSOR_SCALAR_MODE:
        fault("out_of_range", "with a scalar in the register, select takes dst, sel_mask and src0, and no sel_mode")
    bits = compare_mask(UINT8)
    if modes[0] is SelMode.VSEL_TENSOR_TENSOR_MODE:
        bits = Tensor(Space.UB, int(peek(compare_mask(UINT32).nd(1, 1), "select").item()), UINT8)
    _select(tensors, bits, None, modes[0], last)


@cached
def _select_by_tensor(
    dst: Tensor, sel_mask: Tensor, src0: Any, src1: Any, sel_mode: SelMode, scalar_tensor_index: int, *last: Any
) -> None:
    tensors: Sequence[Tensor] = dst, src0, src1
    scalar, swapped = None, False
    if sel_mode is SelMode.VSEL_TENSOR_SCALAR_MODE or not isinstance(src1, Tensor):
        side = scalar_side("select", src0, src1, scalar_tensor_index)
        tensors, scalar, swapped = (dst, side.tensor), side.scalar, side.scalar_first
    check_call("select", tensors)
    if sel_mode is not SelMode.VSEL_CMPMASK_SPR:
        use_chips_scratch(BLOCK_BYTES * dst.dtype.sizeof())
    _select(tensors, sel_mask, scalar, sel_mode, LastArguments(*last), swapped)


def select(
    dst: Tensor, sel_mask: Any = None, src0: Any = None, src1: Any = None, sel_mode: Any = None, count: Any = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None, scalar_tensor_index: int = 1,
) -> None:  # fmt: skip
    """Take `src0` where the bit of `sel_mask` is set, or else `src1`: `count` elements, or repeats as in `add`.

    After `set_cmp_mask` or a `compare` into the register, two forms use the mask that was set last:
    `(dst, src0, src1, repeat_times, repeat_params, sel_mode)`, and for a scalar `(dst, sel_mask, src0, repeat_times,
    repeat_params)`.
    """
    no_repeats = repeat_params is not None and repeat_times is None and repeat_time is None
    if sel_mask is None or src1 is None or no_repeats or not isinstance(sel_mode, SelMode):
        _select_by_register((dst, sel_mask, src0, src1, sel_mode, count, repeat_times, repeat_time, repeat_params))
    else:
        last = count, repeat_times, repeat_params, is_set_mask, mask, repeat_time
        _select_by_tensor(dst, sel_mask, src0, src1, sel_mode, scalar_tensor_index, *last)
