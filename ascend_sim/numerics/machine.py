"""Running a program for its values."""

from collections.abc import Hashable
from math import isfinite

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16, INT32, INT64, MX_GROUP
from ascend_sim.hardware.units import FRACTAL_ROWS, Space
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.formulas import BadOffset
from ascend_sim.isa.instructions import Instruction, Mmad, Move, Padding, ScalarWork, Vector
from ascend_sim.isa.program import Bases, CoreStream, Program
from ascend_sim.isa.vector_ops import VECTOR_OPS, Rounding
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.isa.walk import Walk
from ascend_sim.numerics.formats import Array, decode, encode, recode, round_as, round_fraction, storage
from ascend_sim.numerics.lazy import ArrayWindow, Sum
from ascend_sim.numerics.local_buffers import LocalBuffer, local_poison
from ascend_sim.numerics.memories import GlobalMemory, OutOfBounds
from ascend_sim.numerics.overflow import Overflows
from ascend_sim.numerics.quant import apply_words
from ascend_sim.numerics.vector import evaluate, in_turn, selected

MAX_ROUNDED_BYTES = 1 << 29
_GM, _L0C = Space.GM, Space.L0C
_TOUCH_DATA = frozenset({Move, Mmad, Vector, ScalarWork})
_ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}


def padded(codes: Array, dst: View, padding: Padding) -> Array:
    """The rows of `dst`, from those of a narrower source."""
    rows = np.full((len(codes), dst.dtype.bytes_of(dst.cols)), local_poison.get(), np.uint8).view(codes.dtype)
    if padding.fill != "garbage":
        rows[:] = codes[:, :1] if padding.fill == "first" else encode(np.asarray(padding.fill), dst.dtype)
    rows[:, padding.left : padding.left + codes.shape[1]] = codes
    return rows


