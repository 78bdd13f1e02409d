"""How far each simulated pipe is from the card's."""

from typing import NamedTuple

from ascend_sim.runner.result import Result

AGREEMENT = 0.05
"""A pipe agrees if it is off by less than this share of the card's core time."""


class Deviation(NamedTuple):
    key: str
    card_us: float
    simulated_us: float

    @property
    def extra_us(self) -> float:
        """How much longer it took on the card."""
        return self.card_us - self.simulated_us


def deviations(result: Result, card: dict[str, float]) -> list[Deviation]:
    """The pipes, the one that is off most first."""
    pipes = [Deviation(key, time, getattr(result, key)) for key, time in card.items() if key != "core_time_us"]
    return sorted((pipe for pipe in pipes if pipe.card_us or pipe.simulated_us), key=lambda pipe: -abs(pipe.extra_us))
