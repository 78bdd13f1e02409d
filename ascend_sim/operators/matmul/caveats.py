"""Findings about a matmul that can be timed, although a card would not run it quite as it is written."""

from collections.abc import Iterator

from ascend_sim.hardware.dtypes import FLOAT16
from ascend_sim.isa.findings import Finding
from ascend_sim.matmul.l1_loader import MAX_PITCH, copies_needed
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.workload import MatmulWorkload

MAX_GROUPED_ROW = 65_535


def _beyond_grouped_operator(scenario: Scenario) -> Iterator[str]:
    """aclnnGroupedMatmul takes less than the cube does."""
    a, b = scenario.a, scenario.b
    if a.dtype is FLOAT16 and scenario.bias not in (None, FLOAT16) and scenario.chip.has_fixpipe:
        yield f"bias: GroupedMatmul takes no {scenario.bias} bias with float16, only a float16 one"
    for axis in ("m" if a.transposed else "k", "k" if b.transposed else "n"):
        if (size := getattr(scenario, axis)) > MAX_GROUPED_ROW:
            yield f"{axis}: GroupedMatmul takes stored rows of {MAX_GROUPED_ROW:,} elements at most, not {size:,}"


def scenario_caveats(scenario: Scenario) -> Iterator[Finding]:
    chip = scenario.chip
    for limit in _beyond_grouped_operator(scenario) if scenario.groups and scenario.schedule == "library" else ():
        yield Finding("beyond_library", "warning", f"{limit}; this time needs a kernel of your own")
    if scenario.overflow not in (None, *chip.overflow_modes):
        way_out = "it changes no time, but leave it out to compute numbers"
        yield Finding("no_effect", "warning", f"overflow: {scenario.overflow} is not a mode of {chip.soc}; {way_out}")
    if scenario.batch_num and not scenario.batch_mode:
        way_out = "the products are timed one by one unless the scenario has a batch_mode"
        yield Finding("no_effect", "warning", f"schedule.BatchNum: only IterateBatch reads it; {way_out}")


def long_pitches(workload: MatmulWorkload, tiling: Tiling) -> Iterator[Finding]:
    """Built-in schedules work around a pitch that one copy cannot state. The user's own kernel will have to as well."""
    problem = workload.problem
    for name, layout, outer in (("a", problem.a, problem.m), ("b", problem.b, problem.n)):
        rows, _ = layout.stored(outer, problem.k)
        if copies_needed(layout, min(rows, 2), workload.chip) > 1:
            cost = "it is repacked first" if tiling.repack in (name, "both") else "each row is a copy of its own"
            way_out = "use NORMAL" if workload.tensors[name].row_axis >= 0 else "transpose it or store it NZ"
            message = f"{name}: the ND pitch {layout.pitch:,} is above {MAX_PITCH:,}, so {cost}; {way_out}"
            yield Finding("long_pitch", "note", message)
