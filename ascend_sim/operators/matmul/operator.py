"""Matmul as an operator. NumPy is imported only for a run that computes numbers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.isa.program import Program
from ascend_sim.operators.matmul.library import library_kind
from ascend_sim.operators.matmul.limits import check_stepped_size
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.scenario import Scenario, ScenarioFile, parse_scenario
from ascend_sim.operators.matmul.search.changes import MatmulSearchSpace
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Check, OperatorSummary, Output

_WORKSPACES = ("workspace", "slots", "repacked", "weights")
_AXES = {"a": "MK", "b": "NK", "c": "MN"}


def _stored(plan: Plan, name: str) -> str:
    layout = plan.workload.tensors[name].layout
    axes = "x".join(_AXES[name][:: -1 if layout.k_rows else 1])
    return f"{name.upper()} {axes} {'NZ' if layout.group else 'ND'} {layout.dtype}"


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

    def record(self, plan: Plan, device: Device) -> Program:
        return plan.record(device).program

    def load(self, plan: Plan, device: Device, inputs: Inputs) -> Loaded:
        from ascend_sim.operators.matmul.arrays import load

        return load(plan, device, inputs)

    def seeded_inputs(self, plan: Plan) -> Inputs:
        from ascend_sim.operators.matmul.check import all_seeded_inputs

        return all_seeded_inputs(plan)

    def compare_with_reference(self, plan: Plan, inputs: Inputs, output: Output) -> Check:
        from ascend_sim.operators.matmul.check import compare_all

        return compare_all(plan, inputs, output)

    def summary(self, plan: Plan, program: Program) -> OperatorSummary:
        return OperatorSummary(
            schedule=plan.tiling.as_mapping(),
            variant=plan.variant,
            workspace_size=sum(each.size_bytes for each in program.allocations if each.name in _WORKSPACES),
            waves=None if plan.workload.separate_groups else plan.waves,
            grouped=bool(plan.workload.groups),
            outputs=("c",),
            kind=library_kind(plan.workload) if plan.variant or plan.workload.antiquant else "known_tilings",
            operands=", ".join(_stored(plan, name) for name in _AXES),
        )
