"""How large a scenario may be. It is judged from the shape, before anything is recorded."""

from math import prod

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.route import Route
from ascend_sim.operators.matmul.scenario import Scenario

MAX_TILES = 1_000_000
MAX_STEPS_PER_TILE = 200_000
MAX_MMADS = 2_000_000_000
MAX_STEPPED_MMADS = 20_000_000
MAX_CONVERTED_WEIGHTS = 2**33
MAX_REPACKED_ELEMENTS = 2**34
MAX_SUMMED_ELEMENTS = 2**32
SLICES_RECORDED_IN_FULL = 6


def _pieces(scenario: Scenario, tiling: Tiling, high: int, wide: int) -> int:
    """Of C, when every block is cut into pieces of this size."""

    def count(size: int, single: int, piece: int) -> int:
        return size // single * ceil_div(single, piece) + ceil_div(size % single, piece)

    return scenario.batch * sum(
        count(m, tiling.single_core_m, high) * count(part.n, tiling.single_core_n, wide)
        for part in scenario.parts()
        for m in part.groups or (part.m,)
    )


def _steps(scenario: Scenario, tiling: Tiling) -> int:
    return ceil_div(min(scenario.k, tiling.single_core_k), tiling.base_k)


def _mmads(scenario: Scenario, tiling: Tiling) -> int:
    tiles = _pieces(scenario, tiling, tiling.base_m, tiling.base_n)
    return tiles * len(tiling.k_starts(scenario.k)) * _steps(scenario, tiling)


def _recorded_tiles(scenario: Scenario, tiling: Tiling) -> int:
    """After the first few, a core's slices of K are recorded as one call a block."""
    slices = len(tiling.k_starts(scenario.k))
    folds = not (tiling.mix_mode or scenario.antiquant)
    in_full = min(slices, SLICES_RECORDED_IN_FULL * tiling.split_k) if folds else slices
    blocks = _pieces(scenario, tiling, tiling.single_core_m, tiling.single_core_n)
    return _pieces(scenario, tiling, tiling.base_m, tiling.base_n) * in_full + blocks * (slices - in_full)


def _refuse_past(scenario: Scenario, what: str, value: int, limit: int, way: str) -> None:
    if value > limit:
        raise SimError(
            f"m, n, k: {scenario.m}x{scenario.n}x{scenario.k} makes {value:,} {what}, past the limit of {limit:,};"
            f" {way}"
        )


def check_size(scenario: Scenario, tiling: Tiling, route: Route) -> None:
    parts = [part for part in scenario.parts() if part.m]
    a = sum(part.m * part.k * prod(part.a.batch) for part in parts)
    b = sum(part.n * part.k * (sum(map(bool, part.groups)) if part.groups else prod(part.b.batch)) for part in parts)
    c = sum(part.m * part.n * prod(part.c.batch) for part in parts)
    converted = b * (scenario.b.dtype.integer and not scenario.a.dtype.integer)
    repacked = a * (tiling.repack in ("a", "both")) + b * (tiling.repack in ("b", "both"))
    sums = route.clears + (route.kind == "workspace") * (1 if route.atomic else tiling.split_k)
    smaller = "time a slice of the shape"
    larger_blocks = smaller if scenario.schedule == "library" else f"use larger base blocks, or {smaller}"
    for limit in (
        ("weights to convert", converted, MAX_CONVERTED_WEIGHTS, smaller),
        ("tiles", _recorded_tiles(scenario, tiling), MAX_TILES, larger_blocks),
        ("K steps in a tile", _steps(scenario, tiling), MAX_STEPS_PER_TILE, larger_blocks),
        ("Mmads", _mmads(scenario, tiling), MAX_MMADS, larger_blocks),
        ("elements to repack", repacked, MAX_REPACKED_ELEMENTS, smaller),
        ("sums for the vector cores to clear or read", c * sums, MAX_SUMMED_ELEMENTS, smaller),
    ):
        _refuse_past(scenario, *limit)


def check_stepped_size(scenario: Scenario, tiling: Tiling) -> None:
    """For a run that goes through every instruction."""
    way = "use a smaller shape, or time it without exact, check and inputs"
    _refuse_past(scenario, "Mmads to step", _mmads(scenario, tiling), MAX_STEPPED_MMADS, way)
