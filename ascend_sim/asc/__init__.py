"""The kernel language under pyasc's names, with its syntax and its arguments. The meaning of each call is in `lang`.

kernel      A function under `jit`. `kernel[blocks](...)` launches it.
simulation  The chip and the checks of the launches under `simulate`, and their results.
"""

from importlib import import_module as _import
from typing import Any as _Any

from ascend_sim.asc import missing as _missing
from ascend_sim.asc.jit import jit
from ascend_sim.asc.runtime.config import KernelType
from ascend_sim.asc.simulation import Simulation, simulate
from ascend_sim.asc.system import *
from ascend_sim.asc.types import *
from ascend_sim.errors import way_out as _way_out
from ascend_sim.hardware import dtypes as _dtypes
from ascend_sim.lang.automatic import Hardware, LocalMemAllocator
from ascend_sim.lang.blocks import ascend_is_aic, ascend_is_aiv
from ascend_sim.lang.casts import *
from ascend_sim.lang.clock import *
from ascend_sim.lang.control import *
from ascend_sim.lang.copies import *
from ascend_sim.lang.copy_params import *
from ascend_sim.lang.cross_core import *
from ascend_sim.lang.cube import *
from ascend_sim.lang.fixpipe import *
from ascend_sim.lang.fixpipe_params import *
from ascend_sim.lang.gathers import *
from ascend_sim.lang.global_fill import *
from ascend_sim.lang.images import *
from ascend_sim.lang.load_params import *
from ascend_sim.lang.loads import *
from ascend_sim.lang.loads_3d import *
from ascend_sim.lang.loops import repeat, template
from ascend_sim.lang.memory_sync import *
from ascend_sim.lang.modes import *
from ascend_sim.lang.mutex import *
from ascend_sim.lang.nd_dma import *
from ascend_sim.lang.padded_copies import *
from ascend_sim.lang.printing import *
from ascend_sim.lang.queues import TBuf, TQue, TQueBind
from ascend_sim.lang.reductions import *
from ascend_sim.lang.repeats import *
from ascend_sim.lang.scalar_calls import *
from ascend_sim.lang.scalar_memory import *
from ascend_sim.lang.selection import *
from ascend_sim.lang.shapes import *
from ascend_sim.lang.sorting import *
from ascend_sim.lang.sync import *
from ascend_sim.lang.tensors import CacheMode, CacheRwMode, GlobalAddress, GlobalTensor, LocalTensor, TPosition
from ascend_sim.lang.tpipe import TBufPool, TPipe, get_tpipe_ptr
from ascend_sim.lang.transfers import *
from ascend_sim.lang.transposes import *
from ascend_sim.lang.vector import *

float16 = half = _dtypes.FLOAT16
float32 = float_ = _dtypes.FLOAT32
int32 = int_ = _dtypes.INT32
bfloat16, hifloat8 = _dtypes.BFLOAT16, _dtypes.HIFLOAT8
float8_e4m3fn, float8_e5m2 = _dtypes.FP8_E4M3, _dtypes.FP8_E5M2
float8_e8m0, float4_e2m1, float4_e1m2 = _dtypes.E8M0, _dtypes.MXFP4_E2M1, _dtypes.MXFP4_E1M2
int4, int8, int16, int64 = _dtypes.INT4, _dtypes.INT8, _dtypes.INT16, _dtypes.INT64
uint8, uint16, uint32, uint64 = _dtypes.UINT8, _dtypes.UINT16, _dtypes.UINT32, _dtypes.UINT64

_MATMUL_ENUMS = (
    "BatchMode BatchOutMode CubeFormat IterateMode IterateOrder LayoutMode MatmulConfigMode MatmulPolicy ScheduleType"
)


def __getattr__(name: str) -> _Any:
    if name in ("adv", "lib"):
        return _import(f"{__name__}.{name}")
    if name in _MATMUL_ENUMS.split():
        return getattr(_import(f"{__name__}.adv"), name)
    if name in ("language", "basic", "core", "fwk"):
        return _import(__name__)
    if name in _missing.NAMES:
        return _missing.Missing(f"asc.{name}")
    if not name.startswith("_") and name in dir(_import(f"{__name__}.adv")):
        raise AttributeError(f"asc has no {name}; did you mean adv.{name}?")
    near = _way_out(name, [each for each in globals() if not each.startswith("_")])
    raise AttributeError(f"asc has no {name}; {near if near.endswith('?') else 'the manual lists what it has'}")
