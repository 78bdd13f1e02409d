"""A sweep as it is written: a scenario, and a `grid` of the values that its keys take."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, ChipSpec, is_chip_file, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.upgrade import OLD_START_UP
from ascend_sim.importers.sources import read_scenario_records
from ascend_sim.inputs.schema import as_list, convert, fold, lookup, match_name, without_numpy
from ascend_sim.operators import registry
from ascend_sim.operators.matmul.scenario import OperandFile, ScenarioFile
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.studies.overrides import laid_over, nested, with_shares_of
from ascend_sim.studies.programs.call import ProgramCall

MAX_POINTS = 1_000_000
_RANGE = re.compile(r"(\d{1,12})\s*\.\.\s*(\d{1,12})(?:\s*:\s*(x?)(\d{1,12}))?", re.IGNORECASE)
_NESTED: dict[str, type[msgspec.Struct]] = {"chip": Chip} | dict.fromkeys(("a", "b", "c", "bias"), OperandFile)
_INSIDE = ScenarioFile.inner_keys | _NESTED
GridPoint = tuple[list[Any], BaseScenario | ProgramCall | str]
"""Its labels, and what to run or why it was refused."""


class Axis(NamedTuple):
    name: str
    path: tuple[str, ...]
    """The key that it sets; empty if its values are named cases, each some keys of a scenario."""
    values: Sequence[Any]
    labels: Sequence[Any]

    @property
    def numeric(self) -> bool:
        return self.path != ("chip",) and all(type(label) in (int, float) for label in self.labels)


def stride_of(axis: Axis, axes: list[Axis]) -> int:
    """How many points lie from one of its values to the next."""
    return prod(len(inner.values) for inner in axes[axes.index(axis) + 1 :])


def _plain(value: Any) -> Any:
    """What a file would hold in place of a Python caller's path or NumPy value."""
    return str(Path(value).resolve()) if isinstance(value, PathLike) else without_numpy(value)


def expand(items: Any, where: str) -> list[Any]:
    """Values, with `1..8`, `128..1024:128` and `16..4096:x2` written out. A list with ranges is sorted."""
    if isinstance(items, range) and items[MAX_POINTS:]:
        raise SimError(f"{where}: {items} is past the limit of {MAX_POINTS:,} points; use a larger step")
    values: list[Any] = []
    ranged = False
    for item in [None] if items is None else as_list(items):
        if not (isinstance(item, str) and (match := _RANGE.fullmatch(item.strip()))):
            values.append(_plain(item))
            continue
        first, last, step, ranged = int(match[1]), int(match[2]), int(match[4] or 1), True
        if first > last or step < (2 if match[3] else 1) or (match[3] and not first):
            raise SimError(f"{where}: {item} does not count upwards; write it as 1..64, 16..256:16 or 16..4096:x2")
        if match[3]:
            values += [first * step**power for power in range(last.bit_length()) if first * step**power <= last]
        elif len(values) + len(steps := range(first, last + 1, step)) > MAX_POINTS:
            raise SimError(f"{where}: {item} is past the limit of {MAX_POINTS:,} points; use a larger step")
        else:
            values += steps
    if not values:
        raise SimError(f"{where}: it has no values; list some")
    return sorted(set(values)) if ranged and all(type(value) in (int, float) for value in values) else values


def _scenario_keys() -> list[str]:
    """Of every operator, since `op` can be an axis too."""
    return [key for keys in registry.scenario_files() for key in keys.__struct_fields__]


def _keys_inside(key: str) -> list[str]:
    kinds = [each.schedule_keys for each in registry.scenario_files()] if key == "schedule" else [_NESTED.get(key)]
    return list(dict.fromkeys(name for kind in kinds if kind for name in kind.__struct_fields__))


def _encoded(value: Any) -> bytes:
    try:
        return msgspec.json.encode(value, enc_hook=_plain)
    except (TypeError, RecursionError):
        raise SimError(f"grid: {repr(value)[:60]} is not plain data; use numbers, text, lists and mappings") from None


def _label(value: Any) -> Any:
    if isinstance(value, Chip):
        return value.soc
    return value if type(value) in (int, float, str) else _encoded(value).decode()


def scenario_path(name: str, where: str) -> tuple[str, ...]:
    """A dotted key in its usual spelling."""
    first, *rest = name.split(".")
    first = match_name(first, _scenario_keys(), where, inside=_INSIDE)
    if rest and first != "steps":  # a step goes by its own name
        if not (inner := _keys_inside(first)):
            raise SimError(f"{where}.{name}: {first} has no keys inside it; write {first} alone")
        inner += [key for key in OLD_START_UP if first == "chip" and fold(key) == fold(rest[0])]
        rest[0] = match_name(rest[0], inner, f"{where}.{first}")
    return first, *rest


def read_axis(name: str, written: Any, path_of: Callable[[str, str], tuple[str, ...]] = scenario_path) -> Axis:
    where = f"grid.{name}"
    if isinstance(written, Mapping) and written:
        for label, case in written.items():
            if not isinstance(case, Mapping):
                raise SimError(f"{where}.{label}: a named case is some scenario keys; for values write a list or 1..64")
            for key in case:
                if len(path_of(str(key), f"{where}.{label}")) > 1:
                    raise SimError(f"{where}.{label}: unknown key {key!r}; in a named case, nest what follows the dot")
        return Axis(name, (), list(written.values()), [str(label) for label in written])
    path = path_of(name, "grid")
    values = expand([] if isinstance(written, Mapping) else written, where)
    return Axis(".".join(path), path, values, [_label(value) for value in values])


