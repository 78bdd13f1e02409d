"""The vector instructions, one row each: what the kernel language checks, timing prices and numerics computes.

An *operand* is an input of the formula. `dst` among them means that the instruction reads what it overwrites.
The table imports no NumPy, since timing reads it too: a formula is handed NumPy in its `Context`.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from math import inf
from typing import Any, Literal, NamedTuple

from ascend_sim.hardware.chip import Chip, Feature, VectorCost
from ascend_sim.hardware.dtypes import BFLOAT16, DTYPES, DType
from ascend_sim.hardware.units import REPEAT_BYTES
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.view import View

OperandName = Literal[
    "src", "src0", "src1", "sel_mask", "dst", "scalar", "src_offsets", "dst_offsets", "words", "lists"
]
"""`lists` stands for any number of sources."""
IN_REGISTERS = "in_registers"
"""The mode of an instruction that is one step of a loop over registers, on chips that have such loops."""


class AllowedTypes(NamedTuple):
    """The types that an instruction's first operand may have."""

    everywhere: frozenset[DType]
    by_feature: Mapping[Feature, frozenset[DType]]

    def allow(self, dtype: DType, chip: Chip) -> bool:
        added = (types for feature, types in self.by_feature.items() if feature in chip.features)
        return dtype in self.everywhere or any(dtype in types for types in added)


def _types(dtypes: Iterable[DType]) -> AllowedTypes:
    wanted, gated = frozenset(dtypes), frozenset({BFLOAT16})
    return AllowedTypes(wanted - gated, {"bfloat16_vector": wanted & gated})


ANY = AllowedTypes(frozenset(DTYPES.values()), {})
NUMBERS = _types(DTYPES.values())
FLOATS = _types(dtype for dtype in DTYPES.values() if not dtype.integer)
INTEGERS = _types(dtype for dtype in DTYPES.values() if dtype.integer)


class Rounding(Enum):
    """How the formula's values become elements of `dst`."""

    NONE = auto()
    """It only moves values, so nothing saturates."""
    NEAREST = auto()
    """Ties go to even. Integers wrap, and 16-bit floats follow the overflow mode."""
    BY_MODE = auto()
    """By the instruction's rounding mode, saturating."""
    TO_WHOLE = auto()
    """To a whole number, by the instruction's rounding mode."""


class Reduction(NamedTuple):
    """The formula is given groups of elements along its last axis, and folds each into one."""

    group: Literal["all", "repeat", "block", "pair"]
    neutral: float
    """What stands in for an element that is masked out."""

    def width(self, dtype: DType) -> int | None:
        """Elements in a group that is smaller than a repeat."""
        return {"block": dtype.c0, "pair": 2}.get(self.group)


class Context(NamedTuple):
    """A formula's first argument. The operands' values follow, as arrays of rows by columns."""

    np: Any
    dst: View
    mode: str


class VectorOp(NamedTuple):
    name: str
    operands: tuple[OperandName, ...]
    types: AllowedTypes
    cost: VectorCost
    """Its entry in the chip's `vector_cycles_per_repeat`."""
    formula: Callable[..., Any]
    meaning: str
    """What `dst` becomes, for the call's documentation."""
    rounding: Rounding = Rounding.NEAREST
    converts: bool = False
    """`dst` may differ in type from the sources."""
    reduction: Reduction | None = None
    moves_lanes: bool = False
    """An element of `dst` may come from any element of a source, and not only from the one in its own place."""

    def takes(self, dtype: DType) -> bool:
        """Whether the formula means anything for a first operand of this type. Chips allow fewer."""
        return dtype in self.types.everywhere or (dtype is BFLOAT16 and any(self.types.by_feature.values()))


def source_masks(vector: Vector) -> list[int | None]:
    """For each source, a bit for each column that the instruction reads. None means all."""
    op, count = VECTOR_OPS[vector.op], len(vector.sources)
    if op.reduction or op.moves_lanes:
        offsets = vector.mask if "src_offsets" in op.operands else vector.source_mask
        rest = None if {"src_offsets", "dst_offsets", "lists"}.isdisjoint(op.operands) else offsets
        return [vector.source_mask, *[rest] * (count - 1)][:count]
    return [vector.mask if view.cols == vector.dst.cols else None for view in vector.sources]


def lanes_of(*dtypes: DType) -> int:
    """Elements in a repeat, which the widest type decides."""
    return REPEAT_BYTES * 8 // max(16, *(dtype.bits for dtype in dtypes))


