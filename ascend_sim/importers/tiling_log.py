"""The tilings that CANN's host tiler dumps into its log, one field a line."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.hardware.units import ceil_div
from ascend_sim.importers.table import open_lines
from ascend_sim.inputs.schema import fold
from ascend_sim.matmul.cube_tiling import TILING_FIELDS

_NEEDED = ("M", "N", "Ka", "Kb", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK")
_NOT_IN_A_SCHEDULE = (*_NEEDED[:4], "isBias")
_FIELDS = {fold(name): name for name in (*_NEEDED, "usedCoreNum", "isBias", "iterateOrder")}
"""Those that are looked up here, in one spelling."""
_PREFIX = re.compile(r"Mat[mM]ulTiling\s*:")
_NAME = r"""["']?(?:\w+(?:\.|->))*(\w+)["']?\s*[=:]"""
_PAIR = re.compile(rf"[\s{{,;|-]*{_NAME}\s*(\S*?)(?:[,;.}}]*(?:\s+|$)|[,;](?=[\"'A-Za-z]))")
_COMMENT = re.compile(r"(#|//).*")
_PROCESS = re.compile(r"\((\d+),")
_MENTION = re.compile(
    r"(core_?(num|[mnk])|base_?[mnk]|depth_?[ab]1|step_?(k_?[ab]|[mn])|db_?l0.|order|bias)\W\D{0,8}\d"
)
_LINES_NAMED = 5

Dump = dict[str, int]


def _pairs(text: str) -> tuple[list[tuple[str, str]], str]:
    """The names and values that `text` starts with, and what is left."""
    pairs = []
    while found := _PAIR.match(text):
        pairs.append((found[1], found[2]))
        text = text[found.end() :]
    return pairs, text.strip()


def _fields(place: str, line: str) -> tuple[list[tuple[str, int]], bool]:
    """Those of a dump's line, and whether the line seems to state any other."""
    *prefix, text = _PREFIX.split(unicodedata.normalize("NFKC", line[:2000]), maxsplit=1)
    pairs, rest = _pairs(text := _COMMENT.sub("", text))
    if not prefix and not any(fold(name) in TILING_FIELDS for name, _ in pairs):
        lone_number = len(pairs) == 1 and pairs[0][1].isdecimal() and not rest
        return [], lone_number or bool(_MENTION.search(text.lower()))
    if re.search(r"\d", rest):
        raise SimError(f"{place}: {rest[:40]!r} is not `name = number`; correct the line")
    fields = []
    for name, value in pairs:
        if not re.fullmatch(r"-?\d{1,12}|0[xX][\da-fA-F]{1,8}", value):
            raise SimError(f"{place}: {name} is {value[:30]!r}, not a whole number in plain digits; correct the line")
        if fold(name) not in TILING_FIELDS and value != "0":
            raise SimError(f"{place}: {name} is no field of TCubeTiling; correct its name, or remove it")
        fields.append((_FIELDS.get(fold(name), name), int(value, 16 if "x" in value.lower() else 10)))
    return fields, False


def _dumps(path: Path, lines: Iterator[str]) -> tuple[list[tuple[int, Dump]], list[int]]:
    """Each with its first line, and the lines that look like a field and are no dump's.

    The ranks of one job log into one file, so each process has its own open dump.
    """
    dumps: list[tuple[int, Dump]] = []
    unread: list[int] = []
    open_dumps: dict[str | None, Dump] = {}
    for number, line in enumerate(lines, start=1):
        fields, doubtful = _fields(f"{path}:{number}", line)
        unread += [number] if doubtful else []
        process = (match := _PROCESS.search(line)) and match[1] if fields else None
        for name, value in fields:
            # The vendor's dump starts at M, and a printed struct at usedCoreNum.
            so_far = open_dumps.get(process)
            if (
                so_far is None
                or (name == "M" and [*so_far] != ["usedCoreNum"])
                or (name == "usedCoreNum" and name in so_far)
            ):
                open_dumps[process] = {}
                dumps.append((number, open_dumps[process]))
            if open_dumps[process].setdefault(name, value) != value:
                raise SimError(f"{path}:{number}: {name} is given twice in one dump, which starts at M; keep one")
    return dumps, unread


def _record(dump: Dump, dtype: str, chip: Chip) -> dict[str, Any]:
    # Ka and Kb are row pitches. Where they differ, only singleCoreK says how long the sum is.
    k = dump["Ka"] if dump["Ka"] == dump["Kb"] else dump["singleCoreK"]
    a: dict[str, Any] = {"dtype": dtype} | ({"pitch": dump["Ka"]} if dump["Ka"] > k else {})
    b: dict[str, Any] = {"dtype": dtype} | ({"transposed": True, "pitch": dump["Kb"]} if dump["Kb"] > k else {})
    # 0 is unused. The scenario's reader checks the fields that only repeat others.
    schedule: dict[str, Any] = {name: value for name, value in dump.items() if value and name not in _NOT_IN_A_SCHEDULE}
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
        dumps, unread = _dumps(path, lines)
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
    if unread:
        numbers = ", ".join(map(str, unread[:_LINES_NAMED])) + (", ..." if unread[_LINES_NAMED:] else "")
        skipped.append(f"not read, since they are no `field = number` of a tiling: the lines {numbers}")
    assumed = (
        "a tiling dump names no template, layout or output type: assumed norm, ND inputs with no transpose,"
        f" {dtype_named(dtype).accumulator} output, and one cube core per block as far as the chip has them"
    )
    return records, [*skipped, assumed]
