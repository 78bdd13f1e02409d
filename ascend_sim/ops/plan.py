"""From a scenario to its resolved schedule and recorded program."""

from dataclasses import dataclass
from math import ceil

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.program import Program
from ascend_sim.lang.recorder import Recorder
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.ops.kernel import Kernel, Route, choose_route
from ascend_sim.ops.library import library_choices
from ascend_sim.ops.products import Stack, place
from ascend_sim.ops.scenario import Scenario
from ascend_sim.ops.support import problem_of

MAX_TILES = 1_000_000
MAX_STEPS_PER_TILE = 200_000
MAX_MMADS = 2_000_000_000
UNIT_SCALE_WORD = 0x40003F800000


@dataclass(frozen=True)
class Plan:
    scenario: Scenario
    problem: Problem
    tiling: Tiling
    route: Route
    variant: str | None
    notes: tuple[Finding, ...]

    def record(self, word: int = UNIT_SCALE_WORD) -> tuple[Program, dict[str, Stack]]:
        """The program, and its tensors by input name. `word` is the quant word under `quant: scalar`."""
        recorder = Recorder(self.scenario.chip)
        stacks, products = place(recorder, self.scenario, self.problem, self.route.stages)
        Kernel(recorder, self.problem, self.tiling, self.route, products, word).record()
        recorder.program.findings += self.notes
        return recorder.program, stacks


def _check_size(scenario: Scenario, tiling: Tiling) -> None:
    def count(size: int, single: int, base: int) -> int:
        return size // single * ceil_div(single, base) + ceil(size % single / base)

    rows = sum(count(m, tiling.single_core_m, tiling.base_m) for m in scenario.groups or (scenario.m,))
    tiles = scenario.batch * rows * count(scenario.n, tiling.single_core_n, tiling.base_n)
    steps = ceil_div(min(scenario.k, tiling.single_core_k), tiling.base_k)
    tiles *= ceil_div(scenario.k, tiling.single_core_k)
    limits = (
        ("tiles", tiles, MAX_TILES),
        ("K steps in a tile", steps, MAX_STEPS_PER_TILE),
        ("Mmads", tiles * steps, MAX_MMADS),
    )
    for what, value, limit in limits:
        if value > limit:
            raise SimError(
                f"m, n, k: {scenario.m}x{scenario.n}x{scenario.k} makes {value:,} {what}, past the limit of {limit:,};"
                " use larger base blocks, or time a slice of the shape"
            )


def make_plan(scenario: Scenario) -> Plan:
    """Resolve a scenario's schedule. Nothing is recorded yet, so this is quick."""
    problem, chip = problem_of(scenario), scenario.chip
    # One tiling serves all groups, and is made for the largest.
    tiled = replace(problem, m=max(*scenario.groups, 1)) if scenario.groups else problem
    if scenario.schedule == "best":
        raise SimError("schedule: best needs a search; use sim.run, sim.tune or the tune command")
    given = scenario.schedule
    choices = [(None, given)] if isinstance(given, Schedule) else library_choices(scenario, tiled)
    refusal = None
    for variant, schedule in choices:
        try:
            tiling, doubts = resolve(tiled, schedule, chip)
        except IllegalSchedule as error:
            refusal = error
            continue
        _check_size(scenario, tiling)
        notes = tuple(Finding(doubt.rule.lower(), "note", doubt.message) for doubt in doubts)
        return Plan(scenario, problem, tiling, choose_route(problem, tiling, scenario.epilogue, chip), variant, notes)
    assert refusal
    raise refusal
