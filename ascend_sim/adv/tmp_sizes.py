"""The scratch that the vendor's calls ask for, as its Get...MaxMinTmpSize helpers give it.

The figures are those of the helpers in asc-devkit, and each call here gets by with the least of them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from math import prod
from typing import Any, NamedTuple

from msgspec import Struct

from ascend_sim.adv.rows import BLOCK, LANES, half_of
from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import REPEAT_BYTES, ceil_div, round_up


class TmpSizes(NamedTuple):
    """In bytes: with `most` a call takes one round, and with less than `least` it fails.

    `fits` is false if the call does not take this shape with these settings.
    """

    most: int
    least: int
    fits: bool = True


class InputShape(Struct, frozen=True):
    """A call's input: its shape, the bytes of an element, and whether the chip has vector registers."""

    shape: Sequence[int]
    size: int
    registers: bool

    @property
    def count(self) -> int:
        return prod(self.shape)

    @property
    def cols(self) -> int:
        return self.shape[-1]

    @property
    def rows(self) -> int:
        return self.count // self.cols

    @property
    def block(self) -> int:
        return BLOCK_BYTES // self.size

    @property
    def is_half(self) -> bool:
        return self.size == 2


def input_shape(chip: Chip, shape: Sequence[int], type_size: int, axes: int = 1) -> InputShape:
    if len(shape) < axes or min(shape) <= 0:
        raise SimError(f"shape: {list(shape)}; this call needs at least {axes} lengths, each from 1")
    if type_size not in (1, 2, 4, 8):
        raise SimError(f"type_size: {type_size}; it is the bytes of an element, so 1, 2, 4 or 8")
    return InputShape(tuple(shape), type_size, bool(chip.register_cycles_per_repeat))


# Copies of the input that an element-wise call keeps: for 2-byte types, for 4-byte ones, and for those when reused.
_COPIES = {
    name: copies
    for names, copies in {
        "acos asin cosh": (6, 2, 2), "acosh ceil trunc": (2, 1, 1), "asinh sign": (3, 3, 3), "atan": (12, 5, 5),
        "atanh sinh tanh": (4, 1, 1), "axpy frac geglu": (4, 0, 0), "cos sin": (8, 3, 2), "digamma": (16, 7, 6),
        "erf": (8, 3, 3), "erfc": (16, 7, 7), "floor": (2, 0, 0), "fmod": (8, 1, 1), "lgamma": (26, 8, 7),
        "round": (1, 0, 0), "sigmoid xor": (1, 1, 1), "swiglu": (6, 0, 0), "tan": (10, 4, 4),
        "arange log log10 silu swish unpad antiquantize hypot rint fma where is_nan is_inf": (0, 0, 0),
        "bitwise_and bitwise_or bitwise_xor bitwise_not logical_and logical_or logical_xor logical_not": (0, 0, 0),
    }.items()
    for name in names.split()
}  # fmt: skip


def _copies(x: InputShape, copies: int, size: int = 0, extra: int = 0) -> TmpSizes:
    return TmpSizes(copies * max(x.count * (size or x.size), REPEAT_BYTES) + extra, copies * REPEAT_BYTES + extra)


def _same(size: int) -> TmpSizes:
    return TmpSizes(size, size)


def _floats(most: int, least: int) -> TmpSizes:
    return TmpSizes(4 * most, 4 * least)


def softmax_row_floats(
    call: str,
    x: InputShape,
    is_update: bool = False,
    is_front: bool = False,
    sum_size: int = 0,
    basic_block: bool = False,
) -> int:
    """The scratch of a softmax call for each row of a round, in float32 elements."""
    block = BLOCK_BYTES // (sum_size or x.size)
    match call:
        case "softmax_flash" if is_update:
            return 4 * block + 2 * x.cols
        case "softmax_grad":
            return 2 * block + 3 * x.cols + LANES if x.is_half else (1 if is_front else 2) * block + x.cols + LANES
        case "softmax_flash_v2" if basic_block and x.cols % LANES == 0:
            return block + (x.cols if x.is_half else 0) + (2 if x.cols == 1024 else 1) * LANES
        case "softmax_flash_v2":
            return 2 * block + x.cols + LANES if x.is_half else block + LANES
        case "softmax_flash_v3":
            return 5 * block + 2 * x.cols + LANES
    return block + x.cols + LANES


