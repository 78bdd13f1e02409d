"""A scenario and its inputs, gathered from the arrays and keywords of a call."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from ascend_sim.api.scenarios import run
from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import ChipSpec
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.inputs.schema import convert, fold, lookup, overlay
from ascend_sim.operators.matmul.scenario import OperandFile
from ascend_sim.runner.result import Result

_INPUT_NAMES = (
    "a_scale", "b_scale", "scale", "offset", "per_token_scale", "requant_scale", "antiquant_scale", "antiquant_offset",
)  # fmt: skip
_FROM_ARRAYS = ("op", "m", "n", "k", "batch", "groups")


def as_array(name: str, given: Any) -> Any:
    from ascend_sim.operators.arrays import numeric

    return numeric(name, given)


def first(arrays: Any) -> Any:
    """An input's array, or the first of its groups'."""
    return arrays[0] if isinstance(arrays, list) else arrays


def refuse_restated(keys: Mapping[str, Any], found: Iterable[str]) -> None:
    for key in (key for key in found if lookup(keys, key) is not None):
        raise SimError(f"{key}: it follows from the call and its arrays; leave it out, or use sim.run")


class OperatorKeywords(TypedDict, total=False):
    """What every call on arrays takes besides its own arguments. docs/scenarios.md describes the keys."""

    name: str
    chip: ChipSpec
    schedule: str | Mapping[str, Any]
    cache: str
    overflow: str
    measured: Mapping[str, Any]


class ScenarioKeywords(OperatorKeywords, total=False):
    """Those of the matmul calls."""

    a: Any
    b: Any
    c: Any
    relu: bool
    atomic: str
    quant: str
    antiquant: bool
    antiquant_group_size: int
    epilogue: str | Sequence[str]
    a_scale: Any
    b_scale: Any
    per_token_scale: Any
    requant_scale: Any


class ArrayCall:
    def __init__(self, keywords: Mapping[str, Any], **inputs: Any) -> None:
        keys = {**keywords, **inputs}
        self.inputs = {name: value for name in _INPUT_NAMES if (value := keys.pop(name, None)) is not None}
        self.keys = {fold(key): value for key, value in keys.items() if fold(key) in ("a", "b", "c")}
        self.keys |= {key: value for key, value in keys.items() if fold(key) not in self.keys}

    def operand(self, name: str, array: Any = None, **settings: Any) -> OperandFile:
        """Describe a, b, c or bias. What the caller stated comes first, then `settings`, then the array's type."""
        stated = self.keys.get(name) or {} if isinstance(self.keys.get(name), Mapping | None) else None
        if stated is None and hasattr(self.keys[name], "tolist") and not isinstance(self.keys[name], type):
            raise SimError(f"{name}: as a keyword it describes the operand, as in {name}='float16'; got an array")
        settings = {key: value for key, value in settings.items() if value not in (None, False)}
        if settings.get("transposed") and lookup(stated or {}, "transposed") is False:
            raise SimError(f"{name}.transposed: false disagrees with the call's transpose keyword; keep one")
        spec = overlay(settings, {"dtype": self.keys[name]} if stated is None else stated)
        if array is not None:
            self.inputs[name] = array
        dtype = next((spec.pop(key) for key in list(spec) if fold(key) == "dtype"), None)
        if dtype is None and array is not None:
            dtype = first(array).dtype.name
            if dtype in ("float64", "int64"):
                narrow = "float32" if name == "bias" else "float16"
                narrow = narrow if dtype == "float64" else "int32" if name == "bias" else "int8"
                raise SimError(f"{name}: the cube has no {dtype}; convert it, as in {name}.astype('{narrow}')")
        if dtype is not None:
            spec["dtype"] = dtype_named(getattr(dtype, "__name__", dtype), name).name
            if f"{name}_scale" in self.inputs and spec["dtype"].startswith("float8"):
                spec["dtype"] = "mxfp8_" + spec["dtype"].removeprefix("float8_")
        self.keys[name] = spec
        return convert(spec, OperandFile, name)

    def stated(self, key: str) -> Any:
        return lookup(self.keys, key)

    def run(self, exact: bool, **found: Any) -> Result:
        """`found` has the scenario's keys that follow from the arrays."""
        refuse_restated(self.keys, [key for key in _FROM_ARRAYS if key in found])
        scale, a = self.inputs.get("scale"), dtype_named(self.keys["a"]["dtype"])
        if self.inputs.keys() & {"antiquant_scale", "antiquant_offset"}:
            found["antiquant"] = True
        # An 8-bit float product takes quant words only if the caller brings a scale.
        if scale is not None and a.bits == 8 and not (a.integer or a.block_scaled or self.stated("epilogue")):
            found["quant"] = "per_column"
        return run(overlay(found, self.keys), self.inputs, exact=exact)


def sizes(a: tuple[int, ...], b: tuple[int, ...], transpose_a: bool, transpose_b: bool, names: str) -> dict[str, int]:
    """m, n and k of two stored matrices."""
    (m, k), (depth, n) = a[:: -1 if transpose_a else 1], b[:: -1 if transpose_b else 1]
    if k != depth:
        raise SimError(
            f"{names}: K is {k} in {a} and {depth} in {b}; make them equal, or say which is stored transposed"
        )
    return {"m": m, "n": n, "k": k}
