"""The one tile loop. Templates, MX, bias and quantisation are its parameters, and every operator calls it."""

from collections.abc import Hashable
from math import gcd, lcm
from typing import Any

from msgspec import Struct

from ascend_sim.hardware.chip import ScalarTask
from ascend_sim.hardware.dtypes import HF32, UINT8
from ascend_sim.hardware.units import Space, ceil_div, round_down
from ascend_sim.isa.instructions import Hf32Ties
from ascend_sim.isa.view import View
from ascend_sim.lang.loops import call_template, repeat
from ascend_sim.lang.matrices import (
    UNIT_FLAG_FLIP,
    UNIT_FLAG_KEEP,
    fill,
    left_operand,
    move,
    multiply,
    needs_cube_barrier,
    scale_table,
    sparse_index,
)
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.buffers import BiasPath, L0Slots, make_loaders
from ascend_sim.matmul.drain import Accumulators, BaseBlock, CopyOut, Store
from ascend_sim.matmul.l1_loader import CopyIn, L1Loader, TileInput
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Tiling
from ascend_sim.matmul.tiles import Tile, TileForm, TileWalker


class _LoopState(Struct, frozen=True, eq=False):
    """What a loop's buffers hold between two tiles. Loops that are set up alike share one object for equal values."""

    l0c_buffer: int | None
    unit_flags: tuple[tuple[int, bool], ...]
    queues: tuple[Hashable, ...]


class _LoopStates(dict[Hashable, dict[Hashable, _LoopState]]):
    """Those of one launch, by a loop's set-up and then by value."""


class _TileCall(Struct, frozen=True, gc=False):
    """One call of the loop, as far as it decides the instructions."""

    form: TileForm
    following: TileForm | None
    """The next tile, if its first panels are to be preloaded."""
    first_k: int
    following_first_k: int
    compute: bool
    accumulate: bool
    store: Store | None
    hf32: Hf32Ties | None
    accumulator: int | None


def init_task(tiling: Tiling) -> ScalarTask:
    if tiling.template == "block":
        return "block_init"
    return "matmul_init_static" if tiling.static_tiling else "matmul_init"


def step_task(tiling: Tiling) -> ScalarTask:
    if tiling.template == "block":
        return "block_step"
    if tiling.static_tiling:
        return "static_step"
    if tiling.template == "basic_block":
        return "basic_block_step"
    return "norm_step" if tiling.template in CACHING_TEMPLATES else "mdl_step"


