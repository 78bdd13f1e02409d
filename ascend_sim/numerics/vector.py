"""Applying a vector instruction's formula, before its result is rounded to the destination's type."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.units import round_up
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.vector_ops import VECTOR_OPS, Context, Reduction, lanes_of
from ascend_sim.numerics.formats import Array, decode, encode, storage


def selected(mask: int, count: int) -> Array:
    """The first `count` bits of a mask, lowest first."""
    return np.array([mask >> lane & 1 for lane in range(count)], bool)


def _reduce(vector: Vector, reduction: Reduction, fold: Callable[[Array], Array], values: Array) -> Array:
    dtype, (rows, cols) = vector.sources[0].dtype, values.shape
    if vector.source_mask is not None:
        values = np.where(selected(vector.source_mask, cols), values, reduction.neutral)
    width, whole = reduction.width(dtype) or cols, reduction.group == "all"
    # Indices count whole repeats, whatever the mask.
    padded = lanes_of(dtype) if whole and vector.repeats else round_up(cols, width)
    values = values.astype(np.float64)
    if padded > cols:
        values = np.hstack([values, np.full((rows, padded - cols), reduction.neutral)])
    groups = values.reshape(1, 1, -1) if whole else values.reshape(rows, -1, width)
    best = fold(groups)
    if vector.mode in ("", "value"):
        return best
    index: Array = ((groups == best[..., None]) | np.isnan(groups)).argmax(axis=-1)
    if vector.mode == "index":
        return index
    bits = decode(index.astype(f"u{dtype.bits // 8}").view(storage(dtype)), dtype)  # an integer in a float's place
    return np.hstack([best, bits] if vector.mode == "value_index" else [bits, best])


def evaluate(vector: Vector, operands: list[Array]) -> Array:
    """The values of `dst` from those of the sources, before rounding and masking."""
    op, dst = VECTOR_OPS[vector.op], vector.dst
    if vector.scalar is not None:
        dtype = (vector.sources[0] if vector.sources else dst).dtype
        operands = [*operands, decode(encode(np.asarray(vector.scalar), dtype), dtype)]
    formula = partial(op.formula, Context(np, dst, vector.mode))
    values = _reduce(vector, op.reduction, formula, *operands) if op.reduction else formula(*operands)
    return values if values.shape == (dst.rows, dst.cols) else np.broadcast_to(values, (dst.rows, dst.cols))


def in_turn(vector: Vector) -> Iterator[Vector]:
    """The instruction, or its repeats one by one if a later one can meet what an earlier one wrote."""
    dst = vector.dst
    if vector.repeats > 1 and dst.rows > 1:
        end = dst.address + dst.span_bytes
        crossed = any(
            view != dst and view.address < end and dst.address < view.address + view.span_bytes
            for view in vector.sources
        )
        if crossed or dst.dtype.bytes_of(dst.row_stride) < dst.part(0, 0, 1, dst.cols).span_bytes:
            for index in range(dst.rows):
                target, *sources = (view.part(index, 0, 1, view.cols) for view in (dst, *vector.sources))
                yield replace(vector, dst=target, sources=tuple(sources))
            return
    yield vector
