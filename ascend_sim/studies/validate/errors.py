"""How far estimates are from `measured`, with a roofline beside them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import combinations
from statistics import correlation, median
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import RunKind
from ascend_sim.importers.sources import Refused
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.accuracy import KIND_NAMES, SHORT_US
from ascend_sim.runner.result import PIPE_KEYS, Result
from ascend_sim.runner.run import launch
from ascend_sim.studies.pool import OnProgress, Workers, reported, unreported
from ascend_sim.studies.running import run_one
from ascend_sim.studies.validate.kernels import PublishedKernel

CLEAR_GAP = 0.05
"""Two runs closer than this are within silicon's own spread, so their order is not judged."""
FEWEST_FOR_RANKS = 20
FEWEST_BY_LENGTH = 8
Times = dict[str, float]
Scored = TypeVar("Scored", bound=BaseScenario)


class Spread(Struct, frozen=True):
    """Absolute errors, in percent."""

    runs: int
    median: float
    p90: float
    worst: float

    @classmethod
    def of(cls, errors: Iterable[float]) -> "Spread":
        sizes = sorted(100 * abs(error) for error in errors)
        position = 0.9 * (len(sizes) - 1)
        low, high = sizes[int(position)], sizes[min(int(position) + 1, len(sizes) - 1)]
        return cls(len(sizes), median(sizes), low + (high - low) * (position % 1), sizes[-1])


def scored_key(scenario: BaseScenario) -> str | None:
    """The measured figure that a run is judged on."""
    return next((key for key in ("time_us", "core_time_us") if getattr(scenario.measured, key, None)), None)


def measured_times(scenario: BaseScenario) -> Times:
    keys = (scored_key(scenario) or "time_us", *PIPE_KEYS)
    return {key: value for key in keys if (value := getattr(scenario.measured, key, None))}


def estimated_times(result: Result, scenario: BaseScenario) -> Times:
    return {key: getattr(result, key) for key in measured_times(scenario)}


def roofline_us(scenario: Scenario) -> float:
    """Datasheet peaks and nothing else: what an estimate has to beat."""
    chip, weights = scenario.chip, sum(map(bool, scenario.groups)) if scenario.groups else scenario.batch
    rows = scenario.batch * scenario.m
    compute = 2 * rows * scenario.n * scenario.k / chip.peak_tflops(scenario.a.dtype) / 1e6
    counts = rows * scenario.k, weights * scenario.n * scenario.k, rows * scenario.n
    size = sum(each.dtype.bytes_of(count) for each, count in zip((scenario.a, scenario.b, scenario.c), counts))
    return max(compute, size / chip.dram_gbps / 1e3)


def roofline_of(result: Result) -> float:
    """The same for any operator, from what it recorded: each of its tensors crosses DRAM once."""
    if isinstance(result.scenario, Scenario):
        return roofline_us(result.scenario)
    if result.steps:
        return sum(map(roofline_of, result.steps))
    size = sum(each.size_bytes for each in result.program.allocations) - result.workspace_size
    return max(result.utilization * result.time_us, size / result.hardware.dram_gbps / 1e3)


def shape_of(scenario: BaseScenario) -> Hashable:
    """Runs with the same value do the same work on the same chip, so their times can be compared."""
    chip = scenario.chip
    work: Iterable[Hashable]
    if isinstance(scenario, Scenario):
        work = scenario.m, scenario.n, scenario.k, scenario.batch, scenario.groups, scenario.a.dtype.bits
    elif isinstance(scenario, PublishedKernel):
        work = [scenario.work]
    else:
        work = [repr(replace(scenario, name="", schedule="library", measured=None))]
    return chip.soc, chip.clock_mhz, chip.cube_cores, *work, scenario.cache, scored_key(scenario)


class Run(NamedTuple):
    scenario: BaseScenario
    estimated: Times
    skipped: float = 0.0
    roofline: float | None = None
    """In microseconds. A matmul's follows from its scenario."""
    kind: RunKind | None = None

    @property
    def roofline_error(self) -> float:
        own = roofline_us(self.scenario) if isinstance(self.scenario, Scenario) else self.roofline
        return (own or 0.0) / self.measured_us - 1

    @property
    def measured_us(self) -> float:
        return next(iter(measured_times(self.scenario).values()))

    @property
    def estimated_us(self) -> float:
        return next(iter(self.estimated.values()))

    @property
    def error(self) -> float:
        return self.estimated_us / self.measured_us - 1

    @property
    def source(self) -> str:
        """The repository, where a source also names a commit and a path."""
        source = self.scenario.measured and self.scenario.measured.source
        return (source or "not stated").partition("@")[0]


class GroupError(Struct, frozen=True):
    by: str
    name: str
    error: Spread
    roofline: Spread


class Ranking(Struct, frozen=True):
    """Many tilings of one shape."""

    name: str
    runs: int
    spearman: float
    pick_loss_percent: float
    """How much slower on silicon our fastest is than the real fastest."""


class ErrorReport(Struct, frozen=True):
    rows: list[GroupError]
    """All runs first, then by kind, chip, operator, schedule and source."""
    pipes: dict[str, Spread]
    clear_pairs: int
    pairs_in_order: int
    gain: Spread | None
    """The error on the ratio of two times of one shape."""
    rankings: list[Ranking]


