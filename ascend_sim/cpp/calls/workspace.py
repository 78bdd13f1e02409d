"""What cores.h and launch.h call about the workspace."""

from ascend_sim.asc.system import SYSTEM_WORKSPACE_BYTES, get_sys_workspace, offer_sys_workspace, set_sys_workspace
from ascend_sim.lang.tensors import GlobalAddress

__all__ = ["get_sys_workspace", "get_user_workspace", "offer_sys_workspace", "set_sys_workspace"]


def get_user_workspace(_: object) -> GlobalAddress:
    """What follows the system's part. The vendor's also ignores the pointer that it is given."""
    return GlobalAddress(get_sys_workspace().address + SYSTEM_WORKSPACE_BYTES)
