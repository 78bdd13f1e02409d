"""Figures, names and tables as plain text."""

from collections.abc import Iterable, Sequence
from textwrap import wrap
from typing import NamedTuple

from ascend_sim.runner.breakdown import short_path
from ascend_sim.runner.limit import label as label

WIDTH = 80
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


def wrapped(text: str, first: str = "") -> list[str]:
    """Lines that fit the terminal. The first starts with `first`, and the others are indented."""
    rest = " " * len(first)
    return wrap(
        text, WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


Section = str | TextTable
"""A line or a table. A study's view yields these, so that it serves both the terminal and a notebook."""


def as_text(sections: Iterable[Section]) -> str:
    return "\n".join(each if isinstance(each, str) else "\n".join(table(*each)) for each in sections)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> list[str]:
    """Lines that are never cut or wrapped."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False)
    for header in headers:
        grid.add_column(Text(header.removeprefix(">")), justify="right" if header.startswith(">") else "left")
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=10_000, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(grid)
    return [indent + line.rstrip() for line in captured.get().splitlines()]


def fitted(whole: TextTable) -> list[Section]:
    """For the terminal: if it is too wide, the last cell of each row goes below the others."""
    if max(map(len, table(*whole))) <= WIDTH:
        return [whole]
    head, *lines = table(whole.headers[:-1], [row[:-1] for row in whole.rows], whole.indent)
    first = [whole.headers[0].removeprefix(">"), *(row[0] for row in whole.rows)]
    below = whole.indent + " " * (max(map(len, first)) + 2)
    rest = (each for line, row in zip(lines, whole.rows) for each in (line, *wrapped(printable(row[-1]), below)))
    return [head, *filter(str.strip, rest)]
