"""Vector calls that move elements to fixed places: broadcasts, transposes, interleaving and padding."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT16, UINT64, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Pipe, Space, round_up
from ascend_sim.isa.formulas import BLOCKS_PER_REPEAT
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_range, check_span, check_tensor
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.repeats import (
    MAX_REPEATS,
    MAX_STRIDE,
    BrcbRepeatParams,
    LastArguments,
    Mask,
    RepeatParams,
    RepeatSpan,
    check_strides,
    spans_of,
)
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import LOCAL_ADDRESS_MASK, Tensor
from ascend_sim.lang.values import read_values
from ascend_sim.lang.vector import check_call
from ascend_sim.lang.vector_rules import as_codes, check_scratch, has_quirk, need_vector_unit, use_as_scratch

__all__ = [
    "TransDataTo5HDParams", "TransposeParamsExt", "TransposeType", "brcb", "de_interleave", "interleave",
    "trans_data_to_5hd", "transpose", "vector_padding",
]  # fmt: skip

_LIST_LENGTH = 16
_PAD_MODES = ("edge", "mirror", "reflect")


class TransposeType(IntEnum):
    """`transpose` has TRANSPOSE_ND2ND_B16, and the two between NCHW and NHWC. The others are the high-level call's."""

    TRANSPOSE_TYPE_NONE, TRANSPOSE_NZ2ND_0213, TRANSPOSE_NZ2NZ_0213, TRANSPOSE_NZ2NZ_012_WITH_N = range(4)
    TRANSPOSE_NZ2ND_012_WITH_N, TRANSPOSE_NZ2ND_012_WITHOUT_N, TRANSPOSE_NZ2NZ_012_WITHOUT_N = range(4, 7)
    TRANSPOSE_ND2ND_ONLY, TRANSPOSE_ND_UB_GM, TRANSPOSE_GRAD_ND_UB_GM, TRANSPOSE_ND2ND_B16 = range(7, 11)
    TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW, TRANSPOSE_ND2ND_021, TRANSPOSE_ND2ND_102 = range(11, 15)
    TRANSPOSE_ND2ND_210, TRANSPOSE_ND2NZ_WITH_INTLV = range(15, 17)


class TransposeParamsExt(Struct):
    """The lengths of the four axes, and what to do with them."""

    n_size: int = 0
    c_size: int = 0
    h_size: int = 0
    w_size: int = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


class TransDataTo5HDParams(Struct):
    """Strides count 32-byte blocks, and a single repeat starts one stride in. The halves are of 8-bit types' blocks."""

    dst_high_half: bool = False
    src_high_half: bool = False
    repeat_times: int = 1
    dst_rep_stride: int = 0
    src_rep_stride: int = 0


