"""The two ways a vector call names its elements: a count, or a mask with repeats and strides.

A *block* is 32 bytes, and a *repeat* eight blocks of the call's widest type. A *lane* is one element of a repeat.
"""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from ascend_sim.isa.vector_ops import lanes_of
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_range, check_span, check_tensor
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.vector_rules import check_overlap, has_quirk

__all__ = ["BinaryRepeatParams", "BrcbRepeatParams", "CopyRepeatParams", "GatherRepeatParams", "UnaryRepeatParams"]

MAX_REPEATS = 255
MAX_ELEMENTS = 2**31 - 1
MAX_STRIDE = 65535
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


class GatherRepeatParams(BrcbRepeatParams):
    """Strides in 32-byte blocks, start to start: `blk` between the blocks of a repeat, `rep` between repeats."""


RepeatParams = UnaryRepeatParams | BinaryRepeatParams | CopyRepeatParams
_WIDEST = {
    UnaryRepeatParams: (MAX_STRIDE, 255), BinaryRepeatParams: (255, 255), CopyRepeatParams: (MAX_STRIDE, 4095),
    BrcbRepeatParams: (MAX_STRIDE, MAX_STRIDE), GatherRepeatParams: (255, 255),
}  # fmt: skip
"""The largest stride between blocks, and between repeats."""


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


def check_strides(params: RepeatParams | BrcbRepeatParams, repeats: int) -> None:
    """A stride between repeats does no harm while there is only one."""
    names, strides = params.__struct_fields__, astuple(params)
    for index in range(len(names) if repeats > 1 else len(names) // 2):
        most = _WIDEST[type(params)][2 * index // len(names)]
        check_range(f"{type(params).__name__}.{names[index]}", strides[index], most)


def leave_mask(mask: int | tuple[int, int] | None, counts: bool) -> None:
    """A call sets the mask register by itself, and it stays so."""
    core = active()
    if (core.registers.mask, core.registers.mask_counts) != (mask, counts):
        core.registers = replace(core.registers, mask=mask, mask_counts=counts)


def end_counting() -> None:
    """As a call that ends in a count leaves the mask register."""
    if has_quirk("count_resets_mask"):
        leave_mask(None, counts=False)


def mask_in_force(mask: Mask, lanes: int, is_set_mask: bool) -> int | tuple[int, int]:
    """What the register holds once the call has set it, if it does. In counter mode that is a number."""
    registers = active().registers
    if not is_set_mask:
        held = lanes if registers.mask is None else registers.mask
    elif isinstance(mask, Sequence):
        held = int(mask[0]) & _WORD, int(mask[1]) & _WORD if len(mask) > 1 else 0
    else:
        held = int(mask)
    if is_set_mask:
        leave_mask(held, registers.mask_counts)
    return held[0] if registers.mask_counts and isinstance(held, tuple) else held


def counted_spans(count: int, lanes: int) -> list[RepeatSpan]:
    """The whole repeats, and then what is left."""
    whole, rest = divmod(count, lanes)
    spans = RepeatSpan(lanes, whole), RepeatSpan(rest, 1, first=whole)
    return [span for span in spans if span.cols and span.repeats > 0]


def masked_spans(
    mask: Mask, repeats: int, lanes: int, is_set_mask: bool = True, most: int = MAX_REPEATS
) -> list[RepeatSpan]:
    """No span if nothing is selected, and two in counter mode if the count ends in mid-repeat."""
    held = mask_in_force(mask, lanes, is_set_mask)
    if isinstance(held, tuple):
        bits = (held[0] & _WORD | (held[1] & _WORD) << 64) & (1 << lanes) - 1
        span = RepeatSpan(bits.bit_length(), repeats, bits if bits & bits + 1 else None)
    elif active().registers.mask_counts:
        check_range("the mask's count", held, MAX_ELEMENTS)
        return counted_spans(held, lanes) if held <= MAX_ELEMENTS else []
    else:
        if held < 0:
            check_range("mask", held, lanes)
        elif held > lanes and is_set_mask:
            message = f"mask is {held:,}, and a repeat has {lanes} of these elements, so it takes those; give {lanes}"
            report("out_of_range", message, "warning")
        span = RepeatSpan(min(held, lanes), repeats)
    check_range("repeat_times", repeats, most)
    return [span] if repeats > 0 and span.cols > 0 else []


def count_of(last: LastArguments) -> int | None:
    """The call's count, if it ends in one that holds."""
    count, after = last.count, last.repeat_times  # pyasc takes `is_set_mask` right after a count
    sets_mask = (last.is_set_mask and after is not False) or has_quirk("count_always_holds")
    holds = last.repeat_params is None and sets_mask and (after is None or isinstance(after, bool))
    return int(count) if holds and count is not None and not isinstance(count, Sequence) else None


def spans_of(
    tensors: Sequence[Tensor], last: LastArguments, lanes: int = 0, writes: bool = True
) -> list[tuple[RepeatSpan, list[View]]]:
    """The instructions that a call's last arguments ask for, each with its views of `tensors`.

    The first tensor is `dst`, or without `writes` only stands in for its strides.
    """
    count, names = count_of(last), ["dst" if writes else "a source", *["a source"] * (len(tensors) - 1)]
    for name, tensor in list(zip(names, tensors))[not writes :]:
        check_tensor(name, tensor, count or 0)
    if count is None:
        spans = _strided(tensors, last, lanes or lanes_of(*(tensor.dtype for tensor in tensors)))
    else:
        check_range("count", count, MAX_ELEMENTS)
        end_counting()
        spans = [(RepeatSpan(count), [tensor.nd(1, count) for tensor in tensors])]
    for span, views in spans:
        if span.repeats:
            for index in range(not writes, len(views)):
                check_span(names[index], tensors[index], views[index], writes=index == 0)
        if writes and span.mask is None:
            for view in views[1:]:
                check_overlap(views[0], view, bool(span.repeats))
    return spans


def _strided(tensors: Sequence[Tensor], last: LastArguments, lanes: int) -> list[tuple[RepeatSpan, list[View]]]:
    count, repeat_times, params, is_set_mask, mask, repeat_time = astuple(last)
    mask, repeats = count if mask is None else mask, repeat_times or repeat_time or 0
    if params is None and count is not None and (repeat_times is False or not (is_set_mask or repeats)):
        # One repeat in place of the count, or in counter mode as many as the register asks for.
        spans = masked_spans(0, 1, lanes, is_set_mask=False)
        return [(span, [span.of(each, 1, lanes // each.dtype.c0) for each in tensors]) for span in spans]
    if params is None or (mask is None and is_set_mask):
        fault("out_of_range", "a vector call ends in a count, or in mask, repeat_times and repeat_params")
    strides = astuple(params)
    half = len(strides) // 2
    if half < len(tensors):
        fault("out_of_range", f"{type(params).__name__} has too few strides here; use BinaryRepeatParams")
    if type(params) is CopyRepeatParams and active().registers.mask_counts:  # its count is of each repeat
        cols = mask_in_force(mask or 0, lanes, is_set_mask)
        spans = [RepeatSpan(cols, repeats)] if isinstance(cols, int) and cols > 0 and repeats > 0 else []
    else:
        spans = masked_spans(0 if mask is None else mask, repeats, lanes, is_set_mask)
    check_strides(params, sum(span.repeats for span in spans))
    return [
        (span, [span.of(tensor, *pair) for tensor, *pair in zip(tensors, strides, strides[half:])]) for span in spans
    ]
