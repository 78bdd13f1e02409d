"""`sim.grouped_matmul`: aclnnGroupedMatmul's arguments."""

from itertools import accumulate, pairwise
from math import prod
from typing import Any, Unpack

from ascend_sim.api.call import ArrayCall, ScenarioKeywords, as_array, sizes
from ascend_sim.api.group_list import COUNTS_HINT, read_group_list
from ascend_sim.errors import SimError
from ascend_sim.hardware.dtypes import dtype_named
from ascend_sim.isa.findings import Finding
from ascend_sim.operators.matmul.caveats import MAX_GROUPED_ROW
from ascend_sim.runner.result import Result

MAX_LISTED_TENSORS = 128
MAX_STACKED_WEIGHTS = 1024
_MAX_AXES = 6
_BY_ROW = ("per_token_scale", "a_scale")


def _tensor_list(name: str, given: Any, stacked_axes: int | None = None) -> list[Any]:
    """A list of arrays. One array is a single tensor, unless it has enough axes to lead with the groups."""
    listed = isinstance(given, list | tuple)
    if listed and not 0 < len(given) <= MAX_LISTED_TENSORS:
        raise SimError(
            f"{name}: a tensor list has 1 to {MAX_LISTED_TENSORS} tensors, not {len(given)}; stack more in one array"
        )
    arrays = [as_array(name, each) for each in (given if listed else [given])]
    if len({each.dtype for each in arrays}) > 1:
        raise SimError(f"{name}: its tensors differ in type; convert them all to {arrays[0].dtype}")
    if len(arrays) > 1 or arrays[0].ndim != stacked_axes:
        return arrays
    if not 0 < len(arrays[0]) <= MAX_STACKED_WEIGHTS:
        raise SimError(
            f"{name}: one array holds 1 to {MAX_STACKED_WEIGHTS} groups, not {len(arrays[0])}; split the call"
        )
    return list(arrays[0])


def _check_axes(name: str, arrays: list[Any], most: int) -> None:
    for array in arrays:
        if not 2 <= array.ndim <= most:
            axes = "2" if most == 2 else f"2 to {most}"
            raise SimError(f"{name}: a tensor's shape is {array.shape}; here each has {axes} axes")
        if array.shape[-1] > MAX_GROUPED_ROW:
            raise SimError(f"{name}: its last axis is {array.shape[-1]}; the operator takes {MAX_GROUPED_ROW} at most")


def _cut(array: Any, counts: list[int], axis: int = 0) -> list[Any]:
    return [array[(slice(None),) * axis + (slice(*span),)] for span in pairwise([0, *accumulate(counts)])]


def _rows_by_group(xs: list[Any], groups: int, group_list: Any, kind: Any, axis: int) -> list[tuple[int, int]]:
    heights = [x.shape[axis] for x in xs]
    if len(xs) not in (1, groups):
        raise SimError(f"x: it has {len(xs)} tensors for {groups} weights; give one, or one for each")
    if group_list is None:
        if len(xs) != groups:
            raise SimError(f"group_list: it is missing, and one x is to be shared by {groups} weights; give it")
        return list(enumerate(heights))
    found = read_group_list(group_list, kind, groups, sum(heights))
    if len(xs) > 1 and found != list(enumerate(heights)):
        raise SimError(f"group_list: it disagrees with the rows of x, {repr(heights)[:60]}; leave it out")
    return found


def _output_type(call: ArrayCall, x: str, scale: Any) -> tuple[str, list[str]]:
    """y's type by default, and the vector stages that the inputs ask for."""
    by_row = ["per_token_scale"] if "per_token_scale" in call.inputs else []
    if not dtype_named(x).integer:
        return x if dtype_named(x).bits >= 16 and x != "hf32" else "float32", by_row
    if scale is None:
        return "int32", by_row
    if scale.dtype.kind in "iu":
        return ("float16", ["dequant", *by_row]) if by_row else ("int8", [])
    return "bfloat16" if scale.dtype.name == "bfloat16" else "float16", ["dequant", *by_row]


def _joined(name: str, parts: list[Any], axis: int) -> Any:
    import numpy as np

    try:
        return np.concatenate(parts, axis)
    except ValueError:
        raise SimError(f"{name}: its tensors differ in shape, and the groups' do not; give each the same") from None


def _gather(call: ArrayCall, xs: list[Any], plan: list[tuple[int, int]], groups: int, axis: int, apart: bool) -> None:
    """Turn every input into the scenario's form: one array, or with `apart` one for each group."""
    counts = [rows for _, rows in plan]
    for name, given in call.inputs.items():
        if name == "a" or name in _BY_ROW:
            parts = xs if name == "a" else _tensor_list(name, given)
            along = 0 if name == "per_token_scale" else axis
            if len(parts) not in (1, len(plan)) or min(part.ndim for part in parts) <= along:
                raise SimError(f"{name}: give one array for all the rows, or one for each of {len(plan)} groups")
            if (rows := sum(part.shape[along] for part in parts)) != (wanted := sum(x.shape[axis] for x in xs)):
                raise SimError(f"{name}: it has {rows} rows; give one for each of x's {wanted}")
            parts = _cut(parts[0], counts, along) if len(parts) == 1 else parts
            call.inputs[name] = parts if apart else _joined(name, parts, along)
            continue
        by_group = name.startswith("antiquant") and call.stated("antiquant_group_size")
        parts = given if name == "b" else _tensor_list(name, given, 4 if name == "b_scale" else 3 if by_group else 2)
        if len(parts) != groups:
            raise SimError(f"{name}: it has {len(parts)} tensors for {groups} weights; give one for each")
        parts = [parts[index] for index, _ in plan]
        call.inputs[name] = parts if apart else _joined(name, [part[None] for part in parts], 0)


