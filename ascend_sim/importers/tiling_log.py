"""The tilings that CANN's host tiler dumps into its log, one field a line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.hardware.units import ceil_div
from ascend_sim.importers.table import open_lines
from ascend_sim.inputs.schema import fold

_NEEDED = ("M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK")
_SCHEDULE_FIELDS = (
    *_NEEDED[4:], "depthA1", "depthB1", "stepM", "stepN", "stepKa", "stepKb",
    "usedCoreNum", "dbL0A", "dbL0B", "dbL0C", "shareMode", "mxTypePara",
)  # fmt: skip
_FIELDS = {fold(name): name for name in (*_NEEDED, *_SCHEDULE_FIELDS, "isBias", "iterateOrder")}
_BARE = re.compile(r"\s*(\w+)\s*[=:]\s*([^\s#]*)")
_AFTER_PREFIX = re.compile(rf"Mat[mM]ulTiling\s*:{_BARE.pattern}")
_PROCESS = re.compile(r"\((\d+),")

Dump = dict[str, int]


def _dumps(path: Path, lines: Iterator[str]) -> list[tuple[int, Dump]]:
    """Each with its first line. The ranks of one job log into one file, so each process has its own open dump."""
    dumps: list[tuple[int, Dump]] = []
    open_dumps: dict[str | None, Dump] = {}
    for number, line in enumerate(lines, start=1):
        found = _AFTER_PREFIX.search(line) or _BARE.match(line)
        if not found or not (name := _FIELDS.get(fold(found[1]))):
            continue
        text = found[2].rstrip(",;").removesuffix(".")
        if not re.fullmatch(r"-?\d{1,12}", text):
            raise SimError(f"{path}:{number}: {name} is {text[:30]!r}, not a whole number; correct the line")
        process = (match := _PROCESS.search(line)) and match[1]
        if name == "M" or process not in open_dumps:
            open_dumps[process] = {}
            dumps.append((number, open_dumps[process]))
        if open_dumps[process].setdefault(name, int(text)) != int(text):
            raise SimError(f"{path}:{number}: {name} is given twice in one dump, which starts at M; keep one")
    return dumps


def _record(dump: Dump, dtype: str, chip: Chip) -> dict[str, Any]:
    # Ka and Kb are row pitches. Where they differ, only singleCoreK says how long the sum is.
    k = dump["Ka"] if dump["Ka"] == dump["Kb"] else dump["singleCoreK"]
    a: dict[str, Any] = {"dtype": dtype} | ({"pitch": dump["Ka"]} if dump["Ka"] > k else {})
    b: dict[str, Any] = {"dtype": dtype} | ({"transposed": True, "pitch": dump["Kb"]} if dump["Kb"] > k else {})
    schedule: dict[str, Any] = {name: dump[name] for name in _SCHEDULE_FIELDS if dump.get(name)}  # 0 is unused
    if "iterateOrder" in dump:
        schedule["iterateOrder"] = dump["iterateOrder"]
    if dump.get("usedCoreNum", 0) > chip.cube_cores and not chip.coupled:
        schedule["mix_mode"] = True
    elif "usedCoreNum" not in schedule and min(dump[f"singleCore{axis}"] for axis in "MNK") > 0:
        blocks = ceil_div(dump["M"], dump["singleCoreM"]) * ceil_div(dump["N"], dump["singleCoreN"])
        schedule["usedCoreNum"] = min(chip.cube_cores, blocks * ceil_div(k, dump["singleCoreK"]))
    bias = {"bias": dtype_named(dtype).accumulator.name} if dump.get("isBias") else {}
    return {"m": dump["M"], "n": dump["N"], "k": k, "a": a, "b": b, **bias, "schedule": schedule}


def read_tilings(path: Path, chip: Chip, dtype: str) -> tuple[list[dict[str, Any]], list[str]]:
    """A scenario mapping per dump, and what was skipped or assumed."""
    dtype = dtype_named(dtype, "--dtype").name
    with open_lines(path) as lines:
        dumps = _dumps(path, lines)
    records: list[dict[str, Any]] = []
    skipped = []
    for line, dump in dumps:
        if absent := [name for name in _NEEDED if name not in dump]:
            skipped.append(f"skipped the dump at line {line}: it has no {', '.join(absent)}")
        else:
            record = _record(dump, dtype, chip)
            records.append({"name": f"tiling {len(records) + 1}: {record['m']}x{record['n']}x{record['k']}", **record})
    if not records:
        raise SimError(
            f"{path}: {skipped[0] if skipped else 'no line like `MatmulTiling: baseM = 128`'};"
            " log at INFO level (ASCEND_GLOBAL_LOG_LEVEL=1), and keep a dump whole from its M line on"
        )
    assumed = (
        "a tiling dump names no template, layout or output type: assumed norm, ND inputs with no transpose,"
        f" {dtype_named(dtype).accumulator} output, and one cube core per block as far as the chip has them"
    )
    return records, [*skipped, assumed]
