"""DataCopyPad: bursts of any length in bytes."""

import struct
from numbers import Integral
from typing import Literal

from ascend_sim.hardware.dtypes import BFLOAT16, BLOCK_BYTES, FLOAT16, FLOAT32, DType
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.isa.instructions import Padding
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_range
from ascend_sim.lang.copies import copy_to_nz
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.copy_params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Nd2NzParams,
    PaddingMode,
)
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import active
from ascend_sim.lang.relay import CubeRelay
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.transfers import check_ends, transfer_bursts
from ascend_sim.lang.typed_numbers import as_number

__all__ = ["data_copy_pad"]

_GM, _UB, _L1 = Space.GM, Space.UB, Space.L1
_PadParams = DataCopyPadParams | DataCopyPadExtParams


def _from_bits(bits: int, dtype: DType) -> float:
    bits %= 1 << dtype.bits
    if dtype.integer:
        return bits - (bits >> dtype.bits - 1 << dtype.bits) if dtype.is_signed() else bits
    if dtype is FLOAT16:
        return float(struct.unpack("<e", struct.pack("<H", bits))[0])
    if dtype in (FLOAT32, BFLOAT16):
        return float(struct.unpack("<f", struct.pack("<I", bits << 32 - dtype.bits))[0])
    return bits


def _fill(pad: _PadParams, dtype: DType, asked: bool) -> float | Literal["first", "garbage"]:
    """Where no padding is `asked` for, only the chips that have a compact mode heed `is_pad`."""
    core = active()
    if pad.is_pad and (asked or Form.COMPACT.types(core.chip)):
        value: float = as_number(pad.padding_value)
        return (
            _from_bits(int(value), dtype) if type(pad) is DataCopyPadParams and isinstance(value, Integral) else value
        )
    return core.registers.pad_value if asked else "first"


def _check_lengths(params: DataCopyParams, dtype: DType, loads: bool) -> None:
    wide = isinstance(params, DataCopyExtParams)
    check_fields(params, block_count=4095, block_len=2**21 - 1 if wide else 65535)
    gap, blocks = ("src_stride", "dst_stride") if loads else ("dst_stride", "src_stride")
    gap_bytes = getattr(params, gap) if params.block_count > 1 else 0
    if params.block_len % dtype.sizeof() or gap_bytes % dtype.sizeof():
        message = f"block_len {params.block_len} and the gap {gap_bytes} count bytes"
        report("misaligned", f"{message}, and have to be whole {dtype} elements")
    if params.block_count <= 1:  # the strides are not used, whatever they hold
        return
    if wide and "long_pitch" in active().chip.features:
        check_fields(params, **{blocks: 65535})
        if not (loads and -params.block_len <= gap_bytes < 0):  # bursts that overlap
            check_range(f"DataCopyExtParams.{gap}", gap_bytes, 2**40 - 1)
    else:
        check_fields(params, **dict.fromkeys((gap, blocks), 2**32 - 1 if wide else 65535))


def _load(dst: Tensor, src: Tensor, params: DataCopyParams, pad: _PadParams, compact: bool) -> None:
    dtype, bursts = src.dtype, params.block_count
    length, pitch = (size * 8 // dtype.bits for size in (params.block_len, params.block_len + params.src_stride))
    if compact:
        tail = -bursts * length % dtype.c0 if dtype.bits >= 8 else 0
        plain = bursts - 1 if tail else bursts
        transfer_bursts(dst, dst.nd(plain, length), src, src.nd(plain, length, pitch))
        if tail:
            target, source = dst[plain * length].nd(1, length + tail), src[plain * pitch].nd(1, length)
            transfer_bursts(dst, target, src, source, Padding(0, _fill(pad, dtype, True)), pieces=int(not plain))
        return
    for side, elements in ("left", pad.left_padding), ("right", pad.right_padding):
        if elements:
            way_out = "count it in elements and not in bytes, and pad by at most 32 B"
            check_range(f"{type(pad).__name__}.{side}_padding", elements, dtype.c0, way_out)
    padded, padding = round_up(pad.left_padding + length + pad.right_padding, dtype.c0), None
    if padded != length and dtype.bits >= 8:
        padding = Padding(pad.left_padding, _fill(pad, dtype, bool(pad.left_padding or pad.right_padding)))
    target = dst.nd(bursts, padded, padded + params.dst_stride * dtype.c0)
    transfer_bursts(dst, target, src, src.nd(bursts, length, pitch), padding)


def _store(dst: Tensor, src: Tensor, params: DataCopyParams, compact: bool) -> None:
    size = params.block_len
    held = size if compact else round_up(size, BLOCK_BYTES) + params.src_stride * BLOCK_BYTES
    length, dst_pitch, src_pitch = (each * 8 // src.dtype.bits for each in (size, size + params.dst_stride, held))
    bursts = params.block_count
    transfer_bursts(dst, dst.nd(bursts, length, dst_pitch), src, src.nd(bursts, length, src_pitch))


@cached
def data_copy_pad(
    dst: Tensor,
    src: Tensor,
    data_copy_params: DataCopyParams,
    pad_params: _PadParams | Nd2NzParams | None = None,
    nd2nz_params: Nd2NzParams | None = None,
    *,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    """Copy bursts of any length in bytes. Each takes whole 32-byte blocks in UB or L1, and just its own bytes in GM.

    From UB to L1 the bursts go to a Matmul object's workspace, and from there into fractals as `nd2nz_params` say.
    """
    if isinstance(pad_params, Nd2NzParams):
        pad_params, nd2nz_params = None, pad_params
    check_ends(Form.PAD, dst, src)
    params, ends, compact = data_copy_params, (src.space, dst.space), mode == PaddingMode.Compact
    if compact:
        Form.COMPACT.require()
    _check_lengths(params, src.dtype, loads=src.space is _GM)
    if ends == (_UB, _GM):
        _store(dst, src, params, compact)
    elif ends in ((_GM, _UB), (_GM, _L1)):
        if dst.space is _L1:
            Form.PAD_TO_L1.require()
        _load(dst, src, params, pad_params or DataCopyPadParams(), compact)
    elif ends == (_UB, _L1) and nd2nz_params:
        check_fields(nd2nz_params, nd_num=1)
        staged = active().state(CubeRelay).workspace(src.dtype)
        _store(staged, src, params, compact=False)
        copy_to_nz(dst, staged, nd2nz_params)
    else:
        message = "it copies between global memory and UB, or from UB to L1 with Nd2NzParams"
        fault("no_path", f"data_copy_pad is given {src.space.upper()} and {dst.space.upper()}; {message}")
