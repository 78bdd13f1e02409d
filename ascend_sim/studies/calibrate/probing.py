"""One run under other constants: its times, and their slopes. These are what the workers do."""

from dataclasses import replace
from functools import lru_cache
from math import exp, expm1
from typing import NamedTuple

import msgspec

from ascend_sim.hardware.chip import Chip, RunKind
from ascend_sim.hardware.units import Space
from ascend_sim.operators.run import record_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused
from ascend_sim.studies.calibrate.constants import constants_used, value_of, with_values
from ascend_sim.studies.validate.errors import Run, as_run, estimated_times
from ascend_sim.studies.validate.kernels import PublishedKernel
from ascend_sim.timing.costs import launch_cycles
from ascend_sim.timing.engine import simulate

ConstantKeys = tuple[str, ...]
"""Those of one free constant."""


class NewValue(NamedTuple):
    """A constant's new value. A SoC that has a value of its own, and not `start`, keeps that."""

    key: str
    start: float
    value: float


class RunTraits(NamedTuple):
    kind: RunKind | None
    transfers: int
    """To and from global memory: about what timing the run costs."""
    constants: list[ConstantKeys]


@lru_cache(maxsize=256)
def _chip(encoded: bytes, changes: tuple[NewValue, ...]) -> Chip:
    chip = msgspec.json.decode(encoded, type=Chip)
    return with_values(chip, {key: value for key, start, value in changes if value_of(chip, key) == start})


def _changed(scenario: BaseScenario, changes: tuple[NewValue, ...]) -> Chip:
    return _chip(msgspec.json.encode(scenario.chip), changes)


def _recorded(scenario: BaseScenario) -> Result:
    """On the chip that it names: no fitted constant changes the instructions."""
    if isinstance(scenario, PublishedKernel):
        return Result(scenario.name, scenario.chip, scenario.record(scenario.chip), None)
    return record_scenario(scenario)


def _timed(recorded: Result, chip: Chip, exact: bool) -> Result:
    with collector_paused():
        return replace(recorded, hardware=chip, timeline=simulate(recorded.program, chip, exact))


def traits_of(scenario: BaseScenario) -> RunTraits:
    recorded = _recorded(scenario)
    transfers = sum(moved.transfers for ends, moved in recorded.moved.items() if Space.GM in ends)
    return RunTraits(recorded.kind, transfers, [free.keys for free in constants_used(recorded.program)])


def evaluate(task: tuple[BaseScenario, tuple[NewValue, ...]], exact: bool) -> Run:
    scenario, changes = task
    return as_run(scenario, _timed(_recorded(scenario), _changed(scenario, changes), exact))


def slopes(
    task: tuple[Run, dict[ConstantKeys, float]], changes: tuple[NewValue, ...], exact: bool
) -> dict[ConstantKeys, list[float]]:
    """For each of the run's times, as each constant's logarithm takes its step.

    A slope is negative where the time is proportional to the constant's inverse.
    """
    (scenario, before, *_), steps = task
    if not steps:
        return {}
    recorded, chip, found = _recorded(scenario), _changed(scenario, changes), {}
    for keys, step in steps.items():
        moved = [each._replace(value=each.value * exp(step)) if each.key in keys else each for each in changes]
        probed = _changed(scenario, tuple(moved))
        if longer := launch_cycles(recorded.program, probed) - launch_cycles(recorded.program, chip):
            after = {key: time + (chip.microseconds(longer) if key == "time_us" else 0) for key, time in before.items()}
        else:
            after = estimated_times(_timed(recorded, probed, exact), scenario)
        shifts = (after[key] / before[key] - 1 if before[key] else 0.0 for key in before)
        found[keys] = [shift / expm1(step) if shift * step > 0 else -shift / expm1(-step) for shift in shifts]
    return found
