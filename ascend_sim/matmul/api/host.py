"""The host tilers. Setters return 0, as the vendor's do; `get_tiling` judges them all together."""

import logging
from dataclasses import dataclass
from enum import Enum

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.dtypes import E8M0, DType, dtype_named
from ascend_sim.hardware.units import ceil_div
from ascend_sim.lang.tensors import TPosition
from ascend_sim.matmul.api.config import API_WORDING, MatmulType
from ascend_sim.matmul.api.enums import CubeFormat, DequantType, MatrixMadType, MatrixTraverse, ScheduleType
from ascend_sim.matmul.api.tiler import fill_tiling
from ascend_sim.matmul.api.tiling_request import OPEN, SizeRange, Sizes, TilingRequest
from ascend_sim.matmul.batch import BatchAxes
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.rules import not_multiple

_LOG = logging.getLogger(__name__)
_ORDERS = {MatrixTraverse.FIRSTM: 0, MatrixTraverse.FIRSTN: 1}


@dataclass
class MatmulConfigParams:
    """The template that a tiling is for: `mm_config_type` is 0 for Norm and 1 for MDL."""

    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


def _sizes(m: int, n: int, k: int) -> Sizes:
    return int(m), int(n), int(k)


class HostTiler:
    """Tiles a product for one core. All the types are float32 in GM until they are set."""

    def __init__(self, chip: Chip) -> None:
        self._chip = chip
        self._request = TilingRequest(self._chip)
        self._last = TCubeTiling()
        self.refusal: SimError | None = None
        """Why the last `get_tiling` returned -1."""

    def _set(self, **values: object) -> int:
        self._request = replace(self._request, **values)
        return 0

    def _set_type(
        self, name: str, pos: TPosition, form: CubeFormat, data_type: Enum | DType, is_trans: bool = False
    ) -> int:
        dtype = dtype_named(getattr(data_type, "name", data_type), f"the type of {API_WORDING.name(name)}")
        return self._set(types=self._request.types._replace(**{name: MatmulType(pos, form, dtype, is_trans)}))

    def set_a_type(self, pos: TPosition, type: CubeFormat, data_type: Enum | DType, is_trans: bool = False) -> int:
        """Where A lies, its format and dtype, and whether it is transposed."""
        return self._set_type("a", pos, type, data_type, is_trans)

    def set_b_type(self, pos: TPosition, type: CubeFormat, data_type: Enum | DType, is_trans: bool = False) -> int:
        """Where B lies, its format and dtype, and whether it is transposed."""
        return self._set_type("b", pos, type, data_type, is_trans)

    def set_scale_a_type(self, scale_pos: TPosition, scale_type: CubeFormat, is_scale_trans: bool = False) -> int:
        """Where A's MX scales lie, their format, and whether they are transposed."""
        return self._set_scales(0, MatmulType(scale_pos, scale_type, E8M0, is_scale_trans))

    def set_scale_b_type(self, scale_pos: TPosition, scale_type: CubeFormat, is_scale_trans: bool = True) -> int:
        """Where B's MX scales lie, their format, and whether they are transposed."""
        return self._set_scales(1, MatmulType(scale_pos, scale_type, E8M0, is_scale_trans))

    def _set_scales(self, side: int, scales: MatmulType) -> int:
        a, b = self._request.scale_types
        return self._set(scale_types=(a, scales) if side else (scales, b))

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: Enum | DType) -> int:
        """Where C goes, and its format and dtype."""
        return self._set_type("c", pos, type, data_type)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: Enum | DType) -> int:
        """Where the bias lies, and its format and dtype."""
        return self._set_type("bias", pos, type, data_type)

    def enable_bias(self, is_bias_in: bool = False) -> int:
        """Whether to keep room for a bias."""
        return self._set(bias=bool(is_bias_in))

    set_bias = enable_bias

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The product to tile, in elements."""
        return self._set(shape=_sizes(m, n, k))

    def set_org_shape(
        self, org_m_in: int, org_n_in: int, org_ka_in: int = 0, org_kb_in: int = 0, *, org_k_in: int = 0
    ) -> int:
        """The whole matrices in GM, in elements. One K serves both A and B."""
        k = org_ka_in or org_k_in
        return self._set(org_shape=(*_sizes(org_m_in, org_n_in, k), int(org_kb_in or k)))

    def set_fix_split(self, base_m_in: int = OPEN, base_n_in: int = OPEN, base_k_in: int = OPEN) -> int:
        """Fix M or N of the base block, in elements; -1 leaves one open. K is the tiler's to choose, whatever is given.

        Returns -1, and fixes no further side, at one that is not a whole number of fractals.
        """
        base = list(self._request.base)
        for axis, (size, unit) in enumerate(zip(_sizes(base_m_in, base_n_in, base_k_in), self._request.fractal)):
            if size != OPEN and (size < 1 or size % unit):
                _LOG.warning("set_fix_split failed: %s", not_multiple(f"base_{'mnk'[axis]}", size, unit))
                return -1
            base[axis] = base[axis] if size == OPEN else size
            self._set(base=tuple(base))
        return 0

    def set_split_range(
        self,
        max_base_m: int = OPEN,
        max_base_n: int = OPEN,
        max_base_k: int = OPEN,
        min_base_m: int = OPEN,
        min_base_n: int = OPEN,
        min_base_k: int = OPEN,
    ) -> int:
        """Limits on the base block, in elements; -1 is none. As on the chip, they do not bind."""
        most, least = _sizes(max_base_m, max_base_n, max_base_k), _sizes(min_base_m, min_base_n, min_base_k)
        return self._set(base_limits=SizeRange(most, least))

    def set_buffer_space(
        self, l1_size: int = OPEN, l0_c_size: int = OPEN, ub_size: int = OPEN, bt_size: int = OPEN
    ) -> int:
        """The bytes of each buffer that Matmul may use; -1 is all."""
        given = {"l1_bytes": l1_size, "l0c_bytes": l0_c_size, "ub_bytes": ub_size, "bt_bytes": bt_size}
        sizes = {name: min(int(size), getattr(self._chip, name)) for name, size in given.items() if size >= 0}
        return self._set(chip=replace(self._chip, **sizes))

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        """Whether Iterate goes down M or along N first."""
        return self._set(iterate_order=_ORDERS.get(traverse))

    def set_dequant_type(self, dequant_type: DequantType) -> int:
        """One quant word for all columns, or room for one each."""
        return self._set(per_column=dequant_type == DequantType.TENSOR)

    def set_mad_type(self, mad_type: MatrixMadType) -> int:
        """MXMODE makes 8-bit float inputs block-scaled."""
        return self._set(scaled=mad_type == MatrixMadType.MXMODE)

    def set_double_buffer(
        self, a: bool, b: bool, c: bool, bias: bool, trans_nd2nz: bool = True, trans_nz2nd: bool = True
    ) -> int:
        """Accepted and not acted on: buffers are doubled wherever they fit."""
        return 0

    def set_sparse(self, is_sparse_in: bool = False) -> int:
        """Whether B has two values in every four along K, and an index."""
        return self._set(sparse=bool(is_sparse_in))

    def set_matmul_config_params(
        self,
        mm_config_type_in: int | MatmulConfigParams = 1,
        enable_l1_cache_ub_in: bool = False,
        schedule_type_in: ScheduleType = ScheduleType.INNER_PRODUCT,
        traverse_in: MatrixTraverse = MatrixTraverse.NOSET,
        en_vec_nd2nz_in: bool = False,
        *,
        config_params: MatmulConfigParams | None = None,
    ) -> None:
        """A MatmulConfigParams, or its fields."""
        if not isinstance(params := config_params or mm_config_type_in, MatmulConfigParams):
            params = MatmulConfigParams(params, schedule_type=schedule_type_in, traverse=traverse_in)
        order = _ORDERS.get(params.traverse)
        self._set(mdl=params.mm_config_type == 1, schedule_type=params.schedule_type, iterate_order=order)

    def _set_layout(self, name: str, *axes: int) -> int:
        return self._set(axes=self._request.axes | {name: BatchAxes(*map(int, axes))}, batch_in_l1=True)

    def set_a_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """A's batches, stored rows, heads, groups in a head and stored columns."""
        return self._set_layout("a", b, s, n, g, d)

    def set_b_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """B's axes, as for `set_a_layout`."""
        return self._set_layout("b", b, s, n, g, d)

    def set_c_layout(self, b: int, s: int, n: int, g: int, d: int) -> int:
        """C's axes, as for `set_a_layout`."""
        return self._set_layout("c", b, s, n, g, d)

    def set_batch_num(self, batch: int) -> int:
        """The products in one IterateBatch."""
        return self._set(batch_num=int(batch))

    def set_batch_info_for_normal(self, batch_a: int, batch_b: int, m: int, n: int, k: int) -> int:
        """A batch in layout NORMAL: its counts of matrices, and one product's sizes in elements."""
        most = int(max(batch_a, batch_b))
        self.set_a_layout(batch_a, m, 1, 1, k)
        self.set_b_layout(batch_b, n, 1, 1, k)
        self.set_c_layout(most, m, 1, 1, n)
        return self._set(shape=_sizes(m, n, k), batch_num=most, batch_in_l1=False)

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fill `tiling` and return 0; or log why there is none and return -1."""
        try:
            fill_tiling(self._request, tiling)
        except SimError as error:
            self.refusal = error
            _LOG.warning("get_tiling failed: %s", error)
            return -1
        for setting in self._request.ignored_settings(tiling):
            _LOG.warning("get_tiling: %s, as the vendor's tiler does", setting)
        self._last, self.refusal = tiling, None
        return 0

    def get_base_m(self) -> int:
        """In elements: of the last tiling, or else as fixed."""
        return self._last.base_m or self._request.base[0]

    def get_base_n(self) -> int:
        """In elements: of the last tiling, or else as fixed."""
        return self._last.base_n or self._request.base[1]

    def get_base_k(self) -> int:
        """In elements: of the last tiling, or else as fixed."""
        return self._last.base_k or self._request.base[2]


class BatchTiler(HostTiler):
    def get_core_num(self) -> tuple[int, int, int, int, int] | None:
        """Cores in all, along M and N, and along the batches of A and B. A call's batch stays on one core."""
        return (1, 1, 1, 1, 1) if self._last.used_core_num else None


