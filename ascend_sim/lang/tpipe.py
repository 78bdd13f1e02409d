"""TPipe and TBufPool, which hand out the local buffers and the event ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_BYTES, L0C_FRACTAL_BYTES, Pipe, Space, round_down, round_up
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Barrier, Flag
from ascend_sim.isa.program import Placed
from ascend_sim.lang.faults import fault, lacking, report
from ascend_sim.lang.queues import TBuf, TQue, report_few_event_ids
from ascend_sim.lang.recorder import Holder, active, error_here, where
from ascend_sim.lang.sync import HardEvent
from ascend_sim.lang.tensors import LocalTensor, Origin, OverReserved, TPosition

_START_ALIGN_BYTES = {
    Space.L0A: FRACTAL_BYTES, Space.L0B: FRACTAL_BYTES, Space.L0C: L0C_FRACTAL_BYTES, Space.BT: 64, Space.FB: 128,
}  # fmt: skip
MAX_BUFFERS = 64


def reserved_bytes(space: Space, size_bytes: int) -> int:
    """What a buffer takes, for the next one to start aligned."""
    return round_up(size_bytes, _START_ALIGN_BYTES.get(space, BLOCK_BYTES))


def share_banks(buffers: Sequence[tuple[int, int]], chip: Chip) -> list[bool]:
    """For each of a queue's buffers in L1, given by address and bytes: whether another lies in its bank."""
    banks = [(address + size // 2) * chip.l1_banks // chip.l1_bytes for address, size in buffers]
    return [banks.count(bank) > 1 for bank in banks]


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
        fits = round_down((capacity - start) // count, BLOCK_BYTES)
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
        if len(taken) >= core.chip.event_ids:
            fault("too_many_events", f"all {core.chip.event_ids} ids of {event.name} are taken; release one first")
        if len(taken) + (buffers := core.event_ids.get(event.value, 0)) >= core.chip.event_ids:
            report_few_event_ids(f"{buffers} queue buffers and {len(taken) + 1} of your own flags", event.value)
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
