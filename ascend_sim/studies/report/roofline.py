"""The roofline, laid out in pixels. Each run has two points: against its bytes from DRAM, and against all its bytes."""

from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil, floor, log10
from typing import NamedTuple

from ascend_sim.studies.report.ranking import NamedRun, go_by_number
from ascend_sim.views.facts import rate_unit
from ascend_sim.views.selection import timeline_of
from ascend_sim.views.text import printable

LEFT, RIGHT, TOP, BOTTOM = 64, 700, 14, 340
_LINE_PIXELS = 13
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a4fa3", "#555555")
_LEVELS = ("DRAM", "L2")


class _Ceiling(NamedTuple):
    chip: str
    unit: str
    peak: float
    terabytes_per_s: tuple[float, ...]
    """By level."""


class Roof(NamedTuple):
    legend: str
    colour: str
    corners: dict[str, str]
    """By level, as SVG's `points`."""


class RunPoints(NamedTuple):
    label: str
    title: str
    colour: str
    x: dict[str, float]
    """By level."""
    y: float
    label_y: float


class Roofline(NamedTuple):
    unit: str
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    roofs: list[Roof]
    points: list[RunPoints]
    frame: tuple[int, int, int, int] = LEFT, RIGHT, TOP, BOTTOM


def _ceiling(run: NamedRun) -> _Ceiling:
    result, chip = run.result, run.result.hardware
    per_cycle = chip.dram_bytes_per_cycle, chip.l2_slices * chip.l2_bytes_per_cycle
    rates = tuple(each * chip.clock_mhz / 1e6 for each in per_cycle)
    return _Ceiling(printable(result.chip), rate_unit(result), round(result.tflops / result.utilization, 6), rates)


def _intensities(run: NamedRun) -> dict[str, float]:
    traffic, operations = timeline_of(run.result).traffic, 2 * run.result.macs.total()
    sizes = traffic.dram_bytes, traffic.read + traffic.written
    return {level: operations / size for level, size in zip(_LEVELS, sizes) if size}


def _log_axis(low: float, high: float, first: int, last: int) -> tuple[Callable[[float], float], dict[str, float]]:
    def pixel(value: float) -> float:
        return round(first + (last - first) * log10(value / low) / log10(high / low), 1)

    steps = (1, 2, 5) if high / low < 2000 else (1,)
    values = [step * 10.0**power for power in range(floor(log10(low)), ceil(log10(high)) + 1) for step in steps]
    return pixel, {f"{value:,g}": pixel(value) for value in values if low <= value <= high}


def roofline(all_runs: Sequence[NamedRun]) -> Roofline | None:
    """None if no run uses the cube."""
    runs = {number: run for number, run in enumerate(all_runs, start=1) if run.result.macs and run.result.cycles}
    if not runs:
        return None
    colours = dict(zip(dict.fromkeys(map(_ceiling, runs.values())), cycle(_COLOURS)))
    reach = [each.peak / rate for each in colours for rate in each.terabytes_per_s]
    reach += [each for run in runs.values() for each in _intensities(run).values()]
    low, high = min(reach) / 3, max(reach) * 3
    x, x_ticks = _log_axis(low, high, LEFT, RIGHT)
    lowest = min(
        *(run.result.tflops / 1.5 for run in runs.values()), *(low * min(each.terabytes_per_s) for each in colours)
    )
    y, y_ticks = _log_axis(lowest, 1.5 * max(each.peak for each in colours), BOTTOM, TOP)
    roofs = []
    for (chip, unit, peak, rates), colour in colours.items():
        corners = {
            level: f"{LEFT},{y(low * rate)} {x(peak / rate)},{y(peak)} {RIGHT},{y(peak)}"
            for level, rate in zip(_LEVELS, rates)
        }
        memory = ", ".join(f"{level} {rate:.3g} TB/s" for level, rate in zip(_LEVELS, rates))
        roofs.append(Roof(f"{chip}: {peak:.4g} {unit}, {memory}", colour, corners))
    points, label_y = list[RunPoints](), 0.0
    for number, run in sorted(runs.items(), key=lambda item: -item[1].result.tflops):
        own, height = {level: x(each) for level, each in _intensities(run).items()}, y(run.result.tflops)
        room = BOTTOM - _LINE_PIXELS * (len(runs) - len(points) - 1)
        label_y = min(max(height, label_y + _LINE_PIXELS), room)
        name = f"run {number}" if go_by_number(all_runs) else printable(run.name)
        points.append(RunPoints(name, run.headline, colours[_ceiling(run)], own, height, label_y))
    unit = " or ".join(dict.fromkeys(each.unit for each in colours))
    return Roofline(unit, x_ticks, y_ticks, roofs, points)
