"""Applying a vector instruction's formula, before its result is rounded to the destination's type."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from msgspec.structs import replace

from ascend_sim.hardware.units import round_up
from ascend_sim.isa.formulas import Context
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.vector_ops import VECTOR_OPS, Reduction, Rounding, lanes_of, source_masks
from ascend_sim.numerics.formats import Array, decode, encode, storage
from ascend_sim.numerics.local_buffers import local_poison
from ascend_sim.numerics.quant import apply_words

Rounded = Callable[[Array, Array], Array]
"""Partial sums as the destination's type holds them, given those and what they were made of."""


def selected(mask: int, count: int) -> Array:
    """The first `count` bits of a mask, lowest first."""
    return np.array([mask >> lane & 1 for lane in range(count)], bool)


def _grouped(vector: Vector, reduction: Reduction, values: Array) -> Array:
    """The source as rows of groups, with the neutral value wherever the mask leaves an element out."""
    dtype, (rows, cols), neutral = vector.sources[0].dtype, values.shape, reduction.neutral
    if dtype.integer:
        limits = np.iinfo(values.dtype)
        neutral = min(max(neutral, limits.min), limits.max)
    if vector.source_mask is not None:
        values = np.where(selected(vector.source_mask, cols), values, neutral)
    width, whole = reduction.width(dtype) or cols, reduction.group == "all"
    # Indices count whole repeats, whatever the mask.
    if missing := (lanes_of(dtype) if whole and vector.repeats else round_up(cols, width)) - cols:
        values = np.hstack([values, np.full((rows, missing), neutral, values.dtype)])
    return values.reshape(1, 1, -1) if whole else values.reshape(rows, -1, width)


def _fold(join: Callable[[Array, Array], Array], groups: Array, rounded: Rounded | None) -> Array:
    """As a binary tree. The last step is left for the caller to round."""
    while (width := groups.shape[-1]) > 1:
        joined = join(groups[..., : width - 1 : 2], groups[..., 1::2])
        if rounded and width > 2:
            joined = rounded(joined.reshape(len(joined), -1), groups.reshape(len(groups), -1)).reshape(joined.shape)
        groups = np.concatenate([joined, groups[..., -1:]], axis=-1) if width % 2 else joined
    return groups[..., 0]


def _reduce(vector: Vector, reduction: Reduction, join: Callable[..., Array], rounded: Rounded, values: Array) -> Array:
    groups, dtype = _grouped(vector, reduction, values), vector.dst.dtype
    adds = VECTOR_OPS[vector.op].rounding is not Rounding.NONE
    if adds and dtype.integer:
        groups = groups.astype(storage(dtype))
    best = _fold(join, groups, rounded if adds and not dtype.integer and dtype.bits < 32 else None)
    if vector.mode in ("", "value"):
        return best
    index: Array = ((groups == best[..., None]) | np.isnan(groups)).argmax(axis=-1)
    if vector.mode == "index":
        return index
    bits = decode(index.astype(f"u{dtype.bits // 8}").view(storage(dtype)), dtype)  # an integer in a float's place
    return np.hstack([best, bits] if vector.mode == "value_index" else [bits, best])


def _context(vector: Vector) -> Context:
    context, masks = Context(np, vector.dst, vector.mode), source_masks(vector)
    if vector.op in ("compare", "gather", "scatter") and masks[-1] is not None:
        cols = vector.sources[vector.op == "gather"].cols
        return context._replace(taken=selected(masks[-1], cols))
    if vector.op == "scratch":
        return context._replace(poison=local_poison.get())
    if vector.op == "cast_deq":
        return context._replace(apply_words=partial(apply_words, dtype=vector.dst.dtype, can_shift=False))
    return context


def evaluate(vector: Vector, operands: list[Array], rounded: Rounded) -> Array:
    """The values of `dst` from those of the sources, before rounding and masking."""
    op, dst = VECTOR_OPS[vector.op], vector.dst
    if vector.scalar is not None:
        dtype = op.scalar_type or (vector.sources[0] if vector.sources else dst).dtype
        operands = [*operands, decode(encode(np.asarray(vector.scalar), dtype), dtype)]
    formula = partial(op.formula, _context(vector))
    values = _reduce(vector, op.reduction, formula, rounded, *operands) if op.reduction else formula(*operands)
    return values if values.shape == (dst.rows, dst.cols) else np.broadcast_to(values, (dst.rows, dst.cols))


def in_turn(vector: Vector) -> Iterator[Vector]:
    """The instruction, or its repeats one by one if a later one can meet what an earlier one wrote."""
    dst = vector.dst
    if vector.repeats > 1 and dst.rows > 1 and VECTOR_OPS[vector.op].by_rows:
        crossed = any(view != dst and view.overlaps(dst) for view in vector.sources)
        if crossed or dst.dtype.bytes_of(dst.row_stride) < dst.part(0, 0, 1, dst.cols).span_bytes:
            for index in range(dst.rows):
                target, *sources = (view.part(index, 0, 1, view.cols) for view in (dst, *vector.sources))
                yield replace(vector, dst=target, sources=tuple(sources))
            return
    yield vector
