"""Mappings to typed records: msgspec validates, after keys and names are matched as people type them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import inspect as types

from ascend_sim.errors import SimError, way_out
from ascend_sim.inputs.typos import slip_in

Converted = TypeVar("Converted")
Positive = Annotated[int, msgspec.Meta(ge=1, le=2**40)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**50)]
Rate = Annotated[float, msgspec.Meta(ge=1e-3, le=1e9)]
Cost = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_CALLED_ELSEWHERE = {
    "numkeyvalueheads": "kv_heads", "blocksize": "page_size", "hiddensize": "columns", "tokens": "rows",
    "to": "to_dtype", "transposea": "a.transposed", "transposeb": "b.transposed", "transa": "a.transposed",
    "transb": "b.transposed", "outdtype": "c.dtype", "cdtype": "c.dtype", "bdtype": "b.dtype", "tiling": "schedule",
    "soc": "chip", "socversion": "chip", "layer": "name",
}  # fmt: skip
"""Folded names that frameworks use for keys here, and that are too unlike them to be guessed."""
_SEPARATORS = re.compile(r"[\s_-]")


def fold(name: object) -> str:
    """The form in which names are compared: `baseM`, `base_m` and `Base-M` are one, in either width."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", str(name))).lower()


def lookup(mapping: Mapping[Any, Any], key: str, default: Any = None) -> Any:
    """`mapping[key]` in any spelling of the key, for a look before the mapping is converted."""
    return next((value for name, value in mapping.items() if fold(name) == fold(key)), default)


def overlay(base: Mapping[Any, Any], changes: Mapping[Any, Any]) -> dict[Any, Any]:
    """`base` with `changes` laid over it, nested mappings key by key, in any spelling of the keys."""
    merged = dict(base)
    spelled = {fold(key): key for key in base}
    for given, value in changes.items():
        key = spelled.pop(fold(given), given)
        below = merged.get(key)
        merged[key] = overlay(below, value) if isinstance(below, Mapping) and isinstance(value, Mapping) else value
    return merged


@cache
def _describe(kind: Any) -> types.Type:
    return types.type_info(kind)


def _way_to_name(value: object, names: Sequence[str], inside: Mapping[str, Any]) -> str:
    meant = _CALLED_ELSEWHERE.get(fold(value), "")
    if meant.partition(".")[0] in names:
        return f"did you mean {meant}?"
    outer, dot, inner = str(value)[:60].partition(".")
    if dot and outer in names:
        return f"in a file, nest it as {outer}: {{{inner}: ...}}"
    for outer, kind in inside.items():
        if inner := next((each for each in kind.__struct_fields__ if fold(each) == fold(value)), ""):
            return f"it belongs under {outer}, as {outer}.{inner}"
    return slip_in(value) or way_out(value, names)


def match_name(
    value: object, names: Sequence[str], where: str, what: str = "key", inside: Mapping[str, Any] | None = None
) -> str:
    """The one of `names` that `value` spells. `inside` has the struct under some of them, where a key may belong."""
    if value in names:
        return str(value)
    for name in names:
        if fold(name) == fold(value):
            return name
    raise SimError(f"{where}: unknown {what} {str(value)[:60]!r}; {_way_to_name(value, names, inside or {})}")


def _struct_in(kind: types.Type | None) -> types.StructType | None:
    options = kind.types if isinstance(kind, types.UnionType) else (kind,)
    return next((each for each in options if isinstance(each, types.StructType)), None)


def _tidy_struct(value: Mapping[Any, Any], kind: types.StructType, where: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in kind.fields}
    names = list(fields)
    tidy: dict[str, Any] = {}
    for key, item in value.items():
        if (name := key) not in fields:
            # `inner_keys` names the structs under fields that are converted later.
            inside = {name: inner.cls for name, field in fields.items() if (inner := _struct_in(field.type))}
            name = match_name(key, names, where, inside=getattr(kind.cls, "inner_keys", {}) | inside)
        if name in tidy:
            raise SimError(f"{where}: {name} is given twice, once as {key}; keep one")
        tidy[name] = _tidy(item, fields[name].type, f"{where}.{name}")
    # A key left blank reads as a key left out.
    return {name: item for name, item in tidy.items() if item is not None}


