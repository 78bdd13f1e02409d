"""One call of an operator: its arguments checked against the definition, and the combination that they choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401, so that NumPy knows its dtypes by name
import numpy as np

from ascend_sim.cpp.custom.definition import Declarations, ParameterDefinition, attribute_bytes
from ascend_sim.cpp.custom.graph_types import ND, NZ, TYPES, UNDEFINED, type_name
from ascend_sim.errors import SimError, way_out

MAX_RANK = 25
_NUMBERS = {each.numpy: number for number, each in TYPES.items()}
_KINDS = {
    "Bool": "True or False",
    "Int": "an integer of 64 bits",
    "Float": "a number",
    "String": "text",
    "ListBool": "a list of True or False",
    "ListInt": "a list of integers",
    "ListFloat": "a list of numbers",
    "ListListInt": "a list of lists of integers",
}


@dataclass
class OperatorTensor:
    """An output that the caller leaves to the operator has no array until its shape and dtype are inferred."""

    array: Any
    dtype: int = UNDEFINED
    shape: tuple[int, ...] = ()


@dataclass
class BoundParameter:
    definition: ParameterDefinition
    tensors: list[OperatorTensor]
    """None for an optional one that is left out, and any number for a dynamic one."""
    dtype: int = UNDEFINED
    format: int = ND
    in_place: bool = False
    """An output with the name of an input."""

    @property
    def is_list(self) -> bool:
        return self.definition.option == "DYNAMIC"

    def dtype_of(self, tensor: OperatorTensor) -> int:
        return self.dtype if tensor.dtype == UNDEFINED else tensor.dtype

    def origin_shape(self, tensor: OperatorTensor) -> tuple[int, ...]:
        """An NZ array has the shape of its fractals, and stands for a matrix."""
        if self.format != NZ or len(tensor.shape) < 4:
            return tensor.shape
        *batch, across, down, height, width = tensor.shape
        return (*batch, down * height, across * width)


class OperatorTiling(NamedTuple):
    blocks: int
    key: int
    workspace_bytes: int
    data: bytes


class OperatorCall:
    def __init__(
        self,
        name: str,
        declared: Declarations,
        arrays: Sequence[Any],
        attributes: Mapping[str, Any],
        formats: Mapping[str, int],
        with_outputs: bool,
    ) -> None:
        self.name, self.declared, self._formats = name, declared, formats
        count = len(declared.inputs)
        if len(arrays) != count + (len(declared.outputs) if with_outputs else 0):
            outputs = f", then the outputs ({', '.join(declared.outputs)})" if with_outputs else ""
            raise SimError(
                f"{name}: got {len(arrays)} arrays; give the inputs ({', '.join(declared.inputs)}){outputs},"
                " with None for an optional one that is left out"
            )
        for each in formats.keys() - (known := declared.inputs | declared.outputs).keys():
            raise SimError(f"formats: {name} has no parameter {each}; {way_out(each, known)}")
        self.inputs = [self._bind(each, given) for each, given in zip(declared.inputs.values(), arrays)]
        if with_outputs:
            self.outputs = [self._bind(each, given) for each, given in zip(declared.outputs.values(), arrays[count:])]
        else:
            self.outputs = [self._unknown(each) for each in declared.outputs.values()]
        for output in self.outputs:
            output.in_place = output.definition.name in declared.inputs
        self.attributes = self._attribute_bytes(attributes)
        self.combination = self._choose_combination()

    def __str__(self) -> str:
        tensors = [(each.definition.name, tensor) for each in self.parameters for tensor in each.tensors]
        return ", ".join(
            f"{name}: {type_name(own.dtype)} {list(own.shape)}" for name, own in tensors[:12] if own.array is not None
        )

    @property
    def parameters(self) -> list[BoundParameter]:
        return self.inputs + self.outputs

    def kernel_parameters(self) -> list[str]:
        shapes = ["shapeOut"] if any(each.definition.kernel_gives_shape for each in self.outputs) else []
        return [*(each.definition.name for each in self.parameters), *shapes, "workspace", "tiling"]

    def follow_inputs(self) -> None:
        """Give each output the shape of the input that it follows, if any."""
        for each in self.outputs:
            if leader := self._input_named(each.definition.shape_from):
                each.tensors[0].shape = leader.shape

    def new_outputs(self) -> list[Any]:
        arrays = []
        for each in self.outputs:
            name, tensor = each.definition.name, each.tensors[0]
            if own := self._input_named(name):
                arrays.append(own.array)
            elif min(tensor.shape, default=0) < 0 or each.dtype_of(tensor) not in TYPES:
                inferred = f"{type_name(each.dtype_of(tensor))} {list(tensor.shape)}"
                raise SimError(f"{self.name}: the output {name} is inferred as {inferred}; make that array yourself")
            else:
                arrays.append(np.zeros(tensor.shape, TYPES[each.dtype_of(tensor)].numpy))
        return arrays

    def _input_named(self, name: str | None) -> OperatorTensor | None:
        return next((each.tensors[0] for each in self.inputs if each.definition.name == name and each.tensors), None)

    def _bind(self, definition: ParameterDefinition, given: Any) -> BoundParameter:
        label = f"{self.name}: {definition.name}"
        if given is None and definition.option != "REQUIRED":
            return BoundParameter(definition, [])
        if definition.option != "DYNAMIC":
            return BoundParameter(definition, [_tensor(label, given)])
        if not isinstance(given, list | tuple) or not given:
            raise SimError(f"{label} is dynamic; give a list of one or more arrays")
        return BoundParameter(definition, [_tensor(f"{label}[{index}]", each) for index, each in enumerate(given)])

    def _unknown(self, definition: ParameterDefinition) -> BoundParameter:
        if definition.option == "DYNAMIC":
            raise SimError(f"{self.name}: the output {definition.name} is dynamic; make its arrays yourself")
        return BoundParameter(definition, [OperatorTensor(None)])

    def _attribute_bytes(self, given: Mapping[str, Any]) -> list[bytes]:
        known = self.declared.attributes
        for name in given.keys() - known.keys():
            hint = way_out(name, known) if known else "it has none"
            raise SimError(f"{self.name} has no attribute {name}; {hint}")
        packed = []
        for name, attribute in known.items():
            value, wanted = given.get(name, attribute.value_if_left_out()), _KINDS[attribute.kind]
            if value is None:
                raise SimError(f"{self.name}: the attribute {name} is required; give {wanted} as {name}=...")
            try:
                packed.append(attribute_bytes(attribute.kind, value))
            except (TypeError, ValueError):
                raise SimError(f"{self.name}: {name}={value!r:.60} is not {wanted}") from None
        return packed

    def _choose_combination(self) -> int:
        """The first that has the tensors' dtypes. Arrays are row-major, so the more ND formats it has the better."""
        lists = [side for each in self.parameters for side in (each.definition.dtypes, each.definition.formats)]
        combinations = range(max((len(each.numbers) for each in lists if not each.free), default=1))
        fitting = [index for index in combinations if all(self._fits(each, index) for each in self.parameters)]
        if not fitting:
            raise SimError(self._mismatch(combinations))
        for name, number in self._formats.items():
            choices = (self.declared.outputs | self.declared.inputs)[name].formats
            if not (fitting := [index for index in fitting if number in choices.in_combination(index)]):
                raise SimError(
                    f"formats: {self.name} does not declare that format for {name} with these dtypes; drop it"
                )
        chosen = max(
            fitting, key=lambda at: sum(ND in each.definition.formats.in_combination(at) for each in self.parameters)
        )
        for each in self.parameters:
            formats, leader = (
                each.definition.formats.in_combination(chosen),
                self._input_named(each.definition.dtype_from),
            )
            dtypes = [
                *_known_dtypes(each),
                *([leader.dtype] if leader else each.definition.dtypes.in_combination(chosen)),
            ]
            each.dtype = dtypes[0] if dtypes else UNDEFINED
            each.format = self._formats.get(each.definition.name, ND if ND in formats or not formats else formats[0])
        return chosen

    def _fits(self, parameter: BoundParameter, combination: int) -> bool:
        allowed = parameter.definition.dtypes.in_combination(combination)
        if leader := self._input_named(parameter.definition.dtype_from):
            allowed = [leader.dtype]
        return not allowed or all(dtype in allowed for dtype in _known_dtypes(parameter))

    def _mismatch(self, combinations: range) -> str:
        given = [each for each in self.parameters if _known_dtypes(each)]

        def spelt(numbers: Sequence[int]) -> str:
            return " or ".join(map(type_name, dict.fromkeys(numbers))) or "any"

        rows = (", ".join(spelt(each.definition.dtypes.in_combination(at)) for each in given) for at in combinations)
        got = ", ".join(f"{each.definition.name}: {spelt(_known_dtypes(each))}" for each in given)
        return f"{self.name} is not declared for ({got}); use " + " or ".join(f"({row})" for row in dict.fromkeys(rows))


def _known_dtypes(parameter: BoundParameter) -> list[int]:
    return [tensor.dtype for tensor in parameter.tensors if tensor.dtype != UNDEFINED]


def _tensor(label: str, array: Any) -> OperatorTensor:
    if not (hasattr(array, "dtype") and hasattr(array, "shape")):
        raise SimError(f"{label} is {array!r:.40}; give an array")
    dtype = str(array.dtype).removeprefix("torch.")
    if dtype not in _NUMBERS:
        raise SimError(f"{label} has the dtype {dtype}, which no operator takes; {way_out(dtype, _NUMBERS)}")
    if len(array.shape) > MAX_RANK:
        raise SimError(f"{label} has {len(array.shape)} dimensions; use {MAX_RANK} at most")
    return OperatorTensor(array, _NUMBERS[dtype], tuple(array.shape))
