"""The Python calls."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import lookup, overlay
from ascend_sim.launch.result import Result
from ascend_sim.ops.scenario import Scenario, parse_scenario
from ascend_sim.studies.running import run_one

ScenarioSpec = Scenario | Mapping[str, Any] | str | PathLike[str]
_INPUT_NAMES = ("a_scale", "b_scale", "scale", "per_token_scale", "requant_scale")


def _one_scenario(scenario: ScenarioSpec, chip: ChipSpec | None) -> Scenario:
    if isinstance(scenario, Scenario):
        return scenario
    if not isinstance(scenario, str | PathLike):
        return parse_scenario(scenario, chip=chip)
    path = Path(scenario)
    first, *others = read_records(path)
    if others:
        raise SimError(f"{path}: holds {1 + len(others)} scenarios, and this call takes one; pass one mapping")
    return parse_scenario(first, path.parent, chip)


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


def _described(name: str, array: Any, stated: Any) -> dict[str, Any]:
    """An operand's mapping, with the array's type unless one is stated."""
    spec = {"dtype": stated} if isinstance(stated, str) else dict(stated or {})
    if lookup(spec, "dtype") is None:
        if array.dtype.name in ("float64", "int64"):
            raise SimError(f"{name}: the cube has no {array.dtype}; convert it, as in {name}.astype('float16')")
        spec["dtype"] = dtype_named(array.dtype.name, name).name
    return spec


def matmul(a: Any, b: Any, /, bias: Any = None, *, exact: bool = False, **keys: Any) -> Result:
    """C = A x B + bias, with shapes and types from the arrays. Other scenario keys and inputs are keywords."""
    import numpy as np

    inputs = {"a": np.asarray(a), "b": np.asarray(b)} | {name: keys.pop(name) for name in _INPUT_NAMES if name in keys}
    scenario: dict[str, Any] = {name: _described(name, inputs[name], keys.pop(name, None)) for name in "ab"}
    for name in "ab":
        if inputs[name].ndim != 2:
            raise SimError(f"{name}: its shape is {inputs[name].shape}; give a matrix, or use sim.batch_matmul")
        if f"{name}_scale" in inputs and scenario[name]["dtype"].startswith("float8"):
            scenario[name]["dtype"] = "mxfp8_" + scenario[name]["dtype"].removeprefix("float8_")
    m, k = inputs["a"].shape[:: -1 if lookup(scenario["a"], "transposed") else 1]
    n = inputs["b"].shape[0 if lookup(scenario["b"], "transposed") else 1]
    if bias is not None:
        inputs["bias"] = np.asarray(bias)
        scenario["bias"] = _described("bias", inputs["bias"], None)
    return run(overlay(scenario | {"m": m, "n": n, "k": k}, keys), inputs, exact=exact)
