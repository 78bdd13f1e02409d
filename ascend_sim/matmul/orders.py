"""The order of tiles within a block, the order of blocks, and their dealing to cores."""

from collections.abc import Iterator
from itertools import pairwise
from math import lcm
from typing import NamedTuple

from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.matmul.schedule import Tiling

Cell = tuple[int, int]
GROUPED_ROW_MAJOR_ROWS = 5


def tile_order(rows: int, cols: int, iterate_order: int, step_m: int, step_n: int) -> Iterator[Cell]:
    """Order 0 keeps a group of `step_n` columns while the rows go by; order 1 keeps `step_m` rows."""
    if iterate_order:
        yield from ((row, col) for col, row in tile_order(cols, rows, 0, step_n, step_m))
        return
    for first in range(0, cols, step_n):
        for row in range(rows):
            for col in range(first, min(first + step_n, cols)):
                yield row, col


def _bands(rows: int, cols: int, height: int, absorb: bool) -> Iterator[Cell]:
    """Down each column of a band of rows, then across; every other band runs backwards."""
    count = max(1, rows // height) if absorb else ceil_div(rows, height)
    for band in range(count):
        band_rows = range(band * height, rows if band == count - 1 else (band + 1) * height)
        for col in reversed(range(cols)) if band % 2 else range(cols):
            for row in band_rows:
                yield row, col


def _diagonals(rows: int, cols: int, height: int, width: int) -> Iterator[Cell]:
    """Window by window, along diagonals, so that cores at work together read different addresses."""
    for top in range(0, rows, height):
        for left in range(0, cols, width):
            high, wide = min(height, rows - top), min(width, cols - left)
            period = lcm(high, wide)
            for index in range(high * wide):
                yield top + index % high, left + (index + index // period) % wide


def grid_order(rows: int, cols: int, order: str, window: int, direction: int, cores: int) -> Iterator[Cell]:
    if direction and order in ("swizzle", "aswt", "diagonal"):
        return ((row, col) for col, row in grid_order(cols, rows, order, window, 0, cores))
    if order == "m_first":
        return tile_order(rows, cols, 0, 1, 1)
    if order == "n_first" or (order == "grouped" and rows <= GROUPED_ROW_MAJOR_ROWS):
        return tile_order(rows, cols, 1, 1, 1)
    if order in ("swizzle", "aswt"):
        return _bands(rows, cols, window, absorb=order == "aswt")
    width = window if order == "grouped" else cols if window >= rows else max(1, cores // window)
    return _diagonals(rows, cols, window, width)


class Block(NamedTuple):
    """What one IterateAll computes: a corner and a size, in one of the launch's products."""

    product: int
    row: int
    col: int
    k_start: int
    m: int
    n: int
    k: int
    way: int = 0
    """Which of the cores that share its K does it."""
    continues: bool = False
    """That core has already done the slice before."""


def _blocks(m: int, n: int, k: int, tiling: Tiling) -> Iterator[tuple[int, int, int, int, int, int]]:
    """The corner and size of each."""
    high, wide = tiling.single_core_m, tiling.single_core_n
    rows, cols = ceil_div(m, high), ceil_div(n, wide)
    slab_rows, slab_cols = ceil_div(rows, tiling.l2_split), ceil_div(cols, tiling.l2_split_n)
    for top in range(0, rows, slab_rows or 1):
        for left in range(0, cols, slab_cols):
            size = min(slab_rows, rows - top), min(slab_cols, cols - left)
            for i, j in grid_order(
                *size, tiling.order, tiling.order_window, tiling.order_direction, tiling.used_core_num
            ):
                row, col = (top + i) * high, (left + j) * wide
                yield row, col, 0, min(high, m - row), min(wide, n - col), k


def _auto_parts(tail_m: int, tail_n: int, room: int) -> Cell:
    """A near-square grid of at most `room` pieces."""
    down, across = min(tail_m, room), min(tail_n, room)
    while down * across > room:
        down, across = (down - 1, across) if down >= across else (down, across - 1)
    return ceil_div(tail_m, ceil_div(tail_m, down)), ceil_div(tail_n, ceil_div(tail_n, across))


def _split_tail(blocks: list[Block], shape: Cell, tiling: Tiling, granules: Cell) -> list[Block]:
    """Cut up the blocks of a last round that leaves cores idle."""
    cores = tiling.used_core_num
    left = len(blocks) % cores
    if tiling.tail_split == "none" or not left:
        return blocks
    if tiling.tail_split == "auto":
        tails = (shape[0] - 1) % tiling.single_core_m + 1, (shape[1] - 1) % tiling.single_core_n + 1
        down, across = _auto_parts(*tails, cores // left)
    else:
        down, across = tiling.tail_split
    if left * down * across > cores:
        return blocks
    pieces = []
    for block in blocks[-left:]:
        high, wide = round_up(ceil_div(block.m, down), granules[0]), round_up(ceil_div(block.n, across), granules[1])
        pieces += [
            block._replace(row=block.row + i, col=block.col + j, m=min(high, block.m - i), n=min(wide, block.n - j))
            for j in range(0, block.n, wide)
            for i in range(0, block.m, high)
        ]
    return blocks[:-left] + pieces


def deal(shapes: list[tuple[int, int, int]], tiling: Tiling, granules: Cell = (1, 1)) -> list[list[Block]]:
    """Each busy core's blocks. One counter runs on across the products, and number i goes to core i mod cores."""
    cut = {shape: list(_blocks(*shape, tiling)) for shape in set(shapes)}
    blocks = [Block(index, *place) for index, shape in enumerate(shapes) for place in cut[shape]]
    cores, length = tiling.used_core_num, tiling.single_core_k
    if all(k <= length for _, _, k in shapes):
        if blocks:
            blocks = _split_tail(blocks, shapes[blocks[-1].product][:2], tiling, granules)
        return [blocks[core::cores] for core in range(min(cores, len(blocks)))]
    # A block's slices of K are shared out in runs, each of which one core does in order.
    runs = []
    for block in blocks:
        slices = list(pairwise([*tiling.k_starts(block.k), block.k]))
        ways = min(tiling.split_k, len(slices))
        for way in range(ways):
            run = slices[way * len(slices) // ways : (way + 1) * len(slices) // ways]
            runs.append([block._replace(k_start=at, k=end - at, way=way, continues=at > run[0][0]) for at, end in run])
    return [[block for run in runs[core::cores] for block in run] for core in range(min(cores, len(runs)))]
