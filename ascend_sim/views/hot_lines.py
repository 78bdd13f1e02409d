"""A kernel's busiest lines, its longest waits and its tensors, as tables."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ascend_sim.isa.location import SourceLine
from ascend_sim.runner.breakdown import Breakdown, Stall
from ascend_sim.runner.result import Result
from ascend_sim.views.text import Section, TextTable, label, micro, size

MIN_SHARE = 0.01
"""Of the task's time. A line that takes less is not hot."""


def pipe_name(parts: Breakdown, core: str, pipe: str) -> str:
    """It says which core only where there are two kinds that may have that pipe."""
    mixed = len({each.core for each in parts.pipes}) > 1
    return f"{core} {label(pipe)}" if mixed and pipe != core else label(pipe)


def _places(lines: Sequence[SourceLine], file: str = "") -> list[str]:
    """A file is named only where it differs from that of the line before."""
    files = [file, *(each.file for each in lines)]
    return [
        str(each.line) if each.file == before else f"{Path(each.file).name}:{each.line}"
        for each, before in zip(lines, files)
    ]


def chain(file: str, line: int, callers: Sequence[SourceLine]) -> str:
    """As `kernel.py:37 < 43 < 66`: a line, and the two calls nearest to it."""
    return " < ".join(_places([SourceLine(file, line), *callers[:2]]))


def setter(stall: Stall) -> str:
    """Who ends a wait, as in `Fixpipe of its cube core`."""
    if stall.set_on and stall.set_by in ("scalar", "all pipes"):
        return stall.set_on
    return f"{label(stall.set_by)} of {stall.set_on}" if stall.set_on else label(stall.set_by)


def awaited(stall: Stall) -> str:
    text = stall.waits_for + (f" from {setter(stall)}" if stall.set_on or stall.set_by != "all pipes" else "")
    if not stall.set_on or not stall.set_at:
        return text
    first, *more = _places(stall.set_at, stall.file or "")
    return f"{text}, set at {'line ' if first.isdigit() else ''}{', '.join([first, *more])}"


def busy_table(result: Result, parts: Breakdown, most: int) -> TextTable:
    """By pipe. Half of the rows are kept for the busiest pipe, whose time may be spread over many lines."""
    busy_us = {(each.core, each.pipe): each.busy_us for each in parts.pipes}
    hot = [each for each in result.hotspots if each.busy_us >= MIN_SHARE * result.time_us]
    kept = [each for each in hot if busy_us[each.core, each.pipe] == max(busy_us.values())][: most // 2]
    chosen = list(dict.fromkeys(kept + hot))[:most]
    rows = [
        [
            micro(each.busy_us),
            pipe_name(parts, each.core, each.pipe),
            chain(each.file, each.line, each.callers),
            each.what,
        ]
        for each in sorted(chosen, key=lambda each: -busy_us[each.core, each.pipe])
    ]
    return TextTable((">busy us", "pipe", "line < callers", "instruction"), rows, "  ", remarks=True)


def stalled_table(result: Result, parts: Breakdown, most: int) -> TextTable:
    stalls = sorted(((stall, pipe) for pipe in parts.pipes for stall in pipe.stalls), key=lambda each: -each[0].us)
    rows = [
        [
            micro(each.us),
            pipe_name(parts, pipe.core, pipe.pipe),
            chain(each.file, each.line, each.callers),
            awaited(each),
        ]
        for each, pipe in stalls[:most]
        if each.file and each.line and each.us >= MIN_SHARE * result.time_us
    ]
    return TextTable((">wait us", "pipe", "line < callers", "waiting for"), rows, "  ", remarks=True)


def tensors_table(result: Result, most: int | None = None) -> TextTable:
    def times_over(moved: int, whole: int) -> str:
        return f"{size(moved)} ({moved / whole:.3g}x)" if moved and whole else ""

    rows = [
        [
            each.name,
            size(each.size_bytes),
            *(times_over(n, each.size_bytes) for n in (each.read_bytes, each.written_bytes)),
        ]
        for each in result.traffic[:most]
    ]
    return TextTable(("tensor", ">size", ">read", ">written"), rows, "  ")


def hot_sections(result: Result, most: int) -> Iterator[Section]:
    """Of a kernel: at most so many lines that work, and half as many that wait."""
    if result.hotspots and (parts := result.breakdown):
        tables = busy_table(result, parts, most), stalled_table(result, parts, most // 2), tensors_table(result, most)
        for table in tables:
            yield from ("", table) if table.rows else ()
