"""The chip that a tiling is made for."""

from dataclasses import dataclass

from ascend_sim.asc.session import current_simulation
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip


@dataclass(frozen=True)
class PlatformAscendC:
    chip: Chip

    def get_core_num_aic(self) -> int:
        return self.chip.cube_cores

    def get_core_num_aiv(self) -> int:
        return self.chip.vector_cores


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        return PlatformAscendC(load_chip(soc_version) if soc_version else current_simulation().chip)


def get_ascendc_platform() -> PlatformAscendC:
    return PlatformAscendCManager.get_instance()
