"""A call's arrays, workspace and tiling, as the kernel's pointers."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ascend_sim.asc.arguments import Arguments
from ascend_sim.cpp.answers import pointer_to
from ascend_sim.cpp.custom.call import BoundParameter, OperatorCall, OperatorTiling
from ascend_sim.cpp.custom.graph_types import TYPES
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import round_up
from ascend_sim.lang.recorder import Recorder
from ascend_sim.numerics.strided import pack_nibbles, unpack_nibbles

if TYPE_CHECKING:
    from ascend_sim.numerics.memories import GlobalMemory

_SHAPE_WORDS = 9
"""For each output whose shape the kernel gives: its rank, and room for 8 dimensions."""


def _labels(parameter: BoundParameter) -> list[str]:
    name = parameter.definition.name + (" (output)" if parameter.in_place else "")
    return [f"{name}[{index}]" if parameter.is_list else name for index in range(len(parameter.tensors))]


def _tensor_list(shapes: Sequence[Sequence[int]], pointers: Sequence[int]) -> Any:
    """As ascend_sim/tensor_lists.h reads it. All shapes get one rank."""
    rank = max(1, *map(len, shapes))
    words = [word for shape in shapes for word in (len(shapes) << 32 | rank, *[1] * (rank - len(shape)), *shape)]
    return np.array([8 * (1 + len(words)), *words, *pointers], np.uint64)


class OperatorArguments:
    def __init__(self, call: OperatorCall, tiling: OperatorTiling) -> None:
        self._call, self._tiling = call, tiling
        for each in call.outputs:
            for tensor in each.tensors if each.definition.initial_values else ():
                values = each.definition.initial_values
                tensor.array[...] = values[min(call.combination, len(values) - 1)]
        tensors = {label: tensor for each in call.parameters for label, tensor in zip(_labels(each), each.tensors)}
        self._unpacked = {label: each.array for label, each in tensors.items() if TYPES[each.dtype].is_4_bits}
        self._arrays = {label: each.array for label, each in tensors.items()}
        self._arrays |= {label: pack_nibbles(each.reshape(1, -1)) for label, each in self._unpacked.items()}

    def bind(self, recorder: Recorder, memory: "GlobalMemory") -> list[Any]:
        self._given = Arguments(self._arrays, recorder, memory)
        placed = self._given.for_block()
        own, order = {}, []
        for each in self._call.parameters:
            labels = _labels(each)
            if each.is_list and labels:
                pointers = [pointer_to(placed[label]) for label in labels]
                labels = [f"the list {labels[0].removesuffix('[0]')}"]
                own[labels[0]] = _tensor_list([tensor.shape for tensor in each.tensors], pointers)
            order += labels or [""]
        if count := sum(each.definition.kernel_gives_shape for each in self._call.outputs):
            own["the outputs' shapes"] = np.zeros(count * _SHAPE_WORDS, np.uint64)
            order.append("the outputs' shapes")
        # The workspace comes last, so that a pointer past its end lies in nothing else.
        if data := self._tiling.data:
            own["the tiling"] = np.frombuffer(bytearray(data.ljust(round_up(len(data), BLOCK_BYTES), b"\0")), np.uint8)
        if self._tiling.workspace_bytes:
            own["the workspace"] = np.zeros(self._tiling.workspace_bytes, np.uint8)
        placed |= Arguments(own, recorder, memory).for_block()
        if workspace := placed.get("the workspace"):  # on the chip it holds whatever was left there
            recorder.program.blank = recorder.program.scratch = frozenset({workspace.address})
        return [placed.get(label) for label in (*order, "the workspace", "the tiling")]

    def write_back(self) -> None:
        self._given.write_back()
        for label in (label for each in self._call.outputs for label in _labels(each) if label in self._unpacked):
            array, packed = self._unpacked[label], self._arrays[label]
            codes = unpack_nibbles(packed)[0, : array.size]
            array[...] = codes.view(array.dtype).reshape(array.shape)
