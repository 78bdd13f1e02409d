"""What the Matmul API refuses, by the chip's features and by the types that an object is declared with."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from ascend_sim.asc.adv.config import MatmulConfig
from ascend_sim.asc.adv.enums import BatchMode, CubeFormat, LayoutMode, MatmulPolicy
from ascend_sim.asc.adv.types import MatmulType
from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Feature
from ascend_sim.hardware.dtypes import FLOAT32, INT4, INT32
from ascend_sim.hardware.units import Space
from ascend_sim.isa.findings import KernelFault
from ascend_sim.lang.recorder import active, fault
from ascend_sim.lang.sync import require
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.rules import IllegalSchedule

Rule = tuple[object, str]
"""Whether it is broken, and what to say then."""

_INPUT_POSITIONS: dict[Space, Feature | None] = {Space.GM: None, Space.UB: "position_vecout", Space.L1: "position_tscm"}
_POSITIONS: dict[str, tuple[str, dict[Space, Feature | None]]] = {
    "A": ("GM, VECOUT or TSCM", _INPUT_POSITIONS),
    "B": ("GM, VECOUT or TSCM", _INPUT_POSITIONS),
    "bias": ("GM, VECOUT or TSCM", _INPUT_POSITIONS | {Space.L1: "tscm_source"}),
    "C": ("GM, VECIN or CO1", {Space.GM: None, Space.UB: "position_vecin", Space.L0C: "position_co1"}),
}
_MATRIX_FORMATS: dict[CubeFormat, Feature | None] = {
    CubeFormat.ND: None,
    CubeFormat.NZ: None,
    CubeFormat.COLUMN_MAJOR: "column_major",
}
_FORMATS: dict[str, dict[CubeFormat, Feature | None]] = {
    "A": _MATRIX_FORMATS | {CubeFormat.VECTOR: "vector_format"},
    "B": _MATRIX_FORMATS,
    "bias": {CubeFormat.ND: None},
    "C": _MATRIX_FORMATS | {CubeFormat.ND_ALIGN: "nd_align"},
}
_NOT_MODELLED = ("is_partial_output", "enable_mix_dual_master", "intra_block_part_sum", "batch_out_mode")
INTERLEAVED = (LayoutMode.BSNGD, LayoutMode.SBNGD)


def enforce(*rules: Rule, code: str = "unsupported") -> None:
    if broken := [message for is_broken, message in rules if is_broken]:
        fault(code, "\n  ".join(broken))


@contextmanager
def as_finding() -> Iterator[None]:
    """Inside a kernel, what the planner refuses is a finding at the calling line."""
    try:
        yield
    except KernelFault:
        raise
    except IllegalSchedule as error:
        overflows = any(each.rule in ("L0A", "L0B", "L0C", "L1", "BT", "FB") for each in error.violations)
        fault("overflow" if overflows else "illegal_tiling", str(error).replace("schedule:", "this Matmul is", 1))
    except SimError as error:
        fault("unsupported", str(error))


def _check_operand(name: str, kind: MatmulType, has_ub: bool) -> None:
    choices, features = _POSITIONS[name]
    place, form = f"{name} at {kind.position.name}", CubeFormat(kind.format)
    if kind.space is None or kind.space not in features:
        fault("unsupported", f"Matmul takes no {place}; use {choices}")
    if feature := features[kind.space]:
        require(feature, f"Matmul with {place}")
    if form not in _FORMATS[name]:
        formats = ", ".join(each.name for each in _FORMATS[name])
        fault("unsupported", f"Matmul takes no {name} in format {form.name}; use {formats}")
    if feature := _FORMATS[name][form]:
        require(feature, f"Matmul with {name} in format {form.name}")
    if kind.src_pos is not TPosition.GM:
        require("tscm_source", "source position for TSCM")
    if kind.ib_share:
        require("ib_share", "IBShare")
    in_l1 = kind.space is Space.L1 and name != "bias"
    enforce(
        (form == CubeFormat.COLUMN_MAJOR and kind.space is not Space.GM, f"{place} cannot be COLUMN_MAJOR; use GM"),
        (in_l1 and form == CubeFormat.ND, f"{place} is read as fractals; declare it NZ"),
        (kind.space is Space.UB and not has_ub, f"{place} needs a vector core; use GM, or leave cube-only mode"),
        (form == CubeFormat.VECTOR and kind.is_trans, "A in format VECTOR is one plain row; use is_trans=False"),
        (
            kind.src_pos is not TPosition.GM and not (in_l1 and kind.src_pos is TPosition.VECOUT),
            f"src_pos {kind.src_pos.name} with {place}; it is GM or VECOUT, and only for A or B at TSCM",
        ),
        (
            kind.ib_share and (name not in "AB" or kind.space is not Space.GM),
            f"IBShare is for A or B at GM, not {place}",
        ),
    )


def _sharing_rules(a: MatmulType, b: MatmulType, c: MatmulType, config: MatmulConfig, mix: bool) -> Iterable[Rule]:
    if not (a.ib_share or b.ib_share):
        return [
            (config.do_ib_share_norm, "the IBShare template shares nothing here; declare A or B with ib_share=True")
        ]
    both = a.ib_share and b.ib_share
    direct = (Space.L0C, Space.UB) in active().chip.routes
    return [
        (not mix, "IBShare shares L1 between two vector cores; leave cube-only mode"),
        (not both and not config.do_ib_share_norm, "IBShare on one operand needs get_ib_share_norm_config()"),
        (Space.L1 in (a.space, b.space), "IBShare beside an operand at TSCM is not modelled; use GM"),
        (
            both and c.space is not Space.GM and not direct,
            "with IBShare on both A and B, C goes only to GM on this chip",
        ),
        (
            both and c.space is Space.UB and (c.dtype is not FLOAT32 or c.format != CubeFormat.ND),
            "with IBShare on both A and B, C at VECIN is split along M and must be ND float32",
        ),
    ]


def _batch_rules(a: MatmulType, b: MatmulType, c: MatmulType, config: MatmulConfig) -> Iterable[Rule]:
    layouts = {LayoutMode(each.layout) for each in (a, b, c)}
    if layouts == {LayoutMode.NONE}:
        return []
    require("iterate_batch", "IterateBatch")
    if special := "/".join(sorted(each.name for each in layouts - {LayoutMode.NORMAL, LayoutMode.NONE})):
        require("batch_layouts", f"batch layout {special}, only NORMAL")
    chip, mode = active().chip, BatchMode(config.batch_mode)
    other_template = config.do_multi_data_load or config.do_special_mdl or config.do_ib_share_norm
    direct = not chip.coupled and (Space.L0C, Space.UB) in chip.routes
    return [
        (other_template or config.do_basic_block, "IterateBatch has only the Norm template; use get_normal_config()"),
        (LayoutMode.NONE in layouts, "a batch needs a layout for each of A, B and C; NONE is for plain products"),
        (a.layout != b.layout, "A and B of a batch must have the same layout"),
        (a.dtype is INT4, "IterateBatch takes no int4; use int8"),
        (
            a.dtype.integer and c.dtype is not INT32,
            f"IterateBatch has no quantised output; use int32 for C, not {c.dtype}",
        ),
        (c.dtype.bits == 8, f"IterateBatch writes no {c.dtype}; use float16, bfloat16, float32 or int32"),
        (c.space is Space.L0C, "IterateBatch writes to GM or VECIN, not CO1"),
        (
            any(
                each.layout in INTERLEAVED and each.format not in (CubeFormat.ND, CubeFormat.ND_ALIGN)
                for each in (a, b, c)
            ),
            "BSNGD and SBNGD are ND only; use NORMAL or BNGS1S2 for other formats",
        ),
        (special and mode > BatchMode.BATCH_LESS_THAN_L1, f"{mode.name} needs layout NORMAL for A, B and C"),
        (
            not config.is_bias_batch and (chip.coupled or mode == BatchMode.SINGLE_LARGE_THAN_L1),
            f"one bias row cannot serve a whole batch under {mode.name} on {chip.soc}; use is_bias_batch=True",
        ),
        (direct and Space.UB in (a.space, b.space), f"IterateBatch on {chip.soc} takes no VECOUT input; use GM"),
        (
            direct and c.space is Space.UB and c.layout != LayoutMode.BSNGD,
            f"IterateBatch on {chip.soc} writes to VECIN only in layout BSNGD; use GM",
        ),
        (
            direct and Space.L1 in (a.space, b.space) and a.layout != LayoutMode.NORMAL,
            f"IterateBatch on {chip.soc} reads TSCM only in layout NORMAL",
        ),
    ]


def check_declaration(kinds: dict[str, MatmulType], config: MatmulConfig, policy: int, mix: bool) -> None:
    a, b, c = kinds["A"], kinds["B"], kinds["C"]
    for name, kind in kinds.items():
        _check_operand(name, kind, mix or active().chip.coupled)
    three_by_three = policy == MatmulPolicy.NBuffer33MatmulPolicy
    enforce(
        *((getattr(config, name), f"MatmulConfig.{name} is not modelled; leave it off") for name in _NOT_MODELLED),
        (policy and not three_by_three, f"{MatmulPolicy(policy).name} is not modelled; use the default policy"),
        (
            three_by_three and (mix or not config.do_multi_data_load or {a.space, b.space} != {Space.GM}),
            "NBuffer33 needs cube-only mode, get_mdl_config() and A and B at GM",
        ),
        (
            c.space is Space.L0C and (mix or c.format != CubeFormat.NZ or c.dtype is not a.dtype.accumulator),
            f"C at CO1 must be NZ {a.dtype.accumulator}, in cube-only mode",
        ),
        (
            config.is_enable_channel_split and (c.format, c.dtype, c.space) != (CubeFormat.NZ, FLOAT32, Space.GM),
            "channel split is for C in format NZ, of float32, at GM",
        ),
        (config.do_mte2_preload and not config.do_multi_data_load, "do_mte2_preload needs get_mdl_config()"),
        *_sharing_rules(a, b, c, config, mix),
        *_batch_rules(a, b, c, config),
    )
