"""Verdicts on claims as a text table, and as the JUnit XML that CI servers show."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import isnan
from pathlib import Path
from xml.etree import ElementTree

from ascend_sim.inputs.files import whole_file
from ascend_sim.studies.claims.claim import Range
from ascend_sim.studies.claims.judging import ClaimCheck, ClaimStatus, Verdict, by_claim
from ascend_sim.views.text import Section, TextTable, counted, printable, size, skipped_lines

_WORDS: dict[ClaimStatus, str] = {"error": "ERROR", "fails": "FAILS", "known_miss": "known miss", "holds": "holds"}
"""The worst first."""
_HEADER = ("claim", "chip", "ours", "silicon", "must be", "verdict")
_REASONS_SHOWN = 3
_TAGS = {"fails": ("failure", "failures"), "error": ("error", "errors"), "known_miss": ("skipped", "skipped")}


def _limits(limits: Range, show: Callable[[float], str]) -> str:
    if limits.min is not None and limits.max is not None:
        return f"{show(limits.min)} to {show(limits.max)}"
    return f">= {show(limits.min)}" if limits.min is not None else f"<= {show(limits.max or 0)}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _span(values: Sequence[float], show: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(show, (min(values), max(values))))) if values else ""


def _telling_apart(values: Sequence[float], limits: Range, show: Callable[[float], str]) -> Callable[[float], str]:
    """`show`, or more digits if a value past a limit would read as the limit itself."""
    ends = {show(end) for end in (limits.min, limits.max) if end is not None}
    return "{:.7g}".format if any(value not in limits and show(value) in ends for value in values) else show


def _broken(check: ClaimCheck) -> str:
    show = _telling_apart([check.value], check.limits, _number)
    value = "undefined" if isnan(check.value) else show(check.value)
    return f"{check.figure} is {value}, and must be {_limits(check.limits, show)}"


def case_label(verdict: Verdict) -> str:
    return ", ".join(f"{key} {value}" for key, value in verdict.parameters.items())


def reasons(verdict: Verdict) -> list[str]:
    """Why it does not hold."""
    missed = [check for check in verdict.checks if not check.holds]
    broken = map(_broken, missed if verdict.status == "known_miss" else verdict.unexcused)
    mended = [f"{key} holds now; remove its known_miss, so that it is guarded" for key in verdict.mended]
    return [verdict.error] if verdict.error is not None else [*verdict.faults, *broken, *mended]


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
        [each.baseline.get(key, 0) - each.variant.get(key, 0) for each in verdicts if each.checks and each.baseline]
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
    if any(verdict.status == "known_miss" for verdict in verdicts):
        yield from claim.excuses


def _worst(verdicts: list[Verdict]) -> ClaimStatus:
    return min((each.status for each in verdicts), key=list(_WORDS).index)


def _row(verdicts: list[Verdict]) -> tuple[str, ...]:
    claim = verdicts[0].claim
    speedups = [verdict.speedup for verdict in verdicts if verdict.speedup]
    ours = _span(speedups, _telling_apart(speedups, claim.speedup or Range(), "{:.2f}".format))
    ours, must_be = ours and f"{ours}x", _limits(claim.speedup, "{:.2f}".format) if claim.speedup else ""
    if "baseline" not in claim.sides:
        ours = _span([each.variant[claim.timed_by] for each in verdicts if each.checks], "{:.2f}".format)
        budget = getattr(claim.expect, claim.timed_by)
        ours, must_be = ours and f"{ours} us", f"{_limits(budget, _number)} us" if budget else ""
    return (
        claim.name,
        verdicts[0].chip.replace("Ascend", ""),
        ours,
        f"{claim.silicon.speedup:.2f}x" if claim.silicon else "",
        must_be,
        _WORDS[_worst(verdicts)],
    )


def _summary(verdicts: Sequence[Verdict], every_case: bool = False) -> Iterator[str]:
    claims = by_claim(verdicts)
    counts = Counter(map(_worst, claims))
    refused = f", {counts['error']} could not run" if counts["error"] else ""
    yield (
        f"{counted(len(claims), 'claim')} in {counted(len(verdicts), 'case')}:"
        f" {counts['holds']} hold, {counts['known_miss']} known to miss, {counts['fails']} fail{refused}"
    )
    if every_case and len(verdicts) > len(claims):
        holding = sum(each.status == "holds" for each in verdicts)
        yield f"{holding} of the {len(verdicts)} cases hold, and a claim holds only if all of its own do."
    yield from skipped_lines(verdict.skipped for verdict in verdicts)


def _by_claim_and_chip(verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    return [list(group) for _, group in groupby(verdicts, key=lambda each: (each.file, each.claim.name, each.chip))]


def claim_sections(verdicts: Sequence[Verdict], every_case: bool = False) -> list[Section]:
    """A row for each claim and chip, or for each case. Figures are speed-ups of the variant over the baseline."""
    groups = [[verdict] for verdict in verdicts] if every_case else _by_claim_and_chip(verdicts)
    rows = [(*_row(group), "".join(f"{printable(each)}\n" for each in _details(group))) for group in groups]
    return [*map(printable, _summary(verdicts, every_case)), "", TextTable((*_HEADER, "details"), rows, remarks=True)]


def write_junit(verdicts: Sequence[Verdict], path: Path) -> None:
    """A test case per verdict. A known miss counts as skipped."""
    counts = {total: str(sum(each.status == status for each in verdicts)) for status, (_, total) in _TAGS.items()}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", counts, name="ascend-sim claims", tests=str(len(verdicts)))
    for verdict in verdicts:
        label = ", ".join(filter(None, (verdict.chip, case_label(verdict))))
        names = {"classname": verdict.file.stem, "name": f"{verdict.claim.name} [{label}]"}
        case = ElementTree.SubElement(suite, "testcase", {key: printable(name) for key, name in names.items()})
        if verdict.status in _TAGS:
            excuse = list(verdict.claim.excuses) if verdict.status == "known_miss" else []
            message = printable("; ".join(excuse + reasons(verdict)))
            ElementTree.SubElement(case, _TAGS[verdict.status][0], message=message).text = message
        if verdict.speedup:
            ElementTree.SubElement(case, "system-out").text = f"speed-up {verdict.speedup:.3f}"
    ElementTree.indent(root)
    with whole_file(path) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)
