"""`asc.lib.runtime`. There is one device with one stream, and a launch has finished when it returns."""

from enum import Enum

from ascend_sim.asc.runtime.config import Platform
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.errors import SimError, way_out

DeviceModuleType = Enum("DeviceModuleType", "RT_MODULE_TYPE_AICORE RT_MODULE_TYPE_VECTOR_CORE")
DeviceInfoType = Enum("DeviceInfoType", "INFO_TYPE_CORE_NUM")


class Stream:
    """Launches take one, and it has no effect."""


_STREAM = Stream()


def current_stream(device_id: int | None = None) -> Stream:
    """The device's stream."""
    return _STREAM


def create_stream(priority: int = 0) -> Stream:
    """Another stream. Launches still run one after another."""
    return Stream()


def current_platform() -> str:
    """The SoC name of the chip that launches go to."""
    return current_simulation().chip.soc


def get_soc_version() -> Platform:
    """That chip as a member of Platform."""
    if (soc := current_platform()) not in (known := [each.value for each in Platform]):
        raise SimError(f"get_soc_version: {soc} is not one of Platform's members; {way_out(soc, known)}")
    return Platform(soc)


def device_info(module_type: DeviceModuleType, info_type: DeviceInfoType, device_id: int | None = None) -> int:
    """The number of cube cores, or of vector cores."""
    chip = current_simulation().chip
    return chip.cube_cores if module_type is DeviceModuleType.RT_MODULE_TYPE_AICORE else chip.vector_cores


def set_soc_version(soc_version: object) -> None:
    """Choose the chip of later launches, as `set_platform` does."""
    current_simulation().prefer(soc_version)


def current_device() -> int:
    """Always 0."""
    return 0


def device_count() -> int:
    """Always 1."""
    return 1


def is_available() -> bool:
    """Always true."""
    return True


def synchronize(*_: object, **__: object) -> None:
    """There is nothing to wait for, select or give back."""


default_device = current_device
is_model = is_initialized = is_available
synchronize_device = set_device = reset_device = destroy_stream = use_model = use_npu = synchronize
