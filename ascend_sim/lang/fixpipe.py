"""Fixpipe: accumulators out of L0C, cast, quantised and laid out anew on the way."""

from collections.abc import Callable
from contextlib import nullcontext
from enum import Enum, IntEnum
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.chip import Feature
from ascend_sim.hardware.dtypes import FLOAT32, UINT64
from ascend_sim.hardware.units import FRACTAL_ROWS, L0C_FRACTAL_BYTES, Pipe, Space
from ascend_sim.isa.instructions import Barrier, Quant
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_spaces, check_tensor
from ascend_sim.lang.matrices import move
from ascend_sim.lang.modes import check_atomic_store
from ascend_sim.lang.recorder import active, fault, report, where
from ascend_sim.lang.sync import require
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.unit_flags import check_unit_flag, draining

__all__ = ["CO2Layout", "FixpipeConfig", "FixpipeParamsC310", "FixpipeParamsV220", "QuantModes", "fixpipe"]


class _Conversion(NamedTuple):
    source: str
    targets: str
    words: str = ""
    """Scales that it takes: none, "one", or one per "column"."""
    feature: Feature | None = None


class QuantModes(Enum):
    """The conversion on the way out of L0C. Those with a V take a quant word for each column, in L1."""

    NoQuant = _Conversion("", "")
    F322F16 = _Conversion("float32", "float16")
    F322BF16 = _Conversion("float32", "bfloat16")
    DEQF16 = _Conversion("int32", "float16", "one")
    VDEQF16 = _Conversion("int32", "float16", "column")
    QF322B8_PRE = _Conversion("float32", "int8 uint8", "one")
    VQF322B8_PRE = _Conversion("float32", "int8 uint8", "column")
    REQ8 = _Conversion("int32", "int8 uint8", "one")
    VREQ8 = _Conversion("int32", "int8 uint8", "column")
    QS322BF16_PRE = _Conversion("int32", "bfloat16", "one", "fixpipe_scaled_floats")
    VQS322BF16_PRE = _Conversion("int32", "bfloat16", "column", "fixpipe_scaled_floats")
    QF322F16_PRE = _Conversion("float32", "float16", "one", "fixpipe_scaled_floats")
    VQF322F16_PRE = _Conversion("float32", "float16", "column", "fixpipe_scaled_floats")
    QF322BF16_PRE = _Conversion("float32", "bfloat16", "one", "fixpipe_scaled_floats")
    VQF322BF16_PRE = _Conversion("float32", "bfloat16", "column", "fixpipe_scaled_floats")
    QF322F32_PRE = _Conversion("float32", "float32", "one", "fixpipe_scaled_floats")
    VQF322F32_PRE = _Conversion("float32", "float32", "column", "fixpipe_scaled_floats")
    QF322FP8_PRE = _Conversion("float32", "float8_e4m3fn", "one", "fixpipe_scaled_floats")
    VQF322FP8_PRE = _Conversion("float32", "float8_e4m3fn", "column", "fixpipe_scaled_floats")
    QF322HIF8_PRE = _Conversion("float32", "hifloat8", "one", "fixpipe_scaled_floats")
    VQF322HIF8_PRE = _Conversion("float32", "hifloat8", "column", "fixpipe_scaled_floats")


class CO2Layout(IntEnum):
    """How Fixpipe lays out its result."""

    NZ = 0
    ROW_MAJOR = 1
    COLUMN_MAJOR = 2


class FixpipeConfig(Struct, frozen=True):
    """The layout of Fixpipe's result: `cfg_row_major()`, `cfg_nz()`, or `FixpipeConfig(CO2Layout.COLUMN_MAJOR)`."""

    layout: CO2Layout

    @classmethod
    def cfg_nz(cls) -> "FixpipeConfig":
        return cls(CO2Layout.NZ)

    @classmethod
    def cfg_row_major(cls) -> "FixpipeConfig":
        return cls(CO2Layout.ROW_MAJOR)


_Config = FixpipeConfig | Callable[[], FixpipeConfig]


class FixpipeParamsV220(Struct):
    """`nd_num` matrices of `m_size` rows by `n_size` elements.

    `src_stride` counts the rows from one column of fractals to the next, and `src_nd_stride` 1,024 bytes.
    `dst_stride` is the row pitch in elements, or for NZ the 32-byte blocks between columns of fractals.
    `dst_nd_stride` counts elements. `deq_scalar` is a 64-bit quant word, and `unit_flag` is as in MmadParams.
    """

    n_size: int = 0
    m_size: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0
    is_channel_split: bool = False


class FixpipeParamsC310(FixpipeParamsV220):
    """The 950's form. Its NZ `dst_stride` counts elements, and it can write the vector cores' UB."""

    dual_dst_ctl: int = 0
    """1 gives each vector core half of the rows, 2 half of the columns."""
    sub_block_id: int = 0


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


