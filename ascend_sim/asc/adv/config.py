"""pyasc's ways to build a MatmulConfig or a static tiling. Sizes are in elements, and steps in base blocks."""

from dataclasses import dataclass, replace
from typing import Any

from ascend_sim.asc.simulation import current_simulation
from ascend_sim.errors import SimError
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, MatmulType
from ascend_sim.matmul.api.enums import BatchMode, IterateOrder, MatmulConfigMode, ScheduleType
from ascend_sim.matmul.api.tiler import static_tiling

__all__ = [
    "MatmulBatchParams", "MatmulFuncParams", "MatmulQuantParams", "MatmulShapeParams", "get_basic_config",
    "get_ib_share_norm_config", "get_matmul_api_tiling", "get_mdl_config", "get_mm_config", "get_normal_config",
    "get_special_basic_config", "get_special_mdl_config",
]  # fmt: skip

_FIELD_OF_ARGUMENT = {
    "batch_loop": "is_n_batch", "is_b_batch": "is_n_batch", "bmm_mode": "batch_mode", "is_msg_reuse": "enable_reuse",
    "intrinsics_limit": "intrinsics_check", "is_vec_nd2_nz": "en_vec_nd2nz", "en_vec_nd2_nz": "en_vec_nd2nz",
    "enable_l1_cache": "enable_l1_cache_ub", "is_double_cache": "enable_double_cache",
    "do_mte2_pre_load": "do_mte2_preload", "is_a2_b2_shared": "is_a2b2_shared",
}  # fmt: skip


def _with(config: MatmulConfig, arguments: dict[str, Any], **fields: Any) -> MatmulConfig:
    return replace(config, **{_FIELD_OF_ARGUMENT.get(name, name): value for name, value in arguments.items()}, **fields)


@dataclass
class MatmulShapeParams:
    """A core's share and the base block, in elements, for a static tiling."""

    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@dataclass
class MatmulQuantParams:
    """Options of weight dequantisation, which change no run here."""

    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@dataclass
class MatmulBatchParams:
    """Options of IterateBatch: how a batch shares L1, and whether each product has its own row of bias."""

    is_b_batch: bool = False
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@dataclass
class MatmulFuncParams:
    """The other options. `do_mte2_pre_load` is 0 for off, 1 along M and 2 along N."""

    intrinsics_limit: bool = False
    en_vec_nd2_nz: bool = False
    enable_double_cache: bool = False
    enable_l1_cache: bool = False
    do_mte2_pre_load: int = 0
    iterate_order: IterateOrder = IterateOrder.ORDER_M
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    is_partial_output: bool = False
    is_a2_b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False


def get_normal_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_msg_reuse: bool = True,
    iterate_order: IterateOrder = IterateOrder.ORDER_M,
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """Norm, which loads one base block at a time and keeps the first ones in L1."""
    return _with(MatmulConfig(), locals())


def get_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_preload: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
    en_unit_flag: bool = False,
    is_msg_reuse: bool = True,
    enable_ub_reuse: bool = True,
    enable_l1_cache_ub: bool = False,
    enable_mix_dual_master: bool = False,
    enable_kdim_reorder_load: bool = False,
) -> MatmulConfig:
    """MDL, which loads panels of several base blocks. `do_mte2_preload` is 0 for off, 1 along M and 2 along N."""
    return _with(MatmulConfig(), locals(), do_norm=False, do_multi_data_load=True)


def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    """SpecialMDL: MDL with `step_n` base blocks side by side in L0C."""
    return _with(get_mdl_config(), locals(), do_multi_data_load=False, do_special_mdl=True)


def get_ib_share_norm_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_double_cache: bool = False,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    """IBShare: Norm, with one operand held once in L1 for both vector cores."""
    return _with(MatmulConfig(), locals(), do_norm=False, do_ib_share_norm=True)


def get_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """BasicBlock: Norm with no tails, for a base block of these many elements."""
    return _with(MatmulConfig(en_unit_flag=False), locals(), do_norm=False, do_basic_block=True)


def get_special_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    single_core_m: int,
    single_core_n: int,
    single_core_k: int,
    step_m: int,
    step_n: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    """BasicBlock, with a core's share (in elements) and its steps (in base blocks) fixed too."""
    return _with(MatmulConfig(en_unit_flag=False), locals(), do_norm=False, do_special_basic_block=True)


_Params = MatmulShapeParams | MatmulQuantParams | MatmulBatchParams | MatmulFuncParams
_TEMPLATES: dict[int, MatmulConfig] = {
    MatmulConfigMode.CONFIG_NORM: MatmulConfig(),
    MatmulConfigMode.CONFIG_MDL: get_mdl_config(),
    MatmulConfigMode.CONFIG_SPECIALMDL: get_special_mdl_config(),
    MatmulConfigMode.CONFIG_IBSHARE: get_ib_share_norm_config(),
}


def get_mm_config(*parts: MatmulConfigMode | _Params, **named: MatmulConfigMode | _Params) -> MatmulConfig:
    """A template, Norm by default, and any of the four kinds of parameters, in any order."""
    template = _TEMPLATES[MatmulConfigMode.CONFIG_NORM]
    arguments: dict[str, Any] = {}
    for part in (*parts, *named.values()):
        if isinstance(part, _Params):
            arguments |= vars(part)
        elif isinstance(part, int) and part in _TEMPLATES:
            template = _TEMPLATES[part]
        else:
            raise SimError(f"get_mm_config: {part!r} is neither a MatmulConfigMode nor one of the Matmul...Params")
    return _with(template, arguments)


def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType | int | None = None,
    b_type: MatmulType | None = None,
    c_type: MatmulType | None = None,
    bias_type: MatmulType | None = None,
    l1_size: MatmulType | int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling for a config's shapes, in `l1_size` bytes of L1. That size may also come before the types."""
    given, chip = (a_type, b_type, c_type, bias_type, l1_size), current_simulation().chip
    l1_bytes = next((each for each in given if isinstance(each, int) and each > 0), chip.l1_bytes)
    return static_tiling(chip, mm_cfg, [each for each in given if isinstance(each, MatmulType)], l1_bytes)
