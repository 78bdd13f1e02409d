"""One tile in UB, as a recipe sees it: its inputs, its statistics and its outputs."""

from collections.abc import Callable, Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import LANES, along_rows, as_float32, fold_strips
from ascend_sim.hardware.dtypes import FLOAT32, DType
from ascend_sim.hardware.units import Pipe, Space, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import scalar_work
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.operators.rows.problem import RowOperand, RowPlan


class Statistic(NamedTuple):
    dense: View


class TileVisit(NamedTuple):
    """A tile's size, and where it stands in its sweep."""

    rows: int
    columns: int
    sweep: int | None = None
    """None if one visit does everything."""
    first: bool = True
    last: bool = True


class SweepOver(Exception):
    """The recipe has come to the statistic that this sweep finds, and can go no further until the next."""


class RowBuffers:
    """One core's UB."""

    def __init__(self, plan: RowPlan) -> None:
        pipe, operands = TPipe(), {each.name: each for each in plan.problem.operands}
        self.plan, self.operands = plan, operands
        self.queues: dict[str, TQue] = {}
        self._addresses: dict[str, int] = {}
        for name, count, size in plan.holders:
            if name in operands and operands[name].pitch:
                position = TPosition.VECOUT if operands[name].tensor.written else TPosition.VECIN
                pipe.init_buffer(self.queues.setdefault(name, TQue(position, name=name)), count, size)
            else:
                (self._addresses[name],) = pipe.reserve(Space.UB, name, count, size)

    template_key = "every core has the same"

    def matrix(self, name: str, dtype: DType, rows: int, columns: int) -> View:
        return _padded(LocalTensor(dtype, Space.UB, self._addresses[name]), rows, columns)

    def load_weights(self, origins: Mapping[str, Tensor], columns: int) -> None:
        """They have no queue, since many tiles read them."""
        order(Pipe.VECTOR, Pipe.MTE2)
        for each in self.plan.problem.weights:
            _copy(self.matrix(each.name, each.tensor.dtype, 1, columns), origins[each.name].nd(1, columns))
        order(Pipe.MTE2, Pipe.VECTOR)


def _copy(dst: View, src: View) -> None:
    scalar_work("copy_call")
    move(dst, src)


def _padded(buffer: Tensor, rows: int, columns: int) -> View:
    return buffer.nd(rows, columns, round_up(columns, buffer.dtype.c0))


