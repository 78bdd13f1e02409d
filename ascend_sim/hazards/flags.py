"""Flags that are set twice, left set, counted past their limit, or cover the wrong part of L0C."""

from collections import defaultdict, deque

from ascend_sim.hardware.units import FRACTAL_BYTES, Pipe, Space
from ascend_sim.hazards.clocks import Lane
from ascend_sim.hazards.regions import Region
from ascend_sim.hazards.report import Tally, place, site
from ascend_sim.isa.instructions import CrossSet, Flag, FlagKind, SetFlag, WaitFlag, Where
from ascend_sim.isa.program import Channel, Stream, straight_runs

COUNTER_LIMIT = 15
COUNTER_IDS = 16
"""Higher ids stand for Matmul's messages, which have no such counter."""
L0C_FRACTAL_BYTES = 2 * FRACTAL_BYTES


def check_pairing(stream: Stream, tally: Tally, hung: bool) -> None:
    """Pair sets with waits in program order.

    A set that follows its flag's last wait there is accepted even if its pipe could run ahead of the waiting one:
    the vendor's own queues reuse an id in just that way.
    """
    balance: dict[Flag, int] = defaultdict(int)
    latest: dict[Flag, SetFlag] = {}
    twice: set[Flag] = set()
    for run, _ in straight_runs(stream.nodes):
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
    for flag, left in balance.items():
        if left > 0 and flag not in twice and not hung:
            _left_set(stream, latest[flag], tally)


def _set_twice(stream: Stream, second: SetFlag, first: Where, tally: Tally) -> None:
    def explain() -> tuple[Where, str]:
        return second.where, (
            f"{second.flag} of {stream.core} is set again with no wait since its set at {place(first)}; the flag is one"
            " bit, so this is undefined and can hang: wait for each set, or give each buffer its own id"
        )

    tally.add("flag_set_twice", (second.flag.source, second.flag.target, second.where), stream.core, explain)


def _left_set(stream: Stream, last: SetFlag, tally: Tally) -> None:
    flag, core = last.flag, stream.core
    if flag.kind is FlagKind.EVENT:
        code = "flag_left_set"
        message = f"{flag} of {core} is still set at the end, and leaks into the next kernel; wait for it before then"
    elif flag.kind is FlagKind.UNIT and flag.source is Pipe.CUBE:
        code = "unit_flag"
        message = f"the {flag.label} of {core} is still set at the end, so a later Mmad hangs; give Fixpipe unit_flag=3"
    else:
        return
    tally.add(code, (flag.source, flag.target, last.where), core, lambda: (last.where, message))


class Counters:
    """A cross-core counter can be as high as the sets so far, less the waits known to have come first."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._highest: dict[Channel, int] = defaultdict(int)
        self._waits: dict[Channel, deque[tuple[Lane, int]]] = defaultdict(deque)

    def waited(self, lane: Lane, channels: list[Channel]) -> None:
        wait = lane, lane.tick
        for channel in channels:
            self._waits[channel].append(wait)

    def sent(self, lane: Lane, instruction: CrossSet, channels: list[Channel]) -> None:
        full = None
        for channel in channels:
            waits = self._waits[channel]
            self._highest[channel] += 1
            while self._highest[channel] > COUNTER_LIMIT and waits and lane.follows(*waits[0]):
                waits.popleft()
                self._highest[channel] -= 1
            if self._highest[channel] > COUNTER_LIMIT:
                full = channel[1]
        if full is None or instruction.flag.id >= COUNTER_IDS:
            return

        def explain() -> tuple[Where, str]:
            here = site(lane, lane.tick)
            return here.where, (
                f"{lane.stream.core} can set {instruction.flag} {COUNTER_LIMIT + 1} times before {full} has waited for"
                f" any of them, at {here}, and the counter holds {COUNTER_LIMIT}; have {full} answer on a second flag,"
                " and wait for that"
            )

        self._tally.add("flag_overflow", instruction.where, lane.stream.core, explain)


def _fractals(region: Region) -> set[int]:
    address, size = region.address, L0C_FRACTAL_BYTES
    runs = zip(region.footprint.starts, region.footprint.ends)
    return {each for start, end in runs for each in range((address + start) // size, (address + end - 1) // size + 1)}


class UnitFlags:
    """Under the unit flag, Fixpipe has to read just the fractals that Mmad marked as full."""

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._last_result: dict[Stream, Region] = {}
        self._full: dict[tuple[Stream, int], deque[tuple[Region, Where]]] = defaultdict(deque)
        self._draining: dict[Stream, list[Region]] = {}

    def touched(self, lane: Lane, reads: list[Region], writes: list[Region]) -> None:
        if lane.pipe is Pipe.CUBE:
            self._last_result[lane.stream] = writes[0]
        elif lane.pipe is Pipe.FIXPIPE and lane.stream in self._draining:
            self._draining[lane.stream] += [region for region in reads if region.memory.space is Space.L0C]

    def waited(self, lane: Lane) -> None:
        if lane.pipe is Pipe.FIXPIPE:
            self._draining[lane.stream] = []

    def set(self, lane: Lane, instruction: SetFlag) -> None:
        stream, full = lane.stream, self._full[lane.stream, instruction.flag.id]
        if lane.pipe is Pipe.CUBE:
            full.append((self._last_result[stream], instruction.where))
            return
        drained = self._draining.pop(stream, None)
        if not full or not drained or instruction.flag.source is Pipe.CUBE:
            return
        result, mmad = full.popleft()
        filled, emptied = _fractals(result), {each for region in drained for each in _fractals(region)}
        if filled != emptied:
            outcome = "Fixpipe waits forever for the rest" if emptied - filled else "a later Mmad hangs on the rest"
            message = (
                f"the Mmad at {place(mmad)} marks {len(filled)} fractals of L0C on {stream.core} as full, and this"
                f" Fixpipe reads {len(emptied)}, {len(filled & emptied)} of them the same; {outcome}."
                " Give both the same m and n"
            )
            self._tally.add("unit_flag", (mmad, instruction.where), stream.core, lambda: (instruction.where, message))
