"""`sim.batch_matmul`: IterateBatch's arguments, with the batch spread over the cores."""

from math import prod
from typing import Any, Unpack

from ascend_sim.api.call import ArrayCall, ScenarioKeywords, as_array, sizes
from ascend_sim.errors import SimError
from ascend_sim.operators.matmul.scenario import ROW_AXIS
from ascend_sim.runner.result import Result

_ATOMICS = {0: None, 1: "add", 2: "max", 3: "min", "add": "add", "max": "max", "min": "min"}
_LAYOUT_AXES = 5


def _split(name: str, shape: tuple[int, ...], layout: str) -> tuple[tuple[int, ...], tuple[int, int]]:
    """An array's batch axes, and the shape of one stored matrix."""
    if len(shape) < 2 or (layout != "NORMAL" and len(shape) != _LAYOUT_AXES):
        needs = "[batch, rows, columns]" if layout == "NORMAL" else f"the five axes of {layout}"
        raise SimError(f"{name}: its shape is {shape}; give {needs}")
    *leading, columns = shape
    rows = leading.pop(ROW_AXIS.get(layout, -1))
    return tuple(leading) or (1,), (rows, columns)


def batch_matmul(
    a: Any,
    b: Any,
    /,
    bias: Any = None,
    *,
    batch_a: int | None = None,
    batch_b: int | None = None,
    en_sequential_write: bool = False,
    matrix_stride_a: int = 0,
    matrix_stride_b: int = 0,
    matrix_stride_c: int = 0,
    en_partial_sum: bool = False,
    en_atomic: int | str = 0,
    layout: str = "NORMAL",
    layout_c: str | None = None,
    reduce_g: bool = False,
    transpose_a: bool = False,
    transpose_b: bool = False,
    dtype: Any = None,
    out_dtype: Any = None,
    initial_c: Any = None,
    scale: Any = None,
    offset: Any = None,
    antiquant_scale: Any = None,
    antiquant_offset: Any = None,
    exact: bool = False,
    **keys: Unpack[ScenarioKeywords],
) -> Result:
    """One product for each matrix of the larger batch; consecutive products share a matrix of the smaller.

    `layout` names the axes of both arrays. C is then BNGS1S2 unless `layout_c` says otherwise.
    `reduce_g` adds up the products along the last batch axis. Matrix strides are in elements, and times in
    microseconds. The other keywords are those of `matmul`.
    """
    for key, on in (("en_sequential_write", en_sequential_write), ("en_partial_sum", en_partial_sum)):
        if on:
            raise SimError(f"{key}: it needs C in UB or L0C, and here C is in GM; use asc.adv.Matmul in a kernel")
    if not isinstance(en_atomic, int | str) or en_atomic not in _ATOMICS:
        raise SimError(f"en_atomic: {en_atomic!r} is no mode; use 0 (none), 1 (add), 2 (max) or 3 (min)")
    call = ArrayCall(
        keys, scale=scale, offset=offset, antiquant_scale=antiquant_scale, antiquant_offset=antiquant_offset
    )
    arrays = as_array("a", a), as_array("b", b)
    common = {"dtype": dtype, "layout": layout}
    left = call.operand("a", arrays[0], transposed=transpose_a, matrix_stride=matrix_stride_a, **common)
    right = call.operand("b", arrays[1], transposed=transpose_b, matrix_stride=matrix_stride_b, **common)
    (axes_a, shape_a), (axes_b, shape_b) = (
        _split("a", arrays[0].shape, left.layout),
        _split("b", arrays[1].shape, right.layout),
    )
    rank = max(len(axes_a), len(axes_b))
    for name, axes, count in (("a", axes_a, batch_a), ("b", axes_b, batch_b)):
        if count not in (None, prod(axes)):
            raise SimError(f"batch_{name}: {count!r} disagrees with the array; use {prod(axes)}, or leave it out")
        padding = (None,) * (rank + 2 - call.inputs[name].ndim)
        for each in call.inputs.keys() & (name, f"{name}_scale"):
            call.inputs[each] = as_array(each, call.inputs[each])[padding]
        call.keys[name]["batch"] = (1,) * (rank - len(axes)) + axes
    batch = tuple(map(max, call.keys["a"]["batch"], call.keys["b"]["batch"]))
    call.operand(
        "c",
        None if initial_c is None else as_array("initial_c", initial_c),
        dtype=out_dtype,
        layout=layout_c or ("NORMAL" if left.layout == "NORMAL" else "BNGS1S2"),
        batch=(*batch[:-1], 1) if reduce_g else None,
        matrix_stride=matrix_stride_c,
    )
    if bias is not None:
        call.operand("bias", as_array("bias", bias))
    shape = sizes(shape_a, shape_b, left.transposed, right.transposed, "a and b")
    return call.run(exact, op="batch_matmul", batch=batch, atomic=_ATOMICS[en_atomic], **shape)
