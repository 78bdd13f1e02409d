"""A schedule mapping as it is pasted from TCubeTiling or from CATLASS's MmadMx policy."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.inputs.schema import Positive, convert, fold
from ascend_sim.matmul.cube_tiling import read_schedule
from ascend_sim.matmul.schedule import Schedule

RESIDENT_STRIPES = 2
SCALE_STRIPES = 16


class _MmadMxKeys(Struct, frozen=True):
    """MmadMx's keys that set one of a schedule's own by way of others."""

    arch_tag: Literal["Arch::Ascend950", "Ascend950"] | None = None
    l1_scale_factor_k: Positive | None = None
    enable_unit_flag: bool | None = None
    enable_l1_resident: bool = False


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
    mapping: Mapping[str, Any], restated: dict[str, tuple[int | None, ...]], block_scaled: bool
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
    policy = convert(derived, _MmadMxKeys, "schedule")
    if policy.arch_tag and not block_scaled:
        raise SimError("schedule.arch_tag: it belongs to MmadMx, which is for MX types; leave it out")
    if derived and block_scaled and schedule.l1_tile and not (policy.l1_scale_factor_k or schedule.scale_k):
        policy = replace(policy, l1_scale_factor_k=SCALE_STRIPES)
    return _with_derived(schedule, policy, (m, n, k))
