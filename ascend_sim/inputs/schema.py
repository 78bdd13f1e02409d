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
    "to": "to_dtype", "transposea": "a.transposed", "transposeb": "b.transposed",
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


def match_name(value: object, names: Sequence[str], where: str, what: str = "key") -> str:
    """The one of `names` that `value` spells."""
    if value in names:
        return str(value)
    for name in names:
        if fold(name) == fold(value):
            return name
    meant = _CALLED_ELSEWHERE.get(fold(value), "")
    hint = f"did you mean {meant}?" if meant.partition(".")[0] in names else slip_in(value) or way_out(value, names)
    raise SimError(f"{where}: unknown {what} {str(value)[:60]!r}; {hint}")


def _tidy_struct(value: Mapping[Any, Any], kind: types.StructType, where: str) -> dict[str, Any]:
    fields = {field.encode_name: field for field in kind.fields}
    names = list(fields)
    tidy: dict[str, Any] = {}
    for key, item in value.items():
        name = match_name(key, names, where)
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


def _explain(error: msgspec.ValidationError, tidy: Any, where: str) -> str:
    rule, _, path = str(error).partition(" - at `$")
    path = path.rstrip("`")
    if missing := re.match(r"Object missing required field `(.*)`", rule):
        return f"{where}{path}: {missing[1]} is missing; add it"
    for key, index in re.findall(r"\.(\w+)|\[(\d+)\]", path.partition("[...]")[0]):
        tidy = tidy[key] if key else tidy[int(index)]
    rule = rule.replace("`", "").replace(" | null", "").replace("object", "a mapping").replace("array", "a list")
    if slip := slip_in(tidy):
        rule += f"; {slip}"
    elif isinstance(tidy, str) and re.match(r"Expected (int|float)", rule):
        rule += "; write plain digits, with no leading zero, separator or unit"
    return f"{where}{path}: {repr(tidy)[:60]} is not allowed; {rule[0].lower()}{rule[1:]}"


def convert(value: Any, kind: type[Converted], where: str) -> Converted:
    """`value` as a `kind`. `where` starts the field's name in a refusal."""
    tidy = _tidy(value, _describe(kind), where)  # type: ignore[arg-type]
    try:
        return msgspec.convert(tidy, kind, strict=False)
    except msgspec.ValidationError as error:
        raise SimError(_explain(error, tidy, where)) from None
    except UnicodeEncodeError as error:
        raise SimError(f"{where}: {error.object[:60]!r} is not valid text; type it again") from None


def as_list(given: Any) -> list[Any]:
    """One value or several, as a list. A tuple, a range and an array are several; None is none."""
    given = without_numpy(given)
    return list(given) if isinstance(given, list | tuple | range) else [] if given is None else [given]
