"""IterateBatch: where each matrix lies, which ones meet, and how they share L1. The tile loop does the products."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES, UINT8
from ascend_sim.hardware.units import Space, round_up
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TQue
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.l1_loader import copies_needed
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.tiles import Operands

BatchLayout = Literal["NORMAL", "BSNGD", "SBNGD", "BNGS1S2"]
BatchModeName = Literal["BATCH_LESS_THAN_L1", "BATCH_LARGE_THAN_L1", "SINGLE_LARGE_THAN_L1"]
Round = list[range]
"""The products whose matrices L1 holds together, in the one or two parts that they are loaded in."""


class BatchAxes(NamedTuple):
    """Batches, stored rows, heads, groups in a head and stored columns."""

    b: int
    s: int
    n: int
    g: int
    d: int

    def pitch(self, layout: BatchLayout) -> int:
        return self.d * {"BSNGD": self.n * self.g, "SBNGD": self.b * self.n * self.g}.get(layout, 1)

    def start(self, layout: BatchLayout, matrix: int) -> int:
        """Elements to the matrix numbered (b * N + n) * G + g."""
        if layout == "BSNGD":
            batch, head = divmod(matrix, self.n * self.g)
            return (batch * self.s * self.n * self.g + head) * self.d
        return matrix * self.d * (1 if layout == "SBNGD" else self.s)


def pairs(batch_a: int, batch_b: int, axes: tuple[BatchAxes, BatchAxes] | None = None) -> list[tuple[int, int]]:
    """The matrix of A and the matrix of B in each product of a call. NORMAL has no `axes`."""
    fewer, total = sorted((batch_a, batch_b))
    counts = f"batch_a = {batch_a} and batch_b = {batch_b}"
    if fewer < 1 or total % fewer:
        raise SimError(f"{counts} must be positive, and one a multiple of the other")
    shared = [product // (total // fewer) for product in range(total)]
    if axes and axes[0].g * batch_b != axes[1].g * batch_a:
        small, large = axes if batch_a < batch_b else reversed(axes)
        heads = large.n * large.g
        if small.g == large.g and small.n == 1 < large.n:
            shared = [product // heads * large.g + product % large.g for product in range(total)]
        elif small.g == large.g and small.b == 1 < large.b:
            shared = [product % heads for product in range(total)]
        if small.g != large.g or shared[-1] != fewer - 1 or (small.n, small.b) == (large.n, large.b):
            raise SimError(f"{counts} must be in the ratio of the G axes of A and B, {axes[0].g} to {axes[1].g}")
    return list(zip(range(total), shared) if batch_a >= batch_b else zip(shared, range(total)))


def _halved(products: range, halve: bool) -> Round:
    middle = len(products) // 2
    return [products[:middle], products[middle:]] if halve and len(products) % 2 == 0 else [products]


def one_round(products: int, batch_num: int) -> list[Round]:
    """BATCH_LESS_THAN_L1."""
    return [_halved(range(products), batch_num % 2 == 0)]


def several_rounds(counts: tuple[int, int], sizes: tuple[int, int], bias_bytes: int, room: int) -> list[Round]:
    """BATCH_LARGE_THAN_L1, where one product must fit. A unit is one matrix and all those that it meets."""
    (units, shared), (total, each) = sorted(zip(counts, sizes))
    ratio, each = total // units, each + bias_bytes
    if fitting := min(units, room // (ratio * each + shared)):
        if ratio > 1 or units % 2 == 0:
            fitting = next(count for count in range(fitting, 0, -1) if units % count == 0)
        length = fitting * ratio
    else:
        length = next(count for count in range((room - shared) // each, 0, -1) if ratio % count == 0)
    return [_halved(range(first, min(total, first + length)), True) for first in range(0, total, length)]


class BatchTooLarge(SimError):
    """For L1, under the mode that was asked for."""


def plan_rounds(
    mode: str, counts: tuple[int, int], sizes: tuple[int, int], bias_bytes: int, room: int, batch_num: int
) -> list[Round]:
    """For a call with these counts of matrices of A and B, of these bytes each, in `room` bytes of L1."""
    total, in_rounds = max(counts), mode == "BATCH_LARGE_THAN_L1"
    if in_rounds:
        needed, way_out = sum(sizes) + bias_bytes, "SINGLE_LARGE_THAN_L1"
    else:
        needed = counts[0] * sizes[0] + counts[1] * sizes[1] + total * bias_bytes
        way_out = "fewer matrices a call, or with layout NORMAL BATCH_LARGE_THAN_L1"
    if needed > room:
        raise BatchTooLarge(f"BATCH_L1: under {mode} this call needs {needed:,} B of {room:,} in L1; use {way_out}")
    return several_rounds(counts, sizes, bias_bytes, room) if in_rounds else one_round(total, batch_num or total)


class BatchOperand(NamedTuple):
    """Evenly spaced matrices of one shape: in global memory, or in L1 if the layout is `placed`."""

    layout: Layout
    address: int
    stride_bytes: int
    outer: int
    k: int

    @property
    def l1_bytes(self) -> int:
        """What one of them takes when it is loaded."""
        return 0 if self.layout.placed else self.layout.l1_bytes(self.outer, self.k)

    def at(self, matrix: int) -> int:
        return self.address + matrix * self.stride_bytes


def bias_row_bytes(problem: Problem, chip: Chip) -> int:
    """What one row of bias takes in L1. A chip with no bias table takes it through UB instead."""
    return round_up(problem.bias.bytes_of(problem.n), BLOCK_BYTES) if problem.bias and chip.has_fixpipe else 0


class BatchJob(NamedTuple):
    a: BatchOperand
    b: BatchOperand
    bias: BatchOperand | None
    members: Sequence[tuple[int, int, int | None]]
    """Each product's matrix of A, matrix of B and row of bias."""
    rounds: list[Round]

    def operands(self, product: int) -> Operands:
        a, b, row = self.members[product]
        bias = self.bias.at(row) if self.bias and row is not None else None
        in_l1 = bias is not None and self.bias is not None and self.bias.layout.placed
        return Operands((self.a.layout, self.b.layout), (self.a.at(a), self.b.at(b)), bias, 0, in_l1)


