"""`schedule: library`: the schedule that the vendor's operator library would pick. docs/timing.md has the rules."""

from collections.abc import Iterator
from math import gcd, prod

from ascend_sim.hardware.chip import Chip, RunKind
from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT32, INT4, INT8
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul.budget import ACCUMULATOR_BYTES
from ascend_sim.matmul.l1_loader import MAX_PITCH
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.antiquant import feeds_l1, msd_obstacles
from ascend_sim.operators.matmul.library_sizing import (
    ROW_ALIGN_BYTES,
    WIDE_BASE,
    Keys,
    Sizing,
    balanced_base,
    l2_windows,
    outgrows_window,
    small_base,
    takes_tall_base,
)
from ascend_sim.operators.matmul.msd import integer_problem
from ascend_sim.operators.matmul.workload import MatmulWorkload

SPLIT_K_BASE = 128
SPLIT_K_SLICE = 384
SINGLE_CORE_SPLIT_FROM_K = 27392
COLLIDING_K, COLLIDING_CORES, COLLIDING_SIDES = 16384, 24, range(1280, 8192 + 1)
MIN_BALANCE = 0.7
NARROWEST_STRIP, WIDEST_STRIP = 512, 3072
STREAM_K_FROM_BYTES = 8192
MX_SCALE_K = 2048
MSD_ROWS, MSD_WHOLE_K = 64, 13696
SHORT_PITCHES = (*range(32, 256, 32), 384)
WINDOW_ROWS = 4
# The rest are ours, read off profiles: the vendor's choice between MatMulV2 and MatMulV3 is closed, as is V2's tiler.
FEW_ROUNDS = 4
WORTH_SHRINKING = 0.85
V2_MAX_M, V2_MAX_N_OR_K = 512, 256


def _converts_on_the_way(layout: Layout, unit: int) -> bool:
    pitch = layout.dtype.bytes_of(layout.pitch)
    return (pitch % unit == 0 or pitch in SHORT_PITCHES) and layout.pitch <= MAX_PITCH


