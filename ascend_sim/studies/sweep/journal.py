"""A sweep's CSV or JSON-lines file: one line a point, added as it comes, so that a cut loses at most half a line."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.studies.sweep.rows import FIGURES, TEXTS, Row

LONGEST_LINE_BYTES = 2**24
_FORMULA_STARTS = ("=", "+", "-", "@")


def _csv_line(cells: list[Any]) -> str:
    """A spreadsheet would run a text cell that starts like a formula; an apostrophe keeps it text."""
    texts = [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in cells]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(
        f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in texts
    )
    return line.getvalue()


class Journal:
    def __init__(self, path: Path, axes: list[str]) -> None:
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise SimError(f"{path}: a sweep is written as CSV or JSON lines; end the name in .csv or .jsonl")
        if path.exists() and not path.is_file():
            raise SimError(f"{path}: not a regular file; name a file to write")
        self._path = path
        self._is_csv = path.suffix.lower() == ".csv"
        self._columns = ["id", *axes, *FIGURES]
        self._header = _csv_line(self._columns).encode() if self._is_csv else b""
        self._whole_bytes = 0
        """How much of the file is whole lines of this sweep."""

    def _foreign(self, why: str) -> SimError:
        return SimError(
            f"{self._path}: {why}, so it is not this sweep's and was left as it is; name another file, or delete it"
        )

    def _parse(self, line: bytes) -> Row:
        if not self._is_csv:
            return dict(json.loads(line))
        cells = dict(zip(self._columns, next(csv.reader([line.decode()]), []), strict=True))
        figures = {key: cell for key, cell in cells.items() if cell and key in ("id", *FIGURES)}
        return {key: cell if key in TEXTS else json.loads(cell) for key, cell in figures.items()}

    def _starts_as(self, point: str) -> bytes:
        return (f"{point}," if self._is_csv else f'{{"id": "{point}",').encode()

    def finished(self, ids: Iterator[str]) -> Iterator[Row]:
        """The rows that the file already has, each checked against the next of `ids`. Nothing is written."""
        if not self._path.exists():
            return
        with self._failing_clearly(), self._path.open("rb") as file:
            lines = iter(lambda: file.readline(LONGEST_LINE_BYTES), b"")
            for number, line in enumerate(lines, start=1):
                heading = self._is_csv and number == 1
                if not heading and (point := next(ids, None)) is None:
                    raise self._foreign("it has more rows than the grid has points")
                start = self._header if heading else self._starts_as(str(point))
                if line[: len(start)] != start[: len(line)]:
                    raise self._foreign(f"line {number} is of another grid, scenario, chip or version")
                if not line.endswith(b"\n"):
                    return
                self._whole_bytes += len(line)
                if not heading:
                    try:
                        yield self._parse(line)
                    except (ValueError, csv.Error):
                        raise self._foreign(f"line {number} has been changed") from None

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SimError(f"{self._path}: {error.strerror}; choose another path") from None

    @contextmanager
    def appending(self) -> Iterator[Callable[[Row], None]]:
        """Carry on after `finished`, dropping a last line that was cut short."""
        with self._failing_clearly():
            file = self._path.open("ab", buffering=0)

        def write(data: bytes) -> None:
            with self._failing_clearly():
                while data:
                    data = data[file.write(data) :]

        def append(row: Row) -> None:
            line = _csv_line([row.get(key) for key in self._columns]) if self._is_csv else json.dumps(row) + "\n"
            write(line.encode())

        with file:
            file.truncate(self._whole_bytes)
            write(b"" if self._whole_bytes else self._header)
            yield append
