"""The base block for a core's share, as the vendor's tiler chooses it: kernels size their buffers in UB by it.

Sizes are in fractals.
"""

from collections.abc import Iterator
from math import prod

from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import FRACTAL_BYTES, FRACTAL_ROWS, L0C_FRACTAL_BYTES, Space, ceil_div, round_up
from ascend_sim.matmul.api.enums import CubeFormat
from ascend_sim.matmul.api.tiling_request import OPEN, Sizes, TilingRequest, divisors
from ascend_sim.matmul.budget import ACCUMULATOR_BYTES

_LONGEST = 64
_SQUARE = 11
"""The side of a square tile that fills L0C."""


def _near(size: int, target: int, most: int) -> set[int]:
    """The divisors nearest `target`, of `size` and of the power of two below it: one each side, or else two below."""
    found: set[int] = set()
    for number in (size, min(4096, 1 << size.bit_length() - 1)):
        found.update([*divisors(number, most, target + 1)[:1], *reversed(divisors(number, target))][:2])
    return found


def _candidates(request: TilingRequest, share: Sizes, first: int) -> Iterator[Sizes]:
    """Those that fit in L0, the largest first. The side numbered `first` is chosen before the other."""
    chip, (a, b, _, _), narrow = request.chip, request.types, request.types.b.dtype.bits <= 8
    area = min(chip.l0c_bytes, 2**17 if request.nbuffer33 else chip.l0c_bytes) // L0C_FRACTAL_BYTES
    whole_l0 = chip.l0a_bytes // FRACTAL_BYTES, chip.l0b_bytes // FRACTAL_BYTES
    room = [
        min(chip.l1_bytes // FRACTAL_BYTES, size if fixed > size // 2 * FRACTAL_ROWS else size // 2)
        for size, fixed in zip(whole_l0, request.base)
    ]
    sizes = share[0], round_up(share[1], 2 if narrow else 1)
    table = chip.bt_bytes // ACCUMULATOR_BYTES // FRACTAL_ROWS if request.bias and chip.has_fixpipe else 0

    def sides(side: int, target: int, most: int) -> list[int]:
        if request.base[side] != OPEN:
            return [ceil_div(request.base[side], FRACTAL_ROWS)]
        if side and table:
            target, most = min(target, table), min(most, table)
        return sorted({round_up(each, 2 if side and narrow else 1) for each in _near(sizes[side], target, most)})[::-1]

    for one in sides(first, _SQUARE, _LONGEST):
        if one > min(area, room[first], sizes[first]):
            continue
        most = min(area // one, room[1 - first])
        for other in sides(1 - first, most, most):
            m, n = (other, one) if first else (one, other)
            if other > min(most, room[first], sizes[1 - first]):
                continue
            longest = min(room[0] // m, room[1] // n)
            depths = set(divisors(share[2], longest)[-2:]) | _near(1 << share[2].bit_length() - 1, longest, _LONGEST)
            for k in sorted((each for each in depths if each <= longest), reverse=True):
                if a.dtype is FLOAT32:  # transposed in pairs of fractals
                    if (a.format == CubeFormat.NZ and a.is_trans) or (b.format == CubeFormat.NZ and not b.is_trans):
                        k = 2 if k == 1 else 0 if k % 2 else k
                    taken = m * round_up(k, 1 + a.is_trans), n * round_up(k, 1 + (a.is_trans or not b.is_trans))
                elif narrow:
                    taken = k * round_up(m, 1 + a.is_trans), k * round_up(n, 2 - b.is_trans)
                else:
                    taken = 0, 0
                if k and all(2 * each <= size for each, size in zip(taken, whole_l0)):
                    yield m, n, k


def _loads(request: TilingRequest, share: Sizes, base: Sizes) -> int:
    """The strips of A and B that go into L0."""
    (m, n, k), (down, across, deep) = share, map(ceil_div, share, base)
    if m * k * FRACTAL_BYTES <= request.chip.l0a_bytes or n * k * FRACTAL_BYTES <= request.chip.l0b_bytes:
        return m + n
    return min(n + across * m, m + down * n) if deep == 1 else down * n + across * m


def _best(request: TilingRequest, share: Sizes, first: int) -> Sizes | None:
    """One that keeps the cube busier than MTE1 if there is any; then the least loading; then the largest."""
    least_n = 8 if request.types.a.dtype is FLOAT32 else 16
    copied = [kind.space is not Space.L1 for kind in request.types[:2]]
    best, best_loads, best_copies, cube_bound = None, 0, 0, False
    for base in _candidates(request, share, first):
        (m, n, k), loads = base, _loads(request, share, base)
        if request.base[1] == OPEN and n < least_n <= share[1]:
            continue
        if sum(size for size, counts in zip(base, copied) if counts) * k * FRACTAL_BYTES > request.chip.l1_bytes:
            continue
        busy = max(6, 2 * m * k) + max(6, 4 * n * k) < m * n * k
        copies = (k if n > 1 else 1) + (m if k > 1 else 1)
        if best is None or busy != cube_bound:
            better = best is None or busy
        elif loads != best_loads:
            better = loads < best_loads
        elif prod(base) == prod(best):
            better = copies < best_copies
        else:
            better = prod(base) > prod(best) and prod(base) * m * n >= prod(best) * best[0] * best[1]
        if better:
            best, best_loads, best_copies, cube_bound = base, loads, copies, busy
    return best


def base_block(request: TilingRequest, share: Sizes) -> Sizes | None:
    """In elements, or None if the fixed sides leave none."""
    found = _best(request, share, 1) or _best(request, share, 0)
    return found and request.in_elements(found)