def _register_softmax(call: str, x: InputShape, is_update: bool, is_front: bool, block: int, basic_block: bool) -> int:
    """The least scratch on chips with vector registers, in float32 elements."""
    if call == "softmax_grad":
        return round_up(x.rows, LANES) if is_front else round_up(2 * x.rows, 2 * LANES)
    if call == "softmax_flash_v3":
        return x.rows * (LANES + x.cols + (block if is_update else 0))
    if call == "softmax_flash_v2" and is_update:
        if not x.is_half:
            return round_up(x.rows, LANES) + 2 * block * x.rows
        return round_up(2 * x.rows, 2 * LANES) + x.rows * (x.cols + (3 if block == BLOCK else 2) * block)
    plain = x.rows * ((4 if basic_block else BLOCK) + x.cols) + 4 * LANES + round_up(x.rows, BLOCK)
    return max(0 if is_update else plain, x.rows * (block + x.cols))


def _softmax(
    call: str, x: InputShape, is_update: bool = False, is_front: bool = False, sum_size: int = 0,
    basic_block: bool = False, without_brc: bool = False,
) -> TmpSizes:  # fmt: skip
    block, basic = BLOCK_BYTES // (sum_size or x.size), basic_block and x.cols % LANES == 0
    row, whole_row = (
        softmax_row_floats(call, x, is_update, is_front, sum_size, each)
        for each in (basic, basic and not x.rows % BLOCK)
    )
    if x.registers:
        least, usual = (_register_softmax(call, x, is_update, is_front, block, each) for each in (basic_block, False))
        if call == "softmax_flash_v3" or (call == "softmax_flash_v2" and is_update and x.rows <= 2):
            whole_row = 0
        elif call != "softmax_grad" and not (call == "softmax_flash_v2" and is_update):
            whole_row = block + x.cols + LANES
        return _floats(max(usual, x.rows * whole_row), least)
    most = x.rows
    while basic and x.rows % BLOCK == 0 and most * x.cols >= LANES * REPEAT_BYTES:
        most //= 2
    return _floats(most * whole_row, (min(x.block, x.rows) if without_brc else BLOCK if basic else 1) * row)


def _rmsnorm(x: InputShape, basic_block: bool = False) -> TmpSizes:
    copies, fits = 2 if x.is_half else 1, not basic_block or not (x.cols % LANES or x.rows % BLOCK or x.cols >= 2048)
    return _floats(copies * x.count + round_up(x.rows, x.block), copies * x.cols + BLOCK)._replace(fits=fits)


def norm_copies(x: InputShape, reuse: bool) -> int:
    return 2 if reuse and not x.is_half else 3


def _layernorm(x: InputShape, reuse: bool = False, basic_block: bool = False) -> TmpSizes:
    rows, cols, copies = x.shape[0] * x.shape[1], x.shape[2], norm_copies(x, reuse)
    most, least = (copies * round_up(each, BLOCK) + 2 * round_up(rows, BLOCK) for each in (rows * cols, cols))
    return _floats(most, least)._replace(fits=not basic_block or not (cols % LANES or rows % BLOCK))


def _normalize(x: InputShape, weight_size: int = 0) -> TmpSizes:
    rows, cols = round_up(x.rows, BLOCK), round_up(x.cols, x.block)
    least = max(rows, (2 if (weight_size or x.size) == 4 else 4) * cols)
    return _same(0) if x.registers else _floats(2 * cols * (1 + rows), least)


