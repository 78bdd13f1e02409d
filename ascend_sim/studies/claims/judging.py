"""Running both sides of a case, and judging it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from math import inf, isfinite, nan
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.claims.claim import Case, Claim, Expect, Range
from ascend_sim.studies.claims.kernel_sides import KernelSide, reference_output
from ascend_sim.studies.claims.sides import ClaimSide, SideRun, read_side, run_side

Returned = TypeVar("Returned")
ClaimStatus = Literal["holds", "fails", "known_miss", "error"]
_SIDES: tuple[Literal["baseline", "variant"], ...] = ("baseline", "variant")
_OUTPUT_FIGURES = {"output difference": "equal_outputs", "difference from the reference": "reference_output"}


class ClaimCheck(NamedTuple):
    figure: str
    value: float
    limits: Range

    @property
    def holds(self) -> bool:
        return self.value in self.limits

    @property
    def key(self) -> str:
        """As under `expect`."""
        return _OUTPUT_FIGURES.get(self.figure) or self.figure.removesuffix(" ratio")


class Verdict(Struct, frozen=True):
    """What became of one case."""

    claim: Claim
    file: Path
    chip: str
    parameters: dict[str, Any]
    baseline: dict[str, float] = {}
    variant: dict[str, float] = {}
    checks: list[ClaimCheck] = []
    faults: list[str] = []
    """Errors that the runs found, such as a race. Marking a known miss does not excuse them."""
    error: str | None = None
    """Why it could not be run."""
    skipped: float = 0.0
    """The largest share of a run that was extrapolated."""
    mended: list[str] = []
    """The checks that a known miss excuses, although they now hold in every case of the claim."""

    @property
    def speedup(self) -> float | None:
        key = self.claim.timed_by
        return self.baseline[key] / self.variant[key] if self.checks and self.baseline and self.variant[key] else None

    @property
    def status(self) -> ClaimStatus:
        if self.error is not None or self.faults:
            return "fails" if self.faults else "error"
        if self.mended or self.unexcused:
            return "fails"
        return "holds" if all(check.holds for check in self.checks) else "known_miss"

    @property
    def unexcused(self) -> list[ClaimCheck]:
        """The checks that do not hold, and that no known miss names."""
        excused = {key for keys in self.claim.excuses.values() for key in keys}
        return [check for check in self.checks if not check.holds and check.key not in excused]

    def as_dict(self) -> dict[str, Any]:
        """The verdict as `--json` prints it."""

        def number(value: float | None) -> float | None:
            return round(value, 6) if value is not None and isfinite(value) else None

        checks = [
            {"figure": figure, "value": number(value), "min": number(limits.min), "max": number(limits.max)}
            | {"holds": value in limits}
            for figure, value, limits in self.checks
        ]
        sides = {str(side): {key: number(value) for key, value in getattr(self, side).items()} for side in _SIDES}
        values: dict[str, Any] = {
            "name": self.claim.name,
            "chip": self.chip,
            "parameters": self.parameters,
            "status": self.status,
            "speedup": number(self.speedup),
            "silicon_speedup": self.claim.silicon and number(self.claim.silicon.speedup),
            "checks": checks,
            **sides,
            "faults": self.faults,
            "known_miss": "; ".join(self.claim.excuses) or None,
            "mended": self.mended or None,
            "source": self.claim.source or None,
            "error": self.error,
            "skipped": number(self.skipped),
        }
        return {key: value for key, value in values.items() if value is not None}


def _ratio(top: float, bottom: float) -> float:
    """Nothing over nothing lies in no range, so a claim about a path that neither side uses fails."""
    return top / bottom if bottom else inf if top else nan


def _checks(claim: Claim, baseline: SideRun, variant: SideRun, reference: Any) -> Iterator[ClaimCheck]:
    if claim.speedup:
        time = claim.timed_by
        yield ClaimCheck("speedup", _ratio(baseline.figures[time], variant.figures[time]), claim.speedup)
    for figure, bound in claim.expect.bounds().items():
        before, after = (side.figures.get(figure, 0) for side in (baseline, variant))
        if (limits := Range(bound.min, bound.max)) != Range():
            yield ClaimCheck(figure, after, limits)
        if (limits := Range(bound.min_ratio, bound.max_ratio)) != Range():
            yield ClaimCheck(f"{figure} ratio", _ratio(after, before), limits)
    for figure, key in _OUTPUT_FIGURES.items():
        if key in claim.expect.output_checks:
            from ascend_sim.studies.programs.outputs import output_error

            expected = baseline.output if key == "equal_outputs" else reference
            error, rounding = _under(key, output_error, expected, variant.output)
            tolerance = claim.expect.output_tolerance
            yield ClaimCheck(figure, error, Range(max=rounding if tolerance is None else tolerance))


def _reference(expect: Expect, variant: ClaimSide) -> Any:
    if expect.reference_output is None:
        return None
    if not isinstance(variant.work, KernelSide):
        raise SimError("a scenario makes its own inputs, so no file can hold its output; check it with `run --check`")
    return reference_output(expect.reference_output, variant.work, expect.output_dtype)


def _inputs(sides: list[ClaimSide]) -> Sequence[dict[str, Any] | None]:
    scenarios = [side.work for side in sides if isinstance(side.work, BaseScenario)]
    if len(scenarios) == 1:
        raise SimError("equal_outputs: a kernel makes its own inputs, so compare it with a kernel, not a scenario")
    from ascend_sim.studies.claims.equal_outputs import shared_inputs

    return shared_inputs(*scenarios) if scenarios else (None, None)


def _under(key: str, work: Callable[..., Returned], *arguments: Any) -> Returned:
    """Names the side in a refusal."""
    try:
        return work(*arguments)
    except SimError as error:
        raise SimError(f"{key}: {error}") from None


def judge(case: Case, exact: bool) -> Verdict:
    claim, expect, names = case.claim, case.claim.expect, case.claim.sides
    try:
        sides = [_under(name, read_side, case.side(name), case.chip, case.file.parent) for name in names]
        inputs = _inputs(sides) if expect.equal_outputs else (None, None)
        outcomes = [_under(name, run_side, side, expect, own, exact) for name, side, own in zip(names, sides, inputs)]
        faults = [
            f"{name}: {f'{each.file}:{each.line}: ' if each.file else ''}{each.code}: {each.message}"
            for name, outcome in zip(names, outcomes)
            for each in outcome.errors
        ]
        reference = None if faults else _under("reference_output", _reference, expect, sides[-1])
        checks = [] if faults else list(_checks(claim, outcomes[0], outcomes[-1], reference))
    except SimError as error:
        return Verdict(claim, case.file, case.chip.soc if case.chip else "", case.parameters, error=str(error))
    chip = " to ".join(dict.fromkeys(outcome.chip for outcome in outcomes))
    before, after = outcomes[0].figures if outcomes[1:] else {}, outcomes[-1].figures
    skipped = max(outcome.skipped for outcome in outcomes)
    return Verdict(claim, case.file, chip, case.parameters, before, after, checks, faults, skipped=skipped)


def by_claim(verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    return [list(group) for _, group in groupby(verdicts, key=lambda each: (each.file, each.claim.name))]


def with_mended(verdicts: list[Verdict]) -> list[Verdict]:
    """All the cases of one claim. An excuse that none of them needs would hide the next regression, so it fails."""
    if not all(each.checks for each in verdicts):
        return verdicts
    broken = {check.key for each in verdicts for check in each.checks if not check.holds}
    mended = [key for keys in verdicts[0].claim.excuses.values() if broken.isdisjoint(keys) for key in keys]
    return [replace(each, mended=mended) for each in verdicts]
