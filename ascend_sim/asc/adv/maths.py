"""`asc.adv`'s element-wise maths. Each is a sequence of float32 vector calls, which give its numbers and time."""

from collections.abc import Callable, Sequence
from math import factorial, pi

from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import Space
from ascend_sim.lang import sequences, vector
from ascend_sim.lang.checks import check_same_dtype, check_spaces, check_tensor
from ascend_sim.lang.queues import get_tpipe_ptr
from ascend_sim.lang.recorder import active, fault
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.vector import RoundMode

__all__ = [
    "axpy", "ceil", "cos", "cosh", "erf", "exp", "floor", "frac", "gelu", "log", "round", "sign", "silu", "sin",
    "sinh", "tanh", "trunc",
]  # fmt: skip

Recipe = Callable[[Tensor, Tensor, Tensor, int], None]
"""Replaces the first tensor's elements by their results. The other two are scratch."""
_MOST_ELEMENTS, _FEWEST_ELEMENTS = 2048, 16
_SCRATCH_BYTES = 3 * FLOAT32.sizeof()  # for each element
_TURN = 6.28125, 2 * pi - 6.28125  # in two parts, so that multiples of the first are exact
_ERF_SCALE, _ERF_TERMS = 0.3275911, (0, 0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429)
"""Abramowitz and Stegun, 7.1.26."""


