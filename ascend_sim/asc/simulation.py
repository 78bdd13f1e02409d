"""Where launches go: the chip, what is checked, and the results so far."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ascend_sim.hardware.catalog import DEFAULT_CHIP, ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip, Overflow
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.lang.launch import LaunchSettings
from ascend_sim.runner.result import Result


@dataclass
class Simulation(LaunchSettings):
    """What `simulate` yields. Its settings may be changed between launches."""

    pinned: bool = False
    """The chip was chosen from outside, so the program's own `set_platform` is passed over."""
    results: list[Result] = field(default_factory=list)
    adjusted: Callable[[Chip], Chip] = field(default=lambda chip: chip, repr=False)
    """Changes from outside, to whichever chip the program asks for."""

    @property
    def findings(self) -> list[Finding]:
        """Those of all its launches, in order."""
        return [finding for result in self.results for finding in result.findings]

    def use(self, chip: ChipSpec) -> None:
        """Run later launches on `chip`, whatever the program asks for."""
        self.chip, self.pinned = load_chip(chip), True

    def keep(self, result: Result) -> None:
        """Add a launch's result. Outside `simulate` nobody would look at it, so a failure is a warning there."""
        if self is not unattended():
            self.results.append(result)
        elif result.failed:
            warnings.warn(f"{result.name} failed:\n{KernelFault(*result.findings)}", RuntimeWarning, stacklevel=3)

    def prefer(self, chip: Any) -> None:
        """Run later launches on `chip`, which may be a member of Platform, unless one was chosen from outside."""
        if not self.pinned:
            self.chip = self.adjusted(load_chip(getattr(chip, "value", chip) or DEFAULT_CHIP))


_current: ContextVar[Simulation] = ContextVar("simulation")


@cache
def unattended() -> Simulation:
    """For launches outside `simulate`. It keeps no results."""
    return Simulation(load_chip(DEFAULT_CHIP))


def current_simulation() -> Simulation:
    """The one that launches go to now."""
    return _current.get(None) or unattended()


@contextmanager
def simulate(
    chip: ChipSpec | None = None,
    *,
    numerics: bool = True,
    exact: bool = False,
    hazards: bool = True,
    overflow: Overflow | None = None,
) -> Iterator[Simulation]:
    """Run the launches in this block on `chip`, or with none on the chip that `set_platform` names.

    `numerics` computes the outputs, `hazards` looks for races, and `exact` steps every instruction.
    `overflow` says what a float out of range becomes; None is the mode that the chip starts in.
    """
    exact = exact or current_simulation().exact  # `exec --exact` reaches a script's own blocks
    simulation = Simulation(load_chip(chip or DEFAULT_CHIP), numerics, exact, hazards, overflow, chip is not None)
    simulation.chip.saturates(overflow)  # refuses a mode that the chip lacks
    token = _current.set(simulation)
    try:
        yield simulation
    finally:
        _current.reset(token)
