"""Vector calls that fold many elements into few."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from ascend_sim.hardware.dtypes import UINT32
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.vector_ops import VECTOR_OPS, Rounding, lanes_of
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_same_dtype, check_tensor
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import fault, unsupported
from ascend_sim.lang.repeats import MOST_ELEMENTS, Mask, RepeatSpan, masked_spans
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "ReduceOrder", "block_reduce_max", "block_reduce_min", "block_reduce_sum", "pair_reduce_sum", "reduce_max",
    "reduce_min", "reduce_sum", "repeat_reduce_sum", "whole_reduce_max", "whole_reduce_min", "whole_reduce_sum",
]  # fmt: skip

_STRIDES_DOC = "`dst_rep_stride` counts the results of one repeat. The source's strides count 32-byte blocks."


class ReduceOrder(Enum):
    """What `whole_reduce_max` and `whole_reduce_min` write for each repeat, and in which order."""

    ORDER_VALUE_INDEX = "value_index"
    ORDER_INDEX_VALUE = "index_value"
    ORDER_ONLY_VALUE = "value"
    ORDER_ONLY_INDEX = "index"


def _check(name: str, dst: Tensor, src: Tensor, count: int = 0) -> None:
    check_tensor("dst", dst, align=dst.dtype.sizeof())
    check_tensor("src", src, count)
    check_same_dtype(name, dst, src)


def _each_repeat(
    name: str, dst: Tensor, src: Tensor, spans: list[RepeatSpan], dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_ONLY_VALUE,
) -> None:  # fmt: skip
    _check(name, dst, src)
    reduction = VECTOR_OPS[name].reduction
    width = reduction and reduction.width(src.dtype)
    kept = 2 if order in (ReduceOrder.ORDER_VALUE_INDEX, ReduceOrder.ORDER_INDEX_VALUE) else 1
    pitch = dst_rep_stride * (lanes_of(src.dtype) // width if width else kept)
    dst = dst.reinterpret_cast(UINT32) if order is ReduceOrder.ORDER_ONLY_INDEX else dst
    for span in spans:
        results = dst[span.first * pitch :].nd(span.repeats, ceil_div(span.cols, width) if width else kept, pitch)
        source = span.of(src, src_blk_stride, src_rep_stride)
        compute(name, results, source, mode=order.value, repeats=span.repeats, source_mask=span.mask)


def _named(call: Callable[..., None], name: str, doc: str) -> Callable[..., None]:
    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"dst = {VECTOR_OPS[name].meaning} {doc}"
    return cached(call)


def _of_blocks(name: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, repeat: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int, src_rep_stride: int
    ) -> None:
        spans = masked_spans(mask, repeat, lanes_of(src.dtype))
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


def _of_all(name: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor, count: Any = None, repeat_time: int | None = None,
        src_rep_stride: int | None = None, cal_index: bool = False, mask: Mask | None = None,
    ) -> None:  # fmt: skip
        check_tensor("shared_tmp_buffer", shared_tmp_buffer)
        if src_rep_stride is not None:
            lanes = lanes_of(src.dtype)
            spans = masked_spans(count if mask is None else mask, repeat_time or 0, lanes, most=MOST_ELEMENTS)
        elif count is None:
            fault("out_of_range", f"{name} ends in a count, or in mask, repeat_time and src_rep_stride")
        else:
            spans, cal_index = [RepeatSpan(count)] if count > 0 else [], cal_index or bool(repeat_time)
        _check(name, dst, src, count if src_rep_stride is None else 0)
        if len(spans) > 1:
            unsupported(f"{name} with a mask in counter mode")
        if cal_index and VECTOR_OPS[name].rounding is not Rounding.NONE:
            fault("out_of_range", f"{name} picks no element, so it has no index; leave cal_index out")
        results, mode = (dst.nd(1, 2), "value_index") if cal_index else (dst.nd(1, 1), "value")
        for span in spans:
            source = span.of(src, 1, src_rep_stride or 0)
            compute(name, results, source, mode=mode, repeats=span.repeats, source_mask=span.mask)

    forms = "End the call in `count` elements, or in `mask, repeat_time, src_rep_stride` (in 32-byte blocks)."
    return _named(call, name, f"of all the elements.\n\n{forms}\nWith `cal_index`, the index of a pick follows it.")


reduce_sum, reduce_max, reduce_min = map(_of_all, ("reduce_sum", "reduce_max", "reduce_min"))
whole_reduce_max, whole_reduce_min = map(_of_repeats, ("whole_reduce_max", "whole_reduce_min"))
block_reduce_sum = _of_blocks("block_reduce_sum")
block_reduce_max, block_reduce_min = map(_of_blocks, ("block_reduce_max", "block_reduce_min"))