def _layernorm_rstd(x: InputShape, is_output_rstd: bool = True) -> TmpSizes:
    if x.registers:
        return _same(4 * (round_up(ceil_div(x.cols, LANES), 2 * LANES) + (1 if is_output_rstd else 2) * x.shape[0]))
    rest, variances = _normalize(x), 4 * round_up(x.rows, BLOCK)
    return TmpSizes(rest.most + variances, rest.least + variances)


def _groupnorm(x: InputShape, groups: int, reuse: bool = False) -> TmpSizes:
    (images, channels), area = x.shape[:2], round_up(prod(x.shape[2:]), x.block)
    copies, statistics = norm_copies(x, reuse), 2 * round_up(images * groups, BLOCK)
    return _floats(copies * images * channels * area + statistics, copies * channels // groups * area + statistics)


def _batchnorm(x: InputShape, rows: int, basic_block: bool = False) -> TmpSizes:
    cols = prod(x.shape[1:])
    most, least = (3 * rows * each + 2 * round_up(cols, BLOCK) for each in (cols, LANES if basic_block else x.block))
    return _floats(most, least)._replace(fits=not basic_block or not (cols % LANES or rows % BLOCK))


def _layernorm_grad(x: InputShape, reuse: bool = False) -> TmpSizes:
    if x.registers:
        return _same(0 if reuse and not x.is_half else 8 * round_up(x.shape[2], BLOCK))
    copies, counts = 9 if x.is_half else 4 if reuse else 6, (prod(x.shape[:3]), x.shape[2] ** 2)
    return TmpSizes(copies * x.size * max(counts), copies * x.size * min(counts))


def _layernorm_grad_beta(x: InputShape, reuse: bool = False) -> TmpSizes:
    copies = 4 if x.is_half else 2
    return _floats(copies * prod(x.shape[:3]), copies * x.shape[2])


def _welford_update(x: InputShape, reuse: bool = False) -> TmpSizes:
    least = 0 if x.registers else (3 if x.is_half else 1 if reuse else 2) * REPEAT_BYTES
    return TmpSizes(ceil_div(x.count, LANES) * least, least)


def _welford_finalize(x: InputShape) -> TmpSizes:
    if x.registers:
        return _same(4 * (x.cols + round_up((1 << x.cols.bit_length() - 1) // LANES, 2 * LANES)))
    return _floats(2 * LANES + 2 * max(x.shape[0], LANES), 4 * LANES)


def _power(x: InputShape, both: bool = True, integer: bool = False) -> TmpSizes:
    if x.registers:
        return _same(0 if integer else 12 * x.count)
    if x.is_half:
        return TmpSizes(14 * max(2 * x.count, REPEAT_BYTES // 2) + REPEAT_BYTES, 8 * REPEAT_BYTES)
    return _copies(x, (6 if integer else 4) + (not both), extra=0 if integer else REPEAT_BYTES)


def _antiquant(x: InputShape, scales: int, is_transpose: bool = False, to_half: bool = True) -> TmpSizes:
    if to_half:
        return _same(0)
    if scales == 1:
        return TmpSizes(4 * x.count, 1024)
    return _same(4 * (80 * scales if is_transpose else 2 * scales + LANES * x.shape[0]))


def _broadcast(x: InputShape, dst_shape: Sequence[int]) -> TmpSizes:
    if x.registers:
        return _same(0)
    count, size = prod(dst_shape), max(x.size, 2)
    casts = 2 * (round_up(x.count, 16) + round_up(count, 16)) if x.size == 1 else 0
    if x.count in (1, count) or x.cols > 1:
        return _same(casts + BLOCK_BYTES if casts or x.count not in (1, count) else 0)
    (rows, cols), block = dst_shape, BLOCK_BYTES // size
    padded = round_up(cols, block) if cols % block else 0
    most, least = round_up(rows, BLOCK) * block + rows * padded, block * (block + padded)
    return TmpSizes(most * size + casts, least * size + casts)


def _reduce(call: str, x: InputShape, along_rows: bool = True, reuse: bool = False) -> TmpSizes:
    (rows, cols), lanes = x.shape, REPEAT_BYTES // x.size
    if along_rows and x.size == 1 and call in ("reduce_any", "reduce_all"):
        return _same(2 * round_up(cols, BLOCK_BYTES) + rows * BLOCK_BYTES)
    if not along_rows:
        return _same(0 if reuse else half_of(rows) * round_up(cols * x.size, BLOCK_BYTES))
    half = half_of(cols) if rows > 1 else half_of(cols + 1)
    if call == "reduce_prod":
        return _same(REPEAT_BYTES + (0 if reuse else 4 * (max(half, BLOCK) + rows * BLOCK)))
    if call in ("reduce_sum", "reduce_mean"):
        return _same(0 if reuse or cols <= LANES else 4 * rows * half)
    return _same(0 if reuse or cols <= x.block else rows * (BLOCK_BYTES if cols < lanes else REPEAT_BYTES))


def _mean(x: InputShape, acc_size: int = 0) -> TmpSizes:
    widens = x.is_half and acc_size == 4
    stage = round_up(ceil_div(x.cols, LANES if widens else REPEAT_BYTES // x.size), BLOCK_BYTES)
    return _same(stage + (4 * round_up(x.cols, x.block) if widens else 0))


def _cumsum(x: InputShape, is_last_axis: bool = True) -> TmpSizes:
    if not is_last_axis:
        return _same(4 * x.count if x.is_half else 0)
    row = x.cols * (6 if x.is_half else 8)
    return TmpSizes(round_up(x.rows, 16) * row, 16 * row)


def _select(x: InputShape, mask_cols: int = 0, mask_size: int = 1, reuse_mask: bool = True) -> TmpSizes:
    mask = 0 if reuse_mask or mask_cols in (0, 1, x.cols) else round_up(x.count * mask_size, BLOCK_BYTES)
    most, least = (max(1024, 2 * round_up(each, 32) + 512) + mask for each in (x.count, min(x.count, 4096)))
    return TmpSizes(most, least)


def _topk(x: InputShape, is_init_index: bool = False, small: bool = False, is_largest: bool = True) -> TmpSizes:
    index = 0 if is_init_index else 4
    if not small:
        return _same((16 + index) * x.cols)
    return _same((8 + index) * x.count + (0 if x.registers else 64 if is_largest else 64 + 4 * x.count))


def _sort(
    x: InputShape, radix: bool = True, reuse: bool = False, src_index_size: int = 0, has_dst_index: bool = False
) -> TmpSizes:
    made_index = has_dst_index and not src_index_size
    each = -2 * made_index if x.size == 1 else 4 * made_index + (0 if reuse else x.size + src_index_size)
    return _same(round_up(x.count, 32) * (7 + each) + 512 if radix else 8 * x.count)


def _transpose(x: InputShape, transpose_type: int) -> TmpSizes:
    if transpose_type in (1, 2):
        return TmpSizes(round_up(x.shape[2], 16) * 16 * x.size, 256 * x.size)
    return _same(512 * x.size if 3 <= transpose_type <= 6 else 0)


def _trans_data(x: InputShape, fractal: bool, forwards: bool) -> TmpSizes:
    (n, c, d), area = x.shape[:3], round_up(prod(x.shape[3:]), 16)
    images, image = round_up(n, 16), 2 * d * round_up(c, 16) * area
    if not fractal:
        return _same(image + (2 * d * area if forwards else 512))
    if forwards:
        return _same(images * image + 2 * d * max(c * area, prod(x.shape[3:]) * images))
    return _same(images * image * (2 if n % 16 or c % 16 else 1))


_SOFTMAXES = [
    "softmax",
    "simple_softmax",
    "log_softmax",
    "softmax_grad",
    "softmax_flash",
    "softmax_flash_v2",
    "softmax_flash_v3",
]
_PATTERNS = [f"reduce_{op}" for op in ("sum", "mean", "max", "min", "prod", "any", "all")]
_SIZES: dict[str, tuple[int, Callable[..., TmpSizes]]] = {
    **{call: (1, partial(_softmax, call)) for call in _SOFTMAXES},
    **{call: (2, partial(_reduce, call)) for call in _PATTERNS},
    "rmsnorm": (1, _rmsnorm), "layernorm": (3, _layernorm), "deepnorm": (3, _layernorm), "groupnorm": (3, _groupnorm),
    "batchnorm": (2, _batchnorm), "normalize": (2, _normalize), "layernorm_rstd": (2, _layernorm_rstd),
    "layernorm_grad": (3, _layernorm_grad), "layernorm_grad_beta": (3, _layernorm_grad_beta),
    "welford_update": (1, _welford_update), "welford_finalize": (1, _welford_finalize), "power": (1, _power),
    "antiquant": (1, _antiquant), "broadcast": (1, _broadcast), "mean": (1, _mean), "cumsum": (2, _cumsum),
    "select": (1, _select), "topk": (1, _topk), "transpose": (2, _transpose), "trans_data": (5, _trans_data),
    "sort": (1, _sort), "sin_cos": (1, lambda x: _same(8 * round_up(x.count, 32) + BLOCK_BYTES)),
    "gelu": (1, lambda x: _copies(x, 3, 4)),
    "reglu": (1, lambda x, reuse=False: _copies(x, 6) if x.is_half else _same(REPEAT_BYTES)),
    "exp": (1, lambda x, reuse=False: _copies(x, 4 if x.is_half else 2 if reuse else 3, 4)),
    "log2": (1, lambda x, reuse=False: _copies(x, int(x.is_half), 4)),
    "clamp": (1, lambda x, reuse=False: TmpSizes(max(x.count, REPEAT_BYTES // x.size), REPEAT_BYTES // x.size)),
    "dropout": (1, lambda x: _copies(x, 2, 4)),
    "quant": (1, lambda x: TmpSizes(round_up(max(2 * x.count, 2 * REPEAT_BYTES), BLOCK_BYTES), 2 * REPEAT_BYTES)),
    "dequant": (1, lambda x: _floats(LANES + BLOCK + x.cols + x.count, LANES + BLOCK + 2 * x.cols)),
    "sum": (1, lambda x: _same(round_up(ceil_div(x.cols * x.size, REPEAT_BYTES) * x.size, BLOCK_BYTES))),
    "reduce_xor_sum": (1, lambda x, reuse=False: _same(_copies(x, 2 if reuse else 3).most)),
    "pad": (2, lambda x: TmpSizes(64 * round_up(x.count, 16), 1024)),
}  # fmt: skip


def _by_copies(call: str, x: InputShape, reuse: bool = False) -> TmpSizes:
    return _copies(x, _COPIES[call][0 if x.size < 4 else 2 if reuse else 1])


_SIZES |= {call: (1, partial(_by_copies, call)) for call in _COPIES}


def tmp_sizes(
    chip: Chip, call: str, shape: Sequence[int], type_size: int, settings: Mapping[str, Any] | None = None
) -> TmpSizes:
    """The scratch for a call of `asc.adv` on an input of `shape`, whose elements have `type_size` bytes.

    `settings` has whatever else the vendor's helper takes, such as `reuse` or `is_update`.
    """
    if call not in _SIZES:
        raise SimError(f"call: no sizes are known for {call!r}; {way_out(call, _SIZES)}")
    axes, sizes = _SIZES[call]
    x, known = input_shape(chip, shape, type_size, axes), signature(sizes)
    try:
        known.bind(x, **settings or {})
    except TypeError as error:
        raise SimError(f"settings: {error}; {call} takes {', '.join([*known.parameters][1:]) or 'none'}") from None
    return sizes(x, **settings or {})


def tmp_factors(chip: Chip, call: str, type_size: int, settings: Mapping[str, Any] | None = None) -> tuple[int, int]:
    """For an element-wise call: the copies of its input that it keeps, and the bytes that it takes besides."""
    count = 1 << 16
    return divmod(tmp_sizes(chip, call, [count], type_size, settings).most, count * type_size)
