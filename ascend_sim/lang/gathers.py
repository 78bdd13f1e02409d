"""Vector calls that pick elements by their offsets, or by a pattern of bits."""

from enum import Enum

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, UINT32, UINT64
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.formulas import BLOCKS_PER_REPEAT, PATTERNS
from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_range, check_span, check_tensor
from ascend_sim.lang.faults import fault, unsupported
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import (
    MAX_REPEATS,
    MAX_STRIDE,
    GatherRepeatParams,
    Mask,
    RepeatSpan,
    check_strides,
    counted_spans,
    end_counting,
    leave_mask,
    masked_spans,
)
from ascend_sim.lang.results import check_intact, last_of, read_result, result_register
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector import check_call
from ascend_sim.lang.vector_rules import as_codes, check_masked_form, has_quirk

__all__ = [
    "GatherMaskMode", "GatherMaskParams", "bilinear_interpolation", "gather", "gather_mask", "gatherb",
    "get_gather_mask_remain_count", "scatter",
]  # fmt: skip


class GatherMaskMode(Enum):
    """It has no effect."""

    DEFAULT = 0


class GatherMaskParams(Struct):
    """Strides in 32-byte blocks, start to start. `src1_repeat_stride` is that of a pattern in a tensor."""

    src0_block_stride: int = 1
    repeat_times: int = 1
    src0_repeat_stride: int = 0
    src1_repeat_stride: int = 0


