"""Tiling keys that stand for a kernel's template arguments, as ASCENDC_TPL_ARGS_DECL and ASCENDC_TPL_SEL declare them.

The first argument takes the lowest bits. A UINT is stored as its place among its declared values, the rest as they are.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ascend_sim.cpp.custom.graph_types import TYPES
from ascend_sim.cpp.custom.macros import KERNEL_TYPES, arguments_at, calls_of, number
from ascend_sim.errors import SimError

RANGES, LIST = 0, 1
MAX_VALUES = 1 << 16


class TemplateParameter(NamedTuple):
    kind: str
    name: str
    bits: int
    values: list[int]
    """Empty if it takes the dtype or format of one of the operator's parameters."""


class BuiltValues(NamedTuple):
    """One ASCENDC_TPL_ARGS_SEL: values that are built together."""

    values: dict[str, list[int]]
    kernel_type: str | None
    tiling_struct: str | None


class Instance(NamedTuple):
    arguments: list[str]
    kernel_type: str | None = None
    tiling_struct: str | None = None


class TemplateKeys:
    def __init__(self, text: str) -> None:
        self.parameters = [_parameter(each) for each in next(calls_of("ASCENDC_TPL_ARGS_DECL", text), [""])[1:]]
        self._selections = [_selection(each) for each in calls_of("ASCENDC_TPL_ARGS_SEL", text)]

    def encode(self, values: Sequence[int]) -> int:
        if not self.parameters:
            raise SimError("GET_TPL_TILING_KEY: the kernel has no ASCENDC_TPL_ARGS_DECL; include its header there too")
        key = shift = 0
        for parameter, value in zip(self.parameters, values):
            if parameter.kind == "UINT":
                if value not in parameter.values:
                    raise SimError(
                        f"GET_TPL_TILING_KEY: {parameter.name} = {value} is not declared;"
                        f" use one of {parameter.values[:20]}, or add it to ASCENDC_TPL_UINT_DECL"
                    )
                value = parameter.values.index(value)
            key |= value << shift
            shift += parameter.bits
        return key

    def instance(self, key: int) -> Instance:
        if not self.parameters:
            return Instance([])
        values, rest = {}, key
        for parameter in self.parameters:
            rest, value = divmod(rest, 1 << parameter.bits)
            if parameter.kind == "UINT":
                value = parameter.values[value] if value < len(parameter.values) else -1
            values[parameter.name] = value
        fitting = (
            each for each in self._selections if all(values.get(name) in own for name, own in each.values.items())
        )
        selection = next(fitting, None)
        if rest or -1 in values.values() or selection is None:
            meaning = (
                "" if rest or -1 in values.values() else f" ({', '.join(f'{k} = {v}' for k, v in values.items())})"
            )
            raise SimError(
                f"tiling key {key}{meaning} is in no ASCENDC_TPL_ARGS_SEL, so no kernel is built for it;"
                " add it there, or set another with GET_TPL_TILING_KEY"
            )
        arguments, kernel_type = [], selection.kernel_type
        for parameter in self.parameters:
            value = values[parameter.name]
            arguments.append(TYPES[value].cpp if parameter.kind == "DATATYPE" and value in TYPES else str(value))
            if parameter.kind == "KERNEL_TYPE":
                kernel_type = _kernel_type(value)
        return Instance(arguments, kernel_type, selection.tiling_struct)


def _split(call: str) -> tuple[str, str, list[str]]:
    """The macro's name, the kind in the middle of that, and its arguments."""
    macro = call.partition("(")[0].strip()
    return macro, macro.removeprefix("ASCENDC_TPL_").rpartition("_")[0], arguments_at(call, call.find("(") + 1)


def _values(macro: str, kind: str, words: Sequence[str]) -> list[int]:
    numbers = [
        number(word, macro) for word in words if not word.startswith(("ASCENDC_TPL_INPUT", "ASCENDC_TPL_OUTPUT"))
    ]
    if kind != "UINT":
        return numbers
    form, *rest = numbers or [LIST]
    if form == LIST or not rest:
        return rest
    ends = rest[1 : 1 + 2 * rest[0]]
    spans = [range(low, high + 1)[:MAX_VALUES] for low, high in zip(ends[::2], ends[1::2])]
    return [value for span in spans for value in span] + ([] if form == RANGES else rest[1 + len(ends) :])


def _parameter(call: str) -> TemplateParameter:
    macro, kind, words = _split(call)
    if len(words) < 2:
        raise SimError(f"ASCENDC_TPL_ARGS_DECL: {call:.60} declares no values; give a name, then its values")
    bits = number(words.pop(1), macro) if kind == "UINT" else 1 if kind == "BOOL" else 8
    return TemplateParameter(kind, words[0], bits, _values(macro, kind, words[1:]))


def _selection(calls: Sequence[str]) -> BuiltValues:
    values, kernel_type, tiling_struct = {}, None, None
    for macro, kind, words in map(_split, calls):
        if kind == "KERNEL_TYPE":
            kernel_type = _kernel_type(number(words[0], macro))
        elif kind == "TILING_STRUCT":
            tiling_struct = words[0]
        elif kind != "DETERMINISTIC" and (own := _values(macro, kind, words[1:])):
            values[words[0]] = own
    return BuiltValues(values, kernel_type, tiling_struct)


def _kernel_type(value: int) -> str | None:
    return f"KERNEL_TYPE_{KERNEL_TYPES[value]}" if value in KERNEL_TYPES else None
