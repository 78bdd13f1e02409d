"""A tuned matmul as C++ for its target: the settings to paste, or a whole program. The text is in templates/."""

from functools import cache
from itertools import chain
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.isa.quant_word import quant_word
from ascend_sim.matmul.l1_loader import pitch_too_long
from ascend_sim.matmul.orders import GROUPED_ROW_MAJOR_ROWS, deal
from ascend_sim.matmul.rules import granules
from ascend_sim.operators.matmul.cores import block_dim
from ascend_sim.operators.matmul.plan import Plan, make_plan
from ascend_sim.operators.matmul.search.targets import CATLASS_ARCHS, Catlass
from ascend_sim.operators.matmul.workload import TensorSpec
from ascend_sim.studies.tune.outcome import Trial, Tuning
from ascend_sim.views.text import printable

if TYPE_CHECKING:
    from jinja2 import Environment

K_PER_UNIT_SCALE = 128
"""The check's sums grow with K, and its scales shrink with it, so that an 8-bit C seldom saturates."""


class CppType(NamedTuple):
    type: str
    """On the device."""
    host: str = ""
    """What holds it on the host; empty if the program has no check for it."""
    kind: str = ""
    """The function, or the cast, that makes one of a whole number."""
    tolerance: str = ""
    """Of a C of this type; empty if it is exact."""
    range: str = ""


CPP_TYPES = {
    dtypes.FLOAT16: CppType("half", "uint16_t", "Float16", "std::fabs(expected) / 1024", "-65504.0, 65504.0"),
    dtypes.BFLOAT16: CppType("bfloat16_t", "uint16_t", "Bfloat16", "std::fabs(expected) / 128"),
    dtypes.FLOAT32: CppType("float", "float", "float"),
    dtypes.HF32: CppType("float", "float", "float"),
    dtypes.INT8: CppType("int8_t", "int8_t", "int8_t", "0.5", "-128.0, 127.0"),
    dtypes.INT32: CppType("int32_t", "int32_t", "int32_t"),
    dtypes.MXFP4_E2M1: CppType("float4_e2m1x2_t"),
    dtypes.MXFP4_E1M2: CppType("float4_e1m2x2_t"),
    dtypes.MXFP8_E4M3: CppType("float8_e4m3_t"),
    dtypes.MXFP8_E5M2: CppType("float8_e5m2_t"),
}
_KERNEL_CLASSES = {
    "matmul": "BasicMatmulTla", "batch_matmul": "BatchedMatmulTla", "grouped_matmul": "GroupedMatmulSliceMTla",
}  # fmt: skip


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader(__package__, "templates")
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)


def _cpp(dtype: DType) -> dict[str, Any]:
    return CPP_TYPES.get(dtype, CppType(dtype.name))._asdict()


def _matrix(name: str, spec: TensorSpec, axes: str) -> dict[str, Any]:
    layout, count = spec.layout, prod(spec.leading)
    down, across = reversed(axes) if layout.k_rows else iter(axes)
    storage = f"{name.upper()} is {down} x {across}"
    storage += f" in NZ, with fractals {layout.group} wide; this is their column's height" if layout.group else ""
    tags = ("zN", "nZ") if layout.group else ("RowMajor", "ColumnMajor")
    return _cpp(layout.dtype) | {
        "format": "NZ" if layout.group else "ND",
        "nz": layout.group,
        "k_rows": layout.k_rows,
        "transposed": spec.transposed,
        "layout_tag": tags[spec.transposed],
        "pitch": layout.pitch,
        "count": count,
        "stride": layout.elements(spec.outer, spec.k) if count > 1 else 0,
        "storage": storage,
    }


def _dealing(plan: Plan) -> dict[str, Any]:
    """The cores to launch, how many blocks are dealt whole, and the pieces of the rest."""
    workload, tiling = plan.workload, plan.tiling
    dealt = deal(workload.shapes * workload.batch, tiling, granules(plan.problem, workload.chip)[:2])
    blocks = workload.count_blocks(tiling.single_core_m, tiling.single_core_n)
    rounds, cut_up = blocks // tiling.used_core_num, sum(map(len, dealt)) != blocks
    pieces = chain.from_iterable(core[rounds:] for core in dealt) if cut_up else ()
    return {
        "cores": max(len(dealt), block_dim(tiling, bool(workload.groups)), 1),
        "blocks": blocks,
        "whole_blocks": rounds * tiling.used_core_num if cut_up else blocks,
        "tail": [f"{{{each.product}, {each.row}, {each.col}, {each.m}, {each.n}}}" for each in pieces],
    }


def _matmul_api(plan: Plan, cores: int) -> dict[str, Any]:
    workload, problem, tiling = plan.workload, plan.problem, plan.tiling
    a, b = (layout.pitch if not layout.group else None for layout in (problem.a, problem.b))
    single = min(tiling.single_core_m, problem.m), min(tiling.single_core_n, problem.n), problem.k
    base = tiling.base_m, tiling.base_n, tiling.base_k
    fields = {
        "usedCoreNum": cores,
        "M": (problem.a.k_rows and a) or problem.m,
        "N": (problem.b.k_rows and b) or problem.n,
        "Ka": (not problem.a.k_rows and a) or problem.k,
        "Kb": (not problem.b.k_rows and b) or problem.k,
        **dict(zip(("singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN", "baseK"), single + base)),
        **dict(zip(("depthA1", "depthB1"), tiling.depth)),
        **dict(zip(("stepM", "stepN", "stepKa", "stepKb"), (tiling.step_m, tiling.step_n, *tiling.step_k))),
        **dict(zip(("dbL0A", "dbL0B", "dbL0C"), (*tiling.l0_stages, tiling.l0c_stages))),
        "iterateOrder": tiling.iterate_order,
        "isBias": int(problem.bias is not None),
    }
    switches = {
        "enableKdimReorderLoad": tiling.shuffle_k,
        "intrinsicsCheck": any(pitch_too_long(layout, workload.chip) for layout in (problem.a, problem.b)),
        "enableRelu": workload.relu,
    }
    config = {"enUnitFlag": tiling.unit_flag, "enableSetBias": problem.bias is not None}
    return {
        "fields": fields,
        "static_shapes": single + base,
        "config": config | {name: on for name, on in switches.items() if on},
        "passes_tiling": not tiling.static_tiling,
    }


