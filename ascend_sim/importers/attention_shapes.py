"""From a profiler's row of an attention operator to a scenario mapping. The row names no layout and no attribute."""

import re
from math import prod
from typing import Any

from ascend_sim.importers.shapes import Signature, Skipped, profiled_tensor, tensor_cells
from ascend_sim.inputs.schema import fold

ATTENTION_TYPE = re.compile(r"(flashattentionscore|fusedinferattentionscore|(prompt|incre)flashattention)(v\d)?")
MAX_HEADS = 256
_MASK_TYPES = ("bool", "dtbool", "uint8", "dtuint8", "int8", "dtint8")
_TABLE_TYPES = ("int32", "dtint32")
_NO_LENGTHS = "paged or packed attention, whose lengths a profile does not record"
_MISFIT = "the shapes of Q, K and V do not fit each other"
TensorSizes = tuple[int, ...]
HeadLayout = tuple[int, int, int, int]
"""Batch, heads, tokens, and the size of a head."""


def _by_axes(q: TensorSizes, k: TensorSizes, v: TensorSizes, known: TensorSizes) -> tuple[list[HeadLayout], list[str]]:
    """Tensors of four axes are BNSD or BSND. `known` is the batch, heads and queries, if an output shows them."""
    readings = [[(each[0], each[heads], each[3 - heads], each[3]) for each in (q, k, v)] for heads in (1, 2)]
    fitting = [
        each
        for each in readings
        if each[0][1] % each[1][1] == 0 and (each[0][:3] == known if known else each[0][1] <= MAX_HEADS)
    ]
    if not fitting:
        raise Skipped(_MISFIT)
    fitting.sort(key=lambda each: each[1][1])  # a KV cache has more tokens than heads
    assumed = ["attention's layout is not recorded: assumed the one with fewer KV heads"] if len(fitting) > 1 else []
    return fitting[0], assumed


def _by_widths(q: TensorSizes, k: TensorSizes, v: TensorSizes, known: TensorSizes) -> list[HeadLayout]:
    """Tensors of three axes are BSH or SBH, with all heads along the last."""
    batch, heads, queries = known
    size = q[-1] // heads
    kv_heads, keys = k[-1] // (size or 1), prod(k[:-1]) // batch
    layouts = [
        (batch, heads, queries, size),
        (batch, kv_heads, keys, size),
        (batch, kv_heads, keys, v[-1] // (kv_heads or 1)),
    ]
    if any(prod(layout) != prod(shape) for layout, shape in zip(layouts, (q, k, v))):
        raise Skipped(_MISFIT)
    return layouts


def attention_scenario_of(row: Signature) -> tuple[dict[str, Any], list[str]]:
    """The mapping, and what had to be assumed. Raises Skipped."""
    cells = tensor_cells(row.input_shapes, row.input_types, row.input_formats)
    if len(cells) < 3 or not all(shape for shape, _, _ in cells[:3]):
        raise Skipped("the row has no shapes of Q, K and V")
    tensors = [profiled_tensor(*each) for each in cells[:3]]
    (q, k, v), known = (each.shape for each in tensors), tuple[int, ...]()
    matrices = {fold(dtype) for shape, dtype, _ in cells[3:] if "," in shape}
    if fold(row.op_type).startswith("flash"):  # its first output has eight maxima for each query of each head
        known = profiled_tensor(*tensor_cells(row.output_shapes, row.output_types, row.output_formats)[0]).shape[:-1]
    if len(known) not in (0, 3) or matrices.intersection(_TABLE_TYPES) or not len(q) == len(k) == len(v):
        raise Skipped(_NO_LENGTHS)
    if len({each.dtype for each in tensors}) > 1:
        raise Skipped("attention on a quantised KV cache")
    if len(q) == 4 and q[0] == k[0]:
        layouts, assumed = _by_axes(q, k, v, known)
    elif len(q) == 3 and known:
        layouts, assumed = _by_widths(q, k, v, known), []
    else:
        raise Skipped("attention whose heads or lengths a profile does not record")
    (batch, heads, q_len, head_dim), (_, kv_heads, kv_len, _), (*_, v_head_dim) = layouts
    causal = 1 < q_len <= kv_len and bool(matrices.intersection(_MASK_TYPES))
    assumed += ["an attention mask is not recorded: assumed causal"] if causal else []
    mapping = {"op": "attention", "dtype": tensors[0].dtype.name, "batch": batch, "q_len": q_len, "kv_len": kv_len}
    heads_keys = {"heads": heads, "kv_heads": kv_heads, "head_dim": head_dim, "v_head_dim": v_head_dim}
    return mapping | heads_keys | {"causal": causal}, assumed
