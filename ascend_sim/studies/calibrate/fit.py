"""The rounds of a fit, and the folds that score it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.chain.scenario import Chain
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.calibrate import probing
from ascend_sim.studies.calibrate.constants import FREE, Free, value_of
from ascend_sim.studies.calibrate.objective import KNOWN_SCHEDULE, BoolArray, FloatArray, Objective
from ascend_sim.studies.calibrate.probing import ConstantKeys, NewValue, RunTraits
from ascend_sim.studies.pool import OnProgress, Workers, unreported
from ascend_sim.studies.validate.errors import Run, shape_of

FOLDS = 5
PROBE = -0.15
"""The step of a derivative, as a logarithm: long enough to stand clear of jitter, and down, so no share passes 1."""
TRUSTED_STEP = 0.3
"""How far a slope holds. A cost that is hidden behind another has no slope, until it has grown enough to show."""
LONGEST_STEP = 0.7
STEPS_IN_A_ROUND, RUNS_IN_A_ROUND = 3, 30
"""A step times every run once, and a round's slopes time it about thirty times."""
PLENTY_OF_RUNS, CHEAP_SHARE = 50, 0.8
"""Of a kind with plenty of runs and guessed schedules, the longest fifth would take most of the fit's time."""


@dataclass(frozen=True)
class Calibration:
    chip: Chip
    """The one that most of the runs name."""
    before: dict[str, float]
    values: dict[str, float]
    fitted: list[Run]
    left_out: list[Run]
    """Every run, as a fit to the other folds estimates it. Empty if there is only one fold."""


def fittable(scenario: BaseScenario | Refused) -> BaseScenario | Refused:
    if isinstance(scenario, Chain):
        return Refused(scenario.name, "op: a chain is not fitted to; give each step with its own measured time")
    if isinstance(scenario, BaseScenario) and scenario.schedule == "best":
        return Refused(scenario.name, "schedule: best is not what was measured; give the schedule, or library")
    return scenario


def on_chips_like(family: str, scenarios: Sequence[BaseScenario]) -> list[BaseScenario]:
    """Those of that chip's architecture."""
    arch = load_chip(family).arch
    if not (kept := [each for each in scenarios if each.chip.arch == arch]):
        raise SimError(f"--family: no run is on a chip like {family}; name the family of the runs")
    return kept


def _commonest_chip(scenarios: Sequence[BaseScenario]) -> Chip:
    if len(kinds := {each.chip.arch for each in scenarios}) > 1:
        families = ", ".join(sorted({each.chip.family for each in scenarios}))
        raise SimError(f"chip: the runs are of {len(kinds)} architectures ({families}); choose one with --family")
    commonest = Counter(each.chip.soc for each in scenarios).most_common(1)[0][0]
    return next(each.chip for each in scenarios if each.chip.soc == commonest)


def _folds(scenarios: Sequence[BaseScenario]) -> list[int]:
    """The stated folds; else runs of one shape share one, so that a whole shape is left out."""
    shapes: dict[object, int] = {}
    stated = [each.measured.fold if each.measured else None for each in scenarios]
    return [
        shapes.setdefault(shape_of(each), len(shapes) % FOLDS) if fold is None else fold
        for each, fold in zip(scenarios, stated)
    ]


def _informing(traits: Sequence[RunTraits], free: Iterable[ConstantKeys]) -> dict[int, list[ConstantKeys]]:
    """The runs that are fitted to, each with the constants that it may move.

    Attention has the longest runs and the most guesses, so it moves only what no other run uses.
    """
    known, longest = set(free), {}
    shared = {keys for each in traits if each.kind != "attention" for keys in each.constants}
    for kind, count in Counter(each.kind for each in traits).items():
        sizes = sorted(each.transfers for each in traits if each.kind == kind)
        longest[kind] = sizes[-1 if kind in KNOWN_SCHEDULE or count < PLENTY_OF_RUNS else int(CHEAP_SHARE * count)]
    return {
        index: [keys for keys in each.constants if keys in known and (each.kind != "attention" or keys not in shared)]
        for index, each in enumerate(traits)
        if each.transfers <= longest[each.kind]
    }


