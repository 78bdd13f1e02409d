"""`ascend-sim validate`."""

import json
from collections.abc import Sequence
from pathlib import Path

import click

from ascend_sim.cli import BAD_INPUT, tell
from ascend_sim.cli.options import OutputPath, exact_option, worker_options
from ascend_sim.cli.progress import progress, show_note
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.schema import as_list
from ascend_sim.studies.pool import workers
from ascend_sim.studies.scenarios import read_scenarios
from ascend_sim.studies.validate.built_in import built_in_runs
from ascend_sim.studies.validate.errors import estimate_all, summarise, with_measurements
from ascend_sim.studies.validate.view import draw_accuracy, report_lines, report_record
from ascend_sim.views.selection import PICTURES
from ascend_sim.views.text import as_text, printable


def show_refused(unusable: Sequence[Refused]) -> None:
    for name, reason in unusable:
        tell(f"skipped {printable(name)}: {printable(reason)}")


@click.command()
@click.argument("files", nargs=-1, type=Path)
@click.option("--chip", help="Run every scenario on this chip; a profiler CSV needs it.")
@click.option("--plot", type=OutputPath(*PICTURES), help="Draw estimated against measured.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures, and every run, as one JSON object.")
@exact_option
@worker_options
def command(
    files: tuple[Path, ...],
    chip: str | None,
    plot: Path | None,
    as_json: bool,
    exact: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Report the error against measured times.

    With no file it uses the built-in runs from real chips.
    """
    given = read_scenarios(files, as_list(chip), on_note=show_note) if files else built_in_runs(chip)
    scenarios, unusable = with_measurements(given)
    with workers(jobs, scheduler) as pool, progress("estimating") as on_progress:
        runs, refused = estimate_all(scenarios, pool, on_progress, exact)
    show_refused(unusable + refused)
    report = summarise(runs)
    if plot:
        draw_accuracy(runs, plot)
    click.echo(json.dumps(report_record(report, runs)) if as_json else as_text(report_lines(report, runs)))
    raise SystemExit(BAD_INPUT if unusable or refused else 0)
