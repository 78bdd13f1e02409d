"""The kernel: each core's steps through the pipeline, a run at a time, and then the merging of parts."""

from collections.abc import Iterator
from math import lcm
from typing import NamedTuple

from ascend_sim.hardware.units import CoreKind, ceil_div
from ascend_sim.isa.program import Body, Call, Core, Program
from ascend_sim.lang.cross_core import sync_all
from ascend_sim.lang.loops import rebased, recorded_once
from ascend_sim.lang.recorder import CoreRecorder, CoreState, Recorder, scalar_work, where
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.operators.attention.buffers import UB_SLOTS
from ascend_sim.operators.attention.cube import CubeSide
from ascend_sim.operators.attention.handoff import MASK_TYPE, SUM_TYPE, Lead, Trail
from ascend_sim.operators.attention.merge import MAX_ROWS, Merger
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.tasks import KeyStep, QueryTask, deal
from ascend_sim.operators.attention.tensors import AttentionTensors
from ascend_sim.operators.attention.vector import VectorSide
from ascend_sim.runner.device import Device


class _RunForm(NamedTuple):
    """All that decides a run's instructions."""

    step: KeyStep
    steps: int
    number: int
    """Of its first step."""
    pending: tuple[KeyStep, ...]
    """Earlier steps that have yet to trail."""
    drains: bool


_Calls = list[tuple[int, tuple[int, ...]]]
"""Each run's form, by its number, and its bases: 0, the core's four workspaces, Q, K and the mask, and then V and
the result of each pending step and of the run itself."""


