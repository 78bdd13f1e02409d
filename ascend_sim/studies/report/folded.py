"""One core's intervals, packed for `assets/unfold.js`.

It is zlib of a line of JSON and three columns. Rows are ordered by pipe, then tape, then start. The columns are a row's
*kind* (its op, and the set that ended it), the cycles since the end of the row before, and its length.
"""

import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable
from itertools import groupby

import msgspec
import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.program import Core
from ascend_sim.timing.lowering import Op
from ascend_sim.timing.releases import Released, Releases
from ascend_sim.timing.timeline import Timeline

Integers = NDArray[np.int64]
RowKind = tuple[Op, Op | None, Core | None]
"""An op, the set that ended it, and that set's core if it is another."""


def _byte_planes(column: Integers) -> tuple[int, bytes]:
    """All lowest bytes, then all second bytes and so on, which zlib packs far better. The lowest bit is the sign."""
    unsigned = ((column << 1) ^ (column >> 63)).astype("<u8")
    width = (int(unsigned.max(initial=0)).bit_length() + 7) // 8
    return width, unsigned.view(np.uint8).reshape(-1, 8).T[:width].tobytes()


def _kinds(tapes: Iterable[Released]) -> tuple[list[RowKind], Integers]:
    """The distinct kinds, and each row's. The tapes of one launch share their lists of ops and releases."""
    kinds: list[RowKind] = []
    columns = []
    for _, of_launch in groupby(tapes, key=lambda each: id(each.releases)):
        own = list(of_launch)
        ops, releases = own[0].intervals.ops, own[0].releases
        pairs = np.concatenate([each.intervals.op * len(releases) + each.release for each in own])
        used = np.unique(pairs)
        columns.append(len(kinds) + np.searchsorted(used, pairs))
        for op, release in (divmod(pair, len(releases)) for pair in used.tolist()):
            by = releases[release]
            kinds.append((ops[op], by.op, by.sender) if by else (ops[op], None, None))
    return kinds, np.concatenate(columns)


def pack_core(timeline: Timeline, core: Core, releases: Releases, name: Callable[[RowKind], object]) -> str:
    """`name` gives what the page is to know of a kind."""
    run = timeline.runs[core]
    tapes = releases.of(core, set(run.tapes))
    kinds, kind = _kinds(tapes.values())
    starts, ends = zip(*((each.intervals.start, each.intervals.end) for each in tapes.values()))
    start, end = (np.rint(np.concatenate(each)).astype(np.int64) for each in (starts, ends))
    pipe = np.array([op.pipe for op, _, _ in kinds], dtype=np.int64)[kind]
    part = pipe * len(tapes) + np.repeat(np.arange(len(tapes)), [len(each) for each in starts])
    rows = np.flatnonzero(end > start)
    rows = rows[np.lexsort((start[rows], part[rows]))]
    start, end = start[rows], end[rows]
    widths, planes = zip(*map(_byte_planes, (kind[rows], start - np.concatenate(([0], end))[:-1], end - start)))
    numbers = {tape: number for number, tape in enumerate(tapes)}
    head = {
        "kinds": [name(each) for each in kinds],
        "counts": np.bincount(part[rows], minlength=len(Pipe) * len(tapes)).reshape(len(Pipe), -1).tolist(),
        "plays": [(numbers[tape], float(offset + timeline.launch_cycles)) for tape, offset in run.plays],
        "widths": widths,
    }
    return b64encode(zlib.compress(b"".join((msgspec.json.encode(head), b"\n", *planes)), 5)).decode()
