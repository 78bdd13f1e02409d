"""Numbers that a kernel knows only when it runs, and that therefore have one of the chip's types.

They are plain ints and floats to everything but `asc.arithmetic`.
"""

from functools import cache
from numbers import Number
from typing import Any, ClassVar

from ascend_sim.hardware.dtypes import DType


class Typed:
    """The base of one class for each dtype."""

    __slots__ = ()
    dtype: ClassVar[DType]
    lowest: ClassVar[int]
    highest: ClassVar[int]
    """Of an integer type, as is `lowest`."""
    plain: ClassVar[type[Any]]

    def __reduce__(self) -> tuple[Any, ...]:
        return typed, (self.plain(self), self.dtype)


@cache
def number_class(dtype: DType) -> type[Any]:
    """Its instances have to be in range already."""
    plain, lowest = int if dtype.integer else float, -(1 << dtype.bits - 1) if dtype.is_signed() else 0
    fields = {"dtype": dtype, "lowest": lowest, "highest": lowest + (1 << dtype.bits) - 1, "plain": plain}
    return type(dtype.name, (Typed, plain), {"__slots__": (), **fields})


def typed(value: float, dtype: DType) -> Any:
    """`value`, which `dtype` can hold, marked as one of that type."""
    return number_class(dtype)(value)


def as_number(value: Any) -> Any:
    """An array with no dimensions as the number that it holds now, since instructions and registers are hashed."""
    if isinstance(value, Typed):  # NumPy would take it for 64 bits wide
        return value.plain(value)
    return value if isinstance(value, Number) or not hasattr(value, "item") else value.item()
