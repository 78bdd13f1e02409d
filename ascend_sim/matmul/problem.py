"""What is multiplied, and how its operands lie in memory."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import E8M0, MX_GROUP, MX_K_UNIT, SCALE_PAIR, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

QUANT_WORD_BYTES = 8
SPARSE_K_PER_VALUE = 2
SPARSE_K_PER_INDEX_BYTE = 8


class Layout(Struct, frozen=True, cache_hash=True):
    """How a matrix is stored. Its axes are `outer` (M for A and C, N for B) and `k` (N for C)."""

    dtype: DType
    pitch: int
    """Elements from one stored row to the next; stored rows if `group` is set."""
    k_rows: bool = False
    """The stored rows run along K: a transposed A, a plain B, a column-major C."""
    group: int = 0
    """Columns in a fractal for NZ; 0 for ND."""
    bypass_l2: bool = False
    flat: bool = False
    """One row that stays a plain vector in L1 and L0A, for GEMV."""
    placed: bool = False
    """It lies padded in L1, or for C in L0C, and the tile loop does not move it."""
    banded: bool = False
    """MX scales in NZ: bands of 16 rows, each a row of fractals. `pitch` is then the stored columns."""
    k_per_column: int = 1
    """Elements of K that a stored column stands for: above 1 in a sparse B and its index."""
    constant: float | None = None
    """The value of every element, for an operand that is not in memory at all."""
    page_rows: int = 0
    """If it lies in pages, the stored rows of each. A page is a copy of its own."""

    @property
    def scales(self) -> bool:
        return self.dtype is E8M0

    def stored(self, outer: int, k: int) -> tuple[int, int]:
        """Rows and columns, or a row and a column. Scales count K in groups, and always by columns."""
        if self.dtype is E8M0:
            return outer, round_up(ceil_div(k, MX_GROUP), SCALE_PAIR)
        return (k, outer) if self.k_rows else (outer, -(-k // self.k_per_column))

    def offset_bytes(self, outer: int, k: int) -> int:
        """To the corner of a block, which in NZ must start a column of fractals."""
        row, col = self.stored(outer, k)
        if self.banded:
            return (row - row % FRACTAL_ROWS) * self.pitch + row % FRACTAL_ROWS * SCALE_PAIR + col * FRACTAL_ROWS
        return (col * self.pitch + row * self.group if self.group else row * self.pitch + col) * self.dtype.bits // 8

    def view(self, origin: Tensor, outer: int, k: int) -> View:
        """The block of this size that starts at `origin`."""
        tensor = origin.reinterpret_cast(self.dtype)
        tensor.bypass_l2 = self.bypass_l2
        rows, cols = self.stored(outer, k)
        if self.banded:
            return tensor.view(rows, cols, SCALE_PAIR, SCALE_PAIR, FRACTAL_ROWS * SCALE_PAIR, FRACTAL_ROWS * self.pitch)
        return tensor.nz(rows, cols, self.pitch, self.group) if self.group else tensor.nd(rows, cols, self.pitch)

    def copied_view(self, origin: Tensor, outer: int, k: int) -> View:
        """As `view`, for a copy that keeps the layout: a band is one row."""
        if not self.banded:
            return self.view(origin, outer, k)
        rows, cols = self.stored(outer, k)
        bands = ceil_div(rows, FRACTAL_ROWS)
        return origin.reinterpret_cast(self.dtype).nd(bands, FRACTAL_ROWS * cols, FRACTAL_ROWS * self.pitch)

    def elements(self, outer: int, k: int) -> int:
        """Memory that a whole matrix takes."""
        rows, cols = self.stored(outer, k)
        if self.banded:
            return round_up(rows, FRACTAL_ROWS) * self.pitch
        return round_up(cols, self.group) * self.pitch if self.group else rows * self.pitch

    def in_l1(self, outer: int, k: int) -> "Layout":
        """The layout of a block once it is in L1."""
        rows, cols = self.stored(outer, k)
        if self.banded:
            return Layout(self.dtype, cols, banded=True)
        if self.flat:
            return Layout(self.dtype, round_up(k, self.dtype.c0), flat=True)
        if self.scales:
            return Layout(self.dtype, round_up(rows, FRACTAL_ROWS), group=SCALE_PAIR)
        # Narrow types are transposed in squares, so their K rows are padded to a square's side.
        unit = max(FRACTAL_ROWS, self.dtype.c0) if self.k_rows else FRACTAL_ROWS
        group = self.group if self.k_per_column == SPARSE_K_PER_INDEX_BYTE else self.dtype.c0
        return Layout(self.dtype, round_up(rows, unit), self.k_rows, group, k_per_column=self.k_per_column)

    def placed_in_l1(self, outer: int, k: int) -> "Layout":
        return replace(self.in_l1(outer, k), placed=True)

    def l1_bytes(self, outer: int, k: int) -> int:
        return self.dtype.bytes_of(self.in_l1(outer, k).elements(1 if self.flat else outer, k))

    def of_scales(self, outer: int, k: int) -> "Layout":
        """The layout of the MX scales of a whole matrix: (outer, P, 2), or (P, outer, 2) if K is its rows."""
        if self.k_rows:
            return Layout(E8M0, outer, group=SCALE_PAIR)
        return Layout(E8M0, round_up(ceil_div(k, MX_GROUP), SCALE_PAIR))


def dense(dtype: DType, outer: int, k: int, k_rows: bool = False, nz: bool = False) -> Layout:
    """The layout of a matrix with nothing between its rows."""
    rows, cols = (k, outer) if k_rows else (outer, k)
    if nz:
        return Layout(dtype, round_up(rows, FRACTAL_ROWS), k_rows, dtype.c0)
    return Layout(dtype, cols, k_rows)


def sparse_index_layout(n: int) -> Layout:
    """Of the index of a whole sparse B, which is NZ with fractals a quarter as wide as B's."""
    group = UINT8.c0 * SPARSE_K_PER_VALUE // SPARSE_K_PER_INDEX_BYTE
    return Layout(UINT8, round_up(n, FRACTAL_ROWS), group=group, k_per_column=SPARSE_K_PER_INDEX_BYTE)


