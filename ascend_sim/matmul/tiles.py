"""Cutting blocks into tiles, and working out what each tile can reuse from L1."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.budget import L1Policy
from ascend_sim.matmul.l1_loader import L1Use
from ascend_sim.matmul.orders import Block, tile_order
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Layout, Problem
from ascend_sim.matmul.schedule import Tiling


class Operands(NamedTuple):
    """Where one product's inputs are."""

    layouts: tuple[Layout, ...]
    """As `Problem.inputs`."""
    addresses: tuple[int, ...]
    bias: int | None = None
    words: int = 0
    bias_in_l1: bool = False
    bases: tuple[int, ...] = ()
    """Inside a template: the number of the base that each address counts from. With none they are absolute."""


class TileSpan(NamedTuple):
    """A tile's corner in its block, and its size."""

    row: int
    col: int
    m: int
    n: int


class TileForm(Struct, frozen=True, gc=False):
    """All that decides a tile's instructions."""

    m: int
    n: int
    k: int
    uses: tuple[L1Use, ...]
    biased: bool
    l1_bias: int | None = None
    """Where its bias is, if that is in L1 already."""


class Tile(Struct, frozen=True, gc=False):
    form: TileForm
    block: Block
    row: int
    col: int
    """With `row`, its corner in the product."""
    inputs: tuple[int, ...]
    bias: int
    words: int
    bases: tuple[int, ...] = ()


class TileWalker:
    """One core's tiles, in order. It remembers what the last one left in L1."""

    def __init__(self, problem: Problem, tiling: Tiling, policies: list[L1Policy]) -> None:
        self._tile_size = tiling.tile_m, tiling.tile_n
        self._spans: dict[tuple[int, int], list[TileSpan]] = {}
        self._policies = policies
        self._bias_bytes = problem.bias.sizeof() if problem.bias else 0
        self._kept: list[Hashable] = [None] * len(policies)
        self._loaded: list[set[int]] = [set() for _ in policies]
        self._blocks = 0
        self._order = 1 if tiling.template == "nbuffer33" else tiling.iterate_order

    def forget(self) -> None:
        """Something else has used L1, or has rewritten the inputs."""
        self._kept = [None] * len(self._policies)

    def spans(self, m: int, n: int) -> list[TileSpan]:
        """The tiles of an m x n block, in order."""
        if (m, n) not in self._spans:
            (high, wide), (a, b) = self._tile_size, self._policies[:2]
            cells = tile_order(ceil_div(m, high), ceil_div(n, wide), self._order, a.step, b.step)
            corners = ((row * high, col * wide) for row, col in cells)
            self._spans[m, n] = [TileSpan(row, col, min(high, m - row), min(wide, n - col)) for row, col in corners]
        return self._spans[m, n]

    def tiles(self, block: Block, operands: Operands, spans: list[TileSpan] | None = None) -> Iterator[Tile]:
        """A block's tiles, or those of `spans`. Each must be run, in this order."""
        _, top, left, k_start, block_m, block_n, k, _, _ = block
        layouts, addresses, bias, words, bias_in_l1, bases = operands
        self._blocks = number = self._blocks + 1
        if k_start:  # the bias goes in once, with the first slice of K
            bias = None
        for span in self.spans(block_m, block_n) if spans is None else spans:
            row, col, m, n = span
            corner, sizes = (top + row, left + col), (m, n)
            uses, inputs = [], []
            for index, policy in enumerate(self._policies):
                layout, side = layouts[index], policy.side
                address = addresses[index] + layout.offset_bytes(corner[side], k_start)
                if policy.holds or policy.pinned:
                    use = self._reuse(index, layout, address, block, number, span)
                    address -= layout.offset_bytes(use.start, 0)
                elif layout.placed:
                    start = addresses[index] + layout.offset_bytes(0, k_start)
                    use, address = L1Use(layout, sizes[side], corner[side], l1_address=start), 0
                else:
                    use = L1Use(layout, sizes[side])
                uses.append(use)
                inputs.append(address)
            bias_address = 0 if bias is None else bias + corner[1] * self._bias_bytes
            form = TileForm(m, n, k, tuple(uses), bias is not None, bias_address if bias_in_l1 else None)
            yield Tile(form, block, *corner, tuple(inputs), bias_address, words + corner[1] * QUANT_WORD_BYTES, bases)

    def _reuse(self, index: int, layout: Layout, address: int, block: Block, number: int, span: TileSpan) -> L1Use:
        policy = self._policies[index]
        side, cell = policy.side, (span.row // self._tile_size[0], span.col // self._tile_size[1])
        group, place = divmod(cell[side], policy.step)
        if not (policy.holds or policy.lasting or side != self._order):
            # The streaming operand's pinned blocks last for one pass over the other's group.
            group, place = cell[side], 0
            epoch = cell[1 - side] // self._policies[1 - side].step
        else:
            epoch = 0
        tile = self._tile_size[side]
        extent = min(policy.step * tile, (block.m, block.n)[side] - (cell[side] - place) * tile)
        if policy.lasting:
            key: Hashable = address - layout.offset_bytes(place * tile, 0), layout, extent, block.k
        else:
            key = number, group, epoch
        fresh, self._kept[index] = key != self._kept[index], key
        if policy.holds:
            return L1Use(layout, extent, place * tile, fresh)
        loaded = self._loaded[index]
        if fresh:
            loaded.clear()
        load = place not in loaded
        loaded.add(place)
        return L1Use(layout, (span.m, span.n)[side], 0, fresh, load, place * ceil_div(block.k, policy.panel_k))
