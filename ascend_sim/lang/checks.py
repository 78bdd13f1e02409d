"""What the vendor's calls demand of their tensors and fields."""

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import FRACTAL_BYTES, Space, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Origin, Tensor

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
            # A read gets the right bytes unless the buffer is filled again meanwhile, and that is a race.
            message = f"{name} has been given back to {origin.holder}; call free_tensor after this"
            report("use_after_free", message, "error" if name == "dst" else "warning", runs_on=True)
        if not origin.holder:
            active().state(_PlacedByHand).note(tensor, origin.end)
        if elements and (end := tensor.address + tensor.dtype.bytes_of(elements)) > origin.end:
            _report_overrun(f"{elements:,} elements of {name} run", tensor, origin, end, harms=True)


def check_span(name: str, tensor: Tensor, view: View, writes: bool, beyond_bytes: int = 0) -> None:
    """`view`, of `tensor`, ends inside the buffer that the tensor is part of. Reading past it is only a warning.

    `beyond_bytes` is how far its last copy starts from its first, where a call moves several.
    """
    origin = tensor.origin
    if origin and origin.end and view.rows > 0 and view.cols > 0:
        end = view.address + view.span_bytes + beyond_bytes
        if end > origin.end:
            _report_overrun(f"with these strides, {name} runs", tensor, origin, end, harms=writes)


class _PlacedByHand(dict[tuple[Space, int], int]):
    """The first byte that calls have used of each tensor that has no queue or TBuf, by its buffer and its end."""

    def note(self, tensor: Tensor, end: int) -> None:
        self[tensor.space, end] = min(tensor.address, self.get((tensor.space, end), end))

    def starts_in(self, space: Space, start: int, end: int) -> bool:
        return any(each is space and start <= first < min(end, last) for (each, last), first in self.items())


def _report_overrun(what: str, tensor: Tensor, origin: Origin, end: int, harms: bool) -> None:
    """The chip never sees the size of a tensor that is placed by hand, so only a neighbour makes passing it a fault."""
    if origin.holder:
        whose = f"its buffer in {origin.holder}; init_buffer takes its length in bytes"
    elif end <= round_up(origin.end, BLOCK_BYTES):
        return
    elif active().state(_PlacedByHand).starts_in(tensor.space, origin.end, end):
        whose = "its LocalTensor, into the next one; its size counts elements, and its address bytes"
    else:
        whose, harms = "its LocalTensor; its size counts elements", False
    message = f"{what} {end - origin.end:,} B past the end of {whose}"
    # Within the memory, the chip just goes on into what lies behind.
    inside = end <= active().chip.capacity(tensor.space)
    report("out_of_bounds", message, "error" if harms else "warning", runs_on=inside)


def check_spaces(call: str, name: str, tensor: Tensor, *spaces: Space) -> None:
    if tensor.space not in spaces:
        allowed = " or ".join(space.upper() for space in spaces)
        fault("no_path", f"{name} of {call} is in {tensor.space.upper()}; it has to be in {allowed}")


def check_operand(call: str, name: str, tensor: Tensor, *spaces: Space) -> None:
    """As `check_tensor`, and it lies in one of `spaces`."""
    check_tensor(name, tensor)
    check_spaces(call, name, tensor, *spaces)


def check_same_dtype(call: str, *tensors: Tensor) -> None:
    for tensor in tensors:
        if tensor.dtype is not tensors[0].dtype:
            fault(
                "dtype_mismatch",
                f"{call} is given {tensors[0].dtype} and {tensor.dtype}, and does not convert; use cast or"
                " reinterpret_cast",
            )


def check_range(name: str, value: int, most: int, way_out: str = "split the call") -> None:
    if not 0 <= value <= most:
        way_out = "check the subtraction that gives it" if value < 0 else way_out
        report("out_of_range", f"{name} is {value:,}; the field holds 0 to {most:,}, so {way_out}")


def check_fields(params: object, **limits: int) -> None:
    for name, most in limits.items():
        if not 0 <= (value := getattr(params, name)) <= most:
            check_range(f"{type(params).__name__}.{name}", value, most)
