"""Flags and barriers between the pipes of one core."""

from enum import Enum

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import CoreKind, Pipe
from ascend_sim.isa.instructions import Barrier, Flag, SetFlag, WaitFlag
from ascend_sim.isa.program import Node
from ascend_sim.lang.faults import fault, wrong_core
from ascend_sim.lang.recorder import CoreRecorder, active, where

__all__ = ["HardEvent", "PipeID", "pipe_barrier", "set_flag", "wait_flag"]

_PIPE_NUMBERS = {0: "S", 1: "V", 2: "M", 3: "MTE1", 4: "MTE2", 5: "MTE3", 6: "ALL", 10: "FIX"}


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
