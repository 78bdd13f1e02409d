"""Running a sweep's points in order, and `sim.sweep`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast
from warnings import warn

from ascend_sim.cpp.sources import Paths
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.inputs.guard import guarded_files, reserve_output
from ascend_sim.inputs.schema import as_list
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.pool import Workers, workers
from ascend_sim.studies.programs.call import ProgramCall, the_program
from ascend_sim.studies.scenarios import OnNote
from ascend_sim.studies.sweep.cliffs import Cliffs
from ascend_sim.studies.sweep.grid import Grid, read_sweep
from ascend_sim.studies.sweep.journal import Journal
from ascend_sim.studies.sweep.plot import SweepPlot
from ascend_sim.studies.sweep.point import FIGURES, SweepRow, measure, point_id
from ascend_sim.studies.sweep.programs import ProgramSweep
from ascend_sim.studies.sweep.view import MAX_POINTS_ALONE, SweepTable
from ascend_sim.views.text import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SweepOutcome(StudyOutcome):
    """The points of a sweep, the last axis varying fastest."""

    def __init__(self, grid: Grid, rows: list[SweepRow]) -> None:
        self._grid, self._rows = grid, rows

    @property
    def rows(self) -> list[SweepRow]:
        """Each point's value on every axis, then `time_us` and its other figures, or its `error`."""
        return self._rows

    def _sections(self) -> Iterable[Section]:
        table = SweepTable(self._grid, alone=self._grid.size <= MAX_POINTS_ALONE)
        for row in self._rows:
            table.add(row)
        return table.sections()

    def plot(self) -> "Figure":
        """Microseconds along the numeric axis with the most values, with cliffs marked; with none, a bar a point."""
        plot = SweepPlot(self._grid)
        for row in self._rows:
            plot.add(row)
        return plot.figure()


def _without(row: SweepRow, axes: list[str]) -> SweepRow:
    return {key: value for key, value in row.items() if key not in axes}


def run_sweep(
    sweep: Grid, pool: Workers, out: Path | None = None, exact: bool = False, on_note: OnNote = warn
) -> Iterator[SweepRow]:
    """A row for every point. Those that `out` already holds are read from it, and the rest are added to it."""
    names = [axis.name for axis in sweep.axes]
    if clash := next((name for name in names if name in {"id", *FIGURES}.difference(sweep.yielded_columns)), None):
        raise SimError(f"grid.{clash}: a column of the results has that name; call the axis something else")
    cliffs, done = Cliffs(sweep.axes), 0
    all_ascii = all(f"{axis.name}{axis.labels}".isascii() for axis in sweep.axes)
    with Journal(out, names, all_ascii) if out else nullcontext() as journal:
        if journal and (kept := journal.migrate(labels for labels, _ in sweep.points())):
            on_note(f"an earlier model timed the rows of {out}; they are now in {kept}, and every point is timed again")
        ids = (point_id(*point, exact) for point in sweep.points())
        for stored, (labels, _) in zip(journal.finished(ids) if journal else (), sweep.points()):
            row = {"id": stored["id"], **dict(zip(names, labels))} | stored
            cliffs.check(_without(stored, names))
            done += 1
            yield row
        for labels, point, figures in pool.map(partial(measure, exact=exact), islice(sweep.points(), done, None)):
            row = {"id": point, **dict(zip(names, labels)), **(figures := _without(figures, names))}
            if cliff := cliffs.check(figures):
                row["cliff"] = cliff
            if journal:
                journal.append(row)
            yield row


def sweep(
    scenario: Mapping[str, Any] | ProgramCall | Paths | None = None,
    grid: Mapping[str, Any] | None = None,
    *,
    chip: ChipSpec | Sequence[ChipSpec] | None = None,
    out: str | PathLike[str] | None = None,
    exact: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **axes: Any,
) -> SweepOutcome:
    """Time a scenario, a mapping or a path, at every combination of some of its keys. Times are in microseconds.

    Each further keyword is an axis: a scenario key and its values, as in `m=[16, 32]` or `m="16..4096:x2"`. `grid`
    holds axes whose keys have dots, as in {"chip.l2_bytes": ["100%", "50%"]}. `chip` is one chip or an axis of them.
    `out` is a .csv or .jsonl file to write, or to resume. `exact` steps every run. `jobs` is the number of local
    processes, one per core by default, and `scheduler` the address of a Dask cluster to use instead.

    A script, "FILE.py:FUNCTION", C++ sources or a `sim.program` may stand for the scenario, and is then run. Its axes
    are the function's arguments, or in `grid` "defines.NAME". Its variants run one at a time unless `jobs` is given.
    """
    if not isinstance(grid or {}, Mapping):
        raise SimError(f"grid: {repr(grid)[:60]} is not a mapping; name the axis, as in m=[16, 32]")
    file = None if out is None else Path(out)
    with guarded_files():
        if file:
            reserve_output(file, "out")
        axes, chips = {**(grid or {}), **axes}, as_list(chip)
        call = the_program(scenario)
        points = ProgramSweep(call, axes, chips) if call else read_sweep(cast(Any, scenario), axes, chips)
        with workers(jobs, scheduler, for_programs=call is not None) as pool:
            rows = list(run_sweep(points, pool, file, exact))
    if all("error" in row for row in rows):
        raise SimError(f"sweep: every point {'failed' if call else 'was refused'}; the first: {rows[0]['error']}")
    return SweepOutcome(points, rows)
