"""Vector calls that fold many elements into few."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from ascend_sim.hardware.dtypes import UINT32
from ascend_sim.hardware.units import ceil_div
from ascend_sim.lang.checks import check_same_dtype, check_tensor
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import fault, unsupported
from ascend_sim.lang.repeats import Mask, Span, lanes_of, masked_spans
from ascend_sim.lang.tensors import Tensor


class ReduceOrder(Enum):
    ORDER_VALUE_INDEX = "value_index"
    ORDER_INDEX_VALUE = "index_value"
    ORDER_ONLY_VALUE = "value"
    ORDER_ONLY_INDEX = "index"


def _check(op: str, dst: Tensor, src: Tensor, count: int = 0) -> None:
    check_tensor("dst", dst, align=dst.dtype.sizeof())
    check_tensor("src", src, count)
    check_same_dtype(op, dst, src)


def _each_repeat(
    op: str, dst: Tensor, src: Tensor, spans: list[Span], strides: tuple[int, int, int], mode: str = "value"
) -> None:
    """`strides` are the destination's, in results of one repeat, and the source's two, in blocks."""
    _check(op, dst, src)
    width = {"block": src.dtype.c0, "pair": 2}.get(op.partition("_")[0])
    whole = lanes_of(src) // width if width else 1 + ("_" in mode)
    dst = dst.reinterpret_cast(UINT32) if mode == "index" else dst
    for span in spans:
        pitch = strides[0] * whole
        results = dst[span.first * pitch :].nd(span.repeats, ceil_div(span.cols, width) if width else whole, pitch)
        compute(op, results, span.of(src, *strides[1:]), mode=mode, repeats=span.repeats, source_mask=span.mask)


def _block(op: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, repeat: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int, src_rep_stride: int
    ) -> None:
        spans = masked_spans(mask, repeat, lanes_of(src))
        _each_repeat(op, dst, src, spans, (dst_rep_stride, src_blk_stride, src_rep_stride))

    return call


def _whole(op: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, mask: Mask, repeat_time: int, dst_rep_stride: int, src_blk_stride: int,
        src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX, is_set_mask: bool = True,
    ) -> None:  # fmt: skip
        spans = masked_spans(mask, repeat_time, lanes_of(src), is_set_mask)
        _each_repeat(op, dst, src, spans, (dst_rep_stride, src_blk_stride, src_rep_stride), order.value)

    return call


def whole_reduce_sum(
    dst: Tensor, src: Tensor, mask: Mask, repeat_time: int, dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    spans = masked_spans(mask, repeat_time, lanes_of(src), is_set_mask)
    _each_repeat("whole_reduce_sum", dst, src, spans, (dst_rep_stride, src_blk_stride, src_rep_stride))


def repeat_reduce_sum(
    dst: Tensor, src: Tensor, repeat_time: int, mask: Mask, dst_blk_stride: int, src_blk_stride: int,
    dst_rep_stride: int, src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    whole_reduce_sum(dst, src, mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride, is_set_mask)


def pair_reduce_sum(
    dst: Tensor, src: Tensor, repeat_time: int, mask: Mask, dst_rep_stride: int, src_blk_stride: int,
    src_rep_stride: int, is_set_mask: bool = True,
) -> None:  # fmt: skip
    spans = masked_spans(mask, repeat_time, lanes_of(src), is_set_mask)
    _each_repeat("pair_reduce_sum", dst, src, spans, (dst_rep_stride, src_blk_stride, src_rep_stride))


def _everything(op: str) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor, count: Any = None, repeat_time: int | None = None,
        src_rep_stride: int | None = None, cal_index: bool = False, mask: Mask | None = None,
    ) -> None:  # fmt: skip
        """Ends in `count[, cal_index]` or in `mask, repeat_time, src_rep_stride[, cal_index]`."""
        check_tensor("shared_tmp_buffer", shared_tmp_buffer)
        if src_rep_stride is not None:
            spans = masked_spans(count if mask is None else mask, repeat_time or 0, lanes_of(src), most=2**31 - 1)
        elif count is None:
            fault("out_of_range", f"{op} ends in a count, or in mask, repeat_time and src_rep_stride")
        else:
            spans, cal_index = [Span(count)] * (count > 0), cal_index or bool(repeat_time)
        _check(op, dst, src, count if src_rep_stride is None else 0)
        if len(spans) > 1:
            unsupported(f"{op} with a mask in counter mode")
        for span in spans:
            source, mode = span.of(src, 1, src_rep_stride or 0), "value_index" if cal_index else "value"
            compute(op, dst.nd(1, 1 + cal_index), source, mode=mode, repeats=span.repeats, source_mask=span.mask)

    return call


reduce_sum, reduce_max, reduce_min = map(_everything, ("reduce_sum", "reduce_max", "reduce_min"))
whole_reduce_max, whole_reduce_min = map(_whole, ("whole_reduce_max", "whole_reduce_min"))
block_reduce_sum, block_reduce_max, block_reduce_min = (_block(f"block_reduce_{x}") for x in ("sum", "max", "min"))
