"""Cycles that no run of a plan can beat: its launch, then its cube work or the bytes that DRAM must carry."""

from functools import cache
from math import floor

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.cores import block_dim
from ascend_sim.operators.matmul.search.shares import Dealt, cuts
from ascend_sim.operators.matmul.workload import MatmulWorkload
from ascend_sim.timing import costs


def fixed_cycles(dealt: Dealt, tiling: Tiling, chip: Chip, mixed: bool) -> float:
    """The launch, and the start of the kernel on its cores."""
    groups = ceil_div(dealt.cores, chip.vectors_per_cube) if tiling.mix_mode else dealt.cores
    launch = costs.Launch.of_cubes(max(groups, block_dim(tiling)), mixed, chip)
    return launch.cycles(chip) + floor(launch.start_cycles(chip))


def _dram_cycles(workload: MatmulWorkload) -> float:
    """Every input byte that starts outside L2 is read once, and what L2 cannot hold of C is written back."""
    chip, inputs = workload.chip, workload.size_bytes("a") + workload.size_bytes("b")
    warm = sum(workload.size_bytes(name) for name in "ab" if workload.tensors[name].warm)
    whole_page = costs.TransferShape(
        1, chip.dram_page_bytes, chip.dram_page_bytes, chip.routes[Space.GM, Space.L1][1], False
    )
    reading = (inputs - min(warm, chip.l2_bytes)) * costs.transfer_cost(whole_page, 0, chip).dram_cycles_per_byte
    written = max(0, workload.size_bytes("c") - chip.l2_bytes)
    return reading + written * (1 + chip.dram_write_slowdown) / chip.dram_bytes_per_cycle


class Bounds:
    """Lower bounds for the schedules of one workload. Only these may rule a candidate out."""

    def __init__(self, workload: MatmulWorkload) -> None:
        self._chip, self._dtype = workload.chip, workload.problem.a.dtype
        self._dram_cycles = _dram_cycles(workload)
        self._cube_cycles = cache(self._price_mmads)

    def cycles(self, tiling: Tiling, dealt: Dealt) -> float:
        if not dealt.total:
            return 1.0
        if tiling.antiquant_mode == "msd":  # its cube multiplies other rows of another type than were dealt
            return costs.Launch.of_cubes(1, True, self._chip).cycles(self._chip) + self._dram_cycles
        base = tiling.base_m, tiling.base_n, tiling.base_k
        cube = max(
            sum(count * self._cube_cycles(each.m, each.n, each.k, *base) for each, count in share.items())
            for share in dealt.distinct
        )
        return fixed_cycles(dealt, tiling, self._chip, tiling.mix_mode) + max(cube, self._dram_cycles)

    def _price_mmads(self, m: int, n: int, k: int, base_m: int, base_n: int, base_k: int) -> int:
        """Rounded down, as the engine keeps whole cycles."""
        return sum(
            down * across * steps * floor(costs.mmad_cost(rows, cols, length, self._dtype, self._chip).occupancy)
            for rows, down in cuts(m, base_m)
            for cols, across in cuts(n, base_n)
            for length, steps in cuts(k, base_k)
        )
