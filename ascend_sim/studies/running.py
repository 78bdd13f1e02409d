"""Running scenarios, whatever their schedule."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.chain.scenario import Chain
from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result

if TYPE_CHECKING:
    from ascend_sim.studies.programs.call import ProgramCall

Accepted = TypeVar("Accepted")
AnyRun: TypeAlias = "BaseScenario | ProgramCall | Result | Refused"


def run_one(
    scenario: BaseScenario,
    inputs: Mapping[str, Any] | None = None,
    *,
    check: bool = False,
    exact: bool = False,
    jobs: int | None = None,
) -> Result:
    """`jobs` is for the search behind `schedule: best`. A caller that is itself a worker gives 1."""
    return run_scenario(_settled(scenario, exact, jobs), inputs, check=check, exact=exact)


def _settled(scenario: BaseScenario, exact: bool, jobs: int | None) -> BaseScenario:
    """With a schedule in place of `best`. A chain's steps are searched one by one, each as if it ran alone."""
    if isinstance(scenario, Chain):
        return scenario.with_steps(lambda step: _settled(step, exact, jobs))
    if scenario.schedule == "best":
        from ascend_sim.studies.pool import workers
        from ascend_sim.studies.tune.request import make_request
        from ascend_sim.studies.tune.search import search

        with workers(jobs) as pool:
            winner = search(make_request(scenario), pool, exact=exact).winner
        scenario = replace(scenario, schedule=winner.scenario.schedule)
    return scenario


def run_or_refuse(run: AnyRun, check: bool, exact: bool) -> Result | Refused:
    if isinstance(run, Result | Refused):
        return run
    try:
        if not isinstance(run, BaseScenario):
            from ascend_sim.studies.programs.running import program_result

            return program_result(run, exact, check)
        return run_one(run, check=check, exact=exact)
    except SimError as error:
        return Refused(run.name, str(error))


def run_all(runs: Sequence[AnyRun], check: bool, exact: bool) -> list[Result]:
    """For Python calls, which raise at a refusal: before anything runs, if it was found in reading."""

    def accepted(run: Accepted | Refused) -> Accepted:
        if isinstance(run, Refused):
            raise SimError(f"{run.name}: {run.error}")
        return run

    return [accepted(run_or_refuse(run, check, exact)) for run in [accepted(run) for run in runs]]


def the_only(found: Sequence[Accepted | Refused], spec: object, way_out: str) -> Accepted:
    """For a Python call that takes one scenario."""
    if len(found) > 1:
        raise SimError(f"{spec}: holds {len(found)} scenarios, and this call takes one; {way_out}")
    if isinstance(only := found[0], Refused):
        raise SimError(only.error)
    return only
