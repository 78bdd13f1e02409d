"""`asc.runtime.config`."""

from enum import Enum

from ascend_sim.asc.session import current_simulation
from ascend_sim.hardware.catalog import soc_names


class Backend(Enum):
    """Both are simulated."""

    Model = "Model"
    NPU = "NPU"


Platform = Enum("Platform", {soc.replace("-", "_"): soc for soc in soc_names()})  # type: ignore[misc]


class KernelType(Enum):
    AIV_ONLY = 0
    AIC_ONLY = 1
    MIX_AIV_HARD_SYNC = 2
    MIX_AIC_HARD_SYNC = 3
    MIX_AIV_1_0 = 4
    MIX_AIC_1_0 = 5
    MIX_AIC_1_1 = 6
    MIX_AIC_1_2 = 7


def set_platform(
    backend: Backend | str, soc_version: Platform | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Choose the chip of later launches, unless `--chip` or `simulate` has."""
    Backend(backend)
    current_simulation().prefer(getattr(soc_version, "value", soc_version))
