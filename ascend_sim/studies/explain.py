"""What would make a run faster: changes to the kernel, and to the chip, each of them simulated."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Pipe
from ascend_sim.launch.result import Result
from ascend_sim.launch.run import launch
from ascend_sim.matmul.schedule import Schedule
from ascend_sim.ops.plan import make_plan
from ascend_sim.ops.run import run_scenario
from ascend_sim.ops.scenario import Scenario
from ascend_sim.studies.compare import Changes, changes_between, gain_error_percent
from ascend_sim.studies.explain_moves import MOVES

LEAST_SPEEDUP = 1.005
_PORT_COSTS = ("request_cycles", "miss_cycles_per_kb", "misaligned_row_cycles", "bank_conflict_cycles_per_kb")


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


def _candidates(result: Result) -> Iterator[tuple[str, Scenario]]:
    """The legal proposals that are new."""
    if not (result.scenario and result.schedule and result.macs):
        return
    plan = make_plan(replace(result.scenario, schedule=msgspec.convert(result.schedule, Schedule), measured=None))
    seen = {(plan.problem, plan.tiling)}
    for title, move in MOVES.items():
        for scenario in move(plan):
            try:
                proposed = make_plan(scenario)
            except SimError:
                continue
            if (key := (proposed.problem, proposed.tiling)) not in seen:
                seen.add(key)
                yield title, scenario


def explain(result: Result, on_progress: Callable[[int, int], None] = lambda done, total: None) -> Explanation:
    """A hand-written kernel has no schedule to change, so it gets only the doublings."""
    if not result.cycles:
        raise SimError(f"{result.name}: it has no time to explain; mend its findings first")
    # Trials take the default timing path, so they are measured against that even after `--exact`.
    before = launch(result.program, result.hardware, result.name).time_us
    candidates, chips = list(_candidates(result)), list(_doubled_chips(result))
    total, tie_percent = len(candidates) + len(chips), gain_error_percent(result) or 0.0
    best: dict[str, Advice] = {}
    for done, (title, scenario) in enumerate(candidates):
        on_progress(done, total)
        with suppress(SimError):  # some refusals come only once the kernel is recorded
            trial = run_scenario(scenario)
            if not trial.failed and (title not in best or trial.time_us < best[title].time_us):
                speedup, changes = before / trial.time_us, changes_between(result, trial)
                tie = 100 * (speedup - 1) < tie_percent
                best[title] = Advice(title, trial.time_us, speedup, tie, trial.bound, changes)
    doubling = []
    for done, (resource, chip) in enumerate(chips, start=len(candidates)):
        on_progress(done, total)
        time_us = launch(result.program, chip, result.name).time_us
        doubling.append(Doubling(resource, time_us, before / time_us))
    ranked = sorted(best.values(), key=lambda advice: advice.time_us)
    return Explanation(
        advice=[advice for advice in ranked if advice.speedup >= LEAST_SPEEDUP],
        no_gain=[advice.title for advice in ranked if advice.speedup < LEAST_SPEEDUP],
        doubling=sorted(doubling, key=lambda each: each.time_us),
    )
