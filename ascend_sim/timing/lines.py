"""Cutting tensors into groups of cache lines, so that L2 tracks a tile's panel and not each of its lines."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, count, pairwise
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.isa.program import Allocation, CachedLines, Program

ABSENT = -1.0
_ENDLESS = 1 << 62
"""The width of a tensor that no region has rows in."""
Region = tuple[int, int, int, int]
"""Address, runs, bytes in each, and pitch."""


class _Grid(NamedTuple):
    """The edges along which a tensor is cut, when laid out in rows of `width` bytes."""

    tensor: Allocation
    width: int
    rows: list[int]
    cols: list[int]


class LineGroup(Struct, eq=False, gc=False):
    """Cache lines that the program only ever touches together."""

    size: int
    grid: _Grid
    cell: int
    arrival: float = ABSENT
    """When its data is in L2."""
    waiters: int = 0
    """The reads that have asked for it since its last miss, and before it arrived."""
    dirty: bool = False

    def as_cached(self) -> CachedLines:
        tensor, width, rows, cols = self.grid
        row, col = divmod(self.cell, len(cols))
        address, runs = tensor.address + rows[row] * width + cols[col], rows[row + 1] - rows[row]
        return CachedLines(replace(tensor, warm=False), address, runs, self.size // runs, width, self.dirty)


Regions = dict[Region, list[LineGroup]]


def _rectangles(offset: int, runs: int, length: int, pitch: int, width: int) -> Iterator[tuple[int, int, int, int]]:
    """A region as (top, bottom, left, right) in a tensor that is `width` bytes wide."""
    top, left = divmod(offset, width)
    if runs > 1 and pitch == width and length <= width:
        yield top, top + runs, left, min(left + length, width)
        if left + length > width:
            yield top + 1, top + runs + 1, 0, left + length - width
    elif runs > 1:
        for run in range(runs if pitch else 1):
            yield from _rectangles(offset + run * pitch, 1, length, length, width)
    else:
        bottom, right = divmod(offset + length, width)
        if top == bottom or left:
            yield top, top + 1, left, right if top == bottom else width
        if top + bool(left) < bottom:
            yield top + bool(left), bottom, 0, width
        if top < bottom and right:
            yield bottom, bottom + 1, 0, right


def _cut_tensor(tensor: Allocation, regions: Regions, line: int) -> list[LineGroup]:
    """Cut a tensor along the edges of all its regions, rounded out to lines, and give each its groups."""
    pitches = Counter([pitch for _, runs, _, pitch in regions if runs > 1 and pitch])
    width = max(pitches, key=pitches.__getitem__, default=_ENDLESS)
    tops, bottoms, lefts, rights, owners = zip(
        *[
            (top, bottom, left // line * line, min(-(-right // line) * line, width), groups)
            for (address, runs, length, pitch), groups in regions.items()
            for top, bottom, left, right in _rectangles(address - tensor.address, runs, length, pitch, width)
        ]
    )
    rows, cols = sorted({*tops, *bottoms}), sorted({*lefts, *rights})
    row_at, col_at = ({edge: index for index, edge in enumerate(edges)} for edges in (rows, cols))
    grid = _Grid(tensor, width, rows, cols)
    cells: dict[int, LineGroup] = {}
    for top, bottom, left, right, groups in zip(tops, bottoms, lefts, rights, owners):
        across = range(col_at[left], col_at[right])
        for row in range(row_at[top], row_at[bottom]):
            for col in across:
                if (group := cells.get(cell := row * len(cols) + col)) is None:
                    size = (rows[row + 1] - rows[row]) * (cols[col + 1] - cols[col])
                    group = cells[cell] = LineGroup(size, grid, cell)
                groups.append(group)
    return [cells[cell] for cell in sorted(cells)] if tensor.warm else []


def _cut_runs(tensor: Allocation, regions: Regions, line: int) -> list[LineGroup]:
    """`_cut_tensor` more quickly, for regions that are each one run, as most of a vector kernel's are."""
    start = tensor.address
    lefts = [(address - start) // line * line for address, _, _, _ in regions]
    rights = [-((start - address - length) // line) * line for address, _, length, _ in regions]
    cols = sorted({*lefts, *rights})
    grid, col_at = _Grid(tensor, _ENDLESS, [0, 1], cols), dict(zip(cols, count()))
    cells = [LineGroup(right - left, grid, cell) for cell, (left, right) in enumerate(pairwise(cols))]
    for groups, left, right in zip(regions.values(), lefts, rights):
        groups += cells[col_at[left] : col_at[right]]
    return list(dict.fromkeys(chain.from_iterable(regions.values()))) if tensor.warm else []


def cut_into_groups(program: Program, regions: Regions, line: int) -> list[LineGroup]:
    """Fill each region's list. Return the groups of the tensors that start in L2, in order of address."""
    tensors = {each.address: each for each in (*(lines.tensor for lines in program.l2), *program.allocations)}
    known = Program(allocations=[tensors[address] for address in sorted(tensors)])
    by_tensor: dict[Allocation, Regions] = {}
    start = end = 0
    for region in sorted(regions):
        if not start <= region[0] < end:
            tensor = known.allocation_at(region[0])
            start, end = tensor.address, tensor.address + tensor.size_bytes
            within = by_tensor.setdefault(tensor, {})
        within[region] = regions[region]
    warm = []
    for tensor, within in by_tensor.items():
        cut = _cut_runs if max(map(itemgetter(1), within)) == 1 else _cut_tensor
        warm += cut(tensor, within, line)
    return warm
