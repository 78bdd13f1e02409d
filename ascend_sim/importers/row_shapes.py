"""From a profiler's row of a norm, an activation or element-wise work to a scenario mapping."""

import re
from math import prod
from typing import Any

from ascend_sim.hardware.dtypes import INT8
from ascend_sim.importers.shapes import ProfiledTensor, Signature, Skipped, profiled_tensors
from ascend_sim.inputs.schema import fold

_OPS = {
    "rmsnorm": "rms_norm", "addrmsnorm": "add_rms_norm", "inplaceaddrmsnorm": "add_rms_norm", "layernorm": "layer_norm",
    "softmax": "softmax", "swiglu": "swiglu", "gelu": "gelu", "rotarypositionembedding": "rope", "rotarymul": "rope",
    "applyrotaryposemb": "rope", "add": "add", "mul": "mul", "cast": "cast", "ascendquant": "quant",
    "quantize": "quant", "dynamicquant": "dynamic_quant",
}  # fmt: skip
"""By folded operator type, without its version."""


def row_op(op_type: str) -> str | None:
    return _OPS.get(re.sub(r"v\d$", "", fold(op_type)))


def _rope(inputs: list[ProfiledTensor]) -> dict[str, Any]:
    """The last two inputs are cos and sin. A token's row holds its heads of all the others, which are Q and K."""
    *turned, cos, _ = inputs
    tokens, head_dim, elements = prod(cos.shape[:-1]), cos.shape[-1], sum(prod(each.shape) for each in turned)
    if elements % (tokens * head_dim) or turned[0].shape[-1] != head_dim:
        raise Skipped("a RoPE whose angles do not cover whole heads")
    return {"rows": tokens, "columns": elements // tokens, "head_dim": head_dim}


def row_scenario_of(row: Signature) -> tuple[dict[str, Any], list[str]]:
    """The mapping, and what had to be assumed. Raises Skipped."""
    op, (inputs, outputs) = row_op(row.op_type) or "", profiled_tensors(row)
    if len(inputs) < {"rope": 3, "add": 2, "mul": 2}.get(op, 1) or not outputs:
        raise Skipped("the row has no shapes of its inputs and output")
    x, y = inputs[0], outputs[0]
    if x.fractal or not x.shape or (op == "rope" and not inputs[-2].shape):
        raise Skipped("vector work on one number or on fractals")
    if op in ("add", "mul") and {(prod(each.shape), each.dtype) for each in inputs} != {(prod(y.shape), y.dtype)}:
        raise Skipped("an Add or Mul that broadcasts or converts")
    if op == "swiglu" and y.shape[:-1] != x.shape[:-1]:
        raise Skipped("a SwiGlu along another axis than the last")
    if op.endswith("quant") and y.dtype is not INT8:
        raise Skipped("quantisation to another type than int8")
    # A norm's last input is one of its weights, which span the axes that it runs along.
    weights = inputs[-1].shape if op.endswith("norm") else ()
    columns = prod(weights) if weights and weights == x.shape[-len(weights) :] != x.shape else x.shape[-1]
    mapping = {"op": op, "dtype": x.dtype.name, "rows": prod(x.shape) // columns, "columns": columns}
    mapping |= _rope(inputs) if op == "rope" else {"to_dtype": y.dtype.name} if op == "cast" else {}
    return mapping, ["a softmax's axis is not recorded: assumed the last"] if op == "softmax" else []