class AttentionKernel:
    def __init__(self, plan: AttentionPlan, device: Device) -> None:
        self._plan, self._recorder, self._dealt = plan, Recorder(device), deal(plan.shape, plan.blocking)
        self._recorder.program.block_dim = plan.blocking.used_core_num  # also those that get no task
        self.tensors = AttentionTensors(self._recorder, plan, self._dealt)
        self._period = lcm(plan.blocking.slots, UB_SLOTS if plan.blocking.handoff == "ub" else 1)
        self._forms: dict[tuple[KeyStep, int, int, tuple[KeyStep, ...], bool], int] = {}
        self._known: dict[tuple[CoreKind, int], dict[tuple[CoreState, int], tuple[Body, CoreState]]] = {}
        """For each place in a group: by state and form, a run's body and the state after it."""
        self._states: dict[CoreState, CoreState] = {}

    def record(self) -> Program:
        plan, start, all_vectors = self._plan, self._recorder.start, []
        for group, tasks in enumerate(self._dealt.by_core):
            calls = self._calls(tasks, self.tensors.workspaces[group])
            cube = start(Core(CoreKind.CUBE, group))
            vectors = [start(Core(CoreKind.VECTOR, group, sub)) for sub in range(plan.chip.vectors_per_cube)]
            for core in vectors:
                with core:
                    self._run(core, side := VectorSide(plan, core.core.sub), calls)
            with cube:
                self._run(cube, multiplier := CubeSide(plan, side.s_slots, side.o_slots), calls)
                multiplier.finish()
            all_vectors += vectors
        if self._dealt.merges:
            self._merge(all_vectors)
        self._recorder.program.groups_apart = not self._dealt.merges
        return self._recorder.program

    def _calls(self, tasks: list[QueryTask], workspaces: tuple[int, ...]) -> _Calls:
        blocking, forms, (k_stride, v_stride) = self._plan.blocking, self._forms, self.tensors.key_strides
        calls: _Calls = []
        pending: tuple[KeyStep, ...] = ()
        places: tuple[int, ...] = ()
        number, depth = 0, blocking.pipeline_depth
        for task in tasks:
            (q, k, v, mask), result = self.tensors.inputs(task), self.tensors.result(task)
            for step, steps, key in task.runs:
                drains = step.last and (blocking.drain or task is tasks[-1])
                form = forms.setdefault((step, steps, number, pending, drains), len(forms))
                own = q, k + key * k_stride, (mask + key) * step.masked, *places, v + key * v_stride, result
                calls.append((form, (0, *workspaces, *own)))
                if drains or not depth:
                    pending = places = ()
                else:
                    for index in range(max(0, steps - depth), steps):
                        places += v + (key + index * step.keys) * v_stride, result
                    pending, places = (pending + (step,) * steps)[-depth:], places[-2 * depth :]
                number = 0 if drains else (number + steps) % self._period
        return calls

    def _run(self, core: CoreRecorder, side: CubeSide | VectorSide, calls: _Calls) -> None:
        """The core's state is only brought up to date when a new body is recorded."""
        known, forms = self._known.setdefault((core.core.kind, core.core.sub), {}), list(self._forms)
        scalar_work("attention_start")
        state, line = self._state_of(core), where()
        absolute = {count: (0,) * count for count in {len(bases) for _, bases in calls}}
        for form, bases in calls:
            if (found := known.get((state, form))) is None:
                core.restore(state)
                body = self._body(side, _RunForm(*forms[form]), core.core.sub)
                found = known[state, form] = body, self._state_of(core)
            body, state = found
            core.nodes.append(Call(body, absolute[len(bases)], bases, line))
        core.restore(state)

    def _state_of(self, core: CoreRecorder) -> CoreState:
        """Equal states are one object, which makes them quick to compare."""
        return self._states.setdefault(state := core.save(), state)

    def _body(self, side: CubeSide | VectorSide, form: _RunForm, sub: int) -> Body:
        def record() -> None:
            for lead, trail in self._rounds(form):
                if lead:
                    if lead.step.first:
                        scalar_work("attention_task")
                    scalar_work("attention_step")
                side.round(lead, trail)

        return recorded_once((form, sub), record)

    def _rounds(self, form: _RunForm) -> Iterator[tuple[Lead | None, Trail | None]]:
        """A step trails in the round in which the one `pipeline_depth` after it leads."""
        plan, step, blocking, dtype = self._plan, form.step, self._plan.blocking, self._plan.shape.dtype
        of_workspaces, of_inputs = (SUM_TYPE, dtype, SUM_TYPE, SUM_TYPE), (dtype, dtype, MASK_TYPE)
        types = *of_workspaces, *of_inputs, *(dtype, SUM_TYPE) * (len(form.pending) + 1)
        s, p, o, running, q, k, mask, *places = (
            rebased(GlobalTensor(), base).reinterpret_cast(each) for base, each in enumerate(types, start=1)
        )
        k_stride, v_stride = self.tensors.key_strides

        def slot(slots: Tensor, number: int, width: int = blocking.block_kv) -> Tensor:
            return slots + number % blocking.slots * blocking.block_q * width

        def trailing(step: KeyStep, number: int, v: Tensor, result: Tensor) -> Trail:
            own = slot(p, number), slot(o, number, plan.buffers.width)
            return Trail(step, number % self._period, v, *own, running, result)

        numbered = enumerate(zip(form.pending, places[::2], places[1::2]), start=form.number - len(form.pending))
        waiting = [trailing(each, number, v, result) for number, (each, v, result) in numbered]
        for index in range(form.steps):
            number, key = (form.number + index) % self._period, index * step.keys
            waiting.append(trailing(step, number, places[-2].shifted(key * v_stride), places[-1]))
            lead = Lead(step, number, q, k.shifted(key * k_stride), mask + key, slot(s, number), slot(p, number))
            yield lead, waiting.pop(0) if len(waiting) > blocking.pipeline_depth else None
        yield from ((None, each) for each in waiting if form.drains)

    def _merge(self, cores: list[CoreRecorder]) -> None:
        """After a barrier of the vector cores, they share the rows of the tasks that were cut."""
        merges, tensors = self._dealt.merges, self.tensors
        height = min(MAX_ROWS, ceil_div(sum(parts[0].rows.count for parts in merges), len(cores)))
        pieces = [(parts, row) for parts in merges for row in range(0, parts[0].rows.count, height)]
        for index, core in enumerate(cores):
            with core:
                sync_all()
                merger = Merger(self._plan)
                for parts, row in pieces[index :: len(cores)]:
                    task = parts[0]
                    part = GlobalTensor(tensors.result(task)).reinterpret_cast(SUM_TYPE)
                    out = GlobalTensor(tensors.output(task)).reinterpret_cast(self._plan.shape.dtype)
                    merger.merge(task.rows, row, min(height, task.rows.count - row), len(parts), part, out)
