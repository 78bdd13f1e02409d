"""A schedule mapping as it is pasted from TCubeTiling or from CATLASS's MmadMx policy."""

from collections import Counter
from collections.abc import Mapping
from math import prod
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import Count, Positive, convert, fold, lookup
from ascend_sim.matmul.cube_tiling import NEUTRAL_MX_TYPE_PARA, axis_fields, has_outer_scale_factors, read_schedule
from ascend_sim.matmul.schedule import Schedule

RESIDENT_STRIPES = 2
SCALE_STRIPES = 16


class _MmadMxKeys(Struct, frozen=True):
    """MmadMx's keys that set one of a schedule's own by way of others."""

    arch_tag: Literal["Arch::Ascend950", "Ascend950"] | None = None
    l1_scale_factor_k: Positive | None = None
    enable_unit_flag: bool | None = None
    enable_l1_resident: bool = False


class StatedBatch(NamedTuple):
    """What the scenario says of its batch, which TCubeTiling's batch fields repeat."""

    products: int
    per_call: int | None
    operands: dict[str, tuple[tuple[int, ...], int, int]]
    """For a, b and c: its matrices along each batch axis, and the two sizes of one."""


def products_per_call(mapping: Mapping[str, Any]) -> int | None:
    """A pasted `BatchNum`, if it is above 1."""
    count: int = convert(lookup(mapping, "batch_num") or 0, Count, "schedule.BatchNum")
    return count if count > 1 else None


def _check_other_fields(mapping: Mapping[str, Any], batch: StatedBatch) -> None:
    """The fields that no schedule has must say nothing that the scenario does not. 0 is a field left unused."""
    keys = {fold(key): key for key in mapping}

    def given(name: str) -> int:
        key = keys.get(fold(name))
        return convert(mapping[key] or 0, Count, f"schedule.{key}") if key else 0

    def refuse(name: str, rule: str) -> SimError:
        return SimError(f"schedule.{keys[fold(name)]}: {given(name):,} {rule}")

    for name in ("depth_a_l1_cache_ub", "depth_b_l1_cache_ub"):
        if given(name):
            raise refuse(name, "is not allowed, since keeping L1's blocks in UB is not simulated; use 0")
    for name in ("batch_num", "batch_m", "batch_n", "single_batch_m", "single_batch_n"):
        if batch.products % (given(name) or 1):
            way_out = "give it op: batch_matmul and a batch that is a multiple of that, or use 0"
            raise refuse(name, f"products do not divide the scenario's {batch.products:,}; {way_out}")
    if batch.per_call and given("batch_num") not in (0, batch.per_call):
        raise refuse("batch_num", f"disagrees with the scenario's batch_num of {batch.per_call}; keep one")
    for operand, (axes, *sizes) in batch.operands.items():
        batches, rows, heads, groups, columns = axis_fields(operand)
        counts = {name: count for name in (batches, heads, groups) if (count := given(name))}
        wanted = [counts.get(name, 1) for name in (batches, heads, groups)]
        if counts and (wanted != list(axes) if len(axes) == 3 else prod(wanted) != prod(axes)):
            way_out = f"give it op: batch_matmul, and {operand} the batch {wanted}"
            raise refuse(max(counts, key=counts.__getitem__), f"disagrees with the scenario's batch; {way_out}")
        # SetBatchInfoForNormal gives S and D as N and K however B is stored, so either order will do.
        pasted = [size for name in (rows, columns) if (size := given(name))]
        if Counter(pasted) - Counter(sizes):
            name = rows if given(rows) not in (0, *sizes) else columns
            raise refuse(name, f"disagrees with the scenario, where {operand} is {sizes[0]:,} x {sizes[1]:,}; use that")


