"""How far to trust a time: the chip's measured error on runs of the same kind and length."""

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip, ErrorFigures, RunKind

SHORT_US = 30
"""Below this, fixed costs and what L2 happens to hold decide much of a run's time."""
KIND_NAMES: dict[RunKind, str] = {
    "known_tilings": "known tilings",
    "library": "library matmuls",
    "library_v2": "MatMulV2's shapes",
    "weight_only": "weight-only matmuls",
    "attention": "attention",
    "row_operators": "row operators",
    "kernels": "hand-written kernels",
    "model_steps": "whole model steps",
    "gain": "gains between tilings",
}


def _changed_since_measured(chip: Chip) -> bool:
    """It differs from the built-in chip of its name, yet carries that one's error."""
    try:
        built_in = load_chip(chip.soc)
    except SimError:
        return False
    return chip != built_in and chip.accuracy == built_in.accuracy


def error_figures(chip: Chip, kind: RunKind, time_us: float) -> ErrorFigures | None:
    """Those of runs as short or as long as this one, or else those of the whole kind."""
    whole = chip.accuracy.get(kind)
    return whole and ((whole.short if time_us < SHORT_US else whole.long) or whole)


def stated_error(chip: Chip, kind: RunKind | None, time_us: float) -> str:
    what = KIND_NAMES[kind] if kind else "this operator"
    if kind is None or (error := error_figures(chip, kind, time_us)) is None:
        return f"uncalibrated: no error has been measured for {what} on {chip.family}"
    if error is not chip.accuracy[kind]:
        what += f" {'under' if time_us < SHORT_US else 'over'} {SHORT_US} us"
    text = f"median error {error.median_percent:.1f}%, p90 {error.p90_percent:.1f}%"
    text += f" on {error.runs} silicon runs of {what} ({chip.family})"
    return f"{text}; measured before this chip's parameters were changed" if _changed_since_measured(chip) else text
