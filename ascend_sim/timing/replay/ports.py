"""Carrying out the scripts. Each port of each core is a process, and the one with the earliest start goes next."""

from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from heapq import heappop, heappush, heappushpop
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Inbox, Stuck
from ascend_sim.timing.memory import Memory
from ascend_sim.timing.records import SCALAR, time_of
from ascend_sim.timing.replay.scripts import Script, Scripts, ScriptStep
from ascend_sim.timing.replay.slots import UNKNOWN, Slots, Visit
from ascend_sim.timing.replay.transitions import NotReplayable, Transitions
from ascend_sim.timing.workload import TURN, Workload

MAX_BOOKED_TRANSFERS = 50_000_000
COMPACT_FROM_TRANSFERS = 400_000
SETS_RANK, WAITS_RANK = -2 << 20, -1 << 20
"""Within a cycle, flags arrive first, then are waited for, and then transfers are booked."""
Turn = tuple[float, int, Callable[[], Any]]
"""When a process is to go on, its rank within that cycle, and what resumes it."""
Turns = Generator[Turn | None, None, None]
"""A process yields None to sleep until it is woken."""
Hooks = dict[tuple[int, int], list[Callable[[], None]]]
"""What to call when a port has booked the transfers of a job, by the job's number on its core and the port."""


class _Scheduler:
    """A SimPy timeout costs as much as all the rest of a transfer, so this is a bare heap."""

    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.now = 0.0
        """Set by whoever wakes another process."""
        self.started = self.ended = 0

    def run(self) -> None:
        turns = self.turns
        while turns:
            _, _, resume = heappop(turns)
            try:
                while turn := resume():
                    _, _, resume = heappushpop(turns, turn)
            except StopIteration:
                self.ended += 1
        if self.ended < self.started:
            raise Stuck


class _Process:
    def __init__(self, scheduler: _Scheduler, rank: int, body: Callable[..., Turns], *arguments: Any) -> None:
        self._scheduler, self._asleep = scheduler, True
        self.rank = rank
        self.resume = body(self, *arguments).__next__
        scheduler.started += 1
        self.wake()

    def sleep(self) -> None:
        """Yield this. The process may be woken for nothing, and must then sleep again."""
        self._asleep = True

    def wake(self) -> None:
        if self._asleep:
            self._asleep = False
            heappush(self._scheduler.turns, (self._scheduler.now, self.rank, self.resume))


