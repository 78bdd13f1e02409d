"""Matrices that are not worked out until someone needs their values."""

from typing import Any

import numpy as np
from msgspec import Struct

from ascend_sim.numerics.formats import Array

EXACT_INT8_K = 1024
"""float32 sums this many int8 products without rounding."""


class ArrayWindow(Struct, frozen=True, gc=False):
    """Part of an array of values that never changes, so a copy of it costs nothing."""

    array: Array
    row: int
    col: int
    transposed: bool = False

    def moved(self, rows: int, cols: int) -> "ArrayWindow":
        if self.transposed:
            return ArrayWindow(self.array, self.row + cols, self.col + rows, True)
        return ArrayWindow(self.array, self.row + rows, self.col + cols)

    def follows(self, other: "ArrayWindow", cols: int) -> bool:
        """Whether it starts where `cols` columns of `other` end."""
        step = self.row - other.row, self.col - other.col
        alike = self.array is other.array and self.transposed == other.transposed
        return alike and step == ((cols, 0) if self.transposed else (0, cols))

    def flipped(self) -> "ArrayWindow":
        return ArrayWindow(self.array, self.row, self.col, not self.transposed)

    def values(self, rows: int, cols: int) -> Array:
        if self.transposed:
            return self.array[self.row : self.row + cols, self.col : self.col + rows].T
        return self.array[self.row : self.row + rows, self.col : self.col + cols]


class Sum:
    """An accumulator, and the products not yet added to it. Those that continue along K become one BLAS call."""

    __slots__ = ("_a", "_b", "_k", "_total", "integer", "m", "n")
    _a: ArrayWindow
    _b: ArrayWindow

    def __init__(self, m: int, n: int, integer: bool, start: Array | None) -> None:
        self.m, self.n, self.integer = m, n, integer
        self._total = start
        self._k = 0

    def add(self, a: ArrayWindow, b: ArrayWindow, k: int) -> None:
        """Add a (m x k) times the transpose of b (n x k)."""
        if self._k:
            if a.follows(self._a, self._k) and b.follows(self._b, self._k):
                self._k += k
                return
            self.settle()
        self._a, self._b, self._k = a, b, k

    def settle(self, step: int = 0) -> Array:
        """The accumulator's values. With a `step`, it is rounded after that much of K, as the cube does."""
        if self._k:
            a, b, k = self._a.values(self.m, self._k), self._b.values(self.n, self._k), self._k
            self._k = 0
            wide: Any = np.float64 if step else np.float32
            kept = np.int32 if self.integer else np.float32
            step = EXACT_INT8_K if self.integer else step or k
            for at in range(0, k, step):
                left, right = (each[:, at : at + step].astype(wide, copy=False) for each in (a, b))
                product = left @ right.T
                product = product.astype(np.int64) if self.integer else product
                total = product if self._total is None else self._total + product
                self._total = (np.clip(total, -(2**31), 2**31 - 1) if self.integer else total).astype(kept, copy=False)
        assert self._total is not None
        return self._total
