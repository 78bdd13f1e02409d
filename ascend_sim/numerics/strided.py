"""Reading and writing a view's codes in real bytes.

`start` is where the view's address lies in `memory`. With a `count`, the view stands for that many matrices, `step`
bytes apart, and the codes are their rows one after another.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import FRACTAL_ROWS
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array, storage


class _Patch(NamedTuple):
    """Rows and columns of a view that are one strided array: (bands, rows, groups, columns)."""

    cells: Any
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    kind: np.dtype[Any]

    def over(self, memory: Array, start: int, count: int, step: int) -> Array:
        return np.ndarray((count, *self.shape), self.kind, memory, start + self.offset, (step, *self.strides))


def _cuts(size: int, unit: int) -> Iterator[tuple[int, int, int]]:
    """(start, count, length): the whole units, then the rest."""
    whole, rest = divmod(size, unit)
    if whole:
        yield 0, whole, unit
    if rest:
        yield whole * unit, 1, rest


@lru_cache(maxsize=8192)
def _patches(view: View) -> list[_Patch]:
    size = view.dtype.bits // 8
    strides = tuple(size * stride for stride in (view.band_stride, view.row_stride, view.group_stride, 1))
    return [
        _Patch(
            np.s_[:, row : row + bands * height, col : col + groups * width],
            size * view.offset(row, col),
            (bands, height, groups, width),
            strides,
            np.dtype(f"u{size}"),
        )
        for row, bands, height in _cuts(view.rows, FRACTAL_ROWS if view.band_stride else view.rows)
        for col, groups, width in _cuts(view.cols, view.group or view.cols)
    ]


def pack_nibbles(codes: Array) -> Array:
    """Rows of 4-bit codes, two to a byte with the first in the low half."""
    nibbles = np.pad(codes.view(np.uint8) & 0xF, ((0, 0), (0, codes.shape[1] % 2)))
    return np.asarray(nibbles[:, ::2] | nibbles[:, 1::2] << 4)


def unpack_nibbles(packed: Array) -> Array:
    """Rows of bytes, as rows of twice as many 4-bit codes."""
    return np.stack([packed & 0xF, packed >> 4], axis=-1).reshape(len(packed), -1)


def _as_bytes(view: View) -> View:
    """A 4-bit view, two elements at a time."""
    halves = {
        name: (getattr(view, name) + 1) // 2 for name in ("cols", "row_stride", "group", "group_stride", "band_stride")
    }
    return replace(view, dtype=UINT8, **halves)


def as_window(memory: Array, start: int, view: View, count: int, step: int) -> Array | None:
    """The codes in place, if they are one strided array: (matrices, bands, rows, groups, columns)."""
    if view.first_col or view.dtype.bits == 4 or len(patches := _patches(view)) != 1:
        return None
    return patches[0].over(memory, start, count, step).view(storage(view.dtype))


def rows_of(window: Array) -> Array:
    """A window as a matrix, which may share its memory."""
    count, bands, rows, groups, cols = window.shape
    if groups > 1 and not window.strides[3]:  # several times as quick for a broadcast block
        window = window[:, :, :, :1].repeat(groups, axis=3)
    return window.reshape(count * bands * rows, groups * cols)


def peek_codes(memory: Array, start: int, view: View, count: int = 1, step: int = 0) -> Array:
    """An array that may share `memory`."""
    rows = count * view.rows
    if view.first_col:
        whole_groups = replace(view, cols=view.cols + view.first_col, first_col=0)
        return peek_codes(memory, start, whole_groups, count, step)[:, view.first_col :]
    if view.dtype.bits == 4:
        nibbles = unpack_nibbles(peek_codes(memory, start, _as_bytes(view), count, step))
        return nibbles[:, : view.cols].view(storage(view.dtype))
    if (window := as_window(memory, start, view, count, step)) is not None:
        return rows_of(window)
    codes = np.empty((count, view.rows, view.cols), f"u{view.dtype.bits // 8}")
    for patch in _patches(view):
        codes[patch.cells].reshape(count, *patch.shape)[...] = patch.over(memory, start, count, step)
    return codes.reshape(rows, view.cols).view(storage(view.dtype))


def read_codes(memory: Array, start: int, view: View) -> Array:
    """A new array."""
    if view.rows == 1 and not view.group and view.dtype.bits >= 8:  # as all of Scalar's reads are
        return np.frombuffer(memory, storage(view.dtype), view.cols, start)[None].copy()
    codes = peek_codes(memory, start, view)
    return codes.copy() if np.may_share_memory(codes, memory) else codes


def write_codes(memory: Array, start: int, view: View, codes: Array, count: int = 1, step: int = 0) -> None:
    if view.rows == view.cols == count == 1 and view.dtype.bits >= 8:  # Scalar's, each at an address of its own
        memory.data[start : start + codes.itemsize] = codes.tobytes()
        return
    if view.dtype.bits == 4:
        write_codes(memory, start, _as_bytes(view), pack_nibbles(codes), count, step)
        return
    if len(patches := _patches(view)) == 1:
        window = patches[0].over(memory, start, count, step)
        window[...] = codes.view(window.dtype).reshape(window.shape)
        return
    matrices = codes.reshape(count, view.rows, view.cols)
    if np.may_share_memory(matrices, memory):  # one patch must not overwrite the source of the next
        matrices = matrices.copy()
    for patch in patches:
        window = patch.over(memory, start, count, step)
        window[...] = matrices[patch.cells].view(window.dtype).reshape(window.shape)
