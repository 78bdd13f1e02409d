"""All that the checker knows of one stream's pipes and local buffers, as a value.

No check looks at the size of a tick, only at which of two is the later. So a snapshot holds each tick's *rank* among
those of its pipe, and the rounds of a loop soon give equal snapshots, on whichever core they run.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.hazards.checker import Checker
from ascend_sim.hazards.clocks import Clock, Ticks
from ascend_sim.hazards.pieces import local_form
from ascend_sim.hazards.regions import Access, RegionKey
from ascend_sim.hazards.unwritten import PackedMarks
from ascend_sim.isa.instructions import Flag, Instruction, Mmad
from ascend_sim.isa.program import CoreStream

COLUMNS = np.arange(len(Pipe) + 1, dtype=np.int64) << 56
"""Added to a clock's row, so that one sorted array holds the ticks of all pipes. The last column is `level`."""


def level(clock: Clock) -> int:
    """How much a clock has heard from other cores. It tells apart any two of which one includes the other."""
    return 0 if clock.others is None else int(clock.others.sum())


class _Touch(NamedTuple):
    space: Space
    region: RegionKey
    writes: bool


class Snapshot(NamedTuple):
    buffers: frozenset[tuple[Space, frozenset[RegionKey], PackedMarks]]
    flags: tuple[Flag, ...]
    """One for each set that has not been waited for."""
    accesses: tuple[tuple[Instruction, frozenset[_Touch]], ...]
    """Those that are still the latest in some region, the oldest first."""
    ranks: bytes
    """Rows: the pipes' own ticks, then a clock for each pipe, for each flag and for each access."""

    @property
    def size(self) -> int:
        return len(Pipe) + len(self.flags) + len(self.accesses) + sum(len(keys) for _, keys, _ in self.buffers)


@dataclass(slots=True)
class TickValues:
    """What the ranks of a snapshot stand for."""

    ticks: Ticks
    """By rank, with COLUMNS added."""
    heard: dict[int, Ticks | None]
    """`Clock.others`, by level."""

    def clock(self, row: list[int]) -> Clock:
        return Clock(tuple(row[:-1]), self.heard[row[-1]])


def take(checker: Checker, stream: CoreStream) -> tuple[Snapshot, TickValues] | None:
    """None if two pipes have each heard something from other cores that the other has not."""
    lanes, flags = checker.clocks.lanes[stream], checker.clocks.flags[stream]
    raised = [(flag, clock) for flag in sorted(filter(flags.get, flags), key=astuple) for clock in flags[flag]]
    clocks = [*(lane.clock for lane in lanes), *(clock for _, clock in raised)]
    levels = [level(clock) for clock in clocks]
    heard = {0: None} | {each: clock.others for each, clock in zip(levels, clocks)}
    told = sorted({id(each.others): each.others for each in clocks if each.others is not None}.values(), key=np.sum)
    if any((less > more).any() for less, more in pairwise(told)):
        return None
    accesses: dict[int, Access] = {}
    touches: dict[int, list[_Touch]] = defaultdict(list)
    buffers = checker.regions.buffers[stream]
    for space, memory in buffers.items():
        for key, region in memory.regions.items():
            for writes, latest in ((False, region.reads), (True, region.writes)):
                for access in latest.values():
                    accesses[access.order] = access
                    touches[access.order].append(_Touch(space, key, writes))
    oldest_first = [accesses[order] for order in sorted(accesses)]
    rows = [(*(lane.tick for lane in lanes), 0), *((*clock.own, each) for clock, each in zip(clocks, levels))]
    rows += [(*each.clock.through(each.lane.pipe, each.tick).own, 0) for each in oldest_first]
    ticks, ranks = np.unique((np.array(rows) + COLUMNS).ravel(), return_inverse=True)
    snapshot = Snapshot(
        frozenset((space, frozenset(each.regions), checker.unwritten.packed(each)) for space, each in buffers.items()),
        tuple([flag for flag, _ in raised]),
        tuple([(local_form(each.instruction), frozenset(touches[each.order])) for each in oldest_first]),
        ranks.astype(np.int32).tobytes(),
    )
    return snapshot, TickValues(ticks, heard)


def put_back(checker: Checker, stream: CoreStream, snapshot: Snapshot, values: TickValues) -> None:
    """Bring the stream forward to a snapshot."""
    ranks = np.frombuffer(snapshot.ranks, np.int32).reshape(-1, len(COLUMNS))
    ticks, *rows = (values.ticks[ranks] - COLUMNS).tolist()
    lanes, flags, clocks = checker.clocks.lanes[stream], checker.clocks.flags[stream], map(values.clock, rows)
    for lane, tick, clock in zip(lanes, ticks, clocks):
        lane.tick, lane.clock, lane.issuer = tick, clock, None
    flags.clear()
    for flag, clock in zip(snapshot.flags, clocks):
        flags.setdefault(flag, deque()).append(clock)
    for space, keys, marks in snapshot.buffers:
        memory = checker.regions.buffer(stream, space)
        if gone := {region for key, region in memory.regions.items() if key not in keys}:
            memory.forget(gone)
        for region in map(memory.region, keys):
            region.reads, region.writes = {}, {}
        checker.unwritten.unpack(memory, marks)
    buffers = checker.regions.buffers[stream]
    for order, ((instruction, touches), clock) in enumerate(zip(snapshot.accesses, clocks), -len(snapshot.accesses)):
        lane = lanes[instruction.pipe]
        access = Access(lane, clock.own[lane.pipe], instruction, order, clock)
        for space, key, writes in touches:
            region = buffers[space].regions[key]
            (region.writes if writes else region.reads)[lane] = access
        if type(instruction) is Mmad:
            checker.races.last_mmad[lane] = access
