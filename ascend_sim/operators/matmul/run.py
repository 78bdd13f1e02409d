"""Running one scenario."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.limits import check_stepped_size
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.result import OperatorResult
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.runner.result import Check, Result
from ascend_sim.runner.run import collector_paused, launch


def _with_numbers(plan: Plan, inputs: Mapping[str, Any] | None, exact: bool) -> Result:
    import numpy as np

    from ascend_sim.numerics.memories import GlobalMemory
    from ascend_sim.operators.matmul import arrays, check

    scenario, parts = plan.scenario, plan.parts()
    arrays.check_memory(plan.tensors_alone(), with_reference=inputs is None)
    program, stacks = plan.record()
    arrays.check_memory(program, with_reference=False)  # now with its workspace
    given = list(map(check.seeded_inputs, parts, stacks)) if inputs is None else arrays.inputs_by_part(plan, inputs)
    if plan.problem.quant == "scalar":
        words = np.unique([np.ravel(arrays.scale_words(each.get("scale"), each.get("offset"))) for each in given])
        if words.size != 1:
            raise SimError(f"inputs.scale: quant: scalar takes one scale, not {words.size}; use quant: per_column")
        program, stacks = plan.record(words.item())
    memory = GlobalMemory(program)
    for part, tensors, values in zip(parts, stacks, given):
        arrays.load_inputs(part, memory, tensors, values)
    saturating = scenario.overflow == "saturate"
    result = launch(program, scenario.chip, scenario.name, exact=exact, memory=memory, saturating=saturating)
    outputs = [arrays.read_output(part, memory, tensors["c"]) for part, tensors in zip(parts, stacks)]
    result.output = outputs if scenario.group_shapes else outputs[0]
    if inputs is None:
        checks = list(map(check.compare, parts, given, outputs))
        result.check = Check(all(each.passed for each in checks), max(each.max_abs_error for each in checks))
    return result


def run_scenario(
    scenario: Scenario, inputs: Mapping[str, Any] | None = None, *, check: bool = False, exact: bool = False
) -> OperatorResult:
    """Time a scenario. With `inputs` also compute C; with `check`, compute it from seeded inputs and judge it."""
    if check and inputs is not None:
        raise SimError("check: it draws its own inputs; leave out one or the other")
    with collector_paused():
        plan = make_plan(scenario)
        computes = check or inputs is not None
        if computes or exact:
            check_stepped_size(scenario, plan.tiling)
        if computes:
            result = _with_numbers(plan, inputs, exact)
        else:
            result = launch(plan.record()[0], scenario.chip, scenario.name, exact=exact)
    result.scenario, result.schedule, result.variant = scenario, plan.tiling.as_mapping(), plan.variant
    result.measured = msgspec.to_builtins(scenario.measured)
    return OperatorResult(**{field.name: getattr(result, field.name) for field in fields(result)})
