"""A row operator's scenario, and the problem that it states. docs/operators.md describes the keys."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.catalog import ChipSpec, families_where
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32, UINT8, DType, dtype_named
from ascend_sim.inputs.schema import Positive, convert
from ascend_sim.operators.rows.problem import RowOp, RowOperand, RowProblem, RowSchedule, RowTensor
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile

FLOATS = (FLOAT16, BFLOAT16, FLOAT32)
CAST_TYPES = (*FLOATS, dtypes.FP8_E4M3, dtypes.FP8_E5M2, INT8, UINT8, INT16, INT32, dtypes.INT64)
USUAL_HEAD_DIM, LONGEST_WHOLE_HEAD = 128, 1024
_EPSILON = 1e-6
_OWN_KEYS = {"to_dtype": ("cast",), "head_dim": ("rope",), "epsilon": ("rms_norm", "add_rms_norm", "layer_norm")}
_STATISTICS = {"rms_norm": 1, "add_rms_norm": 1, "layer_norm": 2, "softmax": 2, "dynamic_quant": 1}
_WEIGHTS = {
    "rms_norm": ("gamma",), "add_rms_norm": ("gamma",), "layer_norm": ("gamma", "beta"), "quant": ("scale", "offset"),
}  # fmt: skip
_ELEMENT_WISE = ("gelu", "add", "mul", "cast")


class RowFile(BaseScenarioFile, frozen=True, kw_only=True):
    """A row operator's scenario as it is written."""

    schedule_keys = RowSchedule

    op: RowOp
    rows: Positive
    columns: Positive
    dtype: str = "float16"
    to_dtype: str | None = None
    head_dim: Positive | None = None
    epsilon: Annotated[float, Meta(ge=1e-30, le=1)] | None = None


class RowScenario(BaseScenario, frozen=True, kw_only=True):
    op: RowOp
    schedule: Literal["library", "best"] | RowSchedule
    rows: int
    columns: int
    dtype: DType
    to_dtype: DType | None = None
    head_dim: int | None = None
    epsilon: float | None = None


def _dtype(file: RowFile, key: str) -> DType:
    allowed = CAST_TYPES if file.op == "cast" else FLOATS
    if (dtype := dtype_named(getattr(file, key), f"scenario.{key}")) not in allowed:
        raise SimError(f"scenario.{key}: {file.op} takes no {dtype}; use {', '.join(map(str, allowed))}")
    return dtype


def _in_whole_heads(head_dim: int) -> bool:
    """Each half of a head has to start on a block of UB."""
    return head_dim % (2 * FLOAT32.c0) == 0 and head_dim <= LONGEST_WHOLE_HEAD


def _head_dim(file: RowFile) -> int:
    head_dim = file.head_dim or (file.columns if file.columns % USUAL_HEAD_DIM else USUAL_HEAD_DIM)
    if file.columns % head_dim:
        raise SimError(
            f"scenario.head_dim: {file.columns:,} columns are not whole heads of {head_dim:,}; use a divisor"
        )
    if head_dim < file.columns and not _in_whole_heads(head_dim):
        raise SimError(
            f"scenario.head_dim: {head_dim:,} is not a multiple of 16 up to {LONGEST_WHOLE_HEAD:,}, as heads that"
            " share a row must be; give each head a row of its own"
        )
    return head_dim


