"""Fitting a chip's free constants to measured runs. docs/accuracy.md gives the method."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import expm1
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.importers.sources import Refused
from ascend_sim.isa.program import Program
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused
from ascend_sim.studies.calibrate.constants import FREE, Free, constants_used, value_of, with_values
from ascend_sim.studies.pool import OnProgress, Workers, unreported
from ascend_sim.studies.validate.errors import Run, Times, estimated_times, measured_times, shape_of
from ascend_sim.timing.costs import launch_cycles
from ascend_sim.timing.engine import simulate

FloatArray = NDArray[np.float64]
Values = tuple[tuple[str, float], ...]
FOLDS = 5
PROBE = -0.15
"""The step of a derivative, as a logarithm: long enough to stand clear of jitter, and down, so no share passes 1."""
LONGEST_STEP = 0.7
NOISE_KNOWN, NOISE_LIBRARY = 0.03, 0.15
"""A library run also holds the error of guessing its schedule, which must not bend the hardware's constants."""
PIPE_NOISE = {"cube_us": 0.06, "mte1_us": 0.06, "mte2_us": 0.1}
OTHER_PIPE_NOISE = 0.3
GAIN_NOISE = 0.03

_programs: dict[str, Program] = {}


def _program(scenario: Scenario) -> Program:
    """Recorded once in each worker: no fitted constant changes the instructions."""
    if (key := repr(scenario)) not in _programs:
        _programs[key] = make_plan(scenario).record()[0]
    return _programs[key]


@lru_cache(maxsize=256)
def _chip(encoded: bytes, values: Values) -> Chip:
    return with_values(msgspec.json.decode(encoded, type=Chip), dict(values))


def _times(scenario: Scenario, values: Values, exact: bool) -> tuple[Times, Chip]:
    chip, program = _chip(msgspec.json.encode(scenario.chip), values), _program(scenario)
    with collector_paused():
        return estimated_times(Result(scenario.name, chip, program, simulate(program, chip, exact)), scenario), chip


def _evaluate(task: tuple[Scenario, Values], exact: bool) -> Times:
    return _times(*task, exact)[0]


def _slopes(values: Values, scenario: Scenario, exact: bool) -> dict[Free, list[float]]:
    """The share of each of a run's times that is proportional to each constant; negative if to its inverse."""
    before, chip = _times(scenario, values, exact)
    program, current, slopes = _program(scenario), dict(values), {}
    for free in constants_used(program):
        if free.keys[0] not in current:
            continue
        moved = tuple((current | {key: current[key] * np.exp(PROBE).item() for key in free.keys}).items())
        if free.of_launch:
            longer = launch_cycles(program, with_values(chip, dict(moved))) - launch_cycles(program, chip)
            after = {
                key: time + chip.microseconds(longer) if key == "time_us" else time for key, time in before.items()
            }
        else:
            after = _times(scenario, moved, exact)[0]
        changes = (after[key] / before[key] - 1 if before[key] else 0.0 for key in before)
        slopes[free] = [change / expm1(PROBE) if change < 0 else -change / expm1(-PROBE) for change in changes]
    return slopes


@dataclass(frozen=True)
class Calibration:
    chip: Chip
    """The one that most of the runs name."""
    before: dict[str, float]
    values: dict[str, float]
    fitted: list[Run]
    left_out: list[Run]
    """Each run as a fit to the other folds estimates it. Empty if there is only one fold."""


def fittable(scenario: BaseScenario | Refused) -> Scenario | Refused:
    if isinstance(scenario, Scenario | Refused):
        return scenario
    return Refused(scenario.name, f"op: {scenario.op} is not fitted to; calibrate takes the three matmuls")


def matmuls_of(runs: Sequence[Run]) -> list[Scenario]:
    return [run.scenario for run in runs if isinstance(run.scenario, Scenario)]


def _folds(scenarios: Sequence[Scenario]) -> list[int]:
    """The stated folds; else runs of one shape share one, so that a whole shape is left out."""
    shapes: dict[object, int] = {}
    stated = [each.measured.fold if each.measured else None for each in scenarios]
    return [
        shapes.setdefault(shape_of(each), len(shapes) % FOLDS) if fold is None else fold
        for each, fold in zip(scenarios, stated)
    ]


