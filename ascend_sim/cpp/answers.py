"""Python's values as the words that sim::Reader takes."""

import struct
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from ascend_sim.cpp.arguments import enum_numbers, field_names
from ascend_sim.cpp.rows import Item, Tag
from ascend_sim.cpp.shared_memory import WINDOW_BYTES, WINDOWS
from ascend_sim.hardware.units import Space
from ascend_sim.inputs.schema import fold
from ascend_sim.lang.tensors import Tensor, TPosition

_POSITIONS = "GM A1 A2 B1 B2 C1 C2 CO1 CO2 VECIN VECOUT VECCALC VECCALC TSCM C2PIPE2GM C2PIPE2GM"
POSITIONS = [TPosition[each] for each in _POSITIONS.split()]
"""By their numbers in tensors.h."""
_WORD = (1 << 64) - 1


def _position(tensor: Tensor) -> int:
    position = tensor.origin.position if tensor.origin else None
    return POSITIONS.index(position or next(each for each in reversed(POSITIONS) if each.space is tensor.space))


def pointer_to(tensor: Tensor) -> int:
    window = 0 if tensor.space is Space.GM else _position(tensor)
    return WINDOWS + window * WINDOW_BYTES + tensor.address


def _blob(data: bytes, least: int = 0) -> list[int]:
    data = data.ljust(least, b"\0")
    return [0, len(data), *memoryview(data + bytes(-len(data) % 8)).cast("Q")]


def _field(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):
        return {fold(key): each for key, each in value.items()}.get(fold(name))
    if not hasattr(value, name):
        name = next((each for each in dir(value) if fold(each) == fold(name)), name)
    return getattr(value, name, None)


def words_of(blank: Item, value: Any, buffer_of: Callable[[Tensor], int] = lambda tensor: 0) -> list[int]:
    """`blank` is a value of the type that the child expects. None stands for zeros."""
    if type(blank) is float:
        return list(struct.unpack("Q", struct.pack("d", value or 0)))
    if type(blank) is bytes:  # a number is the address that the bytes already have in the child
        return [value] if type(value) is int and value else _blob(bytes(value or b""), len(blank))
    tag, parts = (blank[0], blank[1:]) if type(blank) is list else (None, [])
    if tag == Tag.TEXT:
        return _blob((value or "").encode(errors="surrogateescape") + b"\0")
    if tag == Tag.LIST:
        values = [*(() if value is None else value), *[None] * len(parts)]
        return [word for part, each in zip(parts, values) for word in words_of(part, each)]
    if tag == Tag.STRUCT:
        fields = zip(field_names(parts[0]), parts[1:])
        return [word for name, part in fields for word in words_of(part, _field(value, name), buffer_of)]
    if tag == Tag.LOCAL:
        if value is None:
            return [0] * 4
        return [_position(value), buffer_of(value), value.address & _WORD, value.size_bytes & _WORD]
    if tag == Tag.ENUM and isinstance(value, str | Enum):
        value = enum_numbers(parts[0])[value.name if isinstance(value, Enum) else value]
    if isinstance(value, Tensor):
        value = pointer_to(value) if value.address or value.space is not Space.GM else 0
    return [int(value or 0) & _WORD]
