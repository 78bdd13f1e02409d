"""The pipes' rules over formulas. They mirror `timing/pipes.py`, and a test holds the two equal."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator
from copy import copy

from msgspec import Struct

from ascend_sim.isa.location import place
from ascend_sim.timing.lowering import (
    BARRIER,
    CROSS_SET,
    CROSS_WAIT,
    READ,
    SET,
    SET_AT_START,
    TRAIL_END,
    WAITS,
    WORK,
    WRITE,
    Op,
    Routine,
)
from ascend_sim.timing.records import SCALAR, SYNC
from ascend_sim.timing.replay.formulas import LONG_AGO, Formula, Variable, later, leads_of, plus, time_at
from ascend_sim.timing.replay.states import PipeState, State, settle
from ascend_sim.timing.workload import Workload, port_of

Chunk = tuple[Op, ...]
SHORTEST_CHUNK, LONGEST_CHUNK = 48, 256
REMEMBERED_JOBS = 3
"""The pipes' queues hold ops of about so many short jobs, so a state depends on them all."""
_SETS, _OCCUPYING = (SET, CROSS_SET), (WORK, READ, WRITE)


class NotReplayable(Exception):
    """Only stepping can time this program, or it would do so sooner. The text says why."""


class Span(Struct, gc=False):
    """An op's interval on the timeline. A wait's starts once the pipe has also drained, and is often empty."""

    op: Op
    start: Formula
    end: Formula
    drained: Formula
    """When the pipe's earlier results are there."""


class Transition(Struct, eq=False):
    before: State
    after: State
    new: list[Variable]
    """In the order of the program. A transfer has two: when its pipe is free, and when it has landed."""
    carried: list[Variable]
    """What each of `after.variables` stands for here."""
    spans: list[Span]
    sets: list[Span]
    """From when each fires until it arrives."""
    scalar_busy: float


def _cut(ops: tuple[Op, ...]) -> Iterator[Chunk]:
    """Before a read, or else before the op that the chunk began with, so that a loop's chunks recur."""
    start = 0
    while len(ops) - start >= 2 * SHORTEST_CHUNK:
        ends = range(start + SHORTEST_CHUNK, min(start + LONGEST_CHUNK, len(ops)))
        end = next((at for at in ends if ops[at].kind == READ), 0)
        end = end or next((at for at in ends if ops[at] is ops[start]), ends.stop)
        yield ops[start:end]
        start = end
    if start < len(ops):
        yield ops[start:]


def chunks(routine: Routine) -> list[Chunk]:
    if routine.chunks is None:
        routine.chunks = list(_cut(routine.ops))
    return routine.chunks


def distinct_ops(workload: Workload) -> int:
    return sum(map(len, {chunk for routine in workload.ports for chunk in chunks(routine)}))


def ops_after_others(workload: Workload) -> int:
    """About how many ops are derived again because their job follows other jobs than before."""
    sequences: set[tuple[Routine, ...]] = set()
    for core in workload.streams:
        routines = [job.routine for job in workload.jobs(core)]
        sequences.update(zip(*(routines[first:] for first in range(REMEMBERED_JOBS + 1))))
    counts = Counter([sequence[-1] for sequence in sequences])
    return sum(min(len(routine.ops), SHORTEST_CHUNK) * (count - 1) for routine, count in counts.items())


