"""`equal_outputs`: the same inputs for both sides."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario


def _seeded(scenario: BaseScenario) -> dict[str, Any]:
    if isinstance(scenario, Scenario) and scenario.group_shapes:
        raise SimError("equal_outputs: groups with shapes of their own have no one output; leave it out")
    if scenario.op == "chain":
        raise SimError("equal_outputs: a chain has no one output; leave it out, or make the claim about a step")
    operator = operator_named(scenario.op)
    settled = replace(scenario, schedule="library") if scenario.schedule == "best" else scenario
    return dict(operator.seeded_inputs(operator.resolve(settled, stepped=True)))


def _transposed(scenario: BaseScenario, operand: str) -> bool:
    return isinstance(scenario, Scenario) and operand in ("a", "b") and getattr(scenario, operand).transposed


def shared_inputs(baseline: BaseScenario, variant: BaseScenario) -> tuple[dict[str, Any], dict[str, Any]]:
    """The same matrices, stored as each side stores them."""
    ours, theirs = _seeded(baseline), _seeded(variant)
    for name in ours.keys() & theirs.keys():
        array = ours[name]
        operand = name.removesuffix("_scale")
        if _transposed(baseline, operand) != _transposed(variant, operand):
            array = np.swapaxes(array, -2, -1 if name == operand else -3)
        if array.shape != theirs[name].shape:
            raise SimError(
                f"equal_outputs: {name} is {array.shape} in the baseline and {theirs[name].shape} in the variant;"
                " give both sides one shape, or leave equal_outputs out"
            )
        same_type = array.dtype == theirs[name].dtype
        theirs[name] = np.ascontiguousarray(array if same_type else array.astype(np.float64).astype(theirs[name].dtype))
    return ours, theirs
