"""Running one scenario of any operator."""

from functools import partial

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.operators.chain.run import run_chain
from ascend_sim.operators.chain.scenario import Chain
from ascend_sim.operators.protocol import Inputs
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused, launch


def run_scenario(
    scenario: BaseScenario,
    inputs: Inputs | None = None,
    *,
    check: bool = False,
    exact: bool = False,
    device: Device | None = None,
) -> Result:
    """Time a scenario. With `inputs` also compute its output; with `check`, do so from seeded inputs and judge it.

    It starts from the L2 that the last launch on `device` left.
    """
    if check and inputs is not None:
        raise SimError("check: it draws its own inputs; leave out one or the other")
    device = device or Device(scenario.chip)
    if not isinstance(scenario, Chain):
        result = _launch(scenario, inputs, check, exact, device)
    elif inputs is None:
        result = run_chain(scenario, device, check, partial(run_scenario, exact=exact))
    else:
        raise SimError("inputs: a chain is timed and checked, but takes no arrays; run each step with its own")
    result.scenario, result.measured = scenario, msgspec.to_builtins(scenario.measured)
    return result


def record_scenario(scenario: BaseScenario) -> Result:
    """A single operator's instructions and summary, not yet timed."""
    operator, device = operator_named(scenario.op), Device(scenario.chip)
    if scenario.cache == "dirty":
        device.dirty_l2()
    with collector_paused():
        program = operator.record(plan := operator.resolve(scenario, stepped=False), device)
    return Result(
        scenario.name, scenario.chip, program, None, summary=operator.summary(plan, program), scenario=scenario
    )


def _launch(scenario: BaseScenario, inputs: Inputs | None, check: bool, exact: bool, device: Device) -> Result:
    operator, chip, name = operator_named(scenario.op), scenario.chip, scenario.name
    if scenario.cache == "dirty":
        device.dirty_l2()
    with collector_paused():
        plan = operator.resolve(scenario, stepped=exact or check or inputs is not None)
        if check:
            inputs = operator.seeded_inputs(plan)
        if inputs is None:
            result = launch(operator.record(plan, device), chip, name, exact=exact)
        else:
            program, memory, read_output = operator.load(plan, device, inputs)
            result = launch(
                program, chip, name, exact=exact, memory=memory, saturating=chip.saturates(scenario.overflow)
            )
            result.output = read_output()
            if check:
                result.check = operator.compare_with_reference(plan, inputs, result.output)
    device.end_launch(result)
    result.summary = operator.summary(plan, result.program)
    return result
