"""Constant arrays that a source declares `__gm__`. On the chip they are loaded into global memory with the kernel."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import GlobalAddress, Tensor

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory


class _Table(NamedTuple):
    name: str
    contents: bytearray


class _PlacedTables(dict[tuple[str, bytes], int]):
    """A launch's tables, with their addresses in global memory."""


class ConstantTables:
    def __init__(self) -> None:
        self._tables: dict[int, _Table] = {}
        """By address in the child."""

    def add_bytes(self, name: str, start: int, offset: int, data: bytes) -> None:
        self._tables.setdefault(start, _Table(name, bytearray())).contents[offset : offset + len(data)] = data

    def in_device(self, memory: "GlobalMemory", pointer: int) -> Tensor | int:
        """A launch gets a table when it first uses it. A pointer into none comes back as it is."""
        launch = active().launch
        for start, (name, contents) in self._tables.items():
            if start <= pointer < start + len(contents):
                placed = launch.state(_PlacedTables)
                # The builds for the two kinds of core each have a copy.
                if (key := (name, bytes(contents))) not in placed:
                    placed[key] = launch.allocate(name, UINT8, len(contents))
                    memory.bind(placed[key], np.array(contents, np.uint8))
                return GlobalAddress(placed[key] + pointer - start)
        return pointer
