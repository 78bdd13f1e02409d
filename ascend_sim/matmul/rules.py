"""Which tilings are legal. The rule ids are the ones in docs/scenarios.md."""

from collections.abc import Iterator
from math import lcm
from typing import NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip, Feature
from ascend_sim.hardware.dtypes import BFLOAT16, BLOCK_BYTES, FLOAT16, FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.matmul import budget, fits
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Problem
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, MAX_SIZE, Tiling

MAX_MMAD_SIDE = 4095
MAX_WORKSPACE_SLOTS = 15  # a cross-core flag counts no further


class Violation(NamedTuple):
    rule: str
    message: str
    fatal: bool = True


class IllegalSchedule(SimError):
    def __init__(self, violations: list[Violation], soc: str) -> None:
        super().__init__(violations, soc)
        self.violations = violations

    def __str__(self) -> str:
        lines = "".join(f"\n  {rule}: {message}" for rule, message, _ in self.violations)
        return f"schedule: illegal on {self.args[1]}{lines}"


def granules(problem: Problem, chip: Chip) -> tuple[int, int, int]:
    """What a cut along M, N and K must be a multiple of, for the pieces to be addressable."""
    units = [1, 1, 1]
    for layout, outer, inner in ((problem.a, 0, 2), (problem.b, 1, 2), (problem.c, 0, 1)):
        if layout.placed:
            continue
        rows, cols = (inner, outer) if layout.k_rows else (outer, inner)
        units[cols] = lcm(units[cols], layout.group or 1, 2 if layout.dtype.bits == 4 else 1)
        units[rows] = lcm(units[rows], FRACTAL_ROWS if layout.group else 1)
    if "unaligned_nd_output" not in chip.features:
        units[1] = lcm(units[1], problem.c.dtype.c0)
    return units[0], units[1], lcm(units[2], problem.k_unit if problem.block_scaled else 1)


def base_k_unit(problem: Problem) -> int:
    both_along_k = not problem.a.k_rows and not problem.b.k_rows
    return problem.k_unit if both_along_k or problem.block_scaled else FRACTAL_ROWS


def _not_multiple(name: str, value: int, unit: int, why: str = "") -> str:
    return f"{name} = {value} is not a multiple of {unit}{why}; use {round_up(value, unit)}"


