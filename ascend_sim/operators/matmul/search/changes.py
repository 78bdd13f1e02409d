"""The changes a kernel engineer would try next. These rules only propose; simulation decides."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import FRACTAL_ROWS, ceil_div, round_up
from ascend_sim.inputs.schema import convert
from ascend_sim.matmul.budget import ACCUMULATOR_BYTES
from ascend_sim.matmul.schedule import CACHING_TEMPLATES, Schedule
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.workload import ALIGNED_PITCH_BYTES

_L1 = ("depth_a1", "depth_b1", "step_ka", "step_kb", "step_m", "step_n", "l1a_stages", "l1b_stages", "scale_k")
_BLOCK = ("single_core_m", "single_core_n")
_K_SPLIT = ("single_core_k", "split_k")
_TILE = ("base_k", "l0_tile", "db_l0a", "db_l0b", "l0a_stages", "l0b_stages")
_TILE_SIDES = (16, 32, 48, 64, 96, 128, 160, 192, 256, 512)
_MIN_OCCUPANCY = 0.8
"""Of the cores, over all waves. Below it, splitting K is worth a try."""
Change = Callable[[Candidate], Iterator[Scenario]]


def _with(start: Candidate, reopen: tuple[str, ...] = (), **changes: Any) -> Scenario:
    """The scenario with its resolved schedule changed. Keys in `reopen` are filled in afresh."""
    kept = {key: value for key, value in start.tiling.as_mapping().items() if key not in reopen}
    return replace(start.scenario, schedule=convert(kept | changes, Schedule, "schedule"))


def _all_cores(start: Candidate) -> int:
    chip = start.scenario.chip
    return chip.vector_cores if start.tiling.mix_mode else chip.cube_cores


def _blocks(start: Candidate, rows: int, cols: int) -> int:
    return start.plan.workload.count_blocks(rows, cols) * start.tiling.split_k


def double_buffering(start: Candidate) -> Iterator[Scenario]:
    """A second buffer where there is one: beside the first or, for want of room, by halving it."""
    tiling, catlass = start.tiling, start.tiling.catlass_spelling
    l0: dict[str, Any] = {"l0a_stages": 2, "l0b_stages": 2} if catlass else {"db_l0a": 2, "db_l0b": 2}
    sides = zip("ab", tiling.l1_stages, tiling.depth, tiling.step_k)
    single = [(side, depth, step) for side, stages, depth, step in sides if stages == 1]
    if catlass:
        beside: dict[str, Any] = {f"l1{side}_stages": 2 for side, *_ in single}
        halved = beside | {"l1_tile": (tiling.tile_m, tiling.tile_n, max(tiling.base_k, tiling.panel_k[0] // 2))}
    else:
        beside = {f"depth_{side}1": 2 * depth for side, depth, _ in single}
        halved = {f"step_k{side}": max(1, step // 2) for side, _, step in single}
    for l1 in (beside, halved, {}) if single else ({},):
        yield _with(start, (), **l1, **l0)
        yield _with(start, (), **l1)
    yield _with(start, (), unit_flag=False, **{"l0c_stages" if catlass else "db_l0c": 2})


def mdl(start: Candidate) -> Iterator[Scenario]:
    if start.tiling.template in CACHING_TEMPLATES:
        yield _with(start, (*_L1, "ib_share"), template="mdl")


def larger_l1_chunks(start: Candidate) -> Iterator[Scenario]:
    tiling = start.tiling
    if tiling.catlass_spelling:
        for factor in (2, 4):
            yield _with(start, ("scale_k",), l1_tile=(tiling.tile_m, tiling.tile_n, factor * tiling.panel_k[0]))
    elif tiling.template not in CACHING_TEMPLATES:
        yield _with(start, _L1)
        for side, step, depth in zip("ab", tiling.step_k, tiling.depth):
            yield _with(start, ("scale_k",), **{f"step_k{side}": 2 * step, f"depth_{side}1": 2 * depth})


def _core_splits(start: Candidate, cores: int) -> Iterator[Scenario]:
    """Blocks of whole tiles: the two grids that load the busiest core least, then one tile a block."""
    scenario, tiling = start.scenario, start.tiling
    tallest = max(scenario.groups or (scenario.m,))

    def block(down: int) -> tuple[int, int]:
        rows, cols = ceil_div(tallest, down), ceil_div(scenario.n, cores // down)
        return round_up(rows, tiling.tile_m), round_up(cols, tiling.tile_n)

    def load(size: tuple[int, int]) -> tuple[int, ...]:
        return ceil_div(_blocks(start, *size), cores) * size[0] * size[1], sum(size), *size

    grids = sorted({block(down) for down in range(1, cores + 1)}, key=load)[:2]
    for rows, cols in (*grids, (tiling.tile_m, tiling.tile_n)):
        yield _with(start, used_core_num=cores, single_core_m=rows, single_core_n=cols)


def more_cores(start: Candidate) -> Iterator[Scenario]:
    if start.tiling.used_core_num < _all_cores(start):
        yield _with(start, used_core_num=_all_cores(start))
        yield from _core_splits(start, _all_cores(start))


def another_core_split(start: Candidate) -> Iterator[Scenario]:
    if start.tiling.used_core_num > 1:
        yield from _core_splits(start, start.tiling.used_core_num)


def another_tile(start: Candidate) -> Iterator[Scenario]:
    """Of the tiles that fit L0C, those that leave the busiest core least to read, and least to multiply."""
    scenario, tiling = start.scenario, start.tiling
    extents = (round_up(size, FRACTAL_ROWS) for size in (max(scenario.groups or (scenario.m,)), scenario.n))
    sides = [sorted({min(side, extent) for side in _TILE_SIDES}) for extent in extents]
    fitting = [(m, n) for m, n in product(*sides) if m * n * ACCUMULATOR_BYTES <= scenario.chip.l0c_bytes]

    def waves(size: tuple[int, ...]) -> int:
        return ceil_div(_blocks(start, *size), tiling.used_core_num)

    by_reads = sorted(fitting, key=lambda size: (waves(size) * sum(size), size))
    by_both = sorted(fitting, key=lambda size: (waves(size) ** 2 * sum(size) * size[0] * size[1], size))
    tile_per_block = tiling.single_core_m <= tiling.tile_m and tiling.single_core_n <= tiling.tile_n
    reopen = (*_TILE, "db_l0c", "l0c_stages", *(_BLOCK if tile_per_block else ()))
    for rows, cols in dict.fromkeys(by_reads[:3] + by_both[:2]):
        if (rows, cols) == (tiling.tile_m, tiling.tile_n):
            continue
        if tiling.catlass_spelling:
            yield _with(start, reopen, l1_tile=(rows, cols, tiling.panel_k[0]))
        else:
            l1 = () if tiling.template in CACHING_TEMPLATES else _L1
            yield _with(start, reopen + l1, base_m=rows, base_n=cols)


def split_k(start: Candidate) -> Iterator[Scenario]:
    tiling = start.tiling
    blocks, cores = start.plan.waves.blocks, tiling.used_core_num
    if tiling.split_k == 1 and blocks < _MIN_OCCUPANCY * round_up(blocks, cores):
        for parts in sorted({max(2, cores // blocks), max(2, 2 * cores // blocks)}):
            outgrown = max(tiling.panel_k) > start.scenario.k // parts
            for reduce in ("atomic", "workspace"):
                yield _with(start, _K_SPLIT + _L1 if outgrown else _K_SPLIT, split_k=parts, reduce=reduce)


def l2_split(start: Candidate) -> Iterator[Scenario]:
    tiling = start.tiling
    if start.plan.workload.outgrows_l2:
        for factor in (2, 4):
            rows = round_up(ceil_div(tiling.single_core_m, factor), tiling.tile_m)
            yield _with(start, l2_split=factor * tiling.l2_split, single_core_m=rows)


def nz_weights(start: Candidate) -> Iterator[Scenario]:
    if start.scenario.b.format == "ND":
        yield replace(_with(start, ("repack",)), b=replace(start.scenario.b, format="NZ", pitch=None))


def transposed_weights(start: Candidate) -> Iterator[Scenario]:
    b = start.scenario.b
    if b.format == "ND":
        yield replace(_with(start, ("repack",)), b=replace(b, transposed=not b.transposed, pitch=None))


def aligned_pitch(start: Candidate) -> Iterator[Scenario]:
    padded = {}
    for name in "abc":
        operand, layout = getattr(start.scenario, name), getattr(start.plan.problem, name)
        unit = ALIGNED_PITCH_BYTES * 8 // operand.dtype.bits
        if operand.format == "ND" and layout.pitch % unit:
            padded[name] = replace(operand, pitch=round_up(layout.pitch, unit))
    if padded:
        yield replace(_with(start, ("repack",)), **padded)


def no_broadcast(start: Candidate) -> Iterator[Scenario]:
    if start.tiling.broadcast_scale:
        yield _with(start, ("broadcast_scale",))


def _switch(**changes: Any) -> Change:
    return lambda start: iter([_with(start, (), **changes)])


LAYOUTS: dict[str, Change] = {
    "NZ weights": nz_weights,
    "transposed weights": transposed_weights,
    "aligned pitch": aligned_pitch,
}
"""Those that change how an operand is stored, which a search may not."""
CHANGES: dict[str, Change] = {
    "double buffering": double_buffering,
    "MDL": mdl,
    "larger L1 chunks": larger_l1_chunks,
    "more cores": more_cores,
    "another core split": another_core_split,
    "another tile": another_tile,
    "split-K": split_k,
    "L2 split": l2_split,
    "NZ weights": nz_weights,
    "aligned pitch": aligned_pitch,
    "no broadcast of scales": no_broadcast,
    "unit flag": _switch(unit_flag=True),
    "tail split": _switch(tail_split="auto"),
    "static tiling": _switch(static_tiling=True),
    "preload": _switch(preload=True),
}


class MatmulSearchSpace:
    def pinned(self, scenario: Scenario) -> Scenario:
        return Candidate.of(scenario).pinned

    def changes(self, scenario: Scenario) -> Iterator[tuple[str, Scenario]]:
        start = Candidate.of(scenario)
        seen = {(start.plan.problem, start.tiling)}
        for title, change in CHANGES.items():
            for changed in change(start):
                try:
                    proposed = Candidate.of(changed)
                except SimError:
                    continue
                if (key := (proposed.plan.problem, proposed.tiling)) not in seen:
                    seen.add(key)
                    yield title, changed
