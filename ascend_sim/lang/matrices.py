"""Copies, Mmad and vector calls on whole matrices. The vendor's parameter forms all come down to these."""

from ascend_sim.errors import way_out
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.dtypes import E8M0, MX_K_UNIT, SCALE_PAIR, UINT8, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, SMALL_MMAD_FRACTALS, CoreKind, Pipe, Space, ceil_div
from ascend_sim.isa.im2col import Im2Col
from ascend_sim.isa.instructions import (
    Atomic,
    Flag,
    FlagKind,
    Hf32Ties,
    Mmad,
    Move,
    Padding,
    Quant,
    SetFlag,
    Vector,
    WaitFlag,
)
from ascend_sim.isa.vector_ops import VECTOR_OPS, VectorOp
from ascend_sim.isa.view import OWN_CORE, View
from ascend_sim.lang.faults import fault, report, require, wrong_core
from ascend_sim.lang.recorder import CoreRecorder, active, where
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.lang.typed_numbers import as_number

UNIT_FLAG_KEEP = 2
UNIT_FLAG_FLIP = 3
MX_ADDRESS_RATIO = 16
"""A block's scales lie at its L0 address divided by this."""
SPARSE_INDEX_RATIO = 4
"""Elements of a sparse B for each byte of its index."""
_GM, _UB, _COUPLED, _VECTOR_CORE = Space.GM, Space.UB, CoreKind.COUPLED, CoreKind.VECTOR


def check_reach(core: CoreRecorder, view: View | Tensor) -> None:
    """This kind of core has the buffer. A call that records several things asks first, since C++ skips all of it."""
    kind = core.core.kind
    own = view.owner == OWN_CORE and view.space is not _GM
    if own and kind is not _COUPLED and (view.space is _UB or view.space is Space.REGISTERS) != (kind is _VECTOR_CORE):
        wrong_core(view.space.upper())


def move(
    dst: View,
    src: View,
    *,
    transpose: bool = False,
    count: int = 1,
    dst_step: int = 0,
    src_step: int = 0,
    quant: Quant | None = None,
    atomic: Atomic | None = None,
    pieces: int = 1,
    padding: Padding | None = None,
    im2col: Im2Col | None = None,
) -> None:
    """Copy a matrix over whichever path joins the two buffers."""
    if src.rows <= 0 or src.cols <= 0 or count <= 0:
        return
    core, ends = active(), (src.space, dst.space)
    if ends not in core.chip.routes:
        hint = families_where(lambda chip: ends in chip.routes)
        fault("no_path", f"{core.chip.soc} has no path from {src.space.upper()} to {dst.space.upper()}; {hint}")
    check_reach(core, src)
    check_reach(core, dst)
    (pipe, _), line = core.chip.routes[ends], where()
    atomic = (atomic or core.atomic) if dst.space is _GM else None
    core.nodes.append(
        Move(pipe, dst, src, line, transpose, count, dst_step, src_step, quant, atomic, pieces, padding, im2col)
    )


def left_operand(tensor: Tensor, m: int, k: int) -> View:
    """An m x k matrix as the chip keeps it in L0A."""
    return tensor.zz(m, k) if active().chip.l0a_layout == "zz" else tensor.nz(m, k)


