"""Values for a kernel that is still being recorded, from running its own core's instructions so far."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import ScalarWork, accesses
from ascend_sim.isa.program import TOP_LEVEL, Allocation, Node, Program, Stream, straight_runs
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory, OutOfBounds


@dataclass
class _Shadow:
    stream: Stream
    machine: Machine
    executed: int = 0
    scanned: int = 0
    stored: set[Allocation] = field(default_factory=set)


class Preview:
    """It cannot see other cores' stores, so the real run has to confirm what it gave out."""

    def __init__(self, program: Program, chip: Chip, memory: GlobalMemory, exact: bool, saturating: bool) -> None:
        self._program = program
        self._memory = memory
        self._settings = chip, exact, saturating
        self._shadow: _Shadow | None = None
        self._tensors_read: set[Allocation] = set()
        self._computed = False

    def _stored(self, nodes: list[Node]) -> Iterator[Allocation]:
        for run, bases in straight_runs(nodes):
            for instruction in run:
                for view in accesses(instruction)[1]:
                    if view.space is Space.GM:
                        yield self._program.allocation_at(bases[view.base] + view.address)

    def _shadow_of(self, stream: Stream) -> _Shadow:
        if self._shadow is None or self._shadow.stream is not stream:
            chip, exact, saturating = self._settings
            alone = Program([stream], self._program.allocations)
            self._shadow = _Shadow(stream, Machine(alone, chip, self._memory.fork(), exact, saturating))
        return self._shadow

    def codes(self, stream: Stream, access: ScalarWork) -> Array:
        shadow, view, nodes = self._shadow_of(stream), access.reads, stream.nodes
        assert view
        computed = True
        if view.space is Space.GM:
            shadow.stored.update(self._stored(nodes[shadow.scanned :]))
            shadow.scanned = len(nodes)
            self._tensors_read.add(tensor := self._program.allocation_at(view.address))
            computed = tensor in shadow.stored
        if computed:
            self._computed = True
            with np.errstate(all="ignore"):
                for run, bases in straight_runs(nodes[shadow.executed :]):
                    for instruction in run:
                        if type(instruction) is not ScalarWork or instruction.writes:
                            shadow.machine.execute(stream, instruction, bases)
            shadow.executed = len(nodes)
        try:
            return shadow.machine.codes(stream, view, TOP_LEVEL)
        except OutOfBounds as error:
            raise error.as_fault(stream, access) from None

    def needs_confirming(self) -> bool:
        """Whether it gave out anything but inputs that nobody writes."""
        stored = (tensor for stream in self._program.streams for tensor in self._stored(stream.nodes))
        return self._computed or bool(self._tensors_read and not self._tensors_read.isdisjoint(stored))
