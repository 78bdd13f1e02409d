"""Reading a group list in each of its forms."""

from itertools import pairwise
from numbers import Integral
from typing import Any

from ascend_sim.api.call import as_array
from ascend_sim.errors import SimError

_KINDS = ("totals", "counts", "pairs")
"""In the order of their numbers."""
COUNTS_HINT = "if these are counts, pass group_list_type='counts'"


def _from_pairs(pairs: list[list[int]], groups: int) -> list[tuple[int, int]]:
    used = pairs[: next((place for place, (_, rows) in enumerate(pairs) if rows == 0), len(pairs))]
    if not all(0 <= index < groups for index, _ in used) or len({index for index, _ in used}) < len(used):
        raise SimError(f"group_list: its pairs must name different groups, from 0 to {groups - 1}")
    return [(index, rows) for index, rows in used] or [(0, 0)]


def read_group_list(group_list: Any, kind: Any, groups: int, rows: int) -> list[tuple[int, int]]:
    """(index of the weight, rows) in the order of x's rows. They may cover fewer than `rows`."""
    if not isinstance(kind, Integral | str) or kind not in (0, 1, 2, *_KINDS):
        raise SimError(f"group_list_type: {kind!r} is no form; use 0 or 'totals', 1 or 'counts', 2 or 'pairs'")
    array, kind = as_array("group_list", group_list), kind if isinstance(kind, str) else _KINDS[int(kind)]
    if array.dtype.kind not in "iu" or array.shape[1:] != ((2,) if kind == "pairs" else ()) or not array.ndim:
        entries = "(group, rows) pairs" if kind == "pairs" else "whole numbers"
        raise SimError(f"group_list: it is {array.dtype} of shape {array.shape}; give a list of {entries}")
    if len(array) != groups and kind != "pairs":
        raise SimError(f"group_list: it has {len(array)} entries for {groups} weights; give one for each")
    values = array.tolist()
    shown = repr(values)[:60]
    if (array < 0).any():
        raise SimError(f"group_list: {shown} has a negative entry; use 0 or more")
    if kind == "pairs":
        found = _from_pairs(values, groups)
    else:
        counts = values if kind == "counts" else [end - start for start, end in pairwise([0, *values])]
        if min(counts) < 0:
            raise SimError(f"group_list: running totals never fall, and {shown} does; {COUNTS_HINT}")
        found = list(enumerate(counts))
    if (total := sum(count for _, count in found)) > rows:
        hint = "if these are running totals, pass group_list_type='totals'" if kind == "counts" else "lower it"
        raise SimError(f"group_list: {shown} covers {total} rows, and x has {rows}; {hint}")
    return found
