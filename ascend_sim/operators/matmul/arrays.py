"""A caller's arrays into simulated global memory, and C back out of it."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import numpy as np

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import SCALE_PAIR
from ascend_sim.isa.program import Program
from ascend_sim.numerics.formats import CODED, Array, decode, storage
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.numerics.quant import quant_words, word_offsets, word_scales
from ascend_sim.operators.arrays import as_codes, check_numeric_bytes, missing, numeric
from ascend_sim.operators.matmul.plan import UNIT_SCALE_WORD, Plan
from ascend_sim.operators.matmul.products import PlacedTensor
from ascend_sim.operators.matmul.workload import MatmulWorkload, TensorSpec
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Output

_REFERENCE_COPIES_OF_INPUTS, _REFERENCE_COPIES_OF_C = 2, 6
_MATRICES = ("a", "b", "c", "a_scale", "b_scale")
_WORD_TYPES = ("uint64", "int64")


def check_memory(program: Program, with_reference: bool) -> None:
    """Tensors are held as bytes and once more as float32. The reference keeps float64 copies, but of the larger
    operand only a part at a time.
    """
    operands = [each for each in program.allocations if each.name in ("a", "b")]
    needed, largest = 0, max(operands, key=attrgetter("size_bytes"), default=None)
    for each in program.allocations:
        copies = _REFERENCE_COPIES_OF_C if each.name == "c" else 0 if each is largest else _REFERENCE_COPIES_OF_INPUTS
        needed += each.size_bytes * (1 + (32 + (64 * copies if with_reference else 0)) // each.dtype.bits)
    check_numeric_bytes(needed)


def _is_row(name: str, spec: TensorSpec) -> bool:
    return name not in _MATRICES and spec.outer <= 1


def stored_shape(name: str, spec: TensorSpec) -> tuple[int, ...]:
    """The shape of the array that a caller gives or gets for a tensor."""
    layout, leading = spec.layout, spec.leading
    shape: tuple[int, ...] = (spec.k,) if _is_row(name, spec) else layout.stored(spec.outer, spec.k)
    if layout.scales:
        pairs = shape[1] // SCALE_PAIR
        shape = (pairs, spec.outer, SCALE_PAIR) if layout.group else (spec.outer, pairs, SCALE_PAIR)
    elif spec.column_major:
        shape = shape[::-1]
    if spec.row_axis >= 0:
        return *leading[: spec.row_axis], shape[0], *leading[spec.row_axis :], shape[1]
    return *leading, *shape


def scale_words(scale: Any, offset: Any = None) -> Array:
    """Quant words from a caller's float scales and whole offsets, or the caller's own words."""
    scale = np.asarray(1.0 if scale is None else scale)
    if scale.dtype.name in _WORD_TYPES:
        if offset is not None:
            raise SimError("inputs.offset: an integer scale holds its own offset; use a float scale")
        words = scale.astype(np.uint64)
    elif scale.dtype.name in ("float32", "bfloat16", "float64"):
        offsets = numeric("offset", 0 if offset is None else offset)
        if not (np.abs(np.rint(offsets) + 0.5) < 256).all():
            raise SimError("inputs.offset: Fixpipe takes offsets from -256 to 255; keep within them")
        if scale.size > 1 and offsets.size > 1 and scale.shape != offsets.shape:
            raise SimError(f"inputs.offset: its shape is {offsets.shape}; give scale's, {scale.shape}")
        with np.errstate(over="ignore"):
            words = quant_words(scale.astype(np.float32), offsets)
    else:
        raise SimError(f"inputs.scale: {scale.dtype} is not a scale's type; use float32, bfloat16, uint64 or int64")
    held = np.abs(word_scales(words))
    if not np.isfinite(held).all() or (words.any() and scale.dtype.kind in "iu" and not held.any()):
        raise SimError("inputs.scale: its integers hold no finite scale in bits 13 to 31; give floats, such as 2.0")
    return np.asarray(words)


def _fitted(workload: MatmulWorkload, name: str, array: Array, tensor: PlacedTensor) -> Array:
    """The codes of an input, as one rows x cols matrix for each of the tensor's."""
    spec = tensor.spec
    shape, layout = stored_shape(name, spec), spec.layout
    if name == "scale" and (layout.dtype is dtypes.UINT64 or workload.problem.quant):
        # A quant word means the same whether Fixpipe or a vector core applies it.
        words = scale_words(array)
        if layout.dtype is not dtypes.UINT64 and workload.problem.c.dtype.integer and word_offsets(words).any():
            raise SimError("inputs.offset: only Fixpipe adds one; use a schedule with no handoff and no split of K")
        array = words if layout.dtype is dtypes.UINT64 else word_scales(words)
    elif name == "scale" and array.dtype.name in _WORD_TYPES:
        array = word_scales(scale_words(array))
    elif name == "scale":
        scale_words(array)  # refuses the same types as Fixpipe does
    row_shapes = (), (1,), shape[-1:], (tensor.matrices, shape[-1]), (1, shape[-1]), (*shape[:-1], 1, shape[-1])
    if name not in _MATRICES and array.shape in (row_shapes if _is_row(name, spec) else [()]):
        array = np.broadcast_to(array.reshape(shape) if array.size == np.prod(shape) else array.reshape(-1), shape)
    if array.shape != shape:
        way = "; sim.quantize_mx pads scales to whole pairs" if layout.scales else ""
        raise SimError(f"inputs.{name}: its shape is {array.shape}, and this scenario needs {shape}{way}")
    codes = as_codes(name, array, layout.dtype)
    if layout.scales and layout.group:
        codes = np.swapaxes(codes, -3, -2)
    elif spec.column_major:
        codes = np.swapaxes(codes, -2, -1)
    elif spec.row_axis >= 0:
        codes = np.moveaxis(codes, spec.row_axis, -2)
    return codes.reshape(tensor.matrices, *layout.stored(spec.outer, spec.k))


