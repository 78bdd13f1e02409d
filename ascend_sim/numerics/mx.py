"""Block scaling on the host: 32 values along K share one power of two."""

import numpy as np

from ascend_sim.hardware.dtypes import E8M0, MX_GROUP, MX_K_UNIT, SCALE_PAIR, DType
from ascend_sim.hardware.units import ceil_div
from ascend_sim.numerics.formats import Array, decode, encode, largest, storage

_BIAS = 127


def scale_shape(shape: tuple[int, ...], k_rows: bool) -> tuple[int, ...]:
    *leading, rows, cols = shape
    if k_rows:
        return *leading, ceil_div(rows, MX_K_UNIT), cols, SCALE_PAIR
    return *leading, rows, ceil_div(cols, MX_K_UNIT), SCALE_PAIR


def _nearest(values: Array, dtype: DType) -> Array:
    """Codes, clamped to the type's range. 4-bit ties go to the smaller magnitude, as in CATLASS's MXFP4 sample."""
    if dtype.bits == 8:
        return encode(np.clip(values, -largest(dtype), largest(dtype)), dtype)
    ladder = decode(np.arange(8, dtype=np.uint8).view(storage(dtype)), dtype)
    codes = np.searchsorted((ladder[1:] + ladder[:-1]) / 2, np.abs(values)).astype(np.uint8)
    codes[(values < 0) & (codes > 0)] += len(ladder)
    return codes.view(storage(dtype))


def quantize(values: Array, dtype: DType, k_rows: bool) -> tuple[Array, Array]:
    """The scale of a block of zeros, and so the one that pads an odd count, is 1."""
    rows = np.swapaxes(values, -1, -2) if k_rows else values
    *leading, k = rows.shape
    padded = np.pad(rows, [(0, 0)] * len(leading) + [(0, -k % MX_K_UNIT)])
    blocks = padded.reshape(*leading, -1, SCALE_PAIR, MX_GROUP)
    top = np.abs(blocks).max(axis=-1)
    exponents = np.clip(np.where(top > 0, np.frexp(top)[1] - np.frexp(largest(dtype))[1], 0), -_BIAS, _BIAS)
    data = _nearest(np.ldexp(blocks, -exponents[..., None]).reshape(padded.shape)[..., :k], dtype)
    scales = (exponents + _BIAS).astype(np.uint8).view(storage(E8M0))
    if k_rows:
        data, scales = np.swapaxes(data, -1, -2), np.swapaxes(scales, -2, -3)
    return np.ascontiguousarray(data), np.ascontiguousarray(scales)


def dequantize(codes: Array, scales: Array, dtype: DType, k_rows: bool) -> Array:
    by_row = decode(np.swapaxes(scales, -2, -3) if k_rows else scales, E8M0)
    spread = np.repeat(by_row.reshape(*by_row.shape[:-2], -1), MX_GROUP, axis=-1)
    spread = np.swapaxes(spread, -1, -2) if k_rows else spread
    return np.asarray(decode(codes, dtype) * spread[..., : codes.shape[-2], : codes.shape[-1]])
