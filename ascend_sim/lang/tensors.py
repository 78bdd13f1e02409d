"""Typed pointers into global and local memory, and the matrices they can be seen as."""

from collections.abc import Container
from enum import Enum, IntEnum
from typing import Any, Self

from msgspec import Struct

from ascend_sim.hardware.dtypes import FLOAT32, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_up
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.faults import fault, lacking, report, require, unsupported
from ascend_sim.lang.recorder import active
from ascend_sim.lang.shapes import ShapeInfo
from ascend_sim.lang.typed_numbers import typed
from ascend_sim.lang.values import read_values, write_value

LOCAL_ADDRESS_MASK = 0xFFFFFFFF
"""Of what `GetPhyAddr` gives in C++, the part within the buffer."""
_new = object.__new__


class TPosition(Enum):
    """What a tensor is for, which decides the buffer that it lies in."""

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
    LCM = "VECCALC"
    C2PIPE2GM = "C2PIPE2GM"
    TSCM = "TSCM"
    MAX = "MAX"

    @property
    def space(self) -> Space:
        """The buffer behind this position on the chip being recorded."""
        if self is TPosition.MAX:
            fault("out_of_range", "TPosition.MAX is no buffer; give a position such as VECIN or A1")
        if not active().chip.has_fixpipe and self.name in _SPACES_WITHOUT_FIXPIPE:
            return _SPACES_WITHOUT_FIXPIPE[self.name]
        return _SPACES[self.name]


_SPACES = {
    "GM": Space.GM, "A1": Space.L1, "B1": Space.L1, "C1": Space.L1, "TSCM": Space.L1, "A2": Space.L0A,
    "B2": Space.L0B, "C2": Space.BT, "CO1": Space.L0C, "CO2": Space.GM, "C2PIPE2GM": Space.FB,
    "VECIN": Space.UB, "VECOUT": Space.UB, "VECCALC": Space.UB,
}  # fmt: skip
_SPACES_WITHOUT_FIXPIPE = {"C1": Space.UB, "C2": Space.L0C, "CO2": Space.UB}


class CacheMode(IntEnum):
    """How global memory is reached: through L2, or with DISABLE past it."""

    CACHE_MODE_NORMAL = 0
    CACHE_MODE_DISABLE = 1
    CACHE_MODE_LAST = 2
    CACHE_MODE_PERSISTENT = 4


class CacheRwMode(IntEnum):
    """Which transfers a cache hint is for."""

    READ = 1
    WRITE = 2
    RW = 3


class Origin(Struct, frozen=True):
    """Where a local tensor came from."""

    position: TPosition
    holder: str = ""
    end: int = 0
    """The address at which its holder's buffer ends, or it does if it was placed by hand; 0 if unknown."""
    buffer: int = 0
    free: Container[int] = ()
    """The buffers that its queue has free at the moment."""
    overflow: Finding | None = None
    """The fault of touching it, if it was reserved past the end of its memory."""


class _Shapes(dict[tuple[Space, int], ShapeInfo]):
    """A block's, by buffer and address."""