class _Fit:
    """Least squares on logarithms, with a Cauchy loss that lets a stray run go and a prior at the starting values."""

    def __init__(self, scenarios: Sequence[Scenario], chip: Chip) -> None:
        self.scenarios = scenarios
        self.free = [free for free in FREE if value_of(chip, free.keys[0]) > 0]
        self.start = np.array([value_of(chip, free.keys[0]) for free in self.free])
        self._doubt = np.array([free.doubt for free in self.free])
        self._low = np.minimum(0, np.log([free.low for free in self.free] / self.start))
        self._high = np.maximum(0, np.log([free.high for free in self.free] / self.start))
        rows = [(index, key) for index, each in enumerate(scenarios) for key in measured_times(each)]
        self._measured = np.log([time for each in scenarios for time in measured_times(each).values()])
        shapes = Counter(map(shape_of, scenarios))
        self._owner = np.array([index for index, _ in rows])
        self._total = np.array([key in ("time_us", "core_time_us") for _, key in rows])
        numbers = {shape: number for number, shape in enumerate(shapes)}
        self._shape = np.array([numbers[shape_of(scenarios[index])] for index, _ in rows])
        self._noise = np.array(
            [
                (NOISE_LIBRARY if scenarios[index].schedule == "library" else NOISE_KNOWN)
                if total
                else PIPE_NOISE.get(key, OTHER_PIPE_NOISE)
                for (index, key), total in zip(rows, self._total)
            ]
        )
        # Hundreds of tilings of one shape say less than hundreds of shapes.
        self._weight = np.array([min(1, 10 / shapes[shape_of(scenarios[index])]) ** 0.5 for index, _ in rows])

    def values(self, point: FloatArray) -> Values:
        return tuple(
            (key, float(f"{value:.3g}"))
            for free, value in zip(self.free, self.start * np.exp(point))
            for key in free.keys
        )

    def errors(self, times: list[Times]) -> FloatArray:
        estimated = np.array([time for each in times for time in each.values()])
        return np.where(estimated > 0, np.log(np.maximum(estimated, 1e-9)) - self._measured, 0.0)

    def _residuals(self, errors: FloatArray, point: FloatArray, used: NDArray[np.bool_]) -> FloatArray:
        def softened(scaled: FloatArray, weight: FloatArray) -> FloatArray:
            return np.asarray(weight * np.sign(scaled) * np.sqrt(np.log1p(scaled**2)))

        rows = used[self._owner]
        totals = rows & self._total
        shapes = self._shape[totals]
        means = np.bincount(shapes, errors[totals])[shapes] / np.bincount(shapes)[shapes]
        levels = softened(errors[rows] / self._noise[rows], self._weight[rows])
        gains = softened((errors[totals] - means) / GAIN_NOISE, self._weight[totals] ** 0.5)
        return np.concatenate([levels, gains, point / self._doubt])

    def loss(self, errors: FloatArray, point: FloatArray) -> float:
        return float((self._residuals(errors, point, np.ones(len(self.scenarios), bool)) ** 2).sum())

    def solve(
        self, point: FloatArray, errors: FloatArray, slopes: FloatArray, reach: float, used: NDArray[np.bool_]
    ) -> FloatArray:
        """The best point within `reach`, if each time were linear in the costs and in the inverse rates."""
        costs, rates = np.maximum(slopes, 0), np.maximum(-slopes, 0)

        def residuals(trial: FloatArray) -> FloatArray:
            factors = 1 + costs @ np.expm1(trial - point) + rates @ np.expm1(point - trial)
            return self._residuals(errors + np.log(np.maximum(factors, 0.1)), trial, used)

        bounds = np.maximum(self._low, point - reach) - 1e-9, np.minimum(self._high, point + reach) + 1e-9
        found = least_squares(residuals, point, bounds=bounds)
        return np.asarray(found.x)


def on_chips_like(family: str, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Those of that chip's architecture."""
    arch = load_chip(family).arch
    if not (kept := [each for each in scenarios if each.chip.arch == arch]):
        raise SimError(f"--family: no run is on a chip like {family}; name the family of the runs")
    return kept


def calibrate(
    scenarios: Sequence[Scenario],
    pool: Workers,
    rounds: int = 3,
    on_progress: OnProgress = unreported,
    exact: bool = False,
) -> Calibration:
    """The scenarios must carry `measured` and be legal. Their chips may differ in SoC, but not in architecture."""
    if len(kinds := sorted({each.chip.arch for each in scenarios})) > 1:
        families = ", ".join(sorted({each.chip.family for each in scenarios}))
        raise SimError(f"chip: the runs are of {len(kinds)} architectures ({families}); choose one with --family")
    commonest = Counter(each.chip.soc for each in scenarios).most_common(1)[0][0]
    chip = next(each.chip for each in scenarios if each.chip.soc == commonest)
    fit, count = _Fit(scenarios, chip), len(scenarios)
    everything, done = np.ones(count, bool), 0

    def mapped(function: Callable[..., Any], items: Sequence[Any], share: int) -> list[Any]:
        nonlocal done
        values = []
        for value in pool.map(partial(function, exact=exact), items):
            values.append(value)
            done += share
            on_progress(min(done, total := count * (6 * rounds + 2)), total)
        return values

    point, reach = np.zeros(len(fit.free)), LONGEST_STEP
    times = mapped(_evaluate, [(each, fit.values(point)) for each in scenarios], 1)
    informed: set[Free] = set()
    for _ in range(rounds):
        by_run = mapped(partial(_slopes, fit.values(point)), scenarios, 5)
        informed |= {free for each in by_run for free, slope in each.items() if any(slope)}
        slopes = np.concatenate(
            [np.array([each.get(free, [0.0] * len(own)) for free in fit.free]).T for each, own in zip(by_run, times)]
        )
        for _attempt in range(2):
            trial = fit.solve(point, fit.errors(times), slopes, reach, everything)
            tried = mapped(_evaluate, [(each, fit.values(trial)) for each in scenarios], 1)
            if fit.loss(fit.errors(tried), trial) < fit.loss(fit.errors(times), point):
                point, times = trial, tried
                break
            reach /= 3
    folds = np.array(_folds(scenarios))
    left_out: list[Times] = []
    if len(set(folds)) > 1:
        errors = fit.errors(times)
        without = {
            fold: fit.values(fit.solve(point, errors, slopes, LONGEST_STEP, folds != fold)) for fold in set(folds)
        }
        left_out = mapped(_evaluate, [(each, without[fold]) for each, fold in zip(scenarios, folds)], 1)
    _programs.clear()
    moved = {key for free in informed for key in free.keys}
    values = {key: value for key, value in fit.values(point) if key in moved}
    return Calibration(
        chip,
        {key: value_of(chip, key) for key in values},
        values,
        [Run(each, own) for each, own in zip(scenarios, times)],
        [Run(each, own) for each, own in zip(scenarios, left_out)],
    )
