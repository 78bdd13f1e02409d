"""The fields of the 64-bit quant word. `numerics.quant` applies them."""

import struct

SCALE_MASK = 0xFFFFE000
"""The bits of a float32 scale that the chip reads."""
SHIFT_AT, SHIFTS_AT, OFFSET_AT, SIGNED_AT = 32, 36, 37, 46
"""The lowest bit of each: the shift, whether there is one, the offset, and whether the result is signed."""
OFFSET_MASK = 0x1FF


def quant_word(scale: float, offset: int = 0, signed: bool = False) -> int:
    scale_bits = int.from_bytes(struct.pack("<f", scale), "little")
    return scale_bits | (int(offset) & OFFSET_MASK) << OFFSET_AT | bool(signed) << SIGNED_AT
