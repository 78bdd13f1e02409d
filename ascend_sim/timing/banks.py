"""The cycles that UB's banks need for the operands of one vector instruction.

A repeat reads up to eight blocks of each source and writes up to eight. In a cycle a group of banks gives
`reads_per_group` blocks and takes one, and a bank serves one access. Writes trail their reads, so they are not in step
with them: a bank only has to fit both into the time of two repeats. That is why a call in place costs no more.
"""

from collections import Counter
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from ascend_sim.hardware.chip import UbBanks
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import REPEAT_BYTES, Space, ceil_div
from ascend_sim.isa.view import View


class Blocks(NamedTuple):
    """An operand as the instruction's fields name it, in blocks."""

    first: int
    each_repeat: int
    block_stride: int
    repeat_stride: int

    def at(self, repeat: int) -> range:
        start, step = self.first + repeat * self.repeat_stride, self.block_stride or 1
        return range(start, start + self.each_repeat * step, step)


def blocks_of(view: View, bits: int, in_repeats: bool) -> Blocks | None:
    """`bits` is the width of the instruction's widest type. None for what takes less than a block a repeat."""
    c0, first = view.dtype.c0, view.address // BLOCK_BYTES
    whole, wide = REPEAT_BYTES * view.dtype.bits // bits // BLOCK_BYTES, ceil_div(view.cols, c0)
    if view.space is not Space.UB or not whole or view.group % c0 or (view.rows > 1 and view.row_stride % c0):
        return None
    if not in_repeats and view.rows > 1 and wide == 1:  # a repeat takes a block from each of eight rows
        count, stride = min(whole, view.rows), view.row_stride // c0
    else:
        count, stride = min(whole, wide), view.group_stride // c0 if view.group == c0 else 1
    return Blocks(first, count if stride else 1, stride, view.row_stride // c0 if in_repeats else whole * stride)


def _most_alike(values: list[int]) -> int:
    return max(Counter(values).values(), default=0)


@lru_cache(maxsize=4096)
def _two_repeats(reads: tuple[tuple[int, ...], ...], writes: tuple[tuple[int, ...], ...], banks: UbBanks) -> int:
    """Each of `reads` and `writes` has the banks that one repeat touches."""
    in_step = 0
    for read, written in zip(reads, writes):
        by_groups = ceil_div(_most_alike([bank % banks.groups for bank in read]), banks.reads_per_group)
        in_step += max(by_groups, _most_alike(list(read)), _most_alike([bank % banks.groups for bank in written]))
    return max(in_step, _most_alike([bank for each in (*reads, *writes) for bank in each]))


@lru_cache(maxsize=1 << 14)
def bank_cycles(sources: frozenset[Blocks], dst: Blocks | None, repeats: int, banks: UbBanks) -> int:
    """Sources that are the same are read once."""
    groups, run, each_group = banks.groups, banks.run_bytes // BLOCK_BYTES, banks.banks_per_group
    targets = [dst] if dst else []
    operands = [*sources, *targets]
    interleaved = run == groups
    cycle = groups * each_group if interleaved else groups
    period = max(2, cycle // gcd(cycle, *(each.repeat_stride for each in operands)))
    period *= 1 + period % 2

    def touched(some: list[Blocks] | frozenset[Blocks], repeat: int) -> tuple[int, ...]:
        return tuple([at % groups + at // run % each_group * groups for each in some for at in each.at(repeat)])

    def counted(start: int, stop: int) -> int:
        total = 0
        for first in range(start, stop, 2):
            pair = range(first, min(first + 2, stop))
            reads, writes = (tuple([touched(some, each) for each in pair]) for some in (sources, targets))
            total += _two_repeats(reads, writes, banks)
        return total

    def cycles(start: int, stop: int) -> int:
        """The pattern recurs for as long as no operand passes into another bank of its groups."""
        times, rest = divmod(stop - start, period)
        if times < 2:
            return counted(start, stop)
        if interleaved or all(each.at(start)[0] // run == each.at(stop - 1)[-1] // run for each in operands):
            return times * counted(start, start + period) + counted(stop - rest, stop)
        middle = start + times // 2 * period
        return cycles(start, middle) + cycles(middle, stop)

    return cycles(0, repeats)
