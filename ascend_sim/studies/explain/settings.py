"""Advice for a scenario as arguments of `--set`.

The keys that differ are not enough: what a scenario leaves open is filled in afresh, and may come out otherwise.
"""

import json
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import convert
from ascend_sim.operators.registry import resolved_schedule
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.compare.differences import Changes
from ascend_sim.studies.scenarios import library_start, with_sizes_open

_PREFIX = "schedule."


def _schedules(start: BaseScenario, kind: type[Any], keys: dict[str, Any], whole: bool) -> Iterator[Any]:
    """What `--set` may make of these keys and the schedule that `start` states.

    One that is `whole` may have been filled in from `best`, or from the library's pick by an earlier `--set`.
    """
    stated = msgspec.to_builtins(start.schedule)
    if not keys:
        yield start.schedule
    if keys or whole:
        bases = [library_start(start, keys) if stated == "library" else {} if stated == "best" else stated]
        bases += [{}, with_sizes_open(stated, keys)] if whole else []
        yield from (convert(base | keys, kind, "schedule") for base in bases)


def settings_between(before: BaseScenario, after: BaseScenario, changes: Changes) -> dict[str, Any]:
    """Few dotted keys that turn one scenario into the other. `changes` is all that differs once both are resolved."""
    start, wanted = replace(after, schedule=before.schedule), resolved_schedule(after)
    stated = msgspec.to_builtins(before.schedule)
    filled = (key for key, value in resolved_schedule(before).items() if value is not None)
    whole = isinstance(stated, dict) and all(key in stated for key in filled)

    def enough(keys: dict[str, Any]) -> bool:
        schedules = _schedules(start, type(after.schedule), keys, whole)
        try:
            return all(
                each != "best" and resolved_schedule(replace(start, schedule=each)) == wanted for each in schedules
            )
        except SimError:
            return False

    changed = [key.removeprefix(_PREFIX) for key in changes if key.startswith(_PREFIX)]
    keys = {key: wanted.get(key) for key in changed}
    if not enough(keys):
        keys |= wanted
        for key in [key for key in reversed(keys) if key not in changed]:
            if enough(fewer := {name: keys[name] for name in keys if name != key}):
                keys = fewer
    others = {key: new for key, (_, new) in changes.items() if not key.startswith(_PREFIX)}
    return others | {_PREFIX + key: value for key, value in keys.items()}


def set_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Each as a shell takes it."""
    texts = (each if isinstance(each, str) else json.dumps(each, separators=(",", ":")) for each in settings.values())
    return [f"--set {shlex.quote(f'{key}={text}')}" for key, text in zip(settings, texts)]
