"""What a search found, and which of its near-equal candidates to trust."""

from dataclasses import dataclass, field
from functools import cached_property
from math import hypot
from typing import Any, NamedTuple

from ascend_sim.hardware.units import FRACTAL_ROWS, round_up
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.library import library_kind
from ascend_sim.operators.matmul.resolving import workload_of
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.targets import Target
from ascend_sim.operators.run import run_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.accuracy import error_figures
from ascend_sim.runner.result import Result
from ascend_sim.studies.tune.timing import Timed

CONTENDERS = 5
"""How many a search is to find: that many fastest, and that many different ideas."""
MAX_GIVEN_UP = 0.004
"""The share of the fastest time that the winner may give up for being more like what silicon has validated."""


class Trial(NamedTuple):
    """A simulated candidate."""

    scenario: Scenario
    """With its schedule fully resolved."""
    tiling: Tiling
    cycles: int
    bound: str
    utilization: float
    exact: bool = False
    """Stepping was asked for."""
    waves: int = 1

    @classmethod
    def of(cls, candidate: Candidate, timed: Timed) -> "Trial":
        figures = timed.cycles, timed.limit, timed.utilization, timed.exact
        return cls(candidate.pinned, candidate.tiling, *figures, candidate.plan.waves.waves)

    @property
    def time_us(self) -> float:
        return self.scenario.chip.microseconds(self.cycles)

    @property
    def schedule(self) -> dict[str, Any]:
        return self.tiling.as_mapping()

    @property
    def unproven(self) -> list[str]:
        """Its traits that the silicon runs behind the model lack, or that the model is known to rank poorly."""
        scenario, tiling = self.scenario, self.tiling
        sides = ((tiling.base_m, max(scenario.groups or (scenario.m,))), (tiling.base_n, scenario.n))
        traits = {
            "odd tile": any(base.bit_count() > 1 and base != round_up(whole, FRACTAL_ROWS) for base, whole in sides),
            "cores left idle": tiling.used_core_num < scenario.chip.cube_cores and self.waves > 1,
            "deep L1": max(tiling.l1_stages) > 2 and tiling.template == "block",
            "two L0C": tiling.l0c_stages > 1 and not tiling.unit_flag,
            "atomics": tiling.split_k > 1 and tiling.reduce == "atomic",
            "resident B": tiling.resident == "b",
            "tail grid": tiling.tail_split not in ("none", "auto", (1, 2)),
            "L2 passes": tiling.l2_split > 2 or tiling.l2_split_n > 1,
            "repack": bool(tiling.repack),
            "template": tiling.template not in ("block", "mdl", "norm"),
        }
        return [name for name, present in traits.items() if present]


class OperatorTrial(NamedTuple):
    """As `Trial`, for an operator other than the matmuls."""

    scenario: BaseScenario
    schedule: dict[str, Any]
    cycles: int
    bound: str
    utilization: float
    exact: bool

    @classmethod
    def of(cls, scenario: BaseScenario, timed: Timed) -> "OperatorTrial":
        schedule = (timed.summary.schedule if timed.summary else None) or {}
        return cls(scenario, schedule, timed.cycles, timed.limit, timed.utilization, timed.exact)

    @property
    def time_us(self) -> float:
        return self.scenario.chip.microseconds(self.cycles)

    @property
    def unproven(self) -> list[str]:
        return []


AnyTrial = Trial | OperatorTrial


class BetterLayout(NamedTuple):
    change: str
    trial: Trial
    """The fastest of the few schedules that were tried with it."""


class Gain(NamedTuple):
    """The library's time over the winner's."""

    ratio: float
    range: tuple[float, float] | None
    """If each time is off by its 90th percentile of error, independently. None where those were not measured."""


class Counts(NamedTuple):
    simulated: int
    pruned: int
    """By their lower bounds."""
    untried: int
    """Legal and not pruned when the budget ran out."""
    rejected: int


def rank(fastest_first: list[Trial], ceiling: int | None) -> list[Trial]:
    """The winner, then the rest. It takes no more than `ceiling` cycles.

    Of candidates that have one tile and take the very same time, only the best validated is kept.
    """
    alike: dict[tuple[object, ...], Trial] = {}
    for trial in sorted(fastest_first, key=lambda trial: (trial.cycles, len(trial.unproven))):
        alike.setdefault((trial.cycles, trial.tiling.template, trial.tiling.base_m, trial.tiling.base_n), trial)
    fastest_first = list(alike.values())
    limit = fastest_first[0].cycles * (1 + MAX_GIVEN_UP)
    close = [trial for trial in fastest_first if trial.cycles <= min(limit, ceiling or limit)]
    winner = min(close, key=lambda trial: len(trial.unproven))
    return [winner, *(trial for trial in fastest_first if trial is not winner)]


@dataclass(repr=False)
class Tuning:
    trials: list[AnyTrial]
    """The winner, then the other simulated candidates by time."""
    library: AnyTrial | None
    """What the vendor's library would pick, whatever the scenario fixes."""
    counts: Counts
    rejections: dict[str, int]
    """How many candidates broke each rule."""
    bypassing: Trial | None = None
    """The winner with an input that bypasses L2, if that is faster."""
    target: Target | None = None
    ideas: list[AnyTrial] = field(default_factory=list)
    """The best trial of each different idea, the winner first. Empty where every trial counts as one."""
    layout: BetterLayout | None = None
    """A way to store the operands that beats the winner."""
    cut_short: bool = False
    """The default budget was not spent, because the candidates were slow to simulate."""

    def top(self, count: int) -> list[AnyTrial]:
        """Different ideas, and only for want of more their variants; in the order of `trials`."""
        chosen = list(dict.fromkeys(map(id, self.ideas + self.trials)))[:count]
        return [trial for trial in self.trials if id(trial) in chosen]

    @property
    def gain(self) -> Gain | None:
        if not self.library:
            return None
        ratio, chip = self.library.cycles / self.winner.cycles, self.winner.scenario.chip
        if not isinstance(self.library, Trial):
            return Gain(ratio, None)
        baseline = error_figures(chip, library_kind(workload_of(self.library.scenario)), self.library.time_us)
        own = error_figures(chip, "known_tilings", self.time_us)
        if not (baseline and own):
            return Gain(ratio, None)
        factor = 1 + hypot(baseline.p90_percent, own.p90_percent) / 100
        return Gain(ratio, (ratio / factor, ratio * factor))

    @property
    def winner(self) -> AnyTrial:
        return self.trials[0]

    @property
    def time_us(self) -> float:
        return self.winner.time_us

    @property
    def schedule(self) -> dict[str, Any]:
        return self.winner.schedule

    @cached_property
    def result(self) -> Result:
        """The winner's full result, with its timeline."""
        return run_scenario(self.winner.scenario, exact=self.winner.exact)

    @property
    def tie_percent(self) -> float | None:
        """The model's median error on the gain of one schedule over another, if it was measured for such runs."""
        measured = self.winner.scenario.chip.accuracy.get("gain")
        return measured.median_percent if measured and isinstance(self.winner, Trial) else None

    def ties(self, trial: AnyTrial) -> bool:
        margin = self.tie_percent
        return margin is not None and trial.cycles <= self.winner.cycles * (1 + margin / 100)

    @property
    def safest(self) -> AnyTrial:
        """Among the ties, the one most like the schedules that silicon has validated."""
        return min([self.winner, *filter(self.ties, self.trials)], key=lambda trial: len(trial.unproven))
