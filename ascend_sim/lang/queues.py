"""TPipe, TQue and TBuf. Queue calls plant flags in the pipes; they never block Scalar."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_BYTES, L0C_FRACTAL_BYTES, Pipe, Space, round_up
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Barrier, Flag, FlagKind, SetFlag, WaitFlag
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Placed
from ascend_sim.lang.recorder import (
    CoreRecorder,
    Holder,
    active,
    error_here,
    fault,
    lacking,
    report,
    unsupported,
    where,
)
from ascend_sim.lang.sync import HardEvent
from ascend_sim.lang.tensors import LocalTensor, Origin, OverReserved, TPosition

_START_ALIGN_BYTES = {
    Space.L0A: FRACTAL_BYTES, Space.L0B: FRACTAL_BYTES, Space.L0C: L0C_FRACTAL_BYTES, Space.BT: 64, Space.FB: 128,
}  # fmt: skip
MAX_BUFFERS = 64
_QUEUES_PER_CLIENT = 1 << 24
_AT_VECCALC = (
    "a TQue at VECCALC fails an assertion in the vendor's CPU mode, and on the chip it orders only MTE2 against MTE3;"
    " use a TBuf for scratch, or a TQue at VECIN or VECOUT"
)


def reserved_bytes(space: Space, size_bytes: int) -> int:
    """What a buffer takes, for the next one to start aligned."""
    return round_up(size_bytes, _START_ALIGN_BYTES.get(space, BLOCK_BYTES))


def share_banks(buffers: Sequence[tuple[int, int]], chip: Chip) -> list[bool]:
    """For each of a queue's buffers in L1, given by address and bytes: whether another lies in its bank."""
    banks = [(address + size // 2) * chip.l1_banks // chip.l1_bytes for address, size in buffers]
    return [banks.count(bank) > 1 for bank in banks]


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
            report(
                "too_many_events",
                f"{held} queue buffers each need an event id of {self.consumer.letter}_{self.producer.letter},"
                f" and {core.chip.soc} has {core.chip.event_ids}; use fewer, larger buffers, or call"
                " free_all_event on a queue that is done",
            )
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


def _over_reserved(buffer: LocalTensor, overflow: Finding) -> LocalTensor:
    tensor = OverReserved(buffer.dtype, buffer.space)
    tensor.become(buffer)
    tensor.origin = buffer.origin and replace(buffer.origin, overflow=overflow)
    return tensor


@dataclass
class _FirstPipe:
    """The TPipe that a block made first."""

    pipe: "TPipe | None" = None


class TPipe:
    """Hands out each local buffer from the bottom up."""

    def __init__(self) -> None:
        self._core = active()
        first = self._core.state(_FirstPipe)
        first.pipe = first.pipe or self

    def used_bytes(self, space: Space) -> int:
        """How much of a local buffer has been reserved."""
        return sum(each.count * each.size_bytes for each in self._core.holders if each.space is space)

    def reserve(self, space: Space, holder: str, count: int, size_bytes: int) -> list[int]:
        """The addresses, in bytes, of `count` new buffers, which have to fit."""
        addresses, overflow = self._take(space, holder, count, size_bytes)
        if overflow:
            raise KernelFault(overflow)
        return addresses

    def _take(self, space: Space, holder: str, count: int, size_bytes: int) -> tuple[list[int], Finding | None]:
        """Their addresses, and the fault if they do not fit."""
        core = self._core
        size = reserved_bytes(space, size_bytes)
        start, capacity = self.used_bytes(space), core.chip.capacity(space)
        core.holders.append(Holder(space, holder, count, size, where()[1]))
        addresses = [start + index * size for index in range(count)]
        if start + count * size <= capacity:
            return addresses, None
        table = "".join(
            f"\n  {held.name}: {held.count} x {held.size_bytes:,} = {held.count * held.size_bytes:,} B"
            f" (line {held.line})"
            for held in core.holders
            if held.space is space
        )
        fits = (capacity - start) // count // BLOCK_BYTES * BLOCK_BYTES
        room = f"fits with buffers of at most {fits:,} B" if fits > 0 else "has no room left, so shrink the others"
        message = f"{space.upper()} needs {start + count * size:,} B of {capacity:,} on {core.chip.soc}"
        return addresses, error_here("overflow", f"{message}; {holder} {room}{table}")

    def init_buffer(
        self, que: TQue | TBuf | None = None, num: int = 0, len: int = 0, *, buf: TBuf | None = None
    ) -> None:
        """`num` buffers of `len` bytes for a queue, or one for a TBuf, whose length may come second."""
        target = que or buf
        count, size = (num, len) if isinstance(target, TQue) else (1, len or num)
        if target is None or count < 1 or size < 1:
            fault("out_of_range", f"init_buffer of {count} x {size} B; it needs a queue, a count and a length")
        space = target.position.space
        addresses, overflow = self._take(space, target.name, count, size)
        self.place(target, addresses, size)
        if type(self) is TPipe and not overflow:
            placed = Placed(space, target.name, addresses[0], count, reserved_bytes(space, size), where())
            known = self._core.stream.placed
            known[placed] = (*known.get(placed, ()), target.freed) if isinstance(target, TQue) else ()
        if overflow:
            target.buffers[:] = [_over_reserved(each, overflow) for each in target.buffers]
            if space is not Space.FB:  # libraries claim more of it than some chips have, and never use it
                exists = addresses[-1] + size <= self._core.chip.reach(space)
                fate = "exists, but the vendor's calls may use it as scratch" if exists else "is never touched"
                report("over_reserved", f"{overflow.message}\nThe part past the end {fate}", "warning")
        if (buffers := sum(holder.count for holder in self._core.holders)) > MAX_BUFFERS:
            report("out_of_range", f"{buffers} buffers in one kernel, which may have {MAX_BUFFERS}; merge some")

    def init_buf_pool(self, buf_pool: "TBufPool", len: int = 0, share_buf: "TBufPool | None" = None) -> None:
        """Give a pool `len` bytes: new ones, or the start of those of `share_buf`."""
        if share_buf and len > share_buf.size_bytes:
            fault("overflow", f"a pool of {len:,} B cannot share one of {share_buf.size_bytes:,} B; make it smaller")
        buf_pool.start = share_buf.start if share_buf else self.reserve(buf_pool.position.space, "TBufPool", 1, len)[0]
        buf_pool.size_bytes = len

    def fetch_event_id(self, event: HardEvent = HardEvent["V_S"]) -> int:
        """The lowest id that is not allocated. It stays free."""
        core = self._core
        taken = {number for pipes, number in core.allocated_events if pipes == event.value}
        if len(taken) + core.event_ids.get(event.value, 0) >= core.chip.event_ids:
            fault("too_many_events", f"all {core.chip.event_ids} ids of {event.name} are taken; release one first")
        number = min(set(range(core.chip.event_ids)) - taken)
        source, target = event.value
        core.launch.program.granted |= {Flag(source, target, number)}
        return number

    def alloc_event_id(self, event: HardEvent = HardEvent["V_S"]) -> int:
        """The lowest id that is not allocated. It is taken until `release_event_id`."""
        number = self.fetch_event_id(event)
        self._core.allocated_events |= {(event.value, number)}
        return number

    def release_event_id(self, id: int, event: HardEvent = HardEvent["V_S"]) -> None:
        """Give back an id from `alloc_event_id`."""
        self._core.allocated_events -= {(event.value, id)}

    def reset(self) -> None:
        """Drain the pipes, and take back all memory and event ids."""
        self._core.nodes.append(Barrier(Pipe.SCALAR, where()))
        self.release()

    def release(self) -> None:
        """Take back all memory and event ids, whatever the pipes are doing with them."""
        core = self._core
        core.holders.clear()
        core.event_ids.clear()
        core.allocated_events = frozenset()

    init = destroy = reset
    get_base_addr = lacking("TPipe.get_base_addr")

    def place(self, target: TQue | TBuf, addresses: Sequence[int], size_bytes: int | Sequence[int]) -> None:
        """Give a queue memory that was reserved for it, or that the kernel has chosen. Give one size, or one each."""
        chip, space = self._core.chip, target.position.space
        sizes = size_bytes if isinstance(size_bytes, Sequence) else [size_bytes] * len(addresses)
        buffers = [LocalTensor(UINT8, space, at, round_up(size, BLOCK_BYTES)) for at, size in zip(addresses, sizes)]
        if space is Space.L1:
            for buffer, shares in zip(
                buffers, share_banks([(each.address, each.size_bytes) for each in buffers], chip)
            ):
                buffer.shares_bank = shares
        if isinstance(target, TQue):
            target.attach(buffers)
        else:
            target.buffers = buffers
            buffers[0].origin = Origin(target.position, target.name, addresses[0] + buffers[0].size_bytes)


class TBufPool(TPipe):
    """Part of a TPipe's memory, which stages of a kernel can hand out in turn."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        self._core = active()
        self.position = pos
        self.start = self.size_bytes = self._used = 0
        self._queues: list[TQue] = []
        self._placing: list[int] = []

    def first_address(self) -> int:
        """Where the pool starts in its buffer."""
        return self.start

    def place_buffer(self, target: TQue | TBuf, count: int, address: int, size_bytes: int) -> None:
        """One of the `count` buffers of `target`, at an address that the kernel has chosen."""
        if not 0 <= (offset := address - self.start) <= self.size_bytes - size_bytes:
            fault(
                "overflow", f"this takes bytes {offset:,} to {offset + size_bytes:,} of a pool of {self.size_bytes:,}"
            )
        self._placing.append(address)
        if len(self._placing) == count:
            self.place(target, self._placing, size_bytes)
            self._placing = []

    def _take(self, space: Space, holder: str, count: int, size_bytes: int) -> tuple[list[int], Finding | None]:
        size, first = round_up(size_bytes, BLOCK_BYTES), self.start + self._used
        self._used += count * size
        if self._used > self.size_bytes:
            fault("overflow", f"with {holder} this TBufPool needs {self._used:,} B of {self.size_bytes:,}; enlarge it")
        return [first + index * size for index in range(count)], None

    def place(self, target: TQue | TBuf, addresses: Sequence[int], size_bytes: int | Sequence[int]) -> None:
        super().place(target, addresses, size_bytes)
        if isinstance(target, TQue):
            self._queues.append(target)

    def reset(self) -> None:
        """Drain the pipes, and take back the pool's memory and its queues' event ids."""
        while self._queues:
            self._queues.pop().free_all_event()
        self._core.nodes.append(Barrier(Pipe.SCALAR, where()))
        self._used = 0


def get_tpipe_ptr() -> TPipe:
    """The TPipe that this block made first, or else a new one."""
    return active().state(_FirstPipe).pipe or TPipe()


def pop_stack_buffer(dtype: DType, pos: TPosition = TPosition.VECCALC) -> LocalTensor:
    """All of a local buffer that lies above what the TPipe has handed out. It takes in Select's own scratch."""
    space = pos.space
    start = get_tpipe_ptr().used_bytes(space)
    end = max(start, active().chip.capacity(space))
    tensor = LocalTensor(dtype, space, start, (end - start) * 8 // dtype.bits)
    tensor.origin = Origin(pos, f"the free part of {space.upper()}", end)
    return tensor
