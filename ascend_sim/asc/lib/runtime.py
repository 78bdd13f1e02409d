"""`asc.lib.runtime`. There is one device with one stream, and a launch has finished when it returns."""

from ascend_sim.asc.session import current_simulation


class Stream:
    pass


_STREAM = Stream()


def current_stream(device_id: int | None = None) -> Stream:
    return _STREAM


def create_stream(priority: int = 0) -> Stream:
    return Stream()


def current_platform() -> str:
    return current_simulation().chip.soc


def set_soc_version(soc_version: object) -> None:
    current_simulation().prefer(getattr(soc_version, "value", soc_version))


def current_device() -> int:
    return 0


def device_count() -> int:
    return 1


def is_available() -> bool:
    return True


def synchronize(*_: object, **__: object) -> None:
    """There is nothing to wait for, select or give back."""


default_device = current_device
is_model = is_initialized = is_available
synchronize_device = set_device = reset_device = destroy_stream = use_model = use_npu = synchronize
