"""When nothing is legal: why, and the smallest change that helps."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice, product
from math import log
from typing import Any

from ascend_sim.errors import SimError
from ascend_sim.matmul.rules import IllegalSchedule
from ascend_sim.matmul.schedule import as_written
from ascend_sim.studies.tune.request import SearchRequest
from ascend_sim.studies.tune.space import ScheduleGrid

MAX_COMBINATIONS = 8
MAX_KEYS_DROPPED = 3
_SIZES = sorted({*range(1, 17), *range(32, 513, 16), *(2**power for power in range(10, 17))})


def _others(value: Any) -> Iterator[tuple[float, Any]]:
    """(distance, value) for what a size or a tile could be instead."""
    if type(value) is int:
        yield from ((abs(log(size / max(1, value))), size) for size in _SIZES if size != value)
    elif isinstance(value, tuple):
        for axis, size in enumerate(value):
            yield from ((distance, (*value[:axis], other, *value[axis + 1 :])) for distance, other in _others(size))


def nearest_legal(request: SearchRequest) -> str | None:
    """One size changed by as little as possible, in a list rather than a fixed value; or else a few keys left out."""
    grid = ScheduleGrid(request._replace(only=True))
    lists = islice(product(*request.allowed.values()), MAX_COMBINATIONS)
    starts = [request.fixed | dict(zip(request.allowed, values)) for values in lists]
    changes = [
        (key in request.fixed, distance, key, other, values)
        for values in starts
        for key, value in values.items()
        if key not in ("iterate_order", "order_direction", "vector_per_cube")
        for distance, other in _others(value)
    ]
    for _, _, key, other, values in sorted(changes, key=lambda change: change[:2]):
        if grid.candidate(values | {key: other}):
            kept = ", ".join(f"{name} = {as_written(values[name])}" for name in request.allowed if name != key)
            return f"{key} = {as_written(other)} (with {kept})" if kept else f"{key} = {as_written(other)}"
    values = starts[0]
    for count in range(1, min(len(values), MAX_KEYS_DROPPED) + 1):
        for keys in combinations(values, count):
            if legal := grid.candidate({key: value for key, value in values.items() if key not in keys}):
                found = legal.tiling.as_mapping()
                return ", ".join(f"{key} = {as_written(found[key])}" if key in found else f"no {key}" for key in keys)
    return None


def nothing_legal(request: SearchRequest, rejected: int, broken: Counter[str], example: SimError | None) -> SimError:
    soc = request.scenario.chip.soc
    counts = ", ".join(f"{count} {'breaks' if count == 1 else 'break'} {rule}" for rule, count in broken.most_common())
    several = f"none of the {rejected:,} candidates is legal on {soc}: {counts}"
    lines = [f"schedule: {several if rejected > 1 else f'the only candidate is illegal on {soc}'}"]
    if isinstance(example, IllegalSchedule):
        lines += [f"{each.rule}: {each.message}" for each in example.violations]
    elif example:
        lines.append(str(example))
    if nearest := nearest_legal(request):
        lines.append(f"the nearest legal choice is {nearest}")
    return SimError("\n  ".join(lines))
