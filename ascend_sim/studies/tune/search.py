"""The search: rounds of the most promising candidates, until the budget is spent or no other can make the top few."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.inputs.schema import convert
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.bounds import Bounds
from ascend_sim.operators.matmul.estimates import Estimates
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.run import run_scenario
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.shares import Shares
from ascend_sim.studies.pool import Workers
from ascend_sim.studies.tune.axes import outgrows_l2
from ascend_sim.studies.tune.nearest import nothing_legal
from ascend_sim.studies.tune.outcome import Counts, Trial, Tuning, rank
from ascend_sim.studies.tune.request import BYPASS, Request, given_values
from ascend_sim.studies.tune.space import MOST_ENUMERATED, Point, Space, scheduled

DEFAULT_BUDGET = 96
MAX_BUDGET = 100_000
CONTENDERS = 5
"""A candidate is pruned once its bound shows that it cannot be among this many fastest."""
SMALLEST_ROUND, ROUNDS, LAST_ROUNDS = 8, 16, 2
DARING = 2.0
_DEALING_DEFAULTS = {
    "order": "m_first", "order_window": 1, "order_direction": 0, "l2_split": 1, "l2_split_n": 1, "tail_split": "none",
}  # fmt: skip
Progress = Callable[[int, int], None]


class Timed(NamedTuple):
    cycles: int
    limit: str
    utilization: float
    exact: bool


class _Candidate(NamedTuple):
    plan: Plan
    bound: float
    point: Point | None


def time_scenario(scenario: Scenario, exact: bool) -> Timed | str:
    """What a worker sends back: the figures, or the rule that stopped the run."""
    try:
        result = run_scenario(scenario, exact=exact)
    except SimError:
        return "LIMIT"
    if result.failed:
        return next(each.code.upper() for each in result.findings if each.severity == "error")
    return Timed(result.cycles, result.bound, result.utilization, exact)


def pinned(plan: Plan) -> Scenario:
    """The plan's scenario with nothing left open, and without a measurement that was of another schedule."""
    return replace(plan.scenario, schedule=convert(plan.tiling.as_mapping(), Schedule, "schedule"), measured=None)


def _trial(plan: Plan, timed: Timed) -> Trial:
    return Trial(pinned(plan), plan.tiling, *timed)


