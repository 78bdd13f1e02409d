"""For a buffer that overflows, the values that would fit, in the schedule's own spelling."""

from ascend_sim.hardware.units import FRACTAL_ROWS, round_down, round_up
from ascend_sim.matmul import budget
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Tiling


def _either(ways: list[tuple[str, int, str]]) -> str:
    return " or ".join(f"{key} <= {value}{how}" for key, value, how in ways if value > 0) or "a smaller tile"


def for_l0(problem: Problem, tiling: Tiling, side: int, capacity: int) -> str:
    """L0A (side 0) or L0B."""
    prefix = "l0_tile " if tiling.catlass_spelling else "base_"
    name, outer, stages = prefix + "mn"[side], (tiling.base_m, tiling.base_n)[side], budget.l0_buffers(tiling)[side]
    per_row = budget.l0_block_bytes(problem, FRACTAL_ROWS, tiling.base_k) // FRACTAL_ROWS
    ways = [(name, round_down(capacity // stages // per_row, FRACTAL_ROWS), "")]
    if stages == 1:
        ways.append((name, round_down(capacity // 2 // per_row, FRACTAL_ROWS), " double-buffered"))
    per_unit = stages * budget.l0_block_bytes(problem, outer, problem.k_unit)
    return _either([*ways, (f"{prefix}k", capacity // per_unit * problem.k_unit, "")])


def _tile_side(tiling: Tiling, axis: str, most: int) -> tuple[str, int, str]:
    """The key that sets one side of the L0C tile, and its value for a side of at most `most`."""
    tile, base = getattr(tiling, f"tile_{axis}"), getattr(tiling, f"base_{axis}")
    if tiling.catlass_spelling:
        return f"l1_tile {axis}", round_down(most, base) or round_down(most, FRACTAL_ROWS), ""
    return f"base_{axis}", round_down(most * base // tile, FRACTAL_ROWS), ""


def for_l0c(tiling: Tiling, capacity: int) -> str:
    elements = capacity // budget.l0c_buffers(tiling) // budget.ACCUMULATOR_BYTES
    rows, cols = round_up(tiling.tile_m, FRACTAL_ROWS), round_up(tiling.tile_n, FRACTAL_ROWS)
    ways = [_tile_side(tiling, "n", elements // rows), _tile_side(tiling, "m", elements // cols)]
    return _either(ways) + (" or one L0C buffer" if budget.l0c_tile_bytes(tiling) <= capacity else "")


def for_table(tiling: Tiling, columns: int) -> str:
    return _either([_tile_side(tiling, "n", columns)])


def for_l1(problem: Problem, tiling: Tiling, held: int, room: int) -> str:
    """A and B hold `held` bytes, and the other holders leave them `room`."""
    if tiling.ib_share:
        return "a smaller single-core shape, since the operand that IBShare shares is held whole"
    if tiling.resident:
        return "nothing resident, or a shorter K"
    a, b = problem.a.l1_bytes(tiling.tile_m, tiling.base_k), problem.b.l1_bytes(tiling.tile_n, tiling.base_k)
    step_n = tiling.step_n if tiling.template == "special_mdl" else 1
    if tiling.catlass_spelling:
        if (k := round_down(tiling.panel_k[0] * room // max(1, held), tiling.base_k)) > 0:
            return f"l1_tile k <= {k}"
    elif tiling.template in CACHING_TEMPLATES:
        if (depth := room // (a + b)) > 0:
            return "depth_a1 <= {} and depth_b1 <= {}".format(*(min(depth, each) for each in tiling.depth))
    elif tiling.template == "nbuffer33" or tiling.step_m > 1 or tiling.step_n > step_n:
        return "a smaller step_m or step_n, or a shorter single_core_k"
    elif (step := min(room // (a + b) // 2, *tiling.step_k)) > 0:
        return f"step_ka = {step}, step_kb = {step}, depth_a1 = {2 * step} and depth_b1 = {2 * step * tiling.step_n}"
    return "smaller tiles or a smaller scale_k" if problem.block_scaled else "smaller tiles"
