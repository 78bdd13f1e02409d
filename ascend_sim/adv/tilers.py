"""The host's tilers for the softmax calls and the norms: how many rows a round takes with this much scratch."""

from collections.abc import Sequence
from math import prod

from ascend_sim.adv.norm_rows import BatchNormTiling, GroupNormTiling, LayerNormTiling, RmsNormTiling
from ascend_sim.adv.rows import BLOCK, LANES
from ascend_sim.adv.softmax_rows import SoftMaxTiling
from ascend_sim.adv.tmp_sizes import InputShape, input_shape, norm_copies, softmax_row_floats, tmp_sizes
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import REPEAT_BYTES, round_up
from ascend_sim.lang.repeats import MAX_REPEATS


def softmax_tiling(
    chip: Chip, shape: Sequence[int], type_size: int, scratch_bytes: int, call: str = "softmax",
    is_update: bool = False, is_front: bool = False, sum_size: int = 0, basic_block: bool = False,
    without_brc: bool = False,
) -> SoftMaxTiling:  # fmt: skip
    """The tiling of any call of the softmax family."""
    x = input_shape(chip, shape, type_size)
    even = x.rows % BLOCK == 0 and x.cols % LANES == 0
    block, unit = BLOCK_BYTES // (sum_size or type_size), x.block if without_brc else BLOCK
    floats = softmax_row_floats(call, x, is_update, is_front, sum_size, basic_block and even)
    rows = min(scratch_bytes // 4 // floats, x.rows)
    evens_out = basic_block if call == "softmax_flash_v2" else call != "softmax_flash_v3"
    if evens_out and even and rows > BLOCK:
        rows = next(each for each in range(rows - rows % BLOCK, 0, -BLOCK) if x.rows % each == 0)
        while rows * x.cols >= LANES * REPEAT_BYTES:
            rows //= 2
    if unit < rows < x.rows and not (evens_out and even and call != "softmax_flash_v2"):
        rows -= rows % unit
    rounds, tail = divmod(x.rows, rows) if rows else (0, 0)
    sizes = [(height, width, height * width) for height in (x.rows, rows) for width in (x.cols, block)]
    return SoftMaxTiling(*sizes[0], *sizes[1], *sizes[2], *sizes[3], rounds, tail, tail * x.cols, tail * block)


def is_basic_block(tiling: SoftMaxTiling, type_size: int = 2) -> bool:
    """Whether a softmax call with this tiling may be told that its input is a basic block."""
    cols = tiling.src_k
    return type_size > 0 and not tiling.tail_m and REPEAT_BYTES // type_size <= cols < 2048 and cols % LANES == 0


def rmsnorm_tiling(
    chip: Chip, shape: Sequence[int], type_size: int, scratch_bytes: int, used_cols: int = 0, basic_block: bool = False
) -> RmsNormTiling:
    """`used_cols` of each row hold data, by default all. The tiling is empty if the call cannot take these."""
    x, sizes = (
        input_shape(chip, shape, type_size),
        tmp_sizes(chip, "rmsnorm", shape, type_size, {"basic_block": basic_block}),
    )
    used, floats, row = used_cols or x.cols, scratch_bytes // 4, x.cols * (2 if x.is_half else 1)
    if not sizes.fits or scratch_bytes < sizes.least or x.cols % x.block or used > x.cols:
        return RmsNormTiling()
    rows = min(floats // (row + 1), x.rows)
    while rows * row + round_up(rows, BLOCK) > floats:
        rows -= 1
    rows = (rows - rows % BLOCK or rows) if basic_block else min(rows, MAX_REPEATS)
    (rounds, tail), inner = divmod(x.rows, rows), shape[-2] if len(shape) > 1 else 1
    return RmsNormTiling(
        x.rows // inner, inner, x.cols, used, 1 / used, rows * x.cols, rows, round_up(rows, BLOCK), rounds,
        rounds * rows * x.cols, tail * x.cols, tail,
    )  # fmt: skip


def _round_rows(x: InputShape, rows: int, cols: int, scratch_bytes: int, reuse: bool) -> int:
    statistics = 2 * round_up(rows, BLOCK) if x.is_half else 0
    return min(max(scratch_bytes // 4 - statistics, 0) // norm_copies(x, reuse) // cols, rows)


def layernorm_tiling(
    chip: Chip, shape: Sequence[int], type_size: int, scratch_bytes: int, used_cols: int = 0, reuse: bool = False
) -> LayerNormTiling:
    """For `layernorm`, its gradients and `deepnorm`. `shape` is [B, S, H], and `used_cols` of H hold data."""
    x = input_shape(chip, shape, type_size, 3)
    rows = _round_rows(x, shape[0] * shape[1], shape[2], scratch_bytes, reuse)
    return LayerNormTiling(shape[0], shape[1], shape[2], used_cols or shape[2], rows)


def groupnorm_tiling(
    chip: Chip, shape: Sequence[int], type_size: int, scratch_bytes: int, groups: int, reuse: bool = False
) -> GroupNormTiling:
    """`shape` is [N, C, H, W]. In UB, each channel is padded to whole blocks."""
    x, area = input_shape(chip, shape, type_size, 3), prod(shape[2:])
    pitch = round_up(area, x.block)
    rows = _round_rows(x, shape[0] * groups, max(shape[1] // max(groups, 1), 1) * pitch, scratch_bytes, reuse)
    return GroupNormTiling(shape[0], shape[1], area, groups, pitch, rows)


def batchnorm_tiling(
    chip: Chip, shape: Sequence[int], type_size: int, scratch_bytes: int, rows: int = 0, basic_block: bool = False
) -> BatchNormTiling:
    """`shape` is [B, S, H], and `rows` of B hold data. The tiling is empty if the call cannot take these."""
    x, rows, cols = input_shape(chip, shape, type_size, 2), rows or shape[0], prod(shape[1:])
    sizes = tmp_sizes(chip, "batchnorm", shape, type_size, {"rows": rows, "basic_block": basic_block})
    if not sizes.fits or scratch_bytes < sizes.least or cols % x.block:
        return BatchNormTiling()
    most = (scratch_bytes // 4 - (2 * cols if x.is_half else 0)) // (3 * rows)
    return BatchNormTiling(rows, cols, min(most - most % (LANES if basic_block else x.block), cols))
