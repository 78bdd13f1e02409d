"""What copies.h, loads.h, cube.h and fixpipe.h call."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.units import FRACTAL_ROWS, round_up
from ascend_sim.lang.copies import *
from ascend_sim.lang.copy_params import *
from ascend_sim.lang.copy_params import BlockMode, DataCopyEnhancedParams, DeqScale
from ascend_sim.lang.cube import *
from ascend_sim.lang.faults import unsupported as _unsupported
from ascend_sim.lang.fixpipe import *
from ascend_sim.lang.fixpipe import fixpipe
from ascend_sim.lang.fixpipe_params import *
from ascend_sim.lang.fixpipe_params import CO2Layout, FixpipeConfig, FixpipeParamsC310, FixpipeParamsV220, QuantModes
from ascend_sim.lang.load_params import *
from ascend_sim.lang.loads import *
from ascend_sim.lang.loads_3d import *
from ascend_sim.lang.modes import *
from ascend_sim.lang.nd_dma import *
from ascend_sim.lang.padded_copies import *
from ascend_sim.lang.tensors import LOCAL_ADDRESS_MASK
from ascend_sim.lang.tensors import Tensor as _Tensor
from ascend_sim.lang.transfers import *

QuantMode_t = QuantModes


def enhanced_params(
    block_mode: BlockMode, deq_scale: DeqScale, deq_value: int, is_relu: bool, deq_tensor_addr: int
) -> DataCopyEnhancedParams:
    """pyasc has other names for these fields."""
    address = deq_tensor_addr & LOCAL_ADDRESS_MASK
    return DataCopyEnhancedParams(block_mode, deq_scale, deq_value, is_relu_in=is_relu, deq_tensor_addr=address)


class FixpipeMatrices(NamedTuple):
    """The fields of FixpipeParamsC310 that C++ keeps in a struct of their own."""

    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    src_nz_c0_stride: int = 1


def column_matrices(
    dn_num: int, src_nz_matrix_stride: int, dst_dn_matrix_stride: int, src_nz_c0_stride: int
) -> FixpipeMatrices:
    return FixpipeMatrices(dn_num, src_nz_matrix_stride, dst_dn_matrix_stride, src_nz_c0_stride)


def fixpipe_params_c310(
    n_size: int,
    m_size: int,
    src_stride: int,
    dst_stride: int,
    unit_flag: int,
    dual_dst_ctl: int,
    quant_pre: QuantModes,
    deq_scalar: int,
    relu_en: bool,
    sub_block_id: int,
    is_channel_split: bool,
    pre_relu_mode: str,
    pre_clip_relu_mode: str,
    params: Any,
) -> FixpipeParamsC310:
    if pre_relu_mode not in ("NO_RELU", "NORMAL_RELU") or pre_clip_relu_mode != "NOCLIP_RELU":
        _unsupported("Fixpipe with a leaky or clipped ReLU")
    whole = FixpipeParamsC310(
        n_size, m_size, src_stride, dst_stride, quant_pre, deq_scalar, unit_flag=unit_flag, dual_dst_ctl=dual_dst_ctl,
        relu_en=relu_en or pre_relu_mode == "NORMAL_RELU", sub_block_id=int(sub_block_id),
        is_channel_split=is_channel_split,
    )  # fmt: skip
    return replace(whole, **params._asdict()) if isinstance(params, FixpipeMatrices) else whole


def fixpipe_in_layout(
    dst: _Tensor, src: _Tensor, words: _Tensor | None, params: FixpipeParamsV220, layout: CO2Layout
) -> None:
    fixpipe(dst, src, words, params, FixpipeConfig(layout))


def fixpipe_in_bursts(
    dst: _Tensor, src: _Tensor, words: _Tensor | None, bursts: int, blocks: int, in_rows: bool, rest: FixpipeParamsV220
) -> None:
    """A burst is 16 columns, in 32-byte `blocks` of L0C. The strides of `rest` are gaps, but for the pitch of rows."""
    rows = blocks * src.dtype.c0 // FRACTAL_ROWS
    params = replace(rest, m_size=rows, src_stride=round_up(rows, FRACTAL_ROWS) + rest.src_stride * FRACTAL_ROWS)
    if not in_rows:
        burst_blocks = blocks * dst.dtype.bits // src.dtype.bits
        params = replace(params, n_size=bursts * FRACTAL_ROWS, dst_stride=burst_blocks + rest.dst_stride)
    fixpipe_in_layout(dst, src, words, params, CO2Layout.ROW_MAJOR if in_rows else CO2Layout.NZ)
