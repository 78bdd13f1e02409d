"""Two cores that store to the same place race, unless the numbers show that they store the same bytes."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import UINT8
from ascend_sim.hardware.units import Space
from ascend_sim.hazards.footprints import footprint, layout_of
from ascend_sim.hazards.races import RivalStores
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.instructions import Instruction, Where, accesses
from ascend_sim.isa.location import place
from ascend_sim.isa.program import Allocation, Bases, CoreStream, Program
from ascend_sim.isa.view import View
from ascend_sim.numerics.machine import Machine
from ascend_sim.numerics.memories import GlobalMemory

_NOBODY, _SEVERAL = 0, -1


class StoreComparer(Machine):
    """A machine that notes where a racing store changes bytes that another core has stored."""

    def __init__(
        self,
        rivals: list[RivalStores],
        program: Program,
        chip: Chip,
        memory: GlobalMemory,
        exact: bool,
        saturating: bool,
    ) -> None:
        super().__init__(program, chip, memory, exact, saturating)
        self._rivals = rivals
        self._watched = {line for each in rivals for line in each.lines}
        self._differing: set[Where] = set()
        self._numbers = {stream: number for number, stream in enumerate(program.streams, start=1)}
        self._stored: dict[Allocation, tuple[NDArray[np.int32], NDArray[np.uint8]]] = {}
        """For each byte, which stream stored it from a watched line, and what."""

    def execute(self, stream: CoreStream, instruction: Instruction, bases: Bases) -> None:
        super().execute(stream, instruction, bases)
        if instruction.where in self._watched:
            for view in accesses(instruction)[1]:
                if view.space is Space.GM and self._differs(self._numbers[stream], view, bases):
                    self._differing.add(instruction.where)

    def _differs(self, writer: int, view: View, bases: Bases) -> bool:
        shape = footprint(layout_of(view))
        address, span, index = bases[view.base] + view.address + shape.start, shape.end - shape.start, shape.index
        tensor = self._program.allocation_at(address)
        if tensor not in self._stored:
            self._stored[tensor] = np.zeros(tensor.size_bytes, np.int32), np.zeros(tensor.size_bytes, np.uint8)
        start = address - tensor.address
        writers, values = self._stored[tensor][0][start:], self._stored[tensor][1][start:]
        stored = self._memory.codes(View(Space.GM, 0, UINT8, 1, span, span), address)[0][index]
        foreign = (writers[index] != _NOBODY) & (writers[index] != writer)
        differs = bool((foreign & (values[index] != stored)).any())
        writers[index], values[index] = np.where(foreign, _SEVERAL, writer), stored
        return differs

    def excuse(self, findings: list[Finding]) -> list[Finding]:
        """`findings` after a run, with a note in place of each race between equal stores."""
        notes = {}
        for race, lines in self._rivals:
            if not lines & self._differing:
                places = " and ".join(map(place, sorted(lines)))
                message = (
                    f"several cores store the same bytes to the same place, at {places}."
                    " The result is right, but the work is done more than once; launch fewer blocks, or let the spare"
                    " ones return early"
                )
                notes[race] = replace(race, code="wasted_work", severity="note", message=message)
        return [notes.get(each, each) for each in findings]
