"""A Chrome trace in the vendor simulator's dialect, which both Perfetto and MindStudio Insight read."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import Any

import msgspec

from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.inputs.files import whole_file
from ascend_sim.isa.instructions import describe
from ascend_sim.isa.program import Core
from ascend_sim.runner.result import Result
from ascend_sim.views.selection import ALL_CORES, AUTOMATIC, Selection
from ascend_sim.views.text import counted, micro, place
from ascend_sim.views.tracks import FiredSet, Lane, Slice, Tracks

DEFAULT_SLICES = 100_000
MAX_SLICES = 1_000_000
TraceEvent = dict[str, Any]
_THREADS = {
    Pipe.SCALAR: ("SCALAR", 1, "startup"),
    Pipe.MTE1: ("MTE1", 3, "thread_state_running"),
    Pipe.CUBE: ("CUBE", 4, "background_memory_dump"),
    Pipe.FIXPIPE: ("FIXP", 5, "thread_state_unknown"),
    Pipe.MTE2: ("MTE2", 6, "thread_state_iowait"),
    Pipe.VECTOR: ("VECTOR", 7, "cq_build_failed"),
    Pipe.MTE3: ("MTE3", 8, "rail_response"),
}
"""The vendor's name, sort index and colour."""


def _process(core: Core) -> str:
    return f"core{core.group}." + (f"veccore{core.sub}" if core.kind is CoreKind.VECTOR else "cubecore0")


def _on(core: Core, pipe: Pipe) -> TraceEvent:
    return {"pid": _process(core), "tid": _THREADS[pipe][0]}


def _metadata(lanes: list[Lane]) -> Iterator[TraceEvent]:
    for core in dict.fromkeys(core for core, _ in lanes):
        index = 3 * core.group + 1 + (1 + core.sub if core.kind is CoreKind.VECTOR else 0)
        process = {"ph": "M", "pid": _process(core), "tid": "NA"}
        yield process | {"name": "process_name", "args": {"name": _process(core)}}
        yield process | {"name": "process_sort_index", "args": {"sort_index": index}}
    for core, pipe in lanes:
        name, index, _ = _THREADS[pipe]
        yield _on(core, pipe) | {"ph": "M", "name": "thread_name", "args": {"name": name}}
        yield _on(core, pipe) | {"ph": "M", "name": "thread_sort_index", "args": {"sort_index": index}}


def _nanoseconds(us: float) -> int:
    """Viewers count whole nanoseconds, and slices must not come to overlap by their rounding."""
    return round(us * 1000)


def _slices(lanes: dict[Lane, list[Slice]]) -> Iterator[TraceEvent]:
    described: dict[object, TraceEvent] = {}
    for (core, pipe), slices in lanes.items():
        lane = _on(core, pipe)
        for each in slices:
            by = each.released_by
            if (
                key := (id(each.instruction), each.waiting, by and (by.core, by.pipe, id(by.instruction)))
            ) not in described:
                name, detail = describe(each.instruction)
                arguments = {"code": place(*each.instruction.where), "detail": detail}
                if by:
                    arguments["set_at"] = f"{by.pipe.label} of {by.core} at {place(*by.instruction.where)}"
                name, colour = ("WAIT_FLAG", "yellow") if each.waiting else (name, _THREADS[pipe][2])
                described[key] = {"ph": "X", "name": name, "cname": colour, "args": arguments}
            start, end = _nanoseconds(each.start), _nanoseconds(each.end)
            yield described[key] | lane | {"ts": start / 1000, "dur": (end - start) / 1000}


def _set_slice(fired: FiredSet, start: int) -> TraceEvent:
    arguments = {"code": place(*fired.instruction.where), "detail": describe(fired.instruction)[1]}
    event = {"ph": "X", "name": "SET_FLAG", "cname": "black", "ts": start / 1000, "dur": 0.001, "args": arguments}
    return event | _on(fired.core, fired.pipe)


def _arrows(lanes: dict[Lane, list[Slice]]) -> Iterator[TraceEvent]:
    """From the last nanosecond before each set, to the start of the slice that its wait held back.

    Both viewers tie an arrow's ends to slices, and Perfetto points it from the one that starts first. So the head
    cannot lie in the wait, and a set that fires on an idle pipe needs a slice of its own.
    """
    starts = {lane: [_nanoseconds(each.start) for each in slices] for lane, slices in lanes.items()}
    flows, set_slices = count(1), set()
    for lane, slices in lanes.items():
        for wait, held in pairwise(slices):
            if not (fired := wait.released_by) or (source := (fired.core, fired.pipe)) not in lanes:
                continue
            tail = _nanoseconds(fired.time) - 1
            before = bisect_left(starts[source], tail + 1)
            idle = not before or _nanoseconds(lanes[source][before - 1].end) <= tail
            if idle and (source, tail) not in set_slices:
                set_slices.add((source, tail))
                yield _set_slice(fired, tail)
            flow = {"name": "flow", "cat": f"{_THREADS[fired.pipe][0]}To{_THREADS[wait.pipe][0]}", "id": next(flows)}
            yield flow | _on(*source) | {"ph": "s", "ts": tail / 1000}
            yield flow | _on(*lane) | {"ph": "t", "ts": _nanoseconds(held.start) / 1000}


def _steps(result: Result) -> Iterator[TraceEvent]:
    """A chain's steps, in a lane above the cores."""
    lane, start = {"pid": "chain", "tid": "steps"}, 0
    if result.steps:
        yield lane | {"ph": "M", "name": "process_name", "args": {"name": "chain"}}
        yield lane | {"ph": "M", "name": "thread_name", "args": {"name": "steps"}}
    for step, cycles in zip(result.steps, accumulate(step.cycles for step in result.steps)):
        end = _nanoseconds(result.hardware.microseconds(cycles))
        arguments = {"op": step.op, "bound": step.bound}
        yield lane | {"ph": "X", "name": step.name, "ts": start / 1000, "dur": (end - start) / 1000, "args": arguments}
        start = end


def write_trace(result: Result, path: Path, selection: Selection = AUTOMATIC) -> str:
    """Returns what it holds. By default that is all of a small run, and the slowest core of a larger one."""
    if not selection.cores and result.program.length <= DEFAULT_SLICES:
        selection = selection._replace(cores=ALL_CORES)
    tracks = Tracks(result, selection)
    window = tracks.window(tracks.readable_us(DEFAULT_SLICES))
    lanes = {
        lane: [each for each in slices if _nanoseconds(each.start) < _nanoseconds(each.end)]
        for lane, slices in tracks.slices(window, MAX_SLICES).items()
    }
    # An arrow is written after the slices, since a viewer ties it to those that it has read.
    events = sorted([*_slices(lanes), *_arrows(lanes)], key=lambda event: (event["ph"] != "X", event["ts"]))
    # Insight looks for profilingType before the first bracket, so no user's text may come earlier.
    document = {
        "displayTimeUnit": "ns",
        "profilingType": "op",
        "schemaVersion": 2,
        "traceEvents": [*_metadata(list(lanes)), *_steps(result), *events],
        "otherData": {"name": result.name, "chip": result.chip, "version": result.version, "skipped": result.skipped},
    }
    with whole_file(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(document) + b"\n")
    cores = str(tracks.tracks[0].core) if len(tracks.tracks) == 1 else counted(len(tracks.tracks), "core")
    stretch = "the whole run" if window == tracks.whole else f"{micro(window[0])} to {micro(window[1])} us"
    return f"{cores}, {stretch}" + (", partly extrapolated" if result.skipped else "")
