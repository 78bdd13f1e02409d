"""A device outlives its launches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import UINT8, DType
from ascend_sim.hardware.units import round_up
from ascend_sim.isa.program import Allocation, CachedLines
from ascend_sim.runner.result import Result

ALLOCATION_ALIGN_BYTES = 512
_GUARD_BYTES = 1 << 20  # between tensors, so that an overrun is out of bounds rather than in a neighbour
_DIRTY_PIECE_BYTES = 1 << 16  # what is evicted at a time, and about what a kernel writes at a time
_MAX_DIRTY_PIECES = 4096
Existing = Callable[[str, DType, int], Allocation | None]
"""From a tensor's name, type and bytes to one that is there already, if there is to be no new one."""


class Device:
    """One chip's global addresses, and what its last launch left in L2.

    Record a launch only after the one before it has ended: it starts from L2 as it is then.
    """

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self._end = 0
        self._contents: Callable[[], list[CachedLines]] = list
        self._existing: Existing | None = None

    def allocate(self, name: str, dtype: DType, elements: int, warm: bool = False) -> Allocation:
        """Reserve global memory. No array is made."""
        if self._existing and (found := self._existing(name, dtype, dtype.bytes_of(elements))):
            return found
        return self._reserve(name, dtype, elements, warm)

    def _reserve(self, name: str, dtype: DType, elements: int, warm: bool = False) -> Allocation:
        address = round_up(self._end + _GUARD_BYTES, ALLOCATION_ALIGN_BYTES)
        self._end = address + dtype.bytes_of(elements)
        return Allocation(name, address, dtype.bytes_of(elements), dtype, warm)

    @contextmanager
    def reusing(self, existing: Existing) -> Iterator[None]:
        """Meanwhile `allocate` asks `existing` first."""
        self._existing = existing
        try:
            yield
        finally:
            self._existing = None

    def dirty_l2(self) -> None:
        """Fill L2 with another kernel's writes, which have yet to reach DRAM."""
        size, line = self.chip.l2_bytes, self.chip.l2_fill_bytes
        size, piece = size - size % line, max(_DIRTY_PIECE_BYTES, round_up(size // _MAX_DIRTY_PIECES, line))
        tensor = self._reserve("another kernel's output", UINT8, size)
        spans = [(tensor.address + start, min(piece, size - start)) for start in range(0, size, piece)]
        self._contents = [CachedLines(tensor, address, 1, length, length, True) for address, length in spans].copy

    def end_launch(self, result: Result) -> None:
        """Keep the L2 that it left. A kernel that was stopped changes nothing."""
        if result.timeline:
            self._contents = result.timeline.left_in_l2

    @property
    def l2(self) -> list[CachedLines]:
        """The least recently used first."""
        return self._contents()
