"""Where launches go: the chip, what is checked, and the results so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.launch.result import Result


@dataclass
class Simulation:
    chip: Chip
    numerics: bool = True
    exact: bool = False
    results: list[Result] = field(default_factory=list)


_current: ContextVar[Simulation] = ContextVar("simulation")


def current_simulation() -> Simulation:
    return _current.get(None) or Simulation(load_chip("A2"))


@contextmanager
def simulate(chip: ChipSpec = "A2", *, numerics: bool = True, exact: bool = False) -> Iterator[Simulation]:
    """Run the launches in this block on `chip`."""
    simulation = Simulation(load_chip(chip), numerics, exact)
    token = _current.set(simulation)
    try:
        yield simulation
    finally:
        _current.reset(token)
