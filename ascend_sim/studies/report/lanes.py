"""What the page needs to draw one run. Times are cycles from the start of the task."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Party
from ascend_sim.isa.instructions import describe
from ascend_sim.isa.location import as_chain
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.studies.report.folded import RowKind, pack_core
from ascend_sim.studies.report.listing import Listings
from ascend_sim.timing.lowering import Op
from ascend_sim.views.selection import Selection, timeline_of
from ascend_sim.views.text import printable
from ascend_sim.views.tracks import Tracks, releases_of

BARS_IN_VIEW = 200
MAX_BYTES = 50_000_000
"""Of one run's cores. Past it, those that `--cores` does not name are left out."""


class RaceEnd(NamedTuple):
    """The bar of one of a race's two instructions."""

    core: int
    pipe: int
    start: float
    end: float
    does: str


class _ShownOp(NamedTuple):
    name: str
    detail: str
    waits: bool
    pipe: int
    latency: float
    places: tuple[tuple[int, int], ...]
    """Its line and that line's callers, each a number of a file and of a line. None in a built-in operator."""


def _made_by(op: Op, party: Party) -> bool:
    """An op's own chain of calls ends at the top of its template, and a party's goes on."""
    where = op.instruction.where
    callers = as_chain(where).callers
    at_line = tuple(where) == (party.file, party.line) and callers == party.callers[: len(callers)]
    return at_line and not op.waits and Pipe(op.pipe).key == party.pipe


def race_end(result: Result, party: Party) -> RaceEnd | None:
    timeline = result.timeline
    names = [str(core) for core in timeline.runs] if timeline else []
    if not timeline or party.does == "wait" or party.core not in names:
        return None
    number, before = names.index(party.core), party.round
    for tape, offset in list(timeline.runs.values())[number].plays:
        ops, op, start, end = tape.intervals()
        rows = np.flatnonzero(np.array([_made_by(each, party) for each in ops], dtype=bool)[op])
        if before < len(rows):
            times = (float(each[rows[before]] + offset + timeline.launch_cycles) for each in (start, end))
            return RaceEnd(number, ops[op[rows[before]]].pipe, next(times), next(times), party.does)
        before -= len(rows)
    return None


def _launches(result: Result) -> Iterator[tuple[float, float, str]]:
    """When each launch begins and ends, and in a chain the name of its step."""
    start = 0
    for step in result.steps or [result]:
        yield start, start + timeline_of(step).launch_cycles, printable(step.name) if result.steps else ""
        start += step.cycles


def _first_window(result: Result, selection: Selection, group: int) -> list[float]:
    tracks = Tracks(result, Selection((range(group, group + 1),), selection.window))
    start, end = tracks.window(tracks.readable_us(BARS_IN_VIEW * len(tracks.tracks)))
    if not selection.window and end - start > 0.5 * result.time_us:
        start, end = tracks.whole
        if tracks.started_us > 0.7 * end:  # nearly all launch and start-up
            start = tracks.started_us - 0.2 * (end - tracks.started_us)
    return [each * result.hardware.clock_mhz for each in (start, end)]


def run_lanes(result: Result, selection: Selection, listings: Listings) -> dict[str, Any]:
    timeline, releases = timeline_of(result), releases_of(result)
    cores = {core: number for number, core in enumerate(timeline.runs)}
    shown_ops: dict[_ShownOp, int] = {}
    numbers: dict[Op, int] = {}

    def number_of(op: Op) -> int:
        if op not in numbers:
            name, detail = map(printable, describe(op.instruction))
            shown = _ShownOp(name, detail, op.waits, op.pipe, op.latency, listings.places(op.instruction.where))
            numbers[op] = shown_ops.setdefault(shown, len(shown_ops))
        return numbers[op]

    def name_kind(kind: RowKind) -> tuple[int, int | None, int | None]:
        op, setter, sender = kind
        return number_of(op), number_of(setter) if setter else None, cores[sender] if sender else None

    chosen = selection.cores_in(result)
    packed: dict[Core, str] = {}
    for core in dict.fromkeys([*chosen, *cores]):
        if core in chosen or sum(map(len, packed.values())) < MAX_BYTES:
            packed[core] = pack_core(timeline, core, releases, name_kind)
    return {
        "clock": result.hardware.clock_mhz,
        "cycles": timeline.cycles,
        "launches": list(_launches(result)),
        "ops": [each._asdict() for each in shown_ops],
        "cores": [
            {"name": str(core), "group": core.group, "kind": core.kind.value, "packed": packed.get(core)}
            | {"end": float(timeline.launch_cycles + run.end), "busy": [float(each) for each in run.busy]}
            for core, run in timeline.runs.items()
        ],
        "groups": list(dict.fromkeys(core.group for core in chosen)),
        "window": _first_window(result, selection, chosen[0].group),
        "chosen": selection != Selection(),
    }
