"""What a cube core and its vector cores agree on: their flags, and where a step's data lies."""

from collections.abc import Iterator
from typing import NamedTuple

from ascend_sim.hardware.dtypes import FLOAT32, INT8
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.operators.attention.schedule import MAX_KEYS
from ascend_sim.operators.attention.tasks import KeyStep, RowRun, TaskRows

S_READY, P_READY, O_READY, S_FREE, O_FREE = (CrossFlag(number, Scope.GROUP) for number in range(5))
"""A slot in global memory needs no flag to free it: there is one more of them than the steps that run ahead."""
MASK_PITCH, MASK_MARGIN = 3 * MAX_KEYS, MAX_KEYS
"""The mask is one table of `TILE` rows, with a 1 where column - margin > row. A step reads it at its own column."""
MASK_TYPE, SUM_TYPE = INT8, FLOAT32


class Lead(NamedTuple):
    """A step on its way to P."""

    step: KeyStep
    number: int
    """Which picks its slots."""
    q: Tensor
    k: Tensor
    mask: Tensor
    s: Tensor
    p: Tensor


class Trail(NamedTuple):
    """A step on its way from P to O."""

    step: KeyStep
    number: int
    v: Tensor
    p: Tensor
    o: Tensor
    running: Tensor
    out: Tensor
    """The task's first row in the output, or its part's place."""


def ub_slot(slots: list[int], number: int) -> LocalTensor:
    return LocalTensor(SUM_TYPE, Space.UB, slots[number % len(slots)])


def row_views(
    tensor: Tensor, heads: int, dim: int, rows: TaskRows, first: int, count: int
) -> Iterator[tuple[RowRun, View]]:
    """Some of a task's rows in Q or the output, where `tensor` is its first."""
    for run in rows.runs(first, count):
        start = tensor + (run.token * heads + run.head) * dim
        yield run, start.nd(run.rows, dim, dim if run.along_heads else heads * dim)
