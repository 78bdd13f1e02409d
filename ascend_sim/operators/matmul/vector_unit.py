"""An operator's work on a vector core: finishing or clearing C, and repacking or converting an input."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from ascend_sim.adv import steps as v
from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT16, FLOAT32, UINT8, DType
from ascend_sim.hardware.units import REPEAT_BYTES, Pipe, Space, ceil_div, round_up
from ascend_sim.isa.instructions import CrossFlag
from ascend_sim.isa.view import View
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.loops import template
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.queues import TBuf, TQue
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.sequences import along_each_row, apply_by_column, apply_by_row, barrier, gelu, silu
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.problem import Layout
from ascend_sim.operators.matmul.workload import Stage

PIECE_ELEMENTS = 4096
"""What goes through UB at a time, so that loading, computing and storing overlap."""
WEIGHT_PIECE_ELEMENTS = 16384
"""The same for weights, where nothing else needs UB."""
WEIGHT_BUFFERS = 4
"""So many pieces of weights are on their way at once when they go to L1, as in the vendor's kernel."""
MAX_ROWS = 1024
WEIGHT_TABLE_ELEMENTS = 2048
SCALED_AT_ONCE = 256
"""Elements in one `scaling` task, which stands for the barriers and the Scalar work around the calls that scale."""
PIECE_BYTES = FLOAT32.bytes_of(PIECE_ELEMENTS)
_ACTIVATIONS = {"gelu": gelu, "silu": silu}
_Tables = dict[tuple[Stage, int], LocalTensor]
"""The scales of a tile in UB, by stage and by half of SwiGLU's input."""


class Source(NamedTuple):
    """How the accumulators that are to be finished lie."""

    layout: Layout
    copies: int = 1
    """Partial sums to add up, `copy_bytes` apart."""
    copy_bytes: int = 0
    second_half: int = 0
    """For SwiGLU: columns from a gate to its value."""
    ready: CrossFlag | None = None
    consumed: CrossFlag | None = None


class ScaleGroups(NamedTuple):
    """How a patch of weights lies among the groups along K that share their scales."""

    size: int
    into: int
    """How far into its first group the patch starts."""
    pitch: int
    """Elements from one group's scales to the next's."""


