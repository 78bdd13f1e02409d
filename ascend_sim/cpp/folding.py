"""Cutting a block's log into stretches, so that each distinct one is recorded once, as a body."""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ascend_sim.cpp.arguments import Place
from ascend_sim.cpp.context import ADDRESS_BYTES, SYMBOL_BYTES, places_at
from ascend_sim.cpp.rows import Row, RowTable
from ascend_sim.isa.program import Call
from ascend_sim.lang.loops import recorded_once
from ascend_sim.lang.recorder import active
from ascend_sim.numerics.formats import Array

SHORTEST, CUT_AT_STORE, LONGEST = 24, 256, 16_384
"""In calls. The first store after so many ends a stretch, so that each tile starts a new one."""
MAX_PATTERNS = 8
"""If one list of calls has more patterns of addresses than this, each of its addresses gets a base of its own."""

MakeCall = Callable[[Row, Iterator[Place]], object]


class _Bases(NamedTuple):
    """Which of a stretch's addresses count from the same base: those that one line has in one allocation."""

    numbers: list[int]
    """For each address."""
    firsts: Array
    """For each base, the address that it takes, by its index."""
    counted_from: Array
    """For each address, that of its base."""
    patterns: dict[bytes, int]


def _bases(owners: list[Hashable]) -> _Bases:
    numbers: dict[Hashable, int] = {}
    of_each = [numbers.setdefault(owner, len(numbers) + 1) for owner in owners]
    _, firsts, inverse = np.unique(np.array(of_each, np.int64), return_index=True, return_inverse=True)
    return _Bases(of_each, firsts, firsts[inverse], {})


class Stretches:
    """Those of one recording of a launch."""

    def __init__(self, rows: RowTable) -> None:
        self._rows = rows
        self._bases: dict[bytes, _Bases] = {}
        self._patterns = 0

    def record(
        self, log: bytes, addresses: bytes, more: bool, make_call: MakeCall, objects: Callable[[], Hashable]
    ) -> tuple[bytes, bytes]:
        """As `ChildContext.carry_out`. `objects()` stands for what the calls depend on beside the core's state."""
        rows, symbols = self._rows, np.frombuffer(log, np.uint32)
        alone = np.flatnonzero(np.frombuffer(rows.alone, np.bool_).take(symbols)).tolist()
        stores = np.flatnonzero(np.frombuffer(rows.stores, np.bool_).take(symbols)).tolist()
        counts = np.frombuffer(rows.address_counts, np.uint16).take(symbols)
        start = first_address = 0
        for stop in (*alone, len(symbols)):
            while start <= stop and start < len(symbols):
                store = bisect_left(stores, start + CUT_AT_STORE - 1)
                end = min(stores[store] + 1 if store < len(stores) else start + LONGEST, start + LONGEST)
                if more and end > stop == len(symbols):
                    return log[start * SYMBOL_BYTES :], addresses[first_address:]
                end = max(min(end, stop), start + 1)
                last_address = first_address + ADDRESS_BYTES * int(counts[start:end].sum())
                part = log[start * SYMBOL_BYTES : end * SYMBOL_BYTES], addresses[first_address:last_address]
                if end - start < SHORTEST:
                    self._make_calls(part[0], places_at(part[1]), make_call)
                else:
                    self._call(*part, make_call, objects())
                start, first_address = end, last_address
        return b"", b""

    def _make_calls(self, log: bytes, places: Iterator[Place], make_call: MakeCall) -> None:
        for symbol in memoryview(log).cast("I"):
            make_call(self._rows[symbol], places)

    def _call(self, log: bytes, spelt: bytes, make_call: MakeCall, objects: Hashable) -> None:
        rows, addresses = self._rows, np.frombuffer(spelt, np.int64)
        if (bases := self._bases.get(log)) is None:
            own = [rows[symbol] for symbol in memoryview(log).cast("I")]
            bases = self._bases[log] = _bases(
                [(row.where, *each) for row in own for each in enumerate(row.allocations)]
            )
        elif len(bases.patterns) > MAX_PATTERNS:
            bases = self._bases[log] = _bases(list(range(len(addresses))))
        offsets = addresses - addresses[bases.counted_from]
        self._patterns += 1
        pattern = bases.patterns.setdefault(offsets.tobytes(), self._patterns)
        body = recorded_once(
            (pattern, objects), lambda: self._make_calls(log, zip(bases.numbers, offsets.tolist()), make_call)
        )
        starts, where = (0, *addresses[bases.firsts].tolist()), rows[memoryview(log).cast("I")[0]].where
        active().nodes.append(Call(body, (0,) * len(starts), starts, where, folded=True))
