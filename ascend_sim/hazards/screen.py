"""Picking out the few accesses to global memory that can be at fault, with NumPy and no clocks.

Runs of bytes that overlap form a *chain*. An access is *hot* if it is out of bounds, or if it lies in a chain that has
a write and a second access, or if it depends on what a blank tensor holds. Accesses on the two sides of a barrier over
all cores are in different chains.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.units import CACHE_LINE_BYTES, Pipe
from ascend_sim.hazards.footprints import Footprint, ViewLayout, footprint
from ascend_sim.hazards.operands import is_cached
from ascend_sim.hazards.pieces import Listing, Piece
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, Instruction, Move
from ascend_sim.isa.program import Program

Numbers = NDArray[np.int64]
HotSteps = dict[int, list[int]]
"""By turn in a stream's listing: the places in the piece's `in_global` that have to be checked there."""
_MAX_RUNS = 1 << 22
"""With more runs than this, an access stands for all the bytes between its two ends."""
_BATCH = 1 << 18
"""Accesses laid out at a time. Most are reads of inputs, which need not be kept."""
_CACHED, _LOOKS, _WRITES = 1, 2, 4
"""The bits of a kind of use. A read looks at what is there, and so does an atomic store."""


class HotAccesses(NamedTuple):
    """One entry for each, in the order of their streams."""

    stream: Numbers
    turn: Numbers
    """Its piece's place in the stream's listing."""
    step: Numbers
    """Its instruction's place in the piece's `in_global`."""
    address: Numbers
    tensor: Numbers
    private: NDArray[np.bool_]
    """It is in bounds, and only its own group of cores has a part in its chains."""

    def steps(self, stream: int, listing: Listing) -> HotSteps:
        """Those of one stream, with its instructions that clean all of Scalar's cache."""
        own = slice(*np.searchsorted(self.stream, (stream, stream + 1)))
        found: dict[int, set[int]] = defaultdict(set)
        for turn, step in zip(self.turn[own].tolist(), self.step[own].tolist()):
            found[turn].add(step)
        for turn, (piece, _) in enumerate(listing):
            if piece.cleanings:
                found[turn].update(piece.cleanings)
        return {turn: sorted(steps) for turn, steps in found.items()}


def hot_accesses(program: Program, listings: list[Listing]) -> HotAccesses:
    layouts: dict[ViewLayout, int] = {}
    stream, turn, step, address, layout, use, tensor, inside = _candidates(program, listings, layouts)
    shapes = [footprint(each) for each in layouts]
    # What Scalar's cache holds outlasts a barrier, and so does what has been written of a blank tensor.
    blank = np.isin(tensor, _blank(program))
    timeless = np.isin(tensor, tensor[(use & _CACHED > 0) | (blank & (use & _LOOKS > 0))])
    epoch = np.where(timeless, 0, _epochs(program, listings, stream, turn))
    group = np.array([each.core.group for each in program.streams], np.int64)[stream]
    hot, private, kept = inside == 0, inside == 1, np.flatnonzero(inside)
    if len(kept):
        beyond = 2 << int(address[kept].max() + max(each.end for each in shapes) + CACHE_LINE_BYTES).bit_length()
        far = address[kept] + epoch[kept] * beyond
        hot[kept], private[kept] = _chained(far, layout[kept], use[kept], group[kept], shapes)
    chosen = np.flatnonzero(hot | (blank & (use & _LOOKS > 0)))
    chosen = chosen[np.lexsort((address[chosen], step[chosen], turn[chosen], stream[chosen]))]
    return HotAccesses(stream[chosen], turn[chosen], step[chosen], address[chosen], tensor[chosen], private[chosen])


def _blank(program: Program) -> list[int]:
    return [index for index, tensor in enumerate(program.allocations) if tensor.address in program.blank]


def _use(instruction: Instruction, writes: bool) -> int:
    looks = not writes or (type(instruction) is Move and instruction.atomic is not None)
    return _CACHED * is_cached(instruction) + _LOOKS * looks + _WRITES * writes


