"""Scalar's caches, and its reads, writes and atomics that go past them to global memory."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

from ascend_sim.hardware.dtypes import FLOAT32, INT32, INT64, UINT8, UINT32, UINT64, DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault, require
from ascend_sim.lang.recorder import scalar_work
from ascend_sim.lang.sync import PipeID, pipe_barrier
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import clean_cache, read_values, update_value, write_value

__all__ = [
    "CacheLine", "DcciDst", "MemDsbT", "atomic_add", "atomic_cas", "atomic_exch", "atomic_max", "atomic_min",
    "data_cache_clean_and_invalid", "data_cache_preload", "data_sync_barrier", "get_icache_preload_status",
    "icache_preload", "read_gm_by_pass_dcache", "write_gm_by_pass_dcache",
]  # fmt: skip

CacheLine = IntEnum("CacheLine", "SINGLE_CACHE_LINE ENTIRE_DATA_CACHE", start=0)
DcciDst = IntEnum("DcciDst", "CACHELINE_ALL CACHELINE_UB CACHELINE_OUT CACHELINE_ATOMIC", start=0)
MemDsbT = IntEnum("MemDsbT", "ALL DDR UB SEQ", start=0)
_SWAPPED = UINT32, UINT64
_COMPUTED = INT32, UINT32, FLOAT32, INT64, UINT64


def data_cache_clean_and_invalid(*operands: object, **named: object) -> None:
    """Write back and drop the line of Scalar's data cache that the tensor `dst` starts in, or every line.

    It takes `dst`, a CacheLine `entire_type` and optionally a DcciDst `dcci_dst`, in any order.
    """
    given = [*operands, *named.values()]
    dst = next((each for each in given if isinstance(each, Tensor)), None)
    if any(each is DcciDst.CACHELINE_UB for each in given):
        scalar_work("access")
    elif any(each is CacheLine.ENTIRE_DATA_CACHE for each in given):
        clean_cache("all")
    elif dst is None:
        fault("out_of_range", "data_cache_clean_and_invalid of a single line needs the tensor that lies in it")
    elif dst.space is Space.GM:
        clean_cache(dst.reinterpret_cast(UINT8).nd(1, 1))
    else:
        scalar_work("access")


def data_cache_preload(src: Tensor, cache_offset: int) -> None:
    """Hits and misses in Scalar's caches are not timed, so a preload costs one access and changes nothing."""
    scalar_work("access")


def icache_preload(pre_fetch_len: int) -> None:
    """It costs one access, and has finished after that."""
    scalar_work("access")


def get_icache_preload_status() -> int:
    """0: no preload is under way."""
    return 0


def data_sync_barrier(arg0: MemDsbT) -> None:
    """Drains every pipe, whichever memory `arg0` names."""
    pipe_barrier(PipeID.PIPE_ALL)


def _element(address: Tensor, call: str, dtypes: tuple[DType, ...] = ()) -> View:
    if address.space is not Space.GM:
        fault("no_path", f"{call} reaches global memory, and this tensor is in {address.space.upper()}")
    if dtypes and address.dtype not in dtypes:
        fault("dtype_mismatch", f"{call} of {address.dtype}; it takes {', '.join(map(str, dtypes))}")
    return address.nd(1, 1)


def read_gm_by_pass_dcache(addr: Tensor) -> Any:
    """The element at `addr`, from global memory itself."""
    return read_values(_element(addr, call := "read_gm_by_pass_dcache"), call, "uncached")[0]


def write_gm_by_pass_dcache(addr: Tensor, value: float) -> None:
    """Store one element, and none of its cache line."""
    write_value(_element(addr, "write_gm_by_pass_dcache"), value, "uncached")


def _atomic(call: str, address: Tensor, dtypes: tuple[DType, ...], change: Callable[[Any], Any]) -> Any:
    require("scalar_atomics", call)
    return update_value(_element(address, call, dtypes), change, call)


def atomic_add(address: Tensor, value: float) -> Any:
    """Add to the element at `address`. Like the other atomics, it returns what that was before."""
    return _atomic("atomic_add", address, _COMPUTED, lambda old: old + value)


def atomic_max(address: Tensor, value: float) -> Any:
    """Keep the larger of the element and `value`."""
    return _atomic("atomic_max", address, _COMPUTED, lambda old: max(old, value))


def atomic_min(address: Tensor, value: float) -> Any:
    """Keep the smaller of the element and `value`."""
    return _atomic("atomic_min", address, _COMPUTED, lambda old: min(old, value))


def atomic_exch(address: Tensor, value: int) -> Any:
    """Replace the element by `value`."""
    return _atomic("atomic_exch", address, _SWAPPED, lambda _: value)


def atomic_cas(address: Tensor, value1: int, value2: int) -> Any:
    """Replace the element by `value2` if it equals `value1`."""
    return _atomic("atomic_cas", address, _SWAPPED, lambda old: value2 if old == value1 else old)
