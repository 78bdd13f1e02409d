"""Calls about the core and its surroundings: its block, barriers and the workspace."""

from dataclasses import dataclass
from typing import cast

from ascend_sim.asc.arithmetic import Int32
from ascend_sim.hardware.dtypes import BLOCK_BYTES, INT64, UINT8
from ascend_sim.lang import blocks, cross_core
from ascend_sim.lang.faults import fault
from ascend_sim.lang.memory_sync import soft_sync_all
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import GlobalAddress, Tensor
from ascend_sim.lang.typed_numbers import typed

__all__ = [
    "get_block_idx", "get_block_num", "get_data_block_size_in_bytes", "get_hccl_context", "get_sub_block_idx",
    "get_sub_block_num", "get_sys_workspace", "get_task_ratio", "init_soc_state", "metrics_prof_start",
    "metrics_prof_stop", "set_hccl_context", "set_sys_workspace", "sync_all",
]  # fmt: skip

SYSTEM_WORKSPACE_BYTES = 16 << 20
_WORKSPACE = "system workspace"


class _Contexts(dict[int, GlobalAddress]):
    """A block's, for communication between chips."""


@dataclass
class _Workspace:
    address: GlobalAddress | None = None
    named: bool = False


def get_block_idx() -> int:
    """This block's number, from 0. The vector cores of a MIX kernel count on through all their cube cores."""
    return cast(int, Int32(blocks.get_block_idx()))


def get_block_num() -> int:
    """The number of blocks that the kernel was launched with."""
    return cast(int, Int32(blocks.get_block_num()))


def get_sub_block_idx() -> int:
    """In a MIX kernel, which of its cube core's vector cores this is; otherwise 0. It is an int64."""
    return cast(int, typed(blocks.get_sub_block_idx(), INT64))


def get_task_ratio() -> int:
    """On a vector core of a MIX kernel, how many such cores share a cube core; otherwise 1. It is an int64."""
    return cast(int, typed(blocks.get_task_ratio(), INT64))


get_sub_block_num = get_task_ratio


def sync_all(
    gm_workspace: Tensor | bool | None = None,
    ub_workspace: Tensor | None = None,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    """The hardware's barrier, or with workspaces one through global memory, whose workspace starts as zeros."""
    if isinstance(gm_workspace, Tensor) and ub_workspace is not None:
        soft_sync_all(gm_workspace, ub_workspace, used_cores, is_aiv_only)
    else:
        cross_core.hardware_sync_all(gm_workspace if isinstance(gm_workspace, bool) else is_aiv_only)


def init_soc_state() -> None:
    """A simulated core starts in its default state."""


def metrics_prof_start() -> None:
    """It marks a stretch for the vendor's profiler. Here the whole launch is always timed."""


metrics_prof_stop = metrics_prof_start


def set_hccl_context(index: int, context: GlobalAddress) -> None:
    """Keep an address for `get_hccl_context`."""
    active().state(_Contexts)[index] = context


def get_hccl_context(index: int) -> GlobalAddress:
    """What `set_hccl_context` kept. No framework sets one here."""
    if index not in (contexts := active().state(_Contexts)):
        fault("unsupported", f"there is no HCCL context {index}, as one chip is simulated; call set_hccl_context first")
    return contexts[index]


def get_data_block_size_in_bytes() -> int:
    """The size of a block, the unit of copies and vector strides."""
    return BLOCK_BYTES


def set_sys_workspace(workspace: GlobalAddress) -> None:
    """Name the global memory that `get_sys_workspace` gives this block."""
    own = active().state(_Workspace)
    own.address, own.named = workspace, True


def offer_sys_workspace(workspace: GlobalAddress) -> None:
    """The SetSysWorkspace of C++, which leaves in place a workspace that the launch has already named."""
    if not active().state(_Workspace).named:
        set_sys_workspace(workspace)


def get_sys_workspace() -> GlobalAddress:
    """The system workspace: what `set_sys_workspace` named, or else 16 MiB that all blocks share."""
    core = active()
    workspace = core.state(_Workspace)
    if workspace.address is None:
        known = [each.address for each in core.launch.program.allocations if each.name == _WORKSPACE]
        address = known[0] if known else core.launch.allocate(_WORKSPACE, UINT8, SYSTEM_WORKSPACE_BYTES)
        workspace.address = GlobalAddress(address, UINT8, SYSTEM_WORKSPACE_BYTES)
    return workspace.address