def scale_table(operand: Tensor) -> LocalTensor:
    """Where the MX scales of an operand in L0A or L0B start."""
    space = Space.L0A_MX if operand.space is Space.L0A else Space.L0B_MX
    return LocalTensor(E8M0, space, operand.address // MX_ADDRESS_RATIO)


def scale_fractals(tensor: Tensor, rows: int, pairs: int, stride: int) -> View:
    """MX scales in fractals of 16 rows by 2: `pairs` of them side by side, and `stride` from one band to the next."""
    size = FRACTAL_ROWS * SCALE_PAIR
    return tensor.view(
        rows, pairs * SCALE_PAIR, SCALE_PAIR, SCALE_PAIR, size, stride * size if rows > FRACTAL_ROWS else 0
    )


def operand_scales(operand: Tensor, rows: int, k: int) -> View:
    """The scales that an Mmad reads for `rows` x `k` of an operand."""
    pairs = ceil_div(k, MX_K_UNIT)
    return scale_fractals(scale_table(operand), rows, pairs, pairs)


def index_table(operand: Tensor) -> LocalTensor:
    """Where the index of a sparse B in L0B starts."""
    return LocalTensor(UINT8, Space.L0B_INDEX, operand.address // SPARSE_INDEX_RATIO)


def sparse_index(operand: Tensor, n: int, k: int) -> View:
    """The index of a sparse B in L0B that stands for `n` x `k`. It lies in fractals as B does, a quarter the size."""
    cols = ceil_div(k, 2 * SPARSE_INDEX_RATIO)
    return index_table(operand).nz(n, cols, group=operand.dtype.c0 // SPARSE_INDEX_RATIO)


def _unit_flag(address: int, full: bool) -> Flag:
    """The flag that stands for "full", or for "empty", over the accumulator at `address`."""
    source, target = (Pipe.CUBE, Pipe.FIXPIPE) if full else (Pipe.FIXPIPE, Pipe.CUBE)
    return Flag(source, target, address + active().client, FlagKind.UNIT, f"unit flag of L0C at {address}")


def claim_unit_flags(address: int) -> None:
    """Mark an accumulator as empty, unless it is in use, so that its first use is like its later ones."""
    core = active()
    if address not in core.unit_flags:
        require("unit_flag", "unit flag")
        core.unit_flags[address] = True
        leave_accumulator(address)


def await_empty(accumulator: int) -> None:
    """Have the next Mmad trail the Fixpipe that empties an accumulator, unless an earlier Mmad has."""
    core = active()
    if core.unit_flags[accumulator]:
        core.nodes.append(WaitFlag(Pipe.CUBE, _unit_flag(accumulator, full=False), where()))
        core.unit_flags[accumulator] = False


def multiply(
    dst: View,
    a: View,
    b: View,
    *,
    accumulate: bool = False,
    bias: View | None = None,
    unit_flag: int = 0,
    scales: tuple[View, View] | tuple[None, None] = (None, None),
    hf32: Hf32Ties | None = None,
    b_index: View | None = None,
) -> None:
    """One Mmad. `b` is n x k, as L0B holds it; with `b_index` it is sparse, and half as wide."""
    core, line = active(), where()
    check_reach(core, dst)
    if a.dtype.name not in core.chip.macs_per_cycle:
        hint = families_where(lambda chip: a.dtype.name in chip.macs_per_cycle)
        fault("unsupported", f"the cube of {core.chip.soc} has no {a.dtype}; {hint}")
    if unit_flag:
        claim_unit_flags(dst.address)
        await_empty(dst.address)
    core.nodes.append(Mmad(Pipe.CUBE, dst, a, b, line, accumulate, bias, scales[0], scales[1], hf32, b_index))
    if unit_flag == UNIT_FLAG_FLIP:
        core.nodes.append(SetFlag(Pipe.CUBE, _unit_flag(dst.address, full=True), line))
        core.unit_flags[dst.address] = True


def trail_mmad(accumulator: int) -> None:
    """Before the Fixpipe calls that empty an accumulator under the unit flag."""
    active().nodes.append(WaitFlag(Pipe.FIXPIPE, _unit_flag(accumulator, full=True), where()))


def leave_accumulator(accumulator: int, unit_flag: int = UNIT_FLAG_FLIP) -> None:
    """After them: mark it empty, or leave it full."""
    active().nodes.append(SetFlag(Pipe.FIXPIPE, _unit_flag(accumulator, full=unit_flag != UNIT_FLAG_FLIP), where()))


def needs_cube_barrier(m: int, n: int) -> bool:
    """Whether a small Mmad is still in the cube when the next one wants its result."""
    return (m // FRACTAL_ROWS) * (n // FRACTAL_ROWS) < SMALL_MMAD_FRACTALS


def _check_type(row: VectorOp, dtype: DType) -> None:
    if not any(dtype in types for types in row.types.by_feature.values()):
        fault("dtype_mismatch", f"{row.name} does not take {dtype}; use cast or reinterpret_cast first")
    if not row.types.allow(dtype, chip := active().chip):
        hint = families_where(lambda other: row.types.allow(dtype, other))
        report("unsupported", f"{chip.soc} has no {row.name} on {dtype}; cast to float32 first ({hint})")


def compute(
    op: str,
    dst: View,
    *sources: View,
    scalar: float | None = None,
    mode: str = "",
    mask: int | None = None,
    repeats: int = 0,
    source_mask: int | None = None,
    in_registers: bool = False,
) -> None:
    """One vector instruction: `op` names its row in `VECTOR_OPS`, whose operands are the sources and the scalar."""
    if (row := VECTOR_OPS.get(op)) is None:
        fault("unsupported", f"there is no vector instruction {op!r}; {way_out(op, VECTOR_OPS)}")
    if (given := len(sources) + (scalar is not None)) != len(row.operands) and "lists" not in row.operands:
        fault("out_of_range", f"{op} takes {', '.join(row.operands)}, and is given {given} of them")
    if (dtype := (sources[0] if sources else dst).dtype) not in row.types.everywhere:
        _check_type(row, dtype)
    if dst.rows <= 0 or dst.cols <= 0:
        return
    core = active()
    for view in (dst, *sources):
        if view.space is not _UB and view.space is not Space.REGISTERS:
            fault("no_path", f"{op} works in UB, and one of its tensors is in {view.space.upper()}")
    check_reach(core, dst)
    scalar = None if scalar is None else as_number(scalar)
    saturates = core.registers.saturates
    core.nodes.append(
        Vector(
            Pipe.VECTOR, op, dst, sources, where(), scalar, mode, mask, repeats, source_mask, saturates, in_registers
        )
    )


def fill(dst: View, value: float) -> None:
    """Set part of a local buffer to a constant, on the pipe that loads it."""
    core = active()
    check_reach(core, dst)
    if dst.rows > 0 and dst.cols > 0:
        pipe = Pipe.MTE1 if dst.space in (Space.L0A, Space.L0B) else Pipe.MTE2
        core.nodes.append(Vector(pipe, "duplicate", dst, (), where(), as_number(value)))
