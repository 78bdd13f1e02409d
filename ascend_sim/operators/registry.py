"""Every operator, by the `op` of its scenarios."""

from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from msgspec.structs import replace

from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.inputs.schema import convert, lookup
from ascend_sim.isa.program import Program
from ascend_sim.operators.matmul.operator import MatmulOperator
from ascend_sim.operators.protocol import Operator
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile, require_mapping

OPERATORS: list[Operator[Any, Any]] = [MatmulOperator()]
DEFAULT_OP = "matmul"


@cache
def _ops(keys: type[BaseScenarioFile]) -> tuple[str, ...]:
    return get_args(get_type_hints(keys)["op"])


def operator_named(op: object) -> Operator[Any, Any]:
    """`op` may be in any spelling."""
    by_op = {name: operator for operator in OPERATORS for name in _ops(operator.keys)}
    names: Any = Literal[tuple(by_op)]
    return by_op[convert(op, names, "scenario.op")]


def parse_scenario(mapping: Any, folder: Path = Path(), chip: ChipSpec | None = None) -> BaseScenario:
    """`chip` replaces the mapping's own. A chip file's path counts from `folder`."""
    if isinstance(mapping, BaseScenario):
        return mapping if chip is None else replace(mapping, chip=load_chip(chip))
    require_mapping(mapping)
    op = lookup(mapping, "op")
    scenario: BaseScenario = operator_named(DEFAULT_OP if op is None else op).parse(mapping, folder, chip)
    return scenario


def resolved_schedule(scenario: BaseScenario) -> dict[str, Any]:
    """With nothing left open. It is empty for an operator that has only one."""
    operator = operator_named(scenario.op)
    return operator.summary(operator.resolve(scenario, stepped=False), Program()).schedule or {}
