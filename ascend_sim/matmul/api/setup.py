"""Checking a product, and at an object's first one, laying out its buffers on the cube."""

from collections.abc import Hashable

from msgspec.structs import replace

from ascend_sim.hardware.units import Space
from ascend_sim.isa.findings import Finding
from ascend_sim.lang.faults import fault, report
from ascend_sim.lang.recorder import Recorder, where
from ascend_sim.lang.tpipe import TPipe
from ascend_sim.matmul import budget
from ascend_sim.matmul.api.client import CubeClient, at_line
from ascend_sim.matmul.api.enums import ScheduleType
from ascend_sim.matmul.api.restrictions import as_finding, check_buffers, check_product, check_template
from ascend_sim.matmul.api.server import MatmulService
from ascend_sim.matmul.api.settings import MatmulSettings
from ascend_sim.matmul.api.staging import goes_straight_to_l1
from ascend_sim.matmul.cube_tiling import TCubeTiling, has_outer_scale_factors, read_schedule
from ascend_sim.matmul.problem import Problem
from ascend_sim.matmul.resolve import resolve
from ascend_sim.matmul.rules import IllegalSchedule, Violation
from ascend_sim.matmul.schedule import Tiling


class _CheckedProducts:
    """The cores of a launch ask the same few questions."""

    def __init__(self) -> None:
        self.legal_products: set[Hashable] = set()
        self.tilings: dict[Hashable, tuple[Tiling, list[Violation]]] = {}


def _resolve(settings: MatmulSettings, problem: Problem, known: _CheckedProducts) -> Tiling:
    keys = settings.schedule_keys(problem)
    if (key := (problem, *keys.values())) not in known.tilings:
        known.tilings[key] = resolve(problem, read_schedule(keys, problem.block_scaled), settings.chip, kernel=True)
    tiling, doubts = known.tilings[key]
    for doubt in doubts:
        report("tiling", f"{doubt.rule}: {doubt.message}", "warning")
    if settings.config.schedule_type == ScheduleType.OUTER_PRODUCT:
        report("approximate", "OUTER_PRODUCT is not modelled; this Matmul is timed as INNER_PRODUCT", "warning")
    if settings.config.batch_out_mode:
        report("approximate", "multi-batch output is not modelled; this Matmul is timed as SINGLE_BATCH", "warning")
    if problem.block_scaled and keys["template"] == "mdl" and has_outer_scale_factors(settings.tiling.mx_type_para):
        report("approximate", "mx_type_para's factors along M and N are not modelled; they are timed as 1", "warning")
    check_template(settings.config, problem, tiling)
    return tiling


def _note_the_cut(tiling: TCubeTiling, launch: Recorder) -> None:
    """A kernel that counts on another cut than its tiler's goes wrong far from the cause."""
    message = (
        f"Matmul's tiling cuts {tiling.m} x {tiling.n} x {tiling.k_a} over {tiling.used_core_num} cores into"
        f" {tiling.single_core_m} x {tiling.single_core_n} x {tiling.single_core_k}, with base blocks of"
        f" {tiling.base_m} x {tiling.base_n} x {tiling.base_k}, {'MN'[tiling.iterate_order == 1]} first, in steps of"
        f" {tiling.step_m} x {tiling.step_n}; check that the kernel's offsets and buffers follow it"
    )
    launch.notes_on_failure.setdefault(message, Finding.at(where(), "tiling_in_use", "note", message))


def _lay_out(
    settings: MatmulSettings, client: CubeClient, first: Problem, batch_bytes: int, known: _CheckedProducts
) -> None:
    """Transposes, bias and quantisation are only known at the first product."""
    given, chip, server = settings.tiling, settings.chip, client.server
    if given.single_core_m < 0 or max(given.base_m, given.base_n, given.base_k) < 1:
        fault("illegal_tiling", "this Matmul has no tiling; pass one to register_matmul, or call init(tiling)")
    if given.used_core_num > 1:
        _note_the_cut(given, client.recorder.launch)
    # Every core lays out the tiling's shape, not its own tail, so that they share their templates.
    m, n, k = map(max, map(int, (given.single_core_m, given.single_core_n, given.single_core_k)), settings.shape)
    bias = (first.bias or settings.types.bias.dtype) if given.is_bias else None
    layouts, staged_bytes = [first.a, first.b], [0, 0]
    for side, outer in enumerate((m, n)):
        if goes_straight_to_l1(settings, client, side):
            staged_bytes[side] = layouts[side].l1_bytes(outer, k)
        if batch_bytes or staged_bytes[side]:
            layouts[side] = layouts[side].placed_in_l1(outer, k)
    problem = replace(first, m=m, n=n, k=k, a=layouts[0], b=layouts[1], bias=bias)
    try:
        tiling = _resolve(settings, problem, known)
    except IllegalSchedule:
        if first.bias or not bias:
            raise
        # On the chip, room for a bias may lie past the end of L1 for as long as none is set.
        tiling = _resolve(settings, problem := replace(problem, bias=None), known)
    if (needed := budget.ub_bytes(problem, tiling, chip)) and not settings.local_workspace:
        message = f"Matmul on {chip.soc} works through {needed:,} B of UB; give it that with set_local_workspace"
        report("missing_workspace", message, "warning")
    with at_line(server.recorder, where()):
        if client.mix and not server.services:
            server.set_aside(TPipe().used_bytes(Space.L1))
        server.add(client.number, problem, tiling, staged_bytes, batch_bytes, settings.local_workspace)


def prepare(settings: MatmulSettings, client: CubeClient, problem: Problem, batch_bytes: int = 0) -> MatmulService:
    """The service that will run `problem`. `batch_bytes` of L1 are asked for a batch's matrices."""
    known = client.recorder.launch.state(_CheckedProducts)
    key = problem, settings.org_shape, settings.types, settings.template, *settings.inputs
    with as_finding():
        if settings.tiling.base_m and key not in known.legal_products:
            check_product(settings, problem)
            known.legal_products.add(key)
        if client.number not in client.server.services:
            _lay_out(settings, client, problem, batch_bytes, known)
    check_buffers(client.service, problem)
    return client.service
