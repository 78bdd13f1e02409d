"""From command-line arguments to scenarios and their results: `--chip`, `--set` and `--check`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from ascend_sim.cli.progress import progress
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.importers.sources import Refused, Source, read_source
from ascend_sim.inputs.files import parse_yaml
from ascend_sim.inputs.schema import convert, fold, lookup, overlay
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import Scenario, parse_scenario
from ascend_sim.runner.result import Result
from ascend_sim.studies.overrides import laid_over, nested, with_shares_of
from ascend_sim.studies.running import run_one
from ascend_sim.views.text import printable

Settings = dict[Any, Any]
_SIZE_PREFIXES = ("singlecore", "base", "depth", "step", "db", "l0", "l1tile", "l1a", "l1b", "splitk", "scalek")


def parse_value(text: str, option: str) -> Any:
    return next(iter(parse_yaml(text, option)), None)


def _settings(context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> Settings:
    settings: Settings = {}
    for pair in pairs:
        key, _, text = pair.partition("=")
        names = [name.strip() for name in key.split(".")]
        if not text.strip() or not all(names):
            raise click.BadParameter(f"{pair[:60]!r} is not key=value; write it as in chip.dram_gbps=800")
        settings = laid_over(settings, nested(names, parse_value(text, f"--set {key}")))
    return settings


def scenario_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the parameters `chips`, `settings` and `check`."""
    options = (
        click.option(
            "--chip", "chips", multiple=True, metavar="CHIP", help="A family, SoC or chip file. Repeat for several."
        ),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="KEY=VALUE",
            callback=_settings,
            help="Change any scenario key, as in schedule.base_k=128, chip.dram_gbps=800 or chip.l2_bytes=50%.",
        ),
        click.option("--check", is_flag=True, help="Also compute C from seeded inputs and check it."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def _from_library(record: Settings, changes: Mapping[Any, Any], folder: Path, chip: Any) -> Settings:
    """What the library would pick, to lay `changes` over. Setting one size leaves the other sizes open."""
    schedule = make_plan(parse_scenario(record, folder, chip)).tiling.as_mapping()
    if any(fold(key).startswith(_SIZE_PREFIXES) for key in changes):
        return {key: value for key, value in schedule.items() if not fold(key).startswith(_SIZE_PREFIXES)}
    return schedule


def _changed(record: Mapping[Any, Any], folder: Path, chip: Any, settings: Settings) -> Scenario:
    if hardware := convert(laid_over({"chip": {}}, settings)["chip"] or {}, dict[str, Any], "--set chip"):
        named = lookup(hardware, "extends") or chip
        own = load_chip(named) if named else load_chip(lookup(record, "chip") or "A2", folder)
        chip = load_chip(overlay(with_shares_of(own, hardware), {"extends": own}))
    changes = lookup(settings, "schedule")
    changed = laid_over(record, {key: value for key, value in settings.items() if fold(key) != "schedule"})
    if isinstance(changes, Mapping) and fold(lookup(record, "schedule") or "library") == "library":
        changes = overlay(_from_library(changed, changes, folder, chip), changes)
    return parse_scenario(changed if changes is None else overlay(changed, {"schedule": changes}), folder, chip)


def _on_its_own_chip(record: Any, folder: Path, scenario: Scenario) -> bool:
    try:
        return load_chip(lookup(record, "chip") or scenario.chip, folder).soc == scenario.chip.soc
    except SimError:
        return False


def scenarios_of(source: Source, chip: Any, settings: Settings) -> list[Scenario | Refused]:
    """A measurement holds only for the scenario as it was measured, so another SoC or a `--set` drops it."""
    found = []
    for record, scenario in zip(source.records, source.scenarios(chip)):
        if isinstance(record, Mapping) and lookup(record, "grid"):
            scenario = Refused(scenario.name, "grid: a scenario with a grid is a sweep; run it with `ascend-sim sweep`")
        elif settings and isinstance(record, Mapping):
            try:
                scenario = _changed(record, source.folder, chip, settings)
            except SimError as error:
                scenario = Refused(scenario.name, str(error))
        if isinstance(scenario, Scenario) and scenario.measured and not lookup(settings, "measured"):
            holds = not settings and _on_its_own_chip(record, source.folder, scenario)
            scenario = scenario if holds else replace(scenario, measured=None)
        found.append(scenario)
    return found


def each_chip(chips: Sequence[str]) -> Sequence[str | None]:
    """None stands for a scenario's own. An unknown chip is refused here, once, and not for every scenario."""
    for chip in chips:
        load_chip(chip)
    return chips or [None]


def read_scenarios(
    paths: Sequence[Path], chips: Sequence[str], dtype: str | None, settings: Settings
) -> list[Scenario | Refused]:
    """In the files' order, each scenario on every chip before the next."""
    found: list[Scenario | Refused] = []
    for path in paths:
        sources = [(read_source(path, chip, dtype), chip) for chip in each_chip(chips)]
        for note in dict.fromkeys(note for source, _ in sources for note in source.notes):
            click.echo(f"note: {printable(note)}", err=True)
        columns = [scenarios_of(source, chip, settings) for source, chip in sources]
        found += [column[row] for row in range(max(map(len, columns))) for column in columns if row < len(column)]
    return found


def run_each(scenarios: Sequence[Scenario | Refused], check: bool, exact: bool) -> Iterator[Result | Refused]:
    for done, scenario in enumerate(scenarios):
        if isinstance(scenario, Refused):
            yield scenario
            continue
        outcome: Result | Refused
        with progress("simulating" + f" {done + 1} of {len(scenarios)}" * (len(scenarios) > 1)):
            try:
                outcome = run_one(scenario, check=check, exact=exact)
            except SimError as error:
                outcome = Refused(scenario.name, str(error))
        yield outcome
