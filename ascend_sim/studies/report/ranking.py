"""What a page says first, and how its runs stand to each other. Only sound runs of one problem are ranked."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ascend_sim.importers.sources import Refused
from ascend_sim.isa.findings import errors_among
from ascend_sim.runner.result import Result
from ascend_sim.studies.compare.differences import difference
from ascend_sim.studies.compare.view import reasons, tie_rule, verdict
from ascend_sim.views.facts import headline
from ascend_sim.views.text import counted, printable

LONGEST_LABEL = 36
_SIZES = ("m", "n", "k", "batch", "groups", "q_len", "kv_len", "heads", "head_dim", "rows", "columns")


class NamedRun(NamedTuple):
    name: str
    """No other run of the page has it."""
    result: Result

    @property
    def headline(self) -> str:
        return printable(self.name) + headline(self.result).removeprefix(printable(self.result.name))


def go_by_number(runs: Sequence[NamedRun]) -> bool:
    """Whether a name is too long to label a point."""
    return any(len(run.name) > LONGEST_LABEL for run in runs)


def same_problem(one: Result, other: Result) -> bool:
    """Kernels and chains state no sizes, so they go by their multiply-adds, or else by their tensors."""
    if one.op and one.op == other.op and not one.steps:
        return all(getattr(one.scenario, key, None) == getattr(other.scenario, key, None) for key in _SIZES)
    if one.macs or other.macs:
        return one.macs.total() == other.macs.total()
    sizes = [sorted(tensor.size_bytes for tensor in each.traffic) for each in (one, other)]
    return one.op == other.op and sizes[0] == sizes[1]


def first_error(result: Result) -> str:
    """Of a run that failed."""
    if not (errors := errors_among(result.findings)):
        return "its output is wrong"
    first, *more = errors
    line = f":{first.line}" if first.line else ""
    at = f" at {Path(first.file).name}{line}" if first.file else ""
    return printable(first.code + at + (f", and {counted(len(more), 'more error')}" if more else ""))


def page_headline(runs: Sequence[NamedRun], refused: Sequence[Refused]) -> str:
    failed, total = [run for run in runs if run.result.failed], len(runs) + len(refused)
    if failed:
        among = f" ({len(failed) + len(refused)} of {total} runs failed)" if total > 1 else ""
        return f"Error in {printable(failed[0].name)}: {first_error(failed[0].result)}{among}"
    if refused:
        return f"{printable(refused[0].name)} was refused ({len(runs)} of {total} scenarios ran)"
    if total == 1:
        return runs[0].headline
    if not all(run.result.cycles and same_problem(runs[0].result, run.result) for run in runs):
        return f"{total} runs of different problems"
    return f"Fastest of {total}: {min(runs, key=lambda run: run.result.time_us).headline}"


def versus(before: NamedRun, after: NamedRun) -> dict[str, str]:
    """By heading: how the second stands to the first, and why."""
    for name, result in (before, after):
        if result.failed or not result.cycles:
            return {"verdict": f"not ranked: {printable(name)} {'failed' if result.failed else 'took no time'}"}
    moved = difference(before.result, after.result, (before.name, after.name))
    why = reasons(moved)
    if not ((before.result.scenario and after.result.scenario) or moved.changes):
        why["changed"] = "the kernel or its arguments, if anything"
    if not same_problem(before.result, after.result):
        return {"verdict": "not ranked: another problem", "changed": why["changed"]}
    return {"verdict": verdict(moved), **why, "ties": tie_rule([moved])}
