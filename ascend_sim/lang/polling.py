"""Loops that poll global memory. A block whose rounds repeat exactly is taken to wait for another core's store.

A loop that ends with no store to end it was counting its rounds. Its reads then race with the store, like any others.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.instructions import CrossSet, CrossWait, ScalarWork, accesses
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Body, CoreStream, Node, straight_runs
from ascend_sim.isa.view import View
from ascend_sim.lang.faults import fault
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.signals import Signals
from ascend_sim.lang.turns import BlockTurns, Patience

if TYPE_CHECKING:
    from ascend_sim.numerics.small_stores import SmallStore

ENDLESS_ROUNDS = 50_000
"""A loop that repeats this often, while no other core can go on, will never end."""
_COUNTING_FACTOR = 10
"""It gets so many times as long if its variables change, since it may be counting towards an end."""
PATIENT_ROUNDS = 211
"""A loop that is not yet known to poll has so long to end by itself. Few loops count to just past this prime."""
_LOOK_AT_ROUNDS = 2, 64, PATIENT_ROUNDS
"""After so many equal rounds the block may give way to the others."""
_LONGEST_ROUND = 256


@dataclass(slots=True)
class _LastRead:
    data: bytes
    end: int
    """Of the stream, after it."""
    length: int = 0
    """Of the round that it ended, as is `rounds` of the equal ones in a row."""
    rounds: int = 0
    variables: Hashable = None
    """The kernel's, one round before ENDLESS_ROUNDS."""


class _LastReads(dict[tuple[Where, int], _LastRead]):
    """A block's, by line and address."""


class _Woken(dict[Where, bool]):
    """The lines at which a block has waited, and whether it has since repeated there with no store to wait for."""


class CountedLoops(Exception):
    """The loops at these lines were taken for polling and then ended by themselves, so the launch is recorded again."""

    def __init__(self, lines: set[Where]) -> None:
        self.lines = lines


@dataclass
class Polls:
    """What a launch's polling loops know of each other."""

    endless: set[Where] = field(default_factory=set)
    patient: set[Where] = field(default_factory=set)
    """A block is waiting here after PATIENT_ROUNDS, so the others need not each go through as many."""
    counted: frozenset[Where] = frozenset()
    """These give way only once they have shown that they are endless."""
    storing: frozenset[Where] = frozenset()
    """These store in each round, and an earlier recording has shown that they poll, so they give way at once."""
    late: set[Where] = field(default_factory=set)
    """Those that have shown it in this one. Their rounds cannot be taken back, so it has to be made again."""
    block_ends: dict[CoreStream, int] = field(default_factory=dict)
    """The length of each stream when its latest block ended, which writes Scalar's cache back."""


class _Round:
    """What one round of a loop does with global memory."""

    def __init__(self, nodes: list[Node]) -> None:
        self.reads: list[tuple[View, int]] = []
        self.lines: set[Where] = set()
        self.idle = True
        """It stores nothing there, and has no cross-core flag."""
        cached: list[tuple[View, int]] = []
        cleans = False
        for run, bases in straight_runs(nodes):
            for each in run:
                sources, targets = accesses(each)
                remote = [(view, bases[view.base] + view.address) for view in sources if view.space is Space.GM]
                if remote or (sources and each.pipe is Pipe.SCALAR):
                    self.lines.add(each.where)
                (cached if type(each) is ScalarWork and each.via != "uncached" else self.reads).extend(remote)
                cleans |= type(each) is ScalarWork and each.cleans is not None
                if type(each) in (CrossSet, CrossWait) or any(view.space is Space.GM for view in targets):
                    self.idle = False
        self.stale = bool(cached) and not cleans
        """It reads through Scalar's cache, and so goes on seeing what it saw first."""
        if cleans:
            self.reads += cached


def watch_for_polling(core: CoreRecorder, read: ScalarWork, address: int) -> None:
    """Called after each of Scalar's reads has been recorded."""
    known, nodes, end = core.state(_LastReads), core.nodes, len(core.nodes)
    last = known.get((read.where, address))
    if last is None or last.data != read.data or (length := end - last.end) > _LONGEST_ROUND:
        known[read.where, address] = _LastRead(read.data, end)
        return
    equal = length == last.length and nodes[last.end :] == nodes[last.end - length : last.end]
    last.end, last.length, last.rounds = end, length, last.rounds + 1 if equal else 1
    if last.rounds == ENDLESS_ROUNDS - 1:
        last.variables = core.variables()
    if last.rounds in _LOOK_AT_ROUNDS or last.rounds in (ENDLESS_ROUNDS, _COUNTING_FACTOR * ENDLESS_ROUNDS):
        _wait_for_a_store(core, read.where, last)


