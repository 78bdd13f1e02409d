"""One IterateBatch of a Matmul object: where its matrices lie, and the work that it asks of the cube."""

from msgspec.structs import replace

from ascend_sim.hardware.dtypes import BLOCK_BYTES
from ascend_sim.hardware.units import Space
from ascend_sim.lang.faults import fault
from ascend_sim.lang.tensors import GlobalTensor, Tensor
from ascend_sim.matmul import batch, budget
from ascend_sim.matmul.api.c_writer import CRegion, CWriter, packed
from ascend_sim.matmul.api.client import CubeClient, CubeWork
from ascend_sim.matmul.api.enums import BatchMode, LayoutMode
from ascend_sim.matmul.api.restrictions import as_finding, check_partial_sum
from ascend_sim.matmul.api.settings import MATRICES, MatmulSettings
from ascend_sim.matmul.api.setup import prepare
from ascend_sim.matmul.api.staging import address_for_cube
from ascend_sim.matmul.batch import BatchAxes, BatchJob, BatchLayout, BatchOperand, Round
from ascend_sim.matmul.l1_loader import MAX_PITCH, pitch_too_long
from ascend_sim.matmul.problem import Layout

_INTERLEAVED: dict[int, BatchLayout] = {LayoutMode.BSNGD: "BSNGD", LayoutMode.SBNGD: "SBNGD"}
_C = 2