class Transitions:
    """Each is derived when it is first met, and then serves every core."""

    def __init__(self, workload: Workload, max_ops: float) -> None:
        self._issue_cycles, self._queue_depth = workload.issue_cycles, workload.chip.queue_depth
        self._states: dict[Hashable, State] = {}
        self._known: dict[tuple[State, Chunk], Transition] = {}
        self._max_ops = max_ops
        self.derived_ops = 0
        zero = Variable({}, 0)
        zero.leads[zero] = 0.0
        self.first_state = State(time_at(zero), {}, {}, {}, [zero])

    def of(self, state: State, chunk: Chunk) -> Transition:
        if (transition := self._known.get((state, chunk))) is None:
            self.derived_ops += len(chunk)
            if self.derived_ops > self._max_ops:
                raise NotReplayable("its pipes do not settle into a pattern")
            transition = self._known[state, chunk] = self._derive(state, chunk)
        return transition

    def _derive(self, before: State, chunk: Chunk) -> Transition:
        scalar, scalar_busy = before.scalar, self._issue_cycles * len(chunk) + sum([op.issue for op in chunk])
        pipes = defaultdict(PipeState, {number: copy(pipe) for number, pipe in before.pipes.items()})
        queues = defaultdict(deque[Formula], {number: deque(pipe.starts) for number, pipe in pipes.items()})
        flags = defaultdict(deque[Formula], {flag: deque(sets) for flag, sets in before.flags.items()})
        variables, landed, spans = dict.fromkeys(before.variables), dict(before.landed), []
        fired: list[Span] = []

        def new(op: Op, formula: Formula | None, leads: dict[Variable, float]) -> Variable:
            variable = Variable(leads, before.chunks, formula, op)
            leads[variable], variables[variable] = 0.0, None
            return variable

        def taken(op: Op) -> Formula:
            if op.kind == CROSS_WAIT:
                return time_at(new(op, None, {}))
            if not flags[op.flag]:
                raise NotReplayable(f"the wait at {place(op.instruction.where)} has no set before it, and may hang")
            return flags[op.flag].popleft()

        def fire(op: Op, time: Formula) -> None:
            fired.append(Span(op, time, arrival := plus(time, op.latency, SYNC), LONG_AGO))
            if op.kind == CROSS_SET:
                new(op, arrival, {})
            else:
                flags[op.flag].append(arrival)

        for op in chunk:
            kind, scalar = op.kind, plus(scalar, self._issue_cycles + op.issue, SCALAR)
            if op.pipe == SCALAR:
                issued = scalar
                if kind in _SETS:
                    fire(op, scalar)
                    continue
                scalar = plus(scalar, op.occupancy, SCALAR) if kind == WORK else later(scalar, taken(op))
                scalar_busy += op.occupancy
                spans.append(Span(op, issued, scalar, LONG_AGO))
                continue
            pipe, queue = pipes[op.pipe], queues[op.pipe]
            if len(queue) == self._queue_depth:
                scalar = later(scalar, queue.popleft())
            clock = later(pipe.free, scalar)
            if kind in WAITS:
                reached, clock = clock, later(clock, taken(op))
                spans.append(Span(op, reached, clock, pipe.drained))
            elif kind in _SETS:
                fire(op, later(pipe.drained, clock))
            elif kind == BARRIER:
                clock = later(pipe.drained, clock)
            elif kind == SET_AT_START:
                fire(op, pipe.began)
                pipe.began = LONG_AGO
            elif kind == TRAIL_END:
                pipe.not_before = taken(op)
            queue.append(clock)
            pipe.free = clock
            if kind in _OCCUPYING:
                if op.shape:
                    free = time_at(new(op, clock, leads_of(clock, op.shape.fewest_cycles, variables)))
                    lands = plus(free, op.latency, op.pipe)
                    if last := landed.get(port_of(op)):
                        lands = later(lands, time_at(last))
                    landed[port_of(op)] = new(op, None, leads_of(lands, 0.0, variables))
                    ready = time_at(landed[port_of(op)])
                else:
                    free = plus(clock, op.occupancy, op.pipe)
                    ready = plus(free, op.latency, op.pipe)
                if pipe.not_before.terms:
                    free, ready = later(free, plus(pipe.not_before, -op.latency, SYNC)), later(ready, pipe.not_before)
                spans.append(Span(op, clock, ready, pipe.drained))
                pipe.free, pipe.drained = free, later(ready, pipe.drained)
                pipe.began, pipe.not_before = clock, LONG_AGO

        for number, pipe in pipes.items():
            pipe.starts = tuple(queues[number])
        sets = {flag: tuple(each) for flag, each in flags.items()}
        state, named, key = settle(State(scalar, pipes, sets, landed, list(variables), before.chunks + 1), before)
        made = [*list(variables)[len(before.variables) :], *named]
        after = self._states.setdefault(key, state)
        return Transition(before, after, made, state.variables, spans, fired, scalar_busy)