class Grid(ABC):
    """The last axis varies fastest. Points are made as they are asked for."""

    yielded_columns: tuple[str, ...] = ()
    """The columns of a row whose names an axis may take."""
    not_run = "refused"
    """What a point with an error is called."""
    most_messages = 12
    """The different errors and notes that a table spells out."""

    def __init__(self, title: str, axes: list[Axis]) -> None:
        self.title, self.axes, self.size = title, axes, prod(len(axis.values) for axis in axes)
        if self.size > MAX_POINTS:
            raise SimError(f"grid: {self.size:,} points is past the limit of {MAX_POINTS:,}; use fewer values")

    @abstractmethod
    def _run_at(self, indices: Sequence[int]) -> BaseScenario | ProgramCall: ...

    def _whole_keys_first(self, indices: Sequence[int]) -> list[tuple[Axis, int]]:
        """So that `chip.l2_bytes: 50%` halves whichever chip the point has."""
        return sorted(zip(self.axes, indices), key=lambda pair: len(pair[0].path))

    def point(self, indices: Sequence[int]) -> GridPoint:
        labels = [axis.labels[index] for axis, index in zip(self.axes, indices)]
        try:
            return labels, self._run_at(indices)
        except SimError as error:
            return labels, str(error)

    def points(self) -> Iterator[GridPoint]:
        return map(self.point, product(*(range(len(axis.values)) for axis in self.axes)))


class Sweep(Grid):
    """A grid of scenarios."""

    def __init__(self, record: Any, folder: Path = Path(), more: Mapping[str, Any] | None = None) -> None:
        """`more` adds axes to the record's grid, or replaces them."""
        if not isinstance(record, Mapping):
            raise SimError(f"sweep: {repr(record)[:60]} is not a mapping; write a scenario with a `grid` key")
        if near := next((key for key in record if fold(key) in ("scenario", "sweep", "axes")), None):
            raise SimError(f"sweep: unknown key {near!r}; write the scenario's keys at the top, beside `grid`")
        grid = convert(lookup(record, "grid") or {}, dict[str, Any], "grid")
        axes = [[read_axis(name, written) for name, written in each.items()] for each in (grid, more or {})]
        if any(len({axis.name for axis in each}) < len(each) for each in axes):
            raise SimError("grid: a key is given twice, in two spellings; keep one")
        merged = {axis.name: axis for each in axes for axis in each}
        super().__init__(str(lookup(record, "name") or "sweep"), list(merged.values()))
        if not self.axes:
            raise SimError("grid: there is nothing to vary; add `grid: {m: 1..64}` to the file, or --grid m=1..64")
        self.base = {
            match_name(key, _scenario_keys(), "scenario", inside=_INSIDE): value
            for key, value in record.items()
            if fold(key) != "grid"
        }
        self._folder = folder
        self._chip = lru_cache(maxsize=64)(lambda spec: load_chip(msgspec.json.decode(spec), folder))
        # Chip files are read before the first point, so that an output that would land on one is refused in time.
        naming = [axis for axis in self.axes if axis.path in ((), ("chip",), ("chip", "extends"))]
        for keys in (self.base, *(nested(axis.path, value) for axis in naming for value in axis.values)):
            with suppress(SimError):  # the points that use it will say why
                self._chip(_encoded(lookup(keys, "chip") or DEFAULT_CHIP))

    def _run_at(self, indices: Sequence[int]) -> BaseScenario:
        mapping = laid_over({"chip": DEFAULT_CHIP}, self.base)
        for axis, index in self._whole_keys_first(indices):
            changes = nested(axis.path, axis.values[index])
            if axis.path[1:] and axis.path[0] == "chip":
                changes = {"chip": with_shares_of(self._chip(_encoded(mapping["chip"])), changes["chip"])}
            mapping = laid_over(mapping, changes)
        return registry.parse_scenario(mapping, self._folder, self._chip(_encoded(mapping["chip"])))


def with_chip_axis(axes: Mapping[str, Any], chips: Sequence[ChipSpec]) -> Mapping[str, Any]:
    """Paths count from the working folder."""
    files = (Path(chip).expanduser() if isinstance(chip, str) and is_chip_file(chip) else chip for chip in chips)
    return {**axes, "chip": list(files)} if chips else axes


def read_sweep(
    scenario: Mapping[str, Any] | str | PathLike[str] | None, axes: Mapping[str, Any], chips: Sequence[ChipSpec]
) -> Sweep:
    """`axes` and `chips` are added to the scenario's grid."""
    axes = with_chip_axis(axes, chips)
    if not isinstance(scenario, str | PathLike):
        return Sweep({} if scenario is None else scenario, Path(), axes)
    record, *others = read_scenario_records(file := Path(scenario))
    if others:
        raise SimError(f"{file}: holds {1 + len(others)} scenarios, and a sweep takes one; make them cases of its grid")
    return Sweep(record, file.parent, axes)
