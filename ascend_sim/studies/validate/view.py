"""Errors against silicon as tables and as a plot."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ascend_sim.runner.accuracy import KIND_NAMES
from ascend_sim.runner.result import rounded
from ascend_sim.studies.validate.errors import CLEAR_GAP, ErrorReport, Run, Spread, grouped
from ascend_sim.views.text import Section, TextTable, counted, label, micro, printable, skipped_lines

WORST_SHOWN = 5
BAND = 0.1
SHOWN = ("kind", "chip", "operator", "source")


def _percentages(spread: Spread) -> list[str]:
    return [f"{value:.1f}%" for value in (spread.median, spread.p90, spread.worst)]


def report_lines(report: ErrorReport, runs: Sequence[Run]) -> Iterator[Section]:
    whole = report.rows[0]
    yield (
        f"{counted(whole.error.runs, 'run')}: median error {whole.error.median:.1f}%, p90 {whole.error.p90:.1f}%"
        f" (a roofline: {whole.roofline.median:.1f}%, {whole.roofline.p90:.1f}%)"
    )
    yield ""
    headers = "by", "", ">runs", ">median", ">p90", ">worst", ">roofline"
    rows = [
        [row.by, row.name, str(row.error.runs), *_percentages(row.error), f"{row.roofline.median:.0f}%"]
        for row in report.rows[1:]
        if row.by in SHOWN
    ]
    rows += [["pipe", label(pipe), str(each.runs), *_percentages(each)] for pipe, each in report.pipes.items()]
    yield TextTable(headers, rows, spare=(">roofline", ">worst"), keys=2)
    yield ""
    if report.clear_pairs:
        yield (
            f"order: {report.pairs_in_order} of {report.clear_pairs} same-shape pairs over {CLEAR_GAP:.0%} apart"
            " are the right way round"
        )
    if gain := report.gain:
        pairs = counted(gain.runs, "same-shape pair")
        yield f"gain within {pairs}: median error {gain.median:.1f}%, p90 {gain.p90:.1f}%"
    for ranking in report.rankings:
        yield f"ranking {ranking.runs} tilings of {ranking.name}: Spearman {ranking.spearman:.2f}"
        yield f"  our pick is {ranking.pick_loss_percent:.1f}% slower than the real best"
    yield from skipped_lines(run.skipped for run in runs)
    yield "farthest off:"
    for run in sorted(runs, key=lambda run: -abs(run.error))[:WORST_SHOWN]:
        figures = f"{micro(run.estimated_us)} us against {micro(run.measured_us)} ({run.error:+.0%})"
        yield f"  {printable(run.scenario.name)}: {figures}"


def report_record(report: ErrorReport, runs: Sequence[Run]) -> Any:
    """What `--json` prints."""
    each = [{"name": run.scenario.name, "measured_us": run.measured_us, "error": run.error} for run in runs]
    return rounded(msgspec.to_builtins(report) | {"runs": each})


def draw_accuracy(runs: Sequence[Run], path: Path) -> None:
    from matplotlib.ticker import PercentFormatter

    from ascend_sim.views.pictures import Picture, label_plainly, save_picture

    figure = Picture(figsize=(11, 4.8), layout="constrained")
    times, errors = figure.subplots(1, 2)
    for group in sorted(grouped(runs, lambda run: run.kind).values(), key=len, reverse=True):
        kind = group[0].kind
        style = {"color": f"C{list(KIND_NAMES).index(kind)}" if kind else "black", "s": 10, "alpha": 0.7}
        name = f"{KIND_NAMES[kind] if kind else 'other'} ({len(group)})"
        measured = [run.measured_us for run in group]
        times.scatter(measured, [run.estimated_us for run in group], label=name, **style)
        errors.scatter(measured, [run.error for run in group], **style)
    ends = [min(run.measured_us for run in runs) / 2, max(run.measured_us for run in runs) * 2]
    times.plot(ends, ends, color="black", linewidth=0.6)
    times.set(xscale="log", yscale="log", xlabel="measured (µs)", ylabel="estimated (µs)")
    times.legend(frameon=False, fontsize="small")
    errors.axhspan(-BAND, BAND, color="0.92", zorder=0)
    errors.axhline(0, color="black", linewidth=0.6)
    errors.set(xscale="log", xlabel="measured (µs)", ylabel=f"error (the band is ±{BAND:.0%})")
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    for axis in (times.xaxis, times.yaxis, errors.xaxis):
        label_plainly(axis)
    save_picture(figure, path)
