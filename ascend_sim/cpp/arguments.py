"""A row's items as the arguments of a Python call."""

import inspect
import re
from collections.abc import Callable, Iterator
from enum import EnumType
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, NoReturn, Protocol

from ascend_sim.cpp.calls import named
from ascend_sim.cpp.rows import Item, Row, Tag, tagged
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import DType, dtype_named
from ascend_sim.inputs.schema import fold
from ascend_sim.lang.tensors import Tensor

Place = tuple[int, int]
"""A base of the body being recorded, or 0, and a global address that counts from it."""
dtype_of = cache(dtype_named)


class Unsupported(SimError):
    """A call, or a value of one of its arguments, that has no model here."""


class Caller(Protocol):
    """Whoever made the call: the host program, or a block."""

    def global_tensor(self, dtype: DType, allocation: int, bypass_l2: bool, place: Place) -> Tensor: ...
    def local_tensor(self, dtype: DType, position: int, buffer: int, address: int, size_bytes: int) -> Tensor: ...
    def object(self, handle: int) -> Any: ...
    def function(self, item: Item) -> Any: ...


_Maker = Callable[[Caller, Iterator[Place]], Any]
_VARYING = (Tag.LOCAL, Tag.GLOBAL, Tag.OBJECT, Tag.FUNCTION)


def arguments_of(row: Row, caller: Caller, places: Iterator[Place]) -> tuple[list[Any], dict[str, Any]]:
    """`places` gives the row's global addresses."""
    if row.makers is None:
        items = row.arguments[1:] if row.name == "=" else row.arguments
        keywords = [each for each in items if type(each) is list and each[0] == Tag.NAMED]
        row.makers = (
            [_maker(each, not row.alone) for each in items if each not in keywords],
            [(name, _maker(each, not row.alone)) for _, name, each in keywords],
        )
    for _ in range(row.in_reply):
        next(places)
    plain, keywords = row.makers
    return [each(caller, places) for each in plain], {name: each(caller, places) for name, each in keywords}


def _function(item: Item, addresses: int, caller: Caller, places: Iterator[Place]) -> Any:
    """The blanks of its parameters come with so many `addresses`, which mean nothing."""
    for _ in range(addresses):
        next(places)
    return caller.function(item)


def _maker(item: Item, shared: bool) -> _Maker:
    """With `shared`, a struct of plain values is made only once. An object may keep and change those that it gets."""
    if type(item) is not list:
        return lambda caller, places: item
    tag, *parts = item
    if tag == Tag.GLOBAL and parts:
        dtype, (allocation, bypass_l2) = dtype_of(parts[0]), parts[1:]
        return lambda caller, places: caller.global_tensor(dtype, allocation, bypass_l2, next(places))
    if tag == Tag.LOCAL:
        dtype, place = dtype_of(parts[0]), parts[1:]
        return lambda caller, places: caller.local_tensor(dtype, *place)
    if tag == Tag.OBJECT:
        return lambda caller, places: caller.object(parts[0])
    if tag == Tag.FUNCTION:
        return partial(_function, item, len(list(tagged(parts, Tag.GLOBAL))))
    if tag in (Tag.LIST, Tag.STRUCT):
        whole, inner = (list, parts) if tag == Tag.LIST else (_struct_maker(parts[0]), parts[1:])
        makers = [_maker(each, shared) for each in inner]
        if not shared or any(any(tagged(inner, each)) for each in _VARYING):
            return lambda caller, places: whole([each(caller, places) for each in makers])
        value: Any = whole([each(None, None) for each in makers])  # type: ignore[arg-type]
    elif tag == Tag.ENUM:
        value = _member(*parts)
    else:
        value = dtype_of(parts[0]) if tag == Tag.TYPE else parts[0].decode(errors="replace")
    return lambda caller, places: value


@cache
def enum_numbers(declaration: str) -> dict[str, int]:
    """From the text of a SIM_ENUM: its name, then its members."""
    numbers: dict[str, int] = {}
    number = -1
    for member in filter(str.strip, declaration.split(",")[1:]):
        name, _, value = map(str.strip, member.partition("="))
        number = numbers[name] = numbers[value] if value in numbers else int(value, 0) if value else number + 1
    return numbers


def _member(declaration: str, number: int) -> Any:
    name = declaration.partition(",")[0]
    names = [member for member, each in enum_numbers(declaration).items() if each == number]
    if not names:
        raise SimError(f"{number} is no member of {name}; was the value set?")
    if not isinstance(kind := named(name), EnumType):
        return names[0]
    for each in names:
        if each in kind.__members__:
            return kind[each]
    unsupported(f"{name}::{names[0]}")


def unsupported(what: str) -> NoReturn:
    raise Unsupported(f"{what} is not simulated; the manual lists what is")


def field_names(declaration: str) -> list[str]:
    """From the text of a SIM_FIELDS, as Python spells them."""
    names = [each.strip() for each in declaration.split(",")[1:]]
    return [re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", each).lower() for each in names]


@cache
def _struct_maker(declaration: str) -> Callable[[list[Any]], Any]:
    name, fields = declaration.partition(",")[0], field_names(declaration)
    kind = named(name) or SimpleNamespace
    parameters = {} if kind is SimpleNamespace else inspect.signature(kind).parameters
    takes_any = not parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    known = {fold(each): each for each in parameters}
    keywords = [known.get(fold(each), each if takes_any else None) for each in fields]

    def make(values: list[Any]) -> Any:
        for field, keyword, value in zip(fields, keywords, values):
            if value and not keyword:
                unsupported(f"{name} with {field} = {value}")
        return kind(**{keyword: value for keyword, value in zip(keywords, values) if keyword})

    return make
