"""The search among a program's variants: all of them, or within a budget the neighbours of the fastest so far."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from math import inf
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.differences import gain_error_percent
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.pool import OnProgress, Workers, unreported
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.sweep.point import SweepRow, measure
from ascend_sim.studies.sweep.programs import ProgramSweep
from ascend_sim.studies.tune.budget import Budget
from ascend_sim.views.text import Section, TextTable, as_text, label, printable, skipped_lines, wrapped

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LISTED, PLOTTED, FAILURES_LISTED = 5, 20, 12
_Indices = tuple[int, ...]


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
        yield from (*wrapped(printable(heading)), "")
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


def _to_try(sizes: Sequence[int], tried: Mapping[_Indices, TriedVariant], drawn: Random) -> Iterator[_Indices]:
    """Those one axis away from the fastest that has any left, the nearest first. With none, one at random."""
    for best in sorted((each for each in tried if tried[each].time_us < inf), key=lambda each: tried[each].time_us):
        steps = sorted((abs(to - best[at]), at, to) for at, size in enumerate(sizes) for to in range(size))
        fresh = [each for _, at, to in steps if (each := (*best[:at], to, *best[at + 1 :])) not in tried]
        if fresh:
            yield from fresh[: 2 * len(sizes)]
            return
    start = tuple(size // 2 for size in sizes)
    while start in tried:
        start = tuple(map(drawn.randrange, sizes))
    yield start


def _search(grid: ProgramSweep, pool: Workers, budget: int, exact: bool, on_progress: OnProgress) -> list[TriedVariant]:
    sizes = [len(axis.values) for axis in grid.axes]
    tried: dict[_Indices, TriedVariant] = {}
    drawn, total = Random(0), min(budget, grid.size)
    while len(tried) < total:
        wanted = product(*map(range, sizes)) if grid.size <= budget else _to_try(sizes, tried, drawn)
        points = {each: grid.point(each) for each in islice(wanted, total - len(tried))}
        for each, (labels, _, figures) in zip(points, pool.map(partial(measure, exact=exact), points.values())):
            keys = {axis.name: (axis.values if axis.path else axis.labels)[at] for axis, at in zip(grid.axes, each)}
            text = printable(" ".join(f"{name}={value}" for name, value in zip(keys, labels)))
            tried[each] = TriedVariant(keys, text, points[each][1], figures)
            on_progress(len(tried), total)
    return sorted((tried[each] for each in sorted(tried)), key=lambda each: each.time_us)


def refuse_for_programs(options: Mapping[str, object]) -> None:
    for name in (name for name, value in options.items() if value):
        raise SimError(f"{name}: it is for a scenario, and this is a program; leave it out")


def tune_program(
    call: ProgramCall,
    allow: Mapping[str, Any],
    pool: Workers,
    budget: int | None,
    *,
    check: bool = False,
    exact: bool = False,
    on_progress: OnProgress = unreported,
) -> ProgramTuning:
    """The winner has passed twice. With `check`, its output is also that of the program as is."""
    from ascend_sim.studies.programs.running import hold_to, program_result, why_failed

    budget = Budget(budget, shrinks=False).most
    grid = ProgramSweep(call, allow)
    if (reference := program_result(call, exact, check) if check else None) and reference.failed:
        raise SimError(
            f"check: the winner is held to the output of the program as is, which fails: {why_failed(reference)}"
        )
    variants = _search(grid, pool, budget, exact, on_progress)
    while (best := variants[0]).time_us < inf:
        assert isinstance(best.call, ProgramCall)
        result = program_result(best.call, exact, check)
        if reference:
            hold_to(reference, result)
        if not (why := why_failed(result)):
            written = TriedVariant({}, "", call, measure(([], call), exact)[2])
            return ProgramTuning(variants, written, result, grid.size - len(variants))
        variants = [*variants[1:], best._replace(figures={"error": why})]
    reasons = (f"\n  {each.label}: {each.figures['error']}" for each in variants[:FAILURES_LISTED])
    raise SimError(f"all {len(variants)} variants failed:{''.join(reasons)}")
