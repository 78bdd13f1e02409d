"""DataCopy and LoadData, in the vendor's units."""

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div, round_up
from ascend_sim.lang.matrices import left_operand, move
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor


class DataCopyParams(Struct):
    block_count: int = 1
    block_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0


class Nd2NzParams(Struct):
    nd_num: int = 1
    n_value: int = 0
    d_value: int = 0
    src_nd_matrix_stride: int = 0
    src_d_value: int = 0
    dst_nz_c0_stride: int = 0
    dst_nz_n_stride: int = 1
    dst_nz_matrix_stride: int = 0


class LoadData2DParams(Struct):
    start_index: int = 0
    repeat_times: int = 1
    src_stride: int = 0
    sid: int = 0
    dst_gap: int = 0
    if_transpose: bool = False
    addr_mode: int = 0


class LoadData3DParamsV2(Struct):
    """Only the use that Matmul makes of it: a window of a matrix, with a filter of one."""

    pad_list: tuple[int, ...] = (0, 0, 0, 0)
    l1_h: int = 1
    l1_w: int = 1
    channel_size: int = 1
    k_extension: int = 1
    m_extension: int = 1
    k_start_pt: int = 0
    m_start_pt: int = 0
    en_transpose: bool = False


def data_copy(dst: Tensor, src: Tensor, params: int | DataCopyParams | Nd2NzParams) -> None:
    """`params` is a count of elements (rounded down to 32 bytes, as on the chip), bursts, or an ND matrix."""
    c0 = src.dtype.c0
    if isinstance(params, Nd2NzParams):
        rows, cols = params.n_value, params.d_value
        move(
            dst.view(rows, round_up(cols, c0), params.dst_nz_n_stride * c0, c0, params.dst_nz_c0_stride * c0),
            src.nd(rows, cols, params.src_d_value),
            count=params.nd_num,
            dst_step=dst.dtype.bytes_of(params.dst_nz_matrix_stride),
            src_step=src.dtype.bytes_of(params.src_nd_matrix_stride),
        )
    elif isinstance(params, DataCopyParams):
        # Lengths count blocks, except out of L0C, where they count fractals.
        unit = FRACTAL_ROWS * FRACTAL_ROWS if src.space is Space.L0C else c0
        bursts, length = params.block_count, params.block_len * unit
        move(
            dst.nd(bursts, length, length + params.dst_stride * dst.dtype.c0),
            src.nd(bursts, length, length + params.src_stride * unit),
        )
    else:
        count = int(params) // c0 * c0
        move(dst.nd(1, count), src.nd(1, count))


def _fractal_elements(dtype: DType) -> int:
    return FRACTAL_ROWS * BLOCK_BYTES * 8 // dtype.bits


def load_data(dst: Tensor, src: Tensor, params: LoadData2DParams | LoadData3DParamsV2) -> None:
    if isinstance(params, LoadData3DParamsV2):
        rows, cols = params.m_extension, params.k_extension
        window = src.nz(rows, cols, params.l1_h * params.l1_w, row=params.m_start_pt, col=params.k_start_pt)
        transpose = params.en_transpose or dst.space is Space.L0B
        shape = (cols, rows) if transpose else (rows, cols)
        move(dst.nz(*shape) if dst.space is Space.L0B else left_operand(dst, *shape), window, transpose=transpose)
        return
    c0, fractal = src.dtype.c0, _fractal_elements(src.dtype)
    gap = params.dst_gap if active().chip.l0a_layout == "zz" else 0
    cols, dst_stride = params.repeat_times * c0, (1 + gap) * fractal
    fractals = src[params.start_index * fractal :].view(FRACTAL_ROWS, cols, c0, c0, params.src_stride * fractal)
    if params.if_transpose:
        rows = ceil_div(cols, c0) * FRACTAL_ROWS
        move(dst.view(rows, FRACTAL_ROWS, FRACTAL_ROWS, band_stride=dst_stride), fractals, transpose=True)
    else:
        move(dst.view(FRACTAL_ROWS, cols, c0, c0, dst_stride), fractals)
