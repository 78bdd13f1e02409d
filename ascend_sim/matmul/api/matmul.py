"""The Matmul object, with the vendor's calls. Its setters record no instruction."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace

from ascend_sim.hardware.catalog import families_where
from ascend_sim.hardware.dtypes import FLOAT32, HF32
from ascend_sim.hardware.units import CoreKind, Space
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import active
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor, Tensor, TPosition
from ascend_sim.matmul.api.batch_call import BatchPlanner
from ascend_sim.matmul.api.c_writer import CRegion, CWriter, packed
from ascend_sim.matmul.api.callbacks import MatmulCallBackFunc
from ascend_sim.matmul.api.client import CubeClient
from ascend_sim.matmul.api.config import MatmulApiStaticTiling, MatmulConfig, MatmulType, OperandTypes
from ascend_sim.matmul.api.dual_master import DualMaster
from ascend_sim.matmul.api.enums import CubeFormat
from ascend_sim.matmul.api.iterate import TileIterator
from ascend_sim.matmul.api.restrictions import check_declaration, check_dtype
from ascend_sim.matmul.api.settings import MATRICES, InputName, InputTensor, MatmulSettings, OrgShape
from ascend_sim.matmul.cube_tiling import TCubeTiling

WORD_MASK = 2**64 - 1


class MatmulObject:
    """C = A x B + bias on a cube core. Make it while a kernel's block is being recorded."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: int = 0,
        callbacks: MatmulCallBackFunc | None = None,
    ) -> None:
        config = matmul_config.cfg if isinstance(matmul_config, MatmulApiStaticTiling) else matmul_config
        config, core = config or MatmulConfig(), active()
        if core.core.kind is CoreKind.CUBE:  # it has no vector cores to share with
            a, b = replace(a, ib_share=False), replace(b, ib_share=False)
        self._scalar_a = a.format == CubeFormat.SCALAR
        if self._scalar_a:  # a row that is never loaded into L1
            a = replace(a, position=TPosition.TSCM, format=CubeFormat.VECTOR)
        types = OperandTypes(a, b, c, bias or MatmulType(TPosition.GM, CubeFormat.ND, c.dtype))
        self._settings = MatmulSettings(core.chip, types, config, matmul_policy or 0, callbacks or MatmulCallBackFunc())
        self._dual = DualMaster.of_this_block() if config.enable_mix_dual_master else None
        self._sub_block_idx = 0
        if not (self._dual and self._dual.on_vector):
            self._client = CubeClient(a.ib_share + b.ib_share)
            check_declaration(self._settings, self._client.mix)
        self._product: TileIterator | None = None
        self._restart = True
        """The next Iterate starts a new product."""
        self._receive_tile: Callable[[], None] | None = None
        self._batches_left: list[tuple[Tensor, list[CRegion]]] = []
        """What each batch of the last IterateNBatch leaves in the workspace."""
        self._settings.hf32 = "even" if a.dtype is HF32 else None
        if isinstance(matmul_config, MatmulApiStaticTiling):
            self._settings.static_tiling = matmul_config
            self.init(matmul_config)

    def init(self, tiling: TCubeTiling) -> None:
        """Take a copy of `tiling`, and its shapes. What a static tiling fixes stays."""
        static = self._settings.static_tiling
        self._settings.tiling = own = static.over(tiling) if static else copy(tiling)
        self._settings.shape = int(own.single_core_m), int(own.single_core_n), int(own.single_core_k)
        self.set_org_shape(own.m, own.n, own.k_a, own.k_b)

    def set_sub_block_idx(self, sub_block_idx: int) -> None:
        """Which vector core this object serves. It changes no run."""
        self._sub_block_idx = int(sub_block_idx)

    def get_sub_block_idx(self) -> int:
        """That of `set_sub_block_idx`."""
        return self._sub_block_idx

    def _give(self, name: InputName, tensor: Tensor | float, space: Space | None, transposed: bool = False) -> None:
        if not isinstance(tensor, Tensor):
            message = f"{name} must be a tensor, not {type(tensor).__name__}; only an A of format SCALAR is a number"
            fault("unsupported", message)
        if tensor.space is not space:
            message = f"{name} is declared in {str(space).upper()}, and this tensor is in {tensor.space.upper()}"
            fault("no_path", message)
        self._settings.inputs[name] = InputTensor(tensor.shifted(0), bool(transposed))
        self._restart |= name not in ("bias", "quant vector")

    def _give_matrix(self, side: int, tensor: Tensor | float, transpose: bool) -> None:
        name, kind = MATRICES[side], self._settings.types[side]
        if transpose and not kind.is_trans:
            message = f"{name} is transposed here, and its MatmulType does not allow that"
            message += "; declare it with is_trans=True"
            if kind.dtype.bits != 16 or kind.space is not Space.GM or active().core.kind is not CoreKind.CUBE:
                fault("undeclared_transpose", message)
            # The vendor's docs forbid it, but only its MIX client checks, and only other types are padded by it.
            report("undeclared_transpose", message, "warning")
        self._give(name, tensor, kind.space, transpose)
        check_dtype(name, kind, self._settings.inputs[name].tensor)

    def set_tensor_a(self, tensor: Tensor | float, transpose: bool = False) -> None:
        """Start a new product with this A: M x K elements, or transposed K x M. In format SCALAR, a row's one value."""
        if self._scalar_a:
            if isinstance(tensor, Tensor):
                fault("unsupported", "A is declared SCALAR; give a number, or declare it VECTOR")
            self._settings.scalar_a, tensor = float(tensor), LocalTensor(self._settings.types.a.dtype, Space.L1)
        self._give_matrix(0, tensor, transpose)

    def set_tensor_b(self, tensor: Tensor, transpose: bool = False) -> None:
        """Start a new product with this B: K x N elements, or transposed N x K."""
        self._give_matrix(1, tensor, transpose)

    def set_tensor_scale_a(self, tensor: Tensor, transpose: bool = False) -> None:
        """A's MX scales, shaped (M, P, 2) with P = ceil(K / 64), or transposed (P, M, 2)."""
        self._give("A scales", tensor, self._settings.types.a.scale_space, transpose)

    def set_tensor_scale_b(self, tensor: Tensor, transpose: bool = True) -> None:
        """B's MX scales, shaped (P, N, 2), or transposed (N, P, 2)."""
        self._give("B scales", tensor, self._settings.types.b.scale_space, transpose)

    def set_bias(self, tensor: Tensor) -> None:
        """N elements to add to every row, from the next product on."""
        self._give("bias", tensor, self._settings.types.bias.space)

    def disable_bias(self) -> None:
        """Add no bias, from the next product on."""
        self._settings.inputs.pop("bias", None)

    def set_quant_scalar(self, quant_scalar: int) -> None:
        """One 64-bit quant word for all columns."""
        self._settings.quant_word = int(quant_scalar) & WORD_MASK
        self._settings.inputs.pop("quant vector", None)

    def set_quant_vector(self, quant_vector: Tensor) -> None:
        """N 64-bit quant words in GM, one for each column."""
        if isinstance(quant_vector, LocalTensor):
            fault("unsupported", "quantisation parameters in L1 are not modelled; give set_quant_vector a GM tensor")
        self._give("quant vector", quant_vector, Space.GM)
        self._settings.quant_word = None

    def set_anti_quant(self, offset: Tensor | float, scale: Tensor | float) -> None:
        """Refused."""
        fault("unsupported", "an int8 B that Matmul itself dequantises is not modelled; cast B to float16 first")

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        """This core's M, N and K in elements; -1 keeps one."""
        m, n, k = (old if new == -1 else int(new) for old, new in zip(self._settings.shape, (tail_m, tail_n, tail_k)))
        self._settings.shape, self._restart = (m, n, k), True

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        """This core's M, N and K in elements."""
        self.set_tail(single_m, single_n, single_k)

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        """The whole matrices in GM, in elements. `org_kc` is C's row length if that is not `org_n`."""
        self._settings.org_shape = OrgShape(*map(int, (org_m, org_n, org_ka, org_kb or org_ka, org_kc or 0)))
        self._restart = True

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        """Round float32 inputs to hf32: ties to even under `trans_mode` 0, and away from zero under 1."""
        if enable_hf32 and HF32.name not in (chip := self._settings.chip).macs_per_cycle:
            where = families_where(lambda other: HF32.name in other.macs_per_cycle)
            fault("unsupported", f"{chip.soc} has no hf32; {where}")
        if enable_hf32 and trans_mode not in (0, 1):
            fault("unsupported", f"trans_mode = {trans_mode}; use 0 (ties to even) or 1 (ties away)")
        rounds = enable_hf32 and self._settings.types.a.dtype in (FLOAT32, HF32)
        self._settings.hf32 = None if not rounds else "away" if trans_mode else "even"

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        """The counts of matrices for the form of `iterate_batch` that takes none."""
        self._settings.batch_counts = int(batch_a), int(batch_b)

    def set_workspace(self, addr: Tensor, size: int | None = None) -> None:
        """Where an asynchronous Iterate, or IterateNBatch, leaves its results. `size` is in elements."""
        self._settings.workspace = addr.shifted(0)
        if size:
            self._settings.workspace.size_bytes = addr.dtype.bytes_of(size)

    def set_local_workspace(self, tmp_buffer: LocalTensor) -> None:
        """The UB that C and the bias pass through on a chip with no Fixpipe: `tiling.trans_length` bytes."""
        if not isinstance(tmp_buffer, LocalTensor) or tmp_buffer.space is not Space.UB:
            fault("no_path", "set_local_workspace takes a tensor in UB, of tiling.trans_length bytes or more")
        self._settings.local_workspace = tmp_buffer

    def next_tile(self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: Tensor | None = None) -> bool:
        """Iterate: compute the next tile in L0C, or in the caller's `local_c_matrix`. Return whether there was one."""
        if self._settings.config.enable_mix_dual_master:
            fault("unsupported", "enable_mix_dual_master has only iterate_all")
        settings, client = self._settings, self._client
        if (settings.types.c.space is Space.L0C) != (local_c_matrix is not None):
            fault("unsupported", "C at CO1 and local_c_matrix go together; give both or neither")
        if local_c_matrix and local_c_matrix.space is not Space.L0C:
            fault("unsupported", "local_c_matrix must be a tensor at CO1")
        if client.same_product and not settings.chip.has_l0c_to_ub:
            fault("unsupported", f"with IBShare on both A and B, {settings.chip.soc} has only iterate_all")
        if settings.template == "nbuffer33":
            fault("unsupported", "NBuffer33 has only iterate_all")
        if not sync:
            if en_partial_sum or client.paired:
                fault("unsupported", "a partial sum, or IBShare, needs sync=True")
            client.require_mix("iterate")
            if settings.workspace is None and settings.chip.has_l0c_to_ub:
                return self._current_product().promise_tile()
        self._restart = not self._current_product().advance(bool(en_partial_sum), sync, local_c_matrix)
        return not self._restart

    def _current_product(self) -> TileIterator:
        if self._restart or self._product is None:
            self._product, self._restart = TileIterator(self._settings, self._client), False
        return self._product

    def _request_tile(
        self, tensor: Tensor, en_atomic: int, sequential: bool, twin: Tensor | None = None
    ) -> Callable[[], None]:
        if self._product and self._product.on_demand:
            self._product.advance(False, True, None)
        if not (self._product and self._product.in_l0c):
            fault("uninitialized", "L0C holds no tile to get; call iterate first, once for each get_tensor_c")
        return self._product.request_tile(self._product.in_l0c, tensor, en_atomic, sequential, twin)

    def get_tensor_c(
        self,
        tensor: Tensor | int | None = None,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: Tensor | None = None,
    ) -> Tensor | None:
        """Write the tile to its place in `tensor`, or packed at its start. With no tensor, return where it lies.

        `optional_tensor`, at VECIN, gets a packed copy of what `tensor` in GM has been given.
        """
        target = tensor if isinstance(tensor, Tensor) else None
        if optional_tensor and not (target and target.space is Space.GM and optional_tensor.space is Space.UB):
            fault("unsupported", "get_tensor_c to two tensors takes one in GM, and then one at VECIN")
        if self._product and self._product.in_workspace:
            if optional_tensor:
                fault("unsupported", "after iterate(sync=False), get a tile into one tensor")
            return self._product.take_from_workspace(target, en_sequential_write)
        if target is None:
            fault("unsupported", "get_tensor_c returns a tensor only after iterate(sync=False); give it one to fill")
        self._request_tile(target, en_atomic, en_sequential_write, optional_tensor)()
        return None

    def async_get_tensor_c(self, c: LocalTensor) -> None:
        """Ask for the tile, packed. It is in `c` after `wait_get_tensor_c`."""
        self._client.require_mix("async_get_tensor_c")
        if self._product and self._product.in_workspace:
            self._product.take_from_workspace(c, True)
            self._receive_tile = lambda: None
        else:
            self._receive_tile = self._request_tile(c, 0, True)

    def wait_get_tensor_c(self) -> None:
        """Wait for the tile of `async_get_tensor_c`."""
        if self._receive_tile is None:
            fault("deadlock", "wait_get_tensor_c waits forever; call async_get_tensor_c first")
        self._receive_tile()
        self._receive_tile = None

    def _check_sync(self, call: str, tensor: Tensor, sync: bool) -> None:
        if not sync:
            self._client.require_mix(call)
            if tensor.space is not Space.GM:
                fault("unsupported", f"an asynchronous {call} writes only to GM; use sync=True")

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = None,
        wait_iterate_all: bool | None = None,
        fake_msg: bool | None = None,
    ) -> None:
        """Compute and write every tile. `en_atomic` 1 adds, 2 takes the maximum and 3 the minimum.

        `fake_msg` computes nothing, and only keeps IBShare's two vector cores in step.
        """
        if self._settings.config.is_partial_output:
            fault("unsupported", "is_partial_output has no iterate_all; use iterate and get_tensor_c")
        if self._dual:
            with self._dual.product(tensor, sync, bool(wait_iterate_all)) as multiplies:
                if multiplies and not fake_msg:
                    product = TileIterator(self._settings, self._client)
                    product.write_all(tensor, en_atomic, bool(en_sequential_write), sync=True, awaited=False)
            return
        self._check_sync("iterate_all", tensor, sync)
        if not fake_msg:
            self._product, product = None, TileIterator(self._settings, self._client)
            product.write_all(tensor, en_atomic, bool(en_sequential_write), sync, bool(wait_iterate_all))
            return
        self._client.send(lambda: None, sync or bool(wait_iterate_all))
        if sync:
            self._client.await_reply()
        elif wait_iterate_all:
            self._client.replies_due += 1

    def wait_iterate_all(self) -> None:
        """Wait for `iterate_all(sync=False, wait_iterate_all=True)`."""
        if self._dual:
            self._dual.await_product()
        else:
            self._client.await_due_reply("wait_iterate_all")

    def _batch_planner(self, batch_a: int, batch_b: int, stride_a: int, stride_b: int) -> BatchPlanner:
        return BatchPlanner(self._settings, self._client, (int(batch_a), int(batch_b)), (int(stride_a), int(stride_b)))

    def iterate_batch(
        self,
        tensor: Tensor,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool = False,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        en_partial_sum: bool = False,
        en_atomic: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool | None = None,
    ) -> None:
        """Multiply `batch_a` matrices of A by `batch_b` of B. Strides are in elements, and 0 is the layout's own."""
        self._check_sync("iterate_batch", tensor, sync)
        planner = self._batch_planner(batch_a, batch_b, matrix_stride_a, matrix_stride_b)
        writer, work, regions = planner.plan(tensor, en_sequential_write, en_partial_sum, en_atomic)
        writer.run(work, regions, sync, bool(wait_iterate_batch))

    def iterate_preset_batch(
        self,
        tensor: Tensor,
        en_partial_sum: bool,
        en_atomic: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
    ) -> None:
        """The vendor's cube-only IterateBatch, with the counts of `set_batch_num`. Strides are in elements."""
        if not all(counts := self._settings.batch_counts):
            fault("unsupported", "this form of iterate_batch has no counts; call set_batch_num first")
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        MatmulObject.iterate_batch(
            self, tensor, *counts, en_sequential_write, *strides, en_partial_sum, en_atomic, sync
        )

    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
    ) -> None:
        """`batch_loop` successive batches from one message, into the workspace. Strides are in elements."""
        if self._settings.workspace is None or batch_loop < 1:
            fault("unsupported", "iterate_n_batch needs a batch_loop of 1 or more, and set_workspace for its results")
        if not sync:
            self._client.require_mix("iterate_n_batch")
        workspace = self._settings.workspace.reinterpret_cast(self._settings.types.c.dtype)
        planner = self._batch_planner(batch_a, batch_b, matrix_stride_a, matrix_stride_b)
        calls = [planner.plan(workspace, en_sequential_write, call=call) for call in range(batch_loop)]
        self._batches_left = [(workspace, regions) for _, _, regions in calls]

        def work() -> None:
            for _, each, _ in calls:
                each()

        writer, _, _ = calls[0]
        writer.run(work, [], sync, awaited=True)  # get_batch_tensor_c does the waiting if the caller does not

    def wait_iterate_batch(self) -> None:
        """Wait for a batch that was asked for with `sync=False` and `wait_iterate_batch=True`."""
        self._client.await_due_reply("wait_iterate_batch")

    def get_batch_tensor_c(
        self,
        tensor: Tensor | int | None = None,
        batch_a: int = 0,
        batch_b: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
    ) -> Tensor | None:
        """The next batch of `iterate_n_batch`, as that call counted it: copied into `tensor`, or where it lies."""
        if not self._batches_left:
            fault("deadlock", "get_batch_tensor_c waits forever: no batch of iterate_n_batch is left")
        if self._client.replies_due:
            self.wait_iterate_batch()
        workspace, regions = self._batches_left.pop(0)
        if not isinstance(tensor, Tensor):
            return GlobalTensor(workspace.address + regions[0].offset_bytes, workspace.dtype)
        targets = packed(self._settings, regions)
        pieces = [(workspace.shifted(each.offset_bytes), each.layout, target) for each, target in zip(regions, targets)]
        CWriter(self._settings, self._client, tensor).fetch(pieces)
        return None

    def end(self) -> None:
        """Drop the product under way. In MIX mode this is a message."""
        self._product = None
        if not self._dual and self._client.mix and not self._client.paired:
            self._client.send(lambda: None, reply=False)

    def get_offset_c(self) -> None:
        """Refused."""
        fault("unsupported", "get_offset_c is reserved by the vendor; work out a tile's place from its count")

    def set_self_define_data(self, data_ptr: int) -> None:
        """A number or an address for the callbacks' last argument, from the next product on."""
        self._settings.user_values = self._settings.user_values[0], data_ptr

    def set_user_def_info(self, tiling_ptr: int) -> None:
        """A number or an address for the callbacks' last argument but one, from the next product on."""
        self._settings.user_values = tiling_ptr, self._settings.user_values[1]

    def set_sparse_index(self, index_global: Tensor) -> None:
        """Where a sparse B's values lie among each four: N x K/8 bytes in GM, NZ with fractals 8 bytes wide."""
        self._give("sparse index", index_global, Space.GM)