class _Search:
    def __init__(self, request: Request, pool: Workers, exact: bool) -> None:
        from ascend_sim.studies.tune.guess import Guesser

        self.request, self.pool = request, pool
        self.time = partial(time_scenario, exact=exact)
        self.space = Space(request)
        self.shares = Shares(request.scenario)
        self.bounds = Bounds(request.scenario)
        self.estimates = Estimates(request.scenario)
        self.guesser = Guesser()
        self.candidates: list[_Candidate] = []
        self.numbers: dict[Hashable, int] = {}
        self.visited: set[Point] = set()
        self.expanded: set[int] = set()
        self.timed: dict[int, Timed] = {}
        self.failed: dict[int, str] = {}

    def add(self, plan: Plan, point: Point | None = None) -> int:
        bypass = plan.scenario.a.bypass_l2, plan.scenario.b.bypass_l2
        # Orders and tail splits that deal the blocks alike are one candidate.
        dealt = self.shares.of(plan)
        identity = replace(plan.tiling, **_DEALING_DEFAULTS), dealt.dealing, bypass
        number = self.numbers.setdefault(identity, len(self.candidates))
        if number == len(self.candidates):
            self.candidates.append(_Candidate(plan, self.bounds.cycles(plan.tiling, dealt), point))
            self.guesser.add(plan.tiling, bypass, self.estimates.cycles(plan, dealt))
        elif self.candidates[number].point is None:
            self.candidates[number] = self.candidates[number]._replace(point=point)
        return number

    def visit(self, points: Iterable[Point]) -> None:
        for point in points:
            if not self.candidates and self.space.hopeless:
                return
            if point not in self.visited:
                self.visited.add(point)
                if plan := self.space.plan(self.space.values(point)):
                    self.add(plan, point)

    def begin(self) -> None:
        if self.space.size <= MOST_ENUMERATED:
            self.visit(self.space.everything())
            return
        for template in range(len(self.space.axes.get("template", [{}]))):
            self.visit(self.space.starts(template))
            if self.candidates:
                return

    def fastest(self) -> list[int]:
        return sorted(self.timed, key=lambda number: (self.timed[number].cycles, number))

    def waiting(self) -> list[int]:
        """The candidates that are neither simulated nor pruned."""
        fastest = self.fastest()
        cutoff = self.timed[fastest[CONTENDERS - 1]].cycles if len(fastest) >= CONTENDERS else float("inf")
        return [
            number
            for number, candidate in enumerate(self.candidates)
            if candidate.bound < cutoff and number not in self.timed and number not in self.failed
        ]

    def expand(self, count: int) -> None:
        """Add what differs in one choice from the fastest candidates that have not had their turn."""
        fresh = [number for number in self.fastest()[:CONTENDERS] if number not in self.expanded]
        for number in fresh[:count]:
            self.expanded.add(number)
            if (point := self.candidates[number].point) is not None:
                self.visit(self.space.neighbours(point))

    def simulate(self, numbers: list[int], on_each: Callable[[], None]) -> None:
        scenarios = [pinned(self.candidates[number].plan) for number in numbers]
        for number, timed in zip(numbers, self.pool.map(self.time, scenarios)):
            if isinstance(timed, str):
                self.failed[number] = timed
            else:
                self.timed[number] = timed
            on_each()

    @property
    def spent(self) -> int:
        return len(self.timed) + len(self.failed)

    def run(self, first: list[int], budget: int, on_progress: Progress) -> None:
        """A round's size depends on the budget alone, so the outcome is the same on any number of workers."""
        size = max(SMALLEST_ROUND, budget // ROUNDS)
        self.simulate(first[:budget], lambda: on_progress(self.spent, budget))
        while self.spent < budget:
            self.expand(2)
            if not self.waiting():
                self.expand(CONTENDERS)
            if not (waiting := self.waiting()):
                return
            cycles = {number: timed.cycles for number, timed in self.timed.items()}
            daring = DARING * (1 - self.spent / budget)
            if "shuffle_k" not in self.request.allowed:
                # Shuffled cores share no instructions, so they take four times as long to simulate. They wait for
                # the last rounds, and have the first of those to themselves.
                rounds_left = ceil_div(budget - self.spent, size)
                turn = rounds_left == LAST_ROUNDS and len(self.timed) > size
                if turn or rounds_left > LAST_ROUNDS:
                    waiting = [
                        each for each in waiting if self.candidates[each].plan.tiling.shuffle_k == turn
                    ] or waiting
            picked = self.guesser.pick(waiting, cycles, min(size, budget - self.spent), daring)
            self.simulate(picked, lambda: on_progress(self.spent, budget))

    def bypassing(self, winner: Trial) -> Trial | None:
        """The winner with an input kept out of L2, if that is faster. It is advice: `l2` belongs to the operand."""
        scenario = winner.scenario
        if "l2_bypass" not in scenario.chip.features or BYPASS in self.request.allowed or not outgrows_l2(scenario):
            return None
        assert isinstance(scenario.schedule, Schedule)
        values = given_values(scenario.schedule)
        plans = [make_plan(scheduled(scenario, values | {BYPASS: side})) for side in ("a", "b", "both")]
        timings = zip(plans, self.pool.map(self.time, [plan.scenario for plan in plans]))
        trials = [_trial(plan, timed) for plan, timed in timings if isinstance(timed, Timed)]
        return min((each for each in trials if each.cycles < winner.cycles), key=lambda each: each.cycles, default=None)


def _library_plan(scenario: Scenario) -> Plan | None:
    try:
        return make_plan(replace(scenario, schedule="library"))
    except SimError:
        return None


def search(
    request: Request,
    pool: Workers,
    budget: int = DEFAULT_BUDGET,
    on_progress: Progress = lambda done, total: None,
    exact: bool = False,
) -> Tuning:
    """Simulate at most `budget` candidates, stepping each if `exact`. Raises SimError if none is legal."""
    if not 1 <= budget <= MAX_BUDGET:
        raise SimError(f"budget: {budget} is not allowed; use 1 to {MAX_BUDGET:,} candidates")
    state = _Search(request, pool, exact)
    state.begin()
    library = _library_plan(request.scenario)
    # The library's pick and the schedule as `run` would complete it go first, so the winner is no slower than they.
    first = []
    if admitted := library and not request.only and request.admits(library.tiling.as_mapping()):
        assert library
        first.append(state.add(library))
    if (request.fixed or not state.candidates) and not request.only:
        plain = request.fixed | {key: values[0] for key, values in request.allowed.items()}
        if plan := Space(request).plan(plain):
            first.append(state.add(plan))
    state.run(list(dict.fromkeys(first)), budget, on_progress)
    broken = state.space.broken + Counter(state.failed.values())
    rejected = state.space.rejected + len(state.failed)
    if not state.timed:
        raise nothing_legal(request, rejected, broken, state.space.first_refusal)
    baseline = None
    if library:
        timed = state.timed.get(first[0]) if admitted else state.time(library.scenario)
        baseline = _trial(library, timed) if isinstance(timed, Timed) else None
    trials = [_trial(state.candidates[number].plan, state.timed[number]) for number in state.fastest()]
    trials = rank(trials, min((state.timed[number].cycles for number in first if number in state.timed), default=None))
    untried = len(state.waiting())
    counts = Counts(len(state.timed), len(state.candidates) - state.spent - untried, untried, rejected)
    rules = dict(sorted(broken.items(), key=lambda item: (-item[1], item[0])))
    return Tuning(trials, baseline, counts, rules, state.bypassing(trials[0]))
