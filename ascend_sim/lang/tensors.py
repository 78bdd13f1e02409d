"""Typed pointers into global and local memory, and the matrices they can be seen as."""

from enum import Enum
from typing import Self

from ascend_sim.hardware.dtypes import FLOAT32, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_up
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.recorder import active, fault


class TPosition(Enum):
    GM = "GM"
    A1 = "A1"
    A2 = "A2"
    B1 = "B1"
    B2 = "B2"
    C1 = "C1"
    C2 = "C2"
    CO1 = "CO1"
    CO2 = "CO2"
    VECIN = "VECIN"
    VECOUT = "VECOUT"
    VECCALC = "VECCALC"
    C2PIPE2GM = "C2PIPE2GM"
    TSCM = "TSCM"

    @property
    def space(self) -> Space:
        """The buffer behind this position on the chip being recorded."""
        if not active().chip.has_fixpipe and self.name in _SPACES_WITHOUT_FIXPIPE:
            return _SPACES_WITHOUT_FIXPIPE[self.name]
        return _SPACES[self.name]


_SPACES = {
    "GM": Space.GM, "A1": Space.L1, "B1": Space.L1, "C1": Space.L1, "TSCM": Space.L1, "A2": Space.L0A,
    "B2": Space.L0B, "C2": Space.BT, "CO1": Space.L0C, "CO2": Space.GM, "C2PIPE2GM": Space.FB,
    "VECIN": Space.UB, "VECOUT": Space.UB, "VECCALC": Space.UB,
}  # fmt: skip
_SPACES_WITHOUT_FIXPIPE = {"C1": Space.UB, "C2": Space.L0C, "CO2": Space.UB}


class Tensor:
    __slots__ = ("address", "base", "bypass_l2", "dtype", "owner", "scope", "shares_bank", "size_bytes", "space")

    def __init__(self, space: Space, address: int, dtype: DType, size_bytes: int = 0) -> None:
        self.space = space
        self.address = address
        self.dtype = dtype
        self.size_bytes = size_bytes
        self.base = 0
        self.scope: object = None
        self.bypass_l2 = False
        self.shares_bank = False
        self.owner = OWN_CORE

    def shifted(self, offset_bytes: int) -> Self:
        other = object.__new__(type(self))
        other.space = self.space
        other.address = self.address + offset_bytes
        other.dtype = self.dtype
        other.size_bytes = self.size_bytes and self.size_bytes - offset_bytes
        other.base = self.base
        other.scope = self.scope
        other.bypass_l2 = self.bypass_l2
        other.shares_bank = self.shares_bank
        other.owner = self.owner
        return other

    def __add__(self, elements: int) -> Self:
        return self.shifted(int(elements) * self.dtype.bits // 8)

    def __getitem__(self, start: slice | int) -> Self:
        """`t[i:]`, or C++'s `t[i]`: the tensor from element i on."""
        return self + ((start.start or 0) if isinstance(start, slice) else start)

    def reinterpret_cast(self, dtype: DType) -> Self:
        other = self.shifted(0)
        other.dtype = dtype
        return other

    def get_size(self) -> int:
        return self.size_bytes * 8 // self.dtype.bits

    def view(
        self,
        rows: int,
        cols: int,
        row_stride: int,
        group: int = 0,
        group_stride: int = 0,
        band_stride: int = 0,
        first_col: int = 0,
    ) -> View:
        if self.base and self.scope is not active().scope:
            fault("invalid_loop", "this tensor belongs to another repeat or template; pass it in to this one")
        return View(
            self.space, self.address, self.dtype, rows, cols, row_stride, group, group_stride, band_stride,
            first_col, self.base, self.bypass_l2, self.shares_bank, self.owner,
        )  # fmt: skip

    def nd(self, rows: int, cols: int, pitch: int | None = None) -> View:
        """Row by row."""
        return self.view(rows, cols, cols if pitch is None else pitch)

    def nz(self, rows: int, cols: int, stored_rows: int = 0, group: int = 0, row: int = 0, col: int = 0) -> View:
        """The part from (`row`, `col`) of a matrix stored as columns of fractals, `stored_rows` high."""
        group = group or (FRACTAL_ROWS if self.space is Space.L0C else self.dtype.c0)
        group_stride = (stored_rows or round_up(rows, FRACTAL_ROWS)) * group
        start = self + (col // group * group_stride + row * group) if row or col else self
        return start.view(rows, cols, group, group, group_stride, 0, col % group)

    def zz(self, rows: int, cols: int, stored_cols: int = 0) -> View:
        """Rows of fractals."""
        c0 = self.dtype.c0
        return self.view(rows, cols, c0, c0, FRACTAL_ROWS * c0, FRACTAL_ROWS * (stored_cols or round_up(cols, c0)))


class GlobalAddress(Tensor):
    """A kernel's pointer argument. It adds in elements."""

    __slots__ = ()

    def __init__(self, address: int = 0, dtype: DType = UINT8, size_bytes: int = 0) -> None:
        super().__init__(Space.GM, address, dtype, size_bytes)


class GlobalTensor(GlobalAddress):
    __slots__ = ()

    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: int | None = None) -> None:
        self.address, self.dtype, self.base, self.scope = buffer.address, buffer.dtype, buffer.base, buffer.scope
        self.size_bytes = buffer.size_bytes if buffer_size is None else self.dtype.bytes_of(buffer_size)


class LocalTensor(Tensor):
    __slots__ = ()

    def __init__(
        self, dtype: DType = FLOAT32, pos: TPosition | Space = TPosition.VECIN, addr: int = 0, tile_size: int = 0
    ) -> None:
        super().__init__(pos if isinstance(pos, Space) else pos.space, addr, dtype, dtype.bytes_of(tile_size))
