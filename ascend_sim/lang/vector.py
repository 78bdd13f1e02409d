"""Vector calls on the first `count` elements of their tensors."""

from collections.abc import Callable
from enum import Enum

from ascend_sim.lang.matrices import compute
from ascend_sim.lang.tensors import Tensor


class RoundMode(Enum):
    CAST_NONE = "even"
    CAST_RINT = "even"
    CAST_ROUND = "away"
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"


def _unary(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src: Tensor, count: int) -> None:
        compute(op, dst.nd(1, count), src.nd(1, count))

    return call


def _binary(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
        compute(op, dst.nd(1, count), src0.nd(1, count), src1.nd(1, count))

    return call


def _with_scalar(op: str) -> Callable[..., None]:
    def call(dst: Tensor, src: Tensor, scalar: float, count: int) -> None:
        compute(op, dst.nd(1, count), src.nd(1, count), scalar=scalar)

    return call


def duplicate(dst: Tensor, scalar: float, count: int) -> None:
    compute("duplicate", dst.nd(1, count), scalar=scalar)


def cast(dst: Tensor, src: Tensor, round_mode: RoundMode, count: int) -> None:
    compute("cast", dst.nd(1, count), src.nd(1, count), mode=round_mode.value)


abs, exp, ln, relu, sqrt = map(_unary, ("abs", "exp", "ln", "relu", "sqrt"))
add, sub, mul, div, max, min = map(_binary, ("add", "sub", "mul", "div", "max", "min"))
adds, muls, maxs, mins, leaky_relu = map(_with_scalar, ("adds", "muls", "maxs", "mins", "leaky_relu"))
