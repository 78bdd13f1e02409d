"""Whether a chip has a scenario's types and formats, and the `Problem` that it then is."""

from math import prod

from ascend_sim.errors import SimError
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip, Feature
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import FRACTAL_ROWS, round_up
from ascend_sim.matmul.problem import Layout, Problem, dense
from ascend_sim.operators.matmul.scenario import Operand, Scenario

_FORMAT_FEATURES: dict[str, tuple[Feature, str]] = {
    "COLUMN_MAJOR": ("column_major", "abc"),
    "VECTOR": ("vector_format", "a"),
    "ND_ALIGN": ("nd_align", "c"),
}
ALIGNED_PITCH_BYTES = 512
_VECTOR_FLOATS = (dtypes.FLOAT32, dtypes.FLOAT16, dtypes.BFLOAT16)


def check_types(chip: Chip, a: DType, b: DType, bias: DType | None, c: DType) -> None:
    """Refuse a combination that is no row of the chip's table, naming the first operand that rules it out."""
    wanted = {"a": a, "b": b, **({"bias": bias} if bias else {}), "c": c}

    def supports(other: Chip) -> bool:
        return any(all(dtype.name in getattr(row, key) for key, dtype in wanted.items()) for row in other.matmul_types)

    rows = list(chip.matmul_types)
    earlier: list[str] = []
    for key, dtype in wanted.items():
        choices = dict.fromkeys(name for row in rows for name in getattr(row, key))
        if dtype.name not in choices:
            context = f" with {' and '.join(earlier)}" if earlier else ""
            weights = ", or antiquant: true" if key == "b" and dtype.integer and not a.integer else ""
            raise SimError(
                f"{key}.dtype: {dtype}{context} is not supported on {chip.soc}; use {', '.join(choices)}{weights}"
                f" ({families_where(supports)})"
            )
        rows = [row for row in rows if dtype.name in getattr(row, key)]
        earlier.append(f"{key} {dtype}")


def needs_quant_word(accumulator: DType, c: DType) -> bool:
    return c is not accumulator and (accumulator.integer or c.bits == 8)


def _check_epilogue(scenario: Scenario) -> None:
    stages, c = scenario.epilogue, scenario.c.dtype
    floats = [
        dtype for dtype in _VECTOR_FLOATS if dtype is dtypes.FLOAT32 or dtype.name in scenario.chip.macs_per_cycle
    ]
    allowed = [dtypes.INT8] if "requant" in stages else floats
    rules = [
        (len(set(stages)) < len(stages), "lists a stage twice; keep one"),
        ("dequant" in stages[1:], "must start with dequant; move it to the front"),
        ("requant" in stages[:-1], "must end with requant; move it to the end"),
        (scenario.a.dtype.integer and stages[0] != "dequant", "works on floats; start it with dequant"),
        ("swiglu" in stages and scenario.n % 2, f"halves n = {scenario.n}, which is odd; use an even n"),
        (c not in allowed, f"cannot write c as {c}; use {', '.join(map(str, allowed))}"),
        (scenario.c.format not in ("ND", "ND_ALIGN"), f"writes ND, not {scenario.c.format}; change c.format"),
        (scenario.quant is not None, "takes the place of Fixpipe's quant; leave one out"),
    ]
    for broken, message in rules:
        if broken:
            raise SimError(f"epilogue: [{', '.join(stages)}] {message}")


def _require(scenario: Scenario, feature: Feature, what: str, instead: str) -> None:
    if feature not in scenario.chip.features:
        where = families_where(lambda chip: feature in chip.features)
        raise SimError(f"{what} is not on {scenario.chip.soc}; {instead} ({where})")


def _check_options(scenario: Scenario, needs_word: bool) -> None:
    a, b = scenario.a, scenario.b
    if scenario.atomic in ("max", "min"):
        _require(scenario, "atomic_max_min", f"atomic: {scenario.atomic}", "use add")
    halves, narrow = (dtypes.FLOAT16, dtypes.BFLOAT16), (dtypes.INT8, dtypes.INT4)
    weight_row = scenario.k if b.transposed != (b.format == "COLUMN_MAJOR") else scenario.n
    rules = [
        (
            scenario.antiquant and (a.dtype not in halves or b.dtype not in narrow),
            f"antiquant: a is {a.dtype} and b is {b.dtype}; use float16 or bfloat16 with int8 or int4",
        ),
        (
            b.dtype is dtypes.INT4 and scenario.antiquant and (b.pitch or 0) % 2 + weight_row % 2,
            "b: int4 packs two to a byte; use stored rows and a pitch of even length",
        ),
        (scenario.relu and scenario.epilogue, "relu: it is Fixpipe's, which an epilogue replaces; list relu there"),
        (
            scenario.reduces and (scenario.relu or scenario.epilogue or needs_word or scenario.quant),
            "c.batch: products add up in C, after any relu, quant or epilogue; leave those out",
        ),
        (
            scenario.reduces and scenario.atomic in ("max", "min"),
            f"atomic: {scenario.atomic} excludes c.batch, which adds products up; use add",
        ),
        (scenario.atomic and scenario.epilogue, "atomic: it is Fixpipe's, which an epilogue replaces; leave one out"),
        (
            scenario.atomic and scenario.c.dtype.bits == 8 and not scenario.c.dtype.integer,
            f"atomic: there is none in {scenario.c.dtype}; use a wider c",
        ),
        (a.layout != b.layout, f"b.layout: {b.layout} differs from a's {a.layout}; use one layout for both"),
    ]
    for broken, message in rules:
        if broken:
            raise SimError(message)


