"""A cube core's share: both products, on one tile loop. Q and P lie whole in L1, and K and V stream through it."""

from collections.abc import Hashable
from itertools import zip_longest
from typing import Any

from msgspec.structs import replace

from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, ceil_div, round_up
from ascend_sim.isa.instructions import CrossFlag
from ascend_sim.lang.cross_core import await_signal
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.loop import TileLoop
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Operands, Tile
from ascend_sim.operators.attention import handoff
from ascend_sim.operators.attention.handoff import SUM_TYPE, Lead, Trail
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.schedule import TILE
from ascend_sim.operators.attention.tasks import KeyStep


def _tiling(plan: AttentionPlan) -> Tiling:
    rows, deepest = plan.blocking.block_q, max(plan.shape.head_dim, plan.blocking.block_kv)
    return Tiling(
        template="block", catlass_spelling=True, used_core_num=1, single_core_m=rows, single_core_n=TILE,
        single_core_k=deepest, base_m=rows, base_n=TILE, base_k=TILE, tile_m=rows, tile_n=TILE, step_m=1, step_n=1,
        panel_k=(TILE, TILE), l1_stages=(1, plan.blocking.kv_stages), l0_stages=(2, 2), l0c_stages=2, preload=True,
        order="m_first", order_window=1, split_k=1, unit_flag=False, mix_mode=False, ib_share=None,
        vector_per_cube=plan.chip.vectors_per_cube, workspace_slots=plan.blocking.slots,
    )  # fmt: skip


class CubeSide:
    def __init__(self, plan: AttentionPlan, s_slots: list[int], o_slots: list[int]) -> None:
        """The slots are those in its vector cores' UB, if there are any."""
        shape, blocking, buffers, pipe = plan.shape, plan.blocking, plan.buffers, TPipe()
        self._plan, self._dtype, self._s_slots, self._o_slots = plan, shape.dtype, s_slots, o_slots
        self._weights: TQue | None = None
        if s_slots:
            pipe.reserve(Space.L1, "P", buffers.p_stages, buffers.p_bytes)  # from address 0, where they write it
        else:
            self._weights = TQue(TPosition.A1, name="P")
            pipe.init_buffer(self._weights, buffers.p_stages, buffers.p_bytes)
        self._queries = TQue(TPosition.A1, name="Q")
        pipe.init_buffer(self._queries, buffers.q_stages, buffers.q_bytes)
        self._held = 0
        """The buffer with the leading task's Q."""
        active().stateful.append(self)
        pitch, page = shape.kv_heads * shape.head_dim, shape.page_size or 0
        self._k = Layout(shape.dtype, pitch, bypass_l2=blocking.bypass_l2, page_rows=page)
        self._v = replace(self._k, pitch=pitch if shape.latent else shape.kv_heads * shape.v_head_dim, k_rows=True)
        tiling, placed = _tiling(plan), self._k.placed_in_l1(blocking.block_q, TILE)
        problem = Problem(blocking.block_q, TILE, tiling.single_core_k, placed, self._k, Layout(SUM_TYPE, TILE))
        self._loop = TileLoop(pipe, problem, tiling)
        self._loop.join_templates()

    def save(self) -> Hashable:
        return self._held

    def restore(self, state: Any) -> None:
        self._held = state

    def finish(self) -> None:
        """Take the last reports of free slots, so that no flag is left set."""
        for slots, flag in ((self._s_slots, handoff.S_FREE), (self._o_slots, handoff.O_FREE)):
            for _ in slots:
                await_signal(flag, Pipe.FIXPIPE)

    def round(self, lead: Lead | None, trail: Trail | None) -> None:
        """S of one step, then O of an earlier one. The first block of V is fetched before the wait for P."""
        if lead:
            self._scores(lead, self._product_tiles(trail, 0)[:1] if trail else [])
        if trail:
            self._product(trail)

    def _scores(self, lead: Lead, upcoming: list[Tile]) -> None:
        step, slot, pitch = lead.step, lead.s, self._plan.blocking.block_kv
        if step.first:
            self._load_queries(lead)
        queries = self._queries.tensor(self._held, self._dtype)
        tiles = self._tiles(step, queries.address, self._k, lead.k, step.keys, self._plan.shape.head_dim)
        if self._s_slots:
            slot, pitch = handoff.ub_slot(self._s_slots, lead.number), self._plan.ub_pitch(step.keys)
        self._multiply(step, tiles, upcoming, slot, pitch, handoff.S_FREE, handoff.S_READY)
        if step.last:
            self._queries.free_tensor(queries)

    def _product(self, trail: Trail) -> None:
        await_signal(handoff.P_READY, Pipe.MTE2 if self._weights else Pipe.MTE1)
        weights = self._load_weights(self._weights, trail) if self._weights else None
        tiles = self._product_tiles(trail, weights.address if weights else self._plan.p_address(trail.number))
        slot = handoff.ub_slot(self._o_slots, trail.number) if self._o_slots else trail.o
        self._multiply(trail.step, tiles, [], slot, self._plan.buffers.width, handoff.O_FREE, handoff.O_READY)
        if self._weights and weights:
            self._weights.free_tensor(weights)

    def _product_tiles(self, trail: Trail, in_l1: int) -> list[Tile]:
        return self._tiles(trail.step, in_l1, self._v, trail.v, self._plan.shape.v_head_dim, trail.step.keys)

    def _load_queries(self, lead: Lead) -> None:
        shape, rows, buffer = self._plan.shape, lead.step.rows, self._queries.alloc_tensor(self._dtype)
        for run, source in handoff.row_views(lead.q, shape.heads, shape.head_dim, rows, 0, rows.count):
            move(buffer.nz(run.rows, shape.head_dim, round_up(rows.count, FRACTAL_ROWS), row=run.row), source)
        self._queries.enque(buffer)
        self._held = self._queries.index_of(self._queries.deque(self._dtype))

    def _load_weights(self, queue: TQue, trail: Trail) -> LocalTensor:
        rows, keys, buffer = trail.step.rows.count, trail.step.keys, queue.alloc_tensor(self._dtype)
        move(buffer.nz(rows, keys), trail.p.nd(rows, keys, self._plan.blocking.block_kv))
        queue.enque(buffer)
        return queue.deque(self._dtype)

    def _tiles(self, step: KeyStep, in_l1: int, layout: Layout, streamed: Tensor, n: int, k: int) -> list[Tile]:
        rows = step.rows.count
        layouts = Layout(self._dtype, k).placed_in_l1(rows, k), layout
        operands = Operands(layouts, (in_l1, streamed.address), bases=(0, streamed.base))
        return list(self._loop.tiles(Block(0, 0, 0, 0, rows, n, k, 0, False), operands))

    def _multiply(
        self, step: KeyStep, tiles: list[Tile], upcoming: list[Tile], slot: Tensor, pitch: int, free: CrossFlag,
        ready: CrossFlag,
    ) -> None:  # fmt: skip
        if page := self._plan.shape.page_size:
            scalar_work("access", ceil_div(step.keys, page))  # of the block table
        owners = tuple(range(self._plan.chip.vectors_per_cube))
        for tile, following in zip_longest(tiles, [*tiles[1:], *upcoming]):
            store = Store(Layout(SUM_TYPE, pitch), announce=ready if tile is tiles[-1] else None)
            target = slot + tile.col
            if slot.space is Space.GM:
                self._loop.run(tile, store, target.address, following, destination_base=target.base)
            else:
                after = free if tile is tiles[0] else None
                store = replace(store, ub_address=target.address, ub_owners=owners, after=after)
                self._loop.run(tile, store, following=following)
