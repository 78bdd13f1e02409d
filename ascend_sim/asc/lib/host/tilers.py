"""The host tilers under pyasc's names. They tile for the current simulation's chip unless given a platform."""

from enum import Enum

from ascend_sim.asc.lib.host.platform import PlatformAscendC, get_ascendc_platform
from ascend_sim.matmul.api.host import BatchTiler, HostTiler, MultiCoreTiler

DataType = Enum(
    "DataType",
    "DT_FLOAT DT_FLOAT16 DT_BF16 DT_BFLOAT16 DT_INT4 DT_INT8 DT_INT16 DT_INT32 DT_INT64 DT_UINT8 DT_UINT16 DT_UINT32"
    " DT_UINT64 DT_BOOL DT_DOUBLE DT_UNDEFINED DT_HIFLOAT8 DT_FLOAT8_E4M3FN DT_FLOAT8_E5M2 DT_FLOAT8_E8M0"
    " DT_FLOAT4_E2M1 DT_FLOAT4_E1M2",
)


class MatmulApiTilingBase(HostTiler):
    """The calls that every tiler has."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        super().__init__((platform or get_ascendc_platform()).chip)


class MatmulApiTiling(MatmulApiTilingBase):
    """Tiles a product for one core."""


class BatchMatmulTiling(MatmulApiTilingBase, BatchTiler):
    """Tiles one matrix of a batch."""


class MultiCoreMatmulTiling(MatmulApiTilingBase, MultiCoreTiler):
    """Cuts a product over cores, all the cube cores by default, and tiles one core's share."""
