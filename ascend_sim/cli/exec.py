"""`ascend-sim exec`."""

import os
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence, Sized
from contextlib import chdir, contextmanager, nullcontext, redirect_stdout
from pathlib import Path
from typing import Literal

import click

from ascend_sim.cli import FAILED
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.inputs.guard import script_inputs

_OURS = str(Path(__file__).parents[1]) + os.sep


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


def _traceback(error: BaseException) -> str:
    """As Python would print it, less the simulator's own frames."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [each for each in report.stack if not each.filename.startswith((_OURS, "<frozen runpy"))]
    return "".join(report.format())


def _run_tests(script: Path, arguments: Sequence[str]) -> bool:
    import pytest

    click.echo(f"note: {script} launched no kernel by itself, so pytest runs its tests", err=True)
    return pytest.main([str(script), "-q", "-p", "no:cacheprovider", *arguments]) == pytest.ExitCode.OK


def _run_script(script: Path, arguments: Sequence[str], results: Sized) -> bool:
    """Whether it ended well."""
    before = sys.argv, sys.path
    sys.argv, sys.path = [str(script), *arguments], [str(script.resolve().parent), *sys.path]
    try:
        with chdir("."):  # back again afterwards, where the output files belong
            names = runpy.run_path(str(script.absolute()), run_name="__main__")
            if not results and any(name.startswith(("test_", "Test")) and callable(names[name]) for name in names):
                return _run_tests(script, arguments)
    except SystemExit as stop:
        if stop.code:
            click.echo(f"{script} exited with: {stop.code}", err=True)
        return not stop.code
    except Exception as error:
        click.echo(_traceback(error), err=True, nl=False)
        return False
    finally:
        sys.argv, sys.path = before
    return True


@click.command()
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]", type=click.UNPROCESSED)
@click.option("--chip", help="A family, a SoC or a chip file. It wins over the script's set_platform.  [default: A2]")
@click.option("--hazards/--no-hazards", default=True, help="Look for races and unwritten reads.  [default: on]")
@click.option("--numerics/--no-numerics", default=True, help="Compute the outputs.  [default: on]")
@click.option(
    "--overflow", type=click.Choice(["saturate", "inf"]), default="saturate", help="What a float out of range becomes."
)
@output_options
def command(
    script: Path,
    arguments: Sequence[str],
    chip: str | None,
    hazards: bool,
    numerics: bool,
    overflow: Literal["saturate", "inf"],
    outputs: Outputs,
) -> None:
    """Run a pyasc program on the simulator.

    `import asc` is bound to the simulator for this run, and each launch gives one result. ARGS go to the script.
    A file of tests that launches nothing by itself is run by pytest.
    """
    from ascend_sim.asc.binding import bound_as_asc
    from ascend_sim.asc.session import simulate

    with (
        simulate(chip, numerics=numerics, exact=outputs.exact, hazards=hazards, overflow=overflow) as simulation,
        bound_as_asc(),
        script_inputs(script, arguments),
        _output_to_stderr() if outputs.json else nullcontext(),
    ):
        ended_well = _run_script(script, arguments, simulation.results)
    outputs.reserve(simulation.results)
    if ended_well and not simulation.results:
        click.echo(f"note: {script} launched no kernel, other than under its own asc.simulate", err=True)
    sys.exit(max(present(simulation.results, outputs, as_table=False), FAILED * (not ended_well)))
