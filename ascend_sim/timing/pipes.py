"""One core as SimPy processes: Scalar issues, and each other pipe works through its own bounded queue.

This is the only code that times instructions. A pipe keeps its own clock and runs ahead of SimPy's;
it yields only when it must wait for another, or to reach shared memory in order of time.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from typing import Any, Protocol

from simpy import Environment, Event

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.lowering import (
    BARRIER,
    CROSS_SET,
    CROSS_WAIT,
    READ,
    SET,
    SET_AT_START,
    TRAIL_END,
    TRAIL_START,
    WAIT,
    WORK,
    WRITE,
    Op,
)
from ascend_sim.timing.records import FOREVER, SYNC, Record, Stamp

Process = Generator[Event, Any, None]
Batch = tuple[Iterable[Op], Iterator[Any]]
"""Ops to issue, and what `Surroundings.transfer` needs for each READ and WRITE among them."""
SCALAR = int(Pipe.SCALAR)


class Channel(deque[Stamp]):
    """The sets of one flag that no wait has taken yet."""

    waiter: Event | None = None

    def arrival(self, env: Environment) -> Event:
        if self.waiter is None:
            self.waiter = Event(env)
        return self.waiter

    def put(self, stamp: Stamp) -> None:
        self.append(stamp)
        if self.waiter is not None:
            self.waiter.succeed()
            self.waiter = None


class Surroundings(Protocol):
    """Memory and the other cores, as one core sees them."""

    shared: bool
    """Whether transfers must be made in order of time."""

    def transfer(self, op: Op, target: Any, /, start: float) -> tuple[float, float, int]:
        """When the pipe is free again, when the data is usable, and the limit to charge."""

    def signal(self, op: Op, stamp: Stamp) -> None: ...

    def incoming(self, op: Op) -> list[Channel]: ...


class Lane:
    """One pipe other than Scalar."""

    def __init__(self, core: "CorePipes", pipe: int) -> None:
        self.core = core
        self.pipe = pipe
        self.queue: deque[tuple[Op, float, Record, Any]] = deque()
        self.starts: deque[Stamp] = deque()
        """When each of the last instructions left the queue."""
        self.room = core.queue_depth
        self.free: Stamp = (0.0, None)
        """When the next instruction can start."""
        self.drained: Stamp = (0.0, None)
        self.busy = 0.0
        self.asleep: Event | None = None
        self.running = False

    def wake(self) -> None:
        if self.asleep is not None:
            self.asleep.succeed()
            self.asleep = None
        elif not self.running:
            self.running = True
            self.core.env.process(self._run())

    def _yielding(self) -> None:
        core = self.core
        if core.blocked_on is self and self.starts:
            core.blocked_on = None
            core.unblocked.succeed()

    def _run(self) -> Process:
        core, pipe, queue, started = self.core, self.pipe, self.queue, self.starts.append
        env, flags, world = core.env, core.flags, core.world
        counts_trailing = pipe == Pipe.FIXPIPE  # as msprof does
        began: Stamp = self.free
        not_before: Stamp | None = None
        while True:
            log = core.log.append
            (clock, cause), (drained, last) = self.free, self.drained
            busy = 0.0
            while queue:
                op, issued, issuer, target = queue.popleft()
                if issued >= clock:
                    clock, cause = issued, issuer
                kind = op.kind
                if kind == WAIT or kind == TRAIL_START or kind == CROSS_WAIT:
                    for channel in world.incoming(op) if kind == CROSS_WAIT else (flags[op.flag],):
                        while not channel:
                            self._yielding()
                            yield channel.arrival(env)
                        time, setter = channel.popleft()
                        if time > clock:
                            if time > drained:
                                idle = clock if clock > drained else drained
                                log((SYNC, idle, time, setter, op))
                                if counts_trailing and kind == TRAIL_START:
                                    core.trailing += time - idle
                            clock, cause = time, setter
                    started((clock, cause))
                elif kind == SET or kind == CROSS_SET:
                    started((clock, cause))
                    stamp = (drained + op.latency, last) if drained > clock else (clock + op.latency, cause)
                    if kind == SET:
                        flags[op.flag].put(stamp)
                    else:
                        world.signal(op, stamp)
                elif kind == WORK or kind == READ or kind == WRITE:
                    started(began := (clock, cause))
                    if kind == WORK:
                        free = clock + op.occupancy
                        ready = free + op.latency
                        limit = pipe
                    else:
                        if world.shared and clock > env.now:
                            self._yielding()
                            yield env.timeout(clock - env.now)
                        free, ready, limit = world.transfer(op, target, clock)
                    record: Record = (limit, clock, ready, cause, op)
                    cause = record
                    if not_before is not None:
                        if not_before[0] > ready:
                            free += not_before[0] - ready
                            ready, cause = not_before
                            record = (limit, clock, ready, record[3], op)
                        not_before = None
                    log(record)
                    if ready > drained:
                        busy += ready - (clock if clock > drained else drained)
                        drained, last = ready, cause
                    clock = free
                else:
                    if kind == BARRIER and drained > clock:
                        clock, cause = drained, last
                    elif kind == SET_AT_START:
                        flags[op.flag].put(began)
                        began = (0.0, None)
                    elif kind == TRAIL_END:
                        channel = flags[op.flag]
                        while not channel:
                            self._yielding()
                            yield channel.arrival(env)
                        not_before = channel.popleft()
                    started((clock, cause))
            self.free, self.drained = (clock, cause), (drained, last)
            self.busy += busy
            self._yielding()
            self.asleep = Event(env)
            yield self.asleep


class CorePipes:
    def __init__(self, env: Environment, chip: Chip, world: Surroundings) -> None:
        self.env = env
        self.world = world
        self.queue_depth = chip.queue_depth
        self.issue_cycles = round(float(chip.issue_cycles), 0)
        self.lanes = [Lane(self, pipe) for pipe in range(len(Pipe))]
        self.flags: defaultdict[int, Channel] = defaultdict(Channel)
        self.log: list[Record] = []
        self.clock: Stamp = (0.0, None)
        """Scalar's."""
        self.trailing = 0.0
        """Cycles that Fixpipe spent waiting on the unit flag."""
        self.blocked_on: Lane | None = None
        self.unblocked = Event(env)
        self.issuing = False

    @property
    def finished(self) -> bool:
        return not self.issuing and all(lane.asleep is not None or not lane.running for lane in self.lanes)

    @property
    def end(self) -> Stamp:
        stamps = [self.clock, *(stamp for lane in self.lanes for stamp in (lane.drained, lane.free))]
        return max(stamps, key=lambda stamp: stamp[0])

    def _wake_lanes(self) -> None:
        for lane in self.lanes:
            if lane.queue:
                lane.wake()

    def issue(self, batches: Iterable[Batch | Event]) -> Process:
        """Scalar's process. An event among the batches is waited for."""
        env, lanes, log, step = self.env, self.lanes, self.log.append, self.issue_cycles
        clock = self.clock[0]
        cause: Record = (SCALAR, clock, FOREVER, self.clock[1], None)
        begun, stalled = clock, 0.0
        self.issuing = True
        for batch in batches:
            if isinstance(batch, Event):
                self._wake_lanes()
                yield batch
                continue
            ops, targets = batch
            for op in ops:
                clock += step
                if op.pipe:
                    lane = lanes[op.pipe]
                    if lane.room:
                        lane.room -= 1
                    else:
                        if not lane.starts:
                            self._wake_lanes()
                            self.blocked_on, self.unblocked = lane, Event(env)
                            yield self.unblocked
                        time, setter = lane.starts.popleft()
                        if time > clock:
                            stalled += time - clock
                            clock, cause = time, (SCALAR, time, FOREVER, setter, None)
                    lane.queue.append((op, clock, cause, next(targets) if READ <= op.kind <= WRITE else None))
                elif op.kind == WORK:
                    log((SCALAR, clock, clock + op.occupancy, cause, op))
                    clock += op.occupancy
                elif op.kind == SET:
                    self.flags[op.flag].put((clock + op.latency, cause))
                elif op.kind == CROSS_SET:
                    self.world.signal(op, (clock + op.latency, cause))
                else:
                    for channel in self.world.incoming(op) if op.kind == CROSS_WAIT else (self.flags[op.flag],):
                        while not channel:
                            self._wake_lanes()
                            yield channel.arrival(env)
                        time, setter = channel.popleft()
                        if time > clock:
                            log((SYNC, clock, time, setter, op))
                            stalled += time - clock
                            clock, cause = time, (SCALAR, time, FOREVER, setter, None)
        self.clock = clock, cause
        lanes[SCALAR].busy += clock - begun - stalled
        self.issuing = False
        self._wake_lanes()
