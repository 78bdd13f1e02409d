"""Fixpipe: accumulators out of L0C, cast, quantised and laid out anew on the way."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from ascend_sim.hardware.dtypes import FLOAT32, UINT64
from ascend_sim.hardware.units import FRACTAL_ROWS, L0C_FRACTAL_BYTES, Pipe, Space, round_up
from ascend_sim.isa.instructions import Barrier, Quant
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_operand, check_range, check_span, check_tensor
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.faults import fault, report, require, unsupported
from ascend_sim.lang.fixpipe_params import (
    CO2Layout,
    DataCopyCO12DstParams,
    FixpipeConfig,
    FixpipeParamsC310,
    FixpipeParamsV220,
    QuantModes,
)
from ascend_sim.lang.matrices import check_reach, move
from ascend_sim.lang.modes import check_atomic_store
from ascend_sim.lang.recorder import active, where
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.unit_flags import check_unit_flag, clear_unit_flags, draining

__all__ = ["fixpipe", "set_fix_pipe_config", "set_fixpipe_nz2nd_flag"]


_Config = FixpipeConfig | Callable[[], FixpipeConfig]


class _FixpipeRegisters(Struct, frozen=True):
    words_address: int | None = None
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0


def set_fix_pipe_config(pre_data: Tensor, is_unit_flag: bool = False) -> None:
    """The quant words, in the Fixpipe buffer, of later copies out of L0C. `is_unit_flag` marks all of L0C as empty.

    To do only that, give any tensor in L0C.
    """
    check_operand("set_fix_pipe_config", "pre_data", pre_data, Space.FB, Space.L0C)
    active().update_register(_FixpipeRegisters, words_address=pre_data.address if pre_data.space is Space.FB else None)
    if is_unit_flag:
        clear_unit_flags()


def set_fixpipe_nz2nd_flag(nd_num: int, src_nd_stride: int, dst_nd_stride: int) -> None:
    """The matrices of later copies out of L0C with `nz2nd_en`, in the units of the chip's Fixpipe parameters."""
    check_range("nd_num", nd_num, 65535)
    active().update_register(_FixpipeRegisters, nd_num=nd_num, src_nd_stride=src_nd_stride, dst_nd_stride=dst_nd_stride)


def _check_types(dst: Tensor, src: Tensor, mode: QuantModes) -> None:
    def fits(each: QuantModes) -> bool:
        if each is QuantModes.NoQuant:
            return dst.dtype is src.dtype
        return src.dtype.name == each.value.source and dst.dtype.name in each.value.targets.split()

    if not fits(mode):
        hint = " or ".join(each.name for each in QuantModes if fits(each)) or "no mode"
        fault("dtype_mismatch", f"quant_pre {mode.name} does not turn {src.dtype} into {dst.dtype}; {hint} does")
    if mode.value.feature:
        require(mode.value.feature, f"quant_pre {mode.name}")


def _check_fields(params: FixpipeParamsV220, layout: CO2Layout) -> None:
    wide, nz = isinstance(params, FixpipeParamsC310), layout == CO2Layout.NZ
    check_fields(params, n_size=4095, m_size=65535 if nz or wide else 8192, src_stride=65535, dst_stride=2**32 - 1)
    check_fields(params, nd_num=65535)
    if params.nd_num > 1 and not nz:
        check_fields(params, src_nd_stride=65535 if wide else 512, dst_nd_stride=2**32 - 1 if wide else 65535)
    if min(params.m_size, params.n_size) > 0:
        if not params.dst_stride:
            report("out_of_range", "dst_stride is 0, which the chip does not take; give it even for one row or column")
        if 0 <= params.src_stride < params.m_size and params.n_size > FRACTAL_ROWS:
            message = f"src_stride is {params.src_stride}, so columns 16 on are read from the rows of those before them"
            rows = round_up(params.m_size, FRACTAL_ROWS)
            report("out_of_range", f"{message}; give the rows of the tile in L0C, at least {rows}", "warning")
        if not _row_step(params, layout):
            report("out_of_range", "src_nz_c0_stride is 0, which the chip does not take; 1 takes every row")


def _row_step(params: FixpipeParamsV220, layout: CO2Layout) -> int:
    return params.src_nz_c0_stride if isinstance(params, FixpipeParamsC310) and layout == CO2Layout.COLUMN_MAJOR else 1


def _matrix_step_bytes(params: FixpipeParamsV220) -> int:
    row_bytes = L0C_FRACTAL_BYTES // FRACTAL_ROWS
    return params.src_nd_stride * (row_bytes if isinstance(params, FixpipeParamsC310) else L0C_FRACTAL_BYTES)