def _wait_for_a_store(core: CoreRecorder, line: Where, last: _LastRead) -> None:
    launch, one = core.launch, _Round(core.nodes[-last.length :])
    preview, polls = launch.preview, launch.state(Polls)
    assert preview
    if last.rounds == ENDLESS_ROUNDS:
        polls.endless.add(line)
    endless, woken = line in polls.endless, core.state(_Woken)
    known = line in launch.program.polls or line in polls.storing
    too_soon = last.rounds < PATIENT_ROUNDS and not known and line not in polls.patient
    if not endless and (too_soon or line in polls.counted):
        return
    if leads := last.rounds == PATIENT_ROUNDS and one.idle:
        polls.patient.add(line)
    found = (
        _give_way(core, one.reads, Patience.POLLING if endless else Patience.OPTIONAL) if one.reads or endless else []
    )
    if leads:
        polls.patient.discard(line)
    if found:
        if one.idle:
            preview.shorten(core.stream, last.end - last.rounds * last.length)
        elif not known:
            polls.late.add(line)
        core.state(_LastReads).clear()
        launch.program.polls |= one.lines
        woken[line] = False
        wait_for(core, found, line)
    elif last.rounds == _COUNTING_FACTOR * ENDLESS_ROUNDS:
        fault("deadlock", f"Scalar of {core.core} still polls here after {last.rounds:,} rounds: {_cause(one)}")
    elif last.rounds == ENDLESS_ROUNDS and core.variables() == last.variables:
        fault("deadlock", f"Scalar of {core.core} polls here forever: {_cause(one)}")
    elif line in woken and not endless:
        woken[line] = True
    elif leads and not known and line in launch.program.polls:
        woken[line] = True  # others took this block's word that the loop polls


def check_loops_polled(core: CoreRecorder) -> None:
    """At the end of a block."""
    if lines := {line for line, went_on in core.state(_Woken).items() if went_on}:
        raise CountedLoops(lines)


def _give_way(core: CoreRecorder, reads: list[tuple[View, int]], patience: Patience) -> list["SmallStore"]:
    """Suspend the block until other cores have stored into `reads`. Empty if none of them will."""
    launch = core.launch
    found: list[SmallStore] = []

    def look() -> bool:
        assert launch.preview
        found[:] = _next_stores(launch.preview.unseen(core.stream, reads), launch.state(Polls)) if reads else ()
        return bool(found)

    launch.state(BlockTurns).suspend(look, patience)
    return found


def note_polling(line: Where) -> None:
    """What this line does in global memory is synchronisation, and races with nothing."""
    active().launch.program.polls |= {line}


def await_store(view: View, why: str) -> None:
    """For a call that is known to poll: go on after the next stores of other cores into `view`."""
    core = active()
    if not (found := _give_way(core, [(view, view.address)], Patience.MEMORY)):
        waves = "; blocks beyond the number of cores start only when others end" if core.launch.in_waves else ""
        fault("deadlock", f"Scalar of {core.core} waits forever {why}{waves}")
    wait_for(core, found, where())


def _cause(one: _Round) -> str:
    if one.stale:
        return (
            "it reads global memory through its data cache, which keeps the old value;"
            " call data_cache_clean_and_invalid in the loop"
        )
    if not one.reads:
        return "nothing in the loop reads global memory again; move the copy into it"
    return (
        "no other core stores the value that it waits for; look for a store that is skipped, or for a set_value with"
        " no data_cache_clean_and_invalid after it"
    )


def _next_stores(unseen: list["SmallStore"], polls: Polls) -> list["SmallStore"]:
    """Each core's first store to each place, so that a loop that waits for a count does not wait for later ones."""
    first: dict[tuple[CoreStream, int], SmallStore] = {}
    for store in unseen:
        if store.lands or store.stream in polls.block_ends:
            first.setdefault((store.stream, store.start), store)
    return list({store.stream: store for store in first.values()}.values())


def wait_for(core: CoreRecorder, stores: Iterable["SmallStore"], line: Where) -> None:
    """Order what this core does next after these stores of others."""
    launch, signals = core.launch, core.launch.state(Signals)
    assert launch.preview
    for store in stores:
        stream = store.stream
        if store.lands:
            signal = signals.after(stream, *store.lands)
        else:
            last = launch.state(Polls).block_ends.get(stream, len(stream.nodes)) - 1
            node = stream.nodes[last]
            signal = signals.after(stream, last, Body([node]).length, Pipe.SCALAR, node.where)
        launch.preview.admit(signal.id, store)
        signals.wait(core, signal, line)
