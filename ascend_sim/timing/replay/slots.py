"""The values that one core's variables take in a run."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from msgspec import Struct

from ascend_sim.timing.memory import Memory
from ascend_sim.timing.records import FOREVER
from ascend_sim.timing.replay.scripts import Definition, Script

UNKNOWN = FOREVER
"""In a slot that has no value yet. Any formula that uses it gives the same."""


class Visit(Struct, gc=False):
    """A job as one core ran it."""

    script: Script
    first_slot: int
    bases: tuple[int, ...]


class Slots:
    def __init__(self, compact: bool) -> None:
        """A list is quicker, and a `compact` array takes a quarter of the memory."""
        self._unknown = cast(list[float], array("d", [UNKNOWN]) if compact else [UNKNOWN])
        self.values = self._unknown * 0
        self.definitions: list[Definition] = []
        self.limits = bytearray()
        """At a transfer's first slot: what it is charged to."""
        self.senders: dict[int, tuple[int, int]] = {}
        """At a cross-core wait's slot: the number of the core whose set came last, and that set's slot."""
        self.visits: list[Visit] = []

    def add(self, definitions: list[Definition]) -> None:
        self.definitions += definitions
        self.values += self._unknown * len(definitions)
        self.limits += bytes(len(definitions))

    def landed(self, visit: Visit) -> list[float]:
        """When a job's last transfer through each of its ports landed."""
        return [self.values[visit.first_slot + slot + 1] for slot in visit.script.last_transfers.values()]

    def work_out(self, slot: int) -> tuple[float, int]:
        """The value of a slot's formula, and fill in those that it needs.

        If that is UNKNOWN, the second value is the first slot of a transfer or a cross-core wait that is yet to come.
        """
        values, definitions, needing = self.values, self.definitions, [slot]
        while True:
            current = needing[-1]
            time, missing = 0.0, 0
            for at, cycles in definitions[current].terms:
                value = values[current + at] + cycles
                if value != UNKNOWN:
                    if value > time:
                        time = value
                elif current + at > missing:  # the newest will be the last to be known
                    missing = current + at
            if missing:
                if not definitions[missing].computed:
                    return UNKNOWN, missing - 1 if definitions[missing].variable.is_landing else missing
                needing.append(missing)
            elif current == slot:
                return time, slot
            else:
                values[needing.pop()] = time

    def fill_in(self) -> None:
        """After the run: work out the named formulas that nothing asked for."""
        slot = 0
        with suppress(ValueError):
            while True:
                slot = self.values.index(UNKNOWN, slot)
                self.values[slot], _ = self.work_out(slot)


class Stretch(NamedTuple):
    """Consecutive visits of one core, and how much later than they were booked they stand in the whole run."""

    visits: range
    offset: float
    waits_after: float = 0.0
    """Cycles that the core then stands at a barrier while the others' waves are skipped."""


class Booked(NamedTuple):
    """What a replay leaves, and how the whole run is made of it. Without a skip they are the same."""

    cores: list[Slots]
    stretches: list[list[Stretch]]
    """Of each core, in order."""
    repeated: Sequence[tuple[float, float, float]]
    """The booked waves that stand in for others, in order: start, end, and how often each counts."""
    memory: Memory
    skipped: float
