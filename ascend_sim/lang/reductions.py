"""Vector calls that fold many elements into few."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, UINT32, DType
from ascend_sim.hardware.units import Pipe, ceil_div, round_up
from ascend_sim.isa.vector_ops import VECTOR_OPS, Rounding, lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang import sync
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_range, check_same_dtype, check_span, check_tensor
from ascend_sim.lang.faults import fault, unsupported
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.repeats import MAX_ELEMENTS, MAX_STRIDE, Mask, RepeatSpan, end_counting, masked_spans
from ascend_sim.lang.results import check_intact, last_of, read_result, result_register
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector_rules import (
    as_codes,
    check_masked_form,
    check_scratch,
    check_types,
    has_quirk,
    use_as_scratch,
    vector_barrier,
)

__all__ = [
    "ReduceOrder", "block_reduce_max", "block_reduce_min", "block_reduce_sum", "get_acc_val",
    "get_reduce_max_min_count", "pair_reduce_sum", "reduce_max", "reduce_min", "reduce_sum", "repeat_reduce_sum",
    "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip

_STRIDES_DOC = "`dst_rep_stride` counts the results of one repeat. The source's strides count 32-byte blocks."


class ReduceOrder(Enum):
    """What `whole_reduce_max` and `whole_reduce_min` write for each repeat, and in which order."""

    ORDER_VALUE_INDEX = "value_index"
    ORDER_INDEX_VALUE = "index_value"
    ORDER_ONLY_VALUE = "value"
    ORDER_ONLY_INDEX = "index"


def _check(name: str, dst: Tensor, src: Tensor, align: int, count: int = 0, mode: str = "") -> None:
    if not (name == "whole_reduce_sum" and src.dtype.integer):  # it widens 16-bit integers
        check_same_dtype(name, dst, src)
    check_types(name, src.dtype, dst.dtype, mode)
    check_tensor("dst", dst, align=align)
    check_tensor("src", src, count)


def _masked_groups(span: RepeatSpan, width: int, lanes: int) -> tuple[RepeatSpan, int | None]:
    """What to read, and which results to write, given that the mask may leave out whole groups."""
    if has_quirk("keeps_masked_groups") or active().registers.mask_counts:
        if span.mask is None:
            return span, None
        return span, sum(1 << group for group in range(lanes // width) if span.mask >> group * width & (1 << width) - 1)
    return (span if span.cols == lanes else span._replace(cols=lanes, mask=span.mask or (1 << span.cols) - 1)), None


def _each_repeat(
    name: str, dst: Tensor, src: Tensor, spans: list[RepeatSpan], dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> None:  # fmt: skip
    reduction, lanes = VECTOR_OPS[name].reduction, lanes_of(src.dtype)
    width = reduction and reduction.width(src.dtype)
    kept = 2 if order in (ReduceOrder.ORDER_VALUE_INDEX, ReduceOrder.ORDER_INDEX_VALUE) else 1
    results = dst.reinterpret_cast(UINT32) if order is ReduceOrder.ORDER_ONLY_INDEX else dst
    each_repeat = lanes // width if width else kept
    _check(name, dst, src, min(BLOCK_BYTES, results.dtype.bytes_of(each_repeat)), mode=order.value)
    for field, stride in ("dst_rep", dst_rep_stride), ("src_blk", src_blk_stride), ("src_rep", src_rep_stride):
        check_range(f"{field}_stride", stride, MAX_STRIDE)
    pitch = dst_rep_stride * each_repeat
    for span in spans:
        check_span("src", src, span.of(src, src_blk_stride, src_rep_stride), writes=False)
        span, written = _masked_groups(span, width, lanes) if width else (span, None)
        target = results[span.first * pitch :].nd(span.repeats, ceil_div(span.cols, width) if width else kept, pitch)
        check_span("dst", dst, target, writes=True)
        source = span.of(src, src_blk_stride, src_rep_stride)
        compute(name, target, source, mode=order.value, mask=written, repeats=span.repeats, source_mask=span.mask)


def _named(call: Callable[..., None], name: str, doc: str) -> Callable[..., None]:
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"dst = {VECTOR_OPS[name].meaning} {doc}"
    return cached(call)


def _of_blocks(name: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, repeat: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int,
        src_rep_stride: int, is_set_mask: bool = True,
    ) -> None:  # fmt: skip
        spans = masked_spans(mask, repeat, lanes_of(src.dtype), is_set_mask)
        _each_repeat(name, dst, src, spans, dst_rep_stride, src_blk_stride, src_rep_stride)

    return _named(call, name, f"of each 32-byte block.\n\n{_STRIDES_DOC}")


def _of_repeats(name: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, mask: Mask, repeat_time: int, dst_rep_stride: int, src_blk_stride: int,
        src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX, is_set_mask: bool = True,
    ) -> None:  # fmt: skip
        spans = masked_spans(mask, repeat_time, lanes_of(src.dtype), is_set_mask)
        _each_repeat(name, dst, src, spans, dst_rep_stride, src_blk_stride, src_rep_stride, order)

    return _named(call, name, f"of each 256-byte repeat, and its index as `order` says.\n\n{_STRIDES_DOC}")


@cached
def whole_reduce_sum(
    dst: Tensor, src: Tensor, mask: Mask, repeat_time: int, dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """Add up each 256-byte repeat. `dst_rep_stride` counts elements, and the source's strides 32-byte blocks."""
    spans = masked_spans(mask, repeat_time, lanes_of(src.dtype), is_set_mask)
    _each_repeat("whole_reduce_sum", dst, src, spans, dst_rep_stride, src_blk_stride, src_rep_stride)


