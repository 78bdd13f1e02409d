"""L2 and DRAM, shared by all cores: three first-come servers and one LRU over real addresses."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, exp

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.program import CachedLines
from ascend_sim.timing.costs import KB, TransferCost
from ascend_sim.timing.lines import ABSENT, LineGroup
from ascend_sim.timing.records import DRAM, L2


class TransferTarget(Struct, eq=False, gc=False):
    """One transfer at one address. The fields that every booking needs are copied out of `cost`, for speed."""

    lines: list[LineGroup]
    pipe: int
    port: float
    latency: float
    l2_cycles: float
    bypassed_bytes: int
    cost: TransferCost
    address: int


@dataclass(slots=True)
class Traffic:
    """Bytes, over the whole chip."""

    read: int = 0
    written: int = 0
    dram_read: int = 0
    dram_written: int = 0

    def count(self, size_bytes: int, writes: bool) -> None:
        if writes:
            self.written += size_bytes
        else:
            self.read += size_bytes

    def __add__(self, other: "Traffic") -> "Traffic":
        return Traffic(
            self.read + other.read,
            self.written + other.written,
            self.dram_read + other.dram_read,
            self.dram_written + other.dram_written,
        )

    @property
    def dram_bytes(self) -> int:
        return self.dram_read + self.dram_written

    @property
    def l2_hit_rate(self) -> float:
        return max(0.0, 1 - self.dram_read / self.read) if self.read else 0.0


class Memory:
    """`read` and `write` book a transfer, and must be called in order of `start`.

    Each returns when the pipe is free again, when the data is usable, and the limit to charge.
    They count DRAM's traffic. The rest is known beforehand.
    """

    def __init__(self, chip: Chip, cores: int) -> None:
        self.traffic = Traffic()
        self._capacity = self._room = chip.l2_bytes
        self._write_back_cycles_per_byte = (1 + chip.dram_write_slowdown) / chip.dram_bytes_per_cycle
        self._same_address = 1 + chip.same_address_slowdown
        self._bypassing: dict[int, float] = {}
        """By address: when DRAM has served the last read that went past L2."""
        self._turn_cycles_per_byte = chip.shared_miss_cycles_per_kb / KB
        self._miss_latency = chip.miss_latency_cycles
        self._queue_cycles = chip.dram_queue_cycles
        self._load_window = chip.dram_load_window_cycles
        self._max_load = 1 - chip.dram_min_idle_share
        """Past it, the wait is that for the transfers ahead, which the server gives."""
        self._load = self._load_time = 0.0
        self._resident: OrderedDict[LineGroup, None] = OrderedDict()
        self._left: list[CachedLines] = []
        self._l2_free = self._l2_writes_free = self._dram_free = 0.0
        # A short transfer is not held behind whole long ones: at worst it takes turns with every other port.
        self._ports = 2.0 * cores

    def warm_up(self, lines: list[LineGroup]) -> None:
        """Hold as many of these as L2 has room for, from the first on."""
        room = self._capacity
        for group in lines:
            if group.size <= room:
                room -= group.size
                self.hold([group], dirty=False)

    def contents(self) -> list[CachedLines]:
        """After the run. The least recently used first."""
        if self._resident:  # a chain keeps every step's memory, and steps share most of these lines
            self._left, self._resident = [group.as_cached() for group in self._resident], OrderedDict()
        return self._left

    @property
    def done(self) -> float:
        """When DRAM has done all its work. That is after the last transfer's end if short ones have passed it."""
        return float(ceil(self._dram_free))

    def read(self, target: TransferTarget, start: float) -> tuple[float, float, int]:
        fetched = None
        in_flight = 0.0
        for group in target.lines:
            if (arrival := group.arrival) >= 0.0:
                self._resident.move_to_end(group)
                if arrival > start:  # the cores that wait for one fetch are answered in turn
                    group.waiters += 1
                    arrival += group.waiters * group.size * self._turn_cycles_per_byte
                if arrival > in_flight:
                    in_flight = arrival
            else:
                group.arrival = 0.0
                self._resident[group] = None
                if fetched is None:
                    fetched = []
                fetched.append(group)
        queue = self._l2_free
        served = self._l2_free = (start if start > queue else queue) + target.l2_cycles
        free = start + target.port
        if fetched is None and served <= free and in_flight <= free and not target.bypassed_bytes:
            return free, free + target.latency, target.pipe
        return self._slowed_read(target, start, fetched or [], in_flight)

    def _slowed_read(
        self, target: TransferTarget, start: float, fetched: list[LineGroup], in_flight: float
    ) -> tuple[float, float, int]:
        cost = target.cost
        free = unhindered = start + target.port
        queued = 0.0
        if fetched or target.bypassed_bytes:
            allocated = 0
            for group in fetched:
                allocated += group.size
            missed = allocated + target.bypassed_bytes
            self.traffic.dram_read += missed
            wait = self._queue_wait(start)
            free += missed * cost.miss_cycles_per_byte
            queued = free + wait
            free += missed * cost.waits_per_byte * wait
            work = missed * cost.dram_cycles_per_byte
            if target.bypassed_bytes:
                # L2 would have made one fetch of them. Past it, reads of one address queue at the same banks.
                if self._bypassing.get(target.address, 0.0) > start:
                    work *= self._same_address
                in_flight = self._bypassing[target.address] = self._use_dram(start, work)
            elif (from_dram := self._use_dram(start, work + self._make_room(allocated))) > in_flight:
                in_flight = from_dram
        limit = target.pipe
        if self._l2_free > free and (served := self._l2_served(target, start, self._l2_free)) > free:
            free, limit = served, L2
        if in_flight > free:
            # With DRAM idle by then, it waits for the port of the core that is fetching the same lines.
            free, limit = in_flight, DRAM if self._dram_free > free else target.pipe
        free = (free + 0.5) // 1
        for group in fetched:
            if group.arrival >= 0.0:  # unless the read is larger than L2, and has evicted its own start
                group.arrival, group.waiters = free, 0
        slowed, all_missed = free - unhindered, cost.line_bytes * cost.miss_cycles_per_byte
        share = slowed / all_missed if slowed < all_missed else slowed > 0
        late = self._miss_latency * share + (queued - free if queued > free else 0.0)
        return free, free + target.latency + (late + 0.5) // 1, limit

    def write(self, target: TransferTarget, start: float) -> tuple[float, float, int]:
        """A write allocates without fetching. L2 takes writes on other wires than it answers reads on."""
        self.traffic.dram_written += target.bypassed_bytes
        work = self._make_room(self._touch(target.lines, dirty=True))
        work += target.bypassed_bytes * target.cost.dram_cycles_per_byte
        queue = self._l2_writes_free
        queue = self._l2_writes_free = (start if start > queue else queue) + target.l2_cycles
        free, limit = start + target.port, target.pipe
        if queue > free and (served := self._l2_served(target, start, queue)) > free:
            free, limit = served, L2
        if work and (written := self._use_dram(start, work)) > free:
            free, limit = written, DRAM
        free = (free + 0.5) // 1
        return free, free + target.latency, limit

    def hold(self, lines: list[LineGroup], dirty: bool) -> int:
        """Bring lines into L2, taking no time. Return the bytes that were not there."""
        self._make_room(allocated := self._touch(lines, dirty))
        return allocated

    def add_skipped(self, cycles: float, traffic: list[Traffic]) -> None:
        """After a run: account for the waves that it left out."""
        self._dram_free += cycles
        self.traffic = sum(traffic, self.traffic)

    def lend(self, lines: list[LineGroup]) -> list[LineGroup]:
        """Put the absent ones in L2, beyond its capacity, and return them."""
        absent = [group for group in dict.fromkeys(lines) if group.arrival == ABSENT]
        self._touch(absent, dirty=False)
        return absent

    def take_back(self, lent: list[LineGroup]) -> None:
        for group in lent:
            if group.arrival == ABSENT:  # its eviction made room that it never took
                self._room -= group.size
            else:
                del self._resident[group]
                group.arrival, group.dirty = ABSENT, False

    def _touch(self, lines: Iterable[LineGroup], dirty: bool) -> int:
        """Make lines the most recently used. Return the bytes that were not in L2."""
        resident, allocated = self._resident, 0
        for group in lines:
            if group.arrival >= 0.0:
                resident.move_to_end(group)
            else:
                group.arrival = 0.0
                resident[group] = None
                allocated += group.size
            if dirty:
                group.dirty = True
        return allocated

    def _l2_served(self, target: TransferTarget, start: float, queue: float) -> float:
        in_turns = start + self._ports * target.l2_cycles
        return in_turns if in_turns < queue else queue

    def _queue_wait(self, now: float) -> float:
        """Requests fall unevenly on DRAM's channels, so a read waits in some queue well before all are busy."""
        if (load := self._load_at(now)) > self._max_load:
            load = self._max_load
        return self._queue_cycles * load / (1 - load)

    def _load_at(self, now: float) -> float:
        if now > self._load_time:
            self._load *= exp((self._load_time - now) / self._load_window)
            self._load_time = now
        return self._load

    def _use_dram(self, start: float, work: float) -> float:
        self._load = self._load_at(start) + work / self._load_window
        free = self._dram_free = (start if start > self._dram_free else self._dram_free) + work
        in_turns = start + self._ports * work
        return in_turns if in_turns < free else free

    def _make_room(self, allocated: int) -> float:
        """Evict the least recently used. Return the DRAM cycles that writing them back takes."""
        room, dirty = self._room - allocated, 0
        while room < 0:
            group = self._resident.popitem(False)[0]
            room += group.size
            group.arrival = ABSENT
            if group.dirty:
                dirty += group.size
                group.dirty = False
        self._room = room
        if not dirty:
            return 0.0
        self.traffic.dram_written += dirty
        return dirty * self._write_back_cycles_per_byte
