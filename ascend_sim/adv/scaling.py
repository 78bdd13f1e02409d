"""Converting a matrix while scaling and shifting it, which is what every quantising call comes down to.

A *factor* is a scale or an offset: a number, or a matrix each of whose elements serves a rectangle of the data.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import along_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import BFLOAT16, E8M0, FLOAT16, FLOAT32, INT16, DType
from ascend_sim.isa.view import View

Factors = Sequence[tuple[str, v.Operand]]
"""The steps in their order: "mul" or "add", and the factor."""


class ScaleGroup(NamedTuple):
    """The rows and the columns that share an element of a factor. One of them is 1."""

    rows: int
    cols: int


def _route(src: DType, dst: DType) -> list[DType]:
    """The types between two that no cast joins."""
    narrow, wide = sorted((src, dst), key=lambda dtype: dtype.bits)
    if narrow.bits > 8 or (wide is FLOAT16 and narrow.integer):
        return []
    if narrow.integer:
        return [FLOAT16] if narrow is src else [INT16, FLOAT16]  # rounding once, and not first to float16
    return [BFLOAT16] if wide is FLOAT32 and (narrow.block_scaled or narrow is E8M0) else []


def _convert(dst: View, src: View, spare: View, mode: str = "even") -> None:
    for dtype in _route(src.dtype, dst.dtype):
        stage = v.reshaped(spare, src.rows, src.cols, dtype)
        v.copy(stage, src, mode if dtype is INT16 else "even")
        src = stage
    v.copy(dst, src, mode)


def _panels(dst: View, src: View, factors: Factors, group: ScaleGroup) -> Iterator[tuple[View, View, Factors]]:
    """Parts of the data in which each factor is a number, one row or one column."""

    def cut(where: tuple[int, int, int, int]) -> Factors:
        return [(op, each.part(*where) if isinstance(each, View) else each) for op, each in factors]

    matrices = [dst, src, *(each for _, each in factors if isinstance(each, View))]
    if group.cols == 1:
        for index, first in enumerate(range(0, src.rows, group.rows)):
            yield v.rows_of(dst, first, group.rows), v.rows_of(src, first, group.rows), cut((index, 0, 1, src.cols))
    elif src.cols % group.cols == 0 and all(map(v.is_flat, matrices)):
        rows = src.rows * src.cols // group.cols
        columns = [(op, v.reshaped(each, rows, 1) if isinstance(each, View) else each) for op, each in factors]
        yield v.reshaped(dst, rows, group.cols), v.reshaped(src, rows, group.cols), columns
    else:
        for index, first in enumerate(range(0, src.cols, group.cols)):
            span = first, group.cols
            yield v.columns_of(dst, *span), v.columns_of(src, *span), cut((0, index, src.rows, 1))


def rescale(
    dst: View, src: View, factors: Factors, group: ScaleGroup, work: DType, scratch: Scratch, mode: str = "even"
) -> None:
    """dst = src with the factors applied, worked out in the type `work`. `mode` rounds the last conversion."""
    matrices = [each for _, each in factors if isinstance(each, View)]
    prepares = any(each.dtype is not work or each.group or group.cols > 1 for each in matrices)
    stages = prepares or _route(src.dtype, work) or _route(work, dst.dtype)
    dtypes = [work] * ((dst.dtype is not work) + (2 if prepares else bool(stages)))
    for result, data, own in _panels(dst, src, factors, group):
        for tile, spare in scratch.fork().tiles(data.rows, data.cols, *dtypes):
            y = result.part(*tile) if dst.dtype is work else spare.pop()
            t, u = (spare[0], spare[-1]) if spare else (y, y)
            x, (row, col, rows, cols) = data.part(*tile), tile
            if x.dtype is not work:
                _convert(y, x, t)
                x = y
            for op, factor in own:
                if isinstance(factor, View):
                    values = v.columns_of(factor, col, cols) if group.cols == 1 else v.rows_of(factor, row, rows)
                    if values.dtype is not work or not v.is_flat(values):
                        _convert(ready := v.reshaped(u, values.rows, values.cols), values, t)
                        values = ready
                    factor = v.by_column(values, rows) if group.cols == 1 else along_rows(values, cols, t)
                (v.mul if op == "mul" else v.add)(y, x, factor)
                x = y
            _convert(result.part(*tile), y, t, mode)
