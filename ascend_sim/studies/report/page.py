"""One HTML page that works offline: the answer, timelines, cores, roofline, buffers, findings and advice."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from plotly.io import to_html
from plotly.offline import get_plotlyjs

from ascend_sim.inputs.files import write_text
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare import view as comparison
from ascend_sim.studies.compare.differences import consecutive_differences, distinct_names
from ascend_sim.studies.explain import Explanation
from ascend_sim.studies.explain.view import advice_remarks, advice_table, waits_table
from ascend_sim.studies.report import charts
from ascend_sim.views import markup, terminal
from ascend_sim.views.markup import element, facts_html, table_html
from ascend_sim.views.selection import AUTOMATIC, Selection
from ascend_sim.views.text import TextTable
from ascend_sim.views.tracks import Tracks

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; max-width: 1250px; margin: 1.5em auto; padding: 0 1em }
h1 { font-size: 1.45em; overflow-wrap: anywhere }
h2 { font-size: 1.15em; margin: 1.6em 0 .3em; border-top: 1px solid #ddd; padding-top: .8em; overflow-wrap: anywhere }
h3 { font-size: 1em; margin: 1.2em 0 .2em }
.hint { color: #666; margin: .2em 0 }
"""


def _chart(chart: charts.Chart, name: str) -> str:
    config = {"displaylogo": False, "responsive": True, "modeBarButtonsToRemove": ["select2d", "lasso2d"]}
    config["showSendToCloud"] = False  # by default each chart has a button that uploads it to Plotly
    frame = {"div_id": name, "default_height": f"{chart['layout']['height']}px"}
    return str(to_html(chart, config, include_plotlyjs=False, full_html=False, validate=False, **frame))


def _summary(result: Result) -> Iterator[str]:
    yield markup.findings_html(result)
    yield markup.steps_html(result)
    if result.breakdown:
        yield markup.pipes_html(result, result.breakdown)
    yield facts_html(result)


def _advice(result: Result, explanation: Explanation | None, level: str) -> Iterator[str]:
    if explanation:
        yield element(level, "Advice")
        yield table_html(advice_table(explanation)) if explanation.advice else ""
        yield from (element("p", remark, "hint") for remark in advice_remarks(result, explanation))


def _timelines(results: Sequence[Result], selection: Selection) -> Iterator[str]:
    runs, names = [Tracks(result, selection) for result in results], distinct_names(results)
    yield element("h2", "Whole run")
    yield element("p", "Darker is busier. Drag to zoom, double-click to go back.", "hint")
    yield _chart(charts.whole_run_chart(runs, names), "whole-run")
    yield element("h2", "Instructions")
    hint = "Drag to pan, hover for the source line. Thin bars are waits; an arrow comes from the work that ended one."
    yield element("p", f"{hint} --cores and --window choose another part.", "hint")
    yield _chart(charts.instruction_chart(runs, names), "instructions")
    if any(result.macs for result in results):
        yield element("h2", "Roofline")
        yield _chart(charts.roofline_chart(results, names), "roofline")


def _details(result: Result, number: int, level: str) -> Iterator[str]:
    if parts := result.breakdown:
        yield from (element(level, "Waits"), table_html(waits_table(parts)))
        yield from (element(level, "Cores"), _chart(charts.cores_chart(result), f"cores-{number}"))
        yield from (element(level, "Buffers"), markup.buffers_html(parts))


def _one(result: Result, selection: Selection, explanation: Explanation | None) -> Iterator[str]:
    yield element("h1", terminal.headline(result))
    yield from _summary(result)
    yield from _advice(result, explanation, "h2")
    if result.cycles:
        yield from _timelines([result], selection)
    yield from _details(result, 0, "h2")


def _many(results: Sequence[Result], selection: Selection, explanations: Mapping[Result, Explanation]) -> Iterator[str]:
    timed = [result for result in results if result.cycles]
    fastest = min(timed, key=lambda result: result.time_us, default=results[0])
    yield element("h1", (f"Fastest of {len(results)}: " if timed else "") + terminal.headline(fastest))
    yield table_html(terminal.results_table([terminal.result_row(result) for result in results]))
    if differences := consecutive_differences(timed):
        rows = [[each.after, comparison.verdict(each), *comparison.reasons(each).values()] for each in differences]
        yield element("h2", "Each against the one before")
        yield table_html(TextTable(("name", "verdict", *comparison.reasons(differences[0])), rows))
        yield element("p", comparison.tie_rule(differences), "hint")
    if timed:
        yield from _timelines(timed, selection)
    for number, result in enumerate(results):
        yield element("h2", terminal.headline(result))
        yield from _summary(result)
        yield from _advice(result, explanations.get(result), "h3")
        yield from _details(result, number, "h3")


def write_report(
    results: Sequence[Result],
    path: Path,
    selection: Selection = AUTOMATIC,
    explanations: Mapping[Result, Explanation] | None = None,
) -> None:
    first, explanations = results[0], explanations or {}
    body = _many(results, selection, explanations) if results[1:] else _one(first, selection, explanations.get(first))
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"{element('title', first.name)}<style>{_STYLE}{markup.STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f'<body class="ascend-sim">{"".join(body)}{element("p", f"ascend-sim {first.version}", "hint")}</body></html>\n'
    )
    write_text(path, page)
