"""`ascend-sim run`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import FAILED, tell
from ascend_sim.cli.baseline import baseline_options, judge
from ascend_sim.cli.options import together
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.progress import show_note
from ascend_sim.cli.scenarios import dtype_option, run_each, scenario_options
from ascend_sim.errors import SimError
from ascend_sim.importers.card import read_card
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.studies.card.view import card_lines
from ascend_sim.studies.scenarios import Overrides, read_scenarios
from ascend_sim.views.text import as_text

card_option = click.option(
    "--card",
    type=click.Path(path_type=Path),
    callback=lambda context, option, path: path and read_card(path),
    help="Compare with this PipeUtilization.csv from msprof op, or its folder.",
)
"""Adds the parameter `card`, which `show_card` takes."""


def show_card(results: Sequence[Result], card: dict[str, float] | None, *, err: bool = False) -> None:
    """`err` prints to stderr, for when stdout is JSON."""
    if card is None:
        return
    if len(results) != 1:
        raise SimError(f"--card: the file times one kernel, and this run has {len(results)}; run one scenario")
    click.echo(as_text(card_lines(results[0], card)), err=err)


run_options = together(scenario_options, output_options, baseline_options, card_option)
"""Adds `chips`, `settings`, and the keywords of `run_and_present`."""


def run_and_present(
    scenarios: Sequence[BaseScenario | Refused],
    *,
    outputs: Outputs,
    check: bool,
    card: dict[str, float] | None,
    save_baseline: Path | None,
    baseline: Path | None,
    tolerance: float,
) -> int:
    outputs.reserve(scenarios)
    outcomes = run_each(scenarios, check, outputs.exact)
    if not (card or save_baseline or baseline):
        return present(outcomes, outputs)
    kept = list(outcomes)
    status = present(kept, outputs)
    results = [each for each in kept if isinstance(each, Result)]
    if save_baseline and len(results) < len(kept):
        tell(f"baseline not saved to {save_baseline}, because a scenario was refused")
        save_baseline = None
    if results:
        show_card(results, card, err=outputs.json)
    return status if judge(results, save_baseline, baseline, tolerance) else max(status, FAILED)


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@dtype_option
@run_options
def command(
    files: Sequence[Path], dtype: str | None, chips: Sequence[str], settings: Overrides, **options: Any
) -> None:
    """Time the scenarios in a file.

    FILES are YAML, JSON or JSON lines, a profiler CSV (with --chip) or a CANN log (with --chip and --dtype).
    """
    scenarios = read_scenarios(files, chips, dtype, settings, show_note)
    sys.exit(run_and_present(scenarios, **options))
