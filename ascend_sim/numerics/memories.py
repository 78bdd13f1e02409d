"""Global memory, and what the local buffers share with it.

Unwritten bytes are poison: all ones, which is NaN in most float types.
"""

from functools import cached_property, lru_cache

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Instruction, Move
from ascend_sim.isa.program import Allocation, CoreStream, Program
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array, decode, storage
from ascend_sim.numerics.lazy import ArrayWindow
from ascend_sim.numerics.stores import current_watch
from ascend_sim.numerics.strided import peek_codes, read_codes, write_codes

POISON = 0xFF
MAX_OVERREAD_BYTES = 1 << 18
MAX_LAYOUTS = 8
"""Of one tensor that are kept decoded. A workspace holds matrices of several types and widths."""
ALWAYS_KEPT_BYTES = 1 << 24
"""A larger tensor is kept decoded only if the program loads enough to read it twice."""
_UNREAD, _DECODED, _STALE = b"\0", b"\1", b"\2"


class OutOfBounds(Exception):
    def as_fault(self, stream: CoreStream, instruction: Instruction) -> KernelFault:
        message = f"{instruction.pipe.label} of {stream.core} touches {self}"
        return KernelFault(Finding.at(instruction.where, "out_of_bounds", "error", message))


@lru_cache(maxsize=8192)
def span_of(view: View) -> int:
    return view.span_bytes


def values_at(memory: Array, start: int, view: View) -> Array:
    """A new array."""
    codes = peek_codes(memory, start, view)
    return decode(codes, view.dtype, copy=np.may_share_memory(codes, memory))


