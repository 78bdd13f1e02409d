"""What the vendor's calls demand of their tensors and fields."""

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import FRACTAL_BYTES, Space
from ascend_sim.lang.recorder import fault, report
from ascend_sim.lang.tensors import Tensor

_ALIGN_BYTES = {
    Space.GM: 1, Space.L0A: FRACTAL_BYTES, Space.L0B: FRACTAL_BYTES, Space.L0C: 64, Space.BT: 64, Space.FB: 128,
}  # fmt: skip


def check_tensor(name: str, tensor: Tensor, elements: int = 0, align: int = 0) -> None:
    """It starts aligned and has not been freed, and its buffer has room for `elements`."""
    if not isinstance(tensor, Tensor):
        fault("out_of_range", f"{name} is a {type(tensor).__name__}; it has to be a LocalTensor or a GlobalTensor")
    align = align or _ALIGN_BYTES.get(tensor.space, BLOCK_BYTES)
    if tensor.address % align:
        report(
            "misaligned",
            f"{name} starts at byte {tensor.address:,} of {tensor.space.upper()}, where this call needs a multiple of"
            f" {align}; keep offsets to multiples of {align * 8 // tensor.dtype.bits} elements",
        )
    if (origin := tensor.origin) and origin.end:
        if origin.buffer in origin.free:
            report("use_after_free", f"{name} has been given back to {origin.holder}; call free_tensor after this")
        if elements and (excess := tensor.address + tensor.dtype.bytes_of(elements) - origin.end) > 0:
            report(
                "out_of_bounds",
                f"{elements:,} elements of {name} run {excess:,} B past the end of its buffer in {origin.holder};"
                " init_buffer takes its length in bytes",
            )


def check_spaces(call: str, name: str, tensor: Tensor, *spaces: Space) -> None:
    if tensor.space not in spaces:
        allowed = " or ".join(space.upper() for space in spaces)
        fault("no_path", f"{name} of {call} is in {tensor.space.upper()}; it has to be in {allowed}")


def check_same_dtype(call: str, *tensors: Tensor) -> None:
    for tensor in tensors:
        if tensor.dtype is not tensors[0].dtype:
            fault(
                "dtype_mismatch",
                f"{call} is given {tensors[0].dtype} and {tensor.dtype}, and does not convert; use cast or"
                " reinterpret_cast",
            )


def check_range(name: str, value: int, most: int) -> None:
    if not 0 <= value <= most:
        report("out_of_range", f"{name} is {value:,}; the field holds 0 to {most:,}, so split the call")


def check_fields(params: object, **limits: int) -> None:
    for name, most in limits.items():
        if not 0 <= (value := getattr(params, name)) <= most:
            check_range(f"{type(params).__name__}.{name}", value, most)
