"""A kernel's own functions for Matmul's copies, and the arguments that the vendor's API gives them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ascend_sim.hardware.dtypes import BLOCK_BYTES, INT8
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div
from ascend_sim.lang.tensors import LocalTensor, Tensor
from ascend_sim.matmul.drain import BaseBlock, Store
from ascend_sim.matmul.loop import TileLoop
from ascend_sim.matmul.tiles import Tile


@dataclass
class DataCopyOutParams:
    """A base block in L0C: `c_burst_num` columns of fractals, each `burst_len` blocks of 32 bytes long.

    `dst_stride` is C's row length in elements, or for NZ the blocks from one column of fractals to the next.
    `ori_n_size` is its columns, and `cur_m` and `cur_n` its place in base blocks.
    """

    c_burst_num: int = 0
    burst_len: int = 0
    src_stride: int = 0
    dst_stride: int = 0
    ori_n_size: int = 0
    en_unit_flag: bool = False
    quant_scalar: int = 0
    cur_m: int = 0
    cur_n: int = 0


CopyInFunction = Callable[[LocalTensor, Tensor, int, int, int, int, int, int], object]


@dataclass(frozen=True)
class MatmulCallBackFunc:
    """Functions that take the place of Matmul's copies. Each ends with the values of `set_user_def_info` and
    `set_self_define_data`.

    `data_copy_out(gm, co1, params, ...)` writes a base block. `copy_a1(l1, gm, row, col, use_m, use_k, ...)` and
    `copy_b1(l1, gm, row, col, use_k, use_n, ...)` fill L1 in NZ: `row` and `col` count base blocks, the sizes elements.
    """

    data_copy_out: Callable[[Tensor, LocalTensor, DataCopyOutParams, int, int], object] | None = None
    copy_a1: CopyInFunction | None = None
    copy_b1: CopyInFunction | None = None

    def __bool__(self) -> bool:
        return bool(self.data_copy_out or self.copy_a1 or self.copy_b1)


@dataclass(frozen=True)
class BoundCallbacks:
    """Those of one product."""

    functions: MatmulCallBackFunc
    matrices: tuple[Tensor, Tensor]
    user_values: tuple[int, int]

    def attach(self, loop: TileLoop, tile: Tile) -> None:
        """Before `loop` runs `tile`."""
        functions = self.functions
        copy_a, copy_b = (
            function and partial(self._copy_in, function, side, loop, tile)
            for side, function in enumerate((functions.copy_a1, functions.copy_b1))
        )
        loop.call_back(copy_a, copy_b, partial(self._copy_out, loop, tile) if functions.data_copy_out else None)

    def _copy_in(
        self,
        function: CopyInFunction,
        side: int,
        loop: TileLoop,
        tile: Tile,
        buffer: LocalTensor,
        at: int,
        extent: int,
        length: int,
    ) -> None:
        tiling = loop.tiling
        outer = ((tile.row, tile.col)[side] - tile.form.uses[side].start) // (tiling.base_m, tiling.base_n)[side]
        step = at // tiling.base_k
        place = (step, outer, length, extent) if side else (outer, step, extent, length)
        function(buffer.reinterpret_cast(INT8), self.matrices[side], *place, *self.user_values)

    def _copy_out(self, loop: TileLoop, tile: Tile, part: BaseBlock, store: Store, target: Tensor) -> None:
        layout, accumulator = store.layout, part.accumulator
        params = DataCopyOutParams(
            c_burst_num=ceil_div(part.n, FRACTAL_ROWS),
            burst_len=accumulator.dtype.bytes_of(part.m * FRACTAL_ROWS) // BLOCK_BYTES,
            dst_stride=layout.dtype.bytes_of(layout.pitch * FRACTAL_ROWS) // BLOCK_BYTES
            if layout.group
            else layout.pitch,
            ori_n_size=0 if layout.group else part.n,
            quant_scalar=store.word or 0,
            cur_m=(tile.row + part.row) // loop.tiling.base_m,
            cur_n=(tile.col + part.col) // loop.tiling.base_n,
        )
        assert self.functions.data_copy_out
        place = target.reinterpret_cast(layout.dtype)
        self.functions.data_copy_out(place, accumulator.reinterpret_cast(INT8), params, *self.user_values)
