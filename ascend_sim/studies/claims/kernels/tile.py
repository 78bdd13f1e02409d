"""One tile of C on one core: the cube's side of it, the hand-over, and the vector side's copies."""

# mypy: disable-error-code="untyped-decorator"

from typing import Any, NamedTuple

import numpy as np

from ascend_sim import asc
from ascend_sim.asc.simulation import current_simulation
from ascend_sim.errors import SimError

TILE = 128
"""Rows, columns and K of a step: two such float16 blocks fill L0A or L0B."""
TILE_READY = 0
"""The cross-core flag's id."""


class MatmulShape(NamedTuple):
    m: int
    n: int
    k: int

    @property
    def tile(self) -> "MatmulShape":
        return MatmulShape(*(min(size, TILE) for size in self))

    @property
    def blocks(self) -> int:
        return (self.m // self.tile.m) * (self.n // self.tile.n)

    def corner(self, block: int) -> tuple[int, int]:
        """The row and column of C at which a block's tile starts."""
        row, column = divmod(block, self.n // self.tile.n)
        return row * self.tile.m, column * self.tile.n


def operands(m: int, n: int, k: int) -> tuple[MatmulShape, Any, Any]:
    """A checked shape, and seeded float16 matrices A and B for it."""
    for name, size in zip("mnk", (m, n, k)):
        if not isinstance(size, int) or size < 16 or size % (16 if size < TILE else TILE):
            raise SimError(f"{name}: {size!r} needs a tail; use a multiple of 16 up to {TILE}, or of {TILE}")
    random = np.random.default_rng(0)
    a, b = (random.random(size, np.float32).astype(np.float16) - np.float16(0.5) for size in ((m, k), (k, n)))
    return MatmulShape(m, n, k), a, b


class CubeTile:
    """GM to L1 to L0 to Mmad with double buffers, and from L0C out to GM."""

    def __init__(self, pipe: asc.TPipe, shape: MatmulShape) -> None:
        self.shape = shape
        self.row, self.column = shape.corner(asc.get_block_idx())
        m, n, k = shape.tile
        self.a1, self.a2 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.A2, 1)
        self.b1, self.b2 = asc.TQue(asc.TPosition.B1, 1), asc.TQue(asc.TPosition.B2, 1)
        self.co1 = asc.TQue(asc.TPosition.CO1, 1)
        for queue, elements in ((self.a1, m * k), (self.a2, m * k), (self.b1, k * n), (self.b2, k * n)):
            pipe.init_buffer(queue, 2, elements * asc.float16.sizeof())
        pipe.init_buffer(self.co1, 1, m * n * asc.float32.sizeof())
        self.has_fixpipe = current_simulation().chip.has_fixpipe
        if not self.has_fixpipe:
            self.co2 = asc.TQue(asc.TPosition.CO2, 1)
            pipe.init_buffer(self.co2, 1, m * n * asc.float32.sizeof())

    @staticmethod
    def _load(l1: asc.TQue, l0: asc.TQue, source: asc.GlobalAddress, rows: int, cols: int, pitch: int) -> Any:
        """A block of a row-major matrix, through L1 into L0A or L0B."""
        staged = l1.alloc_tensor(asc.float16)
        to_nz = asc.Nd2NzParams(
            nd_num=1, n_value=rows, d_value=cols, src_d_value=pitch, dst_nz_c0_stride=rows, dst_nz_n_stride=1
        )
        asc.data_copy(staged, source, to_nz)
        l1.enque(staged)

        staged, block = l1.deque(asc.float16), l0.alloc_tensor(asc.float16)
        window = asc.LoadData3DParamsV2(l1_h=1, l1_w=rows, channel_size=cols, m_extension=rows, k_extension=cols)
        asc.load_data(block, staged, window)
        l1.free_tensor(staged)
        l0.enque(block)
        return l0.deque(asc.float16)

    def multiply(self, c: Any, a: asc.GlobalAddress, b: asc.GlobalAddress, *, add: bool, bias: Any = None) -> None:
        """c = A x B, c += A x B with `add`, or c = bias + A x B with a row in the bias table."""
        (m, n, k), whole = self.shape.tile, self.shape
        for at in range(0, whole.k, k):
            left = self._load(self.a1, self.a2, a + self.row * whole.k + at, m, k, whole.k)
            right = self._load(self.b1, self.b2, b + at * whole.n + self.column, k, n, whole.n)
            if (add or at) and (m // 16) * (n // 16) < 10:
                asc.pipe_barrier(asc.PipeID.PIPE_M)  # so small an Mmad could overtake the one before it
            biased = bias is not None and at == 0
            product = asc.MmadParams(
                m, n, k, unit_flag=0, cmatrix_source=biased, cmatrix_init_val=not (biased or add or at)
            )
            if biased:
                asc.mmad(c, left, right, bias, product)
            else:
                asc.mmad(c, left, right, product)
            self.a2.free_tensor(left)
            self.b2.free_tensor(right)

    def write_out(self, matrix: asc.GlobalAddress, c: Any) -> None:
        """Move the finished `c` to this tile's place in a row-major `matrix`, and free it."""
        (m, n, _), pitch = self.shape.tile, self.shape.n
        target = matrix + self.row * pitch + self.column
        self.co1.enque(c)
        c = self.co1.deque(asc.float32)
        if self.has_fixpipe:
            asc.fixpipe(target, c, asc.FixpipeParamsV220(n_size=n, m_size=m, src_stride=m, dst_stride=pitch))
        else:
            self._drain_through_ub(target, c)
        self.co1.free_tensor(c)

    def _drain_through_ub(self, target: asc.GlobalAddress, c: Any) -> None:
        (m, n, _), pitch = self.shape.tile, self.shape.n
        staged = self.co2.alloc_tensor(asc.float32)
        in_fractals = asc.DataCopyEnhancedParams(block_mode=asc.BlockMode.BLOCK_MODE_MATRIX)
        asc.data_copy(staged, c, asc.DataCopyParams(block_count=1, block_len=m * n // 256), in_fractals)
        self.co2.enque(staged)
        staged = self.co2.deque(asc.float32)
        for column in range(0, n, 16):  # each strip of 16 columns is contiguous in UB
            rows = asc.DataCopyParams(block_count=m, block_len=2, dst_stride=(pitch - 16) // 8)
            asc.data_copy(target + column, staged[column * m :], rows)
        self.co2.free_tensor(staged)


def hand_over() -> None:
    """What the cube has written to GM so far may now be read by the vector side."""
    if asc.ascend_is_aic() and asc.ascend_is_aiv():
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    elif asc.ascend_is_aic():  # a barrier does not reach another core; mode 2 flags both vector cores
        asc.cross_core_set_flag(TILE_READY, 2, asc.PipeID.PIPE_FIX)
    else:
        asc.cross_core_wait_flag(TILE_READY, 2, asc.PipeID.PIPE_MTE2)


class VectorRows:
    """A vector core's share of the rows of its cube core's tile."""

    def __init__(self, pipe: asc.TPipe, shape: MatmulShape) -> None:
        helpers = current_simulation().chip.vectors_per_cube
        row, self.column = shape.corner(asc.get_block_idx() // helpers)
        self.rows, self.cols = shape.tile.m // helpers, shape.tile.n
        self.count = self.rows * self.cols
        self._offset = (row + asc.get_sub_block_idx() * self.rows) * shape.n + self.column
        self._gap = (shape.n - self.cols) // 8  # between rows in GM, in 32-byte blocks
        self.inputs, self.outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
        pipe.init_buffer(self.inputs, 2, self.count * asc.float32.sizeof())
        pipe.init_buffer(self.outputs, 1, self.count * asc.float32.sizeof())

    def read(self, matrix: asc.GlobalAddress) -> Any:
        values = self.inputs.alloc_tensor(asc.float32)
        asc.data_copy(values, matrix + self._offset, asc.DataCopyParams(self.rows, self.cols // 8, self._gap, 0))
        self.inputs.enque(values)
        return self.inputs.deque(asc.float32)

    def write_out(self, matrix: asc.GlobalAddress, values: Any) -> None:
        self.outputs.enque(values)
        values = self.outputs.deque(asc.float32)
        asc.data_copy(matrix + self._offset, values, asc.DataCopyParams(self.rows, self.cols // 8, 0, self._gap))
        self.outputs.free_tensor(values)
