"""What each core gets of a plan, as counts of equal blocks."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.orders import deal
from ascend_sim.matmul.rules import granules
from ascend_sim.operators.matmul.plan import Plan
from ascend_sim.operators.matmul.workload import MatmulWorkload

MAX_BLOCKS_DEALT = 1200
"""Beyond this an even share is within a few percent of the busiest core's, and far quicker to find."""
ALIGNMENT_PERIOD = 256
"""In elements. Corners that are this far apart are taken to cost the same."""


class BlockShape(NamedTuple):
    """A block's size, and as much of its corner as decides its alignment."""

    m: int
    n: int
    k: int
    row: int
    col: int


class Dealt(NamedTuple):
    cores: int
    total: Mapping[BlockShape, float]
    distinct: Sequence[Mapping[BlockShape, float]]
    """The shares of the cores, each kind once."""
    dealing: Hashable
    """Equal for two plans that give every core the same blocks in the same order."""


def cuts(size: int, step: int) -> list[tuple[int, int]]:
    """(length, how many) of the pieces of `size`."""
    return [(length, count) for length, count in ((step, size // step), (size % step, 1)) if length and count]


class Shares:
    def __init__(self, workload: MatmulWorkload) -> None:
        self._workload = workload
        self._shapes = workload.shapes * workload.batch
        self._kinds = Counter(self._shapes)
        self._known: dict[Hashable, Dealt] = {}

    def of(self, plan: Plan) -> Dealt:
        t = plan.tiling
        key = (
            t.single_core_m, t.single_core_n, t.single_core_k, t.split_k, t.used_core_num, t.tail_split,
            t.order, t.order_window, t.order_direction, t.l2_split, t.l2_split_n, t.k_starts(plan.problem.k),
        )  # fmt: skip
        if key not in self._known:
            blocks = self._workload.count_blocks(t.single_core_m, t.single_core_n)
            few = blocks * ceil_div(plan.problem.k, t.single_core_k) <= MAX_BLOCKS_DEALT
            self._known[key] = self._dealt(plan) if few else self._even(plan)
        return self._known[key]

    def _dealt(self, plan: Plan) -> Dealt:
        row_period = ALIGNMENT_PERIOD if plan.problem.a.k_rows else 1
        dealt = deal(self._shapes, plan.tiling, granules(plan.problem, self._workload.chip)[:2])
        shares = [
            Counter(
                BlockShape(each.m, each.n, each.k, each.row % row_period, each.col % ALIGNMENT_PERIOD) for each in core
            )
            for core in dealt
        ]
        total: Counter[BlockShape] = Counter()
        for share in shares:
            total.update(share)
        distinct = list({frozenset(share.items()): share for share in shares}.values())
        return Dealt(len(shares), total, distinct, hash(tuple(map(tuple, dealt))))

    def _even(self, plan: Plan) -> Dealt:
        tiling, wide = plan.tiling, plan.tiling.single_core_n
        total: Counter[BlockShape] = Counter()
        runs = 0
        for (height, n, depth), products in self._kinds.items():
            ways = min(tiling.split_k, len(tiling.k_starts(depth)))
            runs += products * ceil_div(height, tiling.single_core_m) * ceil_div(n, wide) * ways
            columns = Counter((min(wide, n - col), col % ALIGNMENT_PERIOD) for col in range(0, n, wide))
            for m, down in cuts(height, tiling.single_core_m):
                for k, deep in cuts(depth, tiling.single_core_k):
                    for (width, col), across in columns.items():
                        total[BlockShape(m, width, k, 0, col)] += products * down * deep * across
        cores = min(runs, tiling.used_core_num)
        return Dealt(cores, total, [{piece: count / cores for piece, count in total.items()}], object())
