"""One product under way: its tiles, and how far Iterate and GetTensorC have come."""

from collections.abc import Callable
from itertools import zip_longest

from msgspec.structs import replace

from ascend_sim.hardware.units import Space
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul import messages
from ascend_sim.matmul.api.c_writer import CRegion, CWriter, packed
from ascend_sim.matmul.api.client import CubeClient, CubeWork
from ascend_sim.matmul.api.restrictions import check_partial_sum
from ascend_sim.matmul.api.settings import MatmulSettings
from ascend_sim.matmul.api.setup import prepare
from ascend_sim.matmul.api.staging import stage_operands
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.tiles import TileSpan

TILES_ANNOUNCED = 13
"""An asynchronous Iterate reports this many tiles one by one, and then only the last: a flag counts to 15."""


class TileIterator:
    def __init__(self, settings: MatmulSettings, client: CubeClient) -> None:
        if settings.batched:
            fault("unsupported", "this Matmul is declared with a batch layout; call iterate_batch, or declare it NONE")
        self._settings, self._client, problem = settings, client, settings.problem()
        self._service = prepare(settings, client, problem)
        operands = stage_operands(settings, client, problem)
        self._tiles = self._service.loop.tiles(Block(0, 0, 0, 0, *settings.shape), operands)
        self._spans = self._service.loop.spans(problem.m, problem.n)
        self._computed = self._fetched = 0
        self.in_l0c: TileSpan | None = None
        """The tile that has been computed and not yet asked for."""
        self.in_workspace: list[Tensor] = []
        """Under an asynchronous Iterate, where each tile is."""

    def advance(self, partial_sum: bool, sync: bool, accumulator: Tensor | None) -> bool:
        """Compute the next tile, if there is one."""
        if self._computed == len(self._spans):
            return False
        service, hf32 = self._service, self._settings.hf32
        if partial_sum:
            check_partial_sum(self._settings, service.tiling)
        self._computed += 1

        def compute() -> None:
            service.loop.hf32 = hf32
            service.compute(next(self._tiles), partial_sum, accumulator=accumulator.address if accumulator else None)

        if not sync and self._computed == 1:
            self._all_to_workspace()
        elif not self.in_workspace:
            self._client.send_ahead(compute)
            self.in_l0c = self._spans[self._computed - 1]
        return True

    def write_all(self, tensor: Tensor, en_atomic: int, sequential: bool, sync: bool, awaited: bool) -> None:
        """IterateAll."""
        writer = CWriter(self._settings, self._client, tensor, en_atomic)
        regions = self._regions(self._spans, tensor, sequential)
        written = regions if sequential else [CRegion(regions[0].layout, 0, *self._settings.shape[:2])]
        writer.run(self._all_tiles(writer, regions), written, sync, awaited)

    def request_tile(self, span: TileSpan, tensor: Tensor, en_atomic: int, sequential: bool) -> Callable[[], None]:
        """Ask for the tile in L0C, and return how to wait for it."""
        writer, words = CWriter(self._settings, self._client, tensor, en_atomic), self._settings.quant_vector_address
        regions, self.in_l0c = self._regions([span], tensor, sequential), None
        writer.send(lambda: self._service.write(*writer.target(regions[0]), words))
        return lambda: writer.receive(regions)

    def _regions(self, spans: list[TileSpan], tensor: Tensor, sequential: bool) -> list[CRegion]:
        if sequential:
            return packed(self._settings, spans)
        # Split along M, each vector core holds half of every tile's rows.
        ways = 2 if tensor.space is Space.UB and self._client.same_product else 1
        whole = CRegion(self._settings.whole_c_layout(), 0, 0, 0)
        return [whole.inner(row // ways, col, m, n) for row, col, m, n in spans]

    def _all_tiles(self, writer: CWriter, regions: list[CRegion], announced: bool = False) -> CubeWork:
        service, client = self._service, self._client
        hf32, words = self._settings.hf32, self._settings.quant_vector_address

        def work() -> None:
            service.loop.hf32 = hf32
            tiles = [replace(tile, words=tile.words + words) for tile in self._tiles] if words else list(self._tiles)
            for index, (tile, following) in enumerate(zip_longest(tiles, tiles[1:])):
                service.compute(tile, False, *writer.target(regions[index]), following)
                if announced and (index < TILES_ANNOUNCED or following is None):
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
