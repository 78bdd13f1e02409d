"""Vector calls that convert, and the scale that some of them apply."""

from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT16, INT32, UINT64
from ascend_sim.hardware.units import Pipe, Space
from ascend_sim.isa.quant_word import quant_word
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_span, check_tensor
from ascend_sim.lang.faults import fault, unsupported
from ascend_sim.lang.matrices import compute
from ascend_sim.lang.recorder import active
from ascend_sim.lang.repeats import LastArguments, Mask, RepeatParams, spans_of
from ascend_sim.lang.sync import order
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.values import write_value
from ascend_sim.lang.vector import check_call, record
from ascend_sim.lang.vector_rules import has_quirk, need_vector_unit

__all__ = ["RoundMode", "VdeqInfo", "add_deq_relu", "cast", "cast_deq", "set_deq_scale", "truncate"]

_WORDS = 16
"""One for each int16 of a block."""


class RoundMode(Enum):
    """How `cast` rounds. CAST_NONE is CAST_RINT wherever precision is lost."""

    CAST_NONE = ""
    CAST_RINT = "even"
    CAST_ROUND = "away"
    CAST_FLOOR = "floor"
    CAST_CEIL = "ceil"
    CAST_TRUNC = "trunc"
    CAST_ODD = "odd"
    CAST_HYBRID = "hybrid"

    @property
    def key(self) -> str:
        """As chip files name it."""
        return self.name.removeprefix("CAST_").lower()


class VdeqInfo(Struct):
    """A scale, an offset and whether the result is signed, for each of the 16 elements of a block."""

    scale: Sequence[float]
    offset: Sequence[int]
    sign_mode: Sequence[bool]


class _DeqScale(Struct, frozen=True):
    """The register holds one of the three at a time."""

    scale: float | None = None
    word: int | None = None
    words_address: int | None = None


def set_deq_scale(
    scale: float | Tensor | None = None, offset: int | VdeqInfo | None = None, sign_mode: bool = False,
    *, vdeq: Tensor | None = None, vdeq_info: VdeqInfo | None = None,
) -> None:  # fmt: skip
    """`(scale)` serves casts from int32 to float16, and `(scale, offset, sign_mode)` those from int16 to 8 bits.

    `(vdeq, vdeq_info)` has Scalar write 16 such words into the tensor `vdeq`, for `cast_deq` with `is_vec_deq`.
    """
    first, second = vdeq or scale, vdeq_info or offset
    if isinstance(first, Tensor) and isinstance(second, VdeqInfo):
        need_vector_unit()
        check_tensor("vdeq", words := first.reinterpret_cast(UINT64), _WORDS)
        for index, fields in enumerate(zip(second.scale, second.offset, second.sign_mode)):
            write_value(words[index].nd(1, 1), quant_word(*fields))
        order(Pipe.SCALAR, Pipe.VECTOR)
        held = _DeqScale(words_address=words.address)
    elif first is None or isinstance(first, Tensor) or isinstance(second, VdeqInfo):
        fault("out_of_range", "set_deq_scale takes (scale), (scale, offset, sign_mode) or (vdeq, vdeq_info)")
    else:
        held = _DeqScale(scale=float(first)) if second is None else _DeqScale(word=quant_word(first, second, sign_mode))
    active().set_register(held)


def _scale(call: str) -> float:
    if (scale := active().register(_DeqScale).scale) is None:
        fault("uninitialized", f"{call} from int32 to float16 multiplies by a scale; call set_deq_scale(scale) first")
    return scale


@cached
def cast(
    dst: Tensor, src: Tensor, round_mode: RoundMode, count: Mask | None = None, repeat_times: int | None = None,
    repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """Convert `count` elements, or repeats as in `add`. From float32 to float32 it rounds to whole numbers."""
    check_call("cast", (dst, src), converts=True, mode=round_mode.key)
    if round_mode is RoundMode.CAST_HYBRID:
        unsupported("cast with CAST_HYBRID")
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    if (src.dtype, dst.dtype) == (INT32, FLOAT16) and not has_quirk("casts_int32_unscaled"):
        record("scale", (dst, src), last, _scale("cast"))
    else:
        whole = dst.dtype is src.dtype and not dst.dtype.integer and round_mode is not RoundMode.CAST_NONE
        record("round" if whole else "cast", (dst, src), last, mode=round_mode.value)


@cached
def truncate(dst: Tensor, src: Tensor, round_mode: RoundMode, count: int) -> None:
    """Round `count` elements to whole numbers of their own type."""
    check_call("truncate", (dst, src), mode=round_mode.key)
    record("round", (dst, src), LastArguments(count), mode=round_mode.value)


@cached
def add_deq_relu(
    dst: Tensor, src0: Tensor, src1: Tensor, count: Mask | None = None, repeat_times: int | None = None,
    repeat_params: RepeatParams | None = None, is_set_mask: bool = True,
    *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """dst = max((src0 + src1) * scale, 0), from int32 to float16, with the scale of `set_deq_scale`."""
    check_call("add_deq_relu", (dst, src0, src1), converts=True)
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    record("add_deq_relu", (dst, src0, src1), last, _scale("add_deq_relu"))


def _half_blocks(dst: Tensor, wide: View, upper: bool) -> View:
    """`wide` says where the results would lie if they were as wide as their sources."""
    start = dst.shifted(wide.address - dst.address + upper * BLOCK_BYTES // 2)
    block_stride = 2 * wide.group_stride if wide.group else BLOCK_BYTES
    return start.view(wide.rows, wide.cols, 2 * wide.row_stride, _WORDS, block_stride)


@cached
def cast_deq(
    dst: Tensor, src: Tensor, count: Mask | None = None, repeat_times: int | None = None,
    repeat_params: RepeatParams | None = None, is_set_mask: bool = True, is_vec_deq: bool = True,
    half_block: bool = True, *, mask: Mask | None = None, repeat_time: int | None = None,
) -> None:  # fmt: skip
    """Scale as `set_deq_scale` says. The 8-bit results of a block fill half a block: with `half_block` its second."""
    check_call("cast_deq", (dst, src), converts=True)
    if isinstance(repeat_times, bool):  # pyasc takes the two options right after a count
        is_vec_deq, half_block = repeat_times, half_block if repeat_params is None else bool(repeat_params)
        repeat_times = repeat_params = None
    last = LastArguments(count, repeat_times, repeat_params, is_set_mask, mask, repeat_time)
    if src.dtype is INT32:
        record("scale", (dst, src), last, _scale("cast_deq"))
        return
    held = active().register(_DeqScale)
    if (held.words_address if is_vec_deq else held.word) is None:
        form = "vdeq, vdeq_info" if is_vec_deq else "scale, offset, sign_mode"
        fault("uninitialized", f"cast_deq with is_vec_deq={is_vec_deq} has no scale; call set_deq_scale({form}) first")
    for span, (wide, source) in spans_of((dst.reinterpret_cast(src.dtype), src), last):
        check_span("dst", dst, target := _half_blocks(dst, wide, half_block), writes=True)
        words = [Tensor(Space.UB, held.words_address or 0, UINT64).nd(source.rows, _WORDS, 0)] if is_vec_deq else []
        compute("cast_deq", target, source, *words, scalar=held.word, mask=span.mask, repeats=span.repeats)
