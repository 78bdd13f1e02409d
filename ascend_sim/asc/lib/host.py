"""Host tiling, under pyasc's names. It is for the current simulation's chip unless it is given a platform."""

from dataclasses import dataclass
from enum import Enum

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.enums import CubeFormat, DequantType, MatrixMadType, MatrixTraverse, ScheduleType
from ascend_sim.matmul.api.host import BatchTiler, HostTiler, MatmulConfigParams, MultiCoreTiler

__all__ = [
    "BatchMatmulTiling", "CubeFormat", "DataType", "DequantType", "MatmulApiTiling", "MatmulApiTilingBase",
    "MatmulConfigParams", "MatrixMadType", "MatrixTraverse", "MultiCoreMatmulTiling", "PlatformAscendC",
    "PlatformAscendCManager", "ScheduleType", "TPosition", "get_ascendc_platform",
]  # fmt: skip

DataType = Enum(
    "DataType",
    "DT_FLOAT DT_FLOAT16 DT_BF16 DT_BFLOAT16 DT_INT4 DT_INT8 DT_INT16 DT_INT32 DT_INT64 DT_UINT8 DT_UINT16 DT_UINT32"
    " DT_UINT64 DT_BOOL DT_DOUBLE DT_UNDEFINED DT_HIFLOAT8 DT_FLOAT8_E4M3FN DT_FLOAT8_E5M2 DT_FLOAT8_E8M0"
    " DT_FLOAT4_E2M1 DT_FLOAT4_E1M2",
)


@dataclass(frozen=True)
class PlatformAscendC:
    """A chip, as host code asks about it."""

    chip: Chip

    def get_core_num_aic(self) -> int:
        """The number of cube cores."""
        return self.chip.cube_cores

    def get_core_num_aiv(self) -> int:
        """The number of vector cores."""
        return self.chip.vector_cores


class PlatformAscendCManager:
    """Hands out platforms."""

    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The named SoC, or else the current simulation's chip."""
        return PlatformAscendC(load_chip(soc_version) if soc_version else current_simulation().chip)


def get_ascendc_platform() -> PlatformAscendC:
    """The current simulation's chip."""
    return PlatformAscendCManager.get_instance()


class MatmulApiTilingBase(HostTiler):
    """The calls that every tiler has."""

    def __init__(self, platform: PlatformAscendC | None = None) -> None:
        super().__init__((platform or get_ascendc_platform()).chip)


class MatmulApiTiling(MatmulApiTilingBase):
    """Tiles a product for one core."""


class BatchMatmulTiling(MatmulApiTilingBase, BatchTiler):
    """Tiles one matrix of a batch."""


class MultiCoreMatmulTiling(MatmulApiTilingBase, MultiCoreTiler):
    """Cuts a product over the cores of `set_dim`, and tiles one core's share."""
