"""From a Matmul object's settings to what the tile loop takes: a problem, a tiling, operands and stores."""

from typing import Literal

from msgspec.structs import replace

from ascend_sim.asc.adv.enums import CubeFormat, MatmulPolicy, ScheduleType
from ascend_sim.asc.adv.link import Work, at_line, kept
from ascend_sim.asc.adv.outlet import Outlet, Patch
from ascend_sim.asc.adv.restrictions import as_finding, enforce
from ascend_sim.asc.adv.settings import MatmulSettings
from ascend_sim.asc.adv.tiling import schedule_of
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8
from ascend_sim.hardware.units import Pipe, Space, ceil_div
from ascend_sim.isa.instructions import Atomic
from ascend_sim.isa.view import CUBE_CORE, OWN_CORE
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TPipe
from ascend_sim.lang.recorder import fault, report, where
from ascend_sim.lang.sync import order, require
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor
from ascend_sim.matmul import budget
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.engine import Engine
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, shape_violations
from ascend_sim.matmul.schedule import Schedule, Sides, Template, Tiling
from ascend_sim.matmul.tiles import Operands
from ascend_sim.ops.support import check_types, needs_quant_word

_ATOMICS: dict[int, Atomic | None] = {0: None, 1: "add", 2: "max", 3: "min"}
_SHARED: dict[tuple[bool, bool], Sides] = {(True, False): "a", (False, True): "b"}


