"""What a fit makes small, and the best constants if each time were linear in them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ascend_sim.studies.calibrate.constants import Free
from ascend_sim.studies.validate.errors import Run, measured_times, shape_of

FloatArray = NDArray[np.float64]
BoolArray = NDArray[np.bool_]
NOISE_KNOWN, NOISE_GUESSED = 0.03, 0.15
"""A library run also holds the error of guessing its schedule, which must not bend the hardware's constants."""
KNOWN_SCHEDULE = ("known_tilings", "kernels")
PIPE_NOISE = {"cube_us": 0.06, "mte1_us": 0.06, "mte2_us": 0.1}
OTHER_PIPE_NOISE = 0.3
GAIN_NOISE = 0.03
KNOWN_PATIENCE = 2.0
"""A known schedule's total may stray this many times as far before the loss lets it go."""
MAX_OF_ONE_SHAPE = 10
"""Further tilings of one shape share the weight of this many."""


def _softened(scaled: FloatArray, weight: FloatArray) -> FloatArray:
    """Its square is a Cauchy loss, which lets a stray run go."""
    return np.asarray(weight * np.sign(scaled) * np.sqrt(np.log1p(scaled**2)))


class Objective:
    """Least squares on logarithms. A *point* holds the logarithm of each free constant; a row is one measured time."""

    def __init__(self, runs: Sequence[Run], free: Sequence[Free], start: FloatArray, prior: FloatArray) -> None:
        self.prior = prior
        self._doubt = np.array([each.doubt for each in free])
        self._low = np.minimum(start, np.log([each.low for each in free]))
        self._high = np.maximum(start, np.log([each.high for each in free]))
        rows = [(index, key) for index, run in enumerate(runs) for key in run.estimated]
        self._measured = np.log([time for run in runs for time in measured_times(run.scenario).values()])
        self._owner = np.array([index for index, _ in rows])
        self._total = np.array([key in ("time_us", "core_time_us") for _, key in rows])
        shapes = [shape_of(run.scenario) for run in runs]
        counts = Counter(shapes)
        numbers = {shape: number for number, shape in enumerate(counts)}
        self._shape = np.array([numbers[shape] for shape in shapes])[self._owner]
        self._weight = np.array([min(1, MAX_OF_ONE_SHAPE / counts[shape]) ** 0.5 for shape in shapes])[self._owner]
        of_run = np.array([NOISE_KNOWN if run.kind in KNOWN_SCHEDULE else NOISE_GUESSED for run in runs])[self._owner]
        of_pipe = np.array([PIPE_NOISE.get(key, OTHER_PIPE_NOISE) for _, key in rows])
        self._noise = np.where(self._total, of_run, np.maximum(of_run, of_pipe))
        self._patience = np.where(self._total & (of_run == NOISE_KNOWN), KNOWN_PATIENCE, 1.0)

    def _errors(self, runs: Sequence[Run]) -> FloatArray:
        estimated = np.array([time for run in runs for time in run.estimated.values()])
        return np.where(estimated > 0, np.log(np.maximum(estimated, 1e-9)) - self._measured, 0.0)

    def _residuals(self, errors: FloatArray, point: FloatArray, used: BoolArray) -> FloatArray:
        rows = used[self._owner]
        totals = rows & self._total
        shapes = self._shape[totals]
        means = np.bincount(shapes, errors[totals])[shapes] / np.bincount(shapes)[shapes]
        levels = _softened((errors / self._noise / self._patience)[rows], (self._weight * self._patience)[rows])
        gains = _softened((errors[totals] - means) / GAIN_NOISE, self._weight[totals] ** 0.5)
        return np.concatenate([levels, gains, (point - self.prior) / self._doubt])

    def loss(self, runs: Sequence[Run], point: FloatArray) -> float:
        return float((self._residuals(self._errors(runs), point, np.ones(len(runs), bool)) ** 2).sum())

    def improved(self, runs: Sequence[Run], point: FloatArray, slopes: FloatArray, reach: float) -> FloatArray:
        """The best point for all the runs within `reach` of the one at which they were timed."""
        bounds = np.maximum(self._low, point - reach), np.minimum(self._high, point + reach)
        return self._solve(runs, point, slopes, np.ones(len(runs), bool), point, bounds)

    def from_prior(self, runs: Sequence[Run], point: FloatArray, slopes: FloatArray, used: BoolArray) -> FloatArray:
        """The best point for some of the runs. A constant that only the others use stays at its prior."""
        first = np.clip(self.prior, self._low, self._high)
        return self._solve(runs, point, slopes, used, first, (self._low, self._high))

    def _solve(
        self,
        runs: Sequence[Run],
        point: FloatArray,
        slopes: FloatArray,
        used: BoolArray,
        first: FloatArray,
        bounds: tuple[FloatArray, FloatArray],
    ) -> FloatArray:
        errors, costs, rates = self._errors(runs), np.maximum(slopes, 0), np.maximum(-slopes, 0)

        def residuals(trial: FloatArray) -> FloatArray:
            factors = 1 + costs @ np.expm1(trial - point) + rates @ np.expm1(point - trial)
            return self._residuals(errors + np.log(np.maximum(factors, 0.1)), trial, used)

        return np.asarray(least_squares(residuals, first, bounds=(bounds[0] - 1e-9, bounds[1] + 1e-9)).x)
