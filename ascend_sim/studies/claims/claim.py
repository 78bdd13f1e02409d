"""The claim format. docs/claims.md describes every key."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from msgspec import Meta, Struct

from ascend_sim.errors import SimError, way_out
from ascend_sim.hardware.catalog import ChipSpec, load_chip
from ascend_sim.hardware.chip import Chip, PathName
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import as_list, convert, fold, lookup
from ascend_sim.runner.result import PIPE_KEYS
from ascend_sim.studies.overrides import laid_over, nested

BUILT_IN = Path(__file__).parent / "builtin"
MAX_CASES = 10_000
TIME_KEYS = ("time_us", "core_time_us", *PIPE_KEYS)
PATHS = ("gm", *get_args(PathName))
"""`gm` is every path with global memory at one end."""
NOISE = 0.02
"""Repeats of one run on silicon differ by about this much, so a smaller gain says nothing."""
WIDEST_MISS = 0.25

Amount = Annotated[float, Meta(ge=0, le=1e18)]
Time = Annotated[float, Meta(ge=1e-6, le=1e15)]


class Range(Struct, frozen=True):
    min: Amount | None = None
    max: Amount | None = None

    def __contains__(self, value: float) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)


class Bound(Range, frozen=True):
    """Limits on the variant's figure, and on its ratio to the baseline's."""

    min_ratio: Amount | None = None
    max_ratio: Amount | None = None


class Expect(Struct, frozen=True):
    speedup: Range | None = None
    time_us: Bound | None = None
    core_time_us: Bound | None = None
    cube_us: Bound | None = None
    mte1_us: Bound | None = None
    mte2_us: Bound | None = None
    mte3_us: Bound | None = None
    fixpipe_us: Bound | None = None
    vector_us: Bound | None = None
    scalar_us: Bound | None = None
    dram_bytes: Bound | None = None
    moved_bytes: dict[Literal[PATHS], Bound] = {}  # type: ignore[valid-type]
    transfers: dict[Literal[PATHS], Bound] = {}  # type: ignore[valid-type]
    equal_outputs: bool = False
    reference_output: Annotated[str, Meta(min_length=1)] | None = None
    output_tolerance: Amount | None = None
    output_dtype: str | None = None

    @property
    def output_checks(self) -> list[str]:
        return [key for key in ("equal_outputs", "reference_output") if getattr(self, key)]

    def bounds(self) -> dict[str, Bound]:
        """By the name of the figure."""
        plain = {key: getattr(self, key) for key in (*TIME_KEYS, "dram_bytes")}
        paths = {
            f"{key}.{path}": each for key in ("moved_bytes", "transfers") for path, each in getattr(self, key).items()
        }
        return {key: bound for key, bound in (plain | paths).items() if bound}


class Silicon(Struct, frozen=True):
    baseline_us: Time
    variant_us: Time

    @property
    def speedup(self) -> float:
        return self.baseline_us / self.variant_us

    @property
    def band(self) -> Range:
        """Silicon's speed-up, give or take half its gain: no less than the noise, no more than a quarter of it."""
        margin = max(NOISE, min(abs(self.speedup - 1) / 2, self.speedup * WIDEST_MISS))
        return Range(self.speedup - margin, self.speedup + margin)


class Claim(Struct, frozen=True, kw_only=True):
    format: Literal[1] = 1
    name: Annotated[str, Meta(min_length=1)]
    says: str = ""
    source: str = ""
    chips: Any = None
    parameters: dict[str, Any] | list[dict[str, Any]] = {}
    both: dict[str, Any] = {}
    baseline: dict[str, Any] | None = None
    variant: dict[str, Any]
    timed_by: Literal["time_us", "core_time_us"] = "time_us"
    silicon: Silicon | None = None
    expect: Expect = Expect()
    known_miss: dict[str, str] | str | None = None
    """The reason, by the key of the check that it excuses. A bare reason excuses any."""

    @property
    def speedup(self) -> Range | None:
        return self.expect.speedup or (self.silicon.band if self.silicon else None)

    @property
    def check_keys(self) -> list[str]:
        """What it expects, named as under `expect`."""
        return [*(["speedup"] if self.speedup else []), *self.expect.bounds(), *self.expect.output_checks]

    @property
    def comparisons(self) -> list[str]:
        """The checks that need a baseline."""
        ratios = [key for key, each in self.expect.bounds().items() if (each.min_ratio, each.max_ratio) != (None, None)]
        return [key for key in self.check_keys if key in ("speedup", "equal_outputs", *ratios)]

    @property
    def sides(self) -> list[Literal["baseline", "variant"]]:
        return ["baseline", "variant"] if self.baseline is not None or self.comparisons else ["variant"]

    @property
    def excuses(self) -> dict[str, list[str]]:
        """Each reason of `known_miss` as it is shown, with the keys of the checks that it covers."""
        if isinstance(self.known_miss, str):
            return {self.known_miss: self.check_keys}
        return {f"{key}: {why}": [key] for key, why in (self.known_miss or {}).items()}


class Case(NamedTuple):
    """A claim on one chip, with one value of each parameter."""

    claim: Claim
    file: Path
    chip: Chip | None
    """None leaves it to the scenario."""
    parameters: dict[str, Any]

    def side(self, name: Literal["baseline", "variant"]) -> dict[str, Any]:
        changes = [nested(key.split("."), value) for key, value in self.parameters.items()]
        return reduce(laid_over, [*changes, getattr(self.claim, name) or {}], self.claim.both)


