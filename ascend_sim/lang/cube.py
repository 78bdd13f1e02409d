"""Mmad and Fixpipe, in the vendor's units."""

from enum import Enum

from msgspec import Struct

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Space
from ascend_sim.isa.instructions import Quant
from ascend_sim.lang.matrices import leave_accumulator, left_operand, move, multiply, trail_mmad
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.tensors import LocalTensor, Tensor


class MmadParams(Struct):
    m: int = 0
    n: int = 0
    k: int = 0
    unit_flag: int = 0
    cmatrix_source: bool = False
    cmatrix_init_val: bool = True


class QuantModes(Enum):
    """The value is the type written; a mode with a scale adds whether there is one per column."""

    NoQuant = ("", None)
    F322F16 = ("float16", None)
    F322BF16 = ("bfloat16", None)
    DEQF16 = ("float16", False)
    REQ8 = ("int8", False)


class FixpipeParamsV220(Struct):
    n_size: int = 0
    m_size: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    quant_pre: QuantModes = QuantModes.NoQuant
    deq_scalar: int = 0
    nd_num: int = 1
    src_nd_stride: int = 0
    dst_nd_stride: int = 0
    relu_en: bool = False
    unit_flag: int = 0


def mmad(dst: Tensor, fm: Tensor, filter: Tensor, *rest: Tensor | MmadParams) -> None:
    """`mmad(dst, a, b, params)` or `mmad(dst, a, b, bias, params)`; a bias in CO1 means "accumulate"."""
    params, bias = rest[-1], rest[0] if isinstance(rest[0], Tensor) else None
    if not isinstance(params, MmadParams):
        fault("out_of_range", "the last argument of mmad is its MmadParams")
    m, n, k = params.m, params.n, params.k
    if 0 in (m, n, k):
        return
    if bias is None and params.cmatrix_source:
        bias = LocalTensor(dst.dtype, Space.BT)
    row = bias.nd(1, n) if bias and bias.space is Space.BT and not params.cmatrix_init_val else None
    multiply(
        dst.nz(m, n),
        fm.nd(1, k) if m == 1 else left_operand(fm, m, k),  # one row switches the cube to GEMV
        filter.nz(n, k),
        accumulate=row is None and not params.cmatrix_init_val,
        bias=row,
        unit_flag=params.unit_flag,
    )


def fixpipe(dst: Tensor, src: Tensor, params: FixpipeParamsV220) -> None:
    m, n = params.m_size, params.n_size
    written, per_column = params.quant_pre.value
    if dst.dtype.name != (written or src.dtype.name):
        fault("dtype_mismatch", f"quant_pre {params.quant_pre.name} does not turn {src.dtype} into {dst.dtype}")
    if params.unit_flag:
        trail_mmad(src.address)
    move(
        dst.nd(m, n, params.dst_stride),
        src.nz(m, n, params.src_stride),
        count=params.nd_num,
        dst_step=dst.dtype.bytes_of(params.dst_nd_stride),
        src_step=params.src_nd_stride * BLOCK_BYTES * BLOCK_BYTES,
        quant=Quant(params.relu_en, None if per_column is None else params.deq_scalar),
    )
    if params.unit_flag:
        leave_accumulator(src.address, params.unit_flag)
