"""A matmul's scenario. docs/scenarios.md describes every key."""

from collections.abc import Mapping, Sized
from math import prod
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32, INT8, DType, dtype_named
from ascend_sim.inputs.schema import Positive, convert, fold, lookup
from ascend_sim.isa.instructions import Atomic
from ascend_sim.matmul.batch import BatchLayout, BatchModeName
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.vendor_keys import StatedBatch, parse_schedule, products_per_call
from ascend_sim.operators.matmul.workload import Stage
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile, require_mapping

MAX_DIMENSION = 2**31 - 1
MAX_PRODUCTS = 1_000_000
MAX_GROUPS = 16_384
Dimension = Annotated[int, Meta(ge=1, le=MAX_DIMENSION)]
Rows = Annotated[int, Meta(ge=0, le=MAX_DIMENSION)]
Format = Literal["ND", "NZ", "FRACTAL_NZ", "ND_ALIGN", "VECTOR", "COLUMN_MAJOR"]
ROW_AXIS = {"BSNGD": 1, "SBNGD": 0}
"""Where a batch layout keeps the stored rows, if not next to the columns."""
Matrices = Annotated[int, Meta(ge=1, le=MAX_PRODUCTS)]
BatchCounts = Matrices | Annotated[tuple[Matrices, ...], Meta(min_length=1, max_length=6)]


class OperandFile(Struct, frozen=True):
    dtype: str | None = None
    format: Format = "ND"
    transposed: bool = False
    pitch: Dimension | None = None
    l2: Literal["normal", "bypass"] = "normal"
    batch: BatchCounts | None = None
    layout: Literal[BatchLayout, "RowMajor", "ColumnMajor"] = "NORMAL"
    matrix_stride: Positive | None = None


class ScenarioFile(BaseScenarioFile, frozen=True, kw_only=True):
    """A matmul's scenario as it is written."""

    schedule_keys = Schedule
    inner_keys: ClassVar = {"schedule": Schedule, "chip": Chip}

    op: Literal["matmul", "batch_matmul", "grouped_matmul"] = "matmul"
    m: Dimension | None = None
    n: Dimension | tuple[Dimension, ...]
    k: Dimension | tuple[Dimension, ...]
    batch: BatchCounts | None = None
    batch_mode: BatchModeName | None = None
    batch_num: Matrices | None = None
    groups: Annotated[tuple[Rows, ...], Meta(min_length=1, max_length=MAX_GROUPS)] | None = None
    dtype: str | None = None
    a: str | OperandFile = OperandFile()
    b: str | OperandFile = OperandFile()
    c: str | OperandFile = OperandFile()
    bias: bool | str | OperandFile | None = None
    quant: Literal["scalar", "per_column"] | None = None
    relu: bool = False
    antiquant: bool = False
    antiquant_group_size: Annotated[int, Meta(ge=32, le=MAX_DIMENSION, multiple_of=32)] | None = None
    atomic: Atomic | None = None
    epilogue: tuple[Stage, ...] = ()


class StoredMatrix(Struct, frozen=True):
    dtype: DType
    format: Format = "ND"
    transposed: bool = False
    pitch: int | None = None
    bypass_l2: bool = False
    batch: tuple[int, ...] = ()
    """Its own count of matrices along each of the scenario's batch axes."""
    layout: BatchLayout = "NORMAL"
    matrix_stride: int | None = None


class Scenario(BaseScenario, frozen=True, kw_only=True):
    """For a grouped one, `m` is all the rows, and `n` and `k` are the largest of any group."""

    op: Literal["matmul", "batch_matmul", "grouped_matmul"]
    m: int
    n: int
    k: int
    batch: int
    groups: tuple[int, ...] | None
    a: StoredMatrix
    b: StoredMatrix
    c: StoredMatrix
    bias: DType | None
    quant: Literal["scalar", "per_column"] | None
    epilogue: tuple[Stage, ...]
    schedule: Literal["library", "best"] | Schedule
    relu: bool = False
    antiquant: bool = False
    antiquant_group_size: int | None = None
    atomic: Atomic | None = None
    batch_axes: tuple[int, ...] = ()
    """Their product is `batch`."""
    group_shapes: tuple[tuple[int, int], ...] | None = None
    """Each group's n and k, where they were given as lists. Each group then has tensors of its own."""
    batch_mode: BatchModeName | None = None
    batch_num: int | None = None

    @property
    def reduces(self) -> bool:
        """Several products add up to one matrix of C."""
        return self.c.batch != self.batch_axes


