"""What a tiling keeps in each local buffer. The rules check this, and the tile loop allocates it."""

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.matmul.problem import QUANT_WORD_BYTES, Layout, Problem
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Tiling

ACCUMULATOR_BYTES = 4
STAGING_BYTES = 16384


class L1Policy(Struct, frozen=True):
    """One input's L1 policy: a ring of buffers that panels stream through, and slots where the first ones stay."""

    name: str
    side: int
    """0 for A and its scales, 1 for B."""
    panel_k: int
    stages: int
    buffer_bytes: int
    step: int = 1
    """Neighbouring tiles that share what is kept."""
    holds: bool = False
    """One panel is all of K, so it stays for the tiles that share it."""
    pinned: int = 0
    slot_bytes: int = 0
    pinned_bytes: int = 0
    lasting: bool = False
    """What is pinned outlives a block, for as long as the same strip is asked for."""

    @property
    def l1_bytes(self) -> int:
        return self.stages * self.buffer_bytes + self.pinned_bytes


def _pinned_and_ring(depth: int, need: int, k_blocks: int) -> tuple[int, int]:
    """Norm's cache is a pinned prefix, not an LRU."""
    if depth < need:
        return (depth - 2, 2) if depth > 2 else (0, depth)
    return (0, 2) if depth == 2 and k_blocks == 1 else (depth, 0)


def _data_policy(side: int, layout: Layout, tiling: Tiling) -> L1Policy:
    name, letter = "AB"[side], "ab"[side]
    outer, step = ((tiling.tile_m, tiling.step_m), (tiling.tile_n, tiling.step_n))[side]
    panel_k, stages, k = tiling.panel_k[side], tiling.l1_stages[side], tiling.single_core_k
    if layout.placed:
        return L1Policy(
            name, side, max(k, tiling.base_k), 0, 0, 1 if (tiling.template, side) == ("special_mdl", 1) else step
        )
    if tiling.ib_share in (letter, "both") and tiling.template in CACHING_TEMPLATES:
        step = ceil_div((tiling.single_core_m, tiling.single_core_n)[side], outer)
        slots, size = step * ceil_div(k, tiling.base_k), layout.l1_bytes(outer, tiling.base_k)
        return L1Policy(name, side, tiling.base_k, 0, 0, step, False, slots, size, slots * size, lasting=True)
    if tiling.resident == letter:
        slots, size = ceil_div(k, panel_k), layout.l1_bytes(outer, min(panel_k, k))
        total = (slots - 1) * size + layout.l1_bytes(outer, k - (slots - 1) * panel_k)
        return L1Policy(name, side, panel_k, 0, 0, pinned=slots, slot_bytes=size, pinned_bytes=total, lasting=True)
    if tiling.template == "nbuffer33" and side == 0:
        size = layout.l1_bytes(outer, panel_k)
        return L1Policy(name, side, panel_k, 0, 0, step, pinned=step, slot_bytes=size, pinned_bytes=step * size)
    if tiling.template in CACHING_TEMPLATES:
        k_blocks, size = ceil_div(k, tiling.base_k), layout.l1_bytes(outer, tiling.base_k)
        pinned, ring = _pinned_and_ring(tiling.depth[side], k_blocks * step, k_blocks)
        return L1Policy(name, side, tiling.base_k, ring, size, step, False, pinned, size, pinned * size)
    if tiling.template == "special_mdl" and side == 1:
        step = 1  # its group of columns is one tile
    if tiling.catlass_spelling:
        size = step * layout.l1_bytes(outer, panel_k)
    else:
        size = step * tiling.step_k[side] * layout.l1_bytes(outer, tiling.base_k)
    return L1Policy(name, side, panel_k, stages, size, step, holds=panel_k >= k)


def l1_policies(problem: Problem, tiling: Tiling) -> list[L1Policy]:
    """One for each of `problem.inputs`."""
    found = [_data_policy(side, layout, tiling) for side, layout in enumerate(problem.inputs[:2])]
    for side, layout in enumerate(problem.inputs[2:]):
        if not layout.scales:
            found.append(replace(_data_policy(1, layout, tiling), name="index of B"))
        elif layout.placed:
            found.append(L1Policy(f"{'AB'[side]} scales", side, max(tiling.single_core_k, tiling.base_k), 0, 0))
        else:
            scale_k = tiling.scale_panel_k[side]
            size = layout.l1_bytes((tiling.tile_m, tiling.tile_n)[side], scale_k)
            found.append(L1Policy(f"{'AB'[side]} scales", side, scale_k, min(2, tiling.l1_stages[side]), size))
    return found


def bias_bytes(problem: Problem, tiling: Tiling) -> int:
    return round_up(problem.bias.bytes_of(tiling.tile_n), BLOCK_BYTES) if problem.bias else 0


def word_bytes(problem: Problem, tiling: Tiling) -> int:
    return tiling.tile_n * QUANT_WORD_BYTES if problem.quant == "per_column" else 0


def staging_bytes(tiling: Tiling) -> int:
    """One of the two buffers in UB that C leaves through, on a chip with no Fixpipe."""
    return max(STAGING_BYTES, FRACTAL_ROWS * round_up(tiling.base_n, UINT8.c0) * ACCUMULATOR_BYTES)


def ub_bytes(problem: Problem, tiling: Tiling, chip: Chip) -> int:
    if chip.has_fixpipe:
        return 0
    return 2 * staging_bytes(tiling) + bias_bytes(problem, tiling) + word_bytes(problem, tiling)


def l1_holders(problem: Problem, tiling: Tiling, chip: Chip) -> dict[str, int]:
    holders = {policy.name: policy.l1_bytes for policy in l1_policies(problem, tiling)}
    if chip.has_fixpipe:  # otherwise these go through UB
        holders |= {"bias": bias_bytes(problem, tiling), "quant parameters": word_bytes(problem, tiling)}
    return {name: size for name, size in holders.items() if size}


def l0_block_bytes(problem: Problem, outer: int, base_k: int) -> int:
    return problem.a.dtype.bytes_of(round_up(outer, FRACTAL_ROWS) * round_up(base_k, problem.k_unit))


def l0_buffers(tiling: Tiling) -> tuple[int, int]:
    """The Matmul API keeps A and B in one slot, so it double-buffers both or neither."""
    if tiling.template == "block":
        return tiling.l0_stages
    return min(tiling.l0_stages), min(tiling.l0_stages)


def l0c_buffers(tiling: Tiling) -> int:
    return 1 if tiling.unit_flag else tiling.l0c_stages


def accumulator_bytes(tiling: Tiling) -> int:
    return round_up(tiling.base_m, FRACTAL_ROWS) * round_up(tiling.base_n, FRACTAL_ROWS) * ACCUMULATOR_BYTES


def l0c_tile_bytes(tiling: Tiling) -> int:
    parts = ceil_div(tiling.tile_m, tiling.base_m) * ceil_div(tiling.tile_n, tiling.base_n)
    return parts * accumulator_bytes(tiling)
