"""`--check`: seeded inputs, and a float64 reference that shares no code with the instruction stream."""

from math import prod

import ml_dtypes
import numpy as np

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import MX_GROUP, DType
from ascend_sim.numerics.formats import CODED, Array, decode, encode, largest, round_fraction, storage
from ascend_sim.operators.matmul.arrays import row_axis, stored_shape
from ascend_sim.operators.matmul.plan import Plan
from ascend_sim.operators.matmul.products import Stack
from ascend_sim.runner.result import Check

SEED = 0
_ATOMICS: dict[str, np.ufunc] = {"add": np.add, "max": np.maximum, "min": np.minimum}
SUM_ERROR = 2.0**-22
"""Allowed for each product summed in float32, as a share of the largest product."""


def _random(rng: np.random.Generator, shape: tuple[int, ...], dtype: DType) -> Array:
    if dtype is dtypes.E8M0:
        return rng.integers(125, 128, shape).astype(np.uint8).view(storage(dtype))
    if dtype.integer:
        high = min(int(largest(dtype)), 127)
        return encode(rng.integers(-high - 1, high + 1, shape), dtype)
    values = (rng.random(shape, np.float32) * 2 - 1) * (largest(dtype) if dtype.bits == 4 else 1)
    # Few enough bits to survive rounding to hf32 on any chip.
    return encode(round_fraction(values, 10) if dtype is dtypes.HF32 else values, dtype)


def seeded_inputs(plan: Plan, stacks: dict[str, Stack]) -> dict[str, Array]:
    rng, scenario = np.random.default_rng(SEED), plan.scenario
    spread = np.sqrt(plan.tiling.single_core_k * plan.tiling.split_k) * (
        largest(scenario.a.dtype) ** 2 / 3 if scenario.a.dtype.integer else 1 / 3
    )
    weight_gain = 1 / (largest(scenario.b.dtype) + 1) if scenario.b.dtype.integer else 1
    # Scales of four bits, which a quant word holds exactly, bring the results to a size that C can hold.
    gain = 2.0 ** -np.ceil(np.log2(spread)) * (32 if scenario.c.dtype.bits == 8 and not scenario.epilogue else 1)
    sizes = {"scale": gain, "per_token_scale": 1, "requant_scale": 32}
    inputs = {}
    for name, stack in stacks.items():
        shape = stored_shape(plan, name, stack)
        if name in sizes:
            inputs[name] = (rng.integers(8, 16, shape) / 16 * sizes[name]).astype(np.float32)
        elif name.startswith("antiquant"):
            values = (
                rng.integers(4, 9, shape) / 8 * weight_gain if name.endswith("scale") else rng.integers(-4, 5, shape)
            )
            inputs[name] = encode(values.astype(np.float32), scenario.a.dtype)
        elif name != "c" or scenario.atomic:
            inputs[name] = _random(rng, shape, stack.first.layout.dtype)
    if plan.problem.quant == "scalar":
        inputs["scale"] = np.array(gain, np.float32)
    return inputs


def _matrices(plan: Plan, name: str, array: Array) -> Array:
    """A tensor's values, with each matrix on the last two axes."""
    return np.moveaxis(array.astype(np.float64), row_axis(plan, name), -2)


def _real(plan: Plan, inputs: dict[str, Array], name: str) -> Array:
    """An operand's values with K as the last axis, scaled, and repeated for the products that share them."""
    scenario = plan.scenario
    operand, k = getattr(scenario, name), scenario.k
    k_rows = operand.transposed == (name == "a")
    values = _matrices(plan, name, decode(inputs[name], operand.dtype))
    values = np.swapaxes(values, -1, -2) if k_rows else values
    if operand.dtype.block_scaled:
        scales = inputs[f"{name}_scale"].astype(np.float64)
        scales = np.swapaxes(scales, -3, -2) if k_rows else scales
        values = (
            values * np.repeat(scales.reshape(*values.shape[:-1], scales.shape[-2] * 2), MX_GROUP, axis=-1)[..., :k]
        )
    if name == "b" and scenario.antiquant:
        offset, scale = (inputs[f"antiquant_{what}"].astype(np.float64)[..., None] for what in ("offset", "scale"))
        values = ((values + offset) * scale).astype(storage(scenario.a.dtype)).astype(np.float64)
    for axis, (whole, own) in enumerate(zip(scenario.batch_axes, operand.batch)):
        values = values if whole == own else np.repeat(values, whole // own, axis)
    return values


def reference(plan: Plan, inputs: dict[str, Array]) -> tuple[Array, float]:
    """C before it is rounded to its type, and how far summing in float32 may move it."""
    scenario = plan.scenario
    a, b = _real(plan, inputs, "a"), _real(plan, inputs, "b")
    if groups := scenario.groups:
        c = np.concatenate([rows @ weight.T for rows, weight in zip(np.split(a, np.cumsum(groups)[:-1]), b)])
    else:
        c = a @ np.swapaxes(b, -1, -2)
    slack = SUM_ERROR * (scenario.k + 1) * np.abs(a).max(initial=0) * np.abs(b).max() * (not scenario.a.dtype.integer)
    for axis, (whole, own) in enumerate(zip(scenario.batch_axes, scenario.c.batch)):
        c = c.reshape(*c.shape[:axis], own, whole // own, *c.shape[axis + 1 :]).sum(axis + 1)
        slack *= whole // own

    def per_column(name: str) -> Array:
        values = np.atleast_1d(inputs[name].astype(np.float64))
        return np.repeat(values, groups, axis=0) if groups and values.ndim > 1 else values[..., None, :]

    if scenario.bias:
        c = c + per_column("bias")
    if scenario.relu:
        c = np.maximum(c, 0)
    for stage in ("dequant",) if plan.problem.quant else scenario.epilogue:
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


def compare(plan: Plan, inputs: dict[str, Array], output: Array) -> Check:
    scenario, dtype = plan.scenario, plan.scenario.c.dtype
    expected, slack = reference(plan, inputs)
    output, limits = _matrices(plan, "c", output), (-largest(dtype) - dtype.integer, largest(dtype))
    if scenario.atomic:
        expected = _ATOMICS[scenario.atomic](np.clip(expected, *limits), _matrices(plan, "c", inputs["c"]))
    expected = np.clip(expected, *limits)
    if dtype.integer:
        bound: Array | float = slack + 0.5
    else:
        info = ml_dtypes.finfo(storage(dtypes.FP8_E5M2 if dtype in CODED else dtype))
        # Atomics round each partial sum to C's type, and each running total.
        writes = len(plan.tiling.k_starts(scenario.k)) * scenario.batch // prod(scenario.c.batch)
        roundings = 2 * writes * (plan.route.kind == "direct" and (writes > 1 or bool(scenario.atomic)))
        size = np.abs(expected) + roundings * max(1, np.abs(expected).max(initial=0))
        bound = slack + float(info.eps) * size + float(info.smallest_subnormal)
    errors = np.abs(output - expected)
    rounded = np.abs(output - np.rint(expected)) if dtype.integer else errors
    return Check(bool((errors <= bound).all()), float(np.nan_to_num(rounded, nan=np.inf).max(initial=0)))
