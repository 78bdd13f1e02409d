"""What each vector operation computes, before its result is rounded to the destination's type."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import INT64
from ascend_sim.hardware.units import round_up
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array, decode, encode, round_as, storage


def _sigmoid(x: Array) -> Any:
    return 1 / (1 + np.exp(-x))


def gelu(x: Array) -> Any:
    """The tanh form."""
    return x * _sigmoid(1.5957691216057308 * (x + 0.044715 * x**3))


OPERATIONS: dict[str, Callable[..., Any]] = {
    "copy": lambda x: x,
    "cast": lambda x: x,
    "duplicate": lambda value: value,
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "sqrt": np.sqrt,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": gelu,
    "silu": lambda x: x * _sigmoid(x),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "adds": np.add,
    "muls": np.multiply,
    "maxs": np.maximum,
    "mins": np.minimum,
    "leaky_relu": lambda x, slope: np.where(x < 0, x * slope, x),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "reciprocal": lambda x: 1 / x,
    "bitwise_not": np.invert,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "shift_left": np.left_shift,
    "shift_right": np.right_shift,
    "add_relu": lambda x, y: np.maximum(x + y, 0),
    "sub_relu": lambda x, y: np.maximum(x - y, 0),
    "mul_cast": np.multiply,
    "add_relu_cast": lambda x, y: np.maximum(x + y, 0),
    "sub_relu_cast": lambda x, y: np.maximum(x - y, 0),
    "mul_add_dst": lambda x, y, dst: x * y + dst,
    "fused_mul_add": lambda x, y, dst: x * dst + y,
    "fused_mul_add_relu": lambda x, y, dst: np.maximum(x * dst + y, 0),
    "axpy": lambda x, dst, scalar: x * scalar + dst,
    "transpose": np.transpose,
}
"""Each takes the instruction's sources, then its scalar if it has one."""
EXACT = frozenset(
    {"copy", "duplicate", "transpose", "brcb", "select"}
    | {f"{kind}reduce_{pick}" for kind in ("", "whole_", "block_") for pick in ("max", "min")}
)
"""These only move values, so nothing saturates."""
_COMPARISONS = {
    "lt": np.less, "gt": np.greater, "eq": np.equal, "le": np.less_equal, "ge": np.greater_equal, "ne": np.not_equal,
}  # fmt: skip


def lanes(mask: int, count: int) -> Array:
    return np.array([mask >> lane & 1 for lane in range(count)], bool)


def _reduce(vector: Vector, values: Array) -> Any:
    """`reduce_x` folds everything, `whole_` each repeat, `block_` each 32 bytes and `pair_` each two elements."""
    (kind, pick), dtype = vector.op.split("reduce_"), vector.sources[0].dtype
    neutral = {"sum": 0, "max": -np.inf, "min": np.inf}[pick]
    if vector.source_mask is not None:
        values = np.where(lanes(vector.source_mask, values.shape[1]), values, neutral)
    width = {"block_": dtype.c0, "pair_": 2}.get(kind, int(values.shape[1]))
    # Indices count whole repeats, whatever the mask.
    padded = 8 * dtype.c0 if vector.repeats and not kind else round_up(values.shape[1], width)
    values = np.pad(values.astype(np.float64), ((0, 0), (0, padded - values.shape[1])), constant_values=neutral)
    groups = values.reshape(len(values), -1, width) if kind else values.reshape(1, 1, -1)
    best = getattr(groups, pick)(axis=2)
    if vector.mode in ("", "value"):
        return best
    index = getattr(groups, f"arg{pick}")(axis=2)
    if vector.mode == "index":
        return index
    bits = decode(index.astype(f"u{dtype.bits // 8}").view(storage(dtype)), dtype)  # an integer in a float's place
    return np.hstack([best, bits] if vector.mode == "value_index" else [bits, best])


def evaluate(vector: Vector, operands: list[Array]) -> Array:
    """The values of `dst` from those of the sources, before rounding and masking."""
    op, dst = vector.op, vector.dst
    if vector.scalar is not None:
        dtype = (vector.sources[0] if vector.sources else dst).dtype
        operands = [*operands, decode(encode(np.asarray(vector.scalar), dtype), dtype)]
    if op in OPERATIONS:
        values = OPERATIONS[op](*operands)
    elif op == "round":
        values = round_as(operands[0], INT64, vector.mode)
    elif op == "brcb":
        values = np.repeat(operands[0], dst.dtype.c0, axis=1)
    elif op == "compare":
        values = np.packbits(_COMPARISONS[vector.mode](*operands), axis=1, bitorder="little")
    elif op == "select":
        bits = np.unpackbits(operands[1], axis=1, bitorder="little")
        values = np.where(bits[:, np.arange(dst.cols) % bits.shape[1]], operands[0], operands[2])
    else:
        values = _reduce(vector, operands[0])
    return np.broadcast_to(values, (dst.rows, dst.cols))


def _row(view: View, index: int) -> View:
    return replace(view, rows=1, address=view.address + view.dtype.bytes_of(index * view.row_stride))


def in_turn(vector: Vector) -> Iterator[Vector]:
    """The instruction, or its repeats one by one if a later one can meet what an earlier one wrote."""
    dst = vector.dst
    if vector.repeats > 1 and dst.rows > 1:
        end = dst.address + dst.span_bytes
        crossed = any(
            view != dst and view.address < end and dst.address < view.address + view.span_bytes
            for view in vector.sources
        )
        if crossed or dst.dtype.bytes_of(dst.row_stride) < _row(dst, 0).span_bytes:
            for index in range(dst.rows):
                yield replace(vector, dst=_row(dst, index), sources=tuple(_row(view, index) for view in vector.sources))
            return
    yield vector