def _laid_out(listings: list[Listing], layouts: dict[ViewLayout, int]) -> Iterator[list[Numbers]]:
    """Batches of accesses: the stream, the turn, the step, the address, the layout's number and the kind of use."""
    runs: dict[Piece, list[tuple[int, ...]]] = defaultdict(list)
    for stream, listing in enumerate(listings):
        for turn, (piece, bases) in enumerate(listing):
            if piece.in_global:
                runs[piece].append((stream, turn, *bases))
    once: list[tuple[int, ...]] = []
    for piece, rows in runs.items():
        views = [
            (step, base, offset, layouts.setdefault(layout, len(layouts)), _use(instruction, writes))
            for step, (_, instruction, its_views) in enumerate(piece.in_global)
            for base, offset, layout, writes in its_views
        ]
        if len(rows) == 1:
            stream, turn, *first = rows[0]
            once += [(stream, turn, step, first[base] + offset, *rest) for step, base, offset, *rest in views]
        elif views:
            steps, numbers, offsets, shapes, uses = np.array(views, np.int64).T
            width, height = numbers.max() + 3, max(1, _BATCH // len(views))
            for start in range(0, len(rows), height):
                table = np.array([row[:width] for row in rows[start : start + height]], np.int64)
                columns = table[:, :1], table[:, 1:2], steps, table[:, numbers + 2] + offsets, shapes, uses
                yield [each.ravel() for each in np.broadcast_arrays(*columns)]
    yield list(np.array(once, np.int64).reshape(-1, 6).T)


def _candidates(program: Program, listings: list[Listing], layouts: dict[ViewLayout, int]) -> Numbers:
    """The rows of `_laid_out`, then the tensor and whether it holds the access. Sound reads of inputs are left out."""
    starts = np.array([each.address for each in program.allocations] or [0], np.int64)
    ends = starts + ([each.size_bytes for each in program.allocations] or [-1])
    stored = np.isin(np.arange(len(starts)), _blank(program))
    for _, _, _, address, _, use in _laid_out(listings, layouts):
        stored[np.searchsorted(starts, address[use >= _WRITES], "right") - 1] = True
    first, last = np.array([(each.start, each.end) for each in map(footprint, layouts)], np.int64).reshape(-1, 2).T
    kept = []
    for batch in _laid_out(listings, layouts):
        address, layout = batch[3:5]
        tensor = np.maximum(np.searchsorted(starts, address, "right") - 1, 0)
        inside = (address + np.minimum(first[layout], 0) >= starts[tensor]) & (address + last[layout] <= ends[tensor])
        wanted = np.flatnonzero(stored[tensor] | ~inside)
        kept.append(np.array([each[wanted] for each in (*batch, tensor, inside)], np.int64))
    return np.hstack(kept)


def _chained(
    address: Numbers, layout: Numbers, use: Numbers, group: Numbers, shapes: list[Footprint]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each access, whether it is hot, and whether it is private."""
    cached, order = use & _CACHED, np.lexsort((use & _CACHED, layout, address))
    keys = np.stack([address, layout, cached])[:, order]
    differs = np.r_[True, (keys[:, 1:] != keys[:, :-1]).any(axis=0)]
    firsts, region_of = np.flatnonzero(differs), np.empty_like(order)
    region_of[order] = np.cumsum(differs) - 1
    one_each = order[firsts]
    region, start, end = _runs(address[one_each], layout[one_each], cached[one_each], shapes)
    by_start = np.argsort(start, kind="stable")
    region, start, end = region[by_start], start[by_start], end[by_start]
    opens = np.r_[True, start[1:] >= np.maximum.accumulate(end)[:-1]]

    def over_chain(combine: np.ufunc, values: Numbers) -> Numbers:
        """For each run, `values` combined over all the accesses of its chain."""
        of_region = combine.reduceat(values[order], firsts)
        of_run: Numbers = combine.reduceat(of_region[region], np.flatnonzero(opens))[np.cumsum(opens) - 1]
        return of_run

    hot = (over_chain(np.maximum, use) >= _WRITES) & (over_chain(np.add, np.ones_like(use)) > 1)
    shared = hot & (over_chain(np.minimum, group) != over_chain(np.maximum, group))
    return np.isin(region_of, region[hot]), ~np.isin(region_of, region[shared])


def _runs(address: Numbers, layout: Numbers, cached: Numbers, shapes: list[Footprint]) -> tuple[Numbers, ...]:
    """The runs of distinct regions: the region's number, the start and the end. Scalar's cache takes whole lines."""
    counts = np.array([len(each.starts) for each in shapes], np.int64)
    whole = counts[layout].sum() > _MAX_RUNS
    tables = [([each.start], [each.end]) if whole or not each.starts else (each.starts, each.ends) for each in shapes]
    counts = np.array([len(starts) for starts, _ in tables], np.int64)
    starts, ends = (np.concatenate(each) for each in zip(*tables))
    lengths = counts[layout]
    region = np.repeat(np.arange(len(address)), lengths)
    run = np.arange(len(region)) + ((np.cumsum(counts) - counts)[layout] - (np.cumsum(lengths) - lengths))[region]
    unit = np.where(cached, CACHE_LINE_BYTES, 1)[region]
    return region, (address[region] + starts[run]) // unit * unit, -(-(address[region] + ends[run]) // unit) * unit


def _epochs(program: Program, listings: list[Listing], stream: Numbers, turn: Numbers) -> Numbers:
    """How many barriers over all cores come before each access."""
    longest = max(map(len, listings), default=0)
    barriers = [index * longest + each for index, turns in enumerate(_barriers(program, listings)) for each in turns]
    return np.searchsorted(barriers, stream * longest + turn) - np.searchsorted(barriers, stream * longest)


def _barriers(program: Program, listings: list[Listing]) -> list[list[int]]:
    """Each stream's turns at the waits of a flag id that only ever drains every pipe and then joins all cores."""
    uses: dict[int, list[list[int]]] = defaultdict(lambda: [[] for _ in listings])
    for index, listing in enumerate(listings):
        for turn, (piece, _) in enumerate(listing):
            if piece.owners is not None and isinstance(cross := piece.instructions[0], CrossSet | CrossWait):
                uses[cross.flag.id][index].append(turn)

    def is_barrier(index: int, turns: list[int]) -> bool:
        core, listing = program.streams[index].core, listings[index]
        for first, second in zip(turns[::2], turns[1::2]):
            drain, signal, wait = (listing[turn][0].instructions[-1] for turn in (max(0, first - 1), first, second))
            if not (type(drain) is Barrier and type(signal) is CrossSet and type(wait) is CrossWait):
                return False
            if second != first + 1 or {drain.pipe, signal.pipe, wait.pipe} != {Pipe.SCALAR}:
                return False
            if any(program.partners(core, each.flag) != program.cores for each in (signal, wait)):
                return False
        return len(turns) % 2 == 0

    if len(program.cores) == len(program.streams):
        for turns in uses.values():
            if all(is_barrier(*each) for each in enumerate(turns)):
                return [each[1::2] for each in turns]
    return []
