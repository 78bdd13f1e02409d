"""`ascend-sim exec`."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import FAILED
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.studies.script import run_script


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Also that of the script's C extensions and child processes."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


@click.command()
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]", type=click.UNPROCESSED)
@click.option("--chip", help="A family, a SoC or a chip file. It wins over the script's set_platform.  [default: A2]")
@click.option("--hazards/--no-hazards", default=True, help="Look for races and unwritten reads.  [default: on]")
@click.option("--numerics/--no-numerics", default=True, help="Compute the outputs.  [default: on]")
@click.option(
    "--overflow",
    type=click.Choice(["saturate", "inf"]),
    help="What a float out of range becomes.  [default: the chip's own mode]",
)
@output_options
def command(script: Path, arguments: Sequence[str], outputs: Outputs, **settings: Any) -> None:
    """Run a pyasc program on the simulator.

    `import asc` is bound to the simulator for this run, and each launch gives one result. ARGS go to the script.
    A file of tests that launches nothing by itself is run by pytest.
    """
    from ascend_sim.asc.binding import bound_as_asc
    from ascend_sim.asc.session import simulate

    with (
        simulate(exact=outputs.exact, **settings) as simulation,
        bound_as_asc(),
        _output_to_stderr() if outputs.json else nullcontext(),
    ):
        ended_well = run_script(script, arguments, simulation.results)
    outputs.reserve(simulation.results)
    if ended_well and not simulation.results:
        click.echo(f"note: {script} launched no kernel, other than under its own asc.simulate", err=True)
    sys.exit(max(present(simulation.results, outputs, as_table=False), 0 if ended_well else FAILED))
