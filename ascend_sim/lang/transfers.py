"""What all forms of DataCopy and DataCopyPad share: the checks on their ends, their route, and the 950's loop mode."""

from functools import partial

from msgspec import Struct
from msgspec.structs import astuple, replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT32
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.isa.instructions import Padding, Quant
from ascend_sim.isa.view import CUBE_CORE, OWN_CORE, View
from ascend_sim.lang.checks import check_fields, check_same_dtype, check_span, check_tensor
from ascend_sim.lang.copy_forms import Form
from ascend_sim.lang.copy_params import DataCopyMVType, LoopModeParams
from ascend_sim.lang.faults import report
from ascend_sim.lang.matrices import check_reach, move
from ascend_sim.lang.modes import check_atomic_store
from ascend_sim.lang.recorder import active
from ascend_sim.lang.relay import CubeRelay
from ascend_sim.lang.tensors import Tensor

__all__ = ["reset_loop_mode_para", "set_loop_mode_para"]

_GM, _UB, _L1, _L0C = Space.GM, Space.UB, Space.L1, Space.L0C
_DIRECTIONS = {(_UB, _GM): DataCopyMVType.UB_TO_OUT, (_GM, _UB): DataCopyMVType.OUT_TO_UB}


class _LoopModes(Struct, frozen=True):
    """The fields of a LoopModeParams for each direction, or none where the mode is off."""

    ub_to_out: tuple[int, ...] = ()
    out_to_ub: tuple[int, ...] = ()


def _set_loops(direction: DataCopyMVType, fields: tuple[int, ...]) -> None:
    Form.LOOP_MODE.require()
    active().update_register(_LoopModes, **{direction.name.lower(): fields})


def set_loop_mode_para(loop_params: LoopModeParams, type: DataCopyMVType) -> None:
    """Run each later copy of bursts in that direction in two loops, until `reset_loop_mode_para`."""
    check_fields(loop_params, loop1_size=2**21 - 1, loop2_size=2**21 - 1)
    end = "src" if type is DataCopyMVType.UB_TO_OUT else "dst"
    for name in (f"loop1_{end}_stride", f"loop2_{end}_stride"):
        if (stride := getattr(loop_params, name)) % BLOCK_BYTES:
            report("misaligned", f"{name} is {stride:,} B; in UB it has to be a multiple of {BLOCK_BYTES}")
    _set_loops(type, astuple(loop_params))


def reset_loop_mode_para(type: DataCopyMVType) -> None:
    """Later copies in that direction run once, as they do at launch."""
    _set_loops(type, ())


def check_ends(form: Form, dst: Tensor, src: Tensor, count: int = 0) -> None:
    """Both ends suit the form and each other, and have room for `count` elements."""
    check_tensor("dst", dst, count)
    check_tensor("src", src, count)
    check_reach(active(), src)
    if dst.space is _GM:
        check_atomic_store(dst)
    if dst.dtype is not src.dtype:
        widens = dst.space is Space.BT and dst.dtype is FLOAT32 and not src.dtype.integer
        if not widens and _L0C not in (dst.space, src.space):
            check_same_dtype("data_copy_pad" if form is Form.PAD else "data_copy", dst, src)
    (Form.TO_BIAS if dst.space is Space.BT else form).require(src.dtype)


def transfer(
    dst: Tensor,
    target: View,
    src: Tensor,
    source: View,
    *,
    transpose: bool = False,
    count: int = 1,
    dst_step: int = 0,
    src_step: int = 0,
    quant: Quant | None = None,
    padding: Padding | None = None,
    pieces: int = 1,
    checked: bool = False,
) -> None:
    """`move`, for views of a kernel's own tensors. It reaches the partner core if it must.

    The views have to stay inside their tensors, which may have been `checked` already.
    """
    if count <= 0 or source.rows <= 0 or source.cols <= 0:
        return
    if not checked:
        check_span("dst", dst, target, True, (count - 1) * dst_step)
        check_span("src", src, source, False, (count - 1) * src_step)
    core = active()
    go = partial(
        move, transpose=transpose, count=count, dst_step=dst_step, src_step=src_step, quant=quant, padding=padding,
        pieces=pieces,
    )  # fmt: skip
    if target.space is _L1 and core.core.kind is CoreKind.VECTOR:
        relay = core.state(CubeRelay)
        if source.space is _UB and (_UB, _L1) in core.chip.routes:
            go(replace(target, owner=CUBE_CORE), source)
            return
        if source.space is _UB:
            span = (source.span_bytes + (count - 1) * src_step) * 8 // source.dtype.bits
            staged = relay.workspace(source.dtype)
            move(staged.nd(1, span), src.nd(1, span))
            source = replace(source, space=_GM, address=staged.address)
        if relay.client:
            relay.ask(partial(go, target, source))
            return
    elif source.space is _L1 and target.space is _UB and target.owner == OWN_CORE and not core.chip.coupled:
        target = replace(target, owner=0)
    go(target, source)


def transfer_bursts(
    dst: Tensor,
    target: View,
    src: Tensor,
    source: View,
    padding: Padding | None = None,
    pieces: int = 1,
    checked: bool = False,
) -> None:
    """`transfer`, in the loops that are set for its direction."""
    direction = _DIRECTIONS.get((source.space, target.space))
    fields = direction is not None and getattr(active().register(_LoopModes), direction.name.lower())
    if not fields:
        transfer(dst, target, src, source, padding=padding, pieces=pieces, checked=checked)
        return
    loops = LoopModeParams(*fields)
    for outer in range(loops.loop2_size):
        transfer(
            dst,
            replace(target, address=target.address + outer * loops.loop2_dst_stride),
            src,
            replace(source, address=source.address + outer * loops.loop2_src_stride),
            count=loops.loop1_size,
            dst_step=loops.loop1_dst_stride,
            src_step=loops.loop1_src_stride,
            padding=padding,
            pieces=0 if outer else pieces,
        )
