"""Global memory as the child sees it, and the control page at its start. runtime/runtime.h has the same layout."""

import errno
import mmap
import os
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascend_sim.isa.program import Allocation
from ascend_sim.numerics.formats import Array

WINDOWS, WINDOW_BYTES = 1 << 45, 1 << 40
"""Where global memory starts in the child. A window of this size for each local position follows it."""
MAX_ALLOCATIONS = 20_000
_STACK, _DIVISION, _COUNT, _TABLE, _ENTRY = 4, 64, 65, 128, 3


class ScalarReads(IntEnum):
    """How a kernel's scalar code gets the values of an allocation."""

    ASKS = 0
    DIRECTLY = 1
    """No instruction stores to it, so it holds what it held at the launch."""


class CrashReport(NamedTuple):
    signal: int
    address: int
    out_of_memory: bool
    stack: list[int]


class SharedMemory:
    """Only the pages that are touched take room."""

    UNDERRUN_BYTES = 1 << 18
    """An address this far before an allocation still counts as its."""

    def __init__(self) -> None:
        self.descriptor = os.memfd_create("ascend-sim-memory")
        os.ftruncate(self.descriptor, WINDOW_BYTES)
        self._map = mmap.mmap(self.descriptor, WINDOW_BYTES)
        self._control = np.frombuffer(self._map, np.uint64, _TABLE + _ENTRY * MAX_ALLOCATIONS)
        self._entries: dict[int, int] = {}

    def array(self, allocation: Allocation) -> Array:
        return np.frombuffer(self._map, np.uint8, allocation.size_bytes, allocation.address)

    def is_untouched(self, allocation: Allocation) -> bool:
        try:
            return (
                os.lseek(self.descriptor, allocation.address, os.SEEK_DATA)
                >= allocation.address + allocation.size_bytes
            )
        except OSError as error:
            return error.errno == errno.ENXIO  # nothing after it has been touched either

    def release(self, allocation: Allocation) -> None:
        start = allocation.address - allocation.address % mmap.PAGESIZE
        self._map.madvise(mmap.MADV_REMOVE, start, allocation.address - start + allocation.size_bytes)

    def list_allocations(self, allocations: Iterable[Allocation]) -> None:
        """In order of address."""
        self._entries.clear()
        self._control[_COUNT] = 0
        for each in allocations:
            self.add_allocation(each)

    def add_allocation(self, allocation: Allocation) -> None:
        if allocation.address not in self._entries:
            at = self._entries[allocation.address] = _TABLE + _ENTRY * len(self._entries)
            self._control[at : at + _ENTRY] = allocation.address, allocation.address + allocation.size_bytes, 0
            self._control[_COUNT] = len(self._entries)

    def set_reading(self, allocation: Allocation, reading: ScalarReads) -> None:
        self._control[self._entries[allocation.address] + 2] = reading

    def crash_report(self) -> CrashReport:
        signal, address, out_of_memory, depth = self._control[:_STACK].tolist()
        return CrashReport(signal, address, bool(out_of_memory), self._control[_STACK : _STACK + depth].tolist())

    def take_division_by_zero(self) -> int:
        """The address just after the first one since the last call, or 0."""
        address, self._control[_DIVISION] = int(self._control[_DIVISION]), 0
        return address
