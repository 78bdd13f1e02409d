"""What an `OpDef` declares. The methods of ascend_sim/operator/definition.h call these while the host side loads."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from numbers import Integral, Real
from typing import Any, NamedTuple

from ascend_sim.cpp.custom.graph_types import ND


@dataclass
class Declarations:
    """Those of the operator itself, or those that replace some of them on one SoC."""

    inputs: dict[str, "ParameterDefinition"] = field(default_factory=dict)
    outputs: dict[str, "ParameterDefinition"] = field(default_factory=dict)
    attributes: dict[str, "AttributeDefinition"] = field(default_factory=dict)
    entries: dict[str, str] = field(default_factory=dict)
    """`ExtendCfgInfo`, which may name the kernel's file and function."""

    def set_entry(self, key: str, value: str) -> None:
        self.entries[key] = value

    def updated(self, other: "Declarations") -> "Declarations":
        return Declarations(
            self.inputs | other.inputs, self.outputs | other.outputs, self.attributes, self.entries | other.entries
        )


class Choices(NamedTuple):
    """A parameter's dtypes or formats: one for each combination, or else any of them with every combination."""

    numbers: Sequence[int]
    free: bool

    def in_combination(self, index: int) -> Sequence[int]:
        return self.numbers if self.free else self.numbers[index : index + 1] or self.numbers[-1:]


class ParameterDefinition:
    def __init__(self, owner: Declarations, name: str, is_output: bool) -> None:
        (owner.outputs if is_output else owner.inputs)[name] = self
        self.name = name
        self.is_output = is_output
        self.option = "REQUIRED"
        self.dtypes = Choices((), free=True)
        self.formats = Choices((ND,), free=True)
        self.dtype_from: str | None = None
        self.shape_from: str | None = None
        self.shows_values = False
        self.initial_values: list[float] = []
        self.kernel_gives_shape = False
        self._inputs = owner.inputs

    def set_option(self, option: str) -> None:
        self.option = option

    def set_dtypes(self, numbers: Sequence[int], free: bool) -> None:
        self.dtypes = Choices(numbers, free)

    def set_formats(self, numbers: Sequence[int], free: bool) -> None:
        self.formats = Choices(numbers, free)

    def follow(self, name: str, what: str) -> None:
        if (leader := self._inputs.get(name)) is None:
            return
        if what in ("ALL", "DTYPE"):
            self.dtypes, self.dtype_from = leader.dtypes, name
        if what in ("ALL", "FORMAT"):
            self.formats = leader.formats
        if what in ("ALL", "SHAPE"):
            self.shape_from = name

    def show_values(self) -> None:
        self.shows_values = True

    def add_initial_value(self, value: float) -> None:
        self.initial_values.append(value)

    def leave_shape_to_kernel(self) -> None:
        self.kernel_gives_shape = True


class AttributeDefinition:
    def __init__(self, owner: Declarations, name: str) -> None:
        owner.attributes[name] = self
        self.name = name
        self.option = "REQUIRED"
        self.kind = "Int"
        self.default: Any = None

    def set_option(self, option: str) -> None:
        self.option = option

    def set_kind(self, kind: str, default: Any = None) -> None:
        self.kind = kind
        self.default = default

    def value_if_left_out(self) -> Any:
        """None if the caller must give one."""
        if self.default is not None or self.option == "REQUIRED":
            return self.default
        return [] if self.kind.startswith("List") else "" if self.kind == "String" else 0


def attribute_bytes(kind: str, value: Any) -> bytes:
    """A value as `GetAttrPointer` finds it. Raises TypeError if it is not of this kind."""
    if kind.startswith("List"):
        if isinstance(value, str | bytes):
            raise TypeError
        items = [attribute_bytes(kind.removeprefix("List"), item) for item in value]
        if kind == "ListListInt":
            starts = list(accumulate(map(len, items), initial=8 + 8 * len(items)))[:-1]
            return struct.pack(f"<{1 + len(items)}q", len(items), *starts) + b"".join(items)
        return struct.pack("<q", len(items)) + b"".join(items)
    match kind, value:
        case "String", str():
            return value.encode() + b"\0"
        case "Bool", _ if not isinstance(value, str) and value in (True, False):
            return struct.pack("?", value)
        case "Int", Integral() if -(1 << 63) <= int(value) < 1 << 63:
            return struct.pack("<q", value)
        case "Float", Real():
            return struct.pack("f", value)
    raise TypeError
