"""`sim.check_claims`."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.inputs.schema import as_list
from ascend_sim.studies.claims.claim import read_claims
from ascend_sim.studies.claims.judging import Verdict, by_claim, judge, with_mended
from ascend_sim.studies.claims.view import claim_sections, reasons
from ascend_sim.studies.outcome import StudyOutcome
from ascend_sim.studies.pool import OnProgress, reported, unreported
from ascend_sim.views.text import Section


class ClaimVerdicts(StudyOutcome, list[Verdict]):
    """A list with a verdict for each case."""

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each case's parameters, `status`, `speedup`, both sides' times in microseconds, and `why` it fails."""
        return [
            {"name": each.claim.name, "chip": each.chip, "parameters": each.parameters, "status": each.status}
            | {key: each.as_dict().get(key) for key in ("speedup", "silicon_speedup")}
            | {f"{side}_us": getattr(each, side).get(each.claim.timed_by) for side in ("baseline", "variant")}
            | {"why": "; ".join(reasons(each))}
            for each in self
        ]

    def _sections(self) -> Iterable[Section]:
        return claim_sections(self)


def check_claims(
    *files: str | PathLike[str],
    chip: ChipSpec | None = None,
    only: Sequence[str] | str = (),
    exact: bool = False,
    on_progress: OnProgress = unreported,
) -> ClaimVerdicts:
    """A verdict for each chip and parameter value of the claims in `files`, or of the built-in ones.

    `chip` keeps the claims stated for it or for the chip it extends, and runs them on it. `only` keeps those whose
    name contains it. `exact` steps every run. A speed-up is the baseline's time over the variant's.
    """
    cases = read_claims([Path(file) for file in files], chip=chip, only=as_list(only))
    verdicts = list(reported((judge(case, exact) for case in cases), len(cases), on_progress))
    if chip is None:  # otherwise a known miss may be for a chip that did not run
        verdicts = [each for claim in by_claim(verdicts) for each in with_mended(claim)]
    return ClaimVerdicts(verdicts)
