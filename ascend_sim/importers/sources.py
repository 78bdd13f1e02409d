"""The scenarios in a user's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.importers.launches import read_launches
from ascend_sim.importers.scenario_table import SIZE_COLUMNS, read_rows
from ascend_sim.importers.table import DURATION_COLUMNS, Table, open_lines
from ascend_sim.importers.tiling_log import read_tilings
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import lookup
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.scenario import BaseScenario

_TABLE_SUFFIXES = (".csv", ".tsv")
_LOG_SUFFIXES = (".log", ".txt")
_PROFILES = ("kernel_details.csv", "op_summary*.csv")
_OTHER_TABLES = f" ({' or '.join(_PROFILES)}), or a table with the columns m, n and k"
_OTHER_FILES = {
    "model_type": "a model's config; give it to `ascend-sim model`",
    "expect": "a claim; give it to `ascend-sim claims`",
    "simulator": "a baseline; give it to --baseline",
    **dict.fromkeys(("ph", "traceEvents"), f"a trace; give the profiler's {' or '.join(_PROFILES)}"),
}
"""By a key that only such a file has."""


class Refused(NamedTuple):
    """A scenario that cannot run. The others in its file still do."""

    name: str
    error: str


class ScenarioSource(NamedTuple):
    records: list[Any]
    """Scenario mappings, not yet checked."""
    folder: Path
    notes: list[str]
    """What was skipped or assumed in reading, for the user to see."""

    def scenarios(self, chip: Any = None) -> list[BaseScenario | Refused]:
        """`chip` replaces each scenario's own."""
        found: list[BaseScenario | Refused] = []
        for number, record in enumerate(self.records, start=1):
            try:
                found.append(parse_scenario(record, self.folder, chip))
            except SimError as error:
                name = lookup(record, "name") if isinstance(record, Mapping) else None
                found.append(Refused(str(name or f"scenario {number}"), str(error)))
        return found


def _chip_for(path: Path, kind: str, chip: Any) -> Chip:
    if chip is None:
        raise SimError(f"{path}: {kind} does not name its chip; add --chip, as in --chip 910B3")
    return load_chip(chip)


def read_scenario_records(path: Path) -> list[Any]:
    """A file that is plainly another command's is refused as a whole."""
    records = read_records(path)
    for key, what in _OTHER_FILES.items():
        if isinstance(records[0], Mapping) and key in records[0]:
            raise SimError(f"{path}: it holds no scenario, but {what}")
    return records


def read_source(path: Path, chip: Any = None, dtype: str | None = None) -> ScenarioSource:
    """`chip` and `dtype` are for the kinds of file that do not state them."""
    if path.is_dir():
        profile = next((each for name in _PROFILES for each in sorted(path.rglob(name))), None)
        raise SimError(f"{path}: it is a folder; name a file in it{f', such as {profile}' if profile else ''}")
    if path.name.startswith("PipeUtilization"):
        raise SimError(f"{path}: it times one kernel's cores; give it to --card, beside that kernel's scenario")
    if (suffix := path.suffix.lower()) in _TABLE_SUFFIXES:
        with open_lines(path) as lines:
            table = Table(path, lines, (*DURATION_COLUMNS, *SIZE_COLUMNS), _OTHER_TABLES)
            if any(table.has(name) for name in SIZE_COLUMNS) and not table.has("Input Shapes"):
                return ScenarioSource(read_rows(table, dtype), path.parent, [])
            records, notes = read_launches(table, _chip_for(path, "a profile", chip))
    elif suffix in _LOG_SUFFIXES:
        loaded = _chip_for(path, "a tiling log", chip)
        if dtype is None:
            raise SimError(f"{path}: a tiling log does not name its types; add --dtype, as in --dtype float16")
        records, notes = read_tilings(path, loaded, dtype)
    else:
        return ScenarioSource(read_scenario_records(path), path.parent, [])
    # The chip came from the caller, so a path in it counts from the working directory.
    return ScenarioSource([record | {"chip": chip} for record in records], Path(), notes)
