"""Running a sweep's points in order."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path
from warnings import warn

from ascend_sim.errors import SimError
from ascend_sim.studies.pool import Workers
from ascend_sim.studies.scenarios import OnNote
from ascend_sim.studies.sweep.cliffs import Cliffs
from ascend_sim.studies.sweep.grid import Sweep
from ascend_sim.studies.sweep.journal import Journal
from ascend_sim.studies.sweep.point import FIGURES, SweepRow, measure, point_id


def run_sweep(
    sweep: Sweep, pool: Workers, out: Path | None = None, exact: bool = False, on_note: OnNote = warn
) -> Iterator[SweepRow]:
    """A row for every point. Those that `out` already holds are read from it, and the rest are added to it."""
    names = [axis.name for axis in sweep.axes]
    if clash := next((name for name in names if name in ("id", *FIGURES)), None):
        raise SimError(f"grid.{clash}: a column of the results has that name; call the axis something else")
    cliffs, done = Cliffs(sweep.axes), 0
    with Journal(out, names) if out else nullcontext() as journal:
        if journal and (kept := journal.migrate(labels for labels, _ in sweep.points())):
            on_note(f"an earlier model timed the rows of {out}; they are now in {kept}, and every point is timed again")
        ids = (point_id(*point, exact) for point in sweep.points())
        for stored, (labels, _) in zip(journal.finished(ids) if journal else (), sweep.points()):
            row = {"id": stored["id"], **dict(zip(names, labels))} | stored
            cliffs.check(row)
            done += 1
            yield row
        for labels, point, figures in pool.map(partial(measure, exact=exact), islice(sweep.points(), done, None)):
            row = {"id": point, **dict(zip(names, labels)), **figures}
            if cliff := cliffs.check(row):
                row["cliff"] = cliff
            if journal:
                journal.append(row)
            yield row
