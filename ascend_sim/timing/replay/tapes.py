"""Every op's interval in a replayed run, worked out from its formula for all repeats of its chunk at once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise, starmap
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.records import SCALAR
from ascend_sim.timing.replay.formulas import NEVER
from ascend_sim.timing.replay.scripts import Script
from ascend_sim.timing.replay.slots import Slots, Visit
from ascend_sim.timing.replay.transitions import Span, Transition
from ascend_sim.timing.timeline import Intervals, Tape

Cycles = NDArray[np.float64]
Indices = NDArray[np.intp]
REPEATS_AT_ONCE = 4096


class _Spans:
    """A transition's spans. Their formulas share few sets of terms, and each set is worked out once."""

    def __init__(self, transition: Transition, spans: list[Span], op_numbers: dict[Op, int]) -> None:
        self.op = np.array([op_numbers.setdefault(span.op, len(op_numbers)) for span in spans], dtype=np.intp)
        self.waits = np.array([span.op.waits for span in spans], dtype=bool)[:, None]
        formulas = [each for span in spans for each in (span.start, span.end, span.drained)]
        distinct = {id(each.terms): each.terms for each in formulas}
        rows = {key: row for row, key in enumerate(distinct)}
        self._rows = np.array([rows[id(each.terms)] for each in formulas], dtype=np.intp)
        self._offsets = np.array([each.offset for each in formulas])[:, None]
        place = {variable: index for index, variable in enumerate((*transition.before.variables, *transition.new))}
        widest = max([1, *map(len, distinct.values())])
        padded = [
            [(place[variable], cycles) for variable, cycles in terms] + [(0, NEVER)] * (widest - len(terms))
            for terms in distinct.values()
        ]
        variables, self._cycles = np.array(padded).reshape(-1, widest, 2).T
        self._variables = variables.astype(np.intp)

    def times(self, values: Cycles) -> tuple[Cycles, Cycles, Cycles]:
        """Start, end, and when the pipe was otherwise idle: a row for each span, from a row for each variable."""
        latest = (values[self._variables] + self._cycles[:, :, None]).max(axis=0)
        times = latest[self._rows] + self._offsets
        return times[0::3], times[1::3], np.maximum(times[0::3], times[2::3])


class _Repeats(NamedTuple):
    """Where a transition recurs in a script."""

    slots: Indices
    """A row for each repeat, and a column for each variable."""
    first_spans: Indices


class _Layout(NamedTuple):
    repeats: dict[Transition, _Repeats]
    spans: int
    scalar_busy: float


def _layout(script: Script, spans_of: Callable[[Transition], list[Span]]) -> _Layout:
    found: defaultdict[Transition, list[list[int]]] = defaultdict(list)
    spans, scalar_busy = 0, 0.0
    for transition, slots in script.transitions:
        found[transition].append([spans, *slots])
        spans += len(spans_of(transition))
        scalar_busy += transition.scalar_busy
    tables = {transition: np.array(rows) for transition, rows in found.items() if spans_of(transition)}
    return _Layout({each: _Repeats(table[:, 1:], table[:, 0]) for each, table in tables.items()}, spans, scalar_busy)


class _Batch(NamedTuple):
    """Repeats of one transition."""

    spans: _Spans
    visit: Indices
    first_span: Indices
    start: Cycles
    end: Cycles
    idle: Cycles


