"""`ascend-sim sweep`."""

import json
import sys
from pathlib import Path

import click

from ascend_sim.cli import BAD_INPUT, tell
from ascend_sim.cli.options import OutputPath, exact_option, value_lists, worker_options
from ascend_sim.cli.programs import ProgramCommand, ProgramOptions, program_options, read_one
from ascend_sim.cli.progress import progress, show_note
from ascend_sim.studies.pool import workers
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.sweep.grid import read_sweep
from ascend_sim.studies.sweep.outcome import run_sweep
from ascend_sim.studies.sweep.plot import SweepPlot
from ascend_sim.studies.sweep.programs import ProgramSweep
from ascend_sim.studies.sweep.view import SweepTable
from ascend_sim.views.selection import PICTURES
from ascend_sim.views.text import as_text


@click.command("sweep", cls=ProgramCommand)
@click.argument("files", nargs=-1, metavar="[FILE...] [-- ARGS]")
@click.option("--grid", multiple=True, metavar="KEY=VALUES", help="An axis: m=1..4096:x2, chip.l2_bytes=100%,50%.")
@click.option("--chip", "chips", multiple=True, metavar="CHIP", help="Replaces the file's; repeat it for several.")
@click.option("--out", "-o", type=OutputPath(".csv", ".jsonl"), help="A .csv or .jsonl file to write, or to resume.")
@click.option("--plot", type=OutputPath(*PICTURES), help="A .png, .svg or .pdf file to draw.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a point on stdout, and nothing else.")
@exact_option
@program_options
@worker_options
def command(
    files: tuple[str, ...],
    for_program: ProgramOptions,
    grid: tuple[str, ...],
    chips: tuple[str, ...],
    out: Path | None,
    plot: Path | None,
    as_json: bool,
    exact: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Run a grid of scenarios, and mark the cliffs with their cause.

    An axis with one value changes that key for every point, as --set does elsewhere.

    FILE may be a script, FILE.py:FUNCTION or C++ sources, which are run. Their axes are defines.NAME, args, or the
    function's arguments.
    """
    given, axes = read_one(files, for_program), value_lists(grid, "--grid")
    sweep = ProgramSweep(given, axes, chips) if isinstance(given, ProgramCall) else read_sweep(given, axes, chips)
    table = SweepTable(sweep, alone=not (out or plot or as_json))
    picture = SweepPlot(sweep) if plot else None
    try:
        with workers(jobs, scheduler, isinstance(given, ProgramCall)) as pool, progress("sweeping") as report:
            for done, row in enumerate(run_sweep(sweep, pool, out, exact, show_note), start=1):
                table.add(row)
                if picture:
                    picture.add(row)
                if as_json:
                    click.echo(json.dumps(row))
                report(done, sweep.size)
    except KeyboardInterrupt:
        if out:
            tell(f"\n{out} holds the points so far; the same command carries on from there")
        raise
    if not as_json:
        click.echo(as_text(table.sections()))
    if table.refused == sweep.size:
        sys.exit(BAD_INPUT)
    if picture and plot:
        from ascend_sim.views.pictures import save_picture

        save_picture(picture.figure(), plot)