def grouped(runs: Iterable[Run], key: Callable[[Run], Hashable]) -> dict[Hashable, list[Run]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return groups


def _ranks(values: list[float]) -> list[float]:
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def _ranking(runs: list[Run]) -> Ranking:
    measured, estimated = _ranks([run.measured_us for run in runs]), _ranks([run.estimated_us for run in runs])
    spearman = correlation(measured, estimated) if len(set(measured)) > 1 < len(set(estimated)) else 0.0
    pick, best = min(runs, key=lambda run: run.estimated_us), min(run.measured_us for run in runs)
    shape = runs[0].scenario
    name = f"{shape.m}x{shape.n}x{shape.k}" if isinstance(shape, Scenario) else shape.name
    return Ranking(name, len(runs), spearman, 100 * (pick.measured_us / best - 1))


def summarise(runs: Sequence[Run]) -> ErrorReport:
    keys: dict[str, Callable[[Run], Hashable]] = {
        "all": lambda run: "all",
        "kind": lambda run: KIND_NAMES[run.kind] if run.kind else "other",
        "chip": lambda run: run.scenario.chip.family,
        "operator": lambda run: run.scenario.op,
        "schedule": lambda run: run.scenario.schedule if isinstance(run.scenario.schedule, str) else "known",
        "source": lambda run: run.source,
    }
    rows = []
    for by, key in keys.items():
        for name, group in sorted(grouped(runs, key).items(), key=lambda item: str(item[0])):
            roofline = Spread.of(run.roofline_error for run in group)
            rows.append(GroupError(by, str(name), Spread.of(run.error for run in group), roofline))
    pipes = defaultdict(list)
    for run in runs:
        for pipe, measured in list(measured_times(run.scenario).items())[1:]:
            pipes[pipe.removesuffix("_us")].append(run.estimated[pipe] / measured - 1)
    shapes = grouped(runs, lambda run: shape_of(run.scenario)).values()
    ratios = [
        (one.measured_us / other.measured_us, one.estimated_us / other.estimated_us)
        for shape in shapes
        for one, other in combinations(shape, 2)
    ]
    clear = [(real, ours) for real, ours in ratios if max(real, 1 / real) > 1 + CLEAR_GAP]
    return ErrorReport(
        rows,
        {pipe: Spread.of(errors) for pipe, errors in pipes.items()},
        len(clear),
        sum((real - 1) * (ours - 1) > 0 for real, ours in clear),
        Spread.of(ours / real - 1 for real, ours in ratios) if ratios else None,
        [_ranking(shape) for shape in shapes if len(shape) >= FEWEST_FOR_RANKS],
    )


def _figures(errors: Spread) -> dict[str, Any]:
    return {"runs": errors.runs, "median_percent": round(errors.median, 1), "p90_percent": round(errors.p90, 1)}


def accuracy_of(runs: Sequence[Run]) -> dict[str, dict[str, Any]]:
    """A chip file's `accuracy` entry. A run is short or long by its estimate, which is all that a result knows."""
    entries: dict[str, dict[str, Any]] = {}
    for kind in KIND_NAMES:
        if own := [run for run in runs if run.kind == kind]:
            entries[kind] = _figures(Spread.of(run.error for run in own))
            parts = grouped(own, lambda run: "short" if run.estimated_us < SHORT_US else "long")
            for name in ("short", "long"):
                if FEWEST_BY_LENGTH <= len(parts[name]) < len(own):
                    entries[kind][name] = _figures(Spread.of(run.error for run in parts[name]))
    known = [run for run in runs if run.kind == "known_tilings"]
    gain = summarise(known).gain if known else None
    return entries | {"gain": _figures(gain)} if gain else entries


def with_measurements(scenarios: Sequence[Scored | Refused]) -> tuple[list[Scored], list[Refused]]:
    """Those that can be scored, and the others with the reason."""
    usable, skipped = [], []
    for each in scenarios:
        if isinstance(each, Refused):
            skipped.append(each)
        elif scored_key(each):
            usable.append(each)
        else:
            skipped.append(Refused(each.name, "measured: no time_us or core_time_us; add one"))
    if not usable:
        raise SimError(f"no run can be scored; {skipped[0].name}: {skipped[0].error}")
    return usable, skipped


def as_run(scenario: BaseScenario, result: Result) -> Run:
    return Run(scenario, estimated_times(result, scenario), result.skipped, roofline_of(result), result.kind)


def estimate(scenario: BaseScenario, exact: bool) -> Run | Refused:
    try:
        if isinstance(scenario, PublishedKernel):
            return as_run(scenario, launch(scenario.record(scenario.chip), scenario.chip, scenario.name, exact=exact))
        return as_run(scenario, run_one(scenario, exact=exact, jobs=1))
    except SimError as error:
        return Refused(scenario.name, str(error))


def estimate_all(
    scenarios: Sequence[BaseScenario], pool: Workers, on_progress: OnProgress = unreported, exact: bool = False
) -> tuple[list[Run], list[Refused]]:
    outcomes = list(reported(pool.map(partial(estimate, exact=exact), scenarios), len(scenarios), on_progress))
    runs = [each for each in outcomes if isinstance(each, Run)]
    refused = [each for each in outcomes if isinstance(each, Refused)]
    if not runs:
        raise SimError(f"no run can be scored; {refused[0].name}: {refused[0].error}")
    return runs, refused
