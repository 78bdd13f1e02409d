"""DataCopy. The type of its parameters chooses the form."""

import struct
from collections.abc import Sequence
from numbers import Real

from ascend_sim.hardware.dtypes import BLOCK_BYTES, INT8, UINT64
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_down, round_up
from ascend_sim.isa.instructions import Quant
from ascend_sim.isa.quant_word import quant_word
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_operand, check_range, check_same_dtype, check_spaces
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.copy_params import (
    BlockMode,
    DataCopyEnhancedParams,
    DataCopyParams,
    DeqScale,
    Dn2NzParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    SliceInfo,
)
from ascend_sim.lang.faults import fault, report, unsupported
from ascend_sim.lang.fixpipe import copy_accumulators
from ascend_sim.lang.fixpipe_params import DataCopyCO12DstParams
from ascend_sim.lang.matrices import fill, move
from ascend_sim.lang.nd_dma import NdDmaConfig, NdDmaParams, copy_dimensions
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.transfers import check_ends, transfer, transfer_bursts

__all__ = ["broad_cast_vec_to_mm", "data_copy", "data_copy_l1_to_ub"]

_GM, _UB, _L1, _L0C = Space.GM, Space.UB, Space.L1, Space.L0C
_FIELD = 65535
_FRACTAL = FRACTAL_ROWS**2
_SMALL_C0 = 4
_MAX_DIMENSIONS = 8
_CopyParams = DataCopyParams | Nd2NzParams | Dn2NzParams | Nz2NdParamsFull | DataCopyCO12DstParams | NdDmaParams


def _copy_count(dst: Tensor, src: Tensor, count: int) -> None:
    whole = round_down(count, src.dtype.c0)
    check_ends(Form.COPY, dst, src, whole)
    if count < 0:
        report("out_of_range", f"count is {count:,}; it cannot be negative")
    elif whole != count:
        message = f"data_copy moves whole 32-byte blocks, so {whole:,} of these {count:,} elements; use data_copy_pad"
        report("partial_copy", message, "warning")
    transfer_bursts(dst, dst.nd(1, whole), src, src.nd(1, whole), checked=True)


def _accumulator_quant(enhanced: DataCopyEnhancedParams, burst: int) -> Quant:
    relu, scale = bool(enhanced.is_relu_in), enhanced.deq_scale
    if scale is DeqScale.VDEQ:
        unsupported("data_copy with DeqScale.VDEQ")
    if scale is DeqScale.DEQ:
        (number,) = struct.unpack("<e", struct.pack("<H", enhanced.deq_value_in & 0xFFFF))
        return Quant(relu, quant_word(number))
    if scale in (DeqScale.VDEQ8, DeqScale.VDEQ16):
        words = LocalTensor(UINT64, _UB, enhanced.deq_tensor_addr)[burst * FRACTAL_ROWS]
        return Quant(relu, words=words.nd(1, FRACTAL_ROWS))
    return Quant(relu, None if scale is DeqScale.DEQ_NONE else enhanced.deq_value_in)


def _copy_out_of_l0c(dst: Tensor, src: Tensor, params: DataCopyParams, enhanced: DataCopyEnhancedParams) -> None:
    if dst.space is not _UB:
        fault("no_path", "these parameters copy from L0C to UB only; use fixpipe, or go through CO2")
    if enhanced.block_mode in (BlockMode.BLOCK_MODE_SMALL_CHANNEL, BlockMode.BLOCK_MODE_DEPTHWISE):
        fault("unsupported", f"no chip has {enhanced.block_mode.name}; use BLOCK_MODE_MATRIX")
    first_rows = enhanced.block_mode is BlockMode.BLOCK_MODE_VECTOR
    length = params.block_len * (FRACTAL_ROWS if first_rows else _FRACTAL)
    dst_pitch, src_pitch = length + params.dst_stride * dst.dtype.c0, (params.block_len + params.src_stride) * _FRACTAL
    if not first_rows and enhanced.deq_scale not in (DeqScale.VDEQ8, DeqScale.VDEQ16):
        target, source = dst.nd(params.block_count, length, dst_pitch), src.nd(params.block_count, length, src_pitch)
        transfer(dst, target, src, source, quant=_accumulator_quant(enhanced, 0))
        return
    rows = length // FRACTAL_ROWS
    for burst in range(params.block_count):
        target = dst[burst * dst_pitch].nd(rows, FRACTAL_ROWS)
        source = src[burst * src_pitch].nd(rows, FRACTAL_ROWS, _FRACTAL if first_rows else FRACTAL_ROWS)
        transfer(dst, target, src, source, quant=_accumulator_quant(enhanced, burst), pieces=int(not burst))


