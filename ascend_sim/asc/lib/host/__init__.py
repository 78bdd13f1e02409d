"""Host tiling, under pyasc's names."""

from ascend_sim.asc.adv.enums import CubeFormat, ScheduleType
from ascend_sim.asc.lib.host.enums import DataType, DequantType, MatrixMadType, MatrixTraverse
from ascend_sim.asc.lib.host.platform import PlatformAscendC, PlatformAscendCManager, get_ascendc_platform
from ascend_sim.asc.lib.host.tilers import (
    BatchMatmulTiling,
    MatmulApiTiling,
    MatmulApiTilingBase,
    MatmulConfigParams,
    MultiCoreMatmulTiling,
)
from ascend_sim.lang.tensors import TPosition
