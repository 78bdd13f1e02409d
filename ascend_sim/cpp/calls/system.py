"""What sync.h, memory_sync.h, printing.h and system.h call."""

from typing import Any

from ascend_sim.lang import printing as _printing
from ascend_sim.lang import shapes as _shapes
from ascend_sim.lang import sync as _sync
from ascend_sim.lang.blocks import ascend_is_aic as ascend_is_aic
from ascend_sim.lang.blocks import ascend_is_aiv as ascend_is_aiv
from ascend_sim.lang.clock import *
from ascend_sim.lang.control import *
from ascend_sim.lang.control import get_store_atomic_config
from ascend_sim.lang.cross_core import *
from ascend_sim.lang.cross_core import cross_core_set_flag
from ascend_sim.lang.cross_core import hardware_sync_all as hardware_sync_all
from ascend_sim.lang.faults import fault as _fault
from ascend_sim.lang.global_fill import *
from ascend_sim.lang.memory_sync import *
from ascend_sim.lang.memory_sync import soft_sync_all as soft_sync_all
from ascend_sim.lang.mutex import *
from ascend_sim.lang.printing import *
from ascend_sim.lang.recorder import active as _active
from ascend_sim.lang.recorder import scalar_work as _scalar_work
from ascend_sim.lang.scalar_memory import *
from ascend_sim.lang.sync import *
from ascend_sim.lang.sync import HardEvent, PipeID
from ascend_sim.lang.tensors import Tensor as _Tensor


def _event(source: PipeID, target: PipeID) -> HardEvent:
    if source.value is None or target.value is None:
        _fault("out_of_range", "a flag joins two pipes, and PIPE_ALL is none; use pipe_barrier(PIPE_ALL)")
    return HardEvent((source.value, target.value))


def next_group() -> None:
    if ascend_is_aic():
        _scalar_work("group")


def set_flag_between(source: PipeID, target: PipeID, event_id: int) -> None:
    _sync.set_flag(_event(source, target), event_id)


def wait_flag_between(source: PipeID, target: PipeID, event_id: int) -> None:
    _sync.wait_flag(_event(source, target), event_id)


def ffts_cross_core_sync(pipe: PipeID, message: int) -> None:
    """The message has the mode in bits 4 and 5, and the id in bits 8 to 11."""
    cross_core_set_flag(message >> 8 & 0xF, message >> 4 & 0x3, pipe)


def print_formatted(pattern: str, *values: Any) -> None:
    _active().launch.printed.append(_printing.formatted(pattern, values))


def assertion_failed(condition: str, pattern: str, *values: Any) -> None:
    message = _printing.formatted(pattern, values).strip()
    _fault("assertion", f"{condition} is false on {_active().core}{f': {message}' if message else ''}")


def dump_in_shape(tensor: _Tensor, desc: int, dump_size: int, shape: list[int]) -> None:
    _printing.dump_tensor(tensor, desc, dump_size, _shapes.ShapeInfo(shape))


def store_atomic_field(index: int) -> int:
    return get_store_atomic_config()[index]