def _check(dst: Tensor, src: Tensor, params: FixpipeParamsV220, layout: CO2Layout) -> None:
    check_tensor("dst", dst)
    check_tensor("src", src)
    check_spaces("fixpipe", "src", src, Space.L0C)
    if not (chip := active().chip).has_fixpipe:
        fault("no_path", f"{chip.soc} has no Fixpipe; data_copy from CO1 to CO2, and from there to global memory")
    _check_types(dst, src, params.quant_pre)
    check_atomic_store(dst)
    check_unit_flag(params.unit_flag)
    nz = layout == CO2Layout.NZ
    check_fields(params, n_size=4095, m_size=65535 if nz else 8192, src_stride=65535, nd_num=65535)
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
    table = LocalTensor(UINT64, Space.FB).nd(1, count)
    move(table, words.nd(1, count))
    active().nodes.append(Barrier(Pipe.FIXPIPE, where()))
    return table


class _Part(NamedTuple):
    """Some of a tile, and whose buffer it goes to."""

    owner: int
    rows: int
    cols: int
    row: int = 0
    col: int = 0


def _parts(dst: Tensor, params: FixpipeParamsV220) -> list[_Part]:
    m, n = params.m_size, params.n_size
    if dst.space is not Space.UB or active().chip.coupled:
        return [_Part(dst.owner, m, n)]
    if not isinstance(params, FixpipeParamsC310) or not params.dual_dst_ctl:
        return [_Part(getattr(params, "sub_block_id", 0), m, n)]
    by_rows = params.dual_dst_ctl == 1
    if params.relu_en or params.quant_pre is not QuantModes.NoQuant or (m % 2 if by_rows else n % 32):
        fault("out_of_range", "dual_dst_ctl needs no quant_pre or relu_en, and an even m (1) or n a multiple of 32 (2)")
    if by_rows:
        return [_Part(sub, m // 2, n, row=sub * m // 2) for sub in (0, 1)]
    return [_Part(sub, m, n // 2, col=sub * n // 2) for sub in (0, 1)]


def _drain(dst: Tensor, src: Tensor, words: Tensor | None, params: FixpipeParamsV220, layout: CO2Layout) -> None:
    word = params.deq_scalar if params.quant_pre.value.words == "one" else None
    for owner, m, n, row, first in _parts(dst, params):
        step = active().chip.fb_bytes // UINT64.sizeof() if words else n  # as many words as its buffer holds
        for col in range(0, n, step):
            cols = min(step, n - col)
            move(
                replace(_target(dst, params, layout, m, cols, col), owner=owner),
                src.nz(m, cols, params.src_stride, row=row, col=first + col),
                transpose=layout == CO2Layout.COLUMN_MAJOR,
                count=1 if layout == CO2Layout.NZ else params.nd_num,
                dst_step=dst.dtype.bytes_of(params.dst_nd_stride),
                src_step=params.src_nd_stride * L0C_FRACTAL_BYTES,
                quant=Quant(bool(params.relu_en), word, _load_words(words[col:], cols) if words else None),
            )


def _sources(src: Tensor, params: FixpipeParamsV220, layout: CO2Layout) -> list[View]:
    count, step = 1 if layout == CO2Layout.NZ else params.nd_num, params.src_nd_stride * L0C_FRACTAL_BYTES
    return [src.shifted(index * step).nz(params.m_size, params.n_size, params.src_stride) for index in range(count)]


@cached
def fixpipe(
    dst: Tensor,
    src: Tensor,
    cbuf_workspace: Tensor | FixpipeParamsV220 | None = None,
    params: FixpipeParamsV220 | _Config | None = None,
    config: _Config = FixpipeConfig.cfg_row_major,
) -> None:
    """Convert accumulators from L0C and store them. Call it as `(dst, src, [cbuf_workspace,] params, config)`.

    The workspace is in L1, and holds a 64-bit quant word for each column.
    """
    words = cbuf_workspace
    if isinstance(words, FixpipeParamsV220):  # with no workspace, the rest come one place earlier
        if isinstance(params, FixpipeConfig) or callable(params):
            config = params
        words, params = None, words
    if not isinstance(params, FixpipeParamsV220):
        fault("out_of_range", "fixpipe needs its FixpipeParamsV220")
    layout = (config if isinstance(config, FixpipeConfig) else config()).layout
    _check(dst, src, params, layout)
    table = None
    if params.quant_pre.value.words == "column":
        if not isinstance(words, Tensor) or words.space is not Space.L1:
            fault("out_of_range", f"{params.quant_pre.name} needs cbuf_workspace: an L1 tensor with a word per column")
        table = words.reinterpret_cast(UINT64)
    if min(params.m_size, params.n_size, params.nd_num) <= 0:
        return
    with draining(_sources(src, params, layout), params.unit_flag) if params.unit_flag else nullcontext():
        _drain(dst, src, table, params, layout)
