"""Chip files of format 1, read as format 2.

Format 1 had no names for what the 950 added. It took those features from `l0a_layout: nz`, and the library's
stream-K and its order for groups from `library.tail_split`. It priced GELU and SiLU as one instruction each.

Earlier files of both formats have `cold_start_cycles` and `mixed_launch_*`, which are now part of a kernel's start.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ascend_sim.hardware.chip import Feature
from ascend_sim.inputs.schema import fold, lookup, overlay

_GELU_STEPS = 8
OLD_START_UP = ("cold_start_cycles", "mixed_launch_us", "mixed_launch_per_core_us")
_NAMED_IN_FORMAT_2: tuple[Feature, ...] = (
    "bfloat16_vector", "load_2d_v2", "load_3d_narrow_transpose", "half_size_table_copies",
    "fixpipe_c310", "fixpipe_column_major", "fixpipe_scaled_floats", "mutex", "vector_in_order", "scalar_atomics",
)  # fmt: skip


def _newly_named(features: Any) -> list[Feature]:
    return [name for name in _NAMED_IN_FORMAT_2 if fold(name) in map(fold, features)]


def _features(own: Mapping[Any, Any], inherited: Mapping[Any, Any], old: bool) -> dict[str, Any]:
    parents, listed, layout = lookup(inherited, "features", []), lookup(own, "features"), lookup(own, "l0a_layout")
    if listed is not None and (not isinstance(listed, list | tuple | set | frozenset) or _newly_named(listed)):
        return {}
    if old and layout is not None:
        added = list(_NAMED_IN_FORMAT_2) if fold(layout) == "nz" else []
        listed = [name for name in parents if not _newly_named([name])] if listed is None else listed
        return {"features": [*listed, *added]}
    # A list of format 1 could not take these away.
    return {} if listed is None else {"features": [*listed, *_newly_named(parents)]}


def _library(own: Mapping[Any, Any]) -> dict[str, Any]:
    library = lookup(own, "library")
    if not isinstance(library, Mapping) or (tail_split := lookup(library, "tail_split")) is None:
        return {}
    splits = fold(tail_split) in ("true", "1")
    return {"library": overlay({"stream_k": splits, "grouped_order": not splits}, library)}


def _overflow_modes(own: Mapping[Any, Any], inherited: Mapping[Any, Any]) -> dict[str, Any]:
    """A whole file that names none has those of the built-in chip of its `arch`."""
    only_saturates = str(lookup(own, "arch")) in ("2002", "3002")
    unstated = not inherited and lookup(own, "overflow_modes") is None
    return {"overflow_modes": ["saturate"]} if only_saturates and unstated else {}


def _atomic_types(own: Mapping[Any, Any], inherited: Mapping[Any, Any]) -> dict[str, Any]:
    """In a whole file that names none, they follow from whether it has atomic max and min."""
    features = lookup(own, "features")
    if inherited or lookup(own, "atomic_types") is not None or not isinstance(features, list | tuple):
        return {}
    further = ["int8", "bfloat16", "int32"] if fold("atomic_max_min") in map(fold, features) else []
    return {"atomic_types": ["int16", "float16", "float32", *further]}


def _activations(own: Mapping[Any, Any]) -> dict[Any, Any]:
    """The cost of `gelu` is shared evenly among its steps, so that it takes as long as it did."""
    costs = lookup(own, "vector_cycles_per_repeat")
    if not isinstance(costs, Mapping):
        return dict(own)
    kept = {name: cost for name, cost in costs.items() if not re.fullmatch(r"(gelu|silu)(_(8|16|32|64))?", str(name))}
    changed = {key: kept if value is costs else value for key, value in own.items()}
    if not isinstance(gelu := costs.get("gelu_32", costs.get("gelu")), int | float):
        return changed
    steps = dict.fromkeys(("default", "exp", "div"), gelu / _GELU_STEPS)
    return overlay({"register_cycles_per_repeat": steps}, changed)


def _without_retired(own: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """No chip turned out to have this feature, and a stored file may still name it."""
    if not isinstance(listed := lookup(own, "features"), list):
        return own
    kept = [name for name in listed if name != "load_2d_ignores_dst_gap"]
    return {key: kept if value is listed else value for key, value in own.items()}


def _start_up(own: Mapping[Any, Any], inherited: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """A cold launch on all cores takes as long as it did."""
    old = {key: value for key in OLD_START_UP if isinstance(value := lookup(own, key), int | float) and value >= 0}
    if not old:
        return own
    whole = overlay(inherited, {key: value for key, value in own.items() if value is not None})
    new: dict[str, Any] = {}
    with suppress(TypeError, ValueError, AttributeError):  # what is malformed is refused later
        if (cold := old.get("cold_start_cycles")) is not None:
            start = float(lookup(lookup(whole, "scalar_cycles"), "kernel_start")) + cold
            added = {} if inherited else {"library_start": 0, "block_init": 0}
            new["scalar_cycles"] = {"kernel_start": start, "next_block": start} | added
        if old.keys() - {"cold_start_cycles"}:
            each, cores = old.get("mixed_launch_per_core_us", 0), int(lookup(whole, "cube_cores"))
            microseconds = old.get("mixed_launch_us", 0) + cores * each
            new["mixed_start_cycles"] = round(microseconds * float(lookup(whole, "clock_mhz")))
    return overlay({key: value for key, value in own.items() if fold(key) not in map(fold, old)}, new)


def upgraded(own: Mapping[Any, Any], inherited: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """The keys of one file or mapping in format 2. `inherited` are those of the chip that it extends, if any.

    Changes to another chip that state no format are read as format 2, but for their features and activations.
    What is malformed is passed on, to be refused with the rest.
    """
    own, version = _start_up(_without_retired(own), inherited), lookup(own, "format")
    if str(version) not in ("None", "1"):
        return own
    old = version is not None or not inherited
    own = overlay(own, _overflow_modes(own, inherited) | _atomic_types(own, inherited))
    return overlay(_activations(own), {"format": 2} | _features(own, inherited, old) | (_library(own) if old else {}))
