"""Why a walk cannot go on: from each stuck wait to its cause, a set that does not exist or a cycle of waits."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding, Party
from ascend_sim.isa.instructions import CrossSet, CrossWait, Flag, FlagKind, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.location import Where, place
from ascend_sim.isa.program import Bases, Channel, Core, CoreStream, Program

_NAMED_BEHIND = 3
_SETS, _WAITS = (SetFlag, CrossSet), (WaitFlag, CrossWait)


def channels_of(program: Program, core: Core, instruction: CrossSet | CrossWait) -> list[Channel]:
    """Those that a set sends on, or that a wait needs a set from."""
    flag, sends = instruction.flag, type(instruction) is CrossSet
    return [(core, other, flag.id) if sends else (other, core, flag.id) for other in program.partners(core, flag)]


@dataclass(eq=False)
class Cursor:
    """How far one stream has come."""

    stream: CoreStream
    sets: dict[Flag, int] = field(default_factory=dict)
    waits: dict[Flag, int] = field(default_factory=dict)
    held: dict[Pipe, deque[tuple[Instruction, Bases]]] = field(default_factory=dict)
    """Pipes stopped at a wait, with what has been issued to them since."""


class _StuckPipe(NamedTuple):
    cursor: Cursor
    pipe: Pipe

    @property
    def wait(self) -> Instruction:
        instruction, _ = self.cursor.held[self.pipe][0]
        return instruction

    @property
    def line(self) -> tuple[Where, Pipe]:
        return self.wait.where, self.pipe

    def __str__(self) -> str:
        return f"{self.pipe.label} of {self.cursor.stream.core} at {place(self.wait.where)}"


class _Need(NamedTuple):
    """What a stuck pipe waits for."""

    flag: str
    setter: str
    sets: int
    waits: int
    """In the whole program, as is `sets`."""
    passed: int
    blocker: _StuckPipe | None
    """The wait that holds up the set; None if there is no further set."""

    def __str__(self) -> str:
        return f"{self.flag} from {self.setter}"

    @property
    def counts(self) -> str:
        sets, waits = "set" if self.sets == 1 else "sets", "wait" if self.waits == 1 else "waits"
        return f"{self.sets} {sets} against {self.waits} {waits}"


class Hang:
    def __init__(
        self, program: Program, cursors: list[Cursor], sent: Counter[Channel], received: Counter[Channel]
    ) -> None:
        self._cursors = cursors
        self._sent, self._received = sent, received
        self._channels = cache(partial(channels_of, program))
        self._totals = cache(self._count)
        self._need = cache(self._find_need)

    def findings(self) -> list[Finding]:
        """One for each cause; cores stuck at the same lines share one."""
        stuck = [_StuckPipe(cursor, pipe) for cursor in self._cursors for pipe in cursor.held]
        stuck = [each for each in stuck if isinstance(each.wait, _WAITS)]
        causes: dict[Hashable, tuple[list[_StuckPipe], list[_StuckPipe]]] = {}
        for each in stuck:
            cause = self._cause(each)
            _, waiting = causes.setdefault(frozenset(member.line for member in cause), (cause, []))
            waiting.append(each)
        return [self._finding(*each) for each in causes.values()]

    def _cause(self, stuck: _StuckPipe) -> list[_StuckPipe]:
        """The wait that has no set, or the cycle, at the end of the chain that `stuck` hangs on."""
        chain = [stuck]
        while (blocker := self._need(chain[-1]).blocker) and blocker not in chain:
            chain.append(blocker)
        return chain[chain.index(blocker) if blocker else -1 :]

    def _finding(self, cause: list[_StuckPipe], stuck: list[_StuckPipe]) -> Finding:
        first, need = cause[0], self._need(cause[0])
        message = f"{first} waits forever for {need} in round {need.passed}: {need.counts}"
        for each in cause[1:]:
            message += f"; that set is behind {each}, which waits for {self._need(each)} ({self._need(each).counts})"
        if need.blocker:
            message += "; that set is behind the first wait, which closes the cycle"
        message += f". {_remedy(first.wait, cycle=need.blocker is not None)}"
        lines = {each.line for each in cause}
        cores = {each.cursor.stream.core for each in stuck if each.line == first.line}
        behind = {each.line: each for each in reversed(stuck) if each.line not in lines}
        if behind:
            named = [str(each) for each in reversed(behind.values())]
            message += f". Stuck behind it: {', '.join(named[:_NAMED_BEHIND])}"
            if len(named) > _NAMED_BEHIND:
                message += f" and {len(named) - _NAMED_BEHIND} more"
        if len(cores) > 1:
            message += f" (on {len(cores)} cores)"
        parties = (
            Party("wait", *each.wait.where, str(each.cursor.stream.core), each.pipe.key, self._need(each).passed)
            for each in cause
        )
        return Finding.at(first.wait.where, "deadlock", "error", message, *parties)

    def _keys(self, stream: CoreStream, instruction: Instruction) -> list[Hashable]:
        """The flags, or the channels between cores, that an instruction sets or waits for."""
        if isinstance(instruction, SetFlag | WaitFlag):
            return [instruction.flag]
        return [*self._channels(stream.core, instruction)] if isinstance(instruction, CrossSet | CrossWait) else []

    def _count(self, stream: CoreStream, kinds: tuple[type, ...]) -> Counter[Hashable]:
        """The sets, or the waits, in the whole of a stream."""
        counts: Counter[Hashable] = Counter()
        for instruction, times in stream.census():
            if isinstance(instruction, kinds):
                counts.update(dict.fromkeys(self._keys(stream, instruction), times))
        return counts

    def _find_need(self, stuck: _StuckPipe) -> _Need:
        cursor, wait = stuck.cursor, stuck.wait
        key: Hashable
        if isinstance(wait, WaitFlag):
            key, setters, setter = wait.flag, [cursor], wait.flag.source.label
            passed = cursor.waits.get(wait.flag, 0)
        else:
            assert isinstance(wait, CrossWait)
            channels = self._channels(cursor.stream.core, wait)
            key = channel = sender, _, _ = next(each for each in channels if self._sent[each] == self._received[each])
            setters = [each for each in self._cursors if each.stream.core == sender]
            setter = str(sender) if setters else f"{sender}, which runs nothing,"
            passed = self._received[channel]
        sets = sum(self._totals(each.stream, _SETS)[key] for each in setters)
        holders = [each for each in setters if each.held and self._totals(each.stream, _SETS)[key]]
        blocker = self._holding(holders[0], key) if sets > passed else None
        return _Need(str(wait.flag), setter, sets, self._totals(cursor.stream, _WAITS)[key], passed, blocker)

    def _holding(self, cursor: Cursor, key: Hashable) -> _StuckPipe:
        """The wait that keeps the next set of `key` in a queue, or keeps Scalar from issuing it."""
        held = cursor.held
        for pipe, queue in held.items():
            for instruction, _ in queue:
                if isinstance(instruction, _SETS) and key in self._keys(cursor.stream, instruction):
                    return _StuckPipe(cursor, pipe)
        if Pipe.SCALAR in held and isinstance(_StuckPipe(cursor, Pipe.SCALAR).wait, _WAITS):
            return _StuckPipe(cursor, Pipe.SCALAR)
        # Scalar stands at a barrier over all pipes, or at a full queue.
        return _StuckPipe(
            cursor, max((pipe for pipe in held if pipe is not Pipe.SCALAR), key=lambda pipe: len(held[pipe]))
        )


def _remedy(wait: Instruction, cycle: bool) -> str:
    if isinstance(wait, WaitFlag) and wait.flag.kind is FlagKind.UNIT:
        return "Give unit_flag=3 to the last Mmad of each tile and to its Fixpipe, and 2 to the other Mmads"
    if cycle:
        return "Move a set ahead of its wait, or set the flag once before the loop"
    return "Look for a set that a branch or an empty loop skips"
