"""The vector instructions, one row each: what the kernel language checks, timing prices and numerics computes.

An *operand* is an input of the formula. `dst` among them means that the instruction reads what it overwrites.
The table imports no NumPy, since timing reads it too: a formula is handed NumPy in its `Context`.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from math import inf
from typing import Any, Literal, NamedTuple

from ascend_sim.hardware.chip import Chip, Feature, VectorCost
from ascend_sim.hardware.dtypes import BFLOAT16, DTYPES, FLOAT16, UINT64, DType
from ascend_sim.hardware.units import REPEAT_BYTES
from ascend_sim.isa import formulas
from ascend_sim.isa.formulas import Context
from ascend_sim.isa.instructions import Vector

OperandName = Literal[
    "src", "src0", "src1", "sel_mask", "dst", "scalar", "src_offsets", "dst_offsets", "words", "lists"
]
"""`lists` stands for any number of sources. The instruction's scalar may take the place of the last operand."""


class AllowedTypes(NamedTuple):
    """The types of a first operand that a formula means anything for. A kernel's calls have the chip file's."""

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
    """The formula joins neighbours, and then their results, until each group of elements is one."""

    group: Literal["all", "repeat", "block", "pair"]
    neutral: float
    """What stands in for an element that is masked out."""

    def width(self, dtype: DType) -> int | None:
        """Elements in a group that is smaller than a repeat."""
        return {"block": dtype.c0, "pair": 2}.get(self.group)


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
    fixed_places: bool = False
    """Where it comes from does not depend on the data."""
    keeps_rest: bool = False
    """The data decide which elements of `dst` change. The formula's last argument is what `dst` holds."""
    scalar_type: DType | None = None
    """Where it is not that of the first source."""

    @property
    def by_rows(self) -> bool:
        """Whether each row of the result follows from that row of the sources."""
        return self.name == "brcb" or not (self.moves_lanes or (self.reduction and self.reduction.group == "all"))


def source_masks(vector: Vector) -> list[int | None]:
    """For each source, a bit for each column that the instruction reads. None means all."""
    op = VECTOR_OPS[vector.op]
    if op.name == "gather":
        return [None, vector.mask]
    if op.reduction or op.moves_lanes or op.name == "compare":
        return [vector.source_mask] * len(vector.sources)
    return [vector.mask if view.cols == vector.dst.cols else None for view in vector.sources]


def lanes_of(*dtypes: DType) -> int:
    """Elements in a repeat, which the widest type decides."""
    return REPEAT_BYTES * 8 // max(16, *(dtype.bits for dtype in dtypes))


def _same(at: Context, x: Any) -> Any:
    return x


def _relu(at: Context, x: Any) -> Any:
    return at.np.maximum(x, 0)


def _leaky(at: Context, x: Any, slope: Any) -> Any:
    return at.np.where(x < 0, x * slope, x)


def _max(at: Context, x: Any, y: Any) -> Any:
    return at.np.maximum(x, y)


def _min(at: Context, x: Any, y: Any) -> Any:
    return at.np.minimum(x, y)


def _moving(
    name: str, operands: tuple[OperandName, ...], cost: VectorCost, formula: Callable[..., Any], meaning: str,
    fixed_places: bool = False, keeps_rest: bool = False,
) -> VectorOp:  # fmt: skip
    row = VectorOp(name, operands, ANY, cost, formula, meaning, Rounding.NONE, moves_lanes=True)
    return row._replace(fixed_places=fixed_places, keeps_rest=keeps_rest)


_ONE: tuple[OperandName, ...] = ("src",)
_TWO: tuple[OperandName, ...] = ("src0", "src1")
_SCALED: tuple[OperandName, ...] = ("src", "scalar")
_MOVES, _CASTS = Rounding.NONE, Rounding.BY_MODE
_SUM = VectorOp("", _ONE, ANY, "reduce", lambda at, x, y: x + y, "the sum")
_MAX = VectorOp("", _ONE, ANY, "reduce", _max, "the largest", _MOVES)
_MIN = VectorOp("", _ONE, ANY, "reduce", _min, "the smallest", _MOVES)

