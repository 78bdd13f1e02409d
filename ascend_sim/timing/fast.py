"""Skipping repeated instructions: each core replays memoised segments, and all their traffic goes to memory."""

from itertools import repeat
from operator import itemgetter
from typing import Any

from simpy import Event, Timeout

from ascend_sim.isa.program import Core
from ascend_sim.timing.cluster import Cluster, Lowered, Stuck
from ascend_sim.timing.costs import Transfer
from ascend_sim.timing.laps import MTE2, LapLog, critical_path
from ascend_sim.timing.lowering import WRITE, Job, Op
from ascend_sim.timing.memo import ARRIVAL_SLOT, LEVELS, Memo, State, nearest_level
from ascend_sim.timing.memory import Atom
from ascend_sim.timing.pipes import Process
from ascend_sim.timing.records import Stamp
from ascend_sim.timing.segments import Itinerary, Passage, Planner, Segment
from ascend_sim.timing.timeline import Timeline

SLOWEST = len(LEVELS) - 1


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
        if self.ready > core.log.written[0]:
            core.log.written = self.ready, limit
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
        self.log = LapLog()
        self._last_write: dict[int, _PostedWrite] = {}
        self.process = cluster.env.process(self._replay(memo, itineraries))

    def _replay(self, memo: Memo, itineraries: dict[Job, Itinerary]) -> Process:
        env, memory, laps = self.cluster.env, self.cluster.memory, self.log.laps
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
                        self.log.stalls[len(laps)] = owed
                        clock += owed
                        owed = 0.0
                if passage.posts:
                    self._post(passage, clock, writes[posted : posted + passage.writes])
                    posted += passage.writes
                laps.append((passage, clock, limit))
                clock += passage.advance
                state = passage.state
        self.log.end = clock + state.horizon

    def _await(self, segment: Segment, op: Op, memo: Memo, state: State, clock: float) -> Any:
        """Block on a cross-core flag. Return the state and clock to go on from."""
        latest: Stamp = 0.0, None
        for channel in self.cluster.channels(self.core, op):
            while not channel:
                yield channel.arrival(self.cluster.env)
            latest = max(latest, channel.popleft(), key=itemgetter(0))
        if latest[0] <= clock:
            return state, clock
        self.log.awaited[len(self.log.laps)] = op, clock, latest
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
            stamp = clock + start, (self.log, len(self.log.laps), *source)
            if op.pipe in self._last_write:
                self._last_write[op.pipe].follow(op, stamp)
            else:
                self.cluster.signal(self.core, op, stamp)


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
    shares = critical_path(max((core.log for core in cores.values()), key=lambda log: log.finish))
    runs = {core: replayed.log.close() for core, replayed in cores.items()}
    return Timeline(lowered.program, lowered.chip, runs, shares, cluster.memory.traffic, exact=False)
