"""Making quantised inputs, and weighing MX against bfloat16."""

from dataclasses import dataclass
from typing import Any

from ascend_sim.api.call import as_array
from ascend_sim.api.plain import matmul
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import DTYPES, DType, dtype_named
from ascend_sim.runner.result import Result


def quant_words(scale: Any, offset: Any = None) -> Any:
    """The uint64 words that Fixpipe takes: the top 19 bits of each float32 scale, and an offset for int8 output."""
    from ascend_sim.operators.matmul.arrays import scale_words

    return scale_words(as_array("scale", scale), offset)


def _block_scaled(dtype: Any) -> DType:
    if not (found := dtype_named(dtype)).block_scaled:
        choices = ", ".join(name for name, each in DTYPES.items() if each.block_scaled)
        raise SimError(f"dtype: {found} is not block-scaled; use {choices}")
    return found


def _k_rows(array: Any, axis: int) -> bool:
    if array.ndim < 2 or not array.size or axis not in (-1, -2, array.ndim - 1, array.ndim - 2):
        raise SimError(f"axis: {axis!r} of shape {array.shape} cannot be K; give matrices, and one of their two axes")
    return bool(axis % array.ndim == array.ndim - 2)


def quantize_mx(values: Any, dtype: Any = "mxfp4_e2m1", axis: int = -1) -> tuple[Any, Any]:
    """(data, scales) of float matrices whose K runs along `axis`.

    The scales are (rows, ceil(K / 64), 2) if K is the last axis, and (ceil(K / 64), columns, 2) if not.
    NumPy has no e1m2 type, so that data is uint8 codes.
    """
    import numpy as np

    from ascend_sim.numerics import mx

    array = as_array("values", values).astype(np.float64)
    if not np.isfinite(array).all():
        raise SimError("values: they hold inf or NaN, which have no scale; replace them first")
    return mx.quantize(array, _block_scaled(dtype), _k_rows(array, axis))


def dequantize_mx(data: Any, scales: Any, dtype: Any = "mxfp4_e2m1", axis: int = -1) -> Any:
    """The float32 values that `quantize_mx`'s results stand for."""
    from ascend_sim.hardware.dtypes import E8M0
    from ascend_sim.numerics import mx
    from ascend_sim.operators.arrays import as_codes

    kind, array, powers = _block_scaled(dtype), as_array("data", data), as_array("scales", scales)
    k_rows = _k_rows(array, axis)
    if powers.shape != (wanted := mx.scale_shape(array.shape, k_rows)):
        raise SimError(f"scales: their shape is {powers.shape}, and this data needs {wanted}")
    return mx.dequantize(as_codes("data", array, kind), as_codes("scales", powers, E8M0), kind, k_rows)


@dataclass(frozen=True, repr=False)
class MxComparison:
    """Each error is the RMS difference from the float64 product, over that product's RMS."""

    mx: Result
    bfloat16: Result
    mx_error: float
    bfloat16_error: float

    @property
    def speedup(self) -> float:
        return self.bfloat16.time_us / self.mx.time_us

    def __repr__(self) -> str:
        rows = (self.mx, self.mx_error), (self.bfloat16, self.bfloat16_error)
        lines = [f"{next(iter(each.macs)):<11}{each.time_us:10.2f} us   error {error:.2%}" for each, error in rows]
        return "\n".join([*lines, f"{self.speedup:.2f}x the speed of bfloat16 on {self.mx.chip}"])


def compare_mx(
    a: Any,
    b: Any,
    dtype: Any = "mxfp4_e2m1",
    *,
    chip: Any = "350",
    schedule: Any = "library",
    transpose_a: bool = False,
    transpose_b: bool = False,
    bias: Any = None,
    exact: bool = False,
    **keys: Any,
) -> MxComparison:
    """Multiply float matrices once quantised to `dtype` and once as bfloat16. `schedule` is for the first only.

    Times are in microseconds, and errors are shares of 1. The other keywords are those of `matmul`.
    """
    import numpy as np

    left, right = (as_array(name, each).astype(np.float64) for name, each in (("a", a), ("b", b)))
    a_data, a_scale = quantize_mx(left, dtype, -2 if transpose_a else -1)
    b_data, b_scale = quantize_mx(right, dtype, -1 if transpose_b else -2)
    keys |= {"chip": chip, "transpose_a": transpose_a, "transpose_b": transpose_b, "bias": bias, "exact": exact}
    scaled = matmul(a_data, b_data, dtype=dtype, a_scale=a_scale, b_scale=b_scale, schedule=schedule, **keys)
    plain = matmul(left, right, dtype="bfloat16", **keys)
    product = (left.T if transpose_a else left) @ (right.T if transpose_b else right)
    product += np.asarray(0 if bias is None else bias, np.float64)
    size = float(np.linalg.norm(product)) or 1.0
    errors = (float(np.linalg.norm(each.output.astype(np.float64) - product)) / size for each in (scaled, plain))
    return MxComparison(scaled, plain, *errors)
