"""A sweep's CSV or JSON-lines file: one line a point, added as it comes, so that a cut loses at most half a line."""

import csv
import filecmp
import io
import json
import shutil
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import check_writable, whole_file
from ascend_sim.studies.sweep.point import DEFAULT_MARK, EXACT_MARK, FIGURES, TEXTS, SweepRow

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
    """Open and locked from `__enter__`, so that a second sweep can neither read nor write it meanwhile."""

    def __init__(self, path: Path, axes: list[str], all_ascii: bool = True) -> None:
        """Excel reads other characters rightly only after a byte-order mark."""
        if path.suffix.lower() not in (".csv", ".jsonl"):
            raise SimError(f"{path}: a sweep is written as CSV or JSON lines; end the name in .csv or .jsonl")
        self._path = path
        self._is_csv = path.suffix.lower() == ".csv"
        self._axes = axes
        self._figures = [key for key in FIGURES if key not in axes]
        self._columns = ["id", *axes, *self._figures]
        self._header = _csv_line(self._columns).encode() if self._is_csv else b""
        self._mark = BOM_UTF8 if self._is_csv and not all_ascii else b""

    def __enter__(self) -> Self:
        from filelock import lock_descriptor

        check_writable(self._path)
        with self._failing_clearly(), ExitStack() as opened:
            self._file = opened.enter_context(self._path.open("a+b", buffering=0))
            # The lock is on the file itself, so it holds under any name, and ends with the process.
            if not lock_descriptor(self._file.fileno(), blocking=False):
                raise SimError(f"{self._path}: another sweep is writing it; wait for that one, or name another file")
            opened.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def _foreign(self, why: str) -> SimError:
        return SimError(
            f"{self._path}: {why}, so it is not this sweep's and was left as it is; name another file, or delete it"
        )

    def _parse(self, line: bytes) -> SweepRow:
        if not self._is_csv:
            return dict(json.loads(line))
        cells = dict(zip(self._columns, next(csv.reader([line.decode()]), []), strict=True))
        figures = {key: cell for key, cell in cells.items() if cell and key in ("id", *self._figures)}
        return {key: cell if key in TEXTS else json.loads(cell) for key, cell in figures.items()}

    def _starts_as(self, point: str) -> bytes:
        return (f"{point}," if self._is_csv else f'{{"id": "{point}",').encode()

    def _mismatch(self, number: int, line: bytes, point: str) -> SimError:
        for mark, how in ((EXACT_MARK, "with"), (DEFAULT_MARK, "without")):
            if line.startswith(self._starts_as(mark + point[1:])):
                return SimError(f"{self._path}: it was swept {how} --exact; resume it that way, or name another file")
        return self._foreign(f"line {number} is of another grid, scenario, chip or version")

    def _lines(self) -> Iterator[bytes]:
        with open(self._file.fileno(), "rb", closefd=False) as file:
            file.seek(0)
            yield from iter(lambda: file.readline(LONGEST_LINE_BYTES), b"")

    def _is_format_1(self, points: Iterator[list[Any]]) -> bool:
        """Whether it has these points from before the column `skipped`. Its ids hash a chip that is gone."""
        lines = (line.decode(errors="replace") for line in self._lines() if line.endswith(b"\n"))
        earlier = self._is_csv and next(lines, "") == _csv_line([key for key in self._columns if key != "skipped"])
        for line in lines:
            if (labels := next(points, None)) is None or '"skipped": ' in line:
                return False
            cells = _csv_line(labels)[:-1] if self._is_csv else " " + json.dumps(dict(zip(self._axes, labels)))[1:-1]
            if not line.partition(",")[2].startswith(f"{cells},") or (self._is_csv and not earlier):
                return False
            earlier = earlier or '"time_us": ' in line
        return earlier

    def migrate(self, points: Iterator[list[Any]]) -> Path | None:
        """Move the rows of a format 1 file to one beside it, which is returned. An earlier model timed them."""
        kept = self._path.with_stem(f"{self._path.stem}.earlier")
        with self._failing_clearly():
            if not self._is_format_1(points):
                return None
            if kept.exists() and not filecmp.cmp(self._path, kept, shallow=False):
                raise SimError(f"{self._path}: an earlier model timed its rows, and {kept} is taken; rename that file")
            with whole_file(kept) as scratch:
                shutil.copyfile(self._path, scratch)
            self._file.truncate(0)
        return kept

    def finished(self, ids: Iterator[str]) -> Iterator[SweepRow]:
        """The rows that the file has, each checked against the next of `ids`. After the last, it is ready to append."""
        whole_bytes = 0
        with self._failing_clearly():
            for number, line in enumerate(self._lines(), start=1):
                heading = self._is_csv and number == 1
                if not heading and (point := next(ids, None)) is None:
                    raise self._foreign("it has more rows than the grid has points")
                start = self._header if heading else self._starts_as(str(point))
                plain = line.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")  # a spreadsheet may have saved it
                if plain[: len(start)] != start[: len(plain)]:
                    raise self._mismatch(number, line, "" if heading else str(point))
                if not line.endswith(b"\n"):
                    break
                whole_bytes += len(line)
                if not heading:
                    try:
                        yield self._parse(line)
                    except (ValueError, csv.Error):
                        raise self._foreign(f"line {number} has been changed") from None
            self._file.truncate(whole_bytes)  # a last line that was cut short
        self._write(b"" if whole_bytes else self._mark + self._header)

    @contextmanager
    def _failing_clearly(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SimError(f"{self._path}: {error.strerror}; choose another path") from None

    def _write(self, data: bytes) -> None:
        with self._failing_clearly():
            while data:
                data = data[self._file.write(data) :]

    def append(self, row: SweepRow) -> None:
        line = _csv_line([row.get(key) for key in self._columns]) if self._is_csv else json.dumps(row) + "\n"
        self._write(line.encode())
