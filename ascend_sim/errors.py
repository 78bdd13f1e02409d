"""How the simulator refuses."""

import difflib
from collections.abc import Iterable


class SimError(Exception):
    """Input the simulator refuses. The message names the field, the value, the rule and a way out."""


def way_out(given: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid one, or else the valid ones."""
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(str(given)[:60].lower(), by_lower, n=1, cutoff=0.6):
        return f"did you mean {by_lower[near[0]]}?"
    return "use one of " + ", ".join(by_lower.values())
