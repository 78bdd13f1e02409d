"""An input that the vector cores write into L1, panel by panel, in place of a copy from global memory."""

from collections.abc import Hashable
from typing import Any

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.tensors import LocalTensor
from ascend_sim.matmul.budget import L1Policy
from ascend_sim.matmul.l1_loader import L1Loader, TileInput
from ascend_sim.matmul.problem import Layout

PANEL_READY, PANEL_FREE = CrossFlag(2, Scope.GROUP), CrossFlag(3, Scope.GROUP)


class FedLoader(L1Loader):
    """The cube's side. The vector cores fill `slots` in turn: they await PANEL_FREE, write, and set PANEL_READY."""

    def __init__(self, policy: L1Policy, layout: Layout, slots: list[int]) -> None:
        super().__init__(policy, layout, None, None)
        self.slots = slots
        self._coming = False
        for _ in slots:
            signal(PANEL_FREE, Pipe.MTE1)

    def save(self) -> Hashable:
        return self._held

    def restore(self, state: Any) -> None:
        self._held = state

    def release(self, source: TileInput, first: bool) -> None:
        if self._held is not None and self.streams(source.use, source.k, 0):
            signal(PANEL_FREE, Pipe.MTE1)

    def request(self, source: TileInput, at: int) -> bool:
        use = source.use
        self._coming = self.streams(use, source.k, at)
        if self._coming:
            self._held = 0 if self._held is None else (self._held + 1) % len(self.slots)
        self._panel = LocalTensor(self._dtype, Space.L1, self.slots[self._held or 0])
        self._panel_layout = use.layout.in_l1(use.extent, min(self.policy.panel_k, source.k - at))
        return False

    def prefetch(self, source: TileInput, at: int) -> None:
        """The vector cores run ahead by themselves."""

    def receive(self) -> None:
        if self._coming:
            await_signal(PANEL_READY, Pipe.MTE1)
