"""The operators in an `op_summary` or `kernel_details` file, each distinct one with its median times."""

import re
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache
from heapq import nlargest
from statistics import median
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.importers.attention_shapes import ATTENTION_TYPE, attention_scenario_of
from ascend_sim.importers.row_shapes import row_op, row_scenario_of
from ascend_sim.importers.shapes import MATMUL_TYPE, Signature, Skipped, matmul_scenario_of
from ascend_sim.importers.table import DURATION_COLUMNS, Column, Table
from ascend_sim.inputs.schema import fold
from ascend_sim.operators.registry import parse_scenario, resolved_schedule

CLOCK_TOLERANCE = 0.015
_SHARES_SHOWN = 3
_OTHER_KIND = "no built-in operator"
_SIGNATURE_COLUMNS = (
    ("OP Type", "Type"), ("Input Shapes",), ("Input Data Types",), ("Input Formats",),
    ("Output Shapes",), ("Output Data Types",), ("Output Formats",), ("HF32 Eligible",),
)  # fmt: skip
_MAY_BE_ABSENT = ("Input Formats", "Output Formats", "HF32 Eligible")
_LEVEL_NEEDED = (
    "profile again at level 1 (profiler_level=ProfilerLevel.Level1 and record_shapes=True in torch_npu;"
    " --task-time=l1 for msprof)"
)


@dataclass
class _ProfiledOperator:
    op_type: str
    mapping: dict[str, Any]
    assumed: list[str]
    samples: defaultdict[str, "array[float]"] = field(default_factory=lambda: defaultdict(lambda: array("d")))

    @property
    def calls(self) -> int:
        return len(self.samples["time_us"])

    @property
    def name(self) -> str:
        mapping = self.mapping
        if "a" not in mapping:
            keys = ("rows", "columns") if "rows" in mapping else ("batch", "heads", "q_len", "kv_len")
            types = " to ".join(mapping[key] for key in ("dtype", "to_dtype") if key in mapping)
            return f"{self.op_type} {'x'.join(str(mapping[key]) for key in keys)} {types}"
        sizes = "x".join(str(mapping[key]) for key in ("batch", "m", "n", "k") if key in mapping)
        layout = "".join("T" if mapping[side].get("transposed") else "N" for side in "ab")
        marks = [mark for mark, present in (("NZ", "format" in mapping["b"]), ("bias", "bias" in mapping)) if present]
        return " ".join([self.op_type, sizes, mapping["a"]["dtype"], layout, *marks])


def _why_not(op_type: str) -> str | None:
    if MATMUL_TYPE.fullmatch(kind := fold(op_type)) or ATTENTION_TYPE.fullmatch(kind) or row_op(op_type):
        return None
    if "matmul" not in kind:
        return _OTHER_KIND
    shown = re.sub(r"\W", "", op_type)[:40]
    if kind.startswith("groupedmatmul"):
        return f"{shown}, whose rows per group a profile does not record"
    return f"{shown}, which does more than a matmul"


def _signature_columns(table: Table) -> list[Column | None]:
    columns = [table.column(*names) for names in _SIGNATURE_COLUMNS]
    absent = [names[0] for names, column in zip(_SIGNATURE_COLUMNS, columns) if not column]
    if "Input Shapes" in absent:
        raise SimError(f"{table.path}: it has no Input Shapes, so it was recorded at level 0; {_LEVEL_NEEDED}")
    if needed := [name for name in absent if name not in _MAY_BE_ABSENT]:
        raise SimError(f"{table.path}: the column {needed[0]} is missing; give the file with all its columns")
    return columns


def _scenario(signature: Signature, chip: Chip) -> tuple[dict[str, Any], list[str]]:
    """Raises Skipped. A matmul that the chip refuses is kept, since that shows a wrong `--chip`."""
    if MATMUL_TYPE.fullmatch(fold(signature.op_type)):
        return matmul_scenario_of(signature)
    mapping, assumed = (row_scenario_of if row_op(signature.op_type) else attention_scenario_of)(signature)
    try:
        resolved_schedule(parse_scenario(mapping, chip=chip))
    except SimError:
        raise Skipped(f"{mapping['op']} on types or sizes that are not simulated on {chip.soc}") from None
    return mapping, assumed


def _number_columns(table: Table, on_vectors: bool) -> dict[str, Column]:
    numbers = {"time_us": table.column(*DURATION_COLUMNS)} | table.pipe_columns(on_vectors)
    if not on_vectors:
        numbers |= {
            "cycles": table.column("aic_total_cycles", "total_cycles"),
            "cores": table.column("Block Dim", "Block Num"),
        }
    return {key: column for key, column in numbers.items() if column}


