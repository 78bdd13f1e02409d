"""What the pipes write down as they run, and the walk back along it that finds the critical path."""

from typing import Any

from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.lowering import Op

LIMITS = (*(pipe.key for pipe in Pipe), "l2", "dram", "sync", "launch")
"""What a stretch of the critical path can be charged to. The pipes come first, by number."""
L2, DRAM, SYNC, LAUNCH = range(len(Pipe), len(LIMITS))
ORIGIN = -1
"""Not a limit: the record stands for what came before a memoised step, and its cause is a slot of the state."""
FOREVER = float("inf")

Record = tuple[int, float, float, Any, Op | None]
"""Limit, start, end, the record that let it start, and the op. A stall is SYNC, caused by what ended it."""
Stamp = tuple[float, Any]
"""A time, and the record that set it."""


def charge_path(stamp: Stamp, shares: list[float]) -> Record | None:
    """Add the path that ends at `stamp` to `shares`. Return the ORIGIN it starts from, if any."""
    time, record = stamp
    while record is not None:
        limit, start, end, cause, _ = record
        if time > end:
            shares[SYNC] += time - end
            time = end
        if limit == ORIGIN:
            return record  # type: ignore[no-any-return]
        if time > start:
            shares[limit] += time - start
            time = start
        record = cause
    return None