def _check_known_miss(claim: Claim, where: str) -> None:
    if claim.known_miss is None:
        return
    named = claim.known_miss if isinstance(claim.known_miss, dict) else {}
    if not all(str(why or "").strip() for why in named.values() or [claim.known_miss]):
        raise SimError(f"{where}.known_miss: it is empty; say why the claim misses, or leave the key out")
    for key in named:
        if key not in claim.check_keys:
            raise SimError(f"{where}.known_miss: the claim has no check {key!r}; {way_out(key, claim.check_keys)}")


def _check(claim: Claim, where: str) -> None:
    bounds = claim.expect.bounds()
    if not claim.check_keys:
        raise SimError(f"{where}: nothing is expected, so it could never fail; add expect: {{speedup: {{min: 1.1}}}}")
    if lookup(claim.both, "chip") is not None:
        raise SimError(f"{where}.both.chip: name the chip under chips, beside both")
    _check_known_miss(claim, where)
    for key in ("output_tolerance", "output_dtype"):
        if getattr(claim.expect, key) is not None and not claim.expect.output_checks:
            raise SimError(f"{where}.expect.{key}: it needs equal_outputs: true or a reference_output; add one")
    if claim.comparisons and claim.baseline is None and not (claim.both or claim.parameters):
        raise SimError(
            f"{where}.expect.{claim.comparisons[0]}: it compares with a baseline, and there is none; add one, or hold"
            " the variant alone to a budget such as time_us: {max: 20}, or to a reference_output"
        )
    ranges = {key: [Range(each.min, each.max), Range(each.min_ratio, each.max_ratio)] for key, each in bounds.items()}
    for key, limits in (ranges | ({"speedup": [claim.speedup]} if claim.speedup else {})).items():
        if not any(limit.min or limit.max is not None for limit in limits):
            raise SimError(f"{where}.expect.{key}: it sets no limit; give min or max")
        for limit in limits:
            if limit.max is not None and limit.max not in limit:
                raise SimError(f"{where}.expect.{key}: {limit.min:g} to {limit.max:g} is empty; swap the two")


def _cases(record: Any, file: Path, number: int) -> Iterator[Case]:
    if not isinstance(record, Mapping):
        raise SimError(f"{file}: claim {number} is not a mapping; write the keys name, baseline, variant and expect")
    if lookup(record, "variant") is None and any(lookup(record, key) for key in ("k", "op")):
        raise SimError(f"{file}: it holds a scenario, not a claim; name it in one, as variant: {{scenario: FILE}}")
    where = f"{file}: {lookup(record, 'name') or f'claim {number}'}"
    claim = convert(record, Claim, where)
    _check(claim, where)
    try:
        chips = [None] if claim.chips is None else [load_chip(chip, file.parent) for chip in as_list(claim.chips)]
    except SimError as error:
        raise SimError(f"{where}: {error}") from None
    grids = [
        {key: [None] if values is None else as_list(values) for key, values in grid.items()}
        for grid in as_list(claim.parameters)
    ]
    sizes = [len(chips) * prod(map(len, grid.values())) for grid in grids]
    if not sizes or not all(sizes):
        raise SimError(
            f"{where}: an empty list in chips or parameters leaves nothing to check; fill it or leave it out"
        )
    if sum(sizes) > MAX_CASES:
        raise SimError(f"{where}: {sum(sizes):,} cases are past the limit of {MAX_CASES:,}; list fewer values")
    for chip, grid in product(chips, grids):
        yield from (Case(claim, file, chip, dict(zip(grid, values))) for values in product(*grid.values()))


def _on_chip(cases: list[Case], chip: Chip) -> list[Case]:
    """The cases that speak for `chip`, moved onto it. A figure from silicon speaks only for its own SoC."""
    moved: dict[Any, Case] = {}
    for case in cases:
        own = case.chip or chip
        if own.soc == chip.soc or (own.family == chip.family and not case.claim.silicon):
            moved[case.file, case.claim.name, repr(case.parameters)] = case._replace(chip=chip)
    return list(moved.values())


def read_claims(files: Sequence[Path] = (), *, chip: ChipSpec | None = None, only: Sequence[str] = ()) -> list[Case]:
    """The cases in `files`, or the built-in ones. `only` keeps the claims whose name contains one of its texts."""
    cases: list[Case] = []
    for file in dict.fromkeys(files or sorted(BUILT_IN.glob("*.yaml"))):
        claims = [list(_cases(record, file, number)) for number, record in enumerate(read_records(file), start=1)]
        name, count = Counter(claim[0].claim.name for claim in claims).most_common(1)[0]
        if count > 1:
            raise SimError(f"{file}: {count} claims are named {name}; give each its own name")
        cases += [case for claim in claims for case in claim]
    names = dict.fromkeys(case.claim.name for case in cases)
    for text in only:
        if not any(fold(text) in fold(name) for name in names):
            raise SimError(f"only: no claim's name contains {text!r}; {way_out(text, names)}")
    cases = [case for case in cases if not only or any(fold(text) in fold(case.claim.name) for text in only)]
    if chip is not None and not (cases := _on_chip(cases, loaded := load_chip(chip))):
        raise SimError(f"chip: none of these claims is stated for {loaded.soc}; add it to their chips")
    return cases
