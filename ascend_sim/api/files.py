"""Writing a result's timeline from Python."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import as_list
from ascend_sim.runner.result import Result
from ascend_sim.views import trace
from ascend_sim.views.selection import PICTURES, CoreChoice, WindowChoice, select


def _checked(results: list[Result], path: str | PathLike[str], suffixes: tuple[str, ...]) -> Path:
    if strays := [each for each in results if not isinstance(each, Result)]:
        raise SimError(f"result: {repr(strays[0])[:60]} is not a result; pass what sim.run returns")
    if Path(path).suffix.lower() not in suffixes:
        raise SimError(f"path: {path} must end in {' or '.join(suffixes)}")
    return Path(path)


def draw_timeline(
    results: Result | Sequence[Result],
    path: str | PathLike[str],
    *,
    cores: CoreChoice = None,
    window: WindowChoice = None,
) -> None:
    """Draw a Gantt chart with a lane per pipe into a .png, .svg or .pdf file. Up to 16 results are stacked.

    `cores` are numbers of cube cores, or "all"; by default, the one that ends last. `window` is a pair of
    microseconds from the start of the task; by default, all of a short run and a part of a long one.
    """
    from ascend_sim.views import gantt

    gantt.draw_timeline(as_list(results), _checked(as_list(results), path, PICTURES), select(cores, window))


def write_trace(
    result: Result, path: str | PathLike[str], *, cores: CoreChoice = None, window: WindowChoice = None
) -> str:
    """Write a .json trace for Perfetto or MindStudio Insight, and return which cores and time it holds.

    `cores` and `window` (microseconds) are as for `draw_timeline`. By default a small run is traced whole.
    """
    file, selection = _checked([result], path, (".json",)), select(cores, window)
    selection.check(result)
    return trace.write_trace(result, file, selection)
