"""The way from L0C to the tensor that a caller gave for C."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.units import Pipe, Space, round_up
from ascend_sim.isa.instructions import Atomic
from ascend_sim.isa.view import OWN_CORE
from ascend_sim.lang.matrices import move
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul.api.client import CubeClient, CubeWork
from ascend_sim.matmul.api.enums import CubeFormat, MatmulPolicy
from ascend_sim.matmul.api.restrictions import check_output, check_shared_output, check_ub_output
from ascend_sim.matmul.api.settings import MATRICES, MatmulSettings
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.problem import Layout
from ascend_sim.matmul.tiles import TileSpan

_ATOMICS: dict[int, Atomic] = {1: "add", 2: "max", 3: "min"}


class CRegion(NamedTuple):
    """An m x n part of C, this many bytes into its tensor."""

    layout: Layout
    offset_bytes: int
    m: int
    n: int

    def inner(self, row: int, col: int, m: int, n: int) -> "CRegion":
        return CRegion(self.layout, self.offset_bytes + self.layout.offset_bytes(row, col), m, n)


def packed(settings: MatmulSettings, parts: Iterable[TileSpan | CRegion], offset_bytes: int = 0) -> list[CRegion]:
    """Matrices of these sizes, one straight after another."""
    regions = []
    for part in parts:
        regions.append(CRegion(layout := settings.c_layout(part.m, part.n), offset_bytes, part.m, part.n))
        offset_bytes += layout.dtype.bytes_of(layout.elements(part.m, part.n))
    return regions


class CWriter:
    """Into global memory; into UB, where the cube has a path to it; or else into UB by way of a workspace."""

    def __init__(self, settings: MatmulSettings, client: CubeClient, tensor: Tensor, en_atomic: int = 0) -> None:
        check_output(settings, client.service.problem, tensor, en_atomic)
        if tensor.space is Space.UB:
            check_ub_output(settings, client.mix)
            if client.same_product:
                check_shared_output(settings)
        self._settings, self._client, self._tensor = settings, client, tensor
        atomic, per_column = _ATOMICS.get(en_atomic), settings.has_quant_vector
        self._store = Store(
            Layout(tensor.dtype, 0), atomic, settings.config.enable_relu, settings.quant_word, per_column
        )
        self._direct = tensor.space is Space.UB and settings.chip.has_l0c_to_ub
        self._by_workspace = tensor.space is Space.UB and not self._direct
        self._address = tensor.address + (client.workspace("C") if self._by_workspace else 0)
        self._owners = (0, 1) if client.same_product else (client.recorder.core.sub if client.mix else OWN_CORE,)

    def target(self, region: CRegion) -> tuple[Store, int]:
        """The tile loop's store and destination."""
        layout = replace(region.layout, bypass_l2=True) if self._tensor.bypass_l2 else region.layout
        store, address = replace(self._store, layout=layout), self._address + region.offset_bytes
        if not self._direct:
            return store, address
        by_columns = self._settings.policy == MatmulPolicy.SplitNMatmulPolicy
        return replace(store, ub_address=address, ub_owners=self._owners, share_columns=by_columns), 0

    def send(self, work: CubeWork, reply: bool = True, inputs: object = None) -> None:
        if self._direct and self._client.mix:
            order(Pipe.VECTOR, Pipe.MTE3)  # the cube must not write UB while Vector still uses it
        self._client.send(work, reply, inputs)

    def receive(self, regions: list[CRegion]) -> None:
        self._client.await_reply()
        if self._by_workspace:
            self.fetch([(GlobalTensor(self._address + each.offset_bytes), each.layout, each) for each in regions])

    def run(self, work: CubeWork, regions: list[CRegion], sync: bool, awaited: bool) -> None:
        """Ask for `work`, which writes `regions`; with `sync`, wait for them."""
        addresses = [self._settings.inputs[name].tensor.address for name in MATRICES]
        self.send(work, sync or awaited, (addresses, self._settings.shape))
        if sync:
            self.receive(regions)
        elif awaited:
            self._client.replies_due += 1

    def fetch(self, pieces: list[tuple[Tensor, Layout, CRegion]]) -> None:
        """Copy regions into UB, each from a place and a layout in global memory."""
        padded = self._settings.types.c.format == CubeFormat.ND_ALIGN
        order(Pipe.VECTOR, Pipe.MTE2)
        for origin, stored, (layout, offset_bytes, m, n) in pieces:
            width = min(layout.pitch, round_up(n, layout.dtype.c0)) if padded else n
            move(layout.view(self._tensor.shifted(offset_bytes), m, width), stored.view(origin, m, n))
        order(Pipe.MTE2, Pipe.VECTOR)
        order(Pipe.MTE2, Pipe.MTE3)  # the next message lets the cube write the workspace again
