"""The walk back from the end of a replayed run, through the term that decided each formula."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, groupby

from ascend_sim.timing.lowering import CROSS_WAIT
from ascend_sim.timing.records import LIMITS
from ascend_sim.timing.replay.formulas import Variable, stretches
from ascend_sim.timing.replay.slots import Booked


def _route(variable: Variable, term: int) -> list[tuple[int, float]]:
    """Backwards along one term: each limit, and how many cycles after the term's variable its stretch began."""
    assert variable.formula
    source, begins = variable.formula.terms[term]
    begins += variable.formula.offset
    route = []
    for limit, parts in groupby(stretches(variable.formula, source), key=lambda stretch: stretch[0]):
        begins -= sum(cycles for _, cycles in parts)
        route.append((limit, begins))
    return route


def _real_time(repeated: Sequence[tuple[float, float, float]]) -> Callable[[float], float]:
    """Maps a booked time to one that also counts the repeats of each wave before it."""
    starts = [start for start, _, _ in repeated]
    added = list(accumulate([(end - start) * (times - 1) for start, end, times in repeated], initial=0.0))

    def real_time(time: float) -> float:
        if (wave := bisect_right(starts, time) - 1) < 0:
            return time
        start, end, times = repeated[wave]
        return time + added[wave] + (min(time, end) - start) * (times - 1)

    return real_time


def critical_path(booked: Booked) -> list[float]:
    """Cycles by limit."""
    cores, real_time = booked.cores, _real_time(booked.repeated) if booked.repeated else float
    last = max(cores, key=lambda core: core.values[-1])
    shares, route_of = [0.0] * len(LIMITS), cache(_route)
    core, slot = last, len(last.values) - 1
    time = real_time(core.values[slot])

    def charge(limit: int, since: float) -> None:
        nonlocal time
        if (since := real_time(since)) < time:
            shares[limit] += time - since
            time = since

    while slot:
        definition, values = core.definitions[slot], core.values
        op = definition.variable.op
        if op and op.kind == CROSS_WAIT:
            sender, slot = core.senders[slot]
            core = cores[sender]
        elif definition.variable.is_landing:
            slot -= 1
        else:
            times = [values[slot + at] + cycles for at, cycles in definition.terms]
            term = times.index(max(times))
            if not definition.computed:
                charge(core.limits[slot], times[term])
            slot += definition.terms[term][0]
            for limit, begins in route_of(definition.variable, term):
                charge(limit, values[slot] + begins)
    return shares
