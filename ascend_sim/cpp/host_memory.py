"""The device memory that a host program allocates."""

import linecache
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ascend_sim.cpp.process import MAX_MEMORY_BYTES
from ascend_sim.cpp.shared_memory import MAX_ALLOCATIONS, WINDOW_BYTES, WINDOWS, SharedMemory
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.isa.location import Where, as_chain, place
from ascend_sim.isa.program import Allocation
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tensors import GlobalAddress, Tensor
from ascend_sim.runner.device import Device

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

INVALID_PARAM = 100_000
_VARIABLE = re.compile(r"aclrtMalloc\w*\s*\([^,]*&\s*\(?\s*([\w.>-]+)|(\w+)\s*=[^=,;]*(?:[Aa]lloc|[Dd]evice|[Uu]pload)")
_ROOM_FOR_WORKSPACES = 2000


def _name(where: Where) -> str:
    """The variable that gets the pointer, as far as the outermost line that shows one tells; else the line."""
    lines = [where, *((each.file, each.line) for each in as_chain(where).callers)]
    found = next(filter(None, (_VARIABLE.findall(linecache.getline(*each)) for each in reversed(lines))), [])
    return " or ".join(map("".join, found)) or f"the memory of {place(lines[-1])}"


class DeviceMemory:
    def __init__(self, shared: SharedMemory, device: Device) -> None:
        self._shared, self._device = shared, device
        self._live: list[Allocation] = []
        self._bytes = 0
        self.on_host: set[object] = set()
        """The pointers that aclrtMallocHost gave."""
        self.blank: set[Allocation] = set()
        """Those that may still be as they were allocated."""
        self._names: dict[int, str] | None = {}
        """By address, for the launch at hand. None until its kernel has shown its parameters."""

    def allocate(self, size: int, where: Where) -> Tensor | None:
        if size == 0:
            return None
        if self._bytes + size > MAX_MEMORY_BYTES or len(self._live) >= MAX_ALLOCATIONS - _ROOM_FOR_WORKSPACES:
            raise SimError(
                f"{size:,} B of device memory are asked for, on top of {self._bytes:,} B in {len(self._live):,} pieces;"
                f" the limits here are {MAX_MEMORY_BYTES:,} B and {MAX_ALLOCATIONS - _ROOM_FOR_WORKSPACES:,} pieces"
            )
        allocation = self._device.allocate(_name(where), UINT8, size)
        if allocation.address + size > WINDOW_BYTES // 2:
            raise SimError(
                f"the program has allocated over {WINDOW_BYTES >> 31} GiB in all; keep and reuse its buffers"
            )
        self._live.append(allocation)
        self.blank.add(allocation)
        self._bytes += size
        self._shared.add_allocation(allocation)
        return GlobalAddress(allocation.address)

    def _holding(self, pointer: Tensor) -> Allocation | None:
        index = bisect_right(self._live, pointer.address, key=lambda each: each.address) - 1
        found = self._live[index] if index >= 0 else None
        return found if found and pointer.address <= found.address + found.size_bytes else None

    def free(self, pointer: object) -> int:
        if not isinstance(pointer, Tensor) or not (found := self._holding(pointer)) or found.address != pointer.address:
            return INVALID_PARAM
        self._live.remove(found)
        self.blank.discard(found)
        self._bytes -= found.size_bytes
        self._shared.release(found)
        self.list_allocations()
        return 0

    def free_on_host(self, pointer: object) -> int:
        """The runtime refuses a pointer that is not its own, where `free` would crash."""
        known = pointer in self.on_host
        self.on_host.discard(pointer)
        return 0 if known else INVALID_PARAM

    def check_copy(self, room: int, size: int, *pointers: object) -> int:
        """The runtime refuses what it can see to be wrong, and would let a copy run past a device buffer."""
        if size > room or (size and None in pointers):
            return INVALID_PARAM
        for pointer in pointers:
            if isinstance(pointer, Tensor) and size:
                if not (whole := self._holding(pointer)):
                    raise SimError("this device pointer lies in no allocation; it may have been freed")
                if (start := pointer.address - whole.address) + size > whole.size_bytes:
                    span = f"bytes {start:,} to {start + size:,} of {whole.name}, which has {whole.size_bytes:,}"
                    raise SimError(f"this takes {span}; check the size")
        return 0

    def list_allocations(self) -> None:
        self._shared.list_allocations(self._live)

    def start_launch(self) -> None:
        self._names = None

    def name_after(self, pointers: Mapping[str, int]) -> bool:
        """Where the host's line tells no two allocations apart, as in a helper, use the kernel's names for them.

        Returns whether the launch has to be bound again.
        """
        if self._names is not None:
            return False
        uses, self._names = Counter(each.name for each in self._live), {}
        unclear = [each for each in self._live if uses[each.name] > 1 or " " in each.name]
        taken = uses.keys() - {each.name for each in unclear}
        for name, pointer in pointers.items():
            if (whole := self._holding(GlobalAddress(pointer - WINDOWS))) and whole in unclear:
                self._names.setdefault(whole.address, f"the parameter {name}" if name in taken else name)
        for number, each in enumerate(unclear, start=1):
            if uses[each.name] > 1:
                self._names.setdefault(each.address, f"{each.name} #{number}")
        return bool(self._names)

    def allocation_address(self, pointer: object) -> int | None:
        """Where the device memory that holds `pointer` starts."""
        whole = self._holding(pointer) if isinstance(pointer, Tensor) else None
        return whole.address if whole else None

    def bind(self, recorder: Recorder, memory: "GlobalMemory") -> None:
        """A kernel may touch any of it."""
        self.blank = set(filter(self._shared.is_untouched, self.blank))
        recorder.program.blank = frozenset(each.address for each in self.blank)
        for each in self._live:
            named = replace(each, name=(self._names or {}).get(each.address, each.name))
            memory.bind(recorder.use(named), self._shared.array(each))
