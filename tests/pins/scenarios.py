"""Running the scenarios of scenarios.yaml."""

from pathlib import Path

import ml_dtypes  # noqa: F401  (it gives NumPy the name bfloat16)
import numpy as np
import yaml

import ascend_sim as sim
from pins.arrays import coarse, whole_numbers

SCENARIOS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
_ACTIVATIONS = {"gelu", "silu", "swiglu"}


def _operand(scenario, name):
    given = scenario.get(name, {})
    default = _operand(scenario, "a")["dtype"] if name == "b" else "float16"
    return {"dtype": default} | ({"dtype": given} if isinstance(given, str) else given)


def _powers_of_two(name, shape):
    return np.ldexp(np.float32(0.25), whole_numbers(name, shape, np.int32, 1))


def _inputs(scenario):
    groups, stages = scenario.get("groups"), scenario.get("epilogue", [])
    m, n, k = scenario.get("m") or sum(groups), scenario["n"], scenario["k"]
    inputs = {}
    for name, shape, k_axis in (("a", (m, k), 1), ("b", (k, n), 0)):
        operand = _operand(scenario, name)
        if operand.get("transposed"):
            shape, k_axis = shape[::-1], 1 - k_axis
        leading = [len(groups)] if groups and name == "b" else operand.get("batch", scenario.get("batch", []))
        dtype = np.int8 if operand["dtype"].startswith("int") else np.float32
        inputs[name] = whole_numbers(name, (*np.atleast_1d(leading), *shape), dtype)
        if operand["dtype"].startswith("mx"):
            inputs[name], inputs[f"{name}_scale"] = sim.quantize_mx(inputs[name], operand["dtype"], k_axis)
    if "bias" in scenario:
        inputs["bias"] = whole_numbers("bias", n, scenario["bias"])
    if "atomic" in scenario:
        inputs["c"] = whole_numbers("c", (m, n), scenario.get("c", "float32"))
    if scenario.get("a") == "int8":
        inputs["scale"] = _powers_of_two("scale", 1 if scenario.get("quant") == "scalar" else n)
    if "per_token_scale" in stages:
        inputs["per_token_scale"] = _powers_of_two("per_token_scale", m)
    if "requant" in stages:
        inputs["requant_scale"] = _powers_of_two("requant_scale", n)
    if inputs["a"].dtype == np.float32 and inputs["b"].dtype == np.int8:
        inputs["antiquant_scale"] = _powers_of_two("antiquant_scale", n)
        inputs["antiquant_offset"] = whole_numbers("antiquant_offset", n, np.float32)
    return inputs


def run_scenario(name, chip, compute):
    """The result and, if it is to be computed, the output."""
    scenario = {key: value for key, value in SCENARIOS[name].items() if key not in ("chips", "changes", "timed_only")}
    scenario["chip"] = {"extends": chip, **SCENARIOS[name].get("changes", {})}
    if not compute or SCENARIOS[name].get("timed_only"):
        return sim.run(scenario, exact=True), None
    result = sim.run(scenario, _inputs(scenario), exact=True)
    return result, coarse(result.output) if _ACTIVATIONS & set(scenario.get("epilogue", [])) else result.output
