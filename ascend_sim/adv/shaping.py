"""Broadcasting a tensor, and padding its rows to whole blocks or taking that padding off."""

from collections.abc import Sequence
from itertools import groupby, product
from math import prod

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, demand, need_registers, sequence
from ascend_sim.adv.rows import along_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.hardware.units import round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["PadParams", "PadTiling", "broadcast", "pad", "unpad"]


class PadParams(Struct):
    """The columns to add or to take off on each side, and what to fill them with."""

    left_pad: int = 0
    right_pad: int = 0
    pad_value: float = 0


class PadTiling(Struct):
    """`src_height` rows of `src_width` elements, of which `src_ori_width` hold data."""

    src_height: int = 0
    src_width: int = 0
    src_ori_width: int = 0


def _place(dst: View, src: View) -> None:
    (v.copy if dst.rows == 1 or dst.cols % dst.dtype.c0 == 0 else v.pack)(dst, src)


def _repeat_column(dst: View, column: View, scratch: Scratch) -> None:
    block = dst.dtype.c0
    padded = 0 if dst.rows == 1 or dst.cols % block == 0 else round_up(dst.cols, block)
    for first, count, (blocks, wide) in scratch.rounds(dst.rows, (block, dst.dtype), (padded, dst.dtype)):
        result = v.rows_of(dst, first, count)
        v.copy(wide if padded else result, along_rows(v.rows_of(column, first, count), padded or dst.cols, blocks))
        if padded:
            v.pack(result, v.columns_of(wide, 0, dst.cols))


def _broadcast(dst: View, src: View, axes: Sequence[tuple[int, bool]], scratch: Scratch) -> None:
    """`axes` has the length of each axis of `dst` and whether it is repeated, which they are by turns."""
    *outer, (rows, _), (cols, along) = [(1, False), (1, False), *axes][min(len(axes), 2) :]
    for number, index in enumerate(product(*(range(length) for length, _ in outer))):
        source = 0
        for at, (length, repeated) in zip(index, outer, strict=True):
            source = source if repeated else source * length + at
        result = v.reshaped(v.columns_of(dst, number * rows * cols, rows * cols), rows, cols)
        if along:
            _repeat_column(result, v.reshaped(v.columns_of(src, source * rows, rows), rows, 1), scratch.fork())
        else:
            _place(result, v.by_column(v.columns_of(src, source * cols, cols), rows))


@sequence
def broadcast(
    dst: Tensor, src: Tensor, dst_shape: Sequence[int], src_shape: Sequence[int], temp_buffer: Tensor | None = None
) -> None:
    """Repeat `src` along each axis on which it has one element. Neither tensor has padding between its rows."""
    pairs = list(zip(dst_shape, src_shape, strict=False))
    demand(
        len(dst_shape) == len(src_shape) > 0 and all(small in (1, large) and large > 0 for large, small in pairs),
        f"broadcast cannot make {list(dst_shape)} of {list(src_shape)}; each length of src has to be 1 or that of dst",
    )
    runs = groupby((pair for pair in pairs if pair[0] > 1), lambda pair: pair[1] == 1)
    axes = [(prod(large for large, _ in run), repeated) for repeated, run in runs]
    if len(axes) > 2:
        need_registers("broadcast over more than two axes")
    given, scratch = CallTensors("broadcast"), Scratch("broadcast", temp_buffer, borrows=prod(src_shape) == 1)
    result, values = (
        given.matrix("dst", dst, None, 1, prod(dst_shape)),
        given.matrix("src", src, (dst.dtype,), 1, prod(src_shape)),
    )
    if dst.dtype.bits == 8 and not v.has_registers():  # Brcb and Copy take no bytes
        wide, wide_values = scratch.take(1, result.cols, FLOAT16), scratch.take(1, values.cols, FLOAT16)
        v.copy(wide_values, values)
        _broadcast(wide, wide_values, axes, scratch)
        v.copy(result, wide)
    else:
        _broadcast(result, values, axes, scratch)


@sequence
def pad(dst: Tensor, src: Tensor, params: PadParams, tiling: PadTiling, temp_buffer: Tensor | None = None) -> None:
    """Pad each row on both sides, up to its next whole block. Rows that are whole blocks have their end overwritten."""
    given, rows, cols = CallTensors("pad"), tiling.src_height, tiling.src_width
    demand(rows > 0 and cols > 0, "pad is given no shape; fill its tiling")
    pitch = round_up(cols, src.dtype.c0)
    left, used = (0, tiling.src_ori_width) if pitch == cols else (params.left_pad, cols)
    demand(
        left + used + params.right_pad <= pitch,
        f"pad would make rows of {left + used + params.right_pad:,} elements; it stops at the next block, {pitch:,}",
    )
    result, values = given.matrix("dst", dst, None, rows, pitch), given.matrix("src", src, (dst.dtype,), rows, cols)
    if pitch == cols:
        v.copy(result, values)
        v.fill(v.columns_of(result, used, params.right_pad), params.pad_value)
    else:
        v.fill(result, params.pad_value)
        v.pack(v.columns_of(result, left, cols), values)


@sequence
def unpad(dst: Tensor, src: Tensor, params: PadParams, tiling: PadTiling, temp_buffer: Tensor | None = None) -> None:
    """Take `right_pad` elements off the end of each row, and close the gaps. As on the chip, `left_pad` is ignored."""
    given, rows, cols = CallTensors("unpad"), tiling.src_height, tiling.src_width - params.right_pad
    demand(rows > 0 and cols > 0, f"unpad would leave {rows:,} x {cols:,} elements; fill its tiling, or take less off")
    values = given.padded("src", src, None, rows, tiling.src_width)
    v.pack(given.matrix("dst", dst, (src.dtype,), rows, cols), v.columns_of(values, 0, cols))