class BatchArea:
    """The part of L1 that a batch's matrices are loaded into, whole and many to a copy."""

    def __init__(self, pipe: TPipe, size_bytes: int) -> None:
        self.size_bytes = size_bytes
        self._queue = TQue(TPosition.A1, 2, name="L1 of a batch")
        pipe.init_buffer(self._queue, 1, size_bytes)

    def run(self, job: BatchJob, parts: Round, multiply: Callable[[int, BatchJob], None]) -> None:
        """Load a round, and call `multiply` with each of its products and the batch as L1 now holds it."""
        area = self._queue.alloc_tensor(UINT8)
        operands = job.a, job.b, job.bias if active().chip.has_fixpipe else None
        held: dict[int, BatchOperand] = {}
        loads: list[list[tuple[BatchOperand, BatchOperand, range]]] = [[] for _ in parts]
        address = area.address
        for side, operand in enumerate(operands):
            wanted = [[index for each in part if (index := job.members[each][side]) is not None] for part in parts]
            if not operand or operand.layout.placed or not any(wanted):
                continue
            first = end = min(min(indices) for indices in wanted if indices)
            size, layout = operand.l1_bytes, operand.layout.placed_in_l1(operand.outer, operand.k)
            held[side] = operand._replace(layout=layout, address=address - first * size, stride_bytes=size)
            for copies, indices in zip(loads, wanted):
                if indices and max(indices) >= end:
                    copies.append((held[side], operand, range(end, end := max(indices) + 1)))
            address += (end - first) * size
        for copies in loads:
            for target, source, matrices in copies:
                _load(target, source, matrices)
            self._queue.enque(area)
        loaded = job._replace(a=held.get(0, job.a), b=held.get(1, job.b), bias=held.get(2, job.bias))
        for part in parts:
            self._queue.deque(UINT8)
            for product in part:
                multiply(product, loaded)
        self._queue.free_tensor(area)


def _load(target: BatchOperand, source: BatchOperand, matrices: range) -> None:
    layout, size, count = source.layout, (source.outer, source.k), len(matrices)
    origin = layout.view(GlobalTensor(source.at(matrices[0])), *size)
    place = target.layout.view(LocalTensor(layout.dtype, Space.L1, target.at(matrices[0])), *size)
    pieces = copies_needed(layout, origin.rows, active().chip)
    if pieces > 1:
        scalar_work("copy_call", pieces * count)
    move(place, origin, count=count, dst_step=target.stride_bytes, src_step=source.stride_bytes, pieces=pieces)
