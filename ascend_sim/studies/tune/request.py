"""What is to be searched: a scenario, the values its schedule fixes, and the lists it allows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from warnings import warn

from msgspec import Struct
from msgspec.structs import asdict

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.importers.sources import Refused
from ascend_sim.inputs.schema import convert, fold, lookup
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.chain.scenario import Chain
from ascend_sim.operators.matmul.resolving import workload_of
from ascend_sim.operators.matmul.scenario import Scenario, ScenarioFile
from ascend_sim.operators.matmul.search.targets import Target
from ascend_sim.operators.protocol import SearchSpace
from ascend_sim.operators.registry import operator_named
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.scenarios import OnNote, Overrides, ScenarioSpec, read_sources, scenarios_of
from ascend_sim.studies.sweep.grid import expand

BYPASS = "l2_bypass"
"""Not a schedule key: it sets `l2: bypass` on these operands."""
BYPASS_VALUES = ("none", "a", "b", "both")
MAX_ALLOWED_VALUES = 4096
_TUPLE_KEYS = ("l1tile", "l0tile", "tailsplit")


class SearchRequest(NamedTuple):
    scenario: Scenario
    fixed: dict[str, Any]
    allowed: dict[str, list[Any]]
    only: bool = False
    """Vary nothing but the allowed lists."""
    target: Target | None = None

    @property
    def lists(self) -> dict[str, list[Any]]:
        """The values that each fixed or listed key may take."""
        return {key: [value] for key, value in self.fixed.items()} | self.allowed

    def admits(self, schedule: Mapping[str, Any]) -> bool:
        """Whether a resolved schedule has every fixed value, and an allowed one for every list."""
        values = given_values(convert(schedule, Schedule, "schedule")) | {BYPASS: "none"}
        return all(values.get(key) in options for key, options in self.lists.items())


class OperatorRequest(NamedTuple):
    """As `SearchRequest`, for an operator that is searched through its `search_space` alone."""

    scenario: BaseScenario
    fixed: dict[str, Any]
    allowed: dict[str, list[Any]]
    only: bool
    keys: type[Struct]
    space: SearchSpace[Any]


def given_values(schedule: Struct | str) -> dict[str, Any]:
    fields = {} if isinstance(schedule, str) else asdict(schedule)
    return {key: value for key, value in fields.items() if value is not None}


def _is_list(key: object, value: object) -> bool:
    """`l1_tile: [128, 256, 256]` is one value; a list of those is a choice."""
    if not isinstance(value, list | tuple | range):
        return False
    return fold(key) not in _TUPLE_KEYS or any(isinstance(each, list | tuple | str) for each in value)


def _split_lists(record: Any) -> tuple[Any, dict[str, Any]]:
    """A scenario mapping without the lists of allowed values in its schedule, and those lists.

    A schedule that fixes nothing becomes `best`, so that a key set later is not laid over the library's pick.
    """
    if not isinstance(record, Mapping):
        return record, {}
    schedule, lists = lookup(record, "schedule") or "library", {}
    if isinstance(schedule, Mapping):
        lists = {key: value for key, value in schedule.items() if _is_list(key, value)}
        schedule = {key: value for key, value in schedule.items() if key not in lists} or "best"
    key = next((key for key in record if fold(key) == "schedule"), "schedule")
    return {**record, key: "best" if fold(schedule) == "library" else schedule}, lists


def _checked(key: str, values: Any, keys: type[Struct]) -> tuple[str, list[Any]]:
    key = str(key).removeprefix("schedule.")  # as `--set` and `--grid` spell it
    if fold(key.partition(".")[0]) in map(fold, {*ScenarioFile.__struct_fields__} - {*keys.__struct_fields__}):
        raise SimError(f"{key}: it is no key of the schedule, which is all that tune varies; vary it with sweep")
    values = values if _is_list(key, values) else [values]
    if any(isinstance(each, str) and ".." in each for each in values):
        values = expand(values, f"schedule.{key}")
    elif len(values) == 1 and fold(key) != "scalek" and _is_list(key, values[0]):  # `--allow base_n=[128,256]`
        values = values[0]
    if not 1 <= len(values) <= MAX_ALLOWED_VALUES or None in values:
        raise SimError(f"schedule.{key}: a list of allowed values needs 1 to {MAX_ALLOWED_VALUES}, and no blanks")
    if keys is Schedule and fold(key) == fold(BYPASS):
        if wrong := [value for value in values if str(value).lower() not in BYPASS_VALUES]:
            raise SimError(f"schedule.{key}: unknown value {wrong[0]!r}; use {', '.join(BYPASS_VALUES)}")
        return BYPASS, list(dict.fromkeys(str(value).lower() for value in values))
    pairs = [given_values(convert({key: value}, keys, "schedule")).popitem() for value in values]
    return pairs[0][0], list(dict.fromkeys(value for _, value in pairs))


def make_request(
    scenario: BaseScenario, *lists: Mapping[str, Any], only: bool = False, target: Target | None = None
) -> SearchRequest | OperatorRequest:
    """A key's list in a later mapping replaces that in an earlier one."""
    operator = None if isinstance(scenario, Chain) else operator_named(scenario.op)
    if not operator or not (keys := operator.keys.schedule_keys) or not (space := operator.search_space):
        way_out = "run it as it is" if operator else "tune its steps one by one, or give them `schedule: best`"
        raise SimError(f"op: {scenario.op} has no schedules to search; {way_out}")
    fixed = given_values(scenario.schedule)
    allowed = dict(_checked(key, values, keys) for mapping in lists for key, values in mapping.items())
    for key in allowed:
        if key in fixed:
            raise SimError(f"schedule.{key}: it is fixed at {fixed[key]} and also has a list of values; keep one")
    if only and not allowed:
        raise SimError("only: there is no list of allowed values to vary; add one, such as base_n: [128, 256]")
    if isinstance(scenario, Scenario):
        request = SearchRequest(scenario, fixed, allowed, only, target)
        if target:
            target.check(scenario, workload_of(scenario), request.lists)
        return request
    if target:
        way_out = "leave out the target, and export it as a scenario"
        raise SimError(f"op: the target {target.name} is for the matmuls, not for {scenario.op}; {way_out}")
    return OperatorRequest(scenario, fixed, allowed, only, keys, space)


def read_requests(
    spec: ScenarioSpec,
    chips: Sequence[ChipSpec],
    allow: Mapping[str, Any],
    only: bool,
    dtype: str | None = None,
    settings: Overrides | None = None,
    on_note: OnNote = warn,
    targets: Sequence[Target | None] = (None,),
) -> Iterator[SearchRequest | OperatorRequest | Refused]:
    """One for each chip, scenario and target. `allow` replaces the lists of the same keys in a scenario's schedule."""
    for source, chip in read_sources(spec, chips, dtype, on_note):
        records, lists = zip(*map(_split_lists, source.records))
        for scenario, own in zip(scenarios_of(source._replace(records=list(records)), chip, settings or {}), lists):
            if isinstance(scenario, Refused):
                yield scenario
                continue
            for target in targets:
                try:
                    yield make_request(scenario, own, allow, only=only, target=target)
                except SimError as error:
                    yield Refused(scenario.name, str(error))
