"""The page's tables and remarks."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from ascend_sim.hardware.units import Pipe
from ascend_sim.importers.sources import Refused
from ascend_sim.runner.accuracy import error_figures
from ascend_sim.runner.result import Result
from ascend_sim.studies.explain import Explanation
from ascend_sim.studies.explain.view import advice_lines, advice_remarks, waits_table
from ascend_sim.studies.report.ranking import NamedRun, first_error, go_by_number
from ascend_sim.views import hot_lines, many_results, markup
from ascend_sim.views.facts import facts
from ascend_sim.views.selection import timeline_of
from ascend_sim.views.text import TextTable, micro, printable

HOT_LINES = 12


def _tables(*tables: TextTable) -> str:
    return "".join(markup.table_html(each) for each in tables if each.rows)


def _cores_table(result: Result) -> TextTable:
    timeline, us = timeline_of(result), result.hardware.microseconds
    pipes = [pipe for pipe in Pipe if any(run.busy[pipe] for run in timeline.runs.values())]
    rows = [
        [str(core), micro(us(timeline.launch_cycles + run.end))]
        + [micro(us(run.busy[pipe])) if run.busy[pipe] else "" for pipe in pipes]
        for core, run in timeline.runs.items()
    ]
    return TextTable(("core", ">ends at", *(f">{pipe.label}" for pipe in pipes)), rows)


def _advice(result: Result, explanation: Explanation) -> str:
    pieces = markup.element("pre", "\n".join(advice_lines(explanation)), "code") if explanation.advice else ""
    return pieces + "".join(markup.element("p", printable(each)) for each in advice_remarks(result, explanation))


def run_topics(result: Result, explanation: Explanation | None) -> dict[str, str]:
    """HTML by the id of its section. A topic with nothing to say is left out."""
    topics = {"pipes": markup.steps_html(result), "advice": _advice(result, explanation) if explanation else ""}
    if parts := result.breakdown:
        topics["pipes"] += markup.pipes_html(result, parts)
        topics["waits"] = _tables(waits_table(parts))
        topics["tensors"] = _tables(hot_lines.tensors_table(result))
        topics["cores"] = _tables(_cores_table(result))
        topics["buffers"] = markup.buffers_html(parts) if parts.buffers else ""
        if result.hotspots:
            busy = hot_lines.busy_table(result, parts, HOT_LINES)
            topics["lines"] = _tables(busy, hot_lines.stalled_table(result, parts, HOT_LINES // 2))
    topics["pipes"] += markup.facts_html(result) if facts(result) else ""
    return {topic: html for topic, html in topics.items() if html}


def runs_table(runs: Sequence[NamedRun], refused: Sequence[Refused]) -> TextTable:
    rows = [many_results.result_row(run.result) for run in runs] + [
        many_results.refused_row(each.name) for each in refused
    ]
    for row, run in zip(rows, runs):
        row.cells["name"] = run.name
    headers, cells, *_ = many_results.results_table(rows)
    before = {">run": [str(number + 1) for number in range(len(runs))]} if go_by_number(runs) else {}
    errors = [first_error(run.result) if run.result.failed else "" for run in runs]
    after = {"fault": errors} if any(errors) else {}
    columns = before | dict(zip(headers, map(list, zip(*cells)))) | after
    return TextTable(list(columns), list(zip_longest(*columns.values(), fillvalue="")))


def trust_notes(runs: Sequence[NamedRun]) -> list[str]:
    """One for each kind of run whose error against silicon is not known."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, result in runs:
        if result.cycles and not (result.kind and error_figures(result.hardware, result.kind, result.time_us)):
            names[result.accuracy].append(name)
    return [printable(text if len(own) == len(runs) else f"{', '.join(own)}: {text}") for text, own in names.items()]
