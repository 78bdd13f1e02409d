"""How far apart two outputs are, and when their agreeing would say nothing."""

from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ascend_sim.errors import SimError
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.stores import StoreWatch

REORDERED_SUM_ERROR = 1e-5
"""What summing float32 products in another order may change, as a share of the largest element."""
SMALLEST_MASK, MASK_GAP = 1000, 32
"""Masks run from -1e4 to the type's lowest value, and stand far apart from the data."""


def arrays_of(output: Any) -> list[Array]:
    """A tuple or a mapping of arrays, or a list of them, is several outputs."""
    parts = [output[key] for key in sorted(output, key=str)] if isinstance(output, Mapping) else output
    several = isinstance(parts, list | tuple) and any(getattr(each, "ndim", 0) for each in parts)
    try:
        arrays = [np.asarray(each) for each in (parts if several else [parts])]
    except (TypeError, ValueError, RuntimeError) as error:
        raise SimError(f"the output is not a NumPy array ({error}); convert it") from None
    if any(each.dtype.kind in "OUSc" or each.dtype.names or not each.size for each in arrays):
        raise SimError(
            "it gave no array to compare; return one from FILE.py:FUNCTION, or leave it in a script's global `output`."
            " A C++ program checks itself by its exit status, so leave out --check; in a claim, its `output` names the"
            " file that it writes"
        )
    return arrays


def _rounding(dtype: np.dtype[Any]) -> float:
    return 0.0 if dtype.kind in "iub" else max(float(ml_dtypes.finfo(dtype).eps), REORDERED_SUM_ERROR)


def _data_scale(sizes: Array) -> float:
    """The largest of `sizes` that is neither a mask, which is all of about one size, nor one of a few outliers."""
    if sizes.max(initial=0) < SMALLEST_MASK:
        return float(sizes.max(initial=0))
    sizes = np.sort(sizes)
    end = len(sizes)
    for gap in np.flatnonzero((sizes[1:] >= SMALLEST_MASK) & (sizes[1:] / MASK_GAP >= sizes[:-1]))[::-1] + 1:
        if end - gap <= gap or sizes[end - 1] / 2 <= sizes[gap]:
            end = int(gap)
    return float(sizes[end - 1])


def _error(first: Array, second: Array) -> tuple[float, float]:
    allowed = max(_rounding(first.dtype), _rounding(second.dtype))
    flat = first.size == second.size and 1 in (first.ndim, second.ndim)  # a raw file has no shape
    if first.shape != second.shape and not flat:
        return float("inf"), allowed
    reference, other = first.astype(np.float64).ravel(), second.astype(np.float64).ravel()
    sizes = np.where(finite := np.isfinite(reference), np.abs(reference), 0)
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(reference == other, 0, np.abs(reference - other))
        if not allowed:  # float64 cannot tell large integers apart
            gaps = np.maximum(gaps, first.ravel() != second.ravel())
        return float((gaps / np.maximum(sizes, _data_scale(sizes[finite]) or 1)).max()), allowed


def output_error(reference: Any, output: Any) -> tuple[float, float]:
    """The largest difference as a share of the reference's largest element, and what rounding alone explains.

    A mask or an outlier is measured against itself, so that it does not hide the errors of the rest.
    """
    firsts, seconds = arrays_of(reference), arrays_of(output)
    if len(firsts) != len(seconds):
        return float("inf"), 0.0
    errors = map(_error, firsts, seconds)
    return max(errors, key=lambda each: (not each[0] <= each[1], np.nan_to_num(each[0], nan=np.inf)))


def _same_throughout(values: Array) -> bool:
    codes = np.ascontiguousarray(values).reshape(-1).view(np.uint8).reshape(values.size, -1)
    return bool((codes == codes[0]).all())


def _emptiness(array: Array, watch: StoreWatch) -> str | None:
    if (written := watch.written(array)) is None:
        blank = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if not blank.any() or blank.min() == 0xFF:
            return "the output is as blank as memory that nothing wrote; give the kernel data that shows its work"
    elif not written.any():
        return "no kernel stores to the output; return the array that one writes"
    # What an update in place leaves alone is data. One value throughout is what the array was made with.
    elif not written.all() and _same_throughout(left := array[~written]):
        first = [int(each) for each in np.unravel_index(np.argmin(written), array.shape)]
        return (
            f"no kernel stores to {left.size:,} of the output's {array.size:,} elements, the first at {first};"
            " write them, or return only the part that is written"
        )
    if not np.isfinite(array.astype(np.float64)).any():
        return "the output has no finite element; give the kernel data that stays in range"
    return None


def why_empty(output: Any, watch: StoreWatch) -> str | None:
    """Why `output` shows nothing of its kernels' work, if it does not."""
    arrays = arrays_of(output)
    if not watch.any_stored:
        return "no kernel stores anything to global memory, so the output is the host's; store the result"
    return next(filter(None, (_emptiness(each, watch) for each in arrays)), None)
