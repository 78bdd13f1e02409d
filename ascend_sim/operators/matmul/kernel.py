"""The built-in kernel: products dealt to the cube cores, with the vector cores' work before, beside or after."""

from functools import partial
from itertools import zip_longest

from msgspec.structs import replace

from ascend_sim.hardware.units import Space, round_up
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.drain import Store, even_shares
from ascend_sim.matmul.fed_loader import FedLoader
from ascend_sim.matmul.loop import TileLoop
from ascend_sim.matmul.messages import await_reply, request
from ascend_sim.matmul.orders import Block, deal
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.rules import granules
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Tile
from ascend_sim.operators.matmul.cores import LaunchCores, block_dim
from ascend_sim.operators.matmul.feeding import feed
from ascend_sim.operators.matmul.group_list import GroupList
from ascend_sim.operators.matmul.msd import MsdPasses, integer_problem
from ascend_sim.operators.matmul.passes import (
    adding_up,
    clearing,
    converting_all,
    finished_in_turn,
    finishing,
    output_arguments,
    repacking,
    strips,
    suits_strips,
)
from ascend_sim.operators.matmul.products import GlobalMatrix, PlacedTensor, Product, allocate_matrices
from ascend_sim.operators.matmul.route import OutputRoute
from ascend_sim.operators.matmul.slices import SliceRecorder
from ascend_sim.operators.matmul.vector_unit import Source

TILE_READY, SLOT_FREE = CrossFlag(0, Scope.GROUP), CrossFlag(1, Scope.GROUP)


