"""Control registers: each holds for a core's later instructions until it is changed."""

from collections.abc import Callable
from enum import IntEnum

from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32, DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Atomic
from ascend_sim.lang.recorder import active, fault, report
from ascend_sim.lang.sync import require
from ascend_sim.lang.tensors import Tensor

_ATOMIC_TYPES = (INT16, FLOAT16, FLOAT32)
_FURTHER_ATOMIC_TYPES = (INT8, INT32, BFLOAT16)
"""On the chips that also have max and min."""


class MaskMode(IntEnum):
    NORMAL = 0
    COUNTER = 1


def _set(register: str, value: object) -> None:
    """None is a register's value at launch."""
    settings = active().settings
    settings.pop(register, None)
    if value is not None:
        settings[register] = value


def set_atomic_type(dtype: DType | None = None) -> None:
    _set("atomic_type", dtype)


def _atomic(kind: Atomic) -> Callable[..., None]:
    def call(dtype: DType | None = None) -> None:
        if kind != "add":
            require("atomic_max_min", f"atomic {kind}")
        active().atomic = kind
        set_atomic_type(dtype)

    return call


set_atomic_add, set_atomic_max, set_atomic_min = _atomic("add"), _atomic("max"), _atomic("min")


def set_atomic_none() -> None:
    active().atomic = None
    set_atomic_type(None)


def check_atomic_store(dst: Tensor) -> None:
    core = active()
    if not core.atomic or dst.space is not Space.GM:
        return
    allowed = _ATOMIC_TYPES + _FURTHER_ATOMIC_TYPES * ("atomic_max_min" in core.chip.features)
    if dst.dtype not in allowed:
        fault("unsupported", f"{core.chip.soc} has no atomics on {dst.dtype}; it has {', '.join(map(str, allowed))}")
    if (declared := core.settings.get("atomic_type", dst.dtype)) is not dst.dtype:
        report("dtype_mismatch", f"atomic {core.atomic} was set for {declared}, and this stores {dst.dtype}")


def set_hf32_mode(hf32_mode: bool) -> None:
    _set("hf32", bool(hf32_mode) or None)


def set_hf32_trans_mode(trans_mode: bool) -> None:
    _set("hf32_ties", "away" if trans_mode else None)


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    _set("quant_word", config)


def set_pad_value(padding_value: float, pos: object = None) -> None:
    _set("pad_value", padding_value)


def set_mask_count() -> None:
    _set("mask_counts", True)


def set_mask_norm() -> None:
    _set("mask_counts", None)


def reset_mask() -> None:
    _set("mask", None)


def set_vector_mask(*arguments: object, **named: object) -> None:
    """`(length, dtype, mode)` or `(mask_high, mask_low, dtype, mode)`, for calls with is_set_mask=False."""
    given = [*arguments, *(named[name] for name in ("length", "mask_high", "mask_low") if name in named)]
    words = [each for each in given if isinstance(each, int) and not isinstance(each, MaskMode)]
    counts = len(words) == 1 or active().settings.get("mask_counts")
    _set("mask", words[-1] if counts else (words[1], words[0]))
