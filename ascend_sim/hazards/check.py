"""A program's hazards: by the plain walk, and by three shortcuts that find just the same.

The shortcuts screen global memory, check one of each set of alike groups, and skip pieces that repeat.
"""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.hazards.alike import stand_ins
from ascend_sim.hazards.checker import Checker
from ascend_sim.hazards.flags import check_pairing
from ascend_sim.hazards.pieces import Listing, PieceCutter
from ascend_sim.hazards.queue_ids import check_queue_ids
from ascend_sim.hazards.report import Tally
from ascend_sim.hazards.screen import HotAccesses, hot_accesses
from ascend_sim.hazards.skipping import Skipper
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import SetFlag
from ascend_sim.isa.program import Core, Program

_MAX_PIECES = 5_000_000
"""Listing more would take gigabytes, where the plain walk takes only time."""


class Hazards(NamedTuple):
    findings: list[Finding]
    hangs: bool
    doubts: list[Finding]
    """Those of the findings that hold only for some data."""
    unordered: frozenset[tuple[Pipe, Pipe]]
    """The pipes that race within a core, as `Fault.pipes`."""


def _summary(hang: tuple[Finding, ...], tally: Tally) -> Hazards:
    findings = {fault: fault.finding() for fault in tally.faults.values()}
    doubts, unordered = [findings[each] for each in findings if each.doubt], [each.pipes for each in findings]
    return Hazards([*hang, *findings.values()], bool(hang), doubts, frozenset(filter(None, unordered)))


def walk_for_hazards(program: Program, chip: Chip) -> Hazards:
    """Step every instruction of every core."""
    checker = Checker(program, chip)
    hang = checker.walk()
    for stream in program.streams:
        check_pairing(stream, None, checker.tally, bool(hang))
        sets = (each for each, _ in stream.census() if type(each) is SetFlag)
        check_queue_ids(program, stream, sets, checker.tally)
    return _summary(hang, checker.tally)


def find_hazards(program: Program, chip: Chip) -> Hazards:
    cutter, room = PieceCutter(), _MAX_PIECES
    listings: list[Listing] = []
    for stream in program.streams:
        listings.append(list(islice(cutter.pieces(stream.nodes), room)))
        if not (room := room - len(listings[-1])):
            return walk_for_hazards(program, chip)
    hot = hot_accesses(program, listings)
    return _check(program, chip, listings, hot, stand_ins(program, listings, hot))


def _check(program: Program, chip: Chip, listings: list[Listing], hot: HotAccesses, alike: dict[int, int]) -> Hazards:
    chosen = {stream: index for index, stream in enumerate(program.streams) if stream.core.group not in alike}
    part = replace(program, streams=list(chosen))
    listed = {stream: listings[index] for stream, index in chosen.items()}
    steps = {stream: hot.steps(index, listings[index]) for stream, index in chosen.items()}
    checker = Checker(part, chip)
    hang = checker.walk(Skipper(part, checker, listed, steps).runs)
    if alike and (hang or checker.twins.histories):
        return _check(program, chip, listings, hot, {})  # a hang names all its cores, and twins go by every address
    for stream, listing in listed.items():
        pieces = [piece for piece, _ in listing]
        check_pairing(stream, pieces, checker.tally, bool(hang))
        check_queue_ids(
            program, stream, (each for piece in set(pieces) for each in piece.flags.distinct), checker.tally
        )
    for fault in checker.tally.faults.values():
        for core, times in list(fault.counts.items()):
            fault.counts.update(
                {Core(core.kind, group, core.sub): times for group in alike if alike[group] == core.group}
            )
    return _summary(hang, checker.tally)
