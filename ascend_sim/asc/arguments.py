"""A launch's arguments as the cores see them: arrays as global memory, and a copy of each struct."""

import copy
import sys
from collections.abc import Collection
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.asc.arithmetic import at_run_time, number
from ascend_sim.asc.types import DataType, MockTensor, MockValue
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import UINT8, DType
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalAddress
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.memories import GlobalMemory

_MOCK_BYTES = 16 << 20


def _dtype(name: str, given: object) -> DType:
    try:
        dtype: DType = UINT8 if str(given).endswith("bool") else DataType(given)
    except SimError:
        raise SimError(f"{name}: a kernel cannot take an array of {given}; convert it first") from None
    if dtype.bits < 8:
        raise SimError(f"{name}: {given} arrays spend a byte on each element; pack two to a byte and pass int8")
    return dtype


class _HostArray(NamedTuple):
    name: str
    array: Array
    dtype: DType


def _as_array(name: str, value: Any) -> _HostArray | None:
    """The memory of bytes, a NumPy array or a torch tensor."""
    if isinstance(value, np.ndarray):
        return _HostArray(name, value, _dtype(name, value.dtype))
    if type(value) is MockTensor:
        return _HostArray(name, np.zeros(_MOCK_BYTES, np.uint8).view(f"u{value.dtype.sizeof()}"), value.dtype)
    if isinstance(value, bytes | bytearray):
        return _HostArray(name, np.frombuffer(value, np.uint8), UINT8)
    torch = sys.modules.get("torch")  # the script's import, never ours
    if torch is None or not isinstance(value, torch.Tensor):
        return None
    if value.device.type != "cpu":
        raise SimError(f"{name}: this tensor is on {value.device}; pass a CPU tensor")
    dtype = _dtype(name, value.dtype)
    return _HostArray(name, value.detach().view(getattr(torch, f"int{dtype.bits}")).numpy(), dtype)


def host_bytes(name: str, value: Any) -> bytes:
    """Those of an array or a tensor, in row-major order."""
    found = _as_array(name, value)
    return found.array.tobytes() if found else b""


class Arguments:
    def __init__(self, values: dict[str, Any], recorder: Recorder, memory: GlobalMemory) -> None:
        self.memory = memory
        self._recorder = recorder
        self._values = dict(values)
        self._placed: list[tuple[str, int, int, int]] = []
        """Name, host bounds and address of each array that is used where it lies."""
        self._copies: list[tuple[str, Array, Array, bytes]] = []
        """Name, array, contiguous copy and first contents of each of the others."""
        arrays = [found for name, value in values.items() if (found := _as_array(name, value))]
        for each in arrays:
            holders = [other for other in arrays if _holds(other.array, each.array)]
            whole = max(holders, key=lambda other: other.array.nbytes, default=each)
            address = self._place(*whole) + each.array.ctypes.data - whole.array.ctypes.data
            self._values[each.name] = GlobalAddress(address, each.dtype, each.array.nbytes)

    def _place(self, name: str, array: Array, dtype: DType) -> int:
        if not _is_direct(array):
            given, array = array, array.copy(order="C")
            self._copies.append((name, given, array, given.tobytes()))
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
    if type(value) is int:
        return at_run_time(value)
    if isinstance(value, np.number):
        return number(value.item(), DataType(value.dtype))
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, MockValue):
        return number(0, value.dtype)
    if isinstance(value, GlobalAddress | DType | Enum | Collection) or callable(value):
        return value
    return copy.deepcopy(value)
