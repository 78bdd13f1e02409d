"""TCubeTiling, and its translation to and from a schedule."""

from dataclasses import dataclass, field

from ascend_sim.asc.adv.config import MatmulConfig
from ascend_sim.matmul.batch import Axes
from ascend_sim.matmul.schedule import Schedule, Tiling

SCALE_FACTOR_MASK = 0x7F


@dataclass
class TCubeTiling:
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


@dataclass
class MatmulApiStaticTiling(TCubeTiling):
    """A tiling known at compile time. It takes the place of a Matmul's config."""

    cfg: MatmulConfig = field(default_factory=MatmulConfig)


def _axis_fields(operand: str) -> list[str]:
    return [f"{operand}_layout_info_{axis}" for axis in (("b", "s1", "n", "g", "s2") if operand == "c" else "bsngd")]


def axes_of(tiling: TCubeTiling, operand: str) -> Axes:
    return Axes(*(int(getattr(tiling, name)) for name in _axis_fields(operand)))


def set_axes(tiling: TCubeTiling, operand: str, axes: Axes) -> None:
    for name, size in zip(_axis_fields(operand), axes):
        setattr(tiling, name, size)


def schedule_of(tiling: TCubeTiling, block_scaled: bool) -> Schedule:
    """Hand-built tilings leave the counts that they do not use at 0, which is taken as 1."""
    step_ka, step_kb = int(tiling.step_k_a) or 1, int(tiling.step_k_b) or 1
    factors = (tiling.mx_type_para & SCALE_FACTOR_MASK, tiling.mx_type_para >> 8 & SCALE_FACTOR_MASK)
    scale_k = int(tiling.base_k * min(factors[0] * step_ka, factors[1] * step_kb))
    return Schedule(
        used_core_num=1,
        base_m=int(tiling.base_m),
        base_n=int(tiling.base_n),
        base_k=int(tiling.base_k),
        depth_a1=int(tiling.depth_a1) or 1,
        depth_b1=int(tiling.depth_b1) or 1,
        step_m=int(tiling.step_m) or 1,
        step_n=int(tiling.step_n) or 1,
        step_ka=step_ka,
        step_kb=step_kb,
        db_l0a=int(tiling.db_l0a) or 1,
        db_l0b=int(tiling.db_l0b) or 1,
        db_l0c=int(tiling.db_l0c) or 1,
        iterate_order=1 if tiling.iterate_order == 1 else 0,
        scale_k=scale_k if block_scaled and scale_k else None,
    )


def fill(target: TCubeTiling, tiling: Tiling) -> None:
    for name in ("single_core_m", "single_core_n", "single_core_k", "base_m", "base_n", "base_k", "step_m", "step_n"):
        setattr(target, name, getattr(tiling, name))
    target.depth_a1, target.depth_b1 = tiling.depth
    target.step_k_a, target.step_k_b = tiling.step_k
    target.db_l0a, target.db_l0b = tiling.l0_stages
    target.db_l0c, target.iterate_order = tiling.l0c_stages, tiling.iterate_order
