"""The parameters of LoadData, in the vendor's units. `loads_3d` defines the terms of the 3D forms."""

from collections.abc import Sequence
from enum import IntEnum

from msgspec import Struct
from msgspec.structs import astuple

__all__ = [
    "FmatrixMode", "InitConstValueParams", "IsResetLoad3dConfig", "LoadData2DMxParams", "LoadData2DParams",
    "LoadData2DParamsV2", "LoadData2dTransposeParams", "LoadData2dTransposeParamsV2", "LoadData3DParamsV1",
    "LoadData3DParamsV2", "LoadData3DParamsV2Pro", "LoadDataRepeatParam", "LoadDataRepeatParamWithStride",
]  # fmt: skip


class LoadData2DParams(Struct):
    """`repeat_times` fractals of 512 bytes, from number `start_index`. `if_transpose` flips each, for 16-bit types.

    `src_stride` counts fractals from start to start, and `dst_gap` those left out between two. With an `addr_mode`
    of 1 the source runs backwards.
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


class LoadData2dTransposeParamsV2(Struct):
    """The 950's LoadData2dTransposeParams: `start_index` and `src_stride` count fractals too.

    `src_frac_gap` counts those between the fractals of a square in L1.
    """

    start_index: int = 0
    repeat_times: int = 0
    src_stride: int = 0
    dst_gap: int = 0
    dst_frac_gap: int = 0
    src_frac_gap: int = 0
    addr_mode: int = 0


class LoadData2DMxParams(Struct):
    """A rectangle of MX scales, in 32-byte fractals of 16 rows by 2. X runs along M or N, and Y along K.

    The strides count fractals from one X to the next.
    """

    x_start_position: int = 0
    y_start_position: int = 0
    x_step: int = 0
    y_step: int = 0
    src_stride: int = 0
    dst_stride: int = 0


class InitConstValueParams(Struct):
    """`repeat_times` runs of `block_num` units, with gaps of `dst_gap`. A unit is 32 bytes in L1 and 512 in L0.

    The 310P has only `repeat_times`, of 512 bytes each.
    """

    repeat_times: int = 0
    block_num: int = 0
    dst_gap: int = 0
    init_value: float = 0


class FmatrixMode(IntEnum):
    """One of the two registers that describe a feature map. A load's `f_matrix_ctrl` chooses the right one."""

    FMATRIX_LEFT = 0
    FMATRIX_RIGHT = 1


class IsResetLoad3dConfig(Struct):
    """Whether a load sets the feature map and the padding value from its own fields, or uses those that are set."""

    is_set_f_matrix: bool = True
    is_set_padding: bool = True


class LoadData3DParamsV1(Struct):
    """The 310P's form: `repeat_time` fractals, `jump_stride` fractals apart, along K or with `repeat_mode` 1 along M.

    The first has the filter's corner at pixel (`left_top_h`, `left_top_w`), and is for plane `c1_index` under the tap
    (`fetch_filter_h`, `fetch_filter_w`). With `c_size` a pixel is 8 bytes. The rest is as in LoadData3DParamsV2.
    """

    pad_list: Sequence[int] = (0, 0, 0, 0)
    l1_h: int = 1
    l1_w: int = 1
    c1_index: int = 0
    fetch_filter_w: int = 0
    fetch_filter_h: int = 0
    left_top_w: int = 0
    left_top_h: int = 0
    stride_w: int = 1
    stride_h: int = 1
    filter_w: int = 1
    filter_h: int = 1
    dilation_filter_w: int = 1
    dilation_filter_h: int = 1
    jump_stride: int = 1
    repeat_mode: int = 0
    repeat_time: int = 1
    c_size: int = 0
    pad_value: float = 0

    cache_key = repr


class LoadData3DParamsV2(Struct):
    """`m_extension` rows by `k_extension` columns of the matrix, from (`m_start_pt`, `k_start_pt`), in elements.

    `pad_list` counts pixels of `pad_value` to the left, right, top and bottom. `filter_size_w` and `filter_size_h`
    add 256 to the filter. Into L0B it is always transposed.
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


class LoadData3DParamsV2Pro(Struct):
    """LoadData3DParamsV2 for the feature map that is set, with its other numbers packed from the lowest bit.

    `ext_config` has 16 bits each for k_extension, m_extension, k_start_pt and m_start_pt. `filter_config` has 8 each
    for stride_w, stride_h, filter_w, filter_h, dilation_filter_w and dilation_filter_h.
    """

    channel_size: int = 0
    en_transpose: bool = False
    en_small_k: bool = False
    filter_size_w: bool = False
    filter_size_h: bool = False
    f_matrix_ctrl: bool = False
    ext_config: int = 0
    filter_config: int = 0x010101010101

    def unpacked(self) -> LoadData3DParamsV2:
        """The same load, with no feature map of its own."""
        k, m, k_start, m_start = (self.ext_config >> shift & 0xFFFF for shift in range(0, 64, 16))
        sw, sh, fw, fh, dw, dh = (self.filter_config >> shift & 0xFF for shift in range(0, 48, 8))
        return LoadData3DParamsV2(
            (0, 0, 0, 0), 0, 0, self.channel_size, k, m, k_start, m_start, sw, sh, fw, fh, dw, dh, self.en_transpose, 0,
            self.filter_size_w, self.filter_size_h, self.f_matrix_ctrl,
        )  # fmt: skip


Load3dParams = LoadData3DParamsV1 | LoadData3DParamsV2 | LoadData3DParamsV2Pro


class LoadDataRepeatParam(Struct):
    """A load takes `repeat_time` parts of the matrix and joins them: along M, or with `repeat_mode` 1 along K.

    `repeat_stride` runs from start to start, in 16 rows along M and in 32 bytes along K.
    """

    repeat_time: int = 1
    repeat_stride: int = 0
    repeat_mode: int = 0


class LoadDataRepeatParamWithStride(LoadDataRepeatParam):
    """The 950's. `dst_stride` counts the 512-byte fractals from one column of them in L0 to the next."""

    dst_stride: int = 0
