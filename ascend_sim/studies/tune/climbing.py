"""The search for any operator but the matmuls: from the fastest schedules so far, try each one's neighbours."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, product
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.pool import OnProgress, Workers
from ascend_sim.studies.tune.outcome import Counts, OperatorTrial, Tuning
from ascend_sim.studies.tune.request import MAX_ALLOWED_VALUES, OperatorRequest, given_values
from ascend_sim.studies.tune.timing import Timed, time_scenario

CONTENDERS = 3
"""The search ends once so many of the fastest have had their neighbours tried."""


class _Climb:
    def __init__(self, request: OperatorRequest, pool: Workers, budget: int, exact: bool) -> None:
        self._request, self._pool, self._budget = request, pool, budget
        self._time = partial(time_scenario, exact=exact)
        self.seen: set[object] = set()
        self.trials: list[OperatorTrial] = []
        """The fastest first, and of equals the earliest."""
        self.simulated = 0
        self.refusals: dict[object, str] = {}
        """By schedule."""

    def completed(self, choices: Iterable[dict[str, Any]]) -> Iterator[BaseScenario]:
        """Those that are legal, with what they leave open filled in as `run` fills it."""
        for values in choices:
            schedule = self._request.keys(**values)
            try:
                yield self._request.space.pinned(replace(self._request.scenario, schedule=schedule))
            except SimError as error:
                self.refusals[schedule] = str(error)

    def admitted(self, scenario: BaseScenario) -> bool:
        values, request = given_values(scenario.schedule), self._request
        lists = {key: [value] for key, value in request.fixed.items()} | request.allowed
        return all(values.get(key) in options for key, options in lists.items())

    def neighbours(self, scenario: BaseScenario) -> Iterator[BaseScenario]:
        now, allowed = given_values(scenario.schedule), self._request.allowed
        yield from self.completed(now | {key: value} for key, values in allowed.items() for value in values)
        yield from filter(self.admitted, (changed for _, changed in self._request.space.changes(scenario)))

    def trial(self, scenario: BaseScenario) -> OperatorTrial | None:
        found = next((each for each in self.trials if each.scenario.schedule == scenario.schedule), None)
        return found or (
            OperatorTrial.of(scenario, timed) if isinstance(timed := self._time(scenario), Timed) else None
        )

    def simulate(self, scenarios: Iterable[BaseScenario], on_progress: OnProgress) -> None:
        fresh = {each.schedule: each for each in scenarios if each.schedule not in self.seen}
        self.seen.update(fresh)
        due = list(fresh.values())[: self._budget - self.simulated]
        for scenario, timed in zip(due, self._pool.map(self._time, due)):
            self.simulated += 1
            if isinstance(timed, Timed):
                self.trials.append(OperatorTrial.of(scenario, timed))
            else:
                self.refusals[scenario.schedule] = timed
            on_progress(self.simulated, self._budget)
        self.trials.sort(key=lambda each: each.cycles)


def climb(request: OperatorRequest, pool: Workers, budget: int, on_progress: OnProgress, exact: bool) -> Tuning:
    """The library's pick goes first if the request admits it, so the winner is no slower."""
    state = _Climb(request, pool, budget, exact)
    library = next(state.completed([{}]), None)
    state.refusals.clear()
    combinations = islice(product(*request.allowed.values()), MAX_ALLOWED_VALUES)
    starts = state.completed(request.fixed | dict(zip(request.allowed, values)) for values in combinations)
    first = [library] if library and not request.only and state.admitted(library) else []
    state.simulate([*first, *(starts if request.only else islice(starts, 1))], on_progress)
    expanded: set[object] = set()
    while not request.only and state.simulated < budget:
        waiting = [each.scenario for each in state.trials[:CONTENDERS] if each.scenario.schedule not in expanded]
        if not waiting:
            break
        expanded.add(waiting[0].schedule)
        state.simulate(state.neighbours(waiting[0]), on_progress)
    if not state.trials:
        raise SimError(next(iter(state.refusals.values())))
    counts = Counts(len(state.trials), 0, len(state.seen) - state.simulated, len(state.refusals))
    rules = Counter(message.partition(":")[0].removeprefix("schedule.") for message in state.refusals.values())
    return Tuning([*state.trials], state.trial(library) if library else None, counts, dict(rules.most_common()))
