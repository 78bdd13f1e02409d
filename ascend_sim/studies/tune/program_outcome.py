"""What a search among a program's variants found, and how it is shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.differences import gain_error_percent
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.sweep.point import SweepRow
from ascend_sim.studies.tune.view import LISTED, PLOTTED
from ascend_sim.views.text import Section, TextTable, as_text, label, printable, skipped_lines, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FAILURES_LISTED = 12


class TriedVariant(NamedTuple):
    keys: dict[str, Any]
    """Its value on each axis."""
    label: str
    call: object
    figures: SweepRow
    """As a sweep's point has them, or its `error`."""

    @property
    def time_us(self) -> float:
        return float(self.figures.get("time_us", inf))


@dataclass(repr=False)
class ProgramTuning(StudyOutcome):
    """What a search among a program's variants found. `result` is the winner's run."""

    variants: list[TriedVariant]
    """The winner first, and those that failed last."""
    written: TriedVariant
    """The program with no key changed."""
    result: Result
    untried: int

    @property
    def winner(self) -> dict[str, Any]:
        """Its value on each axis."""
        return self.variants[0].keys

    def _ties(self, variant: TriedVariant) -> bool:
        slower_percent = 100 * (variant.time_us / self.variants[0].time_us - 1)
        return slower_percent == 0 or slower_percent < (gain_error_percent(self.result) or 0)

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each variant, the winner first: its `rank`, `ties`, figures in microseconds and keys, or its `error`."""
        return [
            ({} if "error" in each.figures else {"rank": rank, "ties": self._ties(each)}) | each.figures | each.keys
            for rank, each in enumerate(self.variants, start=1)
        ]

    def as_dict(self) -> dict[str, Any]:
        """What `--json` adds to the winner's result."""
        return {"winner": self.winner, "variants": self.rows, "written": self.written.figures, "untried": self.untried}

    def _row(self, rank: str, variant: TriedVariant, errors: list[str]) -> list[str]:
        if error := variant.figures.get("error"):
            return [rank, "failed", "", f"[{errors.index(error) + 1}]", variant.label]
        slower = f"{variant.time_us / self.variants[0].time_us - 1:+z.1%}" if rank != "1" else ""
        return [rank, f"{variant.time_us:.2f}", slower, label(variant.figures["bound"]), variant.label]

    def _ranked(self, top: int) -> list[tuple[str, TriedVariant]]:
        passed = [each for each in self.variants[:top] if each.time_us < inf]
        listed = [(f"{at}=" if at > 1 and self._ties(each) else str(at), each) for at, each in enumerate(passed, 1)]
        return [*listed, ("as is", self.written)]

    def _sections(self, top: int = LISTED) -> Iterator[Section]:
        winner, failed = self.variants[0], [each for each in self.variants if each.time_us == inf]
        heading = f"{self.result.name} on {self.result.chip}: {winner.time_us:.2f} us with {winner.label}"
        if winner.time_us <= self.written.time_us and self._ties(self.written):
            heading += ", a tie with the program as is"
        elif self.written.time_us < inf:
            heading += f", {self.written.time_us / winner.time_us:.2f}x its speed as is"
        listed = [*self._ranked(top), *(("-", each) for each in failed[:FAILURES_LISTED])]
        errors = list(dict.fromkeys(each.figures["error"] for _, each in listed if "error" in each.figures))
        yield from (printable(heading), "")
        rows = [self._row(*each, errors) for each in listed]
        yield from (TextTable(("", ">us", ">slower", "limit", "variant"), rows, remarks=True), "")
        for number, why in enumerate(errors, start=1):
            yield from wrapped(printable(why), f"[{number}] ")
        if any(rank.endswith("=") for rank, _ in listed):
            error = gain_error_percent(self.result)
            yield f"= ties with the winner{f': the median error on gains is {error:.1f}%' if error else ''}."
        if len(failed) > FAILURES_LISTED:
            yield f"{len(failed) - FAILURES_LISTED} more failed; --json gives every variant."
        yield from skipped_lines(each.figures.get("skipped", 0) for each in self.variants)
        yield f"Ran {len(self.variants):,}; {len(failed):,} failed; left {self.untried:,} past the budget."

    def text(self, top: int = LISTED) -> str:
        """For the terminal, with the best `top`."""
        return as_text(self._sections(top))

    def plot(self) -> "Figure":
        """The microseconds of the best variants, and of the program as is."""
        from ascend_sim.views.pictures import bar_chart

        times = [(f"{rank}  {each.label}", each.figures.get("time_us")) for rank, each in self._ranked(PLOTTED)]
        return bar_chart(f"{self.result.name} on {self.result.chip}", times)
