"""Which candidates to simulate next.

A candidate takes longer than its estimate by some factor, and similar schedules have similar factors. A Gaussian
process over the factors seen so far ranks the rest. It only orders the search: every reported time is simulated.
"""

from math import log2

import numpy as np

from ascend_sim.matmul.schedule import Tiling
from ascend_sim.numerics.formats import Array

DISTANCE_PER_DOUBLING = 0.2
DISTANCE_PER_CHOICE = 0.12
MIN_SPREAD = 0.02
NOISE = 1e-3
MAX_REMEMBERED = 256
_CHOICES = (
    "template", "l0_stages", "l0c_stages", "iterate_order", "order", "order_window", "order_direction", "l2_split",
    "l2_split_n", "tail_split", "reduce", "unit_flag", "preload", "shuffle_k", "static_tiling", "mix_mode", "resident",
    "repack", "l1_layout", "scale_k", "handoff", "vector_per_cube", "workspace_slots", "step_m", "step_n",
)  # fmt: skip


class _Belief:
    """About the logarithms of some candidates' cycles. The first of them have been simulated, and took `known`."""

    def __init__(self, sizes: Array, choices: Array, estimates: Array, known: list[int], to_come: int) -> None:
        self._sizes, self._choices, self._estimates = sizes, choices, np.log(estimates)
        excess = np.log([max(1, cycles) for cycles in known]) - self._estimates[: len(known)]
        usual = float(np.median(excess)) if known else 0.0
        self._spread = max(MIN_SPREAD, float(np.abs(excess - usual).mean())) if known else MIN_SPREAD
        self._mean, self._variance = np.full(len(sizes), usual), np.ones(len(sizes))
        self._factor, self._step = np.zeros((len(known) + to_come, len(sizes))), 0
        for at, value in enumerate(excess):
            self.learn(at, value)

    def learn(self, at: int, excess: float | None = None) -> None:
        """One row of a Cholesky factor, and with it the belief once candidate `at` is known, or is as expected."""
        distance = DISTANCE_PER_DOUBLING * np.abs(self._sizes - self._sizes[at]).sum(axis=1)
        distance += DISTANCE_PER_CHOICE * (self._choices != self._choices[at]).sum(axis=1)
        scale, earlier = np.sqrt(max(self._variance[at], 0.0) + NOISE), self._factor[: self._step]
        self._factor[self._step] = row = (np.exp(-distance) - np.einsum("s,sc->c", earlier[:, at], earlier)) / scale
        self._step += 1
        if excess is not None:
            self._mean += row * (excess - self._mean[at]) / scale
        self._variance -= row**2

    def log_cycles(self, optimism: float) -> Array:
        """Each candidate's likeliest, less so many standard deviations."""
        doubt = self._spread * np.sqrt(np.maximum(self._variance, 0))
        hoped: Array = np.round(self._estimates + np.maximum(0, self._mean - optimism * doubt), 9)
        return hoped


class Ranker:
    def __init__(self) -> None:
        self._sizes: list[list[float]] = []
        self._choices: list[list[int]] = []
        self._codes: dict[object, int] = {}
        self._estimates: list[float] = []

    def add(self, tiling: Tiling, bypass: object, estimate: float) -> None:
        """Candidates are numbered in the order in which they are added."""
        sizes = (
            tiling.single_core_m, tiling.single_core_n, tiling.base_k, min(tiling.panel_k), max(tiling.panel_k),
            tiling.split_k, tiling.used_core_num, min(tiling.l1_stages) * max(tiling.l1_stages),
        )  # fmt: skip
        choices = [bypass, tiling.split_k > 1, min(tiling.l1_stages) > 1, *(getattr(tiling, key) for key in _CHOICES)]
        self._sizes.append([log2(size) for size in sizes])
        self._choices.append([self._codes.setdefault(choice, len(self._codes)) for choice in choices])
        self._estimates.append(estimate)

    def _belief(self, waiting: list[int], cycles: dict[int, int], to_come: int) -> tuple[_Belief, int]:
        """And the place in it of the first of `waiting`."""
        seen = sorted(cycles, key=lambda index: (cycles[index], index))[:MAX_REMEMBERED]
        sizes, choices, estimates = (
            np.array(each)[seen + waiting] for each in (self._sizes, self._choices, self._estimates)
        )
        return _Belief(sizes, choices, estimates, [cycles[index] for index in seen], to_come), len(seen)

    def pick(self, waiting: list[int], cycles: dict[int, int], count: int, optimism: float) -> list[int]:
        """The most promising of `waiting`, unlike each other. `optimism` is in standard deviations."""
        belief, first = self._belief(waiting, cycles, count)
        picked: list[int] = []
        for _ in range(min(count, len(waiting))):
            hoped = belief.log_cycles(optimism)[first:]
            hoped[picked] = np.inf
            picked.append(int(hoped.argmin()))
            belief.learn(first + picked[-1])
        return [waiting[at] for at in picked]

    def expected(self, waiting: list[int], cycles: dict[int, int]) -> dict[int, float]:
        """The likeliest cycles of each of `waiting`."""
        belief, first = self._belief(waiting, cycles, 0)
        return dict(zip(waiting, np.exp(belief.log_cycles(0)[first:]).tolist()))
