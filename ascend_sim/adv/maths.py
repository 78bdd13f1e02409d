"""Exponentials, logarithms, powers and rounding, in the steps of the vendor's calls for A2."""

from collections.abc import Callable
from functools import partial
from math import e, nan
from math import log as _log

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, demand, sequence
from ascend_sim.adv.elementwise import Recipe, apply, binary, unary
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import FLOAT32, INT16, INT32, UINT16
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "axpy", "ceil", "clamp_max", "clamp_min", "exp", "floor", "fmod", "frac", "log", "log2", "log10", "power", "round",
    "sign", "trunc", "xor",
]  # fmt: skip

_INT32_VALUE_BITS = 31


def _rounding(mode: str) -> Recipe:
    return Recipe(partial(v.round_whole, mode=mode))


def _logarithm(base: float) -> Callable[[View, View], None]:
    def steps(y: View, x: View) -> None:
        v.ln(y, x)
        if base != e:
            v.mul(y, y, 1 / _log(base))

    return steps


def _frac(y: View, x: View) -> None:
    v.round_whole(y, x, "trunc")
    v.sub(y, x, y)


def _fmod(y: View, x: View, divisor: View) -> None:
    v.div(y, x, divisor)
    v.round_whole(y, y, "trunc")
    v.mul(y, y, divisor)
    v.sub(y, x, y)


def _sign(y: View, x: View, t: View, below: View, above: View) -> None:
    v.fill(t, 0)
    not_negative, not_positive = v.compare(below, x, "ge", t), v.compare(above, x, "le", t)
    v.select(y, not_negative, t, -1)
    v.select(t, not_positive, t, 1)
    v.add(y, y, t)  # NaN fails both tests, and so gives 0


def xor_steps(y: View, a: View, b: View, t: View) -> None:
    v.step("bitwise_and", y, a, b)
    v.step("bitwise_or", t, a, b)
    v.step("bitwise_not", y, y)
    v.step("bitwise_and", y, t, y)


def _exp_by_series(level: int, y: View, x: View, fraction: View, whole: View, term: View) -> None:
    v.round_whole(whole, x, "floor")
    v.sub(fraction, x, whole)
    v.exp(whole, whole)
    v.add(term, fraction, 0)
    v.add(y, fraction, 1)
    for index in range(2, level + 1):
        v.mul(term, term, fraction)
        v.mul(term, term, 1 / index)
        v.add(y, y, term)
    v.mul(y, y, whole)


def _float_power(result: View, base: View, exponent: View, y: View, t: View, u: View, spare: View) -> None:
    v.absolute(y, base)
    v.ln(y, y)
    v.mul(y, exponent, y)
    v.exp(y, y)
    # What a negative base multiplies that by: 1 for an even exponent, -1 for an odd one, and else NaN.
    v.minus_one_to_the(t, exponent, u)
    v.select(t, v.compare(spare, t, "eq", -1), t, 1)
    v.round_whole(u, exponent, "even")
    v.select(t, v.compare(spare, u, "eq", exponent), t, nan)
    v.select(t, v.compare(spare, base, "lt", 0), t, 1)
    v.mul(y, y, t)
    v.select(y, v.compare(spare, exponent, "ne", 0), y, 1)
    v.select(result, v.compare(spare, base, "ne", 1), y, 1)


def _integer_power(y: View, base: View, exponent: View, square: View, rest: View, bit: View, t: View) -> None:
    """By squaring, once for each bit that an exponent can have."""
    v.copy(square, base)
    v.copy(rest, exponent)
    v.fill(y, 1)
    for _ in range(_INT32_VALUE_BITS):
        v.step("shift_right", t, rest, 1)
        v.mul(bit, t, -2)
        v.add(bit, bit, rest)
        v.copy(rest, t)
        v.add(t, square, -1)
        v.mul(t, t, bit)
        v.add(t, t, 1)
        v.mul(y, y, t)
        v.mul(square, square, square)


