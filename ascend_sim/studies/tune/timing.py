"""Timing one candidate, perhaps in a worker."""

from typing import NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import OperatorSummary


class Timed(NamedTuple):
    cycles: int
    limit: str
    utilization: float
    exact: bool
    summary: OperatorSummary | None


def time_scenario(scenario: BaseScenario, exact: bool) -> Timed | str:
    """What a worker sends back: the figures, or the rule that stopped the run."""
    try:
        result = run_scenario(scenario, exact=exact)
    except SimError:
        return "LIMIT"
    if result.failed:
        return next(each.code.upper() for each in result.findings if each.severity == "error")
    return Timed(result.cycles, result.bound, result.utilization, exact, result.summary)
