"""The scenario keys that every operator has. docs/scenarios.md describes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import Meta, Struct

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip, Overflow
from ascend_sim.inputs.typos import slip_in

Stated = TypeVar("Stated", bound=Struct)
Cache = Literal["cold", "warm", "warm_a", "dirty"]
Duration = Annotated[float, Meta(gt=0, le=1e18)]
Reading = Annotated[float, Meta(ge=0, le=1e18)]


class Measured(Struct, frozen=True, omit_defaults=True):
    time_us: Duration | None = None
    core_time_us: Duration | None = None
    cycles: Reading | None = None
    cube_us: Reading | None = None
    mte1_us: Reading | None = None
    mte2_us: Reading | None = None
    mte3_us: Reading | None = None
    fixpipe_us: Reading | None = None
    vector_us: Reading | None = None
    scalar_us: Reading | None = None
    tflops: Reading | None = None
    utilization: Reading | None = None
    l2_hit_rate: Reading | None = None
    bound: str | None = None
    tiling: str | None = None
    source: str | None = None
    note: str | None = None
    fold: int | None = None


class BaseScenarioFile(Struct, frozen=True, kw_only=True):
    """A scenario as it is written. An operator adds its own keys, and narrows `op` to the names that it answers to."""

    schedule_keys: ClassVar[type[Struct] | None] = None
    """What checks a `schedule` that is written as a mapping."""

    format: Literal[1] = 1
    name: str | None = None
    chip: Any = DEFAULT_CHIP
    op: str
    overflow: Overflow | None = None
    cache: Cache = "cold"
    schedule: Literal["library", "best"] | dict[str, Any] = "library"
    measured: Measured | None = None

    def common_fields(self, default_name: str, folder: Path, chip: ChipSpec | None) -> dict[str, Any]:
        """All of `BaseScenario` but the schedule. `chip` replaces the file's, whose path counts from `folder`."""
        loaded = load_chip(self.chip, folder) if chip is None else load_chip(chip)
        loaded.saturates(self.overflow)  # refuses a mode that the chip lacks
        stated = {key: getattr(self, key) for key in ("op", "overflow", "cache", "measured")}
        return {"name": self.name or default_name, "chip": loaded, **stated}


class BaseScenario(Struct, frozen=True, kw_only=True):
    """A scenario with its chip loaded and its defaults filled in."""

    name: str
    chip: Chip
    op: str
    overflow: Overflow | None
    """None follows the chip, also when that is replaced."""
    cache: Cache
    schedule: Literal["library", "best"] | Struct
    measured: Measured | None

    def is_warm(self, first: bool) -> bool:
        """Whether its first input, or another, starts in L2."""
        return self.cache == "warm" or (first and self.cache == "warm_a")


def settled(schedule: Literal["library", "best"] | Stated) -> Literal["library"] | Stated:
    if schedule == "best":
        raise SimError("schedule: best needs a search; use sim.run, sim.tune or the tune command")
    return schedule


def require_mapping(written: object) -> None:
    if not isinstance(written, Mapping):
        way_out = slip_in(written) or "write keys such as m, n and k"
        raise SimError(f"scenario: {repr(written)[:60]} is not a mapping; {way_out}")
