"""What the pipes write down as they run, and the limits that time is charged to."""

from typing import Any

from ascend_sim.hardware.units import Pipe
from ascend_sim.timing.lowering import Op

LIMITS = (*(pipe.key for pipe in Pipe), "l2", "dram", "sync", "launch")
"""What a stretch of the critical path can be charged to. The pipes come first, by number."""
L2, DRAM, SYNC, LAUNCH = range(len(Pipe), len(LIMITS))
SCALAR = int(Pipe.SCALAR)
FOREVER = float("inf")

# Stepping makes one or two of each for every op, so they are plain tuples, and are only ever unpacked.
Record = tuple[int, float, float, Any, Op | None]
"""Limit, start, end, the record that let it start, and the op. A stall is SYNC, caused by what ended it."""
Stamp = tuple[float, Any]
"""A time, and what set it."""


def time_of(stamp: Stamp) -> float:
    time, _ = stamp
    return time
