"""`antiquant_mode: msd`, the vendor's multi-scale dequantisation: the weights stay integers, and A becomes some.

The vector cores scale each row of A by its largest size, round it to the weights' type, and do the same with what
rounding left. The cube multiplies these *parts* as further rows, and the vector cores make C of their products:

    C = (largest x (first + second / 254) / 127 + sum of the row x offset) x scale + bias

Each slice of K has its own largest size and its own products, so a slice may be a group with scales of its own.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import along_rows, reduce_columns, reduce_rows
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT4, INT8, INT32, DType
from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.isa.program import Core
from ascend_sim.isa.view import View
from ascend_sim.lang.loops import template
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TBuf, TQue
from ascend_sim.lang.recorder import CoreRecorder, Recorder
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.operators.matmul.cores import LaunchCores, VectorTask, task
from ascend_sim.operators.matmul.products import PlacedTensor, Product, allocate_matrices
from ascend_sim.operators.matmul.workload import aligned_layout

LONGEST_SLICE = 8192
"""Elements of A in UB at a time."""
_PIECE, _MAX_ROWS, _WIDEST = 4096, 64, 256
"""Elements, rows and columns of C's sums in UB at a time."""
_BLOCK = FLOAT32.c0
_STATISTICS = 2 * _BLOCK
"""For each row and slice: a block of the first part's step, then a block of its sum."""
_MIN_SIZE = 2.0**-100
"""Stands for the largest size of a row of zeros."""


class Parts(NamedTuple):
    number: int
    largest: float
    """What the largest size becomes. What rounding leaves is at most a half, so it is multiplied by twice this."""

    @property
    def step(self) -> float:
        """Of the last part, as a share of the largest size."""
        return 2 / (2 * self.largest) ** self.number


PARTS = {INT8: Parts(2, 127), INT4: Parts(3, 7.49)}
"""By the weights' type, as in the vendor's kernel."""


def integer_problem(problem: Problem, weights: Layout) -> Problem:
    """What the cube multiplies."""
    m, n, k = PARTS[weights.dtype].number * problem.m, problem.n, problem.k
    return Problem(m, n, k, aligned_layout(weights.dtype, m, k, False), weights, aligned_layout(INT32, m, n, False))


class _Rows(NamedTuple):
    """A piece in UB. Its rows are rows of A, or with `by_group` the groups of one row. Pitches are in elements."""

    rows: int
    cols: int
    by_group: bool
    slices: int
    pitch: int
    """Of A, or of C."""
    part_pitch: int
    """From one part of a row to the next."""
    slice_pitch: int
    """From one slice's parts, or products, to the next's."""
    n: int = 0

    def parts(self, origin: Tensor, count: int, rows: int) -> Iterator[View]:
        pitch = self.slice_pitch if self.by_group else count * self.part_pitch
        return ((origin + part * self.part_pitch).nd(rows, self.cols, pitch) for part in range(count))

    def statistics(self, origin: Tensor, rows: int) -> View:
        return origin.nd(rows, _STATISTICS, _STATISTICS * (1 if self.by_group else self.slices))


def _in_ub(buffer: Tensor, rows: int, cols: int) -> View:
    return buffer.nd(rows, cols, round_up(cols, INT4.c0))


