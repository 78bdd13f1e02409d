"""What `explain` finds, as the JSON and the Python API have it."""

from typing import Any

from msgspec import Struct

from ascend_sim.isa.location import SourceLine
from ascend_sim.studies.compare.differences import Changes

MIN_SPEEDUP = 1.005
"""A change that gains less is not advice."""


class LineEdit(Struct, frozen=True):
    """Put `new` in the place of a line. It may be several lines, or none."""

    file: str
    line: int
    old: str
    new: str


class SourceChange(Struct, frozen=True):
    file: str
    line: int
    callers: tuple[SourceLine, ...]
    how: str
    """In words."""
    lines: tuple[LineEdit, ...]
    """As text. Empty where the change goes beyond single lines."""


class Advice(Struct, frozen=True, omit_defaults=True):
    title: str
    time_us: float
    speedup: float
    tie: bool
    """The gain is smaller than the model's error on gains."""
    bound: str
    changes: Changes
    """Of a scenario: each key that differs, with its value before and after."""
    settings: dict[str, Any] = {}
    """Of a scenario: what to give `--set` to get this time."""
    source: tuple[SourceChange, ...] = ()
    """Of a kernel."""
    speedup_last: float | None = None
    """Of a kernel: what it gains once the rest of the advice is followed. One fault often hides another."""


class Doubling(Struct, frozen=True):
    resource: str
    time_us: float
    speedup: float


class WhatIf(Struct, frozen=True):
    title: str
    time_us: float
    speedup: float


class Explanation(Struct, frozen=True, omit_defaults=True):
    advice: list[Advice]
    """The best form of each change that gains, the largest gain first. Gains do not add up."""
    no_gain: list[str]
    """Changes that were simulated and gained nothing."""
    doubling: list[Doubling]
    """The same instructions on a chip with twice as much of one thing."""
    together: WhatIf | None = None
    """Of a kernel: with all the advice followed."""
    overlap: tuple[WhatIf, ...] = ()
    """Of a kernel: with waits left out. No right kernel does that, so they bound what more overlap can give."""
    remarks: tuple[str, ...] = ()
    """Of a kernel: what could not be tried as an edit, and why or how to do it."""
