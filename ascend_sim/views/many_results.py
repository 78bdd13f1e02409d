"""Many results as one table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascend_sim.runner.result import Result
from ascend_sim.views.facts import base_block, finding_line, limit_cell, rate_unit, silicon, skipped_note
from ascend_sim.views.text import Section, TextTable, micro, percent, printable


class ResultRow(NamedTuple):
    """What a table keeps of a result, so that the result itself can be let go."""

    cells: dict[str, str]
    notes: list[str]
    accuracy: str | None = None


_COLUMNS = (
    "name", "chip", ">time us", ">silicon us", ">error", ">TFLOPS", ">TOPS", ">of peak", "limit", ">cores", "tile",
    "check",
)  # fmt: skip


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


def results_table(rows: Sequence[ResultRow]) -> TextTable:
    """Without the columns that no row fills."""
    headers = [header for header in _COLUMNS if any(header.removeprefix(">") in row.cells for row in rows)]
    return TextTable(headers, [[row.cells.get(header.removeprefix(">"), "") for header in headers] for row in rows])


def table_sections(rows: Sequence[ResultRow]) -> Iterator[Section]:
    yield results_table(rows)
    yield from (f"accuracy: {printable(text)}" for text in dict.fromkeys(row.accuracy for row in rows) if text)
    several_chips = len({row.cells["chip"] for row in rows if "chip" in row.cells}) > 1
    for row in rows:
        name = printable(row.cells["name"] + (f" on {row.cells.get('chip')}" if several_chips else ""))
        yield from (f"{name}: {note}" for note in row.notes)
