"""Values for a kernel that is still being recorded, from running its own core's instructions so far."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import ScalarWork, accesses
from ascend_sim.isa.program import TOP_LEVEL, Allocation, CoreStream, Node, Program, straight_runs
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory, OutOfBounds


@dataclass
class _RunAhead:
    """One stream, run by itself before the launch is."""

    stream: CoreStream
    machine: Machine
    executed: int = 0
    scanned: int = 0
    stored: set[Allocation] = field(default_factory=set)


class Preview:
    """It cannot see other cores' stores, so the real run has to confirm what it gave out."""

    def __init__(self, program: Program, chip: Chip, memory: GlobalMemory, exact: bool, saturating: bool) -> None:
        self._program = program
        self._memory = memory
        self._machine = partial(Machine, chip=chip, exact=exact, saturating=saturating)
        self._ahead: _RunAhead | None = None
        self._tensors_read: set[Allocation] = set()
        self._computed = False

    def _stored(self, nodes: list[Node]) -> Iterator[Allocation]:
        for run, bases in straight_runs(nodes):
            for instruction in run:
                for view in accesses(instruction)[1]:
                    if view.space is Space.GM:
                        yield self._program.allocation_at(bases[view.base] + view.address)

    def _ahead_of(self, stream: CoreStream) -> _RunAhead:
        if self._ahead is None or self._ahead.stream is not stream:
            alone = Program([stream], self._program.allocations)
            self._ahead = _RunAhead(stream, self._machine(alone, memory=self._memory.fork()))
        return self._ahead

    def codes(self, stream: CoreStream, access: ScalarWork) -> Array:
        ahead, view, nodes = self._ahead_of(stream), access.reads, stream.nodes
        assert view
        computed = True
        if view.space is Space.GM:
            ahead.stored.update(self._stored(nodes[ahead.scanned :]))
            ahead.scanned = len(nodes)
            self._tensors_read.add(tensor := self._program.allocation_at(view.address))
            computed = tensor in ahead.stored
        if computed:
            self._computed = True
            with np.errstate(all="ignore"):
                for run, bases in straight_runs(nodes[ahead.executed :]):
                    for instruction in run:
                        if type(instruction) is not ScalarWork or instruction.writes:
                            ahead.machine.execute(stream, instruction, bases)
            ahead.executed = len(nodes)
        try:
            return ahead.machine.codes(stream, view, TOP_LEVEL)
        except OutOfBounds as error:
            raise error.as_fault(stream, access) from None

    def needs_confirming(self) -> bool:
        """Whether it gave out anything but inputs that nobody writes."""
        stored = (tensor for stream in self._program.streams for tensor in self._stored(stream.nodes))
        return self._computed or bool(self._tensors_read and not self._tensors_read.isdisjoint(stored))
