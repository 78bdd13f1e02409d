"""What a row operator is asked to do, and how it is to be done, in the terms that the kernel needs."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT32, DType
from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.inputs.schema import Positive

RowOp = Literal[
    "rms_norm", "add_rms_norm", "layer_norm", "softmax", "swiglu", "gelu", "rope", "add", "mul", "cast", "quant",
    "dynamic_quant",
]  # fmt: skip
GENERATED: tuple[RowOp, ...] = ("add", "mul", "cast", "gelu")
"""The vendor generates these from an element-wise template, as small kernels that start as quickly as a bare one."""
RowValues = Literal["scalar", "brcb", "broadcast"]
MAX_TILE_ROWS = 1024
WIDEST_MERGED_ROW = 2000


class RowTensor(NamedTuple):
    """A tensor in global memory, with the shape of the array that a caller gives or gets."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    written: bool = False
    warm: bool = False


class RowOperand(NamedTuple):
    name: str
    tensor: RowTensor
    pitch: int
    """Elements from one row to the next. With 0 all rows share it, as they do a norm's weights."""
    first: int = 0
    """Its first column in the tensor."""
    width: int = 0
    """Its columns, if it is the same all along a row, as RoPE's angles are for every head."""
    in_spare: bool = False
    """It is widened into the spare buffer, since the recipe is soon done with it."""


class RowProblem(NamedTuple):
    chip: Chip
    op: RowOp
    recipe: str
    rows: int
    columns: int
    """Of the space that is tiled: one long row for element-wise work, and half a row where halves are paired."""
    operands: tuple[RowOperand, ...]
    """The first is the first input, and the first that is written is the main output."""
    work: DType
    """The type that the arithmetic is in."""
    spares: int
    """Buffers of scratch, each the size of a tile in float32."""
    statistics: int
    granule: int
    """A tile holds whole heads of so many columns."""
    epsilon: float
    casts: tuple[DType, ...]
    """The types that a result goes through, up to that of the main output."""

    def through_ub(self, *ops: RowOp) -> bool:
        """Whether it is one of these, on a chip whose kernels are not loops over registers."""
        return self.op in ops and not self.chip.register_cycles_per_repeat

    @property
    def merges_rows(self) -> bool:
        """The library's RMS norms have one kernel for short rows, which takes many in each call."""
        return self.through_ub("rms_norm", "add_rms_norm") and self.columns <= WIDEST_MERGED_ROW

    @property
    def one_row_a_tile(self) -> bool:
        """They have another for long rows."""
        return self.through_ub("rms_norm", "add_rms_norm") and not self.merges_rows

    @property
    def rounds_before_gamma(self) -> bool:
        return self.through_ub("add_rms_norm") and self.casts == (BFLOAT16,)

    @property
    def tensors(self) -> list[RowTensor]:
        return list(dict.fromkeys(each.tensor for each in self.operands))

    @property
    def streamed(self) -> list[RowOperand]:
        """The inputs that each tile loads."""
        return [each for each in self.operands if each.pitch and not each.tensor.written]

    @property
    def weights(self) -> list[RowOperand]:
        return [each for each in self.operands if not each.pitch]


class RowSchedule(Struct, frozen=True, omit_defaults=True):
    """What is left out is chosen as the library would."""

    used_core_num: Positive | None = None
    tile_rows: Annotated[int, Meta(ge=1, le=MAX_TILE_ROWS)] | None = None
    tile_columns: Positive | None = None
    buffers: Annotated[int, Meta(ge=1, le=4)] | None = None
    row_values: RowValues | None = None


class UbHolder(NamedTuple):
    name: str
    buffers: int
    size_bytes: int


class RowPlan(NamedTuple):
    problem: RowProblem
    most_cores: int
    share_rows: int
    share_columns: int
    tile_rows: int
    tile_columns: int
    buffers: int
    row_values: RowValues
    by_library: bool

    @property
    def cores(self) -> int:
        return ceil_div(self.problem.rows, self.share_rows) * ceil_div(self.problem.columns, self.share_columns)

    @property
    def launched(self) -> int:
        """The quantisers start all the cores that they may, though the last can get no rows."""
        started = {"quant": self.most_cores, "dynamic_quant": min(self.most_cores, self.problem.rows)}
        return started.get(self.problem.op, self.cores)

    @property
    def starts_bare(self) -> bool:
        """AddRmsNorm's kernel for one row a core is as small as a generated one: straight code, with no queues."""
        one_row = self.problem.through_ub("add_rms_norm") and self.share_rows == self.sweeps == 1
        return one_row or self.problem.op in GENERATED

    @property
    def loads_wait(self) -> bool:
        """With one buffer these kernels work in the memory that they load into, so a load waits for all of a tile."""
        shares = self.problem.op == "add_rms_norm" and self.problem.one_row_a_tile
        return self.buffers == 1 and (shares or self.problem.through_ub("layer_norm"))

    @property
    def sweeps(self) -> int:
        return 1 + self.problem.statistics if self.tile_columns < self.problem.columns else 1

    @property
    def rows_at_once(self) -> int:
        """Of a tile, in each vector call."""
        return 1 if self.row_values == "scalar" else self.tile_rows

    @property
    def schedule(self) -> RowSchedule:
        row_values = self.row_values if self.problem.statistics else None
        return RowSchedule(self.launched, self.tile_rows, self.tile_columns, self.buffers, row_values)

    @property
    def holders(self) -> list[UbHolder]:
        """All that a core keeps in UB: a queue for each operand that moves, and plain buffers."""
        problem, rows, found = self.problem, self.tile_rows, []

        def size(dtype: DType, rows: int, columns: int) -> int:
            return dtype.bytes_of(rows * round_up(columns, dtype.c0))

        for each in problem.operands:
            dtype, columns = each.tensor.dtype, each.width or self.tile_columns
            if not each.pitch:
                found.append(UbHolder(each.name, 1, size(dtype, 1, columns)))
                continue
            shape = (1, rows) if each.width == 1 else (rows, columns)
            found.append(UbHolder(each.name, self.buffers, size(dtype, *shape)))
            if not (each.tensor.written or each.in_spare or dtype is problem.work):
                found.append(UbHolder(f"wide {each.name}", 1, size(problem.work, self.rows_at_once, columns)))
        spare = size(FLOAT32, self.rows_at_once, self.tile_columns)
        found += [UbHolder(f"spare {number}", 1, spare) for number in range(problem.spares)]
        if problem.statistics:
            values = size(FLOAT32, rows // self.rows_at_once, self.rows_at_once)
            found += [UbHolder(f"statistic {each}", 1, values) for each in range(problem.statistics + 1)]
            found.append(UbHolder("blocks", 1, size(FLOAT32, self.rows_at_once, 1)))
        return found

    @property
    def ub_bytes(self) -> int:
        return sum(each.buffers * each.size_bytes for each in self.holders)
