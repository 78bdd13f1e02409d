"""LoadData: fractals into L0A and L0B, in the vendor's units."""

from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import FRACTAL_BYTES, FRACTAL_ROWS, Space, round_up
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_same_dtype, check_spaces, check_tensor
from ascend_sim.lang.matrices import fill, left_operand, move
from ascend_sim.lang.recorder import active, fault, unsupported
from ascend_sim.lang.sync import require
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "InitConstValueParams", "LoadData2DParams", "LoadData2DParamsV2", "LoadData2dTransposeParams",
    "LoadData3DParamsV2", "init_const_value", "load_data", "load_data_with_transpose",
]  # fmt: skip

_GM = Space.GM


class LoadData2DParams(Struct):
    """`repeat_times` fractals of 512 bytes, from number `start_index`. `if_transpose` flips each, for 16-bit types.

    `src_stride` counts fractals from start to start, and `dst_gap` those left out between two.
    """

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    sid: int = 0
    dst_gap: int = 0
    if_transpose: bool = False
    addr_mode: int = 0


class LoadData2DParamsV2(Struct):
    """A rectangle of fractals. Positions and steps count 16 rows along M and 32 bytes along K.

    The strides count 512-byte fractals from one column of them to the next.
    """

    m_start_position: int = 0
    k_start_position: int = 0
    m_step: int = 0
    k_step: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    if_transpose: bool = False
    sid: int = 0


class LoadData2dTransposeParams(Struct):
    """`repeat_times` squares, each of 32 bytes or 16 elements a side, whichever is more.

    `start_index` and `src_stride` count squares. The gaps count 512-byte fractals: `dst_gap` after the first fractal
    of one square until that of the next, and `dst_frac_gap` between the fractals of a square.
    """

    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    addr_mode: int = 0


class LoadData3DParamsV2(Struct):
    """A window of a matrix in L1, in elements. Only Matmul's use of it is simulated: a filter of one, no padding.

    The matrix has `l1_h` x `l1_w` rows of `channel_size`. The window is `m_extension` rows by `k_extension` columns,
    from (`m_start_pt`, `k_start_pt`). Into L0B it is always transposed.
    """

    pad_list: Sequence[int] = (0, 0, 0, 0)
    l1_h: int = 1
    l1_w: int = 1
    channel_size: int = 1
    k_extension: int = 1
    m_extension: int = 1
    k_start_pt: int = 0
    m_start_pt: int = 0
    stride_w: int = 1
    stride_h: int = 1
    filter_w: int = 1
    filter_h: int = 1
    dilation_filter_w: int = 1
    dilation_filter_h: int = 1
    en_transpose: bool = False
    pad_value: float = 0
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False

    def cache_key(self) -> object:
        return astuple(self) if type(self.pad_list) is tuple else repr(self)


class InitConstValueParams(Struct):
    """`repeat_times` runs of `block_num` units, with gaps of `dst_gap`. A unit is 32 bytes in L1 and 512 in L0."""

    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


def _check_ends(call: str, dst: Tensor, src: Tensor, params: object) -> None:
    check_tensor("dst", dst)
    check_tensor("src", src)
    check_spaces(call, "src", src, Space.L1, _GM)
    check_spaces(call, "dst", dst, Space.L0A, Space.L0B, Space.L1)
    check_same_dtype(call, dst, src)
    if getattr(params, "addr_mode", 0):
        unsupported(f"{call} with an addr_mode")


def _fractals(tensor: Tensor, rows: int, cols: int, stride: int) -> View:
    """Columns of fractals, `stride` fractals apart."""
    c0 = tensor.dtype.c0
    return tensor.view(rows, cols, c0, c0, stride * FRACTAL_ROWS * c0)


def _load_2d(dst: Tensor, src: Tensor, params: LoadData2DParams) -> None:
    _check_ends("load_data", dst, src, params)
    check_fields(params, repeat_times=255, start_index=65535, src_stride=65535, dst_gap=65535)
    step = 1 if "load_2d_ignores_dst_gap" in active().chip.features else 1 + params.dst_gap
    cols = params.repeat_times * src.dtype.c0
    source = _fractals(src.shifted(params.start_index * FRACTAL_BYTES), FRACTAL_ROWS, cols, params.src_stride)
    if not params.if_transpose:
        move(_fractals(dst, FRACTAL_ROWS, cols, step), source)
    elif src.dtype.bits == 16 and src.space is not _GM:
        move(dst.view(cols, FRACTAL_ROWS, FRACTAL_ROWS, band_stride=step * FRACTAL_ROWS**2), source, transpose=True)
    else:
        fault(
            "unsupported",
            f"if_transpose flips 16-bit fractals in L1, and this is {src.dtype} in {src.space.upper()};"
            " use load_data_with_transpose from L1",
        )


