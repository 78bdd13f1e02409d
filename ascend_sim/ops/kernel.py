"""The built-in kernel: products dealt to the cube cores, with the vector cores' work before, beside or after."""

from collections.abc import Callable, Iterator
from itertools import cycle, zip_longest
from typing import Literal, NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import CoreKind, Space, ceil_div, round_up
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.isa.program import Core
from ascend_sim.lang.queues import TPipe
from ascend_sim.lang.recorder import CoreRecorder, Recorder
from ascend_sim.lang.sync import sync_all
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.matmul.drain import Store, row_shares
from ascend_sim.matmul.loop import TileLoop
from ascend_sim.matmul.messages import await_reply, request
from ascend_sim.matmul.orders import Block, deal
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.rules import granules
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Tile
from ascend_sim.ops.products import Matrix, Product, Stack, allocate_stack, allocate_workspace
from ascend_sim.ops.scenario import Stage
from ascend_sim.ops.vector_unit import MOST_ROWS, PIECE_ELEMENTS, Source, VectorUnit

TILE_READY, SLOT_FREE = CrossFlag(0, Scope.GROUP), CrossFlag(1, Scope.GROUP)
ALIGNED_PITCH_BYTES = 512
PASS_COLUMNS = 1024


class Route(NamedTuple):
    """How accumulators become C."""

    kind: Literal["direct", "handoff", "workspace"]
    """Straight out of L0C; tile by tile through the vector cores; or through them once all cubes are done."""
    stages: tuple[Stage, ...]


def choose_route(problem: Problem, tiling: Tiling, epilogue: tuple[Stage, ...], chip: Chip) -> Route:
    sliced = problem.k > tiling.single_core_k
    narrows = problem.c.dtype is not problem.accumulator
    # Atomics add in C's own type, which is only asked for by sharing K between cores with `reduce: atomic`.
    sums_apart = tiling.reduce == "workspace" if tiling.split_k > 1 else narrows
    if sliced and (sums_apart or epilogue or problem.quant or tiling.handoff):
        kind: Literal["direct", "handoff", "workspace"] = "workspace"
    elif not epilogue and (not tiling.handoff or chip.coupled):
        return Route("direct", ())
    else:
        kind = "workspace" if chip.coupled or tiling.mix_mode or "swiglu" in epilogue else "handoff"
    return Route(kind, ("dequant",) if problem.quant else epilogue)


