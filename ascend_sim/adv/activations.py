"""Activations and gated units, in the steps of the vendor's calls for A2."""

from collections.abc import Callable
from functools import partial

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, sequence
from ascend_sim.adv.elementwise import Recipe, apply, binary, unary
from ascend_sim.hardware.dtypes import BFLOAT16
from ascend_sim.isa.view import View
from ascend_sim.lang.sequences import GELU_CUBIC, GELU_SLOPE
from ascend_sim.lang.tensors import Tensor

__all__ = ["faster_gelu", "faster_gelu_v2", "geglu", "gelu", "reglu", "sigmoid", "silu", "swiglu", "swish"]

Divide = Callable[[View, View, View], None]
_FASTER_SLOPE = 1.702
_V2_SCALE, _V2_LIMIT, _V2_CURVE, _V2_NUDGE = 0.7071, 1.769, -0.1444, 1e-12


def _by_reciprocal(y: View, x: View, divisor: View) -> None:
    v.step("reciprocal", divisor, divisor)
    v.mul(y, x, divisor)


def _one_plus_exp(y: View, x: View, slope: float) -> None:
    v.mul(y, x, slope)
    v.exp(y, y)
    v.add(y, y, 1)


def _sigmoid(y: View, x: View, t: View) -> None:
    _one_plus_exp(y, x, -1)
    v.fill(t, 1)
    v.div(y, t, y)


def _swish(beta: float, y: View, x: View) -> None:
    _one_plus_exp(y, x, -beta)
    v.div(y, x, y)


def _gelu(divide: Divide, y: View, x: View, t: View, u: View) -> None:
    """x exp(min(t, 0)) / (1 + exp(-|t|)), in which no exponential overflows."""
    v.mul(t, x, x)
    v.mul(t, x, t)
    v.mul(t, t, GELU_CUBIC)
    v.add(t, x, t)
    v.mul(t, t, GELU_SLOPE)
    v.minimum(u, t, 0)
    v.exp(u, u)
    v.absolute(t, t)
    _one_plus_exp(t, t, -1)
    divide(t, x, t)
    v.mul(y, t, u)


def _faster_gelu(divide: Divide, y: View, x: View, t: View) -> None:
    _one_plus_exp(t, x, -_FASTER_SLOPE)
    divide(y, x, t)


def _faster_gelu_v2(divide: Divide, y: View, x: View, t: View, sign: View, size: View) -> None:
    v.mul(t, x, _V2_SCALE)
    v.absolute(t, t)
    v.minimum(t, t, _V2_LIMIT)
    v.add(t, t, -_V2_LIMIT)
    v.mul(t, t, t)
    v.linear(t, t, _V2_CURVE, 0.5)
    v.add(sign, x, _V2_NUDGE)
    v.absolute(size, sign)
    divide(sign, sign, size)
    v.mul(t, t, sign)
    v.add(t, t, 0.5)
    v.mul(y, x, t)


def _gelu_call(name: str, meaning: str, steps: Callable[..., None], temporaries: int) -> Callable[..., None]:
    def call(
        dst: Tensor, src: Tensor, count: int | None = None, temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False, high_precision: bool = True, high_performance: bool = False,
    ) -> None:  # fmt: skip
        recipe = Recipe(partial(steps, _by_reciprocal if high_performance else v.div), temporaries, high_precision)
        apply(name, recipe, dst, [src], count, temp_buffer)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"""dst = {meaning}, for `count` elements of float16 or float32, by default all of `src`.

    `high_precision` works on float16 as float32. `high_performance` multiplies by a reciprocal to divide.
    """
    return sequence(call)


def _geglu(y: View, a: View, b: View) -> None:
    v.mul(y, b, b)
    v.add(y, y, 1 / GELU_CUBIC)
    v.mul(y, y, b)
    _one_plus_exp(y, y, -GELU_CUBIC * GELU_SLOPE)
    v.div(y, b, y)
    v.mul(y, a, y)


def _swiglu(beta: float, y: View, a: View, b: View) -> None:
    _swish(beta, y, b)
    v.mul(y, a, y)


def _reglu(y: View, a: View, b: View) -> None:
    v.maximum(y, b, 0)
    v.mul(y, a, y)


@sequence
def swish(dst: Tensor, src: Tensor, count: int, scalar_value: float) -> None:
    """dst = src * sigmoid(scalar_value * src) for `count` elements of float16 or float32. It needs no scratch."""
    apply("swish", Recipe(partial(_swish, scalar_value), widens=False, in_place=False), dst, [src], count, None)


@sequence
def swiglu(
    dst: Tensor, src0: Tensor, src1: Tensor, scalar_value: float = 1.0, count: int | None = None,
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = src0 * src1 * sigmoid(scalar_value * src1) for `count` elements, by default all of `src0`."""
    apply("swiglu", Recipe(partial(_swiglu, scalar_value), in_place=False), dst, [src0, src1], count, temp_buffer)


gelu = _gelu_call("gelu", "the tanh form of GELU", _gelu, 2)
faster_gelu = _gelu_call("faster_gelu", "src * sigmoid(1.702 src)", _faster_gelu, 1)
faster_gelu_v2 = _gelu_call("faster_gelu_v2", "GELU with a parabola for erf", _faster_gelu_v2, 3)
sigmoid = unary("sigmoid", "1 / (1 + exp(-src))", Recipe(_sigmoid, 1, widens=False))
silu = unary("silu", "src * sigmoid(src)", Recipe(partial(_swish, 1), widens=False, in_place=False))
geglu = binary("geglu", "src0 * gelu(src1)", Recipe(_geglu, in_place=False))
reglu = binary(
    "reglu", "src0 * max(src1, 0)", Recipe(_reglu, in_place=False, types=(*FLOATS, BFLOAT16), overlap="warning")
)
