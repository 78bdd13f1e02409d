"""`ascend-sim claims`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from ascend_sim.cli import BAD_INPUT, FAILED
from ascend_sim.cli.options import OutputPath, exact_option
from ascend_sim.cli.progress import progress
from ascend_sim.errors import SimError
from ascend_sim.studies.claims.verdicts import check_claims
from ascend_sim.studies.claims.view import claim_sections, write_junit
from ascend_sim.views.text import as_text


@click.command("claims")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--chip", help="Only the claims stated for this chip, or for the one this chip file extends; run on it.")
@click.option(
    "--only", multiple=True, metavar="TEXT", help="Only the claims whose name contains TEXT. May be repeated."
)
@click.option("--all", "every_case", is_flag=True, help="A row for every case, not one for each claim and chip.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a case.")
@click.option("--junit", type=OutputPath(), help="Also write JUnit XML to this file.")
@exact_option
def command(files: tuple[Path, ...], every_case: bool, as_json: bool, junit: Path | None, **options: Any) -> None:
    """Check performance claims; the built-in ones with no file.

    A claim that names a kernel runs that program.
    """
    if junit and junit.suffix.lower() != ".xml" and junit.exists():
        raise SimError(f"--junit: {junit} exists and is not an .xml file; name the report to write, such as claims.xml")
    with progress("claims") as report:
        verdicts = check_claims(*files, on_progress=report, **options)
    if junit:
        write_junit(verdicts, junit)
    as_objects = (json.dumps(verdict.as_dict(), default=str) for verdict in verdicts)
    click.echo("\n".join(as_objects) if as_json else as_text(claim_sections(verdicts, every_case)))
    statuses = {verdict.status for verdict in verdicts}
    sys.exit(BAD_INPUT if "error" in statuses else FAILED if "fails" in statuses else 0)