def _copy_bursts(dst: Tensor, src: Tensor, params: DataCopyParams, enhanced: DataCopyEnhancedParams | None) -> None:
    check_ends(Form.COPY, dst, src)
    check_fields(params, block_count=4095, block_len=_FIELD)
    if params.block_count > 1:
        check_fields(params, src_stride=_FIELD, dst_stride=_FIELD)
    if src.space is _L0C:
        _copy_out_of_l0c(dst, src, params, enhanced or DataCopyEnhancedParams())
        return
    # Elements in a unit of the length, and of the destination's gap.
    unit, dst_unit = src.dtype.c0, dst.dtype.c0
    if dst.space is _L0C:
        unit = dst_unit = _FRACTAL
    elif dst.space in (Space.BT, Space.FB):
        # The 950's docs halve the Fixpipe buffer's unit too, but its header doubles the length again.
        blocks = 4 if dst.space is Space.FB else 1 if "half_size_table_copies" in active().chip.features else 2
        unit, dst_unit = unit * blocks, dst_unit * blocks
    bursts, length = params.block_count, params.block_len * unit
    target = dst.nd(bursts, length, length + params.dst_stride * dst_unit)
    transfer_bursts(dst, target, src, src.nd(bursts, length, length + params.src_stride * src.dtype.c0))


def _into_fractals(
    dst: Tensor, src: Tensor, source: View, params: Nd2NzParams | Dn2NzParams, count: int, step: int, small_c0: bool
) -> None:
    rows, cols, c0 = params.n_value, params.d_value, dst.dtype.c0
    target = dst.view(rows, round_up(cols, c0), params.dst_nz_n_stride * c0, c0, params.dst_nz_c0_stride * c0)
    if small_c0:
        Form.SMALL_C0.require(src.dtype)
        if cols > _SMALL_C0:
            fault("out_of_range", f"d_value is {cols:,}; enable_small_c0 is for at most {_SMALL_C0}")
        target = dst.nd(rows, _SMALL_C0)
    transfer(
        dst,
        target,
        src,
        source,
        transpose=type(params) is Dn2NzParams,
        count=count,
        dst_step=dst.dtype.bytes_of(params.dst_nz_matrix_stride),
        src_step=src.dtype.bytes_of(step),
    )
    if small_c0 and cols:
        size = rows * _SMALL_C0
        fill(dst[size].nd(count, -size % c0, params.dst_nz_matrix_stride), 0)


def _in_bytes(tensor: Tensor) -> Tensor:
    """The parameters of a copy into fractals describe 4-bit elements two at a time."""
    return tensor.reinterpret_cast(INT8) if tensor.dtype.bits == 4 else tensor


def copy_to_nz(dst: Tensor, src: Tensor, params: Nd2NzParams, small_c0: bool = False) -> None:
    """Rows into fractals."""
    check_ends(Form.TO_NZ, dst, src)
    check_spaces("data_copy with Nd2NzParams", "dst", dst, _L1, _UB)
    check_fields(params, nd_num=4095, n_value=16384, dst_nz_c0_stride=16384, dst_nz_n_stride=16384)
    long = "long_pitch" in active().chip.features
    pitch = 2**40 - 1 if long else _FIELD
    check_fields(params, d_value=2**21 - 1 if long else _FIELD)
    if params.n_value > 1:
        check_fields(params, src_d_value=pitch)
    if params.nd_num > 1:
        check_fields(params, src_nd_matrix_stride=pitch, dst_nz_matrix_stride=2**32 - 1 if long else _FIELD)
    dst, src = _in_bytes(dst), _in_bytes(src)
    source = src.nd(params.n_value, params.d_value, params.src_d_value)
    _into_fractals(dst, src, source, params, params.nd_num, params.src_nd_matrix_stride, small_c0)


