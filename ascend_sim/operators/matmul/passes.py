"""The vector cores' passes over whole matrices: clearing, repacking, converting weights, and finishing C.

Under antiquant they turn integer weights into A's type, in a workspace that the cube then reads.
"""

from collections.abc import Iterator
from itertools import cycle, groupby

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import FLOAT32, DType
from ascend_sim.hardware.units import Pipe, ceil_div
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.cross_core import await_signal, signal
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.problem import Layout, dense
from ascend_sim.matmul.schedule import Tiling
from ascend_sim.matmul.tiles import Operands
from ascend_sim.operators.matmul.cores import LaunchCores, VectorTask, patches, task
from ascend_sim.operators.matmul.products import GlobalMatrix, PlacedTensor, Product, allocate_matrices
from ascend_sim.operators.matmul.vector_unit import WEIGHT_PIECE_ELEMENTS, ScaleGroups, Source, VectorUnit
from ascend_sim.operators.matmul.workload import aligned_layout

STRIP_READY, STRIP_FREE = CrossFlag(2, Scope.GROUP), CrossFlag(3, Scope.GROUP)
SUMS_READY, SUMS_TAKEN = CrossFlag(4, Scope.GROUP), CrossFlag(5, Scope.GROUP)
STRIP_SLOTS = 2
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


def _partial_sums(product: Product, parts: PlacedTensor, tiling: Tiling) -> Source:
    copies = min(parts.matrices, len(tiling.k_starts(product.k)))
    return Source(parts.first.layout, copies, parts.matrix(1).address - parts.first.address)


def adding_up(
    cores: LaunchCores, products: list[Product], sums: list[PlacedTensor], tiling: Tiling
) -> Iterator[VectorTask]:
    """Leave the total of the workspace's partial sums in the first of them."""
    for product, parts in zip(products, sums):
        source = _partial_sums(product, parts, tiling)
        for row, col, rows, cols in patches(product.m, product.n, len(cores.pass_cores)):
            yield task(VectorUnit.add_up, rows, cols, parts.first.at(row, col).tensor, source)


def finishing(
    cores: LaunchCores, products: list[Product], sums: list[PlacedTensor], tiling: Tiling, halves: bool, added: bool
) -> Iterator[VectorTask]:
    """Make C of the workspace's partial sums, or of their total if they are `added`. `halves` is for SwiGLU."""
    for product, parts in zip(products, sums):
        columns, sharers = product.n // 2 if halves else product.n, len(cores.pass_cores)
        source = _partial_sums(product, parts, tiling)._replace(second_half=product.n - columns)
        if added:  # the vector cores of one cube core take a whole tile
            tiles = ceil_div(product.m, tiling.tile_m) * ceil_div(product.n, tiling.tile_n)
            source, sharers = source._replace(copies=1), min(sharers, tiles * len(cores.subs))
        for row, col, rows, cols in patches(product.m, columns, sharers):
            origin = parts.first.at(row, col).tensor
            yield task(VectorUnit.finish, rows, cols, origin, source, *output_arguments(product, row, col))


def finished_in_turn(
    cores: LaunchCores, group: int, products: list[Product], sums: list[PlacedTensor], blocks: list[Block]
) -> Iterator[list[Block]]:
    """The slices of each block of the cube core being recorded. Its vector cores make C of them during the next."""
    runs = [list(run) for _, run in groupby(blocks, lambda block: (block.product, block.row, block.col))]
    vectors = [cores.vector(group, sub) for sub in cores.subs]
    for index, run in enumerate(runs):
        yield run
        if index:  # a flag counts only so far
            await_signal(SUMS_TAKEN, Pipe.FIXPIPE)
        signal(SUMS_READY, Pipe.FIXPIPE)
        for core in vectors:
            with core:
                await_signal(SUMS_READY, Pipe.MTE2)
                if index + 1 < len(runs):
                    signal(SUMS_TAKEN, Pipe.MTE2)
        block, whole = run[0], sums[run[0].product].first
        for core, (row, col, *size) in zip(cycle(vectors), patches(block.m, block.n, len(vectors))):
            corner = block.row + row, block.col + col
            ends = whole.at(*corner).tensor, Source(whole.layout), *output_arguments(products[block.product], *corner)
            with core:
                cores.unit(core).finish(*size, *ends)