def without_numpy(value: Any) -> Any:
    """A NumPy scalar or array as plain values, and a type such as `np.float16` as its name."""
    if not hasattr(value, "tolist"):
        return value
    return value.__name__ if isinstance(value, type) else value.tolist()


def _tidy(value: Any, kind: types.Type, where: str) -> Any:
    value = without_numpy(value)
    match kind, value:
        case types.Metadata(), _:
            return _tidy(value, kind.type, where)
        case types.UnionType(), _:
            for option in kind.types:
                value = _tidy(value, option, where)
        case types.StructType(), Mapping():
            return _tidy_struct(value, kind, where)
        case types.DictType(), Mapping():
            return {
                _tidy(key, kind.key_type, where): _tidy(item, kind.value_type, f"{where}.{key}")
                for key, item in value.items()
                if item is not None
            }
        case types.ListType() | types.VarTupleType() | types.TupleType(), set() | frozenset():
            raise SimError(f"{where}: a set has no order; give a list")
        case types.ListType() | types.VarTupleType() | types.FrozenSetType(), list() | tuple() | set() | frozenset():
            return [_tidy(item, kind.item_type, where) for item in value]
        case types.LiteralType(), str() if isinstance(kind.values[0], str):
            return match_name(value, [str(name) for name in kind.values], where, "value")
        case types.StrType(), int() | float() if not isinstance(value, bool):
            return str(value)
    return value


def _way_to_value(value: Any, rule: str, kind: types.Type | None) -> str | None:
    expected = rule.partition(", got ")[0] if ", got " in rule else ""
    if slip := slip_in(value):
        return slip
    if isinstance(value, str) and re.match(r"Expected (int|float)", rule):
        return "write plain digits, with no leading zero, separator or unit"
    if expected == "Expected a mapping" and (struct := _struct_in(kind)):
        return f"its keys are {', '.join(field.encode_name for field in struct.fields)}"
    if expected == "Expected a mapping":
        return "write it as {key: value}"
    if expected == "Expected a list":
        return "write it in brackets, with commas"
    return "give one value" if expected and isinstance(value, list) else None


def _explain(error: msgspec.ValidationError, tidy: Any, kind: types.Type | None, where: str) -> str:
    rule, _, path = str(error).partition(" - at `$")
    path = path.rstrip("`")
    if missing := re.match(r"Object missing required field `(.*)`", rule):
        return f"{where}{path}: {missing[1]} is missing; add it"
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path.partition("[...]")[0]):
        tidy = tidy[key] if key else tidy[int(index)]
        fields = struct.fields if (struct := _struct_in(kind)) else ()
        kind = next((field.type for field in fields if field.encode_name == key), None)
    rule = rule.replace("`", "").replace(" | null", "").replace("object", "a mapping").replace("array", "a list")
    if way := _way_to_value(tidy, rule, kind):
        rule += f"; {way}"
    return f"{where}{path}: {repr(tidy)[:60]} is not allowed; {rule[0].lower()}{rule[1:].replace(' | ', ' or ')}"


def convert(value: Any, kind: type[Converted], where: str) -> Converted:
    """`value` as a `kind`. `where` starts the field's name in a refusal."""
    described = _describe(kind)  # type: ignore[arg-type]
    tidy = _tidy(value, described, where)
    try:
        return msgspec.convert(tidy, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SimError(_explain(error, tidy, described, where)) from None
    except UnicodeEncodeError as error:
        raise SimError(f"{where}: {error.object[:60]!r} is not valid text; type it again") from None


def as_list(given: Any) -> list[Any]:
    """One value or several, as a list. A tuple, a range and an array are several; None is none."""
    given = without_numpy(given)
    return list(given) if isinstance(given, list | tuple | range) else [] if given is None else [given]
