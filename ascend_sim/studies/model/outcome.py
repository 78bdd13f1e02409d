"""`sim.model`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec, is_chip_file, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.inputs.schema import Count, as_list, convert, fold, lookup, match_name
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment, native_dtype
from ascend_sim.studies.model.estimate import TUNING_BUDGET, StepEstimate, estimate_model
from ascend_sim.studies.model.layers import ModelStep, Parallelism
from ascend_sim.studies.model.quantisation import SCHEMES, scheme_of_checkpoint
from ascend_sim.studies.model.reading import parse_config, read_config
from ascend_sim.studies.model.routing import read_routing
from ascend_sim.studies.model.serving import Requests, ServingEstimate, estimate_serving
from ascend_sim.studies.model.serving_view import phase_times_us, serving_record, serving_sections
from ascend_sim.studies.model.view import model_records, model_sections, step_times_us
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.overrides import changed_chip
from ascend_sim.studies.pool import OnProgress, unreported, workers
from ascend_sim.studies.scenarios import dotted_overrides
from ascend_sim.studies.tune.budget import MAX_BUDGET
from ascend_sim.views.text import Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DEFAULT_STEPS = [ModelStep("prefill", 4096), ModelStep("decode", 16)]
DEFAULT_INPUT, DEFAULT_OUTPUT = 1024, 256
_Tokens = Annotated[int, Meta(ge=1, le=2**20)]


class _Options(Struct):
    prefill: list[_Tokens]
    decode: list[_Tokens]
    tp: Annotated[int, Meta(ge=1, le=4096)]
    ep: Annotated[int, Meta(ge=1, le=4096)]
    budget: Annotated[int, Meta(ge=1, le=MAX_BUDGET)]
    batch: list[Annotated[int, Meta(ge=1, le=2**16)]]
    input: _Tokens | None = None
    output: _Tokens | None = None
    routing: list[Count] | Literal["even"] | None = None
    weights: Literal["ND", "NZ"] | None = None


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


@dataclass(frozen=True, repr=False)
class ServingOutcome(StudyOutcome):
    """A model's whole steps on one device."""

    config: ModelConfig
    parallelism: Parallelism
    estimates: list[ServingEstimate]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """For each chip, type and batch: `ttft_ms`, `tpot_ms`, `tokens_per_s`, `memory_gb`, `fits`, and their parts."""
        return [serving_record(each, self.parallelism) for each in self.estimates]

    def _sections(self) -> Iterable[Section]:
        return serving_sections(self.config, self.parallelism, self.estimates)

    def plot(self) -> "Figure":
        """For each phase and row, a bar each for matmul, attention, vector work, communication and the host."""
        from ascend_sim.views.pictures import bar_chart

        return bar_chart(f"{self.config.model_type}: where a step's time goes", list(phase_times_us(self.estimates)))


def _chips(specs: Sequence[ChipSpec], changes: Mapping[str, Any]) -> list[tuple[Chip, str]]:
    """Each with the name that it was asked for by, if any."""
    settings = dotted_overrides(convert(changes, dict[str, Any], "changes").items())
    for key in (key for key in settings if fold(key) != "chip"):
        raise SimError(f"{key}: only the chip of a model can be changed; write it as in chip.dram_gbps=800")
    hardware = convert(lookup(settings, "chip") or {}, dict[str, Any], "--set chip")
    named = [
        (load_chip(each), str(each) if isinstance(each, str | int) and not is_chip_file(each) else "") for each in specs
    ]
    return [(changed_chip(chip, hardware) if hardware else chip, name) for chip, name in named]


def _deployments(
    config: ModelConfig, chips: list[tuple[Chip, str]], dtype: Any, quant: Any, nz_weights: bool
) -> list[Deployment]:
    names = [match_name(each, ["none", *SCHEMES], "quant", "scheme") for each in as_list(quant)] or ["none"]
    return [
        Deployment(loaded, kind, nz_weights, SCHEMES.get(name), typed)
        for loaded, typed in chips
        for kind in [dtype_named(name) for name in as_list(dtype)] or [native_dtype(config, loaded)]
        for name in dict.fromkeys(names)
    ]