def _converting(product: Product, block: Block, target: GlobalMatrix, cores: int) -> Iterator[VectorTask]:
    """The weights under `block`, to `target`, whose corner is the block's."""
    source, dtype = product.inputs[1].at(block.col, block.k_start), target.layout.dtype
    for row, col, *size in patches(*target.layout.stored(block.n, block.k), cores, WEIGHT_PIECE_ELEMENTS):
        outer, k = target.layout.stored(row, col)
        ends = source.at(outer, k).tensor, source.layout, target.at(outer, k).tensor, target.layout
        group, into = divmod(block.k_start + k, product.antiquant_group_size or product.k)
        starts = (GlobalTensor(address, dtype) + (group * product.n + block.col + outer) for address in product.tables)
        if product.antiquant_group_size:
            groups = ScaleGroups(product.antiquant_group_size, into, product.n)
            yield task(VectorUnit.antiquantise_groups, groups, *size, *ends, *starts)
        else:
            yield task(VectorUnit.antiquantise, *size, *ends, *starts)


def converting_all(cores: LaunchCores, products: list[Product], dtype: DType) -> Iterator[VectorTask]:
    """Every weight that is used, once, shared among all vector cores. The products are pointed at the results."""
    converted: dict[GlobalMatrix, GlobalMatrix] = {}
    for index, product in enumerate(products):
        if (weight := product.inputs[1]) not in converted:
            layout = aligned_layout(dtype, product.n, product.k, weight.layout.k_rows)
            converted[weight] = allocate_matrices(cores.recorder, "weights", layout, 1, product.n, product.k).first
            yield from _converting(
                product, Block(index, 0, 0, 0, *product.shape), converted[weight], len(cores.pass_cores)
            )
        products[index] = product.reading(1, converted[weight])


def suits_strips(products: list[Product], dealt: list[list[Block]]) -> bool:
    """Whether each block has weights of its own, starting on a 32-byte block, so that none is converted twice."""
    corners = [(products[block.product].inputs[1], block.col, block.k_start) for blocks in dealt for block in blocks]
    aligned = all(col % weight.layout.dtype.c0 == depth % weight.layout.dtype.c0 == 0 for weight, col, depth in corners)
    return aligned and len(set(corners)) == len(corners)


def strips(
    cores: LaunchCores, group: int, products: list[Product], blocks: list[Block], dtype: DType
) -> Iterator[tuple[Block, Operands]]:
    """Each block of the cube core being recorded, once its own vector cores have converted its weights.

    They work on the next block's while the cube multiplies.
    """
    wide, deep = max(block.n for block in blocks), max(block.k for block in blocks)
    layout = aligned_layout(dtype, wide, deep, products[0].inputs[1].layout.k_rows)
    ring = allocate_matrices(cores.recorder, "weights", layout, min(STRIP_SLOTS, len(blocks)), wide, deep)
    vectors = [cores.vector(group, sub) for sub in cores.subs]
    for index, block in enumerate(blocks):
        product, slot = products[block.product], ring.matrix(index)
        for core in vectors if index >= STRIP_SLOTS else ():
            with core:
                await_signal(STRIP_FREE, Pipe.MTE3)
        for core, each in zip(cycle(vectors), _converting(product, block, slot, len(vectors))):
            with core:
                each(cores.unit(core))
        for core in vectors:
            with core:
                signal(STRIP_READY, Pipe.MTE3)
        await_signal(STRIP_READY, Pipe.MTE2)
        yield block, product.reading(1, slot.at(-block.col, -block.k_start)).operands
        if index + STRIP_SLOTS < len(blocks):
            signal(STRIP_FREE, Pipe.MTE2)
