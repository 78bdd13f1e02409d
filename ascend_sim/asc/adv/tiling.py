"""Static tilings, for the chip of the current simulation."""

from ascend_sim.asc.session import current_simulation
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from ascend_sim.matmul.api.tiler import static_tiling


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType | int | None = None,
    b_type: MatmulType | None = None,
    c_type: MatmulType | None = None,
    bias_type: MatmulType | None = None,
    l1_size: MatmulType | int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling for a config's shapes, in `l1_size` bytes of L1. That size may also come before the types."""
    given, chip = (a_type, b_type, c_type, bias_type, l1_size), current_simulation().chip
    l1_bytes = next((each for each in given if isinstance(each, int) and each > 0), chip.l1_bytes)
    return static_tiling(chip, mm_cfg, [each for each in given if isinstance(each, MatmulType)], l1_bytes)
