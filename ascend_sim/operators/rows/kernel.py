"""The skeleton of every row operator: each core takes its share through UB, a tile at a time."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod

from ascend_sim.isa.program import Core, Program
from ascend_sim.lang.loops import repeat, template
from ascend_sim.lang.recorder import Recorder, scalar_work
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.operators.rows.problem import RowPlan
from ascend_sim.operators.rows.recipes import RECIPES
from ascend_sim.operators.rows.tile import RowBuffers, RowTile, SweepOver, TileVisit
from ascend_sim.runner.device import Device

Origins = Sequence[Tensor]
"""For each operand, its element at the corner of a share or a tile."""


def _named(buffers: RowBuffers, origins: Origins) -> Mapping[str, Tensor]:
    return dict(zip(buffers.operands, origins))


@template
def _tile(buffers: RowBuffers, visit: TileVisit, *origins: Tensor) -> None:
    problem = buffers.plan.problem
    tile = RowTile(buffers, visit, _named(buffers, origins))
    if problem.weights and visit.sweep == problem.statistics:
        buffers.load_weights(_named(buffers, origins), visit.columns)
    for _ in tile.passes():
        with suppress(SweepOver):
            RECIPES[problem.recipe](tile)
    tile.close()


@template
def _weights(buffers: RowBuffers, columns: int, *origins: Tensor) -> None:
    buffers.load_weights(_named(buffers, origins), columns)


def _strides(plan: RowPlan, rows: int, columns: int) -> list[int]:
    """The elements by which each operand moves, for so many rows down and columns along."""
    return [rows * each.pitch + (0 if each.width else columns) for each in plan.problem.operands]


def _moved(origins: Origins, strides: Sequence[int], times: int = 1) -> Origins:
    return [origin + times * stride for origin, stride in zip(origins, strides)]


class _CoreLoops:
    """One core's loops."""

    def __init__(self, plan: RowPlan, rows: int, columns: int) -> None:
        self._plan, self._rows, self._columns = plan, rows, columns
        self._buffers = RowBuffers(plan)

    def _loop(self, origins: Origins, strides: list[int], count: int, body: Callable[[Origins], None]) -> Origins:
        """Rolled, with a round for each buffer in its body. Returns where it has come to."""
        buffers = self._plan.buffers
        rolled = count // buffers if count >= 2 * buffers else 0
        for inner in repeat(rolled, *((origin, buffers * stride) for origin, stride in zip(origins, strides))):
            for index in range(buffers):
                body(_moved(inner, strides, index))
        for index in range(rolled * buffers, count):
            body(_moved(origins, strides, index))
        return _moved(origins, strides, count)

    def _down(self, origins: Origins, body: Callable[[Origins, int], None]) -> None:
        """`body` gets each band of rows, and its height."""
        height = self._plan.tile_rows
        count, rest = divmod(self._rows, height)
        end = self._loop(origins, _strides(self._plan, height, 0), count, lambda at: body(at, height))
        if rest:
            body(end, rest)

    def _along(self, origins: Origins, body: Callable[[Origins, int, bool, bool], None]) -> None:
        """`body` gets each strip of columns, its width, and whether it is the first and the last."""
        width = self._plan.tile_columns
        strides, before = _strides(self._plan, 0, width), (self._columns - 1) // width
        if before:
            body(origins, width, True, False)
            origins = self._loop(
                _moved(origins, strides), strides, before - 1, lambda at: body(at, width, False, False)
            )
        body(origins, self._columns - before * width, not before, True)

    def _strip(self, origins: Origins, columns: int, *_: bool) -> None:
        """Its weights stay in UB for all of its rows."""
        if self._plan.problem.weights:
            _weights(self._buffers, columns, *origins)
        self._down(origins, lambda at, rows: _tile(self._buffers, TileVisit(rows, columns), *at))

    def _sweep(self, origins: Origins, rows: int, sweep: int) -> None:
        self._along(
            origins, lambda at, columns, *ends: _tile(self._buffers, TileVisit(rows, columns, sweep, *ends), *at)
        )

    def _sweeps(self, origins: Origins, rows: int) -> None:
        for sweep in range(self._plan.sweeps):
            self._sweep(origins, rows, sweep)

    def record(self, origins: Origins) -> None:
        if self._plan.sweeps > 1:
            self._down(origins, self._sweeps)
        else:
            self._along(origins, self._strip)


def record(plan: RowPlan, device: Device) -> Program:
    problem, recorder = plan.problem, Recorder(device)
    chip, recorder.program.block_dim = problem.chip, plan.launched
    addresses = {
        each: recorder.allocate(each.name, each.dtype, prod(each.shape), each.warm) for each in problem.tensors
    }
    origins = [GlobalTensor(addresses[each.tensor], each.tensor.dtype) + each.first for each in problem.operands]
    corners = product(range(0, problem.rows, plan.share_rows), range(0, problem.columns, plan.share_columns))
    for index, (row, column) in enumerate(corners):
        with recorder.start(Core(chip.vector_kind, *divmod(index, chip.vectors_per_cube))):
            if not plan.starts_bare:
                scalar_work("library_start")
            size = min(plan.share_rows, problem.rows - row), min(plan.share_columns, problem.columns - column)
            _CoreLoops(plan, *size).record(_moved(origins, _strides(plan, row, column)))
    return recorder.program
