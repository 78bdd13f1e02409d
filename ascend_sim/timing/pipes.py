"""One core as SimPy processes: Scalar issues, and each other pipe works through its own bounded queue.

These are the rules of the model. A pipe keeps its own clock and runs ahead of SimPy's; it yields only when it must
wait for another, or to reach shared memory in order of time.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterable
from typing import Any

from simpy import Environment, Event

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Inbox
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
from ascend_sim.timing.memory import Memory
from ascend_sim.timing.records import FOREVER, SCALAR, SYNC, Record, Stamp, time_of
from ascend_sim.timing.workload import TURN, Workload, port_of

Process = Generator[Event, Any, None]


class PipeProcess:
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
        """When the results of all earlier ones are there."""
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

    def _unblock_scalar(self) -> None:
        core = self.core
        if core.blocked_on is self and self.starts:
            core.blocked_on = None
            core.unblocked.succeed()

    def _run(self) -> Process:
        core, pipe, queue, started = self.core, self.pipe, self.queue, self.starts.append
        env, flags, log, memory = core.env, core.flags, core.log.append, core.memory
        log_set = core.sets.append
        (clock, cause), (drained, last) = self.free, self.drained
        began: Stamp = self.free
        not_before: Stamp | None = None
        landed = {READ: 0.0, WRITE: 0.0}
        while True:
            busy = 0.0
            while queue:
                op, issued, issuer, target = queue.popleft()
                if issued >= clock:
                    clock, cause = issued, issuer
                kind = op.kind
                if kind == WAIT or kind == TRAIL_START or kind == CROSS_WAIT:
                    idle = clock if clock > drained else drained
                    for inbox in core.inboxes(op) if kind == CROSS_WAIT else (flags[op.flag],):
                        while not inbox:
                            self._unblock_scalar()
                            yield core.next_set((inbox,))
                        time, setter = inbox.popleft()
                        if time > clock:
                            clock, cause = time, setter
                    if clock > idle:
                        log((SYNC, idle, clock, cause, op))
                        if kind == TRAIL_START and pipe == Pipe.FIXPIPE:
                            core.trailing += clock - idle
                    started((clock, cause))
                elif kind == SET or kind == CROSS_SET:
                    started((clock, cause))
                    stamp = (drained + op.latency, last) if drained > clock else (clock + op.latency, cause)
                    log_set((op, stamp))
                    if kind == SET:
                        flags[op.flag].put(stamp)
                    else:
                        core.send(op, stamp)
                elif kind == WORK or kind == READ or kind == WRITE:
                    started(began := (clock, cause))
                    if kind == WORK:
                        free = clock + op.occupancy
                        ready = free + op.latency
                        limit = pipe
                    else:
                        self._unblock_scalar()
                        yield env.timeout(max(0.0, clock + (core.first_rank + port_of(op) + 1) * TURN - env.now))
                        free, ready, limit = (memory.read if kind == READ else memory.write)(target, clock)
                        ready = landed[kind] = max(ready, landed[kind])  # a port's transfers land in order
                    record: Record = (limit, clock, ready, cause, op)
                    if not_before is not None:
                        time, setter = not_before
                        not_before, free = None, max(free, time - op.latency)
                        if time > ready:
                            ready, record = time, (limit, clock, time, cause, op)
                            cause = setter
                        else:
                            cause = record
                    else:
                        cause = record
                    log(record)
                    if ready > drained:
                        busy += ready - (clock if clock > drained else drained)
                        drained, last = ready, cause
                    clock = free
                else:
                    if kind == BARRIER and drained > clock:
                        clock, cause = drained, last
                    elif kind == SET_AT_START:
                        log_set((op, began))
                        flags[op.flag].put(began)
                        began = (0.0, None)
                    elif kind == TRAIL_END:
                        inbox = flags[op.flag]
                        while not inbox:
                            self._unblock_scalar()
                            yield core.next_set((inbox,))
                        not_before = inbox.popleft()
                    started((clock, cause))
            self.free, self.drained = (clock, cause), (drained, last)
            self.busy += busy
            self._unblock_scalar()
            self.asleep = Event(env)
            yield self.asleep


class CorePipes:
    def __init__(self, env: Environment, workload: Workload, cluster: Cluster, memory: Memory, core: Core) -> None:
        self.env = env
        self.memory = memory
        self.first_rank = workload.first_rank[core]
        self.queue_depth = workload.chip.queue_depth
        self.pipes = [PipeProcess(self, pipe) for pipe in range(len(Pipe))]
        self.flags: defaultdict[int, Inbox] = defaultdict(Inbox)
        self.log: list[Record] = []
        self.sets: list[tuple[Op, Stamp]] = []
        """Each with its arrival."""
        self.trailing = 0.0
        """Cycles that Fixpipe spent waiting on the unit flag."""
        self.blocked_on: PipeProcess | None = None
        self.unblocked = Event(env)
        self._workload, self._cluster, self._core = workload, cluster, core
        self._scalar = env.process(self._issue())

    @property
    def finished(self) -> bool:
        return not self._scalar.is_alive and all(pipe.asleep is not None or not pipe.running for pipe in self.pipes)

    @property
    def end(self) -> Stamp:
        return max((stamp for pipe in self.pipes for stamp in (pipe.drained, pipe.free)), key=time_of)

    def inboxes(self, op: Op) -> list[Inbox]:
        return self._cluster.inboxes(self._core, op)

    def next_set(self, inboxes: Iterable[Inbox]) -> Event:
        event = Event(self.env)
        for inbox in inboxes:
            inbox.watchers += (lambda: event.triggered or event.succeed(),)
        return event

    def send(self, op: Op, stamp: Stamp) -> None:
        def deliver(_: Event) -> None:
            for inbox in self.inboxes(op):
                inbox.put(stamp)

        self.env.timeout(max(0.0, time_of(stamp) - self.env.now)).callbacks.append(deliver)

    def _wake_pipes(self) -> None:
        for pipe in self.pipes:
            if pipe.queue:
                pipe.wake()

    def _issue(self) -> Process:
        """Scalar's process."""
        pipes, log, step = self.pipes, self.log.append, self._workload.issue_cycles
        clock = stalled = 0.0
        cause: Record = (SCALAR, clock, FOREVER, None, None)
        for turn in self._cluster.turns(self._core):
            if isinstance(turn, list):
                self._wake_pipes()
                yield self.next_set(turn)
                continue
            routine, bases = turn
            targets = {port: iter(use.targets(bases)) for port, use in self._workload.ports[routine].items()}
            for op in routine.ops:
                clock += step + op.issue
                if op.pipe:
                    pipe = pipes[op.pipe]
                    if pipe.room:
                        pipe.room -= 1
                    else:
                        if not pipe.starts:
                            self._wake_pipes()
                            self.blocked_on, self.unblocked = pipe, Event(self.env)
                            yield self.unblocked
                        time, setter = pipe.starts.popleft()
                        if time > clock:
                            stalled += time - clock
                            clock, cause = time, (SCALAR, time, FOREVER, setter, None)
                    pipe.queue.append((op, clock, cause, op.shape and next(targets[port_of(op)])))
                elif op.kind == WORK:
                    log((SCALAR, clock, clock + op.occupancy, cause, op))
                    clock += op.occupancy
                elif op.kind == SET or op.kind == CROSS_SET:
                    stamp = clock + op.latency, (SCALAR, clock, clock, cause, None)
                    self.sets.append((op, stamp))
                    if op.kind == SET:
                        self.flags[op.flag].put(stamp)
                    else:
                        self.send(op, stamp)
                else:
                    idle = clock
                    for inbox in self.inboxes(op) if op.kind == CROSS_WAIT else (self.flags[op.flag],):
                        while not inbox:
                            self._wake_pipes()
                            yield self.next_set((inbox,))
                        time, setter = inbox.popleft()
                        if time > clock:
                            clock, cause = time, (SCALAR, time, FOREVER, setter, None)
                    if clock > idle:
                        log((SYNC, idle, clock, cause, op))
                        stalled += clock - idle
        pipes[SCALAR].free, pipes[SCALAR].busy = (clock, cause), clock - stalled
        self._wake_pipes()