class RowTile:
    """Making it starts the copies of its inputs. A recipe may overwrite whatever it has read."""

    def __init__(self, buffers: RowBuffers, visit: TileVisit, origins: Mapping[str, Tensor]) -> None:
        self.problem = problem = buffers.plan.problem
        self._buffers, self._visit, self._origins = buffers, visit, origins
        self._found = self._row = 0
        self._rows = min(visit.rows, buffers.plan.rows_at_once)
        self._filling: dict[str, LocalTensor] = {}
        self._held = {each.name: self._load(each) for each in problem.streamed}

    def passes(self) -> Iterator[None]:
        """The recipe runs once for the whole tile, or once for each row."""
        for row in range(0, self._visit.rows, self._rows):
            self._row, self._found = row, 0
            yield

    @property
    def _last_pass(self) -> bool:
        return self._row + self._rows == self._visit.rows

    def _load(self, operand: RowOperand) -> tuple[LocalTensor, View]:
        queue, source = self._buffers.queues[operand.name], self._remote(operand)
        buffer = queue.alloc_tensor(source.dtype)
        _copy(view := _padded(buffer, source.rows, source.cols), source)
        queue.enque(buffer)
        return buffer, view

    def _remote(self, operand: RowOperand) -> View:
        rows, origin = self._visit.rows, self._origins[operand.name]
        if operand.width == 1:
            return origin.nd(1, rows)
        columns = operand.width or self._visit.columns
        return origin.nd(rows, columns, operand.pitch if rows > 1 else columns)

    def _free(self, name: str) -> None:
        self._buffers.queues[name].free_tensor(self._held.pop(name)[0])

    def close(self) -> None:
        for name in list(self._held):
            self._free(name)
        if self._buffers.plan.loads_wait:
            order(Pipe.VECTOR, Pipe.MTE2)

    @property
    def by_scalar(self) -> bool:
        """Whether Scalar carries a statistic to its row. It can then only be added or multiplied."""
        return self._buffers.plan.row_values == "scalar"

    def spare(self, dtype: DType = FLOAT32, number: int = 0) -> View:
        return self._buffers.matrix(f"spare {number}", dtype, self._rows, self._visit.columns)

    def read(self, name: str) -> View:
        """An input, in the type of the arithmetic. Weights are widened into the spare buffer."""
        buffers, work = self._buffers, self.problem.work
        if not (operand := buffers.operands[name]).pitch:
            weights = buffers.matrix(name, operand.tensor.dtype, 1, self._visit.columns)
            return v.by_column(as_float32(weights, self.spare()), self._rows)
        view = v.rows_of(self._held[name][1], self._row, self._rows)
        if not self._row:
            buffers.queues[name].deque(view.dtype)
        if view.dtype is work:
            return view
        wide = self.spare() if operand.in_spare else buffers.matrix(f"wide {name}", work, view.rows, view.cols)
        v.copy(wide, view)
        if self._last_pass:
            self._free(name)
        return wide

    def _dense(self, number: int) -> View:
        blocks = self._buffers.matrix(f"statistic {number}", FLOAT32, self._visit.rows, 1)
        return v.reshaped(v.rows_of(blocks, self._row, 1), self._rows, 1)

    @property
    def _blocks(self) -> View:
        """Scratch of 32 bytes for each row."""
        return self._buffers.matrix("blocks", FLOAT32, self._rows, FLOAT32.c0)

    def statistic(self, op: str, x: View, finish: Callable[[View], None] | None = None, of: str = "") -> Statistic:
        """The "sum", "mean" or "max" of each whole row of `x`, or `of` its "squares" or "sizes". `finish` changes it.

        A statistic that an earlier sweep found costs nothing.
        """
        visit, number, spare = self._visit, self._found, self.spare()
        dense, self._found = self._dense(number), number + 1
        if visit.sweep is not None and number < visit.sweep:
            return Statistic(dense)
        part = dense if visit.first else self._dense(self.problem.statistics)
        if of:
            if of == "squares":
                v.mul(spare, x, x)
            else:
                v.absolute(spare, x)
            x = spare
        divides_first = op == "mean" and self.problem.through_ub("add_rms_norm", "layer_norm")
        if divides_first:
            v.mul(spare, x, 1 / self.problem.columns)
            x = spare
        self._reduce("max" if op == "max" else "sum", part, x, None if x is spare else v.columns_of(spare, 0, LANES))
        if not visit.first:
            v.step("max" if op == "max" else "add", dense, dense, part)
        if visit.last and op == "mean" and not divides_first:
            v.mul(dense, dense, 1 / self.problem.columns)
        if visit.last and finish:
            finish(dense)
        if visit.sweep is not None:
            raise SweepOver
        return Statistic(dense)

    def _reduce(self, op: str, dense: View, x: View, work: View | None) -> None:
        """LayerNorm calls ReduceSum on a row. The others first fold their rows to one repeat, which is quicker."""
        if self.by_scalar and self.problem.op == "layer_norm":
            v.single("reduce_sum", dense, x, mode="value")
        else:
            v.reduce_repeats(op, dense, fold_strips(op, x, work, self.problem.merges_rows and not self.by_scalar))

    def step(self, op: str, dst: View, x: View, operand: v.Operand | Statistic) -> None:
        """dst = op(x, operand), where a statistic stands all along its row. It may overwrite the spare buffer."""
        if not isinstance(operand, Statistic):
            v.step(op, dst, x, operand)
        elif not self.by_scalar:
            values = along_rows(operand.dense, x.cols, self._blocks)
            if self._buffers.plan.row_values == "broadcast":
                v.copy(self.spare(), values)
                values = self.spare()
            v.step(op, dst, x, values)
        else:
            order(Pipe.VECTOR, Pipe.SCALAR)
            scalar_work("access")
            order(Pipe.SCALAR, Pipe.VECTOR)
            # The instruction's scalar is the element that Scalar has just read.
            v.step(f"{op}s", dst, x, v.by_row(operand.dense, x.cols))

    def write(self, name: str, x: View, op: str = "", operand: v.Operand | Statistic | None = None) -> None:
        """Store `x`, or op(x, operand), in the output's type. Only the last sweep stores a tile."""
        output, queue = self._buffers.operands[name], self._buffers.queues[name]
        if self._visit.sweep not in (None, self.problem.statistics) and not output.width:
            return
        target, dtype = self._remote(output), output.tensor.dtype
        if operand is not None and dtype is not x.dtype:
            self.step(op, x, x, operand)
        source = x if dtype is x.dtype else self._converted(x)
        if not self._row:
            self._filling[name] = queue.alloc_tensor(dtype)
        whole = _padded(buffer := self._filling[name], target.rows, target.cols)
        result = (v.columns_of if output.width == 1 else v.rows_of)(whole, self._row, self._rows)
        if dtype is not x.dtype:
            self._cast(result, source)
        elif operand is not None:
            self.step(op, result, x, operand)
        else:
            v.copy(result, x)
        if self._last_pass:
            queue.enque(buffer)
            queue.deque(dtype)
            _copy(target, whole)
            queue.free_tensor(buffer)

    def _converted(self, x: View) -> View:
        """`x` in the last type before the output's."""
        spares = cycle(range(self.problem.spares))
        for dtype in self.problem.casts[:-1]:
            following = replace(x, dtype=dtype) if dtype.bits == x.dtype.bits else self.spare(dtype, next(spares))
            self._cast(following, x)
            x = following
        return x

    def _cast(self, dst: View, x: View) -> None:
        """A plain cast drops the fraction, as a framework's does, and a quantiser rounds it."""
        drops = self.problem.op == "cast" and dst.dtype.integer and not x.dtype.integer
        v.step("cast", dst, x, mode="trunc" if drops else "even")
