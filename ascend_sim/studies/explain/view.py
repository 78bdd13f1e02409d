"""The waits of each pipe, and the simulated advice, as tables."""

from collections.abc import Iterator

from ascend_sim.runner.breakdown import Breakdown
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.view import change_list, gain
from ascend_sim.studies.explain import LEAST_SPEEDUP, Explanation
from ascend_sim.views.hot_lines import awaited, chain
from ascend_sim.views.terminal import pipe_names
from ascend_sim.views.text import Section, TextTable, fitted, micro, printable

STALLS_SHOWN = 3


def waits_table(parts: Breakdown) -> TextTable:
    rows = []
    for name, pipe in zip(pipe_names(parts), parts.pipes):
        figures = [name, *map(micro, (pipe.busy_us, pipe.stalled_us, pipe.idle_us))]
        waits = [
            [
                micro(stall.us),
                awaited(stall)
                + (f", at {chain(stall.file, stall.line, stall.callers)}" if stall.file and stall.line else ""),
            ]
            for stall in pipe.stalls[:STALLS_SHOWN]
            if stall.us >= 0.01 * pipe.stalled_us
        ]
        for index, wait in enumerate(waits or [["", ""]]):
            rows.append(([""] * len(figures) if index else figures) + wait)
    return TextTable(["pipe", ">busy us", ">stalled us", ">idle us", ">wait us", "waiting for"], rows, "  ")


def advice_table(explanation: Explanation) -> TextTable:
    rows = []
    for each in explanation.advice:
        gained = gain(each.speedup) + (" (a tie)" if each.tie else "")
        rows.append([each.title, gained, micro(each.time_us), change_list(each.changes)])
    return TextTable(["change", "gain", ">time us", "set"], rows, "  ")


def advice_remarks(result: Result, explanation: Explanation) -> list[str]:
    remarks = [f"Tried, with no gain: {', '.join(explanation.no_gain)}."] if explanation.no_gain else []
    if result.summary is None:
        remarks.append("A hand-written kernel has no schedule to vary; start from its longest wait.")
    elif result.steps:
        longest = max(result.steps, key=lambda step: step.time_us)
        remarks.append(
            f"For changes to a schedule, explain a step by itself; the longest is {printable(longest.name)}."
        )
    elif result.schedule and not explanation.advice:
        remarks.append("No single change gains; `ascend-sim tune` tries them together.")
    doubled = [
        f"{each.resource} {gain(each.speedup)}" for each in explanation.doubling if each.speedup >= LEAST_SPEEDUP
    ]
    useless = [each.resource for each in explanation.doubling if each.speedup < LEAST_SPEEDUP]
    if doubled:
        remarks.append(f"Doubling one resource: {', '.join(doubled)}.")
    if useless:
        remarks.append(f"Doubling buys nothing: {', '.join(useless)}.")
    return remarks


def explanation_sections(result: Result, explanation: Explanation) -> Iterator[Section]:
    if result.breakdown:
        yield from (
            "Where each pipe's time went, as a mean over the cores:",
            *fitted(waits_table(result.breakdown)),
            "",
        )
    if explanation.advice:
        yield from ("Advice, each simulated on its own:", advice_table(explanation))
    yield from advice_remarks(result, explanation)
