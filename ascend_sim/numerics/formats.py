"""Element formats: values to the codes that memory holds, and back.

Values are float32 for every float type, and the type's own integers otherwise. A 4-bit code takes a byte here.
"""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.numerics.float16 import narrowed, widened

Array = NDArray[Any]
_NUMPY = {
    dtypes.BFLOAT16: ml_dtypes.bfloat16,
    dtypes.HF32: np.float32,
    dtypes.INT4: ml_dtypes.int4,
    dtypes.FP8_E4M3: ml_dtypes.float8_e4m3fn,
    dtypes.FP8_E5M2: ml_dtypes.float8_e5m2,
    dtypes.MXFP8_E4M3: ml_dtypes.float8_e4m3fn,
    dtypes.MXFP8_E5M2: ml_dtypes.float8_e5m2,
    dtypes.MXFP4_E2M1: ml_dtypes.float4_e2m1fn,
    dtypes.E8M0: ml_dtypes.float8_e8m0fnu,
    # NumPy has no type for these two, so their arrays hold codes.
    dtypes.MXFP4_E1M2: np.uint8,
    dtypes.HIFLOAT8: np.uint8,
}
CODED = (dtypes.MXFP4_E1M2, dtypes.HIFLOAT8)
_HIFLOAT8_FIELDS = (("11", 4, 1), ("10", 3, 2), ("01", 2, 3), ("001", 1, 3), ("0001", 0, 3))
_HIFLOAT8_NAN, _HIFLOAT8_INF = 0x80, 0x6F


@cache
def storage(dtype: DType) -> np.dtype[Any]:
    """The NumPy type of an array of codes."""
    found: np.dtype[Any] = np.dtype(_NUMPY.get(dtype, dtype.name))
    return found


def _hifloat8_magnitude(code: int) -> float:
    bits = f"{code:07b}"
    for prefix, exponent_bits, fraction_bits in _HIFLOAT8_FIELDS:
        if bits.startswith(prefix):
            field = bits[len(prefix) : len(prefix) + exponent_bits]
            exponent = int("1" + field[1:], 2) * (-1 if field[0] == "1" else 1) if field else 0
            return float(2.0**exponent * (1 + code % 2**fraction_bits / 2**fraction_bits))
    return 2.0 ** (code - 23) if code else 0.0


@cache
def _table(dtype: DType) -> Array:
    """The value of every code of a type that NumPy lacks."""
    if dtype is dtypes.MXFP4_E1M2:
        magnitudes = np.arange(8) / 4
        return np.concatenate([magnitudes, -magnitudes]).astype(np.float32)
    magnitudes = np.array([_hifloat8_magnitude(code) for code in range(128)])
    magnitudes[_HIFLOAT8_INF] = np.inf
    table = np.concatenate([magnitudes, -magnitudes]).astype(np.float32)
    table[_HIFLOAT8_NAN] = np.nan
    return table


@cache
def largest(dtype: DType) -> float:
    if dtype in CODED:
        return float(_table(dtype)[np.isfinite(_table(dtype))].max())
    return float((ml_dtypes.iinfo if dtype.integer else ml_dtypes.finfo)(storage(dtype)).max)


def decode(codes: Array, dtype: DType, copy: bool = True) -> Array:
    """A new array of values, or without `copy` the codes themselves if they are their own values."""
    if dtype in CODED:
        return _table(dtype)[codes]
    if codes.dtype == np.float16:
        return widened(codes)
    return codes.astype(np.int8 if dtype is dtypes.INT4 else codes.dtype if dtype.integer else np.float32, copy=copy)


def _nearest_code(values: Array, dtype: DType) -> Array:
    """hifloat8 breaks ties away from zero, and e1m2 to the even code."""
    magnitudes, half = np.abs(values), len(_table(dtype)) // 2
    if dtype is dtypes.MXFP4_E1M2:
        codes = np.rint(np.minimum(np.nan_to_num(magnitudes), largest(dtype)) * 4).astype(np.uint8)
    else:
        by_value = np.argsort(_table(dtype)[:half])
        ladder = np.minimum(_table(dtype)[by_value], 1.5 * largest(dtype))
        codes = by_value[np.searchsorted((ladder[1:] + ladder[:-1]) / 2, magnitudes, side="right")]
    signed = np.where((values < 0) & (codes != 0), codes + half, codes)
    return np.where(np.isnan(values) & (dtype is dtypes.HIFLOAT8), _HIFLOAT8_NAN, signed).astype(np.uint8)


