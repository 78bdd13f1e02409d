"""What the Matmul API refuses beyond `matmul.rules`: by an object's declaration, its buffers and its calls."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Feature
from ascend_sim.hardware.dtypes import BLOCK_BYTES, FLOAT32, HF32, INT4, INT8, INT32, MX_GROUP, SCALE_PAIR, DType
from ascend_sim.hardware.units import Space, ceil_div
from ascend_sim.isa.findings import KernelFault
from ascend_sim.lang.faults import fault, require
from ascend_sim.lang.tensors import Tensor, TPosition
from ascend_sim.matmul import rules
from ascend_sim.matmul.api.config import API_WORDING, MatmulConfig, MatmulType
from ascend_sim.matmul.api.enums import BatchMode, CubeFormat, LayoutMode, MatmulPolicy
from ascend_sim.matmul.api.server import MatmulService
from ascend_sim.matmul.api.settings import MatmulSettings
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiling_rules import tail_violations

_INPUT_POSITIONS: dict[Space, Feature | None] = {Space.GM: None, Space.UB: "position_vecout", Space.L1: "position_tscm"}
_POSITIONS: dict[str, tuple[str, dict[Space, Feature | None]]] = {
    "A": ("GM, VECOUT or TSCM", _INPUT_POSITIONS),
    "B": ("GM, VECOUT or TSCM", _INPUT_POSITIONS),
    "C": ("GM, VECIN or CO1", {Space.GM: None, Space.UB: "position_vecin", Space.L0C: "position_co1"}),
    "bias": ("GM, VECOUT or TSCM", _INPUT_POSITIONS | {Space.L1: "tscm_source"}),
}
_SPLITS = MatmulPolicy.SplitMMatmulPolicy, MatmulPolicy.SplitNMatmulPolicy


def _stop_at(broken: Iterable[str], code: str = "unsupported") -> None:
    if message := "\n  ".join(broken):
        fault(code, message)


@contextmanager
def as_finding() -> Iterator[None]:
    """Inside a kernel, what the rules refuse is a finding at the calling line."""
    try:
        yield
    except KernelFault:
        raise
    except rules.IllegalSchedule as error:
        overflows = any(each.rule in ("L0A", "L0B", "L0C", "L1", "BT", "FB") for each in error.violations)
        fault("overflow" if overflows else "illegal_tiling", str(error).replace("schedule:", "this Matmul is", 1))
    except SimError as error:
        fault("unsupported", str(error))


def _storage_rules(settings: MatmulSettings, m: int, a_dtype: DType) -> Iterator[str]:
    operands = {
        name: rules.Storage(kind.dtype, CubeFormat(kind.format).name, kind.is_trans, LayoutMode(kind.layout).name)
        for name, kind in settings.types._asdict().items()
    }
    operands["a"] = operands["a"]._replace(dtype=a_dtype)
    return (each.message for each in rules.storage_violations(operands, m, settings.chip, API_WORDING))


def _position_rules(name: str, kind: MatmulType, has_ub: bool) -> Iterator[str]:
    (choices, features), place = _POSITIONS[name], f"{name} at {kind.position.name}"
    if kind.space is None or kind.space not in features:
        fault("unsupported", f"Matmul takes no {place}; use {choices}")
    if feature := features[kind.space]:
        require(feature, f"Matmul with {place}")
    in_l1 = kind.space is Space.L1 and name != "bias"
    if kind.src_pos is not TPosition.GM:
        require("tscm_source", "source position for TSCM")
        if not (in_l1 and kind.src_pos is TPosition.VECOUT):
            yield f"src_pos {kind.src_pos.name} with {place}; it is GM or VECOUT, and only for A or B at TSCM"
    if kind.ib_share:
        require("ib_share", "IBShare")
        if name not in "AB" or kind.space is not Space.GM:
            yield f"IBShare is for A or B at GM, not {place}"
    if kind.format == CubeFormat.COLUMN_MAJOR and kind.space is not Space.GM:
        yield f"{place} cannot be COLUMN_MAJOR; use GM"
    if in_l1 and kind.format == CubeFormat.ND and kind.layout != LayoutMode.NONE:
        yield f"a batch of {place} is read as fractals; declare it NZ"
    if kind.space is Space.UB and not has_ub and name != "C":
        yield f"{place} needs a vector core; use GM, or leave cube-only mode"


def _config_rules(settings: MatmulSettings, mix: bool) -> Iterator[str]:
    (a, b, c, bias), config = settings.types, settings.config
    if config.intra_block_part_sum:
        yield "MatmulConfig.intra_block_part_sum is not modelled; leave it off"
    if config.is_partial_output and (not config.do_multi_data_load or settings.policy or settings.chip.coupled):
        yield "is_partial_output needs get_mdl_config(), the default policy, and separate cube and vector cores"
    if config.enable_mix_dual_master and {a.space, b.space, bias.space} != {Space.GM}:
        yield "enable_mix_dual_master needs A, B and the bias at GM"
    if config.enable_relu:
        require("fixpipe_c310", "MatmulConfig.enable_relu")
    if settings.callbacks and (settings.batched or settings.chip.coupled):
        yield "copy callbacks are for plain products, on separate cube and vector cores"
    if a.sparse or (b.sparse and (mix or settings.template != "mdl" or (b.dtype, b.space) != (INT8, Space.GM))):
        yield "only B may be sparse: int8 at GM, under get_mdl_config(), in cube-only mode"
    if c.space is Space.L0C and (mix or c.format != CubeFormat.NZ or c.dtype is not a.dtype.accumulator):
        yield f"C at CO1 must be NZ {a.dtype.accumulator}, in cube-only mode"
    if config.is_enable_channel_split and (c.format, c.dtype, c.space) != (CubeFormat.NZ, FLOAT32, Space.GM):
        yield "channel split is for C in format NZ, of float32, at GM"
    if config.do_mte2_preload and not config.do_multi_data_load:
        yield "do_mte2_preload needs get_mdl_config()"
    if mix and config.do_ib_share_norm and not (a.ib_share or b.ib_share):
        yield "the IBShare template shares nothing here; declare A or B with ib_share=True"


def _policy_rules(settings: MatmulSettings, mix: bool) -> Iterator[str]:
    (a, b, c, _), policy, chip = settings.types, MatmulPolicy(settings.policy), settings.chip
    if chip.coupled and policy:
        yield f"{chip.soc} has no {policy.name}; use the default policy"
    elif policy is MatmulPolicy.NBuffer33MatmulPolicy:
        if mix or not settings.config.do_multi_data_load or {a.space, b.space} != {Space.GM}:
            yield "NBuffer33 needs cube-only mode, get_mdl_config() and A and B at GM"
    elif policy in _SPLITS:
        if not chip.has_l0c_to_ub or not (a.ib_share and b.ib_share) or c.space is not Space.UB:
            yield f"{policy.name} needs IBShare on both A and B, and C at VECIN on a chip with a path from L0C to UB"
    elif policy and (settings.template not in ("norm", "mdl") or settings.batched):
        yield f"{policy.name} is for plain products on Norm or MDL"


def _ib_share_rules(settings: MatmulSettings) -> Iterator[str]:
    a, b, _, _ = settings.types
    if Space.L1 in (a.space, b.space):
        yield "IBShare beside an operand at TSCM is not modelled; use GM"
    if not ((a.ib_share and b.ib_share) or settings.config.do_ib_share_norm):
        yield "IBShare on one operand needs get_ib_share_norm_config()"


def check_shared_output(settings: MatmulSettings) -> None:
    """For C in UB, with IBShare on both A and B."""
    c = settings.types.c
    if not settings.chip.has_l0c_to_ub:
        fault("unsupported", "with IBShare on both A and B, C goes only to GM on this chip")
    if c.dtype not in (FLOAT32, INT32) or c.format not in (CubeFormat.ND, CubeFormat.ND_ALIGN):
        fault(
            "unsupported", "with IBShare on both A and B, C at VECIN is split in two, and must be ND float32 or int32"
        )


def _batch_rules(settings: MatmulSettings) -> Iterator[str]:
    (a, b, c, _), chip, config = settings.types, settings.chip, settings.config
    mode = BatchMode(config.batch_mode)
    require("iterate_batch", "IterateBatch")
    if config.do_multi_data_load or config.do_special_mdl or config.do_ib_share_norm or config.do_basic_block:
        yield "IterateBatch has only the Norm template; use get_normal_config()"
    if LayoutMode.NONE in (a.layout, b.layout, c.layout):
        yield "a batch needs a layout for each of A, B and C; NONE is for plain products"
    elif mode > BatchMode.BATCH_LESS_THAN_L1 and {a.layout, b.layout, c.layout} != {LayoutMode.NORMAL}:
        yield f"{mode.name} needs layout NORMAL for A, B and C"
    if a.dtype is INT4:
        yield "IterateBatch takes no int4; use int8"
    if a.dtype.integer and c.dtype is not INT32:
        yield f"IterateBatch has no quantised output; use int32 for C, not {c.dtype}"
    elif c.dtype.bits == 8:
        yield f"IterateBatch writes no {c.dtype}; use float16, bfloat16, float32 or int32"
    if c.space is Space.L0C:
        yield "IterateBatch writes to GM or VECIN, not CO1"
    if not config.is_bias_batch and (chip.coupled or mode == BatchMode.SINGLE_LARGE_THAN_L1):
        yield f"one bias row cannot serve a whole batch under {mode.name} on {chip.soc}; use is_bias_batch=True"
    if not chip.coupled and chip.has_l0c_to_ub:
        if Space.UB in (a.space, b.space):
            yield f"IterateBatch on {chip.soc} takes no VECOUT input; use GM"
        if c.space is Space.UB and c.layout != LayoutMode.BSNGD:
            yield f"IterateBatch on {chip.soc} writes to VECIN only in layout BSNGD; use GM"
        if Space.L1 in (a.space, b.space) and a.layout != LayoutMode.NORMAL:
            yield f"IterateBatch on {chip.soc} reads TSCM only in layout NORMAL"


def check_declaration(settings: MatmulSettings, mix: bool) -> None:
    a, b, c, _ = settings.types
    for name, kind in zip(_POSITIONS, settings.types):
        _stop_at(_position_rules(name, kind, mix or settings.chip.coupled))
    broken = [*_storage_rules(settings, 1, a.dtype), *_config_rules(settings, mix), *_policy_rules(settings, mix)]
    if a.ib_share or b.ib_share:
        broken += _ib_share_rules(settings)
    if {a.layout, b.layout, c.layout} != {LayoutMode.NONE}:
        broken += _batch_rules(settings)
    _stop_at(broken)


def _product_rules(settings: MatmulSettings, problem: Problem) -> Iterator[str]:
    types = settings.types
    yield from _storage_rules(settings, problem.m, problem.a.dtype)
    if len({"A scales" in settings.inputs, "B scales" in settings.inputs, problem.block_scaled}) > 1:
        yield "MX needs fp4 or fp8 data, set_tensor_scale_a and set_tensor_scale_b together"
    if types.b.sparse and (problem.b.k_rows or "sparse index" not in settings.inputs):
        yield "a sparse B is transposed, and needs set_sparse_index"
    if problem.block_scaled:
        if any(kind.scale_space is Space.L1 and kind.scale_format != CubeFormat.NZ for kind in types[:2]):
            yield "MX scales at TSCM are read as fractals; declare them NZ"
        if settings.template not in ("norm", "mdl"):
            yield f"MX runs on Norm or MDL, not {settings.template}"
        if {types.a.space, types.b.space} != {Space.GM} and ceil_div(problem.k, MX_GROUP) % SCALE_PAIR:
            yield f"MX operands outside GM need their scales in pairs along K = {problem.k}; pad K to a multiple of 64"


def _shape_violations(settings: MatmulSettings, problem: Problem) -> Iterator[rules.Violation]:
    """If an NZ input in global memory is whole fractals, the part of it that is multiplied need not be."""
    chip, whole, types = settings.chip, settings.org_shape, settings.types[:3]
    in_gm = [kind.space is Space.GM and not settings.batched for kind in types]
    for name, kind, is_part, k in zip("abc", types, in_gm, (whole.ka, whole.kb, whole.ka)):
        of_whole = list(rules.operand_shape_violations(replace(problem, m=whole.m, n=whole.n, k=k), name, chip))
        if of_whole or not (is_part and name != "c" and kind.format == CubeFormat.NZ):
            yield from rules.operand_shape_violations(problem, name, chip)
        if all(in_gm):
            yield from of_whole


def check_product(settings: MatmulSettings, problem: Problem) -> None:
    """Against the chip. Call it under `as_finding`."""
    chip = settings.chip
    if min(settings.shape) < 1:
        fault("out_of_range", f"Matmul of shape {settings.shape}; skip the call on a core that has no work")
    rules.check_types(chip, problem.a.dtype, problem.b.dtype, problem.bias, problem.c.dtype, API_WORDING)
    if wrong := list(dict.fromkeys(_shape_violations(settings, problem))):
        raise rules.IllegalSchedule(wrong, chip.soc)
    _stop_at(_product_rules(settings, problem))


def check_template(config: MatmulConfig, problem: Problem, tiling: Tiling) -> None:
    basic, base = (config.basic_m, config.basic_n, config.basic_k), (tiling.base_m, tiling.base_n, tiling.base_k)
    if tiling.template == "basic_block" and basic != base:
        fault("illegal_tiling", f"BasicBlock is built for {basic}; the tiling has {base}")
    for side, (size, step) in enumerate(((problem.m, tiling.step_m), (problem.n, tiling.step_n))):
        if tiling.ib_share == "ab"[side] and tiling.iterate_order != side and step * base[side] < size:
            way_out = f"use step_{'mn'[side]} = {ceil_div(size, base[side])}, or the other order"
            fault("illegal_tiling", f"the shared {'AB'[side]} stays in L1 whole; {way_out}")


def _buffer_rules(service: MatmulService, problem: Problem) -> Iterator[str]:
    built, tiling = service.problem, service.tiling
    if problem.k > built.k:
        yield f"K = {problem.k} is above the {built.k} that L1 was laid out for; raise single_core_k"
    if problem.bias and problem.bias is not built.bias:
        way_out = "call the tiler's enable_bias(True), or set is_bias and leave room in L1"
        yield f"no room was kept for a {problem.bias} bias; {way_out}"
    if any(service.staged) and (problem.m > built.m or problem.n > built.n):
        yield f"{problem.m} x {problem.n} is above the {built.m} x {built.n} that L1 was laid out for"
    yield from (each.message for each in tail_violations(problem, tiling))
    if any(
        new.k_rows != old.k_rows and new.l1_bytes(outer, tiling.base_k) > old.l1_bytes(outer, tiling.base_k)
        for new, old, outer in ((problem.a, built.a, tiling.tile_m), (problem.b, built.b, tiling.tile_n))
    ):
        yield f"transposed this way a block outgrows its place in L1; use bases in multiples of {problem.a.dtype.c0}"


def check_buffers(service: MatmulService, problem: Problem) -> None:
    """A product must fit in what was laid out for the first."""
    _stop_at(_buffer_rules(service, problem), "illegal_tiling")


def check_dtype(name: str, kind: MatmulType, tensor: Tensor) -> None:
    # Packed and 8-bit float data arrive as bytes.
    if tensor.dtype is not kind.dtype and kind.dtype is not HF32 and max(tensor.dtype.bits, kind.dtype.bits) > 8:
        fault("dtype_mismatch", f"{name} is declared {kind.dtype}, and this tensor is {tensor.dtype}")


def check_ub_output(settings: MatmulSettings, mix: bool) -> None:
    c = settings.whole_c_layout(Space.UB)
    if not (mix or settings.chip.coupled):
        fault("unsupported", "C at VECIN needs a vector core; write it to GM, or leave cube-only mode")
    ragged = not c.group and c.dtype.bytes_of(c.pitch) % BLOCK_BYTES
    if ragged and (settings.batched or settings.chip.has_l0c_to_ub):
        fault("unsupported", f"C at VECIN needs N = {c.pitch} to be a multiple of {c.dtype.c0}, 32 bytes; use ND_ALIGN")


def check_output(settings: MatmulSettings, built: Problem, tensor: Tensor, en_atomic: int) -> None:
    kind, per_column = settings.types.c, settings.has_quant_vector
    if en_atomic not in range(4):
        fault("out_of_range", f"en_atomic = {en_atomic}; use 0 (off), 1 (add), 2 (max) or 3 (min)")
    if en_atomic > 1:
        require("atomic_max_min", "atomic max or min")
    if kind.space is Space.L0C:
        fault("unsupported", "C at CO1 is the caller's to empty; use iterate(local_c_matrix=...) and fixpipe")
    if tensor.space not in (Space.GM, kind.space):
        fault("unsupported", f"C is declared at {kind.position.name}, and this tensor is in {tensor.space.upper()}")
    if en_atomic and tensor.space is not Space.GM:
        fault("unsupported", "atomics act on global memory only; use en_atomic=0")
    if rules.needs_quant_word(built.accumulator, kind.dtype) and not per_column and settings.quant_word is None:
        fault("unsupported", f"C of {kind.dtype} needs set_quant_scalar or set_quant_vector")
    if per_column and built.quant != "per_column":
        fault("unsupported", "the quantisation parameters have no room; call set_quant_vector before the first product")
    check_dtype("C", kind, tensor)


def check_partial_sum(settings: MatmulSettings, tiling: Tiling) -> None:
    require("partial_sum", "partial sum")
    m, n, _ = settings.shape
    if m > tiling.base_m or n > tiling.base_n:
        message = f"a partial sum stays in L0C, so {m} x {n} must be one tile of {tiling.base_m} x {tiling.base_n}"
        fault("illegal_tiling", message)
