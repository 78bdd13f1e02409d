"""Which cores and which stretch of a run a view shows."""

import re
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import Count, as_list, convert
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.timing.timeline import Timeline

MAX_DRAWN = 16
"""Results in one picture or page."""
ALL_CORES = (range(2**31),)
PICTURES = (".png", ".svg", ".pdf")
CoreChoice = int | Sequence[int] | str | None
WindowChoice = tuple[float, float] | None


def parse_cores(text: str) -> tuple[range, ...]:
    if text.strip().lower() == "all":
        return ALL_CORES
    spans = []
    for part in text.split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", part)
        if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
            raise SimError(f"--cores: {text[:60]!r} is not a list of core numbers; write 0,4-7 or all")
        spans.append(span)
    return tuple(spans)


def parse_window(text: str) -> tuple[float, float]:
    number = r"\s*(\d+\.?\d*|\.\d+)?\s*(?:us)?\s*"
    found = re.fullmatch(f"{number}:{number}", text)
    start, end = (float(found[1] or 0), float(found[2] or inf)) if found else (0, 0)
    if start >= end:
        raise SimError(f"--window: {text[:60]!r} is not a rising pair of microseconds; write 100:120")
    return start, end


def timeline_of(result: Result) -> Timeline:
    if not result.timeline:
        raise SimError(f"{result.name}: the kernel was stopped, so it has no timeline; mend its findings first")
    return result.timeline


class Selection(NamedTuple):
    cores: tuple[range, ...] | None = None
    """Numbers of cube cores, each with its vector cores. None: the slowest, or in a chain the first, which
    every step uses.
    """
    window: tuple[float, float] | None = None
    """Microseconds from the start of the task. None: chosen to be readable."""

    def cores_in(self, result: Result) -> list[Core]:
        runs = timeline_of(result).runs
        shown = 0 if result.steps else max(runs, key=lambda core: runs[core].end).group
        spans = self.cores or (range(shown, shown + 1),)
        if not (cores := [core for core in runs if any(core.group in span for span in spans)]):
            last = max(core.group for core in runs)
            raise SimError(f"--cores: {result.name} uses none of these; choose from 0 to {last}")
        return cores

    def check(self, result: Result) -> None:
        self.cores_in(result)
        if self.window and self.window[0] >= result.time_us:
            raise SimError(
                f"--window: it starts at {self.window[0]:g} us, after {result.name} has ended;"
                f" choose from 0 to {result.time_us:.2f}"
            )


AUTOMATIC = Selection()


def select(cores: CoreChoice, window: WindowChoice) -> Selection:
    """From a Python call's arguments."""
    if window is not None and not 0 <= (window := convert(window, tuple[float, float], "window"))[0] < window[1]:
        raise SimError(f"window: {window} is not a rising pair of microseconds; write (100, 120)")
    if isinstance(cores, str):
        return Selection(parse_cores(cores), window)
    return Selection(tuple(range(each, each + 1) for each in convert(as_list(cores), list[Count], "cores")), window)
