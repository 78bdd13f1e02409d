"""Running a program for its values."""

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16, INT32, INT64, MX_GROUP, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Instruction, Mmad, Move, Padding, ScalarWork, Vector
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Bases, CoreStream, Program
from ascend_sim.isa.vector_ops import VECTOR_OPS, Rounding
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.isa.walk import Walk
from ascend_sim.numerics.formats import Array, decode, encode, round_as, round_fraction, saturate, storage
from ascend_sim.numerics.lazy import ArrayWindow, Sum
from ascend_sim.numerics.memories import POISON, GlobalMemory, LocalBuffer, OutOfBounds
from ascend_sim.numerics.quant import apply_words
from ascend_sim.numerics.vector import evaluate, in_turn, selected

_GM = Space.GM
_TOUCH_DATA = frozenset({Move, Mmad, Vector, ScalarWork})
_ATOMICS = {"add": np.add, "max": np.maximum, "min": np.minimum}


def _padded(values: Array, dst: View, padding: Padding) -> Array:
    codes = encode(values, dst.dtype)
    rows = np.full((dst.rows, dst.dtype.bytes_of(dst.cols)), POISON, np.uint8).view(codes.dtype)
    if padding.fill != "garbage":
        rows[:] = codes[:, :1] if padding.fill == "first" else encode(np.asarray(padding.fill), dst.dtype)
    rows[:, padding.left : padding.left + codes.shape[1]] = codes
    return rows


