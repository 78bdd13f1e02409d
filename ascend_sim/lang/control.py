"""The control register's bits, and the register of Scalar's atomic stores."""

from enum import IntEnum

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32
from ascend_sim.lang import modes
from ascend_sim.lang.faults import fault, unsupported
from ascend_sim.lang.recorder import active

__all__ = [
    "AtomicDtype", "AtomicOp", "SaturationMode", "get_ctrl_spr", "get_saturation_flag", "get_store_atomic_config",
    "reset_ctrl_spr", "set_ctrl_spr", "set_saturation_flag", "set_store_atomic_config",
]  # fmt: skip

AtomicDtype = IntEnum(
    "AtomicDtype", "ATOMIC_NONE ATOMIC_F32 ATOMIC_F16 ATOMIC_S16 ATOMIC_S32 ATOMIC_S8 ATOMIC_BF16", start=0
)
AtomicOp = IntEnum("AtomicOp", "ATOMIC_SUM", start=0)
SaturationMode = IntEnum("SaturationMode", "FLOAT CAST", start=0)

_ATOMIC_TYPES = None, FLOAT32, FLOAT16, INT16, INT32, INT8, BFLOAT16, None
_ATOMIC_KINDS = "add", "max", "min"
_SET_ATOMIC = modes.set_atomic_add, modes.set_atomic_max, modes.set_atomic_min
_ATOMIC_TYPE_AT, _ATOMIC_KIND_AT, _KEEPS_INF_AT, _CASTS_WRAP_AT, _GLOBAL_MODE_AT = 6, 9, 48, 59, 60
_ATOMIC_BITS = 0b11111 << _ATOMIC_TYPE_AT
_MODELLED = _ATOMIC_BITS | 1 << _KEEPS_INF_AT | 1 << _GLOBAL_MODE_AT
_SATURATION_AT = _KEEPS_INF_AT, _CASTS_WRAP_AT


class _OtherBits(Struct, frozen=True):
    global_mode: bool = True
    """It matters only to the register API, whose casts can carry their own mode."""
    atomic_kind: int = 0
    """As last written here, for while atomics are off."""


class _StoreAtomics(Struct, frozen=True):
    dtype: int = 0
    op: int = 0


def _mask(start_bit: int, end_bit: int) -> int:
    if not 0 <= start_bit <= end_bit < 64:
        fault("out_of_range", f"bits {start_bit} to {end_bit} of the control register, which has 0 to 63")
    return (2 << end_bit) - (1 << start_bit)


def _at_launch() -> int:
    return (not active().launch.saturating) << _KEEPS_INF_AT | 1 << _GLOBAL_MODE_AT


def _word() -> int:
    core = active()
    bits, dtype = core.register(_OtherBits), core.registers.atomic_type if core.atomic else None
    saturates = core.launch.saturating if core.registers.saturates is None else core.registers.saturates
    kind = _ATOMIC_KINDS.index(core.atomic) if core.atomic else bits.atomic_kind
    atomics = _ATOMIC_TYPES.index(dtype) << _ATOMIC_TYPE_AT | kind << _ATOMIC_KIND_AT
    return atomics | (not saturates) << _KEEPS_INF_AT | bits.global_mode << _GLOBAL_MODE_AT


def get_ctrl_spr(start_bit: int, end_bit: int) -> int:
    """The bits from `start_bit` to `end_bit`, both included."""
    return (_word() & _mask(start_bit, end_bit)) >> start_bit


def set_ctrl_spr(start_bit: int, end_bit: int, value: int) -> None:
    """Bits 6 to 10 choose the atomic mode of copies, and bit 48 keeps inf and NaN in vector results."""
    core, mask, old = active(), _mask(start_bit, end_bit), _word()
    word = old & ~mask | value << start_bit & mask
    if others := word & ~_MODELLED:
        unsupported(f"bit {others.bit_length() - 1} of the control register")
    dtype, kind = _ATOMIC_TYPES[word >> _ATOMIC_TYPE_AT & 7], word >> _ATOMIC_KIND_AT & 3
    if kind == len(_ATOMIC_KINDS):
        fault("out_of_range", "bits 9 and 10 of the control register are 3; use 0 to add, 1 for max or 2 for min")
    if (word ^ old) & _ATOMIC_BITS:
        if dtype:
            _SET_ATOMIC[kind](dtype)
        else:
            modes.set_atomic_none()
    saturates = not word >> _KEEPS_INF_AT & 1
    core.registers = replace(core.registers, saturates=None if saturates == core.launch.saturating else saturates)
    core.set_register(_OtherBits(bool(word >> _GLOBAL_MODE_AT & 1), kind))


def reset_ctrl_spr(start_bit: int, end_bit: int) -> None:
    """Give these bits the values that they had at launch."""
    set_ctrl_spr(start_bit, end_bit, _at_launch() >> start_bit)


def set_saturation_flag(mode: SaturationMode, enable_sat: bool) -> None:
    """FLOAT says whether later vector results saturate. Casts to integers always do."""
    set_ctrl_spr(_SATURATION_AT[mode], _SATURATION_AT[mode], not enable_sat)


def get_saturation_flag(mode: SaturationMode) -> bool:
    """What `set_saturation_flag` set, or the launch."""
    return not get_ctrl_spr(_SATURATION_AT[mode], _SATURATION_AT[mode])


def set_store_atomic_config(atomic_type: AtomicDtype, atomic_op: AtomicOp) -> None:
    """It serves only the compiler's own atomic store, which no call here makes."""
    active().set_register(_StoreAtomics(int(atomic_type), int(atomic_op)))


def get_store_atomic_config() -> tuple[int, int]:
    """The type and the operation that were set."""
    config = active().register(_StoreAtomics)
    return config.dtype, config.op