def calibrate(
    scenarios: Sequence[BaseScenario],
    pool: Workers,
    rounds: int = 3,
    on_progress: OnProgress = unreported,
    exact: bool = False,
    fixed_priors: bool = False,
    movable: Sequence[Free] = FREE,
) -> Calibration:
    """The scenarios must carry `measured` and be legal. Their chips may differ in SoC, but not in architecture.

    The constants are held near the chip's own. If those were fitted to these very runs, ask for `fixed_priors`.
    With no `rounds` they stay as they are, and only the folds are fitted.
    """
    chip, done = _commonest_chip(scenarios), 0
    free = [each for each in movable if value_of(chip, each.keys[0]) > 0]

    def mapped(function: Callable[[Any], Any], items: Sequence[Any], share: int = 1) -> list[Any]:
        nonlocal done
        values, total = [], len(scenarios) * (3 + max(rounds, 1) * (RUNS_IN_A_ROUND + STEPS_IN_A_ROUND))
        for value in pool.map(function, items):
            values.append(value)
            on_progress(min(done := done + share, total), total)
        return values

    def changes(point: FloatArray) -> tuple[NewValue, ...]:
        values = [float(f"{value:.3g}") for value in np.exp(point)]
        return tuple(
            NewValue(key, value_of(chip, key), value) for each, value in zip(free, values) for key in each.keys
        )

    informing = _informing(mapped(probing.traits_of, scenarios), [each.keys for each in free])
    evaluate = partial(probing.evaluate, exact=exact)

    def timed(point: FloatArray) -> list[Run]:
        values = changes(point)
        return mapped(evaluate, [(scenarios[index], values) for index in informing])

    def slopes_over(steps: FloatArray, used: BoolArray) -> FloatArray:
        """From the current point. Only the constants that have a step are probed, and only on the runs used."""
        moving = {each.keys: step for each, step in zip(free, steps) if step}
        tasks = [
            {keys: moving[keys] for keys in own if use and keys in moving} for own, use in zip(informing.values(), used)
        ]
        probe = partial(probing.slopes, changes=changes(point), exact=exact)
        by_run = zip(mapped(probe, list(zip(runs, tasks)), RUNS_IN_A_ROUND * len(moving) // len(free)), runs)
        return np.hstack([[own.get(each.keys, [0.0] * len(run.estimated)) for each in free] for own, run in by_run]).T

    def fitted_to(used: BoolArray, slopes: FloatArray) -> FloatArray:
        """The best point for some of the runs. A constant that ends far away is probed again, over all that way."""
        probed = np.zeros(len(free), bool)
        while True:
            best = objective.from_prior(runs, point, slopes, used)
            if not (far := (abs(best - point) > TRUSTED_STEP) & ~probed).any():
                return best
            slopes, probed = np.where(far, slopes_over(far * (best - point), used), slopes), probed | far

    point = np.log([value_of(chip, each.keys[0]) for each in free])
    runs, reach = timed(point), LONGEST_STEP
    objective = Objective(runs, free, point, np.log([each.prior_on(chip) for each in free]) if fixed_priors else point)
    for _ in range(max(rounds, 1)):
        slopes = slopes_over(np.full(len(free), PROBE), np.ones(len(runs), bool))
        for _step in range(STEPS_IN_A_ROUND if rounds else 0):
            trial = np.where(slopes.any(axis=0), objective.improved(runs, point, slopes, reach), point)
            if objective.loss(tried := timed(trial), trial) < objective.loss(runs, point):
                point, runs = trial, tried
            else:
                reach /= 3

    folds, left_out = np.array(_folds(scenarios)), []
    if len(set(folds)) > 1:
        without = {fold: changes(fitted_to(folds[list(informing)] != fold, slopes)) for fold in set(folds)}
        left_out = mapped(evaluate, [(each, without[fold]) for each, fold in zip(scenarios, folds)])
    informed = {key for each, column in zip(free, slopes.T) if column.any() for key in each.keys}
    moved = [each for each in changes(point) if each.key in informed and each.start]
    before, values = {each.key: each.start for each in moved}, {each.key: each.value for each in moved}
    return Calibration(chip, before, values, runs, left_out)
