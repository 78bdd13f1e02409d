"""A Gantt chart with a lane per pipe. A long run shows how busy each pipe is throughout, and one window in full."""

from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Annotation

from ascend_sim.errors import SimError
from ascend_sim.isa.instructions import describe
from ascend_sim.runner.result import Result
from ascend_sim.views.facts import headline, silicon
from ascend_sim.views.pictures import Picture, picture_style, save_picture
from ascend_sim.views.selection import AUTOMATIC, MAX_DRAWN, CoreChoice, Selection, WindowChoice, select, timeline_of
from ascend_sim.views.text import micro, printable
from ascend_sim.views.tracks import COLOURS, LAUNCH_COLOUR, WAIT_COLOUR, Lane, Slice, Tracks, Window

READABLE_SLICES = 260
MAX_SLICES = 5000
MAX_ARROWS = 24
MAX_LANES = 600
BINS = 500
SHARED_AXIS_RATIO = 5
"""Runs further apart than this get an axis each, or the short ones would vanish."""
_WIDTH_INCHES, _LEFT_INCHES, _HEAD_INCHES, _FOOT_INCHES = 14.0, 1.3, 0.42, 0.32


def _frame(axes: Axes, tracks: Tracks, window: Window, named: bool) -> None:
    names = tracks.lane_names if named else []
    axes.set(xlim=window, ylim=(len(tracks.lanes) - 0.45, -0.55))
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.locator_params(axis="x", nbins=7)
    axes.spines[["top", "right", "left"]].set_visible(False)
    start = 0.0
    for step in tracks.result.steps:
        launch_us = step.hardware.microseconds(timeline_of(step).launch_cycles)
        axes.axvspan(start, start + launch_us, color=LAUNCH_COLOUR, linewidth=0, zorder=0)
        left, right = max(start, window[0]), min(start := start + step.time_us, window[1])
        if (share := (right - left) / (window[1] - window[0])) > 0.06:
            name = printable(step.name)[: int(80 * share)].replace("$", r"\$")
            axes.text(left, -0.55, f" {name}", ha="left", va="top", fontsize=7, color="#333333", zorder=9)
    axes.axvspan(0, tracks.launch_us, color=LAUNCH_COLOUR, linewidth=0, zorder=0)
    if tracks.launch_us - window[0] > 0.06 * (window[1] - window[0]):
        middle = (window[0] + min(tracks.launch_us, window[1])) / 2, (len(tracks.lanes) - 1) / 2
        axes.text(*middle, "launch", ha="center", va="center", color="#777777")


def _draw_shares(axes: Axes, tracks: Tracks, window: Window) -> None:
    edges = np.linspace(*window, BINS + 1)
    for row, (track, pipe) in enumerate(tracks.lanes):
        floor = row + 0.4
        axes.broken_barh([(window[0], window[1] - window[0])], (row - 0.4, 0.8), color="#f8f8f8", zorder=-1)
        heights = floor - 0.8 * track.busy_share(pipe, edges)
        axes.fill_between(edges, floor, [*heights, floor], step="post", color=COLOURS[pipe], linewidth=0)


def _draw_arrows(axes: Axes, waits: list[Slice], rows: dict[Lane, int]) -> None:
    for wait in waits:
        if (fired := wait.released_by) and (fired.core, fired.pipe) in rows:
            tail = fired.time, rows[fired.core, fired.pipe]
            style = {"arrowstyle": "->", "color": "#333333", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 0}
            axes.annotate("", (wait.ready, rows[wait.core, wait.pipe]), tail, arrowprops=style)


def _draw_slices(axes: Axes, tracks: Tracks, window: Window, inches: float) -> None:
    if tracks.count(window) > MAX_SLICES:
        _draw_shares(axes, tracks, window)
        return
    lanes = tracks.slices(window, MAX_SLICES)
    rows = {(track.core, pipe): row for row, (track, pipe) in enumerate(tracks.lanes)}
    letters_per_us, waits = 16 * inches / (window[1] - window[0]), []
    for lane, row in rows.items():
        slices = lanes[lane]
        waits += [each for each in slices if each.waiting]
        for waiting, colour, height in ((True, WAIT_COLOUR, 0.4), (False, COLOURS[lane[1]], 0.8)):
            spans = [(each.start, each.end - each.start) for each in slices if each.waiting == waiting]
            edges = [min(0.4, length * letters_per_us / 2) for _, length in spans]
            axes.broken_barh(spans, (row - height / 2, height), facecolor=colour, edgecolor="white", linewidth=edges)
        for each in slices:
            start, end = max(each.start, window[0]), min(each.end, window[1])
            name, detail = describe(each.instruction)
            wordings = [f"{name} {detail}"] if each.waiting else [f"{name} {detail}", name]
            if text := next((text for text in wordings if len(text) + 1 < (end - start) * letters_per_us), None):
                colour = "#6b5a22" if each.waiting else "white"
                axes.text((start + end) / 2, row, text, ha="center", va="center", fontsize=7, color=colour)
    if len(waits) <= MAX_ARROWS:
        _draw_arrows(axes, waits, rows)