def _catlass(plan: Plan, op: str) -> dict[str, Any]:
    problem, tiling = plan.problem, plan.tiling
    third: dict[str, int] = {"USE_HF32_MODE": problem.a.dtype is dtypes.HF32}
    policy, kernel = "MmadDequant" if problem.quant else "MmadPingpong", _KERNEL_CLASSES[op]
    if problem.block_scaled:
        third = {"L1_SCALE_FACTOR_K": tiling.scale_panel_k[0] // tiling.panel_k[0]}
        policy, kernel = "MmadMx", "MxMatmulTla" if op == "matmul" else ""
    stages = zip(("L1A", "L1B", "L0A", "L0B"), (*tiling.l1_stages, *tiling.l0_stages))
    arguments = {"ENABLE_UNIT_FLAG": tiling.unit_flag, **third, "L0C_STAGES": tiling.l0c_stages}
    arguments |= {"ENABLE_L1_RESIDENT": False} | {f"{level}_STAGES": count for level, count in stages}
    # Its kernel classes only multiply, and only the plain one adds a bias.
    has_class = not (problem.quant or plan.workload.epilogue or plan.workload.antiquant)
    if bias_policy := Catlass.needs_bias_policy(plan.workload):
        kernel, arguments = "MatmulBias", {"ENABLE_UNIT_FLAG": tiling.unit_flag}
    return {
        "bias_policy": bias_policy,
        "arch_tag": CATLASS_ARCHS[plan.workload.chip.arch],
        "policy": policy,
        "policy_arguments": arguments,
        "kernel_class": kernel if has_class and (op == "matmul" or not problem.bias) else "",
        "passes_tiling": False,
    }


def _facts(tuning: Tuning) -> dict[str, Any]:
    """All that the templates are told. None of it is the user's own text but the chip's name."""
    winner, target = tuning.winner, tuning.target
    assert isinstance(winner, Trial) and target
    scenario, plan = winner.scenario, make_plan(winner.scenario)
    workload, problem = plan.workload, plan.problem
    dealing, catlass = _dealing(plan), isinstance(target, Catlass)
    matrices = {name: _matrix(name, workload.tensors[name], axes) for name, axes in zip("abc", ("MK", "NK", "MN"))}
    products = len(workload.groups) or workload.batch
    count = f"{products} groups of " if workload.groups else f"{products} products of " if products > 1 else ""
    divisor = 1 << (problem.k // K_PER_UNIT_SCALE).bit_length()
    optional = {
        "bias": problem.bias,
        "scale": problem.quant == "per_column" or workload.epilogue,
        "tokenScale": "per_token_scale" in workload.epilogue,
        "workspace": workload.epilogue,
        "groups": workload.groups,
    }
    return {
        **matrices,
        **dealing,
        **(_catlass(plan, scenario.op) if catlass else _matmul_api(plan, dealing["cores"])),
        "what": f"{count}{problem.m}x{problem.n}x{problem.k} {problem.a.dtype}",
        "soc": printable(scenario.chip.soc).replace("\\", " "),
        "time_us": f"{winner.time_us:.2f}",
        "title": target.title,
        "catlass": catlass,
        "arch": scenario.chip.arch,
        "cache": scenario.cache,
        "tiling": plan.tiling,
        "m": problem.m,
        "n": problem.n,
        "k": problem.k,
        "products": products,
        "many": not workload.plain,
        "groups": workload.groups,
        "row_major_rows": GROUPED_ROW_MAJOR_ROWS,
        "tensors": ["a", "b", "c", *(name for name, present in optional.items() if present)],
        "bypassing": [side for side in "ab" if getattr(scenario, side).bypass_l2],
        "bias": problem.bias and _cpp(problem.bias),
        "accumulator": _cpp(problem.accumulator)["type"],
        "cube_c": _cpp(problem.accumulator if workload.epilogue else problem.c.dtype)["type"],
        "hf32": problem.a.dtype is dtypes.HF32,
        "block_scaled": problem.block_scaled,
        "relu": workload.relu,
        "quant": problem.quant,
        "epilogue": workload.epilogue,
        "dequant": "dequant" in workload.epilogue,
        "per_token": "per_token_scale" in workload.epilogue,
        "scale_divisor": divisor,
        "scalar_word": hex(quant_word(1 / divisor, signed=True)),
    }


def settings_to_paste(tuning: Tuning) -> str:
    """For a kernel of one's own: TCubeTiling's fields, or CATLASS's template arguments."""
    assert tuning.target
    return _templates().get_template(f"{tuning.target.name}.settings.j2").render(_facts(tuning))


def program_files(tuning: Tuning, names: tuple[str, ...]) -> dict[str, str]:
    facts = _facts(tuning)
    return {name: _templates().get_template(f"{name}.j2").render(facts) for name in names}
