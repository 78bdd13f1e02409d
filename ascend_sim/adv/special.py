"""The error functions, with the vendor's ratios of polynomials, and the gamma functions, by Stirling's series."""

from math import log, pi

from ascend_sim.adv import steps as v
from ascend_sim.adv.elementwise import Recipe, unary
from ascend_sim.adv.trigonometry import near_sine
from ascend_sim.isa.view import View

__all__ = ["digamma", "erf", "erfc", "lgamma"]

_ERF_LIMIT, _ERFC_LIMIT, _TINY = 3.92, 10, 2.0**-62
_ERF_ABOVE = 0.053443748819, 7.5517016694, 101.62808918, 1393.8061484, 5063.7915060, 29639.384698
_ERF_BELOW = 1, 31.212858877, 398.56963806, 3023.1248150, 13243.365831, 26267.224157
_ERFC_ABOVE = (
    0.1735313680e-7, -0.9856738394e-6, 0.2517003236e-4, -0.3848015171e-3, 0.5681528564, 5.245623129, 21.07740710,
    42.12761755, 43.80524149,
)  # fmt: skip
_ERFC_BELOW = 1, 9.349684299, 37.56930664, 80.58268949, 91.55653738, 43.80524152
_SHIFT = 4  # from here on, three terms of Stirling's series are within float32's rounding


def _erf(y: View, x: View, square: View, above: View, below: View) -> None:
    v.clamp(y, x, _ERF_LIMIT)
    v.mul(square, y, y)
    v.polynomial(above, square, _ERF_ABOVE)
    v.mul(above, above, y)
    v.polynomial(below, square, _ERF_BELOW)
    v.div(y, above, below)


def _erfc(y: View, x: View, size: View, above: View, below: View) -> None:
    v.clamp(y, x, _ERFC_LIMIT)
    v.absolute(size, y)
    v.add(size, size, _TINY)
    v.div(y, y, size)  # the sign
    v.polynomial(above, size, _ERFC_ABOVE)
    v.polynomial(below, size, _ERFC_BELOW)
    v.div(above, above, below)
    v.mul(size, size, size)
    v.mul(size, size, -1)
    v.exp(size, size)
    v.mul(above, above, size)
    v.mul(above, above, y)
    v.linear(y, y, -1, 1)
    v.add(y, above, y)


def _invert(y: View, x: View) -> None:
    v.fill(y, 1)
    v.div(y, y, x)


def _angle(y: View, size: View) -> None:
    """pi times the distance from the nearest whole number."""
    v.round_whole(y, size, "even")
    v.sub(y, size, y)
    v.mul(y, y, pi)


def _lgamma(y: View, x: View, size: View, total: View, z: View, t: View, u: View) -> None:
    v.absolute(size, x)
    v.add(z, size, _SHIFT)
    _invert(t, z)
    v.mul(u, t, t)
    v.polynomial(total, u, (1 / 1260, -1 / 360, 1 / 12))
    v.mul(total, total, t)
    v.ln(t, z)
    v.add(t, t, -1)
    v.add(z, z, -0.5)
    v.mul(t, t, z)
    v.add(total, total, t)
    v.add(total, total, (log(2 * pi) - 1) / 2)
    for index in range(_SHIFT):
        v.add(t, size, index)
        v.ln(t, t)
        v.sub(total, total, t)
    # Below 0, lgamma(-a) = -ln|a sin(pi a) / pi| - lgamma(a).
    _angle(z, size)
    near_sine(t, z, u)
    v.absolute(t, t)
    v.ln(t, t)
    v.mul(u, size, 1 / pi)
    v.ln(u, u)
    v.add(t, t, u)
    v.add(t, t, total)
    v.mul(t, t, -1)
    v.select(y, v.compare(u, x, "lt", 0), t, total)


def _digamma(y: View, x: View, size: View, total: View, z: View, t: View, u: View, w: View) -> None:
    v.absolute(size, x)
    v.add(z, size, _SHIFT)
    _invert(t, z)
    v.polynomial(total, t, (-1 / 252, 0, 1 / 120, 0, -1 / 12, -1 / 2, 0))
    v.ln(t, z)
    v.add(total, total, t)
    for index in range(1, _SHIFT):
        v.add(z, size, index)
        _invert(t, z)
        v.sub(total, total, t)
    # That is digamma(a + 1). Below 0, digamma(-a) = digamma(a + 1) + pi / tan(pi a).
    _angle(z, size)
    near_sine(t, z, u)
    v.absolute(z, z)
    v.linear(z, z, -1, pi / 2)
    near_sine(w, z, u)
    v.div(w, w, t)
    v.mul(w, w, -pi)
    _invert(t, size)
    v.select(t, v.compare(u, x, "lt", 0), w, t)
    v.sub(y, total, t)


erf = unary("erf", "erf(src)", Recipe(_erf, 3))
erfc = unary("erfc", "1 - erf(src)", Recipe(_erfc, 3))
lgamma = unary("lgamma", "ln|gamma(src)|", Recipe(_lgamma, 5))
digamma = unary("digamma", "the slope of lgamma at src", Recipe(_digamma, 6))
