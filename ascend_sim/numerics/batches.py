"""One instruction on several vector cores at once. Their rows, one core's after another's, make one taller matrix."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Instruction, Move, Vector, accesses
from ascend_sim.isa.vector_ops import VECTOR_OPS
from ascend_sim.isa.view import View
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.origins import is_copy, is_traceable_in
from ascend_sim.numerics.segments import VECTOR_SPACES
from ascend_sim.numerics.strided import as_window, peek_codes, rows_of, write_codes
from ascend_sim.numerics.vector import in_turn

BATCH_ELEMENTS = 1 << 17
"""Cores run together while their largest operands come to no more, so that the data stays in the host's cache."""


class BatchStep(NamedTuple):
    instruction: Move | Vector
    """For one core: one matrix of a Move, or repeats that do not meet each other."""
    stacked: Vector | None
    """A vector instruction with the rows of all the cores, unless it reduces each core's rows to one."""


def places_in_row(chip: Chip) -> dict[Space, int]:
    """A core's buffers lie end to end in one row of bytes, with UB last. This is where each starts."""
    spaces = sorted(VECTOR_SPACES, key=lambda space: space is Space.UB)
    return dict(zip(spaces, accumulate(map(chip.capacity, spaces), initial=0)))


class Batch:
    """The buffers of `count` cores: rows of `memory`, `step` bytes apart from `start`."""

    def __init__(self, memory: Array, places: dict[Space, int], start: int, count: int, step: int) -> None:
        self._memory, self._places, self._start, self.count, self._step = memory, places, start, count, step
        self._windows: dict[View, Array | None] = {}

    def part(self, first: int, count: int) -> "Batch":
        if count == self.count:
            return self
        return Batch(self._memory, self._places, self._start + first * self._step, count, self._step)

    def _address(self, view: View) -> int:
        return self._start + self._places[view.space] + view.address

    def _window(self, view: View) -> Array | None:
        try:
            return self._windows[view]
        except KeyError:
            window = self._windows[view] = as_window(self._memory, self._address(view), view, self.count, self._step)
            return window

    def peek(self, view: View) -> Array:
        """An array that may share the buffers."""
        if (window := self._window(view)) is None:
            return peek_codes(self._memory, self._address(view), view, self.count, self._step)
        return rows_of(window)

    def write(self, view: View, codes: Array) -> None:
        if (window := self._window(view)) is None:
            write_codes(self._memory, self._address(view), view, codes, self.count, self._step)
        else:
            window[...] = codes.reshape(window.shape)


def _reduces_all(vector: Vector) -> bool:
    reduction = VECTOR_OPS[vector.op].reduction
    return reduction is not None and reduction.group == "all"


def _is_by_rows(vector: Vector) -> bool:
    """Whether each row of the result follows from that row of the sources."""
    return VECTOR_OPS[vector.op].by_rows and all(view.rows == vector.dst.rows for view in vector.sources)


def _is_plain(move: Move) -> bool:
    fills = move.padding is not None or move.dst.cols == move.src.cols
    shaped = fills and move.dst.rows == move.src.rows and not move.transpose
    return shaped and is_copy(replace(move, padding=None)) and {move.dst.space, move.src.space} != {Space.GM}


def _stacked(vector: Vector, cores: int) -> Vector:
    dst, *sources = (replace(view, rows=view.rows * cores) for view in (vector.dst, *vector.sources))
    return replace(vector, dst=dst, sources=tuple(sources))


def batch_steps(instruction: Instruction, cores: int, chip: Chip) -> list[BatchStep] | None:
    """How cores run an instruction together, or None if each has to run it by itself."""
    if not all(is_traceable_in(view, chip) for views in accesses(instruction) for view in views):
        return None
    if type(instruction) is Vector and _is_by_rows(instruction):
        return [BatchStep(each, _stacked(each, cores)) for each in in_turn(instruction)]
    if type(instruction) is Vector and instruction.op == "claim":
        return []
    if type(instruction) is Vector and _reduces_all(instruction):
        return [BatchStep(instruction, None)]
    if type(instruction) is Move and _is_plain(instruction):
        return [BatchStep(replace(instruction, dst=dst, src=src, count=1), None) for dst, src in instruction.matrices()]
    return None


def most_cores(instructions: list[Instruction]) -> int:
    """How many should run these together."""
    largest = max((view.rows * view.cols for each in instructions for view in accesses(each)[1]), default=1)
    return max(1, BATCH_ELEMENTS // largest)


def evenly_spaced(numbers: list[int], longest: int) -> Iterator[tuple[int, int, int]]:
    """`numbers` cut into runs, as (index of the first, count, step)."""
    start = 0
    while start < len(numbers):
        stop, limit = start + 1, min(len(numbers), start + longest)
        step = numbers[stop] - numbers[start] if stop < limit else 0
        if step and numbers[start:limit] == [*range(numbers[start], numbers[start] + (limit - start) * step, step)]:
            stop = limit
        while stop < limit and numbers[stop] - numbers[stop - 1] == step:
            stop += 1
        yield start, stop - start, step
        start = stop