def _pieces(rows: int, cols: int, elements: int) -> Iterator[tuple[int, int]]:
    step = max(1, elements // round_up(cols, UINT8.c0))
    return ((row, min(step, rows - row)) for row in range(0, rows, step))


def _arithmetic(dtype: DType) -> DType:
    return dtype if dtype is FLOAT16 or "bfloat16_vector" in active().chip.features else FLOAT32


def _in_ub(buffer: Tensor, rows: int, cols: int) -> View:
    return buffer.nd(rows, cols, round_up(cols, buffer.dtype.c0))


class VectorUnit:
    def __init__(
        self,
        pipe: TPipe,
        stages: tuple[Stage, ...],
        loads: int,
        piece: int,
        weight_piece: int,
        broadcasts: bool,
        by_hand: bool,
    ) -> None:
        """It loads into `loads` buffers: `piece` accumulators at a time, or `weight_piece` weights.

        `broadcasts` is the schedule's `broadcast_scale`. Scales that are applied `by_hand`, as in CATLASS, spare Scalar
        the vector library's work.
        """
        self._stages, self._by_hand = stages, by_hand
        self._piece, self._weight_piece = piece, weight_piece
        size = FLOAT32.bytes_of(piece)
        self._in, self._out = TQue(TPosition.VECIN, name="C in"), TQue(TPosition.VECOUT, name="C out")
        self._tables = TQue(TPosition.VECIN, name="scales")
        self._work = [TBuf() for _ in range(2 if "swiglu" in stages else 1)]
        if loads:
            pipe.init_buffer(self._in, loads, max(size, weight_piece))
        pipe.init_buffer(self._out, 2, max(size, FLOAT16.bytes_of(weight_piece)))
        self._columns = {"dequant": len(self._work), "requant": 1}
        if {"dequant", "per_token_scale", "requant"} & set(stages):
            columns = sum(count for stage, count in self._columns.items() if stage in stages)
            pipe.init_buffer(self._tables, 2, columns * PIECE_BYTES // 2 + FLOAT32.bytes_of(MAX_ROWS))
        self._row_blocks = TBuf() if broadcasts and "per_token_scale" in stages else None
        if self._row_blocks:  # a block for each row of a piece, and for those before it in the first block of scales
            pipe.init_buffer(self._row_blocks, BLOCK_BYTES * (piece // UINT8.c0 + 2 * FLOAT32.c0))
        if weight_piece:
            self._weight_tables, self._staged = TBuf(), TQue(TPosition.VECIN, name="antiquant scales")
            pipe.init_buffer(self._staged, 2, FLOAT16.bytes_of(WEIGHT_TABLE_ELEMENTS))
            pipe.init_buffer(self._weight_tables, 2 * FLOAT32.bytes_of(WEIGHT_TABLE_ELEMENTS))
        if stages:  # so that a call does not read these and another buffer from the same bank groups
            pipe.reserve(Space.UB, "a gap", 1, REPEAT_BYTES)
        for buffer in self._work:
            pipe.init_buffer(buffer, max(size, FLOAT32.bytes_of(weight_piece)))

    @property
    def template_key(self) -> Hashable:
        return self._stages, self._piece, self._row_blocks is None, self._by_hand

    @template
    def clear(self, rows: int, cols: int, target: Tensor, layout: Layout) -> None:
        for row, height in _pieces(rows, cols, self._piece):
            zeros = self._out.alloc_tensor(layout.dtype)
            compute("duplicate", _in_ub(zeros, height, cols), scalar=0)
            self._store(zeros, layout.view(target.shifted(layout.offset_bytes(row, 0)), height, cols), layout.k_rows)

    @template
    def repack(self, rows: int, cols: int, origin: Tensor, layout: Layout, target: Tensor, packed: Layout) -> None:
        """Copy stored rows to another pitch."""
        for row, height in _pieces(rows, cols, self._piece):
            piece = self._load(layout.view(origin.shifted(layout.offset_bytes(row, 0)), height, cols))
            copy = self._out.alloc_tensor(layout.dtype)
            compute("copy", _in_ub(copy, height, cols), _in_ub(piece, height, cols))
            self._in.free_tensor(piece)
            self._store(copy, packed.view(target.shifted(packed.offset_bytes(row, 0)), height, cols))

    @template
    def antiquantise(
        self, rows: int, cols: int, origin: Tensor, layout: Layout, target: Tensor, wide: Layout, *vectors: Tensor
    ) -> None:
        """Stored rows of weights to (weight + offset) x scale. With no `vectors`, only their type changes."""
        tables = self.load_weight_tables(vector.nd(1, layout.stored(rows, cols)[0]) for vector in vectors)
        self.widen(rows, cols, origin, layout, target, wide, tables)

    @template
    def antiquantise_groups(
        self,
        groups: ScaleGroups,
        rows: int,
        cols: int,
        origin: Tensor,
        layout: Layout,
        target: Tensor,
        wide: Layout,
        *vectors: Tensor,
    ) -> None:
        """The same, a group at a time. One copy brings the scales of as many groups as the tables hold."""
        outer, depth = layout.stored(rows, cols)
        starts, pitch = range(-groups.into, depth, groups.size), round_up(outer, FLOAT16.c0)
        for at in range(0, len(starts), held := WEIGHT_TABLE_ELEMENTS // pitch):
            some = starts[at : at + held]
            views = ((vector + at * groups.pitch).nd(len(some), outer, groups.pitch) for vector in vectors)
            tables = self.load_weight_tables(views)
            for index, start in enumerate(some):
                first, end = max(start, 0), min(start + groups.size, depth)
                source = origin.shifted(layout.offset_bytes(0, first))
                result = target.shifted(wide.offset_bytes(0, first))
                own = [table[index * pitch :] for table in tables]
                self.widen(*layout.stored(outer, end - first), source, layout, result, wide, own)

    def load_weight_tables(self, views: Iterable[View]) -> list[LocalTensor]:
        tables = []
        for index, view in enumerate(views):
            table = self._weight_tables.get(_arithmetic(view.dtype))[index * WEIGHT_TABLE_ELEMENTS :]
            staged, pitch = self._load(view, self._staged), round_up(view.cols, view.dtype.c0)
            compute("cast", table.nd(view.rows, view.cols, pitch), _in_ub(staged, view.rows, view.cols))
            barrier()
            self._staged.free_tensor(staged)
            tables.append(table)
        return tables

    def widen(
        self,
        rows: int,
        cols: int,
        origin: Tensor,
        layout: Layout,
        target: Tensor,
        wide: Layout,
        tables: list[LocalTensor],
    ) -> None:
        dtype = _arithmetic(wide.dtype)
        for row, height in _pieces(rows, cols, self._weight_piece):
            corner, size = layout.stored(row, 0), layout.stored(height, cols)
            piece = self._load(layout.view(origin.shifted(layout.offset_bytes(*corner)), *size))
            output = self._out.alloc_tensor(wide.dtype)
            work = self._work[0].get(dtype)
            holder, scratch = (output, work) if dtype is wide.dtype else (work, output)
            value = _in_ub(holder, height, cols)
            compute("cast", value, _in_ub(piece, height, cols))
            barrier()
            self._in.free_tensor(piece)
            for operation, table in zip(("add", "mul"), tables):
                if layout.k_rows:
                    v.step(operation, value, value, table.nd(height, cols, pitch=0))
                else:
                    apply_by_row(operation, value, table, row, scratch)
            if dtype is not wide.dtype:
                compute("cast", _in_ub(output, height, cols), value)
            self._store(output, wide.view(target.shifted(wide.offset_bytes(*corner)), *size))

    @template
    def add_up(self, rows: int, cols: int, origin: Tensor, source: Source) -> None:
        """Partial sums in global memory, into the first."""
        layout = source.layout
        for row, height in _pieces(rows, cols, self._piece):
            start = origin.shifted(layout.offset_bytes(row, 0))
            total = self._gather(start, source, self._work[0], layout.dtype, height, cols)
            output = self._out.alloc_tensor(layout.dtype)
            compute("copy", _in_ub(output, height, cols), total)
            self._store(output, layout.view(start, height, cols))

    @template
    def finish(
        self, rows: int, cols: int, origin: Tensor, source: Source, target: Tensor, layout: Layout, *vectors: Tensor
    ) -> None:
        """Turn accumulators, in UB or global memory, into C. `vectors` are the three scales' starts."""
        local = isinstance(origin, LocalTensor)
        plain = local and not self._stages and layout.dtype is source.layout.dtype
        last, consumed = Pipe.MTE3 if plain else Pipe.VECTOR, source.consumed
        tables = self._load_tables(rows, cols, source, *vectors) if rows else {}
        if source.ready:
            await_signal(source.ready, last if local else Pipe.MTE2)
        for row, height in [(0, rows)] if plain else _pieces(rows, cols, self._piece):
            start = origin.shifted(source.layout.offset_bytes(row, 0))
            stored = layout.view(target.shifted(layout.offset_bytes(row, 0)), height, cols)
            if plain:
                move(stored, source.layout.view(start, height, cols), transpose=layout.k_rows)
                continue
            dtype = FLOAT32 if self._stages else source.layout.dtype
            values = [
                self._gather(start + half * source.second_half, source, work, dtype, height, cols)
                for half, work in enumerate(self._work)
            ]
            if consumed and row + height == rows:  # the slot is free once its last piece has been read
                signal(consumed, last if local else Pipe.MTE2)
                consumed = None
            if tables and not self._by_hand:
                scalar_work("scaling", ceil_div(height * cols, SCALED_AT_ONCE))
            output = self._out.alloc_tensor(layout.dtype)  # it is the stages' scratch until it takes their result
            result = self._evaluate(values, tables, row, output.reinterpret_cast(FLOAT32))
            compute("cast", _in_ub(output, height, cols), result)
            self._store(output, stored, layout.k_rows)
        if tables:
            self._tables.free_tensor(next(iter(tables.values())))
        if consumed:
            signal(consumed, last)

    def _load(self, view: View, queue: TQue | None = None) -> LocalTensor:
        queue = queue or self._in
        buffer = queue.alloc_tensor(view.dtype)
        move(_in_ub(buffer, view.rows, view.cols), view)
        queue.enque(buffer)
        return queue.deque(view.dtype)

    def _store(self, buffer: LocalTensor, target: View, transpose: bool = False) -> None:
        self._out.enque(buffer)
        self._out.deque(buffer.dtype)
        shape = (target.cols, target.rows) if transpose else (target.rows, target.cols)
        move(target, _in_ub(buffer, *shape), transpose=transpose)
        self._out.free_tensor(buffer)

    def _load_tables(
        self, rows: int, cols: int, source: Source, scale: Tensor, per_token: Tensor, requant: Tensor
    ) -> _Tables:
        halves = range(len(self._work))
        wanted: list[tuple[Stage, int, Tensor, int]] = [
            *(("dequant", half, scale + half * source.second_half, cols) for half in halves),
            ("per_token_scale", 0, per_token, rows),
            ("requant", 0, requant, cols),
        ]
        if not (wanted := [each for each in wanted if each[0] in self._stages]):
            return {}
        buffer = place = self._tables.alloc_tensor(FLOAT32)
        tables = {}
        for stage, half, origin, length in wanted:
            move(place.nd(1, length), origin.nd(1, length))
            tables[stage, half] = place
            place += round_up(length, FLOAT32.c0)
        self._tables.enque(buffer)
        self._tables.deque(FLOAT32)
        return tables

    def _gather(self, start: Tensor, source: Source, work: TBuf, dtype: DType, rows: int, cols: int) -> View:
        """The sum of a piece's partial accumulators, in the work buffer as `dtype`."""
        total, result = (_in_ub(work.get(kind), rows, cols) for kind in (source.layout.dtype, dtype))
        for copy in range(source.copies):
            view = source.layout.view(start.shifted(copy * source.copy_bytes), rows, cols)
            buffer = None if isinstance(start, LocalTensor) else self._load(view)
            piece = _in_ub(buffer, rows, cols) if buffer else view
            if copy:
                compute("add", total, total, piece)
            else:
                compute("cast", total if source.copies > 1 else result, piece)
            barrier()
            if buffer:
                self._in.free_tensor(buffer)
        if source.copies > 1 and dtype is not total.dtype:
            compute("cast", result, total)
            barrier()
        return result

    def _evaluate(self, values: list[View], tables: _Tables, row: int, scratch: Tensor) -> View:
        """Run the stages in place. Until SwiGLU joins them, `values` are its gate and its value."""
        spare = _in_ub(scratch, values[0].rows, values[0].cols)
        for stage in self._stages:
            if stage == "swiglu":
                gate, value = values
                silu(gate, spare)
                compute("mul", gate, gate, value)
                barrier()
                values = [gate]
                continue
            for half, value in enumerate(values):
                if stage == "per_token_scale" and self._row_blocks:
                    scalar_work("broadcast_scale", ceil_div(value.rows * value.cols, SCALED_AT_ONCE))
                    v.step("copy", spare, along_each_row(spare, tables[stage, 0], row, self._row_blocks.get(FLOAT32)))
                    v.step("mul", value, value, spare)
                elif stage == "per_token_scale":
                    apply_by_row("mul", value, tables[stage, 0], row, scratch)
                elif stage in self._columns:
                    apply_by_column("mul", value, tables[stage, half])
                elif stage == "relu":
                    compute("relu", value, value)
                    barrier()
                else:
                    _ACTIVATIONS[stage](value, spare)
        return values[0]
