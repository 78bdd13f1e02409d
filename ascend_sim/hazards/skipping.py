"""A piece that starts from a snapshot that it has started from before does what it did then, so it is not run again."""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.units import CoreKind
from ascend_sim.hazards.checker import NO_BASES, Checker
from ascend_sim.hazards.clocks import Clock, Ticks
from ascend_sim.hazards.pieces import Listing, Piece
from ascend_sim.hazards.report import Fault
from ascend_sim.hazards.screen import HotSteps
from ascend_sim.hazards.snapshots import COLUMNS, Snapshot, TickValues, level, put_back, take
from ascend_sim.isa.hang import Cursor
from ascend_sim.isa.program import Bases, CoreStream, Program, StraightRun

ALLOWANCE = 20_000
"""How far snapshots may cost more than they save, counted in instructions stepped."""
_SHARE_OF_STEPPING = 1 / 32
"""That allowance grows with each instruction that is stepped, so that a late loop is still found."""
_SNAPSHOT_COST = 40
"""Besides one for each thing in it."""


@dataclass(eq=False, slots=True)
class _Known:
    """A snapshot that has been seen, and what pieces have done from it."""

    snapshot: Snapshot
    cost: int
    leaps: "dict[int, _Leap]" = field(default_factory=dict)
    """By the piece's form."""


@dataclass(slots=True)
class _Shift:
    """Later ticks from earlier ones: each is one of those, or so many past its pipe's own."""

    sources: NDArray[np.intp]
    gains: Ticks

    @staticmethod
    def between(before: Ticks, after: Ticks) -> "_Shift":
        sources = np.searchsorted(before, after, "right") - 1
        return _Shift(sources, after - before[sources])


@dataclass(slots=True)
class _Leap:
    end: _Known
    ticks: _Shift
    in_global: _Shift
    """A row for each of the piece's `in_global`: its clock, then its tick."""
    faults: Counter[Fault]


