"""What an operator must have."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.isa.program import Program
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Check, OperatorSummary, Output

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

ScenarioT = TypeVar("ScenarioT", bound=BaseScenario)
PlanT = TypeVar("PlanT")
Inputs = Mapping[str, Any]
"""By name, whatever NumPy takes for an array."""


class Loaded(NamedTuple):
    """A program with its inputs in global memory."""

    program: Program
    memory: "GlobalMemory"
    read_output: Callable[[], Output]
    """Call it once the program has run."""


class SearchSpace(Protocol[ScenarioT]):
    """The other ways to run a scenario."""

    def pinned(self, scenario: ScenarioT) -> ScenarioT:
        """With its schedule written out, so that it records the same instructions on a faster chip."""

    def changes(self, scenario: ScenarioT) -> Iterator[tuple[str, ScenarioT]]:
        """(title, scenario) for each legal change worth timing. Forms of one idea share a title."""


class Operator(Protocol[ScenarioT, PlanT]):
    """Every method refuses bad input with a SimError. Only `parse` and `resolve` see a scenario."""

    @property
    def keys(self) -> type[BaseScenarioFile]:
        """Its scenario as written. The values of its `op` are the names that the operator answers to."""

    @property
    def search_space(self) -> SearchSpace[ScenarioT] | None:
        """None if it has only one schedule."""

    def parse(self, mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None) -> ScenarioT:
        """`chip` replaces the mapping's own. A chip file's path counts from `folder`."""

    def resolve(self, scenario: ScenarioT, stepped: bool) -> PlanT:
        """Quick, as nothing is recorded. `stepped` says that the run will go through every instruction."""

    def record(self, plan: PlanT, device: Device) -> Program:
        """For timing alone. Its tensors are allocated on `device`."""

    def load(self, plan: PlanT, device: Device, inputs: Inputs) -> Loaded:
        """Record the same instructions, and put `inputs` where they read them."""

    def seeded_inputs(self, plan: PlanT) -> Inputs:
        """Random inputs for `--check`, the same every time."""

    def compare_with_reference(self, plan: PlanT, inputs: Inputs, output: Output) -> Check:
        """The reference shares no code with the instructions."""

    def summary(self, plan: PlanT, program: Program) -> OperatorSummary:
        """What its result has beyond a kernel's."""
