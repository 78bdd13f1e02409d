"""The largest elements of each row, and sorting a whole tensor, by Sort32 and merges."""

from math import inf

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import FLOATS, CallTensors, demand, need_registers, sequence
from ascend_sim.adv.progression import arange
from ascend_sim.adv.rows import along_rows
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware.dtypes import BFLOAT16, FLOAT16, FLOAT32, INT8, INT16, INT32, UINT8, UINT32, DType
from ascend_sim.hardware.units import round_up
from ascend_sim.isa.formulas import PAIR_BYTES
from ascend_sim.isa.view import View
from ascend_sim.lang import sorting
from ascend_sim.lang.faults import unsupported
from ascend_sim.lang.repeats import MAX_REPEATS
from ascend_sim.lang.tensors import Tensor

__all__ = ["TopKInfo", "concat", "extract", "sort", "topk"]

_RUN = 32


class TopKInfo(Struct):
    """`outter` rows of `inner` elements, a multiple of 32. `n` of them hold data, and the rest have to sort last."""

    outter: int = 1
    inner: int = 0
    n: int = 0


def _pairs(scratch: Scratch, count: int, dtype: DType) -> View:
    return scratch.take(1, count * PAIR_BYTES // dtype.sizeof(), dtype)


def _sort(pairs: View, x: View, indices: View, spare: View, descending: bool, whole: bool) -> None:
    """Pairs by falling score, in runs of 32 or `whole`. To have them rise, the scores are negated into `spare`."""
    if not descending:
        v.mul(negated := v.reshaped(spare, x.rows, x.cols), x, -1)
        x = negated
    order = v.tensor_of(indices).reinterpret_cast(UINT32)
    sorting.sort(v.tensor_of(pairs), v.tensor_of(x), order, v.tensor_of(spare), x.rows * x.cols // _RUN, whole)
    v.barrier()


def _unpair(dst: View, pairs: View, run: int, index: bool = False) -> None:
    """The scores or the indices of the first pairs of each run."""
    step = PAIR_BYTES // dst.dtype.sizeof()
    start = v.tensor_of(pairs).reinterpret_cast(dst.dtype)[int(index) :]
    v.pack(dst, start.view(dst.rows, dst.cols, run * step, group=1, group_stride=step))


def _void_finished_rows(indices: View, finished: View, n: int, scratch: Scratch) -> None:
    wide, kept, blocks = (
        scratch.take(indices.rows, 1, FLOAT16),
        *(scratch.take(indices.rows, each, INT32) for each in (1, 8)),
    )
    v.copy(wide, finished)
    v.linear(wide, wide, -1, 1)
    v.step("cast", kept, wide, mode="even")
    v.add(indices, indices, -n)
    v.mul(indices, indices, along_rows(kept, indices.cols, blocks))
    v.add(indices, indices, n)


def concat(dst: Tensor, src: Tensor, tmp: Tensor, repeat_time: int) -> None:
    """Point `dst` at the scores as `asc.sort` takes them: at `src`, or where it takes proposals, at those in `tmp`."""
    dst.become(sorting.concat(src, tmp, repeat_time))


def extract(dst_value: Tensor, dst_index: Tensor, src: Tensor, repeat_time: int) -> None:
    """Take the records of `repeat_time` repeats of `asc.sort` apart, into their scores and their indices."""
    sorting.extract(dst_value, dst_index, src, repeat_time)


@sequence
def topk(
    dst: Tensor, dst_index: Tensor, src: Tensor, k: int, info: TopKInfo, is_largest: bool = True,
    src_index: Tensor | None = None, finish: Tensor | None = None, temp_buffer: Tensor | None = None,
    small: bool = False,
) -> None:  # fmt: skip
    """The `k` largest or smallest elements of each row, in order, and their indices. Their rows are whole blocks.

    `src_index` has the indices of one row, by default from 0. A row whose byte in `finish` is set gets the index `n`.
    With `small`, rows have 32 elements, `src_index` has those of every row, and the results have no padding.
    """
    given, scratch, rows, cols = CallTensors("topk"), Scratch("topk", temp_buffer), info.outter, info.inner
    most = _RUN if small else 4096
    demand(
        rows > 0 and 0 < cols <= most and cols % _RUN == 0,
        f"inner of topk is {cols:,}; it has to be a multiple of 32, up to {most:,}",
    )
    demand(0 < k <= cols, f"k of topk is {k:,}; it has to be 1 to inner, which is {cols:,}")
    x, height = given.matrix("src", src, FLOATS, rows, cols), min(rows, MAX_REPEATS) if small else 1
    values = given.matrix("dst", dst, (src.dtype,), rows, k, k if small else round_up(k, src.dtype.c0))
    places = given.matrix("dst_index", dst_index, (INT32,), rows, k, k if small else round_up(k, INT32.c0))
    stage = scratch.fork()
    pairs = _pairs(stage, height * cols, src.dtype)
    spare = stage.take(height, 0 if is_largest else cols, src.dtype) if small else _pairs(stage, cols, src.dtype)
    if src_index is None:
        indices = stage.take(height, cols, INT32)
        arange(v.tensor_of(indices), 0, 1, cols)
        v.copy(v.rows_of(indices, 1, height), v.by_column(indices, height - 1))
    else:
        indices = given.matrix("src_index", src_index, (INT32,), rows if small else 1, cols)
    for first in range(0, rows, height):
        own = v.rows_of(indices, first if small and src_index else 0, height)
        _sort(pairs, v.rows_of(x, first, height), own, spare, is_largest, whole=not small)
        _unpair(v.rows_of(values, first, height), pairs, cols)
        _unpair(v.rows_of(places, first, height), pairs, cols, index=True)
    if not is_largest:
        v.mul(values, values, -1)
    if finish is not None:
        finished = given.matrix("finish", finish, (UINT8,), rows, 1)
        _void_finished_rows(places, finished, info.n, Scratch("topk", temp_buffer, borrows=True))


@sequence
def sort(
    dst: Tensor, dst_index: Tensor | None, src: Tensor, count: int, is_descend: bool = False,
    src_index: Tensor | None = None, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """Sort `count` elements, keeping equal ones in their order. `dst_index` gets their indices, by default from 0."""
    need_registers("sort of a whole tensor")
    if src.dtype not in (*FLOATS, BFLOAT16, INT8, UINT8, INT16) or (dst_index and dst_index.dtype.bits != 32):
        unsupported(f"sort of {src.dtype}{f' with indices of {dst_index.dtype}' if dst_index else ''}")
    given, scratch, padded = CallTensors("sort"), Scratch("sort", temp_buffer), round_up(count, _RUN)
    demand(count > 0, f"count of sort is {count:,}; it starts at 1")
    x, result = given.matrix("src", src, None, 1, count), given.matrix("dst", dst, (src.dtype,), 1, count)
    work = FLOAT16 if src.dtype is FLOAT16 or src.dtype.bits == 8 else FLOAT32
    keys, indices = scratch.take(1, padded, work), scratch.take(1, padded, INT32)
    pairs, spare, data = _pairs(scratch, padded, work), _pairs(scratch, padded, work), v.columns_of(keys, 0, count)
    v.fill(keys, -inf if is_descend else inf)
    v.copy(data, x)
    arange(v.tensor_of(indices), 0, 1, padded)
    if src_index is not None and dst_index is not None:
        own = given.matrix("src_index", src_index, (dst_index.dtype,), 1, count)
        v.copy(v.reshaped(indices, 1, count, own.dtype), own)
    _sort(pairs, keys, indices, spare, is_descend, whole=True)
    _unpair(data, pairs, padded)
    if not is_descend:
        v.mul(data, data, -1)
    v.copy(result, data)
    if dst_index is not None:
        _unpair(given.matrix("dst_index", dst_index, None, 1, count), pairs, padded, index=True)
