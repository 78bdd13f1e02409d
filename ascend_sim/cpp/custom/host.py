"""An operator's host side, in a process of its own. The headers of ascend_sim/operator/ call into this by name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from ascend_sim.asc.arguments import host_bytes
from ascend_sim.cpp.custom.call import BoundParameter, OperatorCall, OperatorTensor, OperatorTiling
from ascend_sim.cpp.custom.definition import AttributeDefinition, Declarations, ParameterDefinition
from ascend_sim.cpp.custom.platform import platform_entry, short_soc_name
from ascend_sim.cpp.custom.tiling_structs import TilingStructs
from ascend_sim.cpp.program import LoadedProgram
from ascend_sim.errors import SimError

_ROLES = {
    "tiling": "tiling function",
    "tiling_parse": "TilingParse function",
    "infer_shape": "InferShape function",
    "infer_data_type": "InferDataType function",
}
_LOG_LINES = 5
EncodeKey = Callable[[Sequence[int]], int]


def _methods(owner: object) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in vars(type(owner)) if not name.startswith("_")}


class Registry:
    """What the sources announce as they load. All is by the operator's name, since a folder may hold several."""

    def __init__(self) -> None:
        self.definers: list[Callable[[], None]] = []
        self.declarations: dict[str, Declarations] = {}
        self.on_soc: dict[tuple[str, str], Declarations] = {}
        self.functions: dict[tuple[str, str], Callable[[], None]] = {}
        self.value_inputs: defaultdict[str, set[int]] = defaultdict(set)

    def add_definer(self, definer: Callable[[], None]) -> None:
        self.definers.append(definer)

    def add_operator(self, name: str, declared: Declarations) -> None:
        self.declarations[name] = declared

    def add_soc_declarations(self, name: str, soc: str, declared: Declarations) -> None:
        self.on_soc[name, soc.lower()] = declared

    def add_host_function(self, name: str, role: str, run: Callable[[int], None], address: int) -> None:
        self.functions[name, role] = lambda: run(address)

    def add_value_inputs(self, name: str, inputs: Sequence[int]) -> None:
        self.value_inputs[name].update(inputs)


class _Context:
    """What a host function's context asks about the call, and what the function leaves in it."""

    def __init__(self, call: OperatorCall, value_inputs: set[int]) -> None:
        self._call = call
        self._values = {
            id(tensor): host_bytes(each.definition.name, tensor.array)
            for index, each in enumerate(call.inputs)
            if each.definition.shows_values or index in value_inputs
            for tensor in each.tensors
        }
        self.status = 0
        self.log: list[str] = []
        self.tiling: OperatorTiling | None = None

    def _tensors(self, outputs: bool) -> list[tuple[int, BoundParameter, OperatorTensor]]:
        side = self._call.outputs if outputs else self._call.inputs
        return [(index, each, tensor) for index, each in enumerate(side) for tensor in each.tensors]

    def operator_name(self) -> str:
        return self._call.name

    def operator_parameter_count(self, outputs: bool) -> int:
        return len(self._call.outputs if outputs else self._call.inputs)

    def operator_tensor_count(self, outputs: bool) -> int:
        return len(self._tensors(outputs))

    def operator_tensor(self, outputs: bool, index: int) -> dict[str, Any]:
        place, parameter, tensor = self._tensors(outputs)[index]
        shapes = {"storage": tensor.shape, "origin": parameter.origin_shape(tensor)}
        return {
            "parameter": place,
            "dtype": parameter.dtype_of(tensor),
            "format": parameter.format,
            "value_bytes": len(self._values.get(id(tensor), b"")),
            **{name: {"rank": len(shape), "dims": shape} for name, shape in shapes.items()},
        }

    def operator_input_bytes(self, index: int, start: int, count: int) -> bytes:
        return self._values[id(self._tensors(False)[index][2])][start : start + count]

    def operator_attribute_count(self) -> int:
        return len(self._call.attributes)

    def operator_attribute_size(self, index: int) -> int:
        return len(self._call.attributes[index])

    def operator_attribute_bytes(self, index: int, start: int, count: int) -> bytes:
        return self._call.attributes[index][start : start + count]

    def log_line(self, line: str) -> None:
        self.log.append(line.strip())

    def set_host_status(self, status: int) -> None:
        self.status = status

    def set_operator_tiling(self, blocks: int, key: int, workspaces: Sequence[int], data: bytes) -> None:
        self.tiling = OperatorTiling(blocks, key, sum(workspaces), data)

    def set_output_shape(self, index: int, shape: Sequence[int]) -> None:
        self._tensors(True)[index][2].shape = tuple(shape)

    def set_output_type(self, index: int, dtype: int) -> None:
        self._tensors(True)[index][2].dtype = dtype


class Host:
    def __init__(self, program: LoadedProgram) -> None:
        self.program, self.structs, self._registry = program, TilingStructs(), Registry()
        classes = {each.__name__: each for each in (Declarations, ParameterDefinition, AttributeDefinition)}
        program.host.own_calls |= classes | _methods(self.structs) | _methods(self._registry)
        program.host.own_calls |= {"platform_entry": lambda _, key: platform_entry(program.chip, key), "log_line": str}
        program.load()
        for definer in self._registry.definers:
            program.on_host(definer)
        self.names = list(self._registry.declarations)

    def declarations(self, name: str) -> Declarations:
        """As they are on this chip."""
        on_soc = self._registry.on_soc.get((name, short_soc_name(self.program.chip).lower()), Declarations())
        return self._registry.declarations[name].updated(on_soc)

    def infer_outputs(self, call: OperatorCall) -> None:
        call.follow_inputs()
        if self._has(call, "infer_shape") or not all(each.definition.shape_from for each in call.outputs):
            self._run(call, "infer_shape")
        if self._has(call, "infer_data_type"):
            self._run(call, "infer_data_type")

    def tiling(self, call: OperatorCall, encode_key: EncodeKey) -> OperatorTiling:
        self.program.host.own_calls["encode_template_key"] = encode_key
        if self._has(call, "tiling_parse"):
            self._run(call, "tiling_parse")
        tiling = self._run(call, "tiling").tiling
        assert tiling
        return tiling

    def _has(self, call: OperatorCall, role: str) -> bool:
        return (call.name, role) in self._registry.functions

    def _run(self, call: OperatorCall, role: str) -> _Context:
        if not self._has(call, role):
            raise SimError(f"{call.name} has no {_ROLES[role]}; register one in op_host/")
        context = _Context(call, self._registry.value_inputs[call.name])
        self.program.host.own_calls |= _methods(context)
        self.program.on_host(self._registry.functions[call.name, role])
        if context.status:
            reasons = "".join(f"\n  {each}" for each in context.log[:_LOG_LINES]) or "; check the shapes and attributes"
            raise SimError(f"{call.name}: its {_ROLES[role]} refuses {call}{reasons}")
        return context