class Tensor:
    """A pointer with a type. `address` counts bytes, and a `size_bytes` of 0 means unknown. It adds in elements."""

    __slots__ = (
        "address", "base", "bypass_l2", "dtype", "origin", "owner", "scope", "shares_bank", "size_bytes", "space",
    )  # fmt: skip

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
        self.origin: Origin | None = None

    def shifted(self, offset_bytes: int, dtype: DType | None = None) -> Self:
        """A copy that starts `offset_bytes` further on, and has another `dtype` if one is given."""
        other = _new(type(self))
        other.space = self.space
        other.address = self.address + offset_bytes
        other.dtype = dtype or self.dtype
        other.size_bytes = self.size_bytes and self.size_bytes - offset_bytes
        other.base = self.base
        other.scope = self.scope
        other.bypass_l2 = self.bypass_l2
        other.shares_bank = self.shares_bank
        other.owner = self.owner
        other.origin = self.origin
        return other

    def __add__(self, elements: int) -> Self:
        return self.shifted(int(elements) * self.dtype.bits // 8)

    def __getitem__(self, start: slice | int) -> Self:
        """`t[i:]`, or C++'s `t[i]`: the tensor from element i on."""
        elements: Any = (start.start or 0) if type(start) is slice else start
        return self.shifted((elements if type(elements) is int else int(elements)) * self.dtype.bits // 8)

    __radd__ = __add__

    def become(self, other: "Tensor") -> None:
        """Point at what `other` points at."""
        for name in Tensor.__slots__:
            setattr(self, name, getattr(other, name))
        if type(other) is OverReserved:
            self.__class__ = OverReserved

    def get_value(self, index: int = 0, offset: int = 0) -> Any:
        """pyasc calls the element's number `index` in a local tensor and `offset` in a global one."""
        return typed(read_values(self[index + offset].nd(1, 1), "get_value")[0], self.dtype)

    __call__ = get_value

    def set_value(self, index: int = 0, value: float = 0, offset: int = 0) -> None:
        """Have Scalar store one element. Its number is `index` or `offset`, as for `get_value`."""
        write_value(self[index + offset].nd(1, 1), value)

    def set_shape_info(self, shape_info: ShapeInfo) -> None:
        """Keep a shape with the tensor's address."""
        active().state(_Shapes)[self.space, self.address] = shape_info

    def get_shape_info(self) -> ShapeInfo:
        """What `set_shape_info` gave this address, or a shape with no axes."""
        return active().state(_Shapes).get((self.space, self.address)) or ShapeInfo()

    def reinterpret_cast(self, dtype: DType) -> Self:
        """The same bytes as another type."""
        return self.shifted(0, dtype)

    def get_size(self) -> int:
        """Its length in elements."""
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
        """The matrix that starts here. `View` defines the arguments, all in elements."""
        if self.base and self.scope is not active().scope:
            fault("invalid_loop", "this tensor belongs to another repeat or template; pass it in to this one")
        return View(
            self.space, self.address, self.dtype, rows, cols, row_stride, group, group_stride, band_stride,
            first_col, self.base, self.bypass_l2, self.shares_bank, self.owner,
        )  # fmt: skip

    def nd(self, rows: int, cols: int, pitch: int | None = None) -> View:
        """Row by row."""
        return self.view(rows, cols, cols if pitch is None else pitch)

    def nz(
        self, rows: int, cols: int, stored_rows: int | None = None, group: int = 0, row: int = 0, col: int = 0
    ) -> View:
        """The part from (`row`, `col`) of a matrix stored as columns of fractals, `stored_rows` high."""
        group = group or (FRACTAL_ROWS if self.space is Space.L0C else self.dtype.c0)
        group_stride = (round_up(rows, FRACTAL_ROWS) if stored_rows is None else stored_rows) * group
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
    """A tensor in global memory. It points nowhere until `set_global_buffer`."""

    __slots__ = ()

    def get_phy_addr(self, offset: int = 0) -> GlobalAddress:
        """A pointer to element `offset`."""
        return self[offset]

    def set_l2_cache_hint(
        self, mode: CacheMode = CacheMode.CACHE_MODE_NORMAL, rw_mode: CacheRwMode = CacheRwMode.RW
    ) -> None:
        """The hint holds for this tensor's reads and writes alike."""
        require("l2_bypass", "L2 cache hints")
        if mode > CacheMode.CACHE_MODE_DISABLE:
            unsupported(CacheMode(mode).name)
        self.bypass_l2 = mode == CacheMode.CACHE_MODE_DISABLE

    def set_global_buffer(self, buffer: GlobalAddress | None = None, buffer_size: int | None = None) -> None:
        """Point at `buffer`, and take its type. `buffer_size` is in elements."""
        if buffer is None or (isinstance(buffer, int) and not buffer):
            buffer = GlobalAddress()  # a null pointer, which is fine until it is used
        elif not isinstance(buffer, Tensor):
            given = f"set_global_buffer is given a {type(buffer).__name__}"
            active()  # the usual cause is a kernel that was called and not launched, which this says
            fault("out_of_range", f"{given}; pass the array to the launch, and give this the kernel's parameter")
        self.address, self.dtype, self.base, self.scope = buffer.address, buffer.dtype, buffer.base, buffer.scope
        self.size_bytes = buffer.size_bytes if buffer_size is None else self.dtype.bytes_of(buffer_size)


class LocalTensor(Tensor):
    """A tensor in a local buffer. Made directly, it has `tile_size` elements at byte `addr` of the buffer of `pos`."""

    __slots__ = ()

    def __init__(
        self, dtype: DType = FLOAT32, pos: TPosition | Space = TPosition.VECIN, addr: int = 0, tile_size: int = 0
    ) -> None:
        super().__init__(pos if isinstance(pos, Space) else pos.space, addr, dtype, dtype.bytes_of(tile_size))
        if isinstance(pos, TPosition):
            chip, end = active().chip, addr + self.size_bytes
            self.origin = Origin(pos, end=end if tile_size else 0)
            if self.space is not Space.GM and end > (capacity := chip.reach(self.space)):
                report(
                    "overflow",
                    f"this tensor takes bytes {addr:,} to {end:,} of {self.space.upper()}, which has {capacity:,} on"
                    f" {chip.soc}; {max(0, capacity - addr) * 8 // dtype.bits:,} elements fit at this address",
                )

    @property
    def shape(self) -> tuple[int]:
        """Its length in elements, as a tuple of one."""
        return (self.get_size(),)

    def get_length(self) -> int:
        """Its length in bytes."""
        return self.size_bytes

    def get_phy_addr(self, offset: int = 0) -> int:
        """The address of element `offset`, in bytes from the start of the local buffer."""
        return self[offset].address

    def get_position(self) -> TPosition | None:
        """The position that it was made at, or that of its queue."""
        return self.origin.position if self.origin else None

    def set_size(self, size: int = 0) -> None:
        """Set its length in elements."""
        self.size_bytes = self.dtype.bytes_of(size)

    def set_buffer_len(self, data_len: int) -> None:
        """Set its length in bytes."""
        self.size_bytes = data_len

    def set_addr_with_offset(self, src: "LocalTensor", offset: int) -> None:
        """Point at `src` from element `offset` on."""
        self.become(src[offset])

    def set_user_tag(self, tag: int = 0) -> None:
        """Keep a number with the tensor's address, so that it travels through a queue."""
        active().user_tags[self.space, self.address] = int(tag)

    def get_user_tag(self) -> int:
        """The number that `set_user_tag` gave this address, or 0."""
        return active().user_tags.get((self.space, self.address), 0)

    print = lacking("LocalTensor.print")
    to_file = lacking("LocalTensor.to_file")


class OverReserved(LocalTensor):
    """A buffer that was reserved past the end of its memory. The chip minds only if that part is touched."""

    __slots__ = ()

    def view(self, *shape: int, **named: int) -> View:
        view, core = super().view(*shape, **named), active()
        if view.address + view.span_bytes > core.chip.reach(view.space) and self.origin and self.origin.overflow:
            core.launch.withdraw("over_reserved")
            raise KernelFault(self.origin.overflow)
        return view