class _Decoded:
    """A tensor as one matrix of values. A *line*, its row or its column of fractals, is decoded when first read.

    Windows into it never change, so a line that is stored to after that is of no more use.
    """

    def __init__(self, view: View, stride: int, size_bytes: int) -> None:
        self._layout, self._line_bytes = view, view.dtype.bytes_of(stride)
        self._states = bytearray(size_bytes // self._line_bytes)
        lines, kind = len(self._states), decode(np.empty(0, storage(view.dtype)), view.dtype).dtype
        self.values = np.empty((stride // view.group, lines * view.group) if view.group else (lines, stride), kind)

    def spoil(self, start: int, end: int) -> bool:
        """Hear of a store to these bytes, and say whether any were decoded."""
        lines = slice(start // self._line_bytes, ceil_div(end, self._line_bytes))
        states = self._states[lines]
        self._states[lines] = states.replace(_DECODED, _STALE)
        return _DECODED in states

    def has(self, memory: Array, first: int, count: int) -> bool:
        """Whether `values` holds these lines as they are now, once the unread ones are decoded."""
        states, stop = self._states, first + count
        if states.count(_DECODED, first, stop) == count:
            return True
        if stop > len(states) or states.find(_STALE, first, stop) >= 0:
            return False
        first, stop = states.find(_UNREAD, first, stop), states.rfind(_UNREAD, first, stop) + 1
        group = self._layout.group
        part = self.values[:, first * group : stop * group] if group else self.values[first:stop]
        view = replace(self._layout, rows=part.shape[0], cols=part.shape[1])
        part[...] = decode(peek_codes(memory, first * self._line_bytes, view), view.dtype, copy=False)
        states[first:stop] = _DECODED * (stop - first)
        return True


class GlobalMemory:
    """The bytes of every tensor. A caller's own arrays can be bound, and are then written in place."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._bytes: dict[int, Array] = {}
        self._decoded: dict[int, dict[tuple[DType, int, int], _Decoded]] = {}
        """By tensor, then by type, stride and group."""
        self._windows: dict[tuple[View, int], ArrayWindow] = {}
        """Those that reads have been given in decoded tensors."""
        self._recent: dict[View, Allocation] = {}
        self._lent: set[int] = set()
        """Tensors to copy before their first write."""
        self._watch = current_watch.get()
        self.may_overread = False
        """A load may run past the end of its tensor, where it finds garbage. Something else has to report that."""

    def bind(self, address: int, array: Array) -> None:
        """Make a contiguous array the memory of the tensor at `address`."""
        self._bytes[address] = array.reshape(-1).view(np.uint8)
        if self._watch:
            self._watch.bound(self._bytes[address])
        self._decoded.pop(address, None)
        self._windows.clear()

    def fork(self) -> "GlobalMemory":
        """The same contents, in a memory whose writes stay its own."""
        other = GlobalMemory(self._program)
        other._bytes, other._lent, other.may_overread = dict(self._bytes), set(self._bytes), self.may_overread
        return other

    def agrees_with(self, fork: "GlobalMemory") -> bool:
        """Whether each output that a fork has written holds the same bytes here."""
        written = fork._bytes.keys() - fork._lent - self._program.scratch
        return all(np.array_equal(fork._bytes[address], self._bytes.get(address, ())) for address in written)

    def _find(self, view: View, address: int) -> tuple[Allocation, Array]:
        tensor = self._recent.get(view)
        if tensor is None or not 0 <= address - tensor.address < tensor.size_bytes:
            tensor = self._recent[view] = self._program.allocation_at(address)
        start = address - tensor.address
        if start < 0 or start + span_of(view) > tensor.size_bytes:
            raise OutOfBounds(
                f"bytes {start:,} to {start + span_of(view):,} of {tensor.name}, which has {tensor.size_bytes:,}"
            )
        if (memory := self._bytes.get(tensor.address)) is None:
            memory = self._bytes[tensor.address] = np.full(tensor.size_bytes, POISON, np.uint8)
        return tensor, memory

    def _overread(self, view: View, address: int) -> Array | None:
        """The bytes that a view spans, if it may run past the end of its tensor and does."""
        if not self.may_overread or not self._program.allocations:
            return None
        tensor = self._program.allocation_at(address)
        start, memory = address - tensor.address, self._bytes.get(tensor.address)
        if memory is None or not 0 <= start < len(memory) < start + span_of(view) <= len(memory) + MAX_OVERREAD_BYTES:
            return None
        return np.pad(memory[start:], (0, span_of(view) - len(memory[start:])), constant_values=POISON)

    def codes(self, view: View, address: int) -> Array:
        if (padded := self._overread(view, address)) is not None:
            return read_codes(padded, 0, view)
        tensor, memory = self._find(view, address)
        return read_codes(memory, address - tensor.address, view)

    def holds(self, view: View, first: int, last: int) -> bool:
        """Whether one tensor holds the view at both addresses."""
        tensor = self._program.allocation_at(first)
        return (
            tensor.address <= min(first, last)
            and max(first, last) + span_of(view) <= tensor.address + tensor.size_bytes
        )

    def peek(self, view: View, address: int, count: int, step: int) -> Array:
        """As `peek_codes`, for matrices that one tensor `holds`."""
        tensor, memory = self._find(view, address)
        return peek_codes(memory, address - tensor.address, view, count, step)

    def fill(self, view: View, address: int, codes: Array) -> None:
        """Put an input in place before the launch. One that is laid out as its whole tensor is borrowed."""
        tensor = self._program.allocation_at(address)
        dense = not (view.group or view.band_stride or view.first_col) and view.row_stride == view.cols
        whole = address == tensor.address and codes.nbytes == tensor.size_bytes == span_of(view)
        if dense and whole and codes.flags.c_contiguous and view.dtype.bits >= 8 and not self._watch:
            self.bind(address, codes)
            self._lent.add(address)
        else:
            self.write(view, address, codes)

    def write(self, view: View, address: int, codes: Array, count: int = 1, step: int = 0) -> None:
        tensor, memory = self._find(view, address)
        if layouts := self._decoded.get(tensor.address):
            first, last = sorted((address - tensor.address, address - tensor.address + (count - 1) * step))
            for decoded in layouts.values():
                if decoded.spoil(first, last + span_of(view)):
                    self._windows.clear()
        if tensor.address in self._lent:
            self._lent.remove(tensor.address)
            memory = self._bytes[tensor.address] = memory.copy()
        write_codes(memory, address - tensor.address, view, codes, count, step)
        if self._watch:
            self._watch.stored(memory, address - tensor.address, view, codes, count, step)

    def read(self, view: View, address: int) -> ArrayWindow:
        """A window into the whole tensor, decoded once, if the view lies in it as a plain rectangle."""
        if known := self._windows.get((view, address)):
            return known
        if (padded := self._overread(view, address)) is not None:
            return ArrayWindow(values_at(padded, 0, view), 0, 0)
        tensor, memory = self._find(view, address)
        stride = view.group_stride if view.group else view.row_stride
        regular = not view.band_stride and not view.first_col and view.group in (0, view.row_stride)
        if regular and stride > 0 and not stride * view.dtype.bits % 8:
            offset, odd = divmod((address - tensor.address) * 8, view.dtype.bits)
            line, minor = divmod(offset, stride)
            if view.group:
                (row, inside), col, lines = (
                    divmod(minor, view.group),
                    line * view.group,
                    ceil_div(view.cols, view.group),
                )
                fits = not inside and row + view.rows <= stride // view.group
            else:
                row, col, lines, fits = line, minor, view.rows, minor + view.cols <= stride
            if fits and not odd and (whole := self._kept(tensor, view, stride)) and whole.has(memory, line, lines):
                return self._windows.setdefault((view, address), ArrayWindow(whole.values, row, col))
        return ArrayWindow(values_at(memory, address - tensor.address, view), 0, 0)

    def keeps(self, window: ArrayWindow) -> bool:
        """Whether it lies in a decoded tensor, so that later reads may give it again."""
        return any(each.values is window.array for layouts in self._decoded.values() for each in layouts.values())

    def _kept(self, tensor: Allocation, view: View, stride: int) -> _Decoded | None:
        layouts, key = self._decoded.setdefault(tensor.address, {}), (view.dtype, stride, view.group)
        wanted = key not in layouts and view.rows > 1 and len(layouts) < MAX_LAYOUTS
        if wanted and (tensor.size_bytes <= ALWAYS_KEPT_BYTES or self._loaded_bytes >= 2 * tensor.size_bytes):
            layouts[key] = _Decoded(view, stride, tensor.size_bytes)
        return layouts.get(key)

    @cached_property
    def _loaded_bytes(self) -> int:
        moves = ((each, times) for each, times in self._program.census() if type(each) is Move)
        return sum(move.src.size_bytes * move.count * times for move, times in moves if move.src.space is Space.GM)
