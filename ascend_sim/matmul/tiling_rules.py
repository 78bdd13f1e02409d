"""Which tilings of a problem are legal. The rule ids are the ones in docs/scenarios.md."""

from collections.abc import Iterator
from math import lcm

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.matmul import budget, fix_hints
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Problem
from ascend_sim.matmul.rules import Violation, granules, missing_feature, not_multiple
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, MAX_SIZE, Tiling

MAX_MMAD_SIDE = 4095
MAX_WORKSPACE_SLOTS = 15  # a cross-core flag counts no further


def base_k_unit(problem: Problem) -> int:
    both_along_k = not problem.a.k_rows and not problem.b.k_rows
    return problem.k_unit if both_along_k or problem.block_scaled else FRACTAL_ROWS


def _alignment(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    axes = (
        ("m", problem.m, tiling.single_core_m, tiling.base_m, FRACTAL_ROWS),
        ("n", problem.n, tiling.single_core_n, tiling.base_n, FRACTAL_ROWS),
        ("k", problem.k, tiling.single_core_k, tiling.base_k, min(base_k_unit(problem), problem.k_unit)),
    )
    for (axis, whole, single, base, unit), granule in zip(axes, granules(problem, chip)):
        if base % unit:
            # The vendor ships tilings whose base is the whole of a short M.
            yield Violation("ALIGN", not_multiple(f"base_{axis}", base, unit), fatal=axis == "k" or base != whole)
        elif base > MAX_MMAD_SIDE:
            yield Violation("ALIGN", f"base_{axis} = {base} is past Mmad's {MAX_MMAD_SIDE}; use 2048 or less")
        for name, size, outer in ((f"single_core_{axis}", single, whole), (f"base_{axis}", base, min(single, whole))):
            if size < outer and size % granule and not (name.startswith("base") and base % unit):
                rule = "NZ" if any(layout.group for layout in (problem.a, problem.b, problem.c)) else "INNER"
                yield Violation(rule, not_multiple(name, size, granule, ", as the operands' formats need"))
    for axis, tile, base in (("m", tiling.tile_m, tiling.base_m), ("n", tiling.tile_n, tiling.base_n)):
        if tile % base:
            yield Violation("ALIGN", not_multiple(f"l1_tile {axis}", tile, base, f", the L0 tile's {axis}"))
    panel_k, unit = tiling.panel_k[0], lcm(base_k_unit(problem), granules(problem, chip)[2])
    if tiling.catlass_spelling and panel_k % unit:
        yield Violation("ALIGN", not_multiple("l1_tile k", panel_k, unit))
    if tiling.catlass_spelling and tiling.template != "block" and panel_k % tiling.base_k:
        yield Violation("ALIGN", not_multiple("l1_tile k", panel_k, tiling.base_k, ", which only `block` allows"))
    if panel_k < tiling.base_k:
        yield Violation("ALIGN", f"l0_tile k = {tiling.base_k} is above l1_tile k = {panel_k}; use {panel_k}")
    for scale_k in set(tiling.scale_panel_k) if tiling.scale_k else ():
        if scale_k < tiling.single_core_k and scale_k % (panel := min(tiling.panel_k)):
            yield Violation("ALIGN", not_multiple("scale_k", scale_k, panel, ", the K of one copy into L1"))


def _overflow(rule: str, what: str, needed: int, capacity: int, way: str) -> Violation:
    return Violation(rule, f"{what} needs {needed:,} B of {capacity:,}; fits with {way}")


def l0_violations(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    sides = (("L0A", tiling.base_m, chip.l0a_bytes), ("L0B", tiling.base_n, chip.l0b_bytes))
    for side, ((rule, outer, capacity), stages) in enumerate(zip(sides, budget.l0_buffers(tiling))):
        if (needed := stages * budget.l0_block_bytes(problem, outer, tiling.base_k)) > capacity:
            block = f"{stages} x {outer}x{tiling.base_k} {problem.a.dtype}"
            yield _overflow(rule, block, needed, capacity, fix_hints.for_l0(problem, tiling, side, capacity))
    stages = budget.l0c_buffers(tiling)
    if (needed := stages * budget.l0c_tile_bytes(tiling)) > chip.l0c_bytes:
        block = f"{stages} x {tiling.tile_m}x{tiling.tile_n} {problem.accumulator}"
        yield _overflow("L0C", block, needed, chip.l0c_bytes, fix_hints.for_l0c(tiling, chip.l0c_bytes))
    tables = (
        ("BT", "the bias", bool(problem.bias), budget.ACCUMULATOR_BYTES, chip.bt_bytes),
        ("FB", "the quantisation parameters", problem.quant == "per_column", QUANT_WORD_BYTES, chip.fb_bytes),
    )
    for rule, what, used, each, capacity in tables:
        if used and chip.has_fixpipe and (needed := tiling.tile_n * each) > capacity:
            way = fix_hints.for_table(tiling, capacity // each)
            yield _overflow(rule, f"{what} of {tiling.tile_n} columns", needed, capacity, way)


def _l1(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    holders = budget.l1_holders(problem, tiling, chip)
    if (needed := sum(holders.values())) > chip.l1_bytes:
        held = holders.get("A", 0) + holders.get("B", 0)
        way = fix_hints.for_l1(problem, tiling, held, chip.l1_bytes - needed + held)
        parts = " + ".join(f"{name} {size:,}" for name, size in holders.items())
        yield Violation("L1", f"needs {needed:,} B ({parts}) of {chip.l1_bytes:,}; fits with {way}")
    extra = 1 if chip.has_fixpipe and problem.bias else 0
    buffers = sum(policy.stages + bool(policy.pinned) for policy in budget.l1_policies(problem, tiling)[:2]) + extra
    for level, count in (("L1", buffers), ("L0", sum(budget.l0_buffers(tiling)) + extra), ("L0C", tiling.l0c_stages)):
        if count > chip.event_ids:
            yield Violation("STAGES", f"{count} {level} buffers need an event id each; use at most {chip.event_ids}")


def _panels(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    if tiling.template in CACHING_TEMPLATES:
        if (tiling.tile_m, tiling.tile_n) != (tiling.base_m, tiling.base_n):
            yield Violation("TEMPLATE", f"{tiling.template} holds one base block in L0C; give both tiles one m and n")
        return
    k_blocks = ceil_div(tiling.single_core_k, tiling.base_k)
    sides = zip("ab", "mn", (tiling.step_m, tiling.step_n), tiling.step_k, tiling.depth, tiling.panel_k)
    for letter, axis, step, step_k, depth, panel_k in sides:
        stages, rest = divmod(depth, max(1, step * step_k))
        if not tiling.catlass_spelling and (rest or (stages > 2 and tiling.template != "block")):
            message = f"depth_{letter}1 = {depth} must be step_{axis} x step_k{letter} x 1 or 2"
            # The vendor ships tilings with four times that; the kernel then uses two buffers.
            yield Violation("DEPTH", f"{message}; use {2 * step * step_k}", fatal=bool(rest) or stages != 4)
        most = 2 if (tiling.template, axis) == ("special_mdl", "n") else 1
        if panel_k < tiling.single_core_k and step > most:
            message = f"step_{axis} = {step} needs all of K in one copy into L1"
            yield Violation("MDL_STEP", f"{message}; use step_{axis} = {most} or step_k{letter} = {k_blocks}")
    fewer, more = sorted(ceil_div(k_blocks, max(1, step_k)) for step_k in tiling.step_k)
    if tiling.template != "block" and more % fewer:
        message = f"A and B take {fewer} and {more} copies into L1 to cover K, and one count must divide the other"
        yield Violation("MDL_KITER", f"{message}; use step_ka = step_kb = {min(tiling.step_k)}")
    m_blocks = ceil_div(tiling.single_core_m, tiling.base_m)
    if tiling.template == "nbuffer33" and (
        max(m_blocks, k_blocks) > 3 or tiling.step_m < m_blocks or min(tiling.step_k) < k_blocks or tiling.mix_mode
    ):
        message = f"A is {m_blocks} x {k_blocks} blocks, and nbuffer33 holds all of it, 3 x 3 at most, cube-only"
        yield Violation("NBUFFER33", f"{message}; lower single_core_m or single_core_k, and let the steps cover it")


def tail_violations(problem: Problem, tiling: Tiling) -> Iterator[Violation]:
    if tiling.template != "basic_block":
        return
    for m, n in {(problem.m, problem.n), (tiling.single_core_m, tiling.single_core_n)}:
        if m % tiling.base_m or n % tiling.base_n:
            message = f"basic_block has no tails, and {tiling.base_m}x{tiling.base_n} does not divide {m}x{n}"
            yield Violation("TEMPLATE", f"{message}; use norm")
            return


def _features(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    if tiling.unit_flag:
        yield from missing_feature(chip, "unit_flag", "unit_flag: true", "leave it off")
    if tiling.mix_mode:
        yield from missing_feature(chip, "cross_core_flags", "mix_mode: true", "leave it off")
    if tiling.ib_share:
        yield from missing_feature(chip, "ib_share", "IBShare", "use norm")
    if tiling.template == "basic_block":
        yield from missing_feature(chip, "basic_block", "template: basic_block", "use norm")
    if tiling.handoff == "ub" and not chip.has_l0c_to_ub:
        where = families_where(lambda other: other.has_l0c_to_ub)
        yield Violation("CHIP", f"handoff: ub needs a path from L0C to UB; use gm ({where})")
    if tiling.used_core_num > (limit := chip.vector_cores if tiling.mix_mode else chip.cube_cores):
        yield Violation("POS", f"used_core_num = {tiling.used_core_num}; the chip has {limit}")


def _options(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    template, slots = tiling.template, tiling.workspace_slots
    if max(tiling.single_core_m, tiling.single_core_n, *tiling.depth) > MAX_SIZE:
        yield Violation("POS", f"a single-core size or a depth comes to more than {MAX_SIZE:,}; use smaller steps")
    if slots > MAX_WORKSPACE_SLOTS:
        yield Violation("POS", f"workspace_slots = {slots}; a cross-core flag counts to {MAX_WORKSPACE_SLOTS}")
    if template != "block" and max(*tiling.l0_stages, tiling.l0c_stages) > 2:
        yield Violation("STAGES", f"{template} has 1 or 2 buffers in L0A, L0B and L0C; use template: block for more")
    if tiling.catlass_spelling and tiling.unit_flag and tiling.l0c_stages > 1:
        yield Violation("UNIT_FLAG", f"l0c_stages = {tiling.l0c_stages} excludes unit_flag; use one or the other")
    if tiling.preload and template == "special_mdl":
        yield Violation("TEMPLATE", "special_mdl has no preload; use mdl, or preload: false")
    if tiling.ib_share and not tiling.mix_mode:
        yield Violation("TEMPLATE", "IBShare shares L1 between two vector cores; use mix_mode: true")
    if template == "basic_block" and problem.a.dtype not in (FLOAT16, BFLOAT16, FLOAT32):
        yield Violation("TEMPLATE", f"basic_block takes float16, bfloat16 or float32, not {problem.a.dtype}; use norm")
    yield from tail_violations(problem, tiling)
    if template == "basic_block" and problem.a.flat:
        yield Violation("TEMPLATE", "basic_block has no GEMV; use norm, or A in format ND")
    if tiling.ib_share and template not in ("norm", "ib_share"):
        message = f"IBShare keeps base blocks as Norm does, and {template} does not; use template: ib_share"
        yield Violation("TEMPLATE", message)
    if tiling.split_k > len(tiling.k_starts(problem.k)):
        slices = f"{ceil_div(problem.k, tiling.single_core_k)} slices of {tiling.single_core_k}"
        yield Violation(
            "SPLIT_K", f"split_k = {tiling.split_k}, but K = {problem.k} makes only {slices}; use that many"
        )
    if problem.a.flat and tiling.repack in ("a", "both"):
        message = f"repack: {tiling.repack} changes A's pitch, and format VECTOR has none"
        yield Violation("GEMV", f"{message}; leave it out, or use repack: b")
    if tiling.scale_k and not problem.block_scaled:
        yield Violation("MX", "scale_k is for MX types; leave it out")


def tiling_violations(problem: Problem, tiling: Tiling, chip: Chip) -> list[Violation]:
    checks = _alignment, l0_violations, _l1, _panels, _features, _options
    return [found for check in checks for found in check(problem, tiling, chip)]