def _repacked(problem: Problem, chip: Chip) -> str | None:
    """MatMulV3 repacks any pitch that is not whole lines. Smaller products on ND weights are MatMulV2's."""
    unit = ROW_ALIGN_BYTES if problem.b.group or outgrows_window(problem, chip) else BLOCK_BYTES
    a, b = (
        not (layout.group or layout.flat) and outer > 1 and not _converts_on_the_way(layout, unit)
        for layout, outer in ((problem.a, problem.n // WIDE_BASE), (problem.b, problem.m // SPLIT_K_BASE))
    )
    return "both" if a and b else "a" if a else "b" if b else None


def _resident(sizing: Sizing) -> Iterator[tuple[str, Keys]]:
    problem, cores = sizing.problem, sizing.chip.cube_cores
    m, n, k = problem.m, problem.n, problem.k
    thin = m <= FRACTAL_ROWS < n <= FRACTAL_ROWS * cores and k >= 4096 and problem.a.dtype.bytes_of(k) % 512 == 0
    if problem.a.dtype is FLOAT32 and sizing.only_b_transposed and thin:
        yield "A resident", {"base_m": 16, "base_n": 16, "base_k": 256, "resident": "a"}
    if k <= 256 and m > FRACTAL_ROWS * max(k, n) and n <= WIDE_BASE and n % 32 == 0:
        yield "B resident", {"base_n": n, "resident": "b", "order": "m_first"}


def _split_k(sizing: Sizing) -> Iterator[tuple[str, Keys]]:
    problem, chip, cores = sizing.problem, sizing.chip, sizing.chip.cube_cores
    m, n, k = problem.m, problem.n, problem.k
    if chip.library.stream_k:
        ways = cores // sizing.tiles(*sizing.full_base)
        if 2 <= ways <= 4 and problem.a.dtype.bytes_of(k) >= STREAM_K_FROM_BYTES:
            yield "stream-K", {"split_k": ways, "reduce": "workspace", "tail_split": "none"}
        return
    tiles = sizing.tiles(SPLIT_K_BASE, SPLIT_K_BASE)
    base = {
        "base_m": min(SPLIT_K_BASE, round_up(m, FRACTAL_ROWS)),
        "base_n": min(SPLIT_K_BASE, round_up(n, FRACTAL_ROWS)),
    }
    few_tiles = k >= SPLIT_K_SLICE * cores and 2 * tiles < cores and not sizing.only_b_transposed
    if few_tiles or (problem.a.dtype is FLOAT32 and max(m, n) <= 64 and k >= 6144):
        yield "multi-core split-K", base | {"split_k": cores // tiles, "reduce": "workspace"}
    if chip.library.single_core_split_k and _splits_k_on_one_core(sizing):
        yield from _single_core_split_k(sizing)


def _splits_k_on_one_core(sizing: Sizing) -> bool:
    """For a long K, and where rows of both inputs fall on the same banks, which makes reading less worth more."""
    problem = sizing.problem
    collides = sizing.only_b_transposed and problem.a.dtype.bits == 16 and problem.k % COLLIDING_K == 0
    plain = not (problem.a.group or problem.b.group) and sizing.chip.cube_cores == COLLIDING_CORES
    sized = problem.m in COLLIDING_SIDES and problem.n in COLLIDING_SIDES
    return problem.k >= SINGLE_CORE_SPLIT_FROM_K or (collides and plain and sized)


def _single_core_split_k(sizing: Sizing) -> Iterator[tuple[str, Keys]]:
    """Two rows of base blocks of A stay in L1 while a wide strip of B goes by, which halves what a core reads."""
    m, n, cores = sizing.problem.m, sizing.problem.n, sizing.chip.cube_cores
    row_blocks = ceil_div(m, 2 * SPLIT_K_BASE)
    fewest = max(ceil_div(n, WIDEST_STRIP), cores // row_blocks)
    strips = next((count for count in range(fewest, cores) if cores % count == 0), round_up(fewest, cores))
    rows = round_up(ceil_div(m, round_up(row_blocks, max(1, cores // strips))), FRACTAL_ROWS)
    columns = round_up(ceil_div(n, strips), SPLIT_K_BASE)
    balance = m * n / (round_up(sizing.tiles(rows, columns), cores) * rows * columns)
    if columns < NARROWEST_STRIP or rows <= SPLIT_K_BASE or balance < MIN_BALANCE:
        return  # A is loaded with the cube idle, which only pays if it is then used often
    base_k = ROW_ALIGN_BYTES * 8 // sizing.problem.a.dtype.bits
    keys = {"single_core_m": rows, "single_core_n": columns, "split_k": 1, "order": "m_first", "iterate_order": 1}
    keys |= {"base_m": SPLIT_K_BASE, "base_n": SPLIT_K_BASE, "base_k": base_k, "step_m": 2, "preload": True}
    # Every slice of K ends in a write of the tile, so Fixpipe needs a buffer of its own to keep up.
    keys |= {"db_l0c": 2, "unit_flag": False}
    for steps in (4, 3):  # four fill L1, which leaves no room for a bias
        panels = {"step_ka": steps, "step_kb": steps, "depth_a1": 2 * steps, "depth_b1": 2 * steps}
        yield "single-core split-K", keys | panels | {"single_core_k": steps * base_k}


def _takes_msd(workload: MatmulWorkload) -> bool:
    problem, weights, size = workload.problem, workload.tensors["b"].layout, workload.antiquant_group_size
    m, n, k = problem.m, problem.n, problem.k
    if not workload.chip.library.msd or any(msd_obstacles(workload).values()):
        return False
    if workload.groups:
        sized = n % 128 == k % 128 == 0 and k <= 12288 and n >= 1024 and m <= MSD_ROWS * len(workload.groups)
        return sized and weights.dtype is INT8 and not size and not workload.separate_groups
    if size:
        return weights.dtype is INT4 and weights.k_rows and size in (64, 128) and m <= size // 8 and n % 64 == 0
    suits = weights.dtype is INT8 or not (weights.k_rows or weights.group or n < 2 * m)
    return suits and m <= MSD_ROWS and n % 32 == k % 32 == 0


def _one_strip_each(integers: Sizing, keys: Keys, rows_of_a: int) -> Keys:
    """Only cores that get a strip of N, or whose vector cores get a row of A, are launched."""
    chip, problem = integers.chip, integers.problem
    rows, columns = keys["base_m"], keys["base_n"]
    if problem.b.k_rows and problem.n > columns * chip.cube_cores and 2 * rows * columns <= prod(integers.full_base):
        columns *= 2
    cores = max(integers.tiles(rows, columns), ceil_div(rows_of_a, chip.vectors_per_cube))
    return {"base_n": columns, "used_core_num": min(cores, chip.cube_cores)}


def _weight_only(workload: MatmulWorkload, problem: Problem) -> Iterator[tuple[str, Keys]]:
    chip, weights = workload.chip, workload.tensors["b"].layout
    if _takes_msd(workload):
        integers = Sizing(chip, integer_problem(problem, weights), max(1, len(workload.groups)))
        rows, columns = small_base(integers)
        keys: Keys = {"base_m": rows, "base_n": columns, "order": "n_first"}
        if size := workload.antiquant_group_size:  # the groups are shared among the cores that N leaves idle
            ways = chip.cube_cores // gcd(chip.cube_cores, integers.tiles(rows, columns))
            keys["split_k"] = min(ways, problem.k // size)
        elif not workload.groups and problem.k <= MSD_WHOLE_K:
            keys |= _one_strip_each(integers, keys, problem.m)
        yield "MSD", keys | {"antiquant_mode": "msd"}
    elif feeds_l1(chip):
        rows = min(WIDE_BASE, round_up(problem.m, FRACTAL_ROWS))
        columns = min(WIDE_BASE, round_up(problem.n, weights.dtype.c0))
        if not weights.k_rows:
            columns = small_base(Sizing(chip, problem, workload.batch * max(1, len(workload.groups))))[1]
        yield "weights through L1", {"base_m": rows, "base_n": columns, "tail_split": "none", "antiquant_mode": "l1"}


def _variants(workload: MatmulWorkload, problem: Problem) -> Iterator[tuple[str, Keys]]:
    sizing = Sizing(workload.chip, problem, workload.batch)
    base, cores = sizing.full_base, sizing.chip.cube_cores
    if workload.antiquant:
        yield from _weight_only(workload, problem)
    if workload.groups:
        rows = min(sizing.chip.l0c_bytes // ACCUMULATOR_BYTES // WIDE_BASE, round_up(problem.m, FRACTAL_ROWS))
        order = {"order": "grouped"} if sizing.chip.library.grouped_order else {}
        yield "grouped", {"base_m": rows, "base_n": min(WIDE_BASE, round_up(problem.n, problem.k_unit)), **order}
        return
    if workload.plain and not problem.a.dtype.integer and not sizing.chip.coupled and not workload.epilogue:
        yield from _resident(sizing)
        yield from _split_k(sizing)
    small = problem.m < WIDE_BASE or problem.n < WIDE_BASE or sizing.tiles(*base) < cores
    few_rounds = sizing.tiles(*base) < FEW_ROUNDS * cores
    keys: Keys = {}
    if small:
        base = small_base(sizing)
    elif few_rounds and sizing.load(*small_base(sizing)) < WORTH_SHRINKING * sizing.load(*base):
        base, small = balanced_base(sizing), True
    elif sizing.by_diagonals and takes_tall_base(sizing):
        # A's panels are now the shorter ones, and without preload they would hold up B's.
        base, keys = (max(base), min(base)), {"preload": True}
    name = "small shape" if small else "basic"
    if sizing.by_diagonals and ceil_div(problem.m, base[0]) <= WINDOW_ROWS:
        keys["order"] = "m_first"  # a window holds all of M, so the cores that share a strip of B read it together
    elif max((windows := l2_windows(sizing, base)).values()) > 1:
        name, keys = "L2 windows", keys | windows
    yield name, {"base_m": base[0], "base_n": base[1], **keys}


def _goes_to_v2(workload: MatmulWorkload) -> bool:
    """Whether the library probably hands it to MatMulV2, whose tiler is closed, so that our schedule is a guess."""
    problem, chip = workload.problem, workload.chip
    if not chip.library.matmul_v2 or workload.groups or problem.b.dtype.integer or workload.converts_weights:
        return False
    ragged = any(problem.a.dtype.bytes_of(side) % ROW_ALIGN_BYTES for side in (problem.n, problem.k))
    thin = problem.m <= V2_MAX_M or min(problem.n, problem.k) <= V2_MAX_N_OR_K
    return thin or (ragged and not outgrows_window(problem, chip))


def library_kind(workload: MatmulWorkload) -> RunKind:
    """Which silicon runs the library's schedule for it is like."""
    return "weight_only" if workload.antiquant else "library_v2" if _goes_to_v2(workload) else "library"


def library_choices(workload: MatmulWorkload, problem: Problem) -> Iterator[tuple[str, Schedule]]:
    """(variant, schedule) in the library's order of preference. The first legal one is taken."""
    chip, habits = workload.chip, workload.chip.library
    common: Keys = {
        "template": habits.template,
        "order": habits.order,
        "static_tiling": habits.template != "block",
        "preload": habits.template == "block",
        "unit_flag": "unit_flag" in chip.features and not workload.epilogue,
        "tail_split": "auto" if habits.tail_split else "none",
    }
    plain = workload.plain and problem.a.dtype.bits == 16 and not workload.antiquant
    if habits.repack_unaligned and plain:
        common["repack"] = _repacked(problem, chip)
    if habits.broadcast_scale and "per_token_scale" in workload.epilogue and not workload.groups:
        common |= {"broadcast_scale": True, "workspace_slots": 2}
    suffix = ", inputs repacked" if common.get("repack") else ""
    for name, keys in _variants(workload, problem):
        if problem.block_scaled:
            yield name + suffix, Schedule(**common | keys, scale_k=MX_SCALE_K)
        yield name + suffix, Schedule(**common | keys)
    yield "basic" + suffix, Schedule(**common)
