"""`antiquant_mode: l1`: a cube core's vector cores convert each panel of weights straight into its L1."""

from collections.abc import Iterator
from math import lcm
from typing import NamedTuple

from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, ceil_div, round_up
from ascend_sim.isa.view import CUBE_CORE
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.loops import repeat, template
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.matmul.fed_loader import PANEL_FREE, PANEL_READY, FedLoader
from ascend_sim.matmul.problem import Layout
from ascend_sim.matmul.tiles import Tile
from ascend_sim.operators.matmul.cores import LaunchCores
from ascend_sim.operators.matmul.products import Product
from ascend_sim.operators.matmul.vector_unit import WEIGHT_BUFFERS, WEIGHT_TABLE_ELEMENTS, ScaleGroups, VectorUnit

WIDEST_STRIP = WEIGHT_TABLE_ELEMENTS


class _Strip(NamedTuple):
    """The weights under one tile, and one vector core's part in converting them."""

    stored: Layout
    wide: Layout
    """As the cube takes them."""
    n: int
    k: int
    panel_k: int
    slots: tuple[int, ...]
    """In L1, from the one that its first panel goes to."""
    groups: ScaleGroups | None
    sub: int
    subs: int

    def share(self, k_length: int) -> Iterator[tuple[int, int, int, int]]:
        """This core's stored rows of a panel, if it has any: their start along N and K, and their size."""
        rows, cols = self.stored.stored(self.n, k_length)
        step = round_up(ceil_div(rows, self.subs), FRACTAL_ROWS)
        if (first := self.sub * step) < rows:
            yield *self.stored.stored(first, 0), *self.stored.stored(min(step, rows - first), cols)


@template
def _convert(unit: VectorUnit, strip: _Strip, origin: Tensor, *vectors: Tensor) -> None:
    stored, groups, panel_k = strip.stored, strip.groups, strip.panel_k
    tables = [] if groups else unit.load_weight_tables(vector.nd(1, strip.n) for vector in vectors)

    def panels(length: int, origin: Tensor, *vectors: Tensor) -> None:
        for number, at in enumerate(range(0, length, panel_k)):
            k_length = min(panel_k, length - at)
            slot = LocalTensor(strip.wide.dtype, Space.L1, strip.slots[number % len(strip.slots)])
            slot.owner, wide = CUBE_CORE, strip.wide.in_l1(strip.n, k_length)
            await_signal(PANEL_FREE, Pipe.MTE3)
            for col, k, *size in strip.share(k_length):
                source, target = (
                    origin.shifted(stored.offset_bytes(col, at + k)),
                    slot.shifted(wide.offset_bytes(col, k)),
                )
                arguments = *stored.stored(*size), source, stored, target, wide
                if groups:
                    passed, into = divmod(groups.into + at + k, groups.size)
                    starts = (vector + (passed * groups.pitch + col) for vector in vectors)
                    unit.antiquantise_groups(groups._replace(into=into), *arguments, *starts)
                else:
                    unit.widen(*arguments, [table[col:] for table in tables])
            signal(PANEL_READY, Pipe.MTE3)

    # After so much of K the slots, the buffers in UB and the groups all start again.
    period = lcm(len(strip.slots) * panel_k, WEIGHT_BUFFERS * lcm(panel_k, groups.size if groups else 1))
    rounds, rest = divmod(strip.k, period)
    stride = stored.offset_bytes(0, period) * 8 // stored.dtype.bits
    moving = [(origin, stride), *((vector, period // groups.size * groups.pitch) for vector in vectors if groups)]
    for pointers in repeat(rounds, *moving):
        panels(period, *pointers)
    panels(rest, *(pointer + rounds * step for pointer, step in moving))


def feed(cores: LaunchCores, group: int, loader: FedLoader, products: list[Product], tiles: list[Tile]) -> None:
    """Record the vector cores' side of these tiles, which are all that the cube core `group` does."""
    slots, panel_k = loader.slots, loader.policy.panel_k
    for sub in cores.subs:
        with (core := cores.vector(group, sub)):
            unit, turn = cores.unit(core), 0
            for tile in tiles:
                use, k, k_start = tile.form.uses[1], tile.form.k, tile.block.k_start
                if not loader.streams(use, k, 0):
                    continue
                product, col = products[tile.block.product], tile.col - use.start
                weights, size = product.inputs[1].at(col, k_start), product.antiquant_group_size
                passed, into = divmod(k_start, size or product.k)
                groups = ScaleGroups(size, into, product.n) if size else None
                order = *slots[turn:], *slots[:turn]
                strip = _Strip(weights.layout, use.layout, use.extent, k, panel_k, order, groups, sub, len(cores.subs))
                starts = (GlobalTensor(each, use.layout.dtype) + (passed * product.n + col) for each in product.tables)
                _convert(unit, strip, weights.tensor, *starts)
                turn = (turn + ceil_div(k, panel_k)) % len(slots)
            for _ in slots[1:]:  # leave no flag set: the cube has handed back all but the last panel
                await_signal(PANEL_FREE, Pipe.MTE3)
