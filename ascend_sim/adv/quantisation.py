"""Quantising floats, and turning int32 sums and quantised weights back into floats."""

from enum import Enum

from msgspec import Struct

from ascend_sim.adv import steps as v
from ascend_sim.adv.arguments import CallTensors, chip_floats, demand, need_registers, sequence
from ascend_sim.adv.scaling import ScaleGroup, rescale
from ascend_sim.adv.scratch import Scratch
from ascend_sim.hardware import dtypes as types
from ascend_sim.hardware.dtypes import BFLOAT16, E8M0, FLOAT16, FLOAT32, INT4, INT8, INT32, UINT64, DType
from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.casts import RoundMode
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "AntiQuantShapeInfo", "DequantParams", "QuantConfig", "QuantizeConfig", "QuantizeParams", "QuantizePolicy",
    "antiquant", "antiquantize", "dequant", "dequantize", "quant", "quantize",
]  # fmt: skip

_WIDE = (FLOAT16, BFLOAT16, FLOAT32)
_SMALL_FLOATS = (types.FP8_E4M3, types.FP8_E5M2, types.HIFLOAT8, types.MXFP4_E2M1, types.MXFP4_E1M2)


class QuantConfig(Struct):
    """Counts that are known when the kernel is compiled. Each that is not 0 overrides the call's own."""

    calc_count: int = 0
    offset_count: int = 0
    scale_count: int = 0
    work_local_size: int = 0


class DequantParams(Struct):
    """`m` rows of `n` elements, of which the first `cal_count` are converted."""

    m: int = 0
    n: int = 0
    cal_count: int = 0


class AntiQuantShapeInfo(Struct):
    """The rows and columns of the offsets and of the scales."""

    offset_height: int = 0
    offset_width: int = 0
    scale_height: int = 0
    scale_width: int = 0


class QuantizePolicy(Enum):
    """What has a scale of its own: the whole matrix, each column, each row, or each group along `k_dim`."""

    PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP = range(4)


class QuantizeConfig(Struct):
    """`k_dim` is the axis along which groups run."""

    policy: QuantizePolicy = QuantizePolicy.PER_TENSOR
    has_offset: bool = False
    round_mode: RoundMode = RoundMode.CAST_RINT
    k_dim: int = 1


class QuantizeParams(Struct):
    """`m` rows of `n` elements."""

    m: int = 0
    n: int = 0
    group_size: int = 0


def _narrow_types(*everywhere: DType) -> tuple[DType, ...]:
    return (*everywhere, *_SMALL_FLOATS) if v.has_registers() else everywhere


def _factor(given: CallTensors, name: str, value: Tensor | float, rows: int, cols: int) -> v.Operand:
    if not isinstance(value, Tensor):
        return value
    view = given.matrix(name, value, (*_WIDE, E8M0, UINT64), rows, cols)
    if value.dtype is UINT64:  # a Fixpipe's scale, which has a float32 in its low half
        return value.reinterpret_cast(FLOAT32).view(rows, cols, 2 * cols, group=1, group_stride=2)
    return view


@sequence
def quant(
    dst: Tensor, src: Tensor, scale: Tensor | float, offset: Tensor | float, count: int | None = None,
    temp_buffer: Tensor | None = None, reuse_source: bool = False, config: QuantConfig | None = None,
    scale_count: int | None = None,
) -> None:  # fmt: skip
    """dst = round(src * scale + offset) for `count` elements, by default all of `src`. int8 is worked out in float16.

    Scales and offsets in tensors repeat every `scale_count` elements, by default the length of `scale`.
    """
    given, config = CallTensors("quant"), config or QuantConfig()
    cols = count = config.calc_count or (src.get_size() if count is None else count)
    if isinstance(scale, Tensor):
        cols = config.scale_count or scale_count or scale.get_size()
        demand(
            cols > 0 and count % cols == 0, f"quant is given {count:,} elements, and no multiple of its {cols:,} scales"
        )
    rows = count // max(cols, 1)
    inputs, outputs = (
        given.matrix("src", src, chip_floats(), rows, cols),
        given.matrix("dst", dst, _narrow_types(INT8), rows, cols),
    )
    factors = ("mul", _factor(given, "scale", scale, 1, cols)), ("add", _factor(given, "offset", offset, 1, cols))
    work = FLOAT16 if dst.dtype is INT8 and src.dtype is not BFLOAT16 else FLOAT32
    rescale(outputs, inputs, factors, ScaleGroup(max(rows, 1), 1), work, Scratch("quant", temp_buffer))


