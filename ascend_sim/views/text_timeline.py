"""A timeline in characters."""

from collections.abc import Iterator

import numpy as np

from ascend_sim.runner.result import Result
from ascend_sim.views.selection import AUTOMATIC, Selection
from ascend_sim.views.text import WIDTH, micro
from ascend_sim.views.tracks import Tracks

MIN_COLUMNS = 40


def _shade(share: float) -> str:
    return "#" if share >= 0.75 else "+" if share >= 0.35 else "." if share > 1e-6 else " "


def timeline_lines(result: Result, selection: Selection = AUTOMATIC) -> Iterator[str]:
    tracks = Tracks(result, selection)
    start, end = tracks.window(result.time_us)
    names = tracks.lane_names
    width = max(map(len, names), default=0)
    columns = max(MIN_COLUMNS, WIDTH - width - len("   ||")) // 2 * 2
    edges = np.linspace(start, end, columns + 1)
    core = f" of {tracks.tracks[0].core}" if len(tracks.tracks) == 1 else ""
    yield f"Timeline{core}, {(end - start) / columns:.3g} us a column (# busy, + half, . a little)"
    for name, (track, pipe) in zip(names, tracks.lanes):
        yield f"  {name:{width}} |{''.join(map(_shade, track.busy_share(pipe, edges)))}|"
    yield f"  {'':{width}} {micro(start):{columns // 2 + 1}}{micro(end) + ' us':>{columns // 2 + 1}}"
