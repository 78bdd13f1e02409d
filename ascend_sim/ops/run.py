"""Running one scenario."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.launch.result import Result
from ascend_sim.launch.run import collector_paused, launch
from ascend_sim.ops.plan import Plan, make_plan
from ascend_sim.ops.scenario import Scenario


def _with_numbers(plan: Plan, inputs: Mapping[str, Any] | None, exact: bool) -> Result:
    import numpy as np

    from ascend_sim.ops import arrays, check

    scenario = plan.scenario
    program, stacks = plan.record()
    arrays.check_memory(program)
    seeded = check.seeded_inputs(plan, stacks) if inputs is None else {}
    given = seeded or inputs or {}
    if plan.problem.quant == "scalar" and given.get("scale") is not None:
        words = arrays.scale_words(np.asarray(given["scale"]))
        if words.size != 1:
            raise SimError(f"inputs.scale: quant: scalar takes one scale, not {words.size}; use quant: per_column")
        program, stacks = plan.record(words.item())
    memory = arrays.load_inputs(plan, program, stacks, given)
    saturating = scenario.overflow == "saturate"
    result = launch(program, scenario.chip, scenario.name, exact=exact, memory=memory, saturating=saturating)
    result.output = arrays.read_output(plan, memory, stacks["c"])
    if seeded:
        result.check = check.compare(plan, seeded, result.output)
    return result


def run_scenario(
    scenario: Scenario, inputs: Mapping[str, Any] | None = None, *, check: bool = False, exact: bool = False
) -> Result:
    """Time a scenario. With `inputs` also compute C; with `check`, compute it from seeded inputs and judge it."""
    if check and inputs is not None:
        raise SimError("check: it draws its own inputs; leave out one or the other")
    with collector_paused():
        plan = make_plan(scenario)
        if check or inputs is not None:
            result = _with_numbers(plan, inputs, exact)
        else:
            result = launch(plan.record()[0], scenario.chip, scenario.name, exact=exact)
    result.scenario, result.schedule, result.variant = scenario, plan.tiling.as_mapping(), plan.variant
    result.measured = msgspec.to_builtins(scenario.measured)
    return result
