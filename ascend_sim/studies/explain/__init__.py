"""What would make a run faster: changes to the kernel, and to the chip, each of them simulated."""

import dataclasses
from collections.abc import Iterator
from functools import partial
from typing import cast

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.operators.matmul.moves import MOVES
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import launch
from ascend_sim.studies.compare.differences import Changes, changes_between, gain_error_percent
from ascend_sim.studies.pool import workers
from ascend_sim.studies.tune.search import Progress, Timed, pinned, time_scenario

LEAST_SPEEDUP = 1.005
_PORT_COSTS = ("request_cycles", "miss_cycles_per_kb", "misaligned_row_cycles", "bank_conflict_cycles_per_kb")
_Trials = tuple[list[int], list[tuple[str, Plan, Timed]]]


class Advice(Struct, frozen=True):
    title: str
    time_us: float
    speedup: float
    tie: bool
    """The gain is smaller than the model's error on gains."""
    bound: str
    changes: Changes
    """Set each key to its second value to get this time."""


class Doubling(Struct, frozen=True):
    resource: str
    time_us: float
    speedup: float


class Explanation(Struct, frozen=True):
    advice: list[Advice]
    """The best form of each change that gains, the largest gain first. Gains do not add up."""
    no_gain: list[str]
    """Changes that were simulated and gained nothing."""
    doubling: list[Doubling]
    """The same instructions on a chip with twice as much of one thing."""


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
            costs = chip.vector_cycles_per_repeat
            return replace(chip, vector_cycles_per_repeat={name: cycles / 2 for name, cycles in costs.items()})
        case Pipe.SCALAR:
            return replace(chip, scalar_cycles={task: cycles / 2 for task, cycles in chip.scalar_cycles.items()})
    return chip


def _doubled_chips(result: Result) -> Iterator[tuple[str, Chip]]:
    chip, runs = result.hardware, result.timeline.runs.values() if result.timeline else ()
    for pipe in Pipe:
        if any(run.busy[pipe] for run in runs):
            yield f"{pipe.label} rate", _faster_pipe(chip, pipe)
    yield "DRAM bandwidth", replace(chip, dram_gbps=2 * chip.dram_gbps)
    yield "L2 bandwidth", replace(chip, l2_bytes_per_cycle=2 * chip.l2_bytes_per_cycle)
    yield "L2 size", replace(chip, l2_bytes=2 * chip.l2_bytes)


def _proposals(plan: Plan) -> Iterator[tuple[str, Plan]]:
    """Those that are legal and new."""
    seen = {(plan.problem, plan.tiling)}
    for title, move in MOVES.items():
        for scenario in move(plan):
            try:
                proposed = make_plan(scenario)
            except SimError:
                continue
            if (key := (proposed.problem, proposed.tiling)) not in seen:
                seen.add(key)
                yield title, proposed


def _advice(result: Result, before_us: float, title: str, plan: Plan, timed: Timed) -> Advice:
    time_us = result.hardware.microseconds(timed.cycles)
    changed = dataclasses.replace(result, scenario=plan.scenario, schedule=plan.tiling.as_mapping())
    tie = 100 * (before_us / time_us - 1) < (gain_error_percent(result) or 0.0)
    return Advice(title, time_us, before_us / time_us, tie, timed.limit, changes_between(result, changed))


def _trials(result: Result, chips: list[Chip], on_progress: Progress, jobs: int | None) -> _Trials:
    """The run's cycles on each chip, and every proposal that ran."""
    if not (result.scenario and result.schedule and result.macs):
        cycles = []
        for done, chip in enumerate(chips):
            on_progress(done, len(chips))
            cycles.append(launch(result.program, chip, result.name, exact=result.exact).cycles)
        return cycles, []
    plan = make_plan(replace(result.scenario, schedule=msgspec.convert(result.schedule, Schedule), measured=None))
    proposals = list(_proposals(plan))
    scenarios = [replace(pinned(plan), chip=chip) for chip in chips] + [each.scenario for _, each in proposals]
    timings = []
    with workers(jobs) as pool:
        for timed in pool.map(partial(time_scenario, exact=result.exact), scenarios):
            timings.append(timed)
            on_progress(len(timings), len(scenarios))
    tried = [(*each, timed) for each, timed in zip(proposals, timings[len(chips) :]) if isinstance(timed, Timed)]
    return [cast(Timed, timed).cycles for timed in timings[: len(chips)]], tried


def explain(result: Result, on_progress: Progress = lambda done, total: None, jobs: int | None = None) -> Explanation:
    """Trials are stepped if `result` was asked for with `exact`. A hand-written kernel gets only the doublings."""
    if not result.cycles:
        raise SimError(f"{result.name}: it has no time to explain; mend its findings first")
    doubled = dict(_doubled_chips(result))
    cycles, tried = _trials(result, [result.hardware, *doubled.values()], on_progress, jobs)
    before_us, *doubled_us = map(result.hardware.microseconds, cycles)
    best: dict[str, Advice] = {}
    for title, plan, timed in sorted(tried, key=lambda trial: trial[2].cycles):
        if title not in best:
            best[title] = _advice(result, before_us, title, plan, timed)
    doubling = [Doubling(resource, us, before_us / us) for resource, us in zip(doubled, doubled_us)]
    return Explanation(
        advice=[advice for advice in best.values() if advice.speedup >= LEAST_SPEEDUP],
        no_gain=[advice.title for advice in best.values() if advice.speedup < LEAST_SPEEDUP],
        doubling=sorted(doubling, key=lambda each: each.time_us),
    )
