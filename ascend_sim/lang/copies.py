"""DataCopy and DataCopyPad, in the vendor's units."""

from enum import Enum
from numbers import Real
from typing import Literal

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT32, INT8, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_up
from ascend_sim.isa.instructions import Padding, Quant
from ascend_sim.isa.view import CUBE_CORE
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_same_dtype, check_spaces, check_tensor
from ascend_sim.lang.fixpipe import FixpipeConfig, FixpipeParamsV220, QuantModes, fixpipe
from ascend_sim.lang.matrices import move
from ascend_sim.lang.modes import as_number, check_atomic_store
from ascend_sim.lang.recorder import active, fault, report, unsupported
from ascend_sim.lang.sync import require
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "BlockMode", "DataCopyCO12DstParams", "DataCopyEnhancedParams", "DataCopyExtParams", "DataCopyPadExtParams",
    "DataCopyPadParams", "DataCopyParams", "DeqScale", "Nd2NzParams", "Nz2NdParamsFull", "data_copy", "data_copy_pad",
]  # fmt: skip

_GM, _UB, _L1, _L0C = Space.GM, Space.UB, Space.L1, Space.L0C
_FIELD = 65535


class BlockMode(Enum):
    """The unit of a copy between L0C and UB. The first two, both 16 x 16 fractals here, are simulated."""

    BLOCK_MODE_NORMAL, BLOCK_MODE_MATRIX, BLOCK_MODE_VECTOR = range(1, 4)
    BLOCK_MODE_SMALL_CHANNEL, BLOCK_MODE_DEPTHWISE = range(4, 6)


class DeqScale(Enum):
    """Quantisation on the way from L0C to UB. DEQ8 and DEQ16, which take one quant word, are simulated."""

    DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 = range(1, 8)


class DataCopyParams(Struct):
    """`block_count` bursts of `block_len`. A stride is the gap from one burst's end to the next one's start.

    In `data_copy` all three count 32-byte blocks; but 16 x 16 fractals in L0C, 64 bytes into the bias table and
    128 into the Fixpipe buffer (half that with `half_size_table_copies`). In `data_copy_pad` see DataCopyExtParams.
    """

    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


class DataCopyExtParams(DataCopyParams):
    """For `data_copy_pad`: `block_len` and the gap in global memory count bytes, and the gap in UB 32-byte blocks."""

    rsv: int = 0


class DataCopyPadParams(Struct):
    """Elements to add on each side of a burst, 32 bytes at most. With `is_pad` they hold `padding_value`."""

    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0

    cache_key = repr


class DataCopyPadExtParams(Struct):
    """DataCopyPadParams, led by the type of `padding_value`. Paddings count elements."""

    dtype: DType | None = None
    is_pad: bool = False
    left_padding: int = 0
    right_padding: int = 0
    padding_value: float = 0

    cache_key = repr


class DataCopyEnhancedParams(Struct):
    """What a copy from L0C to UB does on the way: ReLU, and scaling by the 64-bit quant word `deq_value_in`."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: int = 0
    sid_store_mode_in: int = 0
    is_relu_in: bool = False
    pad_mode_in: int = 0
    pad_value_in: int = 0


class Nd2NzParams(Struct):
    """`nd_num` row-major matrices of `n_value` rows by `d_value` elements, into fractals.

    `src_d_value` (the row pitch) and both matrix strides count elements. `dst_nz_c0_stride`, between columns of
    fractals, and `dst_nz_n_stride`, between rows, count 32-byte blocks. All run from start to start.
    """

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 0
    src_d_value: int = 0
    dst_nz_c0_stride: int = 0
    dst_nz_n_stride: int = 1
    dst_nz_matrix_stride: int = 0


class Nz2NdParamsFull(Struct):
    """`nd_num` matrices in fractals, of `n_value` rows by `d_value` elements, into rows.

    `src_nd_matrix_stride` counts 256 elements, and `src_n_stride` the rows from one column of fractals to the next.
    `dst_d_stride` (the row pitch) and `dst_nd_matrix_stride` count elements.
    """

    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 1
    src_n_stride: int = 0
    dst_d_stride: int = 0
    dst_nd_matrix_stride: int = 1


class DataCopyCO12DstParams(Struct):
    """A copy out of L0C, in the units of FixpipeParamsV220. `nz2nd_en` writes rows, and otherwise it writes NZ."""

    n_size: int = 0
    m_size: int = 0
    dst_stride: int = 0
    src_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = 0
    channel_split: bool = False
    nz2nd_en: bool = False


_CopyParams = DataCopyParams | Nd2NzParams | Nz2NdParamsFull | DataCopyCO12DstParams


def _ends(call: str, dst: Tensor, src: Tensor, count: int = 0) -> Tensor:
    """Check both ends. Returns `dst`, as the partner core's buffer if the copy joins a cube and a vector core."""
    check_tensor("dst", dst, count)
    check_tensor("src", src, count)
    if dst.space is _GM:
        check_atomic_store(dst)
    if dst.dtype is not src.dtype:
        widens = dst.space is Space.BT and dst.dtype is FLOAT32 and not src.dtype.integer
        if not widens and _L0C not in (dst.space, src.space):
            check_same_dtype(call, dst, src)
    if src.space is not _GM and (src.space, dst.space) in ((_UB, _L1), (_L1, _UB)) and not active().chip.coupled:
        dst = dst.shifted(0)
        dst.owner = CUBE_CORE if dst.space is _L1 else 0
    return dst