def _check_scale_factors(own: dict[str, Any], schedule: Schedule) -> None:
    """For an MX product. As on the chip, only MDL reads `mxTypePara`."""
    key = next((key for key in own if fold(key) == "mxtypepara"), "")
    packed: int = convert(own.get(key) or 0, Count, f"schedule.{key}")
    if schedule.template != "mdl" or not packed & ~NEUTRAL_MX_TYPE_PARA:
        return
    if has_outer_scale_factors(packed):
        neutral = packed & 0xFFFF | NEUTRAL_MX_TYPE_PARA & ~0xFFFF
        raise SimError(f"schedule.{key}: its factors along M and N are not simulated; use {neutral:#010x}")
    meant = read_schedule({name: value for name, value in own.items() if fold(name) != "scalek"}, True).scale_k
    if meant is None:
        raise SimError(
            f"schedule.{key}: it needs a factor for A, base_k and step_ka; add them, or give scale_k instead"
        )
    _settled(schedule, "scale_k", meant, key)


def _settled(schedule: Schedule, key: str, value: Any, source: str) -> Schedule:
    if (stated := getattr(schedule, key)) not in (None, value):
        raise SimError(f"schedule.{key}: {stated} disagrees with {source}, which means {value}; keep one")
    return replace(schedule, **{key: value})


def _with_derived(schedule: Schedule, derived: _MmadMxKeys, shape: tuple[int, int, int]) -> Schedule:
    if derived.enable_unit_flag is not None:
        schedule = _settled(schedule, "unit_flag", derived.enable_unit_flag, "enable_unit_flag")
    if not derived.l1_scale_factor_k and not derived.enable_l1_resident:
        return schedule
    if not schedule.l1_tile:
        key = "l1_scale_factor_k" if derived.l1_scale_factor_k else "enable_l1_resident"
        raise SimError(f"schedule.{key}: it counts in stripes of the L1 tile; add l1_tile: [m, n, k]")
    (m, n, k), (tile_m, tile_n, stripe) = shape, schedule.l1_tile
    if derived.l1_scale_factor_k:
        schedule = _settled(schedule, "scale_k", derived.l1_scale_factor_k * stripe, "l1_scale_factor_k")
    # In any other case no stage still holds what the next tile wants, so the switch does nothing.
    for side, extent, tile, stages in (("a", m, tile_m, schedule.l1a_stages), ("b", n, tile_n, schedule.l1b_stages)):
        if derived.enable_l1_resident and extent <= tile and k <= (stages or RESIDENT_STRIPES) * stripe:
            return _settled(schedule, "resident", side, "enable_l1_resident")
    return schedule


def parse_schedule(
    mapping: Mapping[str, Any], restated: dict[str, tuple[int | None, ...]], batch: StatedBatch, block_scaled: bool
) -> Schedule:
    """`restated` has the values allowed for each field that repeats the scenario, the scenario's own first."""
    own: dict[str, Any] = {}
    derived: dict[str, Any] = {}
    for key, value in mapping.items():
        name = fold(key)
        stated = str(int(value) if isinstance(value, bool) else value)
        if name in restated and value is not None and stated not in map(str, restated[name]):
            raise SimError(f"schedule.{key}: {repr(value)[:60]} disagrees with the scenario; use {restated[name][0]}")
        if name == "tailsplit" and isinstance(value, bool):
            own[key] = "auto" if value else "none"
        elif name in map(fold, _MmadMxKeys.__struct_fields__):
            derived[key] = value
        else:
            own[key] = value
    m, n, k = (restated[axis][0] or 0 for axis in ("m", "n", "ka"))
    schedule = read_schedule(own, block_scaled)
    _check_other_fields(own, batch)
    if block_scaled:
        _check_scale_factors(own, schedule)
    policy = convert(derived, _MmadMxKeys, "schedule")
    if policy.arch_tag and not block_scaled:
        raise SimError("schedule.arch_tag: it belongs to MmadMx, which is for MX types; leave it out")
    if derived and block_scaled and schedule.l1_tile and not (policy.l1_scale_factor_k or schedule.scale_k):
        policy = replace(policy, l1_scale_factor_k=SCALE_STRIPES)
    return _with_derived(schedule, policy, (m, n, k))