class Kernel:
    def __init__(
        self,
        recorder: Recorder,
        problem: Problem,
        tiling: Tiling,
        route: Route,
        products: list[Product],
        word: int | None,
    ) -> None:
        self._recorder = recorder
        self._chip = recorder.chip
        self._problem = problem if route.kind == "direct" else replace(problem, quant=None)
        self._tiling = tiling
        self._route = route
        self._products = products
        self._word = word
        self._dealt = deal([each[:3] for each in products], tiling, granules(problem, self._chip)[:2])
        self._atomic = tiling.split_k > 1 and tiling.reduce == "atomic"
        self._cores: dict[tuple[Core, int], CoreRecorder] = {}
        self._units: dict[Core, VectorUnit] = {}
        self._sums: list[Stack] = []
        self._ub_slots: list[int] = []

    def record(self) -> None:
        tiling, per_cube = self._tiling, self._chip.vectors_per_cube
        if self._route.kind == "workspace":
            copies, dtype = 1 if self._atomic else tiling.split_k, self._problem.accumulator
            self._sums = [
                allocate_workspace(self._recorder, "workspace", dtype, copies, each.m, each.n)
                for each in self._products
            ]
        for index in range(len(self._dealt) or 1):
            self._vector(*divmod(index, per_cube)) if tiling.mix_mode else self._core(self._chip.cube_kind, index)
        if self._atomic or tiling.repack:
            self._spread([*self._clearing(), *self._repacking()])
            self._synchronise()
        for index, blocks in enumerate(self._dealt):
            self._serve(*divmod(index, per_cube), blocks) if tiling.mix_mode else self._multiply(index, blocks)
        if self._sums:
            tasks = list(self._finishing())
            self._spread(tasks, synchronise_first=True)

    def _core(self, kind: CoreKind, group: int, sub: int = 0, client: int = 0) -> CoreRecorder:
        key = Core(kind, group, sub), client
        if key not in self._cores:
            self._cores[key] = self._recorder.start(*key)
        return self._cores[key]

    def _vector(self, group: int, sub: int) -> CoreRecorder:
        return self._core(self._chip.vector_kind, group, sub)

    def _unit(self, core: CoreRecorder) -> VectorUnit:
        """The vector core's buffers, made on first use. Call it while recording that core."""
        if core.core not in self._units:
            pipe, tiling = TPipe(), self._tiling
            into_ub = self._route.kind == "handoff" and tiling.handoff == "ub"
            if into_ub:
                size = FLOAT32.bytes_of(ceil_div(tiling.tile_m, tiling.vector_per_cube) * tiling.tile_n)
                self._ub_slots = pipe.reserve(Space.UB, "tiles from the cube", tiling.workspace_slots, size)
            self._units[core.core] = VectorUnit(pipe, self._route.stages, loads=not into_ub or bool(tiling.repack))
        return self._units[core.core]

    @property
    def _pass_cores(self) -> list[tuple[int, int]]:
        tiling, per_cube = self._tiling, self._chip.vectors_per_cube
        if tiling.mix_mode:
            return [divmod(index, per_cube) for index in range(tiling.used_core_num)]
        subs = range(min(per_cube, tiling.vector_per_cube))
        return [(group, sub) for group in range(max(1, len(self._dealt), tiling.used_core_num)) for sub in subs]

    def _synchronise(self) -> None:
        """In MIX mode the messages already order each cube core with its vector cores."""
        mix = self._tiling.mix_mode
        for core in self._cores.values():
            if not mix or core.core.kind is CoreKind.VECTOR:
                with core:
                    sync_all(is_aiv_only=mix)

    def _spread(self, tasks: list[Callable[[VectorUnit], None]], synchronise_first: bool = False) -> None:
        cores = [self._vector(*place) for place in self._pass_cores]
        if synchronise_first:
            self._synchronise()
        for core, task in zip(cycle(cores), tasks):
            with core:
                task(self._unit(core))

    def _patches(self, rows: int, cols: int) -> Iterator[tuple[int, int, int, int]]:
        """A matrix cut up for the vector cores: row, column, rows, columns."""
        wide = min(cols, PASS_COLUMNS)
        share = ceil_div(rows * ceil_div(cols, wide), len(self._pass_cores))
        high = max(1, min(share, MOST_ROWS, 16 * PIECE_ELEMENTS // wide))
        for row in range(0, rows, high):
            for col in range(0, cols, wide):
                yield row, col, min(high, rows - row), min(wide, cols - col)

    def _clearing(self) -> Iterator[Callable[[VectorUnit], None]]:
        for index, product in enumerate(self._products if self._atomic else ()):
            whole = self._sums[index].first if self._sums else product.c
            for row, col, rows, cols in self._patches(product.m, product.n):
                yield _task(VectorUnit.clear, rows, cols, whole.at(row, col).tensor, whole.layout)

    def _repacking(self) -> Iterator[Callable[[VectorUnit], None]]:
        """Move each unaligned input to a pitch of whole lines, and point its products there."""
        packed: dict[tuple[Matrix, int], Matrix] = {}
        for index, product in enumerate(self._products):
            inputs = list(product.inputs)
            for side, outer in enumerate((product.m, product.n)):
                original = inputs[side]
                if self._tiling.repack not in ("ab"[side], "both") or original.layout.group:
                    continue
                if (original, outer) not in packed:
                    dtype, (rows, cols) = original.layout.dtype, original.layout.stored(outer, product.k)
                    pitch = round_up(cols, ALIGNED_PITCH_BYTES * 8 // dtype.bits)
                    source = Matrix(original.address, replace(original.layout, k_rows=False))
                    target = allocate_stack(self._recorder, "repacked", Layout(dtype, pitch), 1, rows, cols).first
                    packed[original, outer] = Matrix(target.address, Layout(dtype, pitch, original.layout.k_rows))
                    for row, col, *size in self._patches(rows, cols):
                        ends = source.at(row, col).tensor, source.layout, target.at(row, col).tensor, target.layout
                        yield _task(VectorUnit.repack, *size, *ends)
                inputs[side] = packed[original, outer]
            self._products[index] = product._replace(inputs=tuple(inputs))

    def _finishing(self) -> Iterator[Callable[[VectorUnit], None]]:
        for product, sums in zip(self._products, self._sums):
            columns = product.n // 2 if "swiglu" in self._route.stages else product.n
            copies = min(sums.matrices, ceil_div(product.k, self._tiling.single_core_k))
            source = Source(sums.first.layout, copies, sums.matrix(1).address - sums.first.address, product.n - columns)
            for row, col, rows, cols in self._patches(product.m, columns):
                origin = sums.first.at(row, col).tensor
                yield _task(VectorUnit.finish, rows, cols, origin, source, *_output(product, row, col))

    def _tiles(self, loop: TileLoop, blocks: list[Block]) -> list[Tile]:
        operands = {index: self._products[index].operands for index in {block.product for block in blocks}}
        return [tile for block in blocks for tile in loop.tiles(block, operands[block.product])]

    def _write(self, loop: TileLoop, tiles: list[Tile]) -> None:
        """Each tile into its place in C, or in the workspace."""
        stores: dict[tuple[int, int, bool], tuple[Store, Matrix]] = {}
        for tile, following in zip_longest(tiles, tiles[1:]):
            block = tile.block
            if (key := (block.product, block.way, block.continues)) not in stores:
                whole = self._sums[block.product].matrix(block.way) if self._sums else self._products[block.product].c
                atomic: Literal["add"] | None = "add" if self._atomic or block.continues else None
                quant = self._problem.quant
                word = self._word if quant == "scalar" else None
                stores[key] = Store(whole.layout, atomic, word=word, per_column=quant == "per_column"), whole
            store, whole = stores[key]
            loop.run(tile, store, whole.address + whole.layout.offset_bytes(tile.row, tile.col), following)

    def _multiply(self, group: int, blocks: list[Block]) -> None:
        with self._core(self._chip.cube_kind, group):
            loop = TileLoop(TPipe(), self._problem, self._tiling)
            tiles = self._tiles(loop, blocks)
            if self._route.kind == "handoff":
                self._hand_over(group, loop, tiles)
            else:
                self._write(loop, tiles)

    def _serve(self, group: int, sub: int, blocks: list[Block]) -> None:
        """MIX mode: one synchronous IterateAll for each block."""
        with self._core(CoreKind.CUBE, group, client=sub) as server:
            loop = TileLoop(TPipe(), self._problem, self._tiling)
        with self._vector(group, sub):
            for block in blocks:
                with request(server):
                    self._write(loop, self._tiles(loop, [block]))
                await_reply()

    def _hand_over(self, group: int, loop: TileLoop, tiles: list[Tile]) -> None:
        """Each tile goes to a slot, and the vector cores share its rows while the cube does the next."""
        tiling, slots = self._tiling, self._tiling.workspace_slots
        vectors = [self._vector(group, sub) for sub in range(tiling.vector_per_cube)]
        layout = Layout(self._problem.accumulator, tiling.tile_n)
        into_ub = tiling.handoff == "ub"
        ring = None if into_ub else allocate_stack(self._recorder, "slots", layout, slots, tiling.tile_m, tiling.tile_n)
        for index, (tile, following) in enumerate(zip_longest(tiles, tiles[1:])):
            source = Source(layout, ready=TILE_READY, consumed=SLOT_FREE if index + slots < len(tiles) else None)
            product = self._products[tile.block.product]
            for core, (first, rows) in zip(vectors, row_shares(tile.form.m, len(vectors))):
                with core:
                    unit = self._unit(core)
                    origin: Tensor = (
                        ring.matrix(index).at(first).tensor
                        if ring
                        else LocalTensor(layout.dtype, Space.UB, self._ub_slots[index % slots])
                    )
                    unit.finish(rows, tile.form.n, origin, source, *_output(product, tile.row + first, tile.col))
            store = Store(layout, after=SLOT_FREE if index >= slots else None, announce=TILE_READY)
            if into_ub:
                store = replace(store, ub_address=self._ub_slots[index % slots], ub_owners=tuple(range(len(vectors))))
            loop.run(tile, store, ring.matrix(index).address if ring else 0, following)


def _task(method: Callable[..., None], *arguments: object) -> Callable[[VectorUnit], None]:
    return lambda unit: method(unit, *arguments)


def _output(product: Product, row: int, col: int) -> tuple[Tensor, Layout, Tensor, Tensor, Tensor]:
    """The last arguments of `VectorUnit.finish`, for a corner of C."""
    scale, per_token, requant = (
        GlobalTensor(product.vectors[name] + FLOAT32.bytes_of(start) if name in product.vectors else 0, FLOAT32)
        for name, start in (("scale", col), ("per_token_scale", row), ("requant_scale", col))
    )
    return product.c.at(row, col).tensor, product.c.layout, scale, per_token, requant
