"""A caller's arrays into simulated global memory, and the results back out of it."""

from collections.abc import Mapping
from math import prod

import numpy as np

from ascend_sim.errors import SimError, way_out
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.numerics.formats import Array
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.operators.arrays import as_codes, missing, numeric
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.operators.rows.kernel import record
from ascend_sim.operators.rows.problem import RowPlan, RowTensor
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Output

_NEUTRAL = {"gamma": 1.0, "beta": 0.0, "offset": 0.0}


def _codes(tensor: RowTensor, inputs: Inputs) -> Array:
    name, shape = tensor.name, tensor.shape
    if (given := inputs.get(name)) is None and (given := _NEUTRAL.get(name)) is None:
        raise missing(name, shape)
    array = numeric(name, given)
    if len(shape) == 1 and array.size == 1:
        array = np.broadcast_to(array.reshape(()), shape)
    if array.shape != shape:
        raise SimError(f"inputs.{name}: its shape is {array.shape}, and this scenario needs {shape}")
    return as_codes(name, array, tensor.dtype).reshape(-1, shape[-1])


def load(plan: RowPlan, device: Device, inputs: Inputs) -> Loaded:
    if not isinstance(inputs, Mapping):
        raise SimError(f"inputs: a {type(inputs).__name__} is not a mapping; write {{'x': x}}")
    tensors = plan.problem.tensors
    read = {each.name: each for each in tensors if not each.written}
    for name in inputs.keys() - read.keys():
        raise SimError(f"inputs.{name}: {plan.problem.op} has no such input; {way_out(name, read)}")
    codes = {name: _codes(each, inputs) for name, each in read.items()}
    program = record(plan, device)
    memory, addresses = GlobalMemory(program), {each.name: each.address for each in program.allocations}
    views = {each.name: GlobalTensor(0, each.dtype).nd(prod(each.shape[:-1]), each.shape[-1]) for each in tensors}
    for name in read:
        memory.fill(views[name], addresses[name], codes[name])

    def outputs() -> Output:
        written = [each for each in tensors if each.written]
        found = [memory.codes(views[each.name], addresses[each.name]).reshape(each.shape) for each in written]
        return found if found[1:] else found[0]

    return Loaded(program, memory, outputs)
