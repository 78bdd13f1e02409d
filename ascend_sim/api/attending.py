"""`sim.attention`."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack

from ascend_sim.api.call import OperatorKeywords, as_array, refuse_restated
from ascend_sim.api.scenarios import run
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.inputs.schema import convert
from ascend_sim.operators.attention.shape import MLA_DIMS
from ascend_sim.runner.result import Result

AxisOrder = Literal["BNSD", "BSND"]


class AttentionKeywords(OperatorKeywords, total=False):
    """docs/operators.md describes the keys."""

    page_size: int | None


def _is_ragged(given: Any) -> bool:
    return isinstance(given, list | tuple) and all(hasattr(each, "shape") for each in given)


def _sequences(name: str, given: Any, layout: AxisOrder) -> list[Any]:
    """Each as (tokens, heads, dim)."""
    ragged = _is_ragged(given)
    arrays = [as_array(name, each) for each in (given if ragged else [given])]
    if not ragged and arrays[0].ndim == 4:
        arrays = list(arrays[0])
    axes = "batch, heads, tokens, dim" if layout == "BNSD" else "batch, tokens, heads, dim"
    if not arrays or any(each.ndim != arrays[0].ndim or each.ndim not in (2, 3) or not each.size for each in arrays):
        shapes = [each.shape for each in arrays[:2]] if ragged else as_array(name, given).shape
        raise SimError(f"{name}: its shape is {shapes}; give ({axes}), or a list with an array for each sequence")
    found = [each[:, None] if each.ndim == 2 else each.swapaxes(0, 1) if layout == "BNSD" else each for each in arrays]
    if len({(each.shape[1:], each.dtype) for each in found}) > 1:
        raise SimError(f"{name}: its sequences differ in heads, dim or type; let only their tokens differ")
    return found


def _laid_out_like(q: Any, sequences: list[Any], layout: AxisOrder) -> Any:
    import numpy as np

    axes = np.ndim(q[0] if _is_ragged(q) else q)
    found = [each[:, 0] if axes == 2 else each.swapaxes(0, 1) if layout == "BNSD" else each for each in sequences]
    return found if _is_ragged(q) else np.stack(found) if axes == 4 else found[0]


def _lengths(sequences: list[Any]) -> int | list[int]:
    lengths = [len(each) for each in sequences]
    return lengths if len(set(lengths)) > 1 else lengths[0]


def _shape_keys(q: list[Any], k: list[Any], v: list[Any] | None) -> dict[str, Any]:
    (_, heads, dim), (_, kv_heads, k_dim) = q[0].shape, k[0].shape
    if len(q) != len(k) or dim != k_dim:
        sizes = f"q has {len(q)} sequences of dim {dim}, and k {len(k)} of dim {k_dim}"
        raise SimError(f"q and k: {sizes}; make both equal, or give the `layout` that they have")
    if v is None and dim != MLA_DIMS[0]:
        raise SimError(f"v: it is part of k only with a dim of {MLA_DIMS[0]} (MLA), not {dim}; give it")
    if v is not None and [each.shape[:2] for each in v] != [each.shape[:2] for each in k]:
        raise SimError("k and v: they differ in sequences, heads or tokens; let only their dim differ")
    return {
        "op": "attention", "batch": len(q), "q_len": _lengths(q), "kv_len": _lengths(k), "heads": heads,
        "kv_heads": kv_heads, "head_dim": dim, "v_head_dim": MLA_DIMS[1] if v is None else v[0].shape[2],
    }  # fmt: skip


def _own_dtype(arrays: Mapping[str, Any]) -> str:
    for name, array in arrays.items():
        if array.dtype.name not in ("float16", "bfloat16") or array.dtype != arrays["q"].dtype:
            raise SimError(
                f"{name}: it is {array.dtype}, and attention takes all float16 or all bfloat16; convert it, or give"
                " dtype='float16' to have it rounded"
            )
    return str(arrays["q"].dtype.name)


def attention(
    q: Any,
    k: Any,
    v: Any = None,
    *,
    causal: bool = False,
    scale: float | None = None,
    layout: AxisOrder = "BNSD",
    dtype: Any = None,
    exact: bool = False,
    **keys: Unpack[AttentionKeywords],
) -> Result:
    """softmax(Q x K^T x scale) x V, as the chip computes it. That is `output`, and times are in microseconds.

    Arrays are (batch, heads, tokens, dim) as in PyTorch, or with `layout="BSND"` (batch, tokens, heads, dim). The
    batch axis may be left out, and the heads too. Sequences of different lengths are lists of arrays. K and V may
    have fewer heads than Q. With a dim of 576 and no `v`, V is the first 512 columns of K (MLA).

    `causal` aligns the last query with the last key, and `scale` defaults to 1 / sqrt(dim). `dtype` is what the
    arrays are rounded to, if not their own type. `exact` steps every instruction. `chip`, `schedule`, `cache` and
    `page_size` are a scenario's keys.
    """
    import numpy as np

    layout = convert(layout, AxisOrder, "layout")  # type: ignore[arg-type]
    given = {"q": q, "k": k} | ({} if v is None else {"v": v})
    sequences = {name: _sequences(name, array, layout) for name, array in given.items()}
    found = _shape_keys(sequences["q"], sequences["k"], sequences.get("v"))
    refuse_restated(keys, found)
    arrays = {name: np.concatenate(each) for name, each in sequences.items()}
    named = _own_dtype(arrays) if dtype is None else dtype_named(getattr(dtype, "__name__", dtype), "dtype").name
    result = run({**keys, **found, "dtype": named, "causal": causal, "scale": scale}, arrays, exact=exact)
    outputs = np.split(np.asarray(result.output), np.cumsum([len(each) for each in sequences["q"]])[:-1])
    result.output = _laid_out_like(q, outputs, layout)
    return result
