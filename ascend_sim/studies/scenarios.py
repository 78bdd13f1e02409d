"""From files and mappings to scenarios, on each chip asked for and with the keys that `--set` changes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from os import PathLike
from pathlib import Path
from typing import Any
from warnings import warn

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.importers.sources import Refused, ScenarioSource, read_source
from ascend_sim.inputs.schema import convert, fold, lookup, overlay
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.registry import parse_scenario, resolved_schedule
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.overrides import changed_chip, laid_over, nested
from ascend_sim.studies.programs.call import is_program

ScenarioSpec = BaseScenario | Mapping[str, Any] | str | PathLike[str]
Overrides = dict[Any, Any]
"""Some keys of a scenario, nested as in its file."""
OnNote = Callable[[str], None]
_SIZE_PREFIXES = ("singlecore", "base", "depth", "step", "db", "l0", "l1tile", "l1a", "l1b", "splitk", "scalek")


def library_start(scenario: BaseScenario, changes: Mapping[Any, Any]) -> Overrides:
    """What the library would pick, to lay `changes` over. Setting one size leaves the other sizes open."""
    if not isinstance(scenario, Scenario):
        return {}  # the other operators fill what is left open as the library would
    return with_sizes_open(resolved_schedule(scenario), changes)


def with_sizes_open(schedule: Overrides, changes: Mapping[Any, Any]) -> Overrides:
    """Without any of its sizes, if `changes` sets one."""
    if any(fold(key).startswith(_SIZE_PREFIXES) for key in changes):
        return {key: value for key, value in schedule.items() if not fold(key).startswith(_SIZE_PREFIXES)}
    return schedule


def _changed(record: Mapping[Any, Any], folder: Path, chip: Any, settings: Overrides) -> BaseScenario:
    if hardware := convert(laid_over({"chip": {}}, settings)["chip"] or {}, dict[str, Any], "--set chip"):
        named = lookup(hardware, "extends") or chip
        own = load_chip(named) if named else load_chip(lookup(record, "chip") or DEFAULT_CHIP, folder)
        chip = changed_chip(own, hardware)
    changes = lookup(settings, "schedule")
    changed = laid_over(record, {key: value for key, value in settings.items() if fold(key) != "schedule"})
    if isinstance(changes, Mapping) and fold(lookup(record, "schedule") or "library") == "library":
        changes = overlay(library_start(parse_scenario(changed, folder, chip), changes), changes)
    return parse_scenario(changed if changes is None else overlay(changed, {"schedule": changes}), folder, chip)


def _on_its_own_chip(record: Any, folder: Path, scenario: BaseScenario) -> bool:
    try:
        own = record.chip if isinstance(record, BaseScenario) else lookup(record, "chip")
        return load_chip(own or scenario.chip, folder).soc == scenario.chip.soc
    except SimError:
        return False


def scenarios_of(
    source: ScenarioSource, chip: Any, settings: Overrides, keep_measured: bool = False
) -> list[BaseScenario | Refused]:
    """A measurement holds only for the scenario as it was measured, so another SoC or a `--set` drops it."""
    found = []
    for record, scenario in zip(source.records, source.scenarios(chip)):
        if settings and isinstance(record, BaseScenario):
            raise SimError("changes: a scenario that is already checked cannot be changed; pass its mapping")
        if isinstance(record, Mapping) and lookup(record, "grid"):
            scenario = Refused(scenario.name, "grid: a scenario with a grid is a sweep; run it with `ascend-sim sweep`")
        elif settings and isinstance(record, Mapping):
            try:
                scenario = _changed(record, source.folder, chip, settings)
            except SimError as error:
                scenario = Refused(scenario.name, str(error))
        if isinstance(scenario, BaseScenario) and scenario.measured and not lookup(settings, "measured"):
            holds = keep_measured or (not settings and _on_its_own_chip(record, source.folder, scenario))
            scenario = scenario if holds else replace(scenario, measured=None)
        found.append(scenario)
    return found


def dotted_overrides(changes: Iterable[tuple[str, Any]]) -> Overrides:
    """From keys such as `chip.dram_gbps`, and their values."""
    return reduce(laid_over, (nested([name.strip() for name in key.split(".")], value) for key, value in changes), {})


def read_sources(
    spec: Any, chips: Sequence[ChipSpec], dtype: str | None, on_note: OnNote
) -> list[tuple[ScenarioSource, Chip | None]]:
    """One for each chip; None stands for a scenario's own. An unknown chip is refused once, not for every scenario."""
    loaded: list[Chip | None] = [*map(load_chip, chips)] or [None]
    if not isinstance(spec, str | PathLike):
        return [(ScenarioSource([spec], Path(), []), chip) for chip in loaded]
    if is_program(spec):
        raise SimError(f"{spec}: it is a program, not a scenario; run it with `ascend-sim exec`")
    sources = [(read_source(Path(spec), chip, dtype), chip) for chip in loaded]
    for note in dict.fromkeys(note for source, _ in sources for note in source.notes):
        on_note(note)
    return sources


def read_scenarios(
    specs: Sequence[ScenarioSpec],
    chips: Sequence[ChipSpec] = (),
    dtype: str | None = None,
    settings: Overrides | None = None,
    on_note: OnNote = warn,
    keep_measured: bool = False,
) -> list[BaseScenario | Refused]:
    """In order, each scenario on every chip before the next. `on_note` hears what an importer skipped or assumed."""
    found: list[BaseScenario | Refused] = []
    for spec in specs:
        columns = [
            scenarios_of(*each, settings or {}, keep_measured) for each in read_sources(spec, chips, dtype, on_note)
        ]
        found += [column[row] for row in range(max(map(len, columns))) for column in columns if row < len(column)]
    return found
