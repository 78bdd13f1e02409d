"""What is known of each byte of a local buffer, and how an instruction's result inherits it from its operands.

A mark is a kind plus the number of an origin. The graver of two marks is the smaller.
"""

from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.isa.formulas import Context, record_layout
from ascend_sim.isa.instructions import Mmad, Vector
from ascend_sim.isa.vector_ops import VECTOR_OPS

Marks = NDArray[np.uint16]

ORIGINS = 1 << 13
UNWRITTEN = 0
"""Nothing wrote it, though it may have been copied. With no origin, it was never touched."""
COMPUTED = ORIGINS
"""It was computed from unwritten bytes."""
DOUBTFUL = 2 * ORIGINS
"""Whether it comes from unwritten bytes depends on the data, as after a Select."""
PADDING = 3 * ORIGINS
"""It shares a block with a result that is narrower than the block, and so cannot help travelling with it."""
WRITTEN = 0xFFFF


def in_doubt(marks: Marks) -> Marks:
    return np.where(marks < DOUBTFUL, marks % ORIGINS + DOUBTFUL, marks)


def is_lanewise(vector: Vector) -> bool:
    """Whether each element of the result comes from the same element of each source."""
    op, shapes = VECTOR_OPS[vector.op], ((vector.dst.rows, vector.dst.cols), (1, 1))
    return not op.moves_lanes and not op.reduction and all((view.rows, view.cols) in shapes for view in vector.sources)


def keeps_rest(vector: Vector) -> bool:
    """Whether it may leave elements of its result as they were. A merge does so only if it stops early."""
    return VECTOR_OPS[vector.op].keeps_rest and (vector.op != "merge" or vector.mode.endswith("until_exhausted"))


def is_narrow(vector: Vector) -> bool:
    """Whether its results leave part of a block open by their nature, and not because a count is short."""
    dst = vector.dst
    cols = dst.cols if vector.mask is None else vector.mask.bit_count()
    return dst.dtype.bytes_of(cols) < BLOCK_BYTES or vector.op == "compare" or bool(VECTOR_OPS[vector.op].reduction)


def through_mmad(mmad: Mmad, operands: Sequence[Marks]) -> Marks:
    """A row of A spoils a row of the result, and a row of B a column. `operands` are in the order of `accesses`."""
    result = np.full((mmad.dst.rows, mmad.dst.cols), WRITTEN, np.uint16)
    views = mmad.a, mmad.b, mmad.bias, mmad.a_scale, mmad.b_scale, mmad.b_index, mmad.dst if mmad.accumulate else None
    for view, marks in zip([view for view in views if view is not None], operands, strict=True):
        if view is mmad.a or view is mmad.a_scale:
            marks = marks.min(axis=1)[:, None]
        elif view is not mmad.bias and view is not mmad.dst:
            marks = marks.min(axis=1)
        np.minimum(result, marks, out=result)
    return result


def through_vector(vector: Vector, operands: Sequence[Marks]) -> Marks:
    dst, op = vector.dst, VECTOR_OPS[vector.op]
    if op.reduction:
        width = op.reduction.width(vector.sources[0].dtype)
        result = operands[0].min(keepdims=True) if op.reduction.group == "all" else _folded(operands[0], width)
    elif op.fixed_places:
        result = op.formula(Context(np, dst, vector.mode), *operands)
    elif op.name == "compare":
        # A byte of bits counts as written if any of them is: the spoilt lanes still carry their own marks.
        lanes = reduce(np.minimum, operands)
        result = np.maximum.reduceat(lanes, np.arange(0, lanes.shape[1], 8), axis=1)
    elif op.name == "select":
        result = _selected(dst.cols, *operands)
    elif op.name in ("sort_records", "merge"):
        result = _sorted(vector, operands)
    elif is_lanewise(vector):
        result = reduce(np.minimum, operands)
    else:
        result = reduce(np.minimum, map(scattered, operands))
    return np.broadcast_to(result, (dst.rows, dst.cols))


def scattered(marks: Marks) -> Marks:
    """The one mark of a result to which any of these elements may have gone, or none."""
    gravest = marks.min(keepdims=True)
    return in_doubt(gravest) if marks.max() == WRITTEN else gravest


def _sorted(vector: Vector, operands: Sequence[Marks]) -> Marks:
    """Records move whole, so a field inherits only from that field of the others, and from the scores.

    A field that nobody wrote may be one that nobody reads, so it is only in doubt.
    """
    _, fields, score = record_layout(vector.mode)
    records = np.vstack([each.reshape(-1, fields) for each in operands])
    by_field = np.hstack([scattered(field) for field in records.T])
    return np.tile(np.minimum(in_doubt(by_field), by_field[score]), vector.dst.cols // fields)


def _folded(marks: Marks, width: int | None) -> Marks:
    return np.minimum.reduceat(marks, np.arange(0, marks.shape[1], width or marks.shape[1]), axis=1)


def _selected(cols: int, first: Marks, bits: Marks, second: Marks | None = None) -> Marks:
    other = np.full_like(first, WRITTEN) if second is None else second
    either = np.minimum(first, other)
    chosen = np.where(np.maximum(first, other) == WRITTEN, in_doubt(either), either)
    return np.minimum(chosen, bits[:, np.arange(cols) // 8 % bits.shape[1]])
