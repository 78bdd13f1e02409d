"""Flags between pipes and between cores, and barriers."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip, Feature
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa.instructions import Barrier, CrossFlag, CrossSet, CrossWait, Flag, Scope, SetFlag, WaitFlag
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Node
from ascend_sim.lang.recorder import CoreRecorder, active, fault, where, wrong_core

__all__ = [
    "HardEvent", "PipeID", "cross_core_set_flag", "cross_core_wait_flag", "pipe_barrier", "set_flag", "wait_flag",
]  # fmt: skip

CROSS_CORE_IDS = 16
SYNC_ALL_ID, SYNC_ALL_OF_A_KIND_ID = 11, 14
_NOT_ON_CUBE, _NOT_ON_VECTOR = (Pipe.VECTOR, Pipe.MTE3), (Pipe.MTE1, Pipe.CUBE, Pipe.FIXPIPE)
_PIPE_NUMBERS = {0: "S", 1: "V", 2: "M", 3: "MTE1", 4: "MTE2", 5: "MTE3", 6: "ALL", 10: "FIX"}
_MODES = {0: Scope.SAME_KIND, 1: Scope.SIBLINGS, 2: Scope.GROUP, 4: Scope.ONE}


class PipeID(Enum):
    """A pipe under the vendor's name, or all of them."""

    PIPE_S = Pipe.SCALAR
    PIPE_MTE2 = Pipe.MTE2
    PIPE_MTE1 = Pipe.MTE1
    PIPE_M = Pipe.CUBE
    PIPE_FIX = Pipe.FIXPIPE
    PIPE_V = Pipe.VECTOR
    PIPE_MTE3 = Pipe.MTE3
    PIPE_ALL = None

    @classmethod
    def numbered(cls, number: int) -> "PipeID":
        """By the vendor's number for it."""
        if number not in _PIPE_NUMBERS:
            fault("out_of_range", f"there is no pipe {number!r}; give a PipeID")
        return cls[f"PIPE_{_PIPE_NUMBERS[number]}"]


HardEvent = Enum(  # type: ignore[misc]
    "HardEvent", {f"{source.letter}_{target.letter}": (source, target) for source in Pipe for target in Pipe}
)


def _both_ways(pairs: str) -> set[str]:
    return {name for pair in pairs.split() for name in (pair, "_".join(reversed(pair.split("_"))))}


_CUBE_EVENTS = _both_ways(
    "MTE2_MTE1 MTE1_M M_FIX MTE2_M MTE3_MTE1 MTE3_MTE2 MTE2_FIX MTE1_FIX S_MTE2 S_MTE3 FIX_FIX"
) | {"FIX_S", "M_S", "FIX_MTE3"}
_VECTOR_EVENTS = _both_ways("MTE2_V MTE3_V MTE2_MTE3 S_V S_MTE2 S_MTE3 V_V")
_EVENTS = {
    CoreKind.CUBE: _CUBE_EVENTS,
    CoreKind.VECTOR: _VECTOR_EVENTS,
    CoreKind.COUPLED: _CUBE_EVENTS | _VECTOR_EVENTS | _both_ways("M_V MTE1_V"),
}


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


def require(feature: Feature, what: str) -> None:
    """Stop the kernel if its chip lacks a feature."""
    chip = active().chip
    if feature not in chip.features:
        fault("unsupported", f"{chip.soc} has no {what}; {families_where(lambda each: feature in each.features)}")


def has_event(chip: Chip, kind: CoreKind, source: Pipe, target: Pipe) -> bool:
    name = f"{source.letter}_{target.letter}"
    return name in _EVENTS[kind] and (chip.has_fixpipe or "FIX" not in name)


def _flag_call(core: CoreRecorder, kind: type[SetFlag | WaitFlag], event: HardEvent, event_id: int) -> list[Node]:
    chip = core.chip
    if not 0 <= event_id < chip.event_ids:
        fault("out_of_range", f"event id {event_id}; ids run from 0 to {chip.event_ids - 1}")
    if not has_event(chip, core.core.kind, *event.value):
        if not chip.coupled and event.name in _CUBE_EVENTS | _VECTOR_EVENTS:
            wrong_core(f"event {event.name}")
        fault("no_path", f"{chip.soc} has no event {event.name}; go through a third pipe, or use PIPE_ALL")
    source, target = event.value
    return [kind(source if kind is SetFlag else target, Flag(source, target, int(event_id)), where())]


def set_flag(event: HardEvent, event_id: int = 0) -> None:
    """Set a flag once the event's first pipe has finished its earlier work."""
    core = active()
    key = SetFlag, event._name_, event_id, core.line(), core.core.kind  # quicker to build than that of `cached`
    known = core.launch.cached_calls
    core.nodes += known.get(key) or known.setdefault(key, _flag_call(core, SetFlag, event, event_id))


def wait_flag(event: HardEvent, event_id: int = 0) -> None:
    """Hold the event's second pipe until the flag is set, and clear it."""
    core = active()
    key = WaitFlag, event._name_, event_id, core.line(), core.core.kind
    known = core.launch.cached_calls
    core.nodes += known.get(key) or known.setdefault(key, _flag_call(core, WaitFlag, event, event_id))


def order(source: Pipe, target: Pipe) -> None:
    """Later work of `target` follows the earlier work of `source`, on an id that the framework keeps."""
    core, line = active(), where()
    flag = Flag(source, target, core.chip.event_ids - 1 - core.client)
    core.nodes += [SetFlag(source, flag, line), WaitFlag(target, flag, line)]


def pipe_barrier(pipe: PipeID | int) -> None:
    """The pipe's later instructions wait for its earlier ones. PIPE_ALL drains every pipe."""
    if not isinstance(pipe, PipeID):
        pipe = PipeID.numbered(pipe)
    if pipe is PipeID.PIPE_S:
        fault("out_of_range", "pipe_barrier(PIPE_S) is not allowed; Scalar is always in order")
    active().nodes.append(Barrier(pipe.value or Pipe.SCALAR, where()))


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
