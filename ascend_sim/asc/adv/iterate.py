"""Iterate, GetTensorC and IterateAll."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NoReturn

from ascend_sim.asc.adv.enums import MatmulPolicy
from ascend_sim.asc.adv.outlet import Outlet, Patch
from ascend_sim.asc.adv.restrictions import enforce
from ascend_sim.asc.adv.transfers import MatmulTransfers
from ascend_sim.hardware.units import Space
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.matmul import messages
from ascend_sim.matmul.engine import Engine
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.tiles import Tile

TILES_ANNOUNCED = 13
"""An asynchronous Iterate reports this many tiles one by one, and then only the last: a flag counts to 15."""
Corner = tuple[int, int, int, int]
"""A tile's row, column, rows and columns."""


class Iteration:
    """What `iterate` returns: true if it gave a tile, and a loop over that tile and all the rest."""

    def __init__(self, advance: Callable[[], bool]) -> None:
        self._advance = advance
        self._has_tile = advance()

    def __bool__(self) -> bool:
        return self._has_tile

    def __iter__(self) -> Iterator[int]:
        count = 0
        while self._has_tile:
            yield count
            count, self._has_tile = count + 1, self._advance()

    def __enter__(self) -> NoReturn:
        fault("unsupported", "`with iterate()` is a loop only under @asc.jit; write `for count in mm.iterate():`")

    def __exit__(self, *_: object) -> None: ...


@dataclass
class _Pass:
    """One product, under way."""

    engine: Engine
    corners: list[Corner]
    tiles: Iterator[Tile]
    iterated: int = 0
    parked: list[Tensor] = field(default_factory=list)
    """Under an asynchronous Iterate, where in the workspace each tile is."""
    fetched: int = 0


