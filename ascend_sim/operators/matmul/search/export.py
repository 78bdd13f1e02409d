"""A tiling as the Matmul API or CATLASS can run it. Neither has every option, so each form has to be timed again."""

from typing import Any

from ascend_sim.hardware.units import ceil_div
from ascend_sim.inputs.schema import convert
from ascend_sim.matmul.schedule import Schedule, Tiling

_TILE_KEYS = (
    "base_m", "base_n", "base_k", "depth_a1", "depth_b1", "step_m", "step_n", "step_ka", "step_kb", "db_l0a", "db_l0b",
    "db_l0c", "l1_tile", "l0_tile", "l1a_stages", "l1b_stages", "l0a_stages", "l0b_stages", "l0c_stages",
)  # fmt: skip


def _with_tiles(tiling: Tiling, values: dict[str, Any]) -> Schedule:
    rest = {key: value for key, value in tiling.as_mapping().items() if key not in _TILE_KEYS}
    return convert(rest | values, Schedule, "schedule")


def as_matmul_api(tiling: Tiling) -> Schedule | None:
    """A hand-written loop becomes the MDL template, with at most two buffers at each level. None if it fits."""
    if tiling.template != "block" and not tiling.catlass_spelling:
        return None
    values: dict[str, Any] = {"template": "mdl" if tiling.template == "block" else tiling.template}
    values |= {"base_m": tiling.base_m, "base_n": tiling.base_n, "base_k": tiling.base_k}
    values |= {"step_m": tiling.step_m, "step_n": tiling.step_n, "db_l0c": min(2, tiling.l0c_stages)}
    steps = list(tiling.step_k)
    fewer, more = sorted(ceil_div(tiling.single_core_k, step * tiling.base_k) for step in steps)
    if more % fewer:  # MDL needs one count of panels to divide the other
        steps = [min(steps)] * 2
    for side, (letter, step) in enumerate(zip("ab", (tiling.step_m, tiling.step_n))):
        values[f"step_k{letter}"] = steps[side]
        values[f"depth_{letter}1"] = step * steps[side] * min(2, tiling.l1_stages[side])
        values[f"db_l0{letter}"] = min(2, tiling.l0_stages[side])
    return _with_tiles(tiling, values)


def as_catlass(tiling: Tiling) -> Schedule | None:
    """One L1 tile a block, whose K is the shorter of the two panels. None if it is in that form."""
    if tiling.template == "block" and tiling.catlass_spelling:
        return None
    panel_k = min(panel for letter, panel in zip("ab", tiling.panel_k) if letter != tiling.resident)
    values = {
        "template": "block",
        "single_core_m": tiling.tile_m,
        "single_core_n": tiling.tile_n,
        "l1_tile": (tiling.tile_m, tiling.tile_n, panel_k),
        "l0_tile": (tiling.base_m, tiling.base_n, tiling.base_k),
        "l0c_stages": 1 if tiling.unit_flag else tiling.l0c_stages,
    }
    for side, letter in enumerate("ab"):
        values |= {f"l1{letter}_stages": tiling.l1_stages[side], f"l0{letter}_stages": tiling.l0_stages[side]}
    return _with_tiles(tiling, values)
