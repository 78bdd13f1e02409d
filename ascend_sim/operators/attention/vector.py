"""A vector core's share: its rows' softmax, and their running O."""

from collections.abc import Hashable, Iterator

from ascend_sim.adv import steps as v
from ascend_sim.adv.rows import along_rows
from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, round_down, round_up
from ascend_sim.isa.view import CUBE_CORE, View
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.loops import template
from ascend_sim.lang.matrices import compute, move
from ascend_sim.lang.queues import TBuf, TQue
from ascend_sim.lang.recorder import scalar_work
from ascend_sim.lang.sync import HardEvent, set_flag, wait_flag
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul.drain import even_shares
from ascend_sim.operators.attention import handoff
from ascend_sim.operators.attention.buffers import PIECE, PIECE_BYTES, STATISTICS, UB_SLOTS
from ascend_sim.operators.attention.handoff import MASK_PITCH, MASK_TYPE, SUM_TYPE, Lead, Trail
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.softmax import RowStatistics, apply_mask, exponentiate
from ascend_sim.operators.attention.tasks import KeyStep, TaskRows

_SPILLED = HardEvent["MTE3_MTE2"]


def make_queue(pipe: TPipe, position: TPosition, name: str, count: int, size_bytes: int) -> TQue:
    pipe.init_buffer(queue := TQue(position, name=name), count, size_bytes)
    return queue


def reserve_buffer(pipe: TPipe, name: str, size_bytes: int) -> LocalTensor:
    buffer = TBuf()
    buffer.name = name
    pipe.init_buffer(buffer, size_bytes)
    return buffer.get(SUM_TYPE)


def enque_and_deque(queue: TQue, buffer: LocalTensor) -> None:
    queue.enque(buffer)
    queue.deque(buffer.dtype)


def store_rows(plan: AttentionPlan, queue: TQue, value: View, out: Tensor, rows: TaskRows, first: int) -> None:
    """Round finished rows of a task, and write them to the output."""
    shape, buffer = plan.shape, queue.alloc_tensor(plan.shape.dtype)
    v.copy(narrow := buffer.nd(value.rows, value.cols, value.row_stride), value)
    enque_and_deque(queue, buffer)
    for run, target in handoff.row_views(out, shape.heads, shape.v_head_dim, rows, first, value.rows):
        move(target, v.rows_of(narrow, run.row, run.rows))
    queue.free_tensor(buffer)


