"""Reading and writing a view's codes in real bytes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import FRACTAL_ROWS
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array, storage


def _cuts(size: int, unit: int) -> Iterator[tuple[int, int, int]]:
    """(start, count, length): the whole units, then the rest."""
    whole, rest = divmod(size, unit)
    if whole:
        yield 0, whole, unit
    if rest:
        yield whole * unit, 1, rest


def _windows(memory: Array, start: int, view: View) -> Iterator[tuple[Array, Any]]:
    """Four-dimensional arrays over `memory`, each with the rows and columns of the matrix that it covers."""
    size = view.dtype.bits // 8
    kind = np.dtype(f"u{size}")
    strides = tuple(size * stride for stride in (view.band_stride, view.row_stride, view.group_stride, 1))
    for row, bands, height in _cuts(view.rows, FRACTAL_ROWS if view.band_stride else view.rows):
        for col, groups, width in _cuts(view.cols, view.group or view.cols):
            window = np.ndarray(
                (bands, height, groups, width), kind, memory.data, start + size * view.offset(row, col), strides
            )
            yield window, np.s_[row : row + bands * height, col : col + groups * width]


def _as_bytes(view: View) -> View:
    """A 4-bit view, two elements at a time."""
    halves = {
        name: (getattr(view, name) + 1) // 2 for name in ("cols", "row_stride", "group", "group_stride", "band_stride")
    }
    return replace(view, dtype=UINT8, **halves)


def read_codes(memory: Array, start: int, view: View) -> Array:
    """A new rows x cols array. `start` is where the view's address lies in `memory`."""
    if view.first_col:
        whole_groups = replace(view, cols=view.cols + view.first_col, first_col=0)
        return read_codes(memory, start, whole_groups)[:, view.first_col :]
    if view.dtype.bits == 4:
        packed = read_codes(memory, start, _as_bytes(view))
        nibbles = np.stack([packed & 0xF, packed >> 4], axis=-1).reshape(view.rows, -1)
        return nibbles[:, : view.cols].view(storage(view.dtype))
    codes = np.empty((view.rows, view.cols), f"u{view.dtype.bits // 8}")
    for window, cells in _windows(memory, start, view):
        codes[cells].reshape(window.shape)[...] = window
    return codes.view(storage(view.dtype))


def write_codes(memory: Array, start: int, view: View, codes: Array) -> None:
    if view.dtype.bits == 4:
        nibbles = np.pad(codes.view(np.uint8) & 0xF, ((0, 0), (0, view.cols % 2)))
        write_codes(memory, start, _as_bytes(view), nibbles[:, ::2] | nibbles[:, 1::2] << 4)
        return
    for window, cells in _windows(memory, start, view):
        window[...] = codes[cells].view(window.dtype).reshape(window.shape)
