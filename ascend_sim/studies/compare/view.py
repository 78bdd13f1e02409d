"""Why one run differs from the one before it, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from ascend_sim.studies.compare.differences import Changes, Step
from ascend_sim.views.text import label, micro, printable


def _value(value: Any) -> str:
    value = list(value) if isinstance(value, tuple) else value
    text = "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    return text if len(text) <= 40 else text[:37] + "..."


def change_list(changes: Changes) -> str:
    said = (f"{key.removeprefix('schedule.')} {_value(old)} -> {_value(new)}" for key, (old, new) in changes.items())
    return printable(", ".join(said)) or "nothing"


def gain(speedup: float) -> str:
    factor = max(speedup, 1 / speedup)
    amount = f"{factor:.2f}x" if factor >= 1.5 else f"{factor - 1:.1%}"
    return f"{amount} {'faster' if speedup >= 1 else 'slower'}"


def verdict(step: Step) -> str:
    text = gain(step.speedup)
    if step.verdict == "tie":
        text = "a tie, the same time" if step.speedup == 1 else f"a tie ({text})"
    return text + (f"; on silicon {gain(step.measured_speedup)}" if step.measured_speedup else "")


def _moves(moves: dict[str, float]) -> str:
    largest = max(map(abs, moves.values()), default=0.0)
    notable = [(limit, us) for limit, us in moves.items() if abs(us) >= max(0.005, 0.1 * largest)]
    return ", ".join(f"{label(limit)} {'+' * (us > 0)}{micro(us)} us" for limit, us in notable[:4]) or "unchanged"


def reasons(step: Step) -> dict[str, str]:
    old, new = map(label, step.bounds)
    limit = f"; still limited by {new}" if old == new else f"; the limit moves from {old} to {new}"
    return {
        "changed": change_list(step.changes),
        "busy": _moves(step.pipes_us),
        "stalled": _moves(step.stalled_us),
        "path": _moves(step.critical_path_us) + limit,
    }


def tie_rule(steps: Sequence[Step]) -> str:
    errors = [step.tie_percent for step in steps if step.tie_percent is not None]
    if len(errors) < len(steps):
        return (
            "The model's error on gains has not been measured on every chip here, so a small difference may not hold."
        )
    return f"A difference under {max(errors):.1f}%, the model's median error on gains, is a tie."


def comparison_lines(steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        yield ""
        yield f"{printable(step.before)} -> {printable(step.after)}: {verdict(step)}"
        yield from (f"  {heading:8} {text}" for heading, text in reasons(step).items())
    yield ""
    yield tie_rule(steps)
