"""The choices that a search makes. An axis is a list of options, the likeliest first; an option sets some keys."""

from collections.abc import Iterable
from math import lcm
from typing import Any

from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul.rules import granules
from ascend_sim.operators.matmul.search.targets import Target
from ascend_sim.operators.matmul.workload import MatmulWorkload
from ascend_sim.timing.costs import LARGEST_REQUEST_BYTES

Option = dict[str, Any]
PANEL_K, L1_STAGES = "panel_k", "l1_stages"
"""Not schedule keys: the search turns them into steps and depths once the base block is known."""
_SIDES = (*range(16, 257, 16), 320, 384, 512)
_SETTLED_BY = {
    "base_m": ("l0_tile", "l1_tile"),
    "base_n": ("l0_tile", "l1_tile"),
    "base_k": ("l0_tile",),
    "db_l0a": ("l0a_stages",),
    "db_l0b": ("l0b_stages",),
    "db_l0c": ("l0c_stages",),
    "order_window": ("order",),
    "order_direction": ("order",),
    "split_k": ("single_core_k",),
    "template": ("ib_share",),
    PANEL_K: ("l1_tile",),
}


def _sides(extent: int, granule: int) -> list[int]:
    """Powers of two, and the sizes that cut `extent` most evenly for their number of pieces."""
    unit = lcm(FRACTAL_ROWS, granule)
    sides = {min(round_up(side, unit), round_up(extent, unit)) for side in _SIDES}
    even = {side for side in sides if side == round_up(ceil_div(extent, ceil_div(extent, side)), unit)}
    return sorted(even | {side for side in sides if side.bit_count() == 1}, reverse=True)


def _each(key: str, values: Iterable[object]) -> list[Option]:
    return [{} if value is None else {key: value} for value in values]


def _orders(workload: MatmulWorkload) -> list[Option]:
    windows = [("swizzle", 3), ("swizzle", 8), ("aswt", 4), ("diagonal", 4)]
    plain = ["m_first", "n_first", "grouped"] if workload.groups else ["m_first", "n_first"]
    ways = [(order, window, way) for order, window in windows for way in (0, 1)]
    return [dict(zip(("order", "order_window", "order_direction"), each)) for each in ways] + _each("order", plain)


def _open_axes(workload: MatmulWorkload, target: Target | None) -> dict[str, list[Option]]:
    chip, problem, k = workload.chip, workload.problem, workload.problem.k
    units = list(map(lcm, granules(problem, chip), target.tile_units(workload) if target else (1, 1, 1)))
    k_unit = lcm(problem.k_unit, FRACTAL_ROWS, units[2])
    lengths = [k_unit << shift for shift in range(9)]
    lengths = list(dict.fromkeys(min(length, round_up(k, k_unit)) for length in lengths))
    unit_flag = [{"unit_flag": True, "db_l0c": 1}] if "unit_flag" in chip.features else []
    splits = sorted({2, 3, 4, 5, 6, 8, 10, 12, 16, chip.cube_cores})
    ragged = [
        letter
        for letter, layout in zip("ab", problem.inputs)
        if not layout.group and layout.dtype.bytes_of(layout.pitch) % (LARGEST_REQUEST_BYTES // 2)
    ]
    cores = sorted({max(1, chip.cube_cores * eighths // 8) for eighths in (1, 2, 3, 4, 5, 6, 7)}, reverse=True)
    handoffs: list[Option] = [{}, {"workspace_slots": 2}]
    if chip.has_l0c_to_ub:
        handoffs += [{"handoff": "ub", "workspace_slots": slots} for slots in (1, 2)]
    passes = [{key: count} for key in ("l2_split", "l2_split_n") for count in (2, 4, 8)]
    return {
        "base_m": _each("base_m", _sides(max(*(workload.groups or (problem.m,)), 1), units[0])),
        "base_n": _each("base_n", _sides(problem.n, units[1])),
        "split_k": _each("split_k", [None, *(ways for ways in splits if ways <= min(chip.cube_cores, k // k_unit))]),
        "template": _each("template", ["block", "mdl", "norm"]),
        "base_k": _each("base_k", [None, *lengths[:6]]),
        PANEL_K: _each(PANEL_K, [None, *lengths[1:]]),
        L1_STAGES: _each(L1_STAGES, target.l1_stages if target else [2, 1, 3, 4]),
        "db_l0": [{}, {"db_l0a": 1, "db_l0b": 1}, {"db_l0a": 2, "db_l0b": 2}],
        "db_l0c": [*unit_flag, {"unit_flag": False, "db_l0c": 1}, {"unit_flag": False, "db_l0c": 2}],
        "order": _orders(workload),
        "tail_split": _each("tail_split", [None, "auto", (1, 2), (2, 1), (2, 2), (1, 4)]),
        "reduce": _each("reduce", ["workspace", "atomic"] if problem.c.dtype is problem.accumulator else ["workspace"]),
        "resident": _each("resident", [None, "a", "b"]),
        "preload": _each("preload", [True, False]),
        "shuffle_k": _each("shuffle_k", [False, True]),
        "static_tiling": _each("static_tiling", [False, True]),
        "used_core_num": _each("used_core_num", [None, *cores]),
        "l2_split": [{}, *passes] if workload.outgrows_l2 else [{}],
        "repack": _each("repack", [None, *ragged, "both"] if len(ragged) == 2 else [None, *ragged]),
        "scale_k": _each("scale_k", [None, *[length for length in lengths[3:] if problem.block_scaled]]),
        "handoff": handoffs if workload.epilogue else [{}],
    }


def open_axes(workload: MatmulWorkload, taken: set[str], target: Target | None) -> dict[str, list[Option]]:
    """No option sets a key that is `taken`, or one that such a key settles, or a value that `target` lacks."""
    axes, choices = {}, target.choices(workload) if target else {}
    for name, options in _open_axes(workload, target).items():
        free = [
            {key: value for key, value in option.items() if taken.isdisjoint((key, *_SETTLED_BY.get(key, ())))}
            for option in options
            if all(value in choices.get(key, (value,)) for key, value in option.items())
        ]
        axes[name] = [option for index, option in enumerate(free) if option not in free[:index]] or [{}]
    return axes