def inputs_by_part(workload: MatmulWorkload, inputs: Any) -> list[dict[str, Array]]:
    """Groups that have tensors of their own take a list for each input."""
    if not isinstance(inputs, Mapping):
        raise SimError(f"inputs: a {type(inputs).__name__} is not a mapping; write {{'a': a, 'b': b}}")
    given = {str(name): value for name, value in inputs.items() if value is not None}
    if not (parts := workload.separate_groups):
        return [{name: numeric(name, value) for name, value in given.items()}]
    for name, value in given.items():
        if not isinstance(value, list | tuple) or len(value) != len(parts):
            raise SimError(f"inputs.{name}: n or k is given by group; give a list of {len(parts)} arrays")
    return [{name: numeric(name, value[index]) for name, value in given.items()} for index in range(len(parts))]


def _fill(
    workload: MatmulWorkload, memory: GlobalMemory, tensors: dict[str, PlacedTensor], inputs: Mapping[str, Array]
) -> None:
    accepted = dict.fromkeys([*tensors, *(("scale", "offset") if workload.problem.quant else ())])
    for name in inputs:
        if name not in accepted:
            raise SimError(
                f"inputs.{name}: this scenario has no such input; add it there, or {way_out(name, accepted)}"
            )
    if "c" in inputs and not workload.atomic:
        raise SimError("inputs.c: with no atomic, the initial C is overwritten; add atomic: add, or leave it out")
    if np.any(inputs.get("offset", 0)) and (c := workload.problem.c.dtype) is not dtypes.INT8:
        raise SimError(f"inputs.offset: only an int8 C takes one, and C is {c}; leave it out, or use a bias")
    given: dict[str, Array] = {"requant_scale": np.ones(()), "antiquant_offset": np.zeros(()), **inputs}
    if workload.problem.quant:
        given["scale"] = scale_words(inputs.get("scale"), inputs.get("offset"))
    if workload.atomic:
        given.setdefault("c", np.zeros(stored_shape("c", tensors["c"].spec), np.float32))
    for name, tensor in tensors.items():
        if name not in given:
            if name == "c":
                continue
            raise missing(name, stored_shape(name, tensor.spec))
        for index, codes in enumerate(_fitted(workload, name, given[name], tensor)):
            matrix = tensor.matrix(index)
            if codes.size:
                memory.fill(matrix.layout.view(matrix.tensor, tensor.spec.outer, tensor.spec.k), matrix.address, codes)


def read_output(memory: GlobalMemory, tensor: PlacedTensor) -> Array:
    """C in its own type; hifloat8, which NumPy lacks, as float32 values."""
    spec = tensor.spec
    layout, shape = spec.layout, stored_shape("c", spec)
    if not spec.outer:
        return np.empty(shape, storage(layout.dtype))
    matrices = map(tensor.matrix, range(tensor.matrices))
    parts = [memory.codes(layout.view(each.tensor, spec.outer, spec.k), each.address) for each in matrices]
    codes = np.stack(parts) if len(parts) > 1 else parts[0]
    if spec.row_axis >= 0:
        codes = np.moveaxis(codes.reshape(*spec.leading, spec.outer, spec.k), -2, spec.row_axis)
    codes = (np.swapaxes(codes, -2, -1) if layout.k_rows else codes).reshape(shape)
    return decode(codes, layout.dtype) if layout.dtype in CODED else codes


def load(plan: Plan, device: Device, inputs: Inputs) -> Loaded:
    workload, word = plan.workload, UNIT_SCALE_WORD
    check_memory(plan.tensors_alone().program, with_reference=False)
    given = inputs_by_part(workload, inputs)
    if plan.problem.quant == "scalar":
        words = np.unique([np.ravel(scale_words(each.get("scale"), each.get("offset"))) for each in given])
        if words.size != 1:
            raise SimError(f"inputs.scale: quant: scalar takes one scale, not {words.size}; use quant: per_column")
        word = words.item()
    program, placed = plan.record(device, word)
    check_memory(program, with_reference=False)  # now with its workspace
    memory = GlobalMemory(program)
    for part, tensors, values in zip(workload.parts, placed, given):
        _fill(part, memory, tensors, values)

    def read() -> Output:
        outputs = [read_output(memory, tensors["c"]) for tensors in placed]
        return outputs if workload.separate_groups else outputs[0]

    return Loaded(program, memory, read)
