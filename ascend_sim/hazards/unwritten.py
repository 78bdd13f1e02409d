"""Following bytes that nobody wrote. Copying them about is harmless; computing with them or storing them is not."""

import numpy as np
from numpy.typing import NDArray

from ascend_sim.hardware.units import Space
from ascend_sim.hazards import gemv
from ascend_sim.hazards.regions import Access, ByteRegion, TrackedMemory
from ascend_sim.hazards.report import Tally, byte_range, site
from ascend_sim.isa.instructions import Mmad, Move
from ascend_sim.isa.location import Where, place, without_callers

_UNTOUCHED, _WRITTEN = 0, 255
"""A byte's state. Those between them number the copy that first picked it up unwritten."""


class Unwritten:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._states: dict[TrackedMemory, NDArray[np.uint8]] = {}
        self._carriers: dict[tuple[Where, str], int] = {}

    def check(self, access: Access, reads: list[ByteRegion], writes: list[ByteRegion]) -> None:
        instruction = access.instruction
        if type(instruction) is Move and instruction.dst.space is not Space.GM:
            for source, target in zip(reads, writes):
                if not source.written and not self._is_written(source) and target.inside:
                    self._carry(instruction, source, target)
                elif instruction.padding and instruction.padding.fill == "garbage" and target.inside:
                    self._pad(instruction, instruction.padding.left, target)
                elif not target.written:
                    self._fill(target)
            reads, writes = reads[len(writes) :], []
        for region in reads:
            if not region.written and not self._is_written(region):
                self._report(access, region)
        for region in writes:
            if not region.written:
                self._fill(region)

    def _bytes(self, memory: TrackedMemory) -> NDArray[np.uint8]:
        if memory not in self._states:
            self._states[memory] = np.zeros(memory.size_bytes, np.uint8)
        return self._states[memory]

    def _is_written(self, region: ByteRegion) -> bool:
        """A region out of bounds is reported as that alone."""
        region.written = not region.inside or not region.footprint.starts
        if not region.written:
            region.written = self._bytes(region.memory)[region.start :][region.footprint.index].min() == _WRITTEN
        return region.written

    def _fill(self, region: ByteRegion) -> None:
        states = self._bytes(region.memory)
        if not region.inside:
            states[max(0, region.start) : max(0, region.end)] = _WRITTEN
        elif region.footprint.starts:
            states[region.start :][region.footprint.index] = _WRITTEN
        region.written = True

    def _carry(self, move: Move, source: ByteRegion, target: ByteRegion) -> None:
        states = self._bytes(source.memory)[source.address + source.footprint.elements]
        states[states == _UNTOUCHED] = self._origin(f"came unwritten from {source.memory.name} with", move)
        self._put(move, target, states.T if move.transpose else states)

    def _pad(self, move: Move, left: int, target: ByteRegion) -> None:
        states = np.full(
            (move.dst.rows, move.dst.cols), self._origin("are padding, with no is_pad, of", move), np.uint8
        )
        states[:, left : left + move.src.cols] = _WRITTEN
        self._put(move, target, states)

    def _origin(self, story: str, move: Move) -> int:
        if len(self._carriers) < _WRITTEN - 1:
            self._carriers.setdefault((move.where, story), len(self._carriers) + 1)
        return self._carriers.get((move.where, story), _UNTOUCHED)

    def _put(self, move: Move, target: ByteRegion, states: NDArray[np.uint8]) -> None:
        self._fill(target)  # the columns beyond the source's are zeros
        places = target.address + target.footprint.elements[: states.shape[0], : states.shape[1]]
        for byte in range(move.dst.dtype.sizeof()):
            self._bytes(target.memory)[byte:][places] = states
        for region in target.neighbours:
            region.written = False

    def _report(self, access: Access, region: ByteRegion) -> None:
        lane = access.lane
        key = without_callers(access.instruction.where), region.memory.space
        self._tally.add("uninitialized", key, lane.stream.core, lambda: self._explain(access, region))

    def _explain(self, access: Access, region: ByteRegion) -> tuple[Where, str]:
        lane, instruction = access.lane, access.instruction
        states = self._bytes(region.memory)
        touched = np.arange(region.start, region.end)[region.footprint.index]
        missing = touched[states[touched] != _WRITTEN]
        here = site(lane, access.tick)
        verb = "stores to global memory" if type(instruction) is Move and instruction.dst.space is Space.GM else "reads"
        message = (
            f"{lane.pipe.label} of {lane.stream.core} {verb} {len(missing):,} bytes that nothing has written, among"
            f" {byte_range(missing[0], missing[-1] + 1)} of {region.memory.name}, at {here}"
        )
        for (where, story), number in self._carriers.items():
            if number == states[missing[0]]:
                message += f"; they {story} the copy at {place(where)}"
        return here.where, f"{message}; {_remedy(access, region)}"


def _remedy(access: Access, region: ByteRegion) -> str:
    mmad, space = access.instruction, region.memory.space
    if type(mmad) is not Mmad:
        return "write them first, or check the counts and strides on the way here"
    if space is Space.L0A and gemv.is_gemv(mmad):
        return gemv.ADVICE
    if space is Space.L0C:
        return "the first Mmad of a tile needs cmatrix_init_val=True"
    return "check m, n and k, and work out fractal offsets and strides from the padded sizes"
