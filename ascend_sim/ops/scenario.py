"""The scenario format. docs/scenarios.md describes every key."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType, dtype_named
from ascend_sim.inputs.schema import convert, fold, lookup
from ascend_sim.matmul.schedule import Schedule

MAX_DIMENSION = 2**31 - 1
MAX_PRODUCTS = 1_000_000
Dimension = Annotated[int, Meta(ge=1, le=MAX_DIMENSION)]
Rows = Annotated[int, Meta(ge=0, le=MAX_DIMENSION)]
Format = Literal["ND", "NZ", "FRACTAL_NZ", "ND_ALIGN", "VECTOR", "COLUMN_MAJOR"]
Stage = Literal["dequant", "per_token_scale", "relu", "gelu", "silu", "swiglu", "requant"]
Cache = Literal["cold", "warm", "warm_a"]
_IGNORED_TILING_FIELDS = frozenset(
    map(fold, ["transLength", "depthAL1CacheUB", "depthBL1CacheUB", "shareL1Size", "shareL0CSize", "shareUbSize"])
) | {
    fold(name)
    for name in (
        "usedL1Size", "usedL0CSize", "usedUBSize", "batchM", "batchN", "singleBatchM", "singleBatchN", "BatchNum",
        *(f"{side}LayoutInfo{axis}" for side in "AB" for axis in "BSNGD"),
        *(f"CLayoutInfo{axis}" for axis in ("B", "S1", "N", "G", "S2")),
    )
}  # fmt: skip


class OperandFile(Struct, frozen=True):
    dtype: str | None = None
    format: Format = "ND"
    transposed: bool = False
    pitch: Dimension | None = None
    l2: Literal["normal", "bypass"] = "normal"


class Measured(Struct, frozen=True, omit_defaults=True):
    time_us: Annotated[float, Meta(gt=0)] | None = None
    core_time_us: Annotated[float, Meta(gt=0)] | None = None
    cycles: float | None = None
    cube_us: float | None = None
    mte1_us: float | None = None
    mte2_us: float | None = None
    mte3_us: float | None = None
    fixpipe_us: float | None = None
    vector_us: float | None = None
    scalar_us: float | None = None
    tflops: float | None = None
    utilization: float | None = None
    l2_hit_rate: float | None = None
    bound: str | None = None
    tiling: str | None = None
    source: str | None = None
    note: str | None = None
    fold: int | None = None


class ScenarioFile(Struct, frozen=True, kw_only=True):
    """A scenario as it is written."""

    format: Literal[1] = 1
    name: str | None = None
    chip: Any = "A2"
    op: Literal["matmul", "batch_matmul", "grouped_matmul"] = "matmul"
    m: Dimension | None = None
    n: Dimension
    k: Dimension
    batch: Annotated[int, Meta(ge=1, le=MAX_PRODUCTS)] | None = None
    groups: Annotated[tuple[Rows, ...], Meta(min_length=1, max_length=MAX_PRODUCTS)] | None = None
    a: str | OperandFile = OperandFile()
    b: str | OperandFile = OperandFile()
    c: str | OperandFile = OperandFile()
    bias: str | OperandFile | None = None
    quant: Literal["scalar", "per_column"] | None = None
    epilogue: tuple[Stage, ...] = ()
    overflow: Literal["saturate", "inf"] = "saturate"
    cache: Cache = "cold"
    schedule: Literal["library", "best"] | dict[str, Any] = "library"
    measured: Measured | None = None


class Operand(Struct, frozen=True):
    dtype: DType
    format: Format = "ND"
    transposed: bool = False
    pitch: int | None = None
    bypass_l2: bool = False


class Scenario(Struct, frozen=True, kw_only=True):
    """A scenario with its chip loaded and its defaults filled in. For a grouped one, `m` is all the rows."""

    name: str
    chip: Chip
    op: Literal["matmul", "batch_matmul", "grouped_matmul"]
    m: int
    n: int
    k: int
    batch: int
    groups: tuple[int, ...] | None
    a: Operand
    b: Operand
    c: Operand
    bias: DType | None
    quant: Literal["scalar", "per_column"] | None
    epilogue: tuple[Stage, ...]
    overflow: Literal["saturate", "inf"]
    cache: Cache
    schedule: Literal["library", "best"] | Schedule
    measured: Measured | None


def _operand(written: str | OperandFile, name: str, default: DType) -> Operand:
    spec = OperandFile(written) if isinstance(written, str) else written
    dtype = default if spec.dtype is None else dtype_named(spec.dtype, f"{name}.dtype")
    layout: Format = "NZ" if spec.format == "FRACTAL_NZ" else spec.format
    return Operand(dtype, layout, spec.transposed, spec.pitch, spec.l2 == "bypass")


def _schedule(mapping: dict[str, Any], file: ScenarioFile, m: int, a: Operand, b: Operand) -> Schedule:
    """The mapping without TCubeTiling's fields that restate the scenario, which must agree with it."""
    restated = {
        "m": (m, a.pitch), "n": (file.n, b.pitch), "ka": (file.k, a.pitch), "kb": (file.k, b.pitch),
        "isbias": (int(file.bias is not None),), "sharemode": (0,),
    }  # fmt: skip
    own: dict[str, Any] = {}
    for key, value in mapping.items():
        if fold(key) in restated and value not in restated[fold(key)]:
            raise SimError(f"schedule.{key}: {value!r} disagrees with the scenario; use {restated[fold(key)][0]}")
        if fold(key) == "tailsplit" and isinstance(value, bool):
            own[key] = "auto" if value else "none"
        elif fold(key) == "mxtypepara":
            continue
        elif fold(key) not in restated and fold(key) not in _IGNORED_TILING_FIELDS:
            own[key] = value
    schedule = convert(own, Schedule, "schedule")
    factor = convert(lookup(mapping, "mxTypePara", 0), int, "schedule.mxTypePara") & 0x7F
    if factor and a.dtype.block_scaled and schedule.base_k and schedule.step_ka and schedule.scale_k is None:
        return replace(schedule, scale_k=factor * schedule.base_k * schedule.step_ka)
    return schedule


