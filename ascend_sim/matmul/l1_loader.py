"""Bringing one input from global memory into L1, panel by panel, under its `L1Policy`."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.isa.view import View
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.matmul.budget import L1Policy
from ascend_sim.matmul.problem import Layout

MAX_PITCH = 65535
MAX_ROWS = 16384


def pitch_too_long(layout: Layout, chip: Chip) -> bool:
    """For a copy's pitch field, so that each row is a copy of its own."""
    return not layout.group and layout.pitch > MAX_PITCH and "long_pitch" not in chip.features


def copies_needed(layout: Layout, rows: int, chip: Chip) -> int:
    return rows if pitch_too_long(layout, chip) else ceil_div(rows, min(layout.page_rows or MAX_ROWS, MAX_ROWS))


class L1Use(Struct, frozen=True, gc=False):
    """What one tile needs of one input. With the tile's shape, it decides the instructions."""

    layout: Layout
    extent: int
    """Rows of A or columns of B that are loaded together."""
    start: int = 0
    """Where the tile begins among them."""
    fresh: bool = True
    """What L1 holds from the last tile is of no use."""
    load: bool = True
    """The tile's pinned slots have yet to be filled."""
    first_slot: int = 0
    l1_address: int = 0
    """Of the whole matrix, if its layout is `placed`."""


class TileInput(NamedTuple):
    """A use bound to its place in global memory."""

    use: L1Use
    origin: Tensor
    k: int


CopyIn = Callable[[LocalTensor, int, int, int], None]
"""A caller's own copy. It takes the buffer in L1, the start along K, the rows of A or columns of B, and the length."""


class L1Loader:
    def __init__(self, policy: L1Policy, layout: Layout, ring: TQue | None, area: TQue | None) -> None:
        self.policy = policy
        self.copy_in: CopyIn | None = None
        self._dtype = layout.dtype
        self._ring, self._area = ring, area
        self._held: int | None = None
        """The ring's buffer in use."""
        self._area_taken = False
        self._requested = False
        """The next panel is already on its way."""
        self._panel: LocalTensor
        self._panel_layout: Layout
        self._arrival: TQue | None = None

    def save(self) -> Hashable:
        return self._held, self._area_taken, self._requested

    def restore(self, state: Any) -> None:
        self._held, self._area_taken, self._requested = state

    def pinned_k(self, use: L1Use, k: int) -> int:
        """How much of K, from the start, lies in pinned slots."""
        return min(k, max(0, self.policy.pinned - use.first_slot) * self.policy.panel_k)

    def streams(self, use: L1Use, k: int, at: int) -> bool:
        """Whether the panel at `at` has to come through the ring."""
        return at >= self.pinned_k(use, k) and (use.fresh or not self.policy.holds)

    def release(self, source: TileInput, first: bool) -> None:
        """Hand back what the next panel, or with `first` the next tile, makes useless."""
        if self._ring and self._held is not None and (source.use.fresh or not self.policy.holds):
            self._ring.free_tensor(self._ring.tensor(self._held, self._dtype))
            self._held = None
        if self._area and first and source.use.fresh:
            if self._area_taken:
                self._area.free_tensor(self._area.tensor(0, self._dtype))
            self._area.alloc_tensor(self._dtype)
            self._area_taken = True

    def request(self, source: TileInput, at: int) -> bool:
        """Start the copy of the panel at `at`, unless it is here or coming. Return whether one was started."""
        use, policy = source.use, self.policy
        self._arrival = None
        if use.layout.placed:
            self._panel, self._panel_layout = LocalTensor(self._dtype, Space.L1, use.l1_address), use.layout
            return False
        self._panel_layout = use.layout.in_l1(use.extent, min(policy.panel_k, source.k - at))
        if self._area and at < self.pinned_k(use, source.k):
            area = self._area.tensor(0, self._dtype)
            self._panel = area.shifted((use.first_slot + at // policy.panel_k) * policy.slot_bytes)
            if use.load:
                self._copy(self._panel, source, at)
                self._area.enque(area)
                self._arrival = self._area
            return use.load
        assert self._ring
        self._panel = self._ring.tensor(self._held or 0, self._dtype)
        if not self.streams(use, source.k, at):
            return False
        self._arrival = self._ring
        started = not self._requested
        if started:
            self.prefetch(source, at)
        return started

    def prefetch(self, source: TileInput, at: int) -> None:
        assert self._ring
        buffer = self._ring.alloc_tensor(self._dtype)
        self._copy(buffer, source, at)
        self._ring.enque(buffer)
        self._requested = True

    def receive(self) -> None:
        """Make MTE1 wait for the requested panel."""
        if self._arrival:
            buffer = self._arrival.deque(self._dtype)
            if self._arrival is self._ring:
                self._held, self._requested = self._ring.index_of(buffer), False
                self._panel = buffer
            self._arrival = None

    def block(self, start: int, extent: int, at: int, length: int) -> View:
        """The part of the current panel that one Mmad reads."""
        buffer, layout = self._panel, self._panel_layout
        if layout.banded:
            return layout.view(buffer.shifted(layout.offset_bytes(start, at % self.policy.panel_k)), extent, length)
        row, col = layout.stored(start, at % self.policy.panel_k)
        if layout.flat:
            return buffer[col:].nd(1, length)
        return buffer.nz(*layout.stored(extent, length), layout.pitch, layout.group, row, col)

    def _copy(self, buffer: LocalTensor, source: TileInput, at: int) -> None:
        layout, extent = source.use.layout, source.use.extent
        length = min(self.policy.panel_k, source.k - at)
        if self.copy_in:
            self.copy_in(buffer, at, extent, length)
            return
        panel = layout.copied_view(source.origin.shifted(layout.offset_bytes(0, at)), extent, length)
        pieces = copies_needed(layout, panel.rows, active().chip)
        if pieces > 1:
            scalar_work("copy_call", pieces)
        move(layout.in_l1(extent, length).copied_view(buffer, extent, length), panel, pieces=pieces)
