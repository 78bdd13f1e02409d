"""The registers of image preprocessing (AIPP). They bear only on `load_image_to_local`, and on no other copy."""

from enum import IntEnum

from msgspec import Struct

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Space
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import scalar_work
from ascend_sim.lang.tensors import Tensor

__all__ = [
    "AippChannelPaddingParams", "AippColorSpaceConvParams", "AippDataTypeConvParams", "AippInputFormat",
    "AippPaddingParams", "AippParams", "AippSingleLineParams", "AippSwapParams", "set_aipp_functions",
]  # fmt: skip


class AippInputFormat(IntEnum):
    """How an image lies in global memory."""

    YUV420SP_U8 = 0
    XRGB8888_U8 = 1
    RGB888_U8 = 4
    YUV400_U8 = 9


class AippPaddingParams(Struct):
    """What surrounds the image."""

    padding_mode: int = 0
    padding_value_ch0: float = 0
    padding_value_ch1: float = 0
    padding_value_ch2: float = 0
    padding_value_ch3: float = 0


class AippSwapParams(Struct):
    """Channels that change places."""

    is_swap_rb: bool = False
    is_swap_uv: bool = False
    is_swap_ax: bool = False


class AippSingleLineParams(Struct):
    """Whether one row is read."""

    is_single_line_copy: bool = False


class AippDataTypeConvParams(Struct):
    """The normalisation of each channel."""

    dtc_mean_ch0: int = 0
    dtc_mean_ch1: int = 0
    dtc_mean_ch2: int = 0
    dtc_min_ch0: float = 0.0
    dtc_min_ch1: float = 0.0
    dtc_min_ch2: float = 0.0
    dtc_var_ch0: float = 1.0
    dtc_var_ch1: float = 1.0
    dtc_var_ch2: float = 1.0
    dtc_round_mode: int = 0


class AippChannelPaddingParams(Struct):
    """What fills the channels that the image lacks."""

    c_padding_mode: int = 0
    c_padding_value: float = 0


class AippColorSpaceConvParams(Struct):
    """The matrix and the offsets of a change of colour space."""

    is_enable_csc: bool = False
    csc_matrix_r0_c0: int = 0
    csc_matrix_r0_c1: int = 0
    csc_matrix_r0_c2: int = 0
    csc_matrix_r1_c0: int = 0
    csc_matrix_r1_c1: int = 0
    csc_matrix_r1_c2: int = 0
    csc_matrix_r2_c0: int = 0
    csc_matrix_r2_c1: int = 0
    csc_matrix_r2_c2: int = 0
    csc_bias_in_0: int = 0
    csc_bias_in_1: int = 0
    csc_bias_in_2: int = 0
    csc_bias_out_0: int = 0
    csc_bias_out_1: int = 0
    csc_bias_out_2: int = 0


class AippParams(Struct):
    """All the steps, for an output of `dtype`."""

    dtype: DType
    padding_params: AippPaddingParams | None = None
    swap_params: AippSwapParams | None = None
    single_line_params: AippSingleLineParams | None = None
    dtc_params: AippDataTypeConvParams | None = None
    c_padding_params: AippChannelPaddingParams | None = None
    csc_params: AippColorSpaceConvParams | None = None


def set_aipp_functions(*operands: object, **named: object) -> None:
    """It takes `src0`, optionally `src1`, `input_format` and `config`. It costs one access and changes no copy."""
    given = [*operands, *named.values()]
    planes = [each.space for each in given if isinstance(each, Tensor)]
    if planes not in ([Space.GM], [Space.GM] * 2) or not any(isinstance(each, AippParams) for each in given):
        fault("out_of_range", "set_aipp_functions takes one or two global tensors, an AippInputFormat and AippParams")
    scalar_work("access")
    message = "the image settings have no effect: only load_image_to_local applies them, and it is not simulated"
    report("unsupported", f"{message}; other copies move the image as it is", "warning")
