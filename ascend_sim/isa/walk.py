"""The untimed walk: every instruction of every core once, in an order that the flags allow."""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from functools import cache, partial

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.findings import KernelFault
from ascend_sim.isa.hang import Cursor, Hang, channels_of
from ascend_sim.isa.instructions import Barrier, CrossSet, CrossWait, Instruction, SetFlag, WaitFlag
from ascend_sim.isa.program import Bases, Channel, CoreStream, Program, StraightRun, straight_runs

WalkStep = tuple[CoreStream, Instruction, Bases]
_SYNC = frozenset({SetFlag, WaitFlag, CrossSet, CrossWait, Barrier})


class Walk:
    """Each core runs in program order until it waits on another; a pipe at a wait is passed over meanwhile.

    With `take_turns` a core also gives way after each cross-core set. `on_hold` hears, in program order, of each
    instruction that is queued instead of being yielded at once. `runs` gives what a stream has left to run, where its
    caller takes care of some. Iterating raises KernelFault if the program hangs.
    """

    def __init__(
        self,
        program: Program,
        queue_depth: int,
        on_hold: Callable[[CoreStream, Pipe], None] | None = None,
        take_turns: bool = False,
        runs: Callable[[Cursor], Iterator[StraightRun]] | None = None,
    ) -> None:
        self._runs = runs or (lambda cursor: straight_runs(cursor.stream.nodes))
        self._program = program
        self._on_hold = on_hold
        self._take_turns = take_turns
        self._queue_depth = queue_depth
        self._channels = cache(partial(channels_of, program))
        self._cursors = [Cursor(stream) for stream in program.streams]
        self._sent: Counter[Channel] = Counter()
        self._received: Counter[Channel] = Counter()

    def __iter__(self) -> Iterator[WalkStep]:
        running = deque(self._run(cursor) for cursor in self._cursors)
        stuck, take_turns = 0, self._take_turns
        while running:
            steps = running.popleft()
            stuck += 1
            for step in steps:
                if step is None:
                    running.append(steps)
                    break
                stuck = 0
                yield step
                if take_turns and type(step[1]) is CrossSet:
                    running.append(steps)
                    break
            else:
                stuck = 0
            if stuck > len(running):
                raise KernelFault(*Hang(self._program, self._cursors, self._sent, self._received).findings())

    def _run(self, cursor: Cursor) -> Iterator[WalkStep | None]:
        """The stream's steps, with None wherever it cannot go on."""
        stream, held, passes = cursor.stream, cursor.held, self._passes
        for run, bases in self._runs(cursor):
            for instruction in run:
                if not held and (type(instruction) not in _SYNC or passes(cursor, instruction)):
                    yield stream, instruction, bases
                    continue
                if self._on_hold:
                    self._on_hold(stream, instruction.pipe)
                held.setdefault(instruction.pipe, deque()).append((instruction, bases))
                yield from self._release(cursor)
                while Pipe.SCALAR in held or len(held.get(instruction.pipe, ())) > self._queue_depth:
                    yield None
                    yield from self._release(cursor)
        while held:
            yield None
            yield from self._release(cursor)

    def _release(self, cursor: Cursor) -> Iterator[WalkStep]:
        moved = True
        while moved:
            moved = False
            for pipe, queue in list(cursor.held.items()):
                while queue and self._passes(cursor, queue[0][0]):
                    moved = True
                    yield cursor.stream, *queue.popleft()
                if not queue:
                    del cursor.held[pipe]

    def _passes(self, cursor: Cursor, instruction: Instruction) -> bool:
        """Carry out the instruction's effect on the flags, unless it has to wait."""
        if type(instruction) is SetFlag:
            cursor.sets[instruction.flag] = cursor.sets.get(instruction.flag, 0) + 1
        elif type(instruction) is WaitFlag:
            waits = cursor.waits.get(instruction.flag, 0)
            if waits == cursor.sets.get(instruction.flag, 0):
                return False
            cursor.waits[instruction.flag] = waits + 1
        elif type(instruction) is CrossSet:
            self._sent.update(self._channels(cursor.stream.core, instruction))
        elif type(instruction) is CrossWait:
            channels = self._channels(cursor.stream.core, instruction)
            if any(self._sent[channel] == self._received[channel] for channel in channels):
                return False
            self._received.update(channels)
        elif type(instruction) is Barrier and instruction.pipe is Pipe.SCALAR:
            return all(pipe is Pipe.SCALAR for pipe in cursor.held)
        return True
