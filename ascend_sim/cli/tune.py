"""`ascend-sim tune`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from ascend_sim.cli.options import OutputPath, value_lists, worker_options
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cli.progress import progress, show_note
from ascend_sim.cli.scenarios import dtype_option, scenario_options
from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.files import write_text
from ascend_sim.runner.result import Result
from ascend_sim.studies.pool import workers
from ascend_sim.studies.running import run_one
from ascend_sim.studies.scenarios import Overrides
from ascend_sim.studies.tune import export_view as exports
from ascend_sim.studies.tune.outcome import AnyTrial, Trial, Tuning
from ascend_sim.studies.tune.request import OperatorRequest, read_requests
from ascend_sim.studies.tune.search import DEFAULT_BUDGET, MAX_BUDGET, search
from ascend_sim.studies.tune.view import tuning_record, tuning_sections
from ascend_sim.views.text import as_text

_PORTS = {"tcube": exports.tcube_tiling, "catlass": exports.catlass_shapes}


def _exported(winner: AnyTrial, form: str) -> str:
    return _PORTS[form](winner) if form in _PORTS and isinstance(winner, Trial) else exports.scenario_yaml(winner)


@click.command("tune")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--allow", multiple=True, metavar="KEY=VALUES", help="The values a key may take: base_n=128,256.")
@click.option("--only", is_flag=True, help="Vary nothing but the keys that have lists of values.")
@click.option("--budget", type=click.IntRange(1, MAX_BUDGET), default=DEFAULT_BUDGET, show_default=True, metavar="N",
              help="The most candidates to simulate.")  # fmt: skip
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, metavar="N", help="Candidates to list.")
@click.option("--export", multiple=True, type=click.Choice(["scenario", *_PORTS], case_sensitive=False),
              help="Also print the winner in this form. Repeat for several.")  # fmt: skip
@click.option("--save", type=OutputPath(".yaml", ".yml"), help="Write the winners as scenarios.")
@dtype_option
@scenario_options
@worker_options
@output_options
def command(
    file: Path,
    allow: tuple[str, ...],
    only: bool,
    budget: int,
    top: int,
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
    """Search whatever a scenario's schedule leaves open.

    FILE is YAML, JSON or JSON lines, a profiler CSV (with --chip) or a CANN log (with --chip and --dtype).
    """
    requests = list(read_requests(file, chips, value_lists(allow, "--allow"), only, dtype, settings, show_note))
    outputs.reserve([each.scenario for each in requests if not isinstance(each, Refused)])
    found: list[Tuning] = []

    def results() -> Iterator[Result | Refused]:
        for request in requests:
            if isinstance(request, Refused):
                yield request
                continue
            try:
                if isinstance(request, OperatorRequest) and (forms := sorted(_PORTS.keys() & export)):
                    raise SimError(f"--export: {forms[0]} is for the matmuls, not {request.scenario.op}; use scenario")
                with progress("searching") as report:
                    found.append(search(request, pool, budget, report, outputs.exact))
                winner = found[-1].winner
                texts = [] if outputs.json else [as_text([*tuning_sections(found[-1], top), ""])]
                texts += [_exported(winner, form) for form in export]
                for text in texts:
                    click.echo(text, err=outputs.json)
                yield run_one(winner.scenario, check=check, exact=outputs.exact)
            except SimError as error:
                yield Refused(request.scenario.name, str(error))

    with workers(jobs, scheduler) as pool:
        status = present(results(), outputs, extra=lambda result: {"search": tuning_record(found[-1], top)})
    if save and found:
        write_text(save, "---\n".join(exports.scenario_yaml(each.winner) for each in found))
        click.echo(f"wrote {save}", err=True)
    sys.exit(status)