class VectorSide:
    def __init__(self, plan: AttentionPlan, sub: int) -> None:
        blocking, buffers, pipe, size = plan.blocking, plan.buffers, TPipe(), SUM_TYPE.bytes_of
        self._plan, self._sub, o_bytes = plan, sub, size(buffers.share * buffers.width)
        self.s_slots: list[int] = []
        self.o_slots: list[int] = []
        if blocking.handoff == "ub":
            self.s_slots = pipe.reserve(Space.UB, "S", UB_SLOTS, size(buffers.share * blocking.block_kv))
        if buffers.o_slots:
            self.o_slots = pipe.reserve(Space.UB, "O", buffers.o_slots, o_bytes)
        else:
            self._in = make_queue(pipe, TPosition.VECIN, "O in" if self.s_slots else "S and O in", 2, PIECE_BYTES)
        self._out = make_queue(pipe, TPosition.VECOUT, "P and O out", 2, PIECE_BYTES // 2)
        self._masks = make_queue(pipe, TPosition.VECIN, "mask", 1, PIECE)
        self._work = reserve_buffer(pipe, "scratch", PIECE_BYTES)
        self._statistics = reserve_buffer(pipe, "maxima and sums", size(STATISTICS * blocking.slots * buffers.share))
        self._running = None if buffers.spills else reserve_buffer(pipe, "running O", o_bytes)
        for slots, flag in ((self.s_slots, handoff.S_FREE), (self.o_slots, handoff.O_FREE)):
            for _ in slots:
                signal(flag, Pipe.VECTOR)

    @property
    def template_key(self) -> Hashable:
        return self._sub

    def round(self, lead: Lead | None, trail: Trail | None) -> None:
        if lead:
            await_signal(handoff.S_READY, Pipe.VECTOR if self.s_slots else Pipe.MTE2)
            self._softmax(lead.step, lead.number, lead.mask, lead.s, lead.p)
            if self.s_slots:
                signal(handoff.S_FREE, Pipe.VECTOR)
            signal(handoff.P_READY, Pipe.MTE3)
        if trail:
            await_signal(handoff.O_READY, Pipe.VECTOR if self.o_slots else Pipe.MTE2)
            self._rescale(trail.step, trail.number, trail.o, trail.running, trail.out)
            if self.o_slots:
                signal(handoff.O_FREE, Pipe.VECTOR)

    def _pieces(self, step: KeyStep, most: int) -> Iterator[tuple[int, int, int]]:
        """Its rows, at most `most` at a time: where they start among its own and among the task's, and how many."""
        first, rows = even_shares(step.rows.count, self._plan.chip.vectors_per_cube)[self._sub]
        height = round_down(most, SUM_TYPE.c0)  # so that a piece's maxima and sums start on a block
        return ((row, first + row, min(height, rows - row)) for row in range(0, rows, height))

    def _kept(self, number: int, row: int, rows: int) -> RowStatistics:
        share, slot = self._plan.buffers.share, number % self._plan.blocking.slots
        starts = (self._statistics + ((slot * STATISTICS + index) * share + row) for index in range(STATISTICS))
        return RowStatistics(*(start.nd(rows, 1) for start in starts))

    @template
    def _softmax(self, step: KeyStep, number: int, mask: Tensor, s: Tensor, p: Tensor) -> None:
        plan, keys, pitch = self._plan, step.keys, self._plan.blocking.block_kv
        width = plan.ub_pitch(keys)
        if step.masked:
            scalar_work("attention_mask")
        for row, at, rows in self._pieces(step, PIECE // round_up(width, MASK_TYPE.c0)):
            if self.s_slots:
                buffer = handoff.ub_slot(self.s_slots, number) + row * width
            else:
                buffer = self._in.alloc_tensor(SUM_TYPE)
                move(buffer.nd(rows, keys, width), (s + at * pitch).nd(rows, keys, pitch))
                enque_and_deque(self._in, buffer)
            scores, narrow = buffer.nd(rows, keys, width), self._out.alloc_tensor(plan.shape.dtype)
            v.mul(scores, scores, plan.shape.scale)
            if step.masked:
                self._mask(scores, mask, step.rows, at, narrow)
            old = None if step.first else self._kept(number - 1, row, rows)
            exponentiate(scores, self._kept(number, row, rows), old, self._work)
            if self.s_slots:
                # A register's store scatters its blocks, so the fractals cost no pass of their own.
                compute("cast", weights := narrow.nz(rows, keys, rows), scores, mode="even", in_registers=True)
                v.barrier()
                l1 = LocalTensor(plan.shape.dtype, Space.L1, plan.p_address(number))
                l1.owner = CUBE_CORE
                target = l1.nz(rows, keys, round_up(step.rows.count, FRACTAL_ROWS), row=at)
            else:
                v.copy(weights := narrow.nd(rows, keys, width), scores)
                self._in.free_tensor(buffer)
                target = (p + at * pitch).nd(rows, keys, pitch)
            enque_and_deque(self._out, narrow)
            move(target, weights)
            self._out.free_tensor(narrow)

    def _mask(self, scores: View, mask: Tensor, rows: TaskRows, first: int, spare: Tensor) -> None:
        buffer = self._masks.alloc_tensor(MASK_TYPE)
        hidden = buffer.nd(scores.rows, scores.cols, round_up(scores.cols, MASK_TYPE.c0))
        for run in rows.runs(first, scores.rows):
            source = (mask + run.token * MASK_PITCH).nd(run.rows, scores.cols, 0 if run.along_heads else MASK_PITCH)
            move(v.rows_of(hidden, run.row, run.rows), source)
        enque_and_deque(self._masks, buffer)
        apply_mask(scores, hidden, spare, self._work)
        self._masks.free_tensor(buffer)

    @template
    def _rescale(self, step: KeyStep, number: int, o: Tensor, running: Tensor, out: Tensor) -> None:
        plan, spills = self._plan, self._plan.buffers.spills
        running += self._sub * plan.buffers.share * plan.buffers.width  # its own, wherever a task's rows are cut
        if spills and not step.first:
            wait_flag(_SPILLED)
        # Half a piece, where float32 goes out or a second operand comes in.
        piece = PIECE // 2 if spills or step.partial else PIECE
        for row, at, rows in self._pieces(step, piece // plan.buffers.width):
            buffer = handoff.ub_slot(self.o_slots, number) if self.o_slots else self._in.alloc_tensor(SUM_TYPE)
            value = plan.rows_of_o(buffer, row if self.o_slots else 0, rows)
            if self._running:
                old = plan.rows_of_o(self._running, row, rows)
            else:
                old = plan.rows_of_o(buffer + PIECE // 2, 0, rows)
            if not self.o_slots:
                move(value, plan.rows_of_o(o, at, rows))
                if spills and not step.first:
                    move(old, plan.rows_of_o(running, row, rows))
                enque_and_deque(self._in, buffer)
            top, total, factor = self._kept(number, row, rows)
            if not step.first:
                v.mul(old, old, along_rows(factor, old.cols, self._work.nd(1, 1)))
                v.add(old, old, value)
                value = old
            if step.last:
                v.div(value, value, along_rows(total, value.cols, self._work.nd(1, 1)))
            if step.partial:
                self._store_wide(plan.rows_of_o(out, at, rows), value)
                v.ln(logarithms := self._work.nd(rows, 1), total)
                v.add(logarithms, logarithms, top)
                self._store_wide(plan.logarithms(out, at, 1, rows), self._work.nd(1, rows))
            elif step.last:
                store_rows(plan, self._out, value, out.reinterpret_cast(plan.shape.dtype), step.rows, at)
            elif spills:
                self._store_wide(plan.rows_of_o(running, row, rows), value)
            else:
                v.copy(old, value)
            if not self.o_slots:
                self._in.free_tensor(buffer)
        if spills and not step.last:
            set_flag(_SPILLED)

    def _store_wide(self, target: View, value: View) -> None:
        buffer = self._out.alloc_tensor(SUM_TYPE)
        v.copy(staged := buffer.nd(value.rows, value.cols, value.row_stride), value)
        enque_and_deque(self._out, buffer)
        move(target, staged)
        self._out.free_tensor(buffer)
