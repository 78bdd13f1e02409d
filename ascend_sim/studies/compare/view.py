"""Why one run differs from the one before it, in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from ascend_sim.studies.compare.differences import Changes, Difference
from ascend_sim.views.text import label, micro, printable, wrapped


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


def verdict(difference: Difference) -> str:
    text = gain(difference.speedup)
    if difference.verdict == "failed":
        return f"not ranked, as one of them failed ({text})"
    if difference.verdict == "tie":
        text = "a tie, the same time" if difference.speedup == 1 else f"a tie ({text})"
    return text + (f"; on silicon {gain(difference.measured_speedup)}" if difference.measured_speedup else "")


def _moves(moves: dict[str, float]) -> str:
    largest = max(map(abs, moves.values()), default=0.0)
    notable = [(limit, us) for limit, us in moves.items() if abs(us) >= max(0.005, 0.1 * largest)]
    return (
        ", ".join(f"{label(limit)} {'+' if us > 0 else ''}{micro(us)} us" for limit, us in notable[:4]) or "unchanged"
    )


def reasons(difference: Difference) -> dict[str, str]:
    old, new = difference.limits
    limit = f"; still limited by {new}" if old == new else f"; the limit moves from {old} to {new}"
    return {
        "changed": change_list(difference.changes),
        "busy": _moves(difference.pipes_us),
        "stalled": _moves(difference.stalled_us),
        "path": _moves(difference.critical_path_us) + limit,
    }


def tie_rule(differences: Sequence[Difference]) -> str:
    errors = [difference.tie_percent for difference in differences if difference.tie_percent is not None]
    if len(errors) < len(differences):
        return (
            "The model's error on gains has not been measured on every chip here, so a small difference may not hold."
        )
    return f"A difference under {max(errors):.1f}%, the model's median error on gains, is a tie."


def comparison_lines(differences: Sequence[Difference]) -> Iterator[str]:
    for difference in differences:
        yield f"{printable(difference.before)} -> {printable(difference.after)}: {verdict(difference)}"
        for heading, text in reasons(difference).items():
            yield from wrapped(text, f"  {heading:8} ")
        yield ""
    if differences:
        yield tie_rule(differences)


def leads(differences: Sequence[Difference]) -> bool:
    """Of two runs, the verdict is the answer. Of more, their table is."""
    return len(differences) == 1
