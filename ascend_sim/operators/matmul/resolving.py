"""From a scenario to its workload: whether its keys go together, which tensors there are, and how each is stored."""

from collections.abc import Iterator
from functools import cache
from math import prod

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import FLOAT32, UINT64
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.matmul.problem import Layout, Problem, layout_in_format
from ascend_sim.matmul.rules import (
    INTERLEAVED,
    Storage,
    Violation,
    check_types,
    missing_feature,
    needs_quant_word,
    refuse,
    storage_violations,
)
from ascend_sim.operators.matmul.scenario import ROW_AXIS, Scenario, StoredMatrix
from ascend_sim.operators.matmul.workload import MatmulWorkload, TensorSpec, aligned_layout

_HALVES = (dtypes.FLOAT16, dtypes.BFLOAT16)


def _epilogue_violations(scenario: Scenario) -> Iterator[Violation]:
    stages, c, rates = scenario.epilogue, scenario.c, scenario.chip.macs_per_cycle
    floats = [dtypes.FLOAT32, *(dtype for dtype in _HALVES if dtype.name in rates)]
    allowed = [dtypes.INT8] if "requant" in stages else floats
    stated = f"epilogue: [{', '.join(stages)}]"
    if len(set(stages)) < len(stages):
        yield Violation("EPILOGUE", f"{stated} lists a stage twice; keep one")
    elif "dequant" in stages[1:]:
        yield Violation("EPILOGUE", f"{stated} must start with dequant; move it to the front")
    elif "requant" in stages[:-1]:
        yield Violation("EPILOGUE", f"{stated} must end with requant; move it to the end")
    elif scenario.a.dtype.integer and stages[0] != "dequant":
        yield Violation("EPILOGUE", f"{stated} works on floats; start it with dequant")
    if "swiglu" in stages and scenario.n % 2:
        yield Violation("EPILOGUE", f"{stated} halves n = {scenario.n}, which is odd; use an even n")
    if c.dtype not in allowed:
        yield Violation("EPILOGUE", f"{stated} cannot write c as {c.dtype}; use {', '.join(map(str, allowed))}")
    if c.format not in ("ND", "ND_ALIGN"):
        yield Violation("EPILOGUE", f"{stated} writes ND, not {c.format}; change c.format")
    if scenario.quant:
        yield Violation("EPILOGUE", f"{stated} takes the place of Fixpipe's quant; leave one out")
    if scenario.relu:
        yield Violation("EPILOGUE", "relu: it is Fixpipe's, which an epilogue replaces; list relu there")
    if scenario.atomic:
        yield Violation("EPILOGUE", "atomic: it is Fixpipe's, which an epilogue replaces; leave one out")


def _option_violations(scenario: Scenario, needs_word: bool) -> Iterator[Violation]:
    a, b, c, atomic = scenario.a, scenario.b, scenario.c, scenario.atomic
    if scenario.epilogue:
        yield from _epilogue_violations(scenario)
    if c.transposed:
        message = "c.transposed: only a and b are transposed; for C stored N x M use format: COLUMN_MAJOR"
        yield Violation("FORMAT", message)
    weight_row = scenario.k if b.transposed != (b.format == "COLUMN_MAJOR") else scenario.n
    if scenario.antiquant and (a.dtype not in _HALVES or b.dtype not in (dtypes.INT8, dtypes.INT4)):
        message = f"antiquant: a is {a.dtype} and b is {b.dtype}; use float16 or bfloat16 with int8 or int4"
        yield Violation("ANTIQUANT", message)
    elif scenario.antiquant and b.dtype is dtypes.INT4 and ((b.pitch or 0) % 2 or weight_row % 2):
        yield Violation("INNER", "b: int4 packs two to a byte; use stored rows and a pitch of even length")
    if scenario.reduces and (scenario.relu or scenario.epilogue or needs_word or scenario.quant):
        yield Violation("ATOMIC", "c.batch: products add up in C, after any relu, quant or epilogue; leave those out")
    if atomic in ("max", "min"):
        yield from missing_feature(scenario.chip, "atomic_max_min", f"atomic: {atomic}", "use add")
        if scenario.reduces:
            yield Violation("ATOMIC", f"atomic: {atomic} excludes c.batch, which adds products up; use add")
    if atomic and c.dtype.bits == 8 and not c.dtype.integer:
        yield Violation("ATOMIC", f"atomic: there is none in {c.dtype}; use a wider c")


def _operand_violations(scenario: Scenario) -> Iterator[Violation]:
    operands = {"a": scenario.a, "b": scenario.b, "c": scenario.c}
    storage = {name: Storage(each.dtype, each.format, each.transposed, each.layout) for name, each in operands.items()}
    yield from storage_violations(storage, scenario.m, scenario.chip)
    for name, operand in operands.items():
        stated = f"{name}.layout: {operand.layout}"
        if operand.layout != "NORMAL" and len(operand.batch) != 3:
            yield Violation("LAYOUT", f"{stated} has three batch axes; write batch: [B, N, G]")
        if operand.layout in INTERLEAVED and (operand.format == "ND_ALIGN" or operand.pitch or operand.matrix_stride):
            yield Violation(
                "LAYOUT", f"{stated} is ND with strides of its own; leave out format, pitch and matrix_stride"
            )
        if operand.bypass_l2:
            yield from missing_feature(scenario.chip, "l2_bypass", f"{name}.l2: bypass", "leave it out")


def _interleaved(operand: StoredMatrix) -> int:
    """How many of an operand's matrices lie side by side in one stored row."""
    return prod({"BSNGD": operand.batch[1:], "SBNGD": operand.batch}.get(operand.layout, ()))


