"""A sweep as a picture: time along its main axis with the cliffs marked, or a bar a point if it has no such axis."""

from array import array
from heapq import nlargest
from math import isnan
from typing import TYPE_CHECKING, Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.studies.sweep.cliffs import main_axis, size_of
from ascend_sim.studies.sweep.grid import Axis, Grid
from ascend_sim.studies.sweep.point import SweepRow
from ascend_sim.views.text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_LINES, MAX_BARS, MAX_LABELS = 20, 120, 8


class _Cliff(NamedTuple):
    line: str
    x: float
    time_us: float
    cause: str


class SweepPlot:
    """Give it every row in order. It keeps two numbers for each."""

    def __init__(self, sweep: Grid) -> None:
        axes, size, self._title = sweep.axes, sweep.size, printable(sweep.title)
        self._x = main_axis(axes)
        self._others = [axis.name for axis in axes if axis is not self._x and len(axis.values) > 1]
        count, limit = (size // len(self._x.values), MAX_LINES) if self._x else (size, MAX_BARS)
        if count > limit:
            what = "lines" if self._x else "bars"
            raise SimError(f"plot: {count} {what} is past the limit of {limit}; use fewer values, or plot the CSV")
        self._series: dict[str, tuple[array[float], array[float]]] = {}
        self._cliffs: list[_Cliff] = []

    def add(self, row: SweepRow) -> None:
        name = printable(", ".join(f"{key}={row[key]}" for key in self._others))
        xs, times = self._series.setdefault(name, (array("d"), array("d")))
        xs.append(row[self._x.name] if self._x else 0)
        times.append(row.get("time_us", float("nan")))
        if "cliff" in row:
            self._cliffs.append(_Cliff(name, xs[-1], times[-1], row["cliff"]))

    def _lines(self, plot: Any, axis: Axis) -> None:
        for number, (name, (xs, times)) in enumerate(self._series.items()):
            style, marker = "-" if number < 10 else "--", "." if len(xs) <= 32 else ""
            plot.plot(*zip(*sorted(zip(xs, times))), style, marker=marker, linewidth=1.2, label=name)
        if self._cliffs:
            _, xs_of_cliffs, heights, _ = zip(*self._cliffs)
            plot.scatter(xs_of_cliffs, heights, marker="^", color="black", s=14, zorder=3, label="cliff")
        # Only a few causes fit; the file has them all.
        by_size = sorted(self._cliffs, key=lambda cliff: size_of(cliff.cause))
        one_each = list({cliff.x: cliff for cliff in by_size}.values())
        highest = sorted(
            nlargest(MAX_LABELS, one_each, key=lambda cliff: size_of(cliff.cause)), key=lambda each: each.x
        )
        key = []
        for number, (name, x, time, cause) in enumerate(highest, start=1):
            plot.annotate(str(number), (x, time), (-5, 5), textcoords="offset points", ha="right")
            key.append(f"{number}  {name}{', ' if name else ''}{axis.name}={x:g}: {cause}"[:160])
        plot.annotate("\n".join(key), (0, 0), (0, -38), "axes fraction", "offset points", va="top", fontsize=8)
        values = sorted(axis.labels)
        if values[0] > 0 and values[len(values) // 2] * 6 < values[-1]:
            from ascend_sim.views.pictures import label_plainly

            plot.set_xscale("log", base=2)
            label_plainly(plot.xaxis)
        plot.set(xlabel=axis.name, ylabel="time (us)")
        plot.set_ylim(bottom=0)
        if self._others or self._cliffs:
            plot.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)

    def figure(self) -> "Figure":
        from ascend_sim.views.pictures import Picture, bar_chart, picture_style

        if not self._x:
            bars = [(name, None if isnan(times[0]) else times[0]) for name, (_, times) in self._series.items()]
            return bar_chart(self._title, bars)
        with picture_style():
            figure = Picture((11, 6.5), layout="constrained")
            plot = figure.subplots()
            self._lines(plot, self._x)
            plot.xaxis.set_major_formatter("{x:g}")
            plot.spines[["top", "right"]].set_visible(False)
            plot.set_title(self._title)
        return figure
