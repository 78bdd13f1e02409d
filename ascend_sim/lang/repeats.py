"""The two ways a vector call names its elements: a count, or a mask with repeats and strides.

A *block* is 32 bytes, and a *repeat* eight blocks of the call's widest type. A *lane* is one element of a repeat.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple

from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_range, check_tensor
from ascend_sim.lang.recorder import active, fault
from ascend_sim.lang.tensors import Tensor

__all__ = ["BinaryRepeatParams", "BrcbRepeatParams", "CopyRepeatParams", "UnaryRepeatParams"]

MOST_REPEATS = 255
MOST_ELEMENTS = 2**31 - 1
_WORD = 2**64 - 1
Mask = int | Sequence[int]
"""The number of leading lanes, or `[low, high]` words with a bit for each lane."""


class UnaryRepeatParams(Struct):
    """Strides in 32-byte blocks, start to start: `blk` between the blocks of a repeat, `rep` between repeats."""

    dst_blk_stride: int = 1
    src_blk_stride: int = 1
    dst_rep_stride: int = 8
    src_rep_stride: int = 8


class BinaryRepeatParams(Struct):
    """Strides in 32-byte blocks, start to start: `blk` between the blocks of a repeat, `rep` between repeats."""

    dst_blk_stride: int = 1
    src0_blk_stride: int = 1
    src1_blk_stride: int = 1
    dst_rep_stride: int = 8
    src0_rep_stride: int = 8
    src1_rep_stride: int = 8


class CopyRepeatParams(Struct):
    """Strides in 32-byte blocks, start to start: `stride` within a repeat, `repeat_size` between repeats."""

    dst_stride: int = 0
    src_stride: int = 0
    dst_repeat_size: int = 0
    src_repeat_size: int = 0


class BrcbRepeatParams(Struct):
    """Strides in 32-byte blocks, start to start: `blk` between the blocks of a repeat, `rep` between repeats."""

    dst_blk_stride: int = 1
    dst_rep_stride: int = 8


RepeatParams = UnaryRepeatParams | BinaryRepeatParams | CopyRepeatParams


class LastArguments(Struct, frozen=True):
    """The last arguments of a call, as they were given. A mask passed by position arrives in `count`."""

    count: Mask | None
    repeat_times: int | None = None
    repeat_params: RepeatParams | None = None
    is_set_mask: bool = True
    mask: Mask | None = None
    repeat_time: int | None = None


class RepeatSpan(NamedTuple):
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


def masked_spans(
    mask: Mask, repeats: int, lanes: int, is_set_mask: bool = True, most: int = MOST_REPEATS
) -> list[RepeatSpan]:
    """No span if nothing is selected, and two in counter mode if the count ends in mid-repeat."""
    registers = active().registers
    if not is_set_mask:
        mask = lanes if registers.mask is None else registers.mask
    if not isinstance(mask, Sequence) and registers.mask_counts:
        whole, rest = divmod(mask, lanes)
        spans = RepeatSpan(lanes, whole), RepeatSpan(rest, 1, first=whole)
        return [span for span in spans if span.cols and span.repeats > 0]
    check_range("repeat_times", repeats, most)
    if isinstance(mask, Sequence):
        bits = sum((int(word) & _WORD) << 64 * index for index, word in enumerate(mask)) & (1 << lanes) - 1
        span = RepeatSpan(bits.bit_length(), repeats, bits if bits & bits + 1 else None)
    else:
        check_range("mask", mask, lanes)
        span = RepeatSpan(min(int(mask), lanes), repeats)
    return [span] if repeats > 0 and span.cols > 0 else []


def _check_tensors(tensors: Sequence[Tensor], count: int) -> None:
    for index, tensor in enumerate(tensors):
        check_tensor("a source" if index else "dst", tensor, count)


def spans_of(tensors: Sequence[Tensor], last: LastArguments) -> list[tuple[RepeatSpan, list[View]]]:
    """The instructions that a call's last arguments ask for, each with its views of `tensors`."""
    count, repeat_times, params, is_set_mask, mask, repeat_time = astuple(last)
    if params is None and count is not None and not isinstance(count, Sequence) and type(repeat_times) is not int:
        _check_tensors(tensors, count)
        check_range("count", count, MOST_ELEMENTS)
        return [(RepeatSpan(int(count)), [tensor.nd(1, int(count)) for tensor in tensors])]
    mask = count if mask is None else mask
    if params is None or (mask is None and is_set_mask):
        fault("out_of_range", "a vector call ends in a count, or in mask, repeat_times and repeat_params")
    _check_tensors(tensors, 0)
    strides = astuple(params)
    half = len(strides) // 2
    if half < len(tensors):
        fault("out_of_range", f"{type(params).__name__} has too few strides here; use BinaryRepeatParams")
    lanes = lanes_of(*(tensor.dtype for tensor in tensors))
    return [
        (span, [span.of(tensor, *pair) for tensor, *pair in zip(tensors, strides, strides[half:])])
        for span in masked_spans(0 if mask is None else mask, repeat_times or repeat_time or 0, lanes, is_set_mask)
    ]
