"""A scenario resolved: its schedule completed and checked against the chip."""

from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor
from ascend_sim.operators.attention.buffers import LocalBuffers, fit_buffers
from ascend_sim.operators.attention.library import complete, hands_over_in_ub
from ascend_sim.operators.attention.scenario import AttentionScenario
from ascend_sim.operators.attention.schedule import TILE, AttentionSchedule, Blocking
from ascend_sim.operators.attention.shape import AttentionShape
from ascend_sim.operators.attention.tasks import count_tasks

MAX_TASKS, MAX_STEPS, MAX_STEPPED_STEPS = 500_000, 10_000_000, 250_000


class AttentionPlan(NamedTuple):
    chip: Chip
    shape: AttentionShape
    blocking: Blocking
    buffers: LocalBuffers
    warm: tuple[str, ...]
    """The inputs that start in L2."""

    @property
    def part_elements(self) -> int:
        """A part's O, and after it the logarithm of each row's sum."""
        return self.blocking.block_q * (self.buffers.width + 1)

    def rows_of_o(self, tensor: Tensor, first: int, rows: int) -> View:
        return (tensor + first * self.buffers.width).nd(rows, self.shape.v_head_dim, self.buffers.width)

    def logarithms(self, part: Tensor, first: int, parts: int, rows: int) -> View:
        """Those of some rows, with a row for each of some consecutive parts."""
        return (part + (self.blocking.block_q * self.buffers.width + first)).nd(parts, rows, self.part_elements)

    def p_address(self, number: int) -> int:
        """In L1, where vector cores write P there themselves."""
        return number % self.blocking.slots * self.buffers.p_bytes

    def ub_pitch(self, keys: int) -> int:
        """Of S and P."""
        return round_up(keys, self.shape.dtype.c0)


def _runs_attention(chip: Chip) -> bool:
    return "cross_core_flags" in chip.features and chip.has_fixpipe and not chip.coupled


def _check_schedule(blocking: Blocking, chip: Chip) -> None:
    if blocking.handoff == "ub" and not hands_over_in_ub(chip):
        hint = families_where(hands_over_in_ub)
        raise SimError(f"schedule.handoff: {chip.soc} has no paths between its cores' buffers; use gm ({hint})")
    if blocking.block_kv > TILE and blocking.block_kv % TILE:
        raise SimError(f"schedule.block_kv: {blocking.block_kv} is above {TILE} and no multiple of it; round it to one")
    if blocking.used_core_num > chip.cube_cores:
        cores = f"{blocking.used_core_num} is more than the {chip.cube_cores} cube cores of {chip.soc}"
        raise SimError(f"schedule.used_core_num: {cores}; lower it")
    if blocking.split_kv and blocking.dealing != "ranges":
        raise SimError(f"schedule.split_kv: dealing: {blocking.dealing} deals whole tasks; use dealing: ranges")
    if blocking.bypass_l2 and "l2_bypass" not in chip.features:
        raise SimError(f"schedule.bypass_l2: {chip.soc} cannot bypass L2; leave it out")


def _check_size(shape: AttentionShape, blocking: Blocking, stepped: bool) -> None:
    tasks = count_tasks(shape, blocking.block_q, blocking.stack_heads)
    seen = sum(q * (kv - q // 2 * shape.causal) for q, kv in zip(shape.q_lens, shape.kv_lens)) // sum(shape.q_lens)
    steps = tasks * ceil_div(seen, blocking.block_kv)
    way_out = "use fewer sequences or heads, or larger blocks"
    for count, what, limit, way in (
        (tasks, "tasks", MAX_TASKS, way_out),
        (steps, "steps", MAX_STEPS, way_out),
        (steps * stepped, "steps", MAX_STEPPED_STEPS, f"time it without --exact, --check or inputs, or {way_out}"),
    ):
        if count > limit:
            raise SimError(f"attention: about {count:,} {what} are past the limit of {limit:,}; {way}")


def _fitted(schedule: AttentionSchedule, shape: AttentionShape, chip: Chip) -> tuple[Blocking, LocalBuffers]:
    """A `block_q` that was left open is halved until the buffers fit."""
    blocking = complete(schedule, shape, chip)
    _check_schedule(blocking, chip)
    while not schedule.block_q and blocking.block_q > FRACTAL_ROWS:
        with suppress(SimError):
            return blocking, fit_buffers(shape, blocking, chip)
        blocking = complete(replace(schedule, block_q=blocking.block_q // 2), shape, chip)
    return blocking, fit_buffers(shape, blocking, chip)


def make_plan(scenario: AttentionScenario, stepped: bool = False) -> AttentionPlan:
    chip, shape = scenario.chip, scenario.shape
    if not _runs_attention(chip):
        raise SimError(
            f"op: attention needs cube and vector cores that signal each other, which {chip.soc} lacks;"
            f" {families_where(_runs_attention)}"
        )
    if shape.dtype.name not in chip.macs_per_cycle:
        raise SimError(f"dtype: the cube of {chip.soc} has no {shape.dtype}; use float16")
    given = scenario.schedule if isinstance(scenario.schedule, AttentionSchedule) else AttentionSchedule()
    blocking, buffers = _fitted(given, shape, chip)
    _check_size(shape, blocking, stepped)
    # Of keys and values that outgrow L2 it is left with the last, and reading the first evicts those.
    held = ("q", "k", "v", "mask") if shape.kv_bytes <= chip.l2_bytes else ("q", "mask")
    warm = tuple(name for name in held if scenario.is_warm(first=name == "q"))
    return AttentionPlan(chip, shape, blocking, buffers, warm)
