"""A model's matmuls for the terminal, with chips and types side by side, and as JSON."""

from collections.abc import Iterator
from itertools import chain, groupby
from statistics import fmean
from typing import Any

from ascend_sim.runner.result import rounded
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.deployment import Deployment
from ascend_sim.studies.model.estimate import MatmulEstimate, StepEstimate
from ascend_sim.studies.model.layers import LayerMatmul, Parallelism
from ascend_sim.studies.model.notes import assumptions
from ascend_sim.version import __version__
from ascend_sim.views.text import Section, TextTable, label, printable, skipped_lines

SCOPE = (
    "Only matmuls with weights are counted: no attention scores, norms, activations, routing or communication."
    " --input, --output and --batch time the whole step."
)


def _title(deployment: Deployment) -> str:
    return f"{deployment.chip_name} {deployment.precision}"


def _short_titles(reports: list[StepEstimate]) -> list[str]:
    """Only what tells the deployments apart."""
    chips, types = [each.deployment.chip_name for each in reports], [each.deployment.precision for each in reports]
    if len(set(chips)) == 1:
        return types
    return chips if len(set(types)) == 1 else [_title(each.deployment) for each in reports]


def _shape(matmul: LayerMatmul) -> str:
    shape = f"{matmul.m}x{matmul.n}x{matmul.k}"
    if matmul.groups:
        return f"{shape} in {sum(map(bool, matmul.groups))}/{len(matmul.groups)} groups"
    return f"{matmul.batch} of {shape}" if matmul.batch else shape


def _cells(report: StepEstimate, index: int, tuned: bool, alone: bool) -> list[str]:
    """`alone`: no other deployment stands beside it, so there is room for its share."""
    matmul, estimate = report.rows[index]
    if isinstance(estimate, str):
        return ["refused", *[""] * (alone + tuned), ""]
    total = report.total_us()
    share = [f"{matmul.times * estimate.time_us / total:.1%}" if total else ""] if alone else []
    gain = [f"{estimate.tuned_us / estimate.time_us - 1:+.0%}"] if estimate.tuned_us else []
    return [f"{estimate.time_us:.1f}", *share, *gain, label(estimate.bound)]


def _total(report: StepEstimate, tuned: bool) -> list[str]:
    total, best = report.total_us(), report.total_us(tuned=True)
    gain = f"{best / total - 1:+.0%}" if total and best else ""
    return [f"{total / 1000:,.{2 if total >= 1000 else 3}f}" if total else "refused", *([gain] if tuned else [])]


def _answer(steps: list[list[StepEstimate]], tuned: bool) -> TextTable:
    """A row for each deployment, with the time of all its matmuls in each step."""
    heads = ([f">{first.step.phase} {first.step.tokens} ms", *([">tuned"] if tuned else [])] for first, *_ in steps)
    rows = [
        [_title(reports[0].deployment), *(cell for report in reports for cell in _total(report, tuned))]
        for reports in zip(*steps)
    ]
    return TextTable(["all matmuls", *chain.from_iterable(heads)], rows)


def _load(matmul: LayerMatmul, estimate: MatmulEstimate, title: str) -> str:
    ends = estimate.core_us
    digits = "".join(str(int(9 * end / max(ends) + 0.5)) if end else "." for end in ends)
    spread = f"{min(ends):.0f} / {fmean(ends):.0f} / {max(ends):.0f} us"
    return f"  {matmul.name:15}  {digits}  {spread}  {title}".rstrip()


def _step(reports: list[StepEstimate], tuned: bool) -> list[Section]:
    alone, rows = len(reports) == 1, []
    titles = [""] if alone else [f"{each} " for each in _short_titles(reports)]
    after = [*([">share"] if alone else []), *([">tuned"] if tuned else []), "limit"]
    headers = ["matmul", "MxNxK", ">layers", *(cell for title in titles for cell in (f">{title}us", *after))]
    for index, (matmul, _) in enumerate(reports[0].rows):
        cells = [cell for report in reports for cell in _cells(report, index, tuned, alone)]
        rows.append([matmul.name, _shape(matmul), str(matmul.times), *cells])
    loads = [
        _load(matmul, estimate, title)
        for report, title in zip(reports, titles)
        for matmul, estimate in report.rows
        if matmul.groups and matmul.m and isinstance(estimate, MatmulEstimate)
    ]
    legend = ["Load of each cube core (9 the busiest, . idle), then least / mean / most:"] if loads else []
    step, table = reports[0].step, TextTable(headers, rows, spare=() if alone else ("limit", ">layers"))
    return [f"{step.phase}, {step.tokens} tokens", table, *legend, *loads, ""]


def model_sections(
    config: ModelConfig, parallelism: Parallelism, reports: list[StepEstimate], tuned: bool
) -> list[Section]:
    heading = f"{config.model_type}, {config.num_hidden_layers} layers, one device of TP{parallelism.tp}"
    estimates = [estimate for report in reports for _, estimate in report.rows]
    refusals = dict.fromkeys(each for each in estimates if isinstance(each, str))
    notes = [*(f"refused: {message}" for message in refusals), SCOPE]
    if config.sparse_layers:
        heading += f" EP{parallelism.ep}"
    notes += dict.fromkeys(assumptions(config, parallelism, [report.deployment for report in reports]))
    notes += skipped_lines(each.skipped for each in estimates if isinstance(each, MatmulEstimate))
    notes += dict.fromkeys(
        f"Accuracy: {estimate.accuracy}."
        for report in reports
        for _, estimate in report.rows[:1]
        if isinstance(estimate, MatmulEstimate)
    )
    steps = [list(group) for _, group in groupby(reports, key=lambda report: report.step)]
    tables = chain.from_iterable(_step(each, tuned) for each in steps)
    return [printable(heading), _answer(steps, tuned), "", *tables, *map(printable, notes)]


def model_records(reports: list[StepEstimate]) -> Iterator[dict[str, Any]]:
    """One for each step, deployment and matmul."""
    for report in reports:
        total = report.total_us()
        for matmul, estimate in report.rows:
            record: dict[str, Any] = {"name": matmul.name, "chip": report.deployment.chip.soc, "version": __version__}
            record |= {"phase": report.step.phase, "tokens": report.step.tokens, "dtype": report.deployment.dtype.name}
            record |= {"quant": report.deployment.quant and report.deployment.quant.name, "layers": matmul.times}
            record |= {"m": matmul.m, "n": matmul.n, "k": matmul.k}
            record |= {"batch": matmul.batch or None, "groups": matmul.groups or None}
            if isinstance(estimate, str):
                record["error"] = estimate
            else:
                record |= estimate._asdict() | {"share": total and matmul.times * estimate.time_us / total}
            yield rounded({key: value for key, value in record.items() if value is not None})


def step_times_us(reports: list[StepEstimate]) -> Iterator[tuple[str, float | None]]:
    """Each matmul's time in all its layers, with the deployments side by side."""
    for step, alike in groupby(reports, key=lambda report: report.step):
        columns = list(alike)
        for row in zip(*(report.rows for report in columns)):
            for report, (matmul, estimate) in zip(columns, row):
                name = f"{step.phase} {step.tokens}, {matmul.name}, {_title(report.deployment)}"
                yield name, None if isinstance(estimate, str) else matmul.times * estimate.time_us
