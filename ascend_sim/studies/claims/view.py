"""Verdicts on claims as a text table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import isnan

from ascend_sim.studies.claims.claim import Range
from ascend_sim.studies.claims.judging import ClaimCheck, ClaimStatus, Verdict
from ascend_sim.views.text import Section, TextTable, counted, printable, size, skipped_lines

_WORDS: dict[ClaimStatus, str] = {"error": "ERROR", "fails": "FAILS", "known_miss": "known miss", "holds": "holds"}
"""The worst first."""
_HEADER = ("claim", "chip", "ours", "silicon", "must be", "verdict")
_REASONS_SHOWN = 3


def _limits(limits: Range, show: Callable[[float], str]) -> str:
    if limits.min is not None and limits.max is not None:
        return f"{show(limits.min)} to {show(limits.max)}"
    return f">= {show(limits.min)}" if limits.min is not None else f"<= {show(limits.max or 0)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _span(values: Sequence[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(show, (min(values), max(values))))) if values else ""


def _broken(check: ClaimCheck) -> str:
    value = "undefined" if isnan(check.value) else _number(check.value)
    return f"{check.figure} is {value}, and must be {_limits(check.limits, _number)}"


def case_label(verdict: Verdict) -> str:
    return ", ".join(f"{key} {value}" for key, value in verdict.parameters.items())


def reasons(verdict: Verdict) -> list[str]:
    """Why it does not hold."""
    broken = [_broken(check) for check in verdict.checks if not check.holds]
    return [verdict.error] if verdict.error is not None else verdict.faults + broken


def _swept(verdicts: list[Verdict]) -> list[str]:
    values: dict[str, list[object]] = {}
    for verdict in verdicts:
        for key, value in verdict.parameters.items():
            values.setdefault(key, []).append(value)
    shown = {key: list(dict.fromkeys(map(str, each))) for key, each in values.items()}
    return [f"{key} {' '.join(each if len(each) < 4 else [each[0], '..', each[-1]])}" for key, each in shown.items()]


def _saved(verdicts: list[Verdict]) -> list[str]:
    """For a claim about traffic: what the variant spares global memory."""
    expect = verdicts[0].claim.expect
    if not (expect.transfers or expect.moved_bytes):
        return []
    copies, sizes = (
        [each.baseline.get(key, 0) - each.variant.get(key, 0) for each in verdicts if each.checks]
        for key in ("transfers.gm", "moved_bytes.gm")
    )
    if not copies or min(copies + sizes) < 0 or not max(copies):
        return []
    return [f"saves {_span(copies, _number)} GM transfers, {_span(sizes, size)}"]


def _details(verdicts: list[Verdict]) -> Iterator[str]:
    claim = verdicts[0].claim
    if facts := _swept(verdicts) + _saved(verdicts):
        yield "; ".join(facts)
    why: dict[str, str] = {}
    for verdict in verdicts:
        if verdict.status != "known_miss":
            for reason in reasons(verdict):
                why.setdefault(reason, f"{case_label(verdict)}: " if len(verdicts) > 1 else "")
    yield from [label + reason for reason, label in why.items()][:_REASONS_SHOWN]
    if len(why) > _REASONS_SHOWN:
        yield f"and {len(why) - _REASONS_SHOWN} more; --all shows every case"
    if claim.known_miss and any(verdict.status == "known_miss" for verdict in verdicts):
        yield claim.known_miss


def _row(verdicts: list[Verdict]) -> tuple[str, ...]:
    claim = verdicts[0].claim
    status = next(word for status, word in _WORDS.items() if any(each.status == status for each in verdicts))
    ours = _span([verdict.speedup for verdict in verdicts if verdict.speedup], "{:.2f}".format)
    return (
        claim.name,
        verdicts[0].chip.replace("Ascend", ""),
        ours and f"{ours}x",
        f"{claim.silicon.speedup:.2f}x" if claim.silicon else "",
        _limits(claim.speedup, "{:.2f}".format) if claim.speedup else "",
        status,
    )


def _summary(verdicts: Sequence[Verdict]) -> Iterator[str]:
    claims = [list(group) for _, group in groupby(verdicts, key=lambda each: (each.file, each.claim.name))]
    worst = [next(status for status in _WORDS if any(each.status == status for each in claim)) for claim in claims]
    for claim, status in zip(claims, worst):
        if status == "holds" and claim[0].claim.known_miss:
            yield f"{claim[0].claim.name} holds now; remove its known_miss, so that it is guarded"
    yield from skipped_lines(verdict.skipped for verdict in verdicts)
    counts = Counter(worst)
    refused = f", {counts['error']} could not run" if counts["error"] else ""
    yield (
        f"{counted(len(claims), 'claim')} in {counted(len(verdicts), 'case')}:"
        f" {counts['holds']} hold, {counts['known_miss']} known to miss, {counts['fails']} fail{refused}"
    )


def _by_claim_and_chip(verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    return [list(group) for _, group in groupby(verdicts, key=lambda each: (each.file, each.claim.name, each.chip))]


def claim_sections(verdicts: Sequence[Verdict]) -> list[Section]:
    """For a notebook, where a row's details fit beside it."""
    rows = [(*_row(group), "; ".join(_details(group))) for group in _by_claim_and_chip(verdicts)]
    return [TextTable((*_HEADER, "details"), rows), *map(printable, _summary(verdicts))]


def claim_lines(verdicts: Sequence[Verdict], every_case: bool = False) -> Iterator[str]:
    """A row for each claim and chip, or for each case. Figures are speed-ups of the variant over the baseline."""
    groups = [[verdict] for verdict in verdicts] if every_case else _by_claim_and_chip(verdicts)
    rows = [tuple(printable(cell) for cell in _row(group)) for group in groups]
    widths = [max(map(len, column)) for column in zip(_HEADER, *rows)]
    for row, group in zip([_HEADER, *rows], [[], *groups]):
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()
        if group:
            yield from (f"    {printable(line)}" for detail in _details(group) for line in detail.split("\n"))
    yield ""
    yield from map(printable, _summary(verdicts))