def _check_batch_layout(scenario: Scenario, name: str, operand: Operand) -> None:
    what = f"{name}.layout: {operand.layout}"
    _require(scenario, "batch_layouts", what, "use NORMAL")
    if len(operand.batch) != 3:
        raise SimError(f"{what} has three batch axes; write batch: [B, N, G]")
    if operand.dtype.block_scaled or operand.dtype.bits == 4:
        raise SimError(f"{what} does not take {operand.dtype}; use NORMAL")
    if operand.layout != "BNGS1S2" and (operand.format != "ND" or operand.pitch or operand.matrix_stride):
        raise SimError(f"{what} is ND with strides of its own; leave out format, pitch and matrix_stride")


def interleaved(operand: Operand) -> int:
    """How many of an operand's matrices lie side by side in one stored row."""
    return prod({"BSNGD": operand.batch[1:], "SBNGD": operand.batch}.get(operand.layout, ()))


def aligned_layout(dtype: DType, outer: int, k: int, k_rows: bool) -> Layout:
    """ND, with rows of whole cache lines."""
    return Layout(dtype, round_up(outer if k_rows else k, ALIGNED_PITCH_BYTES * 8 // dtype.bits), k_rows)


def _layout(scenario: Scenario, name: str, operand: Operand, outer: int, k: int, k_rows: bool) -> Layout:
    if operand.format in _FORMAT_FEATURES:
        feature, operands = _FORMAT_FEATURES[operand.format]
        if name not in operands:
            raise SimError(f"{name}.format: {operand.format} is only for {operands}; use ND or NZ")
        _require(scenario, feature, f"{name}.format: {operand.format}", "use ND")
    if operand.layout != "NORMAL":
        _check_batch_layout(scenario, name, operand)
    if operand.format == "VECTOR" and (outer != 1 or operand.transposed):
        raise SimError(f"a.format: VECTOR is one plain row, and m = {outer}; use m: 1 with no transpose, or ND")
    if operand.format == "COLUMN_MAJOR" and scenario.a.dtype.block_scaled:
        raise SimError(f"{name}.format: COLUMN_MAJOR is not for MX types; use transposed: true")
    layout = dense(operand.dtype, outer, k, k_rows != (operand.format == "COLUMN_MAJOR"), operand.format == "NZ")
    pitch = round_up(layout.pitch, operand.dtype.c0) if operand.format == "ND_ALIGN" else layout.pitch
    if operand.pitch is not None:
        if layout.group:
            raise SimError(f"{name}.pitch: an NZ matrix has no row pitch; leave it out")
        if operand.pitch < pitch:
            raise SimError(f"{name}.pitch: {operand.pitch} is shorter than a stored row; use {pitch} or more")
        pitch = operand.pitch
    if operand.bypass_l2:
        _require(scenario, "l2_bypass", f"{name}.l2: bypass", "leave it out")
    group = max(layout.group, FRACTAL_ROWS) if layout.group and name == "c" else layout.group
    flat = operand.format == "VECTOR"
    layout = Layout(operand.dtype, pitch * interleaved(operand), layout.k_rows, group, operand.bypass_l2, flat)
    size, stride = layout.elements(outer, k), operand.matrix_stride
    if stride and (stride < size or stride * operand.dtype.bits % 8):
        raise SimError(f"{name}.matrix_stride: {stride} is not whole bytes past a matrix's {size}; use that or more")
    return layout


def stored_b(scenario: Scenario) -> Layout:
    """B as the caller has it, which under antiquant is not what the cube reads."""
    return _layout(scenario, "b", scenario.b, scenario.n, scenario.k, not scenario.b.transposed)


def output_columns(scenario: Scenario) -> int:
    return scenario.n // 2 if "swiglu" in scenario.epilogue else scenario.n


def problem_of(scenario: Scenario) -> Problem:
    """The product of a plain scenario; of a batch, one of them; of a grouped one, all its rows."""
    a, b, c, m, n, k = scenario.a, scenario.b, scenario.c, scenario.m, scenario.n, scenario.k
    accumulator = a.dtype.accumulator
    if scenario.epilogue:
        _check_epilogue(scenario)
    if c.transposed:
        raise SimError("c.transposed: only a and b are transposed; for C stored N x M use format: COLUMN_MAJOR")
    needs_word = not scenario.epilogue and needs_quant_word(accumulator, c.dtype)
    _check_options(scenario, needs_word)
    multiplied = a.dtype if scenario.antiquant else b.dtype
    check_types(scenario.chip, a.dtype, multiplied, scenario.bias, accumulator if scenario.epilogue else c.dtype)
    weights = stored_b(scenario)
    if scenario.quant and not needs_word and (a.dtype.bits != 8 or a.dtype.integer or a.dtype.block_scaled):
        raise SimError(f"quant: {a.dtype} to {c.dtype} takes no quant word; leave it out")
    return Problem(
        m,
        n,
        k,
        _layout(scenario, "a", a, m, k, a.transposed),
        aligned_layout(a.dtype, n, k, weights.k_rows) if b.dtype.integer and not a.dtype.integer else weights,
        _layout(scenario, "c", c, m, output_columns(scenario), False),
        scenario.bias,
        scenario.quant or ("per_column" if needs_word else None),
    )
