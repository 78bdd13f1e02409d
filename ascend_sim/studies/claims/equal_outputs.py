"""`equal_outputs`: the same inputs for both sides, and how far apart their outputs are."""

from typing import Any

import ml_dtypes
import numpy as np
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario

REORDERED_SUM_ERROR = 1e-5
"""What summing float32 products in another order may change, as a share of the largest element."""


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


def _rounding(dtype: np.dtype[Any]) -> float:
    return 0.0 if dtype.kind in "iub" else max(float(ml_dtypes.finfo(dtype).eps), REORDERED_SUM_ERROR)


def output_error(baseline: Any, variant: Any) -> tuple[float, float]:
    """The largest difference as a share of the baseline's largest element, and what rounding alone explains."""
    first, second = np.asarray(baseline), np.asarray(variant)
    if first.dtype.kind in "OUS" or second.dtype.kind in "OUS" or not first.size:
        raise SimError("equal_outputs: a side gave no array; name FILE.py:FUNCTION, and return the output from it")
    allowed = max(_rounding(first.dtype), _rounding(second.dtype))
    if first.shape != second.shape:
        return float("inf"), allowed
    reference = first.astype(np.float64)
    with np.errstate(invalid="ignore"):
        gap = np.where(reference == second.astype(np.float64), 0, np.abs(reference - second.astype(np.float64))).max()
    largest = np.abs(reference[np.isfinite(reference)]).max(initial=0)
    return float(gap / (largest or 1)), allowed