def _all_of(name: str, tensor: Tensor, base: int = 0) -> View:
    """Whatever an offset may reach: from `base` bytes on to the tensor's end, or with no length to that of UB."""
    check_tensor(name, tensor)
    check_tensor(f"{name} plus its base", start := tensor.shifted(base), align=tensor.dtype.sizeof())
    end = tensor.address + tensor.size_bytes if tensor.size_bytes > 0 else tensor.origin and tensor.origin.end
    if (size_bytes := (end or active().chip.ub_bytes) - start.address) <= 0:
        fault("out_of_bounds", f"the base of {base:,} B lies past the end of {name}; it counts bytes from its start")
    return start.nd(1, size_bytes // tensor.dtype.sizeof())


def _check_offsets(offsets: Tensor) -> None:
    check_tensor("the offsets", offsets)
    if offsets.dtype is not UINT32:
        fault("dtype_mismatch", f"the offsets are {offsets.dtype}; they have to be uint32, so use reinterpret_cast")


def _with_offsets(
    name: str, tensor: Tensor, offsets: Tensor, count: Mask | None, repeats: int | None, stride: int
) -> list[tuple[RepeatSpan, View, View]]:
    """Each instruction's elements of `tensor`, and their offsets, which follow each other whatever the stride."""
    _check_offsets(offsets)
    check_tensor(name, tensor)
    lanes = lanes_of(tensor.dtype)
    if repeats is not None and count is not None:
        check_masked_form("gather" if name == "dst" else "scatter", tensor.dtype, by_count_only=(8,))
        spans = masked_spans(count, repeats, lanes)
        check_range(f"{name}_rep_stride", stride, MAX_STRIDE)
    elif isinstance(count, int):
        spans = [RepeatSpan(count)] if count > 0 else []
        end_counting()
    else:
        fault("out_of_range", f"the call ends in a count, or in mask, repeat_times and {name}_rep_stride")
    found = [(span, span.of(as_codes(tensor), 1, stride), span.of(offsets, 1, lanes // UINT32.c0)) for span in spans]
    for _, elements, places in found:
        check_span(name, tensor, elements, writes=name == "dst")
        check_span("the offsets", offsets, places, writes=False)
    return found


@cached
def gather(
    dst: Tensor, src: Tensor, src_offset: Tensor, src_base: int, count: Mask | None = None,
    repeat_times: int | None = None, dst_rep_stride: int = 8, mask: Mask | None = None,
) -> None:  # fmt: skip
    """dst[i] = the element `src_base + src_offset[i]` bytes into `src`, for a count or `mask, repeat_times`."""
    check_call("gather", (dst, src))
    table, count = _all_of("src", as_codes(src), src_base), count if mask is None else mask
    for span, target, offsets in _with_offsets("dst", dst, src_offset, count, repeat_times, dst_rep_stride):
        compute("gather", target, table, offsets, mask=span.mask, repeats=span.repeats)


@cached
def scatter(
    dst: Tensor, src: Tensor, dst_offset: Tensor, dst_base: int, count: Mask | None = None,
    repeat_times: int | None = None, src_rep_stride: int = 8, mask: Mask | None = None,
) -> None:  # fmt: skip
    """Put src[i] `dst_base + dst_offset[i]` bytes into `dst`, for `count` elements or `mask, repeat_times`."""
    check_call("scatter", (dst, src))
    table, count = _all_of("dst", as_codes(dst), dst_base), count if mask is None else mask
    for span, source, offsets in _with_offsets("src", src, dst_offset, count, repeat_times, src_rep_stride):
        compute("scatter", table, source, offsets, repeats=span.repeats, source_mask=span.mask)


@cached
def gatherb(dst: Tensor, src0: Tensor, offset: Tensor, repeat_times: int, repeat_params: GatherRepeatParams) -> None:
    """Each repeat takes eight offsets, in bytes, and copies the 32-byte block of `src0` at each."""
    check_call("gatherb", (dst, src0))
    check_tensor("dst", dst)
    _check_offsets(offset)
    check_range("repeat_times", repeat_times, MAX_REPEATS)
    check_strides(repeat_params, repeat_times)
    if repeat_times > 0:
        span = RepeatSpan(BLOCKS_PER_REPEAT * dst.dtype.c0, repeat_times)
        blocks = span.of(as_codes(dst), repeat_params.dst_blk_stride or 1, repeat_params.dst_rep_stride)
        check_span("dst", dst, blocks, writes=True)
        offsets = offset.nd(repeat_times, BLOCKS_PER_REPEAT)
        compute("gather_blocks", blocks, _all_of("src0", as_codes(src0)), offsets, repeats=repeat_times)


@cached
def bilinear_interpolation(
    dst: Tensor, src0: Tensor, src0_offset: Tensor, src1: Tensor, mask: Mask, h_repeat: int, repeat_mode: bool,
    dst_blk_stride: int, v_r_offset: int, v_repeat: int, shared_tmp_buffer: Tensor,
) -> None:  # fmt: skip
    """Each of `v_repeat` results, `v_r_offset` elements apart, sums `h_repeat` repeats gathered as by `gatherb`.

    A repeat is weighted by the next element of `src1`, or with `repeat_mode` each of its blocks is.
    """
    check_call("bilinear_interpolation", (dst, src0, src1))
    for name, tensor in ("dst", dst), ("src1", src1), ("shared_tmp_buffer", shared_tmp_buffer):
        check_tensor(name, tensor)
    _check_offsets(src0_offset)
    check_range("h_repeat", h_repeat, MAX_REPEATS)
    offsets = src0_offset.nd(v_repeat, h_repeat * BLOCKS_PER_REPEAT)
    weights = src1.nd(v_repeat, offsets.cols if repeat_mode else h_repeat)
    if active().registers.mask_counts:
        unsupported("bilinear_interpolation in counter mode")
    for span in masked_spans(mask, v_repeat, lanes_of(dst.dtype)) if h_repeat > 0 else ():
        check_span("dst", dst, target := span.of(dst, dst_blk_stride, v_r_offset // dst.dtype.c0), writes=True)
        table = _all_of("src0", src0)
        compute("interpolate", target, table, offsets, weights, mask=span.mask, repeats=h_repeat * v_repeat)


def _gather_mask_span(src0: Tensor, counts: bool, mask: int, params: GatherMaskParams) -> RepeatSpan:
    lanes = BLOCKS_PER_REPEAT * src0.dtype.c0
    if not counts or not has_quirk("gather_mask_counts_all"):
        return RepeatSpan(mask if counts else lanes, params.repeat_times)
    if len(spans := counted_spans(mask, lanes)) == 1:
        return spans[0]
    if spans and (params.src0_block_stride, params.src0_repeat_stride) != (1, BLOCKS_PER_REPEAT):
        unsupported("gather_mask of a count that ends in mid-repeat, with gaps between its elements")
    return RepeatSpan(mask, 1)


@cached
def gather_mask(
    dst: Tensor, src0: Tensor, src1_pattern: Tensor | int, reduce_mode: bool, mask: int, params: GatherMaskParams,
    gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT,
) -> None:  # fmt: skip
    """Keep the elements whose bit is set, with no gaps. A repeat is 256 bytes, or with `reduce_mode` `mask` elements.

    The pattern is a tensor of bits, or a number: 1 and 2 keep the first or second of every two, 3 to 6 one of every
    four, and 7 all. `get_gather_mask_remain_count` then says how many were kept.
    """
    check_call("gather_mask", (dst, src0))
    check_tensor("src0", src0)
    check_fields(params, src0_block_stride=255, repeat_times=MAX_STRIDE, src0_repeat_stride=MAX_STRIDE,
                 src1_repeat_stride=255)  # fmt: skip
    leave_mask(active().registers.mask, counts=False)
    span, lanes = _gather_mask_span(src0, reduce_mode, mask, params), BLOCKS_PER_REPEAT * src0.dtype.c0
    if span.cols <= 0 or span.repeats <= 0:
        return
    source = span.of(as_codes(src0), params.src0_block_stride, params.src0_repeat_stride)
    check_span("src0", src0, source, writes=False)
    repeats = span.repeats * ceil_div(span.cols, lanes)
    if isinstance(src1_pattern, Tensor):
        check_tensor("src1_pattern", src1_pattern)
        pitch = params.src1_repeat_stride * BLOCK_BYTES
        bits = src1_pattern.reinterpret_cast(UINT8).nd(span.repeats, ceil_div(span.cols, 8), pitch)
        room = _all_of("dst", as_codes(dst)).part(0, 0, 1, span.repeats * span.cols)
        compute("keep_selected", room, source, bits, repeats=repeats)
    elif src1_pattern in PATTERNS:
        first, step = PATTERNS[src1_pattern]
        check_tensor("dst", dst, kept := span.repeats * len(range(first, span.cols, step)))
        compute("keep_pattern", as_codes(dst).nd(1, kept), source, mode=str(src1_pattern), repeats=repeats)
    else:
        fault("out_of_range", f"src1_pattern is {src1_pattern}; give a tensor of bits, or a pattern from 1 to 7")


def get_gather_mask_remain_count() -> int:
    """How many elements the last `gather_mask` kept."""
    call = "get_gather_mask_remain_count"
    last, written = last_of(("keep_pattern", "keep_selected"), call, "gather_mask")
    if last.op == "keep_pattern":
        return last.dst.cols
    source, bits = last.sources
    check_intact(call, [bits], [last.dst, *written])
    compute("count_selected", count := result_register(UINT64).nd(1, 1), bits, mode=str(source.cols))
    return int(read_result(count, call)[0])
