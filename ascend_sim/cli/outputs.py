"""The output options that commands share, and the one way results are presented."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from ascend_sim.cli import BAD_INPUT, FAILED, tell
from ascend_sim.cli.options import OutputPath, exact_option, together
from ascend_sim.cli.progress import progress
from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.guard import reserve_output
from ascend_sim.operators.chain.scenario import Chain
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result, rounded
from ascend_sim.views import many_results, msprof, terminal
from ascend_sim.views.selection import MAX_DRAWN, PICTURES, Selection, parse_cores, parse_window
from ascend_sim.views.text import Section, as_text, printable

if TYPE_CHECKING:
    from ascend_sim.studies.explain import Explanation
    from ascend_sim.studies.programs.call import ProgramCall
    from ascend_sim.studies.running import AnyRun


def _launch_names(run: "BaseScenario | ProgramCall | Result") -> list[str]:
    if isinstance(run, Chain):
        return [step.scenario.name for step in run.steps]
    return [step.name for step in run.steps or [run]] if isinstance(run, Result) else [run.name]


@dataclass(frozen=True)
class Outputs:
    json: bool = False
    exact: bool = False
    explain: bool = False
    text_timeline: bool = False
    timeline: Path | None = None
    trace: Path | None = None
    report: Path | None = None
    profile: Path | None = None
    cores: tuple[range, ...] | None = None
    window: tuple[float, float] | None = None

    @property
    def selection(self) -> Selection:
        return Selection(self.cores, self.window)

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.timeline, self.trace, self.report, self.profile) if path]

    def traces(self, count: int) -> list[Path]:
        if not self.trace:
            return []
        numbered = [self.trace.with_stem(f"{self.trace.stem}-{number}") for number in range(1, count + 1)]
        return [self.trace] if count == 1 else numbered

    def reserve(self, runs: "Sequence[AnyRun]") -> None:
        """Reserve the files whose names follow from the runs, and refuse more runs than can be drawn."""
        names = [run.name for run in runs if not isinstance(run, Refused)]
        if (self.timeline or self.report) and len(names) > MAX_DRAWN:
            raise SimError(f"--timeline, --report: {len(names)} results are past the limit of {MAX_DRAWN}; run fewer")
        for path in self.traces(len(names)):
            reserve_output(path, "--trace")
        launches = [name for run in runs if not isinstance(run, Refused) for name in _launch_names(run)]
        for folder in msprof.profile_folders(launches, self.profile) if self.profile else ():
            for name in msprof.FILES:
                reserve_output(folder / name, "--profile")


_OPTIONS = together(
    click.option("--json", is_flag=True, help="Print one JSON object a line, and nothing else."),
    exact_option,
    click.option("--explain", is_flag=True, help="Simulate what would make it faster, and list the waits."),
    click.option("--text-timeline", is_flag=True, help="Draw the pipes in the terminal."),
    click.option("--timeline", type=OutputPath(*PICTURES), help="Draw a Gantt chart with a lane per pipe."),
    click.option("--trace", type=OutputPath(".json"), help="Write a trace for Perfetto or MindStudio Insight."),
    click.option("--report", type=OutputPath(".html", ".htm"), help="Write one page that works offline."),
    click.option("--profile", type=OutputPath(folder=True), help="Write msprof's CSV files here."),
    click.option(
        "--cores",
        metavar="LIST",
        callback=lambda context, option, text: None if text is None else parse_cores(text),
        help="Cores to draw or trace, such as 0,4-7 or all.  [default: the slowest]",
    ),
    click.option(
        "--window",
        metavar="FROM:TO",
        callback=lambda context, option, text: None if text is None else parse_window(text),
        help="Microseconds to draw or trace instruction by instruction.",
    ),
)


def output_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the output options, and hands them to the command as the one parameter `outputs`."""

    @wraps(command)
    def gathered(*arguments: Any, **options: Any) -> Any:
        outputs = Outputs(**{field.name: options.pop(field.name) for field in fields(Outputs)})
        drawn = outputs.text_timeline or outputs.timeline or outputs.trace or outputs.report
        if (outputs.cores or outputs.window) and not drawn:
            raise SimError(
                "--cores, --window: they choose what is drawn; add --timeline, --text-timeline, --trace or --report."
                " To run on fewer cores, use --set schedule.used_core_num=N"
            )
        return command(*arguments, outputs=outputs, **options)

    return _OPTIONS(gathered)


def _explanation(result: Result) -> "Explanation":
    from ascend_sim.studies.explain import explain

    with progress("trying changes") as report:
        return explain(result, report)


