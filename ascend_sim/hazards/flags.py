"""Flags that are set twice, left set, or counted past their limit."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator

from ascend_sim.hardware.units import CROSS_CORE_IDS, Pipe
from ascend_sim.hazards.clocks import PipeLane
from ascend_sim.hazards.pieces import Piece
from ascend_sim.hazards.report import Tally, site
from ascend_sim.isa.instructions import CrossSet, Flag, FlagKind, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.location import Where, place, without_callers
from ascend_sim.isa.program import Channel, CoreStream, straight_runs

COUNTER_LIMIT = 15
"""Ids from CROSS_CORE_IDS on stand for Matmul's messages, which have no such counter."""


def check_pairing(stream: CoreStream, pieces: Iterable[Piece] | None, tally: Tally, hung: bool) -> None:
    """Pair sets with waits in program order. Given the stream's `pieces`, it reads only those that may have a fault.

    A set that follows its flag's last wait there is accepted even if its pipe could run ahead of the waiting one:
    the vendor's own queues reuse an id in just that way.
    """
    balance: dict[Flag, int] = defaultdict(int)
    latest: dict[Flag, SetFlag] = {}
    twice: set[Flag] = set()

    def doubtful(pieces: Iterable[Piece]) -> Iterator[list[Instruction]]:
        for piece in pieces:
            if any(balance[flag] + peak > 0 for flag, peak in piece.flags.peaks.items()):
                yield piece.instructions
                continue
            for flag, gain in piece.flags.gains.items():
                balance[flag] += gain
            latest.update(piece.flags.last_sets)

    for run in (run for run, _ in straight_runs(stream.nodes)) if pieces is None else doubtful(pieces):
        for instruction in run:
            if type(instruction) is WaitFlag:
                balance[instruction.flag] -= 1
            elif type(instruction) is SetFlag:
                flag = instruction.flag
                if flag.kind is FlagKind.EVENT and balance[flag] > 0:
                    twice.add(flag)
                    _set_twice(stream, instruction, latest[flag].where, tally)
                balance[flag] += 1
                latest[flag] = instruction
    for flag, last in latest.items():
        if balance[flag] > 0 and flag not in twice and not hung:
            _left_set(stream, last, tally)


def _set_twice(stream: CoreStream, second: SetFlag, first: Where, tally: Tally) -> None:
    def explain() -> tuple[Where, str]:
        return second.where, (
            f"{second.flag} of {stream.core} is set again with no wait since its set at {place(first)}; the flag is one"
            " bit, so this is undefined and can hang: wait for each set, or give each buffer its own id"
        )

    key = second.flag.source, second.flag.target, without_callers(second.where)
    tally.add("flag_set_twice", key, stream.core, explain)


def _left_set(stream: CoreStream, last: SetFlag, tally: Tally) -> None:
    flag, core = last.flag, stream.core
    if flag.kind is FlagKind.EVENT:
        code = "flag_left_set"
        message = f"{flag} of {core} is still set at the end, and leaks into the next kernel; wait for it before then"
    elif flag.kind is FlagKind.UNIT and flag.source is Pipe.CUBE:
        code = "unit_flag"
        message = (
            f"the {flag.label} of {core} is still set at the end, so a later Mmad hangs; read all that the Mmad wrote"
            " with Fixpipe and unit_flag=3"
        )
    else:
        return
    tally.add(code, (flag.source, flag.target, without_callers(last.where)), core, lambda: (last.where, message))


class Counters:
    """A cross-core counter can be as high as the sets so far, less the waits known to have come first."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._highest: dict[Channel, int] = defaultdict(int)
        self._last_sets: dict[Channel, CrossSet] = {}
        self._waits: dict[Channel, deque[tuple[PipeLane, int]]] = defaultdict(deque)

    def waited(self, lane: PipeLane, channels: list[Channel]) -> None:
        wait = lane, lane.tick
        for channel in channels:
            self._waits[channel].append(wait)

    def sent(self, lane: PipeLane, instruction: CrossSet, channels: list[Channel]) -> None:
        full = None
        for channel in channels:
            waits, self._last_sets[channel] = self._waits[channel], instruction
            self._highest[channel] += 1
            while self._highest[channel] > COUNTER_LIMIT and waits and lane.follows(*waits[0]):
                waits.popleft()
                self._highest[channel] -= 1
            if self._highest[channel] > COUNTER_LIMIT:
                _, full, _ = channel
        if full is None or instruction.flag.id >= CROSS_CORE_IDS:
            return

        def explain() -> tuple[Where, str]:
            here = site(lane, lane.tick)
            return here.where, (
                f"{lane.stream.core} can set {instruction.flag} {COUNTER_LIMIT + 1} times before {full} has waited for"
                f" any of them, at {here}, and the counter holds {COUNTER_LIMIT}; have {full} answer on a second flag,"
                " and wait for that"
            )

        self._tally.add("flag_overflow", without_callers(instruction.where), lane.stream.core, explain)

    def check_end(self) -> None:
        for channel, last in self._last_sets.items():
            if (left := self._highest[channel] - len(self._waits[channel])) and last.flag.id < CROSS_CORE_IDS:
                self._left_set(channel, last, left)

    def _left_set(self, channel: Channel, last: CrossSet, left: int) -> None:
        sender, receiver, _ = channel
        message = (
            f"{receiver} does not wait for the last {left if left > 1 else 'one'} of the sets of {last.flag} by"
            f" {sender}, and what that does to the next kernel is undefined; wait for each set, or leave these out"
        )
        self._tally.add("flag_left_set", without_callers(last.where), sender, lambda: (last.where, message), "warning")
