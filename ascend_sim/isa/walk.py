"""The untimed walk: every instruction of every core once, in an order that the flags allow."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from functools import cache

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import Finding, KernelFault
from ascend_sim.isa.instructions import (
    Barrier,
    CrossSet,
    CrossWait,
    Flag,
    Instruction,
    SetFlag,
    WaitFlag,
)
from ascend_sim.isa.program import Bases, Program, Stream, straight_runs

Step = tuple[Stream, Instruction, Bases]
_SYNC = frozenset({SetFlag, WaitFlag, CrossSet, CrossWait, Barrier})


class _Cursor:
    """How far one stream has come."""

    def __init__(self, stream: Stream) -> None:
        self.stream = stream
        self.sets: dict[Flag, int] = {}
        self.waits: dict[Flag, int] = {}
        self.held: dict[Pipe, deque[tuple[Instruction, Bases]]] = {}
        """Pipes stopped at a wait, with what has been issued to them since."""


class Walk:
    """Each core runs in program order until it waits on another; a pipe at a wait is passed over meanwhile.

    Iterating raises KernelFault if the program hangs.
    """

    def __init__(self, program: Program, queue_depth: int) -> None:
        self._queue_depth = queue_depth
        self._partners = cache(program.partners)
        self._cursors = [_Cursor(stream) for stream in program.streams]
        self._sent: Counter[Hashable] = Counter()
        self._received: Counter[Hashable] = Counter()

    def __iter__(self) -> Iterator[Step]:
        running = deque(self._run(cursor) for cursor in self._cursors)
        stuck = 0
        while running:
            steps = running.popleft()
            stuck += 1
            for step in steps:
                if step is None:
                    running.append(steps)
                    break
                stuck = 0
                yield step
            else:
                stuck = 0
            if stuck > len(running):
                raise KernelFault(*self._explain_hang())

    def _run(self, cursor: _Cursor) -> Iterator[Step | None]:
        """The stream's steps, with None wherever it cannot go on."""
        stream, held = cursor.stream, cursor.held
        for run, bases in straight_runs(stream.nodes):
            for instruction in run:
                if not held and (type(instruction) not in _SYNC or self._passes(cursor, instruction)):
                    yield stream, instruction, bases
                    continue
                held.setdefault(instruction.pipe, deque()).append((instruction, bases))
                yield from self._release(cursor)
                while Pipe.SCALAR in held or len(held.get(instruction.pipe, ())) > self._queue_depth:
                    yield None
                    yield from self._release(cursor)
        while held:
            yield None
            yield from self._release(cursor)

    def _release(self, cursor: _Cursor) -> Iterator[Step]:
        moved = True
        while moved:
            moved = False
            for pipe, queue in list(cursor.held.items()):
                while queue and self._passes(cursor, queue[0][0]):
                    moved = True
                    yield cursor.stream, *queue.popleft()
                if not queue:
                    del cursor.held[pipe]

    def _passes(self, cursor: _Cursor, instruction: Instruction) -> bool:
        """Carry out the instruction's effect on the flags, unless it has to wait."""
        core = cursor.stream.core
        if type(instruction) is SetFlag:
            cursor.sets[instruction.flag] = cursor.sets.get(instruction.flag, 0) + 1
        elif type(instruction) is WaitFlag:
            waits = cursor.waits.get(instruction.flag, 0)
            if waits == cursor.sets.get(instruction.flag, 0):
                return False
            cursor.waits[instruction.flag] = waits + 1
        elif type(instruction) is CrossSet:
            self._sent.update((core, other, instruction.flag.id) for other in self._partners(core, instruction.flag))
        elif type(instruction) is CrossWait:
            channels = [(other, core, instruction.flag.id) for other in self._partners(core, instruction.flag)]
            if any(self._sent[channel] == self._received[channel] for channel in channels):
                return False
            self._received.update(channels)
        elif type(instruction) is Barrier and instruction.pipe is Pipe.SCALAR:
            return all(pipe is Pipe.SCALAR for pipe in cursor.held)
        return True

    def _explain_hang(self) -> list[Finding]:
        """One finding per wait that is never answered; cores stuck at the same line share one."""
        stuck: dict[Hashable, list[tuple[_Cursor, WaitFlag | CrossWait]]] = {}
        for cursor in self._cursors:
            for queue in cursor.held.values():
                if isinstance(wait := queue[0][0], WaitFlag | CrossWait):
                    stuck.setdefault((wait.where, wait.pipe), []).append((cursor, wait))
        findings = []
        for (cursor, wait), *others in stuck.values():
            message = self._explain_wait(cursor, wait)
            message += f" (and {len(others)} more cores likewise)" * bool(others)
            findings.append(Finding("deadlock", "error", message, *wait.where))
        return findings

    def _explain_wait(self, cursor: _Cursor, wait: WaitFlag | CrossWait) -> str:
        core = cursor.stream.core
        if isinstance(wait, WaitFlag):
            sets, setter = cursor.sets.get(wait.flag, 0), wait.flag.source.label
        else:
            partners = self._partners(core, wait.flag)
            sets, silent = min((self._sent[other, core, wait.flag.id], other) for other in partners)
            setter = str(silent)
        counts = f"{sets} sets against {sets + 1} waits"
        return f"{wait.pipe.label} of {core} waits forever for {wait.flag} from {setter}: {counts}"
