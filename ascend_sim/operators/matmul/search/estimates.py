"""A quick guess at a plan's cycles, from its busiest pipe or memory alone. It ranks candidates, and rules none out."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import NamedTuple

from ascend_sim.hardware.dtypes import DType
from ascend_sim.hardware.units import Pipe, Space, ceil_div, round_up
from ascend_sim.isa.instructions import Move
from ascend_sim.isa.view import View
from ascend_sim.lang.tensors import GlobalTensor, LocalTensor
from ascend_sim.matmul import budget
from ascend_sim.matmul.loop import init_task, step_task
from ascend_sim.matmul.problem import Layout
from ascend_sim.operators.matmul.passes import repacked_layout
from ascend_sim.operators.matmul.plan import Plan
from ascend_sim.operators.matmul.search.bounds import fixed_cycles
from ascend_sim.operators.matmul.search.shares import BlockShape, Dealt, cuts
from ascend_sim.operators.matmul.workload import MatmulWorkload
from ascend_sim.timing import costs

_NOWHERE = ("", 0)


class _Busy(NamedTuple):
    """Cycles of each resource."""

    cube: float
    mte1: float
    mte2: float
    drain: float
    scalar: float
    l2: float
    bypassing: float
    """DRAM's, for reads that never hit."""


class _BlockCycles(NamedTuple):
    """Cycles for one base block of C over all of K, and its number of Mmads."""

    cube: float
    mte1: float
    steps: int


class _Priced(NamedTuple):
    work: _Busy
    head: float
    """Before the cube can start."""
    tail: float
    """After the last Mmad starts."""


