"""`--check`: seeded inputs, and a float64 reference that shares no code with the instruction stream."""

from math import prod

import ml_dtypes
import numpy as np

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import MX_GROUP, DType
from ascend_sim.numerics.formats import CODED, Array, decode, encode, largest, round_fraction, storage
from ascend_sim.operators.matmul.arrays import check_memory, inputs_by_part, stored_shape
from ascend_sim.operators.matmul.msd import PARTS
from ascend_sim.operators.matmul.plan import Plan
from ascend_sim.operators.matmul.products import PlacedTensor
from ascend_sim.operators.matmul.workload import MatmulWorkload
from ascend_sim.operators.protocol import Inputs
from ascend_sim.runner.result import Check, Output

SEED = 0
_ATOMICS: dict[str, np.ufunc] = {"add": np.add, "max": np.maximum, "min": np.minimum}
SUM_ERROR = 2.0**-22
"""Allowed for each product summed in float32, as a share of the largest product."""
CHUNK_ELEMENTS = 1 << 20
"""A large operand is drawn and widened this much at a time, so that it is never held in a wider type."""


def _random(rng: np.random.Generator, shape: tuple[int, ...], dtype: DType) -> Array:
    codes = np.empty(prod(shape), storage(dtype))
    for at in range(0, len(codes), CHUNK_ELEMENTS):
        codes[at : at + CHUNK_ELEMENTS] = _random_codes(rng, min(CHUNK_ELEMENTS, len(codes) - at), dtype)
    return codes.reshape(shape)


def _random_codes(rng: np.random.Generator, count: int, dtype: DType) -> Array:
    if dtype is dtypes.E8M0:
        return rng.integers(125, 128, count).astype(np.uint8).view(storage(dtype))
    if dtype.integer:
        high = min(int(largest(dtype)), 127)
        return encode(rng.integers(-high - 1, high + 1, count), dtype)
    values = rng.random(count, np.float32)
    values *= 2
    values -= 1
    values = values * largest(dtype) if dtype.bits == 4 else values
    # Few enough bits to survive rounding to hf32 on any chip.
    return encode(round_fraction(values, 10) if dtype is dtypes.HF32 else values, dtype)


def seeded_inputs(plan: Plan, tensors: dict[str, PlacedTensor]) -> dict[str, Array]:
    rng, workload = np.random.default_rng(SEED), plan.workload
    a, b, c = (tensors[name].spec.layout.dtype for name in "abc")
    spread = np.sqrt(plan.tiling.single_core_k * plan.tiling.split_k) * (largest(a) ** 2 / 3 if a.integer else 1 / 3)
    weight_gain = 1 / (largest(b) + 1) if b.integer else 1
    # Scales of four bits, which a quant word holds exactly, bring the results to a size that C can hold.
    gain = 2.0 ** -np.ceil(np.log2(spread)) * (32 if c.bits == 8 and not workload.epilogue else 1)
    sizes = {"scale": gain, "per_token_scale": 1, "requant_scale": 32}
    inputs = {}
    for name, tensor in tensors.items():
        shape = stored_shape(name, tensor.spec)
        if name in sizes:
            inputs[name] = (rng.integers(8, 16, shape) / 16 * sizes[name]).astype(np.float32)
        elif name.startswith("antiquant"):
            values = (
                rng.integers(4, 9, shape) / 8 * weight_gain if name.endswith("scale") else rng.integers(-4, 5, shape)
            )
            inputs[name] = encode(values.astype(np.float32), a)
        elif name != "c" or workload.atomic:
            inputs[name] = _random(rng, shape, tensor.spec.layout.dtype)
    if plan.problem.quant == "scalar":
        inputs["scale"] = np.array(gain, np.float32)
    return inputs


def all_seeded_inputs(plan: Plan) -> Inputs:
    """As a caller would give them, so as lists for groups that have tensors of their own."""
    program, placed = plan.tensors_alone()
    check_memory(program, with_reference=True)
    parts = list(map(seeded_inputs, plan.parts(), placed))
    return {name: [each[name] for each in parts] for name in parts[0]} if plan.workload.separate_groups else parts[0]


def _matrices(workload: MatmulWorkload, name: str, array: Array) -> Array:
    """A tensor's values, with each matrix on the last two axes."""
    return np.moveaxis(array.astype(np.float64), workload.tensors[name].row_axis, -2)