class MatmulKernel:
    def __init__(
        self,
        recorder: Recorder,
        problem: Problem,
        tiling: Tiling,
        route: OutputRoute,
        products: list[Product],
        word: int | None,
        groups: tuple[int, ...],
    ) -> None:
        self._cores = LaunchCores(recorder, tiling, route)
        self._msd: MsdPasses | None = None
        if tiling.antiquant_mode == "msd" and products:
            self._msd = MsdPasses(self._cores, products, tiling.single_core_k, problem.bias)
            problem, products = integer_problem(problem, products[0].inputs[1].layout), self._msd.for_cube
        self._problem = problem if route.kind == "direct" else replace(problem, quant=None)
        self._tiling = tiling
        self._route = route
        self._products = products
        self._word = word
        self._dealt = deal([each.shape for each in products], tiling, granules(problem, recorder.chip)[:2])
        self._converts = tiling.antiquant_mode == "gm" and bool(products)
        vectors_free = route.kind != "handoff" and not tiling.mix_mode and not recorder.chip.coupled
        self._by_strips = self._converts and vectors_free and suits_strips(products, self._dealt)
        on_one_core = tiling.split_k == 1 and route.kind == "workspace" and vectors_free and not tiling.antiquant_mode
        after_all = tiling.template == "block" or "swiglu" in route.stages
        self._finishes_by_blocks = on_one_core and problem.k > tiling.single_core_k and not after_all
        self._sums: list[PlacedTensor] = self._msd.sums if self._msd else []
        self._slices = SliceRecorder()
        self._group_list = GroupList(groups)

    def record(self) -> None:
        cores, tiling, products = self._cores, self._tiling, self._products
        per_cube = cores.recorder.chip.vectors_per_cube
        cores.recorder.program.block_dim = block_dim(tiling, self._group_list.entries > 0)
        if self._route.kind == "workspace" and not self._msd:
            copies, dtype = 1 if self._route.atomic else tiling.split_k, self._problem.accumulator
            for each in products:
                layout = Layout(dtype, round_up(each.n, dtype.c0))
                self._sums.append(allocate_matrices(cores.recorder, "workspace", layout, copies, each.m, each.n))
        for index in range(len(self._dealt) or 1):
            if tiling.mix_mode:
                cores.vector(*divmod(index, per_cube))
            else:
                cores.cube(index)
        self._prepare()
        for index, blocks in enumerate(self._dealt):
            if not tiling.mix_mode:
                self._multiply(index, blocks)
            elif not tiling.ib_share:
                self._serve(index // per_cube, {index % per_cube: blocks})
            elif index % per_cube == 0:
                self._serve(index // per_cube, dict(enumerate(self._dealt[index : index + per_cube])))
        if self._msd:
            self._msd.combine()
        elif self._sums and not self._finishes_by_blocks:
            self._finish_sums()

    def _finish_sums(self) -> None:
        """CATLASS adds up in a pass of its own, and runs the epilogue after a second barrier."""
        tiling, route = self._tiling, self._route
        work = self._cores, self._products, self._sums, tiling
        if added := tiling.template == "block" and bool(route.stages) and tiling.split_k > 1 and not route.atomic:
            self._cores.spread(adding_up(*work), synchronise_first=True)
        self._cores.spread(finishing(*work, "swiglu" in route.stages, added), synchronise_first=True)

    def _prepare(self) -> None:
        cores, products = self._cores, self._products
        if self._msd:
            self._msd.split()
        # Converted weights are written aligned, so they are never repacked.
        letters = "a" if self._tiling.antiquant_mode else "ab"
        sides = [side for side, letter in enumerate(letters) if self._tiling.repack in (letter, "both")]
        tasks = [
            *(clearing(cores, products, self._sums) if self._route.clears else ()),
            *repacking(cores, products, sides, self._tiling),
        ]
        if self._converts and not self._by_strips:
            tasks += converting_all(cores, products, self._problem.b.dtype)
        if tasks:
            cores.spread(tasks)
            cores.synchronise()

    def _tiles(self, loop: TileLoop, blocks: list[Block]) -> list[Tile]:
        operands = {index: self._products[index].operands for index in {block.product for block in blocks}}
        if self._tiling.antiquant_mode == "l1":  # the cube sees weights of A's type, and never their address
            unread = GlobalMatrix(0, self._problem.b)
            operands = {index: self._products[index].reading(1, unread).operands for index in operands}
        return [tile for block in blocks for tile in loop.tiles(block, operands[block.product])]

    def _write(self, loop: TileLoop, tiles: list[Tile], upcoming: Tile | None = None) -> None:
        """Each tile into its place in C, or in the workspace."""
        route, quant = self._route, self._problem.quant
        word = self._word if quant == "scalar" else None
        stores: dict[tuple[int, int, bool], tuple[Store, GlobalMatrix]] = {}
        for tile, following in zip(tiles, [*tiles[1:], upcoming]):
            block = tile.block
            # Under MSD each slice of K has scales of its own, so none adds to another.
            way, adds = (
                (block.k_start // self._tiling.single_core_k, False) if self._msd else (block.way, block.continues)
            )
            if (key := (block.product, way, adds)) not in stores:
                whole = self._sums[block.product].matrix(way) if self._sums else self._products[block.product].c
                atomic = "add" if adds else route.atomic
                store = Store(whole.layout, atomic, relu=route.relu, word=word, per_column=quant == "per_column")
                stores[key] = store, whole
            store, whole = stores[key]
            self._group_list.walk_to(block.product)
            loop.run(tile, store, whole.address + whole.layout.offset_bytes(tile.row, tile.col), following)

    def _multiply(self, group: int, blocks: list[Block]) -> None:
        with self._cores.cube(group):
            loop = TileLoop(TPipe(), self._problem, self._tiling)
            if self._by_strips:
                for block, operands in strips(self._cores, group, self._products, blocks, self._problem.b.dtype):
                    self._write(loop, list(loop.tiles(block, operands)))
            elif isinstance(loader := loop.b_loader, FedLoader):
                self._write(loop, tiles := self._tiles(loop, blocks))
                feed(self._cores, group, loader, self._products, tiles)
            elif self._route.kind == "handoff":
                self._hand_over(group, loop, self._tiles(loop, blocks))
            elif self._finishes_by_blocks:
                for run in finished_in_turn(self._cores, group, self._products, self._sums, blocks):
                    self._group_list.walk_to(run[0].product)
                    self._slices.record(run, lambda block: self._tiles(loop, [block]), partial(self._write, loop))
            elif any(block.continues for block in blocks):
                self._group_list.walk_to(blocks[-1].product)  # in one go, so that the slices can repeat
                self._slices.record(blocks, lambda block: self._tiles(loop, [block]), partial(self._write, loop))
            else:
                self._write(loop, self._tiles(loop, blocks))
            self._group_list.walk_to_end()

    def _serve(self, group: int, clients: dict[int, list[Block]]) -> None:
        """MIX mode: one synchronous IterateAll for each block. These vector cores take turns at one L1."""
        with self._cores.cube(group, client=min(clients)) as server:
            loop = TileLoop(TPipe(), self._problem, self._tiling)
        for blocks in zip_longest(*clients.values()):
            for sub, block in zip(clients, blocks):
                if block:
                    if len(clients) > 1:  # a change of client, as between two streams
                        with server:
                            pipe_barrier(PipeID.PIPE_ALL)
                    with self._cores.vector(group, sub):
                        with request(server):
                            self._write(loop, self._tiles(loop, [block]))
                        await_reply()

    def _hand_over(self, group: int, loop: TileLoop, tiles: list[Tile]) -> None:
        """Each tile goes to a slot, and the vector cores share its rows while the cube does the next."""
        tiling, slots, recorder = self._tiling, self._tiling.workspace_slots, self._cores.recorder
        vectors = [self._cores.vector(group, sub) for sub in range(tiling.vector_per_cube)]
        layout = Layout(self._problem.accumulator, tiling.tile_n)
        into_ub = tiling.handoff == "ub"
        ring = None if into_ub else allocate_matrices(recorder, "slots", layout, slots, tiling.tile_m, tiling.tile_n)
        for index, (tile, following) in enumerate(zip_longest(tiles, tiles[1:])):
            source = Source(layout, ready=TILE_READY, consumed=SLOT_FREE if index + slots < len(tiles) else None)
            product = self._products[tile.block.product]
            for core, (first, rows) in zip(vectors, even_shares(tile.form.m, len(vectors))):
                with core:
                    unit = self._cores.unit(core)
                    origin: Tensor = (
                        ring.matrix(index).at(first).tensor
                        if ring
                        else LocalTensor(layout.dtype, Space.UB, self._cores.ub_slots[index % slots])
                    )
                    unit.finish(
                        rows, tile.form.n, origin, source, *output_arguments(product, tile.row + first, tile.col)
                    )
            store = Store(layout, after=SLOT_FREE if index >= slots else None, announce=TILE_READY)
            if into_ub:
                store = replace(
                    store, ub_address=self._cores.ub_slots[index % slots], ub_owners=tuple(range(len(vectors)))
                )
            self._group_list.walk_to(tile.block.product)
            loop.run(tile, store, ring.matrix(index).address if ring else 0, following)