class MatmulIterate(MatmulTransfers):
    _pass: _Pass | None = None
    _in_l0c: Corner | None = None
    _fetching: Callable[[], None] | None = None

    def _begin(self) -> _Pass:
        enforce((self._batched, "this Matmul is declared with a batch layout; call iterate_batch, or declare it NONE"))
        now = self._problem()
        engine = self._prepare(now)
        operands = self._operands(now, engine)
        self._changed = False
        return _Pass(engine, self._corners(engine), engine.loop.tiles(Block(0, 0, 0, 0, *self._shape), operands))

    def _corners(self, engine: Engine) -> list[Corner]:
        (m, n, _), high, wide = self._shape, engine.tiling.tile_m, engine.tiling.tile_n
        starts = [(row * high, col * wide) for row, col in engine.loop.cells(m, n)]
        return [(row, col, min(high, m - row), min(wide, n - col)) for row, col in starts]

    def _packed(self, sizes: list[tuple[int, int]]) -> list[Patch]:
        """Matrices of these sizes, one straight after another."""
        patches, offset = [], 0
        for m, n in sizes:
            patches.append(Patch(layout := self._c_layout(m, n), offset, m, n))
            offset += layout.dtype.bytes_of(layout.elements(m, n))
        return patches

    @property
    def _words(self) -> int:
        words = self._given.get("quant vector")
        return words.tensor.address if words else 0

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: Tensor | None = None
    ) -> Iteration:
        """Compute the next tile. Use it as C++ does, `while mm.iterate():`, or as `for count in mm.iterate():`."""
        users_l0c = self._kinds["C"].space is Space.L0C
        only_all = self._link.once and (Space.L0C, Space.UB) not in self._chip.routes
        enforce(
            (
                users_l0c != (local_c_matrix is not None),
                "C at CO1 and local_c_matrix go together; give both or neither",
            ),
            (local_c_matrix and local_c_matrix.space is not Space.L0C, "local_c_matrix must be a tensor at CO1"),
            (only_all, f"with IBShare on both A and B, {self._chip.soc} has only iterate_all"),
            (self._policy == MatmulPolicy.NBuffer33MatmulPolicy, "NBuffer33 has only iterate_all"),
            (not sync and (en_partial_sum or self._link.paired), "a partial sum, or IBShare, needs sync=True"),
        )
        if not sync:
            self._check_asynchronous("iterate")
        return Iteration(lambda: self._advance(bool(en_partial_sum), sync, local_c_matrix))

    def _advance(self, partial_sum: bool, sync: bool, accumulator: Tensor | None) -> bool:
        if self._changed or self._pass is None:
            self._pass = self._begin()
        current, hf32 = self._pass, self._hf32
        engine = current.engine
        if current.iterated == len(current.corners):
            self._changed = True
            return False
        if partial_sum:
            self._check_partial_sum(engine.tiling)
        corner = current.corners[current.iterated]
        current.iterated += 1

        def compute() -> None:
            engine.loop.hf32 = hf32
            engine.compute(next(current.tiles), partial_sum, accumulator=accumulator.address if accumulator else None)

        if not sync and current.iterated == 1:
            self._park(current)
        elif not current.parked:
            self._link.send_ahead(compute)
            self._in_l0c = corner
        return True

    def _park(self, current: _Pass) -> None:
        """One message, on which the cube writes every tile to the workspace."""
        dtype, tiling, link = self._kinds["C"].dtype, current.engine.tiling, self._link
        slot = dtype.bytes_of(self._c_layout(tiling.tile_m, tiling.tile_n).elements(tiling.tile_m, tiling.tile_n))
        needed = slot * len(current.corners)
        if self._workspace is None or 0 < self._workspace.size_bytes < needed:
            fault("overflow", f"an asynchronous iterate leaves its tiles in {needed:,} B; give set_workspace that much")
        workspace = self._workspace.reinterpret_cast(dtype)
        current.parked = [workspace.shifted(index * slot) for index in range(len(current.corners))]
        patches = [Patch(self._c_layout(m, n), i * slot, m, n) for i, (_, _, m, n) in enumerate(current.corners)]

        def announce(index: int) -> None:
            if index < TILES_ANNOUNCED or index == len(patches) - 1:
                messages.reply(link.client.core.sub, link.number)

        link.send(self._all_tiles(current, self._outlet(workspace, 0), patches, announce), reply=False)

    def _all_tiles(
        self, current: _Pass, outlet: Outlet, patches: list[Patch], done: Callable[[int], None] | None = None
    ) -> Callable[[], None]:
        engine, hf32, words = current.engine, self._hf32, self._words

        def work() -> None:
            engine.loop.hf32 = hf32
            tiles = [tile._replace(words=tile.words + words) for tile in current.tiles]
            for index, (tile, following) in enumerate(zip_longest(tiles, tiles[1:])):
                engine.compute(tile, False, *outlet.aim(patches[index]), following)
                if done:
                    done(index)

        return work

    def _patch(self, corner: Corner, sequential: bool, local: bool) -> Patch:
        row, col, m, n = corner
        if sequential:
            return Patch(self._c_layout(m, n), 0, m, n)
        # Split along M, each vector core holds half of every tile's rows.
        row //= 2 if local and self._link.once else 1
        return Patch(self._whole_c_layout(), 0, m, n).inner(row, col, m, n)

    def get_tensor_c(
        self,
        tensor: Tensor | int | None = None,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: Tensor | None = None,
    ) -> Tensor | None:
        """Write the tile to its place in `tensor`, or packed at its start. With no tensor, return where it lies."""
        enforce((optional_tensor, "get_tensor_c to GM and VECIN at once is not modelled; copy from one to the other"))
        if self._pass and self._pass.parked:
            return self._unpark(self._pass, tensor if isinstance(tensor, Tensor) else None, en_sequential_write)
        if not isinstance(tensor, Tensor):
            fault("unsupported", "get_tensor_c returns a tensor only after iterate(sync=False); give it one to fill")
        self._request_tile(tensor, en_atomic, en_sequential_write)()
        return None

    def _request_tile(self, tensor: Tensor, en_atomic: int, sequential: bool) -> Callable[[], None]:
        """Ask for the tile in L0C, and return how to wait for it."""
        if self._in_l0c is None:
            fault("uninitialized", "L0C holds no tile to get; call iterate first, once for each get_tensor_c")
        outlet, engine, words = self._outlet(tensor, en_atomic), self._link.engine, self._words
        patch, self._in_l0c = self._patch(self._in_l0c, sequential, tensor.space is Space.UB), None
        outlet.open()
        self._link.send(lambda: engine.write(*outlet.aim(patch), words))

        def receive() -> None:
            self._link.await_reply()
            outlet.collect([patch])

        return receive

    def _unpark(self, current: _Pass, tensor: Tensor | None, sequential: bool) -> Tensor | None:
        if current.fetched == len(current.corners):
            fault("deadlock", f"get_tensor_c waits forever: all {current.fetched} tiles have been taken")
        enforce(
            (tensor and tensor.space is not Space.UB, "after iterate(sync=False), get a tile into VECIN, or as it lies")
        )
        if current.fetched <= TILES_ANNOUNCED:
            self._link.await_reply()
        corner, origin = current.corners[current.fetched], current.parked[current.fetched]
        current.fetched += 1
        if tensor is None:
            return GlobalTensor(origin.address, origin.dtype, origin.size_bytes)
        self._outlet(tensor, 0).fetch([(origin, self._c_layout(*corner[2:]), self._patch(corner, sequential, True))])
        return None

    def async_get_tensor_c(self, c: LocalTensor) -> None:
        """Ask for the tile, packed. It is in `c` after `wait_get_tensor_c`."""
        self._check_asynchronous("async_get_tensor_c")
        if (current := self._pass) and current.parked:
            self._unpark(current, c, True)
            self._fetching = lambda: None
        else:
            self._fetching = self._request_tile(c, 0, True)

    def wait_get_tensor_c(self) -> None:
        if self._fetching is None:
            fault("deadlock", "wait_get_tensor_c waits forever; call async_get_tensor_c first")
        self._fetching()
        self._fetching = None

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        if not sync:
            self._check_asynchronous("iterate_all")
            enforce((tensor.space is not Space.GM, "an asynchronous iterate_all writes only to GM; use sync=True"))
        if fake_msg:
            self._link.send(lambda: None, sync or bool(wait_iterate_all))
            self._replies_due += sync or bool(wait_iterate_all)
            if sync:
                self.wait_iterate_all()
            return
        current, local = self._begin(), tensor.space is Space.UB
        self._pass = self._in_l0c = None
        outlet, (m, n, _) = self._outlet(tensor, en_atomic), self._shape
        if en_sequential_write:
            patches = written = self._packed([corner[2:] for corner in current.corners])
        else:
            patches = [self._patch(corner, False, local) for corner in current.corners]
            written = [Patch(patches[0].layout, 0, m, n)]
        self._finish(outlet, self._all_tiles(current, outlet, patches), written, sync, bool(wait_iterate_all))

    def wait_iterate_all(self) -> None:
        self._wait("wait_iterate_all", "wait_iterate_all")

    def end(self) -> None:
        self._pass = self._in_l0c = None
        if self._link.mix and not self._link.paired:
            self._link.send(lambda: None, reply=False)
