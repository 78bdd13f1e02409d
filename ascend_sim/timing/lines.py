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
    grid: _Grid | CachedLines
    """Or the lines themselves, if an earlier launch left them and this one never touches their tensor."""
    cell: int
    arrival: float = ABSENT
    """When its data is in L2."""
    waiters: int = 0
    """The reads that have asked for it since its last miss, and before it arrived."""
    dirty: bool = False

    def as_cached(self) -> CachedLines:
        if isinstance(self.grid, CachedLines):
            return self.grid
        tensor, width, rows, cols = self.grid
        row, col = divmod(self.cell, len(cols))
        address, runs = tensor.address + rows[row] * width + cols[col], rows[row + 1] - rows[row]
        return CachedLines(tensor, address, runs, self.size // runs, width, self.dirty)


Regions = dict[Region, list[LineGroup]]


class StartOfL2(NamedTuple):
    inherited: list[tuple[list[LineGroup], bool]]
    """What earlier launches left, the least recently used first, and whether to mark it dirty."""
    warm: list[LineGroup]
    """The groups of the tensors that start in L2, in order of address."""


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
    pieces: list[int] = []
    owners = []
    for (address, runs, length, pitch), groups in regions.items():
        top, left = divmod(address - tensor.address, width)
        if pitch == width and left + length <= width:  # nearly all are one rectangle
            pieces += top, top + runs, left, left + length
            owners.append(groups)
        else:
            for each in _rectangles(address - tensor.address, runs, length, pitch, width):
                pieces += each
                owners.append(groups)
    tops, bottoms, lefts, rights = (pieces[side::4] for side in range(4))
    left_edges = {left: left // line * line for left in set(lefts)}
    right_edges = {right: min(-(-right // line) * line, width) for right in set(rights)}
    rows, cols = sorted({*tops, *bottoms}), sorted({*left_edges.values(), *right_edges.values()})
    row_at, col_at = (dict(zip(edges, count())) for edges in (rows, cols))
    heights, widths = ([end - start for start, end in pairwise(edges)] for edges in (rows, cols))
    grid = _Grid(replace(tensor, warm=False), width, rows, cols)
    spans: dict[tuple[int, int], list[int]] = {}
    cells: list[dict[int, LineGroup]] = [{} for _ in heights]
    for top, bottom, sides, groups in zip(tops, bottoms, zip(lefts, rights), owners):
        if (across := spans.get(sides)) is None:
            across = spans[sides] = list(range(col_at[left_edges[sides[0]]], col_at[right_edges[sides[1]]]))
        for row in range(row_at[top], row_at[bottom]):
            made = cells[row]
            for col in across:
                if (group := made.get(col)) is None:
                    group = made[col] = LineGroup(heights[row] * widths[col], grid, row * len(cols) + col)
                groups.append(group)
    return [made[col] for made in cells for col in sorted(made)] if tensor.warm else []


def _cut_runs(tensor: Allocation, regions: Regions, line: int) -> list[LineGroup]:
    """`_cut_tensor` more quickly, for regions that are each one run, as most of a vector kernel's are."""
    start = tensor.address
    lefts = [(address - start) // line * line for address, _, _, _ in regions]
    rights = [-((start - address - length) // line) * line for address, _, length, _ in regions]
    cols = sorted({*lefts, *rights})
    grid, col_at = _Grid(replace(tensor, warm=False), _ENDLESS, [0, 1], cols), dict(zip(cols, count()))
    cells = [LineGroup(right - left, grid, cell) for cell, (left, right) in enumerate(pairwise(cols))]
    for groups, left, right in zip(regions.values(), lefts, rights):
        groups += cells[col_at[left] : col_at[right]]
    return list(dict.fromkeys(chain.from_iterable(regions.values()))) if tensor.warm else []


def _to_cut_again(program: Program, line: int) -> set[int]:
    """The addresses of the tensors whose lines in L2 may not stay the groups that they are."""
    ragged = (
        each.tensor.address
        for each in program.l2
        if each.runs == 1 and (each.length % line or (each.address - each.tensor.address) % line)
    )
    return {*ragged, *(each.address for each in program.allocations)}


def cut_into_groups(program: Program, regions: Regions, line: int) -> StartOfL2:
    """Fill each region's list."""
    again, tensors = _to_cut_again(program, line), {}
    inherited: list[tuple[list[LineGroup], bool]] = []
    kept: list[LineGroup] | None = None
    for each in program.l2:
        if each.tensor.address in again:
            tensors[each.tensor.address], kept = each.tensor, None
            inherited.append((regions.setdefault((each.address, each.runs, each.length, each.pitch), []), each.dirty))
        else:
            if kept is None:
                inherited.append((kept := [], False))
            kept.append(LineGroup(each.runs * each.length, each, 0, ABSENT, 0, each.dirty))
    tensors |= {each.address: each for each in program.allocations}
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
    return StartOfL2(inherited, warm)
