"""A caller's arrays into simulated global memory, and C back out of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.isa.program import Program
from ascend_sim.matmul.problem import SCALE_PAIR
from ascend_sim.numerics.formats import CODED, Array, decode, encode, saturate, storage
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.numerics.quant import quant_words, word_scales
from ascend_sim.ops.plan import Plan
from ascend_sim.ops.products import Stack

MAX_NUMERIC_BYTES = 16 * 2**30
_MATRICES = ("a", "b", "c", "a_scale", "b_scale")


def check_memory(program: Program) -> None:
    """Inputs are held as bytes and once more as float32."""
    needed = sum(each.size_bytes * (1 + 32 // each.dtype.bits) for each in program.allocations)
    if needed > MAX_NUMERIC_BYTES:
        raise SimError(
            f"computing the numbers needs about {needed / 2**30:.0f} GiB, past the limit of"
            f" {MAX_NUMERIC_BYTES // 2**30} GiB; check a smaller shape, or time it without inputs"
        )


def stored_shape(plan: Plan, name: str, stack: Stack) -> tuple[int, ...]:
    """The shape of the array that a caller gives or gets for a tensor."""
    scenario, layout = plan.scenario, stack.first.layout
    shape: tuple[int, ...] = layout.stored(stack.outer, stack.k) if name in _MATRICES else (stack.k,)
    if layout.scales:
        pairs = shape[1] // SCALE_PAIR
        shape = (pairs, stack.outer, SCALE_PAIR) if layout.group else (stack.outer, pairs, SCALE_PAIR)
    elif name in _MATRICES and getattr(scenario, name).format == "COLUMN_MAJOR":
        shape = shape[::-1]
    per_group = bool(scenario.groups) and name not in ("a", "c", "a_scale", "per_token_scale")
    return (stack.matrices, *shape) if scenario.op == "batch_matmul" or per_group else shape


def _codes(name: str, array: Array, dtype: DType) -> Array:
    if array.dtype == storage(dtype):
        return array
    if dtype is dtypes.E8M0 and array.dtype == np.uint8:
        return array.view(storage(dtype))
    values = array.astype(np.float64)
    finite = values[np.isfinite(values)]
    if saturate(finite, dtype)[1] or (dtype.integer and (values != np.rint(values)).any()):
        raise SimError(f"inputs.{name}: its {array.dtype} values do not all fit {dtype}; convert or quantise it first")
    return encode(values.astype(np.int64) if dtype.integer else values, dtype)


def scale_words(scale: Array) -> Array:
    if scale.dtype in (np.uint64, np.int64):
        return scale.astype(np.uint64)
    if scale.dtype.name not in ("float32", "bfloat16", "float64"):
        raise SimError(f"inputs.scale: {scale.dtype} is not a scale's type; use float32, bfloat16, uint64 or int64")
    return quant_words(scale.astype(np.float32))


def _fitted(plan: Plan, name: str, array: Array, stack: Stack) -> Array:
    """The codes of an input, as one rows x cols matrix for each of the stack's."""
    shape, layout = stored_shape(plan, name, stack), stack.first.layout
    if name == "scale" and (layout.dtype is dtypes.UINT64 or plan.problem.quant):
        # A quant word means the same whether Fixpipe or a vector core applies it.
        words = scale_words(array)
        array = words if layout.dtype is dtypes.UINT64 else word_scales(words)
    shared = name not in _MATRICES and array.shape in (
        (),
        (1,),
        shape[-1:],
        (1, shape[-1]),
        (*shape[:-1], 1, shape[-1]),
    )
    if shared:
        array = np.broadcast_to(array.reshape(shape) if array.size == np.prod(shape) else array.reshape(-1), shape)
    if array.shape != shape:
        raise SimError(f"inputs.{name}: its shape is {array.shape}, and this scenario needs {shape}")
    codes = _codes(name, array, layout.dtype)
    if layout.scales and layout.group:
        codes = np.swapaxes(codes, -3, -2)
    elif name in ("a", "b", "c") and getattr(plan.scenario, name).format == "COLUMN_MAJOR":
        codes = np.swapaxes(codes, -2, -1)
    return codes.reshape(stack.matrices, *layout.stored(stack.outer, stack.k))


def load_inputs(plan: Plan, program: Program, stacks: dict[str, Stack], inputs: Mapping[str, Any]) -> GlobalMemory:
    check_memory(program)
    optional = {"requant_scale", *(["scale"] if plan.problem.quant else [])}
    accepted = [*stacks, *(["scale"] if plan.problem.quant == "scalar" else [])]
    given = {name: np.asarray(array) for name, array in inputs.items() if array is not None}
    for name, array in given.items():
        if name not in accepted:
            raise SimError(
                f"inputs.{name}: this scenario has no such input; add it there, or {way_out(name, accepted)}"
            )
        if array.dtype.kind in "OUSc":
            raise SimError(f"inputs.{name}: {array.dtype} is not a type of real numbers; give a numeric array")
    memory = GlobalMemory(program)
    for name, stack in stacks.items():
        if name not in given and name not in optional:
            if name == "c":
                continue
            raise SimError(f"inputs: {name} is missing; give an array of shape {stored_shape(plan, name, stack)}")
        for index, codes in enumerate(_fitted(plan, name, given.get(name, np.ones((), np.float32)), stack)):
            matrix = stack.matrix(index)
            if codes.size:
                memory.fill(matrix.layout.view(matrix.tensor, stack.outer, stack.k), matrix.address, codes)
    return memory


def read_output(plan: Plan, memory: GlobalMemory, stack: Stack) -> Array:
    """C in its own type; hifloat8, which NumPy lacks, as float32 values."""
    layout, shape = stack.first.layout, stored_shape(plan, "c", stack)
    if not stack.outer:
        return np.empty(shape, storage(layout.dtype))
    matrices = map(stack.matrix, range(stack.matrices))
    parts = [memory.codes(layout.view(each.tensor, stack.outer, stack.k), each.address) for each in matrices]
    codes = np.stack(parts) if len(parts) > 1 else parts[0]
    codes = (np.swapaxes(codes, -2, -1) if layout.k_rows else codes).reshape(shape)
    return decode(codes, layout.dtype) if layout.dtype in CODED else codes
