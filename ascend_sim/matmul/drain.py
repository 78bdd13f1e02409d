"""A finished tile's way out of L0C: through Fixpipe, or through UB where a chip has none."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.dtypes import UINT64, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, ceil_div, round_down, round_up
from ascend_sim.isa.instructions import Atomic, CrossFlag, Quant
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.matrices import claim_unit_flags, leave_accumulator, move, trail_mmad
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul import budget
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.schedule import Tiling


class Store(Struct, frozen=True, cache_hash=True):
    """Where and how a tile is written."""

    layout: Layout
    atomic: Atomic | None = None
    relu: bool = False
    word: int | None = None
    per_column: bool = False
    ub_address: int | None = None
    """Into UB at this address instead of global memory."""
    ub_owners: tuple[int, ...] = (OWN_CORE,)
    """Whose UB; several share the rows."""
    share_columns: bool = False
    """They share the columns instead."""
    after: CrossFlag | None = None
    """Wait for this first."""
    announce: CrossFlag | None = None


class BaseBlock(NamedTuple):
    """One base block of a tile, and its accumulator."""

    row: int
    col: int
    m: int
    n: int
    accumulator: LocalTensor


CopyOut = Callable[[BaseBlock, Store, Tensor], None]
"""A caller's own copy of a base block out of L0C, to where it would go in global memory."""


def even_shares(size: int, ways: int) -> list[tuple[int, int]]:
    """(start, length) for each vector core that shares a tile's rows, or its columns."""
    share = ceil_div(size, ways)
    return [(min(size, way * share), max(0, min(share, size - way * share))) for way in range(ways)]


