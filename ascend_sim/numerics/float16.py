"""float16 to float32 and back. NumPy's own casts go an element at a time, and take ten times as long for subnormals."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 2048
"""Up to this many elements, NumPy's one call is the quicker."""
_CHUNK = 1 << 15
"""Elements at a time, so that the temporaries stay in cache."""
_EXPONENT, _DROPPED_BITS = np.uint32(0x7F800000), np.uint32(13)
_SMALLEST_NORMAL, _LARGEST = np.float32(2**-14), np.float32(65504)


@cache
def _values() -> NDArray[np.float32]:
    return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def widened(halves: NDArray[Any]) -> NDArray[np.float32]:
    if halves.size <= _FEW:
        return halves.astype(np.float32)
    codes, values = halves.view(np.uint16).reshape(-1), np.empty(halves.size, np.float32)
    for at in range(0, len(codes), _CHUNK):
        _values().take(codes[at : at + _CHUNK], out=values[at : at + _CHUNK], mode="wrap")
    return values.reshape(halves.shape)


def narrowed(singles: NDArray[np.float32]) -> NDArray[np.float16]:
    """Ties go to even."""
    if singles.size <= _FEW:
        return singles.astype(np.float16)
    values, halves = singles.reshape(-1), np.empty(singles.size, np.float16)
    for at in range(0, len(values), _CHUNK):
        _narrow(values[at : at + _CHUNK], halves[at : at + _CHUNK])
    return halves.reshape(singles.shape)


def _narrow(values: NDArray[np.float32], halves: NDArray[np.float16]) -> None:
    sizes = np.abs(values)
    if not sizes.max() <= _LARGEST:
        halves[:] = values
        return
    # Adding 2^13 times its own power of two rounds a value, and leaves the half's significand in the low bits.
    powers = sizes.clip(_SMALLEST_NORMAL, _LARGEST).view(np.uint32)
    powers &= _EXPONENT
    powers += _DROPPED_BITS << np.uint32(23)
    sizes += powers.view(np.float32)
    codes = sizes.view(np.uint32)
    powers >>= _DROPPED_BITS
    codes += powers
    result = halves.view(np.uint16)
    result[:] = codes
    result -= np.uint16((127 - 15 + 13 + 1) << 10 & 0xFFFF)  # the biases, the 13, and the significand's leading one
    result |= np.signbit(values) * np.uint16(0x8000)
