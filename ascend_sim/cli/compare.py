"""`ascend-sim compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.progress import show_note
from ascend_sim.cli.scenarios import dtype_option, run_each, scenario_options
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.outcome import Comparison, runs_to_compare
from ascend_sim.studies.compare.view import comparison_lines
from ascend_sim.studies.scenarios import Overrides
from ascend_sim.views.text import as_text


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@dtype_option
@scenario_options
@output_options
def command(
    files: Sequence[Path], dtype: str | None, chips: Sequence[str], settings: Overrides, check: bool, outputs: Outputs
) -> None:
    """Set scenarios side by side, and say why they differ.

    Each is compared with the one before it. One scenario with --set is compared with itself unchanged.
    """
    runs = runs_to_compare(files, chips, settings, dtype, show_note)
    outputs.reserve(runs)
    outcomes = list(run_each(runs, check, outputs.exact))
    versus = Comparison(each for each in outcomes if isinstance(each, Result)).differences
    status = present(
        outcomes,
        outputs,
        extra=lambda result: {"versus": msgspec.to_builtins(versus[result])} if result in versus else {},
    )
    if versus and not outputs.json:
        click.echo(as_text(comparison_lines(list(versus.values()))))
    sys.exit(status)
