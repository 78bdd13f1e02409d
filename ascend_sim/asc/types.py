"""pyasc's numbers, constants and structs, which here are Python values."""

import builtins
import copy
import sys
from collections.abc import Iterable
from enum import Enum
from math import prod
from operator import attrgetter
from traceback import walk_stack
from typing import Any, ClassVar

from ascend_sim.asc.arithmetic import at_run_time, ceildiv, number
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType, dtype_named
from ascend_sim.lang.automatic import automatic_tensor
from ascend_sim.lang.faults import fault
from ascend_sim.lang.tensors import LocalTensor

__all__ = [
    "DEFAULT_C0_SIZE", "ONE_BLK_SIZE", "TOTAL_L0C_SIZE", "TOTAL_L1_SIZE", "ConstExpr", "DataType", "Field",
    "KnownTypes", "LocalTensorAuto", "MockTensor", "MockValue", "Struct", "StructField", "array", "ceildiv", "double",
    "float64", "number", "property", "range", "static_assert", "static_range",
]  # fmt: skip

float64 = double = DType("float64", 64)


class KnownTypes:
    """The types again, as pyasc's inner modules name them."""

    int8, int16, int32, int64 = dtypes.INT8, dtypes.INT16, dtypes.INT32, dtypes.INT64
    uint8, uint16, uint32, uint64 = dtypes.UINT8, dtypes.UINT16, dtypes.UINT32, dtypes.UINT64
    float16, float32, float64 = dtypes.FLOAT16, dtypes.FLOAT32, double
    bool_, int_, half, float_, double = int8, int32, float16, float32, float64


class MockTensor:
    """As an argument it stands for an array of `dtype` that holds zeros, where only the kernel's calls matter."""

    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype


class MockValue(MockTensor):
    """As an argument it stands for a 0 of `dtype`."""


class DataType:
    """`DataType("float16")` is `asc.float16`."""

    def __new__(cls, name: object) -> DType:  # type: ignore[misc]
        return float64 if str(name) in ("float64", "torch.float64") else dtype_named(name)


class ConstExpr:
    """As an annotation it marks an argument as known when compiling; called, it gives its value."""

    def __new__(cls, value: Any) -> Any:
        return value

    def __class_getitem__(cls, _: object) -> type["ConstExpr"]:
        return cls

    unwrap = staticmethod(lambda obj: obj)


def array(dtype: DType, length_or_values: int | Iterable[float], fill_value: float | None = None) -> list[float]:
    """A list of values as `dtype` holds them, or of so many times `fill_value`."""
    values = length_or_values if isinstance(length_or_values, Iterable) else [fill_value or 0] * length_or_values
    return [number(value, dtype) for value in values]


def static_assert(test: bool, message: str = "") -> None:
    """Stop the kernel with an error finding if `test` is false."""
    if not test:
        fault("assertion", message or "static_assert failed")


DEFAULT_C0_SIZE = ONE_BLK_SIZE = lambda chip: BLOCK_BYTES
TOTAL_L1_SIZE, TOTAL_L0C_SIZE = lambda chip: chip.l1_bytes - chip.l1_reserved_bytes, attrgetter("l0c_bytes")


def property(prop: Any) -> int:
    """A size of the current chip in bytes, such as `property(TOTAL_L1_SIZE)`."""
    size: int = at_run_time(int(prop(current_simulation().chip)))
    return size


range = static_range = builtins.range


class LocalTensorAuto(LocalTensor):
    """A tensor of `shape` elements in UB. The compiler places it, and puts in the flags between pipes.

    Each place in the source gets one buffer, which every round of a loop uses again.
    """

    __slots__ = ()

    def __init__(self, dtype: DType, shape: int | Iterable[int]) -> None:
        site = tuple((frame.f_code, frame.f_lasti) for frame, _ in walk_stack(sys._getframe(1)))
        self.become(automatic_tensor(site, dtype, prod(shape) if isinstance(shape, Iterable) else shape))


class Field:
    """A number in a Struct. With no `default` it has to be given."""

    def __init__(self, dtype: DType, default: Any = None, name: str | None = None, enum: str | None = None) -> None:
        self.dtype, self.default = dtype, default


class StructField(Field):
    """A Struct inside a Struct."""

    def __init__(self, struct_cls: type["Struct"], default: Any = None, name: str | None = None) -> None:
        self.default = default or struct_cls()


class Struct:
    """A kernel argument with named fields. Each core gets its own copy."""

    _fields: ClassVar[dict[str, Field]] = {}

    def __init_subclass__(cls, pack: int = 8) -> None:
        cls._fields = cls._fields | {name: each for name, each in vars(cls).items() if isinstance(each, Field)}

    def __init__(self, **values: Any) -> None:
        for name in values.keys() - self._fields.keys():
            raise SimError(f"{type(self).__name__} has no field {name}; {way_out(name, self._fields)}")
        for name, field in self._fields.items():
            if (value := values.get(name, field.default)) is None:
                raise SimError(f"{type(self).__name__}.{name} has no default; give it a value")
            setattr(self, name, copy.deepcopy(value))

    def __setattr__(self, name: str, value: Any) -> None:
        field = self._fields.get(name)
        if type(field) is Field and not isinstance(value, Enum):
            value = number(value, field.dtype)
        super().__setattr__(name, value)
