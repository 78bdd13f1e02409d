"""What `tune` and `explain` need to know about matmul: which schedules to try, and how good each can be.

A *candidate* is a scenario with the plan that it resolves to. An *axis* is one choice of a search.
"""

from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.inputs.schema import convert
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.scenario import Scenario


class Candidate(NamedTuple):
    scenario: Scenario
    plan: Plan

    @classmethod
    def of(cls, scenario: Scenario) -> "Candidate":
        """Raises SimError if its schedule is illegal."""
        return cls(scenario, make_plan(scenario))

    @property
    def tiling(self) -> Tiling:
        return self.plan.tiling

    @property
    def pinned(self) -> Scenario:
        """With nothing left open, and without a measurement that was of another schedule."""
        return replace(self.scenario, schedule=convert(self.tiling.as_mapping(), Schedule, "schedule"), measured=None)
