"""The small stores to global memory that a preview has carried out, and what lay under them.

Any of them may be a signal. A core is shown one only once it has waited for it, so that a loop that polls for it is
seen to wait, whichever of the two cores was recorded first.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import CoreStream
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.memories import GlobalMemory

LARGEST_STORE_BYTES = 2048
LARGEST_POLL_BYTES = 64 * 1024
"""From its first byte to its last."""
_PAGE_BYTES = 512

Seen = dict[CoreStream, int]
"""For each stream, the number of its last store that a core has waited for. Never changed in place."""


class StreamPlace(NamedTuple):
    """Just after an instruction of a stream."""

    node: int
    inside: int
    """Instructions of that node, unrolled, up to and including this one."""
    pipe: Pipe
    where: Where


@dataclass(eq=False, slots=True)
class SmallStore:
    stream: CoreStream
    number: int
    """Counts all cores' stores, in the order in which they were carried out."""
    start: int
    end: int
    before: Array
    atomic: bool
    seen: Seen
    """What its core had seen by then."""
    lands: StreamPlace | None
    """None while it lies in Scalar's cache."""


def raw_bytes(size_bytes: int) -> View:
    """A run of global memory."""
    return View(Space.GM, 0, UINT8, 1, size_bytes, size_bytes)


def joined(first: Seen, second: Seen) -> Seen:
    """All that either has seen."""
    newer = {stream: number for stream, number in second.items() if number > first.get(stream, 0)}
    return first | newer if newer else first


def _pages(start: int, end: int) -> range:
    return range(start // _PAGE_BYTES, (end - 1) // _PAGE_BYTES + 1)


class SmallStores:
    def __init__(self, memory: GlobalMemory) -> None:
        self._memory = memory
        self._pages: defaultdict[int, dict[CoreStream, list[SmallStore]]] = defaultdict(dict)
        self.count = 0

    def note(
        self, stream: CoreStream, view: View, address: int, atomic: bool, seen: Seen, lands: StreamPlace | None
    ) -> list[SmallStore]:
        """Of a store that is about to be carried out. It gives one for each run of bytes."""
        self.count += 1
        stores = []
        for start, end in view.runs():
            start, end = address + start, address + end
            before = self._memory.codes(raw_bytes(end - start), start)[0]
            stores.append(store := SmallStore(stream, self.count, start, end, before, atomic, seen, lands))
            for page in _pages(start, end):
                self._pages[page].setdefault(stream, []).append(store)
        return stores

    def unseen(self, reader: CoreStream, seen: Seen, view: View, address: int) -> list[SmallStore]:
        """Other cores' stores into `view` that the reader has not waited for, the oldest first."""
        if not self.count or (span := view.span_bytes) > LARGEST_POLL_BYTES:
            return []
        near = {
            store
            for stream, stores in self._near(address, address + span)
            if stream is not reader and stores[-1].number > (last := seen.get(stream, 0))
            for store in takewhile(lambda each: each.number > last, reversed(stores))
            if store.start < address + span and address < store.end
        }
        runs = [(address + start, address + end) for start, end in view.runs()] if near else []
        hit = [store for store in near if any(store.start < end and start < store.end for start, end in runs)]
        return sorted(hit, key=lambda store: (store.number, store.start))

    def without(self, hidden: list[SmallStore]) -> Iterator[tuple[int, Array, Array]]:
        """For each stretch that they cover: its address, its bytes now, and its bytes had they not happened."""
        oldest, left_out = hidden[0].number, set(hidden)
        for start, end in {(store.start, store.end) for store in hidden}:
            now = self._memory.codes(raw_bytes(end - start), start)
            earlier, settled = now.copy(), np.zeros(end - start, bool)
            later = {
                store
                for _, stores in self._near(start, end)
                for store in takewhile(lambda each: each.number >= oldest, reversed(stores))
                if store.start < end and start < store.end
            }
            for store in sorted(later, key=lambda each: -each.number):
                first, last = max(start, store.start), min(end, store.end)
                part = slice(first - start, last - start)
                if store in left_out:
                    before = store.before[first - store.start : last - store.start]
                    earlier[0, part] = np.where(settled[part], earlier[0, part], before)
                elif not store.atomic:
                    settled[part] = True
            yield start, now, earlier

    def _near(self, start: int, end: int) -> list[tuple[CoreStream, list[SmallStore]]]:
        return [each for page in _pages(start, end) if page in self._pages for each in self._pages[page].items()]
