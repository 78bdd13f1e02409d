"""Attention's schedule, as users write it and with nothing left open. docs/operators.md describes every key."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import asdict

TILE = 128
"""Keys in one copy of K or V, and the most rows, columns and depth of one Mmad."""
MAX_KEYS, MAX_DEPTH = 1024, 4
Stacking = Literal["short", "always"]
Dealing = Literal["round_robin", "ranges", "snake"]
Handoff = Literal["gm", "ub"]


class AttentionSchedule(Struct, frozen=True, kw_only=True, omit_defaults=True):
    block_q: Annotated[int, Meta(ge=16, le=TILE, multiple_of=16)] | None = None
    block_kv: Annotated[int, Meta(ge=16, le=MAX_KEYS, multiple_of=16)] | None = None
    stack_heads: Stacking | None = None
    trim_diagonal: bool | None = None
    pipeline_depth: Annotated[int, Meta(ge=0, le=MAX_DEPTH)] | None = None
    drain: bool | None = None
    kv_stages: Annotated[int, Meta(ge=1, le=4)] | None = None
    handoff: Handoff | None = None
    dealing: Dealing | None = None
    split_kv: bool | None = None
    used_core_num: Annotated[int, Meta(ge=1)] | None = None
    bypass_l2: bool | None = None

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}


class Blocking(Struct, frozen=True, kw_only=True):
    """A schedule with nothing left open."""

    block_q: int
    block_kv: int
    stack_heads: Stacking
    trim_diagonal: bool
    pipeline_depth: int
    drain: bool
    kv_stages: int
    handoff: Handoff
    dealing: Dealing
    split_kv: bool
    used_core_num: int
    bypass_l2: bool

    @property
    def slots(self) -> int:
        return self.pipeline_depth + 1

    @property
    def key_tile(self) -> int:
        """The keys by which a causal task's end is rounded up."""
        return min(TILE, self.block_kv) if self.trim_diagonal else self.block_kv
