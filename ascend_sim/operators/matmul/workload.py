"""What a matmul scenario asks for, in the terms that the kernel needs."""

from math import prod
from typing import Literal, NamedTuple

from msgspec import Struct

from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import ceil_div, round_up
from ascend_sim.isa.instructions import Atomic
from ascend_sim.matmul.problem import Layout, Problem

Stage = Literal["dequant", "per_token_scale", "relu", "gelu", "silu", "swiglu", "requant"]
ALIGNED_PITCH_BYTES = 512


def aligned_layout(dtype: DType, outer: int, k: int, k_rows: bool) -> Layout:
    """ND, with rows of whole cache lines."""
    return Layout(dtype, round_up(outer if k_rows else k, ALIGNED_PITCH_BYTES * 8 // dtype.bits), k_rows)


class TensorSpec(NamedTuple):
    """One tensor in global memory: matrices of `outer` x `k`, one after another. A row of scales has `outer` 1."""

    layout: Layout
    outer: int
    k: int
    leading: tuple[int, ...]
    """How many matrices it has along each batch axis, or over the groups."""
    warm: bool = False
    abreast: int = 1
    """So many matrices lie side by side, sharing their stored rows."""
    stride: int | None = None
    """Elements from one matrix to the next, if there are gaps between them."""
    row_axis: int = -2
    """With `transposed` and `column_major`, how a caller's array holds it."""
    transposed: bool = False
    column_major: bool = False


class MatmulWorkload(Struct, frozen=True):
    chip: Chip
    problem: Problem
    """Of a batch, one product. Of groups, all the rows with the largest N and K."""
    tensors: dict[str, TensorSpec]
    """By input name, with C."""
    groups: tuple[int, ...]
    batch_axes: tuple[int, ...]
    epilogue: tuple[Stage, ...]
    relu: bool
    atomic: Atomic | None
    separate_groups: tuple["MatmulWorkload", ...] = ()
    """A plain matmul for each group, if each has tensors of its own."""
    antiquant_group_size: int | None = None
    """So many weights along K share a scale and an offset. None is all of K."""

    @property
    def parts(self) -> tuple["MatmulWorkload", ...]:
        return self.separate_groups or (self,)

    @property
    def batch(self) -> int:
        return prod(self.batch_axes)

    @property
    def plain(self) -> bool:
        return not (self.groups or self.batch_axes)

    @property
    def antiquant(self) -> bool:
        return "antiquant_scale" in self.tensors

    @property
    def converts_weights(self) -> bool:
        """Under antiquant, and where the Matmul API itself takes integer weights with a float A."""
        return self.tensors["b"].layout.dtype is not self.problem.b.dtype

    @property
    def reduces(self) -> bool:
        """Several products add up to one matrix of C."""
        return self.tensors["c"].leading != self.batch_axes

    @property
    def shapes(self) -> list[tuple[int, int, int]]:
        """M, N and K of each group that has rows, or of one product of a batch."""
        rows = ((part.problem, m) for part in self.parts for m in part.groups or (part.problem.m,))
        return [(m, problem.n, problem.k) for problem, m in rows if m]

    def count_blocks(self, high: int, wide: int, parts: int = 1) -> int:
        """Blocks of C of this size, if each row goes through the cube in so many parts."""
        return self.batch * sum(ceil_div(parts * m, high) * ceil_div(n, wide) for m, n, _ in self.shapes)

    def elements(self, name: str) -> int:
        """Of `a`, `b` or `c` that the products touch. A matrix that a batch shares counts once."""
        touched = 0
        for part in self.parts:
            spec = part.tensors[name]
            matrices = sum(map(bool, part.groups)) if part.groups and name == "b" else prod(spec.leading)
            touched += matrices * spec.outer * spec.k if part.problem.m else 0
        return touched

    def size_bytes(self, name: str) -> int:
        return self.tensors[name].layout.dtype.bytes_of(self.elements(name))

    @property
    def outgrows_l2(self) -> bool:
        return sum(map(self.size_bytes, "abc")) > self.chip.l2_bytes
