"""The waits of each pipe, and the simulated advice."""

from collections.abc import Iterator, Sequence

from ascend_sim.isa.location import SourceLine, place
from ascend_sim.runner.breakdown import Breakdown, PipeTime
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.view import gain
from ascend_sim.studies.explain.records import MIN_SPEEDUP, Advice, Explanation, SourceChange, WhatIf
from ascend_sim.studies.explain.settings import set_arguments
from ascend_sim.views.facts import pipe_names
from ascend_sim.views.hot_lines import awaited, chain
from ascend_sim.views.text import WIDTH, Section, TextTable, Verbatim, micro, printable, wrapped

NOTABLE_DIFFERENCE = 0.02
_FIGURES = "pipe", ">busy us", ">stalled us", ">idle us"
_INDENT = " " * 5
STALLS_SHOWN = 3


def _figures(name: str, pipe: PipeTime) -> list[str]:
    return [name, *map(micro, (pipe.busy_us, pipe.stalled_us, pipe.idle_us))]


def _longest_waits(pipe: PipeTime) -> Iterator[list[str]]:
    for stall in pipe.stalls[:STALLS_SHOWN]:
        if stall.us >= max(0.005, 0.01 * pipe.stalled_us):
            at = f", at {chain(stall.file, stall.line, stall.callers)}" if stall.file and stall.line else ""
            yield [micro(stall.us), awaited(stall) + at]


def waits_table(parts: Breakdown) -> TextTable:
    """For a page, which is wider than the terminal."""
    rows = []
    for name, pipe in zip(pipe_names(parts), parts.pipes):
        for index, wait in enumerate([*_longest_waits(pipe)] or [["", ""]]):
            rows.append(([""] * len(_FIGURES) if index else _figures(name, pipe)) + wait)
    return TextTable([*_FIGURES, ">wait us", "waiting for"], rows, "  ")


def _wait_sections(parts: Breakdown, with_waits: bool) -> Iterator[Section]:
    names = pipe_names(parts)
    yield from ("", "Where each pipe's time went, as a mean over the cores:")
    yield TextTable(_FIGURES, list(map(_figures, names, parts.pipes)), "  ")
    waits = [(us, name, text) for name, pipe in zip(names, parts.pipes) for us, text in _longest_waits(pipe)]
    if waits and with_waits:
        yield ""
        for us, name, text in [("wait us", "pipe", "waiting for"), *waits]:
            yield from wrapped(printable(text), f"{us:>9}  {name:{max(4, *map(len, names))}}  ")


def _gained(each: Advice | WhatIf) -> str:
    return f"{gain(each.speedup)}, {micro(each.time_us)} us"


def _verdict(each: Advice) -> str:
    text = (_gained(each) if each.speedup >= MIN_SPEEDUP else "no gain by itself") + (" (a tie)" if each.tie else "")
    if each.speedup_last and (
        each.speedup < MIN_SPEEDUP or abs(each.speedup_last / each.speedup - 1) >= NOTABLE_DIFFERENCE
    ):
        text += f"; {gain(each.speedup_last)} once the rest is done"
    return text


def _command_lines(arguments: Sequence[str]) -> list[str]:
    """A backslash continues a line, as in a shell."""
    lines: list[str] = []
    for each in map(printable, arguments):
        if lines and len(f"{lines[-1]} {each} \\") <= WIDTH:
            lines[-1] += f" {each}"
        else:
            lines.append(_INDENT + each)
    return [*map(Verbatim, [f"{line} \\" for line in lines[:-1]] + lines[-1:])]


def _source_lines(change: SourceChange) -> Iterator[str]:
    """New code keeps its own indentation, so that it can be pasted."""
    yield from wrapped(printable(f"{chain(change.file, change.line, change.callers)}: {change.how}"), _INDENT)
    for edit in (edit for edit in change.lines if edit.new):
        yield f"{_INDENT}Line {edit.line} becomes:"
        yield from (Verbatim("\t".join(map(printable, line.split("\t")))) for line in edit.new.split("\n"))


def advice_lines(explanation: Explanation) -> Iterator[str]:
    """Each piece with its gain, and below it what to paste. They are to be shown in a fixed-width font."""
    for number, each in enumerate(explanation.advice, start=1):
        yield from wrapped(f"{each.title}: {_verdict(each)}", f"{number:3}. ")
        yield from _command_lines(set_arguments(each.settings))
        yield from (line for change in each.source for line in _source_lines(change))


def advice_in_short(each: Advice) -> str:
    """On one line."""
    changes = (f"{place(SourceLine(change.file, change.line))}: {change.how}" for change in each.source)
    return "; ".join(changes) or " ".join(set_arguments(each.settings))


def _kernel_remarks(result: Result, explanation: Explanation) -> Iterator[str]:
    if explanation.together:
        yield f"With all of it: {_gained(explanation.together)}."
    if explanation.advice:
        yield "Only this launch was checked for races. Run other shapes again after an edit."
    else:
        yield "No change to a barrier, flag, queue or copy gains."
    yield from explanation.remarks
    bounds = [f"if {each.title}, {_gained(each)}" for each in explanation.overlap if each.speedup >= MIN_SPEEDUP]
    if bounds:
        yield f"The most that overlap alone can give: {'; '.join(bounds)}."
    if result.limit and result.limit.kind == "cores_take_turns":
        yield "To overlap cube and vector, start the next tile before waiting for this one, in a second workspace slot."
    pipes = result.breakdown.pipes if result.breakdown else ()
    if any(each.work_us.get("reductions", 0) >= max(0.4 * each.busy_us, result.time_us / 10) for each in pipes):
        yield "Reductions take much of Vector's time; fold each row with element-wise calls first, and reduce it once."


def advice_remarks(result: Result, explanation: Explanation) -> list[str]:
    remarks = list(_kernel_remarks(result, explanation)) if result.summary is None else []
    if explanation.no_gain:
        remarks.append(f"Tried, with no gain: {', '.join(explanation.no_gain)}.")
    if result.steps:
        longest = max(result.steps, key=lambda step: step.time_us)
        remarks.append(
            f"For changes to a schedule, explain a step by itself; the longest is {printable(longest.name)}."
        )
    elif result.schedule and not explanation.advice:
        remarks.append("No single change gains; `ascend-sim tune` tries them together.")
    doubled = [f"{each.resource} {gain(each.speedup)}" for each in explanation.doubling if each.speedup >= MIN_SPEEDUP]
    useless = [each.resource for each in explanation.doubling if each.speedup < MIN_SPEEDUP]
    if doubled:
        remarks.append(f"Doubling one resource: {', '.join(doubled)}.")
    if useless:
        remarks.append(f"Doubling buys nothing: {', '.join(useless)}.")
    return remarks


def explanation_sections(result: Result, explanation: Explanation, with_waits: bool = True) -> Iterator[Section]:
    """Without `with_waits`, for where the result's own table of waits stands above."""
    if explanation.advice:
        yield from ("Advice, each piece simulated on its own:", *advice_lines(explanation), "")
    yield from (line for remark in advice_remarks(result, explanation) for line in wrapped(printable(remark)))
    if result.breakdown:
        yield from _wait_sections(result.breakdown, with_waits)
