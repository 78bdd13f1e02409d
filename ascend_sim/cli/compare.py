"""`ascend-sim compare`."""

import sys
from collections.abc import Sequence

import click
import msgspec

from ascend_sim.cli import BAD_INPUT
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.programs import ProgramCommand, ProgramOptions, program_options, read_programs
from ascend_sim.cli.progress import show_note
from ascend_sim.cli.scenarios import dtype_option, run_each, scenario_options
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.outcome import compared, runs_to_compare
from ascend_sim.studies.compare.view import comparison_lines, leads
from ascend_sim.studies.programs.call import DOES_NOT_BUILD
from ascend_sim.studies.scenarios import Overrides
from ascend_sim.views.text import as_text


@click.command(cls=ProgramCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE... [-- ARGS]")
@dtype_option
@scenario_options
@program_options
@output_options
def command(
    files: Sequence[str],
    for_program: ProgramOptions,
    dtype: str | None,
    chips: Sequence[str],
    settings: Overrides,
    check: bool,
    outputs: Outputs,
) -> None:
    """Set scenarios or programs side by side, and say why they differ.

    Each is compared with the one before it. One scenario with --set is compared with itself unchanged.

    A script, FILE.py:FUNCTION or C++ source with a main is run, and --set may change its defines.NAME or arguments.
    Sources with no main are built into each program. --check holds each output to that of the first.
    """
    runs = runs_to_compare(read_programs(files, for_program), chips, settings, dtype, show_note)
    outputs.reserve(runs)
    outcomes = list(run_each(runs, check, outputs.exact))
    versus = compared((each for each in outcomes if isinstance(each, Result)), check).differences
    differences = [] if outputs.json else list(versus.values())
    if leads(differences):
        click.echo(as_text([*comparison_lines(differences), ""]))
    status = present(
        outcomes,
        outputs,
        extra=lambda result: {"versus": msgspec.to_builtins(versus[result])} if result in versus else {},
    )
    if differences and not leads(differences):
        click.echo(as_text(["", *comparison_lines(differences)]))
    findings = [finding for each in outcomes if isinstance(each, Result) for finding in each.findings]
    sys.exit(BAD_INPUT if any(each.code == DOES_NOT_BUILD for each in findings) else status)
