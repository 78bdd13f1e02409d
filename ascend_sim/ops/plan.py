"""From a scenario to its resolved schedule and recorded program."""

import dataclasses
from math import ceil, prod

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.findings import Finding
from ascend_sim.isa.program import Program
from ascend_sim.lang.recorder import Recorder
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, shape_violations
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.ops.kernel import Kernel
from ascend_sim.ops.library import library_choices
from ascend_sim.ops.products import Stack, place
from ascend_sim.ops.route import Route, choose_route
from ascend_sim.ops.scenario import Scenario
from ascend_sim.ops.support import problem_of

MAX_TILES = 1_000_000
MAX_STEPS_PER_TILE = 200_000
MAX_MMADS = 2_000_000_000
MAX_CONVERTED_WEIGHTS = 2**33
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

    def record(self, word: int = UNIT_SCALE_WORD) -> tuple[Program, list[dict[str, Stack]]]:
        """The program, and each part's tensors by input name. `word` is the quant word under `quant: scalar`."""
        recorder = Recorder(self.scenario.chip)
        placed = [place(recorder, part.scenario, part.problem, self.route.stages) for part in self.parts()]
        stacks, products = [each for each, _ in placed], [product for _, some in placed for product in some]
        Kernel(recorder, self.problem, self.tiling, self.route, products, word).record()
        recorder.program.findings += self.notes
        return recorder.program, stacks


def _check_size(scenario: Scenario, tiling: Tiling) -> None:
    def count(size: int, single: int, base: int) -> int:
        return size // single * ceil_div(single, base) + ceil(size % single / base)

    tiles = scenario.batch * sum(
        count(m, tiling.single_core_m, tiling.base_m) * count(part.n, tiling.single_core_n, tiling.base_n)
        for part in scenario.parts()
        for m in part.groups or (part.m,)
    )
    steps = ceil_div(min(scenario.k, tiling.single_core_k), tiling.base_k)
    tiles *= ceil_div(scenario.k, tiling.single_core_k)
    weights = sum(
        part.n * part.k * (sum(map(bool, part.groups)) if part.groups else prod(part.b.batch))
        for part in scenario.parts()
        if part.m and part.b.dtype.integer and not part.a.dtype.integer
    )
    limits = (
        ("weights to convert", weights, MAX_CONVERTED_WEIGHTS),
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
    for part in set(scenario.group_shapes or ()):
        alone = problem_of(replace(scenario, n=part[0], k=part[1]))
        if unmendable := list(shape_violations(replace(alone, m=tiled.m), chip)):
            raise IllegalSchedule(unmendable, chip.soc)
    if scenario.schedule == "best":
        raise SimError("schedule: best needs a search; use sim.run, sim.tune or the tune command")
    given = scenario.schedule
    choices = [(None, given)] if isinstance(given, Schedule) else library_choices(scenario, tiled)
    refusal: SimError | None = None
    for variant, schedule in choices:
        try:
            tiling, doubts = resolve(tiled, schedule, chip)
            route = choose_route(scenario, problem, tiling)
        except SimError as error:
            refusal = error
            continue
        if variant and tiling.split_k > 1 and problem.quant:
            continue  # a quant word's offset is only applied by Fixpipe
        _check_size(scenario, tiling)
        notes = tuple(Finding(doubt.rule.lower(), "note", doubt.message) for doubt in doubts)
        return Plan(scenario, problem, tiling, route, variant, notes)
    assert refusal
    raise refusal
