"""Remembering what the pipes do: (ops, pipe state, how slow memory is) -> (next state, times).

A miss steps the ops once, on a scratch core in a SimPy environment of its own.
"""

from bisect import bisect_left
from collections.abc import Hashable
from itertools import pairwise

from simpy import Environment

from ascend_sim.hardware.chip import Chip
from ascend_sim.timing.cluster import Stuck
from ascend_sim.timing.costs import Transfer, read_latency
from ascend_sim.timing.lowering import CROSS_SET, WRITE, Op
from ascend_sim.timing.pipes import Channel, CorePipes
from ascend_sim.timing.records import LIMITS, ORIGIN, Stamp, charge_path
from ascend_sim.timing.timeline import Tape

LEVELS = (0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0)
"""How much longer than on an idle chip a read holds its port. Fewer levels mean fewer states."""
_BETWEEN_LEVELS = [(low + high) / 2 for low, high in pairwise(LEVELS)]
ARRIVAL_STEPS = 8
ARRIVAL_SLOT = -1
SCALAR_SLOT = 0


def nearest_level(slowdown: float) -> int:
    return bisect_left(_BETWEEN_LEVELS, slowdown)


class State:
    """A core's pipes and flags, in cycles from Scalar's clock. Earlier times can bind nothing and read 0."""

    __slots__ = ("arrival", "horizon", "layout", "times")

    def __init__(self, layout: tuple[tuple[int, int], ...], times: tuple[float, ...], arrival: float = 0.0) -> None:
        self.layout = layout
        """(pipe, queued instructions) for each pipe at work, then (~flag, sets) for each flag."""
        self.times = times
        """One per slot: Scalar; each of those pipes' free, drained and queued times; each set."""
        self.arrival = arrival
        """When the awaited cross-core flag comes."""
        self.horizon = max(times)

    @property
    def last_slot(self) -> int:
        return self.times.index(self.horizon)


Path = tuple[list[float], int]
"""Cycles by limit along a piece of the critical path, and the slot of the earlier state where it starts."""


class Outcome:
    """One step's effect. Times count from Scalar's clock at its start."""

    __slots__ = ("_paths", "advance", "busy", "posts", "read_end", "read_start", "stamps", "state", "tape")
    state: State
    advance: float
    read_start: float | None
    read_end: float
    posts: list[tuple[Op, float, float, Stamp]]
    """Its writes and cross-core sets: op, start, end, and a set's stamp or a write's number among the costs."""
    busy: list[float]
    """By pipe, then the unit-flag wait."""
    tape: Tape
    stamps: list[Stamp]

    def __init__(self) -> None:
        self._paths: dict[int, Path] = {}

    def path(self, slot: int) -> Path:
        """The path to a slot of the next state; to post i for slot ~i."""
        if (path := self._paths.get(slot)) is None:
            shares = [0.0] * len(LIMITS)
            origin = charge_path(self.stamps[slot] if slot >= 0 else self.posts[~slot][3], shares)
            path = self._paths[slot] = shares, origin[3] if origin else SCALAR_SLOT
        return path


class Step:
    """Ops with the costs of their transfers."""

    __slots__ = ("costs", "ops", "outcomes")

    def __init__(self, ops: tuple[Op, ...], costs: tuple[Transfer, ...]) -> None:
        self.ops = ops
        self.costs = costs
        self.outcomes: dict[tuple[State, int], Outcome] = {}


class Memo:
    shared = False

    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self._pipes = CorePipes(Environment(), chip, self)
        self._states: dict[Hashable, State] = {}
        self._arrival = Channel()
        self._slowdown = 0.0
        self._outcome = Outcome()
        self.initial = State((), (0.0,))

    def awaiting(self, state: State, arrival: float) -> State:
        """`state`, with a cross-core flag due about then."""
        quantum = max(1.0, state.horizon // ARRIVAL_STEPS)
        arrival = min(round(arrival / quantum) * quantum, state.horizon)
        if (found := self._states.get((state, arrival))) is None:
            found = self._states[state, arrival] = State(state.layout, state.times, arrival)
        return found

    def outcome(self, step: Step, state: State, level: int) -> Outcome:
        if (outcome := step.outcomes.get((state, level))) is None:
            outcome = step.outcomes[state, level] = self._outcome = Outcome()
            outcome.read_start, outcome.read_end, outcome.posts = None, 0.0, []
            self._slowdown = LEVELS[level]
            pipes = self._pipes
            self._load(state)
            pipes.env.process(pipes.issue([(step.ops, enumerate(step.costs))]))
            pipes.env.run()
            if not pipes.finished:
                raise Stuck
            self._save(outcome)
        return outcome

    def _load(self, state: State) -> None:
        pipes = self._pipes
        stamps: list[Stamp] = [(time, (ORIGIN, time, time, slot, None)) for slot, time in enumerate(state.times)]
        pipes.log, pipes.clock, pipes.trailing = [], stamps[SCALAR_SLOT], 0.0
        for lane in pipes.lanes:
            lane.free = lane.drained = stamps[SCALAR_SLOT]
            lane.starts.clear()
            lane.room, lane.busy = pipes.queue_depth, 0.0
        for channel in pipes.flags.values():
            channel.clear()
        slot = 1
        for owner, count in state.layout:
            if owner >= 0:
                lane = pipes.lanes[owner]
                lane.free, lane.drained = stamps[slot : slot + 2]
                slot += 2
                lane.starts.extend(stamps[slot : slot + count])
                lane.room -= count
            else:
                pipes.flags[~owner].extend(stamps[slot : slot + count])
            slot += count
        self._arrival.clear()
        self._arrival.append((state.arrival, (ORIGIN, state.arrival, state.arrival, ARRIVAL_SLOT, None)))

    def _save(self, outcome: Outcome) -> None:
        pipes = self._pipes
        now = outcome.advance = pipes.clock[0]
        stamps, layout = [pipes.clock], []
        for lane in pipes.lanes:
            if lane.free[0] > now or lane.drained[0] > now:
                queued = [stamp for stamp in lane.starts if stamp[0] > now]
                stamps += lane.free, lane.drained, *queued
                layout.append((lane.pipe, len(queued)))
        for flag, channel in sorted(pipes.flags.items()):
            if channel:
                stamps += channel
                layout.append((~flag, len(channel)))
        key = tuple(layout), tuple([time - now if time > now else 0.0 for time, _ in stamps])
        if (state := self._states.get(key)) is None:
            state = self._states[key] = State(*key)
        outcome.state, outcome.stamps, outcome.tape = state, stamps, Tape(pipes.log)
        outcome.busy = [*(lane.busy for lane in pipes.lanes), pipes.trailing]

    def transfer(self, op: Op, numbered: tuple[int, Transfer], /, start: float) -> tuple[float, float, int]:
        outcome, (number, target) = self._outcome, numbered
        if op.kind == WRITE:
            free = start + target.port
            outcome.posts.append((op, start, free + target.latency, (number, None)))
            return free, free + target.latency, op.pipe
        extra = round(target.port * self._slowdown, 0)
        free = outcome.read_end = start + target.port + extra
        if outcome.read_start is None:
            outcome.read_start = start
        return free, free + read_latency(target, extra, self._chip), op.pipe

    def signal(self, op: Op, stamp: Stamp) -> None:
        assert op.kind == CROSS_SET
        self._outcome.posts.append((op, stamp[0], stamp[0], stamp))

    def incoming(self, op: Op) -> list[Channel]:
        return [self._arrival]
