"""What a Matmul object is declared with: the types of its operands, and its template and options."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.hardware import dtypes
from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import FRACTAL_ROWS, Space, ceil_div
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.enums import (
    BatchMode,
    BatchOutMode,
    CubeFormat,
    IterateMode,
    IterateOrder,
    LayoutMode,
    ScheduleType,
)
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.problem import SPARSE_K_PER_VALUE, Layout, layout_in_format
from ascend_sim.matmul.rules import Wording

API_WORDING = Wording(
    lambda name: name if name == "bias" else name.upper(), "{name} in {key} {value}", "is_trans=True", "", ""
)
_SPACES = {
    "GM": Space.GM, "VECIN": Space.UB, "VECOUT": Space.UB, "VECCALC": Space.UB,
    "TSCM": Space.L1, "A1": Space.L1, "B1": Space.L1, "C1": Space.L1, "CO1": Space.L0C,
}  # fmt: skip
_BLOCK_SCALED = {dtypes.FP8_E4M3: dtypes.MXFP8_E4M3, dtypes.FP8_E5M2: dtypes.MXFP8_E5M2}
"""What an 8-bit float is once it has scales."""


@dataclass(frozen=True)
class MatmulType:
    """Where an operand lies and how. `layout` is for batches, and `src_pos` says what fills an operand at TSCM.

    `scale_position` and `scale_format` are those of its MX scales. A `sparse` B stores two values in every four.
    """

    position: TPosition
    format: CubeFormat
    dtype: DType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE
    ib_share: bool = False
    src_pos: TPosition = TPosition.GM
    scale_position: TPosition = TPosition.GM
    scale_format: CubeFormat = CubeFormat.ND
    sparse: bool = False

    @property
    def space(self) -> Space | None:
        return _SPACES.get(self.position.name)

    @property
    def scale_space(self) -> Space | None:
        return _SPACES.get(self.scale_position.name)

    def scale_layout(self, side: int, outer: int, k: int, transposed: bool) -> Layout:
        """Of the MX scales of a whole A (`side` 0) or B (1). In NZ a transpose changes nothing."""
        layout = Layout(dtypes.E8M0, 0, bool(side) != bool(transposed))
        if self.scale_format == CubeFormat.NZ:
            return Layout(dtypes.E8M0, layout.stored(outer, k)[1], placed=self.scale_space is Space.L1, banded=True)
        return layout.of_scales(outer, k)

    def input_layout(self, side: int, outer: int, k: int, transposed: bool, scaled: bool = False) -> Layout:
        """Of a whole A (`side` 0) or B (1), with its sizes in elements."""
        dtype = _BLOCK_SCALED.get(self.dtype, self.dtype) if scaled else self.dtype
        form, k_rows = CubeFormat(self.format).name, bool(side) != bool(transposed)
        if self.sparse:
            layout = layout_in_format(form, dtype, outer, ceil_div(k, SPARSE_K_PER_VALUE), k_rows)
            return replace(layout, k_per_column=SPARSE_K_PER_VALUE)
        layout = layout_in_format(form, dtype, outer, k, k_rows)
        return layout.placed_in_l1(outer, k) if self.space is Space.L1 else layout

    def output_layout(self, m: int, n: int, channel_split: bool = False) -> Layout:
        """Of a C of m x n elements."""
        layout = layout_in_format(
            CubeFormat(self.format).name, self.dtype, m, n, False, 0 if channel_split else FRACTAL_ROWS
        )
        return replace(layout, placed=True) if layout.group and self.space is Space.L0C else layout


class OperandTypes(NamedTuple):
    a: MatmulType
    b: MatmulType
    c: MatmulType
    bias: MatmulType


@dataclass
class MatmulConfig:
    """The template and its options. Sizes are in elements, steps in base blocks, and the CO1 buffer in bytes.

    docs/kernel-api.md says which fields change a run. The others only trim the compiled code.
    """

    do_norm: bool = True
    do_basic_block: bool = False
    do_multi_data_load: bool = False
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0
    intrinsics_check: bool = False
    is_n_batch: bool = False
    en_vec_nd2nz: bool = False
    do_special_basic_block: bool = False
    do_mte2_preload: int = 0
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    step_m: int = 0
    step_n: int = 0
    base_mn: int = 0
    single_core_mn: int = 0
    en_unit_flag: bool = True
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False
    do_ib_share_norm: bool = False
    do_special_mdl: bool = False
    enable_init: bool = True
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    enable_end: bool = True
    enable_get_tensor_c: bool = True
    enable_set_org_shape: bool = True
    enable_set_bias: bool = True
    enable_set_tail: bool = True
    enable_quant_vector: bool = True
    enable_set_define_data: bool = True
    iterate_mode: IterateMode = IterateMode.ITERATE_MODE_DEFAULT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    enable_l1_cache_ub: bool = False
    intra_block_part_sum: bool = False
    iterate_order: IterateOrder = IterateOrder.UNDEF
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_double_cache: bool = False
    is_bias_batch: bool = True
    enable_static_pad_zeros: bool = False
    is_partial_output: bool = False
    enable_mix_dual_master: bool = False
    is_a2b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False
    is_co1_shared: bool = False
    shared_co1_buffer_size: int = 65536
    batch_out_mode: BatchOutMode = BatchOutMode.SINGLE_BATCH
    enable_relu: bool = False


@dataclass
class MatmulApiStaticTiling(TCubeTiling):
    """A tiling known at compile time. It takes the place of a Matmul's config."""

    cfg: MatmulConfig = field(default_factory=MatmulConfig)

    def over(self, tiling: TCubeTiling) -> TCubeTiling:
        """`tiling`, but for the fields that this one fixes. It leaves a field open with -1."""
        fixed = {name: value for name in _TILING_FIELDS if (value := getattr(self, name)) != -1}
        return TCubeTiling(**{name: getattr(tiling, name) for name in _TILING_FIELDS} | fixed)


_TILING_FIELDS = tuple(vars(TCubeTiling()))
