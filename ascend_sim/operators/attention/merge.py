"""Joining the parts of a task: each part's O counts by its share of the row's whole sum."""

from collections.abc import Hashable

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import along_rows, reduce_columns
from ascend_sim.hardware.units import round_up
from ascend_sim.lang.loops import template
from ascend_sim.lang.matrices import move
from ascend_sim.lang.tensors import Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.operators.attention.buffers import PIECE, PIECE_BYTES
from ascend_sim.operators.attention.handoff import SUM_TYPE
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.tasks import TaskRows
from ascend_sim.operators.attention.vector import enque_and_deque, make_queue, reserve_buffer, store_rows

MAX_ROWS = 16
"""Merged at a time. So many of the widest O make a piece."""


class Merger:
    template_key: Hashable = "merger"

    def __init__(self, plan: AttentionPlan) -> None:
        """It takes over the UB of a vector core whose pipes have drained."""
        self._plan, pipe = plan, TPipe()
        pipe.release()
        self._in = make_queue(pipe, TPosition.VECIN, "parts", 2, PIECE_BYTES)
        self._out = make_queue(pipe, TPosition.VECOUT, "merged O", 2, PIECE_BYTES // 2)
        self._total, self._work = (reserve_buffer(pipe, name, PIECE_BYTES) for name in ("sum of parts", "scratch"))
        self._weights = reserve_buffer(pipe, "weights of parts", PIECE_BYTES // 2)

    @template
    def merge(self, rows: TaskRows, first: int, count: int, parts: int, part: Tensor, out: Tensor) -> None:
        """`count` of a task's rows. `part` is the first of its parts."""
        plan, pitch = self._plan, round_up(count, SUM_TYPE.c0)
        weights, one = self._weights.nd(parts, count, pitch), self._work.nd(1, count, pitch)
        work = (self._work + PIECE // 2).nd(parts, count, pitch)
        buffer = self._in.alloc_tensor(SUM_TYPE)
        move(logarithms := buffer.nd(parts, count, pitch), plan.logarithms(part, first, parts, count))
        enque_and_deque(self._in, buffer)
        reduce_columns("max", one, logarithms, work)
        v.sub(weights, logarithms, v.by_column(one, parts))
        self._in.free_tensor(buffer)
        v.exp(weights, weights)
        reduce_columns("sum", one, weights, work)
        v.div(weights, weights, v.by_column(one, parts))
        total = plan.rows_of_o(self._total, 0, count)
        for index in range(parts):
            buffer = self._in.alloc_tensor(SUM_TYPE)
            move(
                value := plan.rows_of_o(buffer, 0, count),
                plan.rows_of_o(part + index * plan.part_elements, first, count),
            )
            enque_and_deque(self._in, buffer)
            weight = along_rows((self._weights + index * pitch).nd(count, 1), total.cols, one)
            v.mul(value if index else total, value, weight)
            if index:
                v.add(total, total, value)
            self._in.free_tensor(buffer)
        store_rows(plan, self._out, total, out, rows, first)
