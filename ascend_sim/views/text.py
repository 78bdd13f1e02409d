"""Figures, names and tables as plain text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import NamedTuple

from ascend_sim.runner.breakdown import short_path
from ascend_sim.runner.limit import label as label

WIDTH = 80
GAP = 2
MIN_NAME_WIDTH = 4
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[um]s|[KMG]?i?B)\b)")
SKIPPED = "extrapolated from the rest; --exact steps them all"


def printable(text: object) -> str:
    """A user's text on one line, without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def micro(us: float) -> str:
    return f"{us:,.2f}" if abs(us) < 1000 else f"{us:,.0f}"


def percent(share: float) -> str:
    """Whole percents, but a small share keeps two digits: decode runs at a fraction of a percent of peak."""
    return f"{100 * share:.2g}%" if 0.00001 <= share < 0.0995 else f"{share:.0%}"


def size(size_bytes: float) -> str:
    power = min(3, max(0, (int(size_bytes).bit_length() - 1) // 10))
    return f"{size_bytes / 1024**power:.4g} {('B', 'KiB', 'MiB', 'GiB')[power]}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def skipped_lines(shares: Iterable[float]) -> list[str]:
    """What a study says if part of any of its runs was skipped. `shares` are the results' `skipped`."""
    if not (some := [share for share in shares if share]):
        return []
    return [f"In {counted(len(some), 'run')}, up to {percent(max(some))} of the transfers were {SKIPPED}."]


def place(file: str, line: int | None) -> str:
    return printable(short_path(file)) + (f":{line}" if line else "")


class TextTable(NamedTuple):
    """A header that starts with `>` aligns its column to the right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    indent: str = ""
    spare: Sequence[str] = ()
    """The headers of columns that a terminal leaves out, in this order, until the rest fits."""
    remarks: bool = False
    """The last column is prose, which may go below its row."""
    keys: int = 1
    """How many columns tell the rows apart. They are repeated if the table is cut into several."""

    def only(self, columns: Iterable[int]) -> "TextTable":
        kept = list(columns)
        rows = [[row[at] if at < len(row) else "" for at in kept] for row in self.rows]
        return self._replace(headers=[self.headers[at] for at in kept], rows=rows)


class Verbatim(str):
    """A line to be pasted, which is never wrapped."""


Section = str | TextTable
"""A line or a table. A study's view yields these, so that it serves both the terminal and a notebook."""


def wrapped(text: str, first: str = "", rest: str | None = None) -> list[str]:
    """Lines that fit the terminal. The first starts with `first`, and the others with `rest` or as many spaces."""
    lines = wrap(
        _BEFORE_UNIT.sub("\N{NO-BREAK SPACE}", text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=" " * len(first) if rest is None else rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace("\N{NO-BREAK SPACE}", " ") for line in lines]


def _text_lines(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        if len(line) <= WIDTH or isinstance(text, Verbatim):
            yield line
        else:
            yield from wrapped(line, rest=line[: -len(line.lstrip())] or "  ")


def as_text(sections: Iterable[Section]) -> str:
    """Fitted to the terminal."""
    return "\n".join(line for each in sections for line in (_text_lines(each) if isinstance(each, str) else _fit(each)))


def _widths(table: TextTable) -> list[int]:
    from rich.cells import cell_len

    columns = zip_longest([each.removeprefix(">") for each in table.headers], *table.rows, fillvalue="")
    return [max(cell_len(printable(cell)) for cell in column) for column in columns]


def _room(table: TextTable, widths: Sequence[int]) -> int:
    return WIDTH - len(table.indent) - sum(widths) - GAP * (len(widths) - 1)


def _row_lines(table: TextTable, widths: Sequence[int]) -> Iterator[list[str]]:
    """Of the header, then of each row. A first cell that is wider than its column gets a line of its own."""
    from rich.cells import cell_len

    for row in ([each.removeprefix(">") for each in table.headers], *table.rows):
        cells, above = [printable(cell) for cell in row], []
        if cell_len(cells[0]) > widths[0]:
            above, cells[0] = wrapped(cells[0], table.indent), ""
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(cells, widths))
        padded = (
            pad + cell if head.startswith(">") else cell + pad for head, cell, pad in zip(table.headers, cells, pads)
        )
        yield [*above, (table.indent + (" " * GAP).join(padded)).rstrip()]


def _fit(table: TextTable) -> list[str]:
    """If it is too wide: remarks go below, then spare columns go, then long names go above, and last it is cut."""
    widths, remarks = _widths(table), [""] * len(table.rows)
    if table.remarks and (_room(table, widths) < 0 or any("\n" in row[-1] for row in table.rows)):
        remarks = [row[-1] for row in table.rows]
        table, widths = table.only(range(len(widths) - 1)), widths[:-1]
    return _columns_fitted(table, widths, remarks)


def _columns_fitted(table: TextTable, widths: list[int], remarks: Sequence[str]) -> list[str]:
    for header in table.spare:
        if header in table.headers and _room(table, widths) < 0:
            table = table.only(at for at, each in enumerate(table.headers) if each != header)
            widths = _widths(table)
    if (room := _room(table, widths)) < 0:
        if widths[0] + room >= max(MIN_NAME_WIDTH, len(table.headers[0])) and table.keys == 1:
            widths[0] += room
        elif len(widths) > table.keys + 1:
            end = max((at for at in range(len(widths)) if _room(table, widths[:at]) >= 0), default=0)
            end = max(end, table.keys + 1)
            rest = table.only([*range(table.keys), *range(end, len(widths))])._replace(remarks=False)
            return [*_columns_fitted(table.only(range(end)), widths[:end], remarks), "", *_fit(rest)]
    below = table.indent + " " * min(widths[0] + GAP, 9)
    return [
        line
        for lines, remark in zip(_row_lines(table, widths), ["", *remarks])
        for line in (*lines, *(each for part in remark.split("\n") for each in wrapped(printable(part), below)))
    ]
