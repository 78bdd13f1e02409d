"""What a replayed core wrote down, and its busy times, intervals and critical path read back from that."""

from collections import Counter
from collections.abc import Iterator
from operator import itemgetter

from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.memo import ARRIVAL_SLOT, Outcome
from ascend_sim.timing.records import LIMITS, SYNC, Stamp
from ascend_sim.timing.segments import Passage
from ascend_sim.timing.timeline import CoreRun, Tape

MTE2 = int(Pipe.MTE2)
Lap = tuple[Passage, float, int]
"""A segment as it ran: its passage, when it started, and what its reads are charged to."""


class LapLog:
    def __init__(self) -> None:
        self.laps: list[Lap] = []
        self.awaited: dict[int, tuple[Op, float, Stamp]] = {}
        """By lap: the cross-core wait that opened it, since when, and the set that ended it."""
        self.stalls: dict[int, float] = {}
        """By lap: memory's lateness beyond the slowest level, by which the whole core was shifted."""
        self.written: tuple[float, int] = 0.0, SYNC
        """When the last write landed, and what held it up."""
        self.end = 0.0

    @property
    def finish(self) -> float:
        return max(self.end, self.written[0])

    def _tapes(self) -> Iterator[tuple[Tape, float]]:
        for index, (passage, clock, limit) in enumerate(self.laps):
            if index in self.awaited:
                op, since, _ = self.awaited[index]
                if clock > since:
                    yield Tape([(SYNC, 0.0, clock - since, None, op)]), since
            if stall := self.stalls.get(index):
                records = (record for outcome, _ in passage.parts for record in outcome.tape.records)
                read = next(record[4] for record in records if record[0] == MTE2)
                yield Tape([(limit, 0.0, stall, None, read)]), clock + passage.read_start - stall
            for outcome, offset in passage.parts:
                yield outcome.tape, clock + offset

    def close(self) -> CoreRun:
        # The logs point at each other through their sets, and a result must not hold a cycle.
        self.awaited = {index: (op, since, (time, None)) for index, (op, since, (time, _)) in self.awaited.items()}
        outcomes: Counter[Outcome] = Counter()
        for passage, times in Counter(map(itemgetter(0), self.laps)).items():
            for outcome, _ in passage.parts:
                outcomes[outcome] += times
        columns = zip(*([times * cycles for cycles in outcome.busy] for outcome, times in outcomes.items()))
        *busy, trailing = (sum(column, 0.0) for column in columns)
        busy[MTE2] += sum(self.stalls.values())
        return CoreRun(self.finish, busy, trailing, self._tapes)


def critical_path(log: LapLog) -> list[float]:
    """Walk back from the last core to finish, lap by lap, changing core at each cross-core wait on the way."""
    shares, total = [0.0] * len(LIMITS), log.finish
    shares[log.written[1]] += total - log.end
    index, part, slot = len(log.laps) - 1, -1, log.laps[-1][0].state.last_slot
    visits: Counter[tuple[Passage, int, int, int]] = Counter()
    while index >= 0:
        passage, _, limit = log.laps[index]
        visits[passage, part, slot, limit] += 1
        shares[limit] += log.stalls.get(index, 0.0)
        slot = passage.path(part, slot)[1]
        awaited = log.awaited.get(index)
        # A core that had drained before the flag came starts afresh from it.
        if awaited and (slot == ARRIVAL_SLOT or log.laps[index - 1][0].state.horizon < awaited[2][0] - awaited[1]):
            log, index, part, slot = awaited[2][1]
        else:
            index, part, slot = index - 1, -1, max(slot, 0)
    for (passage, part, slot, limit), times in visits.items():
        for charged, cycles in enumerate(passage.path(part, slot)[0]):
            shares[limit if charged == MTE2 else charged] += times * cycles
    # What is left is the rounding of cross-core arrivals, and writes that landed late.
    shares[SYNC] = max(0.0, total - sum(shares) + shares[SYNC])
    return shares
