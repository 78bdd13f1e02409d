"""The search: rounds of the most promising candidates, until the budget is spent or no other can make the top few."""

from collections import Counter
from collections.abc import Hashable, Iterable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.bounds import Bounds
from ascend_sim.operators.matmul.search.estimates import Estimates
from ascend_sim.operators.matmul.search.ideas import first_of_each_idea
from ascend_sim.operators.matmul.search.shares import Shares
from ascend_sim.runner.run import collector_paused
from ascend_sim.studies.pool import OnProgress, Workers, unreported
from ascend_sim.studies.tune.budget import Budget
from ascend_sim.studies.tune.climbing import climb
from ascend_sim.studies.tune.nearest import nothing_legal
from ascend_sim.studies.tune.outcome import CONTENDERS, Counts, Trial, Tuning, rank
from ascend_sim.studies.tune.request import OperatorRequest, SearchRequest
from ascend_sim.studies.tune.space import MAX_ENUMERATED, Point, ScheduleGrid
from ascend_sim.studies.tune.timing import Timed, time_scenario

STEPS_BY_ESTIMATE = 3
OPTIMISM = 2.0
_DEALING_DEFAULTS = {
    "order": "m_first", "order_window": 1, "order_direction": 0, "l2_split": 1, "l2_split_n": 1, "tail_split": "none",
}  # fmt: skip


class _Bounded(NamedTuple):
    candidate: Candidate
    bound: float
    point: Point | None


class _Search:
    def __init__(self, request: SearchRequest, pool: Workers, budget: Budget, exact: bool, report: OnProgress) -> None:
        from ascend_sim.studies.tune.ranking import Ranker

        self.request, self.pool, self.budget, self.report = request, pool, budget, report
        self.time = partial(time_scenario, exact=exact)
        self.space = ScheduleGrid(request)
        self.shares = Shares(self.space.workload)
        self.bounds = Bounds(self.space.workload)
        self.estimates = Estimates(self.space.workload)
        self.ranker = Ranker()
        self.entries: list[_Bounded] = []
        self.numbers: dict[Hashable, int] = {}
        self.visited: set[Point] = set()
        self.expanded: set[int] = set()
        self.timed: dict[int, Timed] = {}
        self.failed: dict[int, str] = {}

    def add(self, candidate: Candidate, point: Point | None = None) -> int:
        scenario, plan = candidate
        bypass = scenario.a.bypass_l2, scenario.b.bypass_l2
        # Orders and tail splits that deal the blocks alike are one candidate.
        dealt = self.shares.of(plan)
        identity = replace(plan.tiling, **_DEALING_DEFAULTS), dealt.dealing, bypass
        number = self.numbers.setdefault(identity, len(self.entries))
        if number == len(self.entries):
            self.entries.append(_Bounded(candidate, self.bounds.cycles(plan.tiling, dealt), point))
            self.ranker.add(plan.tiling, bypass, self.estimates.cycles(plan, dealt))
        elif self.entries[number].point is None:
            self.entries[number] = self.entries[number]._replace(point=point)
        return number

    @collector_paused()
    def visit(self, points: Iterable[Point]) -> None:
        for point in points:
            if not self.entries and self.space.hopeless:
                return
            if point not in self.visited:
                self.visited.add(point)
                if candidate := self.space.candidate(self.space.values(point)):
                    self.add(candidate, point)

    def begin(self) -> None:
        if self.space.size <= MAX_ENUMERATED:
            self.visit(self.space.everything())
            return
        for template in range(len(self.space.axes.get("template", [{}]))):
            self.visit(self.space.starts(template))
            if self.entries:
                return

    def tiling(self, number: int) -> Tiling:
        return self.entries[number].candidate.tiling

    def cycles(self) -> dict[int, int]:
        return {number: timed.cycles for number, timed in self.timed.items()}

    def fastest(self) -> list[int]:
        return sorted(self.timed, key=lambda number: (self.timed[number].cycles, number))

    def waiting(self) -> list[int]:
        """The candidates that are neither simulated nor pruned."""
        fastest = self.fastest()
        cutoff = self.timed[fastest[CONTENDERS - 1]].cycles if len(fastest) >= CONTENDERS else float("inf")
        return [
            number
            for number, entry in enumerate(self.entries)
            if entry.bound < cutoff and number not in self.timed and number not in self.failed
        ]

    def expand(self, count: int) -> None:
        """Add what differs in one choice from the fastest candidates that have not had their turn."""
        fresh = [number for number in self.fastest()[:CONTENDERS] if number not in self.expanded]
        self.expand_each(fresh[:count])

    def expand_each(self, numbers: list[int]) -> None:
        for number in numbers:
            self.expanded.add(number)
            if (point := self.entries[number].point) is not None:
                self.visit(self.space.neighbours(point))

    def simulate(self, numbers: list[int]) -> None:
        scenarios = [self.entries[number].candidate.pinned for number in numbers]
        for number, timed in zip(numbers, self.pool.map(self.time, scenarios)):
            if isinstance(timed, str):
                self.failed[number] = timed
            else:
                self.timed[number] = timed
            self.budget.charge(0 if isinstance(timed, str) else timed.effort)
            self.report(self.budget.spent, self.budget.total)

    def follow_estimates(self) -> None:
        """Grow the candidates towards the best estimate, which takes no simulation."""
        for _ in range(STEPS_BY_ESTIMATE):
            expected = self.ranker.expected(self.waiting(), {})
            self.expand_each(sorted(expected, key=expected.__getitem__)[:1])

    def shuffles(self, number: int) -> bool:
        """Unasked. Shuffled cores share no instructions, so they take four times as long to simulate."""
        return self.tiling(number).shuffle_k and "shuffle_k" not in self.request.lists

    def run(self, last: bool) -> None:
        """Rounds of the most promising, until the budget is spent or only its reserve is left."""
        budget = self.budget
        while (left := budget.left - (0 if last else budget.reserve)) > 0:
            self.expand(1 if budget.tight else 2)
            if not self.waiting():
                self.expand(CONTENDERS)
            if not (waiting := self.waiting()):
                return
            if not any(map(self.shuffles, self.fastest()[:1])):
                waiting = [each for each in waiting if not self.shuffles(each)] or waiting
            optimism = OPTIMISM * budget.left / budget.most
            self.simulate(self.ranker.pick(waiting, self.cycles(), min(budget.round, left), optimism))

    def try_other_ideas(self) -> None:
        """Simulate whichever candidates are expected to be the best of the five best ideas."""
        budget = self.budget
        self.expand_each(first_of_each_idea(self.fastest(), self.tiling, 1 if budget.tight else CONTENDERS))
        end = min(budget.spent + budget.for_other_ideas, budget.most)
        while budget.spent < end:
            rest = [each for each in range(len(self.entries)) if each not in self.timed and each not in self.failed]
            cycles = self.cycles()
            expected = self.ranker.expected([each for each in rest if not self.shuffles(each)], cycles) | cycles
            leaders = first_of_each_idea(sorted(expected, key=expected.__getitem__), self.tiling, CONTENDERS)
            if not (due := [each for each in leaders if each not in cycles]):
                return
            self.simulate(due[: end - budget.spent])

    def try_shuffling(self) -> None:
        self.expand(1)
        count, waiting = min(self.budget.for_shuffling, self.budget.left), list(filter(self.shuffles, self.waiting()))
        if count and waiting:
            self.simulate(self.ranker.pick(waiting, self.cycles(), count, 0))


