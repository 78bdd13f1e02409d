"""Skipping repeated instructions: each core replays memoised segments, and all their traffic goes to memory."""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from operator import itemgetter
from typing import Any

from simpy import Event, Timeout

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Lowered, Stuck
from ascend_sim.timing.costs import Transfer
from ascend_sim.timing.lowering import WRITE, Job, Op
from ascend_sim.timing.memo import ARRIVAL_SLOT, LEVELS, Memo, State, nearest_level
from ascend_sim.timing.memory import Atom
from ascend_sim.timing.pipes import Process
from ascend_sim.timing.records import LIMITS, SYNC, Stamp
from ascend_sim.timing.segments import Itinerary, Passage, Planner, Segment
from ascend_sim.timing.timeline import CoreRun, Tape, Timeline

SLOWEST = len(LEVELS) - 1
MTE2 = int(Pipe.MTE2)
Lap = tuple[Passage, float, int]
"""A segment as it ran: its passage, when it started, and what its reads are charged to."""


class _PostedWrite:
    """A write that goes to memory when its time comes, and the cross-core sets behind it."""

    __slots__ = ("atoms", "core", "cost", "ready", "sets")

    def __init__(self, core: "_ReplayedCore", target: tuple[Transfer, list[Atom]], ready: float) -> None:
        self.core = core
        self.cost, self.atoms = target
        self.ready = ready
        self.sets: list[tuple[Op, Stamp]] | None = []
        """None once it is booked."""

    def book(self, event: Event) -> None:
        core = self.core
        done, limit = core.cluster.memory.write(self.atoms, self.cost, event.env.now)
        self.ready = max(self.ready, done + self.cost.latency)
        if self.ready > core.written[0]:
            core.written = self.ready, limit
        sets, self.sets = self.sets, None
        for op, stamp in sets or ():
            self.follow(op, stamp)

    def follow(self, op: Op, stamp: Stamp) -> None:
        if self.sets is None:
            self.core.cluster.signal(self.core.core, op, (max(stamp[0], self.ready + op.latency), stamp[1]))
        else:
            self.sets.append((op, stamp))


class _ReplayedCore:
    def __init__(self, cluster: Cluster, core: Core, memo: Memo, itineraries: dict[Job, Itinerary]) -> None:
        self.cluster = cluster
        self.core = core
        self.laps: list[Lap] = []
        self.awaited: dict[int, tuple[Op, float, Stamp]] = {}
        """By lap: the cross-core wait that opened it, since when, and the set that ended it."""
        self.stalls: dict[int, float] = {}
        """By lap: memory's lateness beyond the top level, by which the whole core was shifted."""
        self.written: tuple[float, int] = 0.0, SYNC
        self.end = 0.0
        self._last_write: dict[int, _PostedWrite] = {}
        self.process = cluster.env.process(self._replay(memo, itineraries))

    def _replay(self, memo: Memo, itineraries: dict[Job, Itinerary]) -> Process:
        env, memory, laps = self.cluster.env, self.cluster.memory, self.laps
        state, clock, owed = memo.initial, 0.0, 0.0
        for turn in self.cluster.turns(self.core):
            if isinstance(turn, Event):
                yield turn
                continue
            segments, columns, writes = itineraries[turn]
            posted = 0
            for segment, regions in zip(segments, zip(*columns) if columns else repeat(())):
                if segment.wait is not None:
                    state, clock = yield from self._await(segment, segment.wait, memo, state, clock)
                row = segment.passages.get(state)
                passage = (row and row[0]) or segment.passage(memo, state, 0)
                limit = MTE2
                if (cost := segment.read) is not None:
                    # `owed` is how much later than the rounded level says the last read really ended.
                    start = clock + passage.read_start + owed
                    if (delay := start - env.now) > 0:
                        yield Timeout(env, delay)
                    missed, done, held_by, fetched = memory.read(regions, cost, start)
                    level = 0
                    if missed or owed:
                        owed += missed * cost.miss_cycles_per_byte
                        if level := nearest_level(owed / cost.port):
                            owed -= LEVELS[level] * cost.port
                            passage = segment.passage(memo, state, level)
                    own_end = clock + passage.read_end + owed
                    if (late := done - clock - passage.read_end) > owed:
                        while (slower := nearest_level(LEVELS[level] + late / cost.port)) > level:
                            level, passage, limit = slower, segment.passage(memo, state, slower), held_by
                            late = done - clock - passage.read_end
                        owed = late
                    for atom in fetched:  # they do not wait for the data that others are fetching
                        atom.arrival = max(own_end, memory.dram_done)
                    if level == SLOWEST and owed > 0:
                        self.stalls[len(laps)] = owed
                        clock += owed
                        owed = 0.0
                if passage.posts:
                    self._post(passage, clock, writes[posted : posted + passage.writes])
                    posted += passage.writes
                laps.append((passage, clock, limit))
                clock += passage.advance
                state = passage.state
        self.end = clock + state.horizon

    def _await(self, segment: Segment, op: Op, memo: Memo, state: State, clock: float) -> Any:
        """Block on a cross-core flag. Return the state and clock to go on from."""
        latest: Stamp = 0.0, None
        for channel in self.cluster.channels(self.core, op):
            while not channel:
                yield channel.arrival(self.cluster.env)
            latest = max(latest, channel.popleft(), key=itemgetter(0))
        if latest[0] <= clock:
            return state, clock
        self.awaited[len(self.laps)] = op, clock, latest
        state = memo.awaiting(state, latest[0] - clock)
        passage = segment.passage(memo, state, 0)
        # If the segment ends when it does because of the flag, undo the rounding of its arrival.
        binding = passage.path(-1, passage.state.last_slot)[1] == ARRIVAL_SLOT
        return state, latest[0] - state.arrival if binding or latest[0] - clock > state.horizon else clock

    def _post(self, passage: Passage, clock: float, targets: list[tuple[Transfer, list[Atom]]]) -> None:
        env = self.cluster.env
        for op, start, end, source in passage.posts:
            if op.kind == WRITE:
                write = self._last_write[op.pipe] = _PostedWrite(self, targets[source], clock + end)
                Timeout(env, max(0.0, clock + start - env.now)).callbacks.append(write.book)
                continue
            stamp = clock + start, (self, len(self.laps), *source)
            if op.pipe in self._last_write:
                self._last_write[op.pipe].follow(op, stamp)
            else:
                self.cluster.signal(self.core, op, stamp)

    def tapes(self) -> Iterator[tuple[Tape, float]]:
        for index, (passage, clock, limit) in enumerate(self.laps):
            if index in self.awaited:
                op, since, _ = self.awaited[index]
                if clock > since:
                    yield Tape([(SYNC, 0.0, clock - since, None, op)]), since
            if index in self.stalls:
                read = next(
                    record for outcome, _ in passage.parts for record in outcome.tape.records if record[0] == MTE2
                )
                yield (
                    Tape([(limit, 0.0, self.stalls[index], None, read[4])]),
                    clock + passage.read_start - self.stalls[index],
                )
            for outcome, offset in passage.parts:
                yield outcome.tape, clock + offset

    def run(self) -> CoreRun:
        busy = [0.0] * (len(Pipe) + 1)
        outcomes: Counter[Any] = Counter()
        for passage, times in Counter(map(itemgetter(0), self.laps)).items():
            for outcome, _ in passage.parts:
                outcomes[outcome] += times
        for outcome, times in outcomes.items():
            busy = [total + times * cycles for total, cycles in zip(busy, outcome.busy)]
        busy[MTE2] += sum(self.stalls.values())
        return CoreRun(max(self.end, self.written[0]), busy[:-1], busy[-1], self.tapes)


