"""TPipe, TQue and TBuf. Queue calls plant flags in the pipes; they never block Scalar."""

from collections import deque
from collections.abc import Hashable, Sequence
from typing import Any

from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_BYTES, Pipe, Space, round_up
from ascend_sim.isa.instructions import Flag, FlagKind, SetFlag, WaitFlag
from ascend_sim.lang.recorder import CoreRecorder, active, fault, where
from ascend_sim.lang.tensors import LocalTensor, TPosition

START_ALIGN_BYTES = {
    Space.L0A: FRACTAL_BYTES, Space.L0B: FRACTAL_BYTES, Space.L0C: 2 * FRACTAL_BYTES, Space.BT: 64, Space.FB: 128,
}  # fmt: skip
_QUEUES_PER_CLIENT = 1000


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


class TBuf:
    """Scratch memory with no synchronisation."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.position = pos
        self.name = f"TBuf {pos.name}"
        self.buffers: list[LocalTensor] = []

    def get(self, dtype: DType, len: int | None = None) -> LocalTensor:
        return self.get_with_offset(len, 0, dtype)

    def get_with_offset(self, size: int | None, buf_offset: int, dtype: DType) -> LocalTensor:
        if not self.buffers:
            fault("queue_misuse", f"{self.name} has no memory; call pipe.init_buffer on it first")
        tensor = self.buffers[0].shifted(buf_offset)
        tensor.dtype = dtype
        if size is not None:
            tensor.size_bytes = dtype.bytes_of(size)
        return tensor


class TQue:
    """Buffers handed from the pipe that fills them to the pipe that empties them, and back."""

    def __init__(
        self,
        pos: TPosition = TPosition.VECIN,
        depth: int = 1,
        pipes: tuple[Pipe, Pipe] | None = None,
        name: str = "",
        own_event_ids: bool = True,
    ) -> None:
        self._core = core = active()
        self.position = pos
        self.depth = depth
        self._own_event_ids = own_event_ids
        self.name = name or f"TQue {pos.name}"
        self.producer, self.consumer = pipes or _pipes_of(pos, core)
        number = core.client * _QUEUES_PER_CLIENT + core.queues
        core.queues += 1
        self._filled = Flag(self.producer, self.consumer, number, FlagKind.QUEUE, f"data in {self.name}")
        self._freed = Flag(self.consumer, self.producer, number, FlagKind.QUEUE, f"free buffer of {self.name}")
        self.buffers: list[LocalTensor] = []
        self._index: dict[int, int] = {}
        self._free: deque[int] = deque()
        self._queued: deque[int] = deque()
        core.stateful.append(self)

    @property
    def template_key(self) -> Hashable:
        return self._filled, tuple(self._index)

    def save(self) -> Hashable:
        return tuple(self._free), tuple(self._queued)

    def restore(self, state: Any) -> None:
        self._free, self._queued = map(deque, state)

    def attach(self, buffers: list[LocalTensor]) -> None:
        core, event = self._core, (self.consumer, self.producer)
        held = core.event_ids[event] = core.event_ids.get(event, 0) + len(buffers) * self._own_event_ids
        if held > core.chip.event_ids:
            fault(
                "too_many_events",
                f"{held} queue buffers each need an event id of {self.consumer.letter}_{self.producer.letter},"
                f" and {core.chip.soc} has {core.chip.event_ids}; use fewer, larger buffers",
            )
        self.buffers = buffers
        self._index = {buffer.address: index for index, buffer in enumerate(buffers)}
        self._free = deque(range(len(buffers)))
        # Every buffer starts free, so a loop's first round is like its others.
        core.nodes += [SetFlag(self.consumer, self._freed, where())] * len(buffers)

    def tensor(self, index: int, dtype: DType) -> LocalTensor:
        return self.buffers[index].reinterpret_cast(dtype)

    def index_of(self, tensor: LocalTensor) -> int:
        index = self._index.get(tensor.address)
        if index is None or tensor.space is not self.buffers[0].space:
            fault("queue_misuse", f"this tensor is not a buffer of {self.name}; use the queue it came from")
        if index in self._free:
            fault("use_after_free", f"this buffer of {self.name} has been freed; allocate it again first")
        return index

    def alloc_tensor(self, dtype: DType) -> LocalTensor:
        if not self._free:
            fault(
                "deadlock",
                f"Scalar of {self._core.core} spins forever in alloc_tensor: none of the {len(self.buffers)}"
                f" buffers of {self.name} is free; call free_tensor first, or give init_buffer more buffers",
            )
        self._core.nodes.append(WaitFlag(self.producer, self._freed, where()))
        return self.tensor(self._free.popleft(), dtype)

    def enque(self, tensor: LocalTensor) -> None:
        if len(self._queued) >= max(self.depth, 1):
            fault("queue_misuse", f"{self.name} already holds its depth of {self.depth}; deque first or raise it")
        self._queued.append(self.index_of(tensor))
        self._core.nodes.append(SetFlag(self.producer, self._filled, where()))

    def deque(self, dtype: DType) -> LocalTensor:
        if not self._queued:
            fault("queue_misuse", f"deque from {self.name}, which is empty; enque a tensor first")
        self._core.nodes.append(WaitFlag(self.consumer, self._filled, where()))
        return self.tensor(self._queued.popleft(), dtype)

    def free_tensor(self, tensor: LocalTensor) -> None:
        self._free.append(self.index_of(tensor))
        self._core.nodes.append(SetFlag(self.consumer, self._freed, where()))


class TQueBind(TQue):
    """A queue from one position to another, such as VECIN to VECOUT for a copy with no compute."""

    def __init__(self, src: TPosition = TPosition.VECIN, dst: TPosition = TPosition.VECIN, depth: int = 1) -> None:
        home = dst if src is TPosition.GM else src
        producer, consumer = _pipes_of(home, active())
        if src.space is Space.UB and dst.space is Space.L1:
            home, producer, consumer = dst, Pipe.MTE3, Pipe.MTE1
        elif src.space is dst.space is Space.UB:
            consumer = _pipes_of(dst, active())[1]
        super().__init__(home, depth, (producer, consumer))


class TPipe:
    """Hands out each local buffer from the bottom up."""

    def __init__(self) -> None:
        self._core = active()

    def used_bytes(self, space: Space) -> int:
        return sum(count * size for held, _, count, size in self._core.holders if held is space)

    def reserve(self, space: Space, holder: str, count: int, size_bytes: int) -> list[int]:
        """The addresses of `count` new buffers."""
        core = self._core
        size = round_up(size_bytes, START_ALIGN_BYTES.get(space, BLOCK_BYTES))
        start, capacity = self.used_bytes(space), core.chip.capacity(space)
        core.holders.append((space, holder, count, size))
        if start + count * size > capacity:
            table = "".join(
                f"\n  {name}: {n} x {each:,} = {n * each:,} B" for held, name, n, each in core.holders if held is space
            )
            fits = (capacity - start) // count // BLOCK_BYTES * BLOCK_BYTES
            fault(
                "overflow",
                f"{space.upper()} needs {start + count * size:,} B of {capacity:,} on {core.chip.soc}; {holder}"
                f" fits with buffers of at most {fits:,} B{table}",
            )
        return [start + index * size for index in range(count)]

    def init_buffer(
        self, que: TQue | TBuf | None = None, num: int = 0, len: int = 0, *, buf: TBuf | None = None
    ) -> None:
        """`num` buffers of `len` bytes for a queue, or one for a TBuf, whose length may come second."""
        target = que or buf
        count, size = (num, len) if isinstance(target, TQue) else (1, len or num)
        if target is None or count < 1 or size < 1:
            fault("out_of_range", f"init_buffer of {count} x {size} B; it needs a queue, a count and a length")
        self.place(target, self.reserve(target.position.space, target.name, count, size), size)

    def place(self, target: TQue | TBuf, addresses: Sequence[int], size_bytes: int) -> None:
        """Give a queue memory that was reserved for it."""
        chip, space = self._core.chip, target.position.space
        size = round_up(size_bytes, BLOCK_BYTES)
        buffers = [LocalTensor(UINT8, space, address, size) for address in addresses]
        if space is Space.L1:
            banks = [(address + size // 2) * chip.l1_banks // chip.l1_bytes for address in addresses]
            for buffer, bank in zip(buffers, banks):
                buffer.shares_bank = banks.count(bank) > 1
        if isinstance(target, TQue):
            target.attach(buffers)
        else:
            target.buffers = buffers
