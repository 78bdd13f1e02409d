"""A schedule as users write it, with gaps and in either spelling, and as the tile loop needs it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

from ascend_sim.hardware.chip import Order
from ascend_sim.hardware.units import ceil_div

TemplateName = Literal["norm", "mdl", "special_mdl", "ib_share", "basic_block", "nbuffer33", "block"]
MAX_SIZE = 2**40
Number = Annotated[int, Meta(ge=-MAX_SIZE, le=MAX_SIZE)]  # the rules report what is not positive, all at once
# Not tuple[Number, Number]: msgspec 0.23 crashes the garbage collector on a union of that and a bounded int.
NumberPair = Annotated[tuple[Number, ...], Meta(min_length=2, max_length=2)]
OperandLetter = Literal["a", "b"]
OperandLetters = Literal["a", "b", "both"]
AntiquantMode = Literal["gm", "l1", "msd"]
CACHING_TEMPLATES = ("norm", "ib_share", "basic_block")
"""Those that copy one base block at a time and pin the first ones in L1."""


class Schedule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """docs/scenarios.md describes every key."""

    template: TemplateName | None = None
    used_core_num: Number | None = None

    single_core_m: Number | None = None
    single_core_n: Number | None = None
    single_core_k: Number | None = None
    base_m: Number | None = None
    base_n: Number | None = None
    base_k: Number | None = None
    depth_a1: Number | None = None
    depth_b1: Number | None = None
    step_m: Number | None = None
    step_n: Number | None = None
    step_ka: Number | None = None
    step_kb: Number | None = None
    db_l0a: Number | None = None
    db_l0b: Number | None = None
    db_l0c: Number | None = None
    iterate_order: Literal[0, 1] | None = None

    l1_tile: tuple[Number, Number, Number] | None = None
    l0_tile: tuple[Number, Number, Number] | None = None
    l1a_stages: Number | None = None
    l1b_stages: Number | None = None
    l0a_stages: Number | None = None
    l0b_stages: Number | None = None
    l0c_stages: Number | None = None

    order: Order | None = None
    order_window: Number | None = None
    order_direction: Literal[0, 1] | None = None
    l2_split: Number | None = None
    l2_split_n: Number | None = None
    tail_split: Literal["auto", "none"] | tuple[Number, Number] | None = None
    split_k: Number | None = None
    reduce: Literal["atomic", "workspace"] | None = None
    unit_flag: bool | None = None
    preload: bool | None = None
    shuffle_k: bool | None = None
    static_tiling: bool | None = None
    mix_mode: bool | None = None
    resident: OperandLetter | None = None
    ib_share: OperandLetters | None = None
    repack: OperandLetters | None = None
    l1_layout: Literal["by_operand", "by_stage"] | None = None
    scale_k: Number | NumberPair | None = None
    handoff: Literal["gm", "ub"] | None = None
    vector_per_cube: Literal[1, 2] | None = None
    workspace_slots: Number | None = None
    scale_by_hand: bool | None = None
    broadcast_scale: bool | None = None
    antiquant_mode: AntiquantMode | None = None


class Tiling(Struct, frozen=True, kw_only=True, cache_hash=True):
    """A schedule with nothing left open. Pairs are (A, B)."""

    template: TemplateName
    used_core_num: int
    single_core_m: int
    single_core_n: int
    single_core_k: int
    base_m: int
    base_n: int
    base_k: int
    tile_m: int
    """With `tile_n`, what L0C holds at once: one base block, or several that share their L1 panels."""
    tile_n: int
    step_m: int
    step_n: int
    panel_k: tuple[int, int]
    depth: tuple[int, int] = 1, 1
    """L1 capacity in base blocks."""
    l1_stages: tuple[int, int] = 1, 1
    l0_stages: tuple[int, int]
    l0c_stages: int
    iterate_order: int = 0
    catlass_spelling: bool

    order: Order
    order_window: int
    order_direction: int = 0
    l2_split: int = 1
    l2_split_n: int = 1
    tail_split: Literal["auto", "none"] | tuple[int, int] = "none"
    split_k: int
    reduce: Literal["atomic", "workspace"] = "atomic"
    unit_flag: bool
    preload: bool = False
    shuffle_k: bool = False
    static_tiling: bool = False
    mix_mode: bool
    resident: OperandLetter | None = None
    ib_share: OperandLetters | None
    repack: OperandLetters | None = None
    l1_layout: Literal["by_operand", "by_stage"] = "by_operand"
    scale_k: int | tuple[int, int] | None = None
    handoff: Literal["gm", "ub"] | None = None
    vector_per_cube: int
    workspace_slots: int
    scale_by_hand: bool | None = None
    broadcast_scale: bool | None = None
    antiquant_mode: AntiquantMode | None = None

    @property
    def step_k(self) -> tuple[int, int]:
        return self.panel_k[0] // self.base_k, self.panel_k[1] // self.base_k

    @property
    def scale_panel_k(self) -> tuple[int, int]:
        """Elements of K that one copy of MX scales covers."""
        return (self.scale_k, self.scale_k) if isinstance(self.scale_k, int) else self.scale_k or self.panel_k

    def k_starts(self, k: int) -> Sequence[int]:
        """Where K's slices begin. If whole slices are too few for `split_k` cores, they share the K steps evenly."""
        step = self.panel_k[0] if self.catlass_spelling else self.base_k
        starts, steps = range(0, k, self.single_core_k), ceil_div(k, step)
        if 1 < len(starts) < self.split_k <= steps and self.single_core_k % step == 0:
            return tuple(way * steps // self.split_k * step for way in range(self.split_k))
        return starts

    def as_mapping(self) -> dict[str, Any]:
        """The schedule in the spelling it came in. Given again, it resolves to this tiling."""
        fields = asdict(self)
        if self.catlass_spelling:
            del fields["base_m"], fields["base_n"], fields["base_k"]
            fields["l1_tile"] = self.tile_m, self.tile_n, self.panel_k[0]
            fields["l0_tile"] = self.base_m, self.base_n, self.base_k
            fields["l1a_stages"], fields["l1b_stages"] = self.l1_stages
            fields["l0a_stages"], fields["l0b_stages"] = self.l0_stages
        else:
            fields["step_ka"], fields["step_kb"] = self.step_k
            fields["depth_a1"], fields["depth_b1"] = self.depth
            fields["db_l0a"], fields["db_l0b"] = self.l0_stages
            fields["db_l0c"] = fields.pop("l0c_stages")
        values = ((name, fields.get(name)) for name in Schedule.__struct_fields__)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in values if value is not None}


def as_written(value: object) -> str:
    """A schedule's value as it would stand in a scenario file."""
    return str(list(value) if isinstance(value, tuple) else value).lower()
