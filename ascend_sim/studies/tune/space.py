"""The candidates of a search: one option from each axis, completed and checked by the scenario's own rules."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from math import prod
from random import Random
from typing import Any

from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.units import ceil_div
from ascend_sim.matmul.rules import IllegalSchedule
from ascend_sim.matmul.schedule import Schedule, Tiling
from ascend_sim.operators.matmul.resolving import workload_of
from ascend_sim.operators.matmul.scenario import Scenario
from ascend_sim.operators.matmul.search import Candidate
from ascend_sim.operators.matmul.search.axes import L1_STAGES, PANEL_K, Option, open_axes
from ascend_sim.studies.tune.request import BYPASS, SearchRequest

Point = tuple[int, ...]
"""The number of the option taken on each axis."""
MAX_ENUMERATED = 4096
MAX_STARTS = 1024
_BEYOND_TILES = ("CHIP", "MX", "POS", "SPELLING", "ND_310P", "INNER", "NZ")
_L1_KEYS = ("step_k{}", "depth_{}1", "l1{}_stages")


def bypassing(scenario: Scenario, sides: str) -> Scenario:
    """With the operands that `sides` names (a, b, both or none) kept out of L2."""
    changes = {side: replace(getattr(scenario, side), bypass_l2=True) for side in "ab" if sides in (side, "both")}
    return replace(scenario, **changes)


def _scheduled(scenario: Scenario, values: dict[str, Any]) -> Scenario:
    schedule = Schedule(**{key: value for key, value in values.items() if key != BYPASS})
    return replace(bypassing(scenario, values.get(BYPASS, "none")), schedule=schedule)


class ScheduleGrid:
    def __init__(self, request: SearchRequest) -> None:
        self.request = request
        self.workload = workload_of(request.scenario)
        self.axes = {} if request.only else open_axes(self.workload, {*request.fixed, *request.allowed}, request.target)
        self._settled = request.target.settled(self.workload) if request.target else {}
        self.axes |= {f"allowed {key}": [{key: each} for each in values] for key, values in request.allowed.items()}
        self.size = prod(map(len, self.axes.values()))
        self.rejected = 0
        self.broken: Counter[str] = Counter()
        """How many candidates broke each rule."""
        self.first_refusal: SimError | None = None

    @property
    def hopeless(self) -> bool:
        """Every candidate so far, with each listed value among them, broke a rule that no choice of tile mends."""
        enough = self.rejected >= max(3, prod(map(len, self.request.allowed.values())))
        return enough and any(self.broken[rule] == self.rejected for rule in _BEYOND_TILES)

    def everything(self) -> Iterator[Point]:
        return product(*(range(len(options)) for options in self.axes.values()))

    def starts(self, template: int) -> Iterator[Point]:
        """Every base block and listed value, with the likeliest of the rest; split along K where cores would idle."""
        names = list(self.axes)
        ranges = [
            range(len(options))
            if name.startswith(("allowed", "base_m", "base_n"))
            else [template if name == "template" else 0]
            for name, options in self.axes.items()
        ]
        points: Iterator[Point] = product(*ranges)
        if prod(map(len, ranges)) > MAX_STARTS:
            draw = Random(0).choice
            points = (tuple(map(draw, ranges)) for _ in range(MAX_STARTS))
        for point in points:
            yield point
            values = self.values(point)
            if "split_k" in names and "base_m" in values and "base_n" in values:
                blocks = self.workload.count_blocks(max(1, values["base_m"]), max(1, values["base_n"]))
                room = self.request.scenario.chip.cube_cores // max(1, blocks)
                ways = [option.get("split_k", 1) for option in self.axes["split_k"]]
                if filling := max((index for index, each in enumerate(ways) if each <= room), default=0):
                    yield _moved(point, names.index("split_k"), filling)

    def point_near(self, tiling: Tiling) -> Point:
        """On each axis the option that says most of what `tiling` has, or else the likeliest."""

        def agreement(option: Option) -> int:
            return len(option) if all(getattr(tiling, key, None) == value for key, value in option.items()) else -1

        return tuple(options.index(max(options, key=agreement)) for options in self.axes.values())

    def neighbours(self, point: Point) -> Iterator[Point]:
        for axis, options in enumerate(self.axes.values()):
            yield from (_moved(point, axis, index) for index in range(len(options)))

    def values(self, point: Point) -> dict[str, Any]:
        values = dict(self.request.fixed)
        for options, index in zip(self.axes.values(), point):
            values |= options[index]
        return values

    def candidate(self, values: dict[str, Any]) -> Candidate | None:
        """None if it is illegal, which is counted."""
        try:
            return self.stated(self._complete(self._settled | values))
        except SimError as error:
            rules = [each.rule for each in error.violations] if isinstance(error, IllegalSchedule) else ["LIMIT"]
            self.rejected += 1
            self.broken.update(dict.fromkeys(rules, 1))
            self.first_refusal = self.first_refusal or error
            return None

    def admits(self, candidate: Candidate) -> bool:
        """Whether it is, just as it stands, one of those asked for."""
        try:
            return self.stated(candidate) == candidate and self.request.admits(candidate.tiling.as_mapping())
        except SimError:
            return False

    def stated(self, candidate: Candidate) -> Candidate:
        """As the request's target runs it. Raises SimError if it cannot."""
        return self.request.target.stated(candidate) if self.request.target else candidate

    def _complete(self, values: dict[str, Any]) -> Candidate:
        scenario, spoken = self.request.scenario, {*self.request.fixed, *self.request.allowed}
        panel_k, stages = values.pop(PANEL_K, None), values.pop(L1_STAGES, 2)
        # A choice that changes nothing keeps its default, so that it makes no second candidate.
        idle = {
            "static_tiling": values.get("template") == "block",
            "reduce": values.get("split_k", 1) == 1 and "single_core_k" not in values,
        }
        values = {key: value for key, value in values.items() if key in spoken or not idle.get(key)}
        open_sides = [side for side in "ab" if not any(key.format(side) in values for key in _L1_KEYS)]
        if panel_k is None:
            values |= {f"l1{side}_stages": stages for side in open_sides if stages != 2}
            return Candidate.of(_scheduled(scenario, values))
        tiling = Candidate.of(_scheduled(scenario, values)).tiling
        step_k = ceil_div(min(panel_k, tiling.single_core_k), tiling.base_k)
        for side, step in zip("ab", (tiling.step_m, tiling.step_n)):
            if side in open_sides:
                values |= {f"step_k{side}": step_k, f"depth_{side}1": step * step_k * stages}
        bases = {"base_m": tiling.base_m, "base_n": tiling.base_n, "base_k": tiling.base_k}
        return Candidate.of(_scheduled(scenario, values | bases))


def _moved(point: Point, axis: int, index: int) -> Point:
    return (*point[:axis], index, *point[axis + 1 :])
