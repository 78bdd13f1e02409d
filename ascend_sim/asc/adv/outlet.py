"""The way from L0C to the tensor that a caller gave for C."""

from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.asc.adv.link import Link
from ascend_sim.hardware.units import Pipe, Space, round_up
from ascend_sim.isa.view import OWN_CORE
from ascend_sim.lang.matrices import move
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.problem import Layout


class Patch(NamedTuple):
    """An m x n part of C, this many bytes into its tensor."""

    layout: Layout
    offset_bytes: int
    m: int
    n: int

    def inner(self, row: int, col: int, m: int, n: int) -> "Patch":
        return Patch(self.layout, self.offset_bytes + self.layout.offset_bytes(row, col), m, n)


class Outlet:
    """Global memory; UB, where the cube has a path to it; or else UB by way of a workspace."""

    def __init__(self, link: Link, tensor: Tensor, store: Store, padded: bool) -> None:
        self._link, self._tensor, self._store, self._padded = link, tensor, store, padded
        self._local = tensor.space is Space.UB
        self._direct = self._local and (Space.L0C, Space.UB) in link.client.chip.routes
        self._address = tensor.address + (link.mirror("C") if self._local and not self._direct else 0)
        self._owners = (0, 1) if link.once else (link.client.core.sub if link.mix else OWN_CORE,)

    def aim(self, patch: Patch) -> tuple[Store, int]:
        """The tile loop's store and destination."""
        layout = replace(patch.layout, bypass_l2=True) if self._tensor.bypass_l2 else patch.layout
        store, address = replace(self._store, layout=layout), self._address + patch.offset_bytes
        return (replace(store, ub_address=address, ub_owners=self._owners), 0) if self._direct else (store, address)

    def open(self) -> None:
        """Before the request: the cube must not write UB while Vector still uses it."""
        if self._direct and self._link.mix:
            order(Pipe.VECTOR, Pipe.MTE3)

    def collect(self, patches: list[Patch]) -> None:
        """After the reply."""
        if self._local and not self._direct:
            self.fetch([(GlobalTensor(self._address + patch.offset_bytes), patch.layout, patch) for patch in patches])

    def fetch(self, pieces: list[tuple[Tensor, Layout, Patch]]) -> None:
        """Copy patches into UB, each from a place and a layout in global memory."""
        order(Pipe.VECTOR, Pipe.MTE2)
        for origin, stored, (layout, offset_bytes, m, n) in pieces:
            width = min(layout.pitch, round_up(n, layout.dtype.c0)) if self._padded else n
            move(layout.view(self._tensor.shifted(offset_bytes), m, width), stored.view(origin, m, n))
        order(Pipe.MTE2, Pipe.VECTOR)
        order(Pipe.MTE2, Pipe.MTE3)  # the next message lets the cube write the workspace again
