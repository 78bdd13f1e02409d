"""The 950's NDDMA: a copy from global memory into UB with a stride for each of up to five dimensions, and padding."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, NamedTuple

from msgspec import Struct

from ascend_sim.hardware.units import Space
from ascend_sim.isa.view import View
from ascend_sim.lang.checks import check_range, check_spaces, check_span
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.faults import fault
from ascend_sim.lang.matrices import fill
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.transfers import check_ends, transfer

__all__ = ["NdDmaConfig", "NdDmaLoopInfo", "NdDmaParams", "nd_dma_dci"]

_MAX_DIMENSIONS = 5


class NdDmaLoopInfo(Struct):
    """An entry for each dimension, innermost first, in elements. Strides run from start to start.

    `loop_lp_size` and `loop_rp_size` pad a dimension before and after. Left empty, they pad nothing.
    """

    loop_src_stride: Sequence[int]
    loop_dst_stride: Sequence[int]
    loop_size: Sequence[int]
    loop_lp_size: Sequence[int] = ()
    loop_rp_size: Sequence[int] = ()


class NdDmaParams(Struct):
    """`constant_value` is what the padding holds."""

    loop_info: NdDmaLoopInfo
    constant_value: float = 0

    cache_key = repr


class NdDmaConfig(Struct):
    """With `is_nearest_value_mode` the padding repeats the edge. A padding size given here holds for all dimensions."""

    unset_pad: ClassVar[int] = 0xFFFF
    is_nearest_value_mode: bool = False
    loop_lp_size: int = unset_pad
    loop_rp_size: int = unset_pad


class _Run(NamedTuple):
    """A stretch of one dimension: its length, and at each end its first element and its stride."""

    size: int
    dst_start: int = 0
    dst_stride: int = 1
    src_start: int = 0
    src_stride: int = 1


def _dimensions(info: NdDmaLoopInfo, config: NdDmaConfig) -> Iterator[tuple[_Run, _Run, _Run]]:
    """Each as its left padding, its data and its right padding. Padding reads the nearest element."""
    count = len(info.loop_size)
    lefts, rights = (
        (own or [0] * count) if shared == config.unset_pad else [shared] * count
        for own, shared in ((info.loop_lp_size, config.loop_lp_size), (info.loop_rp_size, config.loop_rp_size))
    )
    fields = info.loop_size, info.loop_dst_stride, info.loop_src_stride, lefts, rights
    if not 1 <= count <= _MAX_DIMENSIONS or any(len(field) != count for field in fields):
        message = f"NdDmaLoopInfo has lists of {', '.join(str(len(field)) for field in fields)} entries"
        fault("out_of_range", f"{message}; give each an entry for each of 1 to {_MAX_DIMENSIONS} dimensions")
    for size, dst_stride, src_stride, left, right in zip(*fields):
        check_range("an entry of loop_size", size, 2**20 - 1)
        check_range("an entry of loop_dst_stride", dst_stride, 2**20 - 1)
        check_range("an entry of loop_src_stride", src_stride, 2**40 - 1)
        check_range("an entry of loop_lp_size", left, 255)
        check_range("an entry of loop_rp_size", right, 255)
        yield (
            _Run(left, 0, dst_stride, 0, 0),
            _Run(size, left * dst_stride, dst_stride, 0, src_stride),
            _Run(right, (left + size) * dst_stride, dst_stride, (size - 1) * src_stride, 0),
        )


def _take(runs: list[_Run], **wanted: int) -> _Run | None:
    """Remove the first run that has these fields."""
    for run in runs:
        if all(getattr(run, name) == value for name, value in wanted.items()):
            runs.remove(run)
            return run
    return None


def _corners(box: Sequence[_Run], outer: list[_Run]) -> Iterator[tuple[int, int]]:
    """Where the box starts at each end, for each index of the dimensions that one instruction has no room for."""
    for indices in product(*(range(run.size) for run in outer)):
        yield (
            sum(run.dst_start for run in box) + sum(i * run.dst_stride for i, run in zip(indices, outer)),
            sum(run.src_start for run in box) + sum(i * run.src_stride for i, run in zip(indices, outer)),
        )


def _target(dst: Tensor, rows: _Run, cols: _Run) -> View:
    if cols.dst_stride == 1:
        return dst.nd(rows.size, cols.size, rows.dst_stride)
    return dst.view(rows.size, cols.size, rows.dst_stride, 1, cols.dst_stride)


def _copy_box(dst: Tensor, src: Tensor, box: Sequence[_Run], first: bool) -> None:
    """Global memory is read in rows, so the columns are a dimension that is dense there."""
    runs = [run for run in box if run.size > 1]
    cols = _take(runs, src_stride=1) or _Run(1)
    rows = _take(runs, dst_stride=1) or _take(runs) or _Run(1)
    matrices = _take(runs) or _Run(1)
    flips = rows.dst_stride == 1 and cols.dst_stride != 1
    for index, (into, of) in enumerate(_corners(box, runs)):
        transfer(
            dst,
            _target(dst[into], cols, rows) if flips else _target(dst[into], rows, cols),
            src,
            src[of].nd(rows.size, cols.size, rows.src_stride),
            transpose=flips,
            count=matrices.size,
            dst_step=dst.dtype.bytes_of(matrices.dst_stride),
            src_step=src.dtype.bytes_of(matrices.src_stride),
            pieces=int(first and not index),
        )


def _fill_box(dst: Tensor, box: Sequence[_Run], value: float) -> None:
    runs = [run for run in box if run.size > 1]
    cols = _take(runs, dst_stride=1) or _Run(1)
    rows = _take(runs) or _Run(1)
    for into, _ in _corners(box, runs):
        check_span("dst", dst, target := _target(dst[into], rows, cols), writes=True)
        fill(target, value)


def copy_dimensions(dst: Tensor, src: Tensor, params: NdDmaParams, config: NdDmaConfig) -> None:
    """`data_copy` in this form."""
    check_ends(Form.ND_DMA, dst, src)
    check_spaces("data_copy with NdDmaParams", "src", src, Space.GM)
    check_spaces("data_copy with NdDmaParams", "dst", dst, Space.UB)
    dimensions = list(_dimensions(params.loop_info, config))
    data = [run for _, run, _ in dimensions]
    if min(run.size for run in data) <= 0:
        return
    if config.is_nearest_value_mode:
        for index, box in enumerate(product(*([run for run in runs if run.size > 0] for runs in dimensions))):
            _copy_box(dst, src, box, first=not index)
        return
    _copy_box(dst, src, data, first=True)
    padded = [_Run(sum(run.size for run in runs), 0, runs[0].dst_stride) for runs in dimensions]
    for axis, (left, _, right) in enumerate(dimensions):
        for side in left, right:
            if side.size > 0:
                _fill_box(dst, [*padded[:axis], side, *data[axis + 1 :]], params.constant_value)


def nd_dma_dci() -> None:
    """Empty NDDMA's cache. Here it has none, and always reads what global memory holds."""
    Form.ND_DMA.require()
