"""Which schedules are different ideas, each worth measuring on a card, and which are variants of one."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ascend_sim.matmul.schedule import Tiling

Item = TypeVar("Item")
MIN_TILE_RATIO = 1.5


def _approach(tiling: Tiling) -> tuple[object, ...]:
    return tiling.repack, tiling.handoff == "ub", tiling.mix_mode


def same_idea(one: Tiling, other: Tiling) -> bool:
    """They move data the same way, in blocks of about one shape. Orders, buffers, flags and templates are details."""
    sides = (one.tile_m, other.tile_m), (one.tile_n, other.tile_n), (one.split_k, other.split_k)
    return all(max(side) < MIN_TILE_RATIO * min(side) for side in sides) and _approach(one) == _approach(other)


def first_of_each_idea(
    items: Iterable[Item], tiling_of: Callable[[Item], Tiling], most: int | None = None
) -> list[Item]:
    kept: list[Item] = []
    for item in items:
        if len(kept) == most:
            break
        if not any(same_idea(tiling_of(item), tiling_of(other)) for other in kept):
            kept.append(item)
    return kept
