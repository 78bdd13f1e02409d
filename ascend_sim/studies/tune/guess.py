"""Which candidates to simulate next.

A candidate takes longer than its estimate by some factor, and similar schedules have similar factors. A Gaussian
process over the factors seen so far ranks the rest. It only orders the search: every reported time is simulated.
"""

from math import log2

import numpy as np

from ascend_sim.matmul.schedule import Tiling

DISTANCE_PER_DOUBLING = 0.2
DISTANCE_PER_CHOICE = 0.12
LEAST_SPREAD = 0.02
NOISE = 1e-3
MOST_REMEMBERED = 256
_CHOICES = (
    "template", "l0_stages", "l0c_stages", "iterate_order", "order", "order_window", "order_direction", "l2_split",
    "l2_split_n", "tail_split", "reduce", "unit_flag", "preload", "shuffle_k", "static_tiling", "mix_mode", "resident",
    "repack", "l1_layout", "scale_k", "handoff", "vector_per_cube", "workspace_slots", "step_m", "step_n",
)  # fmt: skip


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

    def pick(self, waiting: list[int], cycles: dict[int, int], count: int, daring: float) -> list[int]:
        """The most promising of `waiting`, unlike each other. `daring` is in standard deviations of optimism."""
        seen = sorted(cycles, key=lambda index: (cycles[index], index))[:MOST_REMEMBERED]
        among = np.array(seen + waiting)
        sizes, choices = np.array(self._sizes)[among], np.array(self._choices)[among]
        estimates = np.log(np.array(self._estimates)[among])
        excess = np.log([max(1, cycles[index]) for index in seen]) - estimates[: len(seen)]
        usual = float(np.median(excess)) if seen else 0.0
        spread = max(LEAST_SPREAD, float(np.abs(excess - usual).mean())) if seen else LEAST_SPREAD
        mean, variance = np.full(len(among), usual), np.ones(len(among))
        factor = np.zeros((len(seen) + count, len(among)))

        def learn(step: int, at: int, value: float) -> None:
            """One row of a Cholesky factor, and with it the belief once candidate `at` is known."""
            distance = DISTANCE_PER_DOUBLING * np.abs(sizes - sizes[at]).sum(axis=1)
            distance += DISTANCE_PER_CHOICE * (choices != choices[at]).sum(axis=1)
            scale = np.sqrt(max(variance[at], 0.0) + NOISE)
            factor[step] = (np.exp(-distance) - np.einsum("s,sc->c", factor[:step, at], factor[:step])) / scale
            mean[:] += factor[step] * (value - mean[at]) / scale
            variance[:] -= factor[step] ** 2

        for at, value in enumerate(excess):
            learn(at, at, value)
        picked: list[int] = []
        for step in range(len(seen), len(seen) + min(count, len(waiting))):
            hope = estimates + np.maximum(0, mean - daring * spread * np.sqrt(np.maximum(variance, 0)))
            hope[: len(seen)] = hope[picked] = np.inf
            picked.append(at := int(np.round(hope, 9).argmin()))
            learn(step, at, mean[at])
        return [int(among[at]) for at in picked]
