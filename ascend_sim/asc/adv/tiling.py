"""TCubeTiling, and its translation to and from a schedule."""

from dataclasses import dataclass, field

from ascend_sim.asc.adv.config import MatmulConfig
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.schedule import Tiling


@dataclass
class MatmulApiStaticTiling(TCubeTiling):
    """A tiling known at compile time. It takes the place of a Matmul's config."""

    cfg: MatmulConfig = field(default_factory=MatmulConfig)


def fill(target: TCubeTiling, tiling: Tiling) -> None:
    for name in ("single_core_m", "single_core_n", "single_core_k", "base_m", "base_n", "base_k", "step_m", "step_n"):
        setattr(target, name, getattr(tiling, name))
    target.depth_a1, target.depth_b1 = tiling.depth
    target.step_k_a, target.step_k_b = tiling.step_k
    target.db_l0a, target.db_l0b = tiling.l0_stages
    target.db_l0c, target.iterate_order = tiling.l0c_stages, tiling.iterate_order
