"""What each operator does to one tile."""

from collections.abc import Callable

from ascend_sim.adv import steps as v
from ascend_sim.hardware.dtypes import BFLOAT16
from ascend_sim.isa.view import View
from ascend_sim.lang import sequences
from ascend_sim.operators.rows.tile import RowTile

INT8_LARGEST = 127
_MIN_SIZE = 2.0**-120
"""Stands in for the largest size in a row of zeros, so that 127 over it is finite."""


def _invert(dense: View, dividend: float = 1) -> None:
    """A Div of a block of constants, which a kernel fills once."""
    v.step("div_into", dense, dense, dividend)


def _negate(dense: View) -> None:
    v.mul(dense, dense, -1)


def _subtract(tile: RowTile, x: View, statistic: str) -> None:
    if tile.by_scalar:
        tile.step("add", x, x, tile.statistic(statistic, x, _negate))
    else:
        tile.step("sub", x, x, tile.statistic(statistic, x))


def _to_unit_rms(tile: RowTile, x: View) -> None:
    def finish(mean: View) -> None:
        v.add(mean, mean, tile.problem.epsilon)
        v.sqrt(mean, mean)
        _invert(mean)

    tile.step("mul", x, x, tile.statistic("mean", x, finish, of="squares"))


def rms_norm(tile: RowTile) -> None:
    _to_unit_rms(tile, x := tile.read("x"))
    tile.write("y", x, "mul", tile.read("gamma"))


def add_rms_norm(tile: RowTile) -> None:
    v.add(x := tile.read("x"), x, tile.read("residual"))
    tile.write("sum", x)
    _to_unit_rms(tile, x)
    if tile.problem.rounds_before_gamma:
        v.copy(rounded := tile.spare(BFLOAT16), x)
        v.copy(x, rounded)
    tile.write("y", x, "mul", tile.read("gamma"))


def layer_norm(tile: RowTile) -> None:
    _subtract(tile, x := tile.read("x"), "mean")
    _to_unit_rms(tile, x)
    v.mul(x, x, tile.read("gamma"))
    tile.write("y", x, "add", tile.read("beta"))


def softmax(tile: RowTile) -> None:
    _subtract(tile, x := tile.read("x"), "max")
    v.exp(x, x)
    if tile.by_scalar:
        tile.write("y", x, "mul", tile.statistic("sum", x, _invert))
    else:
        tile.write("y", x, "div", tile.statistic("sum", x))


def swiglu(tile: RowTile) -> None:
    sequences.silu(gate := tile.read("x1"), tile.spare())
    tile.write("y", gate, "mul", tile.read("x2"))


def gelu(tile: RowTile) -> None:
    sequences.gelu(x := tile.read("x"), tile.spare())
    tile.write("y", x)


def rope(tile: RowTile) -> None:
    """Row by row or head by head, whichever are fewer."""
    x, cos, sin, turned = tile.read("x"), tile.read("cos"), tile.read("sin"), tile.spare()
    head = cos.cols
    half, heads = head // 2, x.cols // head
    v.mul(first := v.columns_of(sin, 0, half), first, -1)
    for index in range(min(x.rows, heads)):
        if x.rows < heads:
            own, into = (v.reshaped(v.rows_of(each, index, 1), heads, head) for each in (x, turned))
            cosines, sines = (v.by_column(v.rows_of(each, index, 1), heads) for each in (cos, sin))
        else:
            own, into, cosines, sines = *(v.columns_of(each, index * head, head) for each in (x, turned)), cos, sin
        for here, there in ((0, half), (half, 0)):
            v.mul(v.columns_of(into, here, half), v.columns_of(own, there, half), v.columns_of(sines, here, half))
        v.mul(own, own, cosines)
    tile.write("y", x, "add", turned)


def rope_halves(tile: RowTile) -> None:
    """For one head of any length, whose halves are operands of their own."""
    x1, x2, cos1, cos2, sin1, sin2 = (tile.read(f"{name}{half}") for name in ("x", "cos", "sin") for half in (1, 2))
    for angles, x in ((cos1, x1), (sin1, x2), (cos2, x2), (sin2, x1)):
        v.mul(angles, angles, x)
    tile.write("y1", cos1, "sub", sin1)
    tile.write("y2", cos2, "add", sin2)


def add(tile: RowTile) -> None:
    tile.write("y", tile.read("x"), "add", tile.read("other"))


def mul(tile: RowTile) -> None:
    tile.write("y", tile.read("x"), "mul", tile.read("other"))


def cast(tile: RowTile) -> None:
    tile.write("y", tile.read("x"))


def quant(tile: RowTile) -> None:
    v.mul(x := tile.read("x"), x, tile.read("scale"))
    tile.write("y", x, "add", tile.read("offset"))


def dynamic_quant(tile: RowTile) -> None:
    def finish(largest: View) -> None:
        tile.write("scale", v.reshaped(largest, 1, largest.rows), "muls", 1 / INT8_LARGEST)
        v.maximum(largest, largest, _MIN_SIZE)
        _invert(largest, INT8_LARGEST)

    x = tile.read("x")
    tile.write("y", x, "mul", tile.statistic("max", x, finish, of="sizes"))


RECIPES: dict[str, Callable[[RowTile], None]] = {
    each.__name__: each
    for each in (
        rms_norm, add_rms_norm, layer_norm, softmax, swiglu, gelu, rope, rope_halves, add, mul, cast, quant,
        dynamic_quant,
    )
}  # fmt: skip
