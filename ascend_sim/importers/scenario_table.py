"""A plain table such as `name,m,n,k`: a scenario in each row, and one of its keys over each column."""

import re
import unicodedata
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.importers.table import Table
from ascend_sim.inputs.files import parse_yaml
from ascend_sim.inputs.schema import fold

SIZE_COLUMNS = ("k", "columns", "head_dim")
"""Every operator has one of these keys."""
MAX_ROWS = 100_000
_GROUPED_DIGITS = re.compile(r"[1-9]\d{0,2}([,'’\s]\d{3})+")
_DOTTED_DIGITS = re.compile(r"[1-9]\d{0,2}(\.\d{3})+")
_INDEX_TITLES = ("", "unnamed:0", "#", "index", "序号")
_REMARK_TITLES = ("remark", "remarks", "note", "notes", "comment", "comments", "备注")
_TOTALS = ("total", "totals", "合计", "总计")
_OPERANDS = ("a", "b", "c", "bias")


def _value(path: list[str], cell: str, place: str) -> Any:
    if "\ufffd" in cell:
        raise SimError(f"{place}: {'.'.join(path)} is not UTF-8 text; save the file as CSV UTF-8")
    if path[-1] in ("name", "note"):
        return cell
    text, fractional = unicodedata.normalize("NFKC", cell), path[0] in ("measured", "chip")
    if _GROUPED_DIGITS.fullmatch(text) and not fractional:
        return re.sub(r"\D", "", text)
    if _DOTTED_DIGITS.fullmatch(text) and not fractional:
        raise SimError(f"{place}: the mark in {text} may part decimals or thousands; write plain digits")
    return parse_yaml(text, place)[0] if text.startswith(("[", "{")) else text


def _put(record: dict[str, Any], path: list[str], value: Any, place: str) -> None:
    for key in path[:-1]:
        if key in _OPERANDS and isinstance(record.get(key), str):
            record[key] = {"dtype": record[key]}
        if not isinstance(record := record.setdefault(key, {}), dict):
            raise SimError(f"{place}: {key} has a value, and so has {'.'.join(path)}; keep one")
    if path[-1] in record:
        raise SimError(f"{place}: {'.'.join(path)} is given twice; keep one column")
    record[path[-1]] = value


def _completed(record: dict[str, Any], dtype: str | None) -> dict[str, Any]:
    """A matmul's row may leave out `op`."""
    a = record.get("a", {})
    if dtype and isinstance(a, dict) and "dtype" not in a:
        record.setdefault("dtype", dtype)
    if "op" in record or "k" not in record:
        return record
    if record.get("batch") == "1":
        del record["batch"]
    return {
        "op": "batch_matmul" if "batch" in record else "grouped_matmul" if "groups" in record else "matmul"
    } | record


def read_rows(table: Table, dtype: str | None) -> list[dict[str, Any]]:
    """Scenario mappings, not yet checked. `dtype` is for the rows that state none. A column may be `b.format`."""
    paths = [[part.strip().lower() for part in title.strip("\ufeff\u200b").split(".")] for title in table.titles]
    records: list[dict[str, Any]] = []
    for line, row in table.rows:
        place, record = f"{table.path}:{line}", dict[str, Any]()
        cells = [(path, cell.strip()) for path, cell in zip(paths, row)]
        cells = cells[fold(table.titles[0]) in _INDEX_TITLES :]
        if any(map(str.strip, row[len(paths) :])) or any(cell and path == [""] for path, cell in cells):
            raise SimError(f"{place}: a cell has no title above it; write numbers with no thousands separator")
        if len(row) < len(paths) and any(title.strip() for title in table.titles[len(row) :]):
            raise SimError(f"{place}: it has {len(row)} cells under {len(paths)} titles; add the others, even if empty")
        for path, cell in sorted(cells, key=lambda each: len(each[0])):
            if cell and path[0] not in _REMARK_TITLES:
                _put(record, path, _value(path, cell, place), place)
        if records and fold(record.get("name")) in _TOTALS:
            raise SimError(f"{place}: a row of totals is no scenario; remove it, or give it another name")
        records.append(_completed(record, dtype))
        if len(records) > MAX_ROWS:
            raise SimError(f"{table.path}: it is past the limit of {MAX_ROWS:,} rows; split it, or use a sweep")
    if not records:
        raise SimError(f"{table.path}: it has no rows under its header; add some")
    return records
