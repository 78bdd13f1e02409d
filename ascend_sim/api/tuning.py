"""`sim.tune`."""

from collections.abc import Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ascend_sim.cpp.sources import Paths
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.operators.matmul.search.targets import target_named
from ascend_sim.runner.result import rounded
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.pool import workers
from ascend_sim.studies.programs.call import ProgramCall, the_program
from ascend_sim.studies.running import the_only
from ascend_sim.studies.scenarios import ScenarioSpec
from ascend_sim.studies.tune import emitting
from ascend_sim.studies.tune.advice import advised
from ascend_sim.studies.tune.outcome import AnyTrial, Trial, Tuning
from ascend_sim.studies.tune.program_outcome import ProgramTuning
from ascend_sim.studies.tune.programs import refuse_for_programs, tune_program
from ascend_sim.studies.tune.request import read_requests
from ascend_sim.studies.tune.search import search
from ascend_sim.studies.tune.view import LISTED, PLOTTED, ranked, trial_record, tuning_sections
from ascend_sim.views.facts import base_block
from ascend_sim.views.text import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class TuneOutcome(StudyOutcome, Tuning):
    """What a search found. `result` is the winner's run."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each simulated candidate, the winner first: its `rank`, `time_us`, `bound`, `ties` and schedule keys."""
        entries = [trial_record(self, trial) for trial in self.trials]
        return [
            rounded({"rank": rank} | {key: each[key] for key in each if key != "schedule"} | each["schedule"])
            for rank, each in enumerate(entries, start=1)
        ]

    def _sections(self) -> list[Section]:
        return tuning_sections(self, LISTED)

    def plot(self) -> "Figure":
        """The microseconds of the best candidates, and of the library's pick."""
        from ascend_sim.views.pictures import bar_chart

        def label(rank: str, trial: AnyTrial) -> str:
            schedule = trial.schedule
            return f"{rank}  {schedule['template']} {base_block(schedule)}" if isinstance(trial, Trial) else rank

        times = [(label(rank, trial), trial.time_us) for rank, trial in ranked(self, PLOTTED)]
        return bar_chart(f"{self.winner.scenario.name} on {self.winner.scenario.chip.soc}", times)


def tune(
    scenario: ScenarioSpec | ProgramCall | Paths,
    *,
    chip: ChipSpec | None = None,
    allow: Mapping[str, Any] | None = None,
    only: bool = False,
    target: str | None = None,
    emit: str | PathLike[str] | None = None,
    budget: int | None = None,
    check: bool = False,
    exact: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> TuneOutcome | ProgramTuning:
    """Search what a scenario's schedule leaves open, simulating at most `budget` candidates. Times are in microseconds.

    The default budget is 96, or fewer if the candidates are slow to simulate.
    `allow` maps schedule keys to the values they may take, as a list in the schedule does. With `only`, nothing
    else is varied. With the `target` "matmul-api" or "catlass", only what that can state is tried, and `emit` may
    name a folder for the winner's program. `exact`, `jobs` and `scheduler` are as for `sweep`.

    A program may stand for the scenario, as in `sweep`, and `allow` then holds its axes. With `check`, the winner's
    output must be that of the program as is.
    """
    if call := the_program(scenario):
        refuse_for_programs({"target": target, "emit": emit})
        with workers(jobs, scheduler, for_programs=True) as pool:
            return tune_program(call.on(chip), allow or {}, pool, budget, check=check, exact=exact)
    if check:
        raise SimError("check: it is for a program; check a scenario's winner with sim.run(..., check=True)")
    chips, targets = [] if chip is None else [chip], [None if target is None else target_named(target)]
    requests = list(read_requests(cast(ScenarioSpec, scenario), chips, allow or {}, only, targets=targets))
    request = the_only(requests, scenario, "pass a mapping")
    if emit is not None:
        emitting.check_program(request)
        emitting.folders_for([request], Path(emit))
    with workers(jobs, scheduler) as pool:
        found = advised(search(request, pool, budget, exact=exact), request, pool)
    if emit is not None:
        emitting.emit(found, Path(emit))
    return TuneOutcome(**{field.name: getattr(found, field.name) for field in fields(found)})
