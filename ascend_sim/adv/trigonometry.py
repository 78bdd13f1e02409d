"""Circular and hyperbolic functions and their inverses, with the vendor's polynomials, and so with their errors."""

from math import comb, log, pi, sqrt
from math import tan as _tan

from ascend_sim.adv import steps as v
from ascend_sim.adv.elementwise import Recipe, unary
from ascend_sim.isa.view import View

__all__ = ["acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "sin", "sinh", "tan", "tanh"]

_PI_PARTS = 3.140625, 0.0009670257568359375, 6.2771141529083251953125e-7, 1.2164491636212915e-10
"""Their products with a whole number of half turns are exact in float32."""
_HALF_PI_HIGH, _HALF_PI_LOW = 1.57079637050628662109375, -4.371139000189375e-8
_SINE = 2.604926501e-6, -0.0001980894471, 0.008333049340, -0.1666665792, 1
_TANGENT, _TANGENT_POLE = (0.0698520831551998762793, -6.8711573651634203789, 61.20362572811089435388), 24.80489288611268
_ARCSINE = [comb(2 * n, n) / (4**n * (2 * n + 1)) for n in reversed(range(8))]
_ARCTANGENT = [(-1) ** n / (2 * n + 1) for n in reversed(range(7))]
_TANH_LIMIT, _ATAN_LIMIT, _SIGN_SCALE = 8.8, 10_000, 2.0**62


def _take_half_turns(rest: View, x: View, turns: View, t: View, parts: tuple[float, ...] = _PI_PARTS) -> None:
    for part in parts:
        v.mul(t, turns, part)
        v.sub(rest, x, t)
        x = rest


def near_sine(y: View, x: View, t: View) -> None:
    """sin(x) within a quarter turn of 0. `y`, `x` and `t` all differ."""
    v.mul(t, x, x)
    v.polynomial(y, t, _SINE)
    v.mul(y, y, x)


def _signed_sine(y: View, rest: View, turns: View, t: View) -> None:
    v.minus_one_to_the(y, turns, turns)
    near_sine(turns, rest, t)
    v.mul(y, turns, y)


def sine(y: View, x: View, rest: View, turns: View, t: View) -> None:
    v.mul(turns, x, 1 / pi)
    v.round_whole(turns, turns, "away")
    _take_half_turns(rest, x, turns, t)
    _signed_sine(y, rest, turns, t)


def cosine(y: View, x: View, rest: View, turns: View, t: View) -> None:
    v.linear(turns, x, 1 / pi, 0.5)
    v.round_whole(turns, turns, "even")
    _take_half_turns(rest, x, turns, t, _PI_PARTS[:2])
    v.add(rest, rest, _HALF_PI_HIGH)
    _take_half_turns(rest, rest, turns, t, _PI_PARTS[2:])
    v.add(rest, rest, _HALF_PI_LOW)
    _signed_sine(y, rest, turns, t)
    v.clamp(y, y, 1)


def _tangent(y: View, x: View, rest: View, turns: View, above: View, below: View) -> None:
    """A ratio of polynomials. The distances to the two poles are reduced by themselves, to keep their digits."""
    v.mul(turns, x, 1 / pi)
    v.round_whole(turns, turns, "even")
    _take_half_turns(rest, x, turns, above, _PI_PARTS[:2])
    v.add(above, rest, _HALF_PI_HIGH)
    v.add(below, rest, -_HALF_PI_HIGH)
    for part in _PI_PARTS[2:]:
        v.mul(y, turns, part)
        for each in (rest, above, below):
            v.sub(each, each, y)
    v.add(above, above, _HALF_PI_LOW)
    v.add(below, below, -_HALF_PI_LOW)
    v.mul(turns, rest, rest)
    v.polynomial(y, turns, _TANGENT)
    v.mul(y, y, rest)
    v.add(turns, turns, -_TANGENT_POLE)
    v.mul(turns, turns, above)
    v.mul(turns, turns, below)
    v.div(y, y, turns)


def _sign(y: View, x: View, t: View) -> None:
    v.mul(y, x, _SIGN_SCALE)
    v.absolute(t, y)
    v.add(t, t, 1 / _SIGN_SCALE)
    v.div(y, y, t)


def _arcsine(y: View, x: View, t: View, u: View) -> None:
    """Taylor's series of x up to sqrt(1/2), and of sqrt(1 - x^2) above. A factor of 0 or 1 picks between them."""
    v.mul(t, x, x)
    v.linear(t, t, -1, 1)
    v.polynomial(u, t, _ARCSINE)
    v.sqrt(t, t)
    v.mul(u, u, t)
    v.linear(u, u, -1, pi / 2)
    v.mul(t, x, x)
    v.polynomial(y, t, _ARCSINE)
    v.sqrt(t, t)
    v.mul(y, y, t)
    v.minimum(t, t, sqrt(0.5))
    v.add(t, t, -sqrt(0.5))
    v.round_whole(t, t, "floor")
    v.mul(t, t, -1)
    v.mul(y, y, t)
    v.linear(t, t, -1, 1)
    v.mul(u, u, t)
    v.add(y, y, u)
    _sign(u, x, t)
    v.mul(y, y, u)


def _arccosine(y: View, x: View, t: View, u: View) -> None:
    _arcsine(y, x, t, u)
    v.linear(y, y, -1, pi / 2)


def _arctangent(y: View, x: View, clipped: View, size: View, turned: View, t: View, square: View) -> None:
    """The least of Taylor's series about 0, pi/8, pi/4 and 3 pi/8. Each is too large outside its own stretch."""

    def series(dst: View, of: View, terms: int) -> None:
        v.mul(square, of, of)
        v.polynomial(dst, square, _ARCTANGENT[-terms:])
        v.mul(dst, dst, of)

    def about(angle: float, of: View, turn: float, terms: int) -> None:
        v.linear(t, of, _tan(turn), 1)
        v.add(turned, of, -_tan(turn))
        v.div(turned, turned, t)
        v.absolute(turned, turned)
        series(t, turned, terms)
        v.add(t, t, angle)
        v.minimum(y, y, t)

    v.clamp(clipped, x, _ATAN_LIMIT)
    v.absolute(size, clipped)
    series(y, size, 5)
    about(pi / 8, size, pi / 8, 5)
    about(pi / 4, size, pi / 4, 5)
    about(3 * pi / 8, turned, pi / 8, 7)
    _sign(t, clipped, square)
    v.mul(y, y, t)


def _sinh(y: View, x: View, t: View) -> None:
    v.linear(t, x, -1, -log(2))
    v.exp(t, t)
    v.add(y, x, -log(2))
    v.exp(y, y)
    v.sub(y, y, t)


def _cosh(y: View, x: View, t: View) -> None:
    v.add(t, x, -log(2))
    v.exp(t, t)
    v.fill(y, 0.25)
    v.div(y, y, t)
    v.add(y, t, y)


def _tanh(y: View, x: View, t: View) -> None:
    v.clamp(t, x, _TANH_LIMIT)
    v.mul(t, t, 2)
    v.exp(t, t)
    v.add(y, t, -1)
    v.add(t, t, 1)
    v.div(y, y, t)


def _asinh(y: View, x: View, size: View, t: View, u: View) -> None:
    v.absolute(size, x)
    v.mul(t, size, size)
    v.add(t, t, 1)
    v.sqrt(t, t)
    v.add(t, t, size)
    v.ln(t, t)
    _sign(size, x, u)
    v.mul(y, t, size)


def _acosh(y: View, x: View, t: View) -> None:
    v.mul(t, x, x)
    v.add(t, t, -1)
    v.sqrt(t, t)
    v.add(t, x, t)
    v.div(y, t, t)  # NaN where the sum is 0, far below the domain
    v.mul(t, t, y)
    v.ln(y, t)


def _atanh(y: View, x: View, t: View) -> None:
    v.add(t, x, 1)
    v.linear(y, x, -1, 1)
    v.div(y, t, y)
    v.ln(y, y)
    v.mul(y, y, 0.5)


sin = unary("sin", "sin(src)", Recipe(sine, 3))
cos = unary("cos", "cos(src)", Recipe(cosine, 3))
tan = unary("tan", "tan(src)", Recipe(_tangent, 4))
asin = unary("asin", "asin(src)", Recipe(_arcsine, 2, in_place=False))
acos = unary("acos", "acos(src)", Recipe(_arccosine, 2, in_place=False))
atan = unary("atan", "atan(src)", Recipe(_arctangent, 5))
sinh = unary("sinh", "sinh(src)", Recipe(_sinh, 1))
cosh = unary("cosh", "cosh(src)", Recipe(_cosh, 1))
tanh = unary("tanh", "tanh(src)", Recipe(_tanh, 1))
asinh = unary("asinh", "asinh(src)", Recipe(_asinh, 3))
acosh = unary("acosh", "acosh(src)", Recipe(_acosh, 1))
atanh = unary("atanh", "atanh(src)", Recipe(_atanh, 1))