def _title(tracks: Tracks) -> str:
    title = headline(tracks.result)
    if scored := silicon(tracks.result):
        title += f"; silicon {micro(scored.measured_us)} us"
    if tracks.result.skipped:
        title += f"; {tracks.result.skipped:.0%} extrapolated"
    return f"{title}  [{tracks.tracks[0].core}]" if len(tracks.tracks) == 1 else title


def _legend(figure: Figure, runs: Sequence[Tracks], bottom: float) -> None:
    pipes = sorted({pipe for tracks in runs for _, pipe in tracks.lanes})
    keys: list[Patch | Line2D] = [Patch(color=COLOURS[pipe], label=f"{pipe.label} busy") for pipe in pipes]
    keys += Patch(color=WAIT_COLOUR, label="stalled at a wait"), Patch(color=LAUNCH_COLOUR, label="launch")
    if any(isinstance(text, Annotation) for axes in figure.axes for text in axes.texts):
        arrow: dict[str, Any] = {"color": "#333333", "linewidth": 0.6, "marker": ">", "markersize": 3}
        keys.append(Line2D([], [], label="from a set to the wait that it ended", **arrow))
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, bottom), "borderaxespad": 0}
    figure.legend(handles=keys, ncols=len(keys), frameon=False, columnspacing=1.2, handlelength=1.4, **place)


@picture_style()
def timeline_figure(results: Sequence[Result], selection: Selection = AUTOMATIC) -> Figure:
    """One row for each result. Their windows have one length, so that they can be compared by eye."""
    if not 0 < len(results) <= MAX_DRAWN:
        raise SimError(f"timeline: one picture holds 1 to {MAX_DRAWN} results, not {len(results)}; choose some")
    for result in results:
        selection.check(result)
    runs = [Tracks(result, selection) for result in results]
    lanes = sum(len(tracks.lanes) for tracks in runs)
    if lanes > MAX_LANES:
        raise SimError(f"--cores: {lanes} lanes are past the limit of {MAX_LANES} in one picture; choose fewer cores")
    dense = bool(selection.window) or any(tracks.count(tracks.whole) > 2 * READABLE_SLICES for tracks in runs)
    # A tiny kernel is nearly all launch and start-up, so its work gets a panel of its own.
    working_us = 1.1 * max(tracks.result.time_us - tracks.started_us for tracks in runs)
    zoomed = dense or working_us < 0.4 * max(result.time_us for result in results)
    length = median(tracks.readable_us(READABLE_SLICES * len(tracks.tracks)) for tracks in runs)
    times = [result.time_us for result in results]
    shared = max(times) <= SHARED_AXIS_RATIO * min(times)
    lane_inches = 0.42 if lanes <= 8 else 0.26 if lanes <= 24 else 0.17
    top = height = lanes * lane_inches + len(runs) * (_HEAD_INCHES + _FOOT_INCHES) + 0.55
    figure = Picture(figsize=(_WIDTH_INCHES, height))
    margin = _LEFT_INCHES if any(len(tracks.tracks) > 1 for tracks in runs) else 0.75

    def panel(left: float, right: float, bottom: float, tall: float) -> Axes:
        return figure.add_axes((left / _WIDTH_INCHES, bottom / height, (right - left) / _WIDTH_INCHES, tall / height))

    right, split = _WIDTH_INCHES - 0.35, 5.3
    for tracks in runs:
        tall = lane_inches * len(tracks.lanes)
        bottom = top - _HEAD_INCHES - tall
        figure.text(margin / _WIDTH_INCHES, (top - 0.33) / height, _title(tracks), fontsize=11)
        whole = panel(margin, split if zoomed else right, bottom, tall)
        _frame(whole, tracks, (0.0, max(times)) if shared else tracks.whole, named=True)
        if zoomed:
            detail, first = panel(split + 0.45, right, bottom, tall), max(0.0, tracks.started_us - 0.05 * working_us)
            window = tracks.window(length) if dense else (first, first + working_us)
            _draw_shares(whole, tracks, tracks.whole)
            whole.axvspan(*window, fill=False, edgecolor="black", linewidth=0.8)
            _frame(detail, tracks, window, named=False)
            _draw_slices(detail, tracks, window, right - split)
        else:
            _draw_slices(whole, tracks, (0.0, max(times)) if shared else tracks.whole, right - margin)
        top = bottom - _FOOT_INCHES
    _legend(figure, runs, 0.24 / height)
    key = " Left: the whole run, height is the busy share. Right: the marked window." if zoomed else ""
    figure.text(0.5, 0.08 / height, f"Time in us.{key}", ha="center", color="#555555")
    return figure


def plot_results(results: Sequence[Result], cores: CoreChoice, window: WindowChoice) -> Figure:
    return timeline_figure(results, select(cores, window))


def draw_timeline(results: Sequence[Result], path: Path, selection: Selection = AUTOMATIC) -> None:
    save_picture(timeline_figure(results, selection), path)