def _library_pick(scenario: Scenario) -> Candidate | None:
    try:
        return Candidate.of(replace(scenario, schedule="library"))
    except SimError:
        return None


def search(
    request: SearchRequest | OperatorRequest,
    pool: Workers,
    budget: int | None = None,
    on_progress: OnProgress = unreported,
    exact: bool = False,
) -> Tuning:
    """Simulate at most `budget` candidates, stepping each if `exact`. Raises SimError if none is legal.

    With no budget, an open search of a matmul tries fewer than usual if they are slow to simulate.
    """
    allowance = Budget(budget, shrinks=not (request.only or exact))
    if isinstance(request, OperatorRequest):
        return climb(request, pool, allowance.most, on_progress, exact)
    state = _Search(request, pool, allowance, exact, on_progress)
    state.begin()
    library = _library_pick(request.scenario)
    # The library's pick and the schedule as `run` would complete it go first, so the winner is no slower than they.
    first = []
    if admitted := library and not request.only and state.space.admits(library):
        assert library
        first.append(state.add(library, state.space.point_near(library.tiling)))
    elif library and not request.only:
        state.visit([state.space.point_near(library.tiling)])
    if (request.fixed or not state.entries) and not request.only:
        plain = request.fixed | {key: values[0] for key, values in request.allowed.items()}
        if completed := ScheduleGrid(request).candidate(plain):
            first.append(state.add(completed))
    state.simulate(list(dict.fromkeys(first))[: allowance.total])
    if not request.only:
        state.follow_estimates()
        state.run(last=False)
        state.try_other_ideas()
        state.try_shuffling()
    state.run(last=True)
    broken = state.space.broken + Counter(state.failed.values())
    rejected = state.space.rejected + len(state.failed)
    if not state.timed:
        raise nothing_legal(request, rejected, broken, state.space.first_refusal)
    baseline = None
    if library:
        timed = state.timed.get(first[0]) if admitted else state.time(library.scenario)
        baseline = Trial.of(library, timed) if isinstance(timed, Timed) else None
    trials = [Trial.of(state.entries[number].candidate, state.timed[number]) for number in state.fastest()]
    trials = rank(trials, min((state.timed[number].cycles for number in first if number in state.timed), default=None))
    untried = len(state.waiting())
    counts = Counts(len(state.timed), len(state.entries) - allowance.spent - untried, untried, rejected)
    rules = dict(sorted(broken.items(), key=lambda item: (-item[1], item[0])))
    ideas = [] if request.only else first_of_each_idea(trials, lambda trial: trial.tiling)
    cut_short = bool(untried) and allowance.spent < allowance.most
    return Tuning([*trials], baseline, counts, rules, target=request.target, ideas=[*ideas], cut_short=cut_short)
