"""Getting the operands to the cube and C back, and waiting for it."""

from msgspec.structs import replace

from ascend_sim.asc.adv.enums import CubeFormat
from ascend_sim.asc.adv.link import Work
from ascend_sim.asc.adv.outlet import Outlet, Patch
from ascend_sim.asc.adv.product import MatmulProduct
from ascend_sim.asc.adv.restrictions import enforce
from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import Atomic
from ascend_sim.isa.view import CUBE_CORE, OWN_CORE
from ascend_sim.lang.matrices import move
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.sync import order, require
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.engine import Engine
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.rules import needs_quant_word
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Operands

_ATOMICS: dict[int, Atomic | None] = {0: None, 1: "add", 2: "max", 3: "min"}


class MatmulTransfers(MatmulProduct):
    def _through_workspace(self, name: str, size_bytes: int) -> int:
        """The address of an operand for the cube, once it is out of UB if that is where it lies."""
        tensor = self._given[name].tensor
        if tensor.space is not Space.UB:
            return tensor.address
        mirror = self._link.mirror(name)
        if self._staged.get(name) != size_bytes:
            self._link.settle()
            if not self._link.mix:
                order(Pipe.MTE2, Pipe.MTE3)
            order(Pipe.VECTOR, Pipe.MTE3)
            move(GlobalTensor(mirror).nd(1, size_bytes), tensor.reinterpret_cast(UINT8).nd(1, size_bytes))
            if not self._link.mix:
                order(Pipe.MTE3, Pipe.MTE2)
            self._staged[name] = size_bytes
        return mirror

    def _into_l1(self, side: int, layout: Layout, address: int) -> Layout:
        name, outer, k = "AB"[side], self._shape[side], self._shape[2]
        placed = layout.placed_in_l1(outer, k)
        # Another Matmul object may have used this part of L1 since.
        if self._staged.get(name) != (outer, k) or len(self._link.cube.engines) > 1:
            target = LocalTensor(layout.dtype, Space.L1, address)
            target.owner = CUBE_CORE if self._link.mix else OWN_CORE
            self._link.settle()
            if not self._link.mix:
                order(Pipe.MTE1, Pipe.MTE3)
            order(Pipe.VECTOR, Pipe.MTE3)
            move(placed.view(target, outer, k), layout.view(self._given[name].tensor, outer, k))
            if not self._link.mix:
                order(Pipe.MTE3, Pipe.MTE1)
            self._staged[name] = outer, k
        return placed

    def _operands(self, now: Problem, engine: Engine) -> Operands:
        """The inputs of a plain product, those in UB being moved to where the cube can read them."""
        layouts, addresses = [now.a, now.b], []
        for side, name in enumerate("AB"):
            if self._goes_straight_to_l1(name):
                layouts[side] = self._into_l1(side, layouts[side], engine.staged[side])
                addresses.append(engine.staged[side])
            else:
                size = layouts[side].dtype.bytes_of(layouts[side].elements(self._shape[side], now.k))
                addresses.append(self._through_workspace(name, size))
        whole = self._pitches
        for side, (outer, k) in enumerate(((whole.m, whole.ka), (whole.n, whole.kb)) if now.block_scaled else ()):
            tensor, transposed = self._given[f"{'AB'[side]} scales"]
            layouts.append(replace(layouts[side], k_rows=transposed != bool(side)).of_scales(outer, k))
            addresses.append(tensor.address)
        bias = self._through_workspace("bias", now.bias.bytes_of(now.n)) if now.bias else None
        return Operands(tuple(layouts), tuple(addresses), bias, 0, self._kinds["bias"].space is Space.L1)

    def _outlet(self, tensor: Tensor, en_atomic: int) -> Outlet:
        kind, words = self._kinds["C"], "quant vector" in self._given
        if en_atomic not in _ATOMICS:
            fault("out_of_range", f"en_atomic = {en_atomic}; use 0 (off), 1 (add), 2 (max) or 3 (min)")
        if en_atomic > 1:
            require("atomic_max_min", "atomic max or min")
        quantises = needs_quant_word(self._kinds["A"].dtype.accumulator, kind.dtype)
        enforce(
            (kind.space is Space.L0C, "C at CO1 is the caller's to empty; use iterate(local_c_matrix=...) and fixpipe"),
            (
                tensor.space is not Space.GM and tensor.space is not kind.space,
                f"C is declared at {kind.position.name}, and this tensor is in {tensor.space.upper()}",
            ),
            (en_atomic and tensor.space is not Space.GM, "atomics act on global memory only; use en_atomic=0"),
            (
                quantises and not words and self._word is None,
                f"C of {kind.dtype} needs set_quant_scalar or set_quant_vector",
            ),
            (
                words and self._link.engine.problem.quant != "per_column",
                "no room was kept for quant words; call set_quant_vector before the first product",
            ),
        )
        if tensor.dtype is not kind.dtype and max(tensor.dtype.bits, kind.dtype.bits) > 8:
            fault("dtype_mismatch", f"C is declared {kind.dtype}, and this tensor is {tensor.dtype}")
        store = Store(Layout(kind.dtype, 0), _ATOMICS[en_atomic], word=self._word, per_column=words)
        return Outlet(self._link, tensor, store, kind.format == CubeFormat.ND_ALIGN)

    def _check_partial_sum(self, tiling: Tiling) -> None:
        require("partial_sum", "partial sum")
        m, n, _ = self._shape
        message = f"a partial sum stays in L0C, so {m} x {n} must be one tile of {tiling.base_m} x {tiling.base_n}"
        enforce((m > tiling.base_m or n > tiling.base_n, message), code="illegal_tiling")

    def _check_asynchronous(self, call: str) -> None:
        if not self._link.mix:
            where = "on a chip with separate vector cores" if self._chip.coupled else "outside cube-only mode"
            fault("unsupported", f"{call} is asynchronous only in MIX mode, {where}; use sync=True")

    def _finish(self, outlet: Outlet, work: Work, patches: list[Patch], sync: bool, awaited: bool) -> None:
        """Ask for `work`, which writes `patches`; with `sync`, wait for them."""
        outlet.open()
        inputs = tuple(self._given[name].tensor.address for name in "AB"), self._shape
        self._link.send(work, sync or awaited, inputs)
        if sync:
            self._link.await_reply()
            outlet.collect(patches)
        else:
            self._replies_due += awaited

    def _wait(self, call: str, option: str) -> None:
        if not self._replies_due:
            fault("deadlock", f"{call} waits forever: no reply was asked for; pass sync=False and {option}=True")
        self._replies_due -= 1
        self._link.await_reply()
