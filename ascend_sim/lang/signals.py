"""Ordering through global memory, recorded as cross-core flags so that timing and hazards see it.

A *signal* is a place in one core's stream that others can wait for. Who will is not known when it is recorded, so its
sets are put in at the end, one for each core that waited.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from msgspec.structs import astuple

from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossFlag, CrossSet, CrossWait, Scope
from ascend_sim.isa.location import Where
from ascend_sim.isa.program import Body, Call, Core, CoreStream, Node, Repeat, straight_runs
from ascend_sim.lang.recorder import CoreRecorder

FIRST_SIGNAL_ID = 1000
"""Beyond the ids of kernels and of Matmul's messages."""


@dataclass(eq=False)
class Signal:
    id: int
    sender: Core
    pipe: Pipe
    where: Where
    waiters: list[Core] = field(default_factory=list)

    def sets(self) -> list[Node]:
        return [CrossSet(self.pipe, _flag(self.id, each), self.where) for each in self.waiters]


def _flag(signal_id: int, partner: Core) -> CrossFlag:
    return CrossFlag(signal_id, Scope.MEMORY, partner=astuple(partner))


class Signals:
    """Those of one launch."""

    def __init__(self) -> None:
        self._ids = count(FIRST_SIGNAL_ID)
        self._placed: defaultdict[CoreStream, defaultdict[int, list[tuple[int, Signal]]]]
        self._placed = defaultdict(lambda: defaultdict(list))
        """By stream and node, each with the instructions of that node that come before it."""

    def after(self, stream: CoreStream, node: int, inside: int, pipe: Pipe, line: Where) -> Signal:
        """A signal that follows the first `inside` instructions of a node that is already recorded."""
        signal = Signal(next(self._ids), stream.core, pipe, line)
        self._placed[stream][node].append((inside, signal))
        return signal

    def wait(self, core: CoreRecorder, signal: Signal, line: Where) -> None:
        """Hold Scalar until the signal has arrived."""
        if core.core not in signal.waiters:
            signal.waiters.append(core.core)
            core.nodes.append(CrossWait(Pipe.SCALAR, _flag(signal.id, signal.sender), line))

    def put_in_sets(self) -> None:
        """Once the launch has been recorded."""
        for stream, placed in self._placed.items():
            new: list[Node] = []
            for index, node in enumerate(stream.nodes):
                if index not in placed:
                    new.append(node)
                elif type(node) is Call or type(node) is Repeat:
                    new += _cut_open(node, placed[index])
                else:
                    new += [node, *(each for _, signal in placed[index] for each in signal.sets())]
            stream.nodes[:] = new


def _cut_open(node: Call | Repeat, signals: list[tuple[int, Signal]]) -> Iterator[Node]:
    """Calls that unroll to the same as `node`, with the sets between them."""
    waiting, done = sorted(signals, key=lambda each: -each[0]), 0
    for run, bases in straight_runs([node]):
        while run:
            length = min(len(run), waiting[-1][0] - done) if waiting else len(run)
            part, run, done = run[:length], run[length:], done + length
            yield Call(Body(list(part)), (0,) * len(bases), bases, node.where, type(node) is Call and node.folded)
            while waiting and waiting[-1][0] == done:
                yield from waiting.pop()[1].sets()
