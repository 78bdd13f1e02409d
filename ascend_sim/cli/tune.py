"""`ascend-sim tune`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import click

from ascend_sim.cli import tell
from ascend_sim.cli.options import OutputPath, value_lists, worker_options
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.programs import ProgramCommand, ProgramOptions, program_options, read_one
from ascend_sim.cli.progress import progress, show_note
from ascend_sim.cli.scenarios import dtype_option, scenario_options
from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.files import write_text
from ascend_sim.operators.matmul.search.targets import TARGETS, Target, target_named
from ascend_sim.runner.result import Result
from ascend_sim.studies.pool import workers
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.running import run_one
from ascend_sim.studies.scenarios import Overrides
from ascend_sim.studies.tune import emitting
from ascend_sim.studies.tune.advice import advised
from ascend_sim.studies.tune.budget import DEFAULT_BUDGET, MAX_BUDGET
from ascend_sim.studies.tune.export_view import scenario_yaml
from ascend_sim.studies.tune.outcome import Tuning
from ascend_sim.studies.tune.porting import settings_to_paste
from ascend_sim.studies.tune.program_outcome import ProgramTuning
from ascend_sim.studies.tune.programs import refuse_for_programs, tune_program
from ascend_sim.studies.tune.request import read_requests
from ascend_sim.studies.tune.search import search
from ascend_sim.studies.tune.view import LISTED, tuning_record, tuning_sections
from ascend_sim.views.text import as_text

_TARGET_OF_FORM = {"tcube": TARGETS["matmul-api"], "catlass": TARGETS["catlass"]}


def _targets(name: str | None, forms: Sequence[str]) -> list[Target | None]:
    """Exporting a target's settings searches for that target, so that they are legal and as fast as stated."""
    implied = {form: _TARGET_OF_FORM[form] for form in forms if form in _TARGET_OF_FORM}
    if name is None:
        return [*implied.values()] or [None]
    target = target_named(name)
    for form, other in implied.items():
        if other is not target:
            raise SimError(f"--export: {form} is for {other.title}, but --target is {target.name}; leave out one")
    return [target]


def _exports(tuning: Tuning, forms: Sequence[str]) -> Iterator[str]:
    for form in forms:
        if form == "scenario":
            yield scenario_yaml(tuning.winner)
        elif _TARGET_OF_FORM[form] is tuning.target:
            yield settings_to_paste(tuning)


def _tune_programs(
    calls: Sequence[ProgramCall], search_one: Callable[..., ProgramTuning], top: int, outputs: Outputs
) -> int:
    outputs.reserve(calls)
    found: list[ProgramTuning] = []

    def winners() -> Iterator[Result | Refused]:
        for call in calls:
            try:
                with progress("searching") as report:
                    found.append(search_one(call, exact=outputs.exact, on_progress=report))
            except SimError as error:
                yield Refused(call.name, str(error))
                continue
            if not outputs.json:
                click.echo(found[-1].text(top) + "\n")
            yield found[-1].result

    return present(winners(), outputs, extra=lambda result: {"search": found[-1].as_dict()})


@click.command("tune", cls=ProgramCommand)
@click.argument("files", nargs=-1, required=True, metavar="FILE... [-- ARGS]")
@click.option("--allow", multiple=True, metavar="KEY=VALUES", help="The values a key may take: base_n=128,256.")
@click.option("--only", is_flag=True, help="Vary nothing but the keys that have lists of values.")
@click.option("--budget", type=click.IntRange(1, MAX_BUDGET), metavar="N",
              help=f"The most candidates to simulate.  [default: {DEFAULT_BUDGET}, or fewer if slow]")  # fmt: skip
@click.option(
    "--top", type=click.IntRange(1), default=LISTED, show_default=True, metavar="N", help="Candidates to list."
)
@click.option("--target", metavar="|".join(TARGETS), help="Search only what this can state.")
@click.option("--emit", type=OutputPath(folder=True), metavar="DIR",
              help="Write the target's winner here, as a program with its CMake file.")  # fmt: skip
@click.option("--export", multiple=True, type=click.Choice(["scenario", *_TARGET_OF_FORM], case_sensitive=False),
              help="Also print the winner in this form. Repeat for several.")  # fmt: skip
@click.option("--save", type=OutputPath(".yaml", ".yml"), help="Write the winners as scenarios.")
@dtype_option
@scenario_options
@program_options
@worker_options
@output_options
def command(
    files: tuple[str, ...],
    for_program: ProgramOptions,
    allow: tuple[str, ...],
    only: bool,
    budget: int | None,
    top: int,
    target: str | None,
    emit: Path | None,
    export: tuple[str, ...],
    save: Path | None,
    dtype: str | None,
    chips: Sequence[str],
    settings: Overrides,
    check: bool,
    jobs: int | None,
    scheduler: str | None,
    outputs: Outputs,
) -> None:
    """Search for the fastest tiling, or the fastest variant of a program.

    A scenario file can be as short as this. What its schedule leaves open is searched.

    \b
      {m: 256, n: 4096, k: 1024, a: bfloat16, b: {transposed: true}}

    FILE is YAML, JSON or JSON lines, a profiler CSV (with --chip) or a CANN log (with --chip and --dtype).

    It may also be a script, FILE.py:FUNCTION or C++ sources, which are run. --allow then lists the values of
    defines.NAME, args or the function's arguments, and --check holds the winner to the output of the program as is.
    """
    if isinstance(file := read_one(files, for_program), ProgramCall):
        refuse_for_programs({"--target": target, "--emit": emit, "--export": export, "--save": save, "--dtype": dtype})
        with workers(jobs, scheduler, for_programs=True) as pool:
            search_one = partial(
                tune_program, allow=value_lists(allow, "--allow"), pool=pool, budget=budget, check=check
            )
            sys.exit(_tune_programs(file.on_each(chips, settings), search_one, top, outputs))
    assert file
    lists, targets = value_lists(allow, "--allow"), _targets(target, export)
    requests = list(read_requests(file, chips, lists, only, dtype, settings, show_note, targets))
    outputs.reserve([each.scenario for each in requests if not isinstance(each, Refused)])
    folders = emitting.folders_for(requests, emit) if emit else [None] * len(requests)
    found: list[Tuning] = []

    def results() -> Iterator[Result | Refused]:
        for request, folder in zip(requests, folders):
            if isinstance(request, Refused):
                yield request
                continue
            try:
                if folder:
                    emitting.check_program(request)
                with progress("searching") as report:
                    found.append(tuning := advised(search(request, pool, budget, report, outputs.exact), request, pool))
                texts = [] if outputs.json else [as_text(tuning_sections(tuning, top)) + "\n"]
                texts += _exports(tuning, export)
                for text in texts:
                    click.echo(text, err=outputs.json)
                if folder:
                    tell(f"wrote {emitting.emit(tuning, folder)} and its CMakeLists.txt")
                yield run_one(tuning.winner.scenario, check=check, exact=outputs.exact)
            except SimError as error:
                yield Refused(request.scenario.name, str(error))

    with workers(jobs, scheduler) as pool:
        status = present(results(), outputs, extra=lambda result: {"search": tuning_record(found[-1], top)})
    if save and found:
        write_text(save, "---\n".join(scenario_yaml(each.winner) for each in found))
        tell(f"wrote {save}")
    sys.exit(status)
