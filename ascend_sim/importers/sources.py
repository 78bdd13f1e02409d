"""The scenarios in a user's file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.importers.launches import read_launches
from ascend_sim.importers.tiling_log import read_tilings
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import lookup
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.scenario import BaseScenario

_PROFILE_SUFFIXES = (".csv", ".tsv")
_LOG_SUFFIXES = (".log", ".txt")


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


def read_source(path: Path, chip: Any = None, dtype: str | None = None) -> ScenarioSource:
    """`chip` and `dtype` are for the kinds of file that do not state them."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods"):
        raise SimError(f"{path}: a workbook is not read; save the sheet as CSV")
    if suffix not in _PROFILE_SUFFIXES + _LOG_SUFFIXES:
        return ScenarioSource(read_records(path), path.parent, [])
    kind = "a profile" if suffix in _PROFILE_SUFFIXES else "a tiling log"
    if chip is None:
        raise SimError(f"{path}: {kind} does not name its chip; add --chip, as in --chip 910B3")
    if suffix in _PROFILE_SUFFIXES:
        records, notes = read_launches(path, load_chip(chip))
    elif dtype is None:
        raise SimError(f"{path}: {kind} does not name its types; add --dtype, as in --dtype float16")
    else:
        records, notes = read_tilings(path, load_chip(chip), dtype)
    # The chip came from the caller, so a path in it counts from the working directory.
    return ScenarioSource([record | {"chip": chip} for record in records], Path(), notes)