def _real(workload: MatmulWorkload, inputs: dict[str, Array], name: str, part: slice, rounds: bool) -> Array:
    """That `part` of an operand's M or N: its values with K last, scaled, and repeated for products that share them."""
    spec = workload.tensors[name]
    k, dtype, k_rows = spec.k, spec.layout.dtype, spec.transposed == (name == "a")
    codes = np.moveaxis(inputs[name], spec.row_axis, -2)
    codes = (np.swapaxes(codes, -1, -2) if k_rows else codes)[..., part, :]
    values = (decode(codes, dtype) if dtype in CODED else codes).astype(np.float64)
    if dtype.block_scaled:
        scales = inputs[f"{name}_scale"]
        scales = (np.swapaxes(scales, -3, -2) if k_rows else scales)[..., part, :, :].astype(np.float64)
        values = (
            values * np.repeat(scales.reshape(*values.shape[:-1], scales.shape[-2] * 2), MX_GROUP, axis=-1)[..., :k]
        )
    if name == "b" and workload.antiquant:
        tables = (inputs[f"antiquant_{what}"].reshape(*spec.leading, -1, spec.outer) for what in ("offset", "scale"))
        group = np.arange(k) // workload.antiquant_group_size if workload.antiquant_group_size else [0]
        offset, scale = (np.swapaxes(each[..., part].astype(np.float64), -1, -2)[..., group] for each in tables)
        values = (values + offset) * scale
        values = values.astype(storage(workload.problem.a.dtype)).astype(np.float64) if rounds else values
    for axis, (whole, own) in enumerate(zip(workload.batch_axes, spec.leading)):
        values = values if whole == own else np.repeat(values, whole // own, axis)
    return values


def _product(workload: MatmulWorkload, inputs: dict[str, Array], rounds: bool) -> tuple[Array, float]:
    """A times B, and a bound on the terms of its sums. The larger operand is taken a part at a time."""
    groups = workload.groups
    cut, kept = "ab" if inputs["a"].size > inputs["b"].size and not groups else "ba"
    whole, outer = _real(workload, inputs, kept, slice(None), rounds), workload.tensors[cut].outer
    # Parts as large as the other operand cost no more memory than it does, and keep BLAS at its speed.
    step, parts, top = max(1, max(CHUNK_ELEMENTS, whole.size) * outer // max(1, inputs[cut].size)), [], 0.0
    for at in range(0, max(1, outer), step):
        part = _real(workload, inputs, cut, slice(at, at + step), rounds)
        a, b = (part, whole) if cut == "a" else (whole, part)
        if groups:
            by_group = zip(np.split(a, np.cumsum(groups)[:-1]), b)
            parts.append(np.concatenate([rows @ weight.T for rows, weight in by_group]))
        else:
            parts.append(a @ np.swapaxes(b, -1, -2))
        top = max(top, part.max(initial=0), -part.min(initial=0))
    return np.concatenate(parts, axis=-2 if cut == "a" else -1), top * np.abs(whole).max(initial=0)


def reference(workload: MatmulWorkload, inputs: dict[str, Array], by_msd: bool = False) -> tuple[Array, float]:
    """C before it is rounded to its type, and how far summing in float32 may move it.

    MSD rounds A where the other modes round the weights. Its errors have random signs, so they add up as a root.
    """
    problem, groups = workload.problem, workload.groups
    c, largest_term = _product(workload, inputs, not by_msd)
    slack = 0 if problem.a.dtype.integer else SUM_ERROR * (problem.k + 1) * largest_term
    if by_msd:
        slack += 2 * np.sqrt(problem.k) * PARTS[workload.tensors["b"].layout.dtype].step * largest_term
    for axis, (whole, own) in enumerate(zip(workload.batch_axes, workload.tensors["c"].leading)):
        c = c.reshape(*c.shape[:axis], own, whole // own, *c.shape[axis + 1 :]).sum(axis + 1)
        slack *= whole // own

    def per_column(name: str) -> Array:
        values = np.atleast_1d(inputs[name].astype(np.float64))
        return np.repeat(values, groups, axis=0) if groups and values.ndim > 1 else values[..., None, :]

    if problem.bias:
        c = c + per_column("bias")
    if workload.relu:
        c = np.maximum(c, 0)
    for stage in ("dequant",) if problem.quant else workload.epilogue:
        top = np.abs(c).max(initial=0)
        slack += SUM_ERROR * top
        if stage in ("dequant", "requant", "per_token_scale"):
            name = {"dequant": "scale", "requant": "requant_scale"}.get(stage, stage)
            c = c * (inputs[name][..., None] if stage == "per_token_scale" else per_column(name))
            slack *= inputs[name].max(initial=0)
        elif stage == "swiglu":
            gate, value = np.split(c, 2, axis=-1)
            c, slack = gate * (1 + np.tanh(gate / 2)) / 2 * value, slack * (1 + 3 * top)
        else:
            inner = c / 2 if stage == "silu" else np.sqrt(2 / np.pi) * (c + 0.044715 * c**3)
            c, slack = np.maximum(c, 0) if stage == "relu" else c * (1 + np.tanh(inner)) / 2, slack * 2
    return c, float(slack)


def _compare(plan: Plan, inputs: dict[str, Array], output: Array) -> Check:
    workload, dtype = plan.workload, plan.problem.c.dtype
    expected, slack = reference(workload, inputs, plan.tiling.antiquant_mode == "msd")
    output, limits = _matrices(workload, "c", output), (-largest(dtype) - dtype.integer, largest(dtype))
    if workload.atomic:
        expected = _ATOMICS[workload.atomic](np.clip(expected, *limits), _matrices(workload, "c", inputs["c"]))
    expected = np.clip(expected, *limits)
    # Past C's range, the overflow mode decides between the limit and inf.
    output = np.where(~np.isfinite(output) & (np.abs(expected) == limits[1]), expected, output)
    if dtype.integer:
        bound: Array | float = slack + 0.5
    else:
        info = ml_dtypes.finfo(storage(dtypes.FP8_E5M2 if dtype in CODED else dtype))
        # Atomics round each partial sum to C's type, and each running total.
        writes = len(plan.tiling.k_starts(plan.problem.k)) * workload.batch // prod(workload.tensors["c"].leading)
        roundings = 2 * writes if plan.route.kind == "direct" and (writes > 1 or workload.atomic) else 0
        size = np.abs(expected) + roundings * max(1, np.abs(expected).max(initial=0))
        bound = slack + float(info.eps) * size + float(info.smallest_subnormal)
    errors = np.abs(output - expected)
    rounded = np.abs(output - np.rint(expected)) if dtype.integer else errors
    return Check(bool((errors <= bound).all()), float(np.nan_to_num(rounded, nan=np.inf).max(initial=0)))


def compare_all(plan: Plan, inputs: Inputs, output: Output) -> Check:
    outputs = output if isinstance(output, list) else [output]
    checks = list(map(_compare, plan.parts(), inputs_by_part(plan.workload, inputs), outputs))
    return Check.of_all(checks)