def _critical_path(core: _ReplayedCore) -> list[float]:
    """Walk back from the last core to finish, lap by lap, changing core at each cross-core wait on the way."""
    shares = [0.0] * len(LIMITS)
    shares[core.written[1]] += max(0.0, core.written[0] - core.end)
    index, part, slot = len(core.laps) - 1, -1, core.laps[-1][0].state.last_slot
    total = max(core.end, core.written[0])
    visits: Counter[tuple[Passage, int, int, int]] = Counter()
    while index >= 0:
        passage, _, limit = core.laps[index]
        visits[passage, part, slot, limit] += 1
        shares[limit] += core.stalls.get(index, 0.0)
        slot = passage.path(part, slot)[1]
        awaited = core.awaited.get(index)
        # A core that had drained before the flag came starts afresh from it.
        if awaited and (slot == ARRIVAL_SLOT or core.laps[index - 1][0].state.horizon < awaited[2][0] - awaited[1]):
            core, index, part, slot = awaited[2][1]
        else:
            index, part, slot = index - 1, -1, max(slot, 0)
    for (passage, part, slot, limit), times in visits.items():
        for charged, cycles in enumerate(passage.path(part, slot)[0]):
            shares[limit if charged == MTE2 else charged] += times * cycles
    # What is left is the rounding of cross-core arrivals, and writes that landed late.
    shares[SYNC] = max(0.0, total - sum(shares) + shares[SYNC])
    return shares


def replay_segments(lowered: Lowered, segments: int) -> Timeline:
    cluster = Cluster(lowered)
    planner = Planner(cluster.memory, sum(routine.reads for routine, _ in lowered.jobs()), segments)
    itineraries = {job: planner.itinerary(job) for job in lowered.jobs()}
    cluster.memory.seal()
    memo = Memo(lowered.chip)
    cores = {core: _ReplayedCore(cluster, core, memo, itineraries) for core in lowered.requests}
    cluster.env.run()
    if any(core.process.is_alive for core in cores.values()):
        raise Stuck
    shares = _critical_path(max(cores.values(), key=lambda core: max(core.end, core.written[0])))
    runs = {core: replayed.run() for core, replayed in cores.items()}
    return Timeline(lowered.program, lowered.chip, runs, shares, cluster.memory.traffic, exact=False)
