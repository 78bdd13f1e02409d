"""Antiquant: the vector cores turn integer weights into A's type, in a workspace that the cube then reads."""

from collections.abc import Iterator
from itertools import cycle

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe
from ascend_sim.isa.instructions import CrossFlag, Scope
from ascend_sim.lang.sync import await_signal, signal
from ascend_sim.lang.tensors import GlobalTensor
from ascend_sim.matmul.orders import Block
from ascend_sim.matmul.tiles import Operands
from ascend_sim.operators.matmul.cores import LaunchCores, VectorTask, patches, task
from ascend_sim.operators.matmul.products import GlobalMatrix, Product, allocate_matrices
from ascend_sim.operators.matmul.support import aligned_layout
from ascend_sim.operators.matmul.vector_unit import WEIGHT_PIECE_ELEMENTS, VectorUnit

STRIP_READY, STRIP_FREE = CrossFlag(2, Scope.GROUP), CrossFlag(3, Scope.GROUP)
STRIP_SLOTS = 2


def _converting(product: Product, block: Block, target: GlobalMatrix, cores: int) -> Iterator[VectorTask]:
    """The weights under `block`, to `target`, whose corner is the block's."""
    source, dtype = product.inputs[1].at(block.col, block.depth), target.layout.dtype
    tables = [product.vectors[name] for name in ("antiquant_offset", "antiquant_scale") if name in product.vectors]
    for row, col, *size in patches(*target.layout.stored(block.n, block.k), cores, WEIGHT_PIECE_ELEMENTS):
        outer, k = target.layout.stored(row, col)
        ends = source.at(outer, k).tensor, source.layout, target.at(outer, k).tensor, target.layout
        starts = (GlobalTensor(address, dtype) + (block.col + outer) for address in tables)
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
    corners = [(products[block.product].inputs[1], block.col, block.depth) for blocks in dealt for block in blocks]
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
        yield block, product.reading(1, slot.at(-block.col, -block.depth)).operands
        if index + STRIP_SLOTS < len(blocks):
            signal(STRIP_FREE, Pipe.MTE2)
