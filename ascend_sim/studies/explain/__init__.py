"""What would make a run faster: changes to the kernel, and to the chip, each of them simulated.

*Advice* is a change to the kernel that gains. A *doubling* is the same kernel on a chip with twice of one resource.
"""

import dataclasses
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, cast

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.registry import search_space_of
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import launch
from ascend_sim.studies.compare.differences import changes_between, gain_error_percent
from ascend_sim.studies.explain.records import MIN_SPEEDUP, Advice, Doubling
from ascend_sim.studies.explain.records import Explanation as Explanation
from ascend_sim.studies.explain.settings import settings_between
from ascend_sim.studies.pool import OnProgress, reported, unreported, workers
from ascend_sim.studies.tune.timing import Timed, time_scenario

_PORT_COSTS = ("request_cycles", "miss_cycles_per_kb", "misaligned_row_cycles", "bank_conflict_cycles_per_kb")


class _Tried(NamedTuple):
    title: str
    scenario: BaseScenario
    timed: Timed


def _faster_pipe(chip: Chip, pipe: Pipe) -> Chip:
    paths = dict(chip.paths)
    for name, path in chip.paths.items():
        if path.pipe == pipe.key:
            halved = {cost: getattr(path, cost) / 2 for cost in _PORT_COSTS}
            paths[name] = replace(path, bytes_per_cycle=2 * path.bytes_per_cycle, **halved)
    chip = replace(chip, paths=paths)
    match pipe:
        case Pipe.CUBE:
            return replace(chip, macs_per_cycle={name: 2 * macs for name, macs in chip.macs_per_cycle.items()})
        case Pipe.VECTOR:
            tables = {key: getattr(chip, key) for key in ("vector_cycles_per_repeat", "register_cycles_per_repeat")}
            return replace(chip, **{key: {op: each / 2 for op, each in costs.items()} for key, costs in tables.items()})
        case Pipe.SCALAR:
            tasks = {task: cycles / 2 for task, cycles in chip.scalar_cycles.items()}
            return replace(chip, scalar_cycles=tasks, vector_call_cycles=chip.vector_call_cycles / 2)
    return chip


def _doubled_chips(result: Result) -> Iterator[tuple[str, Chip]]:
    chip, runs = result.hardware, result.timeline.runs.values() if result.timeline else ()
    for pipe in Pipe:
        if any(run.busy[pipe] for run in runs):
            yield f"{pipe.label} rate", _faster_pipe(chip, pipe)
    yield "DRAM bandwidth", replace(chip, dram_gbps=2 * chip.dram_gbps)
    yield "L2 bandwidth", replace(chip, l2_bytes_per_cycle=2 * chip.l2_bytes_per_cycle)
    yield "L2 size", replace(chip, l2_bytes=2 * chip.l2_bytes)


def _advice(result: Result, before_us: float, tried: _Tried) -> Advice:
    time_us = result.hardware.microseconds(tried.timed.cycles)
    changed = dataclasses.replace(result, scenario=tried.scenario, summary=tried.timed.summary)
    tie = 100 * (before_us / time_us - 1) < (gain_error_percent(result) or 0.0)
    changes, gains = changes_between(result, changed), before_us / time_us >= MIN_SPEEDUP
    settings = settings_between(cast(BaseScenario, result.scenario), tried.scenario, changes) if gains else {}
    return Advice(tried.title, time_us, before_us / time_us, tie, tried.timed.limit, changes, settings)


def _cycles_on(chip: Chip, run: Result) -> int:
    return (run if chip is run.hardware else launch(run.program, chip, run.name, exact=run.exact)).cycles


def _trials(
    result: Result, chips: list[Chip], on_progress: OnProgress, jobs: int | None
) -> tuple[list[int], list[_Tried]]:
    """The run's cycles on each chip, and every change that ran."""
    scenario = result.scenario
    idle = isinstance(scenario, Scenario) and not result.macs  # no group has rows
    space = search_space_of(scenario) if isinstance(scenario, BaseScenario) and not idle else None
    if space is None:
        runs = (sum(_cycles_on(chip, each) for each in result.steps or [result]) for chip in chips)
        return list(reported(runs, len(chips), on_progress)), []
    pinned = space.pinned(scenario)
    changes = list(space.changes(pinned))
    scenarios = [replace(pinned, chip=chip) for chip in chips] + [changed for _, changed in changes]
    with workers(jobs) as pool:
        timing = pool.map(partial(time_scenario, exact=result.exact), scenarios)
        timings = list(reported(timing, len(scenarios), on_progress))
    tried = [_Tried(*each, timed) for each, timed in zip(changes, timings[len(chips) :]) if isinstance(timed, Timed)]
    return [cast(Timed, timed).cycles for timed in timings[: len(chips)]], tried


def explain(result: Result, on_progress: OnProgress = unreported, jobs: int | None = None) -> Explanation:
    """Trials are stepped if `result` was asked for with `exact`."""
    if not result.cycles:
        raise SimError(f"{result.name}: it has no time to explain; mend its findings first")
    doubled = dict(_doubled_chips(result))
    cycles, tried = _trials(result, [result.hardware, *doubled.values()], on_progress, jobs)
    before_us, *doubled_us = map(result.hardware.microseconds, cycles)
    best: dict[str, Advice] = {}
    for each in sorted(tried, key=lambda each: each.timed.cycles):
        if each.title not in best:
            best[each.title] = _advice(result, before_us, each)
    doubling = [Doubling(resource, us, before_us / us) for resource, us in zip(doubled, doubled_us)]
    doubling.sort(key=lambda each: each.time_us)
    if result.summary is None:
        from ascend_sim.studies.explain.kernels import explain_kernel

        return explain_kernel(result, doubling)
    return Explanation(
        advice=[advice for advice in best.values() if advice.speedup >= MIN_SPEEDUP],
        no_gain=[advice.title for advice in best.values() if advice.speedup < MIN_SPEEDUP],
        doubling=doubling,
    )
