"""The report's charts, as plotly figures in plain data. Plotly reads markup in its texts, so names are escaped."""

from collections.abc import Iterator, Sequence
from html import escape
from statistics import median
from typing import Any

import numpy as np

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import describe
from ascend_sim.runner.result import Result
from ascend_sim.views.selection import timeline_of
from ascend_sim.views.text import place, printable
from ascend_sim.views.tracks import COLOURS, Lane, Slice, Tracks

Chart = dict[str, Any]
DEFAULT_SLICES = 4000
MAX_SLICES = 12_000
"""In one page. More would make it slow to pan."""
SLICES_IN_VIEW = 260
SHARE_CELLS = 120_000
_LANE_PIXELS = 32


def _text(name: str) -> str:
    return escape(printable(name)[:80], quote=False)


def _chart(data: list[Chart], height: int, x: Chart, y: Chart, **layout: Any) -> Chart:
    axis = {"automargin": True, "zeroline": False, "gridcolor": "#eee"}
    frame = {"height": height, "margin": {"l": 10, "r": 10, "t": 30, "b": 10}, "hovermode": "closest"}
    return {"data": data, "layout": frame | {"xaxis": axis | x, "yaxis": axis | y} | layout}


def _rows(runs: Sequence[Tracks]) -> list[dict[Lane, int]]:
    """Each run's lanes, with a row left free above them for its name."""
    rows, top = [], 0
    for tracks in runs:
        rows.append({(track.core, pipe): row for row, (track, pipe) in enumerate(tracks.lanes, start=top + 1)})
        top += len(tracks.lanes) + 1
    return rows


def _lanes_chart(data: list[Chart], runs: Sequence[Tracks], titles: Sequence[str], x: Chart, **layout: Any) -> Chart:
    rows = _rows(runs)
    ticks = {row: tracks.lane_name(*lane) for tracks, own in zip(runs, rows) for lane, row in own.items()}
    heading = {"xref": "paper", "x": 0, "xanchor": "left", "showarrow": False, "bgcolor": "white"}
    names = [
        heading | {"y": min(own.values()) - 1, "text": f"<b>{_text(title)}</b>"} for own, title in zip(rows, titles)
    ]
    y = {"tickvals": list(ticks), "ticktext": list(ticks.values()), "range": [max(ticks) + 0.6, -0.6]}
    y |= {"fixedrange": True, "showgrid": False}
    height = 90 + (_LANE_PIXELS if len(ticks) < 30 else 15) * (max(ticks) + 1)
    return _chart(data, height, x, y, annotations=names, showlegend=False, **layout)