def _same(at: Context, x: Any) -> Any:
    return x


def _relu(at: Context, x: Any) -> Any:
    return at.np.maximum(x, 0)


def _max(at: Context, x: Any, y: Any) -> Any:
    return at.np.maximum(x, y)


def _min(at: Context, x: Any, y: Any) -> Any:
    return at.np.minimum(x, y)


def _fold(pick: Any, groups: Any) -> Any:
    """`pick.reduce` along the last axis, which takes twice as long for short groups."""
    return pick.reduceat(groups, [0], axis=-1)[..., 0]


def _compare(at: Context, x: Any, y: Any) -> Any:
    test = {"lt": x.__lt__, "gt": x.__gt__, "eq": x.__eq__, "le": x.__le__, "ge": x.__ge__, "ne": x.__ne__}[at.mode]
    return at.np.packbits(test(y), axis=1, bitorder="little")


def _select(at: Context, x: Any, sel_mask: Any, y: Any) -> Any:
    bits = at.np.unpackbits(sel_mask, axis=1, bitorder="little")
    return at.np.where(bits[:, at.np.arange(at.dst.cols) % bits.shape[1]], x, y)


_ONE: tuple[OperandName, ...] = ("src",)
_TWO: tuple[OperandName, ...] = ("src0", "src1")
_SCALED: tuple[OperandName, ...] = ("src", "scalar")
_MOVES, _CASTS = Rounding.NONE, Rounding.BY_MODE
_SUM = VectorOp("", _ONE, ANY, "reduce", lambda at, groups: groups.sum(axis=-1), "the sum")
_MAX = VectorOp("", _ONE, ANY, "reduce", lambda at, groups: _fold(at.np.maximum, groups), "the largest", _MOVES)
_MIN = VectorOp("", _ONE, ANY, "reduce", lambda at, groups: _fold(at.np.minimum, groups), "the smallest", _MOVES)

