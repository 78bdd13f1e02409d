"""Groups of cores that do the same, each by itself, have the same faults. So one is checked for all.

A group is a cube core and its vector cores.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from ascend_sim.hardware.units import CACHE_LINE_BYTES
from ascend_sim.hazards.pieces import Listing
from ascend_sim.hazards.screen import HotAccesses
from ascend_sim.isa.instructions import CrossSet, CrossWait, Scope
from ascend_sim.isa.program import Program

_WITHIN_A_GROUP = Scope.SIBLINGS, Scope.GROUP, Scope.ONE


def stand_ins(program: Program, listings: list[Listing], hot: HotAccesses) -> dict[int, int]:
    """For each group that need not be checked, the earlier one that stands for it."""
    alone = {piece.instructions[0] for listing in listings for piece, _ in listing if piece.owners is not None}
    if any(isinstance(each, CrossSet | CrossWait) and each.flag.scope not in _WITHIN_A_GROUP for each in alone):
        return {}
    members: dict[int, list[int]] = defaultdict(list)
    for index, stream in enumerate(program.streams):
        members[stream.core.group].append(index)
    if [index for indices in members.values() for index in indices] != [*range(len(listings))]:
        return {}  # their turns in the walk would interleave
    firsts: dict[Hashable, int] = {}
    found = {}
    for group, indices in members.items():
        own = slice(*np.searchsorted(hot.stream, (indices[0], indices[-1] + 1)))
        if not hot.private[own].all():
            continue
        tensor, address = hot.tensor[own], hot.address[own]
        lowest = np.full(len(program.allocations), np.iinfo(np.int64).max)
        np.minimum.at(lowest, tensor, address // CACHE_LINE_BYTES * CACHE_LINE_BYTES)
        accesses = hot.stream[own] - indices[0], hot.turn[own], hot.step[own], tensor, address - lowest[tensor]
        streams = [program.streams[index] for index in indices]
        key = (
            tuple([(each.core.kind, each.core.sub, each.client) for each in streams]),
            tuple([tuple([piece.form for piece, _ in listings[index]]) for index in indices]),
            np.array(accesses).tobytes(),
        )
        if (first := firsts.setdefault(key, group)) != group:
            found[group] = first
    return found
