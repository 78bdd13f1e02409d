"""A matrix laid over memory: the one way an instruction names the data it touches."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div

OWN_CORE = -1
CUBE_CORE = 2
"""With 0 and 1 for the two vector cores, the values of `View.owner`."""


class View(Struct, frozen=True, gc=False, cache_hash=True):
    """Element (r, c) lies this many elements past `address`:

        (r // 16) * band_stride + (r % 16) * row_stride + (c // group) * group_stride + c % group

    ND, Nz, Zz, strided bursts, vector repeats and broadcasts are all this formula.
    """

    space: Space
    address: int
    """Bytes. In global memory it counts from the enclosing Call's or Repeat's base number `base`."""
    dtype: DType
    rows: int
    cols: int
    row_stride: int
    group: int = 0
    """0: each row is one contiguous run."""
    group_stride: int = 0
    band_stride: int = 0
    """0: rows simply continue, 16 * row_stride."""
    first_col: int = 0
    """Where column 0 lies inside its group, for a source that starts in mid-fractal."""
    base: int = 0
    """0: `address` is absolute."""
    bypass_l2: bool = False
    shares_bank: bool = False
    """In L1: another stage of the same queue is filled through this one's bank."""
    owner: int = OWN_CORE
    """Whose local buffer, on chips with paths between a cube core and its vector cores."""

    @property
    def size_bytes(self) -> int:
        return self.dtype.bytes_of(self.rows * self.cols)

    def offset(self, row: int, col: int) -> int:
        """Elements from `address` to an element."""
        band, row = divmod(row, FRACTAL_ROWS) if self.band_stride else (0, row)
        group, col = divmod(col + self.first_col, self.group) if self.group else (0, col)
        return band * self.band_stride + row * self.row_stride + group * self.group_stride + col

    def part(self, row: int, col: int, rows: int, cols: int) -> "View":
        """At most `rows` x `cols` of it, from an element at the start of a band and of a group."""
        address = self.address + self.dtype.bytes_of(self.offset(row, col))
        return replace(self, address=address, rows=min(rows, self.rows - row), cols=min(cols, self.cols - col))

    @property
    def span_bytes(self) -> int:
        """From `address` to the end of the farthest element."""
        if self.rows == 1 and not self.group:
            return self.dtype.bytes_of(self.first_col + self.cols)
        rows, cols = {self.rows - 1}, {self.cols - 1}
        # With overlapping strides the farthest element closes the last whole band or group.
        if self.band_stride and self.rows > FRACTAL_ROWS:
            rows.add(self.rows // FRACTAL_ROWS * FRACTAL_ROWS - 1)
        if self.group and (whole := (self.cols + self.first_col) // self.group * self.group):
            cols.add(whole - self.first_col - 1)
        return self.dtype.bytes_of(max(self.offset(row, col) for row in rows for col in cols) + 1)

    def overlaps(self, other: "View") -> bool:
        """Whether their spans meet. Strided views may still share no byte."""
        meet = self.address < other.address + other.span_bytes and other.address < self.address + self.span_bytes
        return meet and self.space is other.space

    def bursts(self) -> tuple[int, int, int]:
        """The view as memory sees it: (runs, bytes in each, bytes from one start to the next).

        Exact for rows and for columns of fractals, which is all that global memory holds.
        """
        size = self.dtype.bytes_of
        if self.group and self.cols > self.group:
            runs, length, pitch = ceil_div(self.cols, self.group), self.rows * self.group, self.group_stride
        else:
            runs, length, pitch = self.rows, self.group or self.cols, self.row_stride
        if runs == 1 or length == pitch:
            return 1, size(runs * length), size(runs * length)
        return runs, size(length), size(pitch)

    def runs(self) -> Iterator[tuple[int, int]]:
        """The exact bytes touched, as (start, end) counted from `address`. Runs may touch or overlap."""
        group = self.group or self.cols
        height = FRACTAL_ROWS if self.band_stride else self.rows
        for row in range(0, self.rows, height):
            rows = min(height, self.rows - row)
            for edge in range(-self.first_col, self.cols, group):
                col = max(edge, 0)
                width = min(edge + group, self.cols) - col
                start = self.offset(row, col)
                count, length = (1, rows * width) if width == self.row_stride else (rows, width)
                for index in range(count if self.row_stride else 1):
                    first = start + index * self.row_stride
                    yield first * self.dtype.bits // 8, self.dtype.bytes_of(first + length)