@cached
def brcb(dst: Tensor, src0: Tensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    """Each repeat takes eight elements of `src0`, and fills a 32-byte block of `dst` with each."""
    check_call("brcb", (dst, src0))
    check_tensor("dst", dst)
    check_tensor("src0", src0)
    check_range("repeat_times", repeat_times, MAX_REPEATS)
    check_strides(repeat_params, repeat_times)
    if repeat_times > 0:
        span = RepeatSpan(BLOCKS_PER_REPEAT * dst.dtype.c0, repeat_times)
        blocks = span.of(dst, repeat_params.dst_blk_stride, repeat_params.dst_rep_stride)
        check_span("dst", dst, blocks, writes=True)
        compute("brcb", blocks, src0.nd(repeat_times, BLOCKS_PER_REPEAT), repeats=repeat_times)


def _transpose_each(dst: Tensor, src: Tensor, count: int, rows: int, cols: int) -> None:
    check_tensor("dst", dst, count * rows * cols)
    check_tensor("src", src, count * rows * cols)
    for start in range(0, count * rows * cols, rows * cols or 1):
        compute("transpose", as_codes(dst)[start:].nd(cols, rows), as_codes(src)[start:].nd(rows, cols))


@cached
def transpose(
    dst: Tensor, src: Tensor, shared_tmp_buffer: Tensor | None = None, params: TransposeParamsExt | None = None
) -> None:
    """Transpose one matrix of 16 x 16 elements of a 16-bit type, or with `params` go between NCHW and NHWC."""
    kind = params.transpose_type if params else TransposeType.TRANSPOSE_ND2ND_B16
    if params is None or kind is TransposeType.TRANSPOSE_ND2ND_B16:
        check_call("transpose", (dst, src))
        _transpose_each(dst, src, 1, FRACTAL_ROWS, FRACTAL_ROWS)
    elif kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        check_call("transpose_nchw", (dst, src))
        check_fields(params, n_size=MAX_STRIDE, c_size=4095)
        check_range("h_size * w_size", pixels := params.h_size * params.w_size, 4095)
        if pixels % src.dtype.c0:
            report("misaligned", f"h_size * w_size is {pixels:,}; it has to be a multiple of {src.dtype.c0}")
        channels, from_nchw = params.c_size, kind is TransposeType.TRANSPOSE_NCHW2NHWC
        if shared_tmp_buffer is not None and has_quirk("transposes_in_scratch") and min(channels, pixels) > 1:
            size = (channels + 2 if from_nchw else 2 * channels + 1) * max(FRACTAL_ROWS, src.dtype.c0) * BLOCK_BYTES
            check_scratch("transpose", shared_tmp_buffer, size)
            use_as_scratch(shared_tmp_buffer, min(size, shared_tmp_buffer.size_bytes or size))
        _transpose_each(dst, src, params.n_size, *((channels, pixels) if from_nchw else (pixels, channels)))
    elif kind is not TransposeType.TRANSPOSE_TYPE_NONE:
        known = "TRANSPOSE_ND2ND_B16, TRANSPOSE_NCHW2NHWC or TRANSPOSE_NHWC2NCHW"
        fault("out_of_range", f"transpose_type is {kind.name}; with TransposeParamsExt it has to be {known}")


def _blocks(name: str, given: Tensor | Sequence[Tensor | int], dtype: DType) -> list[Tensor]:
    """The 16 tensors of a list, whose entries may be addresses, and may lie in UB."""
    if isinstance(given, Tensor):
        given = read_values(given.reinterpret_cast(UINT64).nd(1, _LIST_LENGTH), "trans_data_to_5hd")
    if len(given) != _LIST_LENGTH:
        fault("out_of_range", f"{name} has {len(given)} entries; it needs {_LIST_LENGTH}")
    tensors = [
        each if isinstance(each, Tensor) else Tensor(Space.UB, each & LOCAL_ADDRESS_MASK, dtype) for each in given
    ]
    for tensor in tensors:
        check_tensor(f"an entry of {name}", tensor)
    return tensors


def _even_runs(addresses: Sequence[int], joins: bool) -> Iterator[tuple[int, int, int, int]]:
    """Cut a list into what one view can name: (first entry, entries, entries in a group, bytes between groups)."""
    paired = joins and all(second - first == BLOCK_BYTES for first, second in zip(addresses[::2], addresses[1::2]))
    group = 2 if paired else 1
    steps, at = [second - first for first, second in pairwise(addresses[::group])], 0
    while at <= len(steps):
        count = 1
        while at + count <= len(steps) and steps[at + count - 1] == steps[at] >= group * BLOCK_BYTES:
            count += 1
        yield at * group, count * group, group, steps[at] if count > 1 else 0
        at += count


def trans_data_to_5hd(
    dst_list: Tensor | Sequence[Tensor | int] = (), src_list: Tensor | Sequence[Tensor | int] = (),
    params: TransDataTo5HDParams | None = None, dtype: DType = FLOAT16,
    *, dst: Tensor | None = None, src: Tensor | None = None,
) -> None:  # fmt: skip
    """In each repeat, 16 blocks are the rows of a matrix, and 16 others get its transpose.

    A list holds tensors or their addresses, or is a tensor of addresses. `dtype` is the type at addresses.
    """
    need_vector_unit()
    params, dst_list, src_list = params or TransDataTo5HDParams(), dst or dst_list, src or src_list
    targets, sources = _blocks("dst_list", dst_list, dtype), _blocks("src_list", src_list, dtype)
    if isinstance(dst_list, Tensor) or isinstance(src_list, Tensor):
        order(Pipe.SCALAR, Pipe.VECTOR)
    check_call("trans_data_to_5hd", (*targets, *sources))
    check_fields(params, repeat_times=MAX_REPEATS, dst_rep_stride=MAX_STRIDE, src_rep_stride=MAX_STRIDE)
    dtype, repeats = targets[0].dtype, params.repeat_times
    width = min(dtype.c0, _LIST_LENGTH)

    def start(tensor: Tensor, stride: int, high_half: bool) -> Tensor:
        return as_codes(tensor)[(repeats == 1) * stride * dtype.c0 + high_half * (dtype.c0 - width) :]

    dst_pitch, src_pitch = params.dst_rep_stride * dtype.c0, params.src_rep_stride * dtype.c0
    rows = [start(each, params.src_rep_stride, params.src_high_half).nd(repeats, width, src_pitch) for each in sources]
    for first, count, group, step in _even_runs([each.address for each in targets], joins=width == dtype.c0):
        place = start(targets[first], params.dst_rep_stride, params.dst_high_half)
        view = place.view(repeats, count * width, dst_pitch, group * width, step // dtype.sizeof())
        check_span("dst_list", targets[first + count - 1], view, writes=True)
        compute("transpose_blocks", view, *rows, mode=str(first * width))


def _every_other(tensor: Tensor, first: int, count: int) -> View:
    return as_codes(tensor)[first:].view(1, count, 0, 1, 2)


def _check_pairs(call: str, tensors: Sequence[Tensor], counts: Sequence[int]) -> None:
    check_call(call, tensors)
    for index, (tensor, count) in enumerate(zip(tensors, counts)):
        check_tensor("a source" if index > 1 else "a dst", tensor, count)
    if counts[-1] % 2:
        fault("out_of_range", f"the count of {call} is {counts[-1]:,}; it has to be even")


@cached
def interleave(dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor, count: int) -> None:
    """Take elements from `src0` and `src1` in turn: `count` for `dst0`, and then `count` for `dst1`."""
    _check_pairs("interleave", (dst0, dst1, src0, src1), [count] * 4)
    half = count // 2
    for start, dst in (0, dst0), (half, dst1):
        for first, src in enumerate((src0, src1)):
            compute("copy", _every_other(dst, first, half), as_codes(src)[start:].nd(1, half))


@cached
def de_interleave(dst0: Tensor, dst1: Tensor, src0: Tensor, src1: Tensor | None, count: int) -> None:
    """Deal the `count` elements of `src0`, and then those of `src1` if there is one, to `dst0` and `dst1` in turn."""
    sources, half = (src0, src1) if src1 else (src0,), count // 2
    _check_pairs("de_interleave", (dst0, dst1, *sources), [half * len(sources)] * 2 + [count] * len(sources))
    for index, src in enumerate(sources):
        for first, dst in enumerate((dst0, dst1)):
            compute("copy", as_codes(dst)[index * half :].nd(1, half), _every_other(src, first, half))


@cached
def vector_padding(
    dst: Tensor, src: Tensor, pad_mode: int, pad_side: bool, count: Mask | None = None,
    repeat_times: int | None = None, repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None,
) -> None:  # fmt: skip
    """Each block of `dst` continues that of `src` to the left, or with `pad_side` to the right.

    `pad_mode` 0 repeats the edge, 1 mirrors the block, and 2 mirrors it without the edge, ending in a zero.
    """
    check_call("vector_padding", (dst, src))
    if pad_mode not in range(len(_PAD_MODES)):
        fault("out_of_range", f"pad_mode is {pad_mode}; it has to be 0, 1 or 2")
    mode = f"{_PAD_MODES[pad_mode]} {'right' if pad_side else 'left'}"
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask)
    for span, (target, source) in spans_of((as_codes(dst), as_codes(src)), last):
        whole_blocks = replace(source, cols=round_up(source.cols, src.dtype.c0))
        compute("pad_blocks", target, whole_blocks, mode=mode, mask=span.mask, repeats=span.repeats)
