"""The host tilers under pyasc's names. They tile for the current simulation's chip unless given a platform."""

from enum import Enum

from ascend_sim.asc.lib.host.platform import PlatformAscendC, get_ascendc_platform
from ascend_sim.matmul.api.host import BatchTiler, HostTiler, MultiCoreTiler

_DATA_TYPES = (
    "FLOAT FLOAT16 BF16 BFLOAT16 INT4 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL DOUBLE UNDEFINED"
    " HIFLOAT8 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT8_E8M0 FLOAT4_E2M1 FLOAT4_E1M2"
)
DataType = Enum("DataType", [f"DT_{name}" for name in _DATA_TYPES.split()])  # type: ignore[misc]  # mypy wants a literal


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
