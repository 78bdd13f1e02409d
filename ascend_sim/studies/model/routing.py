"""How many rows each of one device's experts gets."""

import csv
import re
import unicodedata
from pathlib import Path

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.importers.table import open_lines
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import Count, convert

ROWS_PER_WEIGHT_READ = 128
"""About how many rows share one read of an expert's weights. It only decides which device is called busiest."""
_NUMBER = re.compile(r"[-+]?\d{1,12}(\.\d*)?(e[-+]?\d{1,2})?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_EXPERT = re.compile(r"(?:e|experts?|专家)[\s_.-]?(\d+)", re.IGNORECASE)
_NO_SEPARATOR = "write counts with no thousands separator"


def _numbered(column: tuple[int, ...]) -> bool:
    """Whether it counts the experts, from 0 or from 1, in any order."""
    return min(column) <= 1 and sorted(column) == [*range(min(column), min(column) + len(column))]


def _cells(line: str) -> list[str]:
    """Where a comma does not part the cells, it parts thousands."""
    line = (
        re.sub(r"^\s*#(?![A-Z/0]+[!?]|N/A).*|[\[\]`]", "", unicodedata.normalize("NFKC", line))
        .strip()
        .replace("'", '"')
    )
    separator = next((each for each in "\t;|" if each in line), ",")
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    whole = [re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell for cell in cells if cell]
    spaced = separator == "," and len(whole) == 1 and re.fullmatch(r"[\d\s.:e+-]+", whole[0])
    return re.findall(r"[^\s:]+", whole[0]) if spaced else whole


def _rows(path: Path) -> list[list[int]]:
    """Without titles, and with an expert's name as its number."""
    with open_lines(path) as file:  # only the numbers matter, so titles may be in any encoding
        lines = [(number, cells) for number, line in enumerate(file, 1) if (cells := _cells(line))]
    for _, cells in lines:
        if len(cells) == 2 and _NUMBER.fullmatch(cells[1]) and (named := _EXPERT.fullmatch(cells[0])):
            cells[0] = named[1]
    # Titles come first, and a heading with no number in it ends them.
    first = next((at for at, (_, cells) in enumerate(lines) if all(map(_NUMBER.fullmatch, cells))), len(lines))
    if first and any(map(_NUMBER.fullmatch, lines[first - 1][1])):
        first -= 1
    rows: list[list[int]] = []
    for number, cells in lines[first:]:
        for cell in cells:
            if not _NUMBER.fullmatch(cell) or float(cell) < 0 or not float(cell).is_integer():
                raise SimError(f"{path}:{number}: {cell[:40]!r} is not a count of rows; keep only whole numbers")
            if re.fullmatch(r"0\d\d|\d{1,3}\.\d{3}", cell):
                raise SimError(f"{path}:{number}: {cell} looks like part of a larger number; {_NO_SEPARATOR}")
        if rows and len(cells) != len(rows[0]):
            counts = f"it has {len(cells)} numbers, and the lines above {len(rows[0])}"
            raise SimError(f"{path}:{number}: {counts}; give each line as many, and {_NO_SEPARATOR}")
        rows.append([int(float(cell)) for cell in cells])
    two_titles = first and len(lines[first - 1][1]) == 2
    if rows[1:] and not two_titles and all(len(row) == 2 and row[0] and 100 <= row[1] < 1000 for row in rows):
        raise SimError(f"{path}: each line may be one number or two; add the heading expert,rows, or {_NO_SEPARATOR}")
    return rows


def _table_counts(path: Path) -> list[int]:
    if len(rows := _rows(path)) == 1:
        return rows[0]
    columns = list(zip(*rows))
    if len(columns) == 3 and columns[0] == tuple(range(len(rows))):  # the index that pandas writes
        del columns[0]
    if len(columns) == 1 and columns[0] != tuple(range(len(rows))):
        return list(columns[0])
    for experts, counts in (columns, columns[::-1]) if len(columns) == 2 else ():
        if _numbered(experts):
            return [count for _, count in sorted(zip(experts, counts))]
    raise SimError(f"{path}: give one layer's counts: a row, a column, or `expert,count` with each expert once")


def read_routing(path: Path) -> list[int]:
    """A JSON or YAML list, or a text table."""
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return convert(read_records(path), list[Count], str(path))
    return _table_counts(path)


def even_rows(total: int, experts: int) -> list[int]:
    return [(expert + 1) * total // experts - expert * total // experts for expert in range(experts)]


def expected_rows(total: int, experts: int, tokens: int, chance: float) -> list[int]:
    """`total` rows over as many experts as wake on average, if each of `tokens` takes each expert by that `chance`."""
    awake = min(total, max(1, round(experts * (1 - (1 - chance) ** tokens))))
    rows = iter(even_rows(total, awake))
    return [next(rows) if wakes else 0 for wakes in even_rows(awake, experts)]


def busiest_device(counts: list[int], experts: int, devices: int) -> list[int]:
    """`counts` are for one device's experts, or for all of them in order."""
    local = experts // devices
    if len(counts) not in (local, experts):
        wanted = f"{experts} for all experts" + (f" or {local} for one device's" if devices > 1 else "")
        raise SimError(f"routing: it has {len(counts)} counts; give {wanted}")
    shares = [counts[first : first + local] for first in range(0, len(counts), local)]
    return max(shares, key=lambda rows: (sum(ceil_div(each, ROWS_PER_WEIGHT_READ) for each in rows), sum(rows)))
