"""Running a scenario from Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.inputs.files import read_records
from ascend_sim.operators.matmul.scenario import Scenario, parse_scenario
from ascend_sim.runner.result import Result
from ascend_sim.studies.running import run_one

ScenarioSpec = Scenario | Mapping[str, Any] | str | PathLike[str]


def _one_scenario(scenario: ScenarioSpec, chip: ChipSpec | None) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str | PathLike):
        return parse_scenario(scenario, chip=chip)
    path = Path(scenario)
    records = list(read_records(path))
    if len(records) != 1:
        raise SimError(f"{path}: holds {len(records)} scenarios, and this call takes one; pass one mapping")
    return parse_scenario(records[0], path.parent, chip)


def run(
    scenario: ScenarioSpec,
    inputs: Mapping[str, Any] | None = None,
    *,
    chip: ChipSpec | None = None,
    check: bool = False,
    exact: bool = False,
) -> Result:
    """Time a scenario, given as a mapping or a path. With `inputs`, `result.output` is C."""
    return run_one(_one_scenario(scenario, chip), inputs, check=check, exact=exact)
