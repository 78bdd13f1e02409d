"""What a host tiler has been told, and the rounding to fractals that its choices start from."""

import dataclasses
from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.config import MatmulType, OperandTypes
from ascend_sim.matmul.api.enums import CubeFormat, ScheduleType
from ascend_sim.matmul.batch import BatchAxes
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.problem import Layout, Problem, sparse_index_layout
from ascend_sim.matmul.rules import IllegalSchedule, Violation, needs_quant_word

OPEN = -1
Sizes = tuple[int, int, int]
"""Along M, N and K."""
ALL_OPEN = (OPEN, OPEN, OPEN)
DEFAULT_TYPES = OperandTypes._make([MatmulType(TPosition.GM, CubeFormat.ND, FLOAT32)] * 4)


class SizeRange(NamedTuple):
    most: Sizes = ALL_OPEN
    least: Sizes = ALL_OPEN

    def holds(self, sizes: Sizes) -> bool:
        return all(least <= size and (most == OPEN or size <= most) for size, most, least in zip(sizes, *self))


class TilingRequest(Struct, frozen=True):
    """Sizes are in elements, and OPEN where the tiler is to choose."""

    chip: Chip
    types: OperandTypes = DEFAULT_TYPES
    scale_types: tuple[MatmulType | None, MatmulType | None] = None, None
    shape: Sizes = ALL_OPEN
    org_shape: tuple[int, int, int, int] | None = None
    bias: bool = False
    per_column: bool = False
    scaled: bool = False
    sparse: bool = False
    cores: int = 1
    split_k: bool = False
    single: Sizes = ALL_OPEN
    single_limits: SizeRange = SizeRange()
    alignment: Sizes = ALL_OPEN
    base: Sizes = ALL_OPEN
    base_limits: SizeRange = SizeRange()
    iterate_order: int | None = None
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    mdl: bool = True
    axes: dict[str, BatchAxes] = {}
    batch_num: int = 0
    batch_in_l1: bool = False

    @property
    def whole(self) -> Sizes:
        m, n, k = (size if size != OPEN else org for size, org in zip(self.shape, self.org_shape or ALL_OPEN))
        if "a" in self.axes and "c" in self.axes:  # one matrix of a batch, even if the shape given is that of them all
            a, c = self.axes["a"], self.axes["c"]
            one = c.s, c.d, a.s if self.types.a.is_trans and self.batch_in_l1 and k != a.d else a.d
            m, n, k = (most if size == OPEN else min(size, most) for size, most in zip((m, n, k), one))
        return m, n, k

    @property
    def fractal(self) -> Sizes:
        """The elements along each side of one fractal."""
        return FRACTAL_ROWS, FRACTAL_ROWS, self.types.a.dtype.c0

    @property
    def nbuffer33(self) -> bool:
        return self.schedule_type == ScheduleType.N_BUFFER_33

    def in_fractals(self, sizes: Sizes) -> Sizes:
        m, n, k = map(ceil_div, sizes, self.fractal)
        return m, n, k

    def in_elements(self, fractals: Sizes) -> Sizes:
        m, n, k = (count * side for count, side in zip(fractals, self.fractal))
        return m, n, k

    def ignored_settings(self, tiling: TCubeTiling) -> Iterator[str]:
        """What was asked for through the calls that do not bind, and not given."""
        single = tiling.single_core_m, tiling.single_core_n, tiling.single_core_k
        base = tiling.base_m, tiling.base_n, tiling.base_k
        if any(fixed not in (OPEN, size) for fixed, size in zip(self.base, base)):
            yield f"the base block is {base}, which overrides set_fix_split{self.base}"
        if not self.base_limits.holds(base):
            yield f"the base block is {base}, which ignores set_split_range"
        if not self.single_limits.holds(single):
            yield f"a core's share is {single}, which ignores set_single_range"
        if any(size < whole and size % max(1, unit) for size, whole, unit in zip(single, self.whole, self.alignment)):
            yield f"a core's share is {single}, which ignores set_align_split"

    def refusal(self, rule: str, message: str) -> IllegalSchedule:
        return IllegalSchedule([Violation(rule, message)], self.chip.soc)

    def _scale_layout(self, side: int, outer: int, k: int) -> Layout:
        kind = self.scale_types[side] or self.types[side]
        kind = dataclasses.replace(kind, scale_position=kind.position, scale_format=kind.format)
        return kind.scale_layout(side, outer, k, kind.is_trans)

    def problem(self, m: int, n: int, k: int) -> Problem:
        types = self.types
        types = types._replace(b=dataclasses.replace(types.b, sparse=self.sparse))
        a = types.a.input_layout(0, m, k, types.a.is_trans, self.scaled)
        b = types.b.input_layout(1, n, k, types.b.is_trans, self.scaled)
        words = self.per_column and needs_quant_word(a.dtype.accumulator, types.c.dtype)
        bias = types.bias.dtype if self.bias else None
        companions: tuple[Layout, ...] = (sparse_index_layout(n),) if self.sparse else ()
        if a.dtype.block_scaled and any(self.scale_types):
            companions = self._scale_layout(0, m, k), self._scale_layout(1, n, k)
        quant: Literal["per_column"] | None = "per_column" if words else None
        return Problem(m, n, k, a, b, types.c.output_layout(m, n), bias, quant, companions)


def divisors(number: int, most: int, least: int = 1) -> list[int]:
    """Those within the bounds, rising."""
    return [each for each in range(least, min(number, most) + 1) if number % each == 0]