def _copy_columns_to_nz(dst: Tensor, src: Tensor, params: Dn2NzParams, small_c0: bool) -> None:
    check_ends(Form.COLUMNS_TO_NZ, dst, src)
    check_spaces("data_copy with Dn2NzParams", "src", src, _GM)
    check_spaces("data_copy with Dn2NzParams", "dst", dst, _L1)
    check_fields(params, dn_num=4095, n_value=16384, d_value=2**21 - 1, dst_nz_c0_stride=16384, dst_nz_n_stride=16384)
    check_fields(params, src_d_value=2**40 - 1, src_dn_matrix_stride=2**40 - 1, dst_nz_matrix_stride=2**32 - 1)
    dst, src = _in_bytes(dst), _in_bytes(src)
    source = src.nd(params.d_value, params.n_value, params.src_d_value)
    _into_fractals(dst, src, source, params, params.dn_num, params.src_dn_matrix_stride, small_c0)


def _copy_from_nz(dst: Tensor, src: Tensor, params: Nz2NdParamsFull) -> None:
    check_ends(Form.FROM_NZ, dst, src)
    check_spaces("data_copy with Nz2NdParamsFull", "src", src, _UB)
    check_fields(params, nd_num=4095, n_value=8192, d_value=8192, src_n_stride=4096, dst_d_stride=_FIELD)
    if params.nd_num > 1:
        check_fields(params, src_nd_matrix_stride=512, dst_nd_matrix_stride=_FIELD)
    rows, cols = params.n_value, params.d_value
    transfer(
        dst,
        dst.nd(rows, cols, params.dst_d_stride),
        src,
        src.nz(rows, cols, params.src_n_stride, FRACTAL_ROWS),
        count=params.nd_num,
        dst_step=dst.dtype.bytes_of(params.dst_nd_matrix_stride),
        src_step=src.dtype.bytes_of(params.src_nd_matrix_stride * _FRACTAL),
    )


def _lines(name: str, tensor: Tensor, slices: Sequence[SliceInfo]) -> list[View]:
    """The bursts of the innermost dimension, at each index that the others take."""
    inner, *outer = slices
    length = inner.burst_len * tensor.dtype.c0
    pitch, starts, size = length + inner.stride, [inner.start_index], inner.shape_value
    bursts, rest = divmod(inner.end_index - inner.start_index + 1 + inner.stride, max(pitch, 1))
    if rest:
        report("out_of_range", f"the innermost slice of {name} ends inside a burst or a gap; end it with a burst")
    for each in outer:
        if each.burst_len != 1 or size <= 0:
            message = "every SliceInfo but the first needs a burst_len of 1, and every one but the last a shape_value"
            fault("out_of_range", f"of {name}, {message}")
        indices = range(each.start_index, each.end_index + 1, 1 + each.stride)
        starts, size = [start + index * size for index in indices for start in starts], size * each.shape_value
    if tensor.space is _UB and any(each % tensor.dtype.c0 for each in (pitch, *starts)):
        report("misaligned", f"a burst of the slice of {name} starts inside a {BLOCK_BYTES}-byte block of UB")
    return [tensor[start].nd(bursts, length, pitch) for start in starts]


def _copy_slices(dst: Tensor, src: Tensor, into: Sequence[SliceInfo], of: object, dimensions: int) -> None:
    check_ends(Form.SLICES, dst, src)
    if {dst.space, src.space} != {_GM, _UB}:
        fault("no_path", "data_copy takes slices only between global memory and UB")
    if not isinstance(of, Sequence) or not 1 <= dimensions <= min(len(into), len(of), _MAX_DIMENSIONS):
        message = f"it runs from 1 to {_MAX_DIMENSIONS}, and each end needs a list of as many SliceInfo"
        fault("out_of_range", f"dim_value is {dimensions}; {message}")
    targets, sources = _lines("dst", dst, into[:dimensions]), _lines("src", src, of[:dimensions])
    if [(each.rows, each.cols) for each in targets] != [(each.rows, each.cols) for each in sources]:
        fault("out_of_range", "the slices of dst and src need as many bursts as each other, of one burst_len")
    for target, source in zip(targets, sources):
        transfer(dst, target, src, source)


