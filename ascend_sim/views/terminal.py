"""A result as the terminal shows it: the answer, then the reasons."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from ascend_sim.hardware.units import Pipe
from ascend_sim.runner.breakdown import Breakdown, PipeTime
from ascend_sim.runner.result import Result
from ascend_sim.views.facts import facts, finding_line, headline, pipe_names, rate, steps_table
from ascend_sim.views.hot_lines import hot_sections
from ascend_sim.views.text import WIDTH, as_text, counted, label, micro, wrapped

HOT_LINES = 8


def headline_lines(result: Result) -> list[str]:
    """What does not fit goes below: first the rate, then the limit."""
    line, speed = headline(result), rate(result)
    if not result.limit or len(line) <= WIDTH:
        return wrapped(line, rest="  ")
    limit = f"limited by {result.limit.text}"
    time = line.removesuffix(f", {limit}").removesuffix(f", {speed}")
    lines = [f"{time}, {limit}"] if len(f"{time}, {limit}") <= WIDTH else [*wrapped(time, rest="  "), f"  {limit}"]
    return [*lines, f"  {speed}"] if speed else lines


def _bar(share: float, width: int = 18) -> str:
    filled = min(width, round(share * width))
    return "#" * filled + "." * (width - filled)


def _longest_wait(pipe: PipeTime, time_us: float) -> str:
    waits: defaultdict[str, float] = defaultdict(float)
    for stall in pipe.stalls:
        other = stall.set_on.removeprefix("its ").removeprefix("both ").replace("all vector", "vector")
        waits[other or label(stall.set_by)] += stall.us / time_us
    longest = max(waits, key=waits.__getitem__)
    return f"  {waits[longest]:3.0%} waits for {longest}" if waits[longest] >= 0.05 else ""


def _pipe_bars(result: Result, parts: Breakdown) -> Iterator[str]:
    names = pipe_names(parts)
    for name, each in zip(names, parts.pipes):
        pipe = Pipe[each.pipe.upper()]
        share = each.busy_us / result.time_us
        line = f"  {name:{max(8, *map(len, names))}} {_bar(share)} {share:4.0%} {micro(each.busy_us):>8} us"
        reported = result.cores_of(pipe)[0].kind == each.core
        if reported and not result.steps and result.pipe_us(pipe) > 1.01 * each.busy_us:
            line += f" ({micro(result.pipe_us(pipe))} in msprof)"
        if reported and (measured := (result.measured or {}).get(f"{each.pipe}_us")):
            line += f"  silicon {micro(measured)}"
        elif each.stalls and not line.endswith(")"):
            line += _longest_wait(each, result.time_us)
        yield line if len(line) <= WIDTH else line.replace("waits for", "for")


def _core_bars(times: list[float]) -> Iterator[str]:
    """Neighbours with one length of bar share a line, which gives the longest of their times."""
    yield "  load per core"
    for drawn, alike in groupby(range(len(times)), key=lambda core: _bar(times[core] / max(times))):
        cores = list(alike)
        span = f"{cores[0]}-{cores[-1]}" if len(cores) > 1 else str(cores[0])
        yield f"  {span:>8} {drawn} {micro(max(times[core] for core in cores)):>14} us"


def result_lines(result: Result, with_accuracy: bool = True) -> Iterator[str]:
    yield from headline_lines(result)
    if result.cycles and (codes := [each.code for each in result.findings if each.severity == "error"]):
        yield f"  FAILED   {counted(len(codes), 'error')} ({', '.join(dict.fromkeys(codes))}), listed at the end"
    if result.steps:
        yield from as_text([steps_table(result)]).splitlines()
    if (parts := result.breakdown) and result.cycles:
        yield from _pipe_bars(result, parts)
    for heading, text in facts(result).items():
        if with_accuracy or heading != "accuracy":
            yield from wrapped(text, f"  {heading:8} ")
    if parts and result.summary and result.summary.grouped and any(parts.load.core_us):
        yield from _core_bars(parts.load.core_us)
    if hot := as_text(hot_sections(result, HOT_LINES)):
        yield from hot.splitlines()
        yield from [""] if result.findings else []
    for finding in result.findings:
        first, *more = finding_line(finding).split("\n")
        yield from (*wrapped(first, rest="    "), *more)