def _layout(name: str, operand: StoredMatrix, outer: int, k: int, k_rows: bool) -> Layout:
    layout = layout_in_format(operand.format, operand.dtype, outer, k, k_rows, FRACTAL_ROWS if name == "c" else 0)
    if operand.pitch and layout.group:
        raise SimError(f"{name}.pitch: an NZ matrix has no row pitch; leave it out")
    if (pitch := operand.pitch or layout.pitch) < layout.pitch:
        raise SimError(f"{name}.pitch: {pitch} is shorter than a stored row; use {layout.pitch} or more")
    layout = replace(layout, pitch=pitch * _interleaved(operand), bypass_l2=operand.bypass_l2)
    size, stride = layout.elements(outer, k), operand.matrix_stride
    if stride and (stride < size or stride * operand.dtype.bits % 8):
        raise SimError(f"{name}.matrix_stride: {stride} is not whole bytes past a matrix's {size}; use that or more")
    return layout


def _stored_b(scenario: Scenario) -> Layout:
    """B as the caller has it, which under antiquant is not what the cube reads."""
    return _layout("b", scenario.b, scenario.n, scenario.k, not scenario.b.transposed)


def output_columns(scenario: Scenario) -> int:
    return scenario.n // 2 if "swiglu" in scenario.epilogue else scenario.n


def problem_of(scenario: Scenario) -> Problem:
    """The product of a plain scenario; of a batch, one of them; of a grouped one, all its rows."""
    a, b, c, m, n, k = scenario.a, scenario.b, scenario.c, scenario.m, scenario.n, scenario.k
    accumulator = a.dtype.accumulator
    needs_word = not scenario.epilogue and needs_quant_word(accumulator, c.dtype)
    refuse(_option_violations(scenario, needs_word))
    multiplied = a.dtype if scenario.antiquant else b.dtype
    check_types(scenario.chip, a.dtype, multiplied, scenario.bias, accumulator if scenario.epilogue else c.dtype)
    refuse(_operand_violations(scenario))
    weights = _stored_b(scenario)
    if scenario.quant and not needs_word and (a.dtype.bits != 8 or a.dtype.integer or a.dtype.block_scaled):
        raise SimError(f"quant: {a.dtype} to {c.dtype} takes no quantisation parameter; leave it out")
    return Problem(
        m,
        n,
        k,
        _layout("a", a, m, k, a.transposed),
        aligned_layout(a.dtype, n, k, weights.k_rows) if b.dtype.integer and not a.dtype.integer else weights,
        _layout("c", c, m, output_columns(scenario), False),
        scenario.bias,
        scenario.quant or ("per_column" if needs_word else None),
    )


def _matrices(operand: StoredMatrix, spec: TensorSpec) -> TensorSpec:
    return spec._replace(
        abreast=_interleaved(operand),
        stride=operand.matrix_stride,
        row_axis=ROW_AXIS.get(operand.layout, -2),
        transposed=operand.transposed,
        column_major=operand.format == "COLUMN_MAJOR",
    )


def _tensors(scenario: Scenario, problem: Problem) -> dict[str, TensorSpec]:
    a, b, c, stages = scenario.a, scenario.b, scenario.c, scenario.epilogue
    m, n, k, columns = scenario.m, scenario.n, scenario.k, output_columns(scenario)
    # Groups lie one below another in A and C, and each has its own weights and rows of N.
    per_weight, per_output = ((len(scenario.groups),),) * 2 if scenario.groups else (b.batch, c.batch)
    left = TensorSpec(problem.a, m, k, a.batch, warm=scenario.is_warm(first=True))
    right = TensorSpec(_stored_b(scenario), n, k, per_weight, warm=scenario.is_warm(first=False))
    tensors = {"a": _matrices(a, left), "b": _matrices(b, right)}
    for name, spec, layout in zip(("a_scale", "b_scale"), (left, right), problem.inputs[2:]):
        tensors[name] = spec._replace(layout=layout)
    tensors["c"] = _matrices(c, TensorSpec(problem.c, m, columns, c.batch))
    vectors = {
        "bias": (scenario.bias, n, per_output),
        "scale": (FLOAT32 if "dequant" in stages else UINT64 if problem.quant else None, n, per_output),
        "per_token_scale": (FLOAT32 if "per_token_scale" in stages else None, m, c.batch),
        "requant_scale": (FLOAT32 if "requant" in stages else None, columns, per_output),
    }
    for name, (dtype, length, leading) in vectors.items():
        if dtype:
            tensors[name] = TensorSpec(Layout(dtype, length), 1, length, leading)
    for name in ("antiquant_scale", "antiquant_offset") if scenario.antiquant else ():
        tensors[name] = TensorSpec(Layout(a.dtype, n), ceil_div(k, scenario.antiquant_group_size or k), n, per_weight)
    return tensors


def workload_of(scenario: Scenario) -> MatmulWorkload:
    """Raises SimError if the chip lacks its types or formats."""
    problem = problem_of(scenario)

    @cache
    def alone(m: int, n: int, k: int) -> MatmulWorkload:
        return workload_of(replace(scenario, op="matmul", groups=None, group_shapes=None, m=m, n=n, k=k))

    groups = scenario.groups or ()
    return MatmulWorkload(
        scenario.chip,
        problem,
        _tensors(scenario, problem),
        groups,
        scenario.batch_axes,
        scenario.epilogue,
        scenario.relu,
        scenario.atomic,
        tuple(alone(m, n, k) for m, (n, k) in zip(groups, scenario.group_shapes or ())),
        scenario.antiquant_group_size,
    )
