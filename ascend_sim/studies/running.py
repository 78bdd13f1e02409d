"""Running one scenario, whatever its schedule."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result


def run_one(
    scenario: BaseScenario,
    inputs: Mapping[str, Any] | None = None,
    *,
    check: bool = False,
    exact: bool = False,
    jobs: int | None = None,
) -> Result:
    """`jobs` is for the search behind `schedule: best`. A caller that is itself a worker gives 1."""
    if scenario.schedule == "best":
        from ascend_sim.studies.tune import tune

        scenario = replace(scenario, schedule=tune(scenario, exact=exact, jobs=jobs).winner.scenario.schedule)
    return run_scenario(scenario, inputs, check=check, exact=exact)
