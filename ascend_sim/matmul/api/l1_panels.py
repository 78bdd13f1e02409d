"""How much of A and of B a tiling keeps in L1, as the vendor's tiler chooses it. The order of tiles follows from it.

Sizes are in base blocks unless a name says not.
"""

from typing import NamedTuple

from ascend_sim.hardware.dtypes import FLOAT32, INT8
from ascend_sim.hardware.units import FRACTAL_BYTES, FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.matmul.api.tiling_request import Sizes, TilingRequest, divisors
from ascend_sim.matmul.problem import QUANT_WORD_BYTES

_MIN_COPY_FRACTALS = 32


class Panel(NamedTuple):
    """What one copy brings into L1, and how many buffers take such copies."""

    step: int
    step_k: int
    stages: int

    @property
    def depth(self) -> int:
        return self.step * self.step_k * self.stages


Panels = tuple[Panel, Panel]


def _largest_divisor(number: int, most: int) -> int:
    return divisors(number, max(1, most))[-1]


class _L1Planner:
    """`share` and `base` are in fractals."""

    def __init__(self, request: TilingRequest, share: Sizes, base: Sizes) -> None:
        (a, b, _, bias), (m, n, k) = request.types, base
        self._share, self._base, self._transposed = share, base, (a.is_trans, b.is_trans)
        self._dtype = a.dtype
        *self._blocks, self._k_blocks = map(ceil_div, share, base)
        self._placed = [kind.space is Space.L1 for kind in (a, b)]
        self._bytes = [0 if placed else outer * k * FRACTAL_BYTES for placed, outer in zip(self._placed, base)]
        # The tiler allows twice the room for types that are transposed in pairs of fractals.
        self._margins = [
            2 if kind.dtype is FLOAT32 or (k_rows and (kind.dtype is INT8 or request.scaled)) else 1
            for kind, k_rows in ((a, a.is_trans), (b, not b.is_trans))
        ]
        self._bias_bytes = bias.dtype.bytes_of(n * FRACTAL_ROWS) if request.bias else 0
        self._word_bytes = n * FRACTAL_ROWS * QUANT_WORD_BYTES if request.per_column else 0
        self._l1_bytes = request.chip.l1_bytes
        per_copy = _MIN_COPY_FRACTALS // ((k if n > 1 else 1) + (m if k > 1 else 1))
        self._longest = [max(per_copy, ceil_div(_MIN_COPY_FRACTALS, outer * k)) for outer in (m, n)]

    def _pair(self, side: int, own: Panel, other: Panel) -> Panels:
        return (other, own) if side else (own, other)

    def _fits(self, panels: Panels) -> bool:
        held = sum(each.depth * size * margin for each, size, margin in zip(panels, self._bytes, self._margins))
        return held + panels[1].step * (panels[1].stages * self._bias_bytes + self._word_bytes) <= self._l1_bytes

    def _allowance(self, side: int) -> int:
        """The blocks' worth of room that the tiler keeps for each block of the operand with the short panels."""
        k, k_rows = self._base[2], self._transposed[side] != side
        if self._dtype is FLOAT32:
            return round_up(k, 2) if side or k_rows else 1
        if self._dtype.bits > 8:
            return 1
        return 2 * k if k_rows else 1 if side else k

    def _room(self, side: int, other: Panel, each: int) -> int:
        """How many times `each` blocks of one operand fit beside the other's."""
        spare = self._l1_bytes - other.depth * self._bytes[1 - side] - 2 * self._bias_bytes - self._word_bytes
        return spare // max(1, each * self._bytes[side])

    def _whole(self, side: int) -> Panel:
        return Panel(self._blocks[side], self._k_blocks, 1)

    def _is_all_of_k(self, panel: Panel) -> bool:
        return panel.step_k * self._base[2] == self._share[2]

    def _holding(self, side: int) -> tuple[int, Panels] | None:
        """With all of one operand in L1: the strips loaded, and the panels."""
        whole, other = self._whole(side), 1 - side
        stages = next((count for count in (2, 1) if self._fits(self._pair(side, whole, Panel(1, 1, count)))), 0)
        if not stages or self._placed[other]:
            return None
        most = min(self._room(other, whole, stages), self._share[2] // self._base[2], self._longest[other])
        panel, passes = Panel(1, _largest_divisor(self._k_blocks, most), stages), self._blocks[side]
        if self._is_all_of_k(panel):
            step = _largest_divisor(self._blocks[other], self._room(other, whole, panel.depth))
            panel, passes = Panel(step, panel.step_k, 1 if step == self._blocks[other] else stages), 1
        loads = (0 if self._placed[side] else self._share[side]) + passes * self._share[other]
        return loads, self._pair(side, whole, panel)

    def _streaming(self) -> tuple[int, Panels]:
        """With all of neither."""
        one, k_blocks, (a_transposed, b_transposed) = Panel(1, 1, 2), self._k_blocks, self._transposed
        most_k = self._share[2] // self._base[2]
        if a_transposed and not b_transposed:
            if self._fits((one, Panel(1, k_blocks, 2))):
                side, first = 1, most_k
            else:
                side, first = 1, min(self._l1_bytes // (2 * sum(self._bytes)), most_k, max(self._longest))
        else:  # the operand whose stored rows run along K gets the long panels
            side = int(b_transposed and (a_transposed or self._base[0] <= self._base[1]))
            first = min(self._room(side, Panel(1, self._allowance(1 - side), 2), 2), most_k)
        own = Panel(1, _largest_divisor(k_blocks, first), 2)
        second = min(self._room(1 - side, own, 2 * self._allowance(1 - side)), most_k, self._longest[1 - side])
        if a_transposed and not b_transposed and own.step_k < k_blocks:
            second = own.step_k
        short, long = sorted((own.step_k, other_k := _largest_divisor(k_blocks, second)))
        long = max(each for each in divisors(k_blocks, long) if each % short == 0)
        steps_k = (long, short) if own.step_k > other_k else (short, long)
        panels = self._pair(side, Panel(1, steps_k[0], 2), Panel(1, steps_k[1], 2))
        plans = [self._widened(panels, each) for each in (1, 0) if panels[each].step_k == k_blocks]
        if plans:
            return min(plans, key=lambda plan: plan[0])
        # Neither is widened, but its loads are counted as if both were.
        steps = self._steps(panels, 0)
        return sum(self._share[each] * ceil_div(self._blocks[1 - each], steps[1 - each]) for each in (0, 1)), panels

    def _steps(self, panels: Panels, side: int) -> list[int]:
        """How many neighbouring tiles' panels fit in L1, if `side` chooses first."""
        grown = [*panels]
        for each in (side, 1 - side):
            most = self._room(each, grown[1 - each], grown[each].depth)
            grown[each] = grown[each]._replace(step=_largest_divisor(self._blocks[each], most))
        return [each.step for each in grown]

    def _widened(self, panels: Panels, side: int) -> tuple[int, Panels]:
        """A panel that is all of K takes in neighbouring tiles."""
        steps = self._steps(panels, side)
        a, b = (
            each._replace(step=step) if each.step_k == self._k_blocks else each for each, step in zip(panels, steps)
        )
        return self._share[side] + self._share[1 - side] * ceil_div(self._blocks[side], steps[side]), (a, b)

    def best(self) -> Panels:
        """Those that load least, and then those that hold most tiles."""
        both = self._whole(0), self._whole(1)
        if self._fits(both):
            return both
        plans = [self._holding(1), self._holding(0), None if any(self._placed) else self._streaming()]
        fallback = 0, (Panel(1, 1, 1), Panel(1, 1, 1))
        return min(
            filter(None, plans), key=lambda plan: (plan[0], -plan[1][0].step - plan[1][1].step), default=fallback
        )[1]


def panels_for_share(request: TilingRequest, share_fractals: Sizes, base_elements: Sizes) -> Panels:
    return _L1Planner(request, share_fractals, request.in_fractals(base_elements)).best()


def panels_for_base(request: TilingRequest, base_elements: Sizes) -> Panels:
    """Half of L1 for each operand, in two buffers whose rows are whole copies."""
    (m, n, k), (a, b, _, bias), l1_bytes = base_elements, request.types, request.chip.l1_bytes
    sizes = a.dtype.bytes_of(m * k), b.dtype.bytes_of(n * k)
    depths = [l1_bytes // 2 // size for size in sizes]
    if depths[0] * sizes[0] + depths[1] * sizes[1] + (bias.dtype.bytes_of(n) if request.bias else 0) > l1_bytes:
        depths[m > n] //= 2
    steps, row_bytes = [max(1, depth // 2) for depth in depths], a.dtype.bytes_of(k)
    for side, step in enumerate(steps):
        copy_bytes = 512 if step * row_bytes > 512 else 256
        if step * k < request.whole[2] and step * row_bytes > copy_bytes and copy_bytes % row_bytes == 0:
            steps[side] -= step % (copy_bytes // row_bytes)
    step_a, step_b = (step - step % min(steps) for step in steps)
    return Panel(1, step_a, 2), Panel(1, step_b, 2)