@cached
def repeat_reduce_sum(
    dst: Tensor, src: Tensor, repeat_time: int, mask: Mask, dst_blk_stride: int, src_blk_stride: int,
    dst_rep_stride: int, src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """`whole_reduce_sum` with its arguments in another order. `dst_blk_stride` has no effect."""
    whole_reduce_sum(dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


@cached
def pair_reduce_sum(
    dst: Tensor, src: Tensor, repeat_time: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    """Add up each two neighbours. `dst_rep_stride` counts 128 bytes, and the source's strides 32-byte blocks."""
    spans = masked_spans(mask, repeat_time, lanes_of(src.dtype), is_set_mask)
    _each_repeat("pair_reduce_sum", dst, src, spans, dst_rep_stride, src_blk_stride, src_rep_stride)


def _use_scratch(name: str, scratch: Tensor, span: RepeatSpan, results: View, source: View) -> None:
    """The first pass leaves a sum, or a pick and its index, for each repeat. An index takes a second pass's too."""
    dtype, sums = source.dtype, name == "reduce_sum"
    if sums and not span.repeats and has_quirk("sums_in_register"):
        # This form leaves the bytes alone. They are still the call's, as they are on other chips and in other forms.
        first = scratch.reinterpret_cast(UINT8).nd(1, 1)
        if not first.overlaps(results) and not first.overlaps(source):
            compute("claim", first)
        # Scalar waits for the sum, takes it from the register and stores it.
        sync.order(Pipe.VECTOR, Pipe.SCALAR)
        scalar_work("access")
        sync.order(Pipe.SCALAR, Pipe.VECTOR)
        sync.order(Pipe.SCALAR, Pipe.MTE3)
        return
    lanes = lanes_of(dtype)
    elements = (span.repeats or ceil_div(span.cols, lanes)) * (1 if sums else 2)
    if results.cols == 2 and elements > 2:
        elements = round_up(elements, dtype.c0) + 2 * ceil_div(elements, lanes)
    check_scratch(name, scratch, size := dtype.bytes_of(elements))
    if scratch.reinterpret_cast(dtype).nd(1, elements).overlaps(results):  # their block is written last
        scratch = scratch.shifted(passed := round_up(results.address + 1, BLOCK_BYTES) - scratch.address)
        size -= passed
    vector_barrier()
    use_as_scratch(scratch, size)


def _of_all(name: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor, count: Any = None, repeat_time: int | None = None,
        src_rep_stride: int | None = None, cal_index: bool = False, mask: Mask | None = None, is_set_mask: bool = True,
    ) -> None:  # fmt: skip
        lanes = lanes_of(src.dtype)
        if src_rep_stride is not None or (not is_set_mask and has_quirk("sums_in_register")):
            check_masked_form(name, src.dtype, by_count_only=(64,))
            spans = masked_spans(count if mask is None else mask, repeat_time or 1, lanes, is_set_mask, MAX_ELEMENTS)
            spans = [] if repeat_time == 0 and not active().registers.mask_counts else spans
        elif count is None:
            fault("out_of_range", f"{name} ends in a count, or in mask, repeat_time and src_rep_stride")
        else:
            spans, cal_index = [RepeatSpan(count)] if count > 0 else [], cal_index or bool(repeat_time)
            end_counting()
        if len(spans) > 1:
            if src_rep_stride not in (None, lanes // src.dtype.c0):
                unsupported(f"{name} in counter mode, with gaps between repeats and a part of one at the end")
            spans = [RepeatSpan(spans[0].repeats * lanes + spans[1].cols)]
        _check(name, dst, src, dst.dtype.sizeof(), 0 if not spans or spans[0].repeats else spans[0].cols)
        check_tensor("shared_tmp_buffer", shared_tmp_buffer)
        if cal_index and VECTOR_OPS[name].rounding is not Rounding.NONE:
            fault("out_of_range", f"{name} picks no element, so it has no index; leave cal_index out")
        results, mode = (dst.nd(1, 2), "value_index") if cal_index else (dst.nd(1, 1), "value")
        for span in spans:
            source = span.of(src, 1, 8 if src_rep_stride is None else src_rep_stride)
            if span.repeats:
                check_span("src", src, source, writes=False)
            compute(name, results, source, mode=mode, repeats=span.repeats, source_mask=span.mask)
            if has_quirk("reduces_in_scratch"):
                _use_scratch(name, shared_tmp_buffer, span, results, source)

    forms = "End the call in `count` elements, or in `mask, repeat_time, src_rep_stride` (in 32-byte blocks)."
    return _named(call, name, f"of all the elements.\n\n{forms}\nWith `cal_index`, the index of a pick follows it.")


def get_acc_val(dtype: DType) -> Any:
    """The sum that the last `reduce_sum` found."""
    last, written = last_of({"reduce_sum"}, "get_acc_val", "reduce_sum")
    check_intact("get_acc_val", [last.dst], written)
    return read_result(replace(last.dst, dtype=dtype), "get_acc_val")[0]


def get_reduce_max_min_count(dtype: DType) -> tuple[Any, int]:
    """The best element of all the repeats of the last `whole_reduce_max` or `whole_reduce_min`, and its index."""
    call, picks = "get_reduce_max_min_count", ("whole_reduce_max", "whole_reduce_min", "reduce_max", "reduce_min")
    last, written = last_of(picks, call, "whole_reduce_max or whole_reduce_min")
    check_intact(call, last.sources, [last.dst, *written])
    register = result_register(last.sources[0].dtype)
    compute(last.op.removeprefix("whole_"), register.nd(1, 2), *last.sources, mode="value_index",
            repeats=last.repeats, source_mask=last.source_mask)  # fmt: skip
    index = read_result(as_codes(register[1:]).nd(1, 1), call)[0]
    return read_result(register.reinterpret_cast(dtype).nd(1, 1), call)[0], index


reduce_sum, reduce_max, reduce_min = map(_of_all, ("reduce_sum", "reduce_max", "reduce_min"))
whole_reduce_max, whole_reduce_min = map(_of_repeats, ("whole_reduce_max", "whole_reduce_min"))
block_reduce_sum = _of_blocks("block_reduce_sum")
block_reduce_max, block_reduce_min = map(_of_blocks, ("block_reduce_max", "block_reduce_min"))
