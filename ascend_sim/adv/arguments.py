"""What every high-level call does with its arguments: check them, and skip the work if it has seen them before."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, ParamSpec

from ascend_sim.adv.steps import has_registers
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_spaces, check_tensor
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import end_counting
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.tpipe import get_tpipe_ptr
from ascend_sim.lang.vector_rules import need_vector_unit

FLOATS = (FLOAT16, FLOAT32)
_Parameters = ParamSpec("_Parameters")


def sequence(function: Callable[_Parameters, None]) -> Callable[_Parameters, None]:
    """As `cached`, for a call whose instructions also follow from its tensors' lengths and the free part of UB."""

    @cached
    def recorded(lengths: tuple[int, ...], /, *arguments: Any, **keywords: Any) -> None:
        function(*arguments, **keywords)
        end_counting()  # the vendor's calls reset the mask when they are done

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> None:
        need_vector_unit()
        lengths = [each.size_bytes for each in (*arguments, *keywords.values()) if isinstance(each, Tensor)]
        recorded((get_tpipe_ptr().used_bytes(Space.UB), *lengths), *arguments, **keywords)

    return call


def chip_floats() -> tuple[DType, ...]:
    """The types of the calls that take bfloat16 too on chips with vector registers."""
    return (*FLOATS, BFLOAT16) if has_registers() else FLOATS


def need_registers(call: str) -> None:
    """Stop the kernel at a call that the vendor has only as a loop over registers."""
    if not has_registers():
        hint = families_where(lambda chip: bool(chip.register_cycles_per_repeat))
        fault("unsupported", f"{active().chip.soc} has no {call}; {hint}")


def check_type(call: str, name: str, tensor: Tensor, types: Collection[DType]) -> None:
    if tensor.dtype not in types:
        allowed = " or ".join(map(str, types))
        fault("dtype_mismatch", f"{name} of {call} is {tensor.dtype}, and has to be {allowed}; use cast first")


def demand(holds: bool, message: str) -> None:
    """Stop the kernel at a shape or a setting that the call does not take."""
    if not holds:
        fault("out_of_range", message)


class CallTensors:
    """Checks the tensors of one call, and gives each as a matrix."""

    def __init__(self, call: str) -> None:
        self.call = call

    def matrix(
        self,
        name: str,
        tensor: Tensor,
        types: Collection[DType] | None,
        rows: int,
        cols: int,
        pitch: int | None = None,
        align: int = 0,
    ) -> View:
        """It is in UB, is aligned (to a block by default), has one of `types` (None for any), and fits its buffer."""
        pitch = cols if pitch is None else pitch
        demand(rows >= 0 and cols >= 0, f"{name} of {self.call} would be {rows:,} x {cols:,}; sizes start at 0")
        check_tensor(name, tensor, (rows - 1) * pitch + cols if rows and cols else 0, align)
        check_spaces(self.call, name, tensor, Space.UB)
        if types is not None:
            check_type(self.call, name, tensor, types)
        return tensor.nd(rows, cols, pitch)

    def source(self, value: Tensor | float, dtype: DType, count: int) -> View | float:
        """A source of an element-wise call, which may be a number."""
        return self.matrix("a source", value, (dtype,), 1, count) if isinstance(value, Tensor) else value

    def padded(self, name: str, tensor: Tensor, types: Collection[DType] | None, rows: int, cols: int) -> View:
        """A matrix whose rows have to be whole blocks."""
        view = self.matrix(name, tensor, types, rows, cols)
        demand(
            rows <= 1 or cols % tensor.dtype.c0 == 0,
            f"the rows of {name} in {self.call} have {cols:,} elements; pad them to a multiple of {tensor.dtype.c0}",
        )
        return view
