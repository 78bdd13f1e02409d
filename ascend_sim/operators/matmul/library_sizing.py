"""The sizes that the library picks for a product: its base block, and its windows in L2."""

from math import lcm
from typing import Any, NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul.budget import ACCUMULATOR_BYTES
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.rules import granules

Keys = dict[str, Any]
WIDE_BASE = 256
ROW_ALIGN_BYTES = 256


class Sizing(NamedTuple):
    """What the library's rules look at."""

    chip: Chip
    problem: Problem
    batch: int

    def tiles(self, base_m: int, base_n: int) -> int:
        return self.batch * ceil_div(self.problem.m, base_m) * ceil_div(self.problem.n, base_n)

    def load(self, base_m: int, base_n: int) -> int:
        """Rows of A and columns of B that the busiest core reads."""
        return ceil_div(self.tiles(base_m, base_n), self.chip.cube_cores) * (base_m + base_n)

    @property
    def full_base(self) -> tuple[int, int]:
        """The base block that fills L0C."""
        rows = self.chip.l0c_bytes // ACCUMULATOR_BYTES // WIDE_BASE
        both_transposed = self.problem.a.k_rows and not self.problem.b.k_rows
        return (WIDE_BASE, rows) if both_transposed else (rows, WIDE_BASE)

    @property
    def by_diagonals(self) -> bool:
        """As on A2 and A3, whose rules for MatMulV3 go with that order."""
        return self.chip.library.order == "diagonal"

    @property
    def only_b_transposed(self) -> bool:
        return not self.problem.a.k_rows and not self.problem.b.k_rows


def _side_choices(size: int, most: int, layout: Layout, granule: int) -> list[int]:
    """Base sizes along M or N. Where that axis runs along stored rows, they keep the rows aligned."""
    along_rows = layout.k_rows and not layout.group
    unit = lcm(FRACTAL_ROWS, granule, ROW_ALIGN_BYTES * 8 // layout.dtype.bits if along_rows else 1)
    whole = round_up(size, lcm(FRACTAL_ROWS, granule))
    return sorted({min(whole, each) for each in range(unit, max(most, unit) + 1, unit)})


def small_base(sizing: Sizing) -> tuple[int, int]:
    """The base with the least load; among equals, the largest."""
    problem, area = sizing.problem, sizing.full_base[0] * sizing.full_base[1]
    units = granules(problem, sizing.chip)
    bases = [
        (rows, cols)
        for rows in _side_choices(problem.m, WIDE_BASE, problem.a, units[0])
        for cols in _side_choices(problem.n, WIDE_BASE, problem.b, units[1])
        if rows * cols <= area
    ]
    return min(bases or [sizing.full_base], key=lambda base: (sizing.load(*base), -base[0] * base[1]))


def balanced_base(sizing: Sizing) -> tuple[int, int]:
    """For a few rounds of full tiles. Strips of ND weights that are not transposed stay whole cache lines wide."""
    problem, cores, (_, columns) = sizing.problem, sizing.chip.cube_cores, sizing.full_base
    if not sizing.by_diagonals or problem.a.k_rows or not problem.b.k_rows or problem.b.group:
        return small_base(sizing)
    down = round_up(sizing.tiles(*sizing.full_base), cores) // sizing.tiles(problem.m, columns)
    return round_up(ceil_div(problem.m, down), FRACTAL_ROWS), columns


def takes_tall_base(sizing: Sizing) -> bool:
    """With one float input transposed, the longer side of the base block goes along the longer of M and N."""
    problem, (short, long) = sizing.problem, sorted(sizing.full_base)
    m, n, large = problem.m, problem.n, sizing.chip.cube_cores // 2 * long
    if problem.a.k_rows != problem.b.k_rows or problem.b.group or problem.a.dtype.integer:
        return False
    if min(m, n) < large:
        return m > n
    return ceil_div(m, long) * n + ceil_div(n, short) * m < ceil_div(m, short) * n + ceil_div(n, long) * m


def l2_windows(sizing: Sizing, base: tuple[int, int]) -> Keys:
    """Cut M and N until a window's share of A, B and C fits the part of L2 that the library counts on."""
    problem, budget = sizing.problem, sizing.chip.l2_bytes * sizing.chip.library.l2_window_share
    most = ceil_div(problem.m, base[0]), ceil_div(problem.n, base[1])
    parts = [1, 1]
    while budget:
        m, n = ceil_div(problem.m, parts[0]), ceil_div(problem.n, parts[1])
        sizes = problem.a.dtype.bytes_of(m * problem.k), problem.b.dtype.bytes_of(n * problem.k)
        tiles = ceil_div(most[0], parts[0]) * ceil_div(most[1], parts[1])
        if sum(sizes) + problem.c.dtype.bytes_of(m * n) <= budget or tiles <= 2 * sizing.chip.cube_cores:
            break
        side = int(sizes[1] > sizes[0])
        parts[side if parts[side] < most[side] else 1 - side] += 1
    return {"l2_split": parts[0], "l2_split_n": parts[1]}


def outgrows_window(problem: Problem, chip: Chip) -> bool:
    sizes = (problem.a, problem.m, problem.k), (problem.b, problem.n, problem.k), (problem.c, problem.m, problem.n)
    total = sum(layout.dtype.bytes_of(rows * cols) for layout, rows, cols in sizes)
    return total > chip.l2_bytes * chip.library.l2_window_share
