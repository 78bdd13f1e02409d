"""The shapes, types and formats in a profiler's row, and a matmul's scenario mapping from them."""

import re
from itertools import product, zip_longest
from math import prod
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType, dtype_named
from ascend_sim.hardware.units import round_up
from ascend_sim.inputs.schema import fold

MATMUL_TYPE = re.compile(r"(quant)?(batch)?matmul(v\d)?")
"""Folded operator types that are one product and nothing else."""
_ABSENT_TYPES = ("", "undefined", "dtundefined", "null", "n/a")


class Skipped(Exception):
    """A row that is no scenario. Its text is the reason, under which such rows are counted."""


class Signature(NamedTuple):
    """The cells that tell one launch from another."""

    op_type: str
    input_shapes: str
    input_types: str
    input_formats: str
    output_shapes: str
    output_types: str
    output_formats: str
    hf32: str


class ProfiledTensor(NamedTuple):
    shape: tuple[int, ...]
    """Of an NZ tensor: the matrix that it holds, padded to whole fractals."""
    dtype: DType
    fractal: tuple[int, int] | None

    def holds(self, axis: int, size: int) -> bool:
        return self.shape[axis] == round_up(size, self.fractal[axis] if self.fractal else 1)


def profiled_tensor(shape: str, dtype: str, layout: str) -> ProfiledTensor:
    if not re.fullmatch(r"([1-9]\d{0,9}(,[1-9]\d{0,9})*)?", shape):
        raise Skipped("a shape is empty, dynamic or not a list of sizes")
    sizes = tuple(int(size) for size in shape.split(",") if size)
    try:
        kind = dtype_named(dtype)
    except SimError:
        raise Skipped(f"the type {dtype[:30]!r} is unknown") from None
    if "FRACTAL" in layout.upper() and "NZ" not in layout.upper():
        raise Skipped(f"the format {layout[:30]!r} is not modelled")
    if "NZ" not in layout.upper():
        return ProfiledTensor(sizes, kind, None)
    if len(sizes) < 4:
        return ProfiledTensor(sizes, kind, (1, 1))
    *batch, column_blocks, row_blocks, rows, columns = sizes
    return ProfiledTensor((*batch, row_blocks * rows, column_blocks * columns), kind, (rows, columns))


def tensor_cells(shapes: str, types: str, formats: str) -> list[tuple[str, ...]]:
    """The shape, type and format of each input, or of each output."""
    parts = (re.sub(r"[\s\"'“”]", "", cell).split(";") for cell in (shapes, types, formats))
    return list(zip_longest(*parts, fillvalue=""))


def profiled_tensors(row: Signature) -> list[list[ProfiledTensor]]:
    """The inputs and the outputs, without those that were left out of the call."""
    sides = (
        (row.input_shapes, row.input_types, row.input_formats),
        (row.output_shapes, row.output_types, row.output_formats),
    )
    return [
        [profiled_tensor(*each) for each in tensor_cells(*side) if fold(each[1]) not in _ABSENT_TYPES] for side in sides
    ]


def _readings(a: ProfiledTensor, b: ProfiledTensor, c: ProfiledTensor) -> list[tuple[bool, bool, int, int, int]]:
    """Each (A transposed, B transposed, m, n, k) that the three shapes allow, with NZ's padding."""

    def size(*axes: tuple[ProfiledTensor, int]) -> int | None:
        smallest = min(tensor.shape[axis] for tensor, axis in axes)
        padded = max(tensor.shape[axis] for tensor, axis in axes)
        return padded if all(tensor.holds(axis, smallest) for tensor, axis in axes) else None

    # A plain matmul's B is most often a linear layer's weight, which is stored N x K.
    found = []
    for a_turned, b_turned in product((False, True), (len(b.shape) == 2, len(b.shape) != 2)):
        a_outer, a_k = (-1, -2) if a_turned else (-2, -1)
        b_outer, b_k = (-2, -1) if b_turned else (-1, -2)
        m, n, k = size((a, a_outer), (c, -2)), size((b, b_outer), (c, -1)), size((a, a_k), (b, b_k))
        if m and n and k:
            found.append((a_turned, b_turned, m, n, k))
    return found


