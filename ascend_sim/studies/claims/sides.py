"""Running one side of a claim, a scenario or a kernel, down to the figures that claims speak of."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ascend_sim.errors import SimError
from ascend_sim.hardware.catalog import DEFAULT_CHIP, load_chip
from ascend_sim.hardware.chip import Chip
from ascend_sim.hardware.units import Space
from ascend_sim.inputs.files import read_records
from ascend_sim.inputs.schema import Positive, convert, fold, lookup
from ascend_sim.isa.findings import Finding, errors_among
from ascend_sim.operators.registry import parse_scenario
from ascend_sim.operators.scenario import BaseScenario
from ascend_sim.runner.result import Result
from ascend_sim.studies.claims.claim import TIME_KEYS, Expect
from ascend_sim.studies.claims.kernel_sides import KernelSide, read_kernel, run_kernels
from ascend_sim.studies.overrides import laid_over
from ascend_sim.studies.running import run_one

_OWN_KEYS = ("kernel", "scenario", "chip", "launches")


class SideRun(NamedTuple):
    chip: str
    figures: dict[str, float]
    """Summed over the side's launches. A path that moved nothing is left out."""
    errors: list[Finding]
    output: Any
    skipped: float


class ClaimSide(NamedTuple):
    work: BaseScenario | KernelSide
    launches: int


def read_side(keys: Mapping[str, Any], chip: Chip | None, folder: Path) -> ClaimSide:
    rest = {key: value for key, value in keys.items() if fold(key) not in _OWN_KEYS}
    kernel, scenario_file, own_chip = (lookup(keys, key) for key in _OWN_KEYS[:3])
    launches = convert(lookup(keys, "launches", 1), Positive, "launches")
    if kernel is not None and scenario_file is not None:
        raise SimError("kernel and scenario are both given; keep one")
    if scenario_file is not None:
        path = folder / str(scenario_file)
        record, *others = read_records(path)
        if others or not isinstance(record, Mapping):
            raise SimError(f"scenario: {path} is not one scenario; name a file that holds one")
        rest, chip = laid_over(record, rest), chip or load_chip(lookup(record, "chip", DEFAULT_CHIP), path.parent)
    chip = chip or load_chip(DEFAULT_CHIP)
    if isinstance(own_chip, Mapping) and lookup(own_chip, "extends") is None:
        own_chip = {"extends": chip, **own_chip}
    chip = load_chip(own_chip or chip, folder)
    if kernel is None:
        return ClaimSide(parse_scenario(rest, folder, chip), launches)
    return ClaimSide(read_kernel(kernel, rest, chip, folder), launches)


def _outcome(results: list[Result], launches: int, output: Any = None) -> SideRun:
    figures: Counter[str] = Counter()
    for result in results:
        figures.update({key: getattr(result, key) for key in TIME_KEYS})
        if timeline := result.timeline:
            figures["dram_bytes"] += round(timeline.traffic.dram_bytes)
        for ends, moved in result.moved.items():
            route = "_to_".join(ends)
            for path in (route, "gm") if Space.GM in ends else (route,):
                figures.update({f"moved_bytes.{path}": moved.size_bytes, f"transfers.{path}": moved.transfers})
    errors = errors_among(finding for result in results for finding in result.findings)
    totals: dict[str, float] = {key: value * launches for key, value in figures.items()}
    return SideRun(results[0].chip, totals, errors, output, max(result.skipped for result in results))


def run_side(side: ClaimSide, expect: Expect, inputs: Mapping[str, Any] | None, exact: bool) -> SideRun:
    """A kernel has an output if `expect` speaks of one, and a scenario with `inputs`."""
    if isinstance(side.work, KernelSide):
        results, output, errors = run_kernels(side.work, bool(expect.output_checks), expect.output_dtype, exact)
        outcome = _outcome(results, side.launches, output)
        return outcome._replace(errors=outcome.errors + errors)
    result = run_one(side.work, inputs, exact=exact)
    return _outcome([result], side.launches, result.output)
