"""A launch's arguments as the cores see them: arrays as global memory, and a copy of each struct."""

import copy
import sys
from collections.abc import Collection
from enum import Enum
from typing import Any

import numpy as np

from ascend_sim.asc.types import DataType, Integer
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import UINT8, DType
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalAddress
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.memories import GlobalMemory


def _dtype(name: str, given: object) -> DType:
    try:
        dtype: DType = UINT8 if str(given).endswith("bool") else DataType(given)
    except SimError:
        raise SimError(f"{name}: a kernel cannot take an array of {given}; convert it first") from None
    if dtype.bits < 8:
        raise SimError(f"{name}: {given} arrays spend a byte on each element; pack two to a byte and pass int8")
    return dtype


def _as_array(name: str, value: Any) -> tuple[Array, DType] | None:
    """The memory of bytes, a NumPy array or a torch tensor, and its type."""
    if isinstance(value, np.ndarray):
        return value, _dtype(name, value.dtype)
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8), UINT8
    torch = sys.modules.get("torch")  # the script's import, never ours
    if torch is None or not isinstance(value, torch.Tensor):
        return None
    if value.device.type != "cpu":
        raise SimError(f"{name}: this tensor is on {value.device}; pass a CPU tensor")
    dtype = _dtype(name, value.dtype)
    return value.detach().view(getattr(torch, f"int{dtype.bits}")).numpy(), dtype


class Arguments:
    def __init__(self, values: dict[str, Any], recorder: Recorder, memory: GlobalMemory) -> None:
        self.memory = memory
        self._recorder = recorder
        self._values = dict(values)
        self._placed: list[tuple[str, int, int, int]] = []
        """Name, host bounds and address of each array that is used where it lies."""
        self._copies: list[tuple[str, Array, Array, bytes]] = []
        """Name, array, contiguous copy and first contents of each of the others."""
        arrays = {name: found for name, value in values.items() if (found := _as_array(name, value))}
        for name, (array, dtype) in arrays.items():
            holders = [other for other in arrays.items() if _holds(other[1][0], array)]
            holder, (whole, whole_dtype) = max(
                holders, key=lambda each: each[1][0].nbytes, default=(name, (array, dtype))
            )
            address = self._place(holder, whole, whole_dtype) + _bounds(array)[0] - _bounds(whole)[0]
            self._values[name] = GlobalAddress(address, dtype, array.nbytes)

    def _place(self, name: str, array: Array, dtype: DType) -> int:
        if not _is_direct(array):
            self._copies.append((name, array, array.copy(order="C"), array.tobytes()))
            array = self._copies[-1][2]
        start, end = _bounds(array)
        for other, other_start, other_end, address in self._placed:
            if other == name:
                return address
            if start < other_end and other_start < end:
                raise SimError(f"{name}: it partly overlaps {other}; pass the whole array once and add offsets")
        address = self._recorder.allocate(name, dtype, array.size)
        self.memory.bind(address, array)
        self._placed.append((name, start, end, address))
        return address

    def for_block(self) -> dict[str, Any]:
        """The arguments by name, with numbers and structs of the block's own."""
        return {name: _own_copy(value) for name, value in self._values.items()}

    def write_back(self) -> None:
        """Into the arrays that could not be written where they lie."""
        for name, array, contiguous, before in self._copies:
            if contiguous.tobytes() == before:
                continue
            if not array.flags.writeable:
                raise SimError(f"{name}: the kernel writes to this array, which is read-only; pass a copy")
            array[...] = contiguous


def _bounds(array: Array) -> tuple[int, int]:
    """The host addresses at which a contiguous array starts and ends."""
    return array.ctypes.data, array.ctypes.data + array.nbytes


def _is_direct(array: Array) -> bool:
    return array.flags.c_contiguous and array.flags.writeable


def _holds(whole: Array, part: Array) -> bool:
    """Arguments that share memory on the host share it in the kernel."""
    (start, end), (part_start, part_end) = _bounds(whole), _bounds(part)
    return _is_direct(whole) and _is_direct(part) and start <= part_start < part_end <= end


def _own_copy(value: Any) -> Any:
    if type(value) is int or isinstance(value, np.integer):
        return Integer(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, GlobalAddress | DType | Enum | Collection) or callable(value):
        return value
    return copy.deepcopy(value)
