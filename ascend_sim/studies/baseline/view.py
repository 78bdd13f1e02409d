"""A run against its baseline, as lines of text."""

from collections.abc import Iterator, Sequence

from ascend_sim.studies.baseline.stored import Drift
from ascend_sim.views.text import label, printable, wrapped

_DETAILS_SHOWN = 4


def _headline(drift: Drift) -> str:
    match drift.status:
        case "missing":
            return "in the baseline, but not in this run; run it, or save the baseline again"
        case "new":
            return f"{drift.now_us:.2f} us; not in the baseline"
        case "stopped":
            return f"{drift.before_us:.2f} us before, and now it does not run cleanly"
    assert drift.before_us and drift.now_us
    pipe = f"; {label(drift.pipe[0].removesuffix('_us'))} busy {drift.pipe[1]:+.2f} us" if drift.pipe else ""
    return f"{drift.before_us:.2f} -> {drift.now_us:.2f} us ({drift.now_us / drift.before_us - 1:+z.1%}){pipe}"


def baseline_lines(drifts: Sequence[Drift], tolerance_percent: float) -> Iterator[str]:
    """Every result that moved, with what changed under it, then the verdict."""
    for drift in drifts:
        if drift.status == "same":
            continue
        status = drift.status.upper() if drift.failed else drift.status
        yield from wrapped(f"{printable(drift.name)}: {_headline(drift)}", f"{status:8}")
        for cause, details in drift.changed.items():
            more = f", and {len(details) - _DETAILS_SHOWN} more" if len(details) > _DETAILS_SHOWN else ""
            yield f"{'':8}{cause} changed: {printable(', '.join(details[:_DETAILS_SHOWN]))}{more}"
    failed = sum(drift.failed for drift in drifts)
    compared = sum(drift.status != "new" for drift in drifts)
    verdict = (
        f"FAILED: {failed} of {compared} slower or missing" if failed else f"passed: {compared} compared, none slower"
    )
    yield f"baseline {verdict} (tolerance {tolerance_percent:g}%)"
