"""Splitting a product over cores. Kernels count on the split of the vendor's tiler, so this makes the same choices.

Their source is asc-devkit's matmul_tiling_algorithm.cpp. Sizes are in fractals unless a name or a docstring says not.
"""

from functools import reduce
from itertools import product
from math import ceil, prod, sqrt
from typing import NamedTuple

from ascend_sim.hardware.units import FRACTAL_BYTES, FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.matmul.api.enums import CubeFormat
from ascend_sim.matmul.api.tiling_request import ALL_OPEN, OPEN, Sizes, TilingRequest, divisors

_L0_FRACTALS = 64
"""In one of the two buffers of L0A or L0B."""
_TILE = 8, 16
"""The usual tile: 128 x 256 elements."""
_LONG_ROW = 16
"""Rows this long are copied at the full rate."""
_COPY_BYTES = 256
_SMALL_SHARE_ELEMENTS = 26214
_ROW_COSTS = {256: 1, 512: 1, 384: 1.5, 448: 1.7, 320: 2, 128: 2, 192: 2.7}
"""What the tiler takes a row of these many elements to cost, against a whole one. Others cost 4."""


class CoreSplit(NamedTuple):
    cores: int
    single: Sizes
    """A core's share, in elements. It may be larger than the product."""
    share: Sizes
    """The same, rounded up to sizes that have divisors enough to make base blocks of."""
    base: Sizes | None = None
    """In elements, if the split was made for one base block."""


def _power_of_two(size: int, up: bool = True) -> int:
    if size < 16:
        return size
    below = 1024 if size == 16 else min(1024, 1 << (size - 1).bit_length() - 1)
    return 2 * below if up else below


def _divides_well(size: int) -> bool:
    def richest(least: int, most: int) -> int:
        return max((len(divisors(each, each)) for each in divisors(size, most, least)), default=0)

    return size <= 8 or (richest(1, 64) > 2 and (size <= 128 or richest(1, 64) + richest(65, 128) > 4))


def _divisible_share(size: int, rounded: int, parts: int) -> int:
    """The first share that divides well, on the way from that of `size` to that of `rounded`."""
    first, last = ceil_div(size, parts), ceil_div(rounded, parts)
    return next(filter(_divides_well, range(first, last, 1 if first < last else -1)), last)


def _rounded(request: TilingRequest, whole: Sizes) -> Sizes:
    m, n, k = whole
    if not request.split_k:
        return _power_of_two(m), _power_of_two(n), k
    awkward = (k > 64 and len(divisors(k, 64)) <= 2) or (k > 128 and len(divisors(k, 128)) <= 4)
    return m, n, _power_of_two(k, up=False) if awkward else k


