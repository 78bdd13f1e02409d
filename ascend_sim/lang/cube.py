"""Mmad, with its MX and sparse forms, in the vendor's units."""

from msgspec import Struct

from ascend_sim.hardware.dtypes import FLOAT16, FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, L0C_FRACTAL_BYTES, Space, ceil_div, round_up
from ascend_sim.lang.call_cache import cached
from ascend_sim.lang.checks import check_fields, check_operand, check_spaces, check_span, check_tensor
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.faults import fault, require, unsupported
from ascend_sim.lang.matrices import check_reach, left_operand, multiply, operand_scales, sparse_index
from ascend_sim.lang.recorder import active, scalar_work
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.unit_flags import check_unit_flag, fill_under_unit_flag

__all__ = ["MmadParams", "mmad", "mmad_mx", "mmad_with_sparse", "set_mm_layout_transform"]


class MmadParams(Struct):
    """A product of `m` x `k` by `k` x `n` elements, each at most 4,095.

    With `cmatrix_init_val` it starts from zero. Otherwise it adds to L0C, or with `cmatrix_source` to the bias table.
    `unit_flag` is 0 for off, 2 while more products follow, and 3 to hand the result to Fixpipe.
    """

    m: int = 0
    n: int = 0
    k: int = 0
    unit_flag: int = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True
    is_bias: bool = False
    k_direction_align: bool = False
    disable_gemv: bool = False
    fm_offset: int = 0
    en_ssparse: bool = False
    en_winograd_a: bool = False
    en_winograd_b: bool = False

    def __post_init__(self) -> None:
        if type(self.unit_flag) is bool:  # the older form, whose fourth field is is_bias
            self.is_bias, self.unit_flag, self.cmatrix_init_val = self.unit_flag, 0, True


def _check(dst: Tensor, fm: Tensor, filter: Tensor, params: MmadParams) -> None:
    for name, tensor, space in (("dst", dst, Space.L0C), ("fm", fm, Space.L0A), ("filter", filter, Space.L0B)):
        check_tensor(name, tensor, align=L0C_FRACTAL_BYTES if tensor is dst else 0)
        check_spaces("mmad", name, tensor, space)
    check_reach(active(), dst)
    check_fields(params, m=4095, n=4095, k=4095)
    check_unit_flag(params.unit_flag)
    chip = active().chip
    # The chips with a Fixpipe ignore these.
    if not chip.has_fixpipe and (params.fm_offset or params.en_ssparse or params.en_winograd_a or params.en_winograd_b):
        unsupported("mmad with fm_offset, en_ssparse or Winograd")
    if params.disable_gemv:
        require("gemv_optional", "disable_gemv")
    paired = any(fm.dtype.name in row.a and filter.dtype.name in row.b for row in chip.matmul_types)
    if fm.dtype is not filter.dtype and not (paired and fm.dtype.bits == filter.dtype.bits):
        fault("dtype_mismatch", f"mmad cannot multiply {fm.dtype} by {filter.dtype}; give both one type")
    if dst.dtype is not fm.dtype.accumulator:
        if dst.dtype is fm.dtype is FLOAT16 and not chip.has_fixpipe:
            unsupported("mmad with a float16 accumulator")
        fault("dtype_mismatch", f"mmad of {fm.dtype} accumulates in {fm.dtype.accumulator}, and dst is {dst.dtype}")


def _product(
    dst: Tensor,
    fm: Tensor,
    filter: Tensor,
    bias: Tensor | MmadParams | None,
    params: MmadParams | None,
    scaled: bool = False,
    sparse: bool = False,
) -> None:
    if isinstance(bias, MmadParams):
        bias, params = None, bias
    if not isinstance(params, MmadParams):
        fault("out_of_range", "the last argument of mmad is its MmadParams")
    _check(dst, fm, filter, params)
    m, n, k, core = params.m, params.n, params.k, active()
    if min(m, n, k) <= 0:
        return
    if bias is not None:
        check_operand("mmad", "bias", bias, Space.BT, Space.L0C)
    elif params.cmatrix_source:
        bias = LocalTensor(dst.dtype, Space.BT)
    continues, start = params.is_bias or not params.cmatrix_init_val, None
    if continues and bias is not None and (bias.space is Space.BT or bias.address != dst.address):
        start = bias.reinterpret_cast(dst.dtype).nd(1, n) if bias.space is Space.BT else bias.nz(m, n)
    if m == 1 and not params.disable_gemv and not sparse:
        a = fm.nd(1, k)  # one row switches the cube to GEMV
    elif params.k_direction_align and fm.dtype is FLOAT32 and core.chip.l0a_layout == "zz":
        a = fm.zz(m, k, round_up(k, FRACTAL_ROWS))
    else:
        a = left_operand(fm, m, k)
    scaled = scaled or fm.dtype.block_scaled
    rounds = fm.dtype is FLOAT32 and core.registers.hf32
    check_span("dst", dst, dst.nz(m, n), writes=True)
    if params.unit_flag:
        fill_under_unit_flag(dst.nz(m, n), params.unit_flag)
    scalar_work("block_step")  # working out a K step's addresses and parameters
    multiply(
        dst.nz(m, n),
        a,
        filter.nz(n, ceil_div(k, 2) if sparse else k),
        accumulate=continues and start is None,
        bias=start,
        unit_flag=params.unit_flag,
        scales=(operand_scales(fm, m, k), operand_scales(filter, n, k)) if scaled else (None, None),
        hf32=core.registers.hf32_ties if rounds else None,
        b_index=sparse_index(filter, n, k) if sparse else None,
    )


@cached
def mmad(
    dst: Tensor, fm: Tensor, filter: Tensor, bias: Tensor | MmadParams | None = None, params: MmadParams | None = None
) -> None:
    """dst in L0C = fm in L0A x filter in L0B. Call it as `(dst, fm, filter, [bias,] params)`.

    A bias is a row of `n` elements in the bias table. One in CO1 means "accumulate". MX types use their scales.
    """
    _product(dst, fm, filter, bias, params)


@cached
def mmad_mx(
    dst: Tensor, fm: Tensor, filter: Tensor, bias: Tensor | MmadParams | None = None, params: MmadParams | None = None
) -> None:
    """`mmad` on the 950, with each 32 elements along k times the scale that `load_data_mx` brought with them."""
    for name, tensor in (("fm", fm), ("filter", filter)):
        check_tensor(name, tensor)
        Form.LOAD_MX.require(tensor.dtype)
    _product(dst, fm, filter, bias, params, scaled=True)


@cached
def mmad_with_sparse(dst: Tensor, fm: Tensor, filter: Tensor, mmad_params: MmadParams) -> None:
    """`mmad` of int8 in half the time. `filter` is from `load_data_with_sparse`, and `k` counts its zeros too."""
    check_tensor("fm", fm)
    Form.SPARSE.require(fm.dtype)
    _product(dst, fm, filter, None, mmad_params, sparse=True)


def set_mm_layout_transform(mm_layout_mode: bool) -> None:
    """Whether the cube fills L0C along n first. That changes no value, and no time here."""
    active()