def _gather(table: Table, chip: Chip) -> tuple[list[_ProfiledOperator], Counter[str]]:
    cells, core = _signature_columns(table), table.column("Accelerator Core", "Task Type")
    read = {on_vectors: _number_columns(table, on_vectors) for on_vectors in (False, True)}
    width = 1 + max(column.place for column in (*cells, core, *read[False].values(), *read[True].values()) if column)
    type_place = next(column.place for column in cells if column)
    operators: dict[str, _ProfiledOperator] = {}
    skipped: Counter[str] = Counter()
    why_not = cache(_why_not)

    @cache
    def operator_of(signature: Signature) -> _ProfiledOperator | str:
        try:
            found = _ProfiledOperator(signature.op_type.strip(), *_scenario(signature, chip))
        except Skipped as reason:
            return str(reason)
        return operators.setdefault(f"{fold(found.op_type)} {found.mapping}", found)

    for line, row in table.rows:
        reason = why_not(row[type_place]) if type_place < len(row) else _OTHER_KIND
        if any(map(str.strip, row[len(table.titles) :])) or (not reason and len(row) < width):
            reason = "the cells do not line up with the header"
        elif not reason and core and "CPU" in row[core.place].upper():
            reason = "it ran on the AI CPU"
        found = reason or operator_of(Signature(*(row[column.place] if column else "" for column in cells)))
        if isinstance(found, str):
            skipped[found] += 1
            continue
        values = {key: table.number(line, row, column) for key, column in read["rows" in found.mapping].items()}
        if not values["time_us"]:
            skipped["no duration"] += 1
            continue
        for key, value in values.items():
            if value:  # a pipe that was not sampled reads 0
                found.samples[key].append(value)
    return [each for each in operators.values() if each.calls], skipped


def _card_notes(medians: list[dict[str, float]], chip: Chip) -> list[str]:
    """The counters give the card's clock and a lower bound on its cores, which shows a wrong `--chip`."""
    notes: list[str] = []
    counted = [each for each in medians if {"cycles", "cores", "core_time_us"} <= each.keys()]
    if not counted:
        return notes
    longest = max(counted, key=lambda each: each["core_time_us"])
    clock, cores = longest["cycles"] / longest["cores"] / longest["core_time_us"], max(m["cores"] for m in counted)
    if abs(clock / chip.clock_mhz - 1) > CLOCK_TOLERANCE:
        notes.append(
            f"the card ran at about {round(clock / 10) * 10} MHz, and {chip.soc} is simulated at {chip.clock_mhz:g};"
            " check --chip, or set clock_mhz in a chip file"
        )
    if cores != chip.cube_cores and (cores > chip.cube_cores or longest["core_time_us"] > 100):
        notes.append(f"its matmuls use up to {cores:g} cube cores, and {chip.soc} has {chip.cube_cores}; check --chip")
    return notes


def _largest_shares(records: list[dict[str, Any]], calls: tuple[int, ...]) -> list[str]:
    rows = [(record["measured"]["time_us"], count, record["name"]) for record, count in zip(records, calls)]
    total = sum(time * count for time, count, _ in rows)
    largest = nlargest(_SHARES_SHOWN, rows, key=lambda row: row[0] * row[1])
    shares = (f"{name} {time * count / total:.0%} ({count:,} x {time:.1f} us)" for time, count, name in largest)
    return [f"largest shares of their time: {', '.join(shares)}"] if len(rows) > 1 else []


def read_launches(table: Table, chip: Chip) -> tuple[list[dict[str, Any]], list[str]]:
    """Scenario mappings in order of first appearance, and notes. The file is streamed, so its size is no limit."""
    path, (operators, skipped) = table.path, _gather(table, chip)
    reasons = "; ".join(f"{reason} ({count:,})" for reason, count in skipped.most_common())
    if not operators:
        hint = f"; {_LEVEL_NEEDED}" if any("no shapes" in reason for reason in skipped) else ""
        raise SimError(f"{path}: no row is an operator that can be simulated: {reasons or 'it has no rows'}{hint}")
    calls = tuple(profiled.calls for profiled in operators)
    notes = [
        f"{path.name}: {len(operators):,} distinct operators in {sum(calls):,} rows, each with its median time;"
        " the first input is taken to start in L2, as inside a model",
    ]
    if skipped:
        notes.append(f"rows skipped: {skipped.total():,}; {reasons}")
    medians = [{key: median(values) for key, values in profiled.samples.items()} for profiled in operators]
    records = []
    names: Counter[str] = Counter()
    for profiled, times in zip(operators, medians):
        names[profiled.name] += 1
        note = "; ".join([f"median of {profiled.calls} calls" if profiled.calls > 1 else "1 call", *profiled.assumed])
        measured = {key: round(time, 6) for key, time in times.items() if key.endswith("_us")}
        records.append(
            {
                "name": profiled.name + (f" #{names[profiled.name]}" if names[profiled.name] > 1 else ""),
                **profiled.mapping,
                "cache": "warm_a",
                "measured": measured | {"tiling": "unknown", "source": "profile", "note": note},
            }
        )
    notes += _largest_shares(records, calls)
    assumptions = Counter(assumption for profiled in operators for assumption in profiled.assumed)
    notes += [f"{assumption} ({count} of {len(operators)} operators)" for assumption, count in assumptions.items()]
    return records, notes + _card_notes(medians, chip)
