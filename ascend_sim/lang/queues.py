"""TQue and TBuf. Queue calls plant flags in the pipes; they never block Scalar."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from math import prod
from typing import Any

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import Flag, FlagKind, SetFlag, WaitFlag
from ascend_sim.isa.location import Where
from ascend_sim.lang.faults import fault, lacking, report, unsupported
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.tensors import LocalTensor, Origin, TPosition

_QUEUES_PER_CLIENT = 1 << 24
_AT_VECCALC = (
    "a TQue at VECCALC fails an assertion in the vendor's CPU mode, and on the chip it orders only MTE2 against MTE3;"
    " use a TBuf for scratch, or a TQue at VECIN or VECOUT"
)


def _pipes_of(position: TPosition, core: CoreRecorder) -> tuple[Pipe, Pipe]:
    """The pipe that fills a buffer at this position, and the pipe that empties it."""
    drain = Pipe.FIXPIPE if core.chip.has_fixpipe else Pipe.VECTOR
    if position in (TPosition.VECOUT, TPosition.CO2):
        return Pipe.VECTOR, Pipe.MTE3
    return {
        Space.L1: (Pipe.MTE2, Pipe.MTE1),
        Space.L0C: (Pipe.CUBE, drain) if position is TPosition.CO1 else (Pipe.VECTOR, Pipe.CUBE),
        Space.UB: (Pipe.MTE2, Pipe.VECTOR),
        Space.FB: (Pipe.FIXPIPE, Pipe.FIXPIPE),
    }.get(position.space, (Pipe.MTE1, Pipe.CUBE))


def _pipes_between(src: TPosition, dst: TPosition) -> tuple[TPosition, Pipe, Pipe]:
    """Where the buffers of a queue between two positions lie, and its two pipes."""
    home = dst if src is TPosition.GM else src
    producer, consumer = _pipes_of(home, active())
    if src.space is Space.UB and dst.space is Space.L1:
        return dst, Pipe.MTE3, Pipe.MTE1
    if src.space is dst.space is Space.UB:
        _, consumer = _pipes_of(dst, active())
    return home, producer, consumer


def report_few_event_ids(holders: str, event: tuple[Pipe, Pipe]) -> None:
    """The launch still runs, since the vendor ships operators that pass the limit."""
    chip = active().chip
    report(
        "too_many_events",
        f"{holders} may each hold an event id of {event[0].letter}_{event[1].letter}, and {chip.soc} has"
        f" {chip.event_ids}, so once they all do a wait may be lost or hang; use fewer, larger buffers, or call"
        " free_all_event on a queue that is done",
        runs_on=True,
    )


class _ByLine(dict[Where, SetFlag | WaitFlag]):
    """The sets, or the waits, of one flag. Each line's is made once, which makes recording and folding quick."""

    def __init__(self, kind: type[SetFlag | WaitFlag], flag: Flag, takes_id: bool) -> None:
        self._make: Callable[[Where], SetFlag | WaitFlag] = partial(WaitFlag, flag.target, flag)
        if kind is SetFlag:
            self._make = partial(SetFlag, flag.source, flag, takes_id=takes_id)

    def __missing__(self, line: Where) -> SetFlag | WaitFlag:
        return self.setdefault(line, self._make(line))


class _QueueFlags(dict[tuple[type[SetFlag | WaitFlag], Flag, bool], _ByLine]):
    """A launch's sets and waits, which its cores share."""

    def __missing__(self, key: tuple[type[SetFlag | WaitFlag], Flag, bool]) -> _ByLine:
        return self.setdefault(key, _ByLine(*key))


