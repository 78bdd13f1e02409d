"""The formulas of the vector instructions that take more than a line. They are handed NumPy in their `Context`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DTYPES, DType
from ascend_sim.hardware.units import REPEAT_BYTES
from ascend_sim.isa.view import View

BLOCKS_PER_REPEAT = REPEAT_BYTES // BLOCK_BYTES
PATTERNS = {1: (0, 2), 2: (1, 2), 3: (0, 4), 4: (1, 4), 5: (2, 4), 6: (3, 4), 7: (0, 1)}
"""GatherMask's fixed patterns: the first element that each keeps, and the step to the next."""
PROPOSAL_FIELDS, PROPOSAL_SCORE = 8, 4
PAIR_BYTES = 8
"""A sorted record is a *proposal* of eight elements, or a *pair*: a score in four bytes, then its index."""


class Context(NamedTuple):
    """A formula's first argument. The operands' values follow, as arrays of rows by columns."""

    np: Any
    dst: View
    mode: str
    taken: Any = True
    """For each column of a compare, a gather or a scatter, whether the mask selects it."""
    apply_words: Callable[[Any, Any], Any] | None = None
    """Scales values by quant words."""
    poison: int = 0
    """The byte that stands for nothing in particular."""


class BadOffset(Exception):
    """Its text is the object of "touches"."""


def divide(at: Context, x: Any, y: Any) -> Any:
    """A quotient of integers is cut towards zero."""
    if not at.dst.dtype.integer:
        return x / y
    return x // y + ((x % y != 0) & ((x < 0) != (y < 0)))


def shift_left(at: Context, x: Any, bits: Any) -> Any:
    """A signed number keeps its sign bit."""
    shifted, top = x << bits.astype(x.dtype), at.np.iinfo(x.dtype)
    return shifted & top.max | at.np.where(bits > top.bits, 0, x & top.min)


def shift_right(at: Context, x: Any, bits: Any) -> Any:
    bits = bits.astype(x.dtype)
    return (x >> bits) + (x >> bits - 1 & 1 if at.mode == "round" and bits else 0)


def high_product(at: Context, x: Any, y: Any) -> Any:
    return x.astype(f"{x.dtype.kind}8") * y >> 32


def count_up(at: Context, first: Any) -> Any:
    """Each row is a repeat, whatever part of it is written. `mode` says how many repeats went before."""
    repeats = at.np.arange(at.dst.rows)[:, None] + int(at.mode or 0)
    return first + (repeats * BLOCKS_PER_REPEAT * at.dst.dtype.c0 + at.np.arange(at.dst.cols)).astype(first.dtype)


def dequantise(at: Context, x: Any, words: Any) -> Any:
    assert at.apply_words
    words = at.np.atleast_2d(words)
    return at.apply_words(x, words[:, at.np.arange(x.shape[1]) % words.shape[1]])


def compare(at: Context, x: Any, y: Any) -> Any:
    test = {"lt": x.__lt__, "gt": x.__gt__, "eq": x.__eq__, "le": x.__le__, "ge": x.__ge__, "ne": x.__ne__}[at.mode]
    return at.np.packbits(test(y) & at.taken, axis=1, bitorder="little")


def select(at: Context, x: Any, sel_mask: Any, y: Any) -> Any:
    bits = at.np.unpackbits(sel_mask, axis=1, bitorder="little")
    bits = bits[:, at.np.arange(at.dst.cols) % bits.shape[1]]
    return at.np.where(bits, y, x) if at.mode == "swapped" else at.np.where(bits, x, y)


def _places(at: Context, offsets: Any, table: Any, run: int = 1) -> Any:
    """The elements of `table` that byte offsets name, each the first of `run`."""
    size = at.dst.dtype.sizeof()
    places = at.np.where(at.taken, offsets, 0).astype(at.np.int64) // size
    if places.max() + run > table.size:
        raise BadOffset(
            f"byte {places.max() * size:,} of a tensor of {table.size * size:,} B; offsets count bytes from the"
            " tensor's start plus its base"
        )
    return places


def gather(at: Context, table: Any, offsets: Any) -> Any:
    return table[0][_places(at, offsets, table)]


def gather_blocks(at: Context, table: Any, offsets: Any) -> Any:
    c0 = at.dst.dtype.c0
    return table[0][_places(at, offsets, table, c0)[..., None] + at.np.arange(c0)].reshape(len(offsets), -1)


def scatter(at: Context, x: Any, offsets: Any, old: Any) -> Any:
    new, taken = old.copy(), at.np.broadcast_to(at.taken, x.shape)
    new[0, _places(at, offsets, old)[taken]] = x[taken]
    return new


