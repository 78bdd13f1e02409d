"""`asc.runtime.config`."""

from enum import Enum

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.hardware.catalog import soc_names
from ascend_sim.lang.launch import KernelType as KernelType


class Backend(Enum):
    """Both are simulated."""

    Model = "Model"
    NPU = "NPU"


Platform = Enum("Platform", {soc.replace("-", "_"): soc for soc in soc_names()})  # type: ignore[misc]


def set_platform(
    backend: Backend | str, soc_version: Platform | str | None = None, device_id: int | None = None, check: bool = True
) -> None:
    """Choose the chip of later launches, unless `--chip` or `simulate` has."""
    Backend(backend)
    current_simulation().prefer(soc_version)
