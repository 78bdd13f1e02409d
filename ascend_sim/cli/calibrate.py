"""`ascend-sim calibrate`."""

from pathlib import Path

import click

from ascend_sim.cli.options import OutputPath, exact_option, worker_options
from ascend_sim.cli.progress import progress
from ascend_sim.cli.scenarios import read_scenarios
from ascend_sim.cli.validate import show_skipped
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.inputs.files import whole_file
from ascend_sim.studies.pool import workers
from ascend_sim.studies.validate.errors import estimate_all, summarise, with_measurements
from ascend_sim.studies.validate.view import report_lines
from ascend_sim.views.text import table


@click.command()
@click.argument("files", nargs=-1, required=True, type=Path)
@click.option("--chip", help="The chip to start from, for every run; a profiler CSV needs it.")
@click.option("--family", metavar="CHIP", help="Use only the runs on chips of this one's architecture.")
@click.option(
    "--output",
    type=OutputPath(".yaml", ".yml"),
    default="calibrated.yaml",
    show_default=True,
    help="The new chip file.",
)
@click.option("--rounds", type=click.IntRange(1, 20), default=3, show_default=True, help="Rounds of the fit.")
@exact_option
@worker_options
def command(
    files: tuple[Path, ...],
    chip: str | None,
    family: str | None,
    output: Path,
    rounds: int,
    exact: bool,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Fit a chip's constants to measured times, and write a new chip file."""
    from ascend_sim.studies.calibrate.fit import calibrate
    from ascend_sim.studies.calibrate.view import calibrated_yaml

    if output.exists():
        raise SimError(f"--output: {output} exists, and calibrate overwrites nothing; name a new file")
    scenarios, skipped = with_measurements(read_scenarios(files, [chip] if chip else [], None, {}))
    if family and not (scenarios := [each for each in scenarios if each.chip.arch == load_chip(family).arch]):
        raise SimError(f"--family: no run is on a chip like {family}; name the family of the runs")
    with whole_file(output) as scratch, workers(jobs, scheduler) as pool:
        scratch.touch()  # an unwritable place fails now, not after the fit
        with progress("estimating") as on_progress:
            before, refused = estimate_all(scenarios, pool, on_progress, exact)
        show_skipped(skipped + refused)
        with progress("fitting") as on_progress:
            found = calibrate([run.scenario for run in before], pool, rounds, on_progress, exact)
        scratch.write_text(calibrated_yaml(found), encoding="utf-8")
    changes = [[key, f"{found.before[key]:g}", f"{value:g}"] for key, value in found.values.items()]
    lines = [*table(("constant", ">was", ">now"), changes), ""]
    for title, runs in (("before the fit", before), ("on the fitted runs", found.fitted)):
        error = summarise(runs).rows[0].error
        lines.append(f"{title}: median error {error.median:.1f}%, p90 {error.p90:.1f}%")
    if found.left_out:
        lines += ["on shapes left out of the fit:", "", *report_lines(summarise(found.left_out), found.left_out)]
    else:
        lines.append("all runs are of one shape or fold, so none could be left out; the chip counts as uncalibrated")
    click.echo("\n".join([*lines, "", f"wrote {output}; pass it to --chip"]))
