"""Where each element of an Mmad's operand came from, found by running the cube's copies on tags in place of values."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Move
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.lazy import ArrayWindow

_UNWRITTEN, _UNKNOWN = -1, -2


class ByteSpan(Struct, frozen=True, gc=False):
    """The bytes of a local buffer from the first that is touched to the last."""

    space: Space
    start: int
    end: int

    @staticmethod
    def of(*views: View) -> "ByteSpan":
        ends = (view.address + view.span_bytes for view in views)
        return ByteSpan(views[0].space, min(view.address for view in views), max(ends))

    def meets(self, other: "ByteSpan") -> bool:
        return self.start < other.end and other.start < self.end and self.space is other.space

    def holds(self, other: "ByteSpan") -> bool:
        return self.start <= other.start and other.end <= self.end and self.space is other.space


def is_copy(move: Move) -> bool:
    """Whether it only puts elements somewhere else. A field that is not named here makes it more than that."""
    bare = Move(move.pipe, move.dst, move.src, move.where, move.transpose, move.count, move.dst_step, move.src_step)
    return move.dst.dtype is move.src.dtype and move == replace(bare, pieces=move.pieces)


def is_traceable(view: View) -> bool:
    """4-bit elements are moved in pairs, so they have to lie in pairs."""
    sizes = view.cols, view.row_stride, view.group, view.group_stride, view.band_stride, view.first_col
    return (
        min(sizes) >= 0 and view.address * 8 % view.dtype.bits == 0 and not any(n * view.dtype.bits % 8 for n in sizes)
    )


def is_traceable_in(view: View, chip: Chip) -> bool:
    """It is traceable, and if it is in a local buffer it stays inside that."""
    inside = view.space is Space.GM or 0 <= view.address <= chip.reach(view.space) - view.span_bytes
    return inside and is_traceable(view)


def _places(view: View, start: int = 0) -> Array:
    """Each element's distance from the byte `start`, in elements."""
    rows, cols = np.arange(view.rows)[:, None], np.arange(view.cols)
    return np.asarray(view.offset(rows, cols) + (view.address - start) * 8 // view.dtype.bits)  # type: ignore[arg-type]


class Copy:
    """One matrix from global memory, or the Moves that follow each other from L1 into one L0 buffer."""

    def __init__(self, moves: tuple[Move, ...]) -> None:
        self.moves = moves
        self.dtype = moves[0].dst.dtype
        targets, sources = zip(*(pair for move in moves for pair in move.matrices()))
        self.targets: frozenset[View] = frozenset(targets)
        self.writes = ByteSpan.of(*targets)
        self.reads = None if sources[0].space is Space.GM else ByteSpan.of(*sources)
        self.dense = bool((_tags(self) != _UNWRITTEN).all())

    def hides(self, earlier: "Copy") -> bool:
        """Whether it overwrites all that `earlier` wrote."""
        return (self.dense and self.writes.holds(earlier.writes)) or self.targets == earlier.targets

    def sources(self, places: Array) -> Array | None:
        """The tags that it leaves at these elements of its buffer, if it leaves one at each."""
        tags, offsets = _tags(self), places - self.writes.start * 8 // self.dtype.bits
        if offsets.min() < 0 or offsets.max() >= len(tags):
            return None
        found = tags.take(offsets)
        return found if found.min() >= 0 else None


@lru_cache(maxsize=32)
def _tags(copy: Copy) -> Array:
    """For each element of its span, the source's place in L1, or its number in the matrix from global memory."""
    tags = np.full((copy.writes.end - copy.writes.start) * 8 // copy.dtype.bits, _UNWRITTEN, np.int32)
    for move in copy.moves:
        for dst, src in move.matrices():
            moved = _places(src) if copy.reads else np.arange(src.rows * src.cols).reshape(src.rows, src.cols)
            moved = moved.T if move.transpose else moved
            if moved.shape[1] < dst.cols:
                moved = np.pad(moved, ((0, 0), (0, dst.cols - moved.shape[1])), constant_values=_UNKNOWN)
            places = _places(dst, copy.writes.start)
            tags[places] = moved
            if (tags.take(places) != moved).any():  # elements share a place
                tags[places] = _UNKNOWN
    return tags


class Rectangle(NamedTuple):
    """An operand that lies in a matrix as it is, or transposed. `row` and `col` are the operand's own."""

    row: int
    col: int
    transposed: bool

    def of(self, matrix: ArrayWindow) -> ArrayWindow:
        return (matrix.flipped() if self.transposed else matrix).moved(self.row, self.col)


class Scattered(NamedTuple):
    """An operand whose elements lie anywhere in a matrix, as they do after a wrong stride."""

    numbers: Array
    rows: int
    cols: int

    def of(self, matrix: ArrayWindow) -> ArrayWindow:
        return ArrayWindow(matrix.values(self.rows, self.cols).take(self.numbers), 0, 0)


@lru_cache(maxsize=32)
def _in_l1(operand: View, split: Copy) -> Array | None:
    return split.sources(_places(operand)) if operand.dtype is split.dtype and is_traceable(operand) else None


@lru_cache(maxsize=1024)
def span_in_l1(operand: View, split: Copy) -> ByteSpan | None:
    """Where a copy from L1 took the operand from, if it brought all of it."""
    if (places := _in_l1(operand, split)) is None:
        return None
    return ByteSpan(Space.L1, int(places.min()) * split.dtype.bits // 8, split.dtype.bytes_of(int(places.max()) + 1))


@lru_cache(maxsize=1024)
def locate(operand: View, split: Copy | None, load: Copy) -> Rectangle | Scattered | None:
    """The operand in the matrix that `load` read, if it is all there. Without a `split` the load went into L0."""
    if operand.dtype is not load.dtype or not is_traceable(operand):
        return None
    places = _in_l1(operand, split) if split else _places(operand)
    if places is None or (numbers := load.sources(places)) is None:
        return None
    matrix = load.moves[0].src
    row, col = divmod(int(numbers[0, 0]), matrix.cols)
    for found, rectangle in ((numbers, Rectangle(row, col, False)), (numbers.T, Rectangle(col, row, True))):
        rows, cols = found.shape
        expected = np.arange(row, row + rows)[:, None] * matrix.cols + np.arange(col, col + cols)
        if col + cols <= matrix.cols and (found == expected).all():
            return rectangle
    return Scattered(numbers, matrix.rows, matrix.cols)
