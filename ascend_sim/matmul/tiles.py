"""Cutting blocks into tiles, and working out what each tile can reuse from L1."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.budget import Feed
from ascend_sim.matmul.feeder import Use
from ascend_sim.matmul.orders import Block, Cell, tile_order
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Layout, Problem
from ascend_sim.matmul.schedule import Tiling


class Operands(NamedTuple):
    """Where one product's inputs are, as absolute addresses."""

    layouts: tuple[Layout, ...]
    """As `Problem.inputs`."""
    addresses: tuple[int, ...]
    bias: int | None = None
    words: int = 0
    bias_in_l1: bool = False


class TileForm(NamedTuple):
    """All that decides a tile's instructions."""

    m: int
    n: int
    k: int
    uses: tuple[Use, ...]
    biased: bool
    l1_bias: int | None = None
    """Where its bias is, if that is in L1 already."""


class Tile(NamedTuple):
    form: TileForm
    block: Block
    row: int
    col: int
    """With `row`, its corner in the product."""
    inputs: tuple[int, ...]
    bias: int
    words: int


class Tiler:
    """One core's tiles, in order. It remembers what the last one left in L1."""

    def __init__(self, problem: Problem, tiling: Tiling, feeds: list[Feed]) -> None:
        self._tiling = tiling
        self._feeds = feeds
        self._bias_bytes = problem.bias.sizeof() if problem.bias else 0
        self._kept: list[Hashable] = [None] * len(feeds)
        self._loaded: list[set[int]] = [set() for _ in feeds]
        self._blocks = 0
        self._order = 1 if tiling.template == "nbuffer33" else tiling.iterate_order

    def forget(self) -> None:
        """Something else has used L1, or has rewritten the inputs."""
        self._kept = [None] * len(self._feeds)

    def cells(self, m: int, n: int) -> Iterator[Cell]:
        rows, cols = ceil_div(m, self._tiling.tile_m), ceil_div(n, self._tiling.tile_n)
        return tile_order(rows, cols, self._order, self._feeds[0].step, self._feeds[1].step)

    def tiles(self, block: Block, operands: Operands) -> Iterator[Tile]:
        high, wide, order = self._tiling.tile_m, self._tiling.tile_n, self._order
        self._blocks = number = self._blocks + 1
        # The bias goes in once, with the first slice of K.
        bias = operands.bias if block.depth == 0 else None
        for cell in self.cells(block.m, block.n):
            row, col = cell[0] * high, cell[1] * wide
            sizes = min(high, block.m - row), min(wide, block.n - col)
            corner = block.row + row, block.col + col
            uses, inputs = [], []
            for index, feed in enumerate(self._feeds):
                layout, side = operands.layouts[index], feed.side
                address = operands.addresses[index] + layout.offset_bytes(corner[side], block.depth)
                if feed.holds or feed.pinned:
                    use = self._reuse(index, layout, address, block, number, cell, sizes[side], side != order)
                    address -= layout.offset_bytes(use.start, 0)
                elif layout.placed:
                    use, address = Use(layout, sizes[side], corner[side], l1_address=operands.addresses[index]), 0
                else:
                    use = Use(layout, sizes[side])
                uses.append(use)
                inputs.append(address)
            bias_address = 0 if bias is None else bias + corner[1] * self._bias_bytes
            l1_bias = bias_address if operands.bias_in_l1 else None
            form = TileForm(*sizes, block.k, tuple(uses), bias is not None, l1_bias)
            yield Tile(form, block, *corner, tuple(inputs), bias_address, operands.words + corner[1] * QUANT_WORD_BYTES)

    def _reuse(
        self, index: int, layout: Layout, address: int, block: Block, number: int, cell: Cell, size: int, staying: bool
    ) -> Use:
        feed = self._feeds[index]
        side = feed.side
        group, place = divmod(cell[side], feed.step)
        if not (feed.holds or feed.lasting or staying):
            # The streaming operand's pinned blocks last for one pass over the other's group.
            group, place = cell[side], 0
            epoch = cell[1 - side] // self._feeds[1 - side].step
        else:
            epoch = 0
        tile = (self._tiling.tile_m, self._tiling.tile_n)[side]
        extent = min(feed.step * tile, (block.m, block.n)[side] - (cell[side] - place) * tile)
        if feed.lasting:
            key: Hashable = address - layout.offset_bytes(place * tile, 0), layout, extent, block.k
        else:
            key = number, group, epoch
        fresh, self._kept[index] = key != self._kept[index], key
        if feed.holds:
            return Use(layout, extent, place * tile, fresh)
        loaded = self._loaded[index]
        if fresh:
            loaded.clear()
        load = place not in loaded
        loaded.add(place)
        return Use(layout, size, 0, fresh, load, place * ceil_div(block.k, feed.panel_k))