def _with_zeros(kept: Array, index: Array) -> Array:
    """A sparse matrix, from the two elements that it keeps of every four and their places."""
    rows, cols = kept.shape
    places = (index.astype(np.uint8)[:, :, None] >> np.arange(0, 8, 2) & 3).reshape(rows, -1)[:, :cols]
    whole = np.zeros((rows, 2 * cols + 4), kept.dtype)
    np.add.at(whole, (np.arange(rows)[:, None], np.arange(cols) // 2 * 4 + np.arange(cols) % 2 + places), kept)
    return whole


class Machine:
    def __init__(
        self, program: Program, chip: Chip, memory: GlobalMemory, exact: bool = False, saturating: bool = True
    ) -> None:
        self._program = program
        self._chip = chip
        self._memory = memory
        self._exact = exact
        self._saturating = saturating
        self._overflows = Overflows(saturating)
        self._buffers: dict[tuple[CoreStream, Space], LocalBuffer] = {}
        self._rounded: dict[Hashable, tuple[ArrayWindow, Array]] = {}
        self._rounded_bytes = 0

    def run(self) -> list[Finding]:
        """Change global memory as the program does. Raises KernelFault for a hang or an access out of bounds."""
        with np.errstate(all="ignore"):
            for stream, instruction, bases in Walk(self._program, self._chip.queue_depth):
                if type(instruction) in _TOUCH_DATA:
                    self.execute(stream, instruction, bases)
        return self._overflows.notes()

    def execute(self, stream: CoreStream, instruction: Instruction, bases: Bases) -> None:
        try:
            if type(instruction) is Move:
                if instruction.count == 1:
                    self._move(stream, instruction, instruction.dst, instruction.src, bases)
                else:
                    for dst, src in instruction.matrices():
                        self._move(stream, instruction, dst, src, bases)
            elif type(instruction) is Mmad:
                self._mmad(stream, instruction)
            elif type(instruction) is Vector:
                for vector in in_turn(instruction):
                    self._vector(stream, vector)
            elif type(instruction) is ScalarWork and instruction.data:
                self._scalar(stream, instruction, bases)
        except OutOfBounds as error:
            raise error.as_fault(stream, instruction) from None

    def codes(self, stream: CoreStream, view: View, bases: Bases) -> Array:
        """What Scalar finds in memory now."""
        if view.space is _GM:
            return self._memory.codes(view, bases[view.base] + view.address)
        return self._buffer(stream, view).codes(view)

    def _scalar(self, stream: CoreStream, access: ScalarWork, bases: Bases) -> None:
        if view := access.writes:
            codes = np.frombuffer(access.data, storage(view.dtype)).reshape(1, -1)
            if view.space is _GM:
                self._memory.write(view, bases[view.base] + view.address, codes)
            else:
                self._buffer(stream, view).write(view, codes)
        elif access.reads:
            found = self.codes(stream, access.reads, bases).tobytes()
            if found != access.data and access.where not in self._program.polls:
                message = (
                    f"get_value on {stream.core} reads a value that depends on which core or pipe comes first;"
                    " order the read after the write with a flag or sync_all"
                )
                raise KernelFault(Finding.at(access.where, "race", "error", message))

    def _buffer(self, stream: CoreStream, view: View) -> LocalBuffer:
        if view.owner != OWN_CORE:
            stream = self._program.holder(stream, view.owner)
        if (buffer := self._buffers.get((stream, view.space))) is None:
            buffer = LocalBuffer(view.space.upper(), self._chip.reach(view.space))
            self._buffers[stream, view.space] = buffer
        return buffer

    def _values(self, stream: CoreStream, view: View) -> Array:
        return self._buffer(stream, view).read(view).values(view.rows, view.cols)

    def _move(self, stream: CoreStream, move: Move, dst: View, src: View, bases: Bases) -> None:
        if src.space is _GM:
            window = self._memory.read(src, bases[src.base] + src.address)
        else:
            window = self._buffer(stream, src).read(src)
        rows, cols = src.rows, src.cols
        if move.im2col:
            picked = move.im2col.pick(window.values(rows, cols), move.im2col.fill)
            window, (rows, cols) = ArrayWindow(picked, 0, 0), picked.shape
        if move.padding:
            codes = recode(window.values(rows, cols), dst.dtype)
            self._buffer(stream, dst).write(dst, padded(codes, dst, move.padding))
            return
        converts = move.quant is not None or dst.dtype is not src.dtype or src.space is _L0C
        if not converts and dst.space is not _GM:
            self._place(stream, dst, window, rows, cols, move.transpose)
            return
        values = window.values(rows, cols)
        codes = self._convert(stream, move, values) if converts else recode(values, dst.dtype)
        codes = codes.T if move.transpose else codes
        if dst.space is not _GM:
            self._buffer(stream, dst).put(dst, ArrayWindow(decode(codes, dst.dtype), 0, 0), codes.shape[1])
            return
        address = bases[dst.base] + dst.address
        if move.atomic:
            wide = np.int64 if dst.dtype.integer else np.float32
            old, new = (decode(each, dst.dtype).astype(wide) for each in (self._memory.codes(dst, address), codes))
            codes = self._overflows.narrow(_ATOMICS[move.atomic](old, new), dst.dtype, move.where, (old, new))
        self._overflows.stored(codes, dst.dtype)
        self._memory.write(dst, address, codes)

    def _place(self, stream: CoreStream, dst: View, window: ArrayWindow, rows: int, cols: int, transpose: bool) -> None:
        content, width = (window.flipped(), rows) if transpose else (window, cols)
        self._buffer(stream, dst).put(dst, content, width)

    def _convert(self, stream: CoreStream, move: Move, values: Array) -> Array:
        dtype, quant = move.dst.dtype, move.quant
        if quant and quant.relu:
            values = np.maximum(values, 0)
        if quant and (quant.words or quant.word is not None):
            words = self._values(stream, quant.words) if quant.words else np.array([quant.word], np.uint64)
            values = apply_words(values, words, dtype, can_shift="fixpipe_c310" not in self._chip.features)
        elif dtype.integer and move.src.dtype.integer and dtype.bits == move.src.dtype.bits:
            return encode(values, dtype)
        # Dequantising to float16 clamps in either overflow mode.
        clamp = move.src.dtype is INT32 and dtype is FLOAT16
        # An inf or a NaN that the cube made is first seen here, so all that leave L0C are noted.
        return self._overflows.narrow(values, dtype, move.where, () if move.src.space is _L0C else (values,), clamp)

    def _operand(
        self, stream: CoreStream, view: View, window: ArrayWindow | None, scale: View | None, mmad: Mmad
    ) -> ArrayWindow:
        window = window or self._buffer(stream, view).read(view)
        if scale is not None:
            scales = np.repeat(self._values(stream, scale), MX_GROUP, axis=1)[:, : view.cols]
            return ArrayWindow(window.values(view.rows, view.cols) * scales, 0, 0)
        if mmad.hf32:
            return self._as_hf32(window, view.rows, view.cols, mmad.hf32)
        return window

    def _as_hf32(self, window: ArrayWindow, rows: int, cols: int, ties: str) -> ArrayWindow:
        """A panel of a tensor is rounded once, for all the tiles that use it."""
        key = id(window.array), window.row, window.col, window.transposed, rows, cols, ties
        if known := self._rounded.get(key):
            return known[0]
        rounded = ArrayWindow(round_fraction(window.values(rows, cols), self._chip.hf32_fraction_bits, ties), 0, 0)
        if self._memory.keeps(window) and self._rounded_bytes < MAX_ROUNDED_BYTES:
            self._rounded[key] = rounded, window.array  # holding the array keeps its id its own
            self._rounded_bytes += rounded.array.nbytes
        return rounded

    def _mmad(self, stream: CoreStream, mmad: Mmad, a: ArrayWindow | None = None, b: ArrayWindow | None = None) -> None:
        """`a` and `b` stand in for what L0A and L0B hold."""
        dst, l0c = mmad.dst, self._buffer(stream, mmad.dst)
        total = l0c.accumulator(dst) if mmad.accumulate else None
        if total is None:
            source = dst if mmad.accumulate else mmad.bias
            total = Sum(dst.rows, dst.cols, dst.dtype.integer, self._values(stream, source) if source else None)
            l0c.put(dst, total, dst.cols)
        a = self._operand(stream, mmad.a, a, mmad.a_scale, mmad)
        b = self._operand(stream, mmad.b, b, mmad.b_scale, mmad)
        if mmad.b_index:
            b = ArrayWindow(_with_zeros(b.values(mmad.b.rows, mmad.b.cols), self._values(stream, mmad.b_index)), 0, 0)
        total.add(a, b, mmad.a.cols)
        if self._exact:
            macs = self._chip.macs_per_cycle[mmad.dtype.name]
            total.settle(step=max(1, int(macs) // FRACTAL_ROWS**2))

    def _vector(self, stream: CoreStream, vector: Vector) -> None:
        dst = vector.dst
        views = (*vector.sources, dst) if VECTOR_OPS[vector.op].keeps_rest else vector.sources
        try:
            values = decode(self.compute(vector, [self._values(stream, view) for view in views]), dst.dtype)
        except BadOffset as error:
            raise OutOfBounds(error) from None
        if vector.mask is not None:
            values = np.where(selected(vector.mask, dst.cols), values, self._values(stream, dst))
        self._buffer(stream, dst).put(dst, ArrayWindow(values, 0, 0), dst.cols)

    def compute(self, vector: Vector, operands: list[Array]) -> Array:
        """The codes of a vector instruction's `dst`, from the values of its sources. Masked columns hold anything."""
        dtype, rounding = vector.dst.dtype, VECTOR_OPS[vector.op].rounding

        def rounded(sums: Array, terms: Array) -> Array:
            return decode(self._overflows.narrow(sums, dtype, vector.where, (terms,)), dtype)

        values = evaluate(vector, operands, rounded)
        if rounding is Rounding.TO_WHOLE:
            return encode(round_as(values, INT64, vector.mode), dtype)
        if rounding is Rounding.NONE or (rounding is Rounding.NEAREST and dtype.integer):
            return encode(values, dtype)
        if rounding is Rounding.BY_MODE:
            values = round_as(values, dtype, vector.mode or "even")
        if vector.mask is not None:
            values = np.where(selected(vector.mask, values.shape[1]), values, 0)
        if vector.scalar is not None and not isfinite(vector.scalar):
            operands = [*operands, np.asarray(vector.scalar)]
        return self._overflows.narrow(values, dtype, vector.where, operands, saturating=vector.saturates)
