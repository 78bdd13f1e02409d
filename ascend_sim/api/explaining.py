"""`sim.explain`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ascend_sim.api.scenarios import run
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.runner.result import Result, rounded
from ascend_sim.studies import explain as trials
from ascend_sim.studies.explain.view import advice_in_short, explanation_sections
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.scenarios import ScenarioSpec
from ascend_sim.views.terminal import headline_lines
from ascend_sim.views.text import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ExplainOutcome(StudyOutcome):
    """`advice` has the changes that gain, `no_gain` the others, and `doubling` the run with twice of one resource.

    For a kernel, `together` is the run with all the advice followed, and `overlap` the runs with waits left out.
    """

    def __init__(self, result: Result, explanation: trials.Explanation) -> None:
        self.result, self._explanation = result, explanation
        self.advice, self.no_gain, self.doubling = explanation.advice, explanation.no_gain, explanation.doubling
        self.together, self.overlap, self.remarks = explanation.together, explanation.overlap, explanation.remarks

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each piece of advice, doubling and overlap: its `kind`, `title`, `time_us`, `speedup` and `changes`."""
        tried = [("advice", each.title, each.time_us, each.speedup, advice_in_short(each)) for each in self.advice]
        tried += [("doubling", each.resource, each.time_us, each.speedup, "") for each in self.doubling]
        tried += [("overlap", each.title, each.time_us, each.speedup, "") for each in self.overlap]
        return [rounded(dict(zip(("kind", "title", "time_us", "speedup", "changes"), each))) for each in tried]

    def _sections(self) -> list[Section]:
        return [*headline_lines(self.result), "", *explanation_sections(self.result, self._explanation)]

    def plot(self) -> "Figure":
        """The microseconds of the run as it is, and after each change."""
        from ascend_sim.views.pictures import bar_chart

        times = [("as it is", self.result.time_us), *((each.title, each.time_us) for each in self.advice)]
        times += [(f"twice the {each.resource}", each.time_us) for each in self.doubling]
        return bar_chart(f"{self.result.name} on {self.result.chip}", times)


def explain(
    result: Result | ScenarioSpec, *, chip: ChipSpec | None = None, exact: bool = False, jobs: int | None = None
) -> ExplainOutcome:
    """Say where each pipe waits, and simulate what would make a run faster. Times are in microseconds.

    It takes a result, or a scenario to run on `chip`. The trials are stepped with `exact`, and if the result was.
    `jobs` is the number of local processes, one per core by default.
    """
    if not isinstance(result, Result):
        result = run(result, chip=chip, exact=exact)
    elif chip is not None:
        raise SimError(f"chip: {result.name} has already run on {result.chip}; pass its scenario, or leave chip out")
    return ExplainOutcome(result, trials.explain(replace(result, exact=result.exact or exact), jobs=jobs))
