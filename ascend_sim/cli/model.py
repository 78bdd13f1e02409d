"""`ascend-sim model`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import BAD_INPUT
from ascend_sim.cli.options import exact_option, worker_options
from ascend_sim.cli.progress import progress
from ascend_sim.cli.scenarios import chip_and_set_options
from ascend_sim.errors import SimError
from ascend_sim.studies.model.estimate import TUNING_BUDGET
from ascend_sim.studies.model.outcome import DEFAULT_INPUT, DEFAULT_OUTPUT, model
from ascend_sim.studies.model.quantisation import SCHEMES


@click.command("model")
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--input", type=int, metavar="TOKENS", help=f"A request's prompt.  [default: {DEFAULT_INPUT}]")
@click.option("--output", type=int, metavar="TOKENS", help=f"What a request generates.  [default: {DEFAULT_OUTPUT}]")
@click.option("--batch", multiple=True, metavar="B[,B]", help="Requests that are served together.  [default: 1]")
@click.option("--quant", multiple=True, metavar="Q[,Q]", help=f"none, {', '.join(SCHEMES)}.")
@chip_and_set_options("Change the chip, as in chip.dram_gbps=800 or chip.l2_bytes=50%.")
@click.option("--dtype", multiple=True, metavar="TYPE", help="Repeat for several.  [default: the model's 16-bit type]")
@click.option("--prefill", multiple=True, type=int, metavar="TOKENS", help="Only the matmuls of so long a prompt.")
@click.option("--decode", multiple=True, type=int, metavar="TOKENS", help="Only the matmuls of so many sequences.")
@click.option("--tp", type=int, default=1, metavar="N", help="Tensor parallelism.")
@click.option("--ep", type=int, default=1, metavar="N", help="Expert parallelism.")
@click.option("--routing", type=click.Path(path_type=Path), help="`even`, or a file of rows per expert.")
@click.option(
    "--weights",
    type=click.Choice(["ND", "NZ"], case_sensitive=False),
    help="Their format.  [default: ND, but NZ in whole steps with int8 activations]",
)
@click.option("--tune", is_flag=True, help="Also search each matmul's schedule, and show the gain.")
@click.option(
    "--budget", default=TUNING_BUDGET, show_default=True, metavar="N", help="Candidates for each under --tune."
)
@click.option("--json", "as_json", is_flag=True, help="One JSON object a row on stdout, and nothing else.")
@exact_option
@worker_options
def command(as_json: bool, chips: tuple[str, ...], settings: dict[str, Any], **options: Any) -> None:
    """Time a language model, from its Hugging Face config.json or the folder that holds it.

    With --input, --output or --batch: time to first token, time per output token, and whether it fits. Without
    them: each matmul, by default of --prefill 4096 and --decode 16. The default chip is A2.
    """
    for key in ("batch", "quant"):
        options[key] = [each.strip() for given in options[key] for each in given.split(",")]
    if not options["config"].exists() and options["config"].suffix.lower() != ".json":
        raise SimError(f"{options['config']}: no such file or folder; download the model's config.json, and name that")
    with progress("timing") as report:
        outcome = model(chip=chips, changes=settings, on_progress=report, **options)
    click.echo("\n".join(map(json.dumps, outcome.rows)) if as_json else outcome)
    if any("error" in row for row in outcome.rows):
        sys.exit(BAD_INPUT)