def _check(dst: Tensor, src: Tensor, params: FixpipeParamsV220, layout: CO2Layout) -> None:
    check_tensor("dst", dst)
    check_operand("fixpipe", "src", src, Space.L0C)
    check_reach(active(), src)
    if not (chip := active().chip).has_fixpipe:
        fault("no_path", f"{chip.soc} has no Fixpipe; data_copy from CO1 to CO2, and from there to global memory")
    _check_types(dst, src, params.quant_pre)
    check_atomic_store(dst)
    check_unit_flag(params.unit_flag)
    nz = layout == CO2Layout.NZ
    _check_fields(params, layout)
    if dst.space is Space.L1:
        Form.FIXPIPE_TO_L1.require(dst.dtype)
    if params.unit_flag:
        require("unit_flag", "unit flag")
    if isinstance(params, FixpipeParamsC310):
        require("fixpipe_c310", "FixpipeParamsC310")
    if layout == CO2Layout.COLUMN_MAJOR:
        require("fixpipe_column_major", "column-major Fixpipe")
    if params.is_channel_split and not (nz and dst.dtype is FLOAT32):
        fault("out_of_range", "is_channel_split is for float32 output under FixpipeConfig.cfg_nz()")
    if nz and params.n_size % (width := 8 if params.is_channel_split else FRACTAL_ROWS):
        report("misaligned", f"n_size is {params.n_size}; NZ output needs a multiple of {width}, so round it up")


