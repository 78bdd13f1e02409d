"""The enums of the host tiling API."""

from enum import Enum, IntEnum

_DATA_TYPES = (
    "FLOAT FLOAT16 BF16 BFLOAT16 INT4 INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 BOOL DOUBLE UNDEFINED"
    " HIFLOAT8 FLOAT8_E4M3FN FLOAT8_E5M2 FLOAT8_E8M0 FLOAT4_E2M1 FLOAT4_E1M2"
)
DataType = Enum("DataType", [f"DT_{name}" for name in _DATA_TYPES.split()])  # type: ignore[misc]


class MatrixTraverse(IntEnum):
    NOSET = 0
    FIRSTM = 1
    FIRSTN = 2


class MatrixMadType(IntEnum):
    NORMAL = 0
    HF32 = 1
    MXMODE = 2


class DequantType(IntEnum):
    SCALAR = 0
    TENSOR = 1
