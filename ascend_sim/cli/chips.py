"""`ascend-sim chips`."""

import json
from pathlib import Path

import click

from ascend_sim.cli import tell
from ascend_sim.cli.options import OutputPath
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import family_chips
from ascend_sim.inputs.files import write_text
from ascend_sim.studies.chips.outcome import chips
from ascend_sim.studies.chips.view import chip_fields, chip_yaml


@click.command()
@click.argument("chip", required=False)
@click.option("--copy", type=OutputPath(".yaml", ".yml"), help="Write CHIP to a new file, to edit and pass to --chip.")
@click.option("--all", "every_soc", is_flag=True, help="List every SoC, not one for each family.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a SoC.")
def command(chip: str | None, copy: Path | None, every_soc: bool, as_json: bool) -> None:
    """List the chips and how well each is calibrated.

    With CHIP, print every field of that one as YAML.
    """
    listed = chips(chip) if chip else chips() if every_soc or as_json else chips(*family_chips())
    if copy:
        if not chip:
            raise SimError("--copy: name the chip to copy, as in `ascend-sim chips 910B3 --copy mine.yaml`")
        if copy.exists():
            raise SimError(f"--copy: {copy} exists, and chips overwrites nothing; name a new file")
        write_text(copy, chip_yaml(listed[0]))
        tell(f"wrote {copy}; edit it, then pass --chip {copy}")
    elif as_json:
        click.echo("\n".join(json.dumps(chip_fields(each)) for each in listed))
    elif chip:
        click.echo(chip_yaml(listed[0]).rstrip())
    else:
        click.echo(listed)
        if not every_soc:
            tell("A family's name stands for the SoC shown; --all lists every SoC.")