class MultiCoreTiler(HostTiler):
    def set_dim(self, dim: int) -> int:
        """The cores to cut the product over, 1 until it is set: vector cores in MIX mode, else cube cores."""
        return self._set(cores=int(dim))

    def enable_multi_core_split_k(self, flag: bool) -> None:
        """Whether K may be cut too."""
        self._set(split_k=bool(flag))

    set_split_k = enable_multi_core_split_k

    def set_single_shape(self, single_m_in: int = OPEN, single_n_in: int = OPEN, single_k_in: int = OPEN) -> int:
        """Fix a core's share, in elements. A side left at -1 is not cut, and `used_core_num` is that of `set_dim`."""
        given = _sizes(single_m_in, single_n_in, single_k_in)
        return self._set(single=tuple(new if new > 0 else old for new, old in zip(given, self._request.single)))

    def set_single_range(
        self,
        max_m: int = OPEN,
        max_n: int = OPEN,
        max_k: int = OPEN,
        min_m: int = OPEN,
        min_n: int = OPEN,
        min_k: int = OPEN,
    ) -> int:
        """Limits on a core's share, in elements; -1 is none. As on the chip, they do not bind."""
        return self._set(single_limits=SizeRange(_sizes(max_m, max_n, max_k), _sizes(min_m, min_n, min_k)))

    def set_align_split(self, align_m: int, align_n: int, align_k: int) -> int:
        """What a core's share should be a multiple of, in elements; -1 is any. As on the chip, it does not bind."""
        return self._set(alignment=_sizes(align_m, align_n, align_k))

    def get_single_shape(self) -> Sizes | None:
        """A core's M, N and K in the last tiling, in elements."""
        last = self._last
        return (last.single_core_m, last.single_core_n, last.single_core_k) if last.used_core_num else None

    def get_core_num(self) -> Sizes | None:
        """Cores in all, along M and along N."""
        if (single := self.get_single_shape()) is None:
            return None
        m, n, _ = map(ceil_div, self._request.whole, single)
        return self._last.used_core_num, m, n