def _scratch(count: int, given: Tensor | None) -> tuple[list[Tensor], int]:
    """Three float32 tensors and their length: in `given`, or at the top of UB."""
    capacity = active().chip.capacity(Space.UB)
    room = given.size_bytes if given else capacity - get_tpipe_ptr().used_bytes(Space.UB)
    length = min(_MOST_ELEMENTS, room // _SCRATCH_BYTES, count + _FEWEST_ELEMENTS - 1)
    length -= length % _FEWEST_ELEMENTS
    if length < _FEWEST_ELEMENTS:
        needed = _FEWEST_ELEMENTS * _SCRATCH_BYTES
        fault("overflow", f"this call needs {needed} B of scratch in UB and has {room}; give it a larger temp_buffer")
    start = given or LocalTensor(FLOAT32, Space.UB, capacity - length * _SCRATCH_BYTES)
    return [start.reinterpret_cast(FLOAT32)[index * length :] for index in range(3)], length


def _elementwise(name: str, recipe: Recipe) -> Callable[..., None]:
    def call(
        dst: Tensor,
        src: Tensor,
        count: int | None = None,
        temp_buffer: Tensor | None = None,
        is_reuse_source: bool = False,
    ) -> None:
        count = src.get_size() if count is None else count
        for role, tensor in (("dst", dst), ("src", src)):
            check_tensor(role, tensor, count)
            check_spaces(name, role, tensor, Space.UB)
        check_same_dtype(name, dst, src)
        if src.dtype not in (FLOAT16, FLOAT32):
            fault("dtype_mismatch", f"{name} takes float16 or float32, and this is {src.dtype}; use cast first")
        (x, t, u), length = _scratch(max(count, 1), temp_buffer)
        for start in range(0, count, length):
            n = min(length, count - start)
            vector.cast(x, src[start:], RoundMode.CAST_NONE, n)
            recipe(x, t, u, n)
            vector.cast(dst[start:], x, RoundMode.CAST_NONE, n)

    call.__name__ = call.__qualname__ = name
    call.__doc__ = f"""dst = {name}(src) for `count` elements of float16 or float32, by default all of `src`.

    Scratch is 12 bytes for each element taken at a time: in `temp_buffer`, or else in up to 24 KB at the top of UB.
    """
    return call


def _clamp(x: Tensor, limit: float, n: int) -> None:
    vector.mins(x, x, limit, n)
    vector.maxs(x, x, -limit, n)


def _polynomial(dst: Tensor, x: Tensor, terms: Sequence[float], n: int) -> None:
    """`terms` start with the constant one."""
    vector.duplicate(dst, terms[-1], n)
    for term in reversed(terms[:-1]):
        vector.mul(dst, dst, x, n)
        vector.adds(dst, dst, term, n)


def _rounding(mode: RoundMode) -> Recipe:
    return lambda x, t, u, n: vector.cast(x, x, mode, n)


def _frac(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
    vector.cast(t, x, RoundMode.CAST_TRUNC, n)
    vector.sub(x, x, t, n)


def _sign(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
    for _ in range(2):  # once is not enough for the smallest floats
        vector.muls(x, x, 2.0**100, n)
    _clamp(x, 1, n)


def _tanh(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
    _clamp(x, 10, n)
    vector.muls(x, x, 2, n)
    vector.exp(x, x, n)
    vector.adds(t, x, 1, n)
    vector.adds(x, x, -1, n)
    vector.div(x, x, t, n)


def _hyperbolic(combine: Callable[..., None]) -> Recipe:
    def recipe(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
        vector.muls(t, x, -1, n)
        vector.exp(t, t, n)
        vector.exp(x, x, n)
        combine(x, x, t, n)
        vector.muls(x, x, 0.5, n)

    return recipe


def _circular(odd: bool) -> Recipe:
    """Taylor's series, after taking away whole turns."""

    def recipe(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
        vector.muls(t, x, 1 / (2 * pi), n)
        vector.cast(t, t, RoundMode.CAST_RINT, n)
        for part in _TURN:
            vector.axpy(x, t, -part, n)
        vector.mul(t, x, x, n)
        _polynomial(u if odd else x, t, [(-1) ** i / factorial(2 * i + 1 if odd else 2 * i) for i in range(9)], n)
        if odd:
            vector.mul(x, x, u, n)

    return recipe


def _erf(x: Tensor, t: Tensor, u: Tensor, n: int) -> None:
    vector.abs(t, x, n)
    vector.muls(t, t, _ERF_SCALE, n)
    vector.adds(t, t, 1, n)
    vector.reciprocal(t, t, n)
    _polynomial(u, t, [-term for term in _ERF_TERMS], n)
    vector.mul(t, x, x, n)
    vector.muls(t, t, -1, n)
    vector.exp(t, t, n)
    vector.mul(u, u, t, n)
    vector.adds(u, u, 1, n)
    _sign(x, t, t, n)
    vector.mul(x, x, u, n)


def exp(
    dst: Tensor,
    src: Tensor,
    count: int,
    taylor_expand_level: int,
    temp_buffer: Tensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst = exp(src) for `count` elements. The result is exact at any level, and takes the time of level 0."""
    _elementwise("exp", lambda x, t, u, n: vector.exp(x, x, n))(dst, src, count, temp_buffer)


def axpy(
    dst: Tensor,
    src: Tensor,
    scalar: float,
    count: int | None = None,
    temp_buffer: Tensor | None = None,
    is_reuse_source: bool = False,
) -> None:
    """dst += src * scalar for `count` elements, by default all of `src`. It needs no scratch."""
    vector.axpy(dst, src, scalar, src.get_size() if count is None else count)


log = _elementwise("log", lambda x, t, u, n: vector.ln(x, x, n))
floor = _elementwise("floor", _rounding(RoundMode.CAST_FLOOR))
ceil = _elementwise("ceil", _rounding(RoundMode.CAST_CEIL))
round = _elementwise("round", _rounding(RoundMode.CAST_RINT))
trunc = _elementwise("trunc", _rounding(RoundMode.CAST_TRUNC))
frac = _elementwise("frac", _frac)
sign = _elementwise("sign", _sign)
sinh = _elementwise("sinh", _hyperbolic(vector.sub))
cosh = _elementwise("cosh", _hyperbolic(vector.add))
tanh = _elementwise("tanh", _tanh)
sin = _elementwise("sin", _circular(odd=True))
cos = _elementwise("cos", _circular(odd=False))
erf = _elementwise("erf", _erf)
gelu = _elementwise("gelu", lambda x, t, u, n: sequences.gelu(x.nd(1, n), t.nd(1, n)))
silu = _elementwise("silu", lambda x, t, u, n: sequences.silu(x.nd(1, n), t.nd(1, n)))
