"""The two ways a vector call names its elements: a count, or a mask with repeats and strides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from ascend_sim.hardware.units import REPEAT_BYTES
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_range, check_tensor
from ascend_sim.lang.recorder import active, fault
from ascend_sim.lang.tensors import Tensor

REPEAT_BITS = REPEAT_BYTES * 8
_WORD = 2**64 - 1
Mask = int | Sequence[int]


class UnaryRepeatParams(Struct):
    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


class BinaryRepeatParams(Struct):
    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


class CopyRepeatParams(Struct):
    dst_stride: int = 0
    src_stride: int = 0
    dst_repeat_size: int = 0
    src_repeat_size: int = 0


class BrcbRepeatParams(Struct):
    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


class Span(NamedTuple):
    """The elements of one instruction: `repeats` rows of `cols`, or with no repeats one run of `cols`."""

    cols: int
    repeats: int = 0
    mask: int | None = None
    first: int = 0
    """The repeat that it starts at."""

    def of(self, tensor: Tensor, block_stride: int = 1, repeat_stride: int = 8) -> View:
        if not self.repeats:
            return tensor.nd(1, self.cols)
        c0 = tensor.dtype.c0
        groups = () if block_stride == 1 else (c0, block_stride * c0)
        return tensor[self.first * repeat_stride * c0 :].view(self.repeats, self.cols, repeat_stride * c0, *groups)


def lanes_of(*tensors: Tensor) -> int:
    """Elements in a repeat, which the widest type decides."""
    return REPEAT_BITS // max(16, *(tensor.dtype.bits for tensor in tensors))


def masked_spans(mask: Mask, repeats: int, lanes: int, is_set_mask: bool = True, most: int = 255) -> list[Span]:
    registers = active().registers
    if not is_set_mask:
        mask = lanes if registers.mask is None else registers.mask
    if not isinstance(mask, Sequence) and registers.mask_counts:
        whole, rest = divmod(mask, lanes)
        return [span for span in (Span(lanes, whole), Span(rest, 1, first=whole)) if span.cols and span.repeats > 0]
    check_range("repeat_times", repeats, most)
    if isinstance(mask, Sequence):
        bits = sum((int(word) & _WORD) << 64 * index for index, word in enumerate(mask)) & (1 << lanes) - 1
        span = Span(bits.bit_length(), repeats, bits if bits & bits + 1 else None)
    else:
        check_range("mask", mask, lanes)
        span = Span(min(int(mask), lanes), repeats)
    return [span] if repeats > 0 and span.cols > 0 else []


def layout(
    tensors: Sequence[Tensor],
    count: Any = None,
    repeat_times: int | None = None,
    repeat_params: Struct | None = None,
    is_set_mask: bool = True,
    *,
    mask: Mask | None = None,
    repeat_time: int | None = None,
) -> list[tuple[Span, list[View]]]:
    """The instructions that a call's last arguments ask for, each with its views of `tensors`."""
    if repeat_params is None and (count is None or isinstance(count, Sequence) or type(repeat_times) is int):
        fault("out_of_range", "a vector call ends in a count, or in mask, repeat_times and repeat_params")
    for index, tensor in enumerate(tensors):
        check_tensor("a source" if index else "dst", tensor, count if repeat_params is None else 0)
    if repeat_params is None:
        check_range("count", count, 2**31 - 1)
        return [(Span(int(count)), [tensor.nd(1, int(count)) for tensor in tensors])]
    strides = astuple(repeat_params)
    half = len(strides) // 2
    if half < len(tensors):
        fault("out_of_range", f"{type(repeat_params).__name__} has too few strides here; use BinaryRepeatParams")
    spans = masked_spans(
        count if mask is None else mask, repeat_times or repeat_time or 0, lanes_of(*tensors), is_set_mask
    )
    return [
        (span, [span.of(tensor, *pair) for tensor, *pair in zip(tensors, strides, strides[half:])]) for span in spans
    ]
