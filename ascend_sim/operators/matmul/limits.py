"""How large a scenario may be. It is judged from the shape, before anything is recorded."""

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.msd import PARTS
from ascend_sim.operators.matmul.route import OutputRoute
from ascend_sim.operators.matmul.workload import MatmulWorkload

MAX_TILES = 1_000_000
MAX_STEPS_PER_TILE = 200_000
MAX_MMADS = 2_000_000_000
MAX_STEPPED_MMADS = 20_000_000
MAX_CONVERTED_WEIGHTS = 2**33
MAX_INTEGER_WEIGHTS = 2**35
MAX_REPACKED_ELEMENTS = 2**34
MAX_SUMMED_ELEMENTS = 2**32
SLICES_RECORDED_IN_FULL = 6


def _pieces(workload: MatmulWorkload, tiling: Tiling, high: int, wide: int) -> int:
    """Of C, when every block is cut into pieces of this size."""

    def count(size: int, single: int, piece: int) -> int:
        return size // single * ceil_div(single, piece) + ceil_div(size % single, piece)

    return workload.batch * sum(
        count(m, tiling.single_core_m, high) * count(n, tiling.single_core_n, wide) for m, n, _ in workload.shapes
    )


def _steps(workload: MatmulWorkload, tiling: Tiling) -> int:
    return ceil_div(min(workload.problem.k, tiling.single_core_k), tiling.base_k)


def _mmads(workload: MatmulWorkload, tiling: Tiling) -> int:
    tiles = _pieces(workload, tiling, tiling.base_m, tiling.base_n)
    return tiles * len(tiling.k_starts(workload.problem.k)) * _steps(workload, tiling)


def _recorded_tiles(workload: MatmulWorkload, tiling: Tiling) -> int:
    """After the first few, a core's slices of K are recorded as one call a block."""
    slices = len(tiling.k_starts(workload.problem.k))
    folds = not (tiling.mix_mode or tiling.antiquant_mode in ("gm", "l1"))
    in_full = min(slices, SLICES_RECORDED_IN_FULL * tiling.split_k) if folds else slices
    blocks = _pieces(workload, tiling, tiling.single_core_m, tiling.single_core_n)
    return _pieces(workload, tiling, tiling.base_m, tiling.base_n) * in_full + blocks * (slices - in_full)


def _refuse_past(workload: MatmulWorkload, what: str, value: int, limit: int, way: str) -> None:
    if value > limit:
        problem = workload.problem
        raise SimError(
            f"m, n, k: {problem.m}x{problem.n}x{problem.k} makes {value:,} {what}, past the limit of {limit:,}; {way}"
        )


def check_size(workload: MatmulWorkload, tiling: Tiling, route: OutputRoute, user_chose: bool) -> None:
    """Only a user who chose the schedule is advised to change it."""
    converted = workload.elements("b") if tiling.antiquant_mode == "gm" else 0
    repacked = sum(workload.elements(side) for side in "ab" if tiling.repack in (side, "both"))
    sums = workload.batch * sum(m * n for m, n, _ in workload.shapes)
    copies = (1 if route.atomic else tiling.split_k) if route.kind == "workspace" else 0
    if tiling.antiquant_mode == "msd":
        copies = PARTS[workload.tensors["b"].layout.dtype].number * len(tiling.k_starts(workload.problem.k))
    summed = copies * sums + (workload.elements("c") if route.clears else 0)
    smaller = "time a slice of the shape"
    larger_blocks = f"use larger base blocks, or {smaller}" if user_chose else smaller
    for limit in (
        ("weights to convert", converted, MAX_CONVERTED_WEIGHTS, smaller),
        ("integer weights", workload.elements("b") if tiling.antiquant_mode else 0, MAX_INTEGER_WEIGHTS, smaller),
        ("tiles", _recorded_tiles(workload, tiling), MAX_TILES, larger_blocks),
        ("K steps in a tile", _steps(workload, tiling), MAX_STEPS_PER_TILE, larger_blocks),
        ("Mmads", _mmads(workload, tiling), MAX_MMADS, larger_blocks),
        ("elements to repack", repacked, MAX_REPACKED_ELEMENTS, smaller),
        ("sums for the vector cores to clear or read", summed, MAX_SUMMED_ELEMENTS, smaller),
    ):
        _refuse_past(workload, *limit)


def check_stepped_size(workload: MatmulWorkload, tiling: Tiling) -> None:
    """For a run that goes through every instruction."""
    way = "use a smaller shape, or time it without exact, check and inputs"
    _refuse_past(workload, "Mmads to step", _mmads(workload, tiling), MAX_STEPPED_MMADS, way)
