"""Timing whole steps: the prefill of a batch of requests, and one step of their decoding."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from typing import Literal, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip, HostCosts
from ascend_sim.hardware.units import ceil_div
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.run import run_scenario
from ascend_sim.runner.run import collector_paused
from ascend_sim.studies.model.chains import StepKeys, chain_steps
from ascend_sim.studies.model.collectives import Collective, collective_us
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.layers import ModelStep, Parallelism, layers
from ascend_sim.studies.model.memory import cache_bytes, usable_bytes, weight_bytes
from ascend_sim.studies.pool import OnProgress, Workers, reported

PASS_TOKENS = 8192
"""Whole prompts are prefilled together up to so many tokens, and the rest in further passes."""
WorkKind = Literal["matmul", "attention", "vector", "communication", "host"]
WORK_KINDS: tuple[WorkKind, ...] = ("matmul", "attention", "vector", "communication", "host")


class Requests(NamedTuple):
    """Those that one tensor-parallel group serves together."""

    batch: int
    input: int
    output: int

    @property
    def steps(self) -> list[tuple[int, ModelStep]]:
        """How often each is taken: the passes of the prefill, then the middle step of decoding."""
        together = max(1, PASS_TOKENS // self.input)
        passes = [(self.batch // together, together), (1, self.batch % together)]
        prefill = [
            (count, ModelStep("prefill", each * self.input, self.input)) for count, each in passes if count * each
        ]
        return [*prefill, (1, ModelStep("decode", self.batch, self.input + ceil_div(self.output, 2)))]


class WorkTime(NamedTuple):
    """One operation, in all the layers that have it."""

    phase: str
    name: str
    kind: WorkKind
    calls: int
    time_us: float
    skipped: float = 0


class ServingEstimate(NamedTuple):
    deployment: Deployment
    requests: Requests
    weight_bytes: float
    sequence_bytes: int
    """The KV cache of one request as it ends."""
    work: list[WorkTime] | str
    """Or why the chip refuses it."""

    @property
    def memory_bytes(self) -> float:
        return self.weight_bytes + self.requests.batch * self.sequence_bytes

    @property
    def max_batch(self) -> int | None:
        """None if the chip's memory is unknown."""
        usable = usable_bytes(self.deployment.chip)
        return None if usable is None else max(0, int((usable - self.weight_bytes) // self.sequence_bytes))

    @property
    def fits(self) -> bool | None:
        return None if self.max_batch is None else self.requests.batch <= self.max_batch

    @property
    def timed(self) -> list[WorkTime]:
        return [] if isinstance(self.work, str) else self.work

    def time_ms(self, phase: str, kind: WorkKind | None = None) -> float:
        return sum(each.time_us for each in self.timed if each.phase == phase and kind in (None, each.kind)) / 1000


class _LayerRun(NamedTuple):
    phase: str
    calls: int
    chain: tuple[Chip, list[StepKeys]]
    key: tuple[int, str]
    """Equal for equal chains."""
    collectives: list[Collective]


_ChainTimes = list[tuple[float, float]] | str
"""Each step's microseconds and the share of it that was skipped, or a refusal."""


@collector_paused()
def _time_chain(chain: tuple[Chip, list[StepKeys]], exact: bool) -> _ChainTimes:
    chip, steps = chain
    try:
        result = run_scenario(parse_scenario({"op": "chain", "steps": steps}, chip=chip), exact=exact)
    except SimError as error:
        return re.sub(r"^step (\d+)", lambda found: str(steps[int(found[1]) - 1]["name"]), str(error))
    if not result.timeline or result.failed:
        return result.findings[0].message
    return [(step.time_us, step.skipped) for step in result.steps]


def _runs(config: ModelConfig, deployment: Deployment, requests: Requests, layout: Parallelism) -> Iterator[_LayerRun]:
    for passes, step in requests.steps:
        for count, work in layers(config, step, layout):
            steps = chain_steps(work, config, deployment)
            collectives = [each for each in work if isinstance(each, Collective) and each.devices > 1]
            key = id(deployment.chip), json.dumps(steps)
            yield _LayerRun(step.phase, passes * count, (deployment.chip, steps), key, collectives)


def _work(run: _LayerRun, times: _ChainTimes, config: ModelConfig, deployment: Deployment) -> Iterator[WorkTime]:
    if isinstance(times, str):
        raise SimError(times)
    for step, (time_us, skipped) in zip(run.chain[1], times):
        kind: WorkKind = "vector" if "columns" in step else "attention" if step["op"] == "attention" else "matmul"
        yield WorkTime(run.phase, step["name"], kind, run.calls, run.calls * time_us, skipped)
    for each in run.collectives:
        narrow = each.quantised and deployment.quant and deployment.quant.quantiser
        size = each.elements if narrow else deployment.wide(config).bytes_of(each.elements)
        time_us = collective_us(deployment.chip, each.kind, each.devices, size)
        yield WorkTime(run.phase, each.name, "communication", run.calls, run.calls * time_us)


def _host_work(on_device: list[WorkTime], requests: Requests, host: HostCosts) -> Iterator[WorkTime]:
    """The device waits for all of it."""
    for each in on_device:
        yield WorkTime(each.phase, "launch_gaps", "host", each.calls, each.calls * host.launch_gap_us)
    for passes, step in requests.steps:
        yield WorkTime(step.phase, "scheduling", "host", passes, passes * host.step_us)
        if step.phase == "prefill":
            yield WorkTime(step.phase, "admission", "host", passes, passes * host.prefill_us)
        yield WorkTime(step.phase, "sampling", "host", served := passes * step.sequences, served * host.request_us)


def _merged(work: list[WorkTime]) -> list[WorkTime]:
    """One for each phase and name."""
    merged: dict[tuple[str, str], WorkTime] = {}
    for each in work:
        _, _, _, calls, time_us, skipped = merged.get((each.phase, each.name), each._replace(calls=0, time_us=0))
        merged[each.phase, each.name] = each._replace(
            calls=calls + each.calls, time_us=time_us + each.time_us, skipped=max(skipped, each.skipped)
        )
    return list(merged.values())


def estimate_serving(
    config: ModelConfig,
    loads: Sequence[Requests],
    deployments: Sequence[Deployment],
    parallelism: Parallelism,
    pool: Workers,
    on_progress: OnProgress,
    exact: bool,
) -> list[ServingEstimate]:
    """One for each deployment and batch. Each distinct chain is simulated once, and nothing overlaps."""
    cases = [(*case, list(_runs(config, *case, parallelism))) for case in product(deployments, loads)]
    chains = {run.key: run.chain for _, _, runs in cases for run in runs}
    # Workers start only once some work has taken a while. So the quick decodes lead, and then the longest chains.
    phases = {run.key: run.phase for _, _, runs in cases for run in runs}
    order = sorted(chains, key=lambda key: (phases[key] == "prefill", -len(chains[key][1])))
    timed = pool.map(partial(_time_chain, exact=exact), [chains[key] for key in order])
    times = dict(zip(order, list(reported(timed, len(order), on_progress))))
    estimates = []
    for deployment, requests, runs in cases:
        work: list[WorkTime] | str
        try:
            on_device = [each for run in runs for each in _work(run, times[run.key], config, deployment)]
            work = _merged([*on_device, *_host_work(on_device, requests, deployment.chip.host)])
        except SimError as error:
            work = str(error)
        sequence = cache_bytes(config, deployment, parallelism.tp, requests.input + requests.output)
        estimates.append(
            ServingEstimate(deployment, requests, weight_bytes(config, deployment, parallelism), sequence, work)
        )
    return estimates