def _alignment(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    axes = (
        ("m", problem.m, tiling.single_core_m, tiling.base_m, FRACTAL_ROWS),
        ("n", problem.n, tiling.single_core_n, tiling.base_n, FRACTAL_ROWS),
        ("k", problem.k, tiling.single_core_k, tiling.base_k, base_k_unit(problem)),
    )
    for (axis, whole, single, base, unit), granule in zip(axes, granules(problem, chip)):
        if base % unit:
            # The vendor ships tilings whose base is the whole of a short M.
            yield Violation("ALIGN", _not_multiple(f"base_{axis}", base, unit), fatal=axis == "k" or base != whole)
        elif base > MAX_MMAD_SIDE:
            yield Violation("ALIGN", f"base_{axis} = {base} is past Mmad's {MAX_MMAD_SIDE}; use 2048 or less")
        for name, size, outer in ((f"single_core_{axis}", single, whole), (f"base_{axis}", base, min(single, whole))):
            if size < outer and size % granule and not (name.startswith("base") and base % unit):
                rule = "NZ" if any(layout.group for layout in (problem.a, problem.b, problem.c)) else "INNER"
                yield Violation(rule, _not_multiple(name, size, granule, ", as the operands' formats need"))
    for axis, tile, base in (("m", tiling.tile_m, tiling.base_m), ("n", tiling.tile_n, tiling.base_n)):
        if tile % base:
            yield Violation("ALIGN", _not_multiple(f"l1_tile {axis}", tile, base, f", the L0 tile's {axis}"))
    panel_k, unit = tiling.panel_k[0], lcm(axes[2][4], granules(problem, chip)[2])
    if tiling.catlass_spelling and panel_k % unit:
        yield Violation("ALIGN", _not_multiple("l1_tile k", panel_k, unit))
    if tiling.catlass_spelling and tiling.template != "block" and panel_k % tiling.base_k:
        yield Violation("ALIGN", _not_multiple("l1_tile k", panel_k, tiling.base_k, ", which only `block` allows"))
    if panel_k < tiling.base_k:
        yield Violation("ALIGN", f"l0_tile k = {tiling.base_k} is above l1_tile k = {panel_k}; use {panel_k}")
    if tiling.scale_k and tiling.scale_k < tiling.single_core_k and tiling.scale_k % (panel := min(tiling.panel_k)):
        yield Violation("ALIGN", _not_multiple("scale_k", tiling.scale_k, panel, ", the K of one L1 panel"))


def _overflow(rule: str, what: str, needed: int, capacity: int, way: str) -> Violation:
    return Violation(rule, f"{what} needs {needed:,} B of {capacity:,}; fits with {way}")


def l0_violations(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    sides = (("L0A", tiling.base_m, chip.l0a_bytes), ("L0B", tiling.base_n, chip.l0b_bytes))
    for side, ((rule, outer, capacity), stages) in enumerate(zip(sides, budget.l0_buffers(tiling))):
        if (needed := stages * budget.l0_block_bytes(problem, outer, tiling.base_k)) > capacity:
            block = f"{stages} x {outer}x{tiling.base_k} {problem.a.dtype}"
            yield _overflow(rule, block, needed, capacity, fits.in_l0(problem, tiling, side, capacity))
    stages = budget.l0c_buffers(tiling)
    if (needed := stages * budget.l0c_tile_bytes(tiling)) > chip.l0c_bytes:
        block = f"{stages} x {tiling.tile_m}x{tiling.tile_n} {problem.accumulator}"
        yield _overflow("L0C", block, needed, chip.l0c_bytes, fits.in_l0c(tiling, chip.l0c_bytes))
    tables = (
        ("BT", "the bias", bool(problem.bias), budget.ACCUMULATOR_BYTES, chip.bt_bytes),
        ("FB", "the quant words", problem.quant == "per_column", QUANT_WORD_BYTES, chip.fb_bytes),
    )
    for rule, what, used, each, capacity in tables:
        if used and chip.has_fixpipe and (needed := tiling.tile_n * each) > capacity:
            way = fits.in_table(tiling, capacity // each)
            yield _overflow(rule, f"{what} of {tiling.tile_n} columns", needed, capacity, way)


def _l1(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    holders = budget.l1_holders(problem, tiling, chip)
    if (needed := sum(holders.values())) > chip.l1_bytes:
        held = holders.get("A", 0) + holders.get("B", 0)
        way = fits.in_l1(problem, tiling, held, chip.l1_bytes - needed + held)
        parts = " + ".join(f"{name} {size:,}" for name, size in holders.items())
        yield Violation("L1", f"needs {needed:,} B ({parts}) of {chip.l1_bytes:,}; fits with {way}")
    extra = chip.has_fixpipe and bool(problem.bias)
    buffers = sum(feed.stages + bool(feed.pinned) for feed in budget.feeds(problem, tiling)[:2]) + extra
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
            message = f"step_{axis} = {step} needs all of K in a panel"
            yield Violation("MDL_STEP", f"{message}; use step_{axis} = {most} or step_k{letter} = {k_blocks}")
    fewer, more = sorted(ceil_div(k_blocks, max(1, step_k)) for step_k in tiling.step_k)
    if tiling.template != "block" and more % fewer:
        message = f"A and B take {fewer} and {more} panels of K, and one count must divide the other"
        yield Violation("MDL_KITER", f"{message}; use step_ka = step_kb = {min(tiling.step_k)}")
    m_blocks = ceil_div(tiling.single_core_m, tiling.base_m)
    if tiling.template == "nbuffer33" and (
        max(m_blocks, k_blocks) > 3 or tiling.step_m < m_blocks or min(tiling.step_k) < k_blocks or tiling.mix_mode
    ):
        message = f"A is {m_blocks} x {k_blocks} blocks, and nbuffer33 holds all of it, 3 x 3 at most, cube-only"
        yield Violation("NBUFFER33", f"{message}; lower single_core_m or single_core_k, and let the steps cover it")


def _options(problem: Problem, tiling: Tiling, chip: Chip) -> Iterator[Violation]:
    wanted: list[tuple[bool, str, Feature]] = [
        (tiling.unit_flag, "unit_flag: true", "unit_flag"),
        (tiling.mix_mode, "mix_mode: true", "cross_core_flags"),
        (bool(tiling.ib_share), "IBShare", "ib_share"),
        (tiling.template == "basic_block", "template: basic_block", "basic_block"),
    ]
    for used, what, feature in wanted:
        if used and feature not in chip.features:
            where = families_where(lambda other: feature in other.features)  # noqa: B023
            yield Violation("CHIP", f"{what} is not on this chip; {where}")
    if tiling.handoff == "ub" and (Space.L0C, Space.UB) not in chip.routes:
        where = families_where(lambda other: (Space.L0C, Space.UB) in other.routes)
        yield Violation("CHIP", f"handoff: ub needs a path from L0C to UB; use gm ({where})")
    limit = chip.vector_cores if tiling.mix_mode else chip.cube_cores
    conflicts = [
        ("POS", tiling.used_core_num > limit, f"used_core_num = {tiling.used_core_num}; the chip has {limit}"),
        (
            "POS",
            max(tiling.single_core_m, tiling.single_core_n, *tiling.depth) > MAX_SIZE,
            f"a single-core size or a depth comes to more than {MAX_SIZE:,}; use smaller steps",
        ),
        (
            "POS",
            tiling.workspace_slots > MAX_WORKSPACE_SLOTS,
            f"workspace_slots = {tiling.workspace_slots}; a cross-core flag counts to {MAX_WORKSPACE_SLOTS}",
        ),
        (
            "STAGES",
            tiling.template != "block" and max(*tiling.l0_stages, tiling.l0c_stages) > 2,
            f"{tiling.template} has 1 or 2 buffers in L0A, L0B and L0C; use template: block for more",
        ),
        (
            "UNIT_FLAG",
            tiling.catlass_spelling and tiling.unit_flag and tiling.l0c_stages > 1,
            f"l0c_stages = {tiling.l0c_stages} excludes unit_flag; use one or the other",
        ),
        (
            "TEMPLATE",
            tiling.preload and tiling.template == "special_mdl",
            "special_mdl has no preload; use mdl, or preload: false",
        ),
        (
            "TEMPLATE",
            bool(tiling.ib_share) and not tiling.mix_mode,
            "IBShare shares L1 between two vector cores; use mix_mode: true",
        ),
        (
            "TEMPLATE",
            tiling.template == "basic_block" and problem.a.dtype not in (FLOAT16, BFLOAT16, FLOAT32),
            f"basic_block takes float16, bfloat16 or float32, not {problem.a.dtype}; use norm",
        ),
        (
            "TEMPLATE",
            tiling.template == "basic_block"
            and any(size % tiling.base_m for size in (problem.m, tiling.single_core_m))
            | any(size % tiling.base_n for size in (problem.n, tiling.single_core_n)),
            f"basic_block has no tails, and {tiling.base_m}x{tiling.base_n} does not divide the shape; use norm",
        ),
        (
            "TEMPLATE",
            tiling.template == "basic_block" and problem.a.flat,
            "basic_block has no GEMV; use norm, or A in format ND",
        ),
        (
            "TEMPLATE",
            bool(tiling.ib_share) and tiling.template not in ("norm", "ib_share"),
            f"IBShare keeps base blocks as Norm does, and {tiling.template} does not; use template: ib_share",
        ),
        (
            "SPLIT_K",
            tiling.split_k > len(tiling.k_starts(problem.k)),
            f"split_k = {tiling.split_k}, but K = {problem.k} makes only"
            f" {ceil_div(problem.k, tiling.single_core_k)} slices of {tiling.single_core_k}; use that many",
        ),
        (
            "GEMV",
            problem.a.flat and tiling.repack in ("a", "both"),
            f"repack: {tiling.repack} changes A's pitch, and format VECTOR has none; leave it out, or use repack: b",
        ),
        ("MX", bool(tiling.scale_k) and not problem.block_scaled, "scale_k is for MX types; leave it out"),
    ]
    yield from (Violation(rule, message) for rule, broken, message in conflicts if broken)


def shape_violations(problem: Problem, chip: Chip) -> Iterator[Violation]:
    """What no tiling can mend."""
    operands = (("a", problem.a, ("m", "k")), ("b", problem.b, ("n", "k")), ("c", problem.c, ("m", "n")))
    for name, layout, axes in operands:
        row_axis, col_axis = reversed(axes) if layout.k_rows else axes
        rows, cols = getattr(problem, row_axis), getattr(problem, col_axis)
        if layout.placed:
            continue  # L1 holds it padded
        if layout.group:
            for axis, size, unit in ((row_axis, rows, FRACTAL_ROWS), (col_axis, cols, layout.group)):
                if size % unit:
                    yield Violation("NZ", f"{name} is NZ, and {_not_multiple(axis, size, unit)}, or format ND")
        elif layout.dtype.bits == 4 and (cols % 2 or layout.pitch % 2):
            yield Violation("INNER", f"{name} packs two to a byte, so {col_axis} = {cols} and its pitch must be even")
    c = problem.c
    if "unaligned_nd_output" not in chip.features and not c.group and c.dtype.bytes_of(c.pitch) % BLOCK_BYTES:
        yield Violation("ND_310P", f"rows of c leave in 32-byte blocks, and {_not_multiple('n', c.pitch, c.dtype.c0)}")


def violations(problem: Problem, tiling: Tiling, chip: Chip) -> list[Violation]:
    return [
        found for check in (_alignment, l0_violations, _l1, _panels, _options) for found in check(problem, tiling, chip)
    ]
