"""Advice for a scenario as arguments of `--set`.

The keys that differ are not enough: what a scenario leaves open is filled in afresh, and may come out otherwise.
"""

import json
import shlex
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import convert
from ascend_sim.operators.registry import resolved_schedule
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.compare.differences import Changes
from ascend_sim.studies.scenarios import library_start

_PREFIX = "schedule."


def _resolved(start: BaseScenario, kind: type[Any], keys: dict[str, Any]) -> dict[str, Any] | None:
    """The schedule that these keys lead to when they are laid over the one that `start` states."""
    try:
        if keys:
            stated = msgspec.to_builtins(start.schedule)
            stated = library_start(start, keys) if stated == "library" else {} if stated == "best" else stated
            start = replace(start, schedule=convert(stated | keys, kind, "schedule"))
        return None if start.schedule == "best" else resolved_schedule(start)
    except SimError:
        return None


def settings_between(before: BaseScenario, after: BaseScenario, changes: Changes) -> dict[str, Any]:
    """Few dotted keys that turn one scenario into the other. `changes` is all that differs once both are resolved."""
    start, kind, wanted = replace(after, schedule=before.schedule), type(after.schedule), resolved_schedule(after)
    changed = [key.removeprefix(_PREFIX) for key in changes if key.startswith(_PREFIX)]
    keys = {key: wanted.get(key) for key in changed}
    if _resolved(start, kind, keys) != wanted:
        keys |= wanted
        for key in [key for key in reversed(keys) if key not in changed]:
            if _resolved(start, kind, fewer := {name: keys[name] for name in keys if name != key}) == wanted:
                keys = fewer
    others = {key: new for key, (_, new) in changes.items() if not key.startswith(_PREFIX)}
    return others | {_PREFIX + key: value for key, value in keys.items()}


def set_arguments(settings: Mapping[str, Any]) -> list[str]:
    """Each as a shell takes it."""
    texts = (each if isinstance(each, str) else json.dumps(each, separators=(",", ":")) for each in settings.values())
    return [f"--set {shlex.quote(f'{key}={text}')}" for key, text in zip(settings, texts)]
