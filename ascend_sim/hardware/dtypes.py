"""Element types, described without NumPy so that timing never imports it."""

from dataclasses import dataclass, field

from ascend_sim.errors import SimError, way_out
from ascend_sim.inputs.schema import fold

BLOCK_BYTES = 32
MX_GROUP = 32  # elements of K that share one scale
SCALE_PAIR = 2  # MX scales are stored two at a time along K
MX_K_UNIT = SCALE_PAIR * MX_GROUP


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    name: str
    bits: int
    integer: bool = False
    block_scaled: bool = False
    spellings: tuple[str, ...] = ()
    c0: int = field(init=False)
    """Elements in one 32-byte block."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "c0", BLOCK_BYTES * 8 // self.bits)

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return dtype_named, (self.name,)

    # From here to `is_void`, the methods that pyasc programs call.
    def sizeof(self) -> int:
        return self.bytes_of(1)

    @property
    def bitwidth(self) -> int:
        return self.bits

    def is_int(self) -> bool:
        return self.integer

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_signed(self) -> bool:
        return self.integer and not self.is_unsigned()

    def is_float(self) -> bool:
        return not self.integer

    def is_numeric(self) -> bool:
        return True

    def is_void(self) -> bool:
        return False

    def bytes_of(self, elements: int) -> int:
        return (elements * self.bits + 7) // 8

    @property
    def accumulator(self) -> "DType":
        return INT32 if self.integer else FLOAT32


FLOAT16 = DType("float16", 16, spellings=("half", "fp16", "f16"))
BFLOAT16 = DType("bfloat16", 16, spellings=("bf16",))
FLOAT32 = DType("float32", 32, spellings=("float", "fp32", "f32"))
HF32 = DType("hf32", 32, spellings=("hifloat32", "tf32"))
INT4 = DType("int4", 4, integer=True, spellings=("int4b", "s4"))
INT8 = DType("int8", 8, integer=True, spellings=("s8", "i8"))
INT16 = DType("int16", 16, integer=True)
INT32 = DType("int32", 32, integer=True, spellings=("s32", "i32"))
INT64 = DType("int64", 64, integer=True)
UINT8 = DType("uint8", 8, integer=True)
UINT16 = DType("uint16", 16, integer=True)
UINT32 = DType("uint32", 32, integer=True)
UINT64 = DType("uint64", 64, integer=True)
FP8_E4M3 = DType("float8_e4m3fn", 8, spellings=("fp8_e4m3fn", "fp8_e4m3", "float8_e4m3", "e4m3"))
FP8_E5M2 = DType("float8_e5m2", 8, spellings=("fp8_e5m2", "e5m2"))
HIFLOAT8 = DType("hifloat8", 8, spellings=("hif8",))
E8M0 = DType("float8_e8m0", 8, spellings=("float8_e8m0fnu", "fp8_e8m0", "e8m0"))
MXFP4_E2M1 = DType(
    "mxfp4_e2m1",
    4,
    block_scaled=True,
    spellings=("mxfp4", "fp4x2_e2m1", "float4_e2m1", "float4_e2m1x2", "float4_e2m1fn"),
)
MXFP4_E1M2 = DType("mxfp4_e1m2", 4, block_scaled=True, spellings=("fp4x2_e1m2", "float4_e1m2", "float4_e1m2x2"))
MXFP8_E4M3 = DType("mxfp8_e4m3", 8, block_scaled=True, spellings=("mxfp8", "mxfp8_e4m3fn"))
MXFP8_E5M2 = DType("mxfp8_e5m2", 8, block_scaled=True)

DTYPES = {value.name: value for value in list(globals().values()) if isinstance(value, DType)}
_BY_SPELLING = {fold(name): dtype for dtype in DTYPES.values() for name in (dtype.name, *dtype.spellings)}


def dtype_named(name: object, where: str = "dtype") -> DType:
    """The type that a vendor's, NumPy's, torch's or everyday spelling means."""
    bare = str(name).lower().removeprefix("torch.").removeprefix("dt_").removesuffix("_t")
    if (dtype := _BY_SPELLING.get(fold(bare))) is None:
        raise SimError(f"{where}: unknown dtype {str(name)[:60]!r}; {way_out(name, DTYPES)}")
    return dtype
