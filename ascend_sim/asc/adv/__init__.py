"""The high-level Matmul API, under pyasc's names."""

from ascend_sim.asc.adv.config import (
    MatmulBatchParams,
    MatmulConfig,
    MatmulFuncParams,
    MatmulQuantParams,
    MatmulShapeParams,
    get_basic_config,
    get_ib_share_norm_config,
    get_mdl_config,
    get_mm_config,
    get_normal_config,
    get_special_basic_config,
    get_special_mdl_config,
)
from ascend_sim.asc.adv.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    IterateMode,
    IterateOrder,
    LayoutMode,
    MatmulConfigMode,
    MatmulPolicy,
    ScheduleType,
)
from ascend_sim.asc.adv.matmul import Matmul, register_matmul
from ascend_sim.asc.adv.planner import get_matmul_api_tiling
from ascend_sim.asc.adv.tiling import MatmulApiStaticTiling, TCubeTiling
from ascend_sim.asc.adv.types import MatmulType
