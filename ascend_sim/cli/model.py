"""`ascend-sim model`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import BAD_INPUT
from ascend_sim.cli.options import exact_option, worker_options
from ascend_sim.cli.progress import progress
from ascend_sim.studies.model.estimate import TUNING_BUDGET
from ascend_sim.studies.model.outcome import model


@click.command("model")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--chip", multiple=True, default=["A2"], show_default=True, help="Repeat it for several.")
@click.option("--dtype", multiple=True, help="Repeat it for several.  [default: the model's 16-bit type]")
@click.option("--prefill", multiple=True, type=int, metavar="TOKENS", help="A prompt's length.  [default: 4096]")
@click.option("--decode", multiple=True, type=int, metavar="TOKENS", help="Sequences in a step.  [default: 16]")
@click.option("--tp", type=int, default=1, metavar="N", help="Tensor parallelism.")
@click.option("--ep", type=int, default=1, metavar="N", help="Expert parallelism.")
@click.option("--routing", type=click.Path(path_type=Path), help="A file of rows per expert.  [default: even]")
@click.option("--weights", type=click.Choice(["ND", "NZ"], case_sensitive=False), default="ND", help="Their format.")
@click.option("--tune", is_flag=True, help="Also search each matmul's schedule, and show the gain.")
@click.option(
    "--budget", default=TUNING_BUDGET, show_default=True, metavar="N", help="Candidates for each under --tune."
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a matmul on stdout, and nothing else.")
@exact_option
@worker_options
def command(as_json: bool, **options: Any) -> None:
    """Time every matmul of a language model, from its Hugging Face config.json."""
    with progress("timing") as report:
        outcome = model(on_progress=report, **options)
    click.echo("\n".join(map(json.dumps, outcome.rows)) if as_json else outcome)
    if any("error" in row for row in outcome.rows):
        sys.exit(BAD_INPUT)
