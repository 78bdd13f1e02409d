"""A Python kernel's inner loops make the same few calls over and over. Each is checked and built only once."""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import wraps
from numbers import Number
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.fold import with_global_address
from ascend_sim.isa.instructions import Barrier, Move, Vector
from ascend_sim.lang.recorder import CoreRecorder, active
from ascend_sim.lang.tensors import Tensor

MOST_CALLS = 50_000
"""A kernel with more distinct calls than this is not repeating them."""
_GM = Space.GM


def cached(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, skipped when a line repeats a call that gave copies or vector instructions and nothing else.

    Those must follow from its arguments, the registers and the kind of core alone. A call with a global tensor is
    repeated at any address, if it gave one load or store.
    """

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        core, remote = active(), None
        key: list[object] = [function, core.line(), core.core.kind, core.registers, core.atomic, *keywords]
        for each in (*arguments, *keywords.values()) if keywords else arguments:
            if type(each) is int or each is None:
                key.append(each)
            elif not isinstance(each, Tensor):
                key.append(_value_key(each))
            elif each.space is not _GM:
                key += each.space, each.address, each.dtype, each.size_bytes, each.shares_bank, each.owner
                if origin := each.origin:
                    key += origin.end, origin.buffer in origin.free
            elif remote is None and not each.base:
                remote = each
                key += _GM, each.address % BLOCK_BYTES, each.dtype, each.bypass_l2
            else:
                return function(*arguments, **keywords)
        try:
            known = core.launch.cached_calls.get(whole := tuple(key))
        except TypeError:  # an argument that may change before the next call
            return function(*map(_frozen, arguments), **{name: _frozen(each) for name, each in keywords.items()})
        if known is None:
            return _first_call(core, whole, remote, lambda: function(*arguments, **keywords))
        if remote is None:
            core.nodes += known
        else:
            core.nodes.append(with_global_address(known[0], remote.address))  # type: ignore[arg-type]
        return None

    return call


def _frozen(value: Any) -> Any:
    """An array with no dimensions as its number, since an instruction has to be hashable."""
    return value.item() if getattr(value, "shape", None) == () else value


def _value_key(value: object) -> object:
    """Tells apart values that are equal but behave differently, such as 0.0 and -0.0. Unhashable if it cannot."""
    if isinstance(value, Struct):
        fields = astuple(value)
        return type(value), repr(fields) if float in map(type, fields) else fields
    if isinstance(value, (float, int, Enum, DType, Number)) or value is None:
        return type(value), value or repr(value)
    return tuple(map(_value_key, value)) if isinstance(value, list | tuple) else []


def _first_call(core: CoreRecorder, key: Hashable, remote: Tensor | None, call: Callable[[], Any]) -> Any:
    def effects() -> object:
        return launch.reports, core.registers, core.atomic, len(core.holders)

    launch, start = core.launch, len(core.nodes)
    before, result = effects(), call()
    nodes = core.nodes[start:]
    # A pad register of 0.0 would match one of -0.0.
    repeatable = result is None and effects() == before and core.registers.pad_value != 0
    repeatable &= all(type(node) in (Move, Vector, Barrier) for node in nodes)  # flags come with state
    if remote is not None:
        move = nodes[0] if len(nodes) == 1 else None
        repeatable &= type(move) is Move and with_global_address(move, remote.address) == move
    if repeatable and len(launch.cached_calls) < MOST_CALLS:
        launch.cached_calls[key] = nodes
    return result
