"""A model's whole steps for the terminal, answer first, and as JSON."""

from collections.abc import Iterator
from typing import Any

from ascend_sim.runner.accuracy import stated_error
from ascend_sim.runner.result import rounded
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.layers import Parallelism
from ascend_sim.studies.model.memory import GB, parameters, usable_bytes
from ascend_sim.studies.model.notes import assumptions
from ascend_sim.studies.model.serving import WORK_KINDS, ServingEstimate
from ascend_sim.version import __version__
from ascend_sim.views.text import Section, TextTable, percent, printable, skipped_lines

PHASES = {"prefill": "ttft", "decode": "tpot"}
LONGEST_SHOWN = 6


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"


def _tokens_per_s(estimate: ServingEstimate) -> float:
    return 1000 * estimate.requests.batch / estimate.time_ms("decode")


def _case(estimate: ServingEstimate) -> list[str]:
    return [estimate.deployment.chip_name[:14], estimate.deployment.precision, str(estimate.requests.batch)]


def _answer(estimate: ServingEstimate) -> list[str]:
    times = [*map(estimate.time_ms, PHASES), _tokens_per_s(estimate)] if estimate.timed else []
    fits = {True: "yes", False: "NO", None: "?"}[estimate.fits]
    figures = [*map(_figure, times)] or ["refused", "", ""]
    return [*_case(estimate), *figures, _figure(estimate.memory_bytes / GB), fits]


def _split(estimates: list[ServingEstimate], phase: str) -> Iterator[Section]:
    rows = [[*_case(each), *(_figure(each.time_ms(phase, kind)) for kind in WORK_KINDS)] for each in estimates]
    yield TextTable([f"{PHASES[phase].upper()}, ms", "", ">batch", *(f">{kind}" for kind in WORK_KINDS)], rows, keys=3)
    if len(estimates) == 1:
        work = sorted((each for each in estimates[0].timed if each.phase == phase), key=lambda each: -each.time_us)
        whole_us = 1000 * estimates[0].time_ms(phase)
        shares = (f"{each.name} {percent(each.time_us / whole_us)}" for each in work[:LONGEST_SHOWN])
        yield f"Most of it: {', '.join(shares)}"
    yield ""


def _memory(estimate: ServingEstimate) -> str:
    deployment, usable = estimate.deployment, usable_bytes(estimate.deployment.chip)
    weights, sequence = estimate.weight_bytes / GB, estimate.sequence_bytes / GB
    needs = f"{_figure(weights)} GB of weights, and {sequence:.3g} GB of KV a request"
    room = f"The {usable / GB:.1f} GB usable hold a batch of {estimate.max_batch:,}" if usable else ""
    return f"{deployment.chip_name} {deployment.precision}: {needs}. {room or 'Its chip file has no dram_bytes'}."


def _stated_error(estimate: ServingEstimate) -> str:
    return stated_error(estimate.deployment.chip, "model_steps", 1000 * estimate.time_ms("decode"))


def serving_sections(config: ModelConfig, layout: Parallelism, estimates: list[ServingEstimate]) -> Iterator[Section]:
    headers = ["chip", "type", ">batch", ">TTFT ms", ">TPOT ms", ">tokens/s", ">memory GB", "fits"]
    yield TextTable(headers, [_answer(each) for each in estimates], keys=3)
    requests, experts = estimates[0].requests, f" EP{layout.ep}" if config.sparse_layers else ""
    about = f"{config.model_type}, {parameters(config) / 1e9:,.4g}B parameters, TP{layout.tp}{experts}"
    yield from ("", printable(f"{about}; {requests.input:,} tokens in and {requests.output:,} out"), "")
    if timed := [each for each in estimates if each.timed]:
        for phase in PHASES:
            yield from _split(timed, phase)
    notes = [f"refused: {each.work}" for each in estimates if not each.timed]
    notes += map(_memory, estimates)
    notes += assumptions(config, layout, [each.deployment for each in estimates])
    if layout.ep > layout.tp:
        notes.append(f"The batch and tokens/s are those of one of {layout.ep // layout.tp} groups.")
    if max(layout.tp, layout.ep) > 1:
        notes.append("Communication is a closed form on the chip file's links, not simulated.")
    notes += skipped_lines(each.skipped for estimate in timed for each in estimate.timed)
    if timed:
        notes.append("The host's time assumes that decode runs from captured graphs; eager is slower.")
    notes += (f"Accuracy: {_stated_error(each)}." for each in timed)
    yield from map(printable, dict.fromkeys(notes))


def serving_record(estimate: ServingEstimate, layout: Parallelism) -> dict[str, Any]:
    deployment, requests = estimate.deployment, estimate.requests
    record: dict[str, Any] = {"chip": deployment.chip.soc, "version": __version__, "dtype": deployment.dtype.name}
    record |= {
        "quant": deployment.quant and deployment.quant.name,
        "tp": layout.tp,
        "ep": layout.ep,
        **requests._asdict(),
    }
    if estimate.timed:
        record |= {f"{name}_ms": estimate.time_ms(phase) for phase, name in PHASES.items()}
        record |= {"tokens_per_s": _tokens_per_s(estimate), "accuracy": _stated_error(estimate)}
        record |= {
            f"{name}_{kind}_ms": estimate.time_ms(phase, kind) for phase, name in PHASES.items() for kind in WORK_KINDS
        }
    else:
        record["error"] = estimate.work
    record |= {"memory_gb": estimate.memory_bytes / GB, "weights_gb": estimate.weight_bytes / GB}
    record |= {
        "kv_gb": requests.batch * estimate.sequence_bytes / GB,
        "fits": estimate.fits,
        "max_batch": estimate.max_batch,
    }
    record["operations"] = [each._asdict() for each in estimate.timed]
    return dict(rounded(record))


def phase_times_us(estimates: list[ServingEstimate]) -> Iterator[tuple[str, float | None]]:
    for phase in PHASES:
        for each in estimates:
            for kind in WORK_KINDS:
                name = "{}, {} {}, batch {}, {}".format(phase, *_case(each), kind)
                yield name, 1000 * each.time_ms(phase, kind) if each.timed else None