def parse_rows(mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> RowScenario:
    file = convert(mapping, RowFile, "scenario")
    for key, ops in _OWN_KEYS.items():
        if getattr(file, key) is not None and file.op not in ops:
            raise SimError(f"scenario.{key}: op: {file.op} has no {key}; leave it out, or use op: {ops[0]}")
    if file.op == "cast" and file.to_dtype is None:
        raise SimError("scenario: to_dtype is missing, and op: cast needs it; add it")
    if file.op in ("swiglu", "rope") and file.columns % 2:
        raise SimError(f"scenario.columns: {file.op} pairs two halves, and {file.columns:,} is odd; use an even number")
    dtype, to_dtype = _dtype(file, "dtype"), _dtype(file, "to_dtype") if file.to_dtype is not None else None
    name = f"{file.op} {file.rows}x{file.columns} {dtype}" + (f" to {to_dtype}" if to_dtype else "")
    return RowScenario(
        **file.common_fields(name, folder, chip),
        schedule=file.schedule if isinstance(file.schedule, str) else convert(file.schedule, RowSchedule, "schedule"),
        rows=file.rows,
        columns=file.columns,
        dtype=dtype,
        to_dtype=to_dtype,
        head_dim=_head_dim(file) if file.op == "rope" else None,
        epsilon=file.epsilon,
    )


def _has(chip: Chip, call: str, source: DType, target: DType) -> bool:
    """A chip file of format 1 lists no types."""
    return not chip.vector_calls or (source.name, target.name) in chip.vector_calls.get(call, {})


def _casts(chip: Chip, source: DType, target: DType, passed: tuple[DType, ...] = ()) -> tuple[DType, ...] | None:
    """The types after `source` on the way to `target`, each wide enough for it. None if the chip has no way."""
    if source is target:
        return ()
    ways: tuple[DType, ...] = (target, FLOAT16) if source.integer and source.bits == 8 else (target, FLOAT32)
    if target.integer and target.bits == 8:  # from float16, which holds each of their values, and only once it is whole
        ways = (target,) if source is FLOAT16 else (FLOAT16, INT32) if source.integer else (INT32, FLOAT32)
    elif target.integer and source.integer and source.bits > 16:
        ways = target, INT32
    for way in ways:
        open_way = way not in (*passed, source) and _has(chip, "cast", source, way)
        if open_way and (rest := _casts(chip, way, target, (*passed, source))) is not None:
            return way, *rest
    return None


def _checked_casts(scenario: RowScenario, source: DType, target: DType) -> tuple[DType, ...]:
    if (casts := _casts(scenario.chip, source, target)) is None:
        hint = families_where(lambda chip: _casts(chip, source, target) is not None)
        raise SimError(
            f"dtype: {scenario.op} needs a cast from {source} to {target}, which {scenario.chip.soc} lacks; {hint}"
        )
    return casts


def _operands(scenario: RowScenario, width: int, target: DType) -> list[RowOperand]:
    """`width` is that of the space that is tiled."""
    op, rows, columns, head = scenario.op, scenario.rows, scenario.columns, scenario.head_dim or 0

    def given(name: str, *shape: int) -> RowTensor:
        return RowTensor(name, scenario.dtype, shape, warm=scenario.is_warm(first=name == "x"))

    def halves(*tensors: RowTensor) -> list[RowOperand]:
        return [
            RowOperand(f"{each.name}{half + 1}", each, columns, half * width) for each in tensors for half in (0, 1)
        ]

    x, y = given("x", rows, columns), RowTensor("y", target, (rows, width if op == "swiglu" else columns), written=True)
    angles = [given(name, rows, head) for name in ("cos", "sin")]
    if op == "swiglu":
        return [*halves(x), RowOperand("y", y, width)]
    if op == "rope" and width < columns:
        return halves(x, *angles, y)
    found = [RowOperand("x", x, width), RowOperand("y", y, width)]
    found += [RowOperand(name, given(name, columns), 0) for name in _WEIGHTS.get(op, ())]
    if op in ("add", "mul"):
        found.append(RowOperand("other", given("other", rows, columns), width))
    elif op == "add_rms_norm":
        found.append(RowOperand("residual", given("residual", rows, columns), width, in_spare=True))
        found.append(RowOperand("sum", y._replace(name="sum"), width))
    elif op == "dynamic_quant":
        found.append(RowOperand("scale", RowTensor("scale", FLOAT32, (rows,), written=True), 1, width=1))
    elif op == "rope":
        found += [RowOperand(each.name, each, head, width=head) for each in angles]
    return found


def problem_of(scenario: RowScenario) -> RowProblem:
    """Raises SimError if the chip lacks its types."""
    op, chip, dtype, rows, columns = scenario.op, scenario.chip, scenario.dtype, scenario.rows, scenario.columns
    paired = op == "swiglu" or (scenario.head_dim is not None and not _in_whole_heads(scenario.head_dim))
    rows, columns = (1, rows * columns) if op in _ELEMENT_WISE else (rows, columns // 2 if paired else columns)
    # One addition or product rounds the same in a 16-bit type as through float32.
    native = op in ("add", "mul") and _has(chip, op, dtype, dtype)
    native &= dtype is not BFLOAT16 or "bfloat16_vector" in chip.features
    work = dtype if op == "cast" or native else FLOAT32
    target = scenario.to_dtype or (INT8 if op in ("quant", "dynamic_quant") else dtype)
    _checked_casts(scenario, dtype, work)
    casts = _checked_casts(scenario, work, target)
    spares = min(2, len(casts[1:])) if op == "cast" else 0 if op in ("add", "mul") else 1
    return RowProblem(
        chip,
        op,
        "rope_halves" if op == "rope" and paired else op,
        rows,
        columns,
        tuple(_operands(scenario, columns, target)),
        work,
        spares,
        _STATISTICS.get(op, 0),
        1 if paired else scenario.head_dim or 1,
        scenario.epsilon or _EPSILON,
        casts,
    )
