"""`ascend-sim exec`."""

import os
import sys
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager, nullcontext, redirect_stdout
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import FAILED
from ascend_sim.cli.outputs import Outputs, output_options, present
from ascend_sim.cpp.sources import SUFFIXES, Sources
from ascend_sim.errors import SimError
from ascend_sim.inputs.guard import note_input

_PASSED_ON = "arguments after --"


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


class _Exec(click.Command):
    """What follows `--` is the program's, even if it looks like a source."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_PASSED_ON] = len(args) - args.index("--") - 1 if "--" in args else 0
        return super().parse_args(ctx, args)


def _run_python(script: Path, arguments: Sequence[str], results: Sized) -> bool:
    from ascend_sim.asc.binding import bound_as_asc
    from ascend_sim.studies.script import run_script

    with bound_as_asc():
        return run_script(script, arguments, results)


def _run_cpp(
    words: Sequence[str], own: int, include: Sequence[Path], define: Sequence[str], launches: int | None, **options: Any
) -> bool:
    """The first `own` of `words` may be sources, and the rest are arguments."""
    from ascend_sim.asc.session import current_simulation
    from ascend_sim.cpp.program import LoadedProgram

    files = list(takewhile(_is_cpp, words[: max(own, 1)]))
    defines = {name: value if equals else None for name, equals, value in (each.partition("=") for each in define)}
    for each in words:
        note_input(Path(each))
    program = LoadedProgram(Sources.checked(files, include, defines), current_simulation().chip, **options)
    if status := program.run_main(words[len(files) :], launches):
        click.echo(f"{files[0]} exited with status {status}", err=True)
    return not status


def _is_cpp(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


@click.command(cls=_Exec)
@click.argument("source", metavar="SOURCE...", type=click.Path(exists=True, dir_okay=False))
@click.argument("arguments", nargs=-1, metavar="[-- ARGS]", type=click.UNPROCESSED)
@click.option("--chip", help="A family, a SoC or a chip file. It wins over the script's set_platform.  [default: A2]")
@click.option("--hazards/--no-hazards", default=True, help="Look for races and unwritten reads.  [default: on]")
@click.option("--numerics/--no-numerics", default=True, help="Compute the outputs.  [default: on]")
@click.option(
    "--overflow",
    type=click.Choice(["saturate", "inf"]),
    help="What a float out of range becomes.  [default: the chip's own mode]",
)
@click.option("-I", "include", metavar="DIR", multiple=True, type=Path, help="C++: a folder to search for headers.")
@click.option("-D", "define", metavar="NAME[=VALUE]", multiple=True, help="C++: a macro to define.")
@click.option(
    "--timeout",
    "timeout_s",
    metavar="S",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="C++: the seconds that the program's own code may run for.  [default: 300]",
)
@click.option("--launches", metavar="N", type=click.IntRange(1), help="C++: stop after so many launches.")
@click.option("--no-auto-sync", is_flag=True, help="C++: build as with --cce-auto-sync=off.")
@output_options
def command(source: str, arguments: Sequence[str], outputs: Outputs, no_auto_sync: bool, **settings: Any) -> None:
    """Run a C++ or pyasc program on the simulator. Each launch gives one result, and ARGS go to the program.

    .asc and .cpp sources are built into one program, whose main runs in the current folder.

    For a Python script, `import asc` is bound to the simulator. A file of tests that launches nothing by itself is
    run by pytest.
    """
    from ascend_sim.asc.session import simulate

    cpp = {name: settings.pop(name) for name in ("include", "define", "launches", "timeout_s")}
    if not _is_cpp(source) and (no_auto_sync or any(cpp.values())):
        options = "-I, -D, --timeout, --launches and --no-auto-sync"
        raise SimError(f"{source} is taken for Python, and {options} are for C++ sources ({', '.join(SUFFIXES)})")
    with (
        simulate(exact=outputs.exact, **settings) as simulation,
        _output_to_stderr() if outputs.json else nullcontext(),
    ):
        if _is_cpp(source):
            own = 1 + len(arguments) - click.get_current_context().meta[_PASSED_ON]
            ended_well = _run_cpp([source, *arguments], own, auto_sync=not no_auto_sync, **cpp)
        else:
            ended_well = _run_python(Path(source), arguments, simulation.results)
    outputs.reserve(simulation.results)
    if ended_well and not simulation.results:
        aside = "" if _is_cpp(source) else ", other than under its own asc.simulate"
        click.echo(f"note: {source} launched no kernel{aside}", err=True)
    sys.exit(max(present(simulation.results, outputs, as_table=False), 0 if ended_well else FAILED))
