"""A sweep for the terminal: one table if it is small, then its cliffs, notes and refusals."""

from collections import Counter
from collections.abc import Iterator

from ascend_sim.studies.sweep.cliffs import main_axis
from ascend_sim.studies.sweep.grid import Grid, stride_of
from ascend_sim.studies.sweep.point import SweepRow
from ascend_sim.views.text import Section, TextTable, label, printable, skipped_lines, wrapped

MAX_POINTS, MAX_POINTS_ALONE = 64, 5000
MAX_SIDE_BY_SIDE = 4
MAX_CLIFFS = 64


class SweepTable:
    """Give it every row in order. It keeps only what it will show."""

    def __init__(self, grid: Grid, alone: bool) -> None:
        """`alone`: the rows go nowhere else, so a long table is shown too."""
        axes, size = grid.axes, grid.size
        self._axes, self._size, self._alone, self._not_run = axes, size, alone, grid.not_run
        abreast = [axis for axis in axes if not axis.numeric and 1 < len(axis.values) <= MAX_SIDE_BY_SIDE]
        self._across = abreast[-1] if abreast and len(axes) > 1 else None
        self._tabled = size <= (MAX_POINTS_ALONE if alone else MAX_POINTS)
        self._rows: list[SweepRow] = []
        self._cliffs: list[str] = []
        self._messages: Counter[str] = Counter()
        self._most_messages = grid.most_messages
        self.cliffs = self.refused = 0
        self._skipped: list[float] = []

    def add(self, row: SweepRow) -> None:
        if self._tabled:
            self._rows.append(row)
        self.refused += "error" in row
        self.cliffs += "cliff" in row
        if row.get("skipped"):
            self._skipped.append(row["skipped"])
        if "cliff" in row and len(self._cliffs) < MAX_CLIFFS:
            place = " ".join(f"{axis.name}={row[axis.name]}" for axis in self._axes if len(axis.values) > 1)
            self._cliffs.append(printable(f"{place}: {row['cliff']}"))
        if (message := _message(row)) and (message in self._messages or len(self._messages) < self._most_messages):
            self._messages[message] += 1

    def _mark(self, row: SweepRow) -> str:
        return f" [{list(self._messages).index(_message(row)) + 1}]" if _message(row) in self._messages else ""

    def _cells(self, row: SweepRow, first: SweepRow) -> list[str]:
        if "error" in row:
            return [self._not_run, "", "", self._mark(row).strip()]
        change = f"{row['time_us'] / first['time_us'] - 1:+.0%}" if row is not first and "time_us" in first else ""
        # A function's argument may have taken the column of the chip's cores.
        of_all = "" if any(axis.name == "cores" for axis in self._axes) else f"/{row['cores']}"
        return [f"{row['time_us']:.2f}", change, f"{row['busy_cores']}{of_all}", label(row["bound"]) + self._mark(row)]

    def _table(self) -> TextTable:
        down = [axis.name for axis in self._axes if axis is not self._across]
        count = len(self._across.values) if self._across else 1
        stride = stride_of(self._across, self._axes) if self._across else 1
        lines: dict[tuple[int, int], list[SweepRow]] = {}
        for number, row in enumerate(self._rows):
            lines.setdefault((number // (stride * count), number % stride), []).append(row)
        titles = [f">{printable(each)} us" for each in self._across.labels] if self._across else [">us"]
        headers = [*map(printable, down), *(cell for title in titles for cell in (title, ">", ">cores", "limit"))]
        cells = [
            [*(str(rows[0][name]) for name in down), *(cell for row in rows for cell in self._cells(row, rows[0]))]
            for rows in lines.values()
        ]
        return TextTable(
            headers, cells, spare=(">cores", "limit") if not self._messages else (">cores",), keys=len(down)
        )

    def sections(self) -> Iterator[Section]:
        if self._tabled:
            yield from (self._table(), "")
        if self._cliffs and (axis := main_axis(self._axes)):
            yield from (f"Cliffs along {axis.name}:", *(f"  {line}" for line in self._cliffs))
            if self.cliffs > len(self._cliffs):
                yield f"  and {self.cliffs - len(self._cliffs)} more"
            yield ""
        if self._alone and not self._tabled:
            yield from (f"{self._size:,} points are too many for a table; --out and --json give every row.", "")
        for number, (message, count) in enumerate(self._messages.items(), start=1):
            yield from wrapped(f"{printable(message)} ({count} of the points)", f"[{number}] ")
        yield from skipped_lines(self._skipped)
        yield f"Points: {self._size:,}; {self._not_run}: {self.refused:,}; cliffs: {self.cliffs:,}."


def _message(row: SweepRow) -> str:
    return str(row.get("error") or row.get("notes") or "")
