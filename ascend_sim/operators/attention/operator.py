"""Attention as an operator. Its kernel and NumPy are imported only when they are needed."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.isa.program import Program
from ascend_sim.operators.attention.plan import AttentionPlan, make_plan
from ascend_sim.operators.attention.scenario import AttentionFile, AttentionScenario, parse_scenario
from ascend_sim.operators.attention.search import AttentionSearchSpace
from ascend_sim.operators.attention.tensors import WORKSPACES
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Check, OperatorSummary, Output


class AttentionOperator:
    keys = AttentionFile
    search_space = AttentionSearchSpace()

    def parse(self, mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> AttentionScenario:
        return parse_scenario(mapping, folder, chip)

    def resolve(self, scenario: AttentionScenario, stepped: bool) -> AttentionPlan:
        return make_plan(scenario, stepped)

    def record(self, plan: AttentionPlan, device: Device) -> Program:
        from ascend_sim.operators.attention.kernel import AttentionKernel

        return AttentionKernel(plan, device).record()

    def load(self, plan: AttentionPlan, device: Device, inputs: Inputs) -> Loaded:
        from ascend_sim.operators.attention.arrays import load

        return load(plan, device, inputs)

    def seeded_inputs(self, plan: AttentionPlan) -> Inputs:
        from ascend_sim.operators.attention.arrays import seeded_inputs

        return seeded_inputs(plan.shape)

    def compare_with_reference(self, plan: AttentionPlan, inputs: Inputs, output: Output) -> Check:
        from ascend_sim.operators.attention.arrays import compare

        assert not isinstance(output, list)
        return compare(plan.shape, inputs, output)

    def summary(self, plan: AttentionPlan, program: Program) -> OperatorSummary:
        workspace = sum(each.size_bytes for each in program.allocations if each.name in WORKSPACES)
        return OperatorSummary(
            schedule=asdict(plan.blocking), workspace_size=workspace, outputs=("out",), kind="attention"
        )
