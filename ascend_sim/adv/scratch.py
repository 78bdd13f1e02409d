"""A call's scratch, and the rounds that its size forces on the call."""

from bisect import bisect_right
from collections.abc import Iterator
from copy import copy
from typing import NoReturn

from ascend_sim.adv.steps import has_registers, rows_of
from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT32, DType
from ascend_sim.hardware.units import Space, round_down, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_spaces, check_tensor
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.tpipe import pop_stack_buffer

Width = int | tuple[int, DType]
"""The elements in each row of a scratch matrix. They are float32 unless a type follows."""
_BRCB_ROWS = 8
_TILE_ALIGN = 32  # elements, so that a tile of bytes starts on a block


def _bytes(rows: int, cols: int, dtype: DType) -> int:
    return round_up(dtype.bytes_of(rows * cols), BLOCK_BYTES)


class Scratch:
    """Hands out matrices from the start of `given`, or with none from the top of UB down.

    The top is farthest from tensors that were placed by hand, which the TPipe knows nothing of. A call `borrows` it
    when `given` is too small, if the vendor's call gets by with less scratch than its steps here take.
    """

    def __init__(self, call: str, given: Tensor | None, borrows: bool = False) -> None:
        self._call, self._given, self._used, self._borrows = call, given, 0, borrows or has_registers()
        self._tensor = pop_stack_buffer(FLOAT32) if given is None else given
        self._size = self._tensor.size_bytes
        if self._tensor.space is not Space.UB:  # such as one that was only declared, which is fine until it is needed
            self._size = 0
        elif given is not None:
            check_tensor("temp_buffer", given)
            if given.origin and given.origin.end:
                self._size = min(self._size, given.origin.end - given.address)
            elif not self._size:  # placed by hand, with no length
                self._size = active().chip.capacity(Space.UB) - given.address

    def _lacks(self, needed: int) -> NoReturn:
        check_spaces(self._call, "temp_buffer", self._tensor, Space.UB)
        place, way_out = "its temp_buffer has", "size it with the call's Get...MaxMinTmpSize"
        if self._given is None:
            place, way_out = "UB has free", "reserve less, or give it a temp_buffer"
        message = f"{self._call} needs {self._used + needed:,} B of scratch, and {place} {self._size:,}; {way_out}"
        fault("overflow", message)

    def _room(self, least: int) -> int:
        """The bytes left, which are at least `least`."""
        if least > self._size - self._used and self._given is not None and self._borrows:
            self._tensor, self._given, self._used = pop_stack_buffer(FLOAT32), None, 0
            self._size = self._tensor.size_bytes
        if least > self._size - self._used:
            self._lacks(least)
        return self._size - self._used

    def fork(self) -> "Scratch":
        """The part that is left, for one stage of the call. What that takes, later stages can take again."""
        return copy(self)

    def take(self, rows: int, cols: int, dtype: DType = FLOAT32) -> View:
        """A matrix for the rest of the call."""
        size = _bytes(rows, cols, dtype)
        self._room(size)
        start = self._used if self._given is not None else self._size - self._used - size
        self._used += size
        return self._tensor.shifted(start, dtype).nd(rows, cols)

    def rounds(self, rows: int, *widths: Width, most: int = 0) -> Iterator[tuple[int, int, list[View]]]:
        """The first row and the rows of each round, and a matrix of each width. `most` limits the rows."""
        if rows <= 0:
            return
        shapes = [width if isinstance(width, tuple) else (width, FLOAT32) for width in widths]

        def size(count: int) -> int:
            return sum(_bytes(count, *shape) for shape in shapes)

        wanted = min(rows, most or rows)
        count = bisect_right(range(1, wanted + 1), self._room(size(1)), key=size)
        if _BRCB_ROWS < count < wanted:
            count -= count % _BRCB_ROWS
        matrices = [self.take(count, *shape) for shape in shapes]
        for first in range(0, rows, count):
            yield first, min(count, rows - first), [rows_of(each, 0, rows - first) for each in matrices]

    def tiles(self, rows: int, cols: int, *dtypes: DType) -> Iterator[tuple[tuple[int, int, int, int], list[View]]]:
        """The arguments of `View.part` for each round, and a matrix of each type. Long rows go in pieces."""
        if rows <= 0 or cols <= 0:
            return
        align = max((min(dtype.c0, _TILE_ALIGN) for dtype in dtypes), default=1)
        pitch, each = round_up(cols, align), sum(dtype.sizeof() for dtype in dtypes)
        room = self._room(each * min(pitch, _TILE_ALIGN))
        height, width = rows, pitch
        if each * rows * pitch > room:
            height = max(1, room // (each * pitch))
            width = pitch if each * pitch <= room else round_down(room // each, _TILE_ALIGN)
        matrices = [self.take(height, width, dtype) for dtype in dtypes]
        for row in range(0, rows, height):
            for col in range(0, cols, width):
                shape = min(height, rows - row), min(width, cols - col)
                yield (row, col, *shape), [matrix.part(0, 0, *shape) for matrix in matrices]