# fmt: off
_ROWS = (
    VectorOp("copy", _ONE, ANY, "copy", _same, "src", _MOVES),
    VectorOp("duplicate", ("scalar",), ANY, "duplicate", _same, "scalar", _MOVES),
    VectorOp("transpose", _ONE, ANY, "transpose", lambda at, x: x.T, "src transposed", _MOVES, moves_lanes=True,
             fixed_places=True),
    VectorOp("brcb", _ONE, ANY, "brcb", lambda at, x: x.repeat(at.dst.dtype.c0, axis=1),
             "a block for each element of src", _MOVES, moves_lanes=True, fixed_places=True),
    VectorOp("count_up", ("scalar",), NUMBERS, "adds", formulas.count_up, "scalar, scalar + 1, ...", moves_lanes=True),
    VectorOp("scratch", (), ANY, "duplicate", lambda at: at.np.array(at.poison), "nothing that a kernel may use",
             _MOVES),
    _moving("claim", (), "duplicate", lambda at, old: old, "what it was, but counted as written", keeps_rest=True),

    VectorOp("abs", _ONE, NUMBERS, "abs", lambda at, x: abs(x), "|src|"),
    VectorOp("neg", _ONE, NUMBERS, "abs", lambda at, x: -x, "-src"),
    VectorOp("relu", _ONE, NUMBERS, "relu", _relu, "max(src, 0)"),
    VectorOp("exp", _ONE, FLOATS, "exp", lambda at, x: at.np.exp(x), "e to the power of src"),
    VectorOp("ln", _ONE, FLOATS, "ln", lambda at, x: at.np.log(x), "ln(src)"),
    VectorOp("sqrt", _ONE, FLOATS, "sqrt", lambda at, x: at.np.sqrt(x), "sqrt(src)"),
    VectorOp("rsqrt", _ONE, FLOATS, "rsqrt", lambda at, x: 1 / at.np.sqrt(x), "1 / sqrt(src)"),
    VectorOp("reciprocal", _ONE, NUMBERS, "reciprocal",
             lambda at, x: formulas.divide(at, x.dtype.type(1), x), "1 / src"),
    VectorOp("bitwise_not", _ONE, INTEGERS, "bitwise_not", lambda at, x: ~x, "~src"),

    VectorOp("add", _TWO, NUMBERS, "add", lambda at, x, y: x + y, "src0 + src1"),
    VectorOp("sub", _TWO, NUMBERS, "sub", lambda at, x, y: x - y, "src0 - src1"),
    VectorOp("mul", _TWO, NUMBERS, "mul", lambda at, x, y: x * y, "src0 * src1"),
    VectorOp("div", _TWO, NUMBERS, "div", formulas.divide, "src0 / src1"),
    VectorOp("sub_from", _TWO, NUMBERS, "sub", lambda at, x, y: y - x, "src1 - src0"),
    VectorOp("div_into", _TWO, NUMBERS, "div", lambda at, x, y: formulas.divide(at, y, x), "src1 / src0"),
    VectorOp("mul_high", _TWO, INTEGERS, "mul", formulas.high_product, "src0 * src1 >> 32"),
    VectorOp("abs_sub", _TWO, FLOATS, "sub", lambda at, x, y: abs(x - y), "|src0 - src1|"),
    VectorOp("exp_sub", _TWO, FLOATS, "exp", lambda at, x, y: at.np.exp(x - y), "e to the power of src0 - src1",
             converts=True),
    VectorOp("prelu", _TWO, FLOATS, "leaky_relu", _leaky, "src0, times src1 where it is negative"),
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
    VectorOp("leaky_relu", _SCALED, FLOATS, "leaky_relu", _leaky, "src, times scalar where it is negative"),
    VectorOp("shift_left", _SCALED, INTEGERS, "shift_left", formulas.shift_left, "src << scalar"),
    VectorOp("shift_right", _SCALED, INTEGERS, "shift_right", formulas.shift_right, "src >> scalar"),
    VectorOp("axpy", ("src", "dst", "scalar"), NUMBERS, "axpy", lambda at, x, dst, scalar: x * scalar + dst,
             "src * scalar + dst", converts=True),

    VectorOp("cast", _ONE, ANY, "cast", _same, "src", _CASTS, converts=True),
    VectorOp("round", _ONE, FLOATS, "round", _same, "src as a whole number", Rounding.TO_WHOLE),
    VectorOp("mul_cast", _TWO, NUMBERS, "mul_cast", lambda at, x, y: x * y, "src0 * src1", _CASTS, converts=True),
    VectorOp("add_relu_cast", _TWO, NUMBERS, "add_relu_cast", lambda at, x, y: _relu(at, x + y),
             "max(src0 + src1, 0)", _CASTS, converts=True),
    VectorOp("sub_relu_cast", _TWO, NUMBERS, "sub_relu_cast", lambda at, x, y: _relu(at, x - y),
             "max(src0 - src1, 0)", _CASTS, converts=True),
    VectorOp("scale", _SCALED, INTEGERS, "cast", lambda at, x, scale: x * scale.astype(float), "src * scalar", _CASTS,
             converts=True, scalar_type=FLOAT16),
    VectorOp("add_deq_relu", (*_TWO, "scalar"), INTEGERS, "add_relu_cast",
             lambda at, x, y, scale: _relu(at, (x + y) * scale.astype(float)), "max((src0 + src1) * scale, 0)", _CASTS,
             converts=True, scalar_type=FLOAT16),
    VectorOp("cast_deq", ("src", "words"), INTEGERS, "cast", formulas.dequantise, "src * scale + offset", _CASTS,
             converts=True, scalar_type=UINT64),

    VectorOp("compare", _TWO, ANY, "compare", formulas.compare, "a bit for each element", _MOVES, converts=True),
    VectorOp("select", ("src0", "sel_mask", "src1"), ANY, "select", formulas.select,
             "src0 where the bit is set, or else src1", _MOVES),

    _moving("gather", ("src", "src_offsets"), "gather", formulas.gather, "the element at each offset"),
    _moving("gather_blocks", ("src", "src_offsets"), "gatherb", formulas.gather_blocks, "the block at each offset"),
    _moving("scatter", ("src", "dst_offsets"), "gather", formulas.scatter, "src, at the offsets", keeps_rest=True),
    VectorOp("interpolate", ("src0", "src_offsets", "src1"), FLOATS, "gather", formulas.interpolate,
             "the blocks at the offsets, weighted by src1 and summed", moves_lanes=True),
    _moving("keep_pattern", _ONE, "gather_mask", formulas.keep_pattern, "every second or fourth of src",
            fixed_places=True),
    _moving("keep_selected", ("src", "sel_mask"), "gather_mask", formulas.keep_selected, "src where the bit is set",
            keeps_rest=True),
    _moving("count_selected", ("sel_mask",), "select", formulas.count_selected, "the number of bits that are set"),
    _moving("pad_blocks", _ONE, "copy", formulas.pad_blocks, "what continues each block of src"),
    _moving("transpose_blocks", ("lists",), "transpose", formulas.transpose_blocks, "16 blocks transposed",
            fixed_places=True),
    _moving("sort_pairs", _TWO, "sort", formulas.sort_pairs, "pairs of src0 and src1, by falling src0"),
    _moving("sort_records", _ONE, "sort", formulas.sort_records, "the records by falling score"),
    _moving("merge", ("lists",), "sort", formulas.merge, "the lists merged", keeps_rest=True),
    _moving("count_merged", ("lists",), "sort", formulas.count_merged, "how many a merge takes from each list"),

    _SUM._replace(name="reduce_sum", reduction=Reduction("all", 0)),
    _MAX._replace(name="reduce_max", reduction=Reduction("all", -inf)),
    _MIN._replace(name="reduce_min", reduction=Reduction("all", inf)),
    _SUM._replace(name="whole_reduce_sum", reduction=Reduction("repeat", 0)),
    _MAX._replace(name="whole_reduce_max", reduction=Reduction("repeat", -inf)),
    _MIN._replace(name="whole_reduce_min", reduction=Reduction("repeat", inf)),
    _SUM._replace(name="block_reduce_sum", cost="block_reduce", reduction=Reduction("block", 0)),
    _MAX._replace(name="block_reduce_max", cost="block_reduce", reduction=Reduction("block", -inf)),
    _MIN._replace(name="block_reduce_min", cost="block_reduce", reduction=Reduction("block", inf)),
    _SUM._replace(name="pair_reduce_sum", cost="pair_reduce", reduction=Reduction("pair", 0)),
)
# fmt: on
VECTOR_OPS = {row.name: row for row in _ROWS}
