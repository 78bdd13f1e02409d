"""Scalar's own conversions and counts of bits. Like all arithmetic in a kernel, they cost no cycles."""

from typing import Any

from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, INT32, DType
from ascend_sim.lang.casts import RoundMode
from ascend_sim.lang.faults import fault

__all__ = [
    "count_bits_cnt_same_as_sign_bit", "scalar_cast", "scalar_count_leading_zero", "scalar_get_count_of_value",
    "scalar_get_sff_value",
]  # fmt: skip

_BITS = 64


def _word(value: int, bit: int = 1) -> int:
    """A 64-bit word with a one wherever `value` has `bit`."""
    return (int(value) if bit else ~int(value)) & (1 << _BITS) - 1


def scalar_cast(value_in: float, dtype: DType, round_mode: RoundMode) -> Any:
    """A float32 as an int32, a float16 or a bfloat16."""
    import numpy as np

    from ascend_sim.numerics.formats import decode, encode, round_as, saturate

    if dtype not in (INT32, FLOAT16, BFLOAT16):
        fault("dtype_mismatch", f"scalar_cast does not give {dtype}; it gives int32, float16 or bfloat16")
    with np.errstate(all="ignore"):
        rounded = round_as(np.array([value_in], np.float32), dtype, round_mode.value or "even")
        return decode(encode(saturate(rounded, dtype)[0] if dtype.integer else rounded, dtype), dtype).item()


def scalar_get_count_of_value(value_in: int, count_value: int) -> int:
    """How many of the 64 bits are `count_value`."""
    return _word(value_in, count_value).bit_count()


def scalar_get_sff_value(value_in: int, count_value: int) -> int:
    """The place of the lowest bit that is `count_value`, or -1."""
    word = _word(value_in, count_value)
    return (word & -word).bit_length() - 1


def scalar_count_leading_zero(value_in: int) -> int:
    """How many of the 64 bits are zero, from the highest down to the first one."""
    return _BITS - _word(value_in).bit_length()


def count_bits_cnt_same_as_sign_bit(value_in: int) -> int:
    """How many bits after the sign bit repeat it, or -1 if all do."""
    differing = _word(value_in, bit=not _word(value_in) >> _BITS - 1)
    return _BITS - 1 - differing.bit_length() if differing else -1
