"""What adv.h and adv_tiling.h call. The library's calls start with `adv_`, as some share a name with a basic call."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod as _prod
from typing import Any

from ascend_sim.adv import calls as _calls
from ascend_sim.adv.tilers import is_basic_block as adv_is_basic_block
from ascend_sim.adv.tmp_sizes import TmpSizes as _TmpSizes
from ascend_sim.asc.adv import sizing as _sizing
from ascend_sim.hardware.units import FRACTAL_ROWS as _SIDE
from ascend_sim.hardware.units import ceil_div as _ceil_div
from ascend_sim.lang.faults import unsupported as _unsupported
from ascend_sim.lang.tensors import Tensor as _Tensor

globals().update(
    (name if isinstance(each, type) else f"adv_{name}", each)
    for name, each in [*vars(_calls).items(), *((name, getattr(_sizing, name)) for name in _sizing.__all__)]
    if not name.startswith("_")
)

# By transpose type, the field of a ConfusionTransposeTiling that has each length of the shape, and its unit.
_HEADS = {1: (4, 1), 2: (4, 1), 3: (7, _SIDE), 4: (6, _SIDE), 5: (6, _SIDE), 6: (6, _SIDE)}
_TRANSPOSE_TYPES = (
    "NZ2ND_0213 NZ2NZ_0213 NZ2NZ_012_WITH_N NZ2ND_012_WITH_N NZ2ND_012_WITHOUT_N NZ2NZ_012_WITHOUT_N ND2ND_ONLY"
)


def _shape_fields(transpose_type: int) -> list[tuple[int, int]]:
    if transpose_type in _HEADS:
        return [(1, 1), (2, 1), _HEADS[transpose_type], (3, 1)]
    return [(1, 1), (2, 1)] if transpose_type == len(_HEADS) + 1 else [(0, 1), (1, 1), (2, 1)]


def adv_transpose_tiling(shape: Sequence[int], transpose_type: int) -> dict[str, int]:
    fields = _shape_fields(transpose_type)
    return {f"param{at}": _ceil_div(length, unit) for (at, unit), length in zip(fields, [1, *shape][-len(fields) :])}


def adv_transpose_by_tiling(dst: _Tensor, src: _Tensor, kind: Any, tiling: Any, temp_buffer: _Tensor | None) -> None:
    numbers = {f"TRANSPOSE_{name}": number for number, name in enumerate(_TRANSPOSE_TYPES.split(), 1)}
    fields = _shape_fields(numbers.get(getattr(kind, "name", kind), 0))
    _calls.transpose(dst, src, kind, [getattr(tiling, f"param{at}") * unit for at, unit in fields], temp_buffer)


def adv_broadcast_by_tiling(
    dst: _Tensor, src: _Tensor, dst_shape: Sequence[int], src_shape: Sequence[int], src_inner_pad: bool
) -> None:
    if src_inner_pad and src_shape[-1] % src.dtype.c0:
        _unsupported("Broadcast with srcInnerPad")
    _calls.broadcast(dst, src, dst_shape, src_shape)


def _with_scalar(call: Callable[..., None], dst: _Tensor, index: int, *rest: Any) -> None:
    """Where both sources are tensors, the first element of the one at `index` stands for a number."""
    *sources, count = rest
    if all(isinstance(each, _Tensor) for each in sources):
        sources[index] = sources[index].get_value(0)
    call(dst, *sources, count)


adv_logical_ands, adv_logical_ors = partial(_with_scalar, _calls.logical_and), partial(_with_scalar, _calls.logical_or)


def tensor_if_wanted(tensor: _Tensor, wanted: bool) -> _Tensor | None:
    return tensor if wanted else None


def counted_quantize_params(m: int, n: int, cal_count: int, group_size: int) -> _calls.QuantizeParams:
    return _calls.QuantizeParams(cal_count // n if n else m, n, group_size)


def cumsum_config(is_last_axis: bool, output_last_row: bool, algorithm: int) -> _calls.CumSumConfig:
    return _calls.CumSumConfig(is_last_axis, output_last_row, sklansky=bool(algorithm))


def adv_tmp_sizes(call: str, shape: Sequence[int], type_size: int, **settings: Any) -> _TmpSizes:
    return _sizing.tmp_sizes(call, shape, type_size, settings)


def adv_tmp_factors(call: str, type_size: int, **settings: Any) -> _TmpSizes:
    return _TmpSizes(*_sizing.tmp_factors(call, type_size, settings))


def adv_dequant_factors(shape: Sequence[int]) -> _TmpSizes:
    """Unlike the others, this helper counts its extra room in elements."""
    floats, count = _sizing.tmp_sizes("dequant", shape, 4).most // 4, _prod(shape)
    copies = 1 if len(shape) > 1 else 2
    return _TmpSizes(copies, floats - copies * count)


def adv_antiquant_factors(shape: Sequence[int], **settings: Any) -> _TmpSizes:
    most, least, _ = _sizing.tmp_sizes("antiquant", shape, 1, settings)
    return _TmpSizes(0, most) if most == least else _TmpSizes(1, 0)
