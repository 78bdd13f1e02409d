"""Filling in what a schedule leaves open, legally, without changing a value that it gives."""

from collections.abc import Iterator
from itertools import product
from math import lcm
from typing import Any

from msgspec.structs import asdict, replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul import budget
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Problem
from ascend_sim.matmul.rules import IllegalSchedule, Violation, granules, shape_violations
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Schedule, Tiling
from ascend_sim.matmul.tiling_rules import base_k_unit, l0_violations, tiling_violations

WIDEST_BASE_N = 256
LONGEST_BASE_K_BYTES = 512
_CATLASS_KEYS = ("l1_tile", "l0_tile", "l1a_stages", "l1b_stages", "l0a_stages", "l0b_stages", "l0c_stages")
_DEFAULT_WINDOWS = {"swizzle": 3, "aswt": 4, "diagonal": 4, "grouped": 8}


def _given(schedule: Schedule) -> tuple[dict[str, Any], list[Violation]]:
    """The schedule's values in the Ascend C spelling as far as it goes, and what is wrong with them as such."""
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
    return given, wrong


def _halvings(start: int, unit: int) -> Iterator[int]:
    size = round_up(start, unit)
    while size > unit:
        yield size
        size = round_up(size // 2, unit)
    yield unit


def _bases(problem: Problem, given: dict[str, Any], chip: Chip) -> Iterator[tuple[int, int, int]]:
    """Base blocks to try, the best first."""
    units = [lcm(FRACTAL_ROWS, granule) for granule in granules(problem, chip)[:2]]
    elements = chip.l0c_bytes // budget.ACCUMULATOR_BYTES
    widest = min(WIDEST_BASE_N, chip.fb_bytes // QUANT_WORD_BYTES or WIDEST_BASE_N)
    l1_m, l1_n, l1_k = given.get("l1_tile", (None, None, None))
    extent_m, extent_n, extent_k = (min(getattr(problem, x), given.get(f"single_core_{x}", 1 << 62)) for x in "mnk")
    rows, cols = given.get("base_m", l1_m), given.get("base_n", l1_n)
    shapes = product(
        [rows] if rows else _halvings(min(extent_m, max(elements // widest, 1)), units[0]),
        [cols] if cols else _halvings(min(extent_n, widest), units[1]),
    )
    k_unit = lcm(problem.k_unit, base_k_unit(problem), granules(problem, chip)[2])
    for base_m, base_n in sorted(shapes, key=lambda shape: (-shape[0] * shape[1], abs(shape[0] - shape[1]))):
        if "base_k" in given:
            yield base_m, base_n, given["base_k"]
            continue
        fitting = min(
            capacity // given.get(key, 2) // budget.l0_block_bytes(problem, outer, k_unit)
            for capacity, key, outer in ((chip.l0a_bytes, "db_l0a", base_m), (chip.l0b_bytes, "db_l0b", base_n))
        )
        units_of_k = min(max(fitting, 1), LONGEST_BASE_K_BYTES // problem.a.dtype.bytes_of(k_unit))
        longest = min(k_unit << units_of_k.bit_length() - 1, round_up(extent_k, k_unit), l1_k or 1 << 62)
        yield from ((base_m, base_n, base_k) for base_k in _halvings(longest, k_unit))


def _split(problem: Problem, given: dict[str, Any], base_k: int) -> tuple[int, int]:
    """K per block, and how many cores share a tile's K."""
    if "single_core_k" in given:
        return given["single_core_k"], given.get("split_k", ceil_div(problem.k, given["single_core_k"]))
    split = given.get("split_k", 1)
    if split == 1:
        return problem.k, 1
    # Slices are whole K steps if there is one for every core. Some cores then get one step fewer than others.
    share, step = ceil_div(problem.k, split), given["l1_tile"][2] if "l1_tile" in given else base_k
    if ceil_div(problem.k, round_up(share, base_k)) == split:
        return round_up(share, base_k), split
    if step % base_k == 0 and ceil_div(problem.k, step) >= split:
        return round_up(share, step), split
    short = round_up(share, lcm(problem.k_unit, FRACTAL_ROWS))
    return short if ceil_div(problem.k, short) == split else share, split


def _outline(problem: Problem, given: dict[str, Any], chip: Chip, bases: tuple[int, int, int]) -> Tiling:
    """The tiling with everything but L1 settled."""
    get, (base_m, base_n, base_k) = given.get, bases
    catlass = any(key in given for key in _CATLASS_KEYS)
    template = get("template", "ib_share" if "ib_share" in given else "block" if catlass else "norm")
    single_k, split_k = _split(problem, given, base_k)
    three_by_three = template == "nbuffer33"
    step_m = get("step_m", min(3, ceil_div(get("single_core_m", problem.m), base_m)) if three_by_three else 1)
    step_n = get("step_n", 2 if template == "special_mdl" else 1)
    tile_m, tile_n, _ = get("l1_tile", (base_m, base_n * (step_n if template == "special_mdl" else 1), 0))
    l0_fits = all(
        2 * budget.l0_block_bytes(problem, outer, base_k) <= capacity
        for outer, capacity in ((base_m, chip.l0a_bytes), (base_n, chip.l0b_bytes))
    )
    wants_unit_flag = template in ("norm", "ib_share", "block") and get("db_l0c", 1) == 1
    mix_mode = get("mix_mode", template == "ib_share")
    # The two vector cores of a cube core get neighbouring blocks, which must have the shared operand in common.
    order = get("order", "n_first" if get("ib_share") == "a" else "m_first")
    return Tiling(
        template=template,
        used_core_num=get("used_core_num", chip.vector_cores if mix_mode else chip.cube_cores),
        single_core_m=get("single_core_m", tile_m * step_m),
        single_core_n=get("single_core_n", max(tile_n, base_n * step_n)),
        single_core_k=single_k,
        base_m=base_m,
        base_n=base_n,
        base_k=base_k,
        tile_m=tile_m,
        tile_n=tile_n,
        step_m=step_m,
        step_n=step_n,
        panel_k=(base_k, base_k),
        depth=(1, 1),
        l1_stages=(1, 1),
        l0_stages=(get("db_l0a", 2 if l0_fits else 1), get("db_l0b", 2 if l0_fits else 1)),
        l0c_stages=get("db_l0c", 1),
        iterate_order=get("iterate_order", 0),
        catlass_spelling="l1_tile" in given,
        order=order,
        order_window=get("order_window", _DEFAULT_WINDOWS.get(order, 1)),
        order_direction=get("order_direction", 0),
        l2_split=get("l2_split", 1),
        l2_split_n=get("l2_split_n", 1),
        tail_split=get("tail_split", "none"),
        split_k=split_k,
        reduce=get("reduce", "atomic"),
        unit_flag=get("unit_flag", wants_unit_flag and "unit_flag" in chip.features),
        preload=get("preload", False),
        shuffle_k=get("shuffle_k", False),
        static_tiling=get("static_tiling", False),
        mix_mode=mix_mode,
        resident=get("resident"),
        ib_share=get("ib_share", "b" if template == "ib_share" else None),
        repack=get("repack"),
        l1_layout=get("l1_layout", "by_operand"),
        scale_k=get("scale_k"),
        handoff=get("handoff"),
        vector_per_cube=get("vector_per_cube", chip.vectors_per_cube),
        workspace_slots=get("workspace_slots", 1 if get("handoff") == "ub" else 4),
    )


def _panel_choices(problem: Problem, given: dict[str, Any], chip: Chip, outline: Tiling, side: int) -> list[Any]:
    """(K of a panel, depth, stages) to try for one operand, the largest first."""
    letter, base_k = "ab"[side], outline.base_k
    step = (outline.step_m, outline.step_n)[side]
    depth, step_k, stages = (given.get(key) for key in (f"depth_{letter}1", f"step_k{letter}", f"l1{letter}_stages"))
    counts = [stages] if stages else [2, 1]
    if "l1_tile" in given:
        panel_k = given["l1_tile"][2]
        return [(panel_k, step * ceil_div(panel_k, base_k) * count, count) for count in counts]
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
        return [(each * base_k, depth, max(1, min(most, depth // (step * each)))) for each in steps]
    return [(each * base_k, step * each * count, min(most, count)) for count in counts for each in steps]


def _candidates(problem: Problem, given: dict[str, Any], chip: Chip) -> Iterator[Tiling]:
    for bases in _bases(problem, given, chip):
        outline = _outline(problem, given, chip, bases)
        pairs = product(*(_panel_choices(problem, given, chip, outline, side) for side in (0, 1)))
        # Double buffering first, then the longest shorter panel.
        ranked = sorted(
            pairs, key=lambda pair: (-min(pair[0][2], 2) - min(pair[1][2], 2), -min(pair)[0], -max(pair)[0])
        )
        for a, b in ranked:
            yield replace(outline, panel_k=(a[0], b[0]), depth=(a[1], b[1]), l1_stages=(a[2], b[2]))
            if any(l0_violations(problem, outline, chip)):
                break  # no choice of panels mends that


def resolve(problem: Problem, schedule: Schedule, chip: Chip) -> tuple[Tiling, list[Violation]]:
    """The first legal completion, with what is merely doubtful about it. Raises IllegalSchedule."""
    given, wrong = _given(schedule)
    if wrong:
        raise IllegalSchedule(wrong, chip.soc)
    fewest: list[Violation] | None = None
    unmendable = list(shape_violations(problem, chip))
    for tiling in _candidates(problem, given, chip):
        found = tiling_violations(problem, tiling, chip)
        fatal = [each for each in found if each.fatal]
        if not fatal and not unmendable:
            return tiling, found
        if fewest is None or len(fatal) < len(fewest):
            fewest = fatal
        if not fatal:
            break
    raise IllegalSchedule(unmendable + (fewest or []), chip.soc)
