"""The vendor's TCubeTiling, and its one reader: for pasted keys, tiling logs and the Matmul API."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from ascend_sim.inputs.schema import Count, convert, fold, lookup
from ascend_sim.matmul.batch import BatchAxes
from ascend_sim.matmul.schedule import Schedule

NEUTRAL_MX_TYPE_PARA = 0x01010101
_SCALE_FACTOR_MASK = 0x7F


@dataclass
class TCubeTiling:
    """How a product is cut over cores and into base blocks. The fields are in the vendor's order.

    `m` to `base_k` and the layout axes are in elements, `depth_*` and `step_*` in base blocks, `db_*` in buffers,
    and `trans_length` and `share_*_size` in bytes. `iterate_order` 0 goes down M first, and 1 along N first.
    """

    used_core_num: int = 0
    m: int = 0
    n: int = 0
    k_a: int = 0
    k_b: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    base_m: int = 0
    base_n: int = 0
    base_k: int = 0
    depth_a1: int = 0
    depth_b1: int = 0
    step_m: int = 0
    step_n: int = 0
    is_bias: int = 0
    trans_length: int = 0
    iterate_order: int = 0
    share_mode: int = 0
    share_l1_size: int = 0
    share_l0c_size: int = 0
    share_ub_size: int = 0
    batch_m: int = 0
    batch_n: int = 0
    single_batch_m: int = 0
    single_batch_n: int = 0
    step_k_a: int = 0
    step_k_b: int = 0
    depth_a_l1_cache_ub: int = 0
    depth_b_l1_cache_ub: int = 0
    db_l0a: int = 0
    db_l0b: int = 0
    db_l0c: int = 0
    a_layout_info_b: int = 0
    a_layout_info_s: int = 0
    a_layout_info_n: int = 0
    a_layout_info_g: int = 0
    a_layout_info_d: int = 0
    b_layout_info_b: int = 0
    b_layout_info_s: int = 0
    b_layout_info_n: int = 0
    b_layout_info_g: int = 0
    b_layout_info_d: int = 0
    c_layout_info_b: int = 0
    c_layout_info_s1: int = 0
    c_layout_info_n: int = 0
    c_layout_info_g: int = 0
    c_layout_info_s2: int = 0
    batch_num: int = 0
    mx_type_para: int = 0

    def axes(self, operand: str) -> BatchAxes:
        """Of the batch layout of "a", "b" or "c"."""
        return BatchAxes(*(int(getattr(self, name)) for name in axis_fields(operand)))

    def set_axes(self, operand: str, axes: BatchAxes) -> None:
        """The reverse of `axes`."""
        for name, size in zip(axis_fields(operand), axes):
            setattr(self, name, size)

    def schedule_keys(self) -> dict[str, int]:
        """For `read_schedule`. Hand-built tilings leave the counts that they do not use at 0, which is taken as 1."""
        sizes = {name: int(getattr(self, name)) for name in ("base_m", "base_n", "base_k", "mx_type_para")}
        counts = {name: int(value) or 1 for name, value in vars(self).items() if name in _COUNTS}
        return sizes | counts | {"iterate_order": int(self.iterate_order == 1)}


_COUNTS = ("depth_a1", "depth_b1", "step_m", "step_n", "step_k_a", "step_k_b", "db_l0a", "db_l0b", "db_l0c")
_OLDER_FIELDS = ("usedL1Size", "usedL0CSize", "usedUBSize")
TILING_FIELDS = frozenset(map(fold, (*vars(TCubeTiling()), *_OLDER_FIELDS)))
"""Folded."""
_NOT_IN_A_SCHEDULE = TILING_FIELDS - {*map(fold, Schedule.__struct_fields__)}


def axis_fields(operand: str) -> list[str]:
    return [f"{operand}_layout_info_{axis}" for axis in (("b", "s1", "n", "g", "s2") if operand == "c" else "bsngd")]


def has_outer_scale_factors(mx_type_para: int) -> bool:
    """Whether one copy of scales would cover several panels along M or N."""
    return bool(mx_type_para >> 16 & ~0x0101)


def read_schedule(keys: Mapping[str, Any], block_scaled: bool) -> Schedule:
    """The schedule that TCubeTiling's fields state, in any spelling. A schedule's other keys may be among them."""
    own = {key: value for key, value in keys.items() if fold(key) not in _NOT_IN_A_SCHEDULE}
    schedule = convert(own, Schedule, "schedule")
    packed: int = convert(lookup(keys, "mx_type_para") or 0, Count, "schedule.mx_type_para")
    applies = block_scaled and schedule.template == "mdl" and schedule.scale_k is None
    if not (applies and packed & _SCALE_FACTOR_MASK and schedule.base_k and schedule.step_ka):
        return schedule
    # One copy of an operand's scales covers its factor's worth of its own panels (asc-devkit, k_loop_mdl_mx.h).
    a = (packed & _SCALE_FACTOR_MASK) * schedule.step_ka * schedule.base_k
    b = (packed >> 8 & _SCALE_FACTOR_MASK) * (schedule.step_kb or 0) * schedule.base_k
    return replace(schedule, scale_k=(a, b) if b and b != a else a)
