"""A CSV file as a stream of rows, read by column name, also after a spreadsheet has saved it."""

import csv
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, product
from pathlib import Path
from typing import NamedTuple, TextIO

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import refuse_workbook
from ascend_sim.inputs.guard import note_input
from ascend_sim.inputs.schema import fold

MAX_TITLE_LINES = 50
MAX_LINE_CHARACTERS = 2**24
_ROWS_FOR_DECIMAL_MARK = 2000
_MICROSECONDS = {"us": 1.0, "μs": 1.0, "ms": 1e3, "ns": 1e-3}
_MISSING = ("", "N/A", "NA", "#N/A", "-", "NAN", "NULL")
_NUMBER = {
    ".": re.compile(r"\+?(\d*|[1-9]\d{0,2}([,'’\s]\d{3})+)(\.\d*)?([eE][-+]?\d{1,2})?"),
    ",": re.compile(r"\+?(\d*|[1-9]\d{0,2}([.'’\s]\d{3})+)(,\d*)?([eE][-+]?\d{1,2})?"),
}

PIPE_COLUMNS = {
    "core_time_us": ("aicore_time", "aic_time"),
    "cube_us": ("aic_mac_time", "aic_cube_time", "mac_time", "cube_time"),
    "mte1_us": ("aic_mte1_time", "mte1_time"),
    "mte2_us": ("aic_mte2_time", "mte2_time"),
    "mte3_us": ("aiv_mte3_time", "aic_mte3_time", "mte3_time"),
    "fixpipe_us": ("aic_fixpipe_time", "fixpipe_time"),
    "vector_us": ("aiv_vec_time", "aic_vec_time", "vec_time"),
    "scalar_us": ("aic_scalar_time", "scalar_time"),
}
"""Each result key's column, in every generation of the profilers. The first that a file has is read."""
VECTOR_PIPE_COLUMNS = {
    "core_time_us": ("aiv_time", "aicore_time"),
    "mte2_us": ("aiv_mte2_time", "mte2_time"),
    "mte3_us": PIPE_COLUMNS["mte3_us"],
    "vector_us": PIPE_COLUMNS["vector_us"],
    "scalar_us": ("aiv_scalar_time", "scalar_time"),
}
"""The same for a launch on vector cores alone."""
DURATION_COLUMNS = ("Task Duration", "Duration")


class Column(NamedTuple):
    title: str
    place: int
    scale: float
    """Microseconds per unit, for a time."""


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[str]]:
    """The lines of a file of any size. Only names can hold bytes that are not UTF-8, so those are replaced."""

    def lines(file: TextIO) -> Iterator[str]:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise SimError(f"{path}: a line is past the limit of {MAX_LINE_CHARACTERS:,} characters; is it text?")
            yield line

    refuse_workbook(path)
    note_input(path)
    try:
        with path.open("rb") as raw:
            encoding = json.detect_encoding(raw.read(4))
        with path.open(encoding=encoding, errors="replace") as file:
            yield lines(file)
    except OSError as error:
        raise SimError(f"{path}: {error.strerror}; check the path") from None


def _name_and_unit(title: str) -> tuple[str, str]:
    name, _, unit = fold(title).strip("\ufeff\u200b").partition("(")
    return name, unit.removesuffix(")")


def _find_header(path: Path, lines: Iterator[str], names: Sequence[str], otherwise: str) -> tuple[list[str], str, int]:
    wanted = set(map(fold, names))
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        for separator in ",;\t|\uff0c\uff1b":
            titles = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if len(titles) > 2 and any(_name_and_unit(title)[0] in wanted for title in titles):
                return titles, separator, number
    raise SimError(
        f"{path}: no header with a column {' or '.join(f'{name}(us)' for name in names[:2])} in its first"
        f" {MAX_TITLE_LINES} lines; give the profiler's CSV with its header row{otherwise}"
    )


class Table:
    """The rows under the first line that has one of `names` as a title."""

    def __init__(self, path: Path, lines: Iterator[str], names: Sequence[str], otherwise: str = "") -> None:
        """`otherwise` ends the refusal of a file with no such line."""
        csv.field_size_limit(MAX_LINE_CHARACTERS)  # one cell lists the shapes of thousands of tensors
        self.path = path
        self.titles, separator, header_line = _find_header(path, lines, names, otherwise)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows = ((header_line + reader.line_num, row) for row in reader if any(map(str.strip, row)))
        first = list(islice(rows, _ROWS_FOR_DECIMAL_MARK))
        self.rows: Iterator[tuple[int, list[str]]] = chain(first, rows)
        """Each with its line number."""
        self._marks = self._decimal_marks(first)

    def has(self, name: str) -> bool:
        return any(_name_and_unit(title)[0] == fold(name) for title in self.titles)

    def column(self, *names: str) -> Column | None:
        for name in names:
            found = [index for index, title in enumerate(self.titles) if _name_and_unit(title)[0] == fold(name)]
            if not found:
                continue
            title = self.titles[found[0]].strip()
            unit = _name_and_unit(title)[1] or "us"
            if len(found) > 1:
                raise SimError(f"{self.path}: the column {title} is there twice; keep one")
            if unit not in _MICROSECONDS:
                raise SimError(f"{self.path}: the column {title} has an unknown unit; use us, ms or ns")
            return Column(title, found[0], _MICROSECONDS[unit])
        return None

    def pipe_columns(self, on_vectors: bool = False) -> dict[str, Column]:
        titles = VECTOR_PIPE_COLUMNS if on_vectors else PIPE_COLUMNS
        return {key: column for key, names in titles.items() if (column := self.column(*names))}

    def _decimal_marks(self, rows: list[tuple[int, list[str]]]) -> dict[int, str]:
        """By place, since a spreadsheet leaves a column that holds text as it was. `836,700` alone shows nothing."""
        shown: dict[int, str] = {}
        doubtful: dict[int, tuple[int, str]] = {}
        times = self.column(*DURATION_COLUMNS), *self.pipe_columns().values(), *self.pipe_columns(True).values()
        places = list(dict.fromkeys(each.place for each in times if each))
        for (line, row), place in product(rows, places):
            cell = row[place].strip() if place < len(row) else ""
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1 and marks[0] in cell:
                shown.setdefault(place, marks[0])
            elif len(marks) == 2 and ("," in cell or "." in cell):
                doubtful.setdefault(place, (line, cell))
        usual = "," if "," in shown.values() else "."
        for place, (line, cell) in doubtful.items():
            if place not in shown and usual not in cell:
                raise SimError(
                    f"{self.path}:{line}: the mark in {cell} may part decimals or thousands;"
                    " save the file with decimal points and no thousands separator"
                )
        return defaultdict(lambda: usual, shown)

    def number(self, line: int, row: list[str], column: Column) -> float | None:
        """A cell's value, a time in microseconds; None where the profiler had none."""
        text = row[column.place].strip() if column.place < len(row) else ""
        mark = self._marks[column.place]
        if mark == "." and text.replace(".", "", 1).isdecimal() and len(text) < 30:
            return float(text) * column.scale
        if text.upper() in _MISSING:
            return None
        if len(text) > 30 or not _NUMBER[mark].fullmatch(text) or not re.match(r"\+?[.,]?\d", text):
            raise SimError(
                f"{self.path}:{line}: {column.title} is {text[:30]!r}, not a number from 0 up such as"
                f" 12{mark}5; correct the cell, or give the file as the profiler wrote it"
            )
        return float(re.sub(rf"[^\deE+\-{mark}]", "", text).replace(",", ".")) * column.scale