@cached
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | _CopyParams | Sequence[SliceInfo] | None = None,
    enhanced_params: DataCopyEnhancedParams | Sequence[SliceInfo] | None = None,
    dim_value: int = 1,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: _CopyParams | None = None,
    slice_list1: Sequence[SliceInfo] | None = None,
    slice_list2: Sequence[SliceInfo] | None = None,
    enable_small_c0: bool = False,
    config: NdDmaConfig | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole 32-byte blocks as on the chip, or as the parameters say.

    The parameters of a form go third, or under pyasc's keyword for them. Slices go as `(dst, src, dst's, src's,
    dim_value)`. On the 950, `enable_small_c0` packs rows of up to 4 elements one after another, and not into blocks.
    `config` is for NdDmaParams.
    """
    params = repeat_params or intri_params or slice_list1 or count
    if type(params) is Nd2NzParams:
        copy_to_nz(dst, src, params, enable_small_c0)
    elif type(params) is DataCopyParams:
        _copy_bursts(dst, src, params, enhanced_params if type(enhanced_params) is DataCopyEnhancedParams else None)
    elif isinstance(params, (int, Real)):
        _copy_count(dst, src, int(params))
    elif type(params) is Dn2NzParams:
        _copy_columns_to_nz(dst, src, params, enable_small_c0)
    elif type(params) is Nz2NdParamsFull:
        _copy_from_nz(dst, src, params)
    elif type(params) is DataCopyCO12DstParams:
        copy_accumulators(dst, src, params)
    elif type(params) is NdDmaParams:
        copy_dimensions(dst, src, params, config or NdDmaConfig())
    elif isinstance(params, list | tuple):
        _copy_slices(dst, src, params, slice_list2 or enhanced_params, dim_value)
    else:
        unsupported(f"data_copy with {type(params).__name__}")


def data_copy_l1_to_ub(dst: Tensor, src: Tensor, count: int | DataCopyParams, sub_block_id: int = 0) -> None:
    """On a cube core, `data_copy` from its L1 into the UB of its vector core number `sub_block_id`."""
    check_operand("data_copy_l1_to_ub", "dst", dst, _UB)
    check_operand("data_copy_l1_to_ub", "src", src, _L1)
    chip = active().chip
    if not 0 <= sub_block_id < chip.vectors_per_cube:
        fault("out_of_range", f"sub_block_id is {sub_block_id}; it runs from 0 to {chip.vectors_per_cube - 1}")
    if not chip.coupled:
        dst = dst.shifted(0)
        dst.owner = sub_block_id
    data_copy.__wrapped__(dst, src, count)  # type: ignore[attr-defined]  # the cache does not tell owners apart


def broad_cast_vec_to_mm(
    dst: Tensor, src: Tensor, block_count: int, block_len: int, src_gap: int = 0, dst_gap: int = 0
) -> None:
    """On the 310P, make each 16 elements of UB into all 16 rows of a fractal in L0C.

    It takes `block_count` bursts of `block_len` such rows. `src_gap` counts 32-byte blocks, and `dst_gap` fractals.
    """
    check_operand("broad_cast_vec_to_mm", "dst", dst, _L0C)
    check_operand("broad_cast_vec_to_mm", "src", src, _UB)
    check_same_dtype("broad_cast_vec_to_mm", dst, src)
    Form.BROADCAST.require(src.dtype)
    check_range("block_count", block_count, 255)
    check_range("block_len", block_len, 255)
    check_range("src_gap", src_gap, 255)
    check_range("dst_gap", dst_gap, 255)
    cols = block_len * FRACTAL_ROWS
    move(
        dst.nz(FRACTAL_ROWS, cols),
        src.nd(FRACTAL_ROWS, cols, 0),
        count=block_count,
        dst_step=dst.dtype.bytes_of((block_len + dst_gap) * _FRACTAL),
        src_step=src.dtype.bytes_of(cols) + src_gap * BLOCK_BYTES,
    )
