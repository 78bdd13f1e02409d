"""The parameters of Fixpipe, in the vendor's units."""

from enum import Enum, IntEnum
from typing import NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Feature

__all__ = [
    "CO2Layout", "DataCopyCO12DstParams", "FixpipeConfig", "FixpipeParamsC310", "FixpipeParamsV220", "QuantModes",
]  # fmt: skip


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


class FixpipeParamsV220(Struct):
    """`nd_num` matrices of `m_size` rows by `n_size` elements.

    `src_stride` counts the rows from one column of fractals to the next, and `src_nd_stride` 1,024 bytes.
    `dst_stride` is the row pitch in elements, or for NZ the 32-byte blocks between columns of fractals.
    `dst_nd_stride` counts elements. `deq_scalar` is a 64-bit quant word, and `unit_flag` is as in MmadParams.
    The 950 reads these fields in the units of FixpipeParamsC310.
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
    """The 950's form, which can write the vector cores' UB.

    Its NZ `dst_stride` counts elements, and its `src_nd_stride` rows of 16 elements.
    """

    dual_dst_ctl: int = 0
    """1 gives each vector core half of the rows, 2 half of the columns."""
    sub_block_id: int = 0
    src_nz_c0_stride: int = 1
    """For column-major output: the rows of L0C from one that it takes to the next."""


class DataCopyCO12DstParams(Struct):
    """A copy out of L0C, in the units of FixpipeParamsV220. `nz2nd_en` writes rows, and otherwise it writes NZ.

    Its quant words and its number of matrices are those that were set before it.
    """

    n_size: int = 0
    m_size: int = 0
    dst_stride: int = 0
    src_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    relu_pre: int = 0
    channel_split: bool = False
    nz2nd_en: bool = False
    unit_flag: int = 0
    clip_relu_pre: int = 0
    elt_wise_op: int = 0
    sid: int = 0
