"""What all the vector cores do together before the cubes start, or after they end."""

from collections.abc import Iterator

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import FLOAT32
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul.problem import Layout, dense
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.operators.matmul.cores import LaunchCores, VectorTask, patches, task
from ascend_sim.operators.matmul.products import GlobalMatrix, PlacedTensor, Product, allocate_matrices
from ascend_sim.operators.matmul.support import aligned_layout
from ascend_sim.operators.matmul.vector_unit import Source, VectorUnit

NZ_COLUMNS = 256
"""Narrow patches give each piece enough rows to write whole lines of fractals."""


def output_arguments(product: Product, row: int, col: int) -> tuple[Tensor, Layout, Tensor, Tensor, Tensor]:
    """The last arguments of `VectorUnit.finish`, for a corner of C."""
    scale, per_token, requant = (
        GlobalTensor(product.vectors[name] + FLOAT32.bytes_of(start) if name in product.vectors else 0, FLOAT32)
        for name, start in (("scale", col), ("per_token_scale", row), ("requant_scale", col))
    )
    return product.c.at(row, col).tensor, product.c.layout, scale, per_token, requant


def clearing(cores: LaunchCores, products: list[Product], sums: list[PlacedTensor]) -> Iterator[VectorTask]:
    """Zero each matrix that atomics will add to, once."""
    wholes = [each.first for each in sums] or [product.c for product in products]
    for whole, product in dict(zip(wholes, products)).items():
        for row, col, rows, cols in patches(product.m, product.n, len(cores.pass_cores)):
            yield task(VectorUnit.clear, rows, cols, whole.at(row, col).tensor, whole.layout)


def repacked_layout(layout: Layout, outer: int, k: int, tiling: Tiling) -> Layout:
    """NZ, as the vendor repacks, if every cut falls between fractals; else ND at a pitch of whole lines."""
    cuts = [tiling.base_m, tiling.base_n, tiling.base_k, *tiling.panel_k, tiling.single_core_m, tiling.single_core_n]
    if tiling.single_core_k < k:
        cuts.append(tiling.single_core_k)
    if tiling.tail_split == "none" and not any(cut % layout.dtype.c0 for cut in cuts):
        return dense(layout.dtype, outer, k, layout.k_rows, nz=True)
    return aligned_layout(layout.dtype, outer, k, layout.k_rows)


def repacking(cores: LaunchCores, products: list[Product], sides: list[int], tiling: Tiling) -> Iterator[VectorTask]:
    """Rewrite each ND input on these sides, and point its products there."""
    packed: dict[tuple[GlobalMatrix, int], GlobalMatrix] = {}
    for side in sides:
        for index, product in enumerate(products):
            original, outer = product.inputs[side], product.shape[side]
            if original.layout.group:
                continue
            if (original, outer) not in packed:
                layout = repacked_layout(original.layout, outer, product.k, tiling)
                copy = allocate_matrices(cores.recorder, "repacked", layout, 1, outer, product.k).first
                packed[original, outer] = copy
                source, target = (
                    GlobalMatrix(each.address, replace(each.layout, k_rows=False)) for each in (original, copy)
                )
                for row, col, *size in patches(
                    *layout.stored(outer, product.k), len(cores.pass_cores), wide=NZ_COLUMNS
                ):
                    ends = source.at(row, col).tensor, source.layout, target.at(row, col).tensor, target.layout
                    yield task(VectorUnit.repack, *size, *ends)
            products[index] = product.reading(side, packed[original, outer])


def finishing(
    cores: LaunchCores, products: list[Product], sums: list[PlacedTensor], tiling: Tiling, halves: bool
) -> Iterator[VectorTask]:
    """Add up the workspace's partial sums and make C of them. `halves` is for SwiGLU."""
    for product, parts in zip(products, sums):
        columns = product.n // 2 if halves else product.n
        copies = min(parts.matrices, len(tiling.k_starts(product.k)))
        source = Source(parts.first.layout, copies, parts.matrix(1).address - parts.first.address, product.n - columns)
        for row, col, rows, cols in patches(product.m, columns, len(cores.pass_cores)):
            origin = parts.first.at(row, col).tensor
            yield task(VectorUnit.finish, rows, cols, origin, source, *output_arguments(product, row, col))
