"""Every operator, by the `op` of its scenarios."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_type_hints

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.inputs.schema import convert, fold, lookup
from ascend_sim.isa.program import Program
from ascend_sim.operators.attention.operator import AttentionOperator
from ascend_sim.operators.chain.run import ChainSearchSpace
from ascend_sim.operators.chain.scenario import Chain, ChainFile, parse_chain
from ascend_sim.operators.matmul.operator import MatmulOperator
from ascend_sim.operators.protocol import Operator, SearchSpace
from ascend_sim.operators.rows.operator import RowOperator
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile, require_mapping

OPERATORS: list[Operator[Any, Any]] = [MatmulOperator(), AttentionOperator(), RowOperator()]
DEFAULT_OP = "matmul"
_DEFAULT_KEYS = frozenset(map(fold, MatmulOperator.keys.__struct_fields__))


@cache
def _ops(keys: type[BaseScenarioFile]) -> tuple[str, ...]:
    return get_args(get_type_hints(keys)["op"])


def scenario_files() -> list[type[BaseScenarioFile]]:
    """The keys of every operator, and of a chain. A chain is no operator, since it is several launches."""
    return [*(operator.keys for operator in OPERATORS), ChainFile]


def operator_named(op: str) -> Operator[Any, Any]:
    return next(operator for operator in OPERATORS if op in _ops(operator.keys))


def _unstated_op(mapping: Mapping[Any, Any]) -> str:
    """A matmul, unless the keys are plainly another operator's."""
    given = set(map(fold, mapping))
    for keys in scenario_files():
        own = set(map(fold, keys.__struct_fields__))
        if DEFAULT_OP not in _ops(keys) and given <= own and given & (own - _DEFAULT_KEYS):
            raise SimError(
                f"scenario: op is missing, and these are no matmul's keys; add it, as in op: {_ops(keys)[0]}"
            )
    return DEFAULT_OP


def parse_scenario(mapping: Any, folder: Path = Path(), chip: ChipSpec | None = None) -> BaseScenario:
    """`chip` replaces the mapping's own. A chip file's path counts from `folder`."""
    if isinstance(mapping, BaseScenario):
        return mapping if chip is None else replace(mapping, chip=load_chip(chip))
    require_mapping(mapping)
    names: Any = Literal[tuple(name for keys in scenario_files() for name in _ops(keys))]
    op = _unstated_op(mapping) if (written := lookup(mapping, "op")) is None else convert(written, names, "scenario.op")
    if op == "chain":
        return parse_chain(mapping, folder, chip, parse_scenario)
    scenario: BaseScenario = operator_named(op).parse(mapping, folder, chip)
    return scenario


def _pinned(scenario: BaseScenario) -> BaseScenario:
    space = search_space_of(scenario)
    return space.pinned(scenario) if space else scenario


def search_space_of(scenario: BaseScenario) -> SearchSpace[Any] | None:
    return ChainSearchSpace(_pinned) if isinstance(scenario, Chain) else operator_named(scenario.op).search_space


def resolved_schedule(scenario: BaseScenario) -> dict[str, Any]:
    """With nothing left open. It is empty for an operator that has only one."""
    operator = operator_named(scenario.op)
    return operator.summary(operator.resolve(scenario, stepped=False), Program()).schedule or {}
