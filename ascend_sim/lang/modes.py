"""Control registers: each holds for a core's later instructions until it is changed."""

from enum import IntEnum
from numbers import Integral
from typing import overload

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Atomic
from ascend_sim.isa.location import Where
from ascend_sim.lang.faults import fault, report, require
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.typed_numbers import as_number

__all__ = [
    "MaskMode", "reset_mask", "set_atomic_add", "set_atomic_max", "set_atomic_min", "set_atomic_none",
    "set_atomic_type", "set_fix_pipe_pre_quant_flag", "set_hf32_mode", "set_hf32_trans_mode", "set_mask_count",
    "set_mask_norm", "set_pad_value", "set_vector_mask",
]  # fmt: skip


class MaskMode(IntEnum):
    """Whether a mask selects elements of each repeat, or counts those of the whole call."""

    NORMAL = 0
    COUNTER = 1


def _set(**registers: object) -> None:
    core = active()
    core.registers = replace(core.registers, **registers)


class _LastSet(dict[str, Where]):
    """The line that last switched each mode on, by the call that switches it off."""


def _note(undo: str) -> None:
    active().launch.state(_LastSet)[undo] = where()


def check_modes_left(core: CoreRecorder) -> None:
    """At a block's end. Nothing resets these registers, so the core's next kernel would start with them."""
    left = {"set_atomic_none": core.atomic and f"atomic {core.atomic}"}
    left["set_mask_norm"] = "the mask's counter mode" if core.registers.mask_counts else None
    lines, findings = core.launch.state(_LastSet), core.launch.program.findings
    for undo, mode in left.items():
        if mode and undo in lines:
            message = f"{mode} is still on when the kernel ends, and so holds for the next one; end with {undo}()"
            finding = Finding.at(lines[undo], "mode_left_set", "warning", message)
            if finding not in findings:
                findings.append(finding)


def _set_atomic(kind: Atomic | None, dtype: DType | None) -> None:
    if kind in ("max", "min"):
        require("atomic_max_min", f"atomic {kind}")
    if kind:
        _note("set_atomic_none")
    active().atomic = kind
    _set(atomic_type=dtype)


def set_atomic_type(dtype: DType | None = None) -> None:
    """The type that atomic stores work in. A store of another type is reported."""
    _set(atomic_type=dtype)


def set_atomic_add(dtype: DType | None = None) -> None:
    """Later stores add to what global memory holds."""
    _set_atomic("add", dtype)


def set_atomic_max(dtype: DType | None = None) -> None:
    """Later stores keep the larger of their value and global memory's."""
    _set_atomic("max", dtype)


def set_atomic_min(dtype: DType | None = None) -> None:
    """Later stores keep the smaller of their value and global memory's."""
    _set_atomic("min", dtype)


def set_atomic_none() -> None:
    """Later stores overwrite, as they do at launch."""
    _set_atomic(None, None)


def check_atomic_store(dst: Tensor) -> None:
    """In an atomic mode, a store needs a type that the chip has atomics on, and that the mode was set for."""
    core = active()
    if not core.atomic or dst.space is not Space.GM:
        return
    if (allowed := core.chip.atomic_types) and dst.dtype.name not in allowed:
        fault("unsupported", f"{core.chip.soc} has no atomics on {dst.dtype}; it has {', '.join(allowed)}")
    if (declared := core.registers.atomic_type or dst.dtype) is not dst.dtype:
        report("dtype_mismatch", f"atomic {core.atomic} was set for {declared}, and this stores {dst.dtype}")


def set_hf32_mode(hf32_mode: bool) -> None:
    """Whether later Mmads round float32 operands to hf32."""
    _set(hf32=bool(hf32_mode))


def set_hf32_trans_mode(trans_mode: bool) -> None:
    """Whether rounding to hf32 takes a tie away from zero, and not to even."""
    _set(hf32_ties="away" if trans_mode else "even")


def set_fix_pipe_pre_quant_flag(config: int) -> None:
    """The 64-bit quantisation word of later copies out of L0C."""
    _set(quant_word=config)


def set_pad_value(padding_value: float, pos: object = None) -> None:
    """What `data_copy_pad` pads with when `is_pad` is false. `pos` has no effect."""
    _set(pad_value=as_number(padding_value))


def set_mask_count() -> None:
    """Later masks count the elements of the whole call."""
    _note("set_mask_norm")
    _set(mask_counts=True)


def set_mask_norm() -> None:
    """Later masks select the elements of each repeat, as they do at launch."""
    _set(mask_counts=False)


def reset_mask() -> None:
    """Select every element again."""
    _set(mask=None)


@overload
def set_vector_mask(length: int, dtype: DType = ..., mode: MaskMode = ...) -> None: ...
@overload
def set_vector_mask(mask_high: int, mask_low: int, dtype: DType = ..., mode: MaskMode = ...) -> None: ...
def set_vector_mask(*arguments: object, **named: object) -> None:
    """Set the mask of the calls that have `is_set_mask=False`.

    `(length, dtype, mode)` gives a number of elements, and `(mask_high, mask_low, dtype, mode)` two words of 64 bits.
    """
    given = [*arguments, *(named[name] for name in ("length", "mask_high", "mask_low") if name in named)]
    words = [int(each) for each in given if isinstance(each, Integral) and not isinstance(each, MaskMode)]
    if len(words) not in (1, 2):
        fault("out_of_range", f"set_vector_mask is given {len(words)} integers; give a length, or two words of bits")
    if len(words) == 1 and any(each is MaskMode.COUNTER for each in (*arguments, *named.values())):
        words.insert(0, 0)
    _set(mask=words[0] if len(words) == 1 else (words[1], words[0]))
