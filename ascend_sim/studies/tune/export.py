"""The winner as the Matmul API or CATLASS can run it. Neither has every option, so each form is timed again."""

from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.operators.matmul.plan import make_plan
from ascend_sim.studies.tune.outcome import Trial
from ascend_sim.studies.tune.search import Timed, pinned, time_scenario
from ascend_sim.studies.tune.space import scheduled

_TILE_KEYS = (
    "base_m", "base_n", "base_k", "depth_a1", "depth_b1", "step_m", "step_n", "step_ka", "step_kb", "db_l0a", "db_l0b",
    "db_l0c", "l1_tile", "l0_tile", "l1a_stages", "l1b_stages", "l0a_stages", "l0b_stages", "l0c_stages",
)  # fmt: skip


def _timed(winner: Trial, values: dict[str, Any], target: str) -> Trial:
    rest = {key: value for key, value in winner.schedule.items() if key not in _TILE_KEYS}
    values = {key: tuple(value) if isinstance(value, list) else value for key, value in (rest | values).items()}
    try:
        plan = make_plan(scheduled(winner.scenario, values))
    except SimError as error:
        raise SimError(f"the winner has no {target} form; search again with that template fixed ({error})") from None
    timed = time_scenario(plan.scenario, winner.exact)
    if not isinstance(timed, Timed):
        raise SimError(f"the winner's {target} form breaks {timed}; search again with that template fixed")
    return Trial(pinned(plan), plan.tiling, *timed)


def as_matmul_api(winner: Trial) -> Trial:
    """A hand-written loop becomes the MDL template, with at most two buffers at each level."""
    tiling = winner.tiling
    if tiling.template != "block" and not tiling.catlass_spelling:
        return winner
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
    return _timed(winner, values, "TCubeTiling")


def as_catlass(winner: Trial) -> Trial:
    """One L1 tile a block, whose K is the shorter of the two panels."""
    tiling = winner.tiling
    if tiling.template == "block" and tiling.catlass_spelling:
        return winner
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
    return _timed(winner, values, "CATLASS")