class Accumulators:
    """L0C, and all that a tile needs on leaving it."""

    def __init__(self, pipe: TPipe, problem: Problem, tiling: Tiling) -> None:
        chip = active().chip
        self._tiling = tiling
        self._dtype: DType = problem.accumulator
        self._pipe = Pipe.FIXPIPE if chip.has_fixpipe else Pipe.VECTOR
        self._queue = TQue(TPosition.CO1, name="L0C of Matmul")
        self._part_bytes = budget.accumulator_bytes(tiling)
        size = budget.l0c_tile_bytes(tiling)
        self._unit_buffer: LocalTensor | None = None
        if tiling.unit_flag:
            (address,) = pipe.reserve(Space.L0C, self._queue.name, 1, size)
            self._unit_buffer = LocalTensor(self._dtype, Space.L0C, address)
            for offset in range(0, size, self._part_bytes):
                claim_unit_flags(address + offset)
        elif problem.own_l0c:
            pipe.init_buffer(self._queue, budget.l0c_buffers(tiling), size)
        self.copy_out: CopyOut | None = None
        self.held: int | None = None
        """The buffer that holds a tile not yet written."""
        if problem.quant == "per_column":
            self._words = TQue(TPosition.C1, pipes=(Pipe.MTE2, self._pipe), name="quant parameters")
            pipe.init_buffer(self._words, 1, budget.word_bytes(problem, tiling))
        if not chip.has_fixpipe:
            self._staging = TQue(TPosition.CO2, name="C in UB")
            self._staging_bytes = budget.staging_bytes(tiling)
            pipe.init_buffer(self._staging, 2, self._staging_bytes)

    def parts(self, m: int, n: int, address: int | None = None) -> list[BaseBlock]:
        """The accumulators of the tile in L0C: at the caller's `address`, or in a buffer, taken if there is none."""
        if address is not None:
            buffer = LocalTensor(self._dtype, Space.L0C, address)
        elif self._unit_buffer:
            buffer, self.held = self._unit_buffer, 0
        elif self.held is None:
            buffer = self._queue.alloc_tensor(self._dtype)
            self.held = self._queue.index_of(buffer)
        else:
            buffer = self._queue.tensor(self.held, self._dtype)
        high, wide = self._tiling.base_m, self._tiling.base_n
        corners = [(row, col) for row in range(0, m, high) for col in range(0, n, wide)]
        return [
            BaseBlock(row, col, min(high, m - row), min(wide, n - col), buffer.shifted(index * self._part_bytes))
            for index, (row, col) in enumerate(corners)
        ]

    def reopen(self, m: int, n: int) -> None:
        """Hand a complete tile back to the cube unwritten."""
        if self._unit_buffer:
            held = self.held
            for part in self.parts(m, n):
                trail_mmad(part.accumulator.address)
                leave_accumulator(part.accumulator.address)
            self.held = held

    def drain(self, m: int, n: int, store: Store, destination: Tensor, words: Tensor) -> None:
        parts = self.parts(m, n)
        table = self._fetch_words(words, n) if store.per_column else None
        if store.atomic:  # or it could overtake the plain store of the slice before
            pipe_barrier(PipeID.PIPE_FIX if self._pipe is Pipe.FIXPIPE else PipeID.PIPE_MTE3)
        if store.after:
            # Before the Matmul API's GetTensorC a kernel makes the plain wait, which holds Scalar.
            await_signal(store.after, self._pipe if self._tiling.template == "block" else Pipe.SCALAR)
        if not self._unit_buffer:
            self._queue.enque(parts[0].accumulator)
            self._queue.deque(self._dtype)
        for part in parts:
            if self._unit_buffer:
                trail_mmad(part.accumulator.address)
            quant = Quant(store.relu, store.word, table[part.col :].nd(1, part.n) if table else None)
            if self.copy_out and store.ub_address is None:
                self.copy_out(part, store, destination.shifted(store.layout.offset_bytes(part.row, part.col)))
            elif store.share_columns:
                self._write_by_columns(part, store, quant)
            else:
                for source, target in self._pieces(part, m, store, destination):
                    self._write(target, source, store, quant)
            if self._unit_buffer:
                leave_accumulator(part.accumulator.address)
        if not self._unit_buffer:
            self._queue.free_tensor(parts[0].accumulator)
        if table and table.space is Space.UB:
            self._words.free_tensor(table)
        self.held = None
        if store.announce:
            signal(store.announce, self._pipe)

    def _fetch_words(self, words: Tensor, n: int) -> LocalTensor:
        staged = self._words.alloc_tensor(UINT64)
        move(staged.nd(1, n), words.reinterpret_cast(UINT64).nd(1, n))
        self._words.enque(staged)
        self._words.deque(UINT64)
        if staged.space is Space.UB:
            return staged
        table = LocalTensor(UINT64, Space.FB)
        move(table.nd(1, n), staged.nd(1, n))
        pipe_barrier(PipeID.PIPE_FIX)
        self._words.free_tensor(staged)
        return table

    def _pieces(self, part: BaseBlock, m: int, store: Store, destination: Tensor) -> Iterator[tuple[View, View]]:
        """(rows of the accumulator, where they go)."""
        layout = store.layout
        targets: list[tuple[int, int, Tensor]] = [(0, m, destination)]
        if store.ub_address is not None:
            targets = []
            for owner, (first, rows) in zip(store.ub_owners, even_shares(m, len(store.ub_owners))):
                buffer = LocalTensor(layout.dtype, Space.UB, store.ub_address)
                buffer.owner = owner
                targets.append((first, rows, buffer))
        step = part.m
        if self._pipe is Pipe.VECTOR and store.ub_address is None:
            row_bytes = layout.dtype.bytes_of(round_up(part.n, layout.dtype.c0))
            step = round_down(self._staging_bytes // row_bytes, FRACTAL_ROWS)
        for first, rows, origin in targets:
            end = min(first + rows, part.row + part.m)
            for row in range(max(first, part.row), end, step):
                height = min(step, end - row)
                source = part.accumulator.nz(height, part.n, round_up(part.m, FRACTAL_ROWS), row=row - part.row)
                yield source, layout.view(origin.shifted(layout.offset_bytes(row - first, part.col)), height, part.n)

    def _write_by_columns(self, part: BaseBlock, store: Store, quant: Quant) -> None:
        for owner, (first, cols) in zip(store.ub_owners, even_shares(part.n, len(store.ub_owners))):
            buffer = LocalTensor(store.layout.dtype, Space.UB, store.ub_address or 0)
            buffer.owner = owner
            source = part.accumulator.nz(part.m, cols, round_up(part.m, FRACTAL_ROWS), col=first)
            self._write(store.layout.view(buffer, part.m, cols), source, store, quant)

    def _write(self, target: View, source: View, store: Store, quant: Quant) -> None:
        if self._pipe is Pipe.FIXPIPE or target.space is Space.UB:
            move(target, source, transpose=store.layout.k_rows, quant=quant, atomic=store.atomic)
            return
        buffer = self._staging.alloc_tensor(target.dtype)
        staged = buffer.nd(source.rows, source.cols, round_up(source.cols, target.dtype.c0))
        move(staged, source, quant=quant)
        self._staging.enque(buffer)
        self._staging.deque(target.dtype)
        move(target, staged, atomic=store.atomic)
        self._staging.free_tensor(buffer)
