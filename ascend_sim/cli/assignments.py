"""Options of the form KEY=VALUE,VALUE."""

from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.inputs.files import parse_yaml


def value_lists(assignments: tuple[str, ...], option: str) -> dict[str, list[Any]]:
    """Values are read as YAML, so `true`, `0.5` and `[128,256,256]` mean what they do in a file."""
    lists: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, values = (part.strip() for part in assignment.partition("="))
        if not key or not values:
            raise SimError(f"{option}: {assignment[:60]!r} is not KEY=VALUES; write it as base_n=128,256")
        if key in lists:
            raise SimError(f"{option}: {key} is given twice; list its values once, with commas")
        lists[key] = parse_yaml(f"[{values}]", f"{option} {key}")[0]
    return lists
