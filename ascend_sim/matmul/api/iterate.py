"""One product under way: its tiles, and how far Iterate and GetTensorC have come."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from operator import ge, le

from msgspec.structs import replace

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.lang.faults import fault
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul import messages
from ascend_sim.matmul.api.c_writer import CRegion, CWriter, packed
from ascend_sim.matmul.api.client import CubeClient, CubeWork
from ascend_sim.matmul.api.enums import MatmulPolicy
from ascend_sim.matmul.api.restrictions import check_partial_sum
from ascend_sim.matmul.api.settings import MatmulSettings
from ascend_sim.matmul.api.setup import prepare
from ascend_sim.matmul.api.staging import stage_operands
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.tiles import Operands, Tile, TileSpan

TILES_ANNOUNCED = 13
"""An asynchronous Iterate reports this many tiles one by one, and then only the last: a flag counts to 15."""
_TRIANGLES: dict[int, Callable[[int, int], bool]] = {
    MatmulPolicy.TrianUpperMatmulPolicy: le,
    MatmulPolicy.TrianLowerMatmulPolicy: ge,
}


class TileIterator:
    def __init__(self, settings: MatmulSettings, client: CubeClient) -> None:
        if settings.batched:
            fault("unsupported", "this Matmul is declared with a batch layout; call iterate_batch, or declare it NONE")
        self._settings, self._client, problem = settings, client, settings.problem()
        self._service = prepare(settings, client, problem)
        operands = stage_operands(settings, client, problem)
        self._spans, self._callbacks = self._service.loop.spans(problem.m, problem.n), settings.bound_callbacks()
        if settings.config.is_partial_output:
            depths = range(0, problem.k, self._service.tiling.base_k)
            self._tiles = self._partial_tiles(self._spans, depths, operands)
            self._spans = [span for span in self._spans for _ in depths]
        else:
            kept = list(filter(self._is_computed, self._spans)) if settings.policy in _TRIANGLES else None
            self._tiles = self._service.loop.tiles(Block(0, 0, 0, 0, *settings.shape), operands, kept)
        self._computed = self._fetched = self._promised = 0
        self.in_l0c: TileSpan | None = None
        """The tile that has been computed and not yet asked for."""
        self.in_workspace: list[Tensor] = []
        """Under an asynchronous Iterate, where each tile is."""

    def _is_computed(self, span: TileSpan) -> bool:
        """A triangular policy leaves out the tiles on one side of the diagonal of tiles."""
        if (compare := _TRIANGLES.get(self._settings.policy)) is None:
            return True
        return compare(span.row // self._service.tiling.base_m, span.col // self._service.tiling.base_n)

    def _partial_tiles(self, spans: list[TileSpan], depths: range, operands: Operands) -> Iterator[Tile]:
        """A tile of its own for each base block."""
        for span in spans:
            for depth in depths:
                block = Block(0, span.row, span.col, depth, span.m, span.n, min(depths.step, depths.stop - depth))
                yield from self._service.loop.tiles(block, operands)

    @property
    def on_demand(self) -> bool:
        """An asynchronous Iterate with no workspace: each GetTensorC has its tile computed."""
        return self._promised > 0

    def promise_tile(self) -> bool:
        """Such an Iterate: whether there is one more tile."""
        self._promised += 1
        return self._promised <= len(self._spans)

    def advance(self, partial_sum: bool, sync: bool, accumulator: Tensor | None) -> bool:
        """Compute the next tile, if there is one."""
        if self._computed == len(self._spans):
            return False
        service, hf32 = self._service, self._settings.hf32
        if partial_sum:
            check_partial_sum(self._settings, service.tiling)
        self._computed += 1

        def compute() -> None:
            service.loop.hf32, service.callbacks = hf32, self._callbacks
            service.compute(next(self._tiles), partial_sum, accumulator=accumulator.address if accumulator else None)

        if not sync and self._computed == 1:
            self._all_to_workspace()
        elif not self.in_workspace:
            self.in_l0c = self._spans[self._computed - 1]
            self._client.send_ahead(compute if self._is_computed(self.in_l0c) else lambda: None)
        return True

    def write_all(self, tensor: Tensor, en_atomic: int, sequential: bool, sync: bool, awaited: bool) -> None:
        """IterateAll."""
        writer = CWriter(self._settings, self._client, tensor, en_atomic)
        regions = self._regions(self._spans, tensor, sequential)
        written = [region for region, span in zip(regions, self._spans) if self._is_computed(span)]
        if not sequential and len(written) == len(regions):
            written = [CRegion(regions[0].layout, 0, *self._settings.shape[:2])]
        writer.run(self._all_tiles(writer, regions), written, sync, awaited)

    def request_tile(
        self, span: TileSpan, tensor: Tensor, en_atomic: int, sequential: bool, twin: Tensor | None
    ) -> Callable[[], None]:
        """Ask for the tile in L0C, and return how to wait for it. `twin`, in UB, then gets a copy."""
        writer, words = CWriter(self._settings, self._client, tensor, en_atomic), self._settings.quant_vector_address
        regions, self.in_l0c = self._regions([span], tensor, sequential), None
        if not self._is_computed(span):
            writer.send(lambda: None)
            return lambda: writer.receive([])
        writer.send(lambda: self._service.write(*writer.target(regions[0]), words))

        def receive() -> None:
            writer.receive(regions)
            if twin:
                if not self._client.mix:
                    order(Pipe.MTE3, Pipe.MTE2)
                piece = tensor.shifted(regions[0].offset_bytes), regions[0].layout, packed(self._settings, regions)[0]
                CWriter(self._settings, self._client, twin).fetch([piece])

        return receive

    def _regions(self, spans: list[TileSpan], tensor: Tensor, sequential: bool) -> list[CRegion]:
        # Under IBShare on both A and B, each vector core holds half of every tile's rows, or of its columns.
        settings, halved = self._settings, tensor.space is Space.UB and self._client.same_product
        if halved and settings.policy == MatmulPolicy.SplitNMatmulPolicy:
            if len(self._spans) > 1 or spans[0].n % 2:
                fault("illegal_tiling", "SplitN needs a product of one tile, with an even number of columns")
            return packed(settings, [spans[0]._replace(n=spans[0].n // 2)])
        if sequential:
            return packed(settings, spans)
        whole = CRegion(settings.whole_c_layout(tensor.space), 0, 0, 0)
        return [whole.inner(row // 2 if halved else row, col, m, n) for row, col, m, n in spans]

    def _all_tiles(self, writer: CWriter, regions: list[CRegion], announced: bool = False) -> CubeWork:
        service, client = self._service, self._client
        hf32, words = self._settings.hf32, self._settings.quant_vector_address

        def work() -> None:
            service.loop.hf32, service.callbacks = hf32, self._callbacks
            tiles = [replace(tile, words=tile.words + words) for tile in self._tiles] if words else list(self._tiles)
            pairs = zip_longest(tiles, tiles[1:])
            for index, (span, region) in enumerate(zip(self._spans, regions)):
                if self._is_computed(span):
                    tile, following = next(pairs)
                    service.compute(tile, False, *writer.target(region), following)
                if announced and (index < TILES_ANNOUNCED or index == len(regions) - 1):
                    messages.reply(client.recorder.core.sub, client.number)

        return work

    def _all_to_workspace(self) -> None:
        settings, tiling = self._settings, self._service.tiling
        layout = settings.c_layout(tiling.tile_m, tiling.tile_n)
        slot = layout.dtype.bytes_of(layout.elements(tiling.tile_m, tiling.tile_n))
        needed = slot * len(self._spans)
        if settings.workspace is None or 0 < settings.workspace.size_bytes < needed:
            fault("overflow", f"an asynchronous iterate leaves its tiles in {needed:,} B; give set_workspace that much")
        workspace = settings.workspace.reinterpret_cast(layout.dtype)
        regions = [CRegion(settings.c_layout(m, n), i * slot, m, n) for i, (_, _, m, n) in enumerate(self._spans)]
        self.in_workspace = [workspace.shifted(each.offset_bytes) for each in regions]
        self._client.send(self._all_tiles(CWriter(settings, self._client, workspace), regions, True), reply=False)

    def take_from_workspace(self, tensor: Tensor | None, sequential: bool) -> Tensor | None:
        """Copy the next tile into `tensor`; with none, return where it lies."""
        settings, client = self._settings, self._client
        if self._fetched == len(self._spans):
            fault("deadlock", f"get_tensor_c waits forever: all {self._fetched} tiles have been taken")
        if tensor and tensor.space is not Space.UB:
            fault("unsupported", "after iterate(sync=False), get a tile into VECIN, or as it lies")
        if self._fetched <= TILES_ANNOUNCED:
            client.await_reply()
        span, origin = self._spans[self._fetched], self.in_workspace[self._fetched]
        self._fetched += 1
        if tensor is None:
            return GlobalTensor(origin.address, origin.dtype, origin.size_bytes)
        (region,) = self._regions([span], tensor, sequential)
        CWriter(settings, client, tensor).fetch([(origin, settings.c_layout(span.m, span.n), region)])
        return None