def _operand(tensor: ProfiledTensor, transposed: bool = False) -> dict[str, Any]:
    stated = {"dtype": tensor.dtype.name, "format": tensor.fractal and "NZ", "transposed": transposed}
    return {key: value for key, value in stated.items() if value}


def _add_quantisation(mapping: dict[str, Any], extras: list[ProfiledTensor], rows: tuple[int, int]) -> None:
    """Versions of the operator order their scales and bias differently, so each is known by its type and size."""
    if any(extra.dtype is dtypes.E8M0 for extra in extras):
        for side in "ab":
            mapping[side]["dtype"] = mapping[side]["dtype"].replace("float8_", "mxfp8_").removesuffix("fn")
        return
    if any(extra.dtype is dtypes.INT32 for extra in extras):
        mapping["bias"] = {"dtype": "int32"}
    scales = [extra for extra in extras if extra.dtype is not dtypes.INT32]
    if mapping["c"]["dtype"] == "int32" or not scales:
        return
    per_token = len(scales) > 1 and any(
        each.dtype is dtypes.FLOAT32 and prod(each.shape) in rows for each in scales[1:]
    )
    if mapping["c"]["dtype"] == "int8" or (scales[0].dtype.bits == 64 and not per_token):
        mapping["quant"] = "scalar" if prod(scales[0].shape) == 1 else "per_column"
    else:
        mapping["epilogue"] = ["dequant", "per_token_scale"] if per_token else ["dequant"]


def matmul_scenario_of(row: Signature) -> tuple[dict[str, Any], list[str]]:
    """The mapping, and what had to be assumed. Raises Skipped."""
    inputs, outputs = profiled_tensors(row)
    if len(inputs) < 2 or not outputs or min(len(tensor.shape) for tensor in (*inputs[:2], outputs[0])) < 2:
        raise Skipped("the row has no shapes of two matrices and their product")
    (a, b, *extras), c = inputs, outputs[0]
    batch, a_batch, b_batch = (prod(tensor.shape[:-2]) for tensor in (c, a, b))
    readings = _readings(a, b, c)
    if not readings or batch % a_batch or batch % b_batch or batch > a_batch * b_batch:
        raise Skipped("the input shapes do not multiply to the output shape")
    a_turned, b_turned, m, n, k = readings[0]
    assumed = []
    if any(other[1] != b_turned for other in readings):
        assumed.append(f"K = N hides B's transpose: assumed stored {'N x K' if b_turned else 'K x N'}")
    if any(other[0] != a_turned for other in readings):
        assumed.append("M = K hides A's transpose: assumed stored M x K")
    if (m, n) != c.shape[-2:] or k != a.shape[-2 if a_turned else -1] or (a.fractal and c.fractal):
        assumed.append("NZ pads to whole fractals: the padded sizes are timed")
    rows = (c.shape[-2], c.shape[-2] * batch)
    if b_batch == 1 and not a_turned and not a.fractal and not c.fractal:
        m, batch = m * batch, 1  # one B serves every row
    elif min(a_batch, b_batch) < batch:
        assumed.append("an operand is broadcast over the batch: timed as if stored once per product")
    mapping: dict[str, Any] = {"op": "batch_matmul", "batch": batch} if batch > 1 else {"op": "matmul"}
    mapping |= {"m": m, "n": n, "k": k, "a": _operand(a, a_turned), "b": _operand(b, b_turned), "c": _operand(c)}
    if a.dtype is dtypes.FLOAT32 and row.hf32.strip().upper() in ("YES", "TRUE"):
        mapping["a"]["dtype"] = mapping["b"]["dtype"] = "hf32"
    if fold(row.op_type).startswith("quant"):
        _add_quantisation(mapping, extras, rows)
    elif extras and extras[0].shape:
        mapping["bias"] = {"dtype": extras[0].dtype.name}
    return mapping, assumed
