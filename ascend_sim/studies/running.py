"""Running one scenario, whatever its schedule."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from ascend_sim.launch.result import Result
from ascend_sim.ops.run import run_scenario
from ascend_sim.ops.scenario import Scenario


def run_one(
    scenario: Scenario,
    inputs: Mapping[str, Any] | None = None,
    *,
    check: bool = False,
    exact: bool = False,
    jobs: int | None = None,
) -> Result:
    """`jobs` is for the search behind `schedule: best`. A caller that is itself a worker gives 1."""
    if scenario.schedule == "best":
        from ascend_sim.studies.tune import tune

        scenario = replace(scenario, schedule=tune(scenario, jobs=jobs).winner.scenario.schedule)
    return run_scenario(scenario, inputs, check=check, exact=exact)
