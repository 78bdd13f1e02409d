"""L2 and DRAM, shared by all cores: two first-come servers and one LRU over real addresses."""

from bisect import bisect_left
from collections import Counter, OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ascend_sim.hardware.chip import Chip
from ascend_sim.isa.program import Allocation, Program
from ascend_sim.timing.costs import Transfer
from ascend_sim.timing.lowering import Box
from ascend_sim.timing.records import DRAM, L2

ABSENT = -1.0
Region = tuple[int, int, int, int]
"""Address, runs, bytes in each, and pitch."""


class Atom:
    """Cache lines that the program only ever touches together."""

    __slots__ = ("arrival", "dirty", "size")

    def __init__(self, size: int) -> None:
        self.size = size
        self.arrival = ABSENT
        self.dirty = False


def _rectangles(offset: int, runs: int, length: int, pitch: int, width: int) -> Iterator[tuple[int, int, int, int]]:
    """A region as (top, bottom, left, right) in a tensor that is `width` bytes wide."""
    top, left = divmod(offset, width)
    if runs > 1 and pitch == width and length <= width:
        yield top, top + runs, left, min(left + length, width)
        if left + length > width:
            yield top + 1, top + runs + 1, 0, left + length - width
    elif runs > 1:
        for run in range(runs if pitch else 1):
            yield from _rectangles(offset + run * pitch, 1, length, length, width)
    else:
        bottom, right = divmod(offset + length, width)
        if top == bottom or left:
            yield top, top + 1, left, right if top == bottom else width
        if top + bool(left) < bottom:
            yield top + bool(left), bottom, 0, width
        if top < bottom and right:
            yield bottom, bottom + 1, 0, right