class MsdUnit:
    """One vector core's buffers, and its work before and after the cube's."""

    def __init__(self, pipe: TPipe, weights: DType) -> None:
        self._parts = PARTS[weights]
        self._in, self._tables = TQue(TPosition.VECIN, name="A or sums"), TQue(TPosition.VECIN, name="scales")
        self._out, self._work = TQue(TPosition.VECOUT, name="parts or C"), TBuf()
        for queue in self._in, self._out:
            pipe.init_buffer(queue, 2, FLOAT32.bytes_of(_PIECE))
        pipe.init_buffer(self._tables, 2, FLOAT32.bytes_of(_PIECE + _MAX_ROWS * _STATISTICS + _WIDEST))
        pipe.init_buffer(self._work, FLOAT32.bytes_of(2 * LONGEST_SLICE + _MAX_ROWS * _BLOCK))

    @property
    def template_key(self) -> Hashable:
        return self._parts

    def _load(self, view: View) -> LocalTensor:
        buffer = self._in.alloc_tensor(view.dtype)
        move(_in_ub(buffer, view.rows, view.cols), view)
        self._in.enque(buffer)
        return self._in.deque(view.dtype)

    def _store(self, buffer: LocalTensor, source: View, target: View) -> None:
        self._out.enque(buffer)
        self._out.deque(buffer.dtype)
        move(target, source)
        self._out.free_tensor(buffer)

    def _cast_out(self, values: View, target: View) -> None:
        buffer = self._out.alloc_tensor(target.dtype)
        v.step("cast", result := _in_ub(buffer, target.rows, target.cols), values)
        self._store(buffer, result, target)

    @template
    def split(self, piece: _Rows, origin: Tensor, target: Tensor, statistics: Tensor) -> None:
        rows, cols, (count, largest), work = piece.rows, piece.cols, self._parts, self._work.get(FLOAT32)
        x, spare = (_in_ub(work[start:], rows, cols) for start in (0, LONGEST_SLICE))
        loaded = self._load(origin.nd(rows, cols, cols if piece.by_group else piece.pitch))
        v.step("cast", x, _in_ub(loaded, rows, cols))
        found, dense = self._out.alloc_tensor(FLOAT32), work[2 * LONGEST_SLICE :].nd(rows, 1)
        step, total = (found[start:].nd(rows, _BLOCK, _STATISTICS) for start in (0, _BLOCK))
        blocks = work[LONGEST_SLICE:].nd(rows, _BLOCK)
        for reduction, preparation, result in ("sum", "copy", total), ("max", "abs", step):
            v.step(preparation, spare, x)
            reduce_rows(reduction, dense, spare)
            v.brcb(blocks, dense)
            v.step("copy", result, blocks)
        v.step("maxs", step, step, _MIN_SIZE)
        v.step("muls", step, step, 1 / largest)
        v.step("div", x, x, along_rows(step, cols, spare))
        self._store(found, found.nd(rows, _STATISTICS), piece.statistics(statistics, rows))
        halves = _in_ub(loaded.reinterpret_cast(FLOAT16), rows, cols)  # no cast goes from float32 to 8 bits
        for part, view in enumerate(piece.parts(target, count, rows)):
            if part:
                v.step("sub", x, x, spare)
                v.step("muls", x, x, 2 * largest)
            v.step("round", spare, x, mode="even")
            v.step("cast", halves, spare)
            self._cast_out(halves, view)
        self._in.free_tensor(loaded)

    @template
    def combine(
        self,
        piece: _Rows,
        sums: Tensor,
        statistics: Tensor,
        target: Tensor,
        offset: Tensor,
        scale: Tensor,
        *bias: Tensor,
    ) -> None:
        work, cols = self._work.get(FLOAT32), piece.cols
        total, height = _in_ub(work, piece.rows, cols), piece.rows if piece.by_group else 1
        for first in range(0, piece.slices, height):
            rows = min(height, piece.slices - first) if piece.by_group else piece.rows
            tables = [(each + piece.by_group * first * piece.n) for each in (offset, scale)]
            value = _in_ub(work[_PIECE:] if first else work, rows, cols)
            self._term(piece, value, sums + first * piece.slice_pitch, statistics + first * _STATISTICS, tables)
            if first:
                v.step("add", some := _in_ub(work, rows, cols), some, value)
        if piece.by_group:
            reduce_columns("sum", result := _in_ub(work, 1, cols), total)
            total = result
        for each in bias:
            loaded = self._load(each.nd(1, cols))
            v.step("cast", work[_PIECE:].nd(1, cols), loaded.nd(1, cols))
            self._in.free_tensor(loaded)
            v.step("add", total, total, work[_PIECE:].nd(total.rows, cols, pitch=0))
        self._cast_out(total, target.nd(total.rows, cols, piece.pitch))

    def _term(self, piece: _Rows, value: View, sums: Tensor, statistics: Tensor, tables: list[Tensor]) -> None:
        """What one slice adds to C, for each row of `value`."""
        rows, cols, (count, largest), work = value.rows, value.cols, self._parts, self._work.get(FLOAT32)
        spare, table_rows = _in_ub(work[2 * _PIECE :], rows, cols), rows if piece.by_group else 1
        small = self._tables.alloc_tensor(FLOAT32)
        places = [small[_MAX_ROWS * _STATISTICS + half * _PIECE // 2 :] for half in (0, 1)]
        staged = [_in_ub(place.reinterpret_cast(tables[0].dtype), table_rows, cols) for place in places]
        move(small.nd(rows, _STATISTICS), piece.statistics(statistics, rows))
        for view, origin in zip(staged, tables):
            move(view, origin.nd(table_rows, cols, piece.n))
        self._tables.enque(small)
        self._tables.deque(FLOAT32)
        for part, view in enumerate(reversed(list(piece.parts(sums, count, rows)))):
            loaded = self._load(view)
            v.step("cast", spare if part else value, _in_ub(loaded, rows, cols))
            self._in.free_tensor(loaded)
            if part:
                v.step("muls", value, value, 1 / (2 * largest))
                v.step("add", value, value, spare)
        step, total = (along_rows(small[at:].nd(rows, _BLOCK, _STATISTICS), cols, spare) for at in (0, _BLOCK))
        wide = _in_ub(work[3 * _PIECE :], table_rows, cols)
        table = wide if piece.by_group else work[3 * _PIECE :].nd(rows, cols, pitch=0)
        v.step("mul", value, value, step)
        v.step("cast", wide, staged[0])
        v.step("mul", spare, table, total)
        v.step("add", value, value, spare)
        v.step("cast", wide, staged[1])
        v.step("mul", value, value, table)
        self._tables.free_tensor(small)


class _MsdProduct:
    """One product with its workspace."""

    def __init__(self, recorder: Recorder, product: Product, slice_k: int, bias: DType | None) -> None:
        self._product, self._slice_k, self._bias = product, slice_k, bias
        self._slices, self._by_group = ceil_div(product.k, slice_k), bool(product.antiquant_group_size)
        a, weights = product.inputs
        self._count = PARTS[weights.layout.dtype].number
        problem = integer_problem(Problem(*product.shape, a.layout, weights.layout, product.c.layout), weights.layout)
        m, n, k = problem.m, problem.n, problem.k
        self._parts = allocate_matrices(recorder, "workspace", problem.a, 1, m, k).first
        layout = Layout(FLOAT32, self._slices * _STATISTICS)
        self._statistics = allocate_matrices(recorder, "workspace", layout, 1, product.m, layout.pitch).first
        self.sums: PlacedTensor = allocate_matrices(recorder, "workspace", problem.c, self._slices, m, n)
        self.for_cube = Product(m, n, k, (self._parts, weights), self.sums.first, {})

    def _statistics_at(self, row: int, index: int) -> Tensor:
        return self._statistics.at(row, index * _STATISTICS).tensor

    def splitting(self, most_rows: int) -> Iterator[VectorTask]:
        """A core takes `most_rows` rows of A at a time, or fewer."""
        (m, _, k), a, length = self._product.shape, self._product.inputs[0], self._slice_k
        fitting = min(_MAX_ROWS, LONGEST_SLICE // round_up(min(length, k), INT4.c0))
        high, deep = (1, fitting) if self._by_group else (min(fitting, most_rows), 1)
        for row in range(0, m, high):
            for index in range(0, self._slices, deep):
                at, rows = index * length, min(high, m - row) * min(deep, self._slices - index)
                pitches = a.layout.pitch, self._parts.layout.pitch, length
                piece = _Rows(rows, min(length, k - at), self._by_group, self._slices, *pitches)
                parts = self._parts.at(row * self._count, at)
                yield task(MsdUnit.split, piece, a.at(row, at).tensor, parts.tensor, self._statistics_at(row, index))

    def combining(self, most_rows: int) -> Iterator[VectorTask]:
        product, sums = self._product, self.sums.first
        (m, n, _), dtype = product.shape, product.inputs[0].layout.dtype
        fitting = min(_MAX_ROWS, _PIECE // round_up(min(n, _WIDEST), INT4.c0))
        high = 1 if self._by_group else min(fitting, most_rows)
        pitches = product.c.layout.pitch, sums.layout.pitch, self._count * m * sums.layout.pitch
        vectors = [GlobalTensor(address, dtype) for address in product.tables]
        if self._bias and "bias" in product.vectors:
            vectors.append(GlobalTensor(product.vectors["bias"], self._bias))
        for row in range(0, m, high):
            rows = min(fitting, self._slices) if self._by_group else min(high, m - row)
            for col in range(0, n, _WIDEST):
                piece = _Rows(rows, min(_WIDEST, n - col), self._by_group, self._slices, *pitches, n)
                places = (
                    sums.at(row * self._count, col).tensor,
                    self._statistics_at(row, 0),
                    product.c.at(row, col).tensor,
                )
                yield task(MsdUnit.combine, piece, *places, *(vector + col for vector in vectors))


class MsdPasses:
    """The vector cores' work for all the products of a launch."""

    def __init__(self, cores: LaunchCores, products: list[Product], slice_k: int, bias: DType | None) -> None:
        self._cores = cores
        self._products = [_MsdProduct(cores.recorder, each, slice_k, bias) for each in products]
        self._rows = sum(each.m for each in products)
        self._pieces = sum(each.m * ceil_div(each.n, _WIDEST) for each in products)
        self._units: dict[Core, MsdUnit] = {}
        self.for_cube = [each.for_cube for each in self._products]
        self.sums = [each.sums for each in self._products]

    def split(self) -> None:
        share = ceil_div(self._rows, len(self._cores.pass_cores))
        self._cores.spread((each for product in self._products for each in product.splitting(share)), self._unit)
        self._cores.synchronise()

    def combine(self) -> None:
        share = ceil_div(self._pieces, len(self._cores.pass_cores))
        self._cores.synchronise()
        self._cores.spread((each for product in self._products for each in product.combining(share)), self._unit)

    def _unit(self, core: CoreRecorder) -> MsdUnit:
        if core.core not in self._units:
            self._units[core.core] = MsdUnit(TPipe(), self.for_cube[0].inputs[1].layout.dtype)
        return self._units[core.core]
