"""Running one scenario, whatever its schedule."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from ascend_sim.isa.findings import Finding
from ascend_sim.matmul.feeder import MAX_PITCH, copies_needed
from ascend_sim.operators.matmul.run import run_scenario
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.support import problem_of
from ascend_sim.runner.result import Result


def _long_pitches(scenario: Scenario, repack: str | None) -> Iterator[Finding]:
    """Built-in schedules work around a pitch that one copy cannot state. The user's own kernel will have to as well."""
    problem = problem_of(scenario)
    for name, layout, outer in (("a", problem.a, problem.m), ("b", problem.b, problem.n)):
        rows, _ = layout.stored(outer, problem.k)
        if copies_needed(layout, min(rows, 2), scenario.chip) > 1:
            cost = "it is repacked first" if repack in (name, "both") else "each row is a copy of its own"
            way_out = "transpose it or store it NZ" if getattr(scenario, name).layout == "NORMAL" else "use NORMAL"
            message = f"{name}: the ND pitch {layout.pitch:,} is above {MAX_PITCH:,}, so {cost}; {way_out}"
            yield Finding("long_pitch", "note", message)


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

        scenario = replace(scenario, schedule=tune(scenario, exact=exact, jobs=jobs).winner.scenario.schedule)
    result = run_scenario(scenario, inputs, check=check, exact=exact)
    result.findings += _long_pitches(scenario, (result.schedule or {}).get("repack"))
    return result
