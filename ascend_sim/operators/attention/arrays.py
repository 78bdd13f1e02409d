"""Attention's arrays into global memory, its output back, and the reference that `--check` holds it to.

Each array is (tokens, heads, dim), with the sequences one after another.
"""

from itertools import accumulate

import numpy as np

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.dtypes import BFLOAT16
from ascend_sim.numerics.formats import Array, decode, encode, storage
from ascend_sim.numerics.memories import GlobalMemory
from ascend_sim.operators.arrays import as_codes, check_numeric_bytes, missing, numeric
from ascend_sim.operators.attention.handoff import MASK_MARGIN, MASK_PITCH
from ascend_sim.operators.attention.kernel import AttentionKernel
from ascend_sim.operators.attention.plan import AttentionPlan
from ascend_sim.operators.attention.schedule import TILE
from ascend_sim.operators.attention.shape import AttentionShape
from ascend_sim.operators.protocol import Inputs, Loaded
from ascend_sim.runner.device import Device
from ascend_sim.runner.result import Check

_BYTES_PER_ELEMENT = 12
"""As the caller's codes, as those in global memory, and twice as float32."""
_REFERENCE_SCORES = 1 << 22
"""At a time."""


def _sizes(shape: AttentionShape) -> dict[str, tuple[int, int, int]]:
    queries, keys = sum(shape.q_lens), sum(shape.kv_lens)
    sizes = {"q": (queries, shape.heads, shape.head_dim), "k": (keys, shape.kv_heads, shape.head_dim)}
    elements = (queries * shape.heads + sum(shape.stored_kv_lens) * shape.kv_heads) * (
        shape.head_dim + shape.v_head_dim
    )
    check_numeric_bytes(elements * _BYTES_PER_ELEMENT)
    return sizes if shape.latent else sizes | {"v": (keys, shape.kv_heads, shape.v_head_dim)}


def _codes(shape: AttentionShape, inputs: Inputs) -> dict[str, Array]:
    sizes, codes = _sizes(shape), {}
    for name in inputs.keys() - sizes.keys() - {"v"}:
        raise SimError(f"inputs.{name}: attention has no such input; {way_out(name, sizes)}")
    for name, size in sizes.items():
        if inputs.get(name) is None:
            raise missing(name, size)
        if (array := numeric(name, inputs[name])).shape != size:
            raise SimError(f"inputs.{name}: its shape is {array.shape}; give {size}, which is tokens, heads and dim")
        codes[name] = np.ascontiguousarray(as_codes(name, array, shape.dtype))
    if shape.latent and inputs.get("v") is not None:
        v, within = as_codes("v", numeric("v", inputs["v"]), shape.dtype), codes["k"][..., : shape.v_head_dim]
        if v.shape != within.shape or v.tobytes() != within.tobytes():
            raise SimError("inputs.v: with head_dim 576 and v_head_dim 512, V is part of K; give k[..., :512], or no v")
    return codes


def _paged(shape: AttentionShape, array: Array) -> Array:
    """Each sequence from the start of a page. The rest of its last page holds NaN, which nothing may read."""
    paged = np.full((sum(shape.stored_kv_lens), *array.shape[1:]), np.nan, array.dtype)
    for start, first, length in zip(
        accumulate(shape.stored_kv_lens, initial=0), accumulate(shape.kv_lens, initial=0), shape.kv_lens
    ):
        paged[start : start + length] = array[first : first + length]
    return paged


def load(plan: AttentionPlan, device: Device, inputs: Inputs) -> Loaded:
    shape = plan.shape
    codes, kernel = _codes(shape, inputs), AttentionKernel(plan, device)
    memory, tensors = GlobalMemory(program := kernel.record()), kernel.tensors
    for name, array in codes.items():
        memory.bind(getattr(tensors, name), _paged(shape, array) if shape.page_size and name != "q" else array)
    if shape.causal:
        memory.bind(tensors.mask, np.triu(np.ones((TILE, MASK_PITCH), np.int8), MASK_MARGIN + 1))
    out = np.full((sum(shape.q_lens), shape.heads, shape.v_head_dim), np.nan, storage(shape.dtype))
    memory.bind(tensors.out, out)
    return Loaded(program, memory, lambda: out)


def seeded_inputs(shape: AttentionShape) -> Inputs:
    """The scores spread by about 2, so that a few keys carry each row and a wrong one shows."""
    rng, spread = np.random.default_rng(0), min(16.0, 2 / (abs(shape.scale) or 1) / shape.head_dim**0.5)
    draws = {name: rng.standard_normal(size, np.float32) for name, size in _sizes(shape).items()}
    return {name: encode(values * spread if name == "q" else values, shape.dtype) for name, values in draws.items()}


def compare(shape: AttentionShape, inputs: Inputs, output: Array) -> Check:
    """Against float64. Rounding P and the output may each cost half a unit of the weighted mean of |V|."""
    unit = 2.0**-7 if shape.dtype is BFLOAT16 else 2.0**-10
    passed, worst = True, 0.0
    starts = zip(accumulate(shape.q_lens, initial=0), accumulate(shape.kv_lens, initial=0))
    for (first_query, first_key), q_len, kv_len in zip(starts, shape.q_lens, shape.kv_lens):
        for kv_head in range(shape.kv_heads):
            keys = slice(first_key, first_key + kv_len), kv_head
            k = decode(inputs["k"][keys], shape.dtype).astype(np.float64)
            v = k[:, : shape.v_head_dim] if shape.latent else decode(inputs["v"][keys], shape.dtype).astype(np.float64)
            heads = slice(kv_head * shape.group, (kv_head + 1) * shape.group)
            at_once = max(1, _REFERENCE_SCORES // (kv_len * shape.group))
            for token in range(0, q_len, at_once):
                tokens = np.arange(token, min(q_len, token + at_once))
                q, got = (decode(each[first_query + tokens, heads], shape.dtype) for each in (inputs["q"], output))
                scores = q.astype(np.float64) @ k.T * shape.scale
                if shape.causal:
                    scores += np.where(np.arange(kv_len) > tokens[:, None, None] + kv_len - q_len, -np.inf, 0)
                weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
                weights /= weights.sum(axis=-1, keepdims=True)
                error = np.nan_to_num(abs(got - weights @ v), nan=np.inf)
                passed &= bool((error <= 1.25 * unit * (weights @ abs(v)) + 2.0**-22).all())
                worst = max(worst, float(error.max()))
    return Check(passed, worst)
