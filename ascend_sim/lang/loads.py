"""LoadData: fractals into L0A and L0B."""

from ascend_sim.hardware.dtypes import BLOCK_BYTES, E8M0, UINT8
from ascend_sim.hardware.units import FRACTAL_BYTES, FRACTAL_ROWS, Space
from ascend_sim.isa.view import View
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_operand, check_same_dtype, check_spaces, check_span, check_tensor
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.faults import fault, report, require, unsupported
from ascend_sim.lang.load_params import (
    InitConstValueParams,
    IsResetLoad3dConfig,
    Load3dParams,
    LoadData2DMxParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
)
from ascend_sim.lang.loads_3d import load_3d
from ascend_sim.lang.matrices import SPARSE_INDEX_RATIO, fill, index_table, move, scale_fractals, scale_table
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import Tensor

__all__ = ["init_const_value", "load_data", "load_data_mx", "load_data_with_sparse", "load_data_with_transpose"]

_GM = Space.GM


def _check_ends(call: str, dst: Tensor, src: Tensor) -> None:
    check_tensor("dst", dst)
    check_tensor("src", src)
    check_spaces(call, "src", src, Space.L1, _GM)
    check_spaces(call, "dst", dst, Space.L0A, Space.L0B, Space.L1)
    check_same_dtype(call, dst, src)


def _load(
    dst: Tensor, target: View, source: View, transpose: bool, count: int = 1, steps: tuple[int, int] = (0, 0)
) -> None:
    """`steps` are the fractals from one matrix to the next, in `dst` and in the source."""
    dst_step, src_step = (step * FRACTAL_BYTES for step in steps)
    if count > 0:
        check_span("dst", dst, target, True, (count - 1) * dst_step)
        move(target, source, transpose=transpose, count=count, dst_step=dst_step, src_step=src_step)


def _fractals(tensor: Tensor, rows: int, cols: int, stride: int) -> View:
    """Columns of fractals, `stride` fractals apart."""
    c0 = tensor.dtype.c0
    return tensor.view(rows, cols, c0, c0, stride * FRACTAL_ROWS * c0)


def _load_2d(dst: Tensor, src: Tensor, params: LoadData2DParams) -> None:
    _check_ends("load_data", dst, src)
    Form.LOAD_2D.require(src.dtype)
    check_fields(params, repeat_times=255, start_index=65535, src_stride=65535, dst_gap=65535)
    flips, c0 = bool(params.if_transpose), src.dtype.c0
    if flips and (src.dtype.bits != 16 or src.space is _GM):
        fault(
            "unsupported",
            f"if_transpose flips 16-bit fractals in L1, and this is {src.dtype} in {src.space.upper()};"
            " use load_data_with_transpose from L1",
        )
    step = 1 + params.dst_gap  # the 950's page denies it, but its header and its samples use it
    first, cols = src.shifted(params.start_index * FRACTAL_BYTES), params.repeat_times * c0
    if params.addr_mode:
        one = FRACTAL_ROWS, c0
        _load(dst, dst.nz(*one), first.nz(*one), flips, params.repeat_times, (step, -params.src_stride))
        return
    target = _fractals(dst, FRACTAL_ROWS, cols, step)
    if flips:
        target = dst.view(cols, FRACTAL_ROWS, FRACTAL_ROWS, band_stride=step * FRACTAL_ROWS**2)
    _load(dst, target, _fractals(first, FRACTAL_ROWS, cols, params.src_stride), flips)