def _rows(file: ScenarioFile) -> int:
    needs = {"matmul": {"m"}, "batch_matmul": {"m", "batch"}, "grouped_matmul": {"groups"}}
    for key in ("m", "batch", "groups"):
        if getattr(file, key) is None and key in needs[file.op]:
            raise SimError(f"scenario: {key} is missing, and op: {file.op} needs it; add it")
        if getattr(file, key) is not None and key not in needs[file.op]:
            other = next(op for op, keys in needs.items() if key in keys)
            raise SimError(f"scenario.{key}: op: {file.op} has no {key}; leave it out, or use op: {other}")
    return file.m or sum(file.groups or ())


def parse_scenario(mapping: Any, folder: Path = Path(), chip: Any = None) -> Scenario:
    """`chip` replaces the mapping's own. A chip file's path counts from `folder`."""
    if not isinstance(mapping, Mapping):
        raise SimError(f"scenario: {repr(mapping)[:60]} is not a mapping; write keys such as m, n and k")
    if isinstance(stage := lookup(mapping, "epilogue"), str):
        mapping = {key: [stage] if fold(key) == "epilogue" else value for key, value in mapping.items()}
    file = convert(mapping, ScenarioFile, "scenario")
    m = _rows(file)
    stated_b = _operand(file.b, "b", dtype_named("float16"))
    a = _operand(file.a, "a", stated_b.dtype)
    b = _operand(file.b, "b", a.dtype)
    int8_out = "requant" in file.epilogue
    c = _operand(file.c, "c", dtype_named("int8" if int8_out else "float32") if file.epilogue else a.dtype.accumulator)
    count = f"{file.batch}x" if file.batch else f"{len(file.groups)} groups " if file.groups else ""
    return Scenario(
        name=file.name or f"{count}{m}x{file.n}x{file.k} {a.dtype}",
        chip=load_chip(file.chip, folder) if chip is None else load_chip(chip),
        op=file.op,
        m=m,
        n=file.n,
        k=file.k,
        batch=file.batch or 1,
        groups=file.groups,
        a=a,
        b=b,
        c=c,
        bias=None if file.bias is None else _operand(file.bias, "bias", a.dtype.accumulator).dtype,
        quant=file.quant,
        epilogue=file.epilogue,
        overflow=file.overflow,
        cache=file.cache,
        schedule=file.schedule if isinstance(file.schedule, str) else _schedule(file.schedule, file, m, a, b),
        measured=file.measured,
    )