@sequence
def dequant(
    dst: Tensor, src: Tensor, scale: Tensor | float, params: DequantParams | int | None = None,
    temp_buffer: Tensor | None = None, single_row: bool = True,
) -> None:  # fmt: skip
    """dst = src * scale, from int32, with a scale for each column. The rows of `dst` are padded to whole blocks.

    `params` may be a count, by default all of `src`, whose rows are then as long as `scale`. With `single_row`, one
    row that is a multiple of `cal_count` counts as several.
    """
    if not isinstance(params, DequantParams):
        count = src.get_size() if params is None else params
        width = max(scale.get_size() if isinstance(scale, Tensor) else count, 1)
        demand(count % width == 0, f"dequant is given {count:,} elements, and no multiple of its {width:,} scales")
        params = DequantParams(count // width, width, width)
    given, rows, pitch, cols = CallTensors("dequant"), params.m, params.n, params.cal_count
    demand(0 < cols <= pitch, f"cal_count of dequant is {cols:,}; it has to be 1 to n, which is {pitch:,}")
    if single_row and rows == 1 and cols % dst.dtype.c0 == 0 and pitch % cols == 0:
        rows, pitch = pitch // cols, cols
    inputs = v.columns_of(given.padded("src", src, (INT32,), rows, pitch), 0, cols)
    outputs = given.matrix("dst", dst, _WIDE, rows, cols, round_up(pitch, dst.dtype.c0))
    factors = [("mul", _factor(given, "scale", scale, 1, cols))]
    rescale(outputs, inputs, factors, ScaleGroup(max(rows, 1), 1), FLOAT32, Scratch("dequant", temp_buffer))


def _restore(
    given: CallTensors, dst: View, src: View, scale: Tensor | float, offset: Tensor | float | None, group: ScaleGroup,
    work: DType, temp_buffer: Tensor | None,
) -> None:  # fmt: skip
    """dst = (src + offset) * scale."""
    shape = ceil_div(src.rows, group.rows), ceil_div(src.cols, group.cols)
    factors = [("mul", _factor(given, "scale", scale, *shape))]
    if offset is not None:
        factors.insert(0, ("add", _factor(given, "offset", offset, *shape)))
    rescale(dst, src, factors, group, work, Scratch(given.call, temp_buffer, borrows=work is FLOAT16))


@sequence
def antiquant(
    dst: Tensor, src: Tensor, offset: Tensor | float | None, scale: Tensor | float, k: int,
    temp_buffer: Tensor | None = None, is_transpose: bool = False, shape_info: AntiQuantShapeInfo | None = None,
) -> None:  # fmt: skip
    """dst = (src + offset) * scale for all of `src`, which has `k` rows, or with `is_transpose` `k` columns.

    Tensors have a value for each of the other axis, and for each group along k. Their length gives the groups,
    unless `shape_info` does.
    """
    given, count = CallTensors("antiquant"), src.get_size()
    demand(k > 0 and count >= k, f"k of antiquant is {k:,}; it has to be 1 to the {count:,} elements of src")
    n, groups, info = count // k, 1, shape_info or AntiQuantShapeInfo()
    if isinstance(scale, Tensor):
        groups = (info.scale_width if is_transpose else info.scale_height) or max(scale.get_size() // n, 1)
    size = ceil_div(k, groups)
    shape, group = ((n, k), ScaleGroup(1, size)) if is_transpose else ((k, n), ScaleGroup(size, 1))
    if not isinstance(scale, Tensor):
        shape, group = (1, n * k), ScaleGroup(1, 1)
    inputs, outputs = (
        given.matrix("src", src, _narrow_types(INT8, INT4), *shape),
        given.matrix("dst", dst, _WIDE[:2], *shape),
    )
    work = FLOAT16 if dst.dtype is FLOAT16 and src.dtype.integer else FLOAT32
    _restore(given, outputs, inputs, scale, offset, group, work, temp_buffer)


def _scale_group(call: str, scale: Tensor | float, params: QuantizeParams, config: QuantizeConfig) -> ScaleGroup:
    need_registers(call)
    demand(params.m > 0 and params.n > 0, f"{call} is given {params.m:,} x {params.n:,} elements; fill its params")
    whole = config.policy is QuantizePolicy.PER_TENSOR
    demand(
        whole != isinstance(scale, Tensor),
        f"with {config.policy.name}, scale has to be a {'number' if whole else 'tensor'}",
    )
    if config.policy is not QuantizePolicy.PER_GROUP:
        return ScaleGroup(1, params.n) if config.policy is QuantizePolicy.PER_TOKEN else ScaleGroup(params.m, 1)
    size = params.group_size
    demand(size > 0 and size % 32 == 0, f"group_size of {call} is {size:,}; it has to be a multiple of 32")
    return ScaleGroup(1, size) if config.k_dim else ScaleGroup(size, 1)


@sequence
def quantize(
    dst: Tensor, src: Tensor, scale: Tensor | float, offset: Tensor | float, params: QuantizeParams,
    config: QuantizeConfig, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = round(src * scale + offset), worked out in float32, with scales laid out by the config's policy."""
    given, group = CallTensors("quantize"), _scale_group("quantize", scale, params, config)
    inputs = given.matrix("src", src, _WIDE, params.m, params.n)
    outputs = given.matrix("dst", dst, _narrow_types(INT8), params.m, params.n)
    shape = ceil_div(params.m, group.rows), ceil_div(params.n, group.cols)
    factors = [("mul", _factor(given, "scale", scale, *shape))]
    if config.has_offset:
        factors.append(("add", _factor(given, "offset", offset, *shape)))
    rescale(outputs, inputs, factors, group, FLOAT32, Scratch("quantize", temp_buffer), config.round_mode.value)


@sequence
def dequantize(
    dst: Tensor, src: Tensor, scale: Tensor | float, params: QuantizeParams, config: QuantizeConfig,
    temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = src * scale, from int32 or float32, with scales laid out by the config's policy."""
    given, group = CallTensors("dequantize"), _scale_group("dequantize", scale, params, config)
    inputs = given.matrix("src", src, (INT32, FLOAT32), params.m, params.n)
    outputs = given.matrix("dst", dst, _WIDE, params.m, params.n, round_up(params.n, dst.dtype.c0))
    _restore(given, outputs, inputs, scale, None, group, FLOAT32, temp_buffer)


@sequence
def antiquantize(
    dst: Tensor, src: Tensor, scale: Tensor | float, offset: Tensor | float, params: QuantizeParams,
    config: QuantizeConfig, temp_buffer: Tensor | None = None,
) -> None:  # fmt: skip
    """dst = (src + offset) * scale, worked out in float32, with scales laid out by the config's policy."""
    given, group = CallTensors("antiquantize"), _scale_group("antiquantize", scale, params, config)
    inputs = given.matrix("src", src, _narrow_types(INT8, INT4), params.m, params.n)
    outputs = given.matrix("dst", dst, _WIDE, params.m, params.n)
    _restore(given, outputs, inputs, scale, offset if config.has_offset else None, group, FLOAT32, temp_buffer)
