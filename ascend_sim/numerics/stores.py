"""Which bytes of the caller's own arrays the kernels have stored to."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.strided import write_codes


def _bounds(array: Array) -> tuple[int, int]:
    reach = [(length - 1) * stride for length, stride in zip(array.shape, array.strides)]
    start = array.ctypes.data
    return start + sum(min(0, each) for each in reach), start + sum(max(0, each) for each in reach) + array.itemsize


class StoreWatch:
    def __init__(self) -> None:
        self._marks: dict[int, tuple[Array, Array]] = {}
        """By identity: a tensor's bytes, which so stay where they are, and a mark for each."""
        self.any_stored = False

    def bound(self, memory: Array) -> None:
        self._marks[id(memory)] = memory, np.zeros(len(memory), np.uint8)

    def stored(self, memory: Array, start: int, view: View, codes: Array, count: int, step: int) -> None:
        self.any_stored = True
        if known := self._marks.get(id(memory)):
            ones = np.full(codes.nbytes, 0xFF, np.uint8).view(codes.dtype).reshape(codes.shape)
            write_codes(known[1], start, view, ones, count, step)

    def written(self, array: Array) -> Array | None:
        """For each element, whether a kernel stored to it. None if it is no kernel's tensor, nor a copy of one."""
        if (marks := self._in_place(array)) is not None:
            return marks
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        equal = [memory for memory, _ in self._marks.values() if np.array_equal(memory, content)]
        twins = [np.asarray(self._in_place(each.view(array.dtype).reshape(array.shape))) for each in equal]
        return np.asarray(np.any(twins, axis=0)) if twins else None

    def _in_place(self, array: Array) -> Array | None:
        low, high = _bounds(array)
        marks, given = np.zeros(high - low, np.bool_), False
        for memory, own in self._marks.values():
            start = memory.ctypes.data
            if (first := max(low, start)) < (end := min(high, start + len(memory))):
                marks[first - low : end - low] |= own[first - start : end - start] != 0
                given = True
        return as_strided(marks[array.ctypes.data - low :], array.shape, array.strides) if given else None


current_watch: ContextVar[StoreWatch | None] = ContextVar("store_watch", default=None)


@contextmanager
def watching_stores() -> Iterator[StoreWatch]:
    token = current_watch.set(watch := StoreWatch())
    try:
        yield watch
    finally:
        current_watch.reset(token)
