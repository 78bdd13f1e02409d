"""A kernel that only reads: each cube core copies its band of a float16 matrix into L1, tile by tile."""

# mypy: disable-error-code="untyped-decorator"

from collections.abc import Sequence

import numpy as np

from ascend_sim import asc
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.errors import SimError


@asc.jit(kernel_type=asc.KernelType.AIC_ONLY)
def read_band(matrix: asc.GlobalAddress, band: int, cols: int, tile: tuple[int, int], passes: int, strips: int) -> None:
    height, width = tile
    slot = asc.TBuf(asc.TPosition.A1)
    asc.TPipe().init_buffer(slot, height * width * asc.float16.sizeof())

    def copy(source: asc.GlobalAddress, columns: int) -> None:
        to_nz = asc.Nd2NzParams(
            nd_num=1, n_value=height, d_value=columns, src_d_value=cols, dst_nz_c0_stride=height, dst_nz_n_stride=1
        )
        asc.data_copy(slot.get(asc.float16), source, to_nz)

    whole, tail = divmod(cols // strips, width)
    for (strip,) in asc.repeat(strips, (matrix + asc.get_block_idx() * band * cols, cols // strips)):
        for (again,) in asc.repeat(passes, (strip, 0)):
            for (rows,) in asc.repeat(band // height, (again, height * cols)):
                for (source,) in asc.repeat(whole, (rows, width)):
                    copy(source, width)
                if tail:
                    copy(rows + whole * width, tail)


def read_into_l1(rows: int, cols: int, tile: Sequence[int], passes: int = 1, strips: int = 1) -> None:
    """Read the matrix `passes` times, finishing one of `strips` strips of columns before the next."""
    cores = current_simulation().chip.cube_cores
    if rows % (cores * tile[0]) or cols % strips:
        raise SimError(f"rows, cols: {rows}x{cols} does not divide; use multiples of {cores * tile[0]} and {strips}")
    # Never touched in a timing run, so it takes no memory.
    read_band[cores](np.zeros((rows, cols), np.float16), rows // cores, cols, tuple(tile), passes, strips)
