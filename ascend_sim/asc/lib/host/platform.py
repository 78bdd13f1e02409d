"""The chip that a tiling is made for."""

from dataclasses import dataclass

from ascend_sim.asc.session import current_simulation
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip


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