def _asks_for_whole_steps(options: _Options, deployments: list[Deployment], tune: bool) -> bool:
    """Refuses a mix of the two sets of options."""
    quantised = any(each.quant for each in deployments)
    of_table = {"prefill": options.prefill, "decode": options.decode, "tune": tune}
    of_table["routing"] = isinstance(options.routing, list)
    table_option = next((name for name, given in of_table.items() if given), None)
    whole = bool(options.input or options.output or options.batch or (quantised and not table_option))
    if whole and table_option:
        raise SimError(f"{table_option}: it is for the table of matmuls; leave it out, or input, output and batch")
    for each in deployments if whole or quantised else ():
        if each.dtype.bits != 16:
            raise SimError(f"dtype: activations cannot be {each.dtype}; use float16 or bfloat16, and quant for weights")
    return whole


def model(
    config: Mapping[str, Any] | str | PathLike[str],
    *,
    input: int | None = None,
    output: int | None = None,
    batch: int | Sequence[int] = (),
    quant: str | Sequence[str] | None = None,
    chip: ChipSpec | Sequence[ChipSpec] = "A2",
    changes: Mapping[str, Any] | None = None,
    dtype: str | Sequence[str] = (),
    prefill: int | Sequence[int] = (),
    decode: int | Sequence[int] = (),
    tp: int = 1,
    ep: int = 1,
    routing: Sequence[int] | str | PathLike[str] | None = None,
    weights: str | None = None,
    tune: bool = False,
    budget: int = TUNING_BUDGET,
    exact: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress = unreported,
) -> ServingOutcome | ModelOutcome:
    """Time a language model on one device. `config` is a Hugging Face config.json, its folder, or its mapping.

    With `input` and `output` tokens for each of `batch` requests, it times whole steps, in milliseconds. Without
    them it times each matmul with weights, in microseconds: `prefill` and `decode` are the tokens in a step, by
    default 4096 and 16, and `tune` also searches `budget` schedules for each.

    `quant` is a scheme such as "w8a8". It, `batch`, `prefill`, `decode`, `chip` and `dtype` each take a list too. `tp`
    and `ep` are the devices of tensor and expert parallelism, `routing` "even", the rows per expert or a file of
    them, and `weights` "ND" or "NZ": by default ND, but NZ in whole steps with int8 activations. `exact`, `jobs` and
    `scheduler` are as for `sweep`. `changes` sets keys of every chip, as in `{"chip.dram_gbps": 800}`.
    """
    found = read_config(Path(config)) if isinstance(config, str | PathLike) else parse_config(config)
    if isinstance(routing, str | PathLike):
        routing = "even" if str(routing) == "even" else read_routing(Path(routing))
    given = {"prefill": as_list(prefill), "decode": as_list(decode), "tp": tp, "ep": ep, "routing": routing}
    given |= {"input": input, "output": output, "batch": as_list(batch), "weights": weights, "budget": budget}
    options = convert(given, _Options, "model")
    parallelism = Parallelism(options.tp, options.ep, options.routing)
    if not as_list(quant) and (options.input or options.output or options.batch):
        quant = scheme_of_checkpoint(found.quantization_config)
    chips = _chips(as_list(chip) or ["A2"], changes or {})
    deployments = _deployments(found, chips, dtype, quant, options.weights == "NZ")
    whole = _asks_for_whole_steps(options, deployments, tune)
    if whole and not options.weights:
        deployments = [each.as_served() for each in deployments]
    with workers(jobs, scheduler) as pool:
        if whole:
            lengths = options.input or DEFAULT_INPUT, options.output or DEFAULT_OUTPUT
            loads = [Requests(each, *lengths) for each in dict.fromkeys(options.batch or [1])]
            served = estimate_serving(found, loads, deployments, parallelism, pool, on_progress, exact)
            return ServingOutcome(found, parallelism, served)
        asked = [ModelStep("prefill", each) for each in options.prefill]
        asked += [ModelStep("decode", each) for each in options.decode]
        steps, candidates = list(dict.fromkeys(asked)) or DEFAULT_STEPS, options.budget if tune else None
        estimates = estimate_model(found, steps, deployments, parallelism, pool, candidates, on_progress, exact)
    return ModelOutcome(found, parallelism, estimates, tune)
