"""A chain as it is written, and with its steps checked."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.inputs.schema import convert, fold, lookup, match_name
from ascend_sim.operators.scenario import BaseScenario, BaseScenarioFile, require_mapping

MAX_STEPS = 1000
Parse = Callable[[Any, Path, ChipSpec | None], BaseScenario]


class ChainFile(BaseScenarioFile, frozen=True, kw_only=True):
    op: Literal["chain"]
    steps: Annotated[list[Any], Meta(min_length=1, max_length=MAX_STEPS)]


class Link(Struct, frozen=True):
    input: str
    step: int
    """The writer's place in the chain, from 0."""
    output: str | None
    """None is its first."""


class Step(Struct, frozen=True):
    scenario: BaseScenario
    reads: tuple[Link, ...] | None
    """None links its first input to the last step's first output, if their types and sizes are equal."""


class Chain(BaseScenario, frozen=True, kw_only=True):
    steps: tuple[Step, ...]

    def with_steps(self, change: Callable[[BaseScenario], BaseScenario]) -> "Chain":
        """Each step is first moved to the chain's chip, which a study may have replaced."""
        steps = []
        for number, step in enumerate(self.steps, start=1):
            with naming_step(number):
                steps.append(replace(step, scenario=change(replace(step.scenario, chip=self.chip))))
        return replace(self, steps=tuple(steps))


@contextmanager
def naming_step(number: int) -> Iterator[None]:
    try:
        yield
    except SimError as error:
        raise SimError(f"step {number}: {str(error).removeprefix('scenario: ').removeprefix('scenario.')}") from None


def _link(name: str, source: str, earlier: list[str]) -> Link:
    """A step's name may hold dots itself."""
    if not earlier:
        raise SimError("reads: no step comes before the first; leave it out")
    whole = fold(source) in map(fold, earlier) or "." not in source
    step, _, output = (source, "", "") if whole else source.rpartition(".")
    return Link(name, earlier.index(match_name(step, earlier, f"reads.{name}", "earlier step")), output or None)


def _step(written: Any, defaults: Mapping[str, Any], earlier: list[str], chip: Chip, parse: Parse) -> Step:
    require_mapping(written)
    if fold(lookup(written, "op")) == "chain":
        raise SimError("op: a step cannot be a chain; list its steps here")
    own = {key: value for key, value in written.items() if fold(key) != "reads" and value is not None}
    scenario = parse({key: value for key, value in defaults.items() if lookup(own, key) is None} | own, Path(), chip)
    if (reads := lookup(written, "reads")) is None:
        return Step(scenario, None)
    return Step(scenario, tuple(_link(*each, earlier) for each in convert(reads, dict[str, str], "reads").items()))


def _shared_chip(mapping: Mapping[str, Any], steps: list[Any], folder: Path) -> Chip:
    """The one that the chain or its steps name."""
    named = [lookup(each, "chip") for each in (mapping, *steps) if isinstance(each, Mapping)]
    first, *others = [load_chip(each, folder) for each in named if each is not None] or [load_chip(DEFAULT_CHIP)]
    if any(each != first for each in others):
        raise SimError("scenario.steps: they name different chips, and share one device; give chip once, on the chain")
    return first


def parse_chain(mapping: Mapping[str, Any], folder: Path, chip: ChipSpec | None, parse: Parse) -> Chain:
    """`parse` reads one step."""
    file = convert(mapping, ChainFile, "scenario")
    if not isinstance(file.schedule, str):
        raise SimError("scenario.schedule: a chain takes only library or best; give each step its own keys")
    title = f"chain of {len(file.steps)}"
    common = file.common_fields(title, folder, _shared_chip(mapping, file.steps, folder) if chip is None else chip)
    steps: list[Step] = []
    names: list[str] = []
    uses: Counter[str] = Counter()
    for number, written in enumerate(file.steps, start=1):
        cache = "cold" if steps and file.cache == "dirty" else file.cache  # L2 is filled once, at the start
        defaults = {"cache": cache, "overflow": file.overflow, "schedule": file.schedule}
        with naming_step(number):
            step = _step(written, defaults, names, common["chip"], parse)
        uses[name := step.scenario.name] += 1
        names.append(f"{name} #{uses[name]}" if uses[name] > 1 else name)
        steps.append(replace(step, scenario=replace(step.scenario, name=names[-1])))
    return Chain(**common, schedule=file.schedule, steps=tuple(steps))
