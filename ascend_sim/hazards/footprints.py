"""The exact bytes that a view touches, wherever it is placed."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property, lru_cache
from operator import attrgetter, sub
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Space
from ascend_sim.isa.view import View

ViewLayout = tuple[Any, ...]
layout_of = attrgetter("dtype", "rows", "cols", "row_stride", "group", "group_stride", "band_stride", "first_col")
"""The fields of a view from `dtype` on that decide its footprint."""


class Overlap(NamedTuple):
    start: int
    end: int
    size_bytes: int
    """Fewer than `end - start` where the bytes are strided."""


def _merged(runs: Iterable[tuple[int, int]]) -> tuple[list[int], list[int]]:
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(runs):
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
    return starts, ends


class Footprint:
    """Sorted runs of bytes that do not touch, counted from the view's address."""

    def __init__(self, view: View, mask: int | None) -> None:
        self._view = view
        self.element_bytes = view.dtype.sizeof()
        self.columns = slice(None) if mask is None else [col for col in range(view.cols) if mask >> col & 1]
        """Those that the mask selects."""
        runs: Iterable[tuple[int, int]] = view.runs() if view.rows > 0 and view.cols > 0 else ()
        if mask is not None:
            runs = ((start, start + self.element_bytes) for start in self.elements[:, self.columns].ravel().tolist())
        self.starts, self.ends = _merged(runs)
        self.start, self.end = (self.starts[0], self.ends[-1]) if self.starts else (0, 0)
        self.dense = len(self.starts) == 1
        lengths, pitches = set(map(sub, self.ends, self.starts)), set(map(sub, self.starts[1:], self.starts))
        self.pitch = pitches.pop() if len(lengths) == len(pitches) == 1 else 0
        """From one run to the next, if they are equal and evenly spaced."""

    def meets(self, other: "Footprint", distance: int) -> bool:
        """Whether they share a byte when `other` lies `distance` past this one, given that their spans overlap."""
        if self.dense or other.dense:
            strided, run, distance = (other, self, -distance) if self.dense else (self, other, distance)
            return strided.starts[bisect_right(strided.ends, run.start + distance)] < run.end + distance
        if not self.pitch or self.pitch != other.pitch:
            return overlap(self, other, distance) is not None
        # Run j of the other meets run i of this one for the values of i - j between these two.
        lowest = (other.start + distance - self.ends[0]) // self.pitch + 1
        highest = (other.ends[0] + distance - self.start - 1) // self.pitch
        return max(lowest, 1 - len(other.starts)) <= min(highest, len(self.starts) - 1)

    @cached_property
    def elements(self) -> NDArray[np.intp]:
        """The first byte of each element, as a matrix."""
        view = self._view
        rows = np.array([view.offset(row, 0) for row in range(view.rows)], np.intp)
        cols = np.array([view.offset(0, col) for col in range(view.cols)], np.intp)
        return (rows[:, None] + (cols - view.offset(0, 0))) * view.dtype.bits // 8

    @cached_property
    def repeats(self) -> bool:
        """Whether some bytes stand for several elements, as in a broadcast."""
        return sum(self.ends) - sum(self.starts) < self._view.dtype.bytes_of(self.elements[:, self.columns].size)

    @cached_property
    def index(self) -> slice | NDArray[np.intp]:
        """Selects these bytes from an array that begins at `start`."""
        if self.dense:
            return slice(0, self.end - self.start)
        return np.concatenate([np.arange(start, end) for start, end in zip(self.starts, self.ends)]) - self.start


@lru_cache(maxsize=2048)
def footprint(layout: ViewLayout, mask: int | None = None) -> Footprint:
    """`layout` is `layout_of(view)`; bit c of `mask` selects column c."""
    return Footprint(View(Space.GM, 0, *layout), mask)


def contiguous(size_bytes: int) -> ViewLayout:
    return layout_of(View(Space.GM, 0, UINT8, 1, size_bytes, size_bytes))


@lru_cache(maxsize=16384)
def overlap(first: Footprint, second: Footprint, distance: int) -> Overlap | None:
    """The bytes that both touch when `second` lies `distance` past `first`, counted from the address of `first`."""
    shared = []
    for start, end in zip(second.starts, second.ends):
        start, end = start + distance, end + distance
        index = bisect_right(first.ends, start)
        while index < len(first.starts) and first.starts[index] < end:
            shared.append((max(start, first.starts[index]), min(end, first.ends[index])))
            index += 1
    return Overlap(shared[0][0], shared[-1][1], sum(end - start for start, end in shared)) if shared else None
