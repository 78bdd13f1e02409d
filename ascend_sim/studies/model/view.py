"""A model's matmuls for the terminal, with chips and types side by side, and as JSON."""

from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import Any

from ascend_sim.runner.result import rounded
from ascend_sim.studies.model.config import ModelConfig
from ascend_sim.studies.model.estimate import Estimate, Report, Target
from ascend_sim.studies.model.layers import Layout, Matmul
from ascend_sim.version import __version__
from ascend_sim.views.text import printable, skipped_lines, table

SCOPE = "Only matmuls with weights are counted: no attention scores, norms, activations, routing or communication."


def _title(target: Target) -> str:
    return f"{printable(target.chip.soc).removeprefix('Ascend')} {target.dtype}"


def _shape(matmul: Matmul) -> str:
    shape = f"{matmul.m}x{matmul.n}x{matmul.k}"
    if matmul.groups:
        return f"{shape} in {sum(map(bool, matmul.groups))}/{len(matmul.groups)} groups"
    return f"{matmul.batch} of {shape}" if matmul.batch else shape


def _cells(report: Report, index: int, tuned: bool) -> list[str]:
    matmul, estimate = report.rows[index]
    if isinstance(estimate, str):
        return ["refused", "", *[""] * tuned, ""]
    total = report.total_us()
    share = f"{matmul.times * estimate.time_us / total:.1%}" if total else ""
    gain = [f"{estimate.tuned_us / estimate.time_us - 1:+.0%}"] if estimate.tuned_us else []
    return [f"{estimate.time_us:.1f}", share, *gain, estimate.bound]


def _totals(report: Report, tuned: bool) -> list[str]:
    total, best = report.total_us(), report.total_us(tuned=True)
    return [
        f"{total:.1f}" if total else "none",
        "",
        *[f"{best / total - 1:+.0%}" if total and best else ""] * tuned,
        "",
    ]


def _load(matmul: Matmul, estimate: Estimate, target: Target) -> str:
    ends = estimate.core_us
    digits = "".join(str(int(9 * end / max(ends) + 0.5)) if end else "." for end in ends)
    spread = f"{min(ends):.0f} / {fmean(ends):.0f} / {max(ends):.0f} us"
    return f"  {matmul.name:15}  {digits}  {spread}  {_title(target)}"


def _step(reports: list[Report], tuned: bool) -> list[str]:
    heads = [[f">{_title(report.target)} us", ">share", *[">tuned"] * tuned, "limit"] for report in reports]
    headers, rows = ["matmul", "MxNxK", ">layers", *(cell for head in heads for cell in head)], []
    for index, (matmul, _) in enumerate(reports[0].rows):
        cells = [cell for report in reports for cell in _cells(report, index, tuned)]
        rows.append([matmul.name, _shape(matmul), str(matmul.times), *cells])
    rows.append(["whole step", "", "", *(cell for report in reports for cell in _totals(report, tuned))])
    loads = [
        _load(matmul, estimate, report.target)
        for report in reports
        for matmul, estimate in report.rows
        if matmul.groups and matmul.m and isinstance(estimate, Estimate)
    ]
    legend = ["Load of each cube core (9 the busiest, . idle), then least / mean / most:"] * bool(loads)
    step = reports[0].step
    return [f"{step.phase}, {step.tokens} tokens", *table(headers, rows), *legend, *loads]


def refusals(reports: list[Report]) -> list[str]:
    return list(
        dict.fromkeys(estimate for report in reports for _, estimate in report.rows if isinstance(estimate, str))
    )


def model_text(config: ModelConfig, layout: Layout, reports: list[Report], tuned: bool) -> str:
    heading = f"{config.model_type}, {config.num_hidden_layers} layers, one device of TP{layout.tp}"
    notes = [f"refused: {printable(message)}" for message in refusals(reports)] + [SCOPE]
    if config.sparse_layers:
        heading += f" EP{layout.ep}"
        if layout.routing is None:
            notes.append("Tokens are spread evenly over the experts; --routing takes real counts.")
        elif layout.ep > 1 and len(layout.routing) == config.num_experts:
            notes.append("The experts are those of the device that the routing loads most.")
    if config.quantization_config and all(report.target.dtype.bits >= 16 for report in reports):
        notes.append("The config's quantization_config is not applied; choose the type with --dtype.")
    notes += skipped_lines(each.skipped for report in reports for _, each in report.rows if isinstance(each, Estimate))
    trust = {
        printable(report.target.chip.soc): estimate.accuracy
        for report in reports
        for _, estimate in report.rows[:1]
        if isinstance(estimate, Estimate)
    }
    notes += [f"{soc}: {accuracy}" for soc, accuracy in trust.items()]
    steps = [_step(list(group), tuned) for _, group in groupby(reports, key=lambda report: report.step)]
    return "\n\n".join("\n".join(part) for part in ([heading], *steps, notes))


def model_records(reports: list[Report]) -> Iterator[dict[str, Any]]:
    """One for each step, target and matmul."""
    for report in reports:
        total = report.total_us()
        for matmul, estimate in report.rows:
            record: dict[str, Any] = {"name": matmul.name, "chip": report.target.chip.soc, "version": __version__}
            record |= {**report.step._asdict(), "dtype": report.target.dtype.name, "layers": matmul.times}
            record |= {"m": matmul.m, "n": matmul.n, "k": matmul.k}
            record |= {"batch": matmul.batch or None, "groups": matmul.groups or None}
            if isinstance(estimate, str):
                record["error"] = estimate
            else:
                record |= estimate._asdict() | {"share": total and matmul.times * estimate.time_us / total}
            yield rounded({key: value for key, value in record.items() if value is not None})
