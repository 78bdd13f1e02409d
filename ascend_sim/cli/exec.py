"""`ascend-sim exec`."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import takewhile
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ascend_sim.cli import FAILED, tell
from ascend_sim.cli.baseline import baseline_options, judge
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.programs import ProgramCommand, ProgramOptions, program_options
from ascend_sim.cli.progress import show_note
from ascend_sim.cli.scenarios import chip_and_set_options
from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.runner.result import Result
from ascend_sim.studies.programs.call import ProgramCall, is_cpp, program, split_function
from ascend_sim.studies.programs.running import output_to, run_program
from ascend_sim.studies.scenarios import Overrides


def _launches(call: ProgramCall, outputs: Outputs, aftermath: list[str]) -> tuple[list[Result], bool]:
    """With whether the program ended well. A failure that follows a stopped kernel goes to `aftermath`, in brief."""
    with output_to(sys.stderr, 2) if outputs.json else nullcontext():
        run = run_program(call, outputs.exact)
    if run.failure and any(each.failed and not each.timeline for each in run.results):
        aftermath.append(f"the program went on after its kernel was stopped, and failed: {run.failure.reason}")
    elif run.failure:
        click.echo(run.failure.report, err=True, nl=False)
    elif not run.results:
        aside = "" if call.in_cpp else ", other than under its own asc.simulate"
        tell(f"note: {call.name} launched no kernel{aside}")
    return run.results, not run.failure


@click.command(cls=ProgramCommand)
@click.argument("files", nargs=-1, required=True, metavar="SOURCE... [-- ARGS]", type=click.UNPROCESSED)
@chip_and_set_options("Change the chip, as in chip.dram_gbps=800 or chip.l2_bytes=50%; or a function's argument.")
@click.option("--hazards/--no-hazards", default=True, help="Look for races and unwritten reads.  [default: on]")
@click.option("--numerics/--no-numerics", default=True, help="Compute the outputs.  [default: on]")
@click.option(
    "--overflow",
    type=click.Choice(["saturate", "inf"], case_sensitive=False),
    help="What a float out of range becomes.  [default: the chip's own mode]",
)
@program_options
@output_options
@baseline_options
def command(
    files: Sequence[str],
    for_program: ProgramOptions,
    chips: Sequence[str],
    settings: Overrides,
    outputs: Outputs,
    save_baseline: Path | None,
    baseline: Path | None,
    tolerance: float,
    **checks: Any,
) -> None:
    """Run a C++ or pyasc program on the simulator. Each launch gives one result, and ARGS go to the program.

    .asc and .cpp sources are built into one program, whose main runs in the current folder.

    For a Python script, `import asc` is bound to the simulator. FILE.py:FUNCTION calls that function. A file of tests
    that launches nothing by itself is run by pytest.

    The program runs once for each --chip, which wins over its set_platform. With neither, the chip is A2.
    """
    if Path(files[0]).is_dir():
        operator = "call sim.load_operator on it, in a Python script"
        way_out = operator if Path(files[0], "op_kernel").is_dir() else "name its sources, as in FOLDER/*.cpp"
        raise SimError(f"{files[0]}: it is a folder; {way_out}")
    if Path(files[0]).suffix.lower() in (".yaml", ".yml", ".json", ".jsonl", ".csv"):
        raise SimError(f"{files[0]}: it is data, not a program; time its scenarios with `ascend-sim run`")
    click.Path(exists=True, dir_okay=False)(split_function(files[0])[0])
    sources = list(takewhile(is_cpp, files)) or files[:1]
    arguments = [*files[len(sources) :], *for_program.pop("args", ())]
    written = replace(program(sources, args=arguments, **for_program), **checks)
    calls = written.on_each(chips, settings)
    outcomes: list[Result | Refused] = []
    aftermath: list[str] = []
    ended_well = True
    for call in calls:
        try:
            launches, passed = _launches(call, outputs, aftermath)
            outcomes += launches
        except SimError as error:
            if len(calls) == 1:
                raise
            outcomes.append(Refused(f"{call.name} on {call.chip and call.chip.soc}", str(error)))
            passed = False
        ended_well &= passed
    outputs.reserve(outcomes)
    status = present(outcomes, outputs, as_table=len(calls) > 1)
    for note in aftermath:
        show_note(note)
    results = [each for each in outcomes if isinstance(each, Result)]
    held = judge(results, save_baseline, baseline, tolerance, ended_well)
    sys.exit(max(status, 0 if ended_well and held else FAILED))
