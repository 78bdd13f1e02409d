"""Host tiling, under pyasc's names."""

from ascend_sim.asc.lib.host.platform import PlatformAscendC, PlatformAscendCManager, get_ascendc_platform
from ascend_sim.asc.lib.host.tilers import (
    BatchMatmulTiling,
    DataType,
    MatmulApiTiling,
    MatmulApiTilingBase,
    MultiCoreMatmulTiling,
)
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.enums import CubeFormat, DequantType, MatrixMadType, MatrixTraverse, ScheduleType
from ascend_sim.matmul.api.host import MatmulConfigParams
