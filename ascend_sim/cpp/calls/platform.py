"""What host code asks about the chip."""

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.asc.system import SYSTEM_WORKSPACE_BYTES
from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Space, ceil_div

_VERSIONS = {"2002": "ASCEND310P", "2201": "ASCEND910B", "3002": "ASCEND310B", "3510": "ASCEND950"}
_BUFFERS = {
    "L0_A": Space.L0A, "L0_B": Space.L0B, "L0_C": Space.L0C, "L1": Space.L1, "UB": Space.UB, "FB": Space.FB,
    "BT": Space.BT,
}  # fmt: skip


def soc_name() -> str:
    return current_simulation().chip.soc


def soc_version() -> str:
    """A3 counts as a 910B, as it does in the vendor's library."""
    return _VERSIONS.get(current_simulation().chip.arch, "ASCEND910B")


def cube_core_count() -> int:
    return current_simulation().chip.cube_cores


def vector_core_count() -> int:
    chip = current_simulation().chip
    return chip.cube_cores if chip.coupled else chip.vector_cores


def blocks_for_slices(slices: int, cubes: int, vectors: int) -> int:
    """A MIX block takes a slice for each of its vector cores."""
    return ceil_div(slices, vectors // cubes) if 0 < cubes <= vectors else slices


def system_workspace_bytes() -> int:
    return SYSTEM_WORKSPACE_BYTES


def memory_bytes(memory: str) -> int:
    chip = current_simulation().chip
    if memory not in (*_BUFFERS, "L2"):
        raise SimError(f"the size of {memory} is not in the chip file; ask for L2 or one of {', '.join(_BUFFERS)}")
    return chip.l2_bytes if memory == "L2" else chip.capacity(_BUFFERS[memory])


def device_info(attribute: str) -> int:
    if "L2" in attribute:
        return memory_bytes("L2")
    return vector_core_count() if "VECTOR" in attribute else cube_core_count()


def check_tiling_fits(size: int, capacity: int) -> None:
    if size > capacity:
        raise SimError(f"this tiling has {size:,} B, and its buffer {capacity:,}; make the buffer GetDataSize() long")
