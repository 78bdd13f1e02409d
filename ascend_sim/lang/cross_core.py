"""Flags between cores, and the barrier over all of them."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ascend_sim.hardware.units import CROSS_CORE_IDS, CoreKind, Pipe
from ascend_sim.isa.instructions import CrossFlag, CrossSet, CrossWait, Scope
from ascend_sim.isa.location import Where
from ascend_sim.lang.faults import fault, require
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.sync import PipeID, pipe_barrier

__all__ = ["cross_core_set_flag", "cross_core_wait_flag"]


SYNC_ALL_ID, SYNC_ALL_OF_A_KIND_ID = 11, 14
_NOT_ON_CUBE, _NOT_ON_VECTOR = (Pipe.VECTOR, Pipe.MTE3), (Pipe.MTE1, Pipe.CUBE, Pipe.FIXPIPE)
_MODES = {0: Scope.SAME_KIND, 1: Scope.SIBLINGS, 2: Scope.GROUP, 4: Scope.ONE}


class SyncState:
    """What a block's calls on flags and mutexes leave for its later ones. `launch` has `save` include it."""

    def __init__(self) -> None:
        self.awaited: tuple[CrossFlag, ...] = ()
        """Its own sets of modes 0 and 1 that it has not yet waited for, where a wait has no mode."""
        self.mutex_ids: frozenset[int] = frozenset()

    def save(self) -> Hashable:
        return self.awaited, self.mutex_ids

    def restore(self, state: Any) -> None:
        self.awaited, self.mutex_ids = state


def signal(flag: CrossFlag, pipe: Pipe) -> None:
    """Report to the flag's partners once `pipe` has finished its earlier work."""
    active().nodes.append(CrossSet(pipe, flag, where()))


def await_signal(flag: CrossFlag, pipe: Pipe = Pipe.SCALAR, opens_request: bool = False) -> None:
    """Hold `pipe` until the partners have reported; where a chip cannot do that, hold all issue."""
    core = active()
    held = pipe if "pipe_level_cross_wait" in core.chip.features else Pipe.SCALAR
    core.nodes.append(CrossWait(held, flag, where(), opens_request))


def _need_all_at_once() -> None:
    if active().launch.in_waves:
        fault(
            "deadlock",
            "this waits for every block, but there are more blocks than cores and the later ones start only when"
            " these end; launch no more blocks than the chip has cores",
        )


@dataclass
class SchedulerUse:
    """A launch's first call that goes through the hardware's scheduler of cores."""

    first: Where | None = None


def _use_scheduler(what: str) -> None:
    require("cross_core_flags", what)
    use = active().launch.state(SchedulerUse)
    use.first = use.first or where()


def _cross_flag(flag_id: int, mode_id: int) -> CrossFlag:
    _use_scheduler("cross-core flags")
    if mode_id not in _MODES:
        fault("out_of_range", f"cross-core mode {mode_id}; use 0, 1, 2 or 4")
    if mode_id == 0:
        _need_all_at_once()
    if mode_id == 4:
        require("pipe_level_cross_wait", "cross-core mode 4")
    sub, number = divmod(flag_id, CROSS_CORE_IDS)
    if not 0 <= sub <= (1 if mode_id == 4 else 0):
        fault("out_of_range", f"cross-core flag id {flag_id}; ids run from 0 to {CROSS_CORE_IDS - 1}")
    return CrossFlag(number, _MODES[mode_id], sub)


def _lacks(core: CoreRecorder, pipe: PipeID) -> bool:
    """Where each pipe takes cross-core flags, the vendor's calls pass over a pipe that the core does not have."""
    if not isinstance(pipe, PipeID):
        fault("out_of_range", f"pipe is {pipe!r}; a cross-core call takes flag_id, mode_id and a PipeID, in that order")
    lacked = _NOT_ON_CUBE if core.core.kind is CoreKind.CUBE else _NOT_ON_VECTOR
    return "pipe_level_cross_wait" in core.chip.features and pipe.value in lacked


def cross_core_set_flag(flag_id: int, mode_id: int, pipe: PipeID) -> None:
    """Report to other cores once `pipe` has finished its earlier work.

    Mode 0 joins all cores of this kind, 1 the two vector cores of a cube core, 2 a cube core and both its vector
    cores, and 4 a cube core and one of them (ids from 16 on mean the second). Only mode 4 can be set from PIPE_S.
    """
    if _lacks(core := active(), pipe):
        return
    flag = _cross_flag(flag_id, mode_id)
    if pipe.value is None or (pipe is PipeID.PIPE_S and flag.scope is not Scope.ONE):
        fault("out_of_range", f"cross_core_set_flag from {pipe.name}; name the pipe whose work it reports")
    if flag.scope in (Scope.SAME_KIND, Scope.SIBLINGS):
        core.state(SyncState).awaited += (flag,)
    signal(flag, pipe.value)


def cross_core_wait_flag(flag_id: int, mode_id: int = 2, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Wait for a set from each partner. Some chips hold `pipe` alone, and the others Scalar.

    The chips do not tell modes 0, 1 and 2 apart here: the partners are those of the sets of this id.
    """
    if _lacks(core := active(), pipe):
        return
    held = (pipe.value if "pipe_level_cross_wait" in core.chip.features else None) or Pipe.SCALAR
    # Modes 0 and 1 need this core's own set too, which has to come before a wait that holds Scalar.
    state, own_ids = core.state(SyncState), mode_id == 4 and "pipe_level_cross_wait" in core.chip.features
    if not own_ids and (flag := next((each for each in state.awaited if each.id == flag_id), None)):
        at = state.awaited.index(flag)
        state.awaited = state.awaited[:at] + state.awaited[at + 1 :]
    else:
        flag = _cross_flag(flag_id, 2 if mode_id in _MODES and held is Pipe.SCALAR and not own_ids else mode_id)
    await_signal(flag, held)


def hardware_sync_all(*arguments: Any) -> None:
    """`sync_all`, as a kernel calls it. Built-in operators also use that one to stand for a barrier through memory."""
    _use_scheduler("hardware sync_all (pass it workspaces)")
    sync_all(*arguments)


def sync_all(is_aiv_only: bool = True, trigger: PipeID = PipeID.PIPE_ALL, wait: PipeID = PipeID.PIPE_ALL) -> None:
    """A barrier over all cores of this kind, or over all cores.

    The first kind can follow the work of the pipe `trigger` alone, and hold the pipe `wait` alone.
    """
    _need_all_at_once()
    number, scope = (SYNC_ALL_OF_A_KIND_ID, Scope.SAME_KIND) if is_aiv_only else (SYNC_ALL_ID, Scope.EVERY)
    flag = CrossFlag(number, scope, label=f"sync_all (cross-core flag {number})")
    source, target = (trigger.value, wait.value) if is_aiv_only else (None, None)
    if source is None:
        pipe_barrier(PipeID.PIPE_ALL)
    signal(flag, source or Pipe.SCALAR)
    await_signal(flag, target or Pipe.SCALAR)
