"""A card's pipe times beside a simulated run's."""

from collections.abc import Iterator
from typing import NamedTuple

from ascend_sim.runner.result import Result

AGREEMENT = 0.05
"""A pipe agrees if it is off by less than this share of the card's core time."""
_MEANINGS = {
    "cube_us": "check the shape, the types and the clock",
    "mte1_us": "check the base blocks and transposes",
    "mte2_us": "check what starts in L2 (cache:), the row pitches and the formats",
    "mte3_us": "check the epilogue and the output's alignment",
    "fixpipe_us": "check the unit flag, under which Fixpipe's time includes waiting, and C's type",
    "vector_us": "check the epilogue",
    "scalar_us": "check the template, static_tiling and mix_mode",
}


class Deviation(NamedTuple):
    key: str
    card_us: float
    simulated_us: float

    @property
    def extra_us(self) -> float:
        """How much longer it took on the card."""
        return self.card_us - self.simulated_us


def _row(pipe: Deviation) -> str:
    share = f"{pipe.extra_us / pipe.simulated_us:+8.0%}" if pipe.simulated_us else ""
    name = pipe.key.removesuffix("_us").removesuffix("_time")
    return f"{name:8}{pipe.card_us:12.2f}{pipe.simulated_us:14.2f}{pipe.extra_us:+12.2f}{share}"


def card_lines(result: Result, card: dict[str, float]) -> Iterator[str]:
    """The verdict, then a row per pipe, the one that is off most first."""
    pipes = [Deviation(key, time, getattr(result, key)) for key, time in card.items() if key != "core_time_us"]
    pipes = sorted((pipe for pipe in pipes if pipe.card_us or pipe.simulated_us), key=lambda pipe: -abs(pipe.extra_us))
    core = Deviation("core_time_us", card.get("core_time_us", max(card.values())), result.core_time_us)
    if pipes and abs(pipes[0].extra_us) > AGREEMENT * core.card_us:
        worst = pipes[0]
        yield (
            f"{worst.key.removesuffix('_us')} deviates most: {abs(worst.extra_us):.2f} us"
            f" {'longer' if worst.extra_us > 0 else 'shorter'} on the card; {_MEANINGS[worst.key]}"
        )
    else:
        yield f"every pipe agrees with the card to within {AGREEMENT:.0%} of its core time"
    yield f"{'pipe':8}{'card us':>12}{'simulated us':>14}{'card - sim':>12}"
    yield from map(_row, [*pipes, core] if "core_time_us" in card else pipes)
