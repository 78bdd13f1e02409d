"""Steps in time between neighbouring points that the change in size does not explain, and what caused them."""

from collections import deque

from ascend_sim.runner.result import PIPE_KEYS
from ascend_sim.studies.sweep.grid import Axis, stride_of
from ascend_sim.studies.sweep.point import SweepRow

SMALLEST_CLIFF = 0.03
SMALLEST_NEW_WAVE = 0.005
_SIZES = ("m", "n", "k", "batch")


def main_axis(axes: list[Axis]) -> Axis | None:
    """The one that cliffs and plots follow: the numeric axis with the most values."""
    numeric = [axis for axis in reversed(axes) if axis.numeric and len(axis.values) > 1]
    return max(numeric, key=lambda axis: len(axis.values), default=None)


def _rise(before: SweepRow, after: SweepRow, key: str) -> int:
    """0 for a figure that the operator does not have."""
    return int(after[key] - before[key]) if key in before and key in after else 0


def _causes(before: SweepRow, after: SweepRow, growth: float) -> list[str]:
    def change(key: str) -> str:
        return f"{before.get(key, 'none')} -> {after.get(key, 'none')}"

    slower = after["time_us"] > before["time_us"]
    causes = []
    if (more_waves := _rise(before, after, "waves")) and (more_waves > 0) == slower:
        causes.append(f"waves {change('waves')} ({change('blocks')} blocks on {after['busy_cores']} cores)")
    elif before["busy_cores"] != after["busy_cores"]:
        causes.append(f"busy cores {change('busy_cores')}")
    elif _rise(before, after, "blocks"):
        causes.append(f"blocks {change('blocks')}, dealt differently over {after['waves']} waves")
    causes += [f"{key} {change(key)}" for key in ("variant", "tile") if before.get(key) != after.get(key)]
    if (wider := _rise(before, after, "row_alignment")) and (wider < 0) == slower:
        causes.append(f"row alignment {change('row_alignment')} B")
    low, high = sorted((before["dram_mb"], after["dram_mb"]))
    if high > low * growth * 1.1 and (after["dram_mb"] == high) == slower:
        causes.append(f"L2 misses: DRAM traffic {before['dram_mb']:.0f} -> {after['dram_mb']:.0f} MB")
    if before.get("notes") != after.get("notes") and after.get("notes"):
        causes.append(after["notes"])
    if not causes or causes[-1].startswith("blocks"):
        pipe = (max if slower else min)(PIPE_KEYS, key=lambda key: after[key] - before[key])
        if after[pipe] > before[pipe] if slower else after[pipe] < before[pipe]:
            causes.append(f"{pipe.removesuffix('_us')} busy {before[pipe]:.1f} -> {after[pipe]:.1f} us")
        else:
            causes.append("the pipes wait more" if slower else "the pipes wait less")
        if before["bound"] != after["bound"]:
            causes.append(f"limit {change('bound')}")
    return causes


def size_of(cliff: str) -> int:
    """The percentage that a row's `cliff` starts with."""
    return abs(int(cliff.removeprefix("time ").partition("%")[0]))


class Cliffs:
    """Give it every row in order. It keeps only as many as lie between neighbours on the main axis."""

    def __init__(self, axes: list[Axis]) -> None:
        self._axis = main_axis(axes)
        self._stride = stride_of(self._axis, axes) if self._axis else 1
        self._recent: deque[SweepRow] = deque(maxlen=self._stride)
        self._count = 0

    def check(self, row: SweepRow) -> str | None:
        """The cliff that ends at this row, if there is one."""
        if not (axis := self._axis):
            return None
        place = self._count // self._stride % len(axis.values)
        before = self._recent[0] if place else {}
        self._recent.append(row)
        self._count += 1
        if "time_us" not in before or "time_us" not in row or min(values := axis.labels[place - 1 : place + 1]) <= 0:
            return None
        # Time may follow a size in proportion, and any other key in proportion either way.
        stretch, growth = values[1] / values[0], max(values) / min(values)
        low, high = sorted((1, stretch)) if axis.name in _SIZES else (1 / growth, growth)
        ratio = row["time_us"] / before["time_us"]
        margin = SMALLEST_NEW_WAVE if _rise(before, row, "waves") > 0 and ratio > 1 else SMALLEST_CLIFF
        if low * (1 - margin) <= ratio <= high * (1 + margin):
            return None
        return f"time {ratio - 1:+.0%}: " + "; ".join(_causes(before, row, growth))
