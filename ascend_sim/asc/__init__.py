"""The kernel language under pyasc's names."""

from ascend_sim.asc.blocks import ascend_is_aic, ascend_is_aiv, get_block_idx, get_block_num, get_sub_block_idx
from ascend_sim.asc.jit import jit
from ascend_sim.asc.session import simulate
from ascend_sim.hardware.dtypes import BFLOAT16 as bfloat16
from ascend_sim.hardware.dtypes import FLOAT16 as float16
from ascend_sim.hardware.dtypes import FLOAT32 as float32
from ascend_sim.hardware.dtypes import INT8 as int8
from ascend_sim.hardware.dtypes import INT32 as int32
from ascend_sim.lang.copies import (
    DataCopyParams,
    LoadData2DParams,
    LoadData3DParamsV2,
    Nd2NzParams,
    data_copy,
    load_data,
)
from ascend_sim.lang.cube import FixpipeParamsV220, MmadParams, QuantModes, fixpipe, mmad
from ascend_sim.lang.loops import repeat, template
from ascend_sim.lang.queues import TBuf, TPipe, TQue, TQueBind
from ascend_sim.lang.sync import (
    HardEvent,
    PipeID,
    cross_core_set_flag,
    cross_core_wait_flag,
    pipe_barrier,
    set_flag,
    sync_all,
    wait_flag,
)
from ascend_sim.lang.tensors import GlobalAddress, GlobalTensor, LocalTensor, TPosition
from ascend_sim.lang.vector import RoundMode, add, adds, cast, duplicate, leaky_relu, mul, muls, relu
