"""The options that hold a run to stored times."""

import re
from collections.abc import Sequence
from pathlib import Path

import click

from ascend_sim.cli import tell
from ascend_sim.cli.options import OutputPath, together
from ascend_sim.runner.result import Result
from ascend_sim.studies.baseline import stored as baselines
from ascend_sim.studies.baseline.view import baseline_lines
from ascend_sim.views.text import as_text

_FILE = click.Path(dir_okay=False, path_type=Path)


def _percent(context: click.Context, option: click.Parameter, text: str) -> float:
    if not re.fullmatch(r"\d{0,3}\.?\d+%?", text):
        raise click.BadParameter(f"{text} is not a percentage from 0 up; write it as 2 or 2.5%")
    return float(text.removesuffix("%"))


def _readable(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path:
        baselines.read_baseline(path)  # refuse a bad file before the run, not after it
    return path


def _replaceable(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and not baselines.replaceable(path):
        raise click.BadParameter(f"{path} exists and is not a baseline; name another file")
    return path


baseline_options = together(
    click.option("--save-baseline", type=OutputPath(), callback=_replaceable, help="Store these times in a JSON file."),
    click.option("--baseline", type=_FILE, callback=_readable, help="Fail if slower than the times stored here."),
    click.option(
        "--tolerance",
        default=f"{baselines.DEFAULT_TOLERANCE_PERCENT:g}",
        show_default=True,
        metavar="PERCENT",
        callback=_percent,
        help="The slowdown that --baseline lets pass.",
    ),
)


def judge(
    results: Sequence[Result],
    save_baseline: Path | None = None,
    baseline: Path | None = None,
    tolerance: float = baselines.DEFAULT_TOLERANCE_PERCENT,
    ended_well: bool = True,
) -> bool:
    """True unless the results fail their baseline. Reports on stderr, which leaves stdout to `--json`."""
    passed = True
    if baseline:
        drifts = baselines.compare_to_baseline(results, baselines.read_baseline(baseline), tolerance)
        click.echo(as_text(baseline_lines(drifts, tolerance)), err=True)
        passed = not any(drift.failed for drift in drifts)
    if save_baseline and (not passed or not ended_well or any(result.failed for result in results)):
        tell(f"baseline not saved to {save_baseline}, because this run failed")
    elif save_baseline:
        baselines.save_baseline(results, save_baseline)
        tell(f"baseline saved to {save_baseline}")
    return passed
