"""What vector_forms.h, vector.h, reductions.h, rearranging.h and scalar_calls.h call."""

from collections.abc import Callable, Sequence
from typing import Any

from ascend_sim.hardware.dtypes import UINT16, DType
from ascend_sim.lang import reductions as _reductions
from ascend_sim.lang import vector as _vector
from ascend_sim.lang.casts import *
from ascend_sim.lang.casts import VdeqInfo, set_deq_scale
from ascend_sim.lang.faults import fault as _fault
from ascend_sim.lang.gathers import *
from ascend_sim.lang.gathers import GatherMaskParams, gather_mask, get_gather_mask_remain_count
from ascend_sim.lang.reductions import *
from ascend_sim.lang.reductions import ReduceOrder, get_reduce_max_min_count
from ascend_sim.lang.repeats import *
from ascend_sim.lang.repeats import Mask
from ascend_sim.lang.scalar_calls import *
from ascend_sim.lang.selection import *
from ascend_sim.lang.selection import CMPMODE, SelMode, compare
from ascend_sim.lang.sorting import *
from ascend_sim.lang.sorting import get_mrg_sort_result
from ascend_sim.lang.tensors import Tensor as _Tensor
from ascend_sim.lang.transposes import *
from ascend_sim.lang.vector import *
from ascend_sim.lang.vector_rules import has_quirk as _has_quirk

SELMODE = SelMode
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div", "&": "bitwise_and", "|": "bitwise_or"}
_COMPARISONS = {"<": "LT", ">": "GT", "<=": "LE", ">=": "GE", "==": "EQ", "!=": "NE"}


def VectorMask(low: int, high: int, bitwise: bool) -> Mask:
    return (low, high) if bitwise else low - (low >> 63 << 64)


def assign_formula(dst: _Tensor, src0: _Tensor, symbol: str, src1: _Tensor) -> None:
    """`dst = src0 + src1` and its kin work on the whole of `dst`, and a comparison on the whole of `src0`."""
    if symbol in _COMPARISONS:
        compare(dst, src0, src1, CMPMODE[_COMPARISONS[symbol]], src0.get_size())
        return
    if symbol in "&|" and dst.dtype.bits == 32 and dst.dtype.integer and _has_quirk("bitwise_in_halves"):
        dst, src0, src1 = (each.reinterpret_cast(UINT16) for each in (dst, src0, src1))
    getattr(_vector, _ARITHMETIC[symbol])(dst, src0, src1, dst.get_size())


def reduce_groups(
    group: str, kind: str, dst: _Tensor, src: _Tensor, mask: Mask, repeats: int, dst_rep_stride: int,
    src_blk_stride: int, src_rep_stride: int, order: ReduceOrder, is_set_mask: bool,
) -> None:  # fmt: skip
    """ReduceDataBlock, ReducePairElem and ReduceRepeat, as the calls that they replace."""
    call: Callable[..., None] | None = getattr(_reductions, f"{group}_reduce_{kind.lower()}", None)
    if call is None:
        _fault("out_of_range", f"this reduction has no ReduceType::{kind}; give SUM")
    middle = (mask, repeats) if group == "whole" else (repeats, mask)
    ordered = (order,) if group == "whole" and kind != "SUM" else ()
    call(dst, src, *middle, dst_rep_stride, src_blk_stride, src_rep_stride, *ordered, is_set_mask)


def get_reduce_max_min_value(dtype: DType) -> Any:
    return get_reduce_max_min_count(dtype)[0]


def get_reduce_max_min_index(dtype: DType) -> int:
    return get_reduce_max_min_count(dtype)[1]


def gather_mask_and_count(
    dst: _Tensor, src: _Tensor, pattern: _Tensor | int, counts: bool, mask: int, params: GatherMaskParams
) -> int:
    gather_mask(dst, src, pattern, counts, mask, params)
    return get_gather_mask_remain_count() if params.repeat_times and (mask or not counts) else 0


def taken_from_list(number: int) -> int:
    return get_mrg_sort_result()[number]


def set_deq_scales(vdeq: _Tensor, scale: Sequence[float], offset: Sequence[int], signed: Sequence[bool]) -> None:
    set_deq_scale(vdeq, VdeqInfo(scale, offset, signed))


def value_of_code(code: int, dtype: DType) -> float:
    """ToFloat of a type that Scalar only holds."""
    import numpy as np

    from ascend_sim.numerics.formats import decode, storage

    return float(decode(np.array([code % 2**dtype.bits], np.uint8).view(storage(dtype)), dtype).item())