@sequence
def exp(
    dst: Tensor, src: Tensor, count: int, taylor_expand_level: int, temp_buffer: Tensor | None = None,
    is_reuse_source: bool = False,
) -> None:  # fmt: skip
    """dst = exp(src) for `count` elements. A level above 0 takes that many terms of Taylor's series of the fraction."""
    demand(0 <= taylor_expand_level <= 255, f"taylor_expand_level is {taylor_expand_level}; it has to be 0 to 255")
    series = Recipe(partial(_exp_by_series, taylor_expand_level), 3)
    apply("exp", series if taylor_expand_level else Recipe(v.exp, widens=False), dst, [src], count, temp_buffer)


@sequence
def power(
    dst: Tensor, src0: Tensor | float, src1: Tensor | float, count: int | None = None,
    temp_buffer: Tensor | None = None, is_reuse_source: bool = False,
) -> None:  # fmt: skip
    """dst = src0 to the power of src1, for `count` elements of float16, float32 or int32. One may be a number."""
    floats = Recipe(_float_power, 4, types=(*FLOATS, INT32))
    recipe = Recipe(_integer_power, 4, types=(INT32,)) if dst.dtype is INT32 else floats
    apply("power", recipe, dst, [src0, src1], count, temp_buffer)


@sequence
def axpy(
    dst: Tensor, src: Tensor, scalar: float, count: int | None = None, temp_buffer: Tensor | None = None,
    is_reuse_source: bool = False,
) -> None:  # fmt: skip
    """dst += src * scalar for `count` elements, by default all of `src`. float16 is worked on as float32."""
    count, given = src.get_size() if count is None else count, CallTensors("axpy")
    x = given.matrix("src", src, FLOATS, 1, count)
    y = given.matrix("dst", dst, dict.fromkeys((src.dtype, FLOAT32)), 1, count)
    if src.dtype is FLOAT32:
        v.step("axpy", y, x, y, scalar)
        return
    for tile, (t, *wide) in Scratch("axpy", temp_buffer).tiles(1, count, *[FLOAT32] * (4 // dst.dtype.sizeof())):
        total = wide[0] if wide else y.part(*tile)
        v.copy(t, x.part(*tile))
        v.copy(total, y.part(*tile))
        v.mul(t, t, scalar)
        v.add(total, t, total)
        v.copy(y.part(*tile), total)


@sequence
def clamp_max(dst: Tensor, src: Tensor, scalar: float, count: int, temp_buffer: Tensor | None = None) -> None:
    """dst = min(src, scalar) for `count` elements."""
    apply("clamp_max", Recipe(partial(v.minimum, y=scalar), widens=False), dst, [src], count, temp_buffer)


@sequence
def clamp_min(dst: Tensor, src: Tensor, scalar: float, count: int, temp_buffer: Tensor | None = None) -> None:
    """dst = max(src, scalar) for `count` elements."""
    apply("clamp_min", Recipe(partial(v.maximum, y=scalar), widens=False), dst, [src], count, temp_buffer)


log = unary("log", "ln(src)", Recipe(_logarithm(e), widens=False))
log2 = unary("log2", "log2(src)", Recipe(_logarithm(2)))
log10 = unary("log10", "log10(src)", Recipe(_logarithm(10), widens=False))
floor = unary("floor", "src rounded down", _rounding("floor"))
ceil = unary("ceil", "src rounded up", _rounding("ceil"))
round = unary("round", "src rounded to the nearest whole number, ties to even,", _rounding("even"))
trunc = unary("trunc", "src rounded towards 0", _rounding("trunc"))
frac = unary("frac", "src - trunc(src)", Recipe(_frac, in_place=False))
sign = unary("sign", "-1, 0 or 1, by the sign of src,", Recipe(_sign, 3, widens=False))
fmod = binary("fmod", "src0 - trunc(src0 / src1) * src1", Recipe(_fmod, in_place=False))
xor = binary("xor", "src0 ^ src1", Recipe(xor_steps, 1, in_place=False, types=(INT16, UINT16), overlap="warning"))
