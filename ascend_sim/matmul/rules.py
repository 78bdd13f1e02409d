"""Which problems a chip can multiply, for scenarios and the Matmul API alike. Each rule yields what it finds broken."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import lcm
from typing import NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.chip import Chip, Feature
from ascend_sim.hardware.dtypes import BLOCK_BYTES, DType
from ascend_sim.hardware.units import FRACTAL_ROWS, round_up
from ascend_sim.matmul.problem import Layout, Problem

INTERLEAVED = ("BSNGD", "SBNGD")
"""The batch layouts in which several matrices share their stored rows."""
_AXES = {"a": ("m", "k"), "b": ("n", "k"), "c": ("m", "n")}
_FORMATS = {
    "a": ("ND", "NZ", "COLUMN_MAJOR", "VECTOR"),
    "b": ("ND", "NZ", "COLUMN_MAJOR"),
    "c": ("ND", "NZ", "COLUMN_MAJOR", "ND_ALIGN"),
    "bias": ("ND",),
}
_FORMAT_FEATURES: dict[str, Feature] = {
    "COLUMN_MAJOR": "column_major",
    "VECTOR": "vector_format",
    "ND_ALIGN": "nd_align",
}


class Violation(NamedTuple):
    rule: str
    message: str
    fatal: bool = True


class IllegalSchedule(SimError):
    def __init__(self, violations: list[Violation], soc: str) -> None:
        super().__init__(violations, soc)
        self.violations = violations

    def __str__(self) -> str:
        lines = "".join(f"\n  {rule}: {message}" for rule, message, _ in self.violations)
        return f"schedule: illegal on {self.args[1]}{lines}"


class Wording(NamedTuple):
    """How a caller spells what a message names. The defaults are a scenario's."""

    name: Callable[[str], str] = str
    """Of the operand a, b, c or bias, or of the size m."""
    field: str = "{name}.{key}: {value}"
    transposed: str = "transposed: true"
    for_integer_weights: str = ", or antiquant: true"
    for_scaled_output: str = ", or epilogue: [dequant]"

    def of(self, operand: str, key: str, value: object) -> str:
        return self.field.format(name=self.name(operand), key=key, value=value)


SCENARIO_WORDING = Wording()


class Storage(NamedTuple):
    """How an operand is declared, by the vendor's names."""

    dtype: DType
    format: str
    transposed: bool
    batch_layout: str


def refuse(violations: Iterable[Violation]) -> None:
    if messages := [each.message for each in violations]:
        raise SimError("\n  ".join(messages))


def missing_feature(chip: Chip, feature: Feature, what: str, instead: str) -> Iterator[Violation]:
    if feature not in chip.features:
        where = families_where(lambda other: feature in other.features)
        yield Violation("CHIP", f"{what} is not on {chip.soc}; {instead} ({where})")


def not_multiple(name: str, value: int, unit: int, why: str = "") -> str:
    return f"{name} = {value} is not a multiple of {unit}{why}; use {round_up(value, unit)}"


def needs_quant_word(accumulator: DType, c: DType) -> bool:
    return c is not accumulator and (accumulator.integer or c.bits == 8)


def granules(problem: Problem, chip: Chip) -> tuple[int, int, int]:
    """What a cut along M, N and K must be a multiple of, for the pieces to be addressable."""
    units = [1, 1, 1]
    for layout, outer, inner in ((problem.a, 0, 2), (problem.b, 1, 2), (problem.c, 0, 1)):
        if layout.placed:
            continue
        rows, cols = (inner, outer) if layout.k_rows else (outer, inner)
        units[cols] = lcm(units[cols], layout.group or 1, 2 if layout.dtype.bits == 4 else 1)
        units[rows] = lcm(units[rows], FRACTAL_ROWS if layout.group else 1)
    if "unaligned_nd_output" not in chip.features:
        units[1] = lcm(units[1], problem.c.dtype.c0)
    return units[0], units[1], lcm(units[2], problem.k_unit if problem.block_scaled else 1)