class Machine:
    def __init__(
        self, program: Program, chip: Chip, memory: GlobalMemory, exact: bool = False, saturating: bool = True
    ) -> None:
        self._program = program
        self._chip = chip
        self._memory = memory
        self._exact = exact
        self._saturating = saturating
        self._buffers: dict[tuple[CoreStream, Space], LocalBuffer] = {}
        self._saturated: dict[tuple[Where, DType], tuple[Where, int]] = {}
        """By line and type: the first chain of calls that saturated there, and the elements so far."""

    def run(self) -> list[Finding]:
        """Change global memory as the program does. Raises KernelFault for a hang or an access out of bounds."""
        with np.errstate(all="ignore"):
            for stream, instruction, bases in Walk(self._program, self._chip.queue_depth):
                if type(instruction) in _TOUCH_DATA:
                    self.execute(stream, instruction, bases)
        return [
            Finding.at(where, "saturated", "note", f"{count:,} elements were out of the range of {dtype} and saturated")
            for (_, dtype), (where, count) in self._saturated.items()
        ]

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
        elif access.reads and self.codes(stream, access.reads, bases).tobytes() != access.data:
            message = (
                f"get_value or dump_tensor on {stream.core} reads what another core computed, which is not simulated;"
                " use the value through vector calls, or read it in the next launch"
            )
            raise KernelFault(Finding.at(access.where, "unsupported", "error", message))

    def _buffer(self, stream: CoreStream, view: View) -> LocalBuffer:
        if view.owner != OWN_CORE:
            stream = self._program.holder(stream, view.owner)
        if (buffer := self._buffers.get((stream, view.space))) is None:
            buffer = LocalBuffer(view.space.upper(), self._chip.capacity(view.space))
            self._buffers[stream, view.space] = buffer
        return buffer

    def _values(self, stream: CoreStream, view: View) -> Array:
        return self._buffer(stream, view).read(view).values(view.rows, view.cols)

    def _narrow(self, values: Array, dtype: DType, where: Where, clamp: bool = False) -> Array:
        """The codes of `values` in a type that may not hold them."""
        if dtype.integer and values.dtype.kind == "f":
            values = np.rint(values)
        if clamp or dtype.integer or self._saturating:
            values, count = saturate(values, dtype)
            if count:
                first, earlier = self._saturated.get(key := (without_callers(where), dtype), (where, 0))
                self._saturated[key] = first, earlier + count
        return encode(values, dtype)

    def _move(self, stream: CoreStream, move: Move, dst: View, src: View, bases: Bases) -> None:
        if src.space is _GM:
            window = self._memory.read(src, bases[src.base] + src.address)
        else:
            window = self._buffer(stream, src).read(src)
        rows, cols = src.rows, src.cols
        if move.padding:
            self._buffer(stream, dst).write(dst, _padded(window.values(rows, cols), dst, move.padding))
            return
        converts = move.quant is not None or dst.dtype is not src.dtype
        if not converts and dst.space is not _GM:
            content, width = (window.flipped(), rows) if move.transpose else (window, cols)
            self._buffer(stream, dst).put(dst, content, width)
            return
        values = window.values(rows, cols)
        codes = self._convert(stream, move, values) if converts else encode(values, dst.dtype)
        codes = codes.T if move.transpose else codes
        if dst.space is not _GM:
            self._buffer(stream, dst).put(dst, ArrayWindow(decode(codes, dst.dtype), 0, 0), codes.shape[1])
            return
        address = bases[dst.base] + dst.address
        if move.atomic:
            wide = np.int64 if dst.dtype.integer else np.float32
            old, new = (decode(each, dst.dtype).astype(wide) for each in (self._memory.codes(dst, address), codes))
            codes = self._narrow(_ATOMICS[move.atomic](old, new), dst.dtype, move.where)
        self._memory.write(dst, address, codes)

    def _convert(self, stream: CoreStream, move: Move, values: Array) -> Array:
        dtype, quant = move.dst.dtype, move.quant
        if quant and quant.relu:
            values = np.maximum(values, 0)
        if quant and (quant.words or quant.word is not None):
            words = self._values(stream, quant.words) if quant.words else np.array([quant.word], np.uint64)
            values = apply_words(values, words, dtype)
        elif dtype.bits == move.src.dtype.bits and dtype.integer == move.src.dtype.integer:
            return encode(values, dtype)
        # Dequantising to float16 clamps in either overflow mode.
        return self._narrow(values, dtype, move.where, clamp=move.src.dtype is INT32 and dtype is FLOAT16)

    def _operand(self, stream: CoreStream, view: View, scale: View | None, mmad: Mmad) -> ArrayWindow:
        window = self._buffer(stream, view).read(view)
        if scale is not None:
            scales = np.repeat(self._values(stream, scale), MX_GROUP, axis=1)[:, : view.cols]
            return ArrayWindow(window.values(view.rows, view.cols) * scales, 0, 0)
        if mmad.hf32:
            kept = self._chip.hf32_fraction_bits
            return ArrayWindow(round_fraction(window.values(view.rows, view.cols), kept, mmad.hf32), 0, 0)
        return window

    def _mmad(self, stream: CoreStream, mmad: Mmad) -> None:
        dst, l0c = mmad.dst, self._buffer(stream, mmad.dst)
        total = l0c.accumulator(dst) if mmad.accumulate else None
        if total is None:
            source = dst if mmad.accumulate else mmad.bias
            total = Sum(dst.rows, dst.cols, dst.dtype.integer, self._values(stream, source) if source else None)
            l0c.put(dst, total, dst.cols)
        a, b = self._operand(stream, mmad.a, mmad.a_scale, mmad), self._operand(stream, mmad.b, mmad.b_scale, mmad)
        total.add(a, b, mmad.a.cols)
        if self._exact:
            macs = self._chip.macs_per_cycle[mmad.dtype.name]
            total.settle(step=max(1, int(macs) // FRACTAL_ROWS**2))

    def _vector(self, stream: CoreStream, vector: Vector) -> None:
        dst = vector.dst
        values = evaluate(vector, [self._values(stream, view) for view in vector.sources])
        rounding = VECTOR_OPS[vector.op].rounding
        if rounding is Rounding.TO_WHOLE:
            codes = encode(round_as(values, INT64, vector.mode), dst.dtype)
        elif rounding is Rounding.BY_MODE:
            codes = self._narrow(round_as(values, dst.dtype, vector.mode or "even"), dst.dtype, vector.where)
        elif rounding is Rounding.NEAREST and dst.dtype.bits == 16 and not dst.dtype.integer:
            codes = self._narrow(values, dst.dtype, vector.where)
        else:
            codes = encode(values, dst.dtype)
        values = decode(codes, dst.dtype)
        if vector.mask is not None:
            values = np.where(selected(vector.mask, dst.cols), values, self._values(stream, dst))
        self._buffer(stream, dst).put(dst, ArrayWindow(values, 0, 0), dst.cols)
