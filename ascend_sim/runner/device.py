"""A device outlives its launches."""

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import round_up
from ascend_sim.isa.program import Allocation, CachedLines
from ascend_sim.runner.result import Result
from ascend_sim.timing.timeline import Timeline

ALLOCATION_ALIGN_BYTES = 512
_GUARD_BYTES = 1 << 20  # between tensors, so that an overrun is out of bounds rather than in a neighbour


class Device:
    """One chip's global addresses, and what its last launch left in L2.

    Record a launch only after the one before it has ended: it starts from L2 as it is then.
    """

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self._end = 0
        self._last: Timeline | None = None

    def allocate(self, name: str, dtype: DType, elements: int, warm: bool = False) -> Allocation:
        """Reserve global memory. No array is made."""
        address = round_up(self._end + _GUARD_BYTES, ALLOCATION_ALIGN_BYTES)
        self._end = address + dtype.bytes_of(elements)
        return Allocation(name, address, dtype.bytes_of(elements), dtype, warm)

    def end_launch(self, result: Result) -> None:
        """Keep the L2 that it left. A kernel that was stopped changes nothing."""
        self._last = result.timeline or self._last

    @property
    def l2(self) -> list[CachedLines]:
        """The least recently used first."""
        return self._last.left_in_l2() if self._last else []