class _CoreReplay:
    def __init__(
        self,
        workload: Workload,
        core: Core,
        number: int,
        scheduler: _Scheduler,
        cluster: Cluster,
        memory: Memory,
        scripts: Scripts,
        hooks: Hooks,
    ) -> None:
        self.slots = Slots(compact=workload.transfers > COMPACT_FROM_TRANSFERS)
        self._workload, self._core, self._number, self._hooks = workload, core, number, hooks
        self._scheduler, self._cluster, self._memory = scheduler, cluster, memory
        self._sleepers: dict[int, list[_Process]] = {}
        """By the slot that they need."""
        self._idle: list[_Process] = []
        """They have done every job so far."""
        self._more_jobs = True
        self._running: set[Hashable] = set()
        self._waiting_pipes: dict[int, int] = {}
        _Process(scheduler, WAITS_RANK + scheduler.started, self._issue, scripts)

    def _issue(self, process: _Process, scripts: Scripts) -> Turns:
        """Scalar's process: lay out each job, and go no further than a cross-core flag that Scalar waits for."""
        slots, script, seen = self.slots, scripts.start, set()
        slots.add(script.definitions)
        slots.values[0] = 0.0
        for turn in self._cluster.turns(self._core):
            if isinstance(turn, list):
                self._wake_idle()
                yield from self._next_set(process, turn)
                continue
            script = scripts.after(script, turn.routine)
            slots.visits.append(Visit(script, first := len(slots.values), turn.bases))
            slots.add(script.definitions)
            if script not in seen:
                seen.add(script)
                self._start_processes(script)
            if SCALAR in script.waits:
                self._wake_idle()
                yield from self._take_sets(process, first, script.waits[SCALAR])
        slots.add([scripts.end(script)])
        self._more_jobs = False
        self._wake_idle()

    def _start_processes(self, script: Script) -> None:
        def start(rank: int, body: Callable[..., Turns], key: Hashable) -> None:
            if (body.__name__, key) not in self._running:
                self._running.add((body.__name__, key))
                _Process(self._scheduler, rank, body, key)

        for port in script.assignments:
            start(self._workload.first_rank[self._core] + port, self._transfer, port)
        for key in script.sets:
            start(SETS_RANK + self._scheduler.started, self._set, key)
        for pipe, steps in script.waits.items():
            for inbox in (inbox for step in steps for inbox in self._cluster.inboxes(self._core, step.op)):
                if self._waiting_pipes.setdefault(id(inbox), pipe) != pipe:
                    raise NotReplayable("two pipes of a core wait for one cross-core flag")
            if pipe != SCALAR:
                start(WAITS_RANK + self._scheduler.started, self._wait, pipe)

    def _wake_idle(self) -> None:
        while self._idle:
            self._idle.pop().wake()

    def _visits(self, process: _Process) -> Iterator[Visit | None]:
        """Each job in turn, with None where the process has to sleep until there is another."""
        visits, done = self.slots.visits, 0
        while True:
            more = visits[done:]
            done += len(more)
            yield from more
            if done == len(visits):
                if not self._more_jobs:
                    return
                self._idle.append(process)
                yield process.sleep()  # type: ignore[func-returns-value]

    def _when_known(self, process: _Process, slot: int) -> Generator[None, None, float]:
        while True:
            time, missing = self.slots.work_out(slot)
            if time != UNKNOWN:
                return time
            self._sleepers.setdefault(missing, []).append(process)
            yield process.sleep()  # type: ignore[func-returns-value]

    def _supplied(self, now: float, slot: int) -> None:
        self._scheduler.now = now
        for process in self._sleepers.pop(slot, ()):
            process.wake()

    def _transfer(self, process: _Process, port: int) -> Turns:
        """This loop is most of the replay's time, which is why it works out formulas in place."""
        values, limits, sleepers = self.slots.values, self.slots.limits, self._sleepers
        book = self._memory.read if port >= len(Pipe) else self._memory.write
        rank, resume, landed, number = process.rank, process.resume, 0.0, -1
        turn = rank * TURN  # the ranks would give the same order, but comparing them takes longer
        for visit in self._visits(process):
            if visit is None:
                yield None
                continue
            number += 1
            if (assignments := visit.script.assignments.get(port)) is None:
                continue
            first, targets = visit.first_slot, iter(visit.script.ports[port].targets(visit.bases))
            for slot, is_transfer, source, cycles, rival, its_cycles, more in assignments:
                time = values[first + source] + cycles
                if (other := values[first + rival] + its_cycles) > time:
                    time = other
                if more:
                    for source, cycles in more:
                        if (other := values[first + source] + cycles) > time:
                            time = other
                slot += first
                if not is_transfer:
                    values[slot] = time
                    continue
                if time == UNKNOWN:
                    time = yield from self._when_known(process, slot)
                yield time + turn, rank, resume
                values[slot], ready, limits[slot] = book(next(targets), time)
                if ready > landed:
                    landed = ready
                values[slot + 1] = landed
                if sleepers and slot in sleepers:
                    self._supplied(time, slot)
            for hook in self._hooks.get((number, port), ()) if self._hooks else ():
                hook()

    def _set(self, process: _Process, key: tuple[int, float]) -> Turns:
        for visit in self._visits(process):
            if visit is None:
                yield None
                continue
            for step in visit.script.sets.get(key, ()):
                slot = visit.first_slot + step.slot
                time = self.slots.values[slot] = yield from self._when_known(process, slot)
                yield time, process.rank, process.resume
                self._scheduler.now = time
                for inbox in self._cluster.inboxes(self._core, step.op):
                    inbox.put((time, (self._number, slot)))

    def _wait(self, process: _Process, pipe: int) -> Turns:
        for visit in self._visits(process):
            if visit is None:
                yield None
            else:
                yield from self._take_sets(process, visit.first_slot, visit.script.waits.get(pipe, ()))

    def _take_sets(self, process: _Process, first_slot: int, steps: Iterable[ScriptStep]) -> Turns:
        for step in steps:
            slot, inboxes = first_slot + step.slot, self._cluster.inboxes(self._core, step.op)
            for inbox in inboxes:
                while not inbox:
                    yield from self._next_set(process, (inbox,))
            self.slots.values[slot], self.slots.senders[slot] = max([each.popleft() for each in inboxes], key=time_of)
            self._supplied(self._scheduler.now, slot)

    @staticmethod
    def _next_set(process: _Process, inboxes: Iterable[Inbox]) -> Turns:
        for inbox in inboxes:
            inbox.watchers += (process.wake,)
        yield process.sleep()  # type: ignore[func-returns-value]


def check_booked(workload: Workload) -> None:
    if workload.transfers > MAX_BOOKED_TRANSFERS:
        raise SimError(
            f"timing {workload.transfers:,} transfers of global memory one by one is past the limit of"
            f" {MAX_BOOKED_TRANSFERS:,}; use a smaller shape or larger tiles"
        )


def run_ports(workload: Workload, max_derived_ops: float, memory: Memory, hooks: dict[Core, Hooks]) -> list[Slots]:
    """Each core's slots, in the order of `workload.streams`. The last slot holds the core's end."""
    scheduler, cluster = _Scheduler(), Cluster(workload)
    scripts = Scripts(workload, Transitions(workload, max_derived_ops))
    cores = [
        _CoreReplay(workload, core, number, scheduler, cluster, memory, scripts, hooks.get(core, {})).slots
        for number, core in enumerate(workload.streams)
    ]
    scheduler.run()
    for slots in cores:
        slots.values[-1], _ = slots.work_out(len(slots.values) - 1)
    return cores