def layout_in_format(form: str, dtype: DType, outer: int, k: int, k_rows: bool = False, least_group: int = 0) -> Layout:
    """The layout of a whole matrix in one of the vendor's formats. An NZ fractal has `least_group` columns or more."""
    layout = dense(dtype, outer, k, k_rows != (form == "COLUMN_MAJOR"), form == "NZ")
    pitch = round_up(layout.pitch, dtype.c0) if form == "ND_ALIGN" else layout.pitch
    return Layout(dtype, pitch, layout.k_rows, layout.group and max(layout.group, least_group), flat=form == "VECTOR")


class Problem(Struct, frozen=True, cache_hash=True):
    m: int
    n: int
    k: int
    a: Layout
    b: Layout
    c: Layout
    bias: DType | None = None
    quant: Literal["scalar", "per_column"] | None = None
    """Which quant words the way out of L0C takes."""
    companions: tuple[Layout, ...] = ()
    """The MX scales of A and B, if they do not lie as their data does; or the index of a sparse B."""

    @property
    def own_l0c(self) -> bool:
        """If not, the caller names an accumulator for each tile, and empties it."""
        return not self.c.placed

    @property
    def accumulator(self) -> DType:
        return self.a.dtype.accumulator

    @property
    def block_scaled(self) -> bool:
        return self.a.dtype.block_scaled

    @property
    def k_unit(self) -> int:
        """Elements of K in one fractal of the cube."""
        return MX_K_UNIT if self.block_scaled else self.a.dtype.c0 * self.b.k_per_column

    @property
    def inputs(self) -> tuple[Layout, ...]:
        """A, B and, for MX, their scales; for a sparse B, its index."""
        if self.companions:
            return self.a, self.b, *self.companions
        if self.block_scaled:
            return self.a, self.b, self.a.of_scales(self.m, self.k), self.b.of_scales(self.n, self.k)
        return self.a, self.b
