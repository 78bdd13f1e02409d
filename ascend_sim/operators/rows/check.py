"""Seeded inputs, and each operator's definition in float64. Nothing here is shared with the kernel."""

from collections.abc import Mapping

import ml_dtypes
import numpy as np

from ascend_sim.hardware.dtypes import DType
from ascend_sim.numerics.formats import Array, storage
from ascend_sim.operators.protocol import Inputs
from ascend_sim.operators.rows.problem import RowProblem, RowTensor
from ascend_sim.runner.result import Check, Output

ARITHMETIC_ERROR = 2.0**-18
"""What float32 steps may add, as a share of the largest element of a row or of its inputs."""
_ELEMENTS_AT_ONCE = 1 << 20


def _seeded(tensor: RowTensor, op: str, random: np.random.Generator) -> Array:
    values = random.standard_normal(tensor.shape, np.float32)
    if tensor.name == "x" and op != "cast":  # rows differ in size and mean, so that a mix-up of statistics shows
        values = (values + random.random((len(values), 1), np.float32)) * (
            0.5 + 2 * random.random((len(values), 1), np.float32)
        )
    elif tensor.name == "x":
        values = np.clip(30 * values, -127, 127)
    elif tensor.name == "scale":  # most of int8's range is used, and seldom left
        values = np.clip(4 * values, -7, 7)
    return (np.abs(values) if tensor.dtype.name == "uint8" else values).astype(storage(tensor.dtype))


def seeded_inputs(problem: RowProblem) -> Inputs:
    random = np.random.default_rng(0)
    return {each.name: _seeded(each, problem.op, random) for each in problem.tensors if not each.written}


def _unit(x: Array, epsilon: float) -> Array:
    return np.asarray(x / np.sqrt(np.mean(x * x, axis=1, keepdims=True) + epsilon))


def _reference(problem: RowProblem, given: Mapping[str, Array], target: DType) -> list[Array]:
    """Before rounding to the outputs' types."""
    x, epsilon = given["x"], problem.epsilon
    match problem.op:
        case "rms_norm":
            return [_unit(x, epsilon) * given["gamma"]]
        case "add_rms_norm":
            return [_unit(x + given["residual"], epsilon) * given["gamma"], x + given["residual"]]
        case "layer_norm":
            return [_unit(x - x.mean(axis=1, keepdims=True), epsilon) * given["gamma"] + given["beta"]]
        case "softmax":
            powers = np.exp(x - x.max(axis=1, keepdims=True))
            return [powers / powers.sum(axis=1, keepdims=True)]
        case "swiglu":
            gate, value = np.split(x, 2, axis=1)
            return [gate * (1 + np.tanh(gate / 2)) / 2 * value]
        case "gelu":
            return [x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2]
        case "rope":
            cos, sin = given["cos"][:, None], given["sin"][:, None]
            first, second = np.split(heads := x.reshape(len(x), -1, cos.shape[-1]), 2, axis=2)
            return [(heads * cos + np.concatenate([-second, first], axis=2) * sin).reshape(x.shape)]
        case "add":
            return [x + given["other"]]
        case "mul":
            return [x * given["other"]]
        case "cast":
            return [np.trunc(x) if target.integer else x]
        case "quant":
            return [x * given["scale"] + given["offset"]]
        case "dynamic_quant":
            scale = np.abs(x).max(axis=1, keepdims=True) / 127
            return [x / np.where(scale, scale, 1), scale]


def _judged(found: Array, exact: Array, size: Array, roundings: int) -> tuple[bool, float]:
    """An element may be off by half a step of its type for each rounding, and by the arithmetic's share of `size`."""
    if found.dtype.kind in "iu":
        exact, rounding = np.clip(exact, np.iinfo(found.dtype).min, np.iinfo(found.dtype).max), np.array(0.5)
    else:
        limits = ml_dtypes.finfo(found.dtype)
        rounding = np.maximum(np.abs(exact) * float(limits.eps), float(limits.smallest_subnormal)) / 2
    error = np.abs(found.astype(np.float64).reshape(exact.shape) - exact)
    return bool((error <= roundings * rounding + ARITHMETIC_ERROR * size).all()), float(error.max())


def compare(problem: RowProblem, inputs: Inputs, output: Output) -> Check:
    outputs, verdicts = output if isinstance(output, list) else [output], []
    rows, columns = inputs["x"].shape
    target = next(each.dtype for each in problem.tensors if each.written)
    for first in range(0, rows, height := max(1, _ELEMENTS_AT_ONCE // columns)):
        band = slice(first, first + height)
        given = {name: (each[band] if each.ndim > 1 else each).astype(np.float64) for name, each in inputs.items()}
        # Where terms cancel, the error follows the terms and not the result.
        cancels = problem.op in ("layer_norm", "rope", "quant")
        terms = np.abs(given["x"]).max(axis=1, keepdims=True) if cancels else 0
        roundings = 1 + problem.rounds_before_gamma, 1
        for found, exact, times in zip(outputs, _reference(problem, given, target), roundings):
            verdicts.append(_judged(found[band], exact, np.abs(exact).max(axis=1, keepdims=True) + terms, times))
    passed, errors = zip(*verdicts)
    return Check(all(passed), float(np.max(errors)))