class TileLoop:
    """Matmul on the current core, one tile a call."""

    def __init__(
        self, pipe: TPipe, problem: Problem, tiling: Tiling, *, first: bool = True, batched: bool = False
    ) -> None:
        """Only the `first` loop of a core has to fetch the code. A `batched` one sets up once for all its tiles."""
        self._core = core = active()
        self.tiling = tiling
        self.hf32: Hf32Ties | None = "even" if problem.a.dtype is HF32 else None
        self._task = step_task(tiling)
        self._tile_task: ScalarTask = "tile_static" if tiling.static_tiling or batched else "tile"
        if first and core.client == 0:
            scalar_work(init_task(tiling))
        first_queue, taken = len(core.stateful), tuple(core.holders)
        self._loaders = make_loaders(pipe, problem, tiling)
        self._l0 = L0Slots(pipe, problem, tiling)
        self._l0c = Accumulators(pipe, problem, tiling)
        self._bias = BiasPath(pipe, problem, tiling, problem.bias) if problem.bias else None
        walker = TileWalker(problem, tiling, [loader.policy for loader in self._loaders])
        self.tiles, self.spans, self.forget = walker.tiles, walker.spans, walker.forget
        self._calls_back = False
        self._panels = [loader.policy.panel_k for loader in self._loaders]
        # Nothing else touches this state, so it is only brought up to date when a new body is recorded.
        self._stateful = [*core.stateful[first_queue:], *self._loaders]
        self._states = core.launch.state(_LoopStates).setdefault(
            (problem, tiling, batched, taken, first_queue, core.queues, core.client), {}
        )
        self._state = self._save()

    @property
    def b_loader(self) -> L1Loader:
        return self._loaders[1]

    def call_back(self, copy_a: CopyIn | None, copy_b: CopyIn | None, copy_out: CopyOut | None) -> None:
        """Have the caller's own functions make these copies. They may do anything, so no tile is a template then."""
        self._loaders[0].copy_in, self._loaders[1].copy_in, self._l0c.copy_out = copy_a, copy_b, copy_out
        self._calls_back = bool(copy_a or copy_b or copy_out)

    def reopen(self, tile: Tile) -> None:
        """Before computing onto, or over, a tile that was completed and never written."""
        self._l0c.reopen(tile.form.m, tile.form.n)

    def run(
        self,
        tile: Tile,
        store: Store | None,
        destination: int = 0,
        following: Tile | None = None,
        *,
        compute: bool = True,
        accumulate: bool = False,
        accumulator: int | None = None,
        destination_base: int = 0,
    ) -> None:
        """Compute a tile over all its K and write it to the address `destination`.

        With no `store` it stays in L0C: a later call may `accumulate` onto it,
        or write it with `compute=False`. `accumulator` is an address in L0C, for a problem with none of its own.
        `destination_base` is as `Operands.bases`.
        """
        tiling, form = self.tiling, tile.form
        addresses = (destination, tile.bias, tile.words, *tile.inputs)
        ahead, bases = None, tile.bases and (destination_base, 0, 0, *tile.bases)
        if following and tiling.preload and not self._calls_back:
            ahead, addresses, bases = following.form, addresses + following.inputs, bases + following.bases
        starts = (self._first_k(form.k), self._first_k(ahead.k) if ahead else 0) if tiling.shuffle_k else (0, 0)
        call = _TileCall(form, ahead, *starts, compute, accumulate, store, self.hf32, accumulator)
        if self._calls_back:
            self._state = self._record([GlobalTensor(address) for address in addresses], call)
        else:
            key = self._state, call, self._core.atomic, self._core.location
            self._state = call_template(key, addresses, self._record, call, bases=bases)

    def join_templates(self) -> None:
        """Let a caller's templates hold tiles: the loop stands in for its queues in the core's state."""
        self._core.stateful[:] = [*(each for each in self._core.stateful if each not in self._stateful), self]

    def save(self) -> Hashable:
        return self._state

    def restore(self, state: Any) -> None:
        self._state = state

    def _save(self) -> _LoopState:
        values = self._l0c.held, tuple(self._core.unit_flags.items()), tuple([each.save() for each in self._stateful])
        return self._states.setdefault(values, _LoopState(*values))

    def _restore(self) -> None:
        self._l0c.held = self._state.l0c_buffer
        self._core.unit_flags.update(self._state.unit_flags)
        for each, saved in zip(self._stateful, self._state.queues):
            each.restore(saved)

    def _first_k(self, k: int) -> int:
        """Under shuffle_k, core i starts at panel i and wraps."""
        unit = lcm(*(panel for panel in self._panels if panel < k))
        return self._core.core.group % ceil_div(k, unit) * unit if unit > 1 else 0

    def _record(self, bases: list[GlobalTensor], call: _TileCall) -> _LoopState:
        self._restore()
        destination, bias, words, *inputs = bases
        form, following = call.form, call.following
        if call.compute:
            if self._task != "block_step":
                scalar_work(self._tile_task)
            self._call = call
            self._bias_origin = bias if form.l1_bias is None else LocalTensor(UINT8, Space.L1, form.l1_bias)
            self._inputs = [TileInput(use, origin, form.k) for use, origin in zip(form.uses, inputs)]
            ahead = zip(following.uses, inputs[len(form.uses) :]) if following else ()
            self._next_inputs = [TileInput(use, origin, following.k) for use, origin in ahead if following]
            self._parts: list[BaseBlock] = []
            self._sweep(call.first_k, form.k)
            self._sweep(0, call.first_k)
        if call.store:
            self._l0c.drain(form.m, form.n, call.store, destination, words)
        return self._save()

    def _sweep(self, at: int, end: int) -> None:
        """The chunks of a range of K, with the steady middle rolled up."""
        k, sources = self._call.form.k, self._inputs
        cycling = [(loader, source) for loader, source in zip(self._loaders, sources) if loader.policy.panel_k < k]
        chunk = gcd(*(loader.policy.panel_k for loader, _ in cycling)) or k
        if self._calls_back or not all(loader.policy.stages for loader, _ in cycling):
            steady = last = period = end  # every panel has a call or a slot of its own, so nothing repeats
        else:
            period = lcm(*(loader.policy.panel_k * loader.policy.stages for loader, _ in cycling))
            longest = max((loader.policy.panel_k for loader, _ in cycling), default=k)
            pinned = max((loader.pinned_k(source.use, k) for loader, source in cycling), default=0)
            steady = max(at, pinned) + chunk
            last = min(end - 1, round_down(end, longest) - (longest if self._prefetches else 0))
            # A panel that is all of K is read at a new L1 address in each chunk.
            period = period * self._l0_cycle(period, chunk) if len(cycling) == len(sources) else end
        while at < end:
            if at >= steady and (rounds := (last - at) // period) > 1:
                moving = [(source.origin, source.use.layout.offset_bytes(0, period)) for source in sources]
                for origins in repeat(rounds, *moving):
                    self._inputs = [source._replace(origin=origin) for source, origin in zip(sources, origins)]
                    for inner in range(at, at + period, chunk):
                        self._chunk(inner, chunk)
                self._inputs = sources
                at += rounds * period
            else:
                self._chunk(at, min(chunk, end - at))
                at += chunk

    def _l0_cycle(self, period: int, chunk: int) -> int:
        """After how many periods the L0 buffers are back in place too."""
        form, tiling = self._call.form, self.tiling
        parts = ceil_div(form.m, tiling.base_m) * ceil_div(form.n, tiling.base_n)
        steps = period // chunk * ceil_div(chunk, tiling.base_k) * parts
        buffers = lcm(*(len(queue.buffers) for queue in self._l0.queues))
        return buffers // gcd(steps, buffers)

    @property
    def _prefetches(self) -> bool:
        return self.tiling.template == "block" or self.tiling.preload

    def _chunk(self, at: int, length: int) -> None:
        """A stretch of K within which no panel changes."""
        call, tiling = self._call, self.tiling
        first = at == call.first_k
        due = [
            (index, loader, source)
            for index, (loader, source) in enumerate(zip(self._loaders, self._inputs))
            if first or (at % loader.policy.panel_k == 0 and loader.policy.panel_k < source.k)
        ]
        # Every buffer is handed back before MTE1 waits for any, or one operand would hold up the other.
        for _, loader, source in due:
            loader.release(source, first)
        for _, loader, source in due:
            if loader.request(source, at - at % loader.policy.panel_k) and self._task == "mdl_step":
                scalar_work("mdl_panel")
        for _, loader, _ in due:
            loader.receive()
        starts: list[View | None] = []
        if first:
            self._parts = self._l0c.parts(call.form.m, call.form.n, call.accumulator)
            if self._bias and call.form.biased and not call.accumulate:
                starts = self._bias.load(self._bias_origin, call.form.n, self._parts)
        if self._prefetches:
            for index in sorted((index for index, _, _ in due), key=self._panels.__getitem__):
                self._prefetch(index, at)
        closing = at + length == (call.first_k or call.form.k)
        for number, part in enumerate(self._parts):
            for step in range(at, at + length, tiling.base_k):
                size = min(tiling.base_k, at + length - step)
                opening = first and step == at
                bias = starts[number] if opening and starts else None
                empty = opening and not call.accumulate and (bias is not None or not starts)
                self._step(part, step, size, not empty, bias, closing and step + size == at + length)
                if self._bias and starts and opening and part is self._parts[-1]:
                    self._bias.release()

    def _prefetch(self, index: int, at: int) -> None:
        """Request the panel after this one: this tile's, or under preload the next tile's first."""
        loader, source, first_k = self._loaders[index], self._inputs[index], self._call.first_k
        panel_k = loader.policy.panel_k
        upcoming = at - at % panel_k + panel_k
        upcoming = upcoming if upcoming < source.k else 0
        if upcoming == first_k - first_k % panel_k:
            if not self._next_inputs:
                return
            source = self._next_inputs[index]
            upcoming = round_down(self._call.following_first_k, panel_k)
        if loader.policy.stages > 1 and loader.streams(source.use, source.k, upcoming):
            loader.prefetch(source, upcoming)

    def _step(self, part: BaseBlock, at: int, k: int, accumulate: bool, bias: View | None, last: bool) -> None:
        """One base block: both operands into L0, and an Mmad."""
        scalar_work(self._task)
        slots = self._l0.take()
        left = slots[0].nd(1, k) if self._inputs[0].use.layout.flat else left_operand(slots[0], part.m, k)
        operands = left, slots[1].nz(part.n, ceil_div(k, self._inputs[1].use.layout.k_per_column))
        starts, extents = (part.row, part.col), (part.m, part.n)
        scales, b_index = [], None
        for index, (loader, (use, _, _)) in enumerate(zip(self._loaders, self._inputs)):
            side = loader.policy.side
            block = loader.block(use.start + starts[side], extents[side], at, k)
            if use.layout.scales:
                scales.append(scale_table(slots[side]).nz(block.rows, block.cols, group=block.group))
                move(scales[-1], block)
            elif index > 1:
                move(b_index := sparse_index(slots[1], part.n, k), block, pieces=0)
            elif use.layout.constant is not None:
                fill(operands[side], use.layout.constant)
            else:
                move(operands[side], block, transpose=use.layout.k_rows)
        self._l0.hand_to_cube(slots)
        multiply(
            part.accumulator.nz(part.m, part.n),
            *operands,
            accumulate=accumulate,
            bias=bias,
            unit_flag=(UNIT_FLAG_FLIP if last else UNIT_FLAG_KEEP) if self.tiling.unit_flag else 0,
            scales=(scales[0], scales[1]) if scales else (None, None),
            hf32=self._call.hf32,
            b_index=b_index,
        )
        if needs_cube_barrier(part.m, part.n):
            pipe_barrier(PipeID.PIPE_M)
        self._l0.free(slots)
