"""One block of a C++ kernel, whose calls go to the core being recorded."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any, NoReturn, Protocol

from ascend_sim.cpp.answers import POSITIONS, words_of
from ascend_sim.cpp.arguments import Place, Unsupported
from ascend_sim.cpp.context import SYMBOL_BYTES, ChildContext, ChildFunction
from ascend_sim.cpp.folding import SHORTEST, Stretches
from ascend_sim.cpp.rows import Row, Verb
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import CoreKind
from ascend_sim.isa.findings import KernelFault
from ascend_sim.lang.faults import WrongCore, fault
from ascend_sim.lang.queues import TBuf, TQue
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Origin, Tensor
from ascend_sim.lang.tpipe import MAX_BUFFERS, TPipe

PIPE_HANDLE = 1
_NO_ALLOCATION = (
    "this tensor is not in device memory; it was never given a buffer, or its pointer is null, freed or the host's"
)
_NO_BUFFER = "this local tensor has no buffer; take it from a queue or a TBuf first"


class _NoAllocation(GlobalTensor):
    __slots__ = ()

    def view(self, *shape: int, **named: int) -> NoReturn:
        fault("out_of_bounds", _NO_ALLOCATION)


class _NoBuffer(LocalTensor):
    __slots__ = ()

    def view(self, *shape: int, **named: int) -> NoReturn:
        fault("queue_misuse", _NO_BUFFER)


class Attempt(Protocol):
    """What the blocks of one recording share."""

    stretches: Stretches

    def is_allocated(self, start: int) -> bool: ...
    def number_for(self, state: Hashable) -> int: ...
    def skip(self, wrong_core: WrongCore) -> None: ...
    def list_new_allocations(self) -> None: ...


def _memory_of(holder: object) -> Hashable:
    if not isinstance(holder, TQue | TBuf):
        return None
    places = [(each.address, each.size_bytes) for each in holder.buffers]
    return holder.position, getattr(holder, "depth", None), getattr(holder, "template_key", None), *places


class BlockContext(ChildContext):
    def __init__(self, host: ChildContext, number: int, attempt: Attempt) -> None:
        super().__init__(host.child, host.rows, number)
        self._attempt, self._core = attempt, active()
        self.objects[PIPE_HANDLE] = TPipe()
        self._holders: int | None = None
        self._may_start_catlass = self._core.core.kind is CoreKind.CUBE

    def _start_catlass(self, symbols: bytes) -> None:
        """CATLASS's own arithmetic costs what it does under `template: block`, which was fitted on such kernels."""
        own = self.rows.catlass_symbols
        if own and (first := next(filter(own.__contains__, memoryview(symbols).cast("I")), None)) is not None:
            self._may_start_catlass, self._core.location = False, self.rows[first].where
            scalar_work("block_init")

    def carry_out(self, symbols: bytes, addresses: bytes, more: bool) -> tuple[bytes, bytes]:
        if self._may_start_catlass:
            self._start_catlass(symbols)
        if len(symbols) < SHORTEST * SYMBOL_BYTES and not more:
            return super().carry_out(symbols, addresses, more)
        return self._attempt.stretches.record(symbols, addresses, more, self.make_call, self._holders_number)

    def call_aside(self, function: ChildFunction) -> Any:
        """Run a function of the runtime's on this block's stack, while the block waits for an answer."""
        line = self._core.location
        value, self._core.location = function._replace(context=self)(), line
        return value

    def _holders_number(self) -> int:
        """Equal for blocks whose handles stand for the same memory. The two vector cores of a pair differ."""
        if self._holders is None:
            held = [(handle, _memory_of(each)) for handle, each in self.objects.items()]
            self._holders = self._attempt.number_for((self._core.core.sub, *held))
        return self._holders

    def make_call(self, row: Row, places: Iterator[Place]) -> Any:
        core = self._core
        core.location, recorded = row.where, len(core.nodes)
        if row.alone and row.verb == Verb.RECORD:
            self._holders = None
        own = iter([next(places) for _ in row.allocations]) if row.allocations else places
        try:
            return super().make_call(row, own)
        except WrongCore as error:
            del core.nodes[recorded:]
            self._attempt.skip(error)
        except KernelFault:
            raise
        except SimError as error:
            fault("unsupported" if isinstance(error, Unsupported) else "out_of_range", str(error))
        except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
            fault("unsupported", f"{row.name.lstrip('.')} is not simulated with these arguments ({error!r})")

    def answer(self, row: Row, places: Iterator[Place]) -> list[int]:
        handle = row.arguments[0][1] if row.verb == Verb.ASK_STATE else 0
        before = self._state(handle) if handle else 0
        value = self.make_call(row, places)
        self._attempt.list_new_allocations()
        words = [] if row.reply is None else words_of(row.reply, value, partial(self._buffer_of, handle))
        return [before, self._state(handle), len(words), *words] if handle else words

    def _state(self, handle: int) -> int:
        """A number for all that the answers of a queue, a TBuf or the TPipe depend on."""
        holder, core = self.objects[handle], self._core
        if isinstance(holder, TPipe):
            return self._attempt.number_for((core.allocated_events, frozenset(core.event_ids.items())))
        return self._attempt.number_for((_memory_of(holder), holder.save() if isinstance(holder, TQue) else None))

    def _buffer_of(self, handle: int, tensor: Tensor) -> int:
        starts = [each.address for each in getattr(self.objects.get(handle), "buffers", ())[:MAX_BUFFERS]]
        return handle * MAX_BUFFERS + starts.index(tensor.address) if tensor.address in starts else 0

    def global_tensor(self, dtype: DType, allocation: int, bypass_l2: bool, place: Place) -> Tensor:
        tensor = (GlobalTensor if self._attempt.is_allocated(allocation) else _NoAllocation)(place[1], dtype)
        tensor.base, tensor.scope = place[0], self._core.scope
        tensor.bypass_l2 = bypass_l2 and "l2_bypass" in self._core.chip.features
        return tensor

    def local_tensor(self, dtype: DType, position: int, buffer: int, address: int, size_bytes: int) -> Tensor:
        if buffer:
            whole: Tensor = self.objects[buffer // MAX_BUFFERS].buffers[buffer % MAX_BUFFERS]
            tensor = whole.shifted(address - whole.address, dtype)
        elif position:  # the chip does not hold a tensor that was placed by hand to its length
            tensor = LocalTensor(dtype, POSITIONS[position].space, address)
            tensor.origin = Origin(POSITIONS[position])
        else:
            tensor = _NoBuffer(dtype)
        tensor.size_bytes = max(size_bytes, 0)
        return tensor

    def object(self, handle: int) -> Any:
        if handle not in self.objects:
            fault("queue_misuse", "this queue, TBuf or Matmul has not been set up; call InitBuffer or Init on it first")
        return self.objects[handle]
