"""A Python kernel's inner loops make the same few calls over and over. Each is checked and built only once."""

from collections.abc import Callable
from enum import Enum
from functools import cache, wraps
from numbers import Number
from types import NoneType
from typing import Any, ParamSpec

from msgspec import Struct
from msgspec.structs import astuple

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Space
from ascend_sim.isa.fold import with_global_address
from ascend_sim.isa.instructions import Barrier, Mmad, Move, ScalarWork, Vector
from ascend_sim.isa.program import Node
from ascend_sim.lang.recorder import CoreRecorder, active
from ascend_sim.lang.tensors import LocalTensor, Tensor

MAX_CALLS = 50_000
"""A kernel with more distinct calls than this is not repeating them."""
_GM = Space.GM
_Parameters = ParamSpec("_Parameters")


def cached(function: Callable[_Parameters, None]) -> Callable[_Parameters, None]:
    """`function`, skipped when a line repeats a call that gave no flag and no finding.

    Its instructions must follow from its arguments (but not a tensor's length), the registers and the kind of core,
    and it must change nothing else but the registers. With a global tensor it is repeated at any address, if it gave
    one load or store.
    """

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> None:
        core, remote = active(), None
        key: tuple[object, ...] = function, core.line(), core.core.kind, core.registers, core.atomic
        values = arguments
        if keywords:
            key, values = (*key, *keywords), (*arguments, *keywords.values())
        for each in values:
            kind: Any = type(each)
            if kind is not LocalTensor and (key_of := _key_function(kind)):
                key += kind, key_of(each)
            elif each.space is not _GM:
                key += each.space, each.address, each.dtype, each.shares_bank
                if (origin := each.origin) and origin.end:
                    key += origin.end, origin.buffer in origin.free
            elif remote is None and not each.base:
                remote = each
                key += _GM, each.dtype, each.bypass_l2
            else:
                return function(*arguments, **keywords)
        try:
            known = core.launch.cached_calls.get(key)
        except TypeError:  # an argument that may change before the next call
            known, key = None, ()
        if known is None:
            start, reports = len(core.nodes), core.launch.reports
            function(*arguments, **keywords)
            if key and core.launch.reports == reports and _is_worth_keeping(core, core.nodes[start:], remote):
                core.launch.cached_calls[key] = core.nodes[start:], core.registers
            return
        nodes, core.registers = known
        if remote is None:
            core.nodes += nodes
        else:
            core.nodes.append(with_global_address(nodes[0], remote.address))

    return call


@cache
def _key_function(kind: type) -> Callable[[Any], object] | None:
    """What stands for an argument in a key; None for a tensor. Floats go by their text, since 0.0 equals -0.0.

    A struct that has a float or a list among its fields gives its own `cache_key`.
    """
    if issubclass(kind, Tensor):
        return None
    if issubclass(kind, Struct):
        return getattr(kind, "cache_key", astuple)
    if issubclass(kind, int):
        return int
    if kind is str:
        return str
    if issubclass(kind, Enum | DType | NoneType):
        return id
    if issubclass(kind, list | tuple):
        return lambda words: tuple(map(repr, words))
    return repr if issubclass(kind, Number) else lambda value: []  # no key, as it cannot be hashed


def _is_worth_keeping(core: CoreRecorder, nodes: list[Node], remote: Tensor | None) -> bool:
    """Whether any later call with the same key gives these instructions, and there is room for them."""
    # A pad register of 0.0 would match one of -0.0.
    if core.registers.pad_value == 0 or len(core.launch.cached_calls) >= MAX_CALLS:
        return False
    if remote is None:
        # Flags come with state, and so does an Mmad under the unit flag.
        stateless = (Move, Vector, Barrier) if core.unit_flags else (Move, Vector, Barrier, Mmad)
        return all(
            type(node) in stateless or (type(node) is ScalarWork and node.task == "block_step") for node in nodes
        )
    return len(nodes) == 1 and type(move := nodes[0]) is Move and with_global_address(move, remote.address) == move
