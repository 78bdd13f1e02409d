"""`ascend-sim compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.run import dtype_option
from ascend_sim.cli.scenarios import Settings, read_scenarios, run_each, scenario_options
from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.differences import compare
from ascend_sim.studies.compare.view import comparison_lines


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@dtype_option
@scenario_options
@output_options
def command(
    files: Sequence[Path], dtype: str | None, chips: Sequence[str], settings: Settings, check: bool, outputs: Outputs
) -> None:
    """Set scenarios side by side, and say why they differ.

    Each is compared with the one before it. One scenario with --set is compared with itself unchanged.
    """
    scenarios = read_scenarios(files, chips, dtype, settings)
    if len(scenarios) == 1 and settings:
        (changed,) = scenarios
        name = f"{changed.name}, changed"
        changed = changed._replace(name=name) if isinstance(changed, Refused) else replace(changed, name=name)
        scenarios = [*read_scenarios(files, chips, dtype, {}), changed]
    if len(scenarios) < 2:
        raise SimError("compare: it takes two scenarios or more; add a file, a second --chip or a --set")
    outputs.reserve(scenarios)
    outcomes = list(run_each(scenarios, check, outputs.exact))
    timed = [each for each in outcomes if isinstance(each, Result) and each.cycles]
    steps = dict(zip(timed[1:], compare(timed)))
    status = present(
        outcomes,
        outputs,
        extra=lambda result: {"versus": msgspec.to_builtins(steps[result])} if result in steps else {},
    )
    if steps and not outputs.json:
        click.echo("\n".join(comparison_lines(list(steps.values()))))
    sys.exit(status)
