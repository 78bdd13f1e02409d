"""What one vector instruction costs: its repeats, its bank conflicts and its latency."""

from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import REPEAT_BYTES, Space, ceil_div, round_up
from ascend_sim.isa.instructions import Vector
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.timing.banks import bank_cycles, blocks_of

_ELSE_AS = {"block_reduce": "reduce", "pair_reduce": "reduce"}
"""For a chip file that has one rate for all reductions."""


class VectorCycles(NamedTuple):
    occupancy: float
    latency: float
    conflicts: float = 0
    """The part of `occupancy` that other addresses or strides could save."""


def _repeats(vector: Vector) -> tuple[int, int]:
    """And the bits of the widest type, which decides what a repeat holds."""
    op, views = VECTOR_OPS[vector.op], (vector.dst, *vector.sources)
    if "src_offsets" in op.operands:  # of the tensor that offsets point into, only the chosen elements move
        views = vector.dst, *vector.sources[1:]
    elif op.keeps_rest and "lists" not in op.operands:
        views = vector.sources
    bits = max(view.dtype.bits for view in views)
    if vector.repeats:  # in counter mode a copy's rows may be longer than a repeat
        return vector.repeats * (ceil_div(vector.dst.cols * bits, 8 * REPEAT_BYTES) if op.name == "copy" else 1), bits
    sizes = (view.rows * round_up(view.cols * bits // 8 or 1, BLOCK_BYTES) for view in views)
    return ceil_div(max(sizes), REPEAT_BYTES), bits


def _rate(table: dict[str, float], cost: str, bits: int) -> float:
    for name in cost, _ELSE_AS.get(cost):
        if (each := table.get(f"{name}_{bits}", table.get(name or ""))) is not None:
            return each
    return table["default"]


def _bank_waits(vector: Vector, chip: Chip, repeats: int, bits: int, each: float) -> tuple[float, float]:
    """The cycles that banks add to the arithmetic, and those of them that no layout would have."""
    op, banks = VECTOR_OPS[vector.op], chip.ub_banks
    if banks is None or op.moves_lanes or vector.dst.space is not Space.UB:
        return 0, 0
    sources = frozenset(filter(None, [blocks_of(view, bits, vector.repeats > 0) for view in vector.sources]))
    dst = None if op.reduction else blocks_of(vector.dst, bits, vector.repeats > 0)
    cycles, paced = bank_cycles(sources, dst, repeats, banks), max(each, 1)
    read, written = sum(source.each_repeat for source in sources), dst.each_repeat if dst else 0
    least = max(
        ceil_div(read, banks.groups * banks.reads_per_group), (read + written) / (banks.groups * banks.banks_per_group)
    )
    return max(0, cycles - repeats * paced), max(0, cycles - repeats * max(paced, least))


def _later_passes(vector: Vector, chip: Chip, repeats: int, bits: int) -> list[int]:
    """A reduction of a whole tensor leaves a result for each repeat, and goes over those until one is left."""
    sums = vector.op == "reduce_sum"
    in_register = sums and not vector.repeats and "sums_in_register" in chip.vector_quirks
    passes = []
    while repeats > 1 and "reduces_in_scratch" in chip.vector_quirks and not in_register:
        passes.append(repeats := ceil_div(repeats * (1 if sums else 2) * bits, 8 * REPEAT_BYTES))
    return passes


def vector_cost(vector: Vector, chip: Chip) -> VectorCycles:
    op = VECTOR_OPS[vector.op]
    if op.name == "claim" or (vector.dst.space is Space.REGISTERS and (op.reduction or op.moves_lanes)):
        return VectorCycles(0, 0)  # it is part of another instruction, which pays for it
    repeats, bits = _repeats(vector)
    latency = chip.vector_latency_cycles + chip.vector_extra_latency_cycles.get(op.cost, 0)
    if vector.in_registers and chip.register_cycles_per_repeat:
        return VectorCycles(repeats * _rate(chip.register_cycles_per_repeat, op.cost, bits), latency)
    each = _rate(chip.vector_cycles_per_repeat, op.cost, bits)
    waits, conflicts = _bank_waits(vector, chip, repeats, bits, each)
    occupancy = chip.vector_setup_cycles + repeats * each + waits
    if op.reduction and op.reduction.group == "all":
        later = _later_passes(vector, chip, repeats, bits)
        occupancy += len(later) * (latency + chip.vector_setup_cycles) + sum(later) * each
    return VectorCycles(occupancy, latency, conflicts)


def bank_conflict_cycles(vector: Vector, chip: Chip) -> float:
    """The cycles that an instruction loses to UB bank conflicts, which other addresses or strides would save."""
    return vector_cost(vector, chip).conflicts


def call_cycles(vector: Vector, chip: Chip) -> float:
    """Scalar's work to set a call's mask and strides. A loop over registers is one call for all of its steps."""
    part_of_another = vector.op in ("claim", "scratch") or (vector.in_registers and chip.register_cycles_per_repeat)
    return 0 if part_of_another else chip.vector_call_cycles