class BatchPlanner:
    """For calls with these counts of matrices of A and B, and these strides between them in elements."""

    def __init__(
        self, settings: MatmulSettings, client: CubeClient, counts: tuple[int, int], strides: tuple[int, int]
    ) -> None:
        if not settings.batched:
            fault("unsupported", "iterate_batch needs a layout in the MatmulType of A, B and C; use NORMAL")
        self._settings, self._client, self._counts, self._strides = settings, client, counts, strides
        self._problem = problem = settings.problem()
        self._axes = a, b, c = [self._axes_of(side) for side in range(3)]
        with as_finding():
            self._pairs = batch.pairs(*counts, (a, b) if a and b else None)
        self._summed = max(a.g, b.g) if a and b and c and c.g == 1 else 1
        """So many consecutive products add up to one matrix of C."""
        if problem.quant:
            fault(
                "unsupported", "IterateBatch has no quantised output; leave out set_quant_scalar and set_quant_vector"
            )
        if problem.block_scaled:
            fault("unsupported", "IterateBatch of MX types is not modelled; call iterate_all for each product")
        inputs = zip(problem.inputs, settings.shape)
        a_bytes, b_bytes = (0 if layout.placed else layout.l1_bytes(outer, problem.k) for layout, outer in inputs)
        bias_bytes = batch.bias_row_bytes(problem, settings.chip)
        area = max(*counts, int(settings.tiling.batch_num)) * (a_bytes + b_bytes + bias_bytes) or BLOCK_BYTES
        one_by_one = settings.config.batch_mode == BatchMode.SINGLE_LARGE_THAN_L1
        self._service = service = prepare(settings, client, problem, 0 if one_by_one else area)
        self._rounds = (
            self._plan_rounds((a_bytes, b_bytes), bias_bytes, service.area.size_bytes) if service.area else []
        )

    def _axes_of(self, side: int) -> BatchAxes | None:
        if self._settings.types[side].layout == LayoutMode.NORMAL:
            return None
        if min(axes := self._settings.tiling.axes(name := "abc"[side])) < 1:
            fault("illegal_tiling", f"the tiling has no axes for {name.upper()}; call set_{name}_layout on the host")
        return axes

    def _plan_rounds(self, sizes: tuple[int, int], bias_bytes: int, room: int) -> list[Round]:
        mode, batch_num = BatchMode(self._settings.config.batch_mode).name, self._settings.tiling.batch_num
        try:
            return batch.plan_rounds(mode, self._counts, sizes, bias_bytes, room, batch_num)
        except batch.BatchTooLarge as error:
            outgrown = batch_num < max(self._counts)
            fault("overflow", f"{error}{'; or raise batch_num in the tiling' if outgrown else ''}")

    def _place(self, side: int, layout: Layout, size: tuple[int, int], first: int) -> tuple[Layout, int, int]:
        """An operand's layout in its batch, and the elements to matrix `first` and from each matrix to the next."""
        axes, mode = self._axes[side], _INTERLEAVED.get(self._settings.types[side].layout)
        if not axes or not mode:
            return layout, first * layout.elements(*size), layout.elements(*size)
        if side == _C:
            axes = axes._replace(d=self._settings.c_layout(1, axes.d).pitch)
        return replace(layout, pitch=axes.pitch(mode)), axes.start(mode, first), axes.d

    def _input(self, side: int, call: int) -> BatchOperand:
        settings, name, axes, count = self._settings, MATRICES[side], self._axes[side], self._counts[side]
        size = settings.shape[side], settings.shape[2]
        layout, start, stride = self._place(side, self._problem.inputs[side], size, call * count)
        if self._strides[side]:
            start, stride = call * count * self._strides[side], self._strides[side]
        if axes and settings.types[side].layout == LayoutMode.BSNGD and axes.n * axes.g % count:
            message = f"a BSNGD call stays within one row of matrices, so {count} must divide N x G = {axes.n * axes.g}"
            fault("unsupported", f"batch_{name.lower()}: {message}")
        if pitch_too_long(layout, settings.chip) and not settings.config.intrinsics_check:
            message = f"rows of {name} are {layout.pitch:,} elements apart, and a copy reaches {MAX_PITCH:,}"
            fault("unsupported", f"{message}; use NORMAL, or intrinsics_limit=True")
        bytes_of = layout.dtype.bytes_of
        span = bytes_of(start + (count - 1) * stride) + layout.view(GlobalTensor(), *size).span_bytes
        address = address_for_cube(settings, self._client, name, span) + bytes_of(start)
        return BatchOperand(layout, address, bytes_of(stride), *size)

    def _bias(self, first_row: int, rows: int) -> BatchOperand | None:
        dtype, n, in_l1 = self._problem.bias, self._problem.n, self._settings.types.bias.space is Space.L1
        if not dtype:
            return None
        row_bytes = dtype.bytes_of(n)
        address = address_for_cube(self._settings, self._client, "bias", (first_row + rows) * row_bytes)
        return BatchOperand(Layout(dtype, n, flat=True, placed=in_l1), address + first_row * row_bytes, row_bytes, 1, n)

    def plan(
        self, tensor: Tensor, sequential: bool, partial_sum: bool = False, en_atomic: int = 0, call: int = 0
    ) -> tuple[CWriter, CubeWork, list[CRegion]]:
        """The `call`-th batch after the tensors' starts: its writer, the cube's work, and what that writes."""
        settings, problem, service, summed = self._settings, self._problem, self._service, self._summed
        if sequential and settings.types.c.layout in _INTERLEAVED:
            fault("unsupported", "BSNGD and SBNGD have no sequential write")
        if summed > 1 and (tensor.space is not Space.GM or en_atomic > 1):
            fault("unsupported", "the sum over G is an atomic add, in GM")
        if partial_sum:
            check_partial_sum(settings, service.tiling)
            if budget.l0c_buffers(service.tiling) > 1:
                fault("unsupported", "a batch's partial sum needs one L0C buffer; use db_l0c=1")
        first, offset = divmod(call * len(self._pairs), summed)
        outputs = [(offset + product) // summed for product in range(len(self._pairs))]
        own_bias, (m, n, _) = settings.config.is_bias_batch, settings.shape
        # Of the products that are summed into one output, the first brings the bias.
        rows = [None if (offset + i) % summed else output if own_bias else 0 for i, output in enumerate(outputs)]
        a, b = self._input(0, call), self._input(1, call)
        bias = self._bias(first, outputs[-1] + 1) if own_bias else self._bias(0, 1)
        job = BatchJob(a, b, bias, [(*pair, row) for pair, row in zip(self._pairs, rows)], self._rounds)
        layout, start, stride = self._place(_C, problem.c, (m, n), first)
        wholes = [CRegion(layout, layout.dtype.bytes_of(start + i * stride), m, n) for i in range(outputs[-1] + 1)]
        spans = service.loop.spans(m, n)
        regions = [
            packed(settings, spans, whole.offset_bytes) if sequential else [whole.inner(*span) for span in spans]
            for whole in wholes
        ]
        writer, hf32 = CWriter(settings, self._client, tensor, 1 if summed > 1 else en_atomic), settings.hf32

        def work() -> None:
            service.loop.hf32 = hf32
            service.run_batch(job, partial_sum, lambda product, tile: writer.target(regions[outputs[product]][tile]))

        return writer, work, [region for tiles in regions for region in tiles] if sequential else wholes
