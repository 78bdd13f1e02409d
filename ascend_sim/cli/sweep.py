"""`ascend-sim sweep`."""

import json
import sys
from pathlib import Path

import click

from ascend_sim.cli import BAD_INPUT
from ascend_sim.cli.options import PICTURES, OutputPath, exact_option, value_lists, worker_options
from ascend_sim.cli.progress import progress
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import is_chip_file
from ascend_sim.inputs.files import read_records
from ascend_sim.studies.pool import workers
from ascend_sim.studies.sweep.grid import Sweep
from ascend_sim.studies.sweep.plot import SweepPlot
from ascend_sim.studies.sweep.run import run_sweep
from ascend_sim.studies.sweep.view import SweepTable


@click.command("sweep")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@click.option("--grid", multiple=True, metavar="KEY=VALUES", help="An axis: m=1..4096:x2, chip.l2_bytes=100%,50%.")
@click.option("--chip", "chips", multiple=True, metavar="CHIP", help="Replaces the file's; repeat it for several.")
@click.option("--out", "-o", type=OutputPath(".csv", ".jsonl"), help="A .csv or .jsonl file to write, or to resume.")
@click.option("--plot", type=OutputPath(*PICTURES), help="A .png, .svg or .pdf file to draw.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a point on stdout, and nothing else.")
@exact_option
@worker_options
def command(
    file: Path | None,
    grid: tuple[str, ...],
    chips: tuple[str, ...],
    out: Path | None,
    plot: Path | None,
    as_json: bool,
    exact: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Run a grid of scenarios, and mark the cliffs with their cause."""
    record, *others = read_records(file) if file else [{}]
    if others:
        raise SimError(f"{file}: holds {1 + len(others)} scenarios, and a sweep takes one; make them cases of its grid")
    axes = value_lists(grid, "--grid")
    if chips:
        axes["chip"] = [str(Path(chip).expanduser().resolve()) if is_chip_file(chip) else chip for chip in chips]
    sweep = Sweep(record, file.parent if file else Path(), axes)
    table = SweepTable(sweep.axes, sweep.size, alone=not (out or plot or as_json))
    picture = SweepPlot(plot, sweep.axes, sweep.size, sweep.base.get("name") or "sweep") if plot else None
    try:
        with workers(jobs, scheduler) as pool, progress("sweeping") as report:
            for done, row in enumerate(run_sweep(sweep, pool, out, exact), start=1):
                table.add(row)
                if picture:
                    picture.add(row)
                if as_json:
                    click.echo(json.dumps(row))
                report(done, sweep.size)
    except KeyboardInterrupt:
        if out:
            click.echo(f"\n{out} holds the points so far; the same command carries on from there", err=True)
        raise
    if not as_json:
        click.echo(table.text())
    if table.refused == sweep.size:
        sys.exit(BAD_INPUT)
    if picture:
        picture.save()
