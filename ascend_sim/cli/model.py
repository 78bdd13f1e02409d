"""`ascend-sim model`."""

import json
import sys
from pathlib import Path

import click

from ascend_sim.cli import BAD_INPUT
from ascend_sim.cli.options import exact_option, worker_options
from ascend_sim.cli.progress import progress
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.studies.model.config import read_config
from ascend_sim.studies.model.estimate import TUNING_BUDGET, Target, estimate_model, native_dtype
from ascend_sim.studies.model.layers import Layout, Step
from ascend_sim.studies.model.routing import read_routing
from ascend_sim.studies.model.view import model_records, model_text, refusals
from ascend_sim.studies.pool import workers
from ascend_sim.studies.tune.search import MAX_BUDGET

DEFAULT_STEPS = [Step("prefill", 4096), Step("decode", 16)]
_TOKENS, _DEVICES = click.IntRange(1, 2**20), click.IntRange(1, 4096)


@click.command("model")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--chip", "chips", multiple=True, default=["A2"], show_default=True, help="Repeat it for several.")
@click.option("--dtype", "dtypes", multiple=True, help="Repeat it for several.  [default: the model's 16-bit type]")
@click.option("--prefill", multiple=True, type=_TOKENS, metavar="TOKENS", help="A prompt's length.  [default: 4096]")
@click.option("--decode", multiple=True, type=_TOKENS, metavar="TOKENS", help="Sequences in a step.  [default: 16]")
@click.option("--tp", type=_DEVICES, default=1, metavar="N", help="Tensor parallelism.")
@click.option("--ep", type=_DEVICES, default=1, metavar="N", help="Expert parallelism.")
@click.option("--routing", type=click.Path(path_type=Path), help="A file of rows per expert.  [default: even]")
@click.option("--weights", type=click.Choice(["ND", "NZ"], case_sensitive=False), default="ND", help="Their format.")
@click.option("--tune", is_flag=True, help="Also search each matmul's schedule, and show the gain.")
@click.option("--budget", type=click.IntRange(1, MAX_BUDGET), default=TUNING_BUDGET, show_default=True, metavar="N",
              help="Candidates for each matmul under --tune.")  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="One JSON object a matmul on stdout, and nothing else.")
@exact_option
@worker_options
def command(
    config: Path,
    chips: tuple[str, ...],
    dtypes: tuple[str, ...],
    prefill: tuple[int, ...],
    decode: tuple[int, ...],
    tp: int,
    ep: int,
    routing: Path | None,
    weights: str,
    tune: bool,
    budget: int,
    as_json: bool,
    exact: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Time every matmul of a language model, from its Hugging Face config.json."""
    model = read_config(config)
    layout = Layout(tp, ep, read_routing(routing) if routing else None)
    steps = [*(Step("prefill", tokens) for tokens in prefill), *(Step("decode", tokens) for tokens in decode)]
    targets = [
        Target(chip, dtype, weights == "NZ")
        for chip in map(load_chip, chips)
        for dtype in [dtype_named(name) for name in dtypes] or [native_dtype(model, chip)]
    ]
    with workers(jobs, scheduler) as pool, progress("timing") as report:
        steps = list(dict.fromkeys(steps)) or DEFAULT_STEPS
        reports = estimate_model(model, steps, targets, layout, pool, budget if tune else None, report, exact)
    if as_json:
        click.echo("\n".join(map(json.dumps, model_records(reports))))
    else:
        click.echo(model_text(model, layout, reports, tune))
    if refusals(reports):
        sys.exit(BAD_INPUT)
