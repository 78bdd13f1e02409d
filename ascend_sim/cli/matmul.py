"""`ascend-sim matmul`."""

import sys
from collections.abc import Sequence
from typing import Any, get_args

import click

from ascend_sim.cli.run import run_and_present, run_options
from ascend_sim.cli.scenarios import parse_value
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.matmul.workload import Stage
from ascend_sim.studies.scenarios import Overrides, read_scenarios


@click.command()
@click.argument("m", type=int)
@click.argument("n", type=int)
@click.argument("k", type=int)
@click.option("--dtype", default="float16", show_default=True, metavar="TYPE", help="The type of A and B.")
@click.option("--b-dtype", metavar="TYPE", help="The type of B, if it differs.")
@click.option("--c-dtype", "--out-dtype", metavar="TYPE", help="The type of C.  [default: float32, or int32]")
@click.option("--transpose-a", is_flag=True, help="A is stored K x M.")
@click.option("--transpose-b", is_flag=True, help="B is stored N x K, as a linear layer's weights are.")
@click.option("--nz", multiple=True, type=click.Choice("abc", case_sensitive=False), help="This matrix is stored NZ.")
@click.option("--bias", is_flag=True, help="Add a bias of the accumulator's type.")
@click.option("--epilogue", metavar="STAGE[,STAGE]", help=f"Vector work on C: {', '.join(get_args(Stage))}.")
@click.option("--cache", default="cold", show_default=True, help="What starts in L2: cold, warm, warm_a or dirty.")
@click.option(
    "--schedule", default="library", show_default=True, help="library, best, or a mapping such as '{template: mdl}'."
)
@run_options
def command(
    m: int,
    n: int,
    k: int,
    dtype: str,
    b_dtype: str | None,
    c_dtype: str | None,
    transpose_a: bool,
    transpose_b: bool,
    nz: Sequence[str],
    bias: bool,
    epilogue: str | None,
    cache: str,
    schedule: str,
    chips: Sequence[str],
    settings: Overrides,
    **options: Any,
) -> None:
    """Estimate one M x N x K matmul, with no file."""
    record: dict[str, Any] = {
        "m": m,
        "n": n,
        "k": k,
        "a": {"dtype": dtype, "transposed": transpose_a},
        "b": {"dtype": b_dtype or dtype, "transposed": transpose_b},
        "c": {"dtype": c_dtype},
        "bias": {} if bias else None,
        "epilogue": [each.strip() for each in epilogue.split(",")] if epilogue else [],
        "cache": cache,
        "schedule": parse_value(schedule, "--schedule"),
    }
    for name in nz:
        record[name]["format"] = "NZ"
    scenarios = [
        each._replace(name=f"{m}x{n}x{k} {dtype}") if isinstance(each, Refused) else each
        for each in read_scenarios([record], chips, settings=settings)
    ]
    sys.exit(run_and_present(scenarios, **options))
