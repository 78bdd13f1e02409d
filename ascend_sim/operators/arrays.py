"""What every operator checks of a caller's arrays."""

from typing import Any

import numpy as np

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.numerics.formats import Array, decode, encode, saturate, storage

MAX_NUMERIC_BYTES = 16 * 2**30


def check_numeric_bytes(needed: int) -> None:
    if needed > MAX_NUMERIC_BYTES:
        raise SimError(
            f"computing the numbers needs about {needed / 2**30:.0f} GiB, past the limit of"
            f" {MAX_NUMERIC_BYTES // 2**30} GiB; check a smaller shape, or time it without inputs"
        )


def missing(name: str, shape: tuple[int, ...]) -> SimError:
    return SimError(f"inputs: {name} is missing; give an array of shape {shape}")


def as_codes(name: str, array: Array, dtype: DType) -> Array:
    if array.dtype == storage(dtype):
        if dtype is dtypes.MXFP4_E1M2 and array.max(initial=0) >> dtype.bits:
            raise SimError(f"inputs.{name}: a uint8 array holds one e1m2 code an entry, 0 to 15; unpack it")
        return array
    if dtype is dtypes.E8M0 and array.dtype == np.uint8:
        return array.view(storage(dtype))
    values = array.astype(np.float64)
    finite = np.isfinite(values)
    special = values[~finite]
    kept = np.array_equal(decode(encode(special, dtype), dtype), special, equal_nan=True)
    if not kept or saturate(values[finite], dtype)[1] or (dtype.integer and (values != np.rint(values)).any()):
        raise SimError(f"inputs.{name}: its {array.dtype} values do not all fit {dtype}; convert or quantise it first")
    return encode(values.astype(np.int64) if dtype.integer else values, dtype)


def numeric(name: str, given: Any) -> Array:
    try:
        array = np.asarray(given)
    except ValueError:
        raise SimError(f"inputs.{name}: its rows differ in length; give an array") from None
    if isinstance(given, np.ma.MaskedArray):
        raise SimError(f"inputs.{name}: its mask would be ignored; give {name}.filled(0)")
    if array.dtype.kind in "OUScMm" or array.dtype.type is np.void:
        raise SimError(f"inputs.{name}: {array.dtype} is not a type of real numbers; give a numeric array")
    return array
