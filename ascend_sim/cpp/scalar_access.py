"""A kernel's own loads and stores, which runtime/scalar_access.cpp forwards.

Asking for each value is slow, so the child reads a tensor directly once it is seen that nothing has stored to it.
If something does so later, the launch is recorded again with that tensor among those that change.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_sim.cpp.shared_memory import ScalarReads, SharedMemory
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.isa.program import Allocation
from ascend_sim.isa.stores import StoredTensors
from ascend_sim.isa.view import View
from ascend_sim.lang import values
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import Recorder, active
from ascend_sim.lang.tensors import GlobalTensor, Tensor

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory


class RecordAgain(Exception):
    """Something was learnt about the launch that its recording so far took to be otherwise."""


def _view(tensor: Tensor, size: int) -> View:
    """As its own type if it is one element, and otherwise as bytes."""
    return tensor.nd(1, 1) if tensor.dtype.bits == 8 * size else tensor.reinterpret_cast(UINT8).nd(1, size)


def _route(through_tensor: bool) -> values.AccessRoute:
    return "tensor" if through_tensor else "pointer"


def _peek(tensor: Tensor, through_tensor: bool, size: int) -> bytes:
    """What UB holds from `tensor` on, for runtime/sweeps.cpp."""
    size = min(size, active().chip.reach(Space.UB) - tensor.address)
    return values.peek_bytes(_view(tensor, size), "GetValue") if size > 0 else b""


class ScalarAccess:
    def __init__(self, recorder: Recorder, memory: "GlobalMemory", shared: SharedMemory, changing: set[int]) -> None:
        """`changing` has the addresses of the tensors that are known to be stored to, and outlives a recording."""
        self._program, self._memory, self._shared, self._changing = recorder.program, memory, shared, changing
        self._read_directly: set[Allocation] = set()
        self.calls: dict[str, Callable[..., Any]] = {
            "read_memory": self._read,
            "read_input": lambda tensor, typed: values.read_input(tensor.nd(1, 1), _route(typed)),
            "peek_memory": _peek,
            "read_known": lambda tensor, typed, size, times: values.read_input(
                _view(tensor, size), _route(typed), times
            ),
            "write_memory": lambda tensor, typed, data, times: values.write_bytes(
                _view(tensor, len(data)), data, _route(typed), times
            ),
            "read_again_and_again": self._may_be_polling,
            "access_outside": self._outside,
        }

    def _stored(self) -> set[Allocation]:
        return StoredTensors(self._program).anywhere()

    def _read(self, tensor: Tensor, through_tensor: bool, size: int) -> bytes:
        view = _view(tensor, size)
        if (
            tensor.space is Space.GM
            and (whole := self._program.allocation_at(tensor.address)).address not in self._changing
        ):
            if whole in self._read_directly or whole in self._stored():
                self._changing.add(whole.address)
            else:
                self._let_read_directly(whole)
                if not through_tensor:  # like the direct reads after it, it takes no time
                    start = tensor.address - whole.address
                    return self._shared.array(whole)[start : start + size].tobytes()
        return values.read_bytes(view, "GetValue" if through_tensor else "a pointer", _route(through_tensor))

    def _let_read_directly(self, whole: Allocation) -> None:
        contents = self._memory.codes(GlobalTensor(whole.address).nd(1, whole.size_bytes), whole.address).reshape(-1)
        if not np.may_share_memory(contents, shared := self._shared.array(whole)):
            shared[:] = contents
        self._read_directly.add(whole)
        self._shared.set_reading(whole, ScalarReads.DIRECTLY)

    def _may_be_polling(self, tensor: Tensor, through_tensor: bool) -> None:
        self._changing.add(self._program.allocation_at(tensor.address).address)
        raise RecordAgain

    def _outside(self, tensor: Tensor, through_tensor: bool, size: int, stores: bool) -> None:
        view, verb = _view(tensor, size), "stores to" if stores else "reads"
        if view.space is not Space.GM:
            fault("out_of_bounds", f"this {verb} byte {view.address:,} of {view.space.upper()}, far past its end")
        whole = self._program.allocation_at(view.address + SharedMemory.UNDERRUN_BYTES)
        start = view.address - whole.address
        span = f"bytes {start:,} to {start + size:,} of {whole.name}, which has {whole.size_bytes:,}"
        if stores or not 0 <= start <= round_up(whole.size_bytes, BLOCK_BYTES) + BLOCK_BYTES - size:
            fault("out_of_bounds", f"this {verb} {span}; check the index, or allocate more")
        harmless = "aclrtMalloc's padding lets it pass on the chip, but the value means nothing"
        report("out_of_bounds", f"this {verb} {span}; {harmless}", "warning")

    def check_direct_reads(self) -> None:
        """At the end of a recording."""
        if self._read_directly and (stale := self._read_directly & self._stored()):
            self._changing.update(each.address for each in stale)
            raise RecordAgain