def _copy_count(dst: Tensor, src: Tensor, count: int) -> None:
    whole = count // src.dtype.c0 * src.dtype.c0
    dst = _ends("data_copy", dst, src, whole)
    if count < 0:
        report("out_of_range", f"count is {count:,}; it cannot be negative")
    elif whole != count:
        message = f"data_copy moves whole 32-byte blocks, so {whole:,} of these {count:,} elements; use data_copy_pad"
        report("partial_copy", message, "warning")
    move(dst.nd(1, whole), src.nd(1, whole))


def _accumulator_quant(enhanced: DataCopyEnhancedParams | None) -> Quant:
    enhanced = enhanced or DataCopyEnhancedParams()
    if enhanced.block_mode not in (BlockMode.BLOCK_MODE_NORMAL, BlockMode.BLOCK_MODE_MATRIX):
        unsupported(f"data_copy in {enhanced.block_mode.name}")
    if enhanced.deq_scale not in (DeqScale.DEQ_NONE, DeqScale.DEQ8, DeqScale.DEQ16):
        unsupported(f"data_copy with DeqScale.{enhanced.deq_scale.name}")
    return Quant(bool(enhanced.is_relu_in), None if enhanced.deq_scale is DeqScale.DEQ_NONE else enhanced.deq_value_in)


def _copy_bursts(dst: Tensor, src: Tensor, params: DataCopyParams, enhanced: DataCopyEnhancedParams | None) -> None:
    dst = _ends("data_copy", dst, src)
    check_fields(params, block_count=4095, block_len=_FIELD, src_stride=_FIELD, dst_stride=_FIELD)
    # Elements in a unit of the length, of the source's gap and of the destination's.
    unit, src_unit, dst_unit, quant = src.dtype.c0, src.dtype.c0, dst.dtype.c0, None
    if src.space is _L0C:
        if dst.space is not _UB:
            fault("no_path", "these parameters copy from L0C to UB only; use fixpipe, or go through CO2")
        unit = src_unit = FRACTAL_ROWS**2
        quant = _accumulator_quant(enhanced)
    elif dst.space is _L0C:
        unit = dst_unit = FRACTAL_ROWS**2
    elif dst.space in (Space.BT, Space.FB):
        blocks = 2 if dst.space is Space.BT else 4
        if "half_size_table_copies" in active().chip.features:
            blocks //= 2
        unit, dst_unit = unit * blocks, dst_unit * blocks
    bursts, length = params.block_count, params.block_len * unit
    move(
        dst.nd(bursts, length, length + params.dst_stride * dst_unit),
        src.nd(bursts, length, length + params.src_stride * src_unit),
        quant=quant,
    )


def _copy_to_nz(dst: Tensor, src: Tensor, params: Nd2NzParams) -> None:
    dst = _ends("data_copy", dst, src)
    check_spaces("data_copy with Nd2NzParams", "dst", dst, _L1, _UB)
    check_fields(params, nd_num=4095, n_value=16384, d_value=_FIELD, dst_nz_c0_stride=16384, dst_nz_n_stride=16384)
    if "long_pitch" not in active().chip.features:
        check_fields(params, src_d_value=_FIELD)
        if params.nd_num > 1:
            check_fields(params, src_nd_matrix_stride=_FIELD)
    if src.dtype.bits == 4:  # described as bytes
        dst, src = dst.reinterpret_cast(INT8), src.reinterpret_cast(INT8)
    rows, cols, c0 = params.n_value, params.d_value, src.dtype.c0
    move(
        dst.view(rows, round_up(cols, c0), params.dst_nz_n_stride * c0, c0, params.dst_nz_c0_stride * c0),
        src.nd(rows, cols, params.src_d_value),
        count=params.nd_num,
        dst_step=dst.dtype.bytes_of(params.dst_nz_matrix_stride),
        src_step=src.dtype.bytes_of(params.src_nd_matrix_stride),
    )


