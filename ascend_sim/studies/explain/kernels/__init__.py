"""Advice for a hand-written kernel: its recorded instructions are changed as the source would be, and timed again.

An *edit* is one such change. A *piece* of advice is the edits that belong together, such as a second buffer for both
queues in L1. One fault often hides another, so each piece is timed both by itself and with all the others.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from math import inf

from ascend_sim.hardware.chip import DataPath
from ascend_sim.isa.findings import errors_among
from ascend_sim.isa.location import place
from ascend_sim.isa.program import Program
from ascend_sim.runner.breakdown import short_path, shown_lines
from ascend_sim.runner.result import Result
from ascend_sim.runner.run import collector_paused, launch
from ascend_sim.studies.compare.differences import gain_error_percent
from ascend_sim.studies.explain.kernels import buffers, copies, ordering, tiles
from ascend_sim.studies.explain.kernels.edits import KernelEdit, RecordedKernel, as_compiled
from ascend_sim.studies.explain.kernels.safety import SafeEdits
from ascend_sim.studies.explain.records import MIN_SPEEDUP, Advice, Doubling, Explanation, SourceChange, WhatIf
from ascend_sim.views.text import micro

MIN_BOUND = 1.1
"""A gain that is only a bound is not worth a remark below this."""
_Edits = tuple[KernelEdit, ...]


def _proposals(kernel: RecordedKernel, safe: SafeEdits) -> list[KernelEdit]:
    """In the order in which they are to be applied. Those that leave every flag and barrier in its place come last."""
    if errors_among(kernel.result.findings):
        kernel.remarks.append("Barriers, flags and buffers get no advice until the kernel's errors are mended.")
    else:
        buffers.second_buffers(kernel, safe)
        ordering.weaker_orderings(kernel, safe)
        buffers.bank_pads(kernel, safe)
    merged = dict(copies.merged_copies(kernel))
    longer = tiles.longer_copies(kernel, safe.program, set(merged))
    return [*safe.edits, *merged.values(), *longer, *copies.aligned_rows(kernel), *buffers.bank_strides(kernel)]


class _Timer:
    def __init__(self, result: Result, edits: list[KernelEdit]) -> None:
        self._result, self._order = result, edits
        self._programs: dict[_Edits, Program] = {(): result.program}
        self._timed: dict[_Edits, tuple[float, str]] = {(): (result.time_us, result.bound)}

    def _program(self, edits: _Edits) -> Program:
        if edits not in self._programs:
            self._programs[edits] = edits[-1].apply(self._program(edits[:-1]))
        return self._programs[edits]

    def run(self, program: Program) -> tuple[float, str]:
        """Microseconds and bound. A program that hangs takes for ever."""
        run = launch(program, self._result.hardware, "", exact=self._result.exact)
        return run.time_us or inf, run.bound

    def timed(self, chosen: Iterable[KernelEdit]) -> tuple[float, str]:
        if (edits := tuple(sorted(chosen, key=self._order.index))) not in self._timed:
            self._timed[edits] = self.run(as_compiled(self._program(edits), self._result.hardware))
        return self._timed[edits]

    def gain(self, edits: set[KernelEdit], given: set[KernelEdit]) -> float:
        return self.timed(given - edits)[0] / self.timed(given | edits)[0]


def _worth_making(groups: list[list[KernelEdit]], timer: _Timer, safe: SafeEdits) -> set[KernelEdit]:
    """Starts from all edits, and drops each that gains neither by itself nor with the rest."""
    kept = {each for group in groups if timer.timed(group)[0] < inf for each in group}
    for group in reversed(groups):
        for part in [group, *([each] for each in group if group[1:])]:
            own, some = kept & set(group), kept & set(part)
            if some and timer.gain(some, own) < MIN_SPEEDUP and not timer.gain(some, kept) >= MIN_SPEEDUP:
                kept -= some
    kept -= {each for group in groups if not safe.allows(kept & set(group)) for each in group}
    for group in reversed(groups):
        if not safe.allows(kept):
            kept -= set(group) & set(safe.edits)
    return kept


def _piece(result: Result, edits: list[KernelEdit], kept: set[KernelEdit], timer: _Timer) -> Advice:
    (time_us, bound), last = timer.timed(edits), timer.gain(set(edits), kept)
    speedup = result.time_us / time_us
    tie = 100 * (max(speedup, last) - 1) < (gain_error_percent(result) or 0.0)
    source = tuple(
        SourceChange(short_path(each.line.file), each.line.line, shown_lines(*each.callers), each.how, each.lines)
        for each in sorted(edits, key=lambda each: (each.line.file, each.line.line))
    )
    return Advice(edits[0].title, time_us, speedup, tie, bound, {}, source=source, speedup_last=last)


def _overlap(kernel: RecordedKernel, timer: _Timer) -> Iterator[WhatIf]:
    for title, program in ordering.without_waits(kernel):
        if (time_us := timer.run(program)[0]) < inf:
            yield WhatIf(title, time_us, kernel.result.time_us / time_us)


def _short_rows(kernel: RecordedKernel, kept: set[KernelEdit]) -> Iterator[str]:
    result, advised = kernel.result, {place(each.line) for each in kept}

    @cache
    def bound_us(path: DataPath) -> float:
        return launch(result.program, copies.with_free_rows(kernel.chip, path), "", exact=result.exact).time_us

    for where, how, path in copies.short_rows(kernel):
        if place(where) not in advised and result.time_us >= MIN_BOUND * bound_us(path):
            yield f"{how}. If rows cost no more than their bytes, the kernel would take {micro(bound_us(path))} us."


def explain_kernel(result: Result, doubling: list[Doubling]) -> Explanation:
    kernel, by_group = RecordedKernel(result), dict[Hashable, list[KernelEdit]]()
    with collector_paused():
        edits = _proposals(kernel, safe := SafeEdits(kernel))
        for edit in edits:
            by_group.setdefault(edit.group or edit, []).append(edit)
        timer, groups = _Timer(result, edits), list(by_group.values())
        kept = _worth_making(groups, timer, safe)
        pieces = [
            _piece(result, some, kept, timer) for group in groups if (some := [*filter(kept.__contains__, group)])
        ]
        overlap = tuple(_overlap(kernel, timer))
        kernel.remarks += _short_rows(kernel, kept)
    together_us, lines = timer.timed(kept)[0], dict[str, list[str]]()
    for group in (group for group in groups if kept.isdisjoint(group) and timer.timed(group)[0] < inf):
        lines.setdefault(group[0].title, []).extend(place(each.line) for each in group)
    return Explanation(
        advice=sorted(pieces, key=lambda each: -max(each.speedup, each.speedup_last or 0)),
        no_gain=[f"{title} ({', '.join(dict.fromkeys(places))})" for title, places in lines.items()],
        doubling=doubling,
        together=WhatIf("all of it", together_us, result.time_us / together_us) if pieces[1:] else None,
        overlap=overlap,
        remarks=tuple(kernel.remarks),
    )
