"""Attention's tensors in global memory, and where a task's data starts in them."""

from itertools import accumulate

from ascend_sim.hardware.dtypes import DType
from ascend_sim.lang.recorder import Recorder
from ascend_sim.operators.attention.handoff import MASK_MARGIN, MASK_PITCH, MASK_TYPE, SUM_TYPE
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.schedule import TILE
from ascend_sim.operators.attention.tasks import DealtTasks, QueryTask

WORKSPACES = ("S slots", "P slots", "O slots", "running O", "parts")


class AttentionTensors:
    """Addresses are in bytes, and 0 for a tensor that the plan does without."""

    def __init__(self, recorder: Recorder, plan: AttentionPlan, dealt: DealtTasks) -> None:
        shape, blocking, buffers, size = plan.shape, plan.blocking, plan.buffers, plan.shape.dtype.bytes_of
        self._shape, self._part_bytes = shape, SUM_TYPE.bytes_of(plan.part_elements)
        self.first_queries = [0, *accumulate(shape.q_lens)]
        self.first_keys = [0, *accumulate(shape.stored_kv_lens)]
        """Of each sequence, and then the number of all."""

        def allocate(name: str, dtype: DType, elements: int) -> int:
            return recorder.allocate(name, dtype, elements, warm=name in plan.warm) if elements else 0

        queries, keys = self.first_queries[-1] * shape.heads, self.first_keys[-1] * shape.kv_heads
        self.q = allocate("q", shape.dtype, queries * shape.head_dim)
        self.k = allocate("k", shape.dtype, keys * shape.head_dim)
        self.v = self.k if shape.latent else allocate("v", shape.dtype, keys * shape.v_head_dim)
        self.mask = allocate("mask", MASK_TYPE, TILE * MASK_PITCH * shape.causal)
        self.out = allocate("out", shape.dtype, queries * shape.v_head_dim)
        self._q_row, self._out_row, self._group = size(shape.head_dim), size(shape.v_head_dim), shape.group
        self._v_row = self._q_row if shape.latent else self._out_row
        scores = blocking.slots * blocking.block_q * blocking.block_kv * (blocking.handoff == "gm")
        o_size, cores = blocking.block_q * buffers.width, len(dealt.by_core)
        per_core = [
            (SUM_TYPE, scores),
            (shape.dtype, scores),
            (SUM_TYPE, 0 if buffers.o_slots else blocking.slots * o_size),
            (SUM_TYPE, plan.chip.vectors_per_cube * buffers.share * buffers.width if buffers.spills else 0),
        ]
        starts = [allocate(name, dtype, cores * each) for name, (dtype, each) in zip(WORKSPACES, per_core)]
        self.workspaces = [
            tuple(start + dtype.bytes_of(core * each) for start, (dtype, each) in zip(starts, per_core))
            for core in range(cores)
        ]
        """Each core's S, P, O and running O."""
        self._parts = allocate(WORKSPACES[-1], SUM_TYPE, sum(map(len, dealt.merges)) * plan.part_elements)

    def _first_row(self, task: QueryTask) -> int:
        return (self.first_queries[task.sequence] + task.token) * self._shape.heads + task.head

    def output(self, task: QueryTask) -> int:
        return self.out + self._first_row(task) * self._out_row

    def result(self, task: QueryTask) -> int:
        """Where its last step writes."""
        return self.output(task) if task.part is None else self._parts + task.part * self._part_bytes

    def inputs(self, task: QueryTask) -> tuple[int, int, int, int]:
        """Its Q; and its K, V and mask at the sequence's first key."""
        shape, sequence = self._shape, task.sequence
        row = self.first_keys[sequence] * shape.kv_heads + task.head // self._group
        last_seen = shape.kv_lens[sequence] - shape.q_lens[sequence] + task.token
        q = self.q + self._first_row(task) * self._q_row
        return q, self.k + row * self._q_row, self.v + row * self._v_row, self.mask + MASK_MARGIN - last_seen

    @property
    def key_strides(self) -> tuple[int, int]:
        """From one key to the next, in K and in V."""
        return self._shape.kv_heads * self._q_row, self._shape.kv_heads * self._v_row
