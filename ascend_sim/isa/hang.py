"""Why a walk cannot go on: from each stuck wait to its cause, a set that does not exist or a cycle of waits."""

from collections import Counter, deque
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import CrossSet, CrossWait, Flag, FlagKind, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.location import place
from ascend_sim.isa.program import Bases, Channel, Program, Stream

_NAMED_BEHIND = 3


@dataclass(eq=False)
class Cursor:
    """How far one stream has come."""

    stream: Stream
    sets: dict[Flag, int] = field(default_factory=dict)
    waits: dict[Flag, int] = field(default_factory=dict)
    held: dict[Pipe, deque[tuple[Instruction, Bases]]] = field(default_factory=dict)
    """Pipes stopped at a wait, with what has been issued to them since."""


class _Stuck(NamedTuple):
    cursor: Cursor
    pipe: Pipe

    @property
    def wait(self) -> Instruction:
        return self.cursor.held[self.pipe][0][0]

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
    blocker: _Stuck | None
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
        self._partners = cache(program.partners)
        self._totals = cache(self._count)
        self._need = cache(self._find_need)

    def findings(self) -> list[Finding]:
        """One for each cause; cores stuck at the same lines share one."""
        stuck = [_Stuck(cursor, pipe) for cursor in self._cursors for pipe in cursor.held]
        stuck = [each for each in stuck if isinstance(each.wait, WaitFlag | CrossWait)]
        causes: dict[Hashable, tuple[list[_Stuck], list[_Stuck]]] = {}
        for each in stuck:
            cause = self._cause(each)
            lines = frozenset((member.wait.where, member.pipe) for member in cause)
            causes.setdefault(lines, (cause, []))[1].append(each)
        return [self._finding(*each) for each in causes.values()]

    def _cause(self, stuck: _Stuck) -> list[_Stuck]:
        """The wait that has no set, or the cycle, at the end of the chain that `stuck` hangs on."""
        chain = [stuck]
        while (blocker := self._need(chain[-1]).blocker) and blocker not in chain:
            chain.append(blocker)
        return chain[chain.index(blocker) if blocker else -1 :]

    def _finding(self, cause: list[_Stuck], stuck: list[_Stuck]) -> Finding:
        first, need = cause[0], self._need(cause[0])
        message = f"{first} waits forever for {need} in round {need.passed}: {need.counts}"
        for each in cause[1:]:
            message += f"; that set is behind {each}, which waits for {self._need(each)} ({self._need(each).counts})"
        if need.blocker:
            message += "; that set is behind the first wait, which closes the cycle"
        message += f". {_remedy(first.wait, cycle=need.blocker is not None)}"
        lines = {(each.wait.where, each.pipe) for each in cause}
        cores = {
            each.cursor.stream.core for each in stuck if (each.wait.where, each.pipe) == (first.wait.where, first.pipe)
        }
        behind = {key: each for each in reversed(stuck) if (key := (each.wait.where, each.pipe)) not in lines}
        if behind:
            named = [str(each) for each in reversed(behind.values())]
            message += f". Stuck behind it: {', '.join(named[:_NAMED_BEHIND])}"
            if len(named) > _NAMED_BEHIND:
                message += f" and {len(named) - _NAMED_BEHIND} more"
        if len(cores) > 1:
            message += f" (on {len(cores)} cores)"
        return Finding.at(first.wait.where, "deadlock", "error", message)

    def _keys(self, stream: Stream, instruction: Instruction) -> list[Hashable]:
        """The flags, or the channels between cores, that an instruction sets or waits for."""
        core = stream.core
        if isinstance(instruction, SetFlag | WaitFlag):
            return [instruction.flag]
        if isinstance(instruction, CrossSet):
            return [(core, other, instruction.flag.id) for other in self._partners(core, instruction.flag)]
        if isinstance(instruction, CrossWait):
            return [(other, core, instruction.flag.id) for other in self._partners(core, instruction.flag)]
        return []

    def _count(self, stream: Stream) -> tuple[Counter[Hashable], Counter[Hashable]]:
        """Sets and waits in the whole of a stream."""
        sets: Counter[Hashable] = Counter()
        waits: Counter[Hashable] = Counter()
        for instruction, times in Program([stream]).census():
            for key in self._keys(stream, instruction):
                (sets if isinstance(instruction, SetFlag | CrossSet) else waits)[key] += times
        return sets, waits

    def _find_need(self, stuck: _Stuck) -> _Need:
        cursor, wait = stuck.cursor, stuck.wait
        key: Hashable
        if isinstance(wait, WaitFlag):
            key, setters, setter = wait.flag, [cursor], wait.flag.source.label
            passed = cursor.waits.get(wait.flag, 0)
        else:
            assert isinstance(wait, CrossWait)
            core = cursor.stream.core
            channels = [(other, core, wait.flag.id) for other in self._partners(core, wait.flag)]
            key = channel = next(each for each in channels if self._sent[each] == self._received[each])
            setters = [each for each in self._cursors if each.stream.core == channel[0]]
            setter = str(channel[0]) if setters else f"{channel[0]}, which runs nothing,"
            passed = self._received[channel]
        sets = sum(self._totals(each.stream)[0][key] for each in setters)
        holders = [each for each in setters if each.held and self._totals(each.stream)[0][key]]
        blocker = self._holding(holders[0], key) if sets > passed else None
        return _Need(str(wait.flag), setter, sets, self._totals(cursor.stream)[1][key], passed, blocker)

    def _holding(self, cursor: Cursor, key: Hashable) -> _Stuck:
        """The wait that keeps the next set of `key` in a queue, or keeps Scalar from issuing it."""
        held = cursor.held
        for pipe, queue in held.items():
            for instruction, _ in queue:
                if isinstance(instruction, SetFlag | CrossSet) and key in self._keys(cursor.stream, instruction):
                    return _Stuck(cursor, pipe)
        if Pipe.SCALAR in held and isinstance(held[Pipe.SCALAR][0][0], WaitFlag | CrossWait):
            return _Stuck(cursor, Pipe.SCALAR)
        # Scalar stands at a barrier over all pipes, or at a full queue.
        return _Stuck(cursor, max((pipe for pipe in held if pipe is not Pipe.SCALAR), key=lambda pipe: len(held[pipe])))


def _remedy(wait: Instruction, cycle: bool) -> str:
    if isinstance(wait, WaitFlag) and wait.flag.kind is FlagKind.UNIT:
        return "Give unit_flag=3 to the last Mmad of each tile and to its Fixpipe, and 2 to the other Mmads"
    if cycle:
        return "Move a set ahead of its wait, or set the flag once before the loop"
    return "Look for a set that a branch or an empty loop skips"