def _details(result: Result, explanation: "Explanation | None", outputs: Outputs, alone: bool = True) -> list[Section]:
    """`alone`: the result's own lines are not printed above."""
    lines: list[Section] = []
    if outputs.text_timeline and result.timeline:
        from ascend_sim.views.text_timeline import timeline_lines

        lines += ["", *timeline_lines(result, outputs.selection)]
    if explanation:
        from ascend_sim.studies.explain.view import explanation_sections

        lines += ["", *explanation_sections(result, explanation, with_waits=alone or not result.hotspots)]
    return lines


def _written(
    results: Sequence[Result], refused: Sequence[Refused], explanations: dict[Result, "Explanation"], outputs: Outputs
) -> list[str]:
    timed, selection, written = [result for result in results if result.timeline], outputs.selection, []
    if outputs.trace:
        from ascend_sim.views.trace import write_trace

        for result, path in zip(timed, outputs.traces(len(timed))):
            written.append(f"{path} ({write_trace(result, path, selection)})")
    if outputs.timeline and timed:
        from ascend_sim.views.gantt import draw_timeline

        draw_timeline(timed, outputs.timeline, selection)
        written.append(str(outputs.timeline))
    if outputs.report and results:
        from ascend_sim.studies.report.page import write_report

        write_report(results, outputs.report, selection, explanations, refused)
        written.append(str(outputs.report))
    if outputs.profile and timed:
        msprof.write_profile(timed, outputs.profile)
        written.append(str(outputs.profile))
    return written


def _write_files(
    results: Sequence[Result], refused: Sequence[Refused], explanations: dict[Result, "Explanation"], outputs: Outputs
) -> None:
    timed = [result for result in results if result.timeline]
    outputs.reserve(timed)  # a run that failed on the way has moved the numbers of those after it
    for result in timed:
        outputs.selection.check(result)
    if outputs.report and len(results) == len(timed) == 1 and not explanations:
        explanations = {timed[0]: _explanation(timed[0])}
    with progress("writing"):
        written = _written(results, refused, explanations, outputs)
    for each in written:
        tell(f"wrote {each}")
    if len(timed) < len(results):
        tell("note: a kernel that was stopped has no timeline, trace or profile")


def present(
    results: Iterable[Result | Refused],
    outputs: Outputs,
    *,
    as_table: bool | None = None,
    extra: Callable[[Result], dict[str, Any]] | None = None,
) -> int:
    """Print results as they come, write the files asked for, and return the exit status.

    Several results make a table, unless `as_table` says otherwise. `extra` gives further keys for a JSON line.
    """
    status, rows, kept, refused = 0, [], [], []
    explanations: dict[Result, Explanation] = {}
    in_full: list[list[Section]] = []
    under_table: list[list[Section]] = []
    accuracies: set[str] = set()
    for result in results:
        if isinstance(result, Refused):
            status = BAD_INPUT
            refused.append(result)
            rows.append(many_results.refused_row(result.name))
            message = result.error if result.error.startswith(f"{result.name}: ") else f"{result.name}: {result.error}"
            tell("error: " + "\n".join(map(printable, message.splitlines())))
            if outputs.json:
                click.echo(json.dumps({"name": result.name, "error": result.error}))
            continue
        status = max(status, FAILED if result.failed else 0)
        explanation = _explanation(result) if outputs.explain and result.cycles else None
        if outputs.files:
            kept.append(result)
            explanations |= {result: explanation} if explanation else {}
        if outputs.json:
            more = (msgspec.to_builtins(explanation) or {}) | (extra(result) if extra else {})
            click.echo(json.dumps(result.as_dict() | rounded(more)))
            if lines := _details(result, None, outputs):
                click.echo(as_text(lines), err=True)
        else:
            rows.append(many_results.result_row(result))
            answer = terminal.result_lines(result, with_accuracy=result.accuracy not in accuracies)
            in_full.append([*answer, *_details(result, explanation, outputs, alone=False)])
            if details := _details(result, explanation, outputs):
                under_table.append([*terminal.headline_lines(result), *details[1:]])
            accuracies |= {result.accuracy} if result.breakdown else set()
    if in_full and (len(rows) > 1 if as_table is None else as_table):
        paragraphs = [as_text(many_results.table_sections(rows)), *map(as_text, under_table)]
    else:
        paragraphs = list(map(as_text, in_full))
    if paragraphs:
        click.echo("\n\n".join(paragraphs))
    if kept:
        _write_files(kept, refused, explanations, outputs)
    return status