def _cut_tensor(tensor: Allocation, regions: dict[Region, list[Atom]], line: int) -> list[Atom]:
    """Cut a tensor along the edges of all its regions, rounded out to lines, and give each its atoms."""
    pitches = Counter(pitch for _, runs, _, pitch in regions if runs > 1 and pitch)
    width = max(pitches, key=pitches.__getitem__, default=1 << 62)
    rectangles = [
        (top, bottom, left // line * line, min(-(-right // line) * line, width), atoms)
        for (address, runs, length, pitch), atoms in regions.items()
        for top, bottom, left, right in _rectangles(address - tensor.address, runs, length, pitch, width)
    ]
    rows = sorted({each[0] for each in rectangles} | {each[1] for each in rectangles})
    cols = sorted({each[2] for each in rectangles} | {each[3] for each in rectangles})
    grid: dict[int, Atom] = {}
    for top, bottom, left, right, atoms in rectangles:
        across = range(bisect_left(cols, left), bisect_left(cols, right))
        for row in range(bisect_left(rows, top), bisect_left(rows, bottom)):
            for col in across:
                if (atom := grid.get(cell := row * len(cols) + col)) is None:
                    atom = grid[cell] = Atom((rows[row + 1] - rows[row]) * (cols[col + 1] - cols[col]))
                atoms.append(atom)
    return [grid[cell] for cell in sorted(grid)] if tensor.warm else []


@dataclass
class Traffic:
    """Bytes, over the whole chip."""

    read: float = 0
    written: float = 0
    dram_read: float = 0
    dram_written: float = 0

    @property
    def l2_hit_rate(self) -> float:
        return max(0.0, 1 - self.dram_read / self.read) if self.read else 0.0


class Memory:
    def __init__(self, chip: Chip, program: Program) -> None:
        self._program = program
        self.line = chip.l2_fill_bytes
        self._room = chip.l2_bytes
        self._write_back_cycles_per_byte = 1 / chip.dram_bytes_per_cycle
        self._regions: dict[Region, list[Atom]] = {}
        self._unions: list[tuple[list[Atom], list[list[Atom]]]] = []
        self._resident: OrderedDict[Atom, None] = OrderedDict()
        self._l2_free = 0.0
        self._dram_free = 0.0
        self.dram_done = 0.0
        """When DRAM finishes the last transfer booked."""
        # A short transfer is not held behind whole long ones: at worst it takes turns with every other port.
        self._ports = 2 * len(program.cores)
        self.traffic = Traffic()

    def target(self, box: Box, address: int) -> tuple[Transfer, list[Atom]]:
        """A transfer's cost and atoms. Every region is asked for before `seal`, which fills the lists."""
        shape = box.shape
        region = address, shape.runs, shape.length, shape.pitch
        return box.cost(address), [] if shape.bypass else self._regions.setdefault(region, [])

    def atoms_of(self, address: int, regions: list[Region]) -> list[Atom]:
        """The atoms of regions that count from `address`, likewise filled by `seal`."""
        parts = [self._regions.setdefault((address + region[0], *region[1:]), []) for region in regions]
        if len(parts) == 1:
            return parts[0]
        union: list[Atom] = []
        self._unions.append((union, parts))
        return union

    def seal(self) -> None:
        by_tensor: dict[Allocation, dict[Region, list[Atom]]] = {}
        start = end = 0
        for region in sorted(self._regions):
            if not start <= region[0] < end:
                tensor = self._program.allocation_at(region[0])
                start, end = tensor.address, tensor.address + tensor.size_bytes
                regions = by_tensor.setdefault(tensor, {})
            regions[region] = self._regions[region]
        for tensor, regions in by_tensor.items():
            for atom in _cut_tensor(tensor, regions, self.line):
                if atom.size <= self._room:
                    self._room -= atom.size
                    self._resident[atom] = None
                    atom.arrival = 0.0
        for union, parts in self._unions:
            union += [atom for atoms in parts for atom in atoms]

    def read(self, regions: Iterable[list[Atom]], cost: Transfer, start: float) -> tuple[int, float, int, list[Atom]]:
        """Book a read. Return the bytes missed, when memory is done, what held it up, and the atoms fetched.

        The caller must set their `arrival` before anything else runs.
        """
        resident = self._resident
        fetched = []
        missed = 0
        arrival = 0.0
        for atoms in regions:
            for atom in atoms:
                if atom.arrival < 0.0:
                    atom.arrival = 0.0
                    resident[atom] = None
                    missed += atom.size
                    fetched.append(atom)
                else:
                    resident.move_to_end(atom)
                    if atom.arrival > arrival:
                        arrival = atom.arrival
        self.traffic.read += cost.size_bytes
        done = self._l2_free = (start if start > self._l2_free else self._l2_free) + cost.l2_cycles
        if done - start > self._ports * cost.l2_cycles:
            done = start + self._ports * cost.l2_cycles
        if missed or cost.bypassed_bytes:
            write_back = self._make_room(missed)
            if fetched and fetched[0].arrival < 0.0:  # the read is larger than L2 and evicted its own start
                fetched = [atom for atom in fetched if atom.arrival >= 0.0]
            missed += cost.bypassed_bytes
            self.traffic.dram_read += missed
            arrival = max(arrival, self._use_dram(start, missed * cost.dram_cycles_per_byte + write_back))
        return (missed, arrival, DRAM, fetched) if arrival > done else (missed, done, L2, fetched)

    def write(self, atoms: list[Atom], cost: Transfer, start: float) -> tuple[float, int]:
        """Book a write, which allocates without fetching. Return when memory is done and what held it up."""
        allocated = 0
        for atom in atoms:
            if atom.arrival < 0.0:
                atom.arrival = 0.0
                self._resident[atom] = None
                allocated += atom.size
            else:
                self._resident.move_to_end(atom)
            atom.dirty = True
        self.traffic.written += cost.size_bytes
        self.traffic.dram_written += cost.bypassed_bytes
        self._l2_free = max(start, self._l2_free) + cost.l2_cycles
        done = min(self._l2_free, start + self._ports * cost.l2_cycles)
        work = self._make_room(allocated) + cost.bypassed_bytes * cost.dram_cycles_per_byte
        return (self.dram_done, DRAM) if work and self._use_dram(start, work) > done else (done, L2)

    def _use_dram(self, start: float, work: float) -> float:
        self._dram_free = max(start, self._dram_free) + work
        self.dram_done = min(self._dram_free, start + self._ports * work)
        return self.dram_done

    def _make_room(self, allocated: int) -> float:
        """Evict the least recently used. Return the DRAM cycles that writing them back takes."""
        self._room -= allocated
        dirty = 0
        while self._room < 0:
            atom = self._resident.popitem(last=False)[0]
            self._room += atom.size
            if atom.dirty:
                dirty += atom.size
            atom.arrival, atom.dirty = ABSENT, False
        self.traffic.dram_written += dirty
        return dirty * self._write_back_cycles_per_byte