def _axes(batch: int | tuple[int, ...] | None) -> tuple[int, ...]:
    return (batch,) if isinstance(batch, int) else batch or ()


def _without_catlass_layout(spec: OperandFile, name: str) -> tuple[OperandFile, BatchLayout]:
    """CATLASS says by a layout whether an operand is transposed."""
    layout = spec.layout
    if layout != "RowMajor" and layout != "ColumnMajor":  # the form that mypy narrows
        return spec, layout
    if spec.transposed or spec.format != "ND":
        raise SimError(f"{name}.layout: {layout} says how it is stored; leave out transposed and format")
    if layout == "ColumnMajor":
        spec = replace(spec, format="COLUMN_MAJOR") if name == "c" else replace(spec, transposed=True)
    return replace(spec, layout="NORMAL"), "NORMAL"


def _operand(written: str | OperandFile, name: str, default: DType, axes: tuple[int, ...]) -> StoredMatrix:
    spec, batch_layout = _without_catlass_layout(OperandFile(written) if isinstance(written, str) else written, name)
    dtype = default if spec.dtype is None else dtype_named(spec.dtype, f"{name}.dtype")
    if name == "bias" and replace(spec, dtype=None) != OperandFile():
        raise SimError("bias: it is one plain row for each matrix of c; state only its dtype")
    for key in () if axes else ("batch", "layout", "matrix_stride"):
        if getattr(spec, key) != getattr(OperandFile(), key):
            raise SimError(f"{name}.{key}: it is for op: batch_matmul; leave it out")
    own = (1,) * len(axes) if spec.batch == 1 else _axes(spec.batch) or axes
    if len(own) != len(axes) or any(whole % part for whole, part in zip(axes, own)):
        raise SimError(f"{name}.batch: {list(own)} must divide batch {list(axes)} axis by axis; use 1 to broadcast")
    layout: Format = "NZ" if spec.format == "FRACTAL_NZ" else spec.format
    return StoredMatrix(
        dtype, layout, spec.transposed, spec.pitch, spec.l2 == "bypass", own, batch_layout, spec.matrix_stride
    )


def _group_shapes(file: ScenarioFile) -> tuple[tuple[int, int], ...] | None:
    count = len(file.groups or ())
    lists = {key: sizes for key, sizes in (("n", file.n), ("k", file.k)) if isinstance(sizes, tuple)}
    for key, sizes in lists.items():
        if not count or len(sizes) != count:
            raise SimError(f"scenario.{key}: it lists {len(sizes)} sizes for {count} groups; give one, or one a group")
    columns, depths = (sizes if isinstance(sizes, tuple) else (sizes,) * count for sizes in (file.n, file.k))
    return tuple(zip(columns, depths)) if lists else None


def _check_lengths(mapping: Mapping[Any, Any]) -> None:
    for key in ("groups", "n", "k"):
        sizes = lookup(mapping, key)
        if isinstance(sizes, Sized) and getattr(sizes, "shape", None) != () and len(sizes) > MAX_GROUPS:
            raise SimError(f"scenario.{key}: {len(sizes):,} entries are past the limit of {MAX_GROUPS:,}; use fewer")


def _rows(file: ScenarioFile) -> int:
    needs = {"matmul": {"m"}, "batch_matmul": {"m", "batch"}, "grouped_matmul": {"groups"}}
    for key in ("m", "batch", "groups"):
        if getattr(file, key) is not None and key not in needs[file.op]:
            other = next(op for op, keys in needs.items() if key in keys)
            raise SimError(f"scenario.{key}: op: {file.op} has no {key}; leave it out, or use op: {other}")
    for key in sorted(needs[file.op]):
        if getattr(file, key) is None:
            raise SimError(f"scenario: {key} is missing, and op: {file.op} needs it; add it")
    return file.m or sum(file.groups or ())


