"""`ascend-sim calibrate`."""

from pathlib import Path

import click

from ascend_sim.cli.options import OutputPath, exact_option, worker_options
from ascend_sim.cli.progress import progress, show_note
from ascend_sim.cli.validate import show_refused
from ascend_sim.errors import SimError
from ascend_sim.inputs.files import whole_file
from ascend_sim.inputs.schema import as_list
from ascend_sim.studies.pool import workers
from ascend_sim.studies.scenarios import read_scenarios
from ascend_sim.studies.validate.errors import estimate_all, with_measurements
from ascend_sim.views.text import as_text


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
    from ascend_sim.studies.calibrate.fit import calibrate, fittable, on_chips_like
    from ascend_sim.studies.calibrate.view import calibrated_yaml, calibration_sections

    if output.exists():
        raise SimError(f"--output: {output} exists, and calibrate overwrites nothing; name a new file")
    scenarios, unusable = with_measurements([*map(fittable, read_scenarios(files, as_list(chip), on_note=show_note))])
    scenarios = on_chips_like(family, scenarios) if family else scenarios
    with whole_file(output) as scratch, workers(jobs, scheduler) as pool:
        scratch.touch()  # an unwritable place fails now, not after the fit
        with progress("estimating") as on_progress:
            before, refused = estimate_all(scenarios, pool, on_progress, exact)
        show_refused(unusable + refused)
        with progress("fitting") as on_progress:
            found = calibrate([run.scenario for run in before], pool, rounds, on_progress, exact)
        scratch.write_text(calibrated_yaml(found), encoding="utf-8")
    click.echo(as_text([*calibration_sections(found, before), "", f"wrote {output}; pass it to --chip"]))
