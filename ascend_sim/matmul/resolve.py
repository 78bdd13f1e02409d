"""Filling in what a schedule leaves open, legally, without changing a value that it gives."""

from collections.abc import Iterator
from itertools import product
from math import lcm
from typing import NamedTuple

from msgspec.structs import asdict, replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul import budget
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Problem
from ascend_sim.matmul.rules import IllegalSchedule, Violation, granules, shape_violations
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, MAX_SIZE, Schedule, Tiling
from ascend_sim.matmul.tiling_rules import base_k_unit, l0_violations, tiling_violations

WIDEST_BASE_N = 256
LONGEST_BASE_K_BYTES = 512
_CATLASS_KEYS = ("l1_tile", "l0_tile", "l1a_stages", "l1b_stages", "l0a_stages", "l0b_stages", "l0c_stages")
_SHARED_KEYS = [key for key in Schedule.__struct_fields__ if key in Tiling.__struct_fields__]
_DEFAULT_WINDOWS = {"swizzle": 3, "aswt": 4, "diagonal": 4, "grouped": 8}


class _Panels(NamedTuple):
    """One operand's use of L1."""

    k: int
    depth: int
    stages: int


def _in_one_spelling(schedule: Schedule, chip: Chip) -> Schedule:
    """With CATLASS's keys also stated as Ascend C's, as far as those go. Raises IllegalSchedule."""
    given = {name: value for name, value in asdict(schedule).items() if value is not None}
    wrong = [
        Violation("POS", f"{name} = {value} must be positive; use 1 or more")
        for name, value in given.items()
        if name not in ("iterate_order", "order_direction")
        and any(type(each) is int and each < 1 for each in (value if isinstance(value, tuple) else (value,)))
    ]
    synonyms = [(f"l0{side}_stages", f"db_l0{side}", given.get(f"l0{side}_stages")) for side in "abc"]
    synonyms += [("l0_tile", f"base_{axis}", size) for axis, size in zip("mnk", schedule.l0_tile or ())]
    for source, name, value in synonyms:
        if value is not None and given.setdefault(name, value) != value:
            wrong.append(Violation("SPELLING", f"{name} = {given[name]} and {source} say different things; keep one"))
    for name in ("step_ka", "step_kb", "depth_a1", "depth_b1"):
        if name in given and (schedule.l1_tile or f"l1{name.strip('1')[-1]}_stages" in given):
            wrong.append(Violation("SPELLING", f"{name} says again what l1_tile and its stages say; keep one"))
    if wrong:
        raise IllegalSchedule(wrong, chip.soc)
    return Schedule(**given)


