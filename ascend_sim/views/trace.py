"""A Chrome trace in the vendor simulator's dialect, which both Perfetto and MindStudio Insight read."""

from collections.abc import Iterator
from itertools import accumulate, count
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
from ascend_sim.views.tracks import Lane, Slice, Tracks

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


def _nanoseconds(each: Slice) -> tuple[int, int]:
    """Viewers count whole nanoseconds, and slices must not come to overlap by their rounding."""
    return round(each.start * 1000), round(each.end * 1000)


def _events(tracks: Tracks, lanes: dict[Lane, list[Slice]]) -> Iterator[TraceEvent]:
    flows, described = count(1), {}
    for (core, pipe), slices in lanes.items():
        lane = _on(core, pipe)
        for each in slices:
            start, end = _nanoseconds(each)
            if start == end:
                continue
            if (key := (id(each.instruction), each.waiting)) not in described:
                name, detail = describe(each.instruction)
                arguments = {"code": place(*each.instruction.where), "detail": detail}
                if sets := tracks.sets_of(each.instruction):
                    arguments["set_at"] = ", ".join(f"{setter.label} {place(*where)}" for setter, where in sets)
                name, colour = ("WAIT_FLAG", "yellow") if each.waiting else (name, _THREADS[pipe][2])
                described[key] = {"ph": "X", "name": name, "cname": colour, "args": arguments}
            yield described[key] | lane | {"ts": start / 1000, "dur": (end - start) / 1000}
            if (work := each.released_by) and (span := _nanoseconds(work))[0] < span[1]:
                flow = {"name": "flow", "cat": f"{_THREADS[work.pipe][0]}To{lane['tid']}", "id": next(flows)}
                # An arrow's ends must lie inside their slices, and it may not run backwards.
                tail = max(span[0], min(span[1], end) - 1)
                if tail < end:
                    yield flow | _on(work.core, work.pipe) | {"ph": "s", "ts": tail / 1000}
                    yield flow | lane | {"ph": "t", "ts": (end - 1) / 1000}


def _steps(result: Result) -> Iterator[TraceEvent]:
    """A chain's steps, in a lane above the cores."""
    lane, start = {"pid": "chain", "tid": "steps"}, 0
    if result.steps:
        yield lane | {"ph": "M", "name": "process_name", "args": {"name": "chain"}}
        yield lane | {"ph": "M", "name": "thread_name", "args": {"name": "steps"}}
    for step, cycles in zip(result.steps, accumulate(step.cycles for step in result.steps)):
        end = round(result.hardware.microseconds(cycles) * 1000)
        arguments = {"op": step.op, "bound": step.bound}
        yield lane | {"ph": "X", "name": step.name, "ts": start / 1000, "dur": (end - start) / 1000, "args": arguments}
        start = end


def write_trace(result: Result, path: Path, selection: Selection = AUTOMATIC) -> str:
    """Returns what it holds. By default that is all of a small run, and the slowest core of a larger one."""
    if not selection.cores and result.program.length <= DEFAULT_SLICES:
        selection = selection._replace(cores=ALL_CORES)
    tracks = Tracks(result, selection)
    window = tracks.window(tracks.readable_us(DEFAULT_SLICES))
    lanes = tracks.slices(window, MAX_SLICES)
    # Insight looks for profilingType before the first bracket, so no user's text may come earlier.
    document = {
        "displayTimeUnit": "ns",
        "profilingType": "op",
        "schemaVersion": 2,
        "traceEvents": [*_metadata(list(lanes)), *_steps(result), *_events(tracks, lanes)],
        "otherData": {"name": result.name, "chip": result.chip, "version": result.version, "skipped": result.skipped},
    }
    with whole_file(path) as scratch:
        scratch.write_bytes(msgspec.json.encode(document) + b"\n")
    cores = str(tracks.tracks[0].core) if len(tracks.tracks) == 1 else counted(len(tracks.tracks), "core")
    stretch = "the whole run" if window == tracks.whole else f"{micro(window[0])} to {micro(window[1])} us"
    return f"{cores}, {stretch}" + (", partly extrapolated" if result.skipped else "")
