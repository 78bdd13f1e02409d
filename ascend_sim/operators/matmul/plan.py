"""From a scenario to its plan, and from a plan to its program. Nothing below this file sees a scenario."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.program import Program
from ascend_sim.isa.quant_word import quant_word
from ascend_sim.lang.recorder import Recorder
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, shape_violations
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.operators.matmul.antiquant import with_mode, with_slices
from ascend_sim.operators.matmul.batch_calls import BatchCalls, plan_calls, record_calls
from ascend_sim.operators.matmul.caveats import long_pitches, scenario_caveats
from ascend_sim.operators.matmul.kernel import MatmulKernel
from ascend_sim.operators.matmul.library import library_choices
from ascend_sim.operators.matmul.limits import check_size
from ascend_sim.operators.matmul.msd import PARTS, integer_problem
from ascend_sim.operators.matmul.products import PlacedTensor, allocate_tensors, products_of
from ascend_sim.operators.matmul.resolving import problem_of, workload_of
from ascend_sim.operators.matmul.route import OutputRoute, choose_route, with_whole_sums
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.workload import MatmulWorkload
from ascend_sim.operators.scenario import settled
from ascend_sim.runner.breakdown import Waves
from ascend_sim.runner.device import Device

UNIT_SCALE_WORD = quant_word(1.0, signed=True)


class PlacedProgram(NamedTuple):
    program: Program
    tensors: list[dict[str, PlacedTensor]]
    """For each part of the workload, by input name."""


class Plan(NamedTuple):
    workload: MatmulWorkload
    tiling: Tiling
    route: OutputRoute
    variant: str | None
    notes: tuple[Finding, ...]
    calls: BatchCalls | None = None

    @property
    def problem(self) -> Problem:
        return self.workload.problem

    @property
    def waves(self) -> Waves:
        """Counted before `tail_split` cuts up the last wave."""
        tiling, cores = self.tiling, self.tiling.used_core_num
        parts = PARTS[self.workload.tensors["b"].layout.dtype].number if tiling.antiquant_mode == "msd" else 1
        blocks = self.workload.count_blocks(tiling.single_core_m, tiling.single_core_n, parts) * tiling.split_k
        blocks //= self.calls.products if self.calls else 1
        return Waves(blocks, ceil_div(blocks, cores), (blocks - 1) % cores + 1 if blocks else 0)

    def parts(self) -> list["Plan"]:
        """Itself, or one for each group that has tensors of its own."""
        return [self._replace(workload=part) for part in self.workload.parts]

    def _allocate(self, recorder: Recorder) -> PlacedProgram:
        tensors = [allocate_tensors(recorder, part, self.route.stages) for part in self.workload.parts]
        return PlacedProgram(recorder.program, tensors)

    def tensors_alone(self) -> PlacedProgram:
        """A program that only allocates the inputs and C, which is quick whatever their size."""
        return self._allocate(Recorder(Device(self.workload.chip)))

    def record(self, device: Device | None = None, word: int = UNIT_SCALE_WORD) -> PlacedProgram:
        """`word` is the quant word under `quant: scalar`."""
        recorder = Recorder(device or Device(self.workload.chip))
        recording = self._allocate(recorder)
        products = [each for placed in zip(self.workload.parts, recording.tensors) for each in products_of(*placed)]
        if self.calls:
            record_calls(recorder, self.calls, self.tiling, self.route, products)
        else:
            kernel = MatmulKernel(recorder, self.problem, self.tiling, self.route, products, word, self.workload.groups)
            kernel.record()
        recorder.program.findings += self.notes
        return recording


def make_plan(scenario: Scenario) -> Plan:
    """Resolve a scenario's schedule. Nothing is recorded yet, so this is quick."""
    workload, chip, given = workload_of(scenario), scenario.chip, settled(scenario.schedule)
    # One tiling serves all groups, and is made for the largest.
    tiled = replace(workload.problem, m=max(*workload.groups, 1)) if workload.groups else workload.problem
    for n, k in set(scenario.group_shapes or ()):
        if unmendable := list(shape_violations(replace(problem_of(replace(scenario, n=n, k=k)), m=tiled.m), chip)):
            raise IllegalSchedule(unmendable, chip.soc)
    caveats = tuple(scenario_caveats(scenario))
    if scenario.batch_mode:
        own = with_slices(workload, given) if isinstance(given, Schedule) else Schedule()
        calls, tiling = plan_calls(workload, scenario.batch_mode, scenario.batch_num or 1, own)
        check_size(workload, tiling, route := choose_route(workload, tiling), user_chose=True)
        return Plan(workload, tiling, route, None, (*caveats, *long_pitches(workload, tiling)), calls)
    choices: Iterable[tuple[str | None, Schedule]]
    choices = [(None, given)] if isinstance(given, Schedule) else library_choices(workload, tiled)
    refusal: SimError | None = None
    for variant, schedule in choices:
        try:
            schedule = with_slices(workload, schedule)
            by_msd = schedule.antiquant_mode == "msd"
            multiplied = integer_problem(tiled, workload.tensors["b"].layout) if by_msd else tiled
            tiling, doubts = resolve(multiplied, schedule, chip)
            tiling = with_mode(workload, tiling if schedule.reduce else with_whole_sums(workload, tiling))
            route = choose_route(workload, tiling)
            check_size(workload, tiling, route, user_chose=variant is None)
        except SimError as error:
            refusal = error
            continue
        if variant and tiling.split_k > 1 and tiled.quant:
            continue  # a quant word's offset is only applied by Fixpipe
        notes = tuple(Finding(doubt.rule.lower(), "note", doubt.message) for doubt in doubts)
        return Plan(workload, tiling, route, variant, (*caveats, *notes, *long_pitches(workload, tiling)))
    assert refusal
    raise refusal
