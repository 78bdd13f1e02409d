"""From a scenario to its resolved schedule and recorded program."""

import dataclasses
from collections.abc import Iterable

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.program import Program
from ascend_sim.lang.recorder import Recorder
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, shape_violations
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.operators.matmul.kernel import Kernel
from ascend_sim.operators.matmul.library import library_choices
from ascend_sim.operators.matmul.limits import check_size
from ascend_sim.operators.matmul.products import Stack, allocate_tensors, place
from ascend_sim.operators.matmul.route import Route, choose_route
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.support import problem_of

UNIT_SCALE_WORD = 0x40003F800000


@dataclasses.dataclass(frozen=True)
class Plan:
    scenario: Scenario
    problem: Problem
    tiling: Tiling
    route: Route
    variant: str | None
    notes: tuple[Finding, ...]

    def parts(self) -> list["Plan"]:
        """Itself, or one for each group that has tensors of its own."""
        if not self.scenario.group_shapes:
            return [self]
        return [dataclasses.replace(self, scenario=part, problem=problem_of(part)) for part in self.scenario.parts()]

    def tensors_alone(self) -> Program:
        """A program that only allocates the inputs and C, which is quick whatever their size."""
        recorder = Recorder(self.scenario.chip)
        for part in self.parts():
            allocate_tensors(recorder, part.scenario, part.problem, self.route.stages)
        return recorder.program

    def record(self, word: int = UNIT_SCALE_WORD) -> tuple[Program, list[dict[str, Stack]]]:
        """The program, and each part's tensors by input name. `word` is the quant word under `quant: scalar`."""
        recorder = Recorder(self.scenario.chip)
        placed = [place(recorder, part.scenario, part.problem, self.route.stages) for part in self.parts()]
        stacks, products = [each for each, _ in placed], [product for _, some in placed for product in some]
        Kernel(recorder, self.problem, self.tiling, self.route, products, word).record()
        recorder.program.findings += self.notes
        return recorder.program, stacks


def make_plan(scenario: Scenario) -> Plan:
    """Resolve a scenario's schedule. Nothing is recorded yet, so this is quick."""
    problem, chip = problem_of(scenario), scenario.chip
    # One tiling serves all groups, and is made for the largest.
    tiled = replace(problem, m=max(*scenario.groups, 1)) if scenario.groups else problem
    for part in set(scenario.group_shapes or ()):
        alone = problem_of(replace(scenario, n=part[0], k=part[1]))
        if unmendable := list(shape_violations(replace(alone, m=tiled.m), chip)):
            raise IllegalSchedule(unmendable, chip.soc)
    if scenario.schedule == "best":
        raise SimError("schedule: best needs a search; use sim.run, sim.tune or the tune command")
    given = scenario.schedule
    choices: Iterable[tuple[str | None, Schedule]]
    choices = [(None, given)] if isinstance(given, Schedule) else library_choices(scenario, tiled)
    refusal: SimError | None = None
    for variant, schedule in choices:
        try:
            tiling, doubts = resolve(tiled, schedule, chip)
            route = choose_route(scenario, problem, tiling)
            check_size(scenario, tiling, route)
        except SimError as error:
            refusal = error
            continue
        if variant and tiling.split_k > 1 and problem.quant:
            continue  # a quant word's offset is only applied by Fixpipe
        notes = tuple(Finding(doubt.rule.lower(), "note", doubt.message) for doubt in doubts)
        return Plan(scenario, problem, tiling, route, variant, notes)
    assert refusal
    raise refusal
