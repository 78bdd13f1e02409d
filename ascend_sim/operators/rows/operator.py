"""The row operators as one operator. NumPy is imported only for a run that computes numbers."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import prod
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.isa.program import Program
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.operators.rows.kernel import record
from ascend_sim.operators.rows.problem import RowPlan, RowSchedule
from ascend_sim.operators.rows.scenario import RowFile, RowScenario, parse_rows, problem_of
from ascend_sim.operators.rows.tiling import changed_schedules, make_plan
from ascend_sim.operators.scenario import settled
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Check, OperatorSummary, Output

MAX_NUMERIC_ELEMENTS = 2**28


def _plan(scenario: RowScenario, stepped: bool = False) -> RowPlan:
    given = settled(scenario.schedule)
    return make_plan(problem_of(scenario), given if isinstance(given, RowSchedule) else None, stepped)


def _check_memory(plan: RowPlan) -> None:
    if (elements := prod(plan.problem.tensors[0].shape)) > MAX_NUMERIC_ELEMENTS:
        raise SimError(
            f"computing the numbers of {elements:,} elements is past the limit of {MAX_NUMERIC_ELEMENTS:,};"
            " check a smaller shape, or time it without inputs"
        )


class RowSearchSpace:
    def pinned(self, scenario: RowScenario) -> RowScenario:
        return replace(scenario, schedule=_plan(scenario).schedule)

    def changes(self, scenario: RowScenario) -> Iterator[tuple[str, RowScenario]]:
        plan = _plan(scenario)
        seen = {plan.schedule}
        for title, schedule in changed_schedules(plan):
            with suppress(SimError):
                if (schedule := make_plan(plan.problem, schedule).schedule) not in seen:
                    seen.add(schedule)
                    yield title, replace(scenario, schedule=schedule)


class RowOperator:
    keys = RowFile
    search_space = RowSearchSpace()

    def parse(self, mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> RowScenario:
        return parse_rows(mapping, folder, chip)

    def resolve(self, scenario: RowScenario, stepped: bool) -> RowPlan:
        return _plan(scenario, stepped)

    def record(self, plan: RowPlan, device: Device) -> Program:
        return record(plan, device)

    def load(self, plan: RowPlan, device: Device, inputs: Inputs) -> Loaded:
        from ascend_sim.operators.rows.arrays import load

        _check_memory(plan)
        return load(plan, device, inputs)

    def seeded_inputs(self, plan: RowPlan) -> Inputs:
        from ascend_sim.operators.rows.check import seeded_inputs

        _check_memory(plan)
        return seeded_inputs(plan.problem)

    def compare_with_reference(self, plan: RowPlan, inputs: Inputs, output: Output) -> Check:
        from ascend_sim.operators.rows.check import compare

        return compare(plan.problem, inputs, output)

    def summary(self, plan: RowPlan, program: Program) -> OperatorSummary:
        variant = "rows in pieces" if plan.sweeps > 1 else "whole rows" if plan.problem.statistics else "rectangles"
        return OperatorSummary(
            schedule=msgspec.to_builtins(plan.schedule),
            variant=variant if plan.by_library else None,
            outputs=tuple(each.name for each in plan.problem.tensors if each.written),
            kind="row_operators",
        )
