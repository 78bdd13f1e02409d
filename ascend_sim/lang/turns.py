"""Blocks are recorded one after another. One that needs something of another's is suspended until that is there."""

from collections import deque
from collections.abc import Callable, Iterable
from contextvars import copy_context
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from greenlet import getcurrent, greenlet

from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.stack import PythonStack


class Patience(IntEnum):
    """When no block can go on, the least patient is told so."""

    OPTIONAL = 0
    """It may be able to go on without what it waits for."""
    POLLING = 1
    MEMORY = 2
    FLAG = 3


class BlockTask(NamedTuple):
    core: Core
    record: Callable[[], None]


@dataclass(eq=False)
class _BlockRunner:
    """Records blocks until none is left that can start."""

    coroutine: greenlet
    stack: PythonStack = field(default_factory=PythonStack)
    ready: Callable[[], bool] = bool
    patience: Patience = Patience.FLAG


class BlockTurns:
    """The order in which a launch's blocks are recorded. Each has its own stack and context variables."""

    def __init__(self) -> None:
        self._pending: deque[BlockTask] = deque()
        self._busy: set[Core] = set()
        self._suspended: deque[_BlockRunner] = deque()

    def run(self, recorder: Recorder, blocks: Iterable[BlockTask]) -> None:
        """Record them all. What one raises ends the others, with GreenletExit."""
        self._pending += blocks
        try:
            while self._pending or self._suspended:
                runner, answer = self._next()
                recorder.stack = runner.stack
                if request := runner.coroutine.switch(answer):
                    runner.ready, runner.patience = request
                    self._suspended.append(runner)
        finally:
            while self._suspended:
                self._suspended.pop().coroutine.throw()

    def suspend(self, ready: Callable[[], bool], patience: Patience) -> bool:
        """Let the other blocks go first, until `ready()`. False if none of them can bring that about."""
        return bool(getcurrent().parent.switch((ready, patience)))

    def _startable(self) -> int | None:
        return next((index for index, block in enumerate(self._pending) if block.core not in self._busy), None)

    def _record_blocks(self, _: bool) -> None:
        while (index := self._startable()) is not None:
            core, record = self._pending[index]
            del self._pending[index]
            self._busy.add(core)
            record()
            self._busy.remove(core)

    def _next(self) -> tuple[_BlockRunner, bool]:
        if self._startable() is not None:
            runner = _BlockRunner(greenlet(self._record_blocks))
            runner.coroutine.gr_context = copy_context()
            return runner, True
        for _ in range(len(self._suspended)):
            if self._suspended[0].ready():
                return self._suspended.popleft(), True
            self._suspended.rotate(-1)
        self._suspended.remove(runner := min(self._suspended, key=lambda each: each.patience))
        return runner, False
