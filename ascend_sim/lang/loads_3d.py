"""LoadData's 3D forms: the windows of a filter over a feature map in L1, as a matrix in L0A or L0B.

A feature map is `l1_h` x `l1_w` pixels in planes of 32 bytes of channels. The matrix has a row for each place of the
filter, and a column for each plane, tap and channel. Under a filter of one it is just a matrix in fractals.
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.isa.im2col import FilterAxis, Im2Col
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_range, check_same_dtype, check_spaces, check_span, check_tensor
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.faults import fault, report, require
from ascend_sim.lang.load_params import (
    FmatrixMode,
    IsResetLoad3dConfig,
    Load3dParams,
    LoadData3DParamsV1,
    LoadData3DParamsV2,
    LoadDataRepeatParam,
    LoadDataRepeatParamWithStride,
)
from ascend_sim.lang.matrices import left_operand, move
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor
from ascend_sim.lang.typed_numbers import as_number

__all__ = [
    "load_data_with_stride", "set_fmatrix", "set_load_data_boundary", "set_load_data_padding_value",
    "set_load_data_repeat", "set_load_data_repeat_with_stride",
]  # fmt: skip

_SMALLEST_BOUNDARY_BYTES = 1024


class _FeatureMap(Struct, frozen=True):
    height: int
    width: int
    padding: tuple[int, ...]


class _LoadRegisters(Struct, frozen=True):
    left: _FeatureMap | None = None
    right: _FeatureMap | None = None
    pad_value: float = 0
    boundary: int = 0
    repeat_time: int = 1
    repeat_stride: int = 0
    repeat_mode: int = 0
    dst_stride: int = 0


def _set(**values: object) -> None:
    active().update_register(_LoadRegisters, **values)


def set_fmatrix(
    l1_h: int, l1_w: int, pad_list: Sequence[int], fmatrix_mode: FmatrixMode = FmatrixMode.FMATRIX_LEFT
) -> None:
    """The feature map of later loads that bring none: its pixels, and its padding as in LoadData3DParamsV2."""
    if len(pad_list) != 4:
        fault("out_of_range", f"pad_list has {len(pad_list)} numbers; give left, right, top and bottom")
    check_range("l1_h", l1_h, 32767)
    check_range("l1_w", l1_w, 32767)
    for pixels in pad_list:
        check_range("an entry of pad_list", pixels, 255)
    shape = _FeatureMap(int(l1_h), int(l1_w), tuple(map(int, pad_list)))
    _set(**{"right" if fmatrix_mode == FmatrixMode.FMATRIX_RIGHT else "left": shape})


def set_load_data_padding_value(pad_value: float) -> None:
    """The value of the padding, for later loads that bring none."""
    _set(pad_value=as_number(pad_value) + 0)  # registers cannot tell -0.0 from 0.0


def set_load_data_boundary(boundary: int) -> None:
    """Later 3D loads go on from the start of L1 when they reach this byte, or under V1 this block. 0 is for never."""
    Form.LOAD_3D_BOUNDARY.require()
    check_range("boundary", boundary, active().chip.l1_bytes)
    _set(boundary=int(boundary))


def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    """How later 3D loads repeat."""
    Form.LOAD_3D_REPEAT.require()
    check_fields(param, repeat_time=255, repeat_stride=65535, repeat_mode=1)
    _set(repeat_time=param.repeat_time, repeat_stride=param.repeat_stride, repeat_mode=param.repeat_mode)


def set_load_data_repeat_with_stride(repeat_params: LoadDataRepeatParamWithStride) -> None:
    """`set_load_data_repeat`, and the stride in L0 of `load_data_with_stride` and of LoadData3DParamsV2Pro."""
    Form.LOAD_3D_STRIDE.require()
    check_fields(repeat_params, dst_stride=65535)
    set_load_data_repeat(repeat_params)
    _set(dst_stride=repeat_params.dst_stride)


def _prepare(
    dst: Tensor, src: Tensor, params: LoadData3DParamsV1 | LoadData3DParamsV2, config: IsResetLoad3dConfig | None
) -> _FeatureMap:
    """Check the ends and the filter, and set the registers that the load sets."""
    check_tensor("dst", dst)
    check_tensor("src", src)
    check_spaces("a 3D load", "src", src, Space.L1)
    check_spaces("a 3D load", "dst", dst, Space.L0A, Space.L0B, Space.UB)
    check_same_dtype("load_data", dst, src)
    check_fields(params, stride_w=63, stride_h=63, filter_w=255, filter_h=255)
    check_fields(params, dilation_filter_w=255, dilation_filter_h=255)
    if config is None or config.is_set_f_matrix:
        set_fmatrix(params.l1_h, params.l1_w, params.pad_list)
    if config is None or config.is_set_padding:
        set_load_data_padding_value(params.pad_value)
    registers, right = active().register(_LoadRegisters), getattr(params, "f_matrix_ctrl", False)
    if (shape := registers.right if right else registers.left) is None:
        mode = FmatrixMode(int(right)).name
        fault("uninitialized", f"this load takes its feature map from a register; call set_fmatrix with {mode} first")
    return shape


def _matrix(shape: _FeatureMap, params: LoadData3DParamsV1 | LoadData3DParamsV2, channels: int, c0: int) -> Im2Col:
    """The whole matrix, of a feature map that starts its source."""
    left, right, top, bottom = shape.padding
    taps_h = params.filter_h + (256 if getattr(params, "filter_size_h", False) else 0)
    taps_w = params.filter_w + (256 if getattr(params, "filter_size_w", False) else 0)
    height = FilterAxis(shape.height, top, taps_h, params.stride_h or 1, params.dilation_filter_h)
    width = FilterAxis(shape.width, left, taps_w, params.stride_w or 1, params.dilation_filter_w)
    down, across = (
        (axis.size + after - 1 - axis.pixel(0, axis.taps - 1)) // axis.stride + 1
        for axis, after in ((height, bottom), (width, right))
    )
    if min(down, across) <= 0 < min(shape.height, shape.width):
        message = f"a filter of {taps_h} x {taps_w} does not fit the feature map of {shape.height} x {shape.width}"
        fault("out_of_range", f"{message}; check its dilation and pad_list")
    fill, plane = active().register(_LoadRegisters).pad_value, shape.height * shape.width * c0
    rows = range(down * across if plane else 0)
    return Im2Col(height, width, across, channels, c0, rows, range(taps_h * taps_w * channels), fill, 0, plane)


def _source(src: Tensor, part: Im2Col, places: int, boundary: int) -> tuple[View, Im2Col | None]:
    """What a part of a matrix of `places` rows reads, and how it picks from that unless it takes it as it lies."""
    c0, height, width, rows, cols = part.c0, part.height, part.width, part.rows, part.cols
    taps, pixels = height.taps * width.taps, height.size * width.size
    first, last = cols[0] // (taps * c0), cols[-1] // (taps * c0)
    # 4, 8, 16 or 32 channels that are left over make a narrow plane. The chip takes no other number.
    narrow = last >= part.channels // c0 and part.channels % c0 in (4, 8, 16, 32)
    plain = taps == 1 and part.places_across == width.size and height.stride == 1 and not height.before + width.before
    if plain and not narrow and places == pixels:
        window = src.nz(len(rows), len(cols), pixels, row=rows[0], col=cols[0])
        if not boundary or window.address + window.span_bytes <= boundary:
            return window, None
    if not narrow:
        part = replace(part, channels=round_up(part.channels, c0))
    last = max(first, min(last, ceil_div(part.channels, c0) - 1))
    top = min(max(height.pixel(rows[0] // part.places_across, 0), 0), height.size - 1)
    bottom = min(max(height.pixel(rows[-1] // part.places_across, height.taps - 1), top), height.size - 1)
    start, length = top * width.size * c0, (bottom + 1 - top) * width.size * c0
    read = src[first * part.plane + start].nd(last + 1 - first, length, part.plane)
    if narrow:
        read = src[first * part.plane].nd(1, pixels * (part.channels - first * c0))
    if boundary and read.address + read.span_bytes > boundary:
        start, size = (each * 8 // src.dtype.bits for each in (src.address, boundary))
        return src[-start].nd(1, size), replace(part, origin=start)
    if narrow:
        return read, replace(part, origin=-first * part.plane)
    return read, replace(part, origin=-first * length - start, plane=length)


def _load_v1(dst: Tensor, src: Tensor, params: LoadData3DParamsV1, config: IsResetLoad3dConfig | None) -> None:
    shape = _prepare(dst, src, params, config)
    Form.LOAD_3D_V1.require(src.dtype)
    check_fields(params, c1_index=4095, jump_stride=127, repeat_mode=1, repeat_time=255, c_size=1)
    c0, times, taps = src.dtype.c0, params.repeat_time, params.filter_h * params.filter_w
    if not (times and taps and shape.height and shape.width):
        return
    tap, jump = params.fetch_filter_h * params.filter_w + params.fetch_filter_w, params.jump_stride * FRACTAL_ROWS * c0
    if params.repeat_mode:
        target = dst.view(times * FRACTAL_ROWS, c0, c0, c0, jump, jump)
    else:
        target = dst.view(FRACTAL_ROWS, times * c0, c0, c0, jump)
    col = tap * c0 // 4 if params.c_size else (params.c1_index * taps + tap) * c0
    whole = _matrix(shape, params, c0 // 4 if params.c_size else ceil_div(col + target.cols, taps * c0) * c0, c0)
    down, off_h = divmod(params.left_top_h + whole.height.before, whole.height.stride)
    across, off_w = divmod(params.left_top_w + whole.width.before, whole.width.stride)
    if off_h or off_w or min(down, across) < 0:
        message = "left_top_h and left_top_w have to be a place of the filter"
        fault("out_of_range", f"{message}: whole strides on from minus the top and the left padding")
    row = down * whole.places_across + across
    part = replace(whole, rows=range(row, row + target.rows), cols=range(col, col + target.cols))
    check_span("dst", dst, target, writes=True)
    source, im2col = _source(src, part, len(whole.rows), active().register(_LoadRegisters).boundary * BLOCK_BYTES)
    move(target, source, im2col=im2col)


def _target(dst: Tensor, rows: int, cols: int, flips: bool, strided: bool) -> View:
    """Where `rows` x `cols` of the matrix go. A stride is the register's, and otherwise there are no gaps."""
    height, width, chip = *((cols, rows) if flips else (rows, cols)), active().chip
    if strided:
        if not (stride := active().register(_LoadRegisters).dst_stride) and width > dst.dtype.c0:
            message = "dst_stride is 0, so every column of fractals lands on the first"
            report("out_of_range", f"{message}; give it to set_load_data_repeat_with_stride before this load")
        return dst.nz(height, width, stride * FRACTAL_ROWS)
    if Form.LOAD_3D_STRIDE.types(chip):
        _set(dst_stride=ceil_div(height, FRACTAL_ROWS))
    if not flips:
        return left_operand(dst, height, width)
    # The source's rows become K in whole fractals of 16, which shows where a fractal is 8 wide.
    zz = dst.space is Space.L0A and chip.l0a_layout == "zz"
    return dst.zz(height, width, round_up(width, FRACTAL_ROWS)) if zz else dst.nz(height, width)


