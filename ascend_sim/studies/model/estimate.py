"""Timing a model's matmuls on each chip and in each type."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Pipe
from ascend_sim.operators.matmul.scenario import Scenario, parse_scenario
from ascend_sim.operators.run import run_scenario
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment, matmul_keys
from ascend_sim.studies.model.layers import LayerMatmul, ModelStep, Parallelism, matmuls
from ascend_sim.studies.pool import OnProgress, Workers, reported, unreported, workers
from ascend_sim.studies.tune.request import make_request
from ascend_sim.studies.tune.search import search

TUNING_BUDGET = 24


class MatmulEstimate(NamedTuple):
    """One call of one matmul."""

    time_us: float
    bound: str
    utilization: float
    core_us: list[float]
    """When each cube core ends; 0 for one that has no work."""
    accuracy: str
    skipped: float
    tuned_us: float | None = None
    schedule: dict[str, Any] | None = None
    """The tuned one."""


class StepEstimate(NamedTuple):
    """One step on one device. A matmul that the chip refuses has the message instead of an estimate."""

    step: ModelStep
    deployment: Deployment
    rows: list[tuple[LayerMatmul, MatmulEstimate | str]]

    def total_us(self, tuned: bool = False) -> float | None:
        """None if a matmul was refused, or not tuned."""
        total = 0.0
        for matmul, estimate in self.rows:
            if isinstance(estimate, str) or (time := estimate.tuned_us if tuned else estimate.time_us) is None:
                return None
            total += matmul.times * time
        return total


def _estimate(scenario: Scenario, budget: int | None, exact: bool) -> MatmulEstimate | str:
    try:
        result, chip = run_scenario(scenario, exact=exact), scenario.chip
        if not result.timeline or result.failed:
            return result.findings[0].message
        ends = [round(chip.microseconds(result.timeline.runs[core].end), 3) for core in result.cores_of(Pipe.CUBE)]
        ends += [0.0] * (chip.cube_cores - len(ends))
        estimate = MatmulEstimate(
            result.time_us, result.bound, result.utilization, ends, result.accuracy, result.skipped
        )
        if budget is None:
            return estimate
        with workers(jobs=1) as pool:
            tuning = search(make_request(scenario), pool, budget, exact=exact)
        return estimate._replace(tuned_us=tuning.time_us, schedule=tuning.schedule)
    except SimError as error:
        return str(error)


def estimate_model(
    config: ModelConfig,
    steps: Sequence[ModelStep],
    deployments: Sequence[Deployment],
    parallelism: Parallelism,
    pool: Workers,
    budget: int | None = None,
    on_progress: OnProgress = unreported,
    exact: bool = False,
) -> list[StepEstimate]:
    """A report for each step and deployment, deployments varying fastest. With a `budget`, each matmul is tuned too."""
    if isinstance(parallelism.routing, list) and len(steps) != 1:
        raise SimError("routing: the counts are of one step; give one --prefill or one --decode")
    cases = [(step, deployment, matmuls(config, step, parallelism)) for step, deployment in product(steps, deployments)]
    tasks = [
        parse_scenario(matmul_keys(each, config, deployment), chip=deployment.chip)
        for _, deployment, found in cases
        for each in found
    ]
    estimates = pool.map(partial(_estimate, budget=budget, exact=exact), tasks)
    rest = iter(list(reported(estimates, len(tasks), on_progress)))
    return [StepEstimate(step, deployment, list(zip(found, rest))) for step, deployment, found in cases]
