"""Keeping or replacing elements by a mask that has a byte or a bit for each."""

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, chip_floats, demand, sequence
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT8, INT16, INT32, UINT8, UINT16, UINT32
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault
from ascend_sim.lang.selection import set_cmp_mask
from ascend_sim.lang.tensors import Tensor

__all__ = ["MaskShapeInfo", "dropout", "dropout_bit_mode_init", "select"]

_SIGNED = {UINT8: UINT8, INT8: INT8, UINT16: INT16, INT16: INT16, UINT32: INT32, INT32: INT32}
"""The types of masks, and a type with the same zeros that can be cast to a float."""


class MaskShapeInfo(Struct):
    """`first_axis` rows, each with `src_last_axis` elements of data and `mask_last_axis` elements of the mask."""

    first_axis: int = 0
    src_last_axis: int = 0
    mask_last_axis: int = 0


def _mask(given: CallTensors, mask: Tensor, info: MaskShapeInfo, cols: int) -> View:
    demand(info.mask_last_axis >= cols, f"mask_last_axis is {info.mask_last_axis:,}; {given.call} needs {cols:,} here")
    given.matrix("mask", mask, _SIGNED, info.first_axis, cols, info.mask_last_axis)
    return mask.reinterpret_cast(_SIGNED[mask.dtype]).nd(info.first_axis, cols, info.mask_last_axis)


@sequence
def select(
    dst: Tensor, src0: Tensor | float, src1: Tensor | float, mask: Tensor, info: MaskShapeInfo,
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = src0 where the element of `mask` is 0, and else src1. One of them is a tensor and the other a number."""
    given, rows, cols = CallTensors("select"), info.first_axis, info.src_last_axis
    src, number = (src0, src1) if isinstance(src0, Tensor) else (src1, src0)
    if not isinstance(src, Tensor) or isinstance(number, Tensor):
        fault("out_of_range", "of src0 and src1 in select, one has to be a tensor and the other a number")
    result, x = given.padded("dst", dst, chip_floats(), rows, cols), given.padded("src", src, (dst.dtype,), rows, cols)
    flags, wide = _mask(given, mask, info, cols), FLOAT32 if mask.dtype.bits == 32 else FLOAT16
    if v.is_flat(flags):
        result, x, flags = (v.reshaped(each, 1, rows * cols) for each in (result, x, flags))
    for tile, (t, spare) in Scratch("select", temp_buffer).tiles(x.rows, x.cols, wide, UINT8):
        v.copy(t, flags.part(*tile))
        v.select(result.part(*tile), v.compare(spare, t, "eq" if src is src0 else "ne", 0), x.part(*tile), number)


@sequence
def dropout(
    dst: Tensor, src: Tensor, mask: Tensor, keep_prob: float, info: MaskShapeInfo, temp_buffer: Tensor | None = None,
    mode: int = 0,
) -> None:  # fmt: skip
    """dst = src / keep_prob where the mask is set, and else 0.

    The mask has a byte for each element in modes 1 and 2, and a bit in 3 and 4. In mode 0 its width decides.
    """
    given, rows, cols = CallTensors("dropout"), info.first_axis, info.src_last_axis
    demand(0 < keep_prob <= 1, f"keep_prob is {keep_prob}; it has to be above 0, and at most 1")
    demand(0 <= mode <= 4, f"mode of dropout is {mode}; it has to be 0 to 4")
    result, x = given.matrix("dst", dst, chip_floats(), rows, cols), given.matrix("src", src, (dst.dtype,), rows, cols)
    if mode > 2 or (not mode and info.mask_last_axis < cols):
        v.select(result, _mask(given, mask, info, ceil_div(cols, 8)), x, 0)
    else:
        flags = _mask(given, mask, info, cols)
        for tile, spare in Scratch("dropout", temp_buffer).tiles(rows, cols, *dict.fromkeys((FLOAT16, dst.dtype))):
            v.copy(spare[0], flags.part(*tile))
            v.copy(spare[-1], spare[0])
            v.mul(result.part(*tile), x.part(*tile), spare[-1])
    v.mul(result, result, 1 / keep_prob)


@sequence
def dropout_bit_mode_init(temp_buffer: Tensor | None = None) -> None:
    """Put 0 into the compare mask register, for later `asc.select` calls that take their scalar from there."""
    zeros = Scratch("dropout_bit_mode_init", temp_buffer).take(1, INT16.c0, INT16)
    v.fill(zeros, 0)
    set_cmp_mask(v.tensor_of(zeros))
    v.barrier()