def whole_run_chart(runs: Sequence[Tracks], names: Sequence[str]) -> Chart:
    bins, data = min(1500, max(20, SHARE_CELLS // sum(len(tracks.lanes) for tracks in runs))), []
    for tracks, rows in zip(runs, _rows(runs)):
        edges = np.linspace(*tracks.whole, bins + 1)
        for track, pipe in tracks.lanes:
            row, percent = rows[track.core, pipe], np.ceil(100 * track.busy_share(pipe, edges) - 1e-6).astype(int)
            data.append(
                {"type": "heatmap", "z": [percent.tolist()], "zmin": 0, "zmax": 100, "showscale": False}
                | {"x0": edges[1] / 2, "dx": edges[1], "y": [row - 0.4, row + 0.4]}
                | {"colorscale": [[0, "#fafafa"], [1, COLOURS[pipe]]]}
                | {"hovertemplate": f"{pipe.label}: %{{z}}% busy at %{{x:,.2f}} us<extra></extra>"}
            )
    titles = [f"{name}, {run.tracks[0].core}" if len(run.tracks) == 1 else name for name, run in zip(names, runs)]
    return _lanes_chart(data, runs, titles, {"title": {"text": "us"}})


def _hover(tracks: Tracks, each: Slice) -> str:
    cycles = (each.ready - each.start) * tracks.result.hardware.clock_mhz
    lines = [" ".join(describe(each.instruction)), f"{cycles:,.0f} cycles from {each.start:,.3f} us"]
    lines.append(place(*each.instruction.where))
    if by := each.released_by:
        lines.append(f"set by {by.pipe.label} of {by.core} at {place(*by.instruction.where)}")
    return "<br>".join(map(_text, lines))


def _slice_traces(tracks: Tracks, rows: dict[Lane, int], window: tuple[float, float], origin: float) -> Iterator[Chart]:
    arrows: list[tuple[float | None, int | None]] = []
    for lane, slices in tracks.slices(window, MAX_SLICES).items():
        for waiting, colour, width in ((True, "#e9cf87", 0.4), (False, COLOURS[lane[1]], 0.8)):
            own = [each for each in slices if each.waiting == waiting and lane in rows]
            yield (
                {"type": "bar", "orientation": "h", "width": width, "y": [rows[lane] for _ in own]}
                | {"base": [round(each.start - origin, 4) for each in own]}
                | {"x": [round(each.end - each.start, 4) for each in own], "hoverinfo": "text"}
                | {"hovertext": [_hover(tracks, each) for each in own]}
                | {"marker": {"color": colour, "line": {"color": "white", "width": 0.3}}}
            )
        for each in slices:
            if (work := each.released_by) and lane in rows and (work.core, work.pipe) in rows:
                tail = round(work.time - origin, 4), rows[work.core, work.pipe]
                arrows += tail, (round(each.ready - origin, 4), rows[lane]), (None, None)
    heads = {"symbol": "arrow", "angleref": "previous", "color": "#333", "opacity": 1}
    yield (
        {"type": "scatter", "name": "waits", "mode": "lines+markers", "hoverinfo": "skip"}
        | {"x": [x for x, _ in arrows], "y": [y for _, y in arrows]}
        | {"line": {"color": "rgba(40,40,40,0.6)", "width": 0.7}}
        | {"marker": heads | {"size": [0, 7, 0] * (len(arrows) // 3)}}
    )


def instruction_chart(runs: Sequence[Tracks], names: Sequence[str]) -> Chart:
    """Runs whose windows lie apart are lined up at their windows' starts."""
    windows = [tracks.window(tracks.readable_us(DEFAULT_SLICES // len(runs))) for tracks in runs]
    if (total := sum(tracks.count(window) for tracks, window in zip(runs, windows))) > MAX_SLICES:
        windows = [(start, start + (end - start) * 0.8 * MAX_SLICES / total) for start, end in windows]
    apart = len({start for start, _ in windows}) > 1
    data: list[Chart] = []
    for tracks, rows, window in zip(runs, _rows(runs), windows):
        data += _slice_traces(tracks, rows, window, window[0] if apart else 0.0)
    first, longest = 0.0 if apart else windows[0][0], max(end - start for start, end in windows)
    in_view = min(longest, median(tracks.readable_us(SLICES_IN_VIEW * len(tracks.tracks)) for tracks in runs))
    if len(runs) == 1:
        first += 0.6 * (longest - in_view) if first > 0 else 0.0  # where a tile ends
    elif not apart and all(window == tracks.whole for window, tracks in zip(windows, runs)):
        in_view = longest
    titles = [f"{name[:50]}, {start:,.2f} to {end:,.2f} us" for name, (start, end) in zip(names, windows)]
    x = {"title": {"text": "us from the start of each window" if apart else "us"}, "range": [first, first + in_view]}
    return _lanes_chart(data, runs, titles, x, barmode="overlay", dragmode="pan")


def cores_chart(result: Result) -> Chart:
    runs, us = timeline_of(result).runs, result.hardware.microseconds
    cores = sorted(runs)
    names = [str(core) for core in cores]
    ends = [round(us(runs[core].end), 3) for core in cores]
    data: list[Chart] = [{"type": "bar", "name": "core time", "x": names, "y": ends, "marker": {"color": "#ddd"}}]
    for pipe in Pipe:
        if any(busy := [round(us(runs[core].busy[pipe]), 3) or None for core in cores]):
            marker = {"color": COLOURS[pipe], "size": 7}
            data.append(
                {"type": "scatter", "mode": "markers", "name": pipe.label, "x": names, "y": busy, "marker": marker}
            )
    return _chart(data, 320, {"type": "category"}, {"title": {"text": "busy us"}}, hovermode="x unified")


def roofline_chart(results: Sequence[Result], names: Sequence[str]) -> Chart:
    """Each result twice: against its bytes from DRAM, and against all the bytes that its cores move."""
    points: dict[str, list[tuple[float, float, str]]] = {"DRAM": [], "L2": []}
    roofs: dict[tuple[str, str, float, float], None] = {}
    for result, name in zip(results, names):
        chip, traffic, operations = result.hardware, timeline_of(result).traffic, 2 * result.macs.total()
        levels = (
            ("DRAM", traffic.dram_read + traffic.dram_written, chip.dram_bytes_per_cycle),
            ("L2", traffic.read + traffic.written, chip.l2_slices * chip.l2_bytes_per_cycle),
        )
        for level, size, per_cycle in levels:
            if size and operations:
                points[level].append((operations / size, result.tflops, _text(name)))
                peak = round(result.tflops / result.utilization, 6)
                roofs[level, result.chip, peak, per_cycle * chip.clock_mhz / 1e6] = None
    reach = [x for each in points.values() for x, _, _ in each] + [peak / rate for _, _, peak, rate in roofs]
    low, high = min(reach, default=1) / 3, max(reach, default=1) * 3
    colours = {"DRAM": "#d55e00", "L2": "#0072b2"}
    data: list[Chart] = []
    for level, chip_name, peak, rate in roofs:
        data.append(
            {"type": "scatter", "mode": "lines", "name": _text(f"{level} roof, {chip_name}")}
            | {"x": [low, peak / rate, high], "y": [low * rate, peak, peak], "line": {"color": colours[level]}}
        )
    for level, found in points.items():
        data.append(
            {"type": "scatter", "mode": "markers", "name": f"per {level} byte"}
            | {"x": [x for x, _, _ in found], "y": [y for _, y, _ in found], "text": [name for _, _, name in found]}
            | {"marker": {"color": colours[level], "size": 10}}
        )
    x, y = (
        {"type": "log", "dtick": "D2", "minorloglabels": "complete", "title": {"text": title}}
        for title in ("operations per byte", "TFLOPS")
    )
    return _chart(data, 380, x, y)