def check_types(
    chip: Chip, a: DType, b: DType, bias: DType | None, c: DType, words: Wording = SCENARIO_WORDING
) -> None:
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
            weights = words.for_integer_weights if key == "b" and dtype.integer and not a.integer else ""
            scaled = words.for_scaled_output if key == "c" and a.integer and not dtype.integer else ""
            raise SimError(
                f"{words.of(key, 'dtype', dtype)}{context} is not supported on {chip.soc};"
                f" use {', '.join(choices)}{weights}{scaled} ({families_where(supports)})"
            )
        rows = [row for row in rows if dtype.name in getattr(row, key)]
        earlier.append(f"{words.name(key)} {dtype}")


def storage_violations(
    operands: Mapping[str, Storage], m: int, chip: Chip, words: Wording = SCENARIO_WORDING
) -> Iterator[Violation]:
    """Of the formats and batch layouts of a, b, c and bias."""
    a, b = operands["a"], operands["b"]
    for name, (dtype, form, transposed, batch_layout) in operands.items():
        stated = words.of(name, "format", form)
        if form not in _FORMATS[name]:
            yield Violation("FORMAT", f"{stated} is not allowed; use {', '.join(_FORMATS[name])}")
        elif form in _FORMAT_FEATURES and _FORMAT_FEATURES[form] not in chip.features:
            yield from missing_feature(chip, _FORMAT_FEATURES[form], stated, "use ND")
        elif form == "VECTOR" and m != 1:
            yield Violation("FORMAT", f"{stated} is one row, and {words.name('m')} = {m}; make that 1, or use ND")
        elif form == "VECTOR" and transposed:
            yield Violation("FORMAT", f"{stated} is one plain row; leave out {words.transposed}, or use ND")
        elif form == "COLUMN_MAJOR" and a.dtype.block_scaled:
            yield Violation("FORMAT", f"{stated} is not for MX types; use {words.transposed}")
        if batch_layout in ("NONE", "NORMAL"):
            continue
        stated = words.of(name, "layout", batch_layout)
        if "batch_layouts" not in chip.features:
            yield from missing_feature(chip, "batch_layouts", stated, "use NORMAL")
        elif dtype.block_scaled or dtype.bits == 4:
            yield Violation("LAYOUT", f"{stated} does not take {dtype}; use NORMAL")
        elif batch_layout in INTERLEAVED and form not in ("ND", "ND_ALIGN"):
            yield Violation("LAYOUT", f"{stated} is ND only; use NORMAL or BNGS1S2 for {form}")
    if a.batch_layout != b.batch_layout:
        stated = words.of("b", "layout", b.batch_layout)
        yield Violation(
            "LAYOUT", f"{stated} differs from {words.name('a')}'s {a.batch_layout}; use one layout for both"
        )


def shape_violations(problem: Problem, chip: Chip) -> Iterator[Violation]:
    """What no tiling can mend."""
    for name in _AXES:
        yield from operand_shape_violations(problem, name, chip)


def operand_shape_violations(problem: Problem, name: str, chip: Chip) -> Iterator[Violation]:
    layout: Layout = getattr(problem, name)
    row_axis, col_axis = reversed(_AXES[name]) if layout.k_rows else _AXES[name]
    rows, cols = getattr(problem, row_axis), getattr(problem, col_axis)
    if layout.placed:
        return  # L1 holds it padded
    if layout.group:
        for axis, size, unit in ((row_axis, rows, FRACTAL_ROWS), (col_axis, cols, layout.group)):
            if size % unit:
                yield Violation("NZ", f"{name} is NZ, and {not_multiple(axis, size, unit)}, or format ND")
        return
    if layout.dtype.bits == 4 and (cols % 2 or layout.pitch % 2):
        yield Violation("INNER", f"{name} packs two to a byte, so {col_axis} = {cols} and its pitch must be even")
    if name == "c" and "unaligned_nd_output" not in chip.features and layout.dtype.bytes_of(layout.pitch) % BLOCK_BYTES:
        uneven = not_multiple("n", layout.pitch, layout.dtype.c0)
        yield Violation("ND_310P", f"rows of c leave in 32-byte blocks, and {uneven}")