def _halvings(start: int, unit: int) -> Iterator[int]:
    size = round_up(start, unit)
    while size > unit:
        yield size
        size = round_up(size // 2, unit)
    yield unit


def _base_blocks(problem: Problem, given: Schedule, chip: Chip) -> Iterator[tuple[int, int, int]]:
    """Base blocks to try, the best first."""
    units = [lcm(FRACTAL_ROWS, granule) for granule in granules(problem, chip)[:2]]
    elements = chip.l0c_bytes // budget.ACCUMULATOR_BYTES
    widest = min(WIDEST_BASE_N, chip.fb_bytes // QUANT_WORD_BYTES or WIDEST_BASE_N)
    l1_m, l1_n, l1_k = given.l1_tile or (None, None, MAX_SIZE)
    singles = given.single_core_m, given.single_core_n, given.single_core_k
    extent_m, extent_n, extent_k = (
        min(size, single or size) for size, single in zip((problem.m, problem.n, problem.k), singles)
    )
    rows, cols = given.base_m or l1_m, given.base_n or l1_n
    shapes = product(
        [rows] if rows else _halvings(min(extent_m, max(elements // widest, 1)), units[0]),
        [cols] if cols else _halvings(min(extent_n, widest), units[1]),
    )
    k_unit = lcm(problem.k_unit, base_k_unit(problem), granules(problem, chip)[2])
    l0_buffers = (chip.l0a_bytes, given.db_l0a), (chip.l0b_bytes, given.db_l0b)
    for base_m, base_n in sorted(shapes, key=lambda shape: (-shape[0] * shape[1], abs(shape[0] - shape[1]))):
        if given.base_k:
            yield base_m, base_n, given.base_k
            continue
        fitting = min(
            capacity // (stages or 2) // budget.l0_block_bytes(problem, outer, k_unit)
            for (capacity, stages), outer in zip(l0_buffers, (base_m, base_n))
        )
        units_of_k = min(max(fitting, 1), LONGEST_BASE_K_BYTES // problem.a.dtype.bytes_of(k_unit))
        longest = min(k_unit << units_of_k.bit_length() - 1, round_up(extent_k, k_unit), l1_k)
        yield from ((base_m, base_n, base_k) for base_k in _halvings(longest, k_unit))


def _split(problem: Problem, given: Schedule, base_k: int) -> tuple[int, int]:
    """K per block, and how many cores share a tile's K."""
    if given.single_core_k:
        return given.single_core_k, given.split_k or ceil_div(problem.k, given.single_core_k)
    split = given.split_k or 1
    if split == 1:
        return problem.k, 1
    # Slices are whole K steps if there is one for every core. Some cores then get one step fewer than others.
    share, step = ceil_div(problem.k, split), given.l1_tile[2] if given.l1_tile else base_k
    if ceil_div(problem.k, round_up(share, base_k)) == split:
        return round_up(share, base_k), split
    if step % base_k == 0 and ceil_div(problem.k, step) >= split:
        return round_up(share, step), split
    short = round_up(share, lcm(problem.k_unit, FRACTAL_ROWS))
    return short if ceil_div(problem.k, short) == split else share, split


def _outline(problem: Problem, given: Schedule, chip: Chip, bases: tuple[int, int, int]) -> Tiling:
    """The tiling with everything but L1 settled."""
    base_m, base_n, base_k = bases
    catlass = any(getattr(given, key) for key in _CATLASS_KEYS)
    template = given.template or ("ib_share" if given.ib_share else "block" if catlass else "norm")
    single_k, split_k = _split(problem, given, base_k)
    step_m = given.step_m or (
        min(3, ceil_div(given.single_core_m or problem.m, base_m)) if template == "nbuffer33" else 1
    )
    step_n = given.step_n or (2 if template == "special_mdl" else 1)
    tile_m, tile_n, _ = given.l1_tile or (base_m, base_n * (step_n if template == "special_mdl" else 1), 0)
    l0_fits = all(
        2 * budget.l0_block_bytes(problem, outer, base_k) <= capacity
        for outer, capacity in ((base_m, chip.l0a_bytes), (base_n, chip.l0b_bytes))
    )
    l0_stages, l0c_stages = 2 if l0_fits else 1, given.db_l0c or 1
    mix_mode = template == "ib_share" if given.mix_mode is None else given.mix_mode
    # The two vector cores of a cube core get neighbouring blocks, which must have the shared operand in common.
    order = given.order or ("n_first" if given.ib_share == "a" else "m_first")
    defaults = Tiling(
        template=template,
        used_core_num=chip.vector_cores if mix_mode else chip.cube_cores,
        single_core_m=tile_m * step_m,
        single_core_n=max(tile_n, base_n * step_n),
        single_core_k=single_k,
        base_m=base_m,
        base_n=base_n,
        base_k=base_k,
        tile_m=tile_m,
        tile_n=tile_n,
        step_m=step_m,
        step_n=step_n,
        panel_k=(base_k, base_k),
        l0_stages=(given.db_l0a or l0_stages, given.db_l0b or l0_stages),
        l0c_stages=l0c_stages,
        catlass_spelling=given.l1_tile is not None,
        order=order,
        order_window=_DEFAULT_WINDOWS.get(order, 1),
        split_k=split_k,
        unit_flag=template in ("norm", "ib_share", "block") and l0c_stages == 1 and "unit_flag" in chip.features,
        mix_mode=mix_mode,
        ib_share="b" if template == "ib_share" else None,
        vector_per_cube=chip.vectors_per_cube,
        workspace_slots=1 if given.handoff == "ub" else 4,
    )
    return replace(defaults, **{key: value for key in _SHARED_KEYS if (value := getattr(given, key)) is not None})


def _panel_choices(problem: Problem, given: Schedule, chip: Chip, outline: Tiling, side: int) -> list[_Panels]:
    """For one operand, the largest first."""
    base_k, step = outline.base_k, (outline.step_m, outline.step_n)[side]
    depth, step_k = (given.depth_a1, given.depth_b1)[side], (given.step_ka, given.step_kb)[side]
    counts = [stages] if (stages := (given.l1a_stages, given.l1b_stages)[side]) else [2, 1]
    if given.l1_tile:
        return [_Panels(given.l1_tile[2], step * ceil_div(given.l1_tile[2], base_k) * count, count) for count in counts]
    k_blocks = ceil_div(outline.single_core_k, base_k)
    if step_k:
        steps = [step_k]
    elif depth:
        steps = [max(1, depth // step // count) for count in counts if depth % (step * count) == 0] or [1]
    elif outline.template == "nbuffer33" or (step > 1 and outline.template not in (*CACHING_TEMPLATES, "special_mdl")):
        steps = [k_blocks]
    else:
        block = problem.inputs[side].l1_bytes((outline.base_m, outline.base_n)[side], base_k)
        fitting = max(1, chip.l1_bytes // 2 // block // 2 // step)
        steps = list(dict.fromkeys(min(k_blocks, 1 << shift) for shift in reversed(range(fitting.bit_length()))))
    most = max(depth or 0, *counts) if outline.template == "block" else 2
    if depth:
        return [_Panels(each * base_k, depth, max(1, min(most, depth // (step * each)))) for each in steps]
    return [_Panels(each * base_k, step * each * count, min(most, count)) for count in counts for each in steps]


def _preference(pair: tuple[_Panels, _Panels]) -> tuple[int, int, int]:
    """Double buffering first, then the longest shorter panel."""
    a, b = pair
    return -min(a.stages, 2) - min(b.stages, 2), -min(a.k, b.k), -max(a.k, b.k)


def _candidates(problem: Problem, given: Schedule, chip: Chip) -> Iterator[Tiling]:
    for bases in _base_blocks(problem, given, chip):
        outline = _outline(problem, given, chip, bases)
        for_a, for_b = (_panel_choices(problem, given, chip, outline, side) for side in (0, 1))
        for a, b in sorted(product(for_a, for_b), key=_preference):
            yield replace(outline, panel_k=(a.k, b.k), depth=(a.depth, b.depth), l1_stages=(a.stages, b.stages))
            if any(l0_violations(problem, outline, chip)):
                break  # no choice of panels mends that


def _in_a_kernel(violation: Violation, tiling: Tiling) -> Violation:
    """The vendor's MatMulV3 breaks MDL_KITER. Its loop needs only that one step along K divides the other."""
    harmless = violation.rule == "MDL_KITER" and not max(tiling.step_k) % min(tiling.step_k)
    return violation._replace(fatal=False) if harmless else violation


def resolve(problem: Problem, schedule: Schedule, chip: Chip, kernel: bool = False) -> tuple[Tiling, list[Violation]]:
    """The first legal completion, with what is merely doubtful about it. Raises IllegalSchedule.

    For a `kernel`, the problem is a part of larger matrices, whose shapes its Matmul object has checked.
    """
    given = _in_one_spelling(schedule, chip)
    fewest: list[Violation] | None = None
    unmendable = [] if kernel else list(shape_violations(problem, chip))
    for tiling in _candidates(problem, given, chip):
        found = [_in_a_kernel(each, tiling) if kernel else each for each in tiling_violations(problem, tiling, chip)]
        fatal = [each for each in found if each.fatal]
        if not fatal and not unmendable:
            return tiling, found
        if fewest is None or len(fatal) < len(fewest):
            fewest = fatal
        if not fatal:
            break
    raise IllegalSchedule(unmendable + (fewest or []), chip.soc)
