"""Calls about the core and its surroundings: its block, barriers, caches, the workspace."""

from dataclasses import dataclass
from enum import Enum

from ascend_sim.asc.types import Integer
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8
from ascend_sim.hardware.units import Space
from ascend_sim.lang import blocks, sync
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import GlobalAddress, Tensor
from ascend_sim.lang.values import clean_cache

__all__ = [
    "CacheLine", "DcciDst", "MemDsbT", "data_cache_clean_and_invalid", "data_cache_preload", "data_sync_barrier",
    "get_block_idx", "get_block_num", "get_data_block_size_in_bytes", "get_sys_workspace",
    "icache_preload", "set_sys_workspace", "sync_all",
]  # fmt: skip

SYSTEM_WORKSPACE_BYTES = 16 << 20
_WORKSPACE = "system workspace"

CacheLine = Enum("CacheLine", "SINGLE_CACHE_LINE ENTIRE_DATA_CACHE")
DcciDst = Enum("DcciDst", "CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC")
MemDsbT = Enum("MemDsbT", "ALL DDR UB SEQ")


@dataclass
class _Workspace:
    address: GlobalAddress | None = None


def get_block_idx() -> int:
    """This block's number, from 0. The vector cores of a MIX kernel count on through all their cube cores."""
    return Integer(blocks.get_block_idx())


def get_block_num() -> int:
    """The number of blocks that the kernel was launched with."""
    return Integer(blocks.get_block_num())


def sync_all(
    gm_workspace: Tensor | bool | None = None,
    ub_workspace: object = None,
    used_cores: int = 0,
    is_aiv_only: bool = True,
) -> None:
    """The form with workspaces costs what the hardware barrier does, and leaves them alone."""
    if not isinstance(gm_workspace, Tensor):
        sync.require("cross_core_flags", "hardware sync_all (pass it workspaces)")
    sync.sync_all(is_aiv_only if gm_workspace is None or isinstance(gm_workspace, Tensor) else gm_workspace)


def data_sync_barrier(arg0: MemDsbT) -> None:
    """Drains every pipe, whichever memory `arg0` names."""
    sync.pipe_barrier(sync.PipeID.PIPE_ALL)


def data_cache_clean_and_invalid(
    dst: Tensor, entire_type: CacheLine = CacheLine.SINGLE_CACHE_LINE, dcci_dst: DcciDst = DcciDst.CACHELINE_OUT
) -> None:
    """Write back and drop the line of Scalar's data cache that `dst` starts in, or every line."""
    if dst.space is not Space.GM or dcci_dst is DcciDst.CACHELINE_UB:
        scalar_work("access")
    else:
        clean_cache("all" if entire_type is CacheLine.ENTIRE_DATA_CACHE else dst.reinterpret_cast(UINT8).nd(1, 1))


def cache_hint(*operands: object, **named: object) -> None:
    """Hits and misses in Scalar's caches are not timed, so a preload costs one access and changes nothing."""
    scalar_work("access")


data_cache_preload = icache_preload = cache_hint


def get_data_block_size_in_bytes() -> int:
    """The size of a block, the unit of copies and vector strides."""
    return BLOCK_BYTES


def set_sys_workspace(workspace: GlobalAddress) -> None:
    """Name the global memory that `get_sys_workspace` gives this block."""
    active().state(_Workspace).address = workspace


def get_sys_workspace() -> GlobalAddress:
    """The system workspace: what `set_sys_workspace` named, or else 16 MiB that all blocks share."""
    core = active()
    workspace = core.state(_Workspace)
    if workspace.address is None:
        known = [each.address for each in core.launch.program.allocations if each.name == _WORKSPACE]
        address = known[0] if known else core.launch.allocate(_WORKSPACE, UINT8, SYSTEM_WORKSPACE_BYTES)
        workspace.address = GlobalAddress(address, UINT8, SYSTEM_WORKSPACE_BYTES)
    return workspace.address
