"""The tilings of the norms, their tensors as matrices, and the steps that they share."""

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, chip_floats, demand
from ascend_sim.adv.rows import along_rows, as_float32, reduce_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = ["BatchNormTiling", "GroupNormTiling", "LayerNormPara", "LayerNormTiling", "RmsNormTiling"]


class RmsNormTiling(Struct):
    """In elements: b x s rows of `h_length`, of which `original_h_length` hold data, `main_bs_length` at a time."""

    b_length: int = 0
    s_length: int = 0
    h_length: int = 0
    original_h_length: int = 0
    reciprocal_of_h_length: float = 0.0
    main_bsh_length: int = 0
    main_bs_length: int = 0
    main_bs_length_align: int = 0
    loop_round: int = 0
    input_tail_pos: int = 0
    tail_bsh_length: int = 0
    tail_bs_length: int = 0


class LayerNormTiling(Struct):
    """In elements: b x s rows of `h_length`, of which `original_h_length` hold data, `bs_cur_length` at a time."""

    b_length: int = 0
    s_length: int = 0
    h_length: int = 0
    original_h_length: int = 0
    bs_cur_length: int = 0


class LayerNormPara(Struct):
    """In elements: `a_length` rows of `r_length_with_padding`, of which `r_length` hold data."""

    a_length: int = 0
    r_length: int = 0
    r_length_with_padding: int = 0


class GroupNormTiling(Struct):
    """n x c channels in `g` groups, `bs_cur_length` groups at a time. Each has `hw` of `hw_align_size` elements."""

    n: int = 0
    c: int = 0
    hw: int = 0
    g: int = 0
    hw_align_size: int = 0
    bs_cur_length: int = 0


class BatchNormTiling(Struct):
    """In elements: `original_b_length` rows of `mean_var_size`, `sh_cur_length` columns at a time."""

    original_b_length: int = 0
    mean_var_size: int = 0
    sh_cur_length: int = 0


class NormRows(CallTensors):
    """One call's rows. Each is `runs` runs of `pitch` elements, of which the first `used` hold data."""

    def __init__(
        self, call: str, like: Tensor, rows: int, pitch: int, used: int, temp_buffer: Tensor | None, runs: int = 1
    ) -> None:
        super().__init__(call)
        demand(rows > 0 and runs > 0 and pitch > 0, f"{call} is given no shape; fill its tiling")
        demand(0 < used <= pitch, f"{call} is told that {used:,} of {pitch:,} columns hold data; 1 to {pitch:,} can")
        self.rows, self.cols, self._pitch, self._used, self._runs = rows, runs * pitch, pitch, used, runs
        self.types = (like.dtype,) if like.dtype in chip_floats() else chip_floats()
        self.scratch = Scratch(call, temp_buffer)

    def data(self, name: str, tensor: Tensor) -> View:
        """An input or output of the call's shape and type."""
        return self.padded(name, tensor, self.types, self.rows, self.cols)

    def weights(self, name: str, tensor: Tensor | None) -> View | None:
        """A value for each column that holds data."""
        return None if tensor is None else self.matrix(name, tensor, (*self.types, FLOAT32), 1, self._used)

    def statistic(self, name: str, tensor: Tensor) -> View:
        """A value for each row."""
        return self.matrix(name, tensor, (*self.types, FLOAT32), self.rows, 1)

    def widened(self, result: View) -> View:
        """Where to work out all of `result` as float32."""
        return result if result.dtype is FLOAT32 else self.scratch.take(result.rows, result.cols)

    def average(self, dense: View, x: View, t: View) -> None:
        """The mean of each row of `x`. It overwrites `t`, which may be `x`."""
        v.mul(t, x, 1 / (self._used * self._runs))
        if self._runs > 1:
            v.fill(v.columns_of(v.reshaped(t, t.rows * self._runs, self._pitch), self._used, self._pitch), 0)
        reduce_rows("sum", dense, t if self._runs > 1 else v.columns_of(t, 0, self._used))

    def centre(self, y: View, x: View, mean: View, variance: View, t: View) -> None:
        """y = x - mean, with each row's mean and variance."""
        self.average(mean, x, t)
        v.sub(y, x, along_rows(mean, x.cols, t))
        v.mul(t, y, y)
        self.average(variance, t, t)


def weigh(y: View, gamma: View | None, beta: View | None, spare: View) -> None:
    """y = y * gamma + beta, with a value of each for each column."""
    for op, weights in (("mul", gamma), ("add", beta)):
        if weights is not None:
            part = v.columns_of(y, 0, weights.cols)
            v.step(op, part, part, v.by_column(as_float32(weights, spare), y.rows))
