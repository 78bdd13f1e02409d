"""The options of commands that take scenarios, and running those with progress shown."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from ascend_sim.cli.options import Decorator, together
from ascend_sim.cli.progress import progress
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.files import parse_yaml
from ascend_sim.runner.result import Result
from ascend_sim.studies.running import AnyRun, run_or_refuse
from ascend_sim.studies.scenarios import Overrides, dotted_overrides


def parse_value(text: str, option: str) -> Any:
    return next(iter(parse_yaml(text, option)), None)


def _settings(context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> Overrides:
    changes = []
    for pair in pairs:
        key, _, text = pair.partition("=")
        if not text.strip() or not all(map(str.strip, key.split("."))):
            raise click.BadParameter(f"{pair[:60]!r} is not key=value; write it as in chip.dram_gbps=800")
        changes.append((key, parse_value(text, f"--set {key}")))
    return dotted_overrides(changes)


dtype_option = click.option(
    "--dtype", metavar="TYPE", help="The input type, for a CANN log or a table that states none."
)


def chip_and_set_options(set_help: str) -> Decorator:
    """Adds `chips` and `settings`."""
    return together(
        click.option(
            "--chip", "chips", multiple=True, metavar="CHIP", help="A family, SoC or chip file. Repeat for several."
        ),
        click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", callback=_settings, help=set_help),
    )


scenario_options = together(
    chip_and_set_options("Change any key, as in schedule.base_k=128, chip.dram_gbps=800 or chip.l2_bytes=50%."),
    click.option("--check", is_flag=True, help="Also compute the output and check it."),
)


def run_each(runs: Sequence[AnyRun], check: bool, exact: bool) -> Iterator[Result | Refused]:
    for number, run in enumerate(runs, start=1):
        with progress(f"simulating {number} of {len(runs)}" if len(runs) > 1 else "simulating"):
            outcome = run_or_refuse(run, check, exact)
        yield outcome
