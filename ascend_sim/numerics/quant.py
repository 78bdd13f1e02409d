"""Arrays of quant words, and what Fixpipe does with them."""

import numpy as np
from numpy.typing import ArrayLike

from ascend_sim.hardware.dtypes import DType
from ascend_sim.isa.quant_word import OFFSET_AT, OFFSET_MASK, SCALE_MASK, SHIFT_AT, SHIFTS_AT, SIGNED_AT
from ascend_sim.numerics.formats import Array


def quant_words(scale: ArrayLike, offset: ArrayLike = 0) -> Array:
    """Words for signed output. A scale keeps its top 19 bits, truncated; an offset runs from -256 to 255."""
    bits = np.asarray(scale, np.float32).view(np.uint32).astype(np.uint64) & np.uint64(SCALE_MASK)
    offsets = (np.rint(offset).astype(np.int64) & OFFSET_MASK).astype(np.uint64)
    return np.asarray(bits | offsets << np.uint64(OFFSET_AT) | np.uint64(1 << SIGNED_AT))


def word_scales(words: Array) -> Array:
    return (words & np.uint64(SCALE_MASK)).astype(np.uint32).view(np.float32)


def word_offsets(words: Array) -> Array:
    field = words.astype(np.int64) >> OFFSET_AT
    return (field & 0xFF) - (field & 0x100)


def apply_words(values: Array, words: Array, dtype: DType, can_shift: bool) -> Array:
    """Scale accumulators; for 8-bit integer output also round, then offset. The result may be out of range.

    Without `can_shift`, the bits that ask for a shift before the scale are ignored.
    """
    fields = words.astype(np.int64)
    shifts = fields >> SHIFTS_AT & 1
    if can_shift and values.dtype.kind == "i" and shifts.any():
        shifted = np.clip(values >> (fields >> SHIFT_AT & 0xF) + 1, -(2**15), 2**15 - 1)
        values = np.where(shifts, shifted, values)
    scaled = values.astype(np.float32) * word_scales(words)
    if not dtype.integer:
        return np.asarray(scaled)
    result = np.rint(np.clip(scaled, -256, 255)) + word_offsets(words)
    # Without its sign bit a word clamps as uint8, whatever the tensor's type, and the bytes are stored as they are.
    unsigned = np.clip(np.nan_to_num(result), 0, 255).astype(np.uint8).view(dtype.name)
    return np.where(fields >> SIGNED_AT & 1, result, unsigned)
