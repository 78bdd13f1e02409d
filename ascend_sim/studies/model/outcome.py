"""`sim.model`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.inputs.schema import Count, as_list, convert
from ascend_sim.studies.model.config import ModelConfig, parse_config, read_config
from ascend_sim.studies.model.estimate import TUNING_BUDGET, Deployment, StepEstimate, estimate_model, native_dtype
from ascend_sim.studies.model.layers import ModelStep, Parallelism
from ascend_sim.studies.model.routing import read_routing
from ascend_sim.studies.model.view import model_records, model_sections, step_times_us
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.pool import OnProgress, unreported, workers
from ascend_sim.studies.tune.search import MAX_BUDGET
from ascend_sim.views.text import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_STEPS = [ModelStep("prefill", 4096), ModelStep("decode", 16)]


class _Options(Struct):
    prefill: list[Annotated[int, Meta(ge=1, le=2**20)]]
    decode: list[Annotated[int, Meta(ge=1, le=2**20)]]
    tp: Annotated[int, Meta(ge=1, le=4096)]
    ep: Annotated[int, Meta(ge=1, le=4096)]
    weights: Literal["ND", "NZ"]
    budget: Annotated[int, Meta(ge=1, le=MAX_BUDGET)]
    routing: list[Count] | None = None


@dataclass(frozen=True, repr=False)
class ModelOutcome(StudyOutcome):
    """A model's matmuls on one device."""

    config: ModelConfig
    parallelism: Parallelism
    steps: list[StepEstimate]
    """One for each step, chip and type. `total_us()` is its time in microseconds."""
    tuned: bool

    @property
    def rows(self) -> list[dict[str, Any]]:
        """For each step, chip, type and matmul: its shape, `time_us` of one call, `layers`, and `share` of the step."""
        return list(model_records(self.steps))

    def _sections(self) -> Iterable[Section]:
        return model_sections(self.config, self.parallelism, self.steps, self.tuned)

    def plot(self) -> "Figure":
        """A bar for each row: the microseconds that the matmul takes in all its layers."""
        from ascend_sim.views.pictures import bar_chart

        title = f"{self.config.model_type}: each matmul in all its layers"
        return bar_chart(title, list(step_times_us(self.steps)))


def model(
    config: Mapping[str, Any] | str | PathLike[str],
    *,
    chip: ChipSpec | Sequence[ChipSpec] = "A2",
    dtype: str | Sequence[str] = (),
    prefill: int | Sequence[int] = (),
    decode: int | Sequence[int] = (),
    tp: int = 1,
    ep: int = 1,
    routing: Sequence[int] | str | PathLike[str] | None = None,
    weights: str = "ND",
    tune: bool = False,
    budget: int = TUNING_BUDGET,
    exact: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = unreported,
) -> ModelOutcome:
    """Time every matmul with weights in a step of a language model, on one device. Times are in microseconds.

    `config` is a Hugging Face config.json, its folder, or its mapping. `prefill` and `decode` are tokens in a step;
    with neither, 4096 and 16. They, `chip` and `dtype` each take a list too. `tp` and `ep` are the devices of tensor
    and expert parallelism, `routing` the rows per expert or a file of them, and `weights` "ND" or "NZ". `tune` also
    searches `budget` schedules for each matmul. `exact`, `jobs` and `scheduler` are as for `sweep`.
    """
    found = read_config(Path(config)) if isinstance(config, str | PathLike) else parse_config(config)
    counts = read_routing(Path(routing)) if isinstance(routing, str | PathLike) else routing
    given = {"prefill": as_list(prefill), "decode": as_list(decode), "tp": tp, "ep": ep, "routing": counts}
    options = convert(given | {"weights": weights, "budget": budget}, _Options, "model")
    asked = [ModelStep("prefill", each) for each in options.prefill]
    asked += [ModelStep("decode", each) for each in options.decode]
    steps = list(dict.fromkeys(asked)) or DEFAULT_STEPS
    parallelism = Parallelism(options.tp, options.ep, options.routing)
    deployments = [
        Deployment(loaded, kind, options.weights == "NZ")
        for loaded in map(load_chip, as_list(chip) or ["A2"])
        for kind in [dtype_named(name) for name in as_list(dtype)] or [native_dtype(found, loaded)]
    ]
    with workers(jobs, scheduler) as pool:
        candidates = options.budget if tune else None
        estimates = estimate_model(found, steps, deployments, parallelism, pool, candidates, on_progress, exact)
    return ModelOutcome(found, parallelism, estimates, tune)