def parse_scenario(mapping: Any, folder: Path = Path(), chip: ChipSpec | None = None) -> Scenario:
    """`chip` replaces the mapping's own. A chip file's path counts from `folder`."""
    require_mapping(mapping)
    if isinstance(stage := lookup(mapping, "epilogue"), str):
        mapping = {key: [stage] if fold(key) == "epilogue" else value for key, value in mapping.items()}
    _check_lengths(mapping)
    file = convert(mapping, ScenarioFile, "scenario")
    if file.batch_num and not file.batch_mode:
        raise SimError("scenario.batch_num: it counts the products in a call of IterateBatch; add batch_mode")
    m, axes, shapes = _rows(file), _axes(file.batch), _group_shapes(file)
    n, k = (max(_axes(sizes)) for sizes in (file.n, file.k))
    if (batch := prod(axes)) > MAX_PRODUCTS:
        raise SimError(f"scenario.batch: {batch:,} products are past the limit of {MAX_PRODUCTS:,}; time a slice")
    stated_b = _operand(file.b, "b", FLOAT16, axes)
    antiquant = file.antiquant or file.antiquant_group_size is not None
    inputs = None if file.dtype is None else dtype_named(file.dtype, "scenario.dtype")
    a = _operand(file.a, "a", inputs or (FLOAT16 if antiquant else stated_b.dtype), axes)
    if inputs not in (None, a.dtype):
        raise SimError(f"scenario.dtype: {inputs} is the type of a, and a says {a.dtype}; keep one")
    b = _operand(file.b, "b", INT8 if antiquant else a.dtype, axes)
    finished = INT8 if "requant" in file.epilogue else FLOAT32
    c = _operand(file.c, "c", finished if file.epilogue else a.dtype.accumulator, axes)
    bias = (OperandFile() if file.bias else None) if isinstance(file.bias, bool) else file.bias
    restated: dict[str, tuple[int | None, ...]] = {
        "m": (m, a.pitch), "n": (n, b.pitch), "ka": (k, a.pitch), "kb": (k, b.pitch),
        "isbias": (int(bool(bias)),), "sharemode": (0,),
    }  # fmt: skip
    # As written, since a key with no value may be a slip such as `{base_m:128}`.
    given = lookup(mapping, "schedule")
    stored = {"a": (a, m, k), "b": (b, k, n), "c": (c, m, n)}
    stated = StatedBatch(batch, file.batch_num, {name: (each.batch, x, y) for name, (each, x, y) in stored.items()})
    named = isinstance(file.schedule, str)
    schedule: Any = file.schedule if named else parse_schedule(given, restated, stated, a.dtype.block_scaled)
    count = f"{batch}x" if axes else f"{len(file.groups)} groups " if file.groups else ""
    # A mode that the chip lacks changes no time, so it is refused only where numbers are computed.
    common = replace(file, overflow=None).common_fields(f"{count}{m}x{n}x{k} {a.dtype}", folder, chip)
    common["overflow"] = file.overflow
    return Scenario(
        **common,
        m=m,
        n=n,
        k=k,
        batch=batch,
        groups=file.groups,
        a=a,
        b=b,
        c=c,
        bias=None if bias is None else _operand(bias, "bias", a.dtype.accumulator, axes).dtype,
        quant=file.quant,
        epilogue=file.epilogue,
        schedule=schedule,
        relu=file.relu,
        antiquant=antiquant or bool(file.groups and b.dtype.integer and not a.dtype.integer),
        antiquant_group_size=file.antiquant_group_size,
        atomic=file.atomic,
        batch_axes=axes,
        group_shapes=shapes,
        batch_mode=file.batch_mode,
        batch_num=file.batch_num or (None if named else products_per_call(given)),
    )