class Estimates:
    """For the plans of one problem. They share most of their parts, so those are remembered."""

    def __init__(self, workload: MatmulWorkload) -> None:
        self._workload = workload
        self._chip = workload.chip
        self._transfer = cache(self._price_transfer)
        self._steps = cache(self._price_steps)
        self._priced: dict[Hashable, dict[BlockShape, _Priced]] = {}
        self._input_bytes = workload.size_bytes("a"), workload.size_bytes("b")
        self._outputs = workload.batch * sum(m * n for m, n, _ in workload.shapes)

    def cycles(self, plan: Plan, shares: Dealt) -> float:
        tiling, chip = plan.tiling, self._chip
        if not shares.total:
            return 1.0
        policies = budget.l1_policies(plan.problem, tiling)
        layouts = [self._as_read(layout, side, plan) for side, layout in enumerate(plan.problem.inputs)]
        sizes = tiling.base_m, tiling.base_n, tiling.base_k, tiling.tile_m, tiling.tile_n
        key = *policies, *layouts, *sizes, tiling.handoff, plan.route.kind, step_task(tiling)
        known = self._priced.setdefault(key, {})
        known |= {piece: self._price(plan, policies, layouts, piece) for piece in shares.total if piece not in known}
        priced = {piece: known[piece] for piece in shares.total}
        # Two pipes that share a single buffer take turns, so their times add.
        one_l0 = max(budget.l0_buffers(tiling)) == 1
        one_l0c = not tiling.unit_flag and budget.l0c_buffers(tiling) == 1
        one_l1 = all(
            policy.stages == 1 and not policy.pinned and policy.panel_k == policies[0].panel_k for policy in policies
        )
        busiest = 0.0
        for share in shares.distinct:
            work = _sum(priced, share.items())
            head, tail = min(priced[piece].head for piece in share), min(priced[piece].tail for piece in share)
            loading = work.mte2 + work.mte1 if one_l1 else work.mte2
            multiplying = work.mte1 + work.cube if one_l0 else max(work.mte1, work.cube)
            draining = work.drain + work.cube if one_l0c else work.drain
            busiest = max(busiest, head + max(multiplying + tail, draining), loading + tail, work.scalar)
        total = _sum(priced, shares.total.items())
        fetching, missing = self._first_reads(plan, policies, layouts)
        tail = min(each.tail for each in priced.values())
        memory = max(total.l2, fetching + total.bypassing + tail, (total.mte2 + missing) / shares.cores + tail)
        passes = (tiling.split_k > 1 and tiling.reduce == "atomic") or tiling.repack or plan.route.kind == "workspace"
        fixed = fixed_cycles(shares, tiling, chip, bool(passes or tiling.mix_mode or plan.route.kind != "direct"))
        fixed += chip.scalar_cycles[init_task(tiling)] + (chip.all_core_sync_cycles if passes else 0)
        if plan.route.kind == "workspace":
            fixed += self._summing(plan)
        return fixed + max(busiest, memory)

    def _summing(self, plan: Plan) -> float:
        """The vector cores read the workspace back once all cubes are done."""
        tiling, problem = plan.tiling, plan.problem
        copies = 1 if tiling.reduce == "atomic" else tiling.split_k
        size = copies * problem.accumulator.bytes_of(self._outputs)
        chip = self._chip
        return max(
            size / (chip.l2_slices * chip.l2_bytes_per_cycle), (size - chip.l2_bytes) / chip.dram_bytes_per_cycle
        )

    @staticmethod
    def _as_read(layout: Layout, side: int, plan: Plan) -> Layout:
        problem, tiling = plan.problem, plan.tiling
        if side > 1 or layout.group or tiling.repack not in ("ab"[side], "both"):
            return layout
        return repacked_layout(layout, (problem.m, problem.n)[side], problem.k, tiling)

    def _price(self, plan: Plan, policies: list[budget.L1Policy], layouts: list[Layout], piece: BlockShape) -> _Priced:
        tiling, problem = plan.tiling, plan.problem
        cube = mte1 = mte2 = drain = steps = l2 = bypassing = head = 0.0
        rows, cols = cuts(piece.m, tiling.base_m), cuts(piece.n, tiling.base_n)
        tails = []
        direct = plan.route.kind == "direct"
        out = problem.c if direct else Layout(problem.accumulator, round_up(problem.n, 128))
        for m, down in rows:
            for n, across in cols:
                each = self._steps(m, n, piece.k, tiling.base_k)
                count = down * across
                cube, mte1, steps = cube + count * each.cube, mte1 + count * each.mte1, steps + count * each.steps
                if self._chip.has_fixpipe and tiling.handoff != "ub":
                    corner = piece.col if direct and piece.n <= tiling.base_n and not out.k_rows else 0
                    write = self._transfer(out, m, n, out.offset_bytes(0, corner), problem.accumulator)
                    drain, l2 = drain + count * write.port, l2 + count * write.l2_cycles
                    tails.append(max(0.0, write.port - each.cube / each.steps * 2))
        extents, tiles = (piece.m, piece.n), (tiling.tile_m, tiling.tile_n)
        for policy, layout in zip(policies, layouts):
            extent, tile = extents[policy.side], tiles[policy.side]
            corner = (piece.row, piece.col)[policy.side] if layout.k_rows and extent <= tile else 0
            address = layout.offset_bytes(corner, 0)
            if policy.lasting:
                continue
            kept = policy.holds or policy.pinned
            again = 1 if kept else ceil_div(extents[1 - policy.side], tiles[1 - policy.side])
            firsts = []
            for size, count in cuts(extent, tile * policy.step):
                for k, panels in cuts(piece.k, policy.panel_k):
                    read, times = self._transfer(layout, size, k, address, None), again * count * panels
                    mte2, l2 = mte2 + times * read.port, l2 + times * read.l2_cycles
                    bypassing += times * read.bypassed_bytes * read.dram_cycles_per_byte
                    firsts.append(read.port)
            head += min(firsts) if policy.step == 1 else 0
        scalar = steps * self._chip.scalar_cycles[step_task(tiling)]
        return _Priced(_Busy(cube, mte1, mte2, drain, scalar, l2, bypassing), head, min(tails, default=0.0))

    def _first_reads(self, plan: Plan, policies: list[budget.L1Policy], layouts: list[Layout]) -> tuple[float, float]:
        """What the inputs that start outside L2 cost DRAM, and what their misses cost the cores' ports."""
        problem, tiling = plan.problem, plan.tiling
        fetching = missing = 0.0
        for policy, layout in zip(policies[:2], layouts):
            if layout.bypass_l2:
                continue
            size = self._input_bytes[policy.side]
            if self._workload.tensors["ab"[policy.side]].warm:
                size = max(0, size - self._chip.l2_bytes)
            widest = min((tiling.tile_m, tiling.tile_n)[policy.side] * policy.step, (problem.m, problem.n)[policy.side])
            read = self._transfer(layout, widest, min(policy.panel_k, problem.k), 0, None)
            fetching += size * (1 / self._chip.dram_bytes_per_cycle if tiling.repack else read.dram_cycles_per_byte)
            missing += 0 if tiling.repack else size * read.miss_cycles_per_byte
        return fetching, missing

    def _price_steps(self, m: int, n: int, k: int, base_k: int) -> _BlockCycles:
        a, b = self._workload.problem.a.dtype, self._workload.problem.b.dtype
        cube = mte1 = 0.0
        for length, count in cuts(k, base_k):
            cube += count * costs.mmad_cost(m, n, length, a, self._chip).occupancy
            for dtype, space, outer in ((a, Space.L0A, m), (b, Space.L0B, n)):
                target, source = (LocalTensor(dtype, each).nz(outer, length) for each in (space, Space.L1))
                mte1 += count * costs.local_move_cost(Move(Pipe.MTE1, target, source, _NOWHERE), self._chip).occupancy
        return _BlockCycles(cube, mte1, ceil_div(k, base_k))

    def _price_transfer(
        self, layout: Layout, outer: int, k: int, address: int, accumulator: DType | None
    ) -> costs.TransferCost:
        """A block's way into L1, or out of L0C if it is held there as `accumulator`."""
        remote: View = layout.view(GlobalTensor(0, layout.dtype), outer, k)
        if accumulator:
            move = Move(Pipe.FIXPIPE, remote, LocalTensor(accumulator, Space.L0C).nz(outer, k), _NOWHERE)
        else:
            local = layout.in_l1(outer, k).view(LocalTensor(layout.dtype, Space.L1), outer, k)
            move = Move(Pipe.MTE2, local, remote, _NOWHERE)
        return costs.transfer_cost(costs.transfer_shape(move, self._chip, 1), address, self._chip)


def _sum(priced: dict[BlockShape, _Priced], counts: Iterable[tuple[BlockShape, float]]) -> _Busy:
    return _Busy(*map(sum, zip(*([count * cycles for cycles in priced[piece].work] for piece, count in counts))))
