"""`asc.adv.Matmul`: the tile calls, with IterateBatch beside them."""

from typing import Any

from msgspec.structs import replace

from ascend_sim.asc.adv.enums import BatchMode, LayoutMode
from ascend_sim.asc.adv.iterate import MatmulIterate
from ascend_sim.asc.adv.link import Work
from ascend_sim.asc.adv.outlet import Outlet, Patch
from ascend_sim.asc.adv.restrictions import INTERLEAVED, as_finding, enforce
from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Space
from ascend_sim.lang.queues import TPipe
from ascend_sim.lang.recorder import fault
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul import batch, budget
from ascend_sim.matmul.batch import Axes, Batch, BatchLayout, Round, Stack
from ascend_sim.matmul.cube_tiling import TCubeTiling
from ascend_sim.matmul.engine import Engine
from ascend_sim.matmul.feeder import MAX_PITCH
from ascend_sim.matmul.problem import Layout, Problem

_LAYOUT_NAMES: dict[int, BatchLayout] = {LayoutMode.BSNGD: "BSNGD", LayoutMode.SBNGD: "SBNGD"}


class Matmul(MatmulIterate):
    _results: list[tuple[Tensor, list[Patch]]]
    """What each call of the last IterateNBatch leaves in the workspace."""

    def iterate_batch(self, tensor: Tensor, *arguments: Any, **keywords: Any) -> None:
        """In MIX mode the counts are arguments. The cube-only form takes them from `set_batch_num`."""
        counted = "batch_a" in keywords or not (
            ("en_partial_sum" in keywords and not arguments) or (arguments and self._is_partial_sum(arguments[0]))
        )
        (self._counted_batch if counted else self._preset_batch)(tensor, *arguments, **keywords)

    def _is_partial_sum(self, argument: object) -> bool:
        return argument == 0 or argument is True or (argument == 1 and all(self._batch_counts) and not self._link.mix)

    def _preset_batch(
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
        enforce((not all(self._batch_counts), "this form of iterate_batch has no counts; call set_batch_num first"))
        strides = matrix_stride_a, matrix_stride_b, matrix_stride_c
        self._counted_batch(tensor, *self._batch_counts, en_sequential_write, *strides, en_partial_sum, en_atomic, sync)

    def _counted_batch(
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
        if not sync:
            self._check_asynchronous("iterate_batch")
            enforce((tensor.space is not Space.GM, "an asynchronous iterate_batch writes only to GM; use sync=True"))
        counts, strides = (int(batch_a), int(batch_b)), (int(matrix_stride_a), int(matrix_stride_b))
        outlet, work, patches = self._call(tensor, counts, strides, en_sequential_write, en_partial_sum, en_atomic)
        self._finish(outlet, work, patches, sync, bool(wait_iterate_batch))

    def wait_iterate_batch(self) -> None:
        self._wait("wait_iterate_batch", "wait_iterate_batch")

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
        """`batch_loop` successive batches from one message, into the workspace."""
        if self._workspace is None or batch_loop < 1:
            fault("unsupported", "iterate_n_batch needs a batch_loop of 1 or more, and set_workspace for its results")
        if not sync:
            self._check_asynchronous("iterate_n_batch")
        workspace = self._workspace.reinterpret_cast(self._kinds["C"].dtype)
        counts, strides = (int(batch_a), int(batch_b)), (int(matrix_stride_a), int(matrix_stride_b))
        calls = [self._call(workspace, counts, strides, en_sequential_write, False, 0, i) for i in range(batch_loop)]
        self._results = [(workspace, patches) for _, _, patches in calls]

        def work() -> None:
            for _, each, _ in calls:
                each()

        # get_batch_tensor_c does the waiting if the caller does not.
        self._finish(calls[0][0], work, [], sync, awaited=True)

    def get_batch_tensor_c(self, *arguments: Any, **keywords: Any) -> Tensor | None:
        """The next batch of IterateNBatch: copied into a tensor in UB if one comes first, else where it lies."""
        if not getattr(self, "_results", None):
            fault("deadlock", "get_batch_tensor_c waits forever: no batch of iterate_n_batch is left")
        if self._replies_due:
            self.wait_iterate_batch()
        workspace, patches = self._results.pop(0)
        start, tensor = patches[0].offset_bytes, arguments[0] if arguments else keywords.get("tensor")
        if not isinstance(tensor, Tensor):
            return GlobalTensor(workspace.address + start, workspace.dtype)
        targets = self._packed([(patch.m, patch.n) for patch in patches])
        pieces = [(workspace.shifted(each.offset_bytes), each.layout, target) for each, target in zip(patches, targets)]
        self._outlet(tensor, 0).fetch(pieces)
        return None

    def get_offset_c(self) -> None:
        fault("unsupported", "get_offset_c is reserved by the vendor; work out a tile's place from its count")

    def _axes(self, name: str) -> Axes | None:
        if self._kinds[name].layout == LayoutMode.NORMAL:
            return None
        axes = self._tiling.axes(name.lower())
        message = f"the tiling has no axes for {name}; call set_{name.lower()}_layout on the host"
        enforce((min(axes) < 1, message), code="illegal_tiling")
        return axes

    def _place(self, name: str, layout: Layout, size: tuple[int, int], first: int) -> tuple[Layout, int, int]:
        """An operand's layout in its batch, and the elements to matrix `first` and from each matrix to the next."""
        axes, mode = self._axes(name), _LAYOUT_NAMES.get(self._kinds[name].layout)
        if not axes or not mode:
            return layout, first * layout.elements(*size), layout.elements(*size)
        if name == "C":
            axes = axes._replace(d=self._c_layout(1, axes.d).pitch)
        return replace(layout, pitch=axes.pitch(mode)), axes.start(mode, first), axes.d

    def _stack(self, side: int, layout: Layout, count: int, stride: int, call: int) -> Stack:
        name, size = "AB"[side], (self._shape[side], self._shape[2])
        layout, start, natural = self._place(name, layout, size, call * count)
        stride, start = (stride, call * count * stride) if stride else (natural, start)
        axes, dtype = self._axes(name), layout.dtype
        if axes and self._kinds[name].layout == LayoutMode.BSNGD and axes.n * axes.g % count:
            message = f"a BSNGD call stays within one row of matrices, so {count} must divide N x G = {axes.n * axes.g}"
            fault("unsupported", f"batch_{name.lower()}: {message}")
        if not layout.group and layout.pitch > MAX_PITCH and "long_pitch" not in self._chip.features:
            message = f"rows of {name} are {layout.pitch:,} elements apart, and a copy reaches {MAX_PITCH:,}"
            enforce((not self._config.intrinsics_check, f"{message}; use NORMAL, or intrinsics_limit=True"))
        span = dtype.bytes_of(start + (count - 1) * stride) + layout.view(GlobalTensor(), *size).span_bytes
        return Stack(layout, self._through_workspace(name, span) + dtype.bytes_of(start), dtype.bytes_of(stride), *size)

    def _rounds(self, engine: Engine, counts: tuple[int, int], sizes: list[int], bias_bytes: int) -> list[Round]:
        if not engine.area:
            return []
        mode, room, total = BatchMode(self._config.batch_mode), engine.area.size_bytes, max(counts)
        if mode == BatchMode.BATCH_LARGE_THAN_L1:
            needed, way_out = sum(sizes) + bias_bytes, "SINGLE_LARGE_THAN_L1"
        else:
            needed = counts[0] * sizes[0] + counts[1] * sizes[1] + total * bias_bytes
            way_out = "fewer matrices a call, a larger batch_num, or with layout NORMAL BATCH_LARGE_THAN_L1"
        if needed > room:
            fault(
                "overflow", f"BATCH_L1: under {mode.name} this call needs {needed:,} B of {room:,} in L1; use {way_out}"
            )
        if mode == BatchMode.BATCH_LARGE_THAN_L1:
            return batch.several_rounds(counts, (sizes[0], sizes[1]), bias_bytes, room)
        return batch.one_round(total, self._tiling.batch_num or total)

    def _engine_for(self, now: Problem, total: int) -> tuple[Engine, list[int], int]:
        """The engine, and what one matrix of A and of B, and one row of bias, take in L1."""
        sizes = [0 if each.placed else each.l1_bytes(outer, now.k) for each, outer in ((now.a, now.m), (now.b, now.n))]
        bias_bytes = batch.bias_row_bytes(now, self._chip)
        area = max(total, int(self._tiling.batch_num)) * (sum(sizes) + bias_bytes) or BLOCK_BYTES
        engine = self._prepare(now, 0 if self._config.batch_mode == BatchMode.SINGLE_LARGE_THAN_L1 else area)
        return engine, sizes, bias_bytes

    def _call(
        self,
        tensor: Tensor,
        counts: tuple[int, int],
        strides: tuple[int, int],
        sequential: bool,
        partial_sum: bool,
        en_atomic: int,
        call: int = 0,
    ) -> tuple[Outlet, Work, list[Patch]]:
        """One IterateBatch, the `call`-th after the tensors' starts."""
        enforce((not self._batched, "iterate_batch needs a layout in the MatmulType of A, B and C; use NORMAL"))
        now, (a_axes, b_axes, c_axes) = self._problem(), map(self._axes, "ABC")
        with as_finding():
            pairs = batch.pairs(*counts, (a_axes, b_axes) if a_axes and b_axes else None)
        summed = max(a_axes.g, b_axes.g) if a_axes and b_axes and c_axes and c_axes.g == 1 else 1
        enforce(
            (now.quant, "IterateBatch has no quantised output; leave out set_quant_scalar and set_quant_vector"),
            (now.block_scaled, "IterateBatch of MX types is not modelled; call iterate_all for each product"),
            (sequential and self._kinds["C"].layout in INTERLEAVED, "BSNGD and SBNGD have no sequential write"),
            (summed > 1 and (tensor.space is not Space.GM or en_atomic > 1), "the sum over G is an atomic add, in GM"),
        )
        engine, sizes, bias_bytes = self._engine_for(now, len(pairs))
        if partial_sum:
            self._check_partial_sum(engine.tiling)
            enforce((budget.l0c_buffers(engine.tiling) > 1, "a batch's partial sum needs one L0C buffer; use db_l0c=1"))
        stacks = [self._stack(side, now.inputs[side], counts[side], strides[side], call) for side in (0, 1)]
        first, offset = divmod(call * len(pairs), summed)
        outputs = [(offset + product) // summed for product in range(len(pairs))]
        rows = [output if self._config.is_bias_batch else 0 for output in outputs]
        bias = None
        if now.bias:
            row_bytes, skipped = now.bias.bytes_of(now.n), first if self._config.is_bias_batch else 0
            address = self._through_workspace("bias", (skipped + rows[-1] + 1) * row_bytes) + skipped * row_bytes
            bias = Stack(
                Layout(now.bias, now.n, flat=True, placed=self._kinds["bias"].space is Space.L1),
                address,
                row_bytes,
                1,
                now.n,
            )
        layout, start, stride = self._place("C", now.c, (now.m, now.n), first)
        wholes = [
            Patch(layout, layout.dtype.bytes_of(start + i * stride), now.m, now.n) for i in range(outputs[-1] + 1)
        ]
        corners = self._corners(engine)
        packed = self._packed([corner[2:] for corner in corners])
        patches = [
            [each._replace(offset_bytes=whole.offset_bytes + each.offset_bytes) for each in packed]
            if sequential
            else [whole.inner(*corner) for corner in corners]
            for whole in wholes
        ]
        outlet, hf32 = self._outlet(tensor, 1 if summed > 1 else en_atomic), self._hf32
        # Of the products that are summed into one output, the first brings the bias.
        members = [
            (*pair, row if (offset + i) % summed == 0 else None) for i, (pair, row) in enumerate(zip(pairs, rows))
        ]
        job = Batch(stacks[0], stacks[1], bias, members, self._rounds(engine, counts, sizes, bias_bytes))

        def work() -> None:
            engine.loop.hf32 = hf32
            engine.run_batch(job, partial_sum, lambda product, tile: outlet.aim(patches[outputs[product]][tile]))

        return outlet, work, [patch for tiles in patches for patch in tiles] if sequential else wholes


def register_matmul(pipe: TPipe, workspace: Any = None, matmul: Any = None, tiling: Any = None, *more: Any) -> None:
    """Give each Matmul object the tiling that follows it, if one does. Its messages need no workspace here."""
    last: Matmul | None = None
    for each in (workspace, matmul, tiling, *more):
        if isinstance(each, Matmul):
            last = each
        elif isinstance(each, TCubeTiling) and last:
            last.init(each)
    if last is None:
        fault("unsupported", "register_matmul(pipe, workspace, matmul, tiling) was given no Matmul object")
