"""The schedule that the vendor's FusedInferAttentionScore would pick, for the keys that a scenario leaves open."""

from typing import Any

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.operators.attention.schedule import TILE, AttentionSchedule, Blocking
from ascend_sim.operators.attention.shape import AttentionShape
from ascend_sim.operators.attention.tasks import block_rows, count_tasks

SHORT_QUERY = 16
WIDEST_PACKED_HEAD = 256
BYPASS_FROM_L2_SIZES = 1.2
EVEN_ENOUGH = 0.9
"""The mean load of a core, as a share of the busiest one's."""


def hands_over_in_ub(chip: Chip) -> bool:
    return chip.has_l0c_to_ub and (Space.UB, Space.L1) in chip.routes


def _splits(shape: AttentionShape, tasks: int, cores: int, balances: bool) -> bool:
    """Only short queries that leave many cores idle. A kernel that `balances` also evens out its last round."""
    keys, per_core = max(shape.kv_lens), 256 if shape.latent else 512
    few = (tasks <= 0.4 * cores and keys >= 1024) or (tasks <= 0.8 * cores and keys >= per_core * cores)
    uneven = balances and keys >= 1024 and tasks < EVEN_ENOUGH * round_up(tasks, cores)
    return (few or uneven) and max(shape.q_lens) <= SHORT_QUERY


def _through_ub(shape: AttentionShape, chip: Chip) -> dict[str, Any]:
    flat = max(shape.q_lens) * shape.group <= TILE // 2 and max(shape.kv_lens) > TILE
    at_once = min(len(shape.kv_lens) * shape.kv_heads, chip.cube_cores) * max(shape.kv_lens) * shape.kv_head_bytes
    shares = at_once >= chip.l2_bytes / 2 and max(shape.q_lens) * shape.group > TILE
    return {
        "block_q": TILE // 2 if flat or shape.latent else TILE,
        "block_kv": 2 * TILE if flat and not shape.latent else TILE,
        "kv_stages": 3 if shape.latent else 4,
        "stack_heads": "always",
        "drain": False,
        "dealing": "snake" if shares else "ranges",
    }


def _is_packed(shape: AttentionShape) -> bool:
    """The packed kernel takes grouped heads from a serving engine, whose prompts are always causal."""
    served = shape.causal or max(shape.q_lens) == 1
    return served and shape.group > 1 and shape.head_dim == shape.v_head_dim <= WIDEST_PACKED_HEAD


def _through_gm(shape: AttentionShape) -> dict[str, Any]:
    blocks = {"block_q": TILE, "block_kv": 4 * TILE}
    if _is_packed(shape):
        packed = {"stack_heads": "short", "drain": True, "dealing": "round_robin", "kv_stages": 2, "bypass_l2": False}
        return blocks | packed
    return blocks | {
        "stack_heads": "always",
        "trim_diagonal": shape.head_dim != shape.v_head_dim,
        "drain": False,
        "dealing": "ranges",
        "pipeline_depth": 1 if shape.latent else 2,
    }


def complete(schedule: AttentionSchedule, shape: AttentionShape, chip: Chip) -> Blocking:
    given = schedule.given()
    handoff = given.get("handoff", "ub" if hands_over_in_ub(chip) else "gm")
    values = {"handoff": handoff, "pipeline_depth": 2, "kv_stages": 4, "trim_diagonal": True}
    values |= {"used_core_num": chip.cube_cores}
    values |= (_through_ub(shape, chip) if handoff == "ub" else _through_gm(shape)) | given
    block_q, stacking = values["block_q"], values["stack_heads"]
    tasks = count_tasks(shape, block_q, stacking)
    may_split = given.get("dealing", "ranges") == "ranges"
    splits = _splits(shape, tasks, values["used_core_num"], values["dealing"] == "ranges" and not shape.latent)
    if values.setdefault("split_kv", may_split and splits) and may_split:
        values["dealing"] = "ranges"
    longest = max(shape.q_lens)
    read_once = block_rows(shape, longest, block_q, stacking).count == longest * shape.group and not shape.latent
    outgrows = shape.kv_bytes > BYPASS_FROM_L2_SIZES * chip.l2_bytes
    values.setdefault("bypass_l2", read_once and outgrows and "l2_bypass" in chip.features)
    return Blocking(**values)
