"""From a Matmul object's settings to what the tile loop takes: a problem and a tiling, both checked."""

from typing import Literal

from msgspec.structs import replace

from ascend_sim.asc.adv.enums import CubeFormat, MatmulPolicy, ScheduleType
from ascend_sim.asc.adv.link import at_line, kept
from ascend_sim.asc.adv.restrictions import as_finding, enforce
from ascend_sim.asc.adv.settings import MatmulSettings
from ascend_sim.hardware.dtypes import BLOCK_BYTES, MX_GROUP, SCALE_PAIR
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.lang.queues import TPipe
from ascend_sim.lang.recorder import fault, report, where
from ascend_sim.matmul import budget
from ascend_sim.matmul.cube_tiling import read_schedule
from ascend_sim.matmul.engine import Engine
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, check_types, shape_violations
from ascend_sim.matmul.schedule import Schedule, Sides, Template, Tiling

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
            read_schedule({**self._tiling.schedule_keys(), "template": template}, problem.block_scaled),
            used_core_num=1,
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
                now.block_scaled
                and {kinds["A"].space, kinds["B"].space} != {Space.GM}
                and ceil_div(now.k, MX_GROUP) % SCALE_PAIR,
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
