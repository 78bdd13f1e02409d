"""Many results as one table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascend_sim.runner.result import Result
from ascend_sim.views.facts import base_block, finding_line, limit_cell, rate_unit, silicon, skipped_note
from ascend_sim.views.text import Section, TextTable, micro, percent, printable, wrapped


class ResultRow(NamedTuple):
    """What a table keeps of a result, so that the result itself can be let go."""

    cells: dict[str, str]
    notes: list[str]
    accuracy: str | None = None


_COLUMNS = (
    "name", "chip", ">time us", ">silicon us", ">error", ">TFLOPS", ">TOPS", ">of peak", "limit", ">cores", "tile",
    "check",
)  # fmt: skip
_SPARE = (">TFLOPS", ">TOPS", "tile", ">cores", ">of peak")


def refused_row(name: str) -> ResultRow:
    return ResultRow({"name": name, "limit": "refused"}, [])


def result_row(result: Result) -> ResultRow:
    cells = {"name": result.name, "chip": result.chip.removeprefix("Ascend"), "limit": "stopped"}
    if parts := result.breakdown:
        cells["time us"], cells["limit"] = micro(result.time_us), limit_cell(result)
        cells["cores"] = f"{parts.load.cores_used}/{parts.load.cores_available}"
    if result.macs and parts:
        cells[rate_unit(result)] = f"{result.tflops:.{1 if result.tflops >= 10 else 3}f}"
        cells["of peak"] = percent(result.utilization)
    if scored := silicon(result):
        cells["silicon us"] = ("core " if scored.of_core else "") + micro(scored.measured_us)
        cells["error"] = f"{scored.error:+z.1%}"
    if result.schedule and "template" in result.schedule:
        cells["tile"] = f"{result.schedule['template']} {base_block(result.schedule)}"
    if result.check:
        cells["check"] = "passed" if result.check.passed else "FAILED"
    notes = [finding_line(finding) for finding in result.findings]
    if result.skipped:
        notes.append(skipped_note(result))
    return ResultRow(cells, notes, result.accuracy if parts else None)


def results_table(rows: Sequence[ResultRow], without: str = "") -> TextTable:
    """Without the columns that no row fills."""
    keys = {key for row in rows for key in row.cells} - {without}
    headers = [header for header in _COLUMNS if header.removeprefix(">") in keys]
    cells = [[row.cells.get(header.removeprefix(">"), "") for header in headers] for row in rows]
    return TextTable(headers, cells, spare=_SPARE)


def table_sections(rows: Sequence[ResultRow]) -> Iterator[Section]:
    several_chips = len({row.cells["chip"] for row in rows if "chip" in row.cells}) > 1
    if several_chips and all("chip" in row.cells and row.cells["name"] == rows[0].cells["name"] for row in rows):
        yield from (printable(rows[0].cells["name"]), results_table(rows, without="name"))
    else:
        yield results_table(rows)
    for text in filter(None, dict.fromkeys(row.accuracy for row in rows)):
        yield from wrapped(printable(text), "accuracy: ")
    for row in rows:
        name = printable(row.cells["name"] + (f" on {row.cells.get('chip')}" if several_chips else ""))
        yield from (f"{name}: {note}" for note in row.notes)
