"""What differs between runs, and which pipe gained by it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal

import msgspec
from msgspec import Struct

from ascend_sim.hardware.units import Pipe
from ascend_sim.runner.breakdown import PipeTime
from ascend_sim.runner.result import Result
from ascend_sim.views.facts import limit_cell

Changes = dict[str, tuple[Any, Any]]
"""By dotted scenario key: the value before and after."""
_APART = ("name", "chip", "schedule", "measured", "steps")


class Difference(Struct, frozen=True):
    """From one run to the next."""

    before: str
    after: str
    speedup: float
    measured_speedup: float | None
    verdict: Literal["faster", "slower", "tie", "failed"]
    """A run that failed neither wins nor loses."""
    tie_percent: float | None
    """The model's median error on gains. None if it has not been measured, and then only equal times tie."""
    changes: Changes
    pipes_us: dict[str, float]
    """How each pipe's busy time moved, the largest move first."""
    stalled_us: dict[str, float]
    """The same for the time that each pipe stood at a wait."""
    critical_path_us: dict[str, float]
    """How each part of the critical path moved, most in the direction of the whole first. They add up to the whole."""
    bounds: tuple[str, str]
    limits: tuple[str, str]
    """As the table of runs words them."""


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Struct):
        value = msgspec.structs.asdict(value)
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _leaves(item, f"{key}.{name}" if key else name)
    else:
        yield key, sorted(value) if isinstance(value, frozenset) else msgspec.to_builtins(getattr(value, "name", value))


def differences(before: Any, after: Any, key: str = "") -> Changes:
    old, new = dict(_leaves(before, key)), dict(_leaves(after, key))
    return {name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}


def _problem(result: Result) -> dict[str, Any]:
    fields = msgspec.structs.asdict(result.scenario) if result.scenario else {}
    stated = {key: value for key, value in fields.items() if key not in _APART}
    steps = {str(number): _problem(step) | {"reads": step.reads} for number, step in enumerate(result.steps, start=1)}
    if result.settings is not None:
        return result.settings
    return stated | {"schedule": result.schedule or {}, "steps": steps}


def changes_between(before: Result, after: Result) -> Changes:
    same_soc = before.chip == after.chip
    chip = differences(before.hardware, after.hardware, "chip") if same_soc else {"chip": (before.chip, after.chip)}
    return chip | differences(_problem(before), _problem(after))


def gain_error_percent(*results: Result) -> float | None:
    """The model's median error on a gain between these runs, if it has been measured on all their chips."""
    errors = [result.hardware.accuracy.get("gain") for result in results]
    return max(error.median_percent for error in errors if error) if all(errors) else None


def _pipe_times(result: Result, pipe: Pipe) -> list[PipeTime]:
    """On the cores whose pipe msprof reports. Its own figure for Fixpipe would count a stall as busy."""
    kind, times = result.cores_of(pipe)[0].kind, result.breakdown.pipes if result.breakdown else ()
    return [each for each in times if (each.core, each.pipe) == (kind, pipe.key)]


def _pipe_moves(before: Result, after: Result, figure: Callable[[PipeTime], float]) -> dict[str, float]:
    old, new = ({pipe: sum(map(figure, _pipe_times(each, pipe)), 0.0) for pipe in Pipe} for each in (before, after))
    moves = {pipe.key: new[pipe] - old[pipe] for pipe in Pipe}
    return dict(sorted(moves.items(), key=lambda item: -abs(item[1])))


def difference(before: Result, after: Result, names: tuple[str, str]) -> Difference:
    speedup, tie_percent = before.time_us / after.time_us, gain_error_percent(before, after)
    apart_percent = 100 * (max(speedup, 1 / speedup) - 1)
    tie = apart_percent == 0 or apart_percent < (tie_percent or 0)
    measured = [(result.measured or {}).get("time_us", 0.0) for result in (before, after)]
    old, new = (result.breakdown.critical_path_us if result.breakdown else {} for result in (before, after))
    path = {limit: new.get(limit, 0.0) - old.get(limit, 0.0) for limit in old | new}
    return Difference(
        *names,
        speedup=speedup,
        measured_speedup=measured[0] / measured[1] if all(measured) else None,
        verdict="failed" if before.failed or after.failed else "tie" if tie else "faster" if speedup > 1 else "slower",
        tie_percent=tie_percent,
        changes=changes_between(before, after),
        pipes_us=_pipe_moves(before, after, lambda pipe: pipe.busy_us),
        stalled_us=_pipe_moves(before, after, lambda pipe: pipe.stalled_us),
        critical_path_us=dict(sorted(path.items(), key=lambda item: item[1], reverse=speedup < 1)),
        bounds=(before.bound, after.bound),
        limits=(limit_cell(before), limit_cell(after)),
    )


def distinct_names(results: Sequence[Result]) -> list[str]:
    """The results' names, with the chip or a number added if that is what tells them apart."""
    for names in ([each.name for each in results], [f"{each.name} on {each.chip}" for each in results]):
        if len(set(names)) == len(names):
            return names
    return [f"{each.name} ({number})" for number, each in enumerate(results, start=1)]


def consecutive_differences(results: Sequence[Result]) -> list[Difference]:
    """Each timed result against the one before it."""
    timed = [result for result in results if result.cycles]
    return [difference(*pair, names) for pair, names in zip(pairwise(timed), pairwise(distinct_names(timed)))]
