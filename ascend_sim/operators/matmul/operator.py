"""Matmul as an operator. NumPy is imported only for a run that computes numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.hardware.units import ceil_div
from ascend_sim.isa.program import Program
from ascend_sim.operators.matmul.limits import check_stepped_size
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.scenario import Scenario, ScenarioFile, parse_scenario
from ascend_sim.operators.matmul.search.changes import MatmulSearchSpace
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.runner.breakdown import Waves
from ascend_sim.runner.result import Check, OperatorSummary, Output

_WORKSPACES = ("workspace", "slots", "repacked", "weights")


class MatmulOperator:
    keys = ScenarioFile
    search_space = MatmulSearchSpace()

    def parse(self, mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> Scenario:
        return parse_scenario(mapping, folder, chip)

    def resolve(self, scenario: Scenario, stepped: bool) -> Plan:
        plan = make_plan(scenario)
        if stepped:
            check_stepped_size(plan.workload, plan.tiling)
        return plan

    def record(self, plan: Plan) -> Program:
        return plan.record().program

    def load(self, plan: Plan, inputs: Inputs) -> Loaded:
        from ascend_sim.operators.matmul.arrays import load

        return load(plan, inputs)

    def seeded_inputs(self, plan: Plan) -> Inputs:
        from ascend_sim.operators.matmul.check import all_seeded_inputs

        return all_seeded_inputs(plan)

    def compare_with_reference(self, plan: Plan, inputs: Inputs, output: Output) -> Check:
        from ascend_sim.operators.matmul.check import compare_all

        return compare_all(plan, inputs, output)

    def summary(self, plan: Plan, program: Program) -> OperatorSummary:
        workload, tiling, cores = plan.workload, plan.tiling, plan.tiling.used_core_num
        # Counted before `tail_split` cuts up the last wave.
        blocks = workload.count_blocks(tiling.single_core_m, tiling.single_core_n) * tiling.split_k
        waves = Waves(blocks, ceil_div(blocks, cores), (blocks - 1) % cores + 1 if blocks else 0)
        return OperatorSummary(
            schedule=tiling.as_mapping(),
            variant=plan.variant,
            workspace_size=sum(each.size_bytes for each in program.allocations if each.name in _WORKSPACES),
            waves=None if workload.separate_groups else waves,
            grouped=bool(workload.groups),
        )