class Evaluator:
    """Holds the values of all cores in one array."""

    def __init__(self, cores: list[Slots]) -> None:
        self._cores = cores
        self._first_slots = np.cumsum([0, *(len(core.values) for core in cores)])
        self._values = np.empty(self._first_slots[-1])
        for core, first in zip(cores, self._first_slots):
            core.fill_in()
            self._values[first : first + len(core.values)] = core.values
        self._lay_out(attrgetter("spans"))

    @cached_property
    def of_sets(self) -> "Evaluator":
        """One whose intervals are the sets of flags."""
        evaluator = copy(self)
        evaluator._lay_out(attrgetter("sets"))
        return evaluator

    def _lay_out(self, spans_of: Callable[[Transition], list[Span]]) -> None:
        scripts = {each.script: None for core in self._cores for each in core.visits}
        self._layouts = {script: _layout(script, spans_of) for script in scripts}
        op_numbers: dict[Op, int] = {}
        transitions = {each: None for layout in self._layouts.values() for each in layout.repeats}
        self._spans = {each: _Spans(each, spans_of(each), op_numbers) for each in transitions}
        self._ops = list(op_numbers)

    def _batches(self, visits: list[Visit], core_of: Indices) -> Iterator[_Batch]:
        numbers: defaultdict[Script, list[int]] = defaultdict(list)
        for number, visit in enumerate(visits):
            numbers[visit.script].append(number)
        first_slots = np.array([visit.first_slot for visit in visits], dtype=np.intp) + self._first_slots[core_of]
        places: defaultdict[Transition, list[tuple[Indices, _Repeats]]] = defaultdict(list)
        for script, of_script in numbers.items():
            for transition, repeats in self._layouts[script].repeats.items():
                places[transition].append((np.array(of_script), repeats))
        for transition, found in places.items():
            visit_of = np.concatenate([np.repeat(some, len(repeats.slots)) for some, repeats in found])
            firsts = np.cumsum([0, *(len(repeats.slots) for _, repeats in found)])
            row = np.concatenate(
                [np.tile(np.arange(firsts[i], firsts[i + 1]), len(each[0])) for i, each in enumerate(found)]
            )
            slots, first_spans = map(np.concatenate, zip(*(repeats for _, repeats in found)))
            spans = self._spans[transition]
            for at in range(0, len(visit_of), REPEATS_AT_ONCE):
                some, rows = visit_of[at : at + REPEATS_AT_ONCE], row[at : at + REPEATS_AT_ONCE]
                values = self._values[slots[rows].T + first_slots[some]]
                yield _Batch(spans, some, first_spans[rows], *spans.times(values))

    def totals(self, plays: list[list[int]]) -> list[tuple[list[float], dict[Op, float]]]:
        """Each core's busy cycles by pipe and cycles by op, given how often each of its visits counts."""
        visits = [visit for core in self._cores for visit in core.visits]
        core_of = np.repeat(np.arange(len(plays)), [len(each) for each in plays])
        weights = np.concatenate(plays)
        cycles = np.zeros((len(self._ops), len(plays)))
        for batch in self._batches(visits, core_of):
            cores = core_of[batch.visit]
            edges = np.flatnonzero(np.diff(cores, prepend=-1))
            sums = np.add.reduceat(np.maximum(batch.end - batch.idle, 0.0) * weights[batch.visit], edges, axis=1)
            np.add.at(cycles, (batch.spans.op[:, None], cores[edges]), sums)
        totals = []
        for core, counts, column in zip(self._cores, plays, cycles.T):
            busy, spent = [0.0] * len(Pipe), {}
            for number in np.flatnonzero(column).tolist():
                spent[op := self._ops[number]] = float(column[number])
                if not op.waits:
                    busy[op.pipe] += spent[op]
            busy[SCALAR] = sum(self._layouts[each.script].scalar_busy * n for each, n in zip(core.visits, counts))
            totals.append((busy, spent))
        return totals

    def intervals(self, core: int, tapes: list[list[Visit]]) -> list[Intervals]:
        """Of each list of visits. Short ones are far quicker together than each by itself."""
        visits = [visit for tape in tapes for visit in tape]
        firsts = np.cumsum([0, *(self._layouts[visit.script].spans for visit in visits)])
        op, start, end = np.empty(firsts[-1], dtype=np.intp), np.empty(firsts[-1]), np.empty(firsts[-1])
        shown = np.empty(firsts[-1], dtype=bool)
        for batch in self._batches(visits, np.full(len(visits), core)):
            spans = batch.spans
            places = firsts[batch.visit] + batch.first_span + np.arange(len(spans.op))[:, None]
            op[places], start[places] = spans.op[:, None], np.where(spans.waits, batch.idle, batch.start)
            end[places], shown[places] = batch.end, ~spans.waits | (batch.end > batch.idle)
        parts = starmap(slice, pairwise(firsts[np.cumsum([0, *map(len, tapes)])]))
        return [Intervals(self._ops, op[part], start[part], end[part]).where(shown[part]) for part in parts]


class ReplayedTape(Tape):
    def __init__(self, evaluator: Evaluator, core: int, visits: list[Visit], keep: bool) -> None:
        """`keep` its intervals if it is played many times; a long run's would not all fit in memory."""
        self._evaluator, self._core, self._visits, self._keep = evaluator, core, visits, keep

    def intervals(self) -> Intervals:
        return self._kept if self._keep else self.read([self])[0]

    def sets(self) -> Intervals:
        return self.read([self], sets=True)[0]

    @classmethod
    def read(cls, tapes: Sequence[Self], sets: bool = False) -> list[Intervals]:
        evaluator = tapes[0]._evaluator.of_sets if sets else tapes[0]._evaluator
        return evaluator.intervals(tapes[0]._core, [tape._visits for tape in tapes])

    @cached_property
    def _kept(self) -> Intervals:
        return self.read([self])[0]
