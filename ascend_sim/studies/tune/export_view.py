"""A tuned schedule as a scenario to paste or save."""

from typing import Any

import msgspec
import yaml
from msgspec.structs import asdict

from ascend_sim.hardware.catalog import load_chip, soc_names
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType
from ascend_sim.operators.matmul.scenario import OperandFile, Scenario, ScenarioFile, StoredMatrix
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.tune.outcome import AnyTrial, Trial


def _differences(changed: dict[str, Any], original: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in changed.items() if value != original.get(key)}


def _chip(chip: Chip) -> Any:
    """A built-in chip's name, with what differs from it; any other chip in full. No other file is needed."""
    fields = msgspec.to_builtins(chip, order="sorted")
    if chip.soc not in soc_names():
        return fields
    changes = _differences(fields, msgspec.to_builtins(load_chip(chip.soc), order="sorted"))
    return {"extends": chip.soc, **changes} if changes else chip.soc


def _operand(operand: StoredMatrix, scenario: Scenario) -> dict[str, Any]:
    fields = {key: getattr(operand, key, None) for key in OperandFile.__struct_fields__}
    fields |= {"dtype": operand.dtype.name, "l2": "bypass" if operand.bypass_l2 else "normal"}
    fields["batch"] = list(operand.batch) if operand.batch != scenario.batch_axes else None
    return _differences(fields, asdict(OperandFile()))


def _operator_keys(scenario: BaseScenario) -> dict[str, Any]:
    """Those that differ from their defaults. A type goes by its name."""
    defaults = {each.name: each.default for each in msgspec.structs.fields(operator_named(scenario.op).keys)}
    values = {key: getattr(scenario, key, None) for key in defaults} | {"chip": _chip(scenario.chip), "schedule": None}
    return _differences(
        {key: value.name if isinstance(value, DType) else value for key, value in values.items()}, defaults
    )


def _matmul_keys(scenario: Scenario) -> dict[str, Any]:
    fields = {key: getattr(scenario, key, None) for key in ScenarioFile.__struct_fields__}
    fields |= {side: _operand(getattr(scenario, side), scenario) for side in "abc"}
    fields |= {"chip": _chip(scenario.chip), "bias": scenario.bias and scenario.bias.name}
    fields |= {"m": None if scenario.groups else scenario.m, "batch": scenario.batch_axes or None}
    if not scenario.batch_mode:
        fields["batch_num"] = None  # a pasted BatchNum, which had no effect
    if scenario.group_shapes:
        fields["n"], fields["k"] = zip(*scenario.group_shapes)
    return _differences(fields, asdict(ScenarioFile(n=0, k=0)))


def scenario_yaml(winner: AnyTrial) -> str:
    stated = _matmul_keys(winner.scenario) if isinstance(winner, Trial) else _operator_keys(winner.scenario)
    stated.pop("schedule", None)
    stated["schedule"] = winner.schedule  # the longest key reads best last
    plain = msgspec.to_builtins({key: value for key, value in stated.items() if value is not None})
    return yaml.safe_dump(plain, sort_keys=False, default_flow_style=None, allow_unicode=True, width=116)