class TBuf:
    """Scratch memory with no synchronisation."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = pos
        self.name = f"TBuf {pos.name}"
        self.buffers: list[LocalTensor] = []

    def get(
        self, dtype: DType, len: int | Sequence[int] | None = None, shape: Sequence[int] | None = None
    ) -> LocalTensor:
        """The buffer as a tensor of `len` elements, or of `shape`, or else of all that fit."""
        size = len or shape or None
        return self.get_with_offset(prod(size) if isinstance(size, Sequence) else size, 0, dtype)

    def get_with_offset(self, size: int | None, buf_offset: int, dtype: DType) -> LocalTensor:
        """A tensor of `size` elements that starts `buf_offset` bytes into the buffer."""
        if not self.buffers:
            fault("queue_misuse", f"{self.name} has no memory; call pipe.init_buffer on it first")
        tensor = self.buffers[0].shifted(buf_offset, dtype)
        if size is not None:
            tensor.size_bytes = dtype.bytes_of(size)
        return tensor


class TQue:
    """Buffers handed from the pipe that fills them to the pipe that empties them, and back.

    `pos` decides the local buffer and the two pipes, and `depth` is how many buffers may be queued at once.
    """

    def __init__(
        self,
        pos: TPosition = TPosition.VECIN,
        depth: int = 1,
        pipes: tuple[Pipe, Pipe] | None = None,
        name: str = "",
        own_event_ids: bool = True,
        mask: int = 0,
    ) -> None:
        if mask:
            unsupported("a TQue with a mask")
        self._core = core = active()
        self.position = pos
        self.depth = depth
        self._own_event_ids = own_event_ids
        self.name = name or f"TQue {pos.name}"
        if pos is TPosition.VECCALC and not pipes:
            pipes = Pipe.MTE2, Pipe.MTE3  # as any queue from UB to UB
            report("queue_misuse", _AT_VECCALC, "warning")
        self.producer, self.consumer = pipes or _pipes_of(pos, core)
        number = core.client * _QUEUES_PER_CLIENT + core.queues
        core.queues += 1
        self._filled = Flag(self.producer, self.consumer, number, FlagKind.QUEUE, f"data in {self.name}")
        self.freed = freed = Flag(self.consumer, self.producer, number, FlagKind.QUEUE, f"free buffer of {self.name}")
        self._flags = flags = core.launch.state(_QueueFlags)
        self._takes_ids = takes = own_event_ids and not name  # the library names its queues, and minds their ids
        self._set_filled, self._wait_filled = flags[SetFlag, self._filled, takes], flags[WaitFlag, self._filled, takes]
        self._set_freed, self._wait_freed = flags[SetFlag, freed, takes], flags[WaitFlag, freed, takes]
        self._start_free = flags[SetFlag, freed, False]
        self.buffers: list[LocalTensor] = []
        self._index: dict[int, int] = {}
        self._free: deque[int] = deque()
        self._queued: deque[int] = deque()
        core.stateful.append(self)

    @property
    def template_key(self) -> Hashable:
        return self._filled, tuple(self._index)

    def save(self) -> Hashable:
        return tuple(self._free), tuple(self._queued), self._own_event_ids

    def restore(self, state: Any) -> None:
        free, queued, self._own_event_ids = state
        self._free.clear()  # in place, since its tensors look into it
        self._free += free
        self._queued = deque(queued)

    def attach(self, buffers: list[LocalTensor]) -> None:
        """Take over the buffers that `TPipe.place` has made."""
        core, event = self._core, (self.consumer, self.producer)
        held = core.event_ids[event] = core.event_ids.get(event, 0) + (len(buffers) if self._own_event_ids else 0)
        if held > core.chip.event_ids:
            report_few_event_ids(f"{held} queue buffers", event)
        self.buffers = buffers
        self._index = {buffer.address: index for index, buffer in enumerate(buffers)}
        self._free = deque(range(len(buffers)))
        for index, buffer in enumerate(buffers):
            buffer.origin = Origin(self.position, self.name, buffer.address + buffer.size_bytes, index, self._free)
        # Every buffer starts free, so a loop's first round is like its others.
        core.nodes += [self._start_free[where()]] * len(buffers)

    def tensor(self, index: int, dtype: DType) -> LocalTensor:
        """Buffer number `index`, whoever holds it."""
        return self.buffers[index].shifted(0, dtype)

    def index_of(self, tensor: LocalTensor) -> int:
        """The number of the buffer that `tensor` starts. It must not be free."""
        index = self._index.get(tensor.address)
        if index is None or tensor.space is not self.buffers[0].space:
            fault("queue_misuse", f"this tensor is not a buffer of {self.name}; use the queue it came from")
        if index in self._free:
            fault("use_after_free", f"this buffer of {self.name} has been freed; allocate it again first")
        return index

    def _point_at(self, index: int, own: object) -> LocalTensor:
        """The in-place form, where the caller's own tensor becomes the buffer."""
        if not isinstance(own, LocalTensor):
            fault("queue_misuse", f"{self.name} needs the dtype of the tensor to hand out")
        own.become(self.tensor(index, own.dtype))
        return own

    def _between(self, kind: type[SetFlag | WaitFlag], src: TPosition, dst: TPosition) -> _ByLine:
        _, producer, consumer = _pipes_between(src, dst)
        return self._flags[kind, replace(self._filled, source=producer, target=consumer), self._takes_ids]

    def alloc_tensor(self, dtype: DType | LocalTensor | None = None, tensor: LocalTensor | None = None) -> LocalTensor:
        """A free buffer, once the pipe that empties it is done. Given a `tensor` in place of a dtype, it fills that."""
        if not self.buffers:
            fault("queue_misuse", f"{self.name} has no memory; call pipe.init_buffer on it first")
        if not self._free:
            fault(
                "deadlock",
                f"Scalar of {self._core.core} spins forever in alloc_tensor: none of the {len(self.buffers)}"
                f" buffers of {self.name} is free; call free_tensor first, or give init_buffer more buffers",
            )
        core = self._core
        core.nodes.append(self._wait_freed[core.line()])
        index = self._free.popleft()
        return self.buffers[index].shifted(0, dtype) if type(dtype) is DType else self._point_at(index, dtype or tensor)

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> None:
        """Hand a filled buffer on. The two positions name other pipes than the queue's own."""
        if 0 < self.depth <= len(self._queued):
            report("queue_misuse", f"{self.name} already holds its depth of {self.depth}; deque first or raise it")
        self._queued.append(self.index_of(tensor))
        core, sets = self._core, self._set_filled
        if src_user_pos and dst_user_pos:
            sets = self._between(SetFlag, src_user_pos, dst_user_pos)
        core.nodes.append(sets[core.line()])

    def deque(
        self,
        dtype: DType | LocalTensor | None = None,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
        tensor: LocalTensor | None = None,
    ) -> LocalTensor:
        """The oldest queued buffer, once the pipe that fills it is done. It takes a dtype as `alloc_tensor` does."""
        if not self._queued:
            fault("queue_misuse", f"deque from {self.name}, which is empty; enque a tensor first")
        core, waits = self._core, self._wait_filled
        if src_user_pos and dst_user_pos:
            waits = self._between(WaitFlag, src_user_pos, dst_user_pos)
        core.nodes.append(waits[core.line()])
        index = self._queued.popleft()
        return self.buffers[index].shifted(0, dtype) if type(dtype) is DType else self._point_at(index, dtype or tensor)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Give a buffer back, to be filled again once the work issued on it so far is done."""
        self._free.append(self.index_of(tensor))
        core = self._core
        core.nodes.append(self._set_freed[core.line()])

    def free_all_event(self) -> None:
        """Wait for the buffers that were freed, and give their event ids back."""
        core, event, line = self._core, (self.consumer, self.producer), where()
        core.nodes += [self._wait_freed[line]] * len(self._free)
        core.nodes += [self._start_free[line]] * len(self._free)
        core.event_ids[event] = core.event_ids.get(event, 0) - (len(self.buffers) if self._own_event_ids else 0)
        self._own_event_ids = False
        if max(core.event_ids.values()) <= core.chip.event_ids:
            core.launch.withdraw("too_many_events")

    def get_tensor_count_in_que(self) -> int:
        """How many buffers have been queued and not yet taken out."""
        return len(self._queued)

    def has_tensor_in_que(self) -> bool:
        """Whether `deque` has a buffer to give."""
        return bool(self._queued)

    def has_idle_buffer(self) -> bool:
        """Whether `alloc_tensor` has a buffer to give."""
        return bool(self._free)

    def vacant_in_que(self) -> bool:
        """Whether the queue holds fewer buffers than its depth."""
        return len(self._queued) < self.depth

    init_buf_handle = lacking("init_buf_handle")
    init_start_buf_handle = lacking("init_start_buf_handle")


class TQueBind(TQue):
    """A queue from one position to another, such as VECIN to VECOUT for a copy with no compute."""

    def __init__(
        self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 0, mask: int = 0
    ) -> None:
        home, producer, consumer = _pipes_between(src, dst)
        super().__init__(home, depth, (producer, consumer), mask=mask)