def interpolate(at: Context, table: Any, offsets: Any, weights: Any) -> Any:
    """Each row sums repeats of gathered blocks. A weight serves a block or a repeat, and each step rounds to half."""
    rows, half = len(offsets), at.np.float16
    blocks = gather_blocks(at, table, offsets).reshape(rows, weights.shape[1], -1)
    terms = (blocks * weights[..., None]).astype(half).reshape(rows, offsets.shape[1] // BLOCKS_PER_REPEAT, -1)
    return terms.cumsum(axis=1, dtype=half)[:, -1, : at.dst.cols].astype(table.dtype)


def _in_front(values: Any, old: Any) -> Any:
    new = old.copy()
    if values.size > new.size:
        raise BadOffset(f"{values.nbytes:,} B of results in a tensor of {new.nbytes:,} B; make it larger")
    new.ravel()[: values.size] = values.ravel()
    return new


def keep_pattern(at: Context, x: Any) -> Any:
    first, step = PATTERNS[int(at.mode)]
    return x[:, first::step].reshape(1, -1)


def _bits(at: Context, x: Any, sel_mask: Any) -> Any:
    return at.np.unpackbits(sel_mask, axis=1, count=x.shape[1], bitorder="little").astype(bool)


def keep_selected(at: Context, x: Any, sel_mask: Any, old: Any) -> Any:
    return _in_front(x[_bits(at, x, sel_mask)], old)


def count_selected(at: Context, sel_mask: Any) -> Any:
    """`mode` is the number of bits that count in each row."""
    return at.np.unpackbits(sel_mask, axis=1, count=int(at.mode), bitorder="little").sum()


def pad_blocks(at: Context, x: Any) -> Any:
    """What would continue each block to the left or the right: its edge, its mirror image, or that without the edge."""
    kind, side = at.mode.split()
    blocks = x.reshape(len(x), -1, at.dst.dtype.c0)
    inwards = blocks[..., ::-1] if side == "right" else blocks
    beyond = {
        "edge": inwards[..., :1].repeat(at.dst.dtype.c0, axis=-1),
        "mirror": inwards,
        "reflect": at.np.pad(inwards[..., 1:], ((0, 0), (0, 0), (0, 1))),
    }[kind]
    return (beyond if side == "right" else beyond[..., ::-1]).reshape(len(x), -1)[:, : at.dst.cols]


def transpose_blocks(at: Context, *blocks: Any) -> Any:
    """In each repeat, the 16 sources are the rows of a matrix. `dst` gets its transpose from element `mode` on."""
    return at.np.stack(blocks, axis=-1).reshape(at.dst.rows, -1)[:, int(at.mode) :][:, : at.dst.cols]


def record_layout(mode: str) -> tuple[DType, int, int]:
    """The type of a record's fields, their number, and which is the score. `mode` starts with that type and kind."""
    name, kind, *_ = mode.split()
    dtype = DTYPES[name]
    return (dtype, PAIR_BYTES // dtype.sizeof(), 0) if kind == "pairs" else (dtype, PROPOSAL_FIELDS, PROPOSAL_SCORE)


def _records(at: Context, x: Any) -> tuple[Any, Any]:
    """Rows of records, and their scores."""
    dtype, fields, score = record_layout(at.mode)
    records = at.np.ascontiguousarray(x).reshape(len(x), -1, dtype.bytes_of(fields) // x.itemsize)
    return records, records.view(dtype.name)[..., score]


def _descending(at: Context, scores: Any) -> Any:
    return at.np.argsort(-scores, axis=1, kind="stable")


def _reordered(at: Context, records: Any, order: Any) -> Any:
    return at.np.take_along_axis(records, order[..., None], axis=1).reshape(len(records), -1)


def sort_records(at: Context, x: Any) -> Any:
    records, scores = _records(at, x)
    return _reordered(at, records, _descending(at, scores))


def sort_pairs(at: Context, scores: Any, indices: Any) -> Any:
    return sort_records(at, at.np.stack([scores.astype(indices.dtype), indices], axis=-1).reshape(len(scores), -1))


def _merged(at: Context, lists: tuple[Any, ...]) -> tuple[Any, Any, Any]:
    """All the records, the order in which they are taken, and where each list ends among them."""
    records, scores = zip(*(_records(at, each) for each in lists))
    # A record waits for those before it, so a list that is out of order merges as its running minimum does.
    order = _descending(at, at.np.hstack([at.np.minimum.accumulate(each, axis=1) for each in scores]))
    ends = at.np.cumsum([each.shape[1] for each in scores])
    if at.mode.endswith("until_exhausted"):
        order = order[:, : at.np.isin(order[0], ends - 1).argmax() + 1]
    return at.np.concatenate(records, axis=1), order, ends


def merge(at: Context, *operands: Any) -> Any:
    *lists, old = operands
    records, order, _ = _merged(at, tuple(lists))
    return _in_front(_reordered(at, records, order), old)


def count_merged(at: Context, *lists: Any) -> Any:
    _, order, ends = _merged(at, lists)
    return at.np.bincount(ends.searchsorted(order[-1], side="right"), minlength=len(lists))
