"""Scalar's data cache, which nothing keeps in step with global memory.

A line is filled when Scalar first touches it, and written back whole when it is cleaned or the block ends. So a read
sees memory as it was at the fill, and a store stands for a write of the whole line, from the fill to the cleaning.
"""

from collections import defaultdict
from dataclasses import dataclass

from ascend_sim.hardware.units import CACHE_LINE_BYTES
from ascend_sim.hazards.clocks import PipeLane
from ascend_sim.hazards.footprints import contiguous
from ascend_sim.hazards.operands import is_cached
from ascend_sim.hazards.race_reports import RaceSide
from ascend_sim.hazards.races import is_poll
from ascend_sim.hazards.regions import Access, ByteRegion
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.location import Where, without_callers
from ascend_sim.isa.program import Program

_CLEAN = "data_cache_clean_and_invalid"


@dataclass(slots=True)
class _HeldLine:
    fill: Access
    cleaned: int = 0
    """Scalar's tick at that time."""

    def lands_before(self, access: Access) -> bool:
        """Whether it is known to have been written back. A core's own cleaning ends before Scalar issues more."""
        scalar, lane = self.fill.lane, access.lane
        return bool(self.cleaned) and (lane.stream is scalar.stream or lane.follows(scalar, self.cleaned, access.clock))


def _is_seen(store: Access, fill: Access) -> bool:
    """Whether a line holds what was stored. Scalar's own stores go into it, unless they go past the cache."""
    if store.lane is fill.lane:
        return is_cached(store.instruction) or store.tick < fill.tick
    return fill.lane.follows(store.lane, store.tick, fill.clock)


def _line_of(region: ByteRegion) -> ByteRegion:
    start, memory = region.start // CACHE_LINE_BYTES * CACHE_LINE_BYTES, region.memory
    return memory.region((start, contiguous(min(CACHE_LINE_BYTES, memory.size_bytes - start)), None))


class ScalarCaches:
    def __init__(self, program: Program, tally: Tally) -> None:
        self._program = program
        self._tally = tally
        self._held: dict[PipeLane, dict[ByteRegion, _HeldLine]] = defaultdict(dict)
        self._stores: dict[ByteRegion, dict[PipeLane, tuple[Access, _HeldLine]]] = {}
        """Each core's latest, by its bytes."""
        self._line_stores: dict[ByteRegion, dict[PipeLane, tuple[Access, _HeldLine]]] = {}
        """The same, by its line."""

    def clean(self, lane: PipeLane, where: ByteRegion | None) -> None:
        """Write back and drop the line that holds the start of a region, or every line."""
        held = self._held[lane]
        for line in [*held] if where is None else [_line_of(where)] if where.inside else []:
            if line in held:
                held.pop(line).cleaned = lane.tick

    def check(self, access: Access, region: ByteRegion, writes: bool, raced: bool) -> None:
        """`raced` says that the access has no order with another at all, which is reported as that alone."""
        lane, later, since = access.lane, RaceSide(access, region, writes), access
        if not region.inside:
            return
        if cached := is_cached(access.instruction):
            line = _line_of(region)
            held = self._held[lane].get(line) or self._held[lane].setdefault(line, _HeldLine(access))
            since = held.fill
            if writes:
                self._stores.setdefault(region, {})[lane] = self._line_stores.setdefault(line, {})[lane] = access, held
                later = RaceSide(access, line, writes)
        if raced or not (cached or self._stores):
            return
        stores = self._line_stores if writes else self._stores
        in_caches = [
            (other, store, held)
            for other in later.region.neighbours
            for writer, (store, held) in stores.get(other, {}).items()
            if writer is not lane
        ]
        pending = [RaceSide(store, other, True) for other, store, held in in_caches if not held.lands_before(access)]
        missed = [RaceSide(store, other, True) for other, store, held in in_caches if not held.lands_before(since)]
        for other in later.region.neighbours if cached else ():
            written = (*other.writes.values(), *other.atomics.values())
            missed += [RaceSide(store, other, True) for store in written if not _is_seen(store, since)]
        for causes in (pending, missed):
            if causes := [each for each in causes if not is_poll(self._program, each, later)]:
                self._report(max(causes, key=lambda each: each.nearness(lane)), later, since, bool(pending))
                return

    def _report(self, earlier: RaceSide, later: RaceSide, fill: Access, pending: bool) -> None:
        first, second = earlier.access, later.access

        def explain() -> tuple[Where, str]:
            here = site(second.lane, second.tick)
            doer = f"{second.lane.pipe.label} of {second.lane.stream.core}"
            store = f"{first.lane.pipe.label} of {first.lane.stream.core} at {site(first.lane, first.tick)}"
            if later.writes:
                line = later.region if is_cached(second.instruction) else earlier.region
                return here.where, (
                    f"two stores into one cache line, {byte_range(line.start, line.end)} of {line.memory.name}: {doer}"
                    f" at {here}, and {store}. Scalar writes a line back whole, so one of them can be lost; give each"
                    f" its own {CACHE_LINE_BYTES} bytes, store with data_copy_pad, or order them with {_CLEAN} in"
                    " between"
                )
            read = f"stale read of {later.shared_with(earlier)[1]}: {doer} reads them at {here}"
            if pending:
                return here.where, (
                    f"{read}, and the store by {store} may still lie in its data cache; call {_CLEAN} after the store,"
                    " before the flag or the barrier"
                )
            return here.where, (
                f"{read} from its data cache, which has held that line since {site(fill.lane, fill.tick)} and can miss"
                f" the store by {store}; call {_CLEAN} before the read, after the wait"
            )

        ends = frozenset(without_callers(each.instruction.where) for each in (first, second))
        self._tally.add("race", (ends, "cache"), second.lane.stream.core, explain)
