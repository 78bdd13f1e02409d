"""Allocating a tile loop's L1, L0A, L0B and bias buffers."""

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.view import View
from ascend_sim.lang.matrices import move
from ascend_sim.lang.queues import TBuf, TQue
from ascend_sim.lang.recorder import active
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul import budget
from ascend_sim.matmul.drain import BaseBlock
from ascend_sim.matmul.fed_loader import FedLoader
from ascend_sim.matmul.l1_loader import L1Loader
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import Tiling


def make_loaders(pipe: TPipe, problem: Problem, tiling: Tiling) -> list[L1Loader]:
    core, policies = active(), budget.l1_policies(problem, tiling)
    addresses: list[list[int]] = [[] for _ in policies]
    if tiling.l1_layout == "by_operand":
        addresses = [pipe.reserve(Space.L1, policy.name, policy.stages, policy.buffer_bytes) for policy in policies]
    else:
        for stage in range(max(policy.stages for policy in policies)):
            for policy, stages in zip(policies, addresses):
                if stage < policy.stages:
                    stages += pipe.reserve(Space.L1, f"{policy.name}, stage {stage}", 1, policy.buffer_bytes)
    loaders: list[L1Loader] = []
    for index, (policy, layout, stages) in enumerate(zip(policies, problem.inputs, addresses)):
        if index == 1 and tiling.antiquant_mode == "l1":
            loaders.append(FedLoader(policy, layout, stages))
            continue
        position = (TPosition.A1, TPosition.B1)[policy.side]
        ring = area = None
        own_ids = index < 2  # scales and a sparse index ride on the event ids of their data
        if policy.stages:
            ring = TQue(position, 2, name=f"L1 {policy.name}", own_event_ids=own_ids)
            pipe.place(ring, stages, policy.buffer_bytes)
            for buffer in ring.buffers if tiling.l1_layout == "by_stage" else ():
                buffer.shares_bank = policy.stages > core.chip.l1_banks
        if policy.pinned:
            area = TQue(position, name=f"L1 {policy.name}, pinned")
            pipe.init_buffer(area, 1, policy.pinned_bytes)
        loaders.append(L1Loader(policy, layout, ring, area))
    return loaders


class L0Slots:
    """L0A and L0B. With equal numbers of buffers they share one queue, as in the vendor's loop."""

    def __init__(self, pipe: TPipe, problem: Problem, tiling: Tiling) -> None:
        stages = budget.l0_buffers(tiling)
        sizes = [budget.l0_block_bytes(problem, outer, tiling.base_k) for outer in (tiling.base_m, tiling.base_n)]
        self._dtypes = problem.a.dtype, problem.b.dtype
        shared = stages[0] == stages[1]
        self.queues = [TQue(TPosition.A2, name="L0A and L0B" if shared else "L0A")]
        pipe.init_buffer(self.queues[0], stages[0], sizes[0])
        self._right = TBuf(TPosition.B2)
        if shared:
            pipe.place(self._right, pipe.reserve(Space.L0B, "L0B", stages[1], sizes[1]), sizes[1])
        else:
            self.queues.append(TQue(TPosition.B2, name="L0B"))
            pipe.init_buffer(self.queues[1], stages[1], sizes[1])

    def take(self) -> list[LocalTensor]:
        slots = [queue.alloc_tensor(dtype) for queue, dtype in zip(self.queues, self._dtypes)]
        if len(slots) == 1:
            slots.append(self._right.buffers[self.queues[0].index_of(slots[0])].reinterpret_cast(self._dtypes[1]))
        return slots

    def hand_to_cube(self, slots: list[LocalTensor]) -> None:
        for queue, slot in zip(self.queues, slots):
            queue.enque(slot)
            queue.deque(slot.dtype)

    def free(self, slots: list[LocalTensor]) -> None:
        for queue, slot in zip(self.queues, slots):
            queue.free_tensor(slot)


class BiasPath:
    """A tile's bias: through L1 to the bias table, or broadcast from UB into L0C where a chip has no table."""

    def __init__(self, pipe: TPipe, problem: Problem, tiling: Tiling, dtype: DType) -> None:
        self._dtype, self._wide = dtype, problem.accumulator
        self._staged = TQue(TPosition.C1, name="bias")
        pipe.init_buffer(self._staged, 1, budget.bias_bytes(problem, tiling))
        self._table: TQue | None = None
        if active().chip.has_fixpipe:
            self._table = TQue(TPosition.C2, name="bias table")
            pipe.init_buffer(self._table, 1, self._wide.bytes_of(tiling.tile_n))

    def load(self, origin: Tensor, n: int, parts: list[BaseBlock]) -> list[View | None]:
        """Each part's row of the table; None where its accumulator already holds the bias."""
        staged = origin.reinterpret_cast(self._dtype)
        if origin.space is Space.GM:
            staged = buffer = self._staged.alloc_tensor(self._dtype)
            move(buffer.nd(1, n), origin.reinterpret_cast(self._dtype).nd(1, n))
            self._staged.enque(buffer)
            self._staged.deque(self._dtype)
        rows: list[View | None] = [None] * len(parts)
        if self._table:
            table = self._table.alloc_tensor(self._wide)
            move(table.nd(1, n), staged.nd(1, n))
            self._table.enque(table)
            self._table.deque(self._wide)
            rows = [table[part.col :].nd(1, part.n) for part in parts]
        else:
            for part in parts:
                move(part.accumulator.nz(part.m, part.n), staged[part.col :].nd(part.m, part.n, pitch=0))
            order(Pipe.VECTOR, Pipe.CUBE)
        if origin.space is Space.GM:
            self._staged.free_tensor(buffer)
        return rows

    def release(self) -> None:
        if self._table:
            self._table.free_tensor(self._table.tensor(0, self._wide))