def _steps(m: int, n: int, k: int) -> int:
    """The Mmads of a share."""
    area = prod(_TILE)
    rows = min(m, area // min(n, _TILE[1]), _L0_FRACTALS)
    cols = min(n, area // rows, _L0_FRACTALS)
    rows = min(m, area // cols, _L0_FRACTALS)
    return ceil_div(m, rows) * ceil_div(n, cols) * ceil_div(k, _L0_FRACTALS // max(rows, cols))


def _loads(whole: Sizes, grid: Sizes, share: Sizes, strip_bytes: int, l1_bytes: int) -> int:
    """The strips of A and B that all cores load. A strip is one fractal wide, and a share's K long."""
    (all_m, all_n, _), (down, across, _), (m, n, k) = whole, grid, share
    cols = min(n, _TILE[1])
    rows = min(m, 16, prod(_TILE) // cols)
    block_bytes = min(k, _L0_FRACTALS // max(rows, cols)) * FRACTAL_BYTES
    if min(m + n, m + 2 * cols, n + 2 * rows) * strip_bytes <= l1_bytes:
        return all_m * across + all_n * down

    def keeping(side: int, strips: int) -> int:
        """With so many strips of one operand in L1 while the other goes by."""
        return whole[side] * grid[1 - side] + whole[1 - side] * ceil_div(whole[side], strips)

    sides = (0, rows, cols), (1, cols, rows)
    if 2 * (rows + cols) * strip_bytes <= l1_bytes:
        spare = [ceil_div(l1_bytes - 2 * other * strip_bytes, 2 * own * strip_bytes) * own for _, own, other in sides]
        return min(keeping(side, strips) for side, strips in enumerate(spare))
    if all(2 * (own * strip_bytes + other * block_bytes) > l1_bytes for _, own, other in sides):
        return all_m * ceil_div(all_n, cols) + all_n * ceil_div(all_m, rows)
    # A goes first, and then B no longer counts as able to stay whole.
    keeps_a = min(m, 2 * rows) * strip_bytes + 2 * cols * block_bytes <= l1_bytes
    keeps_b = (2 * cols if keeps_a else min(n, 2 * cols)) * strip_bytes + 2 * rows * block_bytes <= l1_bytes
    return min(keeping(side, own) for (side, own, _), keeps in zip(sides, (keeps_a, keeps_b)) if keeps)


def _grids(request: TilingRequest, whole: Sizes, rounded: Sizes) -> list[Sizes]:
    """The counts of parts along M, N and K to weigh, in order."""
    cores = request.cores
    most = min(cores, whole[0]), min(cores, whole[1]), cores if request.split_k else 1
    downs, acrosses, depths = (
        {parts for number in (size, other, cores) for parts in divisors(number, limit)}
        for size, other, limit in zip(whole, rounded, most)
    )
    square = sqrt(whole[0] / whole[1] * cores)
    down, across = ceil(round(square, 5)), ceil(round(cores / square, 5))
    choices = sorted(acrosses | {across, cores // down}), sorted(downs | {down, cores // across}), sorted(depths)
    return [(m, n, k) for n, m, k in product(*choices) if 0 < m * n * k <= cores]


def _best_grid(request: TilingRequest, whole: Sizes, rounded: Sizes) -> Sizes:
    """The fewest Mmads, then the most cores, then the least loading; but long stored rows come before all."""
    a, b, l1_bytes = request.types.a, request.types.b, request.chip.l1_bytes
    across_rows = [side for side, k_rows in enumerate((a.is_trans, not b.is_trans)) if k_rows]
    best, best_steps, best_loads, has_long_rows = (1, 1, 1), float("inf"), float("inf"), False
    for grid in _grids(request, whole, rounded):
        k = whole[2] // grid[2] if rounded[2] == whole[2] else rounded[2] // grid[2] * 2
        share = ceil_div(whole[0], grid[0]), ceil_div(whole[1], grid[1]), k
        if b.space is Space.L1 and 2 * share[1] * k * FRACTAL_BYTES >= l1_bytes:
            continue
        steps = _steps(*share)
        loads = _loads(whole, grid, share, k * FRACTAL_BYTES, l1_bytes) * (k if request.split_k else 1)
        better = (steps, -prod(grid)) < (best_steps, -prod(best))
        better |= prod(grid) == prod(best) and (loads, grid[2]) < (best_loads, best[2])
        cuts_rows = any(share[side] < _LONG_ROW <= whole[side] for side in across_rows)
        if across_rows and has_long_rows == cuts_rows:
            better = not cuts_rows
        if better:
            best, best_steps, best_loads = grid, steps, loads
            has_long_rows = prod(grid) > 1 and all(share[side] >= _LONG_ROW for side in across_rows)
    return best


def _shares(request: TilingRequest) -> Sizes:
    """Of a product whose shape was given."""
    m, n, k = whole = request.in_fractals(request.whole)
    rounded, cores = _rounded(request, whole), request.cores
    ragged = request.split_k and any(size > 32 and size % 32 for size in (m, n))
    if m * n <= cores and max(m, n) * k <= 2 * _L0_FRACTALS and not ragged:  # all of it fits in L0
        depth = [*divisors(k, cores, 2), 1][0] if request.split_k and k > 32 else 1
        return min(m, 32), min(n, 32), ceil_div(rounded[2], depth) if depth > 1 else k
    down, across, depth = _best_grid(request, whole, rounded)
    share_k = ceil_div(rounded[2] if k % depth else k, depth)
    divisible = _divisible_share(m, rounded[0], down), _divisible_share(n, rounded[1], across), share_k
    if prod(map(ceil_div, whole, divisible)) <= cores:
        return divisible
    return ceil_div(m, down), ceil_div(n, across), ceil_div(k, depth)


def _aligned_part(size: int, parts: int, unit: int) -> tuple[int, bool]:
    """A part of `size` elements, and whether it could be a multiple of `unit` with every part still needed."""
    part = ceil_div(size, parts)
    if parts == 1 or unit == 1:
        return part, True
    return (round_up(part, unit), True) if round_up(part, unit) < ceil_div(size, parts - 1) else (part, False)


def _copy_unit(request: TilingRequest, side: int) -> int:
    return _COPY_BYTES * 8 // request.types[side].dtype.bits


def _single_shape(request: TilingRequest, grid: Sizes, whole_copies: bool) -> Sizes:
    """In elements."""
    a, b, c, _ = request.types
    m, n, k = map(ceil_div, request.whole, grid)
    mostly_output = 2 * m * n * c.dtype.bits > k * (n * a.dtype.bits + m * b.dtype.bits)
    whole_copies |= CubeFormat.NZ in (a.format, b.format)
    aligned = whole_copies and a.is_trans, whole_copies and (not b.is_trans or mostly_output)
    m, n = (
        _aligned_part(round_up(size, FRACTAL_ROWS), parts, _copy_unit(request, side) if wanted else 1)[0]
        for side, (size, parts) in enumerate(zip(request.whole, grid[:2]))
        for wanted in [aligned[side] or c.format == CubeFormat.NZ]
    )
    return m, n, round_up(k, a.dtype.c0) if request.split_k else k


class _GridCost(NamedTuple):
    """For one step along K on one core."""

    grid: Sizes
    base: Sizes
    cycles: float
    load_bytes: float
    sharing: float
    """The part of its loads that other cores make too."""

    @property
    def intensity(self) -> float:
        return self.cycles / self.load_bytes


def _grid_cost(request: TilingRequest, grid: Sizes, base: Sizes, small: bool) -> _GridCost:
    """`base` is in elements. For a `small` product it shrinks to the share."""
    a, b, cores = request.types.a, request.types.b, request.cores
    parts, weights = [], []
    for side, k_rows in enumerate((a.is_trans, not b.is_trans)):
        size, unit = request.whole[side], _copy_unit(request, side)
        wanted = k_rows and any(size % each == 0 for each in (_ROW_COSTS if small else [unit]))
        part, aligned = _aligned_part(size, grid[side], unit if wanted else 1)
        parts.append(part)
        weights.append(1 if aligned else _ROW_COSTS.get(part, 4))
    (m, n), used = parts, prod(grid)
    if small:
        base = _shrunk(request, base, m, n)
        weights = [weight * max(1, used / 20) for weight in weights] if max(m, n) < 32 else weights
    else:
        weights = [1, 1] if weights == [1, 1] else [2, 2]
    elements = (
        weights[0] * m * ceil_div(n, base[1]) * a.dtype.bits + weights[1] * n * ceil_div(m, base[0]) * b.dtype.bits
    )
    sharing = ((cores - grid[0]) * base[0] + (cores - grid[1]) * base[1]) / ((base[0] + base[1]) * cores)
    return _GridCost(grid, base, m * n * base[2] / prod(request.fractal), elements * base[2] / 8, sharing)


def _shrunk(request: TilingRequest, base: Sizes, m: int, n: int) -> Sizes:
    """In elements."""
    rows, k = min(128, round_up(m, FRACTAL_ROWS)), min(base[2], round_up(request.whole[2], 32))
    return rows, min(384 if k <= 32 and rows <= 64 else 256, round_up(n, FRACTAL_ROWS)), k


def _cheaper(best: _GridCost, other: _GridCost, small: bool) -> _GridCost:
    if small and abs(other.load_bytes - best.load_bytes) > 0.05 * other.load_bytes:
        return min(best, other, key=lambda each: each.load_bytes)
    if not small and abs(other.intensity - best.intensity) > 1e-4:
        return max(best, other, key=lambda each: each.intensity)
    if abs(other.cycles - best.cycles) < 0.01 * best.cycles:
        return max(best, other, key=lambda each: each.sharing)
    return max(best, other, key=lambda each: each.intensity if small else -each.cycles)


def _split_for_base(request: TilingRequest, small: bool) -> CoreSplit:
    """Where M and N were left open, or under NBuffer33: the base block comes first, and the grid suits it."""
    (m, n, k), cores, (a, b, _, _) = request.whole, request.cores, request.types
    usual = (256, 128) if a.is_trans and b.is_trans else (256 if request.chip.l0c_bytes == 2**18 else 128, 256)
    rows, cols = (size if size != OPEN else other for size, other in zip(request.base, usual))
    base = rows, cols, 4 * a.dtype.c0
    if request.nbuffer33:
        down, depth = ceil_div(m, 3 * rows), ceil_div(k, 3 * base[2]) if request.split_k else 1
        if k > 3 * base[2] * depth:
            message = f"over several cores a share's K is {3 * base[2]} at most, and K = {k}"
            raise request.refusal("NBUFFER33", f"{message}; call enable_multi_core_split_k(True)")
        grids = [(down, across, depth) for across in range(1, min(n // cols, cores // (down * depth)) + 2)]
    elif small and m <= 128 and n >= 128 * cores:
        grids = [(1, cores, 1)]
    elif small and n <= 256 and m >= 128 * cores:
        grids = [(cores, 1, 1)]
    else:
        counts = range(cores, 0, -1) if small else [cores]
        grids = [(down, count // down, 1) for count in counts for down in divisors(count, count)]
    costs = [_grid_cost(request, grid, base, small) for grid in grids]
    if small:
        least = min(each.load_bytes for each in costs)
        costs = [each for each in costs if each.load_bytes <= 1.05 * least]
    grid, base, *_ = reduce(lambda best, other: _cheaper(best, other, small), costs)
    if small:
        longest = _L0_FRACTALS * FRACTAL_ROWS // max(base[:2]) * a.dtype.c0
        base = base[0], base[1], min(longest, round_up(k, a.dtype.c0))
    single = _single_shape(request, grid, whole_copies=request.shape[:2] == (OPEN, OPEN) and not request.split_k)
    if prod(grid) > cores:  # the kernel loops over its shares
        single = min(m, 3 * base[0]), single[1], min(k, 3 * base[2])
    return CoreSplit(min(cores, prod(grid)), single, request.in_fractals(single), base)


def split_over_cores(request: TilingRequest) -> CoreSplit:
    (m, n, _), cores = request.whole, 1 if request.axes else request.cores
    if cores == 1 or request.single != ALL_OPEN:
        m, n, k = (size if size != OPEN else whole for size, whole in zip(request.single, request.whole))
        down, across, deep = (_divisible_share(each, _power_of_two(each), 1) for each in request.in_fractals((m, n, k)))
        return CoreSplit(cores, (m, n, k), (down, across, deep))
    if request.nbuffer33:
        return _split_for_base(request, small=False)
    left_open = request.shape[:2] == (OPEN, OPEN) and not request.split_k and not request.chip.coupled
    small, large = m * n < _SMALL_SHARE_ELEMENTS * cores, m * n > _SMALL_SHARE_ELEMENTS * cores and m >= 128
    if left_open and (small or large):
        return _split_for_base(request, small)
    share = _shares(request)
    down, across, depth = (min(cores, ceil_div(*sizes)) for sizes in zip(request.in_fractals(request.whole), share))
    grid = down, across, depth if request.split_k else 1
    return CoreSplit(prod(grid), _single_shape(request, grid, whole_copies=False), share)
