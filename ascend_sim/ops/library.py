"""`schedule: library`: the schedule that the vendor's operator library would pick."""

from collections.abc import Iterator
from typing import Any

from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.ops.scenario import Scenario


def library_choices(scenario: Scenario, problem: Problem) -> Iterator[tuple[str, Schedule]]:
    """(variant, schedule) in the library's order of preference. The first legal one is taken."""
    chip = scenario.chip
    common: dict[str, Any] = {
        "template": chip.library.template,
        "order": "grouped" if scenario.groups else chip.library.order,
        "unit_flag": "unit_flag" in chip.features,
    }
    yield "basic", Schedule(**common)
