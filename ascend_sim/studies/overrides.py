"""Changing a scenario as it is written, by dotted keys such as `b.format` and `chip.dram_gbps`."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.schema import fold, lookup, match_name, overlay

_PERCENT = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*%")
_OFTEN_UNLISTED = re.compile(r"(add|sub|mul)(_16)?")
"""Cost classes that a stored sweep may scale, and that a chip file may leave to `default`."""
_SHORT_FORMS = {"chip": "extends", "a": "dtype", "b": "dtype", "c": "dtype", "bias": "dtype"}


def nested(path: Sequence[str], value: Any) -> Any:
    """`("b", "format")` and `NZ` as `{b: {format: NZ}}`."""
    return reduce(lambda inner, key: {key: inner}, reversed(path), value)


def _long_form(record: Mapping[Any, Any], other: Mapping[Any, Any]) -> dict[Any, Any]:
    """Short forms are spelled out only where they meet a mapping."""
    met = {name: inner for name, inner in _SHORT_FORMS.items() if isinstance(lookup(other, name), Mapping)}
    return {
        key: {met[fold(key)]: value} if fold(key) in met and type(value) in (str, int) else value
        for key, value in record.items()
    }


def _changed_steps(steps: Sequence[Any], changes: Mapping[Any, Any]) -> list[Any]:
    """A chain's step goes by its name, or by its number from 1."""
    changed, numbers = list(steps), [str(number + 1) for number in range(len(steps))]
    stated = (lookup(step, "name") if isinstance(step, Mapping) else None for step in steps)
    names = [str(name or number) for name, number in zip(stated, numbers)]
    for key, change in changes.items():
        place = numbers.index(key) if key in numbers else names.index(match_name(key, names, "steps", "step"))
        both = isinstance(change, Mapping) and isinstance(changed[place], Mapping)
        changed[place] = laid_over(changed[place], change) if both else change
    return changed


def laid_over(record: Mapping[Any, Any], changes: Mapping[Any, Any]) -> dict[Any, Any]:
    """`overlay`, but `a: float16` keeps its type under `a.format=NZ`, and `a=int8` keeps a's layout."""
    if isinstance(steps := lookup(record, "steps"), list) and isinstance(inner := lookup(changes, "steps"), Mapping):
        changes = overlay(changes, {"steps": _changed_steps(steps, inner)})
    return overlay(_long_form(record, changes), _long_form(changes, record))


def with_shares_of(chip: Chip, changes: Mapping[Any, Any]) -> dict[Any, Any]:
    """Changes to a chip, with each value such as `50%` made that share of the chip's own."""

    def resolved(value: Any, path: tuple[str, ...]) -> Any:
        if isinstance(value, Mapping):
            return {key: resolved(item, (*path, str(key))) for key, item in value.items()}
        if not (isinstance(value, str) and (percent := _PERCENT.fullmatch(value.strip()))):
            return value
        own: Any = msgspec.to_builtins(chip)
        for key in path:
            if not isinstance(own, Mapping):
                own = None
            elif fold(path[0]) == "vectorcyclesperrepeat" and (unlisted := _OFTEN_UNLISTED.fullmatch(key)):
                own = own.get(key, own.get(unlisted[1], own["default"]))
            else:
                own = lookup(own, key)
        if type(own) not in (int, float):
            raise SimError(
                f"chip.{'.'.join(path)}: a percentage needs a number in the chip file, and {chip.soc} has none there;"
                " check the key, or give the value itself"
            )
        share = own * float(percent[1]) / 100
        return round(share) if type(own) is int else share

    return dict(resolved(changes, ()))


def changed_chip(chip: Chip, changes: Mapping[Any, Any]) -> Chip:
    return load_chip(overlay(with_shares_of(chip, changes), {"extends": chip}))
