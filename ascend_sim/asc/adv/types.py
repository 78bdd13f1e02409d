"""MatmulType, and how an operand of that type lies in memory."""

from dataclasses import dataclass

from msgspec.structs import replace

from ascend_sim.asc.adv.enums import CubeFormat, LayoutMode
from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, round_up
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.problem import Layout, dense

_SPACES = {
    "GM": Space.GM, "VECIN": Space.UB, "VECOUT": Space.UB, "VECCALC": Space.UB,
    "TSCM": Space.L1, "A1": Space.L1, "B1": Space.L1, "C1": Space.L1, "CO1": Space.L0C,
}  # fmt: skip
BLOCK_SCALED = {dtypes.FP8_E4M3: dtypes.MXFP8_E4M3, dtypes.FP8_E5M2: dtypes.MXFP8_E5M2}
"""What an 8-bit float is once it has scales."""


@dataclass(frozen=True)
class MatmulType:
    position: TPosition
    format: CubeFormat
    dtype: DType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False
    src_pos: TPosition = TPosition.GM

    @property
    def space(self) -> Space | None:
        return _SPACES.get(self.position.name)

    def input_layout(self, side: int, outer: int, k: int, transposed: bool, scaled: bool = False) -> Layout:
        """Of a whole A (`side` 0) or B (1)."""
        dtype = BLOCK_SCALED.get(self.dtype, self.dtype) if scaled else self.dtype
        k_rows = bool(side ^ bool(transposed) ^ (self.format == CubeFormat.COLUMN_MAJOR))
        layout = dense(dtype, outer, k, k_rows, self.format == CubeFormat.NZ)
        if self.format == CubeFormat.VECTOR:
            layout = replace(layout, flat=True)
        return layout.placed_in_l1(outer, k) if self.space is Space.L1 else layout

    def output_layout(self, m: int, n: int, channel_split: bool = False) -> Layout:
        dtype = self.dtype
        if self.format == CubeFormat.NZ:
            group = dtype.c0 if channel_split else max(dtype.c0, FRACTAL_ROWS)
            return Layout(dtype, round_up(m, FRACTAL_ROWS), group=group, placed=self.space is Space.L0C)
        if self.format == CubeFormat.ND_ALIGN:
            return Layout(dtype, round_up(n, dtype.c0))
        return dense(dtype, m, n, self.format == CubeFormat.COLUMN_MAJOR)
