"""The cube's side of Matmul objects: a tile loop for each, in buffers that they may have to share."""

from collections.abc import Callable

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.findings import Finding
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import CoreRecorder
from ascend_sim.lang.sync import PipeID, order, pipe_barrier
from ascend_sim.lang.tensors import LocalTensor
from ascend_sim.lang.tpipe import TPipe, reserved_bytes
from ascend_sim.matmul import budget
from ascend_sim.matmul.api.callbacks import BoundCallbacks
from ascend_sim.matmul.batch import BatchArea, BatchJob
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.loop import TileLoop
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Tile

_CUBE_SPACES = (Space.L0A, Space.L0B, Space.BT, Space.L0C, Space.L1)


class _SharedBuffers(TPipe):
    """Hands out the given ranges of some buffers, which already have a holder, and new memory of the others."""

    def __init__(self, ranges: dict[Space, range]) -> None:
        super().__init__()
        self.ranges = ranges

    def _take(self, space: Space, holder: str, count: int, size_bytes: int) -> tuple[list[int], Finding | None]:
        if space not in self.ranges:
            return super()._take(space, holder, count, size_bytes)
        free, size = self.ranges[space], reserved_bytes(space, size_bytes)
        if count * size > len(free):
            fault(
                "overflow", f"Matmul needs {count * size:,} B of {space.upper()} for {holder}; {len(free):,} are left"
            )
        self.ranges[space] = free[count * size :]
        if space is not Space.UB and (excess := self.ranges[space].start - self.used_bytes(space)) > 0:
            super()._take(space, holder, 1, excess)
        return [free.start + index * size for index in range(count)], None


class MatmulService:
    """What the cube keeps for one Matmul object."""

    def __init__(
        self,
        pipe: TPipe,
        problem: Problem,
        tiling: Tiling,
        staged_bytes: list[int],
        batch_bytes: int,
        first: bool = True,
    ) -> None:
        self.problem, self.tiling = problem, tiling
        self.loop = TileLoop(pipe, problem, tiling, first=first, batched=batch_bytes > 0)
        self.staged = [
            pipe.reserve(Space.L1, f"{name} from UB", 1, size)[0] if size else 0
            for name, size in zip("AB", staged_bytes)
        ]
        """Where in L1 an operand that comes from UB is put."""
        self.area = BatchArea(pipe, batch_bytes) if batch_bytes else None
        self.callbacks: BoundCallbacks | None = None
        self._unwritten: Tile | None = None

    def compute(
        self,
        tile: Tile,
        accumulate: bool,
        store: Store | None = None,
        destination: int = 0,
        following: Tile | None = None,
        accumulator: int | None = None,
    ) -> None:
        if self._unwritten:
            self.loop.reopen(self._unwritten)
        if self.callbacks:
            self.callbacks.attach(self.loop, tile)
        self.loop.run(tile, store, destination, following, accumulate=accumulate, accumulator=accumulator)
        self._unwritten = None if store else tile

    def write(self, store: Store, destination: int, words: int) -> None:
        """The tile that was computed last. Its quant words count from the address `words`."""
        assert self._unwritten
        self.loop.run(replace(self._unwritten, words=self._unwritten.words + words), store, destination, compute=False)
        self._unwritten = None

    def run_batch(self, job: BatchJob, accumulate: bool, target: Callable[[int, int], tuple[Store, int]]) -> None:
        """`target(product, tile)` says where a tile goes."""
        block = Block(0, 0, 0, 0, job.a.outer, job.b.outer, job.a.k)

        def multiply(product: int, held: BatchJob) -> None:
            for index, tile in enumerate(self.loop.tiles(block, held.operands(product))):
                self.compute(tile, accumulate, *target(product, index))
                if self.area:  # the vendor's batch loop does not overlap one tile's loads with the last one's Mmads
                    order(Pipe.CUBE, Pipe.MTE1)

        if self.area:
            for parts in job.rounds:
                self.area.run(job, parts, multiply)
        else:
            for product in range(len(job.members)):
                multiply(product, job)


class CubeServer:
    """The Matmul objects of one stream. They share L0A and L0B, and L0C and L1 when those cannot hold them all."""

    def __init__(self, recorder: CoreRecorder) -> None:
        self.recorder = recorder
        self.services: dict[int, MatmulService] = {}
        self._starts: dict[Space, int] = {}
        self._last: MatmulService | None = None

    def set_aside(self, size_bytes: int) -> None:
        """The start of L1, which a vector core has taken for its TSCM queues."""
        if size_bytes:
            with self.recorder:
                TPipe().reserve(Space.L1, "TSCM", 1, size_bytes)

    def add(
        self,
        number: int,
        problem: Problem,
        tiling: Tiling,
        staged_bytes: list[int],
        batch_bytes: int,
        workspace: LocalTensor | None,
    ) -> None:
        """`batch_bytes` is lowered to what L1 has left. `workspace` is the UB to use, on a chip that needs any."""
        core, chip = self.recorder, self.recorder.chip
        l1_bytes = sum(budget.l1_holders(problem, tiling, chip).values()) + sum(staged_bytes)
        own = {Space.L1: l1_bytes + batch_bytes, Space.L0C: budget.l0c_buffers(tiling) * budget.l0c_tile_bytes(tiling)}
        with core:
            pipe = _SharedBuffers({})
            for space, start in self._starts.items():
                if space not in own or pipe.used_bytes(space) + own[space] > chip.capacity(space):
                    pipe.ranges[space] = range(start, chip.capacity(space))
            self._starts = self._starts or {space: pipe.used_bytes(space) for space in _CUBE_SPACES}
            if workspace:
                pipe.ranges[Space.UB] = range(workspace.address, workspace.address + workspace.size_bytes)
            room = len(pipe.ranges.get(Space.L1, range(pipe.used_bytes(Space.L1), chip.l1_bytes))) - l1_bytes
            batch_bytes, event_ids = min(batch_bytes, max(room, BLOCK_BYTES)), core.event_ids
            if self.services:  # they share their event ids too
                core.event_ids = {}
            self.services[number] = MatmulService(pipe, problem, tiling, staged_bytes, batch_bytes, not self.services)
            core.event_ids = event_ids

    def switch_to(self, number: int) -> None:
        if (service := self.services.get(number)) is None:
            return
        if self._last not in (None, service):
            pipe_barrier(PipeID.PIPE_ALL)
            service.loop.forget()
        self._last = service
