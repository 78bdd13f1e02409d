"""Which forms of the copies and loads each architecture has, and for which types.

The source is each call's page in asc-devkit, widened where the vendor's headers take more.
"""

from enum import Enum

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import active

_BYTES, _SHORTS, _WORDS, _LONGS = "int8 uint8", "int16 uint16", "int32 uint32 float32", "int64 uint64"
_HALVES = "float16 bfloat16"
_FP8 = "float8_e4m3fn float8_e5m2 hifloat8 mxfp8_e4m3 mxfp8_e5m2"
_FP4 = "mxfp4_e2m1 mxfp4_e1m2"
_TO_32_BITS = f"{_BYTES} {_SHORTS} {_HALVES} {_WORDS}"
_TO_32_BITS_310P = f"{_BYTES} {_SHORTS} float16 {_WORDS}"
_TO_32_BITS_950 = f"{_TO_32_BITS} {_FP8} {_FP4} float8_e8m0"
_OPERANDS = f"{_BYTES} {_HALVES} {_WORDS}"
_ALL, _ALL_950 = f"int4 {_TO_32_BITS} {_LONGS}", f"int4 {_TO_32_BITS_950} {_LONGS}"
_ARCHITECTURES = ("2002", "3002", "2201", "3510")
"""The 310P, the 310B, A2 with A3, and the 950 with the 350."""


class Form(Enum):
    """Its name in messages, and its types on each of `_ARCHITECTURES`. With none, the form is not there."""

    COPY = "data_copy", f"int4 {_TO_32_BITS_310P} {_LONGS}", _ALL, _ALL, _ALL_950
    TO_NZ = "Nd2NzParams", _TO_32_BITS_310P, f"int4 {_TO_32_BITS}", f"int4 {_TO_32_BITS}", _TO_32_BITS_950
    COLUMNS_TO_NZ = "Dn2NzParams", "", "", "", _TO_32_BITS_950
    SMALL_C0 = "enable_small_c0", "", "", "", _TO_32_BITS_950
    FROM_NZ = (
        "Nz2NdParamsFull", f"{_SHORTS} float16 {_WORDS}", f"{_SHORTS} {_HALVES} {_WORDS}",
        f"{_SHORTS} {_HALVES} {_WORDS}", _ALL_950,
    )  # fmt: skip
    SLICES = "data_copy with SliceInfo", _TO_32_BITS_310P, _TO_32_BITS, _TO_32_BITS, _ALL_950
    TO_BIAS = (
        "copy into the bias table",
        "",
        "float16 float32 int32",
        "float16 float32 int32",
        f"{_HALVES} float32 int32",
    )
    PAD = "data_copy_pad", "", _TO_32_BITS, _ALL, _ALL_950
    PAD_TO_L1 = "data_copy_pad from global memory into L1", "", "", "", _ALL_950
    COMPACT = "PaddingMode.Compact", "", "", "", _ALL_950
    ND_DMA = "NDDMA", "", "", "", f"{_TO_32_BITS} {_FP8} {_LONGS}"
    LOOP_MODE = "loop mode", "", "", "", _ALL_950
    LOAD_2D = "LoadData2DParams", f"int4 {_BYTES} {_SHORTS} float16", _ALL, f"int4 {_TO_32_BITS}", _TO_32_BITS
    LOAD_2D_V2 = "LoadData2DParamsV2", "", "", "", f"{_OPERANDS} {_FP8} {_FP4}"
    LOAD_MX = "load with MX scales", "", "", "", f"float8_e4m3fn float8_e5m2 mxfp8_e4m3 mxfp8_e5m2 {_FP4}"
    TRANSPOSE_TO_L0A = "load_data_with_transpose into L0A", "", f"int4 {_OPERANDS}", _OPERANDS, ""
    TRANSPOSE_TO_L0B = "load_data_with_transpose into L0B", "", f"int4 {_OPERANDS}", f"int4 {_OPERANDS}", _OPERANDS
    TRANSPOSE_V2 = "LoadData2dTransposeParamsV2", "", "", "", _OPERANDS
    LOAD_3D_V1 = "LoadData3DParamsV1", f"{_BYTES} float16", "", "", ""
    LOAD_3D = "3D load", f"int4 {_BYTES} float16", f"int4 {_OPERANDS}", f"int4 {_OPERANDS}", f"{_TO_32_BITS} {_FP8}"
    LOAD_3D_STRIDE = "dst_stride for 3D loads", "", "", "", f"{_TO_32_BITS} {_FP8}"
    LOAD_3D_REPEAT = "repeat for 3D loads", "", _ALL, _ALL, _ALL_950
    LOAD_3D_BOUNDARY = "boundary for 3D loads", _ALL, "", _ALL, ""
    SPARSE = "sparse product", "", "", "int8", ""
    FILL_L1 = "init_const_value", f"{_SHORTS} float16", *[f"{_SHORTS} {_HALVES} {_WORDS}"] * 3
    FILL_L0 = "init_const_value in L0A or L0B", f"{_SHORTS} float16", *[f"{_SHORTS} {_HALVES} {_WORDS}"] * 2, ""
    FILL_WITH_GAPS = "init_const_value with block_num and dst_gap", "", _ALL, _ALL, _ALL_950
    FIXPIPE_TO_L1 = "Fixpipe into L1", "", f"{_BYTES} {_HALVES}", f"{_BYTES} {_HALVES}", _ALL_950
    BROADCAST = "broad_cast_vec_to_mm", "float16 int32 float32", "", "", ""

    def __init__(self, title: str, *types: str) -> None:
        self.title = title
        self._types = {arch: names.split() for arch, names in zip(_ARCHITECTURES, types, strict=True)}

    def types(self, chip: Chip) -> list[str]:
        """The names of its types. A chip of an architecture of its own has those of the nearest before it."""
        return self._types[max((arch for arch in _ARCHITECTURES if arch <= chip.arch), default="2201")]

    def require(self, dtype: DType | None = None) -> None:
        """Stop the kernel if its chip lacks this form, and report a type that the form does not take."""
        chip = active().chip
        if not (types := self.types(chip)):
            fault("unsupported", f"{chip.soc} has no {self.title}; {families_where(lambda c: bool(self.types(c)))}")
        if dtype and dtype.name not in types:
            way_out = f"it takes {', '.join(types)}, so use reinterpret_cast or another form"
            report("unsupported", f"{chip.soc} has no {self.title} of {dtype}; {way_out}")
