"""What would beat a search's winner, but is not the schedule's to choose: an operand's layout, and its use of L2."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.bounds import Bounds
from ascend_sim.operators.matmul.search.changes import LAYOUTS
from ascend_sim.operators.matmul.search.estimates import Estimates
from ascend_sim.operators.matmul.search.shares import Shares
from ascend_sim.studies.pool import Workers
from ascend_sim.studies.tune.outcome import CONTENDERS, BetterLayout, Trial, Tuning
from ascend_sim.studies.tune.request import BYPASS, OperatorRequest, SearchRequest
from ascend_sim.studies.tune.space import bypassing
from ascend_sim.studies.tune.timing import Timed, time_scenario

MIN_LAYOUT_GAIN = 1.03
"""Less is not worth storing a tensor anew."""
MAX_TRIED = 2


def _estimate(candidate: Candidate) -> float:
    workload = candidate.plan.workload
    return Estimates(workload).cycles(candidate.plan, Shares(workload).of(candidate.plan))


class _Adviser:
    def __init__(self, tuning: Tuning, request: SearchRequest, pool: Workers) -> None:
        self._request, self._pool = request, pool
        self._winner, *self._others = (each for each in tuning.top(CONTENDERS) if isinstance(each, Trial))
        self._start = Candidate.of(self._winner.scenario)
        self._most_estimated = _estimate(self._start) * MIN_LAYOUT_GAIN

    def _trials(self, changed: Iterable[tuple[str, Scenario]]) -> list[tuple[str, Trial]]:
        """The most promising few of those that are legal for the target, the fastest first."""
        legal, target = [], self._request.target
        for title, scenario in changed:
            with suppress(SimError):
                legal.append((title, target.stated(Candidate.of(scenario)) if target else Candidate.of(scenario)))
        estimated = sorted(((_estimate(each[1]), each) for each in legal), key=lambda pair: pair[0])
        legal = [each for estimate, each in estimated[:MAX_TRIED] if estimate <= self._most_estimated]
        timings = self._pool.map(partial(time_scenario, exact=self._winner.exact), [each.scenario for _, each in legal])
        trials = [
            (title, Trial.of(each, timed)) for (title, each), timed in zip(legal, timings) if isinstance(timed, Timed)
        ]
        return sorted(trials, key=lambda each: each[1].cycles)

    def bypassing(self) -> Trial | None:
        scenario = self._winner.scenario
        asked = BYPASS in self._request.allowed
        if asked or "l2_bypass" not in scenario.chip.features or not self._start.plan.workload.outgrows_l2:
            return None
        trials = self._trials((side, bypassing(scenario, side)) for side in ("a", "b", "both"))
        return next((trial for _, trial in trials if trial.cycles < self._winner.cycles), None)

    def layout(self) -> BetterLayout | None:
        """Layouts are tried on the winner, and the best of them on other ideas too."""
        plan, wanted = self._start.plan, self._winner.cycles / MIN_LAYOUT_GAIN
        if self._request.only or Bounds(plan.workload).cycles(plan.tiling, Shares(plan.workload).of(plan)) > wanted:
            return None
        trials = self._trials((title, each) for title, change in LAYOUTS.items() for each in change(self._start))
        if trials and trials[0][1].cycles <= wanted:
            title, others = trials[0][0], (Candidate.of(each.scenario) for each in self._others)
            trials += self._trials((title, each) for other in others for each in LAYOUTS[title](other))
        gaining = (BetterLayout(title, trial) for title, trial in trials if trial.cycles <= wanted)
        return min(gaining, key=lambda each: each.trial.cycles, default=None)


def advised(tuning: Tuning, request: SearchRequest | OperatorRequest, pool: Workers) -> Tuning:
    """With its `layout` and `bypassing`. They cost a few runs beyond the budget."""
    if isinstance(request, OperatorRequest):
        return tuning
    adviser = _Adviser(tuning, request, pool)
    return dataclasses.replace(tuning, layout=adviser.layout(), bypassing=adviser.bypassing())
