"""What a schedule keeps in L1 and UB. Where memory is short it takes fewer buffers, or goes through global memory."""

from itertools import product

from msgspec import Struct

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.operators.attention.schedule import TILE, Blocking
from ascend_sim.operators.attention.shape import AttentionShape

PIECE = 8192
"""The float32 values that a vector core takes at a time."""
PIECE_BYTES = FLOAT32.bytes_of(PIECE)
UB_SLOTS = 2
STATISTICS = 3
"""A row's maximum, its sum, and what its earlier O shrinks by."""


class LocalBuffers(Struct, frozen=True):
    share: int
    """The most rows of a task on one vector core, in whole blocks of float32."""
    width: int
    """Of a row of O, padded."""
    q_bytes: int
    p_bytes: int
    q_stages: int
    p_stages: int
    o_slots: int
    """In UB, where Fixpipe writes each step's O. With none, it goes through global memory."""
    spills: bool
    """The running O lies in global memory between steps."""


def _refuse(space: str, needs: int, has: int, chip: Chip, way_out: str) -> SimError:
    return SimError(f"schedule: {space} needs {needs:,} B of {has:,} on {chip.soc}; {way_out}")


def _l1_stages(blocking: Blocking, chip: Chip, q_bytes: int, p_bytes: int, tile_bytes: int) -> tuple[int, int]:
    room, for_p = chip.l1_bytes - chip.l1_reserved_bytes, [blocking.slots] if blocking.handoff == "ub" else [2, 1]
    for p_stages, q_stages in product(for_p, (2, 1)):
        if (needs := q_stages * q_bytes + p_stages * p_bytes + blocking.kv_stages * tile_bytes) <= room:
            return q_stages, p_stages
    raise _refuse("L1", needs, room, chip, "lower block_q, block_kv, kv_stages or pipeline_depth")


def _ub_use(blocking: Blocking, chip: Chip, share: int, width: int) -> tuple[int, bool]:
    room, local = chip.ub_bytes - chip.ub_scratch_bytes, blocking.handoff == "ub"
    o_bytes = FLOAT32.bytes_of(share * width)
    # Two halves of a piece on the way out, a piece of scratch, and a piece's mask.
    fixed = 2 * PIECE_BYTES + PIECE + FLOAT32.bytes_of(STATISTICS * blocking.slots * share)
    fixed += UB_SLOTS * FLOAT32.bytes_of(share * blocking.block_kv) if local else 0
    for o_slots, spills in [(UB_SLOTS, False), (1, False)] * local + [(0, False), (0, True)]:
        needs = fixed + (o_slots * o_bytes or 2 * PIECE_BYTES) + (0 if spills else o_bytes)
        if needs <= room:
            return o_slots, spills
    raise _refuse(
        "UB", needs, room, chip, "lower block_q or block_kv, or use handoff: gm" if local else "lower block_q"
    )


def _check_l0(rows: int, size_bytes: int, chip: Chip) -> None:
    """Each has two buffers. `size_bytes` is that of an element."""
    tiles = {Space.L0A: rows * size_bytes, Space.L0B: TILE * size_bytes, Space.L0C: FLOAT32.bytes_of(rows)}
    for space, row_bytes in tiles.items():
        if (needs := 2 * TILE * row_bytes) > chip.capacity(space):
            way_out = (
                "attention takes no smaller tile of K and V, so use a larger L0B"
                if space is Space.L0B
                else "lower block_q"
            )
            raise _refuse(space.upper(), needs, chip.capacity(space), chip, way_out)


def fit_buffers(shape: AttentionShape, blocking: Blocking, chip: Chip) -> LocalBuffers:
    size, rows = shape.dtype.bytes_of, blocking.block_q
    q_bytes, p_bytes = size(rows * round_up(shape.head_dim, FRACTAL_ROWS)), size(rows * blocking.block_kv)
    share = round_up(ceil_div(rows, chip.vectors_per_cube), FLOAT32.c0)
    width = round_up(shape.v_head_dim, shape.dtype.c0)
    _check_l0(rows, size(1), chip)
    stages = _l1_stages(blocking, chip, q_bytes, p_bytes, size(TILE * TILE))
    return LocalBuffers(share, width, q_bytes, p_bytes, *stages, *_ub_use(blocking, chip, share, width))
