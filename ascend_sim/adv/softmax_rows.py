"""The shape and tiling of a softmax call, and its tensors as matrices. All of the family share them."""

from collections.abc import Iterator

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, demand
from ascend_sim.adv.rows import BLOCK, as_float32, reduce_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["SoftMaxShapeInfo", "SoftMaxTiling"]


class SoftMaxShapeInfo(Struct):
    """In elements: the rows and columns as stored, and those that hold data."""

    src_m: int = 0
    src_k: int = 0
    ori_src_m: int = 0
    ori_src_k: int = 0


class SoftMaxTiling(Struct):
    """In elements. A call takes `split_m` of the `src_m` rows at a time, and the other fields follow from those."""

    src_m: int = 0
    src_k: int = 0
    src_size: int = 0
    out_max_m: int = 0
    out_max_k: int = 0
    out_max_size: int = 0
    split_m: int = 0
    split_k: int = 0
    split_size: int = 0
    reduce_m: int = 0
    reduce_k: int = 0
    reduce_size: int = 0
    range_m: int = 0
    tail_m: int = 0
    tail_split_size: int = 0
    tail_reduce_size: int = 0


def shape_of(src: Tensor, tiling: SoftMaxTiling, given: SoftMaxShapeInfo | None) -> SoftMaxShapeInfo:
    """The shape that a call is given, or else that of its tiling."""
    if given and given.src_m and given.src_k:
        return given
    return SoftMaxShapeInfo(tiling.src_m, tiling.src_k, tiling.src_m, tiling.src_k)


class SoftmaxRows(CallTensors):
    """One call's rows. With `dense`, its maxima and sums have one element for each row, and else a block."""

    def __init__(
        self, call: str, shape: SoftMaxShapeInfo, tiling: SoftMaxTiling, temp_buffer: Tensor | None, nz: bool = False,
        dense: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(call)
        demand(shape.src_m > 0 and shape.src_k > 0, f"{call} is given no shape; fill its tiling, or give shape_info")
        demand(
            0 <= shape.ori_src_m <= shape.src_m and 0 < shape.ori_src_k <= shape.src_k,
            f"{call} is told that {shape.ori_src_m:,} x {shape.ori_src_k:,} of {shape.src_m:,} x {shape.src_k:,}"
            " elements hold data; ori_src_m and ori_src_k have to lie between 1 and src_m and src_k",
        )
        self.shape, self.width = shape, 1 if dense else BLOCK
        """`width` is that of a maximum or a sum in float32."""
        self._nz, self._scratch = nz, Scratch(call, temp_buffer)
        # As on the chip, a tiling that was made for another shape is left aside.
        self._most = tiling.split_m if (tiling.src_m, tiling.src_k) == (shape.src_m, shape.src_k) else 0
        v.barrier()

    def data(self, name: str, tensor: Tensor, like: Tensor) -> View:
        """An input or output of the call's shape, and of the type of `like`."""
        rows, cols = self.shape.src_m, self.shape.src_k
        view = self.padded(name, tensor, (like.dtype,) if like.dtype in FLOATS else FLOATS, rows, cols)
        return tensor.nz(rows, cols, rows, FRACTAL_ROWS) if self._nz else view

    def statistic(self, name: str, tensor: Tensor) -> View:
        """A value for each row."""
        return self.matrix(name, tensor, FLOATS, self.shape.ori_src_m, 1 if self.width == 1 else tensor.dtype.c0)

    def wide(self, name: str, tensor: Tensor) -> View:
        """A block for each row, which has to be float32."""
        return self.matrix(name, tensor, (FLOAT32,), self.shape.ori_src_m, BLOCK)

    def rounds(self, *widths: int) -> Iterator[tuple["RowRound", list[View]]]:
        """Each round, and its scratch matrices of float32."""
        for first, count, scratch in self._scratch.rounds(self.shape.ori_src_m, *widths, most=self._most):
            yield RowRound(first, count, self.shape.ori_src_k, self.width), scratch


class RowRound(Struct, frozen=True):
    """Some rows, of which `cols` columns hold data."""

    first: int
    count: int
    cols: int
    width: int

    def of(self, matrix: View) -> View:
        return v.rows_of(matrix, self.first, self.count)

    def reduce(self, op: str, dst: View, x: View, work: View) -> None:
        reduce_rows(op, dst, v.columns_of(x, 0, self.cols), work)

    def load(self, statistic: View, spare: View) -> View:
        """These rows' values as float32."""
        return as_float32(v.columns_of(self.of(statistic), 0, self.width), spare)

    def target(self, statistic: View | None, spare: View) -> View:
        """Where to work out these rows' values for `store`."""
        if statistic is not None and statistic.dtype is FLOAT32:
            return self.of(statistic)
        return v.reshaped(spare, self.count, self.width)

    def store(self, statistic: View | None, values: View) -> None:
        if statistic is not None:
            wider = statistic.cols > values.cols
            v.copy(self.of(statistic), v.by_row(values, statistic.cols) if wider else values)
