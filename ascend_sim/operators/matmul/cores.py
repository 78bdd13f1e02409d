"""The cores of one launch, and the sharing out of work among its vector cores."""

from collections.abc import Callable, Iterable, Iterator
from itertools import cycle
from typing import Any

from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import CoreKind, Space, ceil_div
from ascend_sim.isa.program import Core
from ascend_sim.lang.cross_core import sync_all
from ascend_sim.lang.recorder import CoreRecorder, Recorder
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.route import OutputRoute
from ascend_sim.operators.matmul.vector_unit import (
    MAX_ROWS,
    PIECE_ELEMENTS,
    WEIGHT_BUFFERS,
    WEIGHT_PIECE_ELEMENTS,
    VectorUnit,
)

MAX_PATCHES_PER_CORE = 16
PASS_COLUMNS = 1024
PIECES_PER_PATCH = 16
VectorTask = Callable[[Any], None]
"""It takes the core's buffers, as the object that has its method."""


def task(method: Callable[..., None], *arguments: object) -> VectorTask:
    return lambda unit: method(unit, *arguments)


def patches(
    rows: int, cols: int, cores: int, piece: int = PIECE_ELEMENTS, wide: int = PASS_COLUMNS
) -> Iterator[tuple[int, int, int, int]]:
    """A matrix cut up for so many vector cores: row, column, rows, columns."""
    wide = min(cols, wide)
    share = ceil_div(rows * ceil_div(cols, wide), cores)
    # Small patches keep the cores on neighbouring lines; a huge matrix gets few, so that it records quickly.
    high = max(1, min(share, MAX_ROWS, max(PIECES_PER_PATCH * piece // wide, share // MAX_PATCHES_PER_CORE)))
    for row in range(0, rows, high):
        for col in range(0, cols, wide):
            yield row, col, min(high, rows - row), min(wide, cols - col)


def block_dim(tiling: Tiling, grouped: bool = False) -> int:
    """As `Program.block_dim`. A CATLASS kernel is launched on all its cores, whether or not each gets a tile.

    So is a grouped one, since only the device knows how many rows each group has.
    """
    return tiling.used_core_num if (grouped or tiling.template == "block") and not tiling.mix_mode else 0


class LaunchCores:
    """A core is started when it is first asked for."""

    def __init__(self, recorder: Recorder, tiling: Tiling, route: OutputRoute) -> None:
        self.recorder = recorder
        self.ub_slots: list[int] = []
        """Where the cube puts tiles under `handoff: ub`."""
        self._chip = chip = recorder.chip
        self._tiling = tiling
        self._route = route
        self._converts_weights = tiling.antiquant_mode is not None
        self._started: dict[tuple[Core, int], CoreRecorder] = {}
        self._units: dict[Core, VectorUnit] = {}
        self.subs = range(min(chip.vectors_per_cube, tiling.vector_per_cube))
        groups = range(tiling.used_core_num)
        self.pass_cores = (
            [divmod(index, chip.vectors_per_cube) for index in groups]
            if tiling.mix_mode
            else [(group, sub) for group in groups for sub in self.subs]
        )

    def _core(self, kind: CoreKind, group: int, sub: int = 0, client: int = 0) -> CoreRecorder:
        key = Core(kind, group, sub), client
        if key not in self._started:
            self._started[key] = self.recorder.start(*key)
        return self._started[key]

    def cube(self, group: int, client: int = 0) -> CoreRecorder:
        return self._core(self._chip.cube_kind, group, client=client)

    def vector(self, group: int, sub: int) -> CoreRecorder:
        return self._core(self._chip.vector_kind, group, sub)

    def unit(self, core: CoreRecorder) -> VectorUnit:
        """The vector core's buffers, made on first use. Call it while recording that core."""
        if core.core not in self._units:
            pipe, tiling = TPipe(), self._tiling
            into_ub = self._route.kind == "handoff" and tiling.handoff == "ub"
            if into_ub:
                size = FLOAT32.bytes_of(ceil_div(tiling.tile_m, tiling.vector_per_cube) * tiling.tile_n)
                self.ub_slots = pipe.reserve(Space.UB, "tiles from the cube", tiling.workspace_slots, size)
            loads = 2 if not into_ub or tiling.repack or self._converts_weights else 0
            loads = WEIGHT_BUFFERS if tiling.antiquant_mode == "l1" else loads
            stages, converts = self._route.stages, self._converts_weights
            # Larger pieces where UB has room for them: 24 x 256, as in the vendor's fused samples.
            ub_is_tight = into_ub or converts or "swiglu" in stages or not self._chip.has_fixpipe
            piece = PIECE_ELEMENTS if ub_is_tight else 3 * PIECE_ELEMENTS // 2
            weight_piece = PIECE_ELEMENTS if into_ub or stages else WEIGHT_PIECE_ELEMENTS
            sizes = loads, piece, weight_piece if converts else 0
            by_hand = tiling.template == "block" if tiling.scale_by_hand is None else tiling.scale_by_hand
            self._units[core.core] = VectorUnit(pipe, stages, *sizes, bool(tiling.broadcast_scale), by_hand)
        return self._units[core.core]

    def synchronise(self) -> None:
        """In MIX mode the messages already order each cube core with its vector cores."""
        mix = self._tiling.mix_mode
        for core in self._started.values():
            if not mix or core.core.kind is CoreKind.VECTOR:
                with core:
                    sync_all(is_aiv_only=mix)

    def spread(
        self,
        tasks: Iterable[VectorTask],
        unit: Callable[[CoreRecorder], object] | None = None,
        synchronise_first: bool = False,
    ) -> None:
        cores = [self.vector(*place) for place in self.pass_cores]
        if synchronise_first:
            self.synchronise()
        for core, each in zip(cycle(cores), tasks):
            with core:
                each((unit or self.unit)(core))
