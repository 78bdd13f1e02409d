"""A Matmul object's declaration and setters. None of them records an instruction."""

from copy import copy
from typing import Literal, NamedTuple

from ascend_sim.asc.adv.config import MatmulConfig
from ascend_sim.asc.adv.enums import CubeFormat, LayoutMode
from ascend_sim.asc.adv.link import Link
from ascend_sim.asc.adv.restrictions import check_declaration, enforce
from ascend_sim.asc.adv.tiling import MatmulApiStaticTiling
from ascend_sim.asc.adv.types import MatmulType
from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.dtypes import FLOAT32, HF32
from ascend_sim.hardware.units import Space
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.tensors import LocalTensor, Tensor, TPosition
from ascend_sim.matmul.cube_tiling import TCubeTiling

WORD_MASK = 2**64 - 1


class Given(NamedTuple):
    tensor: Tensor
    transposed: bool = False


class Pitches(NamedTuple):
    """The shape of the whole matrices in global memory. `kc` is C's row length if that is not `n`."""

    m: int
    n: int
    ka: int
    kb: int
    kc: int = 0


class MatmulSettings:
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: int = 0,
    ) -> None:
        self._kinds = {"A": a, "B": b, "C": c, "bias": bias or MatmulType(TPosition.GM, CubeFormat.ND, c.dtype)}
        self._static = isinstance(matmul_config, MatmulApiStaticTiling)
        config = matmul_config.cfg if isinstance(matmul_config, MatmulApiStaticTiling) else matmul_config
        self._config, self._policy = config or MatmulConfig(), matmul_policy or 0
        self._link = Link(a.ib_share + b.ib_share)
        self._chip = self._link.client.chip
        check_declaration(self._kinds, self._config, self._policy, self._link.mix)
        self._batched = a.layout != LayoutMode.NONE
        self._given: dict[str, Given] = {}
        self._staged: dict[str, object] = {}
        """What was last copied out of UB for each operand."""
        self._word: int | None = None
        self._hf32: Literal["even", "away"] | None = "even" if a.dtype is HF32 else None
        self._batch_counts = (0, 0)
        self._replies_due = 0
        self._workspace: Tensor | None = None
        self._local_workspace: LocalTensor | None = None
        self._tiling = TCubeTiling()
        self._shape, self._pitches = (0, 0, 0), Pitches(0, 0, 0, 0)
        self._changed = True
        """The next Iterate starts a new product."""
        if isinstance(matmul_config, MatmulApiStaticTiling):
            self.init(matmul_config)

    def init(self, tiling: TCubeTiling) -> None:
        self._tiling = copy(tiling)
        self._shape = int(tiling.single_core_m), int(tiling.single_core_n), int(tiling.single_core_k)
        self.set_org_shape(tiling.m, tiling.n, tiling.k_a, tiling.k_b)

    def _give(self, name: str, tensor: Tensor, space: Space | None, transposed: bool = False) -> None:
        if not isinstance(tensor, Tensor):
            fault(
                "unsupported", f"{name} must be a tensor, not {type(tensor).__name__}; a scalar operand is not modelled"
            )
        if tensor.space is not space:
            fault(
                "no_path", f"{name} is declared in {str(space).upper()}, and this tensor is in {tensor.space.upper()}"
            )
        self._given[name] = Given(tensor.shifted(0), bool(transposed))
        self._staged.pop(name, None)
        self._changed |= name not in ("bias", "quant vector")

    def _set_input(self, name: str, tensor: Tensor, transpose: bool) -> None:
        kind = self._kinds[name]
        if transpose and not kind.is_trans:
            message = (
                f"{name} is transposed here, and its MatmulType does not allow that; declare it with is_trans=True"
            )
            fault("undeclared_transpose", message)
        self._give(name, tensor, kind.space, transpose)
        # Packed and 8-bit float data arrive as bytes.
        if tensor.dtype is not kind.dtype and kind.dtype is not HF32 and max(tensor.dtype.bits, kind.dtype.bits) > 8:
            fault("dtype_mismatch", f"{name} is declared {kind.dtype}, and this tensor is {tensor.dtype}")

    def set_tensor_a(self, tensor: Tensor, transpose: bool = False) -> None:
        self._set_input("A", tensor, transpose)

    def set_tensor_b(self, tensor: Tensor, transpose: bool = False) -> None:
        self._set_input("B", tensor, transpose)

    def set_tensor_scale_a(self, tensor: Tensor, transpose: bool = False) -> None:
        """MX scales, shaped (M, P, 2) with P = ceil(K / 64), or transposed (P, M, 2)."""
        self._give("A scales", tensor, Space.GM, transpose)

    def set_tensor_scale_b(self, tensor: Tensor, transpose: bool = True) -> None:
        """Shaped (P, N, 2), or transposed (N, P, 2)."""
        self._give("B scales", tensor, Space.GM, transpose)

    def set_bias(self, tensor: Tensor) -> None:
        self._give("bias", tensor, self._kinds["bias"].space)

    def disable_bias(self) -> None:
        self._given.pop("bias", None)

    def set_quant_scalar(self, quant_scalar: int) -> None:
        self._word = int(quant_scalar) & WORD_MASK
        self._given.pop("quant vector", None)

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        self._give("quant vector", quant_vector, Space.GM)
        self._word = None

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        m, n, k = (old if new == -1 else int(new) for old, new in zip(self._shape, (tail_m, tail_n, tail_k)))
        self._shape, self._changed = (m, n, k), True

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        self.set_tail(single_m, single_n, single_k)

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        self._pitches = Pitches(*map(int, (org_m, org_n, org_ka, org_kb or org_ka, org_kc or 0)))
        self._changed = True

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        if enable_hf32:
            lacks = HF32.name not in self._chip.macs_per_cycle
            where = families_where(lambda chip: HF32.name in chip.macs_per_cycle) if lacks else ""
            enforce(
                (lacks, f"{self._chip.soc} has no hf32; {where}"),
                (trans_mode not in (0, 1), f"trans_mode = {trans_mode}; use 0 (ties to even) or 1 (ties away)"),
            )
        rounds = enable_hf32 and self._kinds["A"].dtype in (FLOAT32, HF32)
        self._hf32 = None if not rounds else "away" if trans_mode else "even"

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        self._batch_counts = int(batch_a), int(batch_b)

    def set_workspace(self, addr: Tensor, size: int | None = None) -> None:
        """Where an asynchronous Iterate, or IterateNBatch, leaves its results. `size` is in elements."""
        self._workspace = addr.shifted(0)
        if size:
            self._workspace.size_bytes = addr.dtype.bytes_of(size)

    def set_local_workspace(self, tmp_buffer: LocalTensor) -> None:
        if not isinstance(tmp_buffer, LocalTensor) or tmp_buffer.space is not Space.UB:
            fault("no_path", "set_local_workspace takes a tensor in UB, of tiling.trans_length bytes or more")
        self._local_workspace = tmp_buffer

    def set_self_define_data(self, data_ptr: object) -> None:
        fault("unsupported", "set_self_define_data feeds Matmul's copy callbacks, which are not modelled")

    def set_user_def_info(self, tiling_ptr: object) -> None:
        fault("unsupported", "set_user_def_info feeds Matmul's copy callbacks, which are not modelled")

    def set_sparse_index(self, index_global: object) -> None:
        fault("unsupported", "set_sparse_index: sparse Matmul is not modelled; give B dense")
