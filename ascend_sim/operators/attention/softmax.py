"""The online softmax of one piece of a step's scores, in the vector calls that the vendor's kernels use for it."""

from typing import NamedTuple

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import BLOCK, LANES, along_rows, reduce_rows
from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import Tensor

MASKED = -1e38
"""For a score that is not to be seen. It is finite, so that a part's row with no other scores weighs nothing."""


class RowStatistics(NamedTuple):
    """A value for each row, as a step leaves it."""

    top: View
    total: View
    factor: View
    """What the row's earlier O shrinks by."""


def apply_mask(scores: View, mask: View, spare: Tensor, work: Tensor) -> None:
    """Mask the scores where `mask`, of int8, has a 1. `spare` holds as many float16, and `work` as many float32."""
    if v.has_registers():
        v.select(scores, v.compare(work.nd(1, 1), mask, "eq", 0), scores, MASKED)
        return
    halves, added = (each.nd(mask.rows, mask.cols, mask.row_stride) for each in (spare.reinterpret_cast(FLOAT16), work))
    v.copy(halves, mask)
    v.copy(added, halves)
    v.mul(added, added, MASKED)
    v.add(scores, scores, added)


def _reduce(op: str, dense: View, x: View, work: Tensor) -> None:
    """Each row's "max" or "sum". Outside registers, reducing blocks is several times as fast as reducing repeats."""
    if v.has_registers() or x.cols % LANES:
        reduce_rows(op, dense, x, work.nd(x.rows, LANES) if x.cols > LANES else None)
        return
    while x.cols % LANES == 0:
        v.single(f"block_reduce_{op}", smaller := work.nd(x.rows, x.cols // BLOCK), x, mode="value")
        x, work = smaller, work + smaller.rows * smaller.cols
    total, blocks = v.columns_of(x, 0, BLOCK), work.nd(x.rows, BLOCK)
    for col in range(BLOCK, x.cols, BLOCK):
        v.step("max" if op == "max" else "add", blocks, total, v.columns_of(x, col, BLOCK))
        total = blocks
    v.single(f"block_reduce_{op}", dense, total, mode="value")


def exponentiate(scores: View, new: RowStatistics, old: RowStatistics | None, work: Tensor) -> None:
    """Turn scores into weights in place. `old` is from the step before, and may be the same memory as `new`."""
    own, work = work.nd(scores.rows, 1), work + scores.rows + -scores.rows % BLOCK
    _reduce("max", own if old else new.top, scores, work)
    if old:
        v.maximum(own, own, old.top)
        v.sub(new.factor, old.top, own)
        v.exp(new.factor, new.factor)
        v.copy(new.top, own)
    top = along_rows(new.top, scores.cols, work.nd(1, 1))
    if v.has_registers():
        v.step("exp_sub", scores, scores, top)
    else:
        v.sub(scores, scores, top)
        v.exp(scores, scores)
    _reduce("sum", own if old else new.total, scores, work)
    if old:
        v.mul(new.total, old.total, new.factor)
        v.add(new.total, new.total, own)