def _load_v2(
    dst: Tensor, src: Tensor, params: LoadData3DParamsV2, config: IsResetLoad3dConfig | None, strided: bool
) -> None:
    shape = _prepare(dst, src, params, config)
    Form.LOAD_3D.require(src.dtype)
    check_fields(params, channel_size=65535, k_extension=65535, m_extension=65535, k_start_pt=65535, m_start_pt=32767)
    registers, c0 = active().register(_LoadRegisters), src.dtype.c0
    rows, cols, times = params.m_extension, params.k_extension, registers.repeat_time
    whole = _matrix(shape, params, params.channel_size, c0)
    if min(rows, cols, times, len(whole.rows), len(whole.cols)) <= 0:
        return
    if 0 < registers.boundary < max(_SMALLEST_BOUNDARY_BYTES, src.address + 1):
        message = f"it has to be 0, or at least {_SMALLEST_BOUNDARY_BYTES:,} and past the start of src"
        fault("out_of_range", f"the boundary is at byte {registers.boundary:,}; {message}")
    flips = bool(params.en_transpose) or dst.space is Space.L0B
    if flips and src.dtype.bits < 16:
        require("load_3d_narrow_transpose", f"3D load that transposes {src.dtype} (load_data_with_transpose does it)")
    # From one repeat to the next, in rows and columns: of the matrix, and of what they make together.
    skip, step = (registers.repeat_stride * FRACTAL_ROWS, 0), (round_up(rows, FRACTAL_ROWS), 0)
    if registers.repeat_mode:
        skip, step = (0, registers.repeat_stride * c0), (0, round_up(cols, c0))
    if times > 1 and skip == step:
        rows, cols, times = rows + (times - 1) * step[0], cols + (times - 1) * step[1], 1
    target = _target(dst, rows + (times - 1) * step[0], cols + (times - 1) * step[1], flips, strided)
    check_span("dst", dst, target, writes=True)
    for index in range(times):
        row, col = params.m_start_pt + index * skip[0], params.k_start_pt + index * skip[1]
        part = replace(whole, rows=range(row, row + rows), cols=range(col, col + cols))
        source, im2col = _source(src, part, len(whole.rows), registers.boundary)
        down, across = index * step[0], index * step[1]
        place = target.part(across, down, cols, rows) if flips else target.part(down, across, rows, cols)
        move(place, source, transpose=flips, im2col=im2col, pieces=int(not index))


def load_3d(dst: Tensor, src: Tensor, params: Load3dParams, config: IsResetLoad3dConfig | None) -> None:
    """`load_data` in one of these forms."""
    if isinstance(params, LoadData3DParamsV1):
        _load_v1(dst, src, params, config)
    elif isinstance(params, LoadData3DParamsV2):
        _load_v2(dst, src, params, config, strided=False)
    else:
        strided = bool(Form.LOAD_3D_STRIDE.types(active().chip))
        _load_v2(dst, src, params.unpacked(), IsResetLoad3dConfig(False, False), strided)


@cached
def load_data_with_stride(
    dst: Tensor, src: Tensor, params: LoadData3DParamsV2, config: IsResetLoad3dConfig | None = None
) -> None:
    """On the 950, `load_data` with the `dst_stride` that `set_load_data_repeat_with_stride` gave."""
    Form.LOAD_3D_STRIDE.require()
    _load_v2(dst, src, params, config, strided=True)