def _load_rectangle(dst: Tensor, src: Tensor, params: LoadData2DParamsV2) -> None:
    require("load_2d_v2", "LoadData2DParamsV2")
    _check_ends("load_data", dst, src)
    if Form.LOAD_2D_V2.types(active().chip):  # else a chip file has given the feature to an older chip
        Form.LOAD_2D_V2.require(src.dtype)
    check_fields(params, m_step=255, k_step=255, src_stride=2**31 - 1, dst_stride=65535)
    rows, cols, c0 = params.m_step * FRACTAL_ROWS, params.k_step * src.dtype.c0, src.dtype.c0
    flips = bool(params.if_transpose) and src.space is not _GM
    if flips and (rows % c0 or cols % FRACTAL_ROWS):
        name, multiple = ("m_step", c0 // FRACTAL_ROWS) if rows % c0 else ("k_step", FRACTAL_ROWS // c0)
        message = f"{name} is {getattr(params, name)}; transposing {src.dtype} takes whole squares"
        report("misaligned", f"{message}, so round it up to a multiple of {multiple}")
    corner = src.shifted((params.k_start_position * params.src_stride + params.m_start_position) * FRACTAL_BYTES)
    target = _fractals(dst, *((cols, rows) if flips else (rows, cols)), params.dst_stride)
    _load(dst, target, _fractals(corner, rows, cols, params.src_stride), flips)


@cached
def load_data(
    dst: Tensor,
    src: Tensor,
    params: LoadData2DParams | LoadData2DParamsV2 | Load3dParams,
    config: IsResetLoad3dConfig | None = None,
) -> None:
    """Load 512-byte fractals into L0A, L0B or L1. The type of `params` chooses the form, and gives its units.

    `config` is for the 3D forms.
    """
    if type(params) is LoadData2DParams:
        _load_2d(dst, src, params)
    elif type(params) is LoadData2DParamsV2:
        _load_rectangle(dst, src, params)
    elif isinstance(params, Load3dParams):
        load_3d(dst, src, params, config)
    else:
        unsupported(f"load_data with {type(params).__name__}")


@cached
def load_data_mx(
    dst: Tensor, src: Tensor, src_mx: Tensor, params: LoadData2DParamsV2, mx_params: LoadData2DMxParams
) -> None:
    """On the 950, `load_data` of an MX operand, and of its scales in L1 to the buffer that `mmad_mx` finds them in."""
    check_operand("load_data with MX scales", "dst", dst, Space.L0A, Space.L0B)
    check_operand("load_data with MX scales", "src", src, Space.L1)
    check_operand("load_data with MX scales", "src_mx", src_mx, Space.L1)
    Form.LOAD_MX.require(src.dtype)
    check_fields(mx_params, x_start_position=65535, y_start_position=65535, x_step=255, y_step=255)
    check_fields(mx_params, src_stride=65535, dst_stride=65535)
    renamed = dst.dtype.block_scaled and dst.dtype.bits == src.dtype.bits == 8  # float8 as mxfp8
    _load_rectangle(dst.reinterpret_cast(src.dtype) if renamed else dst, src, params)
    rows, pairs = mx_params.x_step * FRACTAL_ROWS, mx_params.y_step
    first = mx_params.x_start_position * mx_params.src_stride + mx_params.y_start_position
    move(
        scale_fractals(scale_table(dst), rows, pairs, mx_params.dst_stride),
        scale_fractals(src_mx.shifted(first * BLOCK_BYTES, E8M0), rows, pairs, mx_params.src_stride),
    )


@cached
def load_data_with_sparse(dst: Tensor, src: Tensor, idx: Tensor, load_data_params: LoadData2DParams) -> None:
    """Load fractals of a sparse B without its zeros into L0B, and with each the 128 bytes of its index.

    Only `start_index` and `repeat_times` count. An index has two bits for each element, from the lowest: the first of
    a pair lies that far into its four along k, and the second one further than its bits say.
    """
    params = load_data_params
    check_operand("load_data_with_sparse", "dst", dst, Space.L0B)
    check_operand("load_data_with_sparse", "src", src, Space.L1)
    check_operand("load_data_with_sparse", "idx", idx, Space.L1)
    Form.SPARSE.require(src.dtype)
    _load_2d(dst, src, LoadData2DParams(params.start_index, params.repeat_times, 1))
    size = FRACTAL_BYTES // SPARSE_INDEX_RATIO
    source = idx.shifted(params.start_index * size, UINT8).nd(params.repeat_times, size)
    move(index_table(dst).nd(params.repeat_times, size), source, pieces=0)


@cached
def load_data_with_transpose(
    dst: Tensor, src: Tensor, params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2
) -> None:
    """Load squares of fractals from L1 into L0A or L0B, and transpose each."""
    if not isinstance(params, LoadData2dTransposeParams | LoadData2dTransposeParamsV2):
        unsupported(f"load_data_with_transpose with {type(params).__name__}")
    _check_ends("load_data_with_transpose", dst, src)
    check_spaces("load_data_with_transpose", "src", src, Space.L1)
    (Form.TRANSPOSE_TO_L0A if dst.space is Space.L0A else Form.TRANSPOSE_TO_L0B).require(src.dtype)
    check_fields(params, repeat_times=255, start_index=65535, src_stride=65535, dst_gap=65535, dst_frac_gap=65535)
    c0 = src.dtype.c0
    side = max(c0, FRACTAL_ROWS)

    def square(tensor: Tensor, gap: int) -> View:
        """Its fractals lie side by side or stacked, never both."""
        apart = (1 + gap) * FRACTAL_ROWS * c0
        return tensor.view(side, side, c0, c0, apart, apart)

    if isinstance(params, LoadData2dTransposeParamsV2):
        Form.TRANSPOSE_V2.require()
        check_fields(params, src_frac_gap=65535)
        unit, source = 1, square(src.shifted(params.start_index * FRACTAL_BYTES), params.src_frac_gap)
    else:
        unit = src.dtype.bytes_of(side * side) // FRACTAL_BYTES
        source = src.shifted(params.start_index * unit * FRACTAL_BYTES).nz(side, side)
    steps = 1 + params.dst_gap, params.src_stride * (-unit if params.addr_mode else unit)
    _load(dst, square(dst, params.dst_frac_gap), source, True, params.repeat_times, steps)


def init_const_value(dst: Tensor, init_const_value_params: InitConstValueParams) -> None:
    """Fill part of L1, L0A or L0B with `init_value`. The 950 fills only L1."""
    params = init_const_value_params
    check_operand("init_const_value", "dst", dst, Space.L1, Space.L0A, Space.L0B)
    (Form.FILL_L1 if dst.space is Space.L1 else Form.FILL_L0).require(dst.dtype)
    check_fields(params, repeat_times=32767, block_num=32767, dst_gap=32767)
    fractal = FRACTAL_ROWS * dst.dtype.c0
    target = dst.nd(params.repeat_times, fractal)
    if Form.FILL_WITH_GAPS.types(active().chip):
        unit = dst.dtype.c0 if dst.space is Space.L1 else fractal
        target = dst.nd(params.repeat_times, params.block_num * unit, (params.block_num + params.dst_gap) * unit)
    check_span("dst", dst, target, writes=True)
    fill(target, params.init_value)
