"""Mutexes between the pipes of a core. They are granted in program order, so each lock follows the last unlock.

An unlock cannot know which pipe will lock next. Both are recorded as flags from a pipe to itself, and `pair_mutexes`
fills in their other ends once the launch has been recorded.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import Flag, FlagKind, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.program import Node, Program
from ascend_sim.lang.cross_core import SyncState
from ascend_sim.lang.faults import fault, require
from ascend_sim.lang.recorder import Recorder, active, where
from ascend_sim.lang.rewriting import StreamPass
from ascend_sim.lang.sync import PipeID

__all__ = ["alloc_mutex_id", "mutex_lock", "mutex_unlock", "release_mutex_id"]

MUTEX_IDS = 32
FREE_MUTEX_IDS = 28
"""The others are the system's."""
_LABEL = "mutex "


@dataclass
class _Mutexes:
    """Whether a launch has any."""

    used: bool = False


def _record(kind: type[SetFlag | WaitFlag], pipe: PipeID, id: int) -> None:
    require("mutex", "Mutex")
    if pipe.value is None:
        fault("out_of_range", "a mutex is locked for one pipe, and not for PIPE_ALL")
    if not 0 <= id < MUTEX_IDS:
        fault("out_of_range", f"mutex id {id}; ids run from 0 to {MUTEX_IDS - 1}")
    core = active()
    core.launch.state(_Mutexes).used = True
    core.nodes.append(kind(pipe.value, Flag(pipe.value, pipe.value, int(id), FlagKind.QUEUE, f"{_LABEL}{id}"), where()))


def mutex_lock(id: int, pipe: PipeID) -> None:
    """Hold `pipe` until the last unlock of this mutex has happened. Two locks of one pipe order nothing."""
    _record(WaitFlag, pipe, id)


def mutex_unlock(id: int, pipe: PipeID) -> None:
    """Release the mutex once `pipe` has finished its earlier work."""
    _record(SetFlag, pipe, id)


def alloc_mutex_id() -> int:
    """The lowest mutex id that is free. It is taken until `release_mutex_id`."""
    require("mutex", "Mutex")
    state = active().state(SyncState)
    if not (free := set(range(FREE_MUTEX_IDS)) - state.mutex_ids):
        fault("too_many_events", f"all {FREE_MUTEX_IDS} mutex ids are taken; release one first")
    state.mutex_ids |= {min(free)}
    return min(free)


def release_mutex_id(id: int) -> None:
    """Give back an id from `alloc_mutex_id`."""
    active().state(SyncState).mutex_ids -= {id}


class _LastUse(NamedTuple):
    id: int
    pipe: Pipe
    locks: bool


class _Pairing(StreamPass[frozenset[_LastUse]]):
    """Forwards it gives each lock the pipe that unlocked before it; backwards, each unlock the pipe that locks next."""

    def __init__(self, backwards: bool) -> None:
        super().__init__()
        self.backwards = backwards

    def straight(
        self, instructions: list[Instruction], state: frozenset[_LastUse]
    ) -> tuple[Sequence[Node], frozenset[_LastUse]]:
        last = {each.id: each for each in state}
        new: list[Node] = []
        for each in instructions:
            if (type(each) is not SetFlag and type(each) is not WaitFlag) or not each.flag.label.startswith(_LABEL):
                new.append(each)
                continue
            flag, locks = each.flag, type(each) is WaitFlag
            other, last[flag.id] = last.get(flag.id), _LastUse(flag.id, each.pipe, locks)
            if not self.backwards:
                _check_turn(each, other)
            if locks == self.backwards:
                # The way back still needs the locks that wait for nothing.
                if not locks or flag.source is not flag.target:
                    new.append(each)
            elif locks:
                source = other.pipe if other else each.pipe
                new.append(WaitFlag(each.pipe, Flag(source, each.pipe, flag.id, flag.kind, flag.label), each.where))
            elif other and other.pipe is not each.pipe:
                new.append(SetFlag(each.pipe, Flag(each.pipe, other.pipe, flag.id, flag.kind, flag.label), each.where))
        return new, frozenset(last.values())


def _check_turn(call: SetFlag | WaitFlag, last: _LastUse | None) -> None:
    holder = last.pipe if last and last.locks else None
    if type(call) is WaitFlag and holder is not None:
        message = f"locks {call.flag.label}, which PIPE_{holder.letter} has not unlocked; unlock it first"
    elif type(call) is SetFlag and holder is not call.pipe:
        message = f"unlocks {call.flag.label}, which it has not locked; lock and unlock on the same pipe, in turn"
    else:
        return
    raise KernelFault(Finding.at(call.where, "mutex_misuse", "error", f"PIPE_{call.pipe.letter} {message}"))


def pair_mutexes(recorder: Recorder, program: Program) -> None:
    """Turn each unlock and the lock after it into the set and the wait of one flag."""
    if recorder.state(_Mutexes).used:
        for pairing in _Pairing(backwards=False), _Pairing(backwards=True):
            for stream in program.streams:
                stream.nodes[:], _ = pairing.rewrite(stream.nodes, frozenset())
