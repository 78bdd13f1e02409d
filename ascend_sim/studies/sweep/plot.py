"""A sweep as a picture: time along its main axis with the cliffs marked, or a bar a point if it has no such axis."""

from array import array
from heapq import nlargest
from pathlib import Path
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import whole_file
from ascend_sim.studies.sweep.cliffs import main_axis, size_of
from ascend_sim.studies.sweep.grid import Axis
from ascend_sim.studies.sweep.rows import Row
from ascend_sim.views.text import printable

MOST_LINES, MOST_BARS, MOST_LABELS = 20, 120, 8


class SweepPlot:
    """Give it every row in order. It keeps two numbers for each."""

    def __init__(self, path: Path, axes: list[Axis], size: int, title: str) -> None:
        self._path, self._title = path, printable(title)
        self._x = main_axis(axes)
        self._others = [axis.name for axis in axes if axis is not self._x and len(axis.values) > 1]
        count, limit = (size // len(self._x.values), MOST_LINES) if self._x else (size, MOST_BARS)
        if count > limit:
            what = "lines" if self._x else "bars"
            raise SimError(f"plot: {count} {what} is past the limit of {limit}; use fewer values, or plot the CSV")
        self._series: dict[str, tuple[array[float], array[float]]] = {}
        self._cliffs: list[tuple[str, float, float, str]] = []

    def add(self, row: Row) -> None:
        name = printable(", ".join(f"{key}={row[key]}" for key in self._others))
        xs, times = self._series.setdefault(name, (array("d"), array("d")))
        xs.append(row[self._x.name] if self._x else 0)
        times.append(row.get("time_us", float("nan")))
        if "cliff" in row:
            self._cliffs.append((name, xs[-1], times[-1], row["cliff"]))

    def _lines(self, plot: Any, axis: Axis) -> None:
        for number, (name, (xs, times)) in enumerate(self._series.items()):
            style = "-" if number < 10 else "--"
            plot.plot(*zip(*sorted(zip(xs, times))), style, marker="." * (len(xs) <= 32), linewidth=1.2, label=name)
        if self._cliffs:
            _, xs_of_cliffs, heights, _ = zip(*self._cliffs)
            plot.scatter(xs_of_cliffs, heights, marker="^", color="black", s=14, zorder=3, label="cliff")
        # Only a few causes fit; the file has them all.
        by_size = sorted(self._cliffs, key=lambda cliff: size_of(cliff[3]))
        one_each = list({cliff[1]: cliff for cliff in by_size}.values())
        highest = sorted(nlargest(MOST_LABELS, one_each, key=lambda cliff: size_of(cliff[3])), key=lambda each: each[1])
        key = []
        for number, (name, x, time, cause) in enumerate(highest, start=1):
            plot.annotate(str(number), (x, time), (-5, 5), textcoords="offset points", ha="right", weight="bold")
            key.append(f"{number}  {f'{name}, ' * bool(name)}{axis.name}={x:g}: {cause}"[:160])
        plot.annotate("\n".join(key), (0, 0), (0, -38), "axes fraction", "offset points", va="top", fontsize=8)
        values = sorted(axis.labels)
        if values[0] > 0 and values[len(values) // 2] * 6 < values[-1]:
            plot.set_xscale("log", base=2)
        plot.set(xlabel=axis.name, ylabel="time (us)")
        plot.set_ylim(bottom=0)
        if self._others or self._cliffs:
            plot.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)

    def _bars(self, plot: Any) -> None:
        times = [times[0] for _, times in self._series.values()]
        bars = plot.barh(range(len(times)), [time if time == time else 0 for time in times])
        plot.bar_label(bars, [f"{time:.1f}" if time == time else "refused" for time in times], padding=3, fontsize=8)
        plot.set_yticks(range(len(times)), list(self._series), fontsize=8)
        plot.invert_yaxis()
        plot.set(xlabel="time (us)")

    def save(self) -> None:
        from matplotlib import rc_context
        from matplotlib.figure import Figure

        with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
            figure = Figure((11, 6.5 if self._x else 1.5 + 0.25 * len(self._series)), dpi=120, layout="constrained")
            plot = figure.subplots()
            self._lines(plot, self._x) if self._x else self._bars(plot)
            plot.xaxis.set_major_formatter("{x:g}")
            plot.set_title(self._title)
            with whole_file(self._path) as scratch:
                figure.savefig(scratch)