def _load_rectangle(dst: Tensor, src: Tensor, params: LoadData2DParamsV2) -> None:
    require("load_2d_v2", "LoadData2DParamsV2")
    _check_ends("load_data", dst, src, params)
    check_fields(params, m_step=255, k_step=255, src_stride=65535, dst_stride=65535)
    rows, cols = params.m_step * FRACTAL_ROWS, params.k_step * src.dtype.c0
    corner = src.shifted((params.k_start_position * params.src_stride + params.m_start_position) * FRACTAL_BYTES)
    shape = (cols, rows) if params.if_transpose else (rows, cols)
    source = _fractals(corner, rows, cols, params.src_stride)
    move(_fractals(dst, *shape, params.dst_stride), source, transpose=bool(params.if_transpose))


def _load_window(dst: Tensor, src: Tensor, params: LoadData3DParamsV2) -> None:
    _check_ends("load_data", dst, src, params)
    check_spaces("load_data with LoadData3DParamsV2", "src", src, Space.L1)
    check_fields(params, l1_h=32767, l1_w=32767, channel_size=65535, k_extension=65535, m_extension=65535)
    filtered = {params.filter_w, params.filter_h, params.stride_w, params.stride_h} != {1}
    if filtered or any(params.pad_list) or params.filter_size_w or params.filter_size_h:
        unsupported("load_data as im2col, with a filter, a stride or padding,")
    rows, cols, chip = params.m_extension, params.k_extension, active().chip
    window = src.nz(rows, cols, params.l1_h * params.l1_w, row=params.m_start_pt, col=params.k_start_pt)
    if not params.en_transpose and dst.space is not Space.L0B:
        move(left_operand(dst, rows, cols), window)
        return
    if src.dtype.bits < 16:
        require("load_3d_narrow_transpose", f"3D load that transposes {src.dtype} (load_data_with_transpose does it)")
    # The source's rows become K in whole fractals of 16, which shows where a fractal is 8 wide.
    zz = dst.space is Space.L0A and chip.l0a_layout == "zz"
    move(dst.zz(cols, rows, round_up(rows, FRACTAL_ROWS)) if zz else dst.nz(cols, rows), window, transpose=True)


_FORMS: dict[type, Callable[[Tensor, Tensor, Any], None]] = {
    LoadData2DParams: _load_2d,
    LoadData2DParamsV2: _load_rectangle,
    LoadData3DParamsV2: _load_window,
}


@cached
def load_data(dst: Tensor, src: Tensor, params: LoadData2DParams | LoadData2DParamsV2 | LoadData3DParamsV2) -> None:
    """Load 512-byte fractals into L0A, L0B or L1. The type of `params` chooses the form, and gives its units."""
    if (form := _FORMS.get(type(params))) is None:
        unsupported(f"load_data with {type(params).__name__}")
    form(dst, src, params)


@cached
def load_data_with_transpose(dst: Tensor, src: Tensor, params: LoadData2dTransposeParams) -> None:
    """Load squares of fractals from L1 into L0A or L0B, and transpose each."""
    if type(params) is not LoadData2dTransposeParams:
        unsupported(f"load_data_with_transpose with {type(params).__name__}")
    _check_ends("load_data_with_transpose", dst, src, params)
    check_spaces("load_data_with_transpose", "src", src, Space.L1)
    check_fields(params, repeat_times=255, start_index=65535, src_stride=65535, dst_gap=65535, dst_frac_gap=65535)
    c0 = src.dtype.c0
    side, apart = max(c0, FRACTAL_ROWS), (1 + params.dst_frac_gap) * FRACTAL_ROWS * c0
    square_bytes = src.dtype.bytes_of(side * side)
    move(
        dst.view(side, side, c0, c0, apart, apart),  # its fractals lie side by side or stacked, never both
        src.shifted(params.start_index * square_bytes).nz(side, side),
        transpose=True,
        count=params.repeat_times,
        dst_step=(1 + params.dst_gap) * FRACTAL_BYTES,
        src_step=params.src_stride * square_bytes,
    )


def init_const_value(dst: Tensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill part of L1, L0A or L0B with `init_value`."""
    params = init_const_value_params
    check_tensor("dst", dst)
    check_spaces("init_const_value", "dst", dst, Space.L1, Space.L0A, Space.L0B)
    unit = (BLOCK_BYTES if dst.space is Space.L1 else FRACTAL_BYTES) * 8 // dst.dtype.bits
    length = params.block_num * unit
    fill(dst.nd(params.repeat_times, length, length + params.dst_gap * unit), params.init_value)
