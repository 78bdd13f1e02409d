"""The high-level Matmul API and vector library, under pyasc's names."""

from importlib import import_module as _import
from typing import Any as _Any

from ascend_sim.adv.calls import *
from ascend_sim.adv.softmax_rows import SoftMaxTiling as SoftmaxTiling
from ascend_sim.asc.adv.config import *
from ascend_sim.asc.adv.matmul import Matmul, register_matmul
from ascend_sim.asc.adv.sizing import *
from ascend_sim.errors import way_out as _way_out
from ascend_sim.matmul.api.callbacks import MatmulCallBackFunc
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from ascend_sim.matmul.api.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    IterateMode,
    IterateOrder,
    LayoutMode,
    MatmulConfigMode,
    MatmulPolicy,
    ScheduleType,
)
from ascend_sim.matmul.cube_tiling import TCubeTiling


def __getattr__(name: str) -> _Any:
    if name in ("math", "tiling", "types", "utils"):  # pyasc's inner modules
        return _import(__name__)
    raise AttributeError(f"asc.adv has no {name}; {_way_out(name, [each for each in globals() if each[0] != '_'])}")
