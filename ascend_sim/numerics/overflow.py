"""Results that their type cannot hold: what they become in the run's overflow mode, and the notes that say so."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ascend_sim.hardware.dtypes import FLOAT32, DType
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.numerics.formats import Array, decode, encode, in_range, saturate

_Outcome = Literal["clamped", "zeroed", "inf", "nan"]
_NOTES: dict[_Outcome, tuple[str, str]] = {
    "clamped": ("saturated", "{count:,} elements were out of the range of {dtype} and saturated"),
    "zeroed": ("saturated", "{count:,} elements were NaN, and became 0 in {dtype}"),
    "inf": ("not_finite", "{count:,} elements became inf in {dtype}"),
    "nan": ("not_finite", "{count:,} elements became NaN in {dtype}"),
}
_POISON_BITS = 0x7FFF0000
"""The float32 bits that are set in a NaN that was read from unwritten bytes."""


def _poisoned(values: Array) -> Array:
    return np.asarray(values.astype(np.float32).view(np.uint32) & _POISON_BITS == _POISON_BITS)


def _real_nans(values: Array) -> Array:
    return np.asarray(np.isnan(values) & ~_poisoned(values))


def _spread(marks: Array, shape: tuple[int, ...]) -> Array:
    """Marks on an operand, as marks on the results that may depend on them: by element, by row, or all."""
    if marks.shape == shape:
        return marks
    return np.asarray(marks.any(axis=1, keepdims=True) if marks.shape[:1] == shape[:1] else marks.any())


class Overflows:
    """Integers always saturate and float32 never does. Narrower floats follow the mode."""

    def __init__(self, saturating: bool) -> None:
        self._saturating = saturating
        self._counts: dict[tuple[Where, DType, _Outcome], tuple[Where, int]] = {}
        """By line: the first chain of calls that met it there, and the elements so far."""
        self._harmless = True
        """No inf or NaN has reached global memory since the first was counted."""

    def narrow(
        self,
        values: Array,
        dtype: DType,
        where: Where,
        operands: Sequence[Array] = (),
        clamp: bool = False,
        saturating: bool | None = None,
    ) -> Array:
        """The codes of `values`. An inf or a NaN that was among the `operands` already is passed on without a note."""
        if dtype.integer and values.dtype.kind == "f":
            values = np.rint(values)
        if in_range(values, dtype):
            return encode(values, dtype)
        if clamp or dtype.integer or ((self._saturating if saturating is None else saturating) and dtype.bits <= 16):
            values, outside = saturate(given := values, dtype)
            self._count(where, dtype, "clamped", outside - np.count_nonzero(np.isnan(given)))
            nans = _real_nans(given)
            for operand in operands:
                nans &= ~_spread(_poisoned(operand), values.shape)
            self._count(where, dtype, "zeroed", np.count_nonzero(nans))
            return encode(values, dtype)
        codes = encode(values, dtype)
        results = decode(codes, dtype)
        infs, nans = np.isinf(results), _real_nans(values) | (np.isnan(results) & ~np.isnan(values))
        for operand in operands:
            infs &= ~_spread(~np.isfinite(operand), values.shape)
            nans &= ~_spread(np.isnan(operand), values.shape)
        self._count(where, dtype, "inf", np.count_nonzero(infs))
        self._count(where, dtype, "nan", np.count_nonzero(nans))
        return codes

    def stored(self, codes: Array, dtype: DType) -> None:
        """Hear of a store to global memory."""
        if (
            self._counts
            and self._harmless
            and not dtype.integer
            and not in_range(values := decode(codes, dtype), dtype)
        ):
            self._harmless = not (np.isinf(values) | _real_nans(values)).any()

    def _count(self, where: Where, dtype: DType, outcome: _Outcome, count: "int | np.integer") -> None:
        if count:
            first, earlier = self._counts.get(key := (without_callers(where), dtype, outcome), (where, 0))
            self._counts[key] = first, earlier + int(count)

    def notes(self) -> list[Finding]:
        """Formulas such as 1 / (1 + exp(x)) count on a float32 inf, so those are noted only if one was stored."""
        return [
            Finding.at(where, _NOTES[outcome][0], "note", _NOTES[outcome][1].format(count=count, dtype=dtype))
            for (_, dtype, outcome), (where, count) in self._counts.items()
            if dtype is not FLOAT32 or not self._harmless
        ]