def encode(values: Array, dtype: DType) -> Array:
    """The codes nearest to `values`, ties to even. Overflow does what NumPy does; see `Overflows`."""
    if dtype in CODED:
        return _nearest_code(values, dtype)
    if values.dtype == (stored := storage(dtype)):
        return values
    with np.errstate(all="ignore"):
        return narrowed(values) if dtype is dtypes.FLOAT16 and values.dtype == np.float32 else values.astype(stored)


def recode(values: Array, dtype: DType) -> Array:
    """The codes that `values` were decoded from. A 16-bit NaN keeps its bits, as kernels copy other types as these."""
    if dtype is dtypes.BFLOAT16:
        return (values.view(np.uint32) >> 16).astype(np.uint16).view(storage(dtype))
    return encode(values, dtype)


@cache
def _limits(dtype: DType) -> tuple[float, float]:
    """Those of an integer type are Python's integers, as float64 cannot hold the largest int64."""
    if dtype.integer:
        info = ml_dtypes.iinfo(storage(dtype))
        return int(info.min), int(info.max)
    return -largest(dtype), largest(dtype)


def in_range(values: Array, dtype: DType) -> bool:
    """Whether all are finite, and within the type's range."""
    if dtype is dtypes.FLOAT32 and values.dtype == np.float32:
        return bool(np.isfinite(values).all())
    low, high = _limits(dtype)
    return not values.size or bool(low <= values.min().item() and values.max().item() <= high)


def saturate(values: Array, dtype: DType) -> tuple[Array, int]:
    """`values` clamped to the type's range, with NaN as 0, and how many were out of it."""
    if in_range(values, dtype):
        return values, 0
    low, high = _limits(dtype)
    if values.dtype.kind in "iu":
        own = np.iinfo(values.dtype)
        clamped = np.clip(values, max(int(low), own.min), min(int(high), own.max))
        return clamped, int(np.count_nonzero(clamped != values))
    if not dtype.integer:
        clamped = np.clip(np.nan_to_num(values, nan=0.0), low, high)
        return clamped, int(np.count_nonzero(~(np.abs(values) <= high)))
    wide = values.astype(np.float64)
    above, inside = wide >= float(high + 1), (wide >= float(low)) & (wide < float(high + 1))
    whole = np.where(inside, wide, np.where(wide < 0, float(low), 0)).astype(np.int64 if low else np.uint64)
    whole[above] = high
    return whole, int(np.count_nonzero(~inside))


def round_fraction(values: Array, kept_bits: int, ties: str = "even") -> Array:
    """float32 values with fewer fraction bits, as hf32 keeps them."""
    dropped = 23 - kept_bits
    bits = np.ascontiguousarray(values, np.float32).view(np.uint32)
    nudge = (1 << dropped - 1) - (1 - (bits >> dropped & 1) if ties == "even" else 0)
    rounded = ((bits + nudge).astype(np.uint32) >> dropped << dropped).view(np.float32)
    return np.where(np.isfinite(values), rounded, values)


def _as_float64(values: Array) -> Array:
    """An integer past 2^53 keeps a sticky bit for its last 11, so that it still rounds as it would have."""
    if values.dtype.kind == "f" or values.itemsize < 8:
        return values.astype(np.float64)
    step, wide = values.dtype.type(2048), values.astype(np.float64)
    rest = values % step
    return np.where((np.abs(wide) >= 2.0**53) & (rest != 0), (values - rest) | step, wide)


def round_as(values: Array, dtype: DType, mode: str) -> Array:
    """`values` moved onto the type's grid by one of Cast's rounding modes."""
    if values.dtype.kind in "iu" if dtype.integer else dtype in CODED or mode == "even":
        return values
    wide = _as_float64(values)
    if dtype.integer:
        spacing: Any = 1.0
    else:
        info = ml_dtypes.finfo(storage(dtype))
        spacing = np.ldexp(1.0, np.maximum(np.frexp(wide)[1] - 1, info.minexp) - info.nmant)
    steps = wide / spacing
    whole = np.trunc(steps)
    rounded = {
        "even": lambda: np.rint(steps),
        "away": lambda: np.trunc(steps + np.copysign(0.5, steps)),
        "floor": lambda: np.floor(steps),
        "ceil": lambda: np.ceil(steps),
        "trunc": lambda: whole,
        "odd": lambda: np.where((whole != steps) & (whole % 2 == 0), whole + np.sign(steps), whole),
    }[mode]()
    if dtype.integer:
        return np.asarray(rounded)
    # Rounding towards zero stops at the largest value; only rounding away from it reaches inf.
    inwards = {"floor": wide > 0, "ceil": wide < 0}.get(mode, mode in ("trunc", "odd")) & np.isfinite(wide)
    return np.asarray(np.where(inwards, np.clip(rounded * spacing, *_limits(dtype)), rounded * spacing))
