"""The search among a program's variants: all of them, or within a budget the neighbours of the fastest so far."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from math import inf
from random import Random
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.studies.pool import OnProgress, Workers, unreported
from ascend_sim.studies.programs.call import ProgramCall
from ascend_sim.studies.sweep.point import measure
from ascend_sim.studies.sweep.programs import ProgramSweep
from ascend_sim.studies.tune.budget import Budget
from ascend_sim.studies.tune.program_outcome import FAILURES_LISTED, ProgramTuning, TriedVariant
from ascend_sim.views.text import printable

_Indices = tuple[int, ...]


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