class Skipper:
    """Gives the walk what it has to step, and takes care of the rest."""

    def __init__(
        self, program: Program, checker: Checker, listings: dict[CoreStream, Listing], hot: dict[CoreStream, HotSteps]
    ) -> None:
        self._checker = checker
        self._listings = listings
        self._hot = hot
        self._known: dict[Snapshot, _Known] = {}
        self._uses = Counter(piece.form for listing in listings.values() for piece, _ in listing)
        self._allowance: dict[CoreKind, float] = defaultdict(lambda: ALLOWANCE)
        self._visited = {
            program.holder(stream, owner)
            for stream, listing in listings.items()
            for owners in {piece.owners for piece, _ in listing}
            for owner in owners or ()
        }
        """The streams whose buffers other cores touch."""

    def runs(self, cursor: Cursor) -> Iterator[StraightRun]:
        stream, kind, hot = cursor.stream, cursor.stream.core.kind, self._hot[cursor.stream]
        may_skip = stream not in self._visited and not self._checker.gemv
        state: tuple[_Known, TickValues] | None = None
        skipped: Counter[Piece] = Counter()
        for turn, (piece, bases) in enumerate(self._listings[stream]):
            steps, length = hot.get(turn, []), len(piece.instructions)
            skippable = may_skip and piece.owners is None and not cursor.held
            if skippable and state is None and self._is_worth_a_look(stream, turn):
                state = self._take(stream)
            if state and skippable and (leap := state[0].leaps.get(piece.form)):
                if steps:
                    self._replay_global(stream, piece, steps, bases, leap.in_global, state[1])
                for fault, times in leap.faults.items():
                    fault.counts[stream.core] += times
                values = state[1]
                values.ticks = values.ticks[leap.ticks.sources] + leap.ticks.gains
                state = leap.end, values
                skipped[piece] += 1
                self._allowance[kind] += length - 1
                continue
            if state and skipped:
                self._catch_up(cursor, *state, skipped)
            self._allowance[kind] += length * _SHARE_OF_STEPPING
            if state and skippable and self._uses[piece.form] > 1 and self._allowance[kind] > 0:
                state = yield from self._learn(stream, piece, _with_bases(piece, steps, bases), *state)
            else:
                state = None
                yield from _with_bases(piece, steps, bases)
        if state and skipped:
            self._catch_up(cursor, *state, skipped)

    def _is_worth_a_look(self, stream: CoreStream, turn: int) -> bool:
        """Whether enough code lies ahead, before the next that has to be stepped, to pay for a snapshot."""
        if self._allowance[stream.core.kind] <= 0:
            return False
        length = 0
        for piece, _ in self._listings[stream][turn : turn + _SNAPSHOT_COST]:
            if piece.owners is not None or self._uses[piece.form] < 2:
                return length > 2 * _SNAPSHOT_COST
            length += len(piece.instructions)
        return length >= _SNAPSHOT_COST

    def _take(self, stream: CoreStream) -> tuple[_Known, TickValues] | None:
        if (taken := take(self._checker, stream)) is None:
            self._allowance[stream.core.kind] -= _SNAPSHOT_COST
            return None
        snapshot, values = taken
        known = self._known.setdefault(snapshot, _Known(snapshot, _SNAPSHOT_COST + snapshot.size))
        self._allowance[stream.core.kind] -= known.cost
        return known, values

    def _learn(
        self, stream: CoreStream, piece: Piece, runs: Iterator[StraightRun], start: _Known, before: TickValues
    ) -> Generator[StraightRun, None, tuple[_Known, TickValues] | None]:
        """Step the piece, and remember what it did. No other stream runs meanwhile, unless this one hangs."""
        checker, holds = self._checker, self._checker.clocks.holds
        trail: list[tuple[int, Clock]] = []
        faults: Counter[Fault] = Counter()
        checker.trail, checker.tally.log = trail, faults
        yield from runs
        checker.trail = checker.tally.log = None
        if checker.clocks.holds != holds or (state := self._take(stream)) is None:
            return None
        rows = np.array([(*clock.own, level(clock), tick) for tick, clock in trail], np.int64).reshape(
            -1, len(COLUMNS) + 1
        )
        rows[:, :-1] += COLUMNS
        rows[:, -1] += COLUMNS[[step.instruction.pipe for step in piece.in_global]]
        end, after = state
        shifts = _Shift.between(before.ticks, after.ticks), _Shift.between(before.ticks, rows)
        start.leaps[piece.form] = _Leap(end, *shifts, faults)
        return state

    def _replay_global(
        self, stream: CoreStream, piece: Piece, steps: list[int], bases: Bases, shift: _Shift, values: TickValues
    ) -> None:
        lanes = self._checker.clocks.lanes[stream]
        rows = (values.ticks[shift.sources[steps]] + shift.gains[steps]) % COLUMNS[1]
        for step, (*clock, tick) in zip(steps, rows.tolist()):
            _, instruction, views = piece.in_global[step]
            lane = lanes[instruction.pipe]
            lane.tick, lane.clock = tick, values.clock(clock)
            self._checker.touch_global(lane, instruction, views, bases)

    def _catch_up(self, cursor: Cursor, known: _Known, values: TickValues, skipped: Counter[Piece]) -> None:
        """Bring the checker and the walk to the end of the pieces that were skipped."""
        put_back(self._checker, cursor.stream, known.snapshot, values)
        self._allowance[cursor.stream.core.kind] -= known.cost
        for piece, times in skipped.items():
            for done, each in ((cursor.sets, piece.flags.sets), (cursor.waits, piece.flags.waits)):
                for flag, count in each.items():
                    done[flag] = done.get(flag, 0) + times * count
        skipped.clear()


def _with_bases(piece: Piece, steps: list[int], bases: Bases) -> Iterator[StraightRun]:
    """The piece, with only its hot instructions shown in global memory."""
    start = 0
    for step in steps:
        place = piece.in_global[step].place
        yield piece.instructions[start:place], NO_BASES
        yield piece.instructions[place : place + 1], bases
        start = place + 1
    yield piece.instructions[start:] if start else piece.instructions, NO_BASES
