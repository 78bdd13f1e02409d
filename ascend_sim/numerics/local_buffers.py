"""A core's local buffer, in which copies are kept as windows until someone needs their bytes."""

from contextvars import ContextVar
from functools import lru_cache

import numpy as np
from msgspec import Struct

from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array, recode
from ascend_sim.numerics.lazy import ArrayWindow, Sum
from ascend_sim.numerics.memories import POISON, OutOfBounds, span_of, values_at
from ascend_sim.numerics.strided import read_codes, write_codes

local_poison = ContextVar("local_poison", default=POISON)
"""What unwritten bytes of the local buffers hold. A second run with another value shows whether they matter."""


class _UnpackedCopy(Struct, frozen=True, gc=False):
    view: View
    end: int
    content: ArrayWindow | Sum
    cols: int
    """Columns that `content` covers; the view's others are zero."""


@lru_cache(maxsize=8192)
def _position(inner: View, outer: View) -> tuple[int, int] | None:
    """The row and column of `outer` at which `inner` starts, if it is a rectangle of it."""
    offset, odd = divmod((inner.address - outer.address) * 8, outer.dtype.bits)
    if inner.dtype is not outer.dtype or offset < 0 or odd:
        return None
    if (inner.row_stride, inner.group, inner.group_stride, inner.band_stride) != (
        outer.row_stride, outer.group, outer.group_stride, outer.band_stride,
    ):  # fmt: skip
        return None
    # Elements of `outer` that share a place would make its values differ from its bytes.
    height = FRACTAL_ROWS if outer.band_stride else outer.rows
    if outer.group:
        groups = ceil_div(outer.cols, outer.group)
        apart = outer.row_stride >= outer.group and outer.group_stride >= height * outer.row_stride
        if not apart or 0 < outer.band_stride < groups * outer.group_stride or (outer.band_stride and offset):
            return None
        group, offset = divmod(offset, outer.group_stride)
        row, inside = divmod(offset, outer.row_stride)
        col = group * outer.group + inner.first_col
    elif outer.row_stride >= outer.cols and not outer.band_stride:
        (row, col), inside = divmod(offset, outer.row_stride), 0
    else:
        return None
    return (row, col) if not inside and row + inner.rows <= outer.rows and col + inner.cols <= outer.cols else None


class LocalBuffer:
    """Real bytes, under the copies that have not been packed into them yet.

    A read that agrees with the latest copy there takes a window of it. Any other read packs them all first,
    so a wrong stride gives what it would give on the chip.
    """

    def __init__(
        self, name: str, capacity: int, memory: Array | None = None, unpacked: "set[LocalBuffer] | None" = None
    ) -> None:
        """Whoever gives it `memory` may use those bytes too, after packing the buffers that have joined `unpacked`."""
        self._name = name
        self._capacity = capacity
        self._bytes = memory
        self._unpacked = unpacked
        self._copies: dict[View, _UnpackedCopy] = {}
        self._newest: _UnpackedCopy | None = None
        self._ends: dict[View, int] = {}

    def _end(self, view: View) -> int:
        end = view.address + span_of(view)
        if view.address < 0 or end > self._capacity:
            raise OutOfBounds(f"bytes {view.address:,} to {end:,} of {self._name}, which has {self._capacity:,}")
        self._ends[view] = end
        return end

    def put(self, view: View, content: ArrayWindow | Sum, cols: int) -> None:
        if self._unpacked is not None:
            self._unpacked.add(self)
        self._copies.pop(view, None)
        self._newest = self._copies[view] = _UnpackedCopy(view, self._ends.get(view) or self._end(view), content, cols)

    def _latest(self, view: View) -> _UnpackedCopy | None:
        start, end = view.address, self._ends.get(view) or self._end(view)
        for held in reversed(self._copies.values()):
            if held.view.address < end and start < held.end:
                return held
        return None

    def accumulator(self, view: View) -> Sum | None:
        held = self._newest if self._newest and self._newest.view == view else self._latest(view)
        return held.content if held and type(held.content) is Sum and held.view == view else None

    def read(self, view: View) -> ArrayWindow:
        held = self._newest
        if held is None or (corner := _position(view, held.view)) is None:
            held = self._latest(view)
            corner = _position(view, held.view) if held else None
        if held and corner and corner[1] + view.cols <= held.cols:
            content, (row, col) = held.content, corner
            if type(content) is ArrayWindow:
                return content.moved(row, col) if row or col else content
            return ArrayWindow(content.settle(), row, col)  # type: ignore[union-attr]
        return ArrayWindow(values_at(self.packed(), view.address, view), 0, 0)

    def codes(self, view: View) -> Array:
        self._end(view)
        return read_codes(self.packed(), view.address, view)

    def write(self, view: View, codes: Array) -> None:
        self._end(view)
        write_codes(self.packed(), view.address, view, codes)

    def packed(self) -> Array:
        if self._bytes is None:
            self._bytes = np.full(self._capacity, local_poison.get(), np.uint8)
        for view, held in self._copies.items():
            content, cols = held.content, held.cols
            values = content.settle() if isinstance(content, Sum) else content.values(view.rows, cols)
            if cols < view.cols:
                values = np.pad(values, ((0, 0), (0, view.cols - cols)))
            write_codes(self._bytes, view.address, view, recode(values, view.dtype))
        self._copies.clear()
        self._newest = None
        return self._bytes