def _copy_from_nz(dst: Tensor, src: Tensor, params: Nz2NdParamsFull) -> None:
    dst = _ends("data_copy", dst, src)
    check_spaces("data_copy with Nz2NdParamsFull", "src", src, _UB)
    check_fields(params, nd_num=4095, n_value=8192, d_value=8192, src_n_stride=4096, dst_d_stride=_FIELD)
    rows, cols = params.n_value, params.d_value
    move(
        dst.nd(rows, cols, params.dst_d_stride),
        src.nz(rows, cols, params.src_n_stride, FRACTAL_ROWS),
        count=params.nd_num,
        dst_step=dst.dtype.bytes_of(params.dst_nd_matrix_stride),
        src_step=src.dtype.bytes_of(params.src_nd_matrix_stride * FRACTAL_ROWS**2),
    )


def _copy_accumulators(dst: Tensor, src: Tensor, params: DataCopyCO12DstParams) -> None:
    drain = FixpipeParamsV220(
        params.n_size,
        params.m_size,
        params.src_stride,
        params.dst_stride,
        params.quant_pre,
        active().registers.quant_word,
        relu_en=bool(params.relu_pre),
        is_channel_split=params.channel_split,
    )
    fixpipe(dst, src, drain, FixpipeConfig.cfg_row_major() if params.nz2nd_en else FixpipeConfig.cfg_nz())


@cached
def data_copy(
    dst: Tensor,
    src: Tensor,
    count: int | _CopyParams | None = None,
    enhanced_params: DataCopyEnhancedParams | None = None,
    dim_value: int | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: _CopyParams | None = None,
) -> None:
    """Copy `count` elements, rounded down to whole 32-byte blocks as on the chip, or as the parameters say.

    The parameters of a form go third, or under pyasc's keyword for them. `dim_value` belongs to the form with
    slices, which is not simulated.
    """
    params = repeat_params or intri_params or count
    if type(params) is Nd2NzParams:
        _copy_to_nz(dst, src, params)
    elif type(params) is DataCopyParams:
        _copy_bursts(dst, src, params, enhanced_params)
    elif isinstance(params, (int, Real)):
        _copy_count(dst, src, int(params))
    elif type(params) is Nz2NdParamsFull:
        _copy_from_nz(dst, src, params)
    elif type(params) is DataCopyCO12DstParams:
        _copy_accumulators(dst, src, params)
    else:
        unsupported(f"data_copy with {type(params).__name__}")


def _padding(pad: DataCopyPadParams | DataCopyPadExtParams, dtype: DType) -> Padding:
    check_fields(pad, left_padding=dtype.c0, right_padding=dtype.c0)
    fill: float | Literal["first", "garbage"] = "first"
    if pad.left_padding or pad.right_padding:
        fill = as_number(pad.padding_value) if pad.is_pad else active().registers.pad_value
    return Padding(pad.left_padding, fill)


@cached
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyParams,
    pad_params: DataCopyPadParams | DataCopyPadExtParams | None = None,
    nd2nz_params: Nd2NzParams | None = None,
) -> None:
    """Copy bursts of any length in bytes. Each takes whole 32-byte blocks in UB, and just its own bytes in GM."""
    require("unaligned_nd_output", "data_copy_pad")
    params, dtype, loads = data_copy_params, src.dtype, src.space is _GM
    if nd2nz_params or {dst.space, src.space} != {_GM, _UB}:
        unsupported(f"data_copy_pad from {src.space.upper()} to {dst.space.upper()}")
    _ends("data_copy_pad", dst, src)
    wide = isinstance(params, DataCopyExtParams)
    most = 2**32 - 1 if wide else _FIELD
    check_fields(params, block_count=4095, block_len=2**21 - 1 if wide else _FIELD, src_stride=most, dst_stride=most)
    gap, blocks = (params.src_stride, params.dst_stride) if loads else (params.dst_stride, params.src_stride)
    if params.block_len % dtype.sizeof() or gap % dtype.sizeof():
        message = f"block_len {params.block_len} and the gap {gap} count bytes, and have to be whole {dtype} elements"
        report("misaligned", message)
    bursts, length, gap = params.block_count, params.block_len * 8 // dtype.bits, gap * 8 // dtype.bits
    pad = (pad_params if loads else None) or DataCopyPadParams()
    padded = round_up(pad.left_padding + length + pad.right_padding, dtype.c0)
    pitch = padded + blocks * BLOCK_BYTES * 8 // dtype.bits
    if loads:
        padding = _padding(pad, dtype) if padded != length and dtype.bits >= 8 else None
        move(dst.nd(bursts, padded, pitch), src.nd(bursts, length, length + gap), padding=padding)
    else:
        move(dst.nd(bursts, length, length + gap), src.nd(bursts, length, pitch))
