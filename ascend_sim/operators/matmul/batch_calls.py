"""A batch that the cube cores work through by IterateBatch: whole matrices, several to a call."""

from typing import NamedTuple

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import Space
from ascend_sim.isa.program import Core
from ascend_sim.lang.recorder import Recorder
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul import batch, budget
from ascend_sim.matmul.api.server import MatmulService
from ascend_sim.matmul.batch import BatchJob, BatchModeName, BatchOperand, Round
from ascend_sim.matmul.drain import Store
from ascend_sim.matmul.problem import Layout, Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import missing_feature, refuse
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.operators.matmul.products import Product
from ascend_sim.operators.matmul.route import OutputRoute
from ascend_sim.operators.matmul.workload import MatmulWorkload


class BatchCalls(NamedTuple):
    problem: Problem
    """One product, as the tile loop finds it."""
    products: int
    """In each call."""
    rounds: list[Round]
    area_bytes: int


def _check(workload: MatmulWorkload, products: int) -> None:
    problem, total = workload.problem, workload.batch
    refuse(missing_feature(workload.chip, "iterate_batch", "batch_mode", "leave it out"))
    if len(workload.batch_axes) != 1 or workload.reduces:
        raise SimError("batch_mode: it is for op: batch_matmul with one batch axis, all of it in c; leave it out")
    if workload.epilogue or workload.antiquant or problem.quant or problem.block_scaled or problem.a.dtype.bits < 8:
        raise SimError("batch_mode: IterateBatch has no epilogue, quant, antiquant, MX or int4; leave one out")
    shared = [total // workload.tensors[name].leading[0] for name in "ab"]
    if min(shared) > 1:
        raise SimError("batch_mode: only one of a and b may be broadcast; give the other the whole batch")
    if total % products or (products % max(shared) and max(shared) % products):
        rule = (
            f"divide batch = {total}, and be a multiple or a divisor of the {max(shared)} products that share a matrix"
        )
        raise SimError(f"batch_num: {products} must {rule}")


def plan_calls(
    workload: MatmulWorkload, mode: BatchModeName, products: int, given: Schedule
) -> tuple[BatchCalls, Tiling]:
    """`given` may choose the base block, the buffer counts and the cores."""
    _check(workload, products)
    problem, chip = workload.problem, workload.chip
    m, n, k = problem.m, problem.n, problem.k
    sizes = problem.a.l1_bytes(m, k), problem.b.l1_bytes(n, k)
    fixed = {"template": "norm", "single_core_m": m, "single_core_n": n, "single_core_k": k, "mix_mode": False}
    fixed |= {"split_k": 1, "tail_split": "none", "repack": None, "handoff": None}
    for key, value in fixed.items():
        if getattr(given, key) not in (None, value):
            raise SimError(f"schedule.{key}: IterateBatch is Norm on whole matrices, in cube-only mode; leave it out")
    if mode != "SINGLE_LARGE_THAN_L1":
        problem = replace(problem, a=problem.a.placed_in_l1(m, k), b=problem.b.placed_in_l1(n, k))
    cores = min(given.used_core_num or chip.cube_cores, workload.batch // products)
    tiling, _ = resolve(problem, replace(given, used_core_num=cores, **fixed), chip)
    if mode == "SINGLE_LARGE_THAN_L1":
        return BatchCalls(problem, products, [], 0), tiling
    room = chip.capacity(Space.L1) - sum(budget.l1_holders(problem, tiling, chip).values())
    a, b = (max(1, products * workload.tensors[name].leading[0] // workload.batch) for name in "ab")
    rounds = batch.plan_rounds(mode, (a, b), sizes, batch.bias_row_bytes(problem, chip), room, products)
    return BatchCalls(problem, products, rounds, room), tiling


def _operand(addresses: list[int], layout: Layout, outer: int, k: int) -> tuple[BatchOperand, list[int]]:
    """The matrices at these addresses, and which of them each product takes."""
    stride = min(set(addresses) - {addresses[0]}, default=addresses[0] + 1) - addresses[0]
    return BatchOperand(layout, addresses[0], stride, outer, k), [(each - addresses[0]) // stride for each in addresses]


def _call(service: MatmulService, products: list[Product], rounds: list[Round], route: OutputRoute) -> None:
    first, dtype = products[0], service.problem.bias
    (a, lefts), (b, rights) = (
        _operand([each.inputs[side].address for each in products], first.inputs[side].layout, outer, first.k)
        for side, outer in enumerate((first.m, first.n))
    )
    bias = None
    if dtype:
        bias, _ = _operand([each.vectors["bias"] for each in products], Layout(dtype, first.n, flat=True), 1, first.n)
    job = BatchJob(a, b, bias, list(zip(lefts, rights, range(len(products)))), rounds)
    store, spans = Store(first.c.layout, route.atomic, route.relu), service.loop.spans(first.m, first.n)
    service.run_batch(job, False, lambda product, tile: (store, products[product].c.at(*spans[tile][:2]).address))


def record_calls(
    recorder: Recorder, calls: BatchCalls, tiling: Tiling, route: OutputRoute, products: list[Product]
) -> None:
    """The calls are dealt round-robin."""
    for group in range(tiling.used_core_num):
        with recorder.start(Core(recorder.chip.cube_kind, group)):
            service = MatmulService(TPipe(), calls.problem, tiling, [], calls.area_bytes)
            for first in range(group * calls.products, len(products), tiling.used_core_num * calls.products):
                _call(service, products[first : first + calls.products], calls.rounds, route)