def _deliver(
    result: Result, counts: list[int], shapes: list[tuple[int, ...]], single: bool, y: list[Any] | None
) -> None:
    """Put the groups' rows into y, or into new tensors of these leading `shapes`."""
    import numpy as np

    parts = result.output if isinstance(result.output, list) else _cut(result.output, counts)
    wanted = [(*shape, part.shape[1]) for shape, part in zip(shapes, parts)]
    outputs = y or [np.zeros(shape, parts[0].dtype) for shape in wanted]
    if [each.shape for each in outputs] != wanted or outputs[0].dtype != parts[0].dtype:
        raise SimError(f"y: this call writes {parts[0].dtype} of shapes {repr(wanted)[:80]}; give those")
    for output, part in zip(_cut(outputs[0], counts) if single else outputs, parts):
        output[...] = part.reshape(output.shape)
    result.output = outputs[0] if single else outputs


def grouped_matmul(
    x: Any,
    weight: Any,
    bias: Any = None,
    scale: Any = None,
    offset: Any = None,
    antiquant_scale: Any = None,
    antiquant_offset: Any = None,
    group_list: Any = None,
    split_item: int | None = None,
    y: Any = None,
    *,
    group_list_type: int | str = "totals",
    transpose_x: bool = False,
    transpose_weight: bool = False,
    out_dtype: Any = None,
    exact: bool = False,
    **keys: Unpack[ScenarioKeywords],
) -> Result:
    """y[i] = x[i] x weight[i] + bias[i]. Each tensor argument is a list of arrays, or one array for all groups.

    `group_list` holds running totals of rows, unless `group_list_type` is "counts" or "pairs".
    `result.output` is a list under `split_item` 0 or 1, and one array under 2 or 3; by default it is as x is.
    A given `y` is written in place. Times are in microseconds. The other keywords are those of `matmul`.
    """
    # The operator's own names for these end in Optional.
    named: dict[str, Any] = dict(keys)
    bias, scale, offset, antiquant_scale, antiquant_offset, group_list = (
        named.pop(f"{name}_optional", value)
        for name, value in zip(
            ("bias", "scale", "offset", "antiquant_scale", "antiquant_offset", "group_list"),
            (bias, scale, offset, antiquant_scale, antiquant_offset, group_list),
        )
    )
    if offset is not None:
        raise SimError("offset: the operator takes none; pack it into the scale with sim.quant_words(scale, offset)")
    if split_item not in (None, 0, 1, 2, 3):
        raise SimError(f"split_item: {split_item!r} is no mode; use 0 or 1 for a y per group, 2 or 3 for a single y")
    call = ArrayCall(named, scale=scale, antiquant_scale=antiquant_scale, antiquant_offset=antiquant_offset)
    xs, weights = _tensor_list("x", x), _tensor_list("weight", weight, 3)
    ys = None if y is None else _tensor_list("y", y)
    if ys and not all(hasattr(each, "__array__") for each in (y if isinstance(y, list | tuple) else [y])):
        raise SimError("y: it is written in place, which a plain list cannot be; give arrays")
    if ys and not all(each.flags.writeable for each in ys):
        raise SimError("y: it is read-only, and is written in place; give a copy")
    left, right = call.operand("a", xs, transposed=transpose_x), call.operand("b", weights, transposed=transpose_weight)
    if left.transposed and right.transposed:
        raise SimError("transpose_x, transpose_weight: the operator takes one or the other; store one of them plain")
    single = len(ys or xs) == 1 if split_item is None else split_item >= 2
    _check_axes("x", xs, 2 if single or left.transposed or group_list is not None else _MAX_AXES)
    _check_axes("weight", weights, 2)
    leading, axis = [each.shape[:-1] for each in xs], int(left.transposed)
    xs = [each.reshape(prod(each.shape[:-1]), each.shape[-1]) for each in xs]
    plan = _rows_by_group(xs, len(weights), group_list, group_list_type, axis)
    shapes = [
        sizes(xs[index % len(xs)].shape, weights[index].shape, left.transposed, right.transposed, f"group {index}")
        for index, _ in plan
    ]
    n, k, counts = [each["n"] for each in shapes], [each["k"] for each in shapes], [rows for _, rows in plan]
    if single and len(set(n)) > 1:
        raise SimError(f"split_item: a single y needs one N, and the weights have {repr(n)[:60]}; use split_item=0")
    if bias is not None:
        call.operand("bias", _tensor_list("bias", bias, 2)[0])
        call.inputs["bias"] = bias
    default, stages = _output_type(call, str(left.dtype), None if scale is None else _tensor_list("scale", scale, 2)[0])
    c = call.operand("c", dtype=out_dtype or (ys[0].dtype if ys else default))
    apart = len(set(zip(n, k))) > 1
    _gather(call, xs, plan, len(weights), axis, apart)
    epilogue = stages if c.dtype != "int8" else []
    found = {"n": n, "k": k} if apart else {"n": n[0], "k": k[0]}
    result = call.run(exact, op="grouped_matmul", groups=counts, epilogue=epilogue, **found)
    rows = sum(each.shape[axis] for each in xs)
    folded = len(xs) == len(counts) and group_list is None and not axis
    _deliver(result, counts, [(rows,)] if single else leading if folded else [(each,) for each in counts], single, ys)
    if sum(counts) < rows:
        message = f"rows {sum(counts)} to {rows - 1} of x are in no group"
        if single:
            message += f", and are left untouched in y{'' if ys else ' (which was not given, so holds zeros)'}"
        if sum(accumulate(counts)) == rows and group_list_type in (0, "totals"):
            message += f"; {COUNTS_HINT}"
        result.findings.append(Finding("untouched_rows", "note", message))
    return result