# fmt: off
_ROWS = (
    VectorOp("copy", _ONE, ANY, "copy", _same, "src", _MOVES),
    VectorOp("duplicate", ("scalar",), ANY, "duplicate", _same, "scalar", _MOVES),
    VectorOp("transpose", _ONE, ANY, "transpose", lambda at, x: x.T, "src transposed", _MOVES, moves_lanes=True),
    VectorOp("brcb", _ONE, ANY, "brcb", lambda at, x: x.repeat(at.dst.dtype.c0, axis=1),
             "a block for each element of src", _MOVES, moves_lanes=True),
    VectorOp("scratch", (), ANY, "duplicate", lambda at: at.np.array(-1), "nothing that a kernel may use", _MOVES),

    VectorOp("abs", _ONE, NUMBERS, "abs", lambda at, x: abs(x), "|src|"),
    VectorOp("relu", _ONE, NUMBERS, "relu", _relu, "max(src, 0)"),
    VectorOp("exp", _ONE, FLOATS, "exp", lambda at, x: at.np.exp(x), "e to the power of src"),
    VectorOp("ln", _ONE, FLOATS, "ln", lambda at, x: at.np.log(x), "ln(src)"),
    VectorOp("sqrt", _ONE, FLOATS, "sqrt", lambda at, x: at.np.sqrt(x), "sqrt(src)"),
    VectorOp("rsqrt", _ONE, FLOATS, "rsqrt", lambda at, x: 1 / at.np.sqrt(x), "1 / sqrt(src)"),
    VectorOp("reciprocal", _ONE, FLOATS, "reciprocal", lambda at, x: 1 / x, "1 / src"),
    VectorOp("bitwise_not", _ONE, INTEGERS, "bitwise_not", lambda at, x: ~x, "~src"),

    VectorOp("add", _TWO, NUMBERS, "add", lambda at, x, y: x + y, "src0 + src1"),
    VectorOp("sub", _TWO, NUMBERS, "sub", lambda at, x, y: x - y, "src0 - src1"),
    VectorOp("mul", _TWO, NUMBERS, "mul", lambda at, x, y: x * y, "src0 * src1"),
    VectorOp("div", _TWO, FLOATS, "div", lambda at, x, y: x / y, "src0 / src1"),
    VectorOp("max", _TWO, NUMBERS, "max", _max, "max(src0, src1)"),
    VectorOp("min", _TWO, NUMBERS, "min", _min, "min(src0, src1)"),
    VectorOp("bitwise_and", _TWO, INTEGERS, "bitwise_and", lambda at, x, y: x & y, "src0 & src1"),
    VectorOp("bitwise_or", _TWO, INTEGERS, "bitwise_or", lambda at, x, y: x | y, "src0 | src1"),
    VectorOp("add_relu", _TWO, NUMBERS, "add_relu", lambda at, x, y: _relu(at, x + y), "max(src0 + src1, 0)"),
    VectorOp("sub_relu", _TWO, NUMBERS, "sub_relu", lambda at, x, y: _relu(at, x - y), "max(src0 - src1, 0)"),
    VectorOp("mul_add_dst", (*_TWO, "dst"), NUMBERS, "mul_add_dst", lambda at, x, y, dst: x * y + dst,
             "src0 * src1 + dst", converts=True),
    VectorOp("fused_mul_add", (*_TWO, "dst"), NUMBERS, "fused_mul_add", lambda at, x, y, dst: x * dst + y,
             "src0 * dst + src1"),
    VectorOp("fused_mul_add_relu", (*_TWO, "dst"), NUMBERS, "fused_mul_add_relu",
             lambda at, x, y, dst: _relu(at, x * dst + y), "max(src0 * dst + src1, 0)"),

    VectorOp("adds", _SCALED, NUMBERS, "adds", lambda at, x, scalar: x + scalar, "src + scalar"),
    VectorOp("muls", _SCALED, NUMBERS, "muls", lambda at, x, scalar: x * scalar, "src * scalar"),
    VectorOp("maxs", _SCALED, NUMBERS, "maxs", _max, "max(src, scalar)"),
    VectorOp("mins", _SCALED, NUMBERS, "mins", _min, "min(src, scalar)"),
    VectorOp("leaky_relu", _SCALED, FLOATS, "leaky_relu", lambda at, x, slope: at.np.where(x < 0, x * slope, x),
             "src, times scalar where it is negative"),
    VectorOp("shift_left", _SCALED, INTEGERS, "shift_left", lambda at, x, bits: x << bits, "src << scalar"),
    VectorOp("shift_right", _SCALED, INTEGERS, "shift_right", lambda at, x, bits: x >> bits, "src >> scalar"),
    VectorOp("axpy", ("src", "dst", "scalar"), NUMBERS, "axpy", lambda at, x, dst, scalar: x * scalar + dst,
             "src * scalar + dst", converts=True),

    VectorOp("cast", _ONE, ANY, "cast", _same, "src", _CASTS, converts=True),
    VectorOp("round", _ONE, FLOATS, "round", _same, "src as a whole number", Rounding.TO_WHOLE),
    VectorOp("mul_cast", _TWO, NUMBERS, "mul_cast", lambda at, x, y: x * y, "src0 * src1", _CASTS, converts=True),
    VectorOp("add_relu_cast", _TWO, NUMBERS, "add_relu_cast", lambda at, x, y: _relu(at, x + y),
             "max(src0 + src1, 0)", _CASTS, converts=True),
    VectorOp("sub_relu_cast", _TWO, NUMBERS, "sub_relu_cast", lambda at, x, y: _relu(at, x - y),
             "max(src0 - src1, 0)", _CASTS, converts=True),

    # In these two, a scalar may take the place of src1.
    VectorOp("compare", _TWO, ANY, "compare", _compare, "a bit for each element", _MOVES, converts=True),
    VectorOp("select", ("src0", "sel_mask", "src1"), ANY, "select", _select,
             "src0 where the bit is set, or else src1", _MOVES),

    _SUM._replace(name="reduce_sum", reduction=Reduction("all", 0)),
    _MAX._replace(name="reduce_max", reduction=Reduction("all", -inf)),
    _MIN._replace(name="reduce_min", reduction=Reduction("all", inf)),
    _SUM._replace(name="whole_reduce_sum", reduction=Reduction("repeat", 0)),
    _MAX._replace(name="whole_reduce_max", reduction=Reduction("repeat", -inf)),
    _MIN._replace(name="whole_reduce_min", reduction=Reduction("repeat", inf)),
    _SUM._replace(name="block_reduce_sum", reduction=Reduction("block", 0)),
    _MAX._replace(name="block_reduce_max", reduction=Reduction("block", -inf)),
    _MIN._replace(name="block_reduce_min", reduction=Reduction("block", inf)),
    _SUM._replace(name="pair_reduce_sum", reduction=Reduction("pair", 0)),
)
# fmt: on
VECTOR_OPS = {row.name: row for row in _ROWS}
