"""How many rows each of one device's experts gets."""

import re
from pathlib import Path

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.inputs.files import read_records, read_text
from ascend_sim.inputs.schema import Count, convert

ROWS_PER_WEIGHT_READ = 128
"""About how many rows share one read of an expert's weights. It only decides which device is called busiest."""
_WHOLE_NUMBER = re.compile(r"\d{1,12}(\.0*)?")


def _table_counts(path: Path) -> list[int]:
    lines = [
        (number, [cell for cell in re.split(r"[\s,;|\"'\[\]]+", line.partition("#")[0]) if cell])
        for number, line in enumerate(read_text(path).split("\n"), start=1)
    ]
    rows: list[list[int]] = []
    for number, cells in lines:
        if wrong := [cell for cell in cells if not _WHOLE_NUMBER.fullmatch(cell)]:
            # Titles and a heading come before the counts, and have words in them.
            if rows or not any(char.isalpha() for char in "".join(wrong)) or _WHOLE_NUMBER.fullmatch(cells[0]):
                raise SimError(f"{path}:{number}: {wrong[0][:40]!r} is not a count of rows; use whole numbers")
        elif cells:
            rows.append([int(float(cell)) for cell in cells])
    if len(rows) == 1 or all(len(row) == 1 for row in rows):
        return [count for row in rows for count in row]
    first = min(row[0] for row in rows)
    if first > 1 or any(len(row) != 2 for row in rows) or sorted(row[0] - first for row in rows) != [*range(len(rows))]:
        raise SimError(f"{path}: give one layer's counts: a row, a column, or `expert,count` with each expert once")
    return [count for _, count in sorted(rows)]


def read_routing(path: Path) -> list[int]:
    """A JSON or YAML list, or a text table."""
    if path.suffix.lower() in (".json", ".yaml", ".yml"):
        return convert(read_records(path), list[Count], str(path))
    return _table_counts(path)


def even_rows(total: int, experts: int) -> list[int]:
    return [(expert + 1) * total // experts - expert * total // experts for expert in range(experts)]


def busiest_device(counts: list[int], experts: int, devices: int) -> list[int]:
    """`counts` are for one device's experts, or for all of them in order."""
    local = experts // devices
    if len(counts) not in (local, experts):
        wanted = f"{experts} for all experts" + f" or {local} for one device's" * (devices > 1)
        raise SimError(f"routing: it has {len(counts)} counts; give {wanted}")
    shares = [counts[first : first + local] for first in range(0, len(counts), local)]
    return max(shares, key=lambda rows: (sum(ceil_div(each, ROWS_PER_WEIGHT_READ) for each in rows), sum(rows)))