def _target(dst: Tensor, params: FixpipeParamsV220, layout: CO2Layout, m: int, n: int, col: int) -> View:
    """Where `n` columns from `col` on go."""
    if layout == CO2Layout.ROW_MAJOR:
        return dst[col:].nd(m, n, params.dst_stride)
    if layout == CO2Layout.COLUMN_MAJOR:
        return dst[col * params.dst_stride :].nd(n, m, params.dst_stride)
    group = 8 if params.is_channel_split else max(FRACTAL_ROWS, dst.dtype.c0)
    stride = params.dst_stride * (1 if isinstance(params, FixpipeParamsC310) else dst.dtype.c0)
    return dst[col // group * stride :].view(m, n, group, group, stride)


def _load_words(words: Tensor, count: int) -> View:
    if words.space is Space.FB:
        return words.nd(1, count)
    table = LocalTensor(UINT64, Space.FB).nd(1, count)
    move(table, words.nd(1, count))
    active().nodes.append(Barrier(Pipe.FIXPIPE, where()))
    return table


class _Share(NamedTuple):
    """Some of a tile, and whose buffer it goes to."""

    owner: int
    rows: int
    cols: int
    row: int = 0
    col: int = 0


def _parts(dst: Tensor, params: FixpipeParamsV220) -> list[_Share]:
    m, n = params.m_size, params.n_size
    if dst.space is not Space.UB or active().chip.coupled:
        return [_Share(dst.owner, m, n)]
    if not isinstance(params, FixpipeParamsC310) or not params.dual_dst_ctl:
        return [_Share(getattr(params, "sub_block_id", 0), m, n)]
    by_rows = params.dual_dst_ctl == 1
    if params.relu_en or params.quant_pre is not QuantModes.NoQuant or (m % 2 if by_rows else n % 32):
        fault("out_of_range", "dual_dst_ctl needs no quant_pre or relu_en, and an even m (1) or n a multiple of 32 (2)")
    if by_rows:
        return [_Share(sub, m // 2, n, row=sub * m // 2) for sub in (0, 1)]
    return [_Share(sub, m, n // 2, col=sub * n // 2) for sub in (0, 1)]


def _drain(dst: Tensor, src: Tensor, words: Tensor | None, params: FixpipeParamsV220, layout: CO2Layout) -> None:
    word = params.deq_scalar if params.quant_pre.value.words == "one" else None
    count, dst_step = 1 if layout == CO2Layout.NZ else params.nd_num, dst.dtype.bytes_of(params.dst_nd_stride)
    for owner, m, n, row, first in _parts(dst, params):
        step = active().chip.fb_bytes // UINT64.sizeof() if words else n  # as many words as its buffer holds
        for col in range(0, n, step):
            cols = min(step, n - col)
            target = replace(_target(dst, params, layout, m, cols, col), owner=owner)
            source = src.nz(m, cols, params.src_stride, row=row, col=first + col)
            check_span("dst", dst, target, True, (count - 1) * dst_step)
            move(
                target,
                replace(source, row_stride=source.row_stride * _row_step(params, layout)),
                transpose=layout == CO2Layout.COLUMN_MAJOR,
                count=count,
                dst_step=dst_step,
                src_step=_matrix_step_bytes(params),
                quant=Quant(bool(params.relu_en), word, _load_words(words[col:], cols) if words else None),
            )


def _sources(src: Tensor, params: FixpipeParamsV220, layout: CO2Layout) -> list[View]:
    count, step = 1 if layout == CO2Layout.NZ else params.nd_num, _matrix_step_bytes(params)
    return [src.shifted(index * step).nz(params.m_size, params.n_size, params.src_stride) for index in range(count)]


def _drain_under_unit_flag(
    dst: Tensor, src: Tensor, words: Tensor | None, params: FixpipeParamsV220, layout: CO2Layout
) -> None:
    if min(params.m_size, params.n_size, params.nd_num) > 0:
        with draining(_sources(src, params, layout), params.unit_flag) if params.unit_flag else nullcontext():
            _drain(dst, src, words, params, layout)


def _in_chips_units(params: FixpipeParamsV220) -> FixpipeParamsV220:
    """The 950 takes the older struct, but copies its fields without converting them."""
    if type(params) is FixpipeParamsV220 and "fixpipe_c310" in active().chip.features:
        return FixpipeParamsC310(*astuple(params))
    return params


@cached
def fixpipe(
    dst: Tensor,
    src: Tensor,
    cbuf_workspace: Tensor | FixpipeParamsV220 | None = None,
    params: FixpipeParamsV220 | _Config | None = None,
    config: _Config = FixpipeConfig.cfg_row_major,
) -> None:
    """Convert accumulators from L0C and store them. Call it as `(dst, src, [cbuf_workspace,] params, config)`.

    The workspace is in L1, and holds a 64-bit quant word for each column. With none, the words are those that
    `set_fix_pipe_config` named.
    """
    words = cbuf_workspace
    if isinstance(words, FixpipeParamsV220):  # with no workspace, the rest come one place earlier
        if isinstance(params, FixpipeConfig) or callable(params):
            config = params
        words, params = None, words
    if not isinstance(params, FixpipeParamsV220):
        fault("out_of_range", "fixpipe needs its FixpipeParamsV220")
    params = _in_chips_units(params)
    layout = (config if isinstance(config, FixpipeConfig) else config()).layout
    _check(dst, src, params, layout)
    table = None
    if params.quant_pre.value.words == "column":
        address = active().register(_FixpipeRegisters).words_address
        if words is None and address is not None:
            words = LocalTensor(UINT64, Space.FB, address)
        elif not isinstance(words, Tensor) or words.space is not Space.L1:
            fault("out_of_range", f"{params.quant_pre.name} needs cbuf_workspace: an L1 tensor with a word per column")
        table = words.reinterpret_cast(UINT64)
    _drain_under_unit_flag(dst, src, table, params, layout)


def copy_accumulators(dst: Tensor, src: Tensor, params: DataCopyCO12DstParams) -> None:
    """`data_copy` out of L0C: Fixpipe with some of its parameters in registers."""
    if params.clip_relu_pre or params.elt_wise_op:
        unsupported("data_copy with the 310B's clip_relu_pre or elt_wise_op")
    check_tensor("dst", dst)
    core, layout = active(), CO2Layout.ROW_MAJOR if params.nz2nd_en else CO2Layout.NZ
    registers, c310 = core.register(_FixpipeRegisters), "fixpipe_c310" in core.chip.features
    drain = (FixpipeParamsC310 if c310 else FixpipeParamsV220)(
        params.n_size,
        params.m_size,
        params.src_stride,
        params.dst_stride * (dst.dtype.c0 if c310 and not params.nz2nd_en else 1),
        params.quant_pre,
        core.registers.quant_word,
        registers.nd_num if params.nz2nd_en else 1,
        registers.src_nd_stride,
        registers.dst_nd_stride,
        bool(params.relu_pre),
        params.unit_flag,
        params.channel_split,
    )
    _check(dst, src, drain, layout)
    table = None
    if params.quant_pre.value.words == "column":
        if registers.words_address is None:
            message = "copy a word for each column to C2PIPE2GM, and give that tensor to set_fix_pipe_config first"
            fault("uninitialized", f"{params.quant_pre.name} has no quantisation parameters; {message}")
        table = LocalTensor(UINT64, Space.FB, registers.words_address)
    _drain_under_unit_flag(dst, src, table, drain, layout)