class MatmulProduct(MatmulSettings):
    def _layout(self, side: int) -> Layout:
        """Of A or B as the caller holds it: in global memory a part of the whole, else just this core's part."""
        name, (m, n, k), whole = "AB"[side], self._shape, self._pitches
        if name not in self._given:
            fault("uninitialized", f"this Matmul has no {name} yet; call set_tensor_{name.lower()} first")
        kind, (tensor, transposed) = self._kinds[name], self._given[name]
        if kind.space is Space.GM and not self._batched:
            m, n, k = whole.m, whole.n, (whole.ka, whole.kb)[side]
        layout = kind.input_layout(side, (m, n)[side], k, transposed, "A scales" in self._given)
        return replace(layout, bypass_l2=True) if tensor.bypass_l2 else layout

    def _c_layout(self, m: int, n: int) -> Layout:
        return self._kinds["C"].output_layout(m, n, self._config.is_enable_channel_split)

    def _whole_c_layout(self) -> Layout:
        m, n, _ = self._shape
        if self._kinds["C"].space is Space.GM and not self._batched:
            m, n = self._pitches.m, self._pitches.n
        return self._c_layout(m, self._pitches.kc or n)

    def _problem(self) -> Problem:
        """The product that the settings now describe."""
        bias, words = self._given.get("bias"), "quant vector" in self._given
        quant: Literal["scalar", "per_column"] | None = (
            "per_column" if words else None if self._word is None else "scalar"
        )
        layouts = self._layout(0), self._layout(1), self._whole_c_layout()
        return Problem(*self._shape, *layouts, bias.tensor.dtype if bias else None, quant)

    def _goes_straight_to_l1(self, name: str) -> bool:
        direct = (Space.UB, Space.L1) in self._chip.routes and not self._batched and not self._link.paired
        return direct and self._kinds[name].space is Space.UB

    def _template(self) -> Template:
        config = self._config
        choices: list[tuple[bool, Template]] = [
            (self._policy == MatmulPolicy.NBuffer33MatmulPolicy, "nbuffer33"),
            (config.do_multi_data_load, "mdl"),
            (config.do_special_mdl, "special_mdl"),
            (config.do_basic_block or config.do_special_basic_block, "basic_block"),
            (config.do_ib_share_norm and not self._link.once, "ib_share"),
        ]
        return next((template for chosen, template in choices if chosen), "norm")

    def _schedule(self, problem: Problem) -> Schedule:
        config, template = self._config, self._template()
        shared = _SHARED.get((bool(self._kinds["A"].ib_share), bool(self._kinds["B"].ib_share)))
        return replace(
            schedule_of(self._tiling, problem.block_scaled and template == "mdl"),
            template=template,
            single_core_m=problem.m,
            single_core_n=problem.n,
            single_core_k=problem.k,
            unit_flag=bool(config.en_unit_flag) and "unit_flag" in self._chip.features and problem.own_l0c,
            preload=bool(config.do_mte2_preload),
            shuffle_k=bool(config.enable_kdim_reorder_load) and template == "mdl",
            static_tiling=self._static,
            mix_mode=bool(shared),
            ib_share=shared,
        )

    def _resolve(self, problem: Problem) -> Tiling:
        schedule, config = self._schedule(problem), self._config
        tiling, doubts = kept((resolve, problem, schedule), lambda: resolve(problem, schedule, self._chip))
        for doubt in doubts:
            report("tiling", f"{doubt.rule}: {doubt.message}", "warning")
        if config.schedule_type == ScheduleType.OUTER_PRODUCT:
            report("approximate", "OUTER_PRODUCT is not modelled; this Matmul is timed as INNER_PRODUCT", "warning")
        basic, base = (config.basic_m, config.basic_n, config.basic_k), (tiling.base_m, tiling.base_n, tiling.base_k)
        across = ceil_div(problem.m, tiling.base_m), ceil_div(problem.n, tiling.base_n)
        enforce(
            (
                tiling.template == "basic_block" and basic != base,
                f"BasicBlock is built for {basic}; the tiling has {base}",
            ),
            *(
                (
                    tiling.ib_share == letter and tiling.iterate_order == stays and step < count,
                    f"the shared {letter.upper()} stays in L1 whole; use step_{axis} = {count}, or the other order",
                )
                for letter, axis, stays, step, count in zip("ab", "mn", (1, 0), (tiling.step_m, tiling.step_n), across)
            ),
            code="illegal_tiling",
        )
        return tiling

    def _build(self, now: Problem, batch_bytes: int) -> None:
        """Buffers are laid out at the first product, when transposes, bias and quantisation are known."""
        given, chip = self._tiling, self._chip
        if not (given.base_m or given.base_n or given.base_k):
            fault("illegal_tiling", "this Matmul has no tiling; pass one to register_matmul, or call init(tiling)")
        # Every core builds for the tiling's shape, not for its own tail, so that they share their templates.
        m, n, k = (max(int(getattr(given, f"single_core_{axis}")), getattr(now, axis)) for axis in "mnk")
        bias = now.bias or (self._kinds["bias"].dtype if given.is_bias else None)
        layouts, staged = [now.a, now.b], [0, 0]
        for side, outer in enumerate((m, n)):
            if self._goes_straight_to_l1("AB"[side]):
                staged[side] = layouts[side].l1_bytes(outer, k)
            if batch_bytes or staged[side]:
                layouts[side] = layouts[side].placed_in_l1(outer, k)
        problem = replace(now, m=m, n=n, k=k, a=layouts[0], b=layouts[1], bias=bias)
        tiling = self._resolve(problem)
        if (needed := budget.ub_bytes(problem, tiling, chip)) and not self._local_workspace:
            message = f"Matmul on {chip.soc} works through {needed:,} B of UB; give it that with set_local_workspace"
            report("missing_workspace", message, "warning")
        with at_line(self._link.cube.recorder, where()):
            if self._link.mix and not self._link.cube.engines:
                self._link.cube.set_aside(TPipe().used_bytes(Space.L1))
            self._link.cube.add(self._link.number, problem, tiling, staged, batch_bytes, self._local_workspace)

    def _check(self, now: Problem) -> None:
        chip, kinds, whole = self._chip, self._kinds, self._pitches
        check_types(chip, now.a.dtype, now.b.dtype, now.bias, now.c.dtype)
        shapes = [now]
        if not self._batched and {kinds[name].space for name in "ABC"} == {Space.GM}:
            shapes.append(replace(now, m=whole.m, n=whole.n, k=whole.ka))
        if wrong := [found for shape in shapes for found in shape_violations(shape, chip)]:
            raise IllegalSchedule(list(dict.fromkeys(wrong)), chip.soc)
        scaled = ["A scales" in self._given, "B scales" in self._given, now.block_scaled]
        c, template = now.c, self._template()
        ragged = kinds["C"].space is Space.UB and not c.group and c.dtype.bytes_of(c.pitch) % BLOCK_BYTES
        enforce(
            (now.a.flat and now.m != 1, f"A in format VECTOR is one row, and M = {now.m}; use ND"),
            (len(set(scaled)) > 1, "MX needs fp4 or fp8 data, set_tensor_scale_a and set_tensor_scale_b together"),
            (now.block_scaled and template not in ("norm", "mdl"), f"MX runs on Norm or MDL, not {template}"),
            (
                now.block_scaled and any(kind.format == CubeFormat.COLUMN_MAJOR for kind in kinds.values()),
                "COLUMN_MAJOR is not for MX types; transpose the operand",
            ),
            (
                now.block_scaled and {kinds["A"].space, kinds["B"].space} != {Space.GM} and ceil_div(now.k, 32) % 2,
                f"MX operands outside GM need an even number of scales along K = {now.k}; pad K to a multiple of 64",
            ),
            (
                ragged and (self._batched or (Space.L0C, Space.UB) in chip.routes),
                f"C at VECIN needs N = {c.pitch} to be a multiple of {c.dtype.c0}, 32 bytes; use ND_ALIGN",
            ),
        )

    def _prepare(self, now: Problem, batch_bytes: int = 0) -> Engine:
        """Check the product `now` against the chip, and against the buffers if they are laid out already."""
        if min(self._shape) < 1 and self._tiling.base_m:
            fault("out_of_range", f"Matmul of shape {self._shape}; skip the call on a core that has no work")
        with as_finding():
            if self._tiling.base_m:
                kept((MatmulProduct, now, self._pitches, self._link.number, *self._given), lambda: self._check(now))
            if self._link.number not in self._link.cube.engines:
                self._build(now, batch_bytes)
        engine = self._link.engine
        built, tiling = engine.problem, engine.tiling
        enforce(
            (now.k > built.k, f"K = {now.k} is above the {built.k} that L1 was laid out for; raise single_core_k"),
            (
                now.bias and now.bias is not built.bias,
                f"no room was kept for a {now.bias} bias; set is_bias in the tiling",
            ),
            (
                any(engine.staged) and (now.m > built.m or now.n > built.n),
                f"{now.m} x {now.n} is above the {built.m} x {built.n} that L1 was laid out for",
            ),
            (
                tiling.template == "basic_block" and (now.m % tiling.base_m or now.n % tiling.base_n),
                f"BasicBlock has no tails, and {now.m} x {now.n} is not whole base blocks; use Norm",
            ),
            (
                any(
                    new.k_rows != old.k_rows and new.l1_bytes(outer, tiling.base_k) > old.l1_bytes(outer, tiling.base_k)
                    for new, old, outer in ((now.a, built.a, tiling.tile_m), (now.b, built.b, tiling.tile_n))
                ),
                f"transposed this way a block outgrows its place in L1; use bases in multiples of {now.a.dtype.c0}",
            ),
            code="illegal_tiling",
        )
        return engine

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
